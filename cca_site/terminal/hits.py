"""Search results, as lines for a person or as rows for a script."""

from typing import Any

from cca_site.analysis.lists.rows import naming_fields
from cca_site.library import Library
from cca_site.model import urls
from cca_site.search.finder import Hit, Result
from cca_site.support import times
from cca_site.support.lines import columns, cut
from cca_site.terminal.headings import heading
from cca_site.terminal.style import Style

_INDENT = 11  # columns before a snippet
_LOOKS = {"error": "red", "asked": "green", "prompt": "green"}
_NAMES = {"asked": "prompt", "listing": "output"}


def rows(results: list[Result], library: Library, section: str) -> list[dict[str, Any]]:
    """The JSON of `cca search`, with a row for each hit. docs/json.md describes the fields."""
    return [_row(result, hit, library, section) for result in results for hit in result.hits]


def lines(results: list[Result], library: Library, style: Style) -> list[str]:
    """The text of `cca search`: each session's heading, then its hits."""
    found = []
    first_partial = next((result for result in results if result.partial), None)
    for result in results:
        if result is first_partial:
            found += [style.paint("With most of the words, but not all:", "italic"), ""]
        summary = result.summary
        found += heading(summary, summary.started, summary.project, library, style)
        found += [_hit(hit, style) for hit in result.hits]
        found.append("")
    return found[:-1]


def _row(result: Result, hit: Hit, library: Library, section: str) -> dict[str, Any]:
    summary, passage = result.summary, hit.passage
    if passage.key is None:
        url = urls.session_url(summary.source, summary.id)
    else:
        url = urls.message_url(summary.source, summary.id, passage.agent, passage.key)
    time = passage.time or summary.started
    return {
        **naming_fields(summary),
        "time": None if time is None else times.iso(time),
        "field": _NAMES.get(passage.field, passage.field),
        "subagent": passage.agent,
        "key": passage.key,
        "snippet": hit.snippet,
        "url": urls.from_root(section, url) if library.is_archived(summary) else None,
        "partial": result.partial,
    }


def _hit(hit: Hit, style: Style) -> str:
    text, marks, field = hit.snippet, hit.marks, hit.passage.field
    if style.width is not None and columns(text) > (room := style.width - _INDENT):
        skipped = max(marks[0][0] - room // 5, 0) if marks else 0  # so that the match stays in sight
        if skipped:
            text, marks = "…" + text[skipped:], [(start - skipped + 1, end - skipped + 1) for start, end in marks]
        text = cut(text, room)
    parts, done = [], 0
    for start, end in marks:
        parts += [text[done:start], style.paint(text[start:end], "bold cyan")]
        done = end
    label = style.paint(_NAMES.get(field, field).ljust(_INDENT - 3), _LOOKS.get(field, "dim"))
    return f"  {label} {''.join(parts)}{text[done:]}"

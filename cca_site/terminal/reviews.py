"""A review, as text for a person or as JSON for a script."""

from collections.abc import Callable
from typing import Any

from cca_site.analysis.lists import rows
from cca_site.analysis.pricing import Prices
from cca_site.blame.origins import Quote
from cca_site.library import Library
from cca_site.model import urls
from cca_site.review import Asked, Concern, Review
from cca_site.sources import registry
from cca_site.support import times
from cca_site.support.lines import cut, line
from cca_site.support.text import plural
from cca_site.terminal import blamed, words
from cca_site.terminal.style import Style

SHOWN = 8  # entries of each section, unless all are asked for
_QUOTE_COLUMNS = 200
_PARTIAL = "These sessions wrote less than half of the added lines, so this covers only a part of the change."
_VERDICT_LOOKS = {"passed": "green", "failed": "red", "stale": "yellow"}


def as_json(review: Review, library: Library, prices: Prices, section: str) -> dict[str, Any]:
    """A review as JSON. docs/json.md describes the fields."""

    def quoted(quote: Quote | None) -> dict[str, str] | None:
        return {"text": quote.text, "url": urls.from_root(section, quote.url)} if quote else None

    change = review.change
    return {
        "change": {name: getattr(change, name) for name in ("name", "number", "branch", "title", "base", "head")},
        "commits": [{"hash": commit.hash, "subject": commit.subject} for commit in change.commits],
        "sessions": [
            rows.row(member.summary, prices, section, library.is_archived(member.summary))
            | {"why": member.why, "reasons": member.reasons, "share": share.cost.as_json()}
            | {"lines_traced": share.lines}
            for member, share in zip(review.members, review.shares, strict=True)
        ],
        **review.cost.as_json(),
        "lines_added": review.added,
        "lines_traced": review.traced,
        "tests": {"state": review.verdict.state, "text": review.verdict.text, "run": quoted(review.verdict.run)},
        "asked": [_asked_row(item, quoted) for item in review.asked],
        "look_here": [
            {name: getattr(concern, name) for name in ("kind", "title", "path", "line", "code")}
            | {"evidence": quoted(concern.evidence)}
            for concern in review.concerns
        ],
        "files": [
            {name: getattr(file, name) for name in ("path", "old_path", "status", "added", "removed", "omitted")}
            for file in review.files
        ],
        "lines": [blamed.row(found, library, section) for found in review.blamed()],
    }


def _asked_row(item: Asked, quoted: Callable[[Quote | None], dict[str, str] | None]) -> dict[str, Any]:
    time = None if item.time is None else times.iso(item.time)
    facts = {"kind": item.kind, "user": item.user, "time": time, "lines": item.lines}
    return facts | (quoted(item.quote) or {}) | {"proposal": quoted(item.proposal)}


def as_text(review: Review, library: Library, style: Style, *, everything: bool = False) -> list[str]:
    """The review's first screen: its figures, what was asked, where to look, and the sessions."""

    def section(title: str, entries: list[list[str]], total: int) -> list[str]:
        shown = entries if everything else entries[:SHOWN]
        more = [style.paint(f"  and {total - len(shown)} more (--all)", "dim")] if len(shown) < total else []
        return ["", style.paint(title, "bold"), *(row for entry in shown for row in entry), *more] if entries else []

    asked = review.asked if everything else review.highlights(SHOWN)
    sessions = []
    for member, share in zip(review.members, review.shares, strict=True):
        summary, handle = member.summary, line(library.handles[member.identity])
        facts = words.DOT.join(
            filter(None, (summary.user, registry.label(summary.source), share.cost.label, member.why))
        )
        title = style.fit(line(summary.title) or words.UNTITLED, len(handle) + 4)
        sessions.append([f"  {style.paint(handle, 'yellow')}  {title}", _detail(facts, style)])
    return [
        *_head(review, style),
        *section("Asked", [_asked(item, style) for item in asked], len(review.asked)),
        *section("Look here first", [_concern(concern, style) for concern in review.concerns], len(review.concerns)),
        *section("Sessions", sessions, len(sessions)),
    ]


def _head(review: Review, style: Style) -> list[str]:
    change, verdict = review.change, review.verdict
    size = words.lines_changed(sum(file.added for file in review.files), sum(file.removed for file in review.files))
    figures = [plural(len(change.commits), "commit"), plural(len(review.files), "file"), size]
    figures += [f"{review.traced_label} of added lines traced", f"cost {review.cost.label}"]
    command = f": {cut(line(verdict.run.text), _QUOTE_COLUMNS)}" if verdict.run else ""
    return [
        style.paint(style.fit(line(f"{change.name}  {change.title or ''}")), "bold"),
        *style.wrap(words.DOT.join(figures)),
        style.paint(style.fit(verdict.text + command), _VERDICT_LOOKS.get(verdict.state, "")),
        *(style.wrap(_PARTIAL) if review.is_mostly_untraced else ()),
    ]


def _asked(item: Asked, style: Style) -> list[str]:
    said = style.fit(cut(line(item.quote.text).lstrip("# "), _QUOTE_COLUMNS), 14)
    shown = [f"  {style.paint(item.kind.ljust(10), 'green')}  {said}"]
    if item.proposal:
        ending = line(item.proposal.text.rstrip().rpartition("\n\n")[2])
        shown.append(_detail(f"to: {ending}", style, indent=14))
    return shown


def _concern(concern: Concern, style: Style) -> list[str]:
    place = f"{style.paint(line(concern.place), 'cyan')}  " if concern.place else ""
    evidence = (concern.code, concern.evidence.text if concern.evidence else None)
    return [f"  {place}{concern.title}", *(_detail(text, style) for text in evidence if text)]


def _detail(text: str, style: Style, indent: int = 4) -> str:
    return " " * indent + style.paint(style.fit(cut(line(text), _QUOTE_COLUMNS), indent), "dim")

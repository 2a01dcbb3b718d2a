"""Whether an instructions file covers a repeat, and whether the repeat stopped once it did.

It gives a file's name and a line's number, and never its text, which not every reader of a site may see.
"""

import re
from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from cca_site.insights.evidence import Coverage
from cca_site.insights.instructions import Instructions
from cca_site.support import times
from cca_site.support.text import plural

EXPECTED_HITS = 3  # at the old rate; with fewer, to have had none may be luck
_WARNS = re.compile(r"(?i)\b(?:no|not|never|don't|doesn't|avoid|instead)\b")


class Terms(NamedTuple):
    """Patterns for the lines that speak of a repeat."""

    right: str | None  # a line with this covers it
    wrong: str | None = None  # the thing that fails: a line with it misleads, unless it warns against it


class _Finding(NamedTuple):
    state: str
    file: str | None = None
    line: int | None = None


def whole_word(text: str) -> str:
    """A pattern for a name, which does not match inside a longer one."""
    escaped = re.escape(text)
    return rf"{escaped}(?<![\w.-]{escaped})(?![\w-]|\.\w)"


def check(terms: Terms, instructions: Instructions, sources: list[str], hits: list[int], starts: list[int]) -> Coverage:
    """Find what the instructions file says of a repeat, and how sessions fared before and after that changed.

    `sources` are the agents of the sessions that failed. They began at `hits`, and all sessions at `starts`.
    """
    usual = instructions.name_for(Counter(sources).most_common(1)[0][0])
    if not instructions.is_known:
        return Coverage(state="unknown", file=usual, text=f"Without git, what {usual} says is unknown.")
    versions = instructions.loaded_by(set(sources))
    files = versions[-1].files if versions else {}
    now = _find(terms, files)
    file = now.file or usual
    text = {
        "covered": f"{file} covers it, on line {now.line}.",
        "misleading": f"{file} names the very thing that fails, on line {now.line}.",
        "missing": f"{file} does not mention it." if files else f"There is no {file} yet.",
    }[now.state]
    found = Coverage(state=now.state, file=file, line=now.line, text=text)
    if now.state == "missing" and _find(terms, {file: instructions.every_line}).state == "missing":
        return found  # no earlier version mentioned it either
    changed = versions[0].time if versions and now.state == "covered" else None
    for version, newer in zip(versions[-2::-1], versions[::-1], strict=False) if now.state != "misleading" else ():
        if _find(terms, version.files).state != now.state:
            changed = newer.time
            break
    if changed is not None and bisect_left(hits, changed):
        _compare(found, changed, hits, starts)
    return found


def _find(terms: Terms, files: dict[str, str]) -> _Finding:
    """The line of the instructions that speaks of a repeat, if any does.

    A line that misleads matters more than one that covers.
    """
    covering = None
    for name, text in files.items():
        for named in re.finditer(terms.wrong, text) if terms.wrong else ():
            number = text.count("\n", 0, named.start())
            if not _WARNS.search(text.split("\n")[number]):
                return _Finding("misleading", name, number + 1)
            covering = covering or _Finding("covered", name, number + 1)
        if terms.right and (right := re.search(terms.right, text, re.IGNORECASE)):
            covering = covering or _Finding("covered", name, text.count("\n", 0, right.start()) + 1)
    return covering or _Finding("missing")


def _compare(found: Coverage, changed: int, hits: list[int], starts: list[int]) -> None:
    """Add how the sessions fared before and after the file changed."""
    hits_before, before = bisect_left(hits, changed), bisect_left(starts, changed)
    hits_after, after = len(hits) - hits_before, len(starts) - before
    if hits_after:
        found.stopped, verdict = False, "It has not stopped"
    elif after * hits_before >= EXPECTED_HITS * before:
        found.stopped, verdict = True, "It has stopped"
    else:
        verdict = "It is too soon to say whether it has stopped"
    found.changed = changed
    found.text += (
        f" {verdict} since the file changed on {times.day(changed)}:"
        f" {hits_before:,} of {plural(before, 'session')} hit it before, and {hits_after:,} of {after:,} after."
    )

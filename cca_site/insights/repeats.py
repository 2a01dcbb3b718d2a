"""Groups all sessions' failures by cause, and says of each group what to tell the agents."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cca_site.insights import coverage
from cca_site.insights.coverage import Terms
from cca_site.insights.evidence import Occurrence, Repeat
from cca_site.insights.failures import Failure, Fix
from cca_site.insights.instructions import Instructions
from cca_site.insights.linters import FORMATTING
from cca_site.insights.records import Record
from cca_site.insights.report import REPEATED
from cca_site.model import Summary, urls
from cca_site.support import markdown
from cca_site.support.text import clip, printable

ENOUGH_FOR_A_TREND = 6  # sessions
_LONGEST_QUOTE = 120
_EVERYDAY_WORDS = ("unused", "exhaustive", "indent", "quotes", "whitespace", "complexity")  # that are rules too
# What surrounds a linter's message: its place, level and code before it, and its rule and an excerpt after it.
_AROUND_MESSAGE = re.compile(
    r"^(?:.*?\S(?::\d+(?::\d+)?|\(\d+,\d+\)):?|\[\S+\] (?=`)|✖)(?: -)? *"
    r"(?:(?:error|warning)(?:: | +(?=[A-Z'])))?(?:[A-Z]+\d+\S* )?(?:\[\*\] )?"
    r"|\s*(?:\([\w-]+\)|\[[\w-]+\]|\[(?:Context|Expected): .*)$"
)


class _Wording(NamedTuple):
    summary: str
    draft: str
    terms: Terms


_SLIPS = {
    "unread": _Wording(
        "A file is edited before it has been read",
        "Read a file with the reading tool before you edit or overwrite it; a search result is not enough.",
        Terms(r"read (?:a|the|each|every) file.{0,40}before"),
    ),
    "stale": _Wording(
        "A file is edited after something else changed it",
        "After a formatter or a generator has run, read a file again before you edit it.",
        Terms(r"(?:re-?read|read.{0,20}again).{0,60}format|format.{0,60}(?:re-?read|read.{0,20}again)"),
    ),
    "ambiguous": _Wording(
        "An edit's old text matches several places",
        "Give an edit enough surrounding lines to match one place only.",
        Terms(r"surrounding lines"),
    ),
    "mismatch": _Wording(
        "An edit's old text is not in the file",
        "Copy an edit's old text from a fresh read of the file, with its tabs and spaces as they are.",
        Terms(r"old[ _](?:text|string)"),
    ),
    "unchanged": _Wording(
        "An edit changes nothing",
        "Check that a change has not been made already before you edit.",
        Terms(r"not been made already"),
    ),
    "folder": _Wording(
        "A folder is read as a file",
        "List a folder; the reading tool takes only files.",
        Terms(r"list a (?:folder|directory)"),
    ),
    "glob": _Wording(
        "The shell refuses a pattern that matches no file",
        "The shell is zsh, which stops at a `*`, `?` or `[` that matches no file: quote it, or use `find`.",
        Terms(r"zsh.{0,80}(?:glob|quote)|no matches found"),
    ),
    "large": _Wording(
        "A file is too large to be read whole",
        "Search a large file, or read it in parts.",
        Terms(r"large file.{0,60}(?:in parts|offset)"),
    ),
}
# How an instructions file tells an agent to use one. Its bare name may be an everyday word.
_USES = {"program": r"(?m)(?:^|`|\$ )NAME ", "module": r"(?:import|-m) NAME", "skill": r"(?<![\w/.])/NAME|NAME`? skill"}
_FIXES = {
    "path": "Used {}",
    "command": "Ran {}",
    "edit": "Edited the code, as in {}",
    "part": "Read a part of the file",
    "read": "Read the file, and tried again",
}


def group(sessions: Sequence[tuple[Summary, Record]], instructions: Instructions) -> list[Repeat]:
    """The causes that enough sessions hit. A `Occurrence.session` is an index in `sessions`."""
    groups: dict[tuple[str | None, str, str], list[tuple[Occurrence, Failure]]] = defaultdict(list)
    paths = ({failure.subject for _, failure in record.failures if failure.kind == "path"} for _, record in sessions)
    missed = Counter(path for own in paths for path in own)
    for number, (summary, record) in enumerate(sessions):
        for when, failure in record.failures:
            is_path = failure.kind == "path"
            subject = _missing_folder(failure.subject, missed) if is_path else failure.subject
            hit = Occurrence(number, when, failure.place, failure.usd)
            groups[summary.project if is_path else None, failure.kind, subject].append((hit, failure))
    summaries = [summary for summary, _ in sessions]
    starts = sorted(summary.started for summary in summaries if summary.started)
    return [
        _repeat(kind, subject, found, summaries, starts, instructions)
        for (_, kind, subject), found in groups.items()
        if len({hit.session for hit, _ in found}) >= REPEATED
    ]


def _missing_folder(path: str, missed: Counter[str]) -> str:
    """The outermost folder of a path that several sessions found missing; else the path."""
    parts = path.split("/")
    folders = ("/".join(parts[:end]) for end in range(1, len(parts)))
    return next((folder for folder in folders if missed[folder] > 1), path)


def _repeat(
    kind: str,
    subject: str,
    found: list[tuple[Occurrence, Failure]],
    summaries: list[Summary],
    starts: list[int],
    instructions: Instructions,
) -> Repeat:
    """Describe the failures that have one cause, with their usual fix and what the instructions say of them.

    `starts` are the sorted times at which all sessions began.
    """
    found.sort(key=lambda pair: -(pair[0].when.time or 0))
    own = [summaries[number] for number in dict.fromkeys(hit.session for hit, _ in found)]
    fixes = [(hit, failure.fix) for hit, failure in found if failure.fix and failure.subject == subject]
    counts = Counter((fix.how, fix.text) for _, fix in fixes)
    ways = Counter(fix.how for _, fix in fixes)
    fixes.sort(key=lambda pair: (-ways[pair[1].how], not pair[1].text, -counts[pair[1].how, pair[1].text]))
    fixed, fix = fixes[0] if fixes else (None, None)
    example = next(failure.example for hit, failure in found if fixed in (hit, None))
    # One session's way out may have been its own; only an agreed one is fit for advice.
    agreed = fix if fix and (counts[fix.how, fix.text] > 1 or len(fixes) == 1) else None
    wording = _wording(kind, subject, [failure.example for _, failure in found], agreed)
    hit_starts = sorted(summary.started for summary in own if summary.started)
    fixer = summaries[fixed.session] if fixed else None
    return Repeat(
        kind=kind,
        subject=subject,
        summary=wording.summary,
        example=example,
        fix=_describe(fix) if fix else None,
        fix_url=urls.thread_stem(fixer.source, fixer.id) + fix.place if fixer and fix else None,
        draft=wording.draft,
        coverage=coverage.check(wording.terms, instructions, [summary.source for summary in own], hit_starts, starts),
        trend=_trend(hit_starts, starts),
        hits=[hit for hit, _ in found],
    )


def _describe(fix: Fix) -> str:
    return "Edited the code" if fix.how == "edit" and not fix.text else _FIXES[fix.how].format(_code(fix.text))


def _code(text: str) -> str:
    """A transcript's text as a short code span that it cannot leave. In one, an agent takes no `@path` as an import."""
    plain = " ".join(printable(text).replace("`", "'").split())
    return markdown.code(clip(plain, _LONGEST_QUOTE))


def _wording(kind: str, subject: str, examples: list[str], fix: Fix | None) -> _Wording:
    if kind == "slip":
        return _SLIPS[subject]
    other = fix.text if fix and fix.how in ("path", "command") else None
    if kind == "path":
        return _of_path(subject, other)
    if kind == "lint":
        return _of_formatting(other) if subject == FORMATTING else _of_rule(subject, examples)
    name, quoted = coverage.whole_word(subject), _code(subject)
    instead = f" Use {_code(other)}." if other else ""
    if kind == "usage":
        return _Wording(f"{quoted} is refused", f"{quoted} does not work here.{instead}", Terms(None, name))
    if kind in _USES:
        summary = f"The {kind} {quoted} is not installed"
        return _Wording(summary, f"{summary}.{instead}", Terms(None, _USES[kind].replace("NAME", name)))
    if kind == "hook":
        draft = f"A hook runs checks on {quoted}. Run them yourself first, and fix what fails."
        terms = Terms(rf"{subject.removeprefix('git ')} hook|hook.*{name}")
        return _Wording(f"A hook refuses {quoted}", draft, terms)
    draft = f"Calls here often fail with {quoted}. Find the cause before you try again."
    return _Wording(f"The error {quoted}", draft, Terms(".*".join(map(re.escape, subject.split("…")))))


def _of_path(path: str, other: str | None) -> _Wording:
    """The wording for a path that does not exist. `other` is the path that worked."""
    wrong, draft = coverage.whole_word(path), f"There is no {_code(path)}."
    if other and other != posixpath.dirname(path):
        terms = Terms(coverage.whole_word(other), wrong)
        return _Wording(f"{_code(path)} is guessed for {_code(other)}", f"{draft} Use {_code(other)}.", terms)
    where = f" Look in {_code(other)}." if other else ""
    return _Wording(f"{_code(path)} does not exist", draft + where, Terms(None, wrong))


def _of_formatting(command: str | None) -> _Wording:
    draft = f"Run {_code(command) if command else 'the formatter'} after editing, before you lint or commit."
    return _Wording("Unformatted code fails the linter", draft, Terms(re.escape(draft[:-1]) + r"|format\w* before"))


def _of_rule(rule: str, examples: list[str]) -> _Wording:
    messages = (_AROUND_MESSAGE.sub("", example.removesuffix(f" {rule}")) for example in examples)
    whole = (message for message in messages if f"/{rule}" not in message and not message.startswith("` "))
    shortest = min(whole, key=len, default="")
    reported = f" (such as {_code(shortest)})" if shortest else ""
    draft = f"Pass the lint rule {_code(rule)} the first time{reported}."
    return _Wording(f"The lint rule {_code(rule)} fails", draft, Terms(_naming(rule)))


def _naming(rule: str) -> str:
    """A pattern for a line that names a lint rule, and its check if it has one."""
    if rule in _EVERYDAY_WORDS:
        return f"`{rule}`"
    return ".*".join(map(coverage.whole_word, rule.split(": ")))


def _trend(hit_starts: list[int], starts: list[int]) -> str | None:
    """Compares the later half of all sessions with the earlier half."""
    if len(hit_starts) < ENOUGH_FOR_A_TREND:
        return None
    earlier = bisect_left(hit_starts, starts[len(starts) // 2])
    later = len(hit_starts) - earlier
    if later >= 2 * earlier:
        return "rising"
    return "falling" if earlier >= 2 * later else "steady"

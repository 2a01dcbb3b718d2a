"""Ranks the places that a reviewer should look at first, and finds those that only the sessions can show."""

import re
from collections.abc import Iterator
from itertools import groupby
from math import log2

from msgspec import Struct

from cca_site.analysis.actions import boards
from cca_site.blame.origins import Quote, Reason
from cca_site.model import Edit
from cca_site.review import languages, objections, safeguards
from cca_site.review.authorship import DISTINCTIVE
from cca_site.review.changes import Change
from cca_site.review.contribution import Contribution, SessionWork
from cca_site.review.diff import DiffLine, FileDiff
from cca_site.review.result import Concern, Verdict
from cca_site.review.writes import Write, key
from cca_site.support.text import plural

# How much each kind matters. Twice the size adds SIZE_BONUS; each one before it of its kind takes REPEAT_COST.
WEIGHTS = {
    "tests-failed": 100,
    "test-skipped": 75,
    "objection": 70,
    "test-deleted": 65,
    "untested": 60,
    "test-loosened": 60,
    "rejected": 50,
    "open-task": 45,
    "untraced": 35,
    "lint-silenced": 35,
}
SIZE_BONUS, REPEAT_COST = 3, 12
MOST_OF_A_KIND = 3
COMMIT_DELAY = 30 * 60 * 1000  # milliseconds after a session's end in which a commit is still of its work
# With less of a change traced, sessions are missing, which the review says first. People seldom type half a large one.
USUALLY_TRACED, USUALLY_TRACED_IF_LARGE, LARGE = 0.2, 0.5, 100
SMALL_FIX = 5  # lines; up to this, an edit that answers a linter needs no second look
_OBJECTS = re.compile(
    r"(?i)\b(?:no|never|don'?t|do not|can'?t|should(?:n'?t| not| also)|let'?s not|instead|rather|prefer|wrong"
    r"|(?:an)?other way|(?:we could|could we|I want))\b"
)
_SENTENCE_END = re.compile(r"[.?!]\s")
FEWEST_UNTRACED = 10  # lines of code in a row; a formatter or a small fix by hand leaves fewer


class Edited(Struct, gc=False):
    """An added line, with the write that made it."""

    file: FileDiff
    line: DiffLine
    write: Write
    work: SessionWork

    @property
    def is_code(self) -> bool:
        return languages.is_source(self.file.path) and not languages.is_comment(self.line.text)


def find(
    change: Change,
    files: list[FileDiff],
    reasons: list[Reason],
    edited: list[Edited],
    parts: list[Contribution],
    verdict: Verdict,
    untested: list[Edited],
) -> list[Concern]:
    """Every concern, the weightiest first. A finder gives a concern's size as its `weight`."""
    last_edit = {own[0].file.path: max(item.write.time for item in own) for own in _by_file(edited)}
    found = [
        *(_with_evidence(concern, files, reasons) for concern in safeguards.find(files)),
        *_untested(untested),
        *_untraced(files, len(edited)),
        *(concern for part in parts for concern in _rejected(part, files)),
        *(concern for part in parts for concern in _objections(part, files, last_edit)),
        *(_open_tasks(parts[-1], change) if parts else ()),
    ]
    if verdict.state == "failed":
        found.append(Concern(kind="tests-failed", title="the last test run failed", weight=1, evidence=verdict.run))
    return _ranked(found)


def _ranked(concerns: list[Concern]) -> list[Concern]:
    kept = []
    for kind, same in groupby(sorted(concerns, key=lambda item: (item.kind, -item.weight)), lambda item: item.kind):
        for rank, concern in enumerate(list(same)[:MOST_OF_A_KIND]):
            concern.weight = round(WEIGHTS[kind] + SIZE_BONUS * log2(concern.weight) - REPEAT_COST * rank, 1)
            kept.append(concern)
    return sorted(kept, key=lambda concern: -concern.weight)


def _by_file(edited: list[Edited]) -> Iterator[list[Edited]]:
    return (list(own) for _, own in groupby(edited, lambda item: item.file.path))


def _evidence(reason: Reason) -> Quote | None:
    """The call that made an edit, with the agent's words, else what was approved, else the prompt."""
    said = reason.words or reason.proposal or reason.prompt
    return Quote(said.text, reason.url) if said else None


def _with_evidence(concern: Concern, files: list[FileDiff], reasons: list[Reason]) -> Concern:
    """A concern that the diff shows, with the edit behind the line or the first test that it names."""
    named = (concern.code or "").partition(", ")[0]
    lines = (line for file in files if file.path == concern.path for hunk in file.hunks for line in hunk.lines)
    reason = next((line.reason for line in lines if line.mark != " " and named in line.text), None)
    concern.evidence = None if reason is None else _evidence(reasons[reason])
    return concern


def _about(item: Edited, kind: str, title: str, size: int) -> Concern:
    """A concern at an added line."""
    evidence = _evidence(item.work.origins.reason(item.write.agent, item.write.call.key, None))
    place, code = item.line.number, item.line.text.strip()
    return Concern(kind=kind, title=title, weight=size, path=item.file.path, line=place, evidence=evidence, code=code)


def _untested(untested: list[Edited]) -> Iterator[Concern]:
    """In each file, what was edited after tests passed, unless it is only imports, or small fixes for a linter."""
    for own in _by_file(untested):
        logic = [item for item in own if not languages.is_import(item.line.text)]
        if len(logic) > SMALL_FIX or not all(item.work.answers_linter(item.write) for item in logic):
            title = f"{plural(len(own), 'line')} edited after the last passing test"
            yield _about(logic[0], "untested", title, len(own))


def _untraced(files: list[FileDiff], traced: int) -> Iterator[Concern]:
    """In each file but the tests, the longest run of new code that no session wrote, unless that is the rule."""
    added = sum(file.added for file in files if not file.omitted)
    if traced < added * (USUALLY_TRACED_IF_LARGE if added > LARGE else USUALLY_TRACED):
        return
    moved = set[str]().union(*(file.keys("-") for file in files))
    for file in filter(_is_typed_code, files):
        runs = [
            [line for line in run if not languages.is_comment(line.text) and key(line.text) not in moved]
            for hunk in file.hunks
            for is_untraced, run in groupby(hunk.lines, lambda line: line.mark == "+" and line.reason is None)
            if is_untraced
        ]
        longest = max(runs, key=len, default=[])
        if len(longest) >= FEWEST_UNTRACED:
            count = sum(line.reason is None for hunk in file.hunks for line in hunk.marked("+"))
            title = f"{plural(count, 'line')} that no session wrote"
            first = next((line for line in longest if _is_telling(line.text)), longest[0])
            yield Concern(
                kind="untraced", title=title, weight=count, path=file.path, line=first.number, code=first.text.strip()
            )


def _is_telling(line: str) -> bool:
    return len(line.strip()) >= DISTINCTIVE and not languages.is_import(line)


def _is_typed_code(file: FileDiff) -> bool:
    """Not prose, a test, or so much data that a program must have written it."""
    is_data = not languages.is_source(file.path) and file.added > LARGE
    return not (is_data or languages.is_prose(file.path) or languages.is_test(file.path))


def _rejected(part: Contribution, files: list[FileDiff]) -> Iterator[Concern]:
    """Edits to the change's code that the person turned down, and objected to. A mere question is no objection."""
    work, changed = part.work, {file.path for file in files if not languages.is_prose(file.path)}
    for statement in work.origins.statements:
        call = statement.about
        if statement.kind != "correction" or call is None or not part.includes(None, call.key):
            continue
        evidence, size = work.origins.quote_statement(statement), len(statement.text.split())
        objects = _OBJECTS.search(_SENTENCE_END.split(statement.text)[0]) is not None
        path = work.checkout.path(call.edits[0].path) if call.edits else None
        if call.edits and path in changed and objects:
            title, code = "the person rejected an edit here", _first_new_line(call.edits[0])
            yield Concern(kind="rejected", title=title, weight=size, path=path, evidence=evidence, code=code)


def _first_new_line(edit: Edit) -> str | None:
    """The first line with words that an edit would have added, since a reason alone may not say what it is about."""
    rows = edit.text.split("\n")
    added = [row[1:] for row in rows if row.startswith("+")] if edit.op == "update" else rows
    return next((row.strip() for row in added if len(row.strip()) >= DISTINCTIVE), None)


def _objections(part: Contribution, files: list[FileDiff], last_edit: dict[str, int]) -> Iterator[Concern]:
    """What a review agent called serious in a file of the change, unless the file was edited afterwards."""
    work = part.work
    for call, report in work.review_reports:
        if not part.includes(None, call.key):
            continue
        for objection in objections.in_report(report.text):
            named = ((file.path, line) for name, line in objection.places for file in files if _is_named(file, name))
            path, line = next(named, (None, None))
            if path in last_edit and last_edit[path] <= (report.time or 0):
                title = "a review agent objected, and the file was not edited since"
                evidence = work.origins.quote(objection.text, None, call.key)
                yield Concern(kind="objection", title=title, weight=1, path=path, line=line, evidence=evidence)


def _is_named(file: FileDiff, name: str) -> bool:
    return f"/{file.path}".endswith(f"/{name}") or name.endswith(f"/{file.path}")


def _open_tasks(part: Contribution, change: Change) -> Iterator[Concern]:
    """The tasks that the last session made for the change and never started, unless the work went on without it."""
    if (part.work.summary.ended or 0) + COMMIT_DELAY < (change.ended or 0):
        return
    tasks = [
        task
        for task in boards.tasks(part.work.session)
        if task["status"] == "pending" and task["subject"] and part.includes(*_place_of(task))
    ]
    if tasks:
        evidence = part.work.origins.quote("; ".join(str(task["subject"]) for task in tasks), *_place_of(tasks[0]))
        yield Concern(
            kind="open-task", title=f"{plural(len(tasks), 'task')} left open", weight=len(tasks), evidence=evidence
        )


def _place_of(task: boards.Item) -> tuple[str | None, str]:
    """The subagent and the key of the call that made a task."""
    return task["history"][0]["agent"], task["history"][0]["key"]

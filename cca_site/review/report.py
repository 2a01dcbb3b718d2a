"""Makes a review from a change's diff and the sessions that belong to it."""

from collections import Counter

from cca_site.analysis.actions.intent import Statement
from cca_site.analysis.pricing import Prices
from cca_site.review import concerns, recorded
from cca_site.review.changes import Change
from cca_site.review.concerns import Edited
from cca_site.review.contribution import Contribution, SessionWork
from cca_site.review.diff import FileDiff
from cca_site.review.members import Member
from cca_site.review.result import Asked, ChangeShare, Review, Verdict
from cca_site.review.tracing import Tracer
from cca_site.review.writes import Write
from cca_site.support.text import plural


def make(
    change: Change, files: list[FileDiff], members: list[Member], works: list[SessionWork], prices: Prices
) -> Review:
    """The review. `works` are the members' sessions, in the same order. The lines of `files` get their reasons."""
    authors = {write: work for work in works for write in work.writes if change.may_hold(write.time)}
    reasons: dict[Write, int] = {}
    edited = _trace(files, authors, reasons) if files else []
    parts = [Contribution(work, change, [write for write in work.writes if write in reasons]) for work in works]
    written = Counter(line.work for line in edited)
    verdict, untested = _judge_tests(parts, edited)
    own_edits = recorded.edits(_writes_of(parts), reasons) if change.base is None else []
    explained = [authors[write].origins.reason(write.agent, write.call.key, write.call.time) for write in reasons]
    return Review(
        change=change,
        members=members,
        shares=[ChangeShare(sorted(part.turns), part.cost(prices), written[part.work]) for part in parts],
        files=files,
        reasons=explained,
        asked=_asked(parts, edited),
        verdict=verdict,
        concerns=concerns.find(change, files, explained, edited, parts, verdict, untested),
        added=sum(file.added for file in files if not file.omitted),
        traced=len(edited),
        edits=own_edits,
    )


def _trace(files: list[FileDiff], authors: dict[Write, SessionWork], reasons: dict[Write, int]) -> list[Edited]:
    """Give the diff's lines their reasons, and return the added ones that have one. `reasons` gains their writes."""
    tracer = Tracer(sorted(authors, key=lambda write: write.time))
    held = set[str]().union(*(write.lines for write in authors), *(write.removed for write in authors))
    edited = []
    for file in files:
        for hunk, traced in zip(file.hunks, tracer.trace(file), strict=True):
            for index, line in enumerate(hunk.lines):
                line.held = hunk.keys[index] in held
                if write := traced.get(index):
                    line.reason = reasons.setdefault(write, len(reasons))
                    if line.mark == "+":
                        edited.append(Edited(file, line, write, authors[write]))
    return edited


def _writes_of(parts: list[Contribution]) -> list[Write]:
    """Those of the turns that went into the change, oldest first."""
    found = (write for part in parts for write in part.work.writes if part.includes(write.agent, write.call.key))
    return sorted(found, key=lambda write: write.time)


def _asked(parts: list[Contribution], edited: list[Edited]) -> list[Asked]:
    """What people said that shaped the change."""
    lines: Counter[int] = Counter()  # by the identity of a statement
    for (work, write), count in Counter([(line.work, line.write) for line in edited]).items():
        origin = work.origins.of(write.agent, write.call.key)
        for statement in filter(None, (origin.prompt, origin.plan)):
            lines[id(statement)] += count
    authors = {line.work for line in edited}
    found = []
    for part in (part for part in parts if part.work in authors or not authors):
        origins, summary = part.work.origins, part.work.summary
        said = [item for item in origins.statements if part.includes(None, item.event.key)]
        for item in _shaping(said, lines):
            quote, proposal = origins.quote_statement(item), origins.quote_proposal(item)
            time = item.event.time or summary.started
            found.append(Asked(item.kind, quote, summary.user, time, lines[id(item)], proposal))
    return sorted(found, key=lambda item: item.time or 0)


def _shaping(said: list[Statement], lines: Counter[int]) -> list[Statement]:
    """The opening request, what led to lines or changed course, and the request behind each approval that did."""
    kept: set[int] = set()
    request = None
    for item in said:
        if _says_what_is_wanted(item):
            if request is None:
                kept.add(id(item))
            request = item
        if lines[id(item)]:
            kept.update((id(item), id(request)))
        elif item.kind in ("plan", "correction", "answer"):
            kept.add(id(item))
    return [item for item in said if id(item) in kept]


def _says_what_is_wanted(statement: Statement) -> bool:
    """Not a greeting, a bare command such as /clear, or a yes."""
    return statement.kind in ("request", "plan") and len(statement.text.split(maxsplit=1)) > 1


def _judge_tests(parts: list[Contribution], edited: list[Edited]) -> tuple[Verdict, list[Edited]]:
    """Whether tests passed after the last edit, and the lines of code that were written after they last did."""
    if not parts:
        return Verdict("unknown", "No session is known, so neither is a test run"), []
    runs = [(run, part.work) for part in parts for run in part.work.test_runs if part.includes(run.agent, run.key)]
    runs.sort(key=lambda pair: pair[0].time or pair[1].summary.started or 0)
    if not runs:
        return Verdict("not run", "No session ran tests"), []
    decided = [(run, work) for run, work in runs if run.passed is not None]
    last, work = (decided or runs)[-1]
    command = work.origins.quote(last.command, last.agent, last.key)
    if last.passed is None:
        return Verdict("unclear", "Tests ran, but their result was not recorded", command), []
    passed_at = max((run.time for run, _ in decided if run.passed and run.time), default=None)
    later = [item for item in edited if passed_at and item.write.time > passed_at and item.is_code]
    wrapping = {write for write in {item.write for item in later} if write.only_wraps}
    untested = [item for item in later if item.write not in wrapping]
    if not last.passed:
        return Verdict("failed", "The last test run failed", command), untested
    if untested:
        return Verdict(
            "stale", f"{plural(len(untested), 'line')} of code changed after tests passed", command
        ), untested
    if last.time is None and last.stale:
        return Verdict("stale", "Files changed after tests passed", command), []
    return Verdict("passed", "Tests passed after the sessions' last edit", command), []

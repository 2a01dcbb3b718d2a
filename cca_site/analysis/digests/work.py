"""Makes a session's digest: its work on each of its branches, cut down for the pages that span sessions."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from cca_site.analysis.accounting import ledger
from cca_site.analysis.accounting.findings import ROUTINE, Finding, find
from cca_site.analysis.actions import verdicts
from cca_site.analysis.actions.activity import FileChanges
from cca_site.analysis.actions.verdicts import TestRun
from cca_site.analysis.digests.digest import BranchDigest, CommitDigest, Digest, FileDigest, Remark, TestRunDigest
from cca_site.analysis.lists import shares
from cca_site.analysis.session import SessionAnalysis
from cca_site.analysis.threads import branches
from cca_site.analysis.threads.branches import counted_under
from cca_site.analysis.threads.trace import Call
from cca_site.model import Event, Session, Summary
from cca_site.model.facts.commits import Commit
from cca_site.model.facts.plans import request_in
from cca_site.model.urls import in_session, thread_stem
from cca_site.support.lines import opening

PROMPT_LENGTHS = (220, 100, 100)  # of the prompts that are shown; the first says the most
REPLY_LENGTH, COMMAND_LENGTH, ASKED_LENGTH = 200, 120, 160  # characters that a digest keeps of each
FINDINGS = 3  # that a digest keeps of a session, and of each branch
_BELOW_WORKTREE = re.compile(r".*/(?:\.claude/worktrees|\.conductor|\.worktrees)/[^/]+/(.+)")
MOST_AUDITED = 12  # branches of one session that get findings, since each takes a pass over all of it


class _Done(NamedTuple):
    """What came of the calls on one branch."""

    files: list[FileChanges]
    commits: list[Commit]
    test: TestRun | None  # the last


def digest(analysis: SessionAnalysis, summary: Summary) -> Digest:
    """Make a session's digest. A build does so right after the session's own pages, while it is in memory."""
    session = analysis.session
    used = analysis.tools if summary.totals.errors is not None else []
    return Digest(
        stem=thread_stem(session.source, session.id),
        asked=opening(
            next((request_in(e.text) for e in session.events if e.kind == "prompt" and e.text), ""), ASKED_LENGTH
        ),
        shares=shares.split(session, summary, analysis.prices),
        works=_works(analysis, summary),
        findings=[_remark(item) for item in analysis.findings if item.kind not in ROUTINE][:FINDINGS],
        causes=_causes(analysis.findings),
        tools={use.name: (use.calls, use.failures) for use in used},
    )


def _works(analysis: SessionAnalysis, summary: Summary) -> list[BranchDigest]:
    session = analysis.session
    names = list(dict.fromkeys([branches.first_branch(summary), *branches.shown_under(summary)]))
    if len(names) > 1:
        split = _BranchSplitter(analysis, summary)
        return [split.work(name, summary) for name in names]
    done = _Done(analysis.files, analysis.commits, verdicts.last_test_run(analysis.traces, analysis.checkout))
    work = _work(session, names[0], session.events, done, analysis.findings)
    work.prs = [pr.url or f"#{pr.number}" for pr in summary.prs]
    return [work]


class _BranchSplitter:
    """Shares out a session that switched branches. It goes through the events once, however many those are."""

    def __init__(self, analysis: SessionAnalysis, summary: Summary) -> None:
        self.analysis, self.session = analysis, analysis.session
        self.where: dict[tuple[str | None, str | None], str | None] = {}  # by subagent and key
        self.opened: dict[object, str | None] = {}  # by a pull request's URL
        self.last: str | None = None  # takes what was recorded without the call that made it
        self.events: dict[str | None, list[Event]] = {}  # the main thread's
        self.arriving: dict[str | None, Event | None] = {}  # what was last asked when the session first came there
        self.began: dict[str | None, int | None] = {}  # also where only a subagent worked
        prompt = command = None
        placed = (
            (thread, event, name)
            for thread in self.session.threads
            for event, name in branches.place_events(thread, summary)
        )
        for thread, event, name in placed:
            self.began.setdefault(name, event.time)
            self.where[None if thread is self.session else thread.id, event.key] = name
            if event.kind == "result" and event.fields and isinstance(event.fields.get("pr"), str):
                self.opened[event.fields["pr"]] = name
            if thread is self.session:
                self.last = name
                self.events.setdefault(name, []).append(event)
                self.arriving.setdefault(name, prompt or command)
                if event.kind in ("prompt", "command") and _asking([event]):
                    prompt, command = (event, None) if event.kind == "prompt" else (prompt, event)
        self.calls: dict[tuple[str | None, str | None], list[Call]] = {}  # by subagent and branch
        for trace in analysis.traces:
            for call in trace.calls:
                self.calls.setdefault((trace.agent, self.where[trace.agent, call.event.key]), []).append(call)
        requests = (usage for thread in self.session.threads for usage in thread.requests)
        busiest = Counter(counted_under(summary, usage) for usage in requests).most_common(MOST_AUDITED)
        self.audited = {name for name, _ in busiest}
        self.edits = [replace(t, calls=[call for call in t.calls if call.event.edits]) for t in analysis.traces]

    def work(self, name: str | None, summary: Summary) -> BranchDigest:
        """What the session did on one branch: its prompts, files, commits, tests, pull requests and findings."""
        analysis, events = self.analysis, self.events.get(name, [])
        traces = [replace(trace, calls=self.calls.get((trace.agent, name), [])) for trace in analysis.traces]
        done = _Done(
            files=analysis.files_changed_in(traces),
            commits=[item for item in analysis.commits if self.branch(item.agent, item.key) == name],
            test=verdicts.last_test_run(traces, analysis.checkout),
        )
        work = _work(self.session, name, events, done, self.findings(name, summary))
        work.time = self.began.get(name) or work.time
        work.prs = [pr.url or f"#{pr.number}" for pr in summary.prs if self.opened.get(pr.url, self.last) == name]
        first = next((event for event in events if event.kind in ("prompt", "reply", "call")), None)
        if first is not None and first.kind != "prompt" and (earlier := self.arriving.get(name)):
            asking = [earlier, *_asking(events)]  # a turn that began on another branch went on here
            work.prompts = list(map(_prompt, asking, PROMPT_LENGTHS))
        if events and events[0] is not self.session.events[0] and work.time:
            work.carried = self.uncommitted(work.time)
        return work

    def findings(self, name: str | None, summary: Summary) -> list[Finding]:
        """What explains the cost of the requests that were made on a branch."""
        if name not in self.audited:
            return []
        share = ledger.share_of(self.analysis.ledger, lambda usage: counted_under(summary, usage) == name)
        return find(share)

    def branch(self, agent: str | None, key: str | None) -> str | None:
        return self.where.get((agent, key), self.last)

    def uncommitted(self, time: int) -> list[FileDigest]:
        """What was changed between the last commit and that time."""
        since = max((item.time for item in self.analysis.commits if item.time and item.time < time), default=0)
        traces = [
            replace(trace, calls=[call for call in trace.calls if since < (call.event.time or 0) < time])
            for trace in self.edits
        ]
        return _changes(self.analysis.files_changed_in(traces))


def _work(
    session: Session, branch: str | None, events: list[Event], done: _Done, findings: list[Finding]
) -> BranchDigest:
    reply = next((e for e in reversed(events) if e.kind == "reply" and e.text and not e.abandoned), None)
    return BranchDigest(
        branch=branch,
        time=next((event.time for event in events if event.time), session.started),
        prompts=list(map(_prompt, _asking(events), PROMPT_LENGTHS)),
        reply=Remark(opening(reply.text, REPLY_LENGTH), in_session(None, reply.key)) if reply else None,
        edited=max((file.changes[-1].call.time or 0 for file in done.files), default=0),
        files=_changes(done.files),
        commits=[
            CommitDigest(
                c.hash, opening(c.subject or "", COMMAND_LENGTH), in_session(c.agent, c.key), c.time, c.rewrites
            )
            for c in done.commits
        ],
        test=_test(done.test),
        findings=[_remark(item) for item in _dearest(findings)],
        causes=_causes(findings),
    )


def _remark(finding: Finding) -> Remark:
    return Remark(finding.text, in_session(finding.agent, finding.key), finding.usd, finding.kind)


def _causes(findings: list[Finding]) -> dict[str, float]:
    causes: dict[str, float] = {}
    for finding in findings:
        causes[finding.kind] = causes.get(finding.kind, 0) + finding.usd
    return causes


def _dearest(findings: list[Finding]) -> list[Finding]:
    """The first few routine findings and the first few others, so that the routine ones do not crowd those out."""
    routine = [item for item in findings if item.kind in ROUTINE]
    return routine[:FINDINGS] + [item for item in findings if item.kind not in ROUTINE][:FINDINGS]


def _test(run: TestRun | None) -> TestRunDigest | None:
    if run is None:
        return None
    return TestRunDigest(
        opening(run.command, COMMAND_LENGTH), in_session(run.agent, run.key), run.passed, run.time, run.stale
    )


def _asking(events: Iterable[Event]) -> list[Event]:
    """The prompts; or, where there are none, the slash commands."""
    said = [event for event in events if event.kind in ("prompt", "command") and event.text and not event.abandoned]
    return [event for event in said if event.kind == "prompt"] or [event for event in said if event.subtype == "slash"]


def _prompt(event: Event, length: int) -> Remark:
    return Remark(opening(request_in(event.text), length), in_session(None, event.key))


def _changes(files: list[FileChanges]) -> list[FileDigest]:
    """Each file, with the place of its first edit."""
    firsts = ((file, file.changes[0]) for file in files)
    return [
        FileDigest(file.path, in_session(one.agent, one.call.key), file.added, file.removed, _former_paths(file))
        for file, one in firsts
    ]


def _former_paths(file: FileChanges) -> tuple[str, ...]:
    """The other paths that release 0.1 gave a file.

    Release 0.1 took a worktree's name to be one folder, so `.worktrees/mia/fix/a.py` was the file `fix/a.py`.
    """
    recorded = {change.edits[0].path for change in file.changes}
    return tuple(sorted({match[1] for path in recorded if (match := _BELOW_WORKTREE.match(path))} - {file.path}))

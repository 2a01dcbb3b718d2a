"""What a session did: files changed, tools used, commits made. Subagents count; rewound calls do not."""

from functools import lru_cache

from msgspec import Struct

from cca_site.analysis.actions.verdicts import TestRun, all_test_runs
from cca_site.analysis.threads import tools
from cca_site.analysis.threads.trace import Trace, trace_threads
from cca_site.model import Edit, Event, Session
from cca_site.model.facts import commits
from cca_site.model.facts.checkouts import Checkout
from cca_site.model.facts.commits import Commit
from cca_site.model.totals import count_lines


class CallChange(Struct, gc=False):
    """What one call did to one file."""

    agent: str | None  # the subagent that made it
    call: Event
    edits: list[Edit]
    added: int
    removed: int


class FileChanges(Struct, gc=False):
    """All that a session did to one file."""

    path: str  # from the top of the repository
    added: int = 0
    removed: int = 0
    changes: list[CallChange] = []  # in order of time


class ToolUse(Struct, gc=False):
    """How often a session called one tool, and how those calls went."""

    name: str
    kind: str  # one of tools.KINDS
    calls: int = 0
    failures: int = 0  # says nothing if the session lists "errors" as unrecorded
    rejections: int = 0  # calls that the person or a rule refused; they are no failures of the tool
    latencies: list[int] = []  # milliseconds from call to result, where both times are known


class Activity(Struct, gc=False):
    """The files, tools, commits and test runs of a session."""

    files: list[FileChanges]  # the most changed first
    tools: list[ToolUse]  # the most used first
    commits: list[Commit]  # in order of time
    tests: list[TestRun]  # in order of time

    @property
    def test(self) -> TestRun | None:
        """The last run of tests."""
        return self.tests[-1] if self.tests else None


def gather(session: Session, traces: list[Trace] | None = None) -> Activity:
    """The session's activity. Pass its `traces` if they are at hand."""
    traces, checkout = traces or trace_threads(session), Checkout(session)
    files, tests = changed_files(session, traces, checkout), all_test_runs(session, traces, checkout)
    return Activity(files, used_tools(traces), commits.made_by(session, checkout), tests)


@lru_cache(maxsize=4096)
def relative(path: str, cwd: str | None) -> str:
    """Write a path relative to the folder `cwd`, with forward slashes. One that lies elsewhere stays as it is."""
    if not cwd:
        return path.removeprefix("./")
    windows = "\\" in cwd or cwd[1:2] == ":"
    plain, folder = (path.replace("\\", "/"), cwd.replace("\\", "/")) if windows else (path, cwd)
    folder = folder.rstrip("/") + "/"
    head = plain[: len(folder)]
    inside = head.lower() == folder.lower() if windows else head == folder
    return (plain[len(folder) :] if inside else plain.removeprefix("./")) or path


def acted_on(source: str, call: Event, cwd: str | None) -> str:
    """A call's target, with a path made relative. A command stays as typed, and so does a pattern's leading dot."""
    kind, target = tools.kind(source, call.tool), tools.target(source, call)
    is_path = call.edits or kind in ("read", "edit") or (kind == "search" and not target.startswith("./"))
    return relative(target, cwd) if is_path else target


def changed_files(
    session: Session, traces: list[Trace] | None = None, checkout: Checkout | None = None
) -> list[FileChanges]:
    """The repository's files that the session changed, the most changed first. `traces` narrows the calls."""
    checkout = checkout or Checkout(session)
    files: dict[str, FileChanges] = {}
    for trace in traces or trace_threads(session):
        for call in trace.calls:
            event = call.event
            if not event.edits or event.added is None or event.abandoned:
                continue
            for path, change in _by_file(event, trace, checkout).items():
                file = files.setdefault(path, FileChanges(path))
                file.added += change.added
                file.removed += change.removed
                file.changes.append(change)
    for file in files.values() if session.subagents else ():
        file.changes.sort(key=lambda change: change.call.time or 0)
    return sorted(files.values(), key=lambda file: (-file.added - file.removed, file.path))


def _by_file(call: Event, trace: Trace, checkout: Checkout) -> dict[str, CallChange]:
    """A call's changes by path. For one file the call's own count stands, since its text may have been cut."""
    files: dict[str | None, list[Edit]] = {}
    for edit in call.edits or ():
        files.setdefault(checkout.path(edit.path, trace.thread.cwd), []).append(edit)
    changes = {}
    for path, edits in files.items():
        added, removed = count_lines(edits) if len(files) > 1 else (call.added or 0, call.removed or 0)
        if path:
            changes[path] = CallChange(trace.agent, call, edits, added, removed)
    return changes


def used_tools(traces: list[Trace]) -> list[ToolUse]:
    """Each tool that the traces called, the most used first."""
    used: dict[str | None, ToolUse] = {}
    for trace in traces:
        for call in trace.calls:
            event, result = call.event, call.result
            if event.abandoned:
                continue
            use = used.get(event.tool) or used.setdefault(event.tool, ToolUse(event.tool or "unknown", call.kind))
            use.calls += 1
            if result is not None:
                if not result.abandoned:
                    use.failures += call.failed
                    use.rejections += result.status == "rejected"
                if event.time and result.time and result.time >= event.time:
                    use.latencies.append(result.time - event.time)
    return sorted(used.values(), key=lambda use: (-use.calls, use.name))

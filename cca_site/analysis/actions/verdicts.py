"""Tells which shell commands ran tests, and how they ended."""

import re
from itertools import pairwise

from msgspec import Struct

from cca_site.analysis.actions import runners
from cca_site.analysis.threads.trace import Call, Trace, trace_threads
from cca_site.model import Event, Session
from cca_site.model.facts import shell
from cca_site.model.facts.checkouts import Checkout
from cca_site.support.text import strip_ansi

_READ = 50_000  # characters at the end of an output in which a verdict is looked for
_LONGEST_LINE = 300  # characters of each line that are looked at
_JOB_WITHIN, _CODE_WITHIN = 300, 500  # characters; a client states these before the command's own output
_NOT_FOUND = 127  # the shell's exit code for a program that is not there
_CANNOT_FAIL = frozenset({"cd", "source", ".", "echo", "set", "true", "sleep", "mkdir", "rm", "unset"})
_NEVER_STARTED = re.compile(r"\A<tool_use_error>|\A[^\n]*\bPreToolUse:|\bcd:[^\n]*[Nn]o such file or directory")
_NO_RUNNER = re.compile(
    r"command not found|No module named '?(?:pytest|nose2|tox)\b|[Mm]issing script"
    r"|No rule to make|unrecognized subcommand"
)
_BACKGROUND = re.compile(r"running (?:in background with ID:|with session ID) (\w+)")
_TALLY = re.compile(r"\d+ (?:passed|failures|fail)\b")  # the closing line, which would name failures too
_ASSERTION = re.compile(r"^E {2,}|^(?:\w*Error|panic):|^\S+_test\.go:\d+:|^\S+:\d+:\d+: |^[●✕×✗] ")
_HEAD_LINES = 10  # what `head` prints by default
_EXIT_CODE = re.compile(r"<exit_code>(\d{1,3})</exit_code>")


class TestRun(Struct, gc=False):
    """One time that a shell call ran tests."""

    command: str
    passed: bool | None  # None if it cannot be told: it was stopped, or a pipe hid both its status and its verdict
    agent: str | None
    key: str  # the call's
    time: int | None
    stale: bool  # a file of the repository was changed after it


class _Ending(Struct):
    output: str
    succeeded: bool | None  # the whole command; None if that was not recorded


def all_test_runs(
    session: Session, traces: list[Trace] | None = None, checkout: Checkout | None = None
) -> list[TestRun]:
    """Every time that tests ran, in order of time. Pass the session's `traces` and `checkout` if they are at hand."""
    traces, checkout = traces or trace_threads(session), checkout or Checkout(session)
    runs = [run for trace, index in _shell_calls(traces) if (run := _test_run(trace, index, checkout))]
    _mark_stale(runs, traces, checkout)
    return runs


def last_test_run(traces: list[Trace], checkout: Checkout) -> TestRun | None:
    """The last time that the traces' calls ran tests. No earlier command is read."""
    for trace, index in reversed(_shell_calls(traces)):
        if run := _test_run(trace, index, checkout):
            _mark_stale([run], traces, checkout)
            return run
    return None


def failures(run: TestRun, traces: list[Trace]) -> list[str]:
    """The lines of a failed run's output that name a failure, or else its last lines."""
    trace = next(trace for trace in traces if trace.agent == run.agent)
    index, call = next(pair for pair in enumerate(trace.calls) if pair[1].event.key == run.key)
    output = _ending(trace, index, call.result).output if call.result else ""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    named = [line for line in lines if runners.FAILED.search(line) or _ASSERTION.search(line)]
    return list(dict.fromkeys(named)) or lines[-_HEAD_LINES:]


def _shell_calls(traces: list[Trace]) -> list[tuple[Trace, int]]:
    """Each shell call that was not rewound, by its trace and its place there, in order of time."""
    found = [
        (trace, index)
        for trace in traces
        for index, call in enumerate(trace.calls)
        if call.kind == "shell" and not call.event.abandoned
    ]
    return sorted(found, key=lambda place: place[0].calls[place[1]].event.time or 0)


def _mark_stale(runs: list[TestRun], traces: list[Trace], checkout: Checkout) -> None:
    """Mark the runs that an edit followed: later in their own thread, or at a later time in another."""
    current: set[tuple[str | None, str]] = set()  # the calls after their thread's last edit, by subagent and key
    last_edit: dict[str | None, int] = {}  # its time, by subagent
    for trace in traces:
        for call in reversed(trace.calls):
            current.add((trace.agent, call.event.key))
            if _changes_code(call.event, checkout, trace.thread.cwd):
                last_edit[trace.agent] = call.event.time or 0
                break
    for run in runs:
        elsewhere = max([time for agent, time in last_edit.items() if agent != run.agent], default=0)
        run.stale = (run.agent, run.key) not in current or (run.time is not None and elsewhere > run.time)


def _changes_code(call: Event, checkout: Checkout, cwd: str | None) -> bool:
    is_made = call.added is not None and not call.abandoned
    return is_made and any(checkout.path(edit.path, cwd) for edit in call.edits or ())


def _test_run(trace: Trace, index: int, checkout: Checkout) -> TestRun | None:
    """The run of tests that a shell call made, if it got as far as that."""
    event, result = trace.calls[index].event, trace.calls[index].result
    command = shell.command_of(event)
    if not runners.MAY_RUN_TESTS.search(command.lower()) or (result and result.status == "rejected"):
        return None
    steps = shell.steps_of(event)
    places = [place for place, step in enumerate(steps) if runners.runs_tests(step.words)]
    if not places or _is_elsewhere(steps[places[0]].folder, checkout, trace.thread.cwd):
        return None
    passed = None
    if result is not None and result.status != "interrupted":
        ending = _ending(trace, index, result)
        if not _started(steps[: places[0]], result, ending):
            return None
        passed = _verdict(steps[places[0] :], ending)
    return TestRun(command, passed, trace.agent, event.key, event.time, False)


def _is_elsewhere(folder: str, checkout: Checkout, cwd: str | None) -> bool:
    """Whether a command is known to have left the repository."""
    return bool(folder and checkout.cwd) and not folder.startswith("$") and checkout.path(folder, cwd) is None


def _ending(trace: Trace, index: int, result: Event) -> _Ending:
    """How a command ended. If it went on in the background, the later calls that asked after it say."""
    succeeded: bool | None = result.status is None and not (result.fields or {}).get("exit_code")
    output = result.text
    if job := _BACKGROUND.search(output, 0, _JOB_WITHIN):
        succeeded = None
        for poll in _polls(trace.calls[index + 1 :], job[1]):
            output += f"\n{poll.text}"
            stated = _EXIT_CODE.search(poll.text, 0, _CODE_WITHIN)
            code = int(stated[1]) if stated else (poll.fields or {}).get("exit_code")
            succeeded = succeeded if code is None else code == 0
    elif "errors" in trace.thread.unrecorded or (trace.calls[index].event.fields or {}).get("run_in_background"):
        succeeded = None
    lines = strip_ansi(output[-_READ:]).splitlines()
    return _Ending("\n".join([line[:_LONGEST_LINE] for line in lines]), succeeded)


def _polls(later: list[Call], job: str) -> list[Event]:
    """The results of the calls that name a background job."""
    names = ("task_id", "bash_id", "session_id")
    asking = (call for call in later if any(str((call.event.fields or {}).get(name)) == job for name in names))
    return [call.result for call in asking if call.result is not None]


def _started(before: list[shell.Step], result: Event, ending: _Ending) -> bool:
    """Whether the runner started. It did not if it is missing, or if a step that had to succeed before it failed."""
    output = ending.output
    is_guarded = any(step.then == "&&" and step.words[0] not in _CANNOT_FAIL for step in before)
    is_in_doubt = (
        (is_guarded and ending.succeeded is False)
        or (result.fields or {}).get("exit_code") == _NOT_FOUND
        or any(signs.search(output) for signs in (_NEVER_STARTED, _NO_RUNNER, runners.CHECK_FAILED))
    )
    return not is_in_doubt or any(signs.search(output) for signs in (runners.STARTED, runners.PASSED, runners.FAILED))


def _verdict(steps: list[shell.Step], ending: _Ending) -> bool | None:
    """Whether the tests passed. `steps` begins with the runner; what follows it may hide its exit status."""
    operators = {step.then for step in steps} - {""}
    if ending.succeeded is not None and not operators:
        return ending.succeeded
    if ending.succeeded and operators == {"&&"}:
        return True
    if runners.FAILED.search(ending.output) or runners.BUILD_FAILED.search(ending.output):
        return False
    if runners.PASSED.search(ending.output) and not _may_hide_failures(steps, ending.output):
        return True
    return None


def _may_hide_failures(steps: list[shell.Step], output: str) -> bool:
    """Whether a filter may have dropped a failure: `head` that was full, or `grep` that did not look for one."""
    if _TALLY.search(output):
        return False
    for before, step in pairwise(steps):
        if before.then != "|":  # the runner's pipeline has ended
            break
        program, *arguments = step.words
        line = " ".join(arguments)
        if program in ("grep", "rg"):
            names_failures = "fail" in line.lower()
            keeps_failures = not names_failures if "-v" in arguments else names_failures
            if not keeps_failures:
                return True
        elif program == "head":
            limit = re.search(r"\d{1,9}", line)
            if output.count("\n") + 1 >= (int(limit[0]) if limit else _HEAD_LINES):
                return True
    return False

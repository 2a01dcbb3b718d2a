"""What was tried and dropped: turns that were rewound, calls that were refused, and work that git undid."""

from collections.abc import Iterator

from msgspec import Struct

from cca_site.analysis.actions import activity, plans
from cca_site.analysis.threads.trace import Call, Trace, trace_threads
from cca_site.model import Event, Session
from cca_site.model.facts import shell
from cca_site.model.facts.plans import request_in
from cca_site.model.revision import typed_with


class Attempt(Struct, gc=False):
    """Something that was begun and then dropped."""

    fate: str  # "rewound", "rejected" or "undone"
    text: str  # the prompt, the call or the git command
    event: Event
    agent: str | None = None


class Rejection(Struct, gc=False):
    """A call that was refused, with what the person typed."""

    call: Event
    words: str  # empty if the person typed nothing, or a rule refused the call
    agent: str | None


def attempts(session: Session, traces: list[Trace]) -> list[Attempt]:
    """Every dropped attempt, in order of time."""
    found = [*_rewound(session), *_rejected(session, traces)]
    for trace in traces:
        for call in trace.calls:
            if command := _undoing_command(call):
                found.append(Attempt("undone", command, call.event, trace.agent))
    return sorted(found, key=lambda attempt: attempt.event.time or 0)


def _rewound(session: Session) -> Iterator[Attempt]:
    for event in session.events:
        if event.abandoned and event.kind == "prompt" and event.text.strip():
            yield Attempt("rewound", request_in(event.text), event)


def _rejected(session: Session, traces: list[Trace]) -> Iterator[Attempt]:
    pending = plans.pending(session)
    for rejection in rejections(session, traces):
        call = rejection.call
        if pending is None or call.key != pending.key:
            plan = (call.fields or {}).get("plan")
            target = plan if isinstance(plan, str) else activity.acted_on(session.source, call, session.cwd)
            yield Attempt("rejected", f"{call.tool} {target}".strip(), call, rejection.agent)


def _undoing_command(call: Call) -> str | None:
    """The git command with which a shell call threw changes away, if it did."""
    succeeded = call.result is not None and call.result.status is None
    if call.kind != "shell" or not succeeded or "git" not in shell.command_of(call.event):
        return None
    commands = (git.words for step in shell.steps_of(call.event) if (git := shell.git_command(step)))
    return next((" ".join(["git", *words]) for words in commands if _undoes(words[0], set(words[1:]))), None)


def _undoes(subcommand: str, arguments: set[str]) -> bool:
    match subcommand:
        case "revert":
            return not arguments & {"--abort", "--continue", "--quit", "--skip"}
        case "restore":
            only_unstages = arguments & {"--staged", "-S"} and not arguments & {"--worktree", "-W"}
            return not only_unstages and not arguments & {"--ours", "--theirs"}
        case "checkout":
            return bool(arguments & {"--", "."}) and not arguments & {"--ours", "--theirs"}
        case "reset":
            return "--hard" in arguments
    return False


def rejections(session: Session, traces: list[Trace] | None = None) -> list[Rejection]:
    """Every rejected call that was not rewound, in order of time."""
    found = [
        Rejection(call.event, typed_with(call.result), trace.agent)
        for trace in traces or trace_threads(session)
        for call in trace.calls
        if call.result is not None and call.result.status == "rejected" and not call.event.abandoned
    ]
    return sorted(found, key=lambda rejection: rejection.call.time or 0)

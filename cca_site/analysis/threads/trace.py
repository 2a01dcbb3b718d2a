"""One pass over a thread's events: each call with its result, and what else entered the context between requests."""

from msgspec import Struct

from cca_site.analysis.threads import tools
from cca_site.model import Event, Session, totals

_WORK = frozenset({"call", "result", "reply", "thinking"})
# What Claude Code answers for a call that it never ran, because another in the same reply had failed.
_CANCELLED = ("<tool_use_error>Sibling tool call errored", "<tool_use_error>Cancelled: parallel tool call")
_REMINDER = 2000  # characters; clients inject shorter notes so often that they count as part of a result


class Call(Struct, gc=False):
    """A tool call. The fields from `weight` on are filled in by the ledger."""

    event: Event
    kind: str  # one of tools.KINDS
    request: int  # the index of the request that made it, or -1
    start: int  # in the thread's active time
    stop: int
    result: Event | None = None
    chars: int = 0  # of its result, and of the skill that it loaded
    rewound: int | None = None  # the index of the first request after the rewind that dropped it
    weight: int = 0  # tokens that it added to the context
    estimated: bool = False
    entry: int = 0  # the steps from `entry` up to `end` carried those tokens
    end: int = 0

    @property
    def failed(self) -> bool:
        """Whether the tool itself failed. A call that was rejected or cancelled never ran."""
        return self.result is not None and self.result.status == "error" and not self.result.text.startswith(_CANCELLED)


class Trace(Struct, gc=False):
    """One thread's calls, and what else grew its context."""

    thread: Session
    agent: str | None  # the subagent's id; None for the main thread
    calls: list[Call]
    typed: dict[int, int]  # characters that no call brought, by the request that they follow (-1 before the first)
    compacted: set[int]  # the requests that a compaction follows
    active: int | None


def trace_threads(session: Session) -> list[Trace]:
    """A trace for each thread, the session's own first."""
    kinds: dict[str | None, str] = {}
    return [
        _follow(thread, None if thread is session else thread.id, session.source, kinds) for thread in session.threads
    ]


def openers(thread: Session) -> dict[int, str]:
    """For each request, the key of the prompt that it answers, else of its first event."""
    found: dict[int, str] = {}
    prompt = None
    for event in thread.events:
        if event.api is None:
            prompt = event.key if event.kind == "prompt" else prompt
        elif event.api not in found:
            found[event.api], prompt = prompt or event.key, None
    return found


def _follow(thread: Session, agent: str | None, source: str, kinds: dict[str | None, str]) -> Trace:
    # One loop, since this runs for every event of every session in a build.
    calls: list[Call] = []
    trace = Trace(thread, agent, calls, {}, set(), None)
    by_key: dict[str | None, Call] = {}
    dropped: list[Call] = []
    request, active, clock, pause = -1, 0, None, totals.PAUSE
    for event in thread.events:
        kind, time, api = event.kind, event.time, event.api
        working = kind in _WORK
        if time is not None:
            if clock is None:
                clock = time
            elif (gap := time - clock) > 0:
                clock = time
                if (working and gap <= pause) or not totals.is_pause(gap, event):
                    active += gap
        if api is not None and api > request:
            request = api
            while dropped and not event.abandoned:
                dropped.pop().rewound = api
        if kind == "call":
            tool_kind = kinds.get(event.tool) or kinds.setdefault(event.tool, tools.kind(source, event.tool))
            by_key[event.key] = new = Call(event, tool_kind, request if api is None else api, active, active)
            calls.append(new)
            if event.abandoned:
                dropped.append(new)
        elif kind == "result":
            if (call := by_key.get(event.call)) is not None:
                call.result = event
                call.stop = active
                seen = event.fields.get("context_chars") if event.fields else None  # of a result shown as a preview
                call.chars += seen if type(seen) is int and seen >= 0 else event.chars or len(event.text)
        elif not working:
            _note(trace, event, request, by_key.get(event.call))
    trace.active = None if clock is None else active
    return trace


def _note(trace: Trace, event: Event, request: int, call: Call | None) -> None:
    size = event.chars or len(event.text)
    if event.kind == "compaction":
        trace.compacted.add(request)
    elif event.kind == "skill" and call is not None:
        call.chars += size
    elif event.kind != "system" or (event.subtype == "injected" and size > _REMINDER and request >= 0):
        trace.typed[request] = trace.typed.get(request, 0) + size

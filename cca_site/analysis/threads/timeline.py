"""Where one thread's time went and what filled its context, for the inspector and the JSON interface."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import msgspec

from cca_site.analysis.threads.turns import Turn, split
from cca_site.model import Event, Session, totals

Row = dict[str, Any]


class Timeline:
    """Divides a thread's wall time into active time and idle `gaps`.

    `turns` has a row of figures for each turn of `split`.
    """

    def __init__(self, thread: Session) -> None:
        self._thread, self.split = thread, split(thread)
        self._clock: int | None = None
        self.gaps: list[Row] = []
        self.turns = [self._turn(number, turn) for number, turn in enumerate(self.split, 1)]

    @property
    def figures(self) -> Row:
        """The active, idle and wall time. Each is None if the thread's work has no times."""
        active, idle = sum(turn["active_ms"] or 0 for turn in self.turns), sum(gap["idle_ms"] for gap in self.gaps)
        figures = {"active_ms": active, "idle_ms": idle, "wall_ms": active + idle}
        return figures if self._clock is not None and totals.is_timed(self._thread) else dict.fromkeys(figures)

    def steps(self, number: int) -> list[Row]:
        """The model requests that produced a turn's events."""
        made: dict[int, list[Event]] = {}
        for event in self.split[number - 1].events:
            if event.api is not None:
                made.setdefault(event.api, []).append(event)
        return [
            {"time": events[0].time, "request": self._thread.requests[api], "events": [event.key for event in events]}
            for api, events in made.items()
        ]

    def _turn(self, number: int, turn: Turn) -> Row:
        active, clock, opener = None, self._clock, turn.opener
        for event in turn.events:
            if event.time is None:
                continue
            active = active or 0
            if clock is None:
                clock = event.time
            elif (gap := event.time - clock) > 0:
                clock = event.time
                if totals.is_pause(gap, event):
                    self.gaps.append({"key": event.key, "time": clock, "idle_ms": gap, "cause": _cause(event)})
                else:
                    active += gap
        self._clock = clock
        return {
            "number": number,
            "key": opener.key,
            "time": opener.time,
            "abandoned": opener.abandoned,
            "steps": len({event.api for event in turn.events} - {None}),
            "active_ms": active,
        }


def _cause(event: Event) -> str | None:
    """What the idle time before an event was spent waiting for."""
    if totals.is_pause(0, event):
        return "input"
    return "tool" if event.kind == "result" else None


def trend(thread: Session) -> list[Row]:
    """The context at each step, and whether a compaction came between it and the step before."""
    firsts: dict[int, str] = {}
    compactions, latest = [], -1
    for event in thread.events:
        if event.kind == "compaction":
            compactions.append(latest)
        elif event.api is not None and event.api not in firsts:
            firsts[latest := event.api] = event.key
    sent = [(api, request) for api, request in enumerate(thread.requests) if request.context and not request.side]
    places = {bisect_right(sent, api, key=lambda step: step[0]) for api in compactions}
    return [
        {"key": firsts.get(api), "time": request.time, "tokens": request.context, "compacted": place in places}
        for place, (api, request) in enumerate(sent)
    ]


def changes(thread: Session) -> Iterator[Row]:
    """Each change of model, mode and branch, with the first of each."""
    now = {"branch": None if thread.branch_inferred else thread.branch}
    for event in thread.events:
        request = None if event.api is None else thread.requests[event.api]
        model = request.model if request and not request.side else None
        for what, value in (("model", model), ("mode", event.mode), ("branch", event.branch)):
            if value and value != now.get(what):
                yield {"key": event.key, "time": event.time, "what": what, "from": now.get(what), "to": value}
                now[what] = value


def history(thread: Session, *, recent: bool) -> list[Row]:
    """What was put before the model, without rewound turns; if `recent`, from the latest compaction on."""
    kept = [event for event in thread.events if is_in_history(event)]
    start = max((place for place, event in enumerate(kept) if event.kind == "compaction"), default=0) if recent else 0
    return [{"key": e.key, "kind": e.kind, "time": e.time, "line": e.line, "chars": weight(e)} for e in kept[start:]]


def is_in_history(event: Event) -> bool:
    """Whether the model was given an event, and it was not rewound."""
    return not event.abandoned and (event.kind != "system" or event.subtype == "injected")


def weight(event: Event) -> int:
    """The characters that an event adds to the context."""
    length = event.chars or len(event.text)
    if event.kind == "call" and event.fields:
        return length + len(msgspec.json.encode(event.fields).decode())
    if event.kind == "call":
        return length + sum([len(edit.text) for edit in event.edits or ()])
    seen = event.fields.get("context_chars") if event.fields else None
    return seen if type(seen) is int and seen >= 0 else length

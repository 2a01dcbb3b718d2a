"""A thread cut into turns: what a person asked, and all that followed until the next time."""

from msgspec import Struct

from cca_site.model import Event, Session, Usage


class Turn(Struct):
    """The events of one turn, and the requests that produced them."""

    events: list[Event]
    requests: list[Usage]

    @property
    def opener(self) -> Event:
        """Its prompt, or else its first event."""
        return next((event for event in self.events if event.kind == "prompt"), self.events[0])

    @property
    def abandoned(self) -> bool:
        """Whether the whole turn was rewound."""
        return self.opener.abandoned and all(event.abandoned or event.kind == "system" for event in self.events)


def split(thread: Session) -> list[Turn]:
    """Cut a thread into turns. Every event and request is in exactly one, unless the thread has no events."""
    groups: list[list[Event]] = []
    # What the last turn holds so far: only the client's "notes", also typed "commands", or some "step" of the agent's.
    latest = "step"
    for event in thread.events:
        kind = event.kind
        typed = kind == "command" and event.subtype != "output"
        opens_turn = (kind == "prompt" and latest != "notes") or (typed and latest == "step")
        if opens_turn or not groups:
            groups.append([])
            latest = "notes"
        groups[-1].append(event)
        if latest != "step" and kind != "system":
            latest = "commands" if kind == "command" else "step"
    turns, start = [], 0
    for events in groups:
        end = max([event.api for event in events if event.api is not None], default=-1) + 1
        end = len(thread.requests) if events is groups[-1] else max(start, end)
        turns.append(Turn(events, thread.requests[start:end]))
        start = end
    return turns


def results(thread: Session) -> dict[str, Event]:
    """Each call's first result, by the call's key."""
    calls = {event.key for event in thread.events if event.kind == "call"}
    return {event.call: event for event in reversed(thread.events) if event.kind == "result" and event.call in calls}

"""What is remembered while one thread's records are read."""

from cca_site.model import Event, Image, Session
from cca_site.sources.thread import Thread
from cca_site.support import times
from cca_site.support.loose import Json, as_count, as_text

_COPY_GAP = 1000  # milliseconds; a parent's history is copied in one burst


class State:
    """The thread being built, and the position of the current record."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.thread = Thread(session)
        self.line = 0
        self.stamp = ""  # the record's time as written; keys use it, since a migrated file has other lines
        self.bare = False  # the earliest format
        self.unbilled: list[Event] = []  # what the model produced since its last usage record
        self.images: list[Image] = []  # of the user message that the next prompt event stands for
        self.prompted: bool | None = None  # whether this turn has had a prompt; None if turns are not marked
        self.typed_command: Event | None = None

    @property
    def time(self) -> int | None:
        """The current record's time. It is parsed on demand, since most records make no event."""
        return times.parse(self.stamp)

    def stamped(self, event: Event) -> Event:
        """Give an event the current record's time and line."""
        event.time, event.line = self.time, self.line
        return event

    def add(self, event: Event) -> Event:
        """Add an event at the current record."""
        return self.thread.add(self.stamp + event.kind, self.stamped(event))

    def unknown(self, kind: object) -> None:
        """Note that the current record is of a kind that we do not understand."""
        self.thread.unknown(as_text(kind), self.line, self.time)

    def start_turn(self) -> None:
        """Begin a turn, which has had no prompt yet."""
        self.prompted, self.typed_command = False, None

    def roll_back(self, turns: int) -> None:
        """Undo the last prompts, and all that followed them."""
        events = self.session.events
        start = len(events)
        for index in range(len(events) - 1, -1, -1):
            if turns == 0:
                break
            start = index
            if events[index].kind == "prompt" and not events[index].abandoned:
                turns -= 1
        self.rewind(start)

    def rewind(self, start: int) -> None:
        """Mark the events from `start` on as abandoned, and add a note that says so."""
        for event in self.session.events[start:]:
            event.abandoned = True
        self.add(Event("system", text="Rewound", subtype="rewind", level="info"))


class Inheritance:
    """Tells where a copy of the parent's history ends. The copied records have fresh times, but their old turn ids."""

    def __init__(self, thread: str, start: int | None, time: int | None) -> None:
        self._thread, self._start, self._time = thread, start, time
        self._has_turn_ids = False

    def covers(self, record: Json, time: int | None) -> bool:
        """Whether a record is still part of the copy: by its ordinal, else its turn id, else its time."""
        if self._start is not None and "ordinal" in record:
            return as_count(record["ordinal"]) < self._start
        turn = as_text(record["payload"].get("turn_id"))
        if turn[14:15] == "7":  # UUIDv7, like the thread's id, so both sort by time
            self._has_turn_ids = True
            return turn < self._thread
        before, self._time = self._time, time
        return self._has_turn_ids or time is None or before is None or time - before < _COPY_GAP

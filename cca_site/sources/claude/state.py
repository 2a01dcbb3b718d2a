"""What is remembered while one thread's records are read."""

from collections.abc import Collection, Container
from typing import Any

from cca_site.model import Event, PullRequest, Session
from cca_site.sources.claude.records import Outcome, Record
from cca_site.sources.thread import Thread
from cca_site.support.loose import stated

At = tuple[int | None, int]  # a record's time and line
_DELIVERY = 10_000  # milliseconds within which a prompt that left the queue gets its own record


class Shared:
    """What the threads of one session have in common."""

    def __init__(self, folders: list[str], filed: Collection[str]) -> None:
        self.folders = folders  # named after the session
        self.filed = filed  # the ids of subagents that have a file
        self.problems: dict[str, int] = {}
        self.messages: dict[str, set[str]] = {}  # those that a thread has counted: marks of their content, by id
        self.uuids: Container[str] = ()  # of the main thread's records


class State(Thread):
    """A thread, with what its later records need to know of the earlier ones."""

    def __init__(self, session: Session, shared: Shared) -> None:
        super().__init__(session)
        session.problems = shared.problems
        self.shared = shared
        self.is_agent = session.role is not None
        self.reports: list[tuple[Event, Outcome, int | None]] = []  # results with a subagent's usage: call, time
        self.inherited_calls: set[str] = set()
        self.pending_edits: dict[str, Event] = {}  # calls that edit a file, until their result brings the patch
        self.spawned: dict[str, Event] = {}  # calls, by the id of the subagent or workflow run that they started
        self.spawns: list[Event] = []  # every call that asked for a subagent
        self.compaction: Event | None = None  # awaiting its summary
        self.attempts: dict[str, int] = {}  # requests sent since the last message, by what sent them
        self.queue: list[str] = []  # typed during a turn, and not yet delivered
        self.enqueued: dict[str, int | None] = {}  # when each text entered the queue
        self.dequeued: Event | None = None  # a prompt that has left the queue, until its own record follows
        self.steered: list[str] = []  # delivered from the queue during this turn
        self.marks_prompts = False  # whether this release writes `promptSource`
        self.awaits_task = False  # a forked subagent, before its first user record
        self.mode: str | None = None
        self.saved_mode: str | None = None  # in the last `permission-mode` record
        self.left_plan: Event | None = None  # until we learn which mode followed

    def emit(self, record: Record, event: Event) -> Event:
        """Add an event, keyed by the record that it came from."""
        return self.add(record.uuid or f"line {event.line}", event)

    def system(self, record: Record, at: At, subtype: str, text: str, level: str = "info", **fields: Any) -> Event:
        """Add a system event with the fields that have a value."""
        facts = stated(**fields)
        return self.emit(record, Event("system", "", text, *at, fields=facts, subtype=subtype, level=level))

    def keep_dequeued(self, next_message: int | None) -> None:
        """Keep the prompt that left the queue, if the client died before it wrote the prompt's own record.

        `next_message` is the time of the next user record, or None at the end of the file.
        """
        prompt, self.dequeued = self.dequeued, None
        if prompt and (next_message is None or next_message - (prompt.time or next_message) > _DELIVERY):
            self.add(f"line {prompt.line}", prompt)

    def finish(self) -> Session:
        """Keep any prompt that left the queue and got no record, and return the thread."""
        self.keep_dequeued(None)
        return super().finish()

    def set_mode(self, mode: str) -> None:
        """Change the permission mode. If plan mode was just left, this is the mode that followed it."""
        if self.left_plan is not None and mode != "plan":
            self.left_plan.mode = self._mode = mode
        self.left_plan = None
        self.mode = mode
        self.in_mode(mode)

    def leave_plan(self, record: Record, at: At) -> None:
        """Add the event for leaving plan mode. The mode that follows is only written later, with no time."""
        if self.mode == "plan":
            self.set_mode("default")
            self.left_plan = self.system(record, at, "info", "Left plan mode")

    def link_pr(self, number: int, url: str | None, repository: str | None) -> None:
        """Add a pull request to the session, unless it is listed."""
        prs = self.session.prs
        if not any(pr.number == number and repository in (pr.repository, None) for pr in prs):
            prs.append(PullRequest(number, url, repository))

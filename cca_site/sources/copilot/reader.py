"""Reads a session's events, as the session-event schema of GitHub's Copilot SDK describes them."""

import logging
import re

from cca_site.model import Event, Session
from cca_site.sources.base import Candidate
from cca_site.sources.copilot import logs, notes, tools
from cca_site.sources.copilot.usage import Ledger
from cca_site.sources.spawns import adopt
from cca_site.sources.thread import Thread
from cca_site.support import jsonl, times
from cca_site.support.errors import CcaError
from cca_site.support.loose import Json, as_count, as_dict, as_text, objects

log = logging.getLogger(__name__)


# Most of the schema's many events are bookkeeping, and more come with each release; only a new family is unknown.
_FAMILIES = frozenset(
    {"session", "assistant", "tool", "tool_search", "subagent", "hook", "system", "permission", "mcp", "model", "skill"}
    | {"external_tool", "human_response", "instruction", "pending_messages", "user_input", "elicitation", "command"}
)
_FORKED = re.compile(r"Forked from .*?([0-9a-f]{8}-[0-9a-f-]{27})", re.DOTALL)
_SKILL_REPEAT, _THINKING_REPEAT = 3, 8  # how many events back the same thing may have been recorded already


def read(candidate: Candidate) -> Session | None:
    """Read a session's log, its usage and its subagents; None if it is blank."""
    reader = _Reader(candidate.id)
    session = reader.session
    for line, record in jsonl.records(candidate.path, session.problems, jsonl.decode_object):
        reader.take(line, record)
    if session.is_blank:
        return None
    try:
        reader.ledger.add_requests(reader.threads, candidate.extra, candidate.id)
    except (
        CcaError,
        OSError,
    ) as error:  # the log's sums are no stand-in: an archive may already hold the same requests as rows
        log.debug("usage of %s not read: %s", candidate.id, error)
        jsonl.note(session.problems, "sessions whose usage could not be read")
    _note_gaps(reader.threads[""], reader.ledger.gaps(reader.threads))
    tools.note_todos(session, candidate.path)
    _name(session, logs.workspace(candidate.path))
    _, *agents = [thread.finish() for thread in reader.threads.values()]
    for thread in (session, *agents):
        if not thread.requests:
            thread.unrecorded.append("usage")
    return adopt(session, agents)


def _note_gaps(thread: Thread, gaps: list[int | None]) -> None:
    """Report each run that recorded no usage. The last may yet write its sums, so it gets no event in the archive."""
    events = thread.session.events
    for resumed in gaps:
        jsonl.note(thread.session.problems, "runs with no recorded usage, which totals leave out")
        if resumed is not None:
            text = "The client stopped without recording this run's usage, so the totals leave it out"
            thread.add(f"gap{resumed}", Event("system", text=text, time=resumed, subtype="info", level="warning"))
            place = next(index for index, event in enumerate(events) if (event.time or 0) >= resumed)
            events.insert(place, events.pop())


def _name(session: Session, workspace: Json) -> None:
    """Fill in the folder, branch and title from `workspace.yaml`. A title that only repeats the prompt is dropped."""
    session.cwd = session.cwd or as_text(workspace.get("cwd")) or None
    session.branch = session.branch or as_text(workspace.get("branch")) or None
    title = session.title or as_text(workspace.get("name") or workspace.get("summary")).strip()
    first = next((event.text for event in session.events if event.kind == "prompt"), "")
    copied = " ".join(first.split()).startswith(" ".join(title.removesuffix("...").split()))
    session.title = None if copied else title


class _Reader:
    def __init__(self, name: str) -> None:
        self.session = Session(source="copilot", id=name)
        self.thread = Thread(self.session)  # the one that the current record belongs to
        self.threads = {"": self.thread}  # by agent id
        self.ledger = Ledger()
        self.name, self.line = "", 0
        self.time: int | None = None
        self._spawned: dict[str, str] = {}  # agent ids, by the id of the call that started them
        self._assets: dict[str, Json] = {}
        self._typed: set[str] = set()  # the calls that are a person's own shell commands
        self._denied: set[str] = set()
        self._lines: dict[str, int] = {}  # by record id

    def take(self, line: int, record: Json) -> None:
        """Read one record of the log into the thread that it belongs to, the session's own or a subagent's."""
        kind, data = as_text(record.get("type")), as_dict(record.get("data"))
        self.name, self.line = as_text(record.get("id")) or str(line), line
        self._lines[self.name] = line
        if kind in ("assistant.turn_start", "assistant.turn_end"):
            return
        self.time = times.parse(record.get("timestamp"))
        agent = as_text(record.get("agentId"))
        if kind == "subagent.started":
            self._spawn(agent, data)
            return
        owner = as_text(data.get("parentToolCallId"))
        agent = agent or self._spawned.get(owner, owner)
        self.thread = self._thread_of(agent)
        if kind == "session.compaction_complete":
            self.ledger.record(as_dict(data.get("compactionTokensUsed")), self.time, agent, compaction=True)
        match kind:
            case "session.usage_record":
                self.ledger.record(as_dict(data.get("usage")), self.time, agent)
            case "session.info" if data.get("infoType") == "fork" and (
                origin := _FORKED.match(as_text(data.get("message")))
            ):
                self._fork(origin[1])
            case "assistant.message":
                self._answer(data)
            case "tool.execution_start":
                self._call(data)
            case "tool.execution_complete":
                self._result(data)
            case "user.message":
                self._prompt(data)
            case "assistant.reasoning":
                self._think(as_text(data.get("content")))
            case "tool.user_requested":
                self._typed.add(as_text(data.get("toolCallId")))
                self._add(
                    Event("command", text=as_text(as_dict(data.get("arguments")).get("command")), subtype="shell")
                )
            case "permission.completed" if as_text(as_dict(data.get("result")).get("kind")).startswith("denied"):
                self._denied.add(as_text(data.get("toolCallId")))
            case "skill.invoked":
                self._skill(data)
            case _:
                self._about_session(kind, data, record)

    def _about_session(self, kind: str, data: Json, record: Json) -> None:
        session = self.session
        session.cwd = session.cwd or logs.folder_in(record)
        if kind == "session.resume":
            self.ledger.resume(self.time)
        match kind:
            case "session.start" | "session.resume" | "session.context_changed":
                session.version = session.version or as_text(data.get("copilotVersion")) or None
                session.started = session.started or times.parse(data.get("startTime"))
                self.thread.on_branch(as_text((as_dict(data.get("context")) or data).get("branch")))
            case "session.title_changed":
                session.title = as_text(data.get("title")) or None
            case "session.mode_changed":
                self.thread.in_mode(as_text(data.get("newMode")))
            case "session.binary_asset":
                self._assets[as_text(data.get("assetId"))] = data
            case "session.snapshot_rewind":
                self._rewind(data)
            case "session.shutdown":
                self.ledger.shut_down(self.name, self.time, data)
                session.context = notes.context(data) or session.context
        if event := notes.event(kind, data):
            self._add(event)
        elif kind.partition(".")[0] not in _FAMILIES:
            self.thread.unknown(kind, self.line, self.time)

    def _fork(self, origin: str) -> None:
        """Drop all that was read so far: a fork's log is a copy of its parent's up to this record."""
        session = self.session
        session.fork_of, session.title = origin, None
        session.events, session.models, session.commits, session.prs = [], [], [], []
        self.threads = {"": Thread(session)}
        self.ledger.fork()

    def _add(self, event: Event) -> None:
        event.time, event.line = self.time, self.line
        self.thread.add(self.name + event.kind, event)

    def _thread_of(self, agent: str) -> Thread:
        if agent not in self.threads:
            session = Session(source="copilot", id=agent, cwd=self.session.cwd, problems=self.session.problems)
            self.threads[agent] = Thread(session)
        return self.threads[agent]

    def _spawn(self, agent: str, data: Json) -> None:
        """Start a subagent's thread. This record may come before or after the call that it belongs to."""
        name = as_text(data.get("toolCallId"))
        if agent := agent or name:
            self._spawned[name] = agent
            session = self._thread_of(agent).session
            session.role, session.started = as_text(data.get("agentName")) or None, self.time
            for thread in self.threads.values():
                if name in thread.calls:
                    self._give_task(name, thread.calls[name])

    def _give_task(self, name: str, call: Event) -> None:
        """Give a subagent its title and first prompt, which are only in the call that started it."""
        call.agent = self._spawned[name]
        child, given = self.threads[call.agent], call.fields or {}
        child.session.title = as_text(given.get("description")) or None
        if not child.session.events and (task := as_text(given.get("prompt"))):
            child.add(name, Event("prompt", text=task, time=self.time, line=self.line))

    def _prompt(self, data: Json) -> None:
        text, source, thread = as_text(data.get("content")), as_text(data.get("source")), self.thread.session
        self.thread.in_mode(as_text(data.get("agentMode")))
        if thread is not self.session:
            if [event.text for event in thread.events] != [text]:
                self._add(Event("prompt", text=text))
        elif source.startswith("agent-"):
            self._add(Event("teammate", text=text, fields={"from": source.removeprefix("agent-")}))
        elif source.startswith("skill-"):
            if not any(event.kind == "skill" for event in thread.events[-_SKILL_REPEAT:]):
                self._add(Event("skill", text=text, fields={"name": source.removeprefix("skill-")}))
        elif not logs.is_typed(data):
            self._add(Event("system", text=text, fields={"name": source or "autopilot"}, subtype="injected"))
        else:
            subtype = "queued" if data.get("delivery") in ("queued", "steering") else None
            self._add(
                Event("prompt", text=text, images=tools.images(data.get("attachments"), self._assets), subtype=subtype)
            )

    def _think(self, text: str) -> None:
        """Add reasoning once, though it can be both a record of its own and a field of the message."""
        recent = self.thread.session.events[-_THINKING_REPEAT:]
        if text and not any(event.kind == "thinking" and event.text == text for event in recent):
            self._add(Event("thinking", text=text))

    def _answer(self, data: Json) -> None:
        self.ledger.answered(self.name, data, self.time)
        self.thread.use_model(as_text(data.get("model")))
        self._think(as_text(data.get("reasoningText")))
        if (text := as_text(data.get("content"))).strip():
            self._add(Event("reply", text=text))
        for request in objects(data.get("toolRequests")):
            self._call(request)

    def _call(self, request: Json) -> None:
        name = as_text(request.get("toolCallId"))
        if name in self._typed or ("toolName" in request and name in self.thread.calls):
            return
        call = tools.call(request)
        call.time, call.line = self.time, self.line
        self.thread.call(name, call)
        if name in self._spawned:
            self._give_task(name, call)

    def _result(self, data: Json) -> None:
        name = as_text(data.get("toolCallId"))
        self.thread.use_model(as_text(data.get("model")))
        result = tools.result(self.thread.session, self.thread.calls.get(name), data, self._assets)
        if name in self._typed:
            self._add(Event("command", text=result.text, subtype="output"))
            return
        if result.status and name in self._denied:
            result.status = "rejected"
        result.time, result.line = self.time, self.line
        self.thread.result(name, result)

    def _skill(self, data: Json) -> None:
        name = as_text(data.get("name"))
        self._add(Event("skill", text=as_text(data.get("content")), fields={"name": name}))
        self.threads[""].offer("skill", name, as_text(data.get("description")))

    def _rewind(self, data: Json) -> None:
        listed = data.get("eventIds")
        lines = {self._lines.get(as_text(name)) for name in listed} if isinstance(listed, list) else None
        start = self._lines.get(as_text(data.get("upToEventId")), self.line)
        for thread in self.threads.values():
            for event in thread.session.events:
                event.abandoned |= as_count(event.line) >= start if lines is None else event.line in lines

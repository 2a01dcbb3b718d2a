"""Turns one thread's records into events, in file order. This is the hot path of an export."""

from collections.abc import Iterable, Mapping
from sys import intern

from cca_site.model import Event, Session
from cca_site.sources.claude import changes, notes, outcomes, prompts
from cca_site.sources.claude.records import Block, Message, Progress, Record, flatten
from cca_site.sources.claude.rewinds import Rewinds
from cca_site.sources.claude.state import Shared, State
from cca_site.sources.claude.usage import Meter
from cca_site.sources.thread import as_fields
from cca_site.support.jsonl import note
from cca_site.support.loose import as_text, dig
from cca_site.support.times import parse as parse_time

Lines = Iterable[tuple[int, Record]]
CALLS = frozenset({"tool_use", "server_tool_use", "mcp_tool_use"})
Relayed = tuple[int, str | None, bytes]  # a line, its branch, and the record of a subagent that it holds


class Transcript:
    """Reads the records of one thread: call `feed`, then `finish`."""

    def __init__(self, session: Session, shared: Shared, copied: Mapping[str, str] | None = None) -> None:
        self.shared = shared
        self.copied = copied or {}  # records that repeat another session's: its id, by uuid
        self.positions: dict[str, int] = {}
        self.state = State(session, shared)
        self.meter = Meter(self.state)
        self.rewinds = Rewinds(self.state, self.positions)
        self.titles = notes.Titles()
        self.first: Record | None = None
        self.marks_forks = False  # whether this release says which records a fork copied
        self.inline: list[tuple[int, Record]] = []  # subagents' records, in releases that kept them in this file
        self.relayed: dict[str, list[Relayed]] = {}  # copies of the records of subagents that have no file

    def feed(self, lines: Lines) -> None:
        """Add the events for these records, leaving out repeats and what a fork copied."""
        state, positions, copied = self.state, self.positions, self.copied
        is_agent, events = state.is_agent, state.session.events
        of_parent = self.shared.uuids if is_agent else ()
        branch = None
        for line, record in lines:
            uuid, kind = record.uuid, record.type
            if uuid:
                if uuid in positions or uuid in of_parent:
                    continue
                if self.first is None:
                    self.first = record
                if record.is_sidechain and not is_agent and kind != "progress":
                    if uuid not in copied:
                        self.inline.append((line, record))
                    continue
                if (record.request_session_id or record.forked_from or copied) and self._inherit(record):
                    state, branch = self.state, None
                    continue
                positions[uuid] = len(events)
            if record.git_branch != branch:
                branch = record.git_branch
                state.on_branch(None if branch == "HEAD" else branch)
            message = record.message
            if kind == "assistant" and isinstance(message, Message):
                self._assistant(record, message, line)
            elif kind == "user" and isinstance(message, Message):
                self._user(record, message, line)
            elif kind == "progress":
                if isinstance(record.data, Progress) and record.data.type == "agent_progress":
                    self._agent_progress(record, record.data, line)
            elif kind in ("assistant", "user"):
                note(self.shared.problems, "records of an unexpected shape")
            elif kind not in notes.SILENT_RECORDS and not self.titles.take(record):
                notes.read(state, record, (parse_time(record.timestamp), line))

    def finish(self) -> Session:
        """Complete the calls that got no result, mark rewinds, and return the thread."""
        state, session = self.state, self.state.session
        for call in state.pending_edits.values():
            changes.take_edits(call, None, "")
        self.rewinds.mark()
        self.meter.finish()
        if self.first is not None:
            session.cwd, session.version = self.first.cwd or None, self.first.version
        return state.finish()

    def _inherit(self, record: Record) -> bool:
        """True if a record was copied from a fork's parent, and so is left out.

        When the record itself is marked as a copy, everything read before it was copied too, and is dropped.
        """
        state = self.state
        session = state.session
        parent = as_text((record.forked_from or {}).get("sessionId")) or record.request_session_id
        if parent and parent != (record.session_id or session.id) and not state.is_agent:
            if self.meter.has_counted:
                return False  # the session has spoken for itself
            for items in (session.events, session.requests, session.commits, self.inline, self.relayed):
                items.clear()
            self.positions.clear()
            session.branch = None
            self.state = State(session, self.shared)
            self.meter = Meter(self.state)
            self.state.inherited_calls = state.inherited_calls
            self.rewinds = Rewinds(self.state, self.positions)
        elif not (parent := self.copied.get(record.uuid or "")):
            return False
        if record.type == "attachment":
            notes.take_setup(self.state, record.attachment)
        if record.type == "assistant" or not self.copied:
            session.fork_of = parent
        if isinstance(record.message, Message):
            self._skip(record.message)
            self.meter.inherit(record, record.message)
        return True

    def _skip(self, message: Message) -> None:
        """Remember the calls of a message that is left out, so that their results are left out too."""
        if isinstance(message.content, list):
            self.state.inherited_calls.update(block.id for block in message.content if block.id)

    def _assistant(self, record: Record, message: Message, line: int) -> None:
        state, blocks = self.state, message.blocks
        time = parse_time(record.timestamp)
        if record.request_ref:
            self.marks_forks = True
        if state.attempts:
            state.attempts.clear()
        if message.model == "<synthetic>" or record.is_api_error_message:
            notes.synthetic(state, record, (time, line), "\n".join(block.text for block in blocks))
            return
        source_id = record.uuid or f"{state.session.id} {line}"
        message_id = message.id or record.request_id or source_id
        is_copy = message_id in self.shared.messages and self.meter.is_copy(message_id, record, message)
        if is_copy or state.awaits_task:
            self._skip(message)  # a forked subagent repeats the call that spawned it
            return
        api = self.meter.count(message_id, record, message, time)
        for block in blocks:
            kind = block.type
            if kind in CALLS:
                call_id = block.id or source_id
                # Some gateways number each request's calls from 0, so an id alone does not make a repeat.
                if call_id not in state.calls or state.calls[call_id].api != api:
                    tool = intern(block.name or "unknown")
                    call = Event("call", "", "", time, line, api, tool, None, as_fields(block.input))
                    state.call(call_id, call)
                    if tool in changes.TOOLS:
                        state.pending_edits[call_id] = call
                    elif tool in outcomes.SPAWNS:
                        state.spawns.append(call)
            elif kind == "text":
                if block.text and not block.text.isspace() and block.text != "(no content)":
                    event = state.add(source_id, Event("reply", "", block.text, time, line, api))
                    if record.is_aborted_mid_stream:
                        event.status = "interrupted"
            elif kind == "thinking":
                if block.thinking:
                    state.add(source_id, Event("thinking", "", block.thinking, time, line, api))
            elif kind.endswith("_tool_result"):
                self._result(record, block, time, line)
            elif kind == "fallback":  # the model declined, and another took over
                model = as_text(dig(block.to, "model")) or message.model
                state.system(record, (time, line), "model", f"Fell back to {model}")
            elif kind != "redacted_thinking":
                state.unknown(f"assistant/{kind}", line, time)

    def _user(self, record: Record, message: Message, line: int) -> None:
        state = self.state
        time = parse_time(record.timestamp)
        state.awaits_task = False
        if record.permission_mode:
            state.set_mode(record.permission_mode)
        if state.attempts:
            state.attempts.clear()
        said: list[Block] = []
        for block in message.blocks:
            if block.type == "tool_result":
                self._result(record, block, time, line)
            else:
                said.append(block)
        if said:
            start = len(state.session.events)
            if prompts.read(state, record, (time, line), said):
                self.meter.prompted()
                if not state.is_agent:
                    self.rewinds.turn(record, start)

    def _result(self, record: Record, block: Block, time: int | None, line: int) -> None:
        state, call_id, text = self.state, block.tool_use_id, block.content
        if call_id in state.inherited_calls and call_id not in state.calls:
            return
        event = Event("result", "", text, time, line)
        if not isinstance(text, str):
            event.text, event.images = flatten(text)
        outcomes.add_result(state, record, block, event)
        self.meter.answered(call_id, record.tool_use_result, time)

    def _agent_progress(self, record: Record, data: Progress, line: int) -> None:
        """Link a subagent to its call, and keep the relayed record of one that has no file."""
        call = self.state.calls.get(record.parent_tool_use_id or "")
        if call is not None and data.agent_id:
            self.state.spawned.setdefault(data.agent_id, call)
            if data.agent_id not in self.shared.filed and len(data.message):
                self.relayed.setdefault(data.agent_id, []).append((line, record.git_branch, bytes(data.message)))

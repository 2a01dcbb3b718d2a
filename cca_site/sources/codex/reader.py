"""Reads a thread's records in order.

Most content is stored twice, as the model saw it (`response_item`) and as the interface showed it (`event_msg`).
Prompts and the details of commands and patches come from the second stream, and all else from the first.
"""

from cca_site.model import Event, Session
from cca_site.sources.base import Candidate
from cca_site.sources.codex import imports, messages, rollouts
from cca_site.sources.codex.calls import Calls
from cca_site.sources.codex.state import Inheritance, State
from cca_site.sources.codex.usage import Meter
from cca_site.sources.spawns import adopt
from cca_site.support import times
from cca_site.support.errors import CcaError
from cca_site.support.jsonl import note
from cca_site.support.loose import Json, as_count, as_dict, as_text, unwrap_object

_SAID = {"message": messages.message, "reasoning": messages.reasoning, "agent_message": messages.mail}
_SILENT_RECORDS = ("world_state", "inter_agent_communication_metadata", "retained_context", "security_risk_score")
_SILENT_ITEMS = (
    "additional_tools",
    "ghost_snapshot",
    "compaction",
    "compaction_summary",
    "context_compaction",
    "other",
)


def read(candidate: Candidate) -> Session | None:
    """Read a thread and its subagents; None if it is blank, or only reviewed requests for approval."""
    problems: dict[str, int] = {}
    own, *spawned = candidate.extra
    skips_import = candidate.original_is_kept or imports.has_original(own.id, own.paths[0])
    session = _Reader(own, problems, skips_import).run()
    agents = [_Reader(thread, problems).run() for thread in spawned]
    if session.is_blank or session.role == rollouts.APPROVAL_REVIEWER:
        return None
    return adopt(session, agents)


class _Reader:
    def __init__(self, thread: rollouts.Rollouts, problems: dict[str, int], skips_import: bool = False) -> None:
        self.paths = thread.paths
        self.session = Session(source="codex", id=thread.id, title=thread.name, parent=thread.parent, problems=problems)
        self.state = state = State(self.session)
        self.meter, self.calls = Meter(state), Calls(state)
        self.inheritance: Inheritance | None = None
        self.in_import = skips_import  # until its first turn of its own
        self.renamed: str | None = None
        self.ordinals: list[tuple[int, int]] = []  # each record's ordinal, and the number of events before it

    def run(self) -> Session:
        for path in self.paths:
            try:
                self._file(path)
            except (CcaError, OSError):
                if not (self.session.events or self.session.parent):
                    raise
                note(self.session.problems, "files that could not be read to the end")
        self.meter.link_events()
        self.session.title = self.session.title or self.renamed
        if not self.session.requests:
            self.session.unrecorded.append("usage")
        return self.state.thread.finish()

    def _file(self, path: str) -> None:
        state = self.state
        for number, (state.line, record) in enumerate(rollouts.records(path, self.session.problems)):
            state.stamp = as_text(record.get("timestamp"))
            kind, payload = record.get("type"), record.get("payload")
            if not isinstance(payload, dict):
                self._bare(record, number)
            elif kind == "session_meta":
                self._meta(payload, number)
            elif self._is_copied(record):
                self.meter.inherit(payload)
            else:
                self.inheritance, self.in_import = None, False
                if "ordinal" in record:
                    self.ordinals.append((as_count(record["ordinal"]), len(self.session.events)))
                self._record(kind, payload)

    def _is_copied(self, record: Json) -> bool:
        """Whether a record repeats the history of a parent thread, or of another agent's session."""
        if self.inheritance:
            return self.inheritance.covers(record, self.state.time)
        return self.in_import and not imports.starts_own_turn(record["payload"])

    def _record(self, kind: object, payload: Json) -> None:
        if kind == "event_msg":
            self._event(payload)
        elif kind == "response_item":
            self._item(payload)
        elif kind == "token_usage_record":
            self.meter.record(payload)
        elif kind == "turn_context":
            self._settings(payload)
        elif kind == "compacted":
            self.meter.compacted(self.state.add(Event("compaction", text=as_text(payload.get("message")))), payload)
        elif kind == "inter_agent_communication":
            messages.mail(self.state, payload)
        elif kind not in _SILENT_RECORDS:
            self.state.unknown(kind)

    def _bare(self, record: Json, number: int) -> None:
        """Read a record of the earliest format: a header, then response items with no envelope, events or times."""
        if "type" in record:
            self.session.cwd = self.session.cwd or rollouts.folder_in(record)
            self._item(record)
        elif number == 0:
            self.state.bare = True
            self._meta(record, 0)

    def _meta(self, meta: Json, number: int) -> None:
        """Read a `session_meta` record, which starts a thread, a rewind or a copy of the parent's history."""
        session = self.session
        if number and meta.get("id") != session.id:  # the parent's, at the head of a copy of its history
            if number == 1 and self.inheritance is None:
                self.inheritance = Inheritance(session.id, None, self.state.time)
            return
        self.state.thread.on_branch(as_text(as_dict(meta.get("git")).get("branch")))
        base = as_dict(meta.get("history_base"))
        if session.events and number == 0:  # a rewind; to before the first turn if it has no base
            end = as_count(base.get("end_ordinal_exclusive"))
            kept = [entry for entry in self.ordinals if entry[0] < end]
            self.state.rewind(next((start for ordinal, start in self.ordinals if ordinal >= end), len(session.events)))
            self.ordinals = kept
        elif number == 0:
            self._header(meta)
            start = meta.get("subagent_history_start_ordinal")
            if start or (meta.get("forked_from_id") and not base):
                self.inheritance = Inheritance(session.id, as_count(start) or None, self.state.time)

    def _header(self, meta: Json) -> None:
        session = self.session
        session.cwd, session.version = as_text(meta.get("cwd")) or None, as_text(meta.get("cli_version")) or None
        session.started = times.parse(meta.get("timestamp"))
        self.meter.provider = as_text(meta.get("model_provider")) or None
        source = as_dict(meta.get("source"))
        origin = source.get("subagent") or source.get("internal")
        if meta.get("thread_source") == "guardian_review":
            origin = rollouts.APPROVAL_REVIEWER
        if not origin:
            session.fork_of = as_text(meta.get("forked_from_id")) or None
            return
        spawn = as_dict(as_dict(origin).get("thread_spawn"))
        role = spawn.get("agent_role") or spawn.get("agent_type") or as_dict(origin).get("other") or origin
        session.role = as_text(role) or "subagent"
        session.title = session.title or as_text(spawn.get("agent_path")).rpartition("/")[2] or None

    def _settings(self, settings: Json) -> None:
        self.session.cwd = self.session.cwd or rollouts.folder_in(settings)
        self.meter.use(settings)
        planning = as_dict(settings.get("collaboration_mode")).get("mode") == "plan"
        sandbox = as_dict(settings.get("sandbox_policy"))
        self.state.thread.in_mode("plan" if planning else as_text(sandbox.get("type") or sandbox.get("mode")))

    def _item(self, item: Json) -> None:
        kind = as_text(item.get("type"))
        if kind in _SAID:
            _SAID[kind](self.state, item)
        elif kind.endswith("_output"):
            self.calls.output(item)
        elif kind.endswith("_call"):
            self.calls.call(kind, item)
        elif kind not in _SILENT_ITEMS:
            self.state.unknown(kind)

    def _event(self, event: Json) -> None:
        """Read an interface event.

        Events that are not named here repeat a response item, or only drove the interface.
        """
        state, kind = self.state, event.get("type")
        if kind == "item_completed":
            event = as_dict(event.get("item"))
            kind = event.get("type")
        match kind:
            case "token_count":
                self.meter.token_count(as_dict(event.get("info")))
            case "user_message" | "UserMessage":
                self.meter.link_events()
                messages.prompt(state, event)
            case "exec_command_end" | "CommandExecution":
                self.calls.command(event)
            case "patch_apply_end" | "FileChange":
                self.calls.patch(event)
            case "mcp_tool_call_end" | "McpToolCall":
                self.calls.mcp(event)
            case "sub_agent_activity" | "SubAgentActivity":
                self.calls.spawned(event)
            case "task_started" | "turn_started":
                state.start_turn()
            case "task_complete" | "turn_complete" | "error":
                self._failure(event if kind == "error" else as_dict(event.get("error")))
            case "turn_aborted":
                text = f"Turn {as_text(event.get('reason')) or 'aborted'}".replace("_", " ")
                state.add(Event("system", text=text, subtype="interrupt", level="warning"))
            case "thread_rolled_back":
                state.roll_back(as_count(event.get("num_turns")))
            case "thread_name_updated":
                self.renamed = as_text(event.get("thread_name")) or None
            case "thread_settings_applied":
                self.meter.use(as_dict(event.get("thread_settings")))
            case "entered_review_mode" | "EnteredReviewMode":
                hint = as_text(event.get("user_facing_hint"))
                state.add(Event("command", text=f"/review {hint}".strip(), subtype="slash"))

    def _failure(self, error: Json) -> None:
        if text := as_text(error.get("message")):
            detail = as_dict(unwrap_object(text).get("error"))
            fields = {"code": code} if isinstance(code := detail.get("code"), int | str) else None
            text = as_text(detail.get("message")) or text
            self.state.add(Event("system", text=text, fields=fields, subtype="api_error", level="error"))

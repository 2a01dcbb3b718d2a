"""Turns a replayed recording into a thread."""

import re

from cca_site.model import Event, Session, Usage
from cca_site.sources import counts
from cca_site.sources.gemini import tools
from cca_site.sources.gemini.log import SHELL, Log, Message, parts, split_context, text_of
from cca_site.sources.thread import Thread
from cca_site.support import times
from cca_site.support.loose import Json, as_dict, as_text, objects

_REFERENCED = "--- Content from referenced files ---"
_INSTRUCTIONS = re.compile(r"^--- Context from: (.+) ---$", re.MULTILINE)
_SHELL_OUTPUT = "\n```\n\nThis produced the following result:\n```\n"
_STEERING = "User steering update:\n<user_input>\n"  # typed during a turn, and sent with the next results
_BINARY_RECEIVED = "Binary content received. Proceeding with analysis."  # the client's words, in the model's name
_CANCELLED = ("Request cancelled.", "User cancelled the request.")
_MODES = {"enter_plan_mode": ("Switching to Plan", "plan"), "exit_plan_mode": ("Plan approved", "default")}


class Transcript:
    """Fills a session with the events of a log."""

    def __init__(self, session: Session, log: Log) -> None:
        self.session = session
        self.spawns: list[tuple[Event, Json]] = []  # calls that may have started a subagent, with their records
        self._thread = Thread(session)
        self._unanswered: dict[str, tuple[Event, Json]] = {}
        session.started = times.parse(log.header.get("startTime"))
        for message in log.messages.values():
            first = len(session.events)
            self._read(message, times.parse(message.data.get("timestamp")))
            if message.abandoned:
                for event in session.events[first:]:
                    event.abandoned = True
        if not session.requests:
            session.unrecorded = ["usage"]
        self._thread.finish()

    def _add(self, message: Message, event: Event, part: str = "") -> None:
        event.line = message.line
        self._thread.add(message.id + part, event)

    def _read(self, message: Message, time: int | None) -> None:
        kind = message.data.get("type")
        if message.snapshot:
            self._add(message, Event("compaction", text=text_of(message.data.get("content")), time=time))
        elif kind == "gemini":
            self._reply(message, time)
        elif kind == "user":
            self._user(message, time)
        elif kind == "$rewind":
            self._add(message, Event("system", text="Conversation rewound", subtype="rewind"))
        elif kind not in ("info", "warning", "error"):
            self._thread.unknown(as_text(kind) or next(iter(message.data), ""), message.line, time)
        elif images := tools.images_of(message.data.get("content")):  # read by a tool, and sent after its response
            self._add(message, Event("system", time=time, images=images, subtype="injected"))
        elif text := text_of(message.data.get("content")):
            subtype = "info"
            if text in _CANCELLED:
                subtype = "interrupt"
            elif text.startswith("[API Error"):
                subtype = "api_error"
            self._add(message, Event("system", text=text, time=time, subtype=subtype, level=kind))

    def _user(self, message: Message, time: int | None) -> None:
        content = parts(message.data.get("content"))
        text = text_of(content)
        answers = any("functionResponse" in part for part in content)
        if answers:
            self._responses(content, time)
        if text.startswith(_STEERING) and not self.session.role:
            hint = text.removeprefix(_STEERING).rpartition("\n</user_input>")[0]
            self._add(message, Event("prompt", text=hint or text, time=time, subtype="queued"))
            return
        if answers:
            return
        if text.startswith(SHELL):
            command, _, output = text.removeprefix(SHELL + "```sh\n").partition(_SHELL_OUTPUT)
            self._add(message, Event("command", text=command, time=time, subtype="shell"))
            self._add(
                message, Event("command", text=output.removesuffix("\n```"), time=time, subtype="output"), "\0out"
            )
            return
        context, rest = split_context(content)
        typed, mark, files = rest.partition(_REFERENCED)
        shown = split_context(parts(message.data.get("displayContent")))[1]
        for name, added in context:
            self._inject(message, name, added, time)
        images = tools.images_of(content)
        if self.session.role and self.session.requests:  # after its task, only the client speaks to a subagent
            self._inject(message, "reminder", typed, time)
        elif shown or typed.strip() or images:
            prompt = shown or (typed.rstrip() if mark else typed)
            self._add(message, Event("prompt", text=prompt, time=time, images=images))
        if shown and typed.strip() not in ("", shown.strip()):
            self._inject(message, "expanded prompt", typed, time)
        if mark:
            self._inject(message, "referenced files", files.strip(), time)

    def _inject(self, message: Message, name: str, text: str, time: int | None) -> None:
        self._add(
            message, Event("system", text=text, time=time, subtype="injected", fields={"name": name}), "\0context"
        )
        if name in ("session context", "loaded context"):
            for path in _INSTRUCTIONS.findall(text):
                self._thread.offer("instructions", path)

    def _reply(self, message: Message, time: int | None) -> None:
        data, api = message.data, None
        model = as_text(data.get("model"))
        if tokens := as_dict(data.get("tokens")):
            recorded = [tokens.get(name) for name in ("input", "cached", "tool", "output", "thoughts")]
            api = self._thread.request(message.id, _usage(model, time, counts.read(recorded, self.session.problems)))
        else:
            self._thread.use_model(model)
        if thinking := _thinking(data):
            self._add(message, Event("thinking", text=thinking, time=time, api=api), "\0thinking")
        if (text := text_of(data.get("content"))).strip() not in ("", _BINARY_RECEIVED):
            self._add(message, Event("reply", text=text, time=time, api=api))
        batch = []
        for number, record in enumerate(objects(data.get("toolCalls"))):
            call_id = as_text(record.get("id")) or f"{message.id}\0{number}"
            batch.append((call_id, self._thread.call(call_id, tools.call_of(record, time, message.line, api)), record))
        for call_id, call, record in batch:
            if record.get("agentId") or as_dict(record.get("resultDisplay")).get("isSubagentProgress"):
                self.spawns.append((call, record))
                self._thread.offer("agent", role_of(call))
            elif call.tool in ("invoke_agent", "delegate_to_agent", "codebase_investigator", "cli_help", "generalist"):
                self.spawns.append((call, record))
            if record.get("result") or record.get("status") in tools.FINISHED:
                response = tools.response_to(call_id, record.get("result"))
                self._result(call_id, call, record, response, times.parse(record.get("timestamp")))
            else:
                self._unanswered[call_id] = call, record

    def _responses(self, content: list[Json], time: int | None) -> None:
        """Add the results that the client stopped before recording. Other responses only repeat results."""
        for part in content if self._unanswered else ():
            response = as_dict(part.get("functionResponse"))
            if waiting := self._unanswered.pop(call_id := as_text(response.get("id")), None):
                self._result(call_id, *waiting, response, time)

    def _result(self, call_id: str, call: Event, record: Json, response: Json | None, time: int | None) -> None:
        result = tools.result_of(self.session, call, record, response)
        result.time = time
        self._thread.result(call_id, result)
        if result.status:
            return
        if call.tool == "activate_skill":
            self._thread.offer("skill", as_text((call.fields or {}).get("name")))
        elif call.tool in _MODES and result.text.startswith(_MODES[call.tool][0]):
            self._thread.in_mode(_MODES[call.tool][1])


def role_of(call: Event) -> str:
    """The agent that a call names. In older releases each agent is a tool of its own."""
    return as_text((call.fields or {}).get("agent_name")) or call.tool or "subagent"


def _usage(model: str, time: int | None, numbers: list[int] | None) -> Usage:
    if numbers is None:
        return counts.unknown(model, time)
    sent, cached, tool, output, thoughts = numbers
    return Usage(model, max(sent - cached, 0) + tool, output + thoughts, cached, time=time, provider="google")


def _thinking(data: Json) -> str:
    thoughts = []
    for thought in objects(data.get("thoughts")):
        subject = as_text(thought.get("subject"))
        thoughts += [subject and f"**{subject}**", as_text(thought.get("description"))]
    if not thoughts and data.get("model"):
        thoughts = [as_text(part.get("text")) for part in objects(data.get("content")) if part.get("thought")]
    return "\n\n".join(filter(None, thoughts))

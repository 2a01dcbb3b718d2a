"""Turns one log's events into a thread."""

from collections.abc import Callable

from cca_site.model import Event, Session, Usage
from cca_site.sources import counts
from cca_site.sources.dsh import tools
from cca_site.sources.dsh.content import images_of, text_of
from cca_site.sources.thread import Thread
from cca_site.support.loose import Json, as_count, as_dict, as_integer, as_list, as_text, objects, stated

_PROVIDERS = {"deepseek-official": "deepseek"}
_BOARD_TOOLS = ("schedule_create", "schedule_delete", "team_task_create", "team_task_update")
_BOARD_NOTES = {"tasks": "Team task changed", "cron": "Scheduled job changed"}


class Transcript:
    """Builds a thread. `READERS` lists the method for each type of event; `finish` comes last."""

    def __init__(self, session: Session, path: str) -> None:
        self.session = session
        self.thread = Thread(session)
        self.spawns: list[Event] = []  # calls that hand over a task
        self.children: dict[str, str] = {}  # the keys of spawning calls, by the id that their result gives
        self.line = 0
        self.time: int | None = None
        self._path = path
        self._config: Json = {}
        self._api: int | None = None
        self._preset = ""
        self._board: Json = {}  # changes to tasks and schedules, which wait for their call's result
        self._changing: set[str] = set()  # the ids of running calls that change those
        self._working = False  # the model has answered in this turn

    def _add(self, source_id: object, event: Event) -> None:
        """Add an event. Converting a log renumbers its events, so one with no id of its own is known by its time."""
        event.time, event.line = self.time, self.line
        self.thread.add(as_text(source_id) or f"{event.kind}\0{self.time}", event)

    def _system(self, subtype: str, text: str, level: str = "info", fields: Json | None = None) -> None:
        self._add(None, Event("system", text=text, subtype=subtype, level=level, fields=fields))

    def _request(self, source_id: str, source: Json, tokens: Json, side: bool = False) -> int | None:
        model = as_text(source.get("model") or self._config.get("model"))
        if not tokens:
            self.thread.use_model(model)
            return None
        provider = as_text(source.get("provider") or self._config.get("provider"))
        recorded = [tokens.get(name) for name in ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")]
        sent, output, read, written = map(as_count, recorded)
        usage = Usage(model, sent, output, read, written, time=self.time, side=side)
        usage.provider = _PROVIDERS.get(provider, provider) or None
        return self.thread.request(source_id, counts.checked(usage, recorded, self.thread.session.problems))

    def user(self, data: Json) -> None:
        """Add the event for a message in the user's role: a prompt, or what the client or another agent sent."""
        source = as_dict(data.get("source"))
        kind, sender = as_text(source.get("kind")), as_text(source.get("senderSessionId"))
        if kind == "compact-checkpoint" or source.get("plugin") in ("compact", "dsh-compaction-basic"):
            return  # the summary again
        event = Event("system", text=text_of(data.get("content")), images=images_of(data.get("content"), self._path))
        if kind == "user":
            event.kind, event.subtype = "prompt", "queued" if self._working else None
        elif kind == "subagent-settled":
            event.kind, event.fields = "notice", stated(agent=sender)
        elif kind in ("subagent-report", "team-message", "agent-message", "coordinator"):
            event.kind, event.fields = "teammate", stated(**{"from": as_text(source.get("senderName")) or sender})
        elif kind == "skill-invocation":
            event.kind, event.fields = "skill", stated(name=as_text(source.get("name")))
        elif kind == "model-selection":
            event.subtype, event.text = "model", as_text(source.get("summary")) or event.text
        else:
            event.subtype, event.fields = "injected", stated(name=as_text(source.get("plugin")) or kind)
        if kind == "agent-instructions":
            for change in objects(source.get("changes")):
                self.thread.offer("instructions", as_text(change.get("path")))
        elif kind == "skill-catalog":
            for entry in objects(source.get("entries")):
                self.thread.offer("skill", as_text(entry.get("name")), as_text(entry.get("description")))
        self._add(data.get("id"), event)

    def assistant(self, data: Json) -> None:
        message = as_dict(data.get("message"))
        key = as_text(message.get("id")) or f"{self.time}\0{data.get('turn')}\0{data.get('step')}"
        self._working = True
        self._api = self._request(key, as_dict(message.get("source")), as_dict(data.get("usage")))
        for block in objects(message.get("content")):
            kind, text = block.get("type"), as_text(block.get("text"))
            if text.strip() and kind in ("text", "reasoning"):
                self._add(key, Event("reply" if kind == "text" else "thinking", text=text, api=self._api))

    def call(self, data: Json) -> None:
        call = tools.call_of(data)
        call.time, call.line, call.api = self.time, self.line, self._api
        call_id = as_text(data.get("subCallId") or data.get("callId"))
        self.thread.call(call_id, call)
        if call.tool in _BOARD_TOOLS:
            self._changing.add(call_id)
        if call.fields and "prompt" in call.fields and "description" in call.fields:
            self.spawns.append(call)

    def result(self, data: Json) -> None:
        message = as_dict(data.get("message"))
        first = as_dict(next(iter(objects(message.get("content"))), None))
        body = first if first.get("type") == "tool-result" else message  # nested up to format 3
        self._result(as_text(as_dict(message.get("source")).get("callId") or body.get("toolCallId")), body, data)

    def inner_result(self, data: Json) -> None:
        """The end of a call that a program made in code mode."""
        call_id = as_text(data.get("subCallId"))
        if call_id not in self.thread.calls:
            self.call(data)
        self._result(call_id, data, data)

    def _result(self, call_id: str, body: Json, data: Json) -> None:
        content = body.get("content")
        result = Event("result", text=text_of(content), time=self.time, line=self.line)
        result.status = tools.status_of(body.get("isError"), data, result.text)
        result.images = images_of(content, self._path)
        if call := self.thread.calls.get(call_id):
            tools.complete(self.session, call, result, as_dict(data.get("meta")))
            if result.text.startswith("started subagent "):
                self.children.setdefault(result.text.split()[-1], call.key)
        if call_id in self._changing and not result.status:
            result.fields, self._board = self._board or None, {}
        self.thread.result(call_id, result)
        self._changing.discard(call_id)
        if not self._changing:
            self._note_changes()

    def _change(self, name: str, change: Json) -> None:
        """Note a change to a task or a job: on the result of the call that made it, or else as an event."""
        self._board.setdefault(name, []).append(change)
        if not self._changing:
            self._note_changes()

    def _note_changes(self) -> None:
        """Add events for the changes that no result has carried."""
        for name, changes in self._board.items():
            note = Event("system", text=_BOARD_NOTES[name], subtype="info", level="info", fields={name: changes})
            self._add(f"{name}\0{self.time}", note)  # its own id, so that it takes no other event's key
        self._board = {}

    def finish(self) -> None:
        """End the thread, keeping the changes of a call that never ended."""
        self._note_changes()
        self.thread.finish()

    def compaction(self, data: Json) -> None:
        key = as_text(data.get("compactionId")) or f"compaction\0{self.time}"
        api = self._request(key, data, as_dict(data.get("usage")), side=True)
        subtype = "manual" if data.get("sourceCommandId") else "auto"
        self._add(key, Event("compaction", text=text_of(data.get("summary")), api=api, subtype=subtype))

    def turn_end(self, data: Json) -> None:
        self._working = False
        self._changing.clear()
        self._note_changes()
        reason = as_dict(data.get("reason"))
        kind, error = reason.get("kind"), as_dict(reason.get("error"))
        if kind == "error":
            self._system("api_error", as_text(error.get("message")), "error", stated(code=as_text(error.get("code"))))
        elif kind in ("aborted", "interrupted"):
            self._system("interrupt", "Interrupted")
        elif kind == "max-tokens":
            self._system("info", "The reply reached the limit on output tokens", "warning")

    def retry(self, data: Json) -> None:
        failure = as_dict(data.get("failure"))
        fields = stated(code=as_text(failure.get("code")), attempt=as_integer(data.get("retry")))
        self._system("retry", as_text(failure.get("message")), "warning", fields)

    def hook(self, data: Json) -> None:
        code = as_integer(data.get("exitCode"))
        fields = stated(name=as_text(data.get("handlerId")), event=as_text(data.get("point")), exit_code=code)
        level = "error" if code or data.get("decision") in ("block", "deny") else "info"
        self._system("hook", as_text(data.get("stderrSummary")), level, fields)

    def command(self, data: Json) -> None:
        words = [as_text(data.get("name")), as_text(data.get("args"))]
        self._add(None, Event("command", text="/" + " ".join(map(str.strip, words)).strip(), subtype="slash"))

    def command_output(self, data: Json) -> None:
        if text := as_text(data.get("text")):
            self._add(None, Event("command", text=text, subtype="output"))

    def schedule(self, data: Json) -> None:
        operation, job = data.get("operation"), as_dict(data.get("schedule"))
        is_spent = operation == "dispatch" and "acceptedAt" not in data  # only a job that repeats has that time
        if operation == "delete" or is_spent:
            self._change("cron", {"id": as_text(data.get("id")), "deleted": True})
        elif operation == "create":
            every = as_count(job.get("everySeconds"))
            when = f"every {every} s" if every else as_text(job.get("scheduledAt"))
            facts = stated(id=as_text(job.get("id")), schedule=when, prompt=as_text(job.get("prompt"))) or {}
            self._change("cron", facts | {"recurring": bool(every)})

    def team_task(self, data: Json) -> None:
        """Note a shared task's new state. The lead's log has its teammates' changes too."""
        task = as_dict(data.get("task"))
        texts = {name: as_text(task.get(name)) for name in ("id", "subject", "description", "status")}
        facts = stated(**texts, owner=as_text(task.get("ownerId"))) or {}
        self._change("tasks", facts | {"blocked_by": list(map(as_text, as_list(task.get("blockedBy")))), "whole": True})

    def title(self, data: Json) -> None:
        if self.session.role is None and as_dict(data.get("source")).get("kind") != "fallback":  # the prompt's start
            self.session.title = as_text(data.get("title")) or self.session.title

    def descriptor(self, data: Json) -> None:
        if self.session.role is not None:
            self.session.title = as_text(data.get("label")) or None
            self.session.role = "fork" if data.get("provider") == "fork" else "subagent"

    def header(self, data: Json) -> None:
        header = as_dict(data.get("header"))
        self._config = as_dict(header.get("config")) or self._config
        for tool in objects(header.get("tools")):
            if (name := as_text(tool.get("name"))).startswith("mcp__"):
                self.thread.offer("mcp", name.split("__")[1])

    def context(self, data: Json) -> None:
        if limit := as_count(data.get("contextWindow")):
            self.session.context = {"limit": limit}

    def preset(self, data: Json) -> None:
        self._preset = as_text(data.get("preset"))
        self.thread.in_mode(self._preset)

    def plan(self, data: Json) -> None:
        self.thread.in_mode("plan" if data.get("active") else self._preset or "default")


READERS: dict[str, Callable[[Transcript, Json], None]] = {
    "user/message": Transcript.user,
    "assistant/message": Transcript.assistant,
    "tool/call": Transcript.call,
    "tool/result": Transcript.result,
    "tool/code-dispatch-start": Transcript.call,
    "tool/code-dispatch": Transcript.inner_result,
    "tool/ptc-dispatch-start": Transcript.call,
    "tool/ptc-dispatch": Transcript.inner_result,
    "compaction/summary": Transcript.compaction,
    "turn/end": Transcript.turn_end,
    "llm/retry": Transcript.retry,
    "hook/result": Transcript.hook,
    "command/run": Transcript.command,
    "command/done": Transcript.command_output,
    "schedule/change": Transcript.schedule,
    "team/task": Transcript.team_task,
    "session/title": Transcript.title,
    "subagent/descriptor": Transcript.descriptor,
    "request/header": Transcript.header,
    "request/context": Transcript.context,
    "permission/preset": Transcript.preset,
    "plan/mode": Transcript.plan,
}

"""Turns one transcript's updates into a thread."""

import re
from collections.abc import Callable

from msgspec import Struct

from cca_site.model import Event, Session
from cca_site.sources.grok import tools
from cca_site.sources.thread import Thread
from cca_site.support.loose import Json, as_dict, as_integer, as_text, objects, stated

_STEERING = ("The user sent a message while you were working:", "The user interrupted the previous turn:")


class Turn(Struct):
    """A prompt and all that follows from it."""

    index: int  # what a rewind names; it is used again afterwards
    first: int  # the position of its first event
    model: str
    start: int | None
    end: int | None
    usage: Json = {}


class Transcript:
    """Builds a thread. Besides `finish`, each public method reads one kind of update, as `READERS` lists them."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.thread = Thread(session)
        self.turns: list[Turn] = []
        self.children: dict[str, tuple[Json, Event | None]] = {}  # by id: what was said of it, and the spawning call
        self.line = 0
        self.time: int | None = None
        self._live: list[Turn] = []
        self._running: dict[str, Event] = {}  # calls with no result yet
        self._spawns: list[Event] = []
        self._open: tuple[object, Event, list[str]] | None = None  # the message whose chunks are arriving
        self._numbered = False
        self._cron: list[Json] = []  # changes to scheduled jobs, which the scheduler's next result carries
        self._jobs: dict[str, Json] = {}  # the last change to each

    def finish(self) -> None:
        self._close()
        self.thread.finish()

    def _close(self) -> None:
        """End the message whose chunks were arriving."""
        if self._open is not None:
            _, event, chunks = self._open
            event.text = "".join(chunks)
            self._open = None

    def _add(self, event: Event) -> Event:
        self._close()
        event.time, event.line = self.time, self.line
        return self.thread.add(str(self.line), event)

    def _system(self, subtype: str, text: str, level: str = "info", fields: Json | None = None) -> None:
        self._add(Event("system", text=text, subtype=subtype, level=level, fields=fields))

    def _chunk(self, run: object, event: Event, content: Json, text: str) -> bool:
        """Add to the open message if it is of the same run, else start one; say whether one was started."""
        started = self._open is None or self._open[0] != run
        if self._open is None or started:
            self._open = (run, self._add(event), [])
        _, event, chunks = self._open
        chunks.append(text)
        if content.get("type") == "image":
            event.images = [*(event.images or ()), tools.image_of(content)]
        return started

    def user(self, update: Json) -> None:
        """Add a chunk of a message in the user's role, and begin a turn if it starts one."""
        content, meta = as_dict(update.get("content")), as_dict(update.get("_meta"))
        notes, index = as_dict(content.get("_meta")), as_integer(meta.get("promptIndex"))
        text = as_text(notes.get("displayText") or content.get("text") or content.get("uri"))
        self._numbered |= index is not None
        event = Event("prompt")
        if meta.get("hostTurn"):
            event.kind, event.subtype = "command", "slash"
        elif command := as_text(notes.get("bash_command")):
            event.kind, event.subtype, text = "command", "shell", command
        elif meta.get("hideFromScrollback") or notes.get("displayAsCron") or text.startswith("<system-reminder>"):
            event.kind, event.subtype = "system", "injected"
        elif text.startswith(_STEERING):
            event.subtype = "queued" if text.startswith(_STEERING[0]) else None
            inner = text.partition("<user_query>")[2].rpartition("</user_query>")[0]
            text = inner.strip() or text.partition(":")[2].strip()
        run: object = ("user", index, event.kind, self.line if event.subtype == "queued" else None)
        if content.get("type") == "image" and index is None and self._open and self._open[1].subtype == "queued":
            run = self._open[0]
        started = self._chunk(run, event, content, text)
        counted = index is not None or not (self._numbered or meta.get("hostTurn"))
        if started and counted:
            if index is None:
                index = self._live[-1].index + 1 if self._live else 0
            self._begin(index, len(self.session.events) - 1, as_text(meta.get("modelId")))

    def _begin(self, index: int, first: int, model: str) -> None:
        self.turns.append(Turn(index, first, model, self.time, self.time))
        self._live.append(self.turns[-1])

    def reply(self, update: Json, kind: str = "reply") -> None:
        content, event = as_dict(update.get("content")), Event(kind)
        if as_dict(update.get("_meta")).get("hostTurn"):
            event.kind, event.subtype = "command", "output"
        self._chunk(event.kind, event, content, as_text(content.get("text")))

    def thought(self, update: Json) -> None:
        self.reply(update, "thinking")

    def call(self, update: Json) -> None:
        self._close()
        call_id = as_text(update.get("toolCallId"))
        if call_id not in self._running:
            call = self._running[call_id] = self.thread.call(call_id, tools.call_of(update))
            call.time, call.line = self.time, self.line
            if call.fields and "prompt" in call.fields and "description" in call.fields:
                self._spawns.append(call)
        self.progress(update)

    def progress(self, update: Json) -> None:
        call_id = as_text(update.get("toolCallId"))
        call = self._running.get(call_id)
        if call is not None and call.fields is None and not call.edits and "rawInput" in update:
            tools.take_input(call, update["rawInput"])
        if update.get("status") not in ("completed", "failed", "cancelled"):
            return
        if call is None and call_id in self.thread.calls:
            return  # a command in the background reports again when it ends
        self._close()
        self._running.pop(call_id, None)
        result = tools.result_of(self.session, call, update)
        result.time, result.line = self.time, self.line
        if self._cron and call and _is_scheduler(call) and not result.status:
            result.fields, self._cron = {"cron": self._cron}, []
        self.thread.result(call_id, result)

    def turn_end(self, update: Json) -> None:
        self._close()
        if not self.turns or self.turns[-1].usage:  # its prompt was lost, or the client woke itself
            self.turns.append(Turn(-1, len(self.session.events), "", self.time, self.time))
        self.turns[-1].usage, self.turns[-1].end = as_dict(update.get("usage")), self.time
        if update.get("stop_reason") == "cancelled":
            self._system("interrupt", "Interrupted")
        elif update.get("stop_reason") == "error":
            self._system("api_error", as_text(update.get("agent_result")) or "The turn failed", "error")

    def rewind(self, update: Json) -> None:
        target, events = as_integer(update.get("target_prompt_index")), self.session.events
        first = len(events)
        while target is not None and self._live and self._live[-1].index >= target:
            first = self._live.pop().first
        for event in events[first:]:
            event.abandoned = True
        self._system("rewind", "Conversation rewound")

    def spawned(self, update: Json) -> None:
        """Tie a subagent to its call.

        The record names none, so take one with the same description, running if any is.
        """
        child = as_text(update.get("child_session_id") or update.get("subagent_id"))
        if not child or child in self.children:
            return
        calls = [call for call in self._spawns if (call.fields or {})["description"] == update.get("description")]
        running = [call for call in calls if any(call is other for other in self._running.values())]
        call = next(iter(running or reversed(calls)), None)
        self.children[child] = update, call
        self._spawns = [other for other in self._spawns if other is not call]
        self.thread.offer("agent", as_text(update.get("subagent_type")))

    def finished(self, update: Json) -> None:
        child = as_text(update.get("child_session_id") or update.get("subagent_id"))
        call = self.children.get(child, ({}, None))[1]
        if not any(call is other for other in self._running.values()):  # or its result will say the same
            text = as_text(update.get("output") or update.get("error"))
            fields = stated(agent=child, status=as_text(update.get("status")))
            self._add(Event("notice", text=text, fields=fields, call=call.key if call else None))

    def task_done(self, update: Json) -> None:
        task = as_dict(update.get("task_snapshot"))
        if task.get("explicitly_killed"):
            status = "cancelled"
        else:
            status = "failed" if task.get("exit_code") or task.get("signal") else "completed"
        command = as_text(task.get("display_command") or task.get("command"))  # the latter may be a sandbox's wrapper
        text = "\n".join(filter(None, (command, as_text(task.get("output")))))
        self._add(Event("notice", text=text, fields={"status": status}))

    def compaction(self, update: Json) -> None:
        """Add a compaction once, though a checkpoint and a completion both report it."""
        events = self.session.events
        event = events[-1] if events and events[-1].kind == "compaction" else self._add(Event("compaction"))
        sizes = stated(**{name: as_integer(update.get(name)) for name in ("tokens_before", "tokens_after")})
        event.text, event.fields = as_text(update.get("summary_preview")) or event.text, sizes or event.fields

    def retry(self, update: Json) -> None:
        text = as_text(update.get("reason") or update.get("error") or update.get("message"))
        if "attempt" in update:
            self._system("retry", text, "warning", stated(attempt=as_integer(update["attempt"])))
        else:
            self._system("api_error", text, "error")

    def hooks(self, update: Json) -> None:
        for run in objects(update.get("runs")):
            outcome = as_dict(run.get("status"))
            error = as_text(outcome.get("error"))
            output = "Skipped" if outcome.get("status") == "skipped" else as_text(run.get("output"))
            fields = stated(name=as_text(run.get("name")), event=as_text(update.get("event_name")))
            self._system("hook", error or output, "error" if error else "info", fields)

    def scheduled(self, update: Json) -> None:
        """Note a change to a scheduled job: on the result of the call that made it, or else as an event."""
        name = as_text(update.get("task_id"))
        job = stated(schedule=as_text(update.get("human_schedule")), prompt=as_text(update.get("prompt")))
        ending = "stopped" if update.get("reason") == "shutdown" else "deleted"
        change = {"id": name, **(job or {ending: True})}
        if self._jobs.get(name) == change:
            return  # the client announces its jobs again and again
        self._jobs[name] = change
        if any(map(_is_scheduler, self._running.values())):
            self._cron.append(change)
            return
        text = f"Scheduled job {'started' if job else ending}"
        note = Event("system", text=text, subtype="info", level="info", fields={"cron": [change]})
        note.time, note.line = self.time, self.line
        self.thread.add(str(self.line), note)  # not through `_add`, since a message that is arriving goes on

    def model(self, update: Json) -> None:
        self._system("model", f"Model: {as_text(update.get('model_id') or update.get('new_model_id'))}")

    def mode(self, update: Json) -> None:
        self.thread.in_mode(as_text(update.get("currentModeId")))

    def warning(self, update: Json) -> None:
        self._system("info", as_text(update.get("error") or update.get("message")), "warning")


def _is_scheduler(call: Event) -> bool:
    return (call.tool or "").startswith("scheduler_")


READERS: dict[str, Callable[[Transcript, Json], None]] = {
    "user_message_chunk": Transcript.user,
    "agent_message_chunk": Transcript.reply,
    "agent_thought_chunk": Transcript.thought,
    "tool_call": Transcript.call,
    "tool_call_update": Transcript.progress,
    "turn_completed": Transcript.turn_end,
    "rewind_marker": Transcript.rewind,
    "subagent_spawned": Transcript.spawned,
    "subagent_finished": Transcript.finished,
    "task_completed": Transcript.task_done,
    "compaction_checkpoint": Transcript.compaction,
    "auto_compact_completed": Transcript.compaction,
    "auto_compact_failed": Transcript.warning,
    "retry_state": Transcript.retry,
    "auto_recovery_started": Transcript.retry,
    "auto_recovery_exhausted": Transcript.retry,
    "hook_execution": Transcript.hooks,
    "hook_annotation": Transcript.warning,
    "scheduled_task_created": Transcript.scheduled,
    "scheduled_task_deleted": Transcript.scheduled,
    "model_changed": Transcript.model,
    "model_auto_switched": Transcript.model,
    "current_mode_update": Transcript.mode,
}
# The first words of the kinds that only keep books, drive the screen or repeat what READERS take.
BOOKKEEPING = re.compile(
    r"(?:auto|available|background|config|diff|feedback|goal|hooks|image|interaction|last|memory|monitor|pending|plan"
    r"|plugins?|reasoning|relay|response|scheduled|session|subagent|task|tool|usage|workflow)(?:_|$)"
)

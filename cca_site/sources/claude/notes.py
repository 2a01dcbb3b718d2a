"""Reads the records that are not messages: system notes, attachments, the prompt queue, titles and bookkeeping."""

import re
from typing import Any

import msgspec

from cca_site.model import Event
from cca_site.model.revision import is_machine_made
from cca_site.sources.claude import prompts
from cca_site.sources.claude.records import Record, flatten, present
from cca_site.sources.claude.state import At, State
from cca_site.support import catalog, jsonl
from cca_site.support.loose import as_dict, as_integer, as_list, as_text
from cca_site.support.text import strip_ansi

_KINDS = catalog.load("claude-records.json")
SILENT_RECORDS = frozenset(_KINDS["silent_records"])
_SILENT_SYSTEM = frozenset(_KINDS["silent_system"])
_NOT_IN_TOOL_NAMES = re.compile(r"[^A-Za-z0-9_-]")  # the tools of the server `plugin:a:b` start `mcp__plugin_a_b__`
_SILENT_ATTACHMENTS = frozenset(_KINDS["silent_attachments"])
_INJECTED_ATTACHMENTS = frozenset(_KINDS["injected_attachments"])
_REAL_WAIT = 500  # milliseconds; under the SDK every prompt passes through the queue, in less than this
_LEVELS = {"error": "error", "warning": "warning", "warn": "warning"}
_HOOK = re.compile(r"\b((?:Pre|Post)[A-Z]\w+|Session(?:Start|End)|UserPromptSubmit|(?:Subagent)?Stop)(?::[\w-]+)?")
_RENAMED = re.compile(r"<local-command-stdout>Session (?:and agent )?renamed to: (.+)</local-command-stdout>")
_STATUS = re.compile(r"API Error:? \(?(\d{3})\b")
_HOOK_NAME_WITHIN = 200  # characters at the start of a note


class Titles:
    """The last title of each kind."""

    def __init__(self) -> None:
        self.custom = self.generated = ""
        self.summaries: dict[str, str] = {}  # by the uuid at which their conversation ends, mostly in another file

    def take(self, record: Record) -> bool:
        """Remember a record's title. True if the record holds nothing else."""
        if record.type == "custom-title":
            self.custom = as_text(record.custom_title)
        elif record.type == "ai-title":
            self.generated = as_text(record.ai_title)
        elif record.type == "summary":
            self.summaries[record.leaf_uuid or ""] = as_text(record.summary)
        else:
            if record.subtype == "local_command" and (renamed := _RENAMED.match(strip_ansi(as_text(record.content)))):
                self.custom = renamed[1]  # some releases write no `custom-title`
            return False
        return True


def read(state: State, record: Record, at: At) -> None:
    """Add the events for a record that is no message, and not among SILENT_RECORDS."""
    kind = record.type
    if kind == "attachment":
        _attachment(state, record, at, as_dict(record.attachment))
    elif kind in ("system", "compact_boundary"):
        _system(state, record, at)
    elif kind == "api-request":
        _request(state, record, at)
    elif kind == "queue-operation":
        _queue(state, record, at)
    elif kind == "permission-mode":
        # These lag behind the prompts' own, so only a change is news.
        if record.permission_mode and record.permission_mode != state.saved_mode:
            state.saved_mode = record.permission_mode
            state.set_mode(record.permission_mode)
    elif kind == "fork-context-ref":
        state.awaits_task = state.is_agent and not state.session.events
    elif kind == "pr-link":
        if (number := as_integer(record.pr_number)) is not None:
            state.link_pr(number, as_text(record.pr_url) or None, as_text(record.pr_repository) or None)
    else:
        state.unknown(kind or "(no type)", at[1], at[0])


def synthetic(state: State, record: Record, at: At, text: str) -> None:
    """Add the event for text that the client wrote in the model's name, such as an API error."""
    if record.is_api_error_message or text.startswith("API Error"):
        stated = _STATUS.match(text)
        code = as_integer(record.api_error_status) or (stated and int(stated[1]))
        state.system(record, at, "api_error", text, "error", code=code)
    elif text.strip() not in ("", "No response requested.", "(no content)"):
        state.system(record, at, "info", text)


def take_setup(state: State, attachment: object) -> bool:
    """Note what an attachment says that the agent was given. False if it is about something else."""
    facts = as_dict(attachment)
    kind = facts.get("type")
    if kind == "skill_listing":
        described = _listing(as_text(facts.get("content")).split("\n"))
        for name in map(as_text, as_list(facts.get("names")) or described):
            state.offer("skill", name, described.get(name))
    elif kind == "agent_listing_delta":
        described, built_in = _listing(as_list(facts.get("addedLines"))), as_list(facts.get("builtInTypes"))
        for name in map(as_text, as_list(facts.get("addedTypes"))):
            state.offer("agent", name, described.get(name), "built-in" if name in built_in else None)
    elif kind in ("instructions", "nested_memory"):
        for file in map(as_dict, as_list(facts.get("files")) or [facts.get("content")]):
            state.offer("instructions", as_text(file.get("path")), scope=as_text(file.get("type")).lower())
    elif kind in ("deferred_tools_delta", "mcp_instructions_delta"):
        for name in map(as_text, as_list(facts.get("addedNames"))):
            if kind == "mcp_instructions_delta" or name.startswith("mcp__"):
                state.offer("mcp", _NOT_IN_TOOL_NAMES.sub("_", name.removeprefix("mcp__").partition("__")[0]))
    else:
        return False
    return True


def _listing(lines: list[Any]) -> dict[str, str]:
    """The descriptions in lines of the form `- name: description`."""
    entries = (line[2:].partition("\n")[0].partition(": ") for line in map(as_text, lines) if line.startswith("- "))
    return {name: description for name, _, description in entries}


def _system(state: State, record: Record, at: At) -> None:
    subtype, text = record.subtype, strip_ansi(as_text(record.content))
    level = _LEVELS.get(as_text(record.level), "info")
    if subtype in _SILENT_SYSTEM:
        pass
    elif subtype == "local_command":
        if text.lstrip().startswith("<"):
            prompts.add_text(state, record, at, [text], human=False)
        elif text:
            state.emit(record, Event("command", "", text, *at, subtype="slash" if text[0] == "/" else "output"))
    elif "compact_boundary" in (subtype, record.type):
        facts = as_dict(record.compact_metadata)
        sizes = present(
            tokens_before=as_integer(facts.get("preTokens")), tokens_after=as_integer(facts.get("postTokens"))
        )
        trigger = facts["trigger"] if facts.get("trigger") in ("manual", "auto") else None
        state.compaction = state.emit(record, Event("compaction", "", "", *at, fields=sizes or None, subtype=trigger))
    elif subtype == "microcompact_boundary":
        saved = as_integer(as_dict(record.microcompact_metadata).get("tokensSaved"))
        state.system(record, at, "info", "Old tool results were cleared from the context", tokens_saved=saved)
    elif subtype in ("api_error", "api_retry"):
        state.attempts.clear()
        code, attempt = as_integer(as_dict(record.error).get("status")), as_integer(record.retry_attempt)
        message = text or _error_message(record.error) or "The request failed"
        state.system(record, at, "retry", message, "warning", code=code, attempt=attempt)
    elif subtype == "stop_hook_summary":
        errors = flatten(record.hook_errors)[0]
        commands = "\n".join(as_text(as_dict(hook).get("command")) for hook in as_list(record.hook_infos))
        state.system(record, at, "hook", errors or commands, "error" if errors else "info", name="Stop", event="Stop")
    elif subtype is None and (hook := _HOOK.search(text[:_HOOK_NAME_WITHIN])):
        state.system(record, at, "hook", text, level, name=hook[0], event=hook[1])
    elif text:
        state.system(record, at, "info", text, level, name=subtype)
    else:
        state.unknown(f"system/{subtype}", at[1], at[0])


def _error_message(error: object) -> str:
    """The message in an API error, which each layer of the client has wrapped once more."""
    while isinstance(error, dict):
        error = error.get("error") or error.get("message") or error.get("cause") or error.get("code")
    return as_text(error)


def _request(state: State, record: Record, at: At) -> None:
    """Add a retry event if a request was sent again. A second `api-request` record is the only sign of that."""
    sender = as_text(record.query_source)
    attempt = state.attempts.get(sender, 0)
    state.attempts[sender] = attempt + 1
    if attempt and sender.startswith(("repl_main_thread", "sdk", "agent")):
        state.system(record, at, "retry", "The request was sent again", "warning", attempt=attempt)


def _queue(state: State, record: Record, at: At) -> None:
    """Follow the queue of prompts. In some releases, a prompt typed during a turn is only ever enqueued and removed."""
    text, queue = flatten(record.content)[0], state.queue
    if record.operation == "enqueue":
        if not text.startswith(("<", "/")):
            queue.append(text)
            state.enqueued[text] = at[0]
    elif record.operation == "dequeue":
        text = queue.pop(0) if queue else ""
        since = state.enqueued.pop(text, None)
        waited = at[0] - since if at[0] and since else 0
        if text and waited >= _REAL_WAIT and not is_machine_made(text):
            state.dequeued = Event("prompt", "", text, *at, subtype="queued")
    elif record.operation == "popAll":
        queue.clear()
    elif record.operation == "remove" and not state.marks_prompts and (text in queue if text else queue):
        text = text or queue[0]
        queue.remove(text)
        if text and not is_machine_made(text):
            state.emit(record, Event("prompt", "", text, *at, subtype="queued"))
            state.steered.append(text)


def _attachment(state: State, record: Record, at: At, facts: dict[str, Any]) -> None:
    kind = as_text(facts.get("type"))
    if kind in _SILENT_ATTACHMENTS or take_setup(state, facts):
        pass
    elif kind == "queued_command":
        text, images = flatten(facts.get("prompt"))
        typed = facts.get("commandMode") in (None, "prompt") and not facts.get("isMeta")
        human = typed and as_dict(facts.get("origin")).get("kind") in (None, "human")
        prompts.add_text(state, record, at, [text], images, human=human, queued=True)
    elif kind == "goal_status":
        _goal(state, record, at, facts)
    elif kind == "session_cron_carry":
        if ended := [{"id": job, "stopped": True} for job in map(as_text, as_list(facts.get("ended"))) if job]:
            state.system(record, at, "info", "Scheduled jobs stopped when the client exited", cron=ended)
    elif kind == "plan_mode":
        state.set_mode("plan")
    elif kind == "plan_mode_exit":
        state.leave_plan(record, at)
    elif kind.startswith(("hook_", "async_hook_")):
        _hook(state, record, at, kind, facts)
    elif (text := _rendered(record)) or kind in _INJECTED_ATTACHMENTS:
        state.system(record, at, "injected", text or as_text(facts.get("filename") or facts.get("path")), name=kind)
    else:
        state.unknown(f"attachment/{kind}", at[1], at[0])


def _goal(state: State, record: Record, at: At, facts: dict[str, Any]) -> None:
    """Add an event for the status of a `/goal`. The first record, the sentinel, only says that it was set."""
    if facts.get("sentinel"):
        standing = "cleared" if facts.get("met") else "set"
    else:
        standing = "met" if facts.get("met") else "not met yet"
    text = f"Goal {standing}: {as_text(facts.get('condition'))}\n{as_text(facts.get('reason'))}"
    state.system(record, at, "info", text.strip(), name="goal")


def _rendered(record: Record) -> str:
    """An attachment's text as the model saw it."""
    parts = jsonl.loads(bytes(record.rendered) or b"[]", {}, msgspec.json.decode)
    return "\n".join(flatten(as_dict(part).get("content"))[0] for part in as_list(parts))


def _hook(state: State, record: Record, at: At, kind: str, facts: dict[str, Any]) -> None:
    blocking = facts.get("blockingError")
    outputs = [as_dict(blocking).get("blockingError", blocking), facts.get("message")]
    outputs += [facts.get("content") or facts.get("stdout"), facts.get("stderr")]
    text = "\n".join(filter(None, (flatten(output)[0].strip() for output in outputs)))
    level = "info"
    if "error" in kind:
        level = "error"
    elif kind in ("hook_cancelled", "hook_stopped_continuation"):
        level = "warning"
    names = {"name": as_text(facts.get("hookName")), "event": as_text(facts.get("hookEvent"))}
    code, command = as_integer(facts.get("exitCode")), as_text(facts.get("command"))
    state.system(record, at, "hook", strip_ansi(text), level, **names, exit_code=code, command=command)

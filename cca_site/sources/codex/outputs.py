"""Reads what a call asked for and how it went. There is no error flag, so the status comes from the output's text."""

import re
import shlex

import msgspec

from cca_site.model import Edit, Event, Image, Session
from cca_site.model.edits import from_unified
from cca_site.model.facts import shell
from cca_site.sources.codex import messages
from cca_site.sources.outcomes import data_image, note_shell, question, task_list
from cca_site.sources.patches import from_envelope, from_step
from cca_site.support.loose import Json, as_dict, as_list, as_text, first_text, objects, unwrap, unwrap_object

_SHELLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec", "write_stdin")
_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID:))?"
    r"((?:(?:Chunk ID:|Wall time|Process |Exit code:|Original token count:|Total output lines:|Script ).*\n){1,9}"
    r"Output:\n?)"
)
_EXIT = re.compile(r"(?:exited with code|Exit code:) (-?\d{1,10})\b")
_FAILED = re.compile(
    r"apply_patch verification failed|failed to parse function arguments|unsupported (custom tool )?call"
    r"|\w+ failed[: ]|execution error|failed in sandbox|command timed out|collab \w+ failed|tool call error|err: "
)
_REJECTED = re.compile(r"(exec command |patch )?rejected[ :]|.{0,200}rejected by user")
_ABORTED = re.compile(r"aborted( by user.*)?$|Wall time: .*\naborted by user")
_STATUS_WITHIN = 400  # characters at the start of an output that may say how the call ended


def command_line(command: object) -> str:
    """A command as it was written, without the shell that wraps it."""
    if not isinstance(command, list):
        return as_text(command)
    words = [as_text(word) for word in command]
    return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command", "/c") else shlex.join(words)


def describe_call(call: Event, tool: str, fields: Json | None) -> None:
    """Give a call its tool, input and edits. A shell command that applies a patch becomes `apply_patch`."""
    call.tool, call.fields = tool, fields
    if not fields:
        return
    if tool == "apply_patch":
        if edits := from_envelope(as_text(fields.get("input"))):
            call.edits, call.fields = edits, None
    elif tool in _SHELLS:
        command = fields.get("cmd") or fields.get("command")
        if isinstance(command, list):
            fields["command"] = command_line(command)
        if edits := _only_patches(call, command):
            call.tool, call.edits, call.fields = "apply_patch", edits, None
    elif isinstance(fields.get("message"), str):
        fields["message"] = messages.readable(fields["message"])


def _only_patches(call: Event, command: object) -> list[Edit]:
    """The edits of a shell call that does nothing but apply patches. Any other call keeps its command."""
    if isinstance(command, list) and command[:1] in (["apply_patch"], ["applypatch"]):
        return from_step(shell.Step(list(map(as_text, command)), "", as_text((call.fields or {}).get("workdir"))))
    if "*** Begin Patch" not in shell.command_of(call):
        return []
    patches = [from_step(step) for step in shell.steps_of(call) if step.words[0] != "cd"]
    return [edit for edits in patches for edit in edits] if all(patches) else []


def changes(event: Json) -> list[Edit]:
    """The edits in a patch event."""
    edits = []
    for path, value in sorted(as_dict(event.get("changes")).items()):
        change = as_dict(value)
        if change.get("type") in ("add", "delete"):
            edits.append(Edit(path, "create" if change["type"] == "add" else "delete", as_text(change.get("content"))))
        elif "unified_diff" in change:
            edits.append(from_unified(as_text(change.get("move_path")) or path, as_text(change["unified_diff"])))
    return edits


def status_of(event: Json) -> str | None:
    """The result status that an interface event states; None for success."""
    if event.get("status") == "declined":
        return "rejected"
    return "error" if event.get("status") == "failed" or event.get("success") is False else None


def result(content: object, event: Json) -> tuple[Event, int | None]:
    """An output without its wrapping, and its exit code. `event` is what the interface was told of the same call."""
    if isinstance(content, dict):
        event, content = event or content, content.get("content")
    parts = messages.texts(content)
    header = _HEADER.match(parts[0]) if parts else None
    code, status = None, status_of(event)
    if header:
        parts[0] = parts[0][header.end() :]
        code = int(found[1]) if (found := _EXIT.search(header[1])) else None
        status = status or ("error" if header[1].startswith("Script failed") else None)
        if "Process running" in header[1] or "Script running" in header[1]:
            parts[0] = header[1] + parts[0]  # it names what later calls poll
    if not header or header[1].startswith("Script "):
        for index, part in enumerate(parts):
            parts[index], inner = _unwrapped(part)
            code = code or (code if inner is None else inner)
    images = messages.images(content)
    text = "\n".join(filter(None, (_without_images(part, images) for part in parts)))
    if code is None and (not header or status):
        start = text.removeprefix("Script error:\n")[:_STATUS_WITHIN]
        if _REJECTED.match(start):
            status = "rejected"
        elif _ABORTED.match(start):
            status = "interrupted"
        elif not status and _FAILED.match(start):
            status = "error"
    status = status or ("error" if code else None)
    return Event("result", text=text, status=status, images=images or None), code


def _without_images(text: str, images: list[Image]) -> str:
    """Move the pictures out of an MCP tool's content, which reaches the model as JSON, and into `images`."""
    if not text.startswith(("[", "{")) or not ('"image"' in text or '"data:image/' in text):
        return text
    value, before = unwrap(text), len(images)
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            images += take_images(item)
        waiting += reversed(item.values() if isinstance(item, dict) else as_list(item))
    return msgspec.json.encode(value).decode() if len(images) > before else text


def take_images(block: Json) -> list[Image]:
    """Remove the pictures that an object holds: as MCP or Anthropic write one, or as `data:` URLs."""
    holder = as_dict(block.get("source")) or block
    if block.get("type") == "image" and as_text(holder.get("data")):
        return [Image(first_text(holder, "mimeType", "media_type") or "image/png", holder.pop("data"))]
    names = [name for name, value in block.items() if data_image(value)]
    return [image for name in names for image in data_image(block.pop(name))]


def _unwrapped(text: str) -> tuple[str, int | None]:
    """A command's output and exit code, from the JSON that early clients and scripts wrap them in."""
    if text.startswith(('{"output"', '{"chunk_id"')):
        wrapped = unwrap_object(text)
        code = wrapped.get("exit_code", as_dict(wrapped.get("metadata")).get("exit_code"))
        if isinstance(code, int):
            return as_text(wrapped.get("output")), code
    return text, None


def add_facts(session: Session, call: Event, result: Event, code: int | None) -> None:
    """Add what a result tells beyond its text: exit code, commits, plan, subagent or answers."""
    given = call.fields or {}
    if call.tool in _SHELLS or call.tool == "exec":
        note_shell(session, as_text(given.get("cmd") or given.get("command") or given.get("input")), result, code)
    elif result.status:
        return
    elif call.tool == "update_plan":
        result.fields = task_list(given.get("plan"), "step")
    elif call.tool == "spawn_agent":
        call.agent = call.agent or as_text(unwrap_object(result.text).get("agent_id")) or None
    elif call.tool == "request_user_input":
        answers = as_dict(unwrap_object(result.text).get("answers"))
        asked = [(item, as_dict(answers.get(as_text(item.get("id"))))) for item in objects(given.get("questions"))]
        result.fields = {
            "questions": [question(q.get("question"), q.get("options"), a.get("answers")) for q, a in asked]
        }

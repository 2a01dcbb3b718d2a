"""A tool call's input, and its result."""

from cca_site.model import Edit, Event, Image, Session
from cca_site.model.edits import replacement, split_lines
from cca_site.model.totals import count_lines
from cca_site.sources import inputs
from cca_site.sources.outcomes import note_shell, question, task_list
from cca_site.sources.patches import from_envelope
from cca_site.sources.thread import as_fields
from cca_site.support.loose import Json, as_count, as_dict, as_integer, as_text, objects, stated

_CONTEXT = ("context_before", "context_after")
_STARTS = ("old_line", "new_line")
SHELLS = ("run_terminal_command", "run_terminal_cmd", "bash")
_REFUSAL_WITHIN = 200  # characters at the start of a result


def call_of(update: Json) -> Event:
    """The event for a tool call."""
    tool = as_text(as_dict(as_dict(update.get("_meta")).get("x.ai/tool")).get("name") or update.get("title"))
    call = Event("call", tool=tool or "unknown")
    take_input(call, update.get("rawInput"))
    return call


def take_input(call: Event, value: object) -> None:
    """Give a call its input, and move any file changes from there to its edits."""
    call.fields = fields = as_fields(value)
    if call.tool in ("search_replace", "edit"):
        inputs.take_edit(call)
    elif call.tool == "write":
        inputs.take_write(call)
    elif call.tool == "apply_patch" and fields:
        for name in ("patch", "input"):
            if edits := from_envelope(as_text(fields.get(name))):
                call.edits = edits
                del fields[name]


def image_of(block: Json) -> Image:
    """The picture in an image block."""
    return Image(as_text(block.get("mimeType")) or "image/png", as_text(block.get("data")) or None)


def result_of(session: Session, call: Event | None, update: Json) -> Event:
    """The event for a call's result, with its status, diff, tasks or answers."""
    content, output = objects(update.get("content")), as_dict(update.get("rawOutput"))
    blocks = [as_dict(item.get("content")) for item in content]
    text = "\n".join([as_text(block.get("text")) for block in blocks if "text" in block])
    result = Event("result", text=text or as_text(update.get("rawOutput")) or _said(output))
    result.images = [image_of(block) for block in blocks if block.get("type") == "image"] or None
    if update.get("status") != "completed":
        if "User rejected" in text[:_REFUSAL_WITHIN]:
            result.status = "rejected"
        elif update.get("status") == "cancelled" or text.startswith("User cancelled"):
            result.status = "interrupted"
        else:
            result.status = "error"
    if call is None:
        return result
    if call.tool in SHELLS or output.get("type") == "Bash":
        if output.get("timed_out") is True:
            result.status = result.status or "error"
        note_shell(session, as_text((call.fields or {}).get("command")), result, as_integer(output.get("exit_code")))
    elif result.status:
        pass
    elif diffs := [item for item in content if item.get("type") == "diff" and as_text(item.get("path"))]:
        _take_diffs(call, diffs)
    elif call.tool in ("todo_write", "todowrite"):
        result.fields = _tasks(call.fields or {}, output)
    elif call.tool == "ask_user_question":
        asked = objects((call.fields or {}).get("questions"))
        result.fields = {
            "questions": [question(one.get("question"), one.get("options"), _answer(result.text, one)) for one in asked]
        }
    return result


def _said(output: Json) -> str:
    """The text of a result that has no content. It is in the output, or in the variant that the output wraps."""
    for holder in (output, *objects(list(output.values()))):
        for name in ("output", "stdout", "tool_output_for_prompt", "summary_for_prompt", "content", "text", "message"):
            value = holder.get(name)
            if isinstance(value, str):
                return value
            if isinstance(value, list) and all(type(byte) is int and 0 <= byte < 256 for byte in value):
                return bytes(value).decode(errors="replace")
    return next((value for name, value in output.items() if name != "type" and isinstance(value, str)), "")


def _take_diffs(call: Event, diffs: list[Json]) -> None:
    """Take a call's edits from its result.

    A patch keeps its own hunks: the client's compare the texts by line number, so they show moved lines as changed.
    """
    if call.tool == "apply_patch" and call.edits and len(call.edits) == len(diffs):
        for edit, diff in zip(call.edits, diffs, strict=True):
            edit.path = diff["path"]
            if edit.op == "delete":
                edit.text = as_text(diff.get("oldText"))
    else:
        inputs.prefer_edits(call, list(map(_edit, diffs)))


def _edit(diff: Json) -> Edit:
    path, old, new = diff["path"], as_text(diff.get("oldText")), as_text(diff.get("newText"))
    if not old:
        return Edit(path, "create", new)
    details = objects(as_dict(diff.get("_meta")).get("details"))
    if details and all(as_count(detail.get("old_line")) and as_text(detail.get("old_string")) for detail in details):
        return Edit(path, "update", "\n".join(map(_hunk, details)))
    return replacement(path, old, new)


def _hunk(detail: Json) -> str:
    """One of the places where the text was replaced, with its context and line numbers."""
    prefix = as_text(detail.get("line_prefix"))
    change = replacement("", prefix + detail["old_string"], prefix + as_text(detail.get("new_string")))
    before, after = ([" " + line for line in split_lines(as_text(detail.get(side)))] for side in _CONTEXT)
    lines = [*before, *change.text.split("\n"), *after]
    added, removed = count_lines([change])
    old, new = (max((as_count(detail.get(name)) or detail["old_line"]) - len(before), 1) for name in _STARTS)
    return "\n".join([f"@@ -{old},{len(lines) - added} +{new},{len(lines) - removed} @@", *lines])


def _tasks(fields: Json, output: Json) -> Json:
    """The fields for a to-do call. The output has the whole list. The input may only hold changes to it."""
    wholes = [variant["todos"] for variant in objects(list(output.values())) if "todos" in variant]
    if wholes or not fields.get("merge", any("id" in todo for todo in objects(fields.get("todos")))):
        return task_list(wholes[0] if wholes else fields.get("todos"), "content")
    changes = [
        stated(id=as_text(todo.get("id")), subject=as_text(todo.get("content")), status=as_text(todo.get("status")))
        for todo in objects(fields.get("todos"))
    ]
    return {"tasks": [change for change in changes if change and "id" in change]}


def _answer(text: str, asked: Json) -> str:
    """The answer to one question. Answers come as `"question"="answer", "question"="answer". You can now…`."""
    rest = text.partition(f'"{as_text(asked.get("question"))}"="')[2]
    ends = [
        end
        for mark in ('", "', '". You can now', '" selected preview', '" user notes')
        if (end := rest.find(mark)) >= 0
    ]
    return rest[: min(ends, default=0)]

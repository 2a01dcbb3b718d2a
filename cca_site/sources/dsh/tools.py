"""A tool call's input, and what its result says beyond its text."""

import re

from cca_site.model import Edit, Event, Session
from cca_site.model.edits import replacement
from cca_site.sources import inputs
from cca_site.sources.outcomes import note_shell, question, task_list
from cca_site.sources.thread import as_fields
from cca_site.support.loose import Json, as_dict, as_list, as_text, objects, unwrap, unwrap_object

_EXIT_CODE = re.compile(r"^\[exit code: (-?\d{1,10})\]\s*\Z", re.MULTILINE)
_KILLED = re.compile(r"^\[(?:killed by signal: |timed out after )[^\]\n]+\]\s*\Z", re.MULTILINE)
_STATUS_WITHIN = 200  # characters at the start or end of a result that say how the call ended


def call_of(data: Json) -> Event:
    """The event for a tool call."""
    tool = as_text(data.get("name")) or "unknown"
    call = Event("call", tool=tool, fields=as_fields(unwrap(data.get("arguments"))))
    if tool == "edit":
        inputs.take_edit(call)
    elif tool == "write":
        inputs.take_write(call)
    elif tool == "str_replace_editor" and call.fields:
        _take_editor_change(call, call.fields)
    return call


def _take_editor_change(call: Event, fields: Json) -> None:
    """Move the change that the editor's command makes to the call's edits. Other commands' arguments are ignored."""
    match fields.get("command"):
        case "create":
            inputs.take_write(call, "path", "file_text")
            for edit in call.edits or ():
                edit.op = "create"  # it refuses a file that exists
        case "insert":
            fields["old_str"] = ""
            inputs.take_edit(call, "path", "old_str", "new_str")
        case "str_replace":
            fields["new_str"] = as_text(fields.get("new_str"))  # with none, the old text is removed
            inputs.take_edit(call, "path", "old_str", "new_str")


def status_of(failed: object, data: Json, text: str) -> str | None:
    """A result's status; None for success."""
    if failed is not True:
        return None
    if as_text(as_dict(data.get("error")).get("code")).startswith("ABORTED"):
        return "interrupted"
    return "rejected" if "the user rejected" in text[:_STATUS_WITHIN] else "error"


def complete(session: Session, call: Event, result: Event, meta: Json) -> None:
    """Add what a result tells beyond its text: exit code, diff, tasks or answers."""
    if call.tool in ("bash", "pwsh"):
        tail = max(len(result.text) - _STATUS_WITHIN, 0)
        code = _EXIT_CODE.search(result.text, tail)
        if not result.status and _KILLED.search(result.text, tail):
            result.status = "error"
        note_shell(session, as_text((call.fields or {}).get("command")), result, int(code[1]) if code else None)
    elif result.status:
        pass
    elif call.edits:
        _patch(call, call.edits[0], result, meta)
    elif call.tool == "todo_write":
        result.fields = task_list((call.fields or {}).get("todos"), "content")
    elif call.tool == "ask_user_question":
        answers = {
            as_text(answer.get("id")): list(filter(None, [*as_list(answer.get("selected")), answer.get("custom")]))
            for answer in objects(unwrap_object(result.text).get("answers"))
        }
        asked = objects((call.fields or {}).get("questions"))
        result.fields = {
            "questions": [
                question(one.get("question"), one.get("options"), answers.get(as_text(one.get("id")))) for one in asked
            ]
        }


def _patch(call: Event, edit: Edit, result: Event, meta: Json) -> None:
    """Take a call's edits from its result.

    Each diff is one hunk, as its old and new text with their context. A new file has none.
    """
    edit.path = as_text(meta.get("path")) or edit.path
    if diffs := objects(meta.get("diffs")):
        hunks = [replacement("", _whole(diff.get("oldText")), _whole(diff.get("newText"))).text for diff in diffs]
        inputs.prefer_edits(call, [Edit(edit.path, "update", "\n@@\n".join(hunks))])
    elif edit.op == "write" and (meta.get("operation") == "create" or "\nCreated file\n" in result.text):
        edit.op = "create"
    elif edit.op == "write" and meta.get("diffs") == [] and "\nUpdated file\n" in result.text:
        inputs.prefer_edits(call, [Edit(edit.path, "update")])  # the same text again


def _whole(lines: object) -> str:
    """A hunk's text with its last newline. The client joins the lines, and the last may be empty."""
    return f"{lines}\n" if as_text(lines) else ""

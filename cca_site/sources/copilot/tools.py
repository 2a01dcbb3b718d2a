"""Turns tool calls and their results into events."""

import logging
import re
from pathlib import Path

from cca_site.model import Edit, Event, Image, Session
from cca_site.model.edits import replacement
from cca_site.sources.outcomes import note_shell, question, task_list
from cca_site.sources.patches import from_diff, from_envelope
from cca_site.sources.sqlite import read_only
from cca_site.sources.thread import as_fields
from cca_site.support.errors import CcaError
from cca_site.support.loose import Json, as_dict, as_text, dig, objects, unwrap_object

log = logging.getLogger(__name__)


_EDITORS = ("create", "edit", "str_replace", "insert", "str_replace_editor", "apply_patch")
_IN_EDITS = ("file_text", "old_str", "new_str", "input", "patch")
_SHELLS = ("bash", "powershell", "local_shell", "read_bash", "read_powershell", "write_bash", "write_powershell")
_EXIT = re.compile(r"<[^<>\n]*(?:exited|completed) with exit code (-?\d{1,10})>\s*\Z")
_CHECKBOX = re.compile(r"^[ \t]*[-*] \[(.)\] (.+)", re.MULTILINE)
_EXIT_WITHIN = 200  # characters at the end of an output


def call(request: Json) -> Event:
    """The event for a call, from a message's request or from the start of its execution."""
    tool, given = as_text(request.get("name") or request.get("toolName")), request.get("arguments")
    if request.get("mcpServerName") and request.get("mcpToolName"):
        tool = f"mcp__{as_text(request['mcpServerName'])}__{as_text(request['mcpToolName'])}"
    fields = as_fields(unwrap_object(given) or given)
    if tool == "str_replace_editor" and fields and fields.get("command") == "view":
        tool = "view"
    edits = _intended_edits(fields) if fields and tool in _EDITORS else None
    if edits and fields:
        fields = {name: value for name, value in fields.items() if name not in _IN_EDITS}
    return Event("call", tool=tool, fields=fields or None, edits=edits or None)


def result(session: Session, made: Event | None, data: Json, assets: dict[str, Json]) -> Event:
    """The event for the result of the call `made`, which is None if the log lacks it."""
    outcome, error = as_dict(data.get("result")), as_dict(data.get("error"))
    event = Event("result", text=as_text(outcome.get("content")) or as_text(error.get("message")))
    event.images = images(outcome.get("binaryResultsForLlm"), assets)
    if data.get("success") is False:
        event.status = "rejected" if error.get("code") in ("rejected", "denied") else "error"
    if made is None or event.status:
        return event
    given = made.fields or {}
    if made.edits:
        _take_diff(made.edits, as_text(outcome.get("detailedContent")))
    elif made.tool in _SHELLS:
        ending = _EXIT.search(event.text[-_EXIT_WITHIN:])
        code = int(ending[1]) if ending else as_dict(data.get("shellExecution")).get("exitCode")
        note_shell(session, as_text(given.get("command")), event, code)
    elif made.tool == "update_todo":
        boxes = _CHECKBOX.findall(as_text(given.get("todos")))
        todos = [{"text": text, "status": "completed" if mark in "xX" else "pending"} for mark, text in boxes]
        event.fields = task_list(todos, "text")
    elif made.tool == "ask_user":
        answer = re.sub(r"\AUser (selected|responded): ", "", event.text)
        event.fields = {
            "questions": [question(given.get("question") or given.get("message"), given.get("choices"), answer)]
        }
    return event


def note_todos(session: Session, transcript: str) -> None:
    """Put the final to-do list on the last call that touched it. The client keeps it in a database beside the log."""
    calls = {e.key for e in session.events if e.tool == "sql" and "todos" in as_text(dig(e.fields, "query")).lower()}
    done = [event for event in session.events if event.call in calls and not event.status] if calls else []
    if not done:
        return
    try:
        with read_only(Path(transcript).with_name("session.db")) as database:
            rows = database.execute("SELECT title, replace(status, 'done', 'completed') FROM todos ORDER BY rowid")
            done[-1].fields = task_list([{"title": title, "status": status} for title, status in rows], "title")
    except (CcaError, OSError) as error:
        log.debug("to-dos of %s not read: %s", session.id, error)


def images(items: object, assets: dict[str, Json]) -> list[Image] | None:
    """Pictures among attachments or results. The bytes are inline, or in an earlier record."""
    found = [assets.get(as_text(item.get("assetId")), item) for item in objects(items)]
    pictures = [item for item in found if as_text(item.get("mimeType")).startswith("image/")]
    return [Image(item["mimeType"], as_text(item.get("data")) or None) for item in pictures] or None


def _intended_edits(given: Json) -> list[Edit]:
    path = as_text(given.get("path"))
    if "file_text" in given:
        return [Edit(path, "create", as_text(given["file_text"]))]
    if "old_str" in given or "new_str" in given:
        return [replacement(path, as_text(given.get("old_str")), as_text(given.get("new_str")))]
    return from_envelope(as_text(given.get("input") or given.get("patch")))


def _take_diff(edits: list[Edit], diff: str) -> None:
    """Replace the edits' text with the recorded diff.

    The result's diff has line numbers and deleted text. Its paths have lost their root, so the call's are kept.
    """
    recorded = from_diff(diff)
    for edit in edits:
        path = "/" + edit.path.replace("\\", "/").lstrip("/")
        same = [other for other in recorded if ("/" + other.path.replace("\\", "/")).endswith(path)]
        if len(same) == 1 and same[0].op == edit.op != "create":
            edit.text = same[0].text

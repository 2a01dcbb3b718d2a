"""Tool parts, each of which holds a call and its result."""

import re
from collections import Counter
from pathlib import Path

from cca_site.model import Edit, Event
from cca_site.model.edits import from_unified, replacement
from cca_site.model.totals import count_lines
from cca_site.sources.outcomes import data_image, note_shell, question, restore_output, task_list
from cca_site.sources.patches import from_envelope
from cca_site.sources.thread import Thread, as_fields
from cca_site.support.loose import Json, as_dict, as_text, first_text, objects
from cca_site.support.times import checked

_EDITORS = ("edit", "multiedit", "write", "apply_patch", "patch")
_IN_EDITS = ("oldString", "newString", "content", "patchText", "edits")
_REJECTED = ("The user rejected", "The user dismissed", "The user has specified a rule")
_SPILL = re.compile(r"(?:^|/)(?:(tool_\w+)|(shell/[\w-]+/sh_\w+\.out))\Z")


def add_call(thread: Thread, name: str, part: Json, time: int | None, api: int | None, folder: Path) -> None:
    """Add a tool part's call, and its result if it has ended.

    `name` is the part's id: some providers give every call the same callID.
    """
    state = as_dict(part.get("state"))
    tool, facts, span = as_text(part.get("tool")), as_dict(state.get("metadata")), as_dict(state.get("time"))
    call = Event("call", time=checked(span.get("start")) or time, api=api, tool=tool)
    given = call.fields = as_fields(state.get("input"))
    if given and tool in _EDITORS and (edits := _recorded_edits(given, facts) or _intended_edits(given, facts)):
        call.edits = edits
        call.fields = {key: value for key, value in given.items() if key not in _IN_EDITS} or None
    elif tool in ("task", "subagent"):
        call.agent = first_text(facts, "sessionId", "sessionID") or None
    thread.call(name, call)
    if state.get("status") not in ("completed", "error"):
        return
    result = Event("result", text=as_text(state.get("output") or state.get("error")))
    result.time = checked(span.get("end")) or call.time
    if "outputPath" in facts:
        _restore(result, as_text(facts["outputPath"]), folder, thread.session.problems)
    if state["status"] == "error":
        stopped = facts.get("interrupted") or result.text == "Tool execution aborted"
        rejected = facts.get("rejected") or result.text.removeprefix("Error: ").startswith(_REJECTED)
        if stopped:
            result.status = "interrupted"
        else:
            result.status = "rejected" if rejected else "error"
    elif tool == "invalid":
        result.status = "error"
    elif tool in ("bash", "shell"):
        note_shell(thread.session, as_text(as_dict(given).get("command")), result, facts.get("exit"))
    elif tool == "todowrite":
        result.fields = task_list(as_dict(given).get("todos"), "content")
    elif tool == "question":
        result.fields = _questions(as_dict(given), facts)
    if "attachments" in state:
        urls = (file.get("url") for file in objects(state["attachments"]))
        result.images = [image for url in urls for image in data_image(url)] or None
    thread.result(name, result)
    if tool == "skill" and result.status is None:
        _add_skill(thread, name, first_text(as_dict(given), "name", "id"), result)


def add_typed_command(thread: Thread, name: str, part: Json, time: int | None) -> None:
    """Add a `!` command, which is stored as a call that no model made."""
    state = as_dict(part.get("state"))
    command, output = as_text(as_dict(state.get("input")).get("command")), as_text(state.get("output"))
    thread.add(name, Event("command", text=command, time=time, subtype="shell"))
    if output:
        ended = checked(as_dict(state.get("time")).get("end"))
        thread.add(name, Event("command", text=output, time=ended or time, subtype="output"))


def diff_overwrites(events: list[Event], diffs: list[Json]) -> None:
    """Give each `write` over a file a diff: the turn's net change to that file, if no other call edited it."""
    if not diffs:
        return
    made = [(event, edit) for event in events if event.added is not None for edit in event.edits or ()]
    changes = Counter(edit.path for _, edit in made)
    for call, edit in made:
        if edit.op != "write" or changes[edit.path] > 1:
            continue
        path = "/" + edit.path.replace("\\", "/")
        named = [diff for diff in diffs if path.endswith("/" + as_text(diff.get("file")))]
        exact = _file_edit(edit.path, max(named, key=lambda diff: len(as_text(diff.get("file"))), default={}))
        added = {line[1:] for line in exact.text.split("\n") if line.startswith("+")} if exact else set()
        if exact and added <= set(edit.text.split("\n")):
            call.edits = [exact]
            call.added, call.removed = count_lines(call.edits)


def _restore(result: Event, path: str, folder: Path, problems: dict[str, int]) -> None:
    """Replace a preview with the whole output.

    A long output is spilled to a file, which the client deletes after a while. Only its name is trusted.
    """
    if spill := _SPILL.search(path.replace("\\", "/")):
        restore_output(result, folder / (spill[2] or f"tool-output/{spill[1]}"), problems)


def _file_edit(path: str, change: Json) -> Edit | None:
    if patch := as_text(change.get("patch") or change.get("diff")):
        return from_unified(path, patch)
    if "before" in change:
        return replacement(path, as_text(change["before"]), as_text(change.get("after")))
    return None


def _recorded_edits(given: Json, facts: Json) -> list[Edit]:
    if "content" in given:
        return []
    edits = []
    if "files" in facts:
        written = re.sub(r"(?m)^[ +-]", "", as_text(given.get("patchText")))
        for file in objects(facts["files"]):
            if edit := _file_edit(as_text(file.get("movePath") or file.get("filePath")), file):
                edits.append(_whole(_indented(edit, written), file.get("type")))
        return edits
    written = f"{as_text(given.get('oldString'))}\n{as_text(given.get('newString'))}"
    for step in objects(facts.get("results")) or [facts]:
        change = {"diff": step.get("diff"), **as_dict(step.get("filediff"))}
        if edit := _file_edit(first_text(given, "filePath", "path"), change):
            edits.append(_indented(edit, written))
    return edits


def _indented(edit: Edit, written: str) -> Edit:
    """Restore a diff's indentation.

    The client strips the indentation that all lines of a diff share. The call's own text still has it.
    """
    lines = edit.text.split("\n")
    changed = next((line[1:] for line in reversed(lines) if line[1:].strip() and line[0] not in "@ "), None)
    originals = written.split("\n")
    if not changed or changed in originals:
        return edit
    starts = (line.removesuffix(changed) for line in originals if line.endswith(changed))
    if indent := next((start for start in starts if start.isspace()), None):
        edit.text = "\n".join([line[0] + indent + line[1:] if line[1:] and line[0] != "@" else line for line in lines])
    return edit


def _whole(edit: Edit, kind: object) -> Edit:
    if kind not in ("add", "delete"):
        return edit
    text = "".join([line[1:] + "\n" for line in edit.text.split("\n") if line.startswith(("+", "-"))])
    return Edit(edit.path, "create" if kind == "add" else "delete", text)


def _intended_edits(given: Json, facts: Json) -> list[Edit]:
    if "patchText" in given:
        return from_envelope(as_text(given["patchText"]))
    path = first_text(given, "filePath", "path")
    if "content" in given:
        return [Edit(path, "create" if facts.get("exists") is False else "write", as_text(given["content"]))]
    steps = [step for step in objects(given.get("edits")) or [given] if "newString" in step]
    return [replacement(path, as_text(step.get("oldString")), as_text(step["newString"])) for step in steps]


def _questions(given: Json, facts: Json) -> Json:
    answers = facts.get("answers")
    replies = iter(answers if isinstance(answers, list) else ())
    asked = objects(given.get("questions"))
    return {"questions": [question(item.get("question"), item.get("options"), next(replies, None)) for item in asked]}


def _add_skill(thread: Thread, name: str, skill: str, result: Event) -> None:
    body = re.sub(r"\A<skill_content[^>]*>\n|\n</skill_content>\Z", "", result.text)
    result.text = f"Loaded skill: {skill}"
    thread.add(name, Event("skill", text=body, time=result.time, call=result.call, fields={"name": skill}))
    thread.offer("skill", skill)

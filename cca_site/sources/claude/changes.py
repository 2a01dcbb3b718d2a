"""The file changes that Edit, MultiEdit, Write and NotebookEdit make."""

from typing import Any

from cca_site.model import Edit, Event
from cca_site.model.edits import from_hunks, replacement
from cca_site.sources.claude.records import Hunk, Outcome
from cca_site.support.loose import as_dict, as_list, as_text

TOOLS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})


def take_edits(call: Event, outcome: Outcome | None, answer: str) -> None:
    """Move a call's change from its input to its edits. The client's own patch is exact, so it is preferred."""
    fields = call.fields or {}
    path = as_text(fields.get("file_path") or fields.get("notebook_path"))
    if not path:
        return
    patch = outcome.structured_patch if outcome else None
    if call.tool == "NotebookEdit":
        # Deleting a cell needs a `new_source` too, which is ignored.
        if fields.get("edit_mode") != "delete" and (source := _take(fields, "new_source")):
            call.edits = [replacement(path, "", source)]
    elif call.tool == "Write":
        if patch is not None and outcome is not None and outcome.type == "update":
            call.edits = [_from_patch(path, patch)]  # the whole new text stays in the input
        elif isinstance(fields.get("content"), str):
            created = outcome.type == "create" if outcome else answer.startswith("File created")
            call.edits = [Edit(path, "create" if created else "write", fields.pop("content"))]
    else:
        parts = as_list(fields.pop("edits")) if isinstance(fields.get("edits"), list) else [fields]
        pairs = [(_take(part, "old_string"), _take(part, "new_string")) for part in map(as_dict, parts)]
        edits = [_from_patch(path, patch)] if patch else [replacement(path, *pair) for pair in pairs if any(pair)]
        call.edits = edits or None


def _take(fields: dict[str, Any], name: str) -> str:
    return as_text(fields.pop(name)) if isinstance(fields.get(name), str) else ""


def _from_patch(path: str, patch: list[Hunk]) -> Edit:
    lines = []
    for hunk in patch:
        numbers = (hunk.old_start, hunk.old_lines, hunk.new_start, hunk.new_lines)
        lines.append("@@" if None in numbers else "@@ -{},{} +{},{} @@".format(*numbers))
        lines += hunk.lines
    return from_hunks(path, "\n".join(lines))

"""The edit that a call made, from the most exact form that Cursor kept."""

from collections.abc import Callable, Iterator
from typing import Any

from cca_site.model import Edit
from cca_site.model.edits import replacement, split_lines
from cca_site.sources.patches import from_patch
from cca_site.support.loose import as_count, as_text, dig, first_text, objects

WRITES = frozenset({"Write", "write", "create_file"})
DELETES = frozenset({"Delete", "delete_file"})
EDITS = frozenset(
    {"StrReplace", "Edit", "MultiEdit", "ApplyPatch", "edit_file_v2", "edit_file", "apply_patch", "search_replace"}
)
TOOLS = WRITES | DELETES | EDITS
# Arguments that an edit holds in full.
BULK = (
    "old_string",
    "new_string",
    "oldString",
    "newString",
    "contents",
    "content",
    "patch",
    "edits",
    "input",
    "streamingContent",
)
_EMPTY = "composer.content.e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
_CONTEXT = 3  # unchanged lines around a change
_MARKS = {"added": "+", "removed": "-"}


def path_of(given: dict[str, Any]) -> str:
    """The file that a call's arguments name."""
    return first_text(given, "relativeWorkspacePath", "path", "file_path", "target_file", "targetFile", "filePath")


def requested(tool: str, given: dict[str, Any]) -> list[Edit]:
    """What a call's arguments ask for."""
    path = path_of(given)
    if edits := from_patch(first_text(given, "patch", "input")):
        return edits
    if not path:
        return []
    if tool in DELETES:
        return [Edit(path, "delete")]
    if tool in WRITES or "contents" in given:
        return [Edit(path, "write", first_text(given, "contents", "content"))]
    pairs = (
        (first_text(item, "old_string", "oldString"), first_text(item, "new_string", "newString"))
        for item in objects(given.get("edits")) or [given]
    )
    return [replacement(path, old, new) for old, new in pairs if old or new]


def recorded(
    path: str, result: dict[str, Any], extra: dict[str, Any], fetch: Callable[[str], bytes | None]
) -> list[Edit]:
    """What the editor says was changed. `fetch` gives a whole file by its key."""
    before_key, after_key = as_text(result.get("beforeContentId")), as_text(result.get("afterContentId"))
    if lines := objects(dig(extra, "precomputedDiff", "lines")):
        return [_from_lines(path, lines, before_key)]
    if after_key.startswith("composer.content."):
        before = fetch(before_key) if before_key.startswith("composer.content.") and before_key != _EMPTY else None
        after = b"" if after_key == _EMPTY else fetch(after_key)
        if after is not None and before_key in ("", _EMPTY):
            return [Edit(path, "create" if before_key else "write", after.decode(errors="replace"))]
        if after is not None and before is not None:
            whole = replacement(path, before.decode(errors="replace"), after.decode(errors="replace"))
            return [Edit(path, "update", "\n".join(_near_changes(1, 1, split_lines(whole.text))))]
    if chunks := objects(dig(result, "diff", "chunks")):
        return [Edit(path, "update", "\n".join(line for chunk in chunks for line in _from_chunk(chunk)))]
    return []


def _from_lines(path: str, lines: list[dict[str, Any]], before_key: str) -> Edit:
    """The edit in a `precomputedDiff`, which lists lines with their old and new numbers."""
    marked = [_MARKS.get(as_text(line.get("type")), " ") + as_text(line.get("content")) for line in lines]
    # A new file's diff opens by removing the one empty line of an empty editor.
    opens_empty = marked[0] == "-" and as_count(lines[0].get("originalLineNumber")) <= 1
    added = marked[1:] if opens_empty else marked
    is_new = before_key == _EMPTY or (opens_empty and not before_key and all(line[0] == "+" for line in added))
    if is_new:
        return Edit(path, "create", "".join([f"{line[1:]}\n" for line in marked if line[0] == "+"]))
    hunks: list[tuple[int, int, list[str]]] = []
    old = new = 0  # the numbers of the next lines
    for line, text in zip(lines, marked, strict=True):
        before = 0 if text[0] == "+" else as_count(line.get("originalLineNumber"))
        after = 0 if text[0] == "-" else as_count(line.get("modifiedLineNumber"))
        skipped = 0
        if before:
            skipped = before - old
        elif after:
            skipped = after - new
        if skipped or not hunks:
            old, new = before or old + skipped, after or new + skipped
            hunks.append((old, new, []))
        hunks[-1][2].append(text)
        if text[0] != "+":
            old += 1
        if text[0] != "-":
            new += 1
    return Edit(path, "update", "\n".join(line for hunk in hunks for line in _near_changes(*hunk)))


def _from_chunk(chunk: dict[str, Any]) -> list[str]:
    lines = split_lines(as_text(chunk.get("diffString")))
    text_at = 2 if all(line[1:2] in ("", " ") for line in lines) else 1  # a space may follow each mark
    lines = [(line[0] if line[:1] in ("+", "-") else " ") + line[text_at:] for line in lines if line[:2] != "@@"]
    return _hunk(as_count(chunk.get("oldStart")), as_count(chunk.get("newStart")), lines)


def _near_changes(old: int, new: int, lines: list[str]) -> Iterator[str]:
    """Hunks for a run of diff lines that starts at these numbers and may span a whole file."""
    spans: list[list[int]] = []
    for index in [index for index, line in enumerate(lines) if line[0] != " "]:
        if not spans or index - _CONTEXT > spans[-1][1]:
            spans.append([max(index - _CONTEXT, 0), 0])
        spans[-1][1] = index + 1 + _CONTEXT
    at = 0
    for start, end in spans:
        marks = [line[0] for line in lines[at:start]]
        old, new, at = old and old + len(marks) - marks.count("+"), new and new + len(marks) - marks.count("-"), start
        yield from _hunk(old, new, lines[start:end])


def _hunk(old: int, new: int, lines: list[str]) -> list[str]:
    if old < 1 or new < 1:
        return ["@@", *lines]
    before, after = (sum(line[0] != mark for line in lines) for mark in "+-")
    # A side with no lines is numbered by the line before it.
    old_start, new_start = old if before else old - 1, new if after else new - 1
    return [f"@@ -{old_start},{before} +{new_start},{after} @@", *lines]

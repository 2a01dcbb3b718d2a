"""Patches that may change several files: `*** Begin Patch` envelopes and unified diffs."""

import re
from codecs import escape_decode

from cca_site.model import Edit
from cca_site.model.edits import split_lines
from cca_site.model.facts import shell

_SECTION = re.compile(r"[ \t]*\*\*\* (Add|Update|Delete) File: *+(.*\S)")
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_OPS = {"Add": "create", "Update": "update", "Delete": "delete"}
_NO_FILE = "/dev/null"
_NOT_APPLYING = frozenset({"--check", "--dry-run", "--stat", "--reverse", "-R"})


def from_patch(text: str) -> list[Edit]:
    """The edits in a patch of either form; none if it is neither."""
    enveloped = text.startswith("*** ") or re.search(r"^(?![ +-]).*\*\*\* Begin Patch", text, re.MULTILINE)
    return from_envelope(text) if enveloped else from_diff(text) or from_envelope(text)


def from_step(step: shell.Step, piped: str = "") -> list[Edit]:
    """The edits of a shell step that applies a patch which it is given as text, with paths from where it ran."""
    git = shell.git_command(step)
    if step.words[0] in ("apply_patch", "applypatch"):
        edits = from_envelope(step.document or piped or step.words[-1])
    elif step.words[0] == "patch" or (git and git.words[0] == "apply"):
        edits = [] if _NOT_APPLYING.intersection(step.words) else from_diff(step.document or piped)
    else:
        return []
    for edit in edits:
        edit.path = shell.join((git or step).folder, edit.path)
    return edits


def from_envelope(text: str) -> list[Edit]:
    """The edits in a `*** Begin Patch` block. A moved file is an update under its new name."""
    sections: list[tuple[Edit, list[str]]] = []
    for line in split_lines(text.replace("\r\n", "\n")):
        in_hunk = bool(sections) and sections[-1][0].op == "update" and line.startswith(" ")
        if not in_hunk and (start := _SECTION.match(line)):
            sections.append((Edit(start[2], _OPS[start[1]]), []))
        elif not sections:
            continue
        elif line.startswith("*** End Patch"):
            break
        elif line.startswith("*** Move to:"):
            sections[-1][0].path = line.partition(":")[2].strip()
        elif not line or line.startswith((" ", "+", "-", "@@")):
            sections[-1][1].append(line or " ")
    return [_filled(edit, lines) for edit, lines in sections]


def from_diff(text: str) -> list[Edit]:
    """The edits in a unified diff of any number of files. Files with no hunk, such as binary ones, are left out."""
    sections: list[tuple[Edit, list[str]]] = []
    lines = split_lines(text)
    old = new = 0  # lines that the hunk still owes; until then, `--- x` is a removed line and no header
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        mark = line[:1]
        if (old > 0 or new > 0) and mark in " +-":
            if mark != "+":
                old -= 1
            if mark != "-":
                new -= 1
            sections[-1][1].append(line or " ")
        elif line.startswith("--- ") and following.startswith("+++ "):
            sections.append((_header(_name(line), _name(following)), []))
        elif sections and line.startswith("@@"):
            hunk = _HUNK.match(line)
            old, new = (int(hunk[1] or 1), int(hunk[2] or 1)) if hunk else (0, 0)
            sections[-1][1].append(line)
        elif mark in (" ", "+", "-") and sections and sections[-1][1] and line != "-- ":  # a miscounted hunk
            sections[-1][1].append(line)
        elif mark != "\\":
            old = new = 0
    return [_filled(edit, body) for edit, body in sections if body]


def _name(header: str) -> str:
    name = header[4:].partition("\t")[0].rstrip("\r")
    if re.fullmatch(r'"(?:[^\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})*"', name):  # git's quoting
        return escape_decode(name[1:-1].encode())[0].decode(errors="replace")
    return name


def _header(old: str, new: str) -> Edit:
    if old.removeprefix("a") == _NO_FILE:
        return Edit(new.removeprefix("b/"), "create")
    if new.removeprefix("b") == _NO_FILE:
        return Edit(old.removeprefix("a/"), "delete")
    return Edit(new.removeprefix("b/") if old.startswith("a/") else new, "update")


def _filled(edit: Edit, lines: list[str]) -> Edit:
    if edit.op == "update":
        edit.text = "\n".join(lines)
    else:
        mark = "+" if edit.op == "create" else "-"
        edit.text = "".join([line[1:] + "\n" for line in lines if line[0] == mark])
    return edit

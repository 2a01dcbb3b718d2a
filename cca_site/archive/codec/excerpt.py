"""Reads the calls that edited one file out of an archive file, without parsing the rest of it."""

import re

from cca_site.archive.codec import reader
from cca_site.archive.codec.escapes import MARKER, escape
from cca_site.archive.codec.schema import DATA_START
from cca_site.model import Session

_CALL = re.compile(rb"call (\d{1,9}) -->")
_PATH = rb" file:(?: `|\n`{3,}text\n)([^\n]*)"
_LABELLED_PATH = re.compile(_PATH)
_EDIT_LABEL = re.compile(rb"^- (?:create|write|update|delete)%b\Z" % _PATH, re.MULTILINE)
_LONGEST_PATH = 5000  # bytes searched backwards from a file's name for the start of its line


def edited_paths(data: bytes) -> bytes:
    """The paths that a file's calls may have edited, as they are written there."""
    return b"\n".join(set(_LABELLED_PATH.findall(reader.normalize(data))))


def naming(names: list[str]) -> re.Pattern[bytes]:
    """A pattern that a file's `edited_paths` hold if `calls_editing` may find a call in it for these names."""
    return re.compile(b"|".join(re.escape(escape(name)) for name in names))


def calls_editing(data: bytes, names: list[str]) -> Session | None:
    """A thread with only the calls that may have edited a file with one of these names; None if there are none."""
    calls: dict[int, bytes] = {}
    for name in names:
        needle = escape(name)
        if needle in data:
            data = reader.normalize(data)
            calls |= _calls(data, needle)
    rows_start = data.rfind(DATA_START) if calls else -1
    if rows_start < 0:
        return None
    rows, position = [], rows_start
    for number in sorted(calls):
        if (found := data.find(b'\n{"n":%d,' % number, position)) >= 0:
            position = data.find(b"\n", found + 1)
            rows.append(data[found:position])
    front = data[: data.find(MARKER)]
    document = reader.parse(b"".join([front, *calls.values(), b"\n", DATA_START, *rows, b"\n-->\n"]))
    return document.thread if document else None


def _calls(data: bytes, name: bytes) -> dict[int, bytes]:
    """Each call, by its number, in which the name is on a line that starts an edit."""
    calls = {}
    position = 0
    while (position := data.find(name, position)) >= 0:
        line = data.rfind(b"\n", max(position - _LONGEST_PATH, 0), position)
        if line > 0 and data.endswith(b"`text", 0, line):  # a long path is in a fence, under its label
            line = data.rfind(b"\n", 0, data.rfind(b"\n", 0, line))
        if line > 0 and _EDIT_LABEL.match(data, line + 1, position):
            start, end = data.rfind(MARKER, 0, position), data.find(MARKER, position)
            if end > 0 and (heading := _CALL.match(data, start + len(MARKER))):
                calls[int(heading[1])] = data[start:end]
                position = end
        position += 1
    return calls

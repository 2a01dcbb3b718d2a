"""Parses a Markdown file into one thread. Damage costs only the event or the row that has it."""

import re
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from itertools import pairwise
from typing import Protocol

from msgspec import Struct

from cca_site.archive.codec import blocks, front
from cca_site.archive.codec.escapes import MARKER
from cca_site.archive.codec.rows import RowReader
from cca_site.model import KINDS, Event, Session, Summary, Usage
from cca_site.model.facts import titles
from cca_site.model.revision import is_machine_made
from cca_site.support.jsonl import note

_MESSAGE = re.compile(re.escape(MARKER) + rb"(prompt|command|teammate) ")
# Any marker. If it is that of a sound heading, also the event's kind and number, and the rest of the line.
_HEADING = re.compile(rb"%s(?:([a-z_]{1,40}) (\d{1,9}) -->(?:(?!%s).)*)?" % (MARKER, MARKER))
_DATA = b"\n" + MARKER + b"data "
_KINDS = {kind.encode(): kind for kind in KINDS}


class Document(Struct):
    """A thread, and what a merge must know about the state of its file."""

    thread: Session
    order: int = 0
    aligned: bool = True  # every event has its row, and so its key
    gaps: dict[str, int] = {}  # how many events were deleted, rows and all, after the event with this key


class Sharing(Protocol):
    """Swaps each event and request, as soon as it is read, for an equal one that takes less memory."""

    def event(self, event: Event) -> Event: ...

    def request(self, request: Usage) -> Usage: ...


def normalize(data: bytes) -> bytes:
    """Undo what editors and git do to a text file."""
    data = data.removeprefix(BOM_UTF8)
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def parse(data: bytes, sharing: Sharing | None = None) -> Document | None:
    """Parse a whole file.

    None if the file is not in this format. Raises CcaError, without the file's name, if its front matter is bad.
    """
    data = normalize(data)
    found = front.split(data)
    if found is None:
        return None
    head, start = found
    thread = Session(**front.header(head), setup=head.setup, context=head.context)
    end = data.rfind(_DATA, start - 1)
    has_rows = end >= 0
    if not has_rows:
        note(thread.problems, "missing data blocks")
        data, end = data + _DATA, len(data)
    elif data.rfind(b"\n-->", end) < 0:
        note(thread.problems, "data blocks that were cut short")
    events: dict[int, Event] = {}  # by number
    rows = RowReader(data, end + 1, thread, events)
    rows.add_requests(sharing.request if sharing else None)
    for kind, number, body in _sections(data, start, end + 1, events):
        event = rows.take(number)
        event.kind = kind
        blocks.read(body, event)
        events[number] = sharing.event(event) if sharing else event
    gaps = rows.finish()
    document = Document(thread, head.order, has_rows and not rows.has_lost_keys, gaps)
    if not document.aligned:
        thread.unrecorded = sorted({*thread.unrecorded, "edits", "errors"})
    return document


def summary(data: bytes, path: str, *, whole: bool = True) -> Summary | None:
    """The index row in a file or in its start; it lacks a title if the start holds none."""
    data = normalize(data)
    found = front.split(data)
    if found is None:
        return None
    row = front.summary(found[0], path)
    row.title = row.title or titles.choose(_messages(data, found[1]), complete=whole)
    return row


def _messages(data: bytes, start: int) -> Iterator[Event]:
    """The prompts, commands and teammates' messages that are whole in `data`, without their rows."""
    for heading in _MESSAGE.finditer(data, start):
        end = data.find(MARKER, heading.end())
        if end < 0:
            return
        event = Event(heading[1].decode())
        blocks.read(data[heading.end() : end].partition(b"\n")[2].rpartition(b"\n")[0], event)
        if not is_machine_made(event.text):
            yield event


def _sections(data: bytes, start: int, end: int, taken: Container[int]) -> Iterator[tuple[str, int, bytes]]:
    """Each event's kind, number and body, up to the marker at `end`.

    What follows a broken heading, or one whose number is already `taken`, joins the event before it.
    """
    kind, number = "", None
    parts: list[bytes] = []
    for heading, following in pairwise(_HEADING.finditer(data, start, end + len(MARKER))):
        name, digits = heading.groups()
        if name and (found := int(digits)) != number and found not in taken:
            if number is not None:
                yield kind, number, b"\n".join(parts)
            kind, number, parts = _KINDS.get(name) or name.decode(), found, []
            begin = heading.end()
        else:
            begin = heading.start() + len(MARKER)
        # The last line holds the next heading's decoration.
        parts.append(data[begin : data.rfind(b"\n", 0, following.start())])
    if number is not None:
        yield kind, number, b"\n".join(parts)

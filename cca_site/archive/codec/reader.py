"""Parses a Markdown file into one thread. Damage costs only the event or the row that has it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec
from msgspec import Struct

from cca_site.archive.codec import blocks, front
from cca_site.archive.codec.escapes import MARKER
from cca_site.archive.codec.schema import EventRow, RequestRow
from cca_site.model import KINDS, Event, Session, Summary, Usage
from cca_site.model.facts import titles
from cca_site.model.revision import is_machine_made
from cca_site.support import times
from cca_site.support.jsonl import BAD_JSON, note

T = TypeVar("T")
_MESSAGE = re.compile(re.escape(MARKER) + rb"(prompt|command|teammate) ")
_HEADING = re.compile(rb"([a-z_]{1,40}) (\d{1,9}) -->[^\n]*")
_DATA = b"\n" + MARKER + b"data "
_REQUEST_ROW = re.compile(rb'(\n\{"api"[^\n]*)')
_KINDS = {kind.encode(): kind for kind in KINDS}
_event_rows = msgspec.json.Decoder(EventRow)
_request_rows = msgspec.json.Decoder(RequestRow)


class Document(Struct):
    """A thread, and what a merge must know about the state of its file."""

    thread: Session
    order: int = 0
    aligned: bool = True  # every event has its row, and so its key
    gaps: dict[str, int] = {}  # how many events were deleted, rows and all, after the event with this key


def normalize(data: bytes) -> bytes:
    """Undo what editors and git do to a text file."""
    data = data.removeprefix(BOM_UTF8)
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def parse(data: bytes) -> Document | None:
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
    document = Document(thread, head.order, aligned=end >= 0)
    requests, rows = _rows(data[end + 1 :] if end >= 0 else b"", thread.problems)
    pieces = (data[start : end + 1] if end >= 0 else data[start:] + b"\n").split(MARKER)
    _add_events(document, requests, rows, _bodies(pieces))
    if end < 0:
        note(thread.problems, "missing data blocks")
    elif data.rfind(b"\n-->", end) < 0:
        note(thread.problems, "data blocks that were cut short")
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


def _rows(block: bytes, problems: dict[str, int]) -> tuple[list[RequestRow], dict[int, EventRow]]:
    parts = _REQUEST_ROW.split(block.partition(b"\n-->")[0])
    parts[0] = parts[0].partition(b"\n")[2]  # after the block's own first line
    requests, events = b"".join(parts[1::2]), b"".join(parts[::2])
    del parts
    return _decode(requests, _request_rows, problems), {row.n: row for row in _decode(events, _event_rows, problems)}


def _decode(lines: bytes, decoder: "msgspec.json.Decoder[T]", problems: dict[str, int]) -> list[T]:
    """Decode the rows all at once or, if any is damaged, one by one."""
    with suppress(*BAD_JSON):  # the damaged rows are counted below
        return decoder.decode_lines(lines)
    rows = []
    for line in filter(None, lines.split(b"\n")):
        try:
            rows.append(decoder.decode(line))
        except BAD_JSON:
            note(problems, "damaged data rows")
    return rows


def _bodies(pieces: list[bytes]) -> dict[int, tuple[str, bytes]]:
    """Each event's kind and body, by its number. A heading that was copied or broken joins the event before it.

    It empties `pieces` as it goes, as `_add_events` does the bodies, so that a long session's text is held only
    once.
    """
    bodies: dict[int, tuple[str, bytes]] = {}
    strays: dict[int, list[bytes]] = {}
    number = 0
    for index in range(1, len(pieces)):
        piece, pieces[index] = pieces[index], b""
        match = _HEADING.match(piece)
        end = piece.rfind(b"\n")  # what follows is the next heading's decoration
        if match and (found := int(match[2])) not in bodies:
            number = found
            bodies[number] = (_KINDS.get(match[1]) or match[1].decode(), piece[match.end() : end])
        elif bodies:
            strays.setdefault(number, []).append(piece[:end])
    for number, pieces in strays.items():
        bodies[number] = (bodies[number][0], b"\n".join([bodies[number][1], *pieces]))
    return bodies


def _add_events(
    document: Document, requests: list[RequestRow], rows: dict[int, EventRow], bodies: dict[int, tuple[str, bytes]]
) -> None:
    """Give the thread its requests, and its events from their rows and bodies."""
    thread = document.thread
    start = thread.started or 0
    thread.requests = [_request(row, start) for row in requests]
    indexes: dict[int | None, int] = {row.api: index for index, row in enumerate(requests)}
    written = rows.pop(0, EventRow()).events
    events: dict[int | None, Event] = {}
    last_number, last_key = 0, ""
    for number in sorted(bodies.keys() | rows.keys()):
        row = rows.get(number) or EventRow()
        kind, body = bodies.pop(number) if number in bodies else (row.kind or "system", b"")
        key = row.k
        if not key.isalnum():
            document.aligned, key = False, f"n{number}"
        time = None if row.t is None else start + row.t
        call = events.get(row.call)
        event = events[number] = Event(
            kind,
            key,
            time=time if time and 0 < time <= times.LATEST else None,
            line=row.line,
            api=indexes.get(row.api),
            tool=call.tool if call is not None and kind == "result" and row.tool is None else row.tool,
            call=None if call is None else call.key,
            added=row.added,
            removed=row.removed,
            status=row.status,
            chars=row.chars,
            mode=row.mode,
            branch=row.branch,
            agent=row.agent,
            abandoned=row.abandoned,
            subtype=row.subtype,
            level=row.level,
            edited=row.edited,
        )
        if call is None and row.call in rows:  # an answer that was recorded before its call
            event.call = rows[row.call].k
            event.tool = row.tool or (rows[row.call].tool if kind == "result" else None)
        blocks.read(body, event)
        if number > last_number + 1:
            document.gaps[last_key] = number - last_number - 1
        last_number, last_key = number, key
    thread.events = list(events.values())
    if written > last_number:
        document.gaps[last_key] = written - last_number


def _request(row: RequestRow, start: int) -> Usage:
    time = None if row.t is None else times.checked(start + row.t)
    counts = (row.input, row.output, row.cache_read, row.cache_write, row.cache_write_1h)
    billing = (row.side, row.provider, row.variant, row.searches, row.calls)
    return Usage(row.model, *counts, time, row.branch, row.k, *billing, estimated_output=row.estimated_output)

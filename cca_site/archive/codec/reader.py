"""Parses a Markdown file into one thread. Damage costs only the event or the row that has it."""

import re
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Protocol, TypeVar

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
# Any marker. If it is that of a sound heading, also the event's kind and number, and the rest of the line.
_HEADING = re.compile(rb"%s(?:([a-z_]{1,40}) (\d{1,9}) -->(?:(?!%s).)*)?" % (MARKER, MARKER))
_DATA = b"\n" + MARKER + b"data "
_REQUEST_ROW = re.compile(rb'\n\{"api".*')
_BATCH = 1 << 16  # bytes of rows that are decoded at once
_KINDS = {kind.encode(): kind for kind in KINDS}
_event_rows = msgspec.json.Decoder(EventRow)
_request_rows = msgspec.json.Decoder(RequestRow)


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
    document = Document(thread, head.order, aligned=end >= 0)
    if end < 0:
        note(thread.problems, "missing data blocks")
        data, end = data + _DATA, len(data)
    elif data.rfind(b"\n-->", end) < 0:
        note(thread.problems, "data blocks that were cut short")
    events: dict[int, Event] = {}  # by number
    rows = _Rows(data, end + 1, document, events)
    rows.add_requests(sharing)
    for kind, number, body in _sections(data, start, end + 1, events):
        event = rows.take(number)
        event.kind = kind
        blocks.read(body, event)
        events[number] = sharing.event(event) if sharing else event
    rows.finish()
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


class _Rows:
    """Reads the data block at `start`, no further than it must: a long session's rows take much memory.

    Each event's row becomes an event with no content yet. The caller takes it, fills it, and puts it into `taken`.
    """

    def __init__(self, data: bytes, start: int, document: Document, taken: dict[int, Event]) -> None:
        self._document, self._taken = document, taken
        self._request_batches, self._event_batches = _batches(data, start), _batches(data, start)
        self._request_indexes: dict[int | None, int] = {}  # by number
        self._waiting: dict[int, Event] = {}  # by number, until they are taken
        self._unlinked: dict[int, int] = {}  # for an answer whose call has no earlier row, the call's number
        self._written = 0  # how many events the file had when it was written

    def add_requests(self, sharing: Sharing | None) -> None:
        """Give the thread its requests. This comes first, since events refer to them."""
        thread = self._document.thread
        for batch in self._request_batches:
            for row in _decode(b"".join(_REQUEST_ROW.findall(batch)), _request_rows, thread.problems):
                request = _request(row, thread.started or 0)
                self._request_indexes[row.api] = len(thread.requests)
                thread.requests.append(sharing.request(request) if sharing else request)

    def take(self, number: int) -> Event:
        """The event with this number, which is a blank one if its row is lost."""
        while number not in self._waiting:
            if not self._read_batch():
                return Event("", self._lost_key(number))
        return self._waiting.pop(number)

    def finish(self) -> None:
        """Give the thread the events that were taken and those that have only a row, and note the gaps."""
        events = self._taken
        while self._read_batch():
            pass
        for number, event in self._waiting.items():
            events.setdefault(number, event)
        for number, call_number in self._unlinked.items():
            if call := events.get(call_number):
                answer = events[number]
                answer.call = call.key
                answer.tool = answer.tool or (call.tool if answer.kind == "result" else None)
        numbers = sorted(events)
        self._document.thread.events = [events[number] for number in numbers]
        for before, after in pairwise([0, *numbers, self._written + 1]):
            if after > before + 1:
                self._document.gaps[events[before].key if before in events else ""] = after - before - 1

    def _read_batch(self) -> bool:
        """Let some more events wait to be taken. False if there are no more rows."""
        batch, thread = next(self._event_batches, None), self._document.thread
        if batch is None:
            return False
        waiting, taken, indexes, start = self._waiting, self._taken, self._request_indexes, thread.started or 0
        for row in _decode(_REQUEST_ROW.sub(b"", batch), _event_rows, thread.problems):
            if not row.n:
                self._written = row.events
                continue
            key = row.k if row.k.isalnum() else self._lost_key(row.n)
            time = None if row.t is None or not 0 < start + row.t <= times.LATEST else start + row.t
            tool, call_key = row.tool, None
            if row.call is not None:
                if call := waiting.get(row.call) or taken.get(row.call):
                    call_key = call.key
                    if tool is None and row.kind == "result":
                        tool = call.tool
                else:
                    self._unlinked[row.n] = row.call
            waiting[row.n] = Event(
                row.kind or "system",
                key,
                "",
                time,
                row.line,
                indexes.get(row.api),
                tool,
                call_key,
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
        return True

    def _lost_key(self, number: int) -> str:
        """A key for an event that has lost its own. No merge can rely on it."""
        self._document.aligned = False
        return f"n{number}"


def _batches(data: bytes, start: int) -> Iterator[bytes]:
    """The rows of the data block at `start`, some at a time. Each row follows a line end."""
    end = data.find(b"\n-->", start)
    end = len(data) if end < 0 else end
    position = data.find(b"\n", start)
    while 0 <= position < end:
        cut = data.find(b"\n", position + _BATCH, end)
        yield data[position : end if cut < 0 else cut]
        position = cut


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


def _request(row: RequestRow, start: int) -> Usage:
    time = None if row.t is None else times.checked(start + row.t)
    return Usage(
        row.model,
        row.input,
        row.output,
        row.cache_read,
        row.cache_write,
        row.cache_write_1h,
        time,
        row.branch,
        row.k,
        row.side,
        row.provider,
        row.variant,
        row.searches,
        row.calls,
        row.estimated_output,
    )

"""Reads a file's data block, which has a row of JSON for each event and each request."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import TypeVar

import msgspec

from cca_site.archive.codec.schema import EventRow, RequestRow
from cca_site.model import Event, Session, Usage
from cca_site.support import times
from cca_site.support.jsonl import BAD_JSON, note

T = TypeVar("T")
_REQUEST_ROW = re.compile(rb'\n\{"api".*')
_BATCH = 1 << 16  # bytes of rows that are decoded at once
_event_rows = msgspec.json.Decoder(EventRow)
_request_rows = msgspec.json.Decoder(RequestRow)


class RowReader:
    """Reads the data block at `start`, no further than it must: a long session's rows take much memory.

    Each event's row becomes an event with no content yet. The caller takes it, fills it, and puts it into `taken`.
    """

    def __init__(self, data: bytes, start: int, thread: Session, taken: dict[int, Event]) -> None:
        self.has_lost_keys = False  # an event has no row, or its row has no key
        self._thread, self._taken = thread, taken
        self._request_batches, self._event_batches = _batches(data, start), _batches(data, start)
        self._request_indexes: dict[int | None, int] = {}  # by number
        self._waiting: dict[int, Event] = {}  # by number, until they are taken
        self._unlinked: dict[int, int] = {}  # for an answer whose call has no earlier row, the call's number
        self._written = 0  # how many events the file had when it was written

    def add_requests(self, swap: Callable[[Usage], Usage] | None) -> None:
        """Give the thread its requests, each after `swap`. This comes first, since events refer to them."""
        thread = self._thread
        for batch in self._request_batches:
            for row in _decode(b"".join(_REQUEST_ROW.findall(batch)), _request_rows, thread.problems):
                request = _request(row, thread.started or 0)
                self._request_indexes[row.api] = len(thread.requests)
                thread.requests.append(swap(request) if swap else request)

    def take(self, number: int) -> Event:
        """The event with this number, which is a blank one if its row is lost."""
        while number not in self._waiting:
            if not self._read_batch():
                return Event("", self._lost_key(number))
        return self._waiting.pop(number)

    def finish(self) -> dict[str, int]:
        """Give the thread the events that were taken and those that have only a row. Returns `Document.gaps`."""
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
        self._thread.events = [events[number] for number in numbers]
        gaps = {}
        for before, after in pairwise([0, *numbers, self._written + 1]):
            if after > before + 1:
                gaps[events[before].key if before in events else ""] = after - before - 1
        return gaps

    def _read_batch(self) -> bool:
        """Let some more events wait to be taken. False if there are no more rows."""
        batch, thread = next(self._event_batches, None), self._thread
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
        self.has_lost_keys = True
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
    """Decode the rows all at once or, if any is damaged, line by line. Either way, a line may hold several."""
    with suppress(*BAD_JSON):  # the damaged rows are counted below
        return decoder.decode_lines(lines)
    rows = []
    for line in lines.split(b"\n"):
        try:
            rows += decoder.decode_lines(line)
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

"""Writes one thread as a Markdown file. The bytes depend on nothing but the thread."""

import re
from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO
from itertools import islice

import msgspec

from cca_site.archive.codec import blocks, front
from cca_site.archive.codec.escapes import escape_json
from cca_site.archive.codec.schema import DATA_START, EventRow, RequestRow
from cca_site.model import Session, Usage

_HEADINGS = {
    "prompt": "## 🧑 User",
    "reply": "### 🤖 Assistant",
    "thinking": "### 💭 Thinking",
    "call": "### ⚪️ Tool Call",
    "result": "### 🟢 Tool Result",
    "skill": "### 📘 Skill",
    "command": "### ⌨️ Command",
    "teammate": "### 👥 Teammate",
    "notice": "### 🔔 Notification",
    "compaction": "### 🗜️ Compaction",
    "system": "### ⚙️ System",
}
_encoder = msgspec.json.Encoder()
_MAX_DETAIL = 80  # characters of a tool's name or a status in a heading
_BATCH = 4096  # rows that are encoded at once, so that a long session's are never all in memory


def render(thread: Session, order: int = 0) -> bytes:
    """The file of a session, or of the subagent at `order` (from 1)."""
    file = BytesIO()  # joining a list would hold a long session twice
    file.writelines(pieces(thread, order))
    return file.getvalue()


def pieces(thread: Session, order: int = 0) -> Iterator[bytes]:
    """The file, some whole lines at a time: the front matter, each event, and the data block."""
    yield front.write(thread, order)
    for number, event in enumerate(thread.events, 1):
        kind = event.kind
        detail = None
        if kind == "call":
            detail = event.tool
        elif kind == "result":
            detail = event.status
        heading = _heading(kind, detail)
        body = blocks.write(event)
        yield b"\n%s %d -->\n\n%s\n" % (heading, number, body) if body else b"\n%s %d -->\n" % (heading, number)
    yield b"\n%s\n" % DATA_START
    rows = _rows(thread)
    while batch := list(islice(rows, _BATCH)):
        yield escape_json(_encoder.encode_lines(batch))
    yield b"-->\n"


@lru_cache(maxsize=512)
def _heading(kind: str, detail: str | None) -> bytes:
    title = _HEADINGS.get(kind, "### Event")
    if detail:
        word = re.sub(r"[^\w.-]+", " ", detail[:_MAX_DETAIL]).strip()
        title = f"{title}: {word}" if kind == "call" else f"### 🔴 Tool Result: {word}"
    return f"{title} <!-- cca:{kind}".encode()


def _rows(thread: Session) -> Iterator[EventRow | RequestRow]:
    """The rows of the data block. Each request comes before its first event, and the count of events last.

    The values are given in the order of the row's fields: so many keywords would take three times as long.
    """
    start = thread.started or 0
    requests = (_request_row(number, request, start) for number, request in enumerate(thread.requests, 1))
    calls = {event.key: (number, event.tool) for number, event in enumerate(thread.events, 1) if event.kind == "call"}
    written = 0
    for number, event in enumerate(thread.events, 1):
        api = None if event.api is None else event.api + 1
        if api is not None and api > written:
            yield from islice(requests, api - written)
            written = api
        call, tool = calls.get(event.call, (None, None)) if event.call else (None, None)
        yield EventRow(
            number,
            event.abandoned,
            event.added,
            event.agent,
            api,
            event.branch,
            call,
            event.chars,
            event.edited,
            0,  # only the last row counts the events
            event.key,
            event.kind,
            event.level,
            event.line,
            event.mode,
            event.removed,
            event.status,
            event.subtype,
            None if event.time is None else event.time - start,
            None if event.kind == "result" and event.tool == tool else event.tool,
        )
    yield from requests
    yield EventRow(events=len(thread.events))


def _request_row(number: int, request: Usage, start: int) -> RequestRow:
    return RequestRow(
        number,
        request.branch,
        request.cache_read,
        request.cache_write,
        request.cache_write_1h,
        request.calls,
        request.input,
        request.key,
        request.model,
        request.output,
        request.provider,
        request.searches,
        request.side,
        None if request.time is None else request.time - start,
        request.variant,
        request.estimated_output,
    )

"""Writes one thread as a Markdown file. The bytes depend on nothing but the thread."""

import re
from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO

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


def render(thread: Session, order: int = 0) -> bytes:
    """The file of a session, or of the subagent at `order` (from 1)."""
    file = BytesIO()  # joining a list would hold a long session twice
    file.write(front.write(thread, order))
    file.writelines(sections(thread))
    file.writelines((b"\n", DATA_START, b"\n", escape_json(_encoder.encode_lines(_rows(thread))), b"-->\n"))
    return file.getvalue()


def sections(thread: Session) -> Iterator[bytes]:
    """Each event's heading and body, after an empty line."""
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


@lru_cache(maxsize=512)
def _heading(kind: str, detail: str | None) -> bytes:
    title = _HEADINGS.get(kind, "### Event")
    if detail:
        word = re.sub(r"[^\w.-]+", " ", detail[:_MAX_DETAIL]).strip()
        title = f"{title}: {word}" if kind == "call" else f"### 🔴 Tool Result: {word}"
    return f"{title} <!-- cca:{kind}".encode()


def _rows(thread: Session) -> list[EventRow | RequestRow]:
    """The rows of the data block. Each request comes before its first event, and the count of events last."""
    start = thread.started or 0
    requests = [_request_row(number, request, start) for number, request in enumerate(thread.requests, 1)]
    rows: list[EventRow | RequestRow] = []
    calls = {event.key: (number, event.tool) for number, event in enumerate(thread.events, 1) if event.kind == "call"}
    written = 0
    for number, event in enumerate(thread.events, 1):
        api = None if event.api is None else event.api + 1
        if api is not None and api > written:
            rows += requests[written:api]
            written = api
        call, tool = calls.get(event.call, (None, None)) if event.call else (None, None)
        rows.append(
            EventRow(
                n=number,
                abandoned=event.abandoned,
                added=event.added,
                agent=event.agent,
                api=api,
                branch=event.branch,
                call=call,
                chars=event.chars,
                edited=event.edited,
                k=event.key,
                kind=event.kind,
                level=event.level,
                line=event.line,
                mode=event.mode,
                removed=event.removed,
                status=event.status,
                subtype=event.subtype,
                t=None if event.time is None else event.time - start,
                tool=None if event.kind == "result" and event.tool == tool else event.tool,
            )
        )
    return [*rows, *requests[written:], EventRow(events=len(thread.events))]


def _request_row(number: int, request: Usage, start: int) -> RequestRow:
    return RequestRow(
        api=number,
        branch=request.branch,
        cache_read=request.cache_read,
        cache_write=request.cache_write,
        cache_write_1h=request.cache_write_1h,
        calls=request.calls,
        input=request.input,
        k=request.key,
        model=request.model,
        output=request.output,
        provider=request.provider,
        searches=request.searches,
        side=request.side,
        t=None if request.time is None else request.time - start,
        variant=request.variant,
        estimated_output=request.estimated_output,
    )

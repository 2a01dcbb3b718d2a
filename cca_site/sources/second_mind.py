"""Second Mind: one export file that the user supplies. It holds text alone, and names no folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from cca_site.model import Event, Session
from cca_site.sources.base import Candidate, Search
from cca_site.sources.thread import MAX_KIND, Thread
from cca_site.support import times
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.support.files import stamp
from cca_site.support.jsonl import BAD_JSON, loads, note, note_unknown
from cca_site.support.loose import as_dict, as_list, as_text, objects, unwrap_object
from cca_site.support.project import Project

FILE = "second_mind_export.json"
MAX_FILE = 1 << 30  # bytes
_GAP = 4096  # bytes that may lie between two conversations
_KINDS = {"user": "prompt", "assistant": "reply", "system": "system"}


class _Head(msgspec.Struct, gc=False):
    conversation_id: Any = None
    created_at: Any = None


_decode_head = msgspec.json.Decoder(_Head).decode


def record(candidate: Candidate, agent: str | None, event: Event) -> object:
    """There is none: the export is one document, with no lines to name."""
    return None


def locate() -> list[Path]:
    """The export file in the current folder, the home folder or the exporter's own."""
    home = Path.home()
    return list(dict.fromkeys(folder / FILE for folder in (Path.cwd(), home, home / ".local/share/ai-session-export")))


def discover(root: Path, search: Search) -> Iterator[Candidate]:
    """List the conversations in the export file."""
    file = root / FILE if root.is_dir() else root
    if not file.is_file():
        return
    # One file holds every conversation, so where each lies is remembered until the file changes.
    stat = file.stat()
    cache = Cache.shared("second-mind", file, stamp=f"{str(file)!a} {stamp(stat)} {stat.st_ctime_ns}")
    found = cache.get("candidates", list[Candidate])
    if found is None:
        try:
            found = _candidates(file)
        except CcaError as error:
            search.failures.append(str(error))
            return
        if all(isinstance(candidate.extra, int) for candidate in found):  # no text goes into the cache
            cache.put("candidates", found)
    yield from found


def place(candidate: Candidate, project: Project | None) -> list[str]:
    """There is none: the export names no folder."""
    return []


def read(candidate: Candidate) -> Session | None:
    """Read one conversation from its place in the file."""
    session = Session(source="second-mind", id=candidate.id, unrecorded=["usage", "tools"])
    try:
        conversation = loads(_text(candidate), session.problems, msgspec.json.decode)
    except BAD_JSON as error:
        raise CcaError(f"{candidate.path}: conversation {candidate.id} cannot be read: {error}") from error
    thread = Thread(session)
    for number, item in enumerate(as_list(conversation.get("messages"))):
        message = as_dict(item)
        kind = _KINDS.get(as_text(message.get("role")).strip().lower())
        content = message.get("content")
        text = as_text(content) or "\n\n".join(as_text(part.get("text")) for part in objects(content))
        if not message:
            note(session.problems, "records of an unexpected shape")
        elif kind is None:
            note_unknown(session.problems, as_text(message.get("role"))[:MAX_KIND] or "no role")
        elif text.strip():
            thread.add(str(number), Event(kind, text=text, subtype="injected" if kind == "system" else None))
    session.title = as_text(conversation.get("title")).strip() or None
    session.started = times.parse(as_text(conversation.get("created_at")).strip())
    return None if session.is_blank else session  # its end is not recorded


def _candidates(file: Path) -> list[Candidate]:
    """A candidate for each conversation in an export file.

    `extra` is where a conversation's JSON starts in the file, or the JSON itself if the file had to be mended.
    """
    if file.stat().st_size > MAX_FILE:
        raise CcaError(f"{file}: it is past the limit of {MAX_FILE >> 30} GB")
    whole = file.read_bytes()
    try:
        items = loads(whole, {}, msgspec.json.Decoder(list[msgspec.Raw]).decode)
    except BAD_JSON as error:
        raise CcaError(f"{file}: it is not a UTF-8 JSON array of conversations: {error}") from error
    found, end = [], len(whole)
    unnamed: dict[str, int] = {}
    for data in map(bytes, reversed(items)):  # oldest first, so that a new one changes no earlier number
        start = whole.rfind(data[-1:], max(end - _GAP, 0), end) + 1 - len(data)
        verbatim = start >= 0 and whole.startswith(data, start)
        end = start if verbatim else end
        if data.startswith(b"{"):
            extra = start if verbatim else data
            found.append(Candidate(_name(data, unnamed), str(file), _stamp(data), len(data), extra=extra))
    return found


def _text(candidate: Candidate) -> bytes:
    if isinstance(candidate.extra, bytes):
        return candidate.extra
    with open(candidate.path, "rb") as file:
        file.seek(candidate.extra)
        data = file.read(candidate.size)
    if _stamp(data) != candidate.stamp:
        raise CcaError(f"{candidate.path}: it changed while it was read; run this again")
    return data


def _stamp(data: bytes) -> str:
    return f"{len(data)}:{crc32(data)}"


def _name(data: bytes, unnamed: dict[str, int]) -> str:
    """The conversation's id. Without one, use its time or its first message's length, which stay as it grows."""
    head = _head(data)
    if isinstance(head.conversation_id, str | int) and (name := str(head.conversation_id).strip()):
        return name
    time = times.parse(head.created_at)
    name = f"at-{time}" if time else f"untimed-{_opening_length(data)}"
    unnamed[name] = unnamed.get(name, 0) + 1
    return name if unnamed[name] == 1 else f"{name}-{unnamed[name]}"


def _opening_length(data: bytes) -> int:
    messages = objects(unwrap_object(data).get("messages"))
    spoken = (message for message in messages if as_text(message.get("role")).strip().lower() != "system")
    return next((len(text) for message in spoken if (text := as_text(message.get("content")))), 0)


def _head(data: bytes) -> _Head:
    """Decode a conversation's id and time. They nearly always precede the messages, so try without those first."""
    with suppress(*BAD_JSON):
        head = _decode_head(data[: max(data.find(b'"messages"', 0, _GAP), 0)] + b'"":0}')
        if head.conversation_id and head.created_at:
            return head
    return loads(data, {}, _decode_head)

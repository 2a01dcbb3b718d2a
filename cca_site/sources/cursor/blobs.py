"""Reads the messages as the model saw them, which are stored under their hashes.

They hold the output that a bubble, the editor's own form of a message, has only a stub of.
"""

import logging
import re
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from cca_site.sources.cursor import rows
from cca_site.sources.protobuf import ProtoMessage
from cca_site.support.loose import as_dict, as_text, dig, objects, unwrap

if TYPE_CHECKING:
    from sqlite3 import Connection

log = logging.getLogger(__name__)


_PREFIX = "agentKv:blob"
_IS_TOOL = re.compile(rb'"role": ?"tool"')
_CALL_ID = re.compile(rb'"toolCallId": ?("[^"]{1,500}")')
_MESSAGES, _SUMMARISED = 1, 13  # fields of a ConversationStateStructure; an archive lists its messages in field 1 too
_HASH_SIZE = 32  # bytes; a message may be stored inline in place of its hash
_ROLE_WITHIN = 1000  # bytes at the start of a message
_MAX_BLOBS = 8  # earlier blobs kept for one call id


def conversation(state: bytes, fetch: Callable[[str], bytes | None]) -> Iterator[bytes | None]:
    """Each message of a ConversationStateStructure, starting with those that were summarised away; None if lost."""
    root = ProtoMessage(state)
    archives = (ProtoMessage(fetch(name.hex()) or b"") for name in root.blobs(_SUMMARISED))
    for name in [*(name for archive in archives for name in archive.blobs(_MESSAGES)), *root.blobs(_MESSAGES)]:
        yield name if name.startswith(b'{"') and len(name) != _HASH_SIZE else fetch(name.hex())


def result_text(part: dict[str, Any]) -> str:
    """The text of a message's `tool-result` part."""
    for name in ("result", "content", "experimental_content"):
        value = part.get(name)
        if text := as_text(value) or "\n".join(as_text(item.get("text")) for item in objects(value)):
            return text
    return msgspec.json.encode(part["result"]).decode() if part.get("result") else ""


class Outputs:
    """The full output of one composer's calls, fetched when the first is asked for."""

    def __init__(self, db: "Connection", path: str, composer: dict[str, Any]) -> None:
        self._db, self._path = db, path
        self._state = as_text(composer.get("conversationState"))
        self._known: dict[str, str] | None = None

    def get(self, call_id: str) -> str:
        """A call's full output; empty if it is not stored, or cannot be told from another session's."""
        if self._known is None:
            self._known = dict(_results(conversation(_decoded(self._state), self._fetch)))
            if not self._known:
                _index(self._path).update(self._db)
        if self._known:
            return self._known.get(call_id, "")
        keys = _index(self._path).keys.get(msgspec.json.encode(call_id), ())
        texts = {text for name, text in _results(rows.get(self._db, key) for key in keys) if name == call_id}
        return texts.pop() if len(texts) == 1 else ""  # an id that two sessions used could bring in the other's output

    def _fetch(self, name: str) -> bytes | None:
        return rows.get(self._db, f"{_PREFIX}:{name}")


class _Index:
    """Which blobs answer which call, for composers that do not list their own. Each blob is read once."""

    def __init__(self) -> None:
        self.keys: dict[bytes, tuple[str, ...]] = {}
        self._last = 0

    def update(self, db: "Connection") -> None:
        """Index the blobs that were added since the last update."""
        (last,) = db.execute("SELECT coalesce(max(rowid), 0) FROM cursorDiskKV").fetchone()
        if last == self._last:
            return
        # By rowid, so that the file is read from front to back.
        newer = f"SELECT rowid {rows.IN_RANGE} AND rowid > ?"
        query = f"SELECT key, CAST(value AS BLOB) FROM cursorDiskKV WHERE rowid IN ({newer})"
        for key, value in db.execute(query, (*rows.bounds(_PREFIX), self._last if last > self._last else 0)):
            if value and value.startswith(b"{") and _IS_TOOL.search(value, 0, _ROLE_WITHIN):
                for call_id in _CALL_ID.findall(value):
                    self.keys[call_id] = (*self.keys.get(call_id, ())[:_MAX_BLOBS], key)
        self._last = last


@lru_cache(maxsize=2)
def _index(path: str) -> _Index:
    return _Index()


def _decoded(state: str) -> bytes:
    try:
        return b64decode(state[1:]) if state.startswith("~") else bytes.fromhex(state)
    except ValueError as error:
        log.debug("conversation state not decoded: %s", error)
        return b""


def _results(messages: Iterable[bytes | None]) -> Iterator[tuple[str, str]]:
    for value in messages:
        if value and b'"toolCallId"' in value and dig(message := as_dict(unwrap(value)), "role") == "tool":
            for part in objects(message.get("content")):
                yield as_text(part.get("toolCallId")), result_text(part)

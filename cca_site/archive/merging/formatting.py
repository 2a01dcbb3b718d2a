"""Undoes what a Markdown formatter such as Prettier does to a file, and keeps what a person did to it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice

from cca_site.archive.codec.escapes import MARKER
from cca_site.archive.codec.reader import normalize

_MARKER = re.compile(MARKER + b".*")  # with the rest of its line
_FRONT_MATTER_ENTRY = re.compile(rb"^(?=[a-z_]+:|---)", re.MULTILINE)
_LIST_NUMBER = re.compile(rb"^[ \t>]*\d{1,3}[.)](?=\s)", re.MULTILINE)
_SPACING = b" \t\n>"  # with the mark of a quoted line
# What formatters add, drop or swap: in Markdown, in YAML, and in the code inside fences.
_LAYOUT = b" \t\n*_-+~`\\|:>#'\",;()[]{}"


def undo_formatting(data: bytes, original: Iterable[bytes]) -> bytes:
    """`data`, with the original's bytes for each event and front matter entry whose words have not changed.

    An event that has only lost signs was edited by a person, unless the front matter shows that a formatter has run.
    The `original` comes some whole lines at a time, since a long file and its original may be too much to hold.
    """
    data = normalize(data)
    old_parts = _parts(original)
    entries = _entries(next(_parts([data])))
    entry_originals = _originals(entries, _entries(next(old_parts)))
    event_originals = _originals(*_changed_events(data, old_parts))
    if not entry_originals:
        event_originals = {event: old for event, old in event_originals.items() if not _has_only_lost_signs(event, old)}
    if not entry_originals and not event_originals:
        return data
    file = BytesIO()  # joining a list would hold a long session twice
    file.writelines(entry_originals.get(entry, entry) for entry in entries)
    file.writelines(event_originals.get(event, event) for event in _events(data))
    return file.getvalue()


def _parts(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """A file's front matter, each event's section, and its data block."""
    part = BytesIO()
    for piece in pieces:
        start = 0
        for marker in _MARKER.finditer(piece):
            end = piece.rfind(b"\n", 0, marker.start()) + 1
            part.write(memoryview(piece)[start:end])
            yield part.getvalue()
            part, start = BytesIO(), end
        part.write(memoryview(piece)[start:])
    yield part.getvalue()


def _entries(front_matter: bytes) -> list[bytes]:
    return list(filter(None, _FRONT_MATTER_ENTRY.split(front_matter)))


def _events(data: bytes) -> Iterator[bytes]:
    return islice(_parts([data]), 1, None)


def _changed_events(data: bytes, old_events: Iterable[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The events that only `data` has, and the old ones that it lacks. Hashes stand in for the others."""
    hashes, old_hashes, gone = set(map(hash, _events(data))), set(), []
    for event in old_events:
        old_hashes.add(hash(event))
        if hash(event) not in hashes:
            gone.append(event)
    return [event for event in _events(data) if hash(event) not in old_hashes], gone


def _originals(parts: list[bytes], originals: list[bytes]) -> dict[bytes, bytes]:
    """The original of each part that has changed, but has kept its words."""
    unchanged = set(parts).intersection(originals)
    by_words = {_words(part): part for part in originals if part not in unchanged}
    return {part: old for part in parts if part not in unchanged and (old := by_words.get(_words(part)))}


def _has_only_lost_signs(part: bytes, original: bytes) -> bool:
    return Counter(part.translate(None, _SPACING)) < Counter(original.translate(None, _SPACING))


def _words(part: bytes) -> bytes:
    return _LIST_NUMBER.sub(b"", part).translate(None, _LAYOUT)

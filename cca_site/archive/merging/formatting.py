"""Undoes what a Markdown formatter such as Prettier does to a file, and keeps what a person did to it."""

import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise

from cca_site.archive.codec.escapes import MARKER
from cca_site.archive.codec.reader import normalize

_SECTION = re.compile(rb"^(?=[^\n]*%s)" % MARKER, re.MULTILINE)
_FRONT_MATTER_ENTRY = re.compile(rb"^(?=[a-z_]+:|---)", re.MULTILINE)
_LIST_NUMBER = re.compile(rb"^[ \t>]*\d{1,3}[.)](?=\s)", re.MULTILINE)
_SPACING = b" \t\n>"  # with the mark of a quoted line
# What formatters add, drop or swap: in Markdown, in YAML, and in the code inside fences.
_LAYOUT = b" \t\n*_-+~`\\|:>#'\",;()[]{}"


def undo_formatting(data: bytes, original: bytes) -> bytes:
    """`data`, with the original's bytes for each event and front matter entry whose words have not changed.

    An event that has only lost signs was edited by a person, unless the front matter shows that a formatter has run.
    """
    data = normalize(data)
    entries, old_entries = _entries(data), _entries(original)
    entry_originals = _originals(entries, old_entries)
    event_originals = _originals(_changed_events(data, original), _changed_events(original, data))
    if not entry_originals:
        event_originals = {event: old for event, old in event_originals.items() if not _has_only_lost_signs(event, old)}
    if not entry_originals and not event_originals:
        return data
    file = BytesIO()  # joining a list would hold a long session twice
    file.writelines(entry_originals.get(entry, entry) for entry in entries)
    file.writelines(event_originals.get(event, event) for event in _events(data))
    return file.getvalue()


def _entries(data: bytes) -> list[bytes]:
    first_event = _SECTION.search(data)
    front_matter = data[: first_event.start()] if first_event else data
    return list(filter(None, _FRONT_MATTER_ENTRY.split(front_matter)))


def _events(data: bytes) -> Iterator[bytes]:
    """Each event's section, and then the data block."""
    starts = [match.start() for match in _SECTION.finditer(data)]
    return (data[start:end] for start, end in pairwise([*starts, len(data)]))


def _changed_events(data: bytes, other: bytes) -> list[bytes]:
    """The events that the other file lacks. Hashes stand in for the others, which may be too many to hold."""
    known = set(map(hash, _events(other)))
    return [event for event in _events(data) if hash(event) not in known]


def _originals(parts: list[bytes], originals: list[bytes]) -> dict[bytes, bytes]:
    """The original of each part that has changed, but has kept its words."""
    unchanged = set(parts).intersection(originals)
    by_words = {_words(part): part for part in originals if part not in unchanged}
    return {part: old for part in parts if part not in unchanged and (old := by_words.get(_words(part)))}


def _has_only_lost_signs(part: bytes, original: bytes) -> bool:
    return Counter(part.translate(None, _SPACING)) < Counter(original.translate(None, _SPACING))


def _words(part: bytes) -> bytes:
    return _LIST_NUMBER.sub(b"", part).translate(None, _LAYOUT)

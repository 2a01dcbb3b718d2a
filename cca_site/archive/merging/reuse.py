"""Saves parsing a grown session's stored copy again: events that the fresh copy has too are taken from there."""

import re
from copy import copy
from io import BytesIO
from itertools import compress

from cca_site.archive.codec import writer
from cca_site.archive.codec.escapes import MARKER
from cca_site.archive.codec.reader import Document
from cca_site.archive.codec.schema import DATA_START
from cca_site.model import Session

_NUMBER = re.compile(rb"\n[^\n<]*%s[a-z_]{1,40} (\d+) -->" % MARKER)


def thin(data: bytes, fresh: Session) -> tuple[bytes, list[bool]]:
    """Remove from a file the events that `fresh` would write alike, and say for each event whether it was removed.

    Their rows stay. A file comes back whole unless its front matter, headings and data block are all there and in
    order.
    """
    file, alike, sections = BytesIO(), list[bool](), writer.sections(fresh)
    start = _next_section(data, 0)
    if not data.endswith(b"\n---\n", 0, start):
        return data, []
    file.write(data[:start])
    while (end := _next_section(data, data.find(MARKER, start) + 1)) > start:
        section, index = data[start:end], len(alike)
        # An export may yet drop the data of a fresh image, which the stored one must keep.
        alike.append(section == next(sections, None) and not fresh.events[index].images)
        if not alike[index]:
            number = _NUMBER.match(section)
            if number is None or number[1] != b"%d" % (index + 1):
                return data, []
            file.write(section)
        start = end
    if not data.startswith(b"\n" + DATA_START, start):
        return data, []
    file.write(memoryview(data)[start:])
    return file.getvalue(), alike


def refill(stored: Document, fresh: Session, alike: list[bool]) -> bool:
    """Give the thread of a thinned file what `thin` took out. False if its rows are not those of the same events."""
    if stored.gaps or len(stored.thread.events) != len(alike):
        return False
    for event, twin in compress(zip(stored.thread.events, fresh.events, strict=False), alike):
        if event.key != twin.key or event.kind != twin.kind:
            return False
        event.text, event.fields = twin.text, twin.fields or None
        event.edits = list(map(copy, twin.edits)) if twin.edits else None  # redaction changes an edit in place
    return True


def _next_section(data: bytes, position: int) -> int:
    """The line end before the line that holds the next marker, or 0 if there is none."""
    marker = data.find(MARKER, position)
    return 0 if marker < 0 else max(data.rfind(b"\n", 0, marker), 0)

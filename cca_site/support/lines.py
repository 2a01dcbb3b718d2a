"""Makes any text one safe line, and measures, cuts and wraps such lines by the columns that they take."""

import re
from collections.abc import Iterator

from cca_site.support.text import clip, printable

MOST_PER_COLUMN = 8  # characters; only so much of a long text is looked at to fill a given width
_VISIBLE = re.compile(r"\S")
_PAINT = re.compile(r"\x1b\[[\d;]*m")
# Text without these takes one column a character, and needs none of wcwidth's slowly imported tables.
_UNUSUAL = re.compile("[^ -~\xa0-\xac\xae-\u02ff\u2010-\u2027\u2190-\u21ff\u2212\u2500-\u25fc\u2713\u2717]")


def line(text: str | None) -> str:
    """Any text as one safe line."""
    if not text:
        return ""
    return " ".join(printable(text).split())


def opening(text: str, length: int) -> str:
    """The start of a text on one line, in at most `length` characters. Only the start is read."""
    first = _VISIBLE.search(text)
    start = first.start() if first else 0
    return clip(" ".join(text[start : start + MOST_PER_COLUMN * length].split()), length, trim=True)


def columns(text: str) -> int:
    """How many columns a safe line takes, painted or not."""
    if "\x1b" in text:
        text = _PAINT.sub("", text)
    if text.isascii() or not _UNUSUAL.search(text):
        return len(text)
    import wcwidth

    return max(wcwidth.wcswidth(text), 0)


def cut(text: str, room: int) -> str:
    """An unpainted line in at most `room` columns, ending in … if it was longer."""
    if columns(text[: MOST_PER_COLUMN * room + 1]) <= room and len(text) <= MOST_PER_COLUMN * room:
        return text
    return text[: _fitting(text, room - 1)].rstrip() + "…"


def wrap(text: str, room: int) -> Iterator[str]:
    """Break a line into lines of at most `room` columns.

    It breaks at spaces, and anywhere in a word longer than a line. Later lines keep the first one's indent.
    """
    if columns(text) <= room:
        yield text
        return
    marker = re.match(r" *(?:[-*] |\d{1,3}\. )?", text)
    indent = " " * min(marker.end() if marker else 0, room // 2)
    start, prefix = 0, ""
    while start < len(text):
        window = text[start : start + MOST_PER_COLUMN * room]
        count = max(_fitting(window, room - len(prefix)), 1)
        space = window.rfind(" ", count // 2, count + 1) if count < len(window) else -1
        count = space if space > 0 else count
        yield (prefix + window[:count]).rstrip()
        start += count
        if space > 0:
            start += 1  # the space at the break is on neither line
        prefix = indent


def _fitting(text: str, room: int) -> int:
    """How many characters from the start fit."""
    if not _UNUSUAL.search(text, 0, room + 1):
        return min(room, len(text))
    import wcwidth

    count = 0
    for cluster in wcwidth.iter_graphemes(text[: MOST_PER_COLUMN * room]):
        room -= columns(cluster)
        if room < 0:
            break
        count += len(cluster)
    return count

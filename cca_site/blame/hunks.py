"""Turns an edit into hunks that can be looked for in a file."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from msgspec import Struct

from cca_site.model import Edit
from cca_site.model.edits import split_lines
from cca_site.model.markers import REDACTED

_NUMBERS = re.compile(r"@@ -\d+(?:,\d+)? \+(\d{1,9})")
_NOT_WORD = re.compile(r"[\W_]+")
_ASCII_NOT_WORD = bytes(code for code in range(128) if _NOT_WORD.match(chr(code)))
# What export puts for a secret, and for a home folder.
_HIDDEN = re.compile(re.escape(REDACTED) + r"[^\]]*\]|~(?=[/\\])")
_FILLERS = frozenset(b"else try finally pass end fi done esac break return continue".split())
MOVED = 20  # a line of this weight that an edit removes here and adds there was moved, not written
_FRAGMENT = 5  # a string with more weight than this, found inside one line, is taken to be part of that line


class Line(Struct, gc=False):
    """A line of a hunk. Claude Code's patches turn tabs into spaces, so lines are compared by `key`."""

    key: str
    text: str
    added: bool = False
    repeats: "Line | None" = None  # the removed line that this added one only repeats
    number: int | None = None  # removed lines: the index in today's file, if a later line repeats it


class Hunk(Struct, gc=False):
    """One place that an edit changed, as it looked afterwards."""

    after: list[Line]  # the context and the added lines
    removed: dict[int, list[Line]]  # by the index in `after` of the line that they stood before
    start: int | None = None  # the index of its first line in the file that it left
    bare: bool = False  # from an old and a new string, which may start and end inside a line


def keys_of(lines: Iterable[str]) -> list[str]:
    """Lines with their white space normalised, which is how lines are compared."""
    return list(map(" ".join, map(str.split, lines)))


@lru_cache(maxsize=1 << 16)
def weight(key: str) -> int:
    """How distinctive a line is: its bytes of letters and digits, and 0 for a blank line, a brace or a bare keyword."""
    word = key.encode().translate(None, _ASCII_NOT_WORD) if key.isascii() else _NOT_WORD.sub("", key).encode()
    return 0 if word in _FILLERS else len(word)


def split(text: str) -> list[str]:
    """A text's lines, without a byte order mark."""
    return split_lines(text.removeprefix("\ufeff"))


def common_run(lines: list[str], others: list[str], index: int, offset: int) -> tuple[int, int]:
    """The start and end of the lines around `index` that equal those `offset` further on in `others`."""
    start, end = index, index + 1
    while start > 0 and start + offset > 0 and lines[start - 1] == others[start + offset - 1]:
        start -= 1
    while end < len(lines) and end + offset < len(others) and lines[end] == others[end + offset]:
        end += 1
    return start, end


def hunks_of(edit: Edit) -> list[Hunk]:
    """An edit's hunks. A write of a whole file is one hunk."""
    if edit.op != "update":
        lines = [] if edit.op == "delete" else split(edit.text)
        return [Hunk([Line(key, text, True) for key, text in zip(keys_of(lines), lines, strict=True)], {}, 0)]
    rows = split(edit.text)
    texts = [row[1:].removeprefix("\ufeff") for row in rows]
    hunk = Hunk([], {}, bare=True)
    hunks = [hunk]
    for row, key, text in zip(rows, keys_of(texts), texts, strict=True):
        mark = row[:1]
        if mark == "@":
            numbers = _NUMBERS.match(row)
            hunk = Hunk([], {}, int(numbers[1]) - 1 if numbers else None)
            hunks.append(hunk)
        elif mark == "-":
            hunk.removed.setdefault(len(hunk.after), []).append(Line(key, text))
        else:
            hunk.after.append(Line(key, text, mark == "+"))
    _pair_repeats(hunks)
    return [hunk for hunk in hunks if hunk.after]


def _pair_repeats(hunks: list[Hunk]) -> None:
    """Link each added line to an equal removed one: in the same run of changes, or anywhere if it is distinctive."""
    removed = {line.key for hunk in hunks for lines in hunk.removed.values() for line in lines}
    repeated = removed & {line.key for hunk in hunks for line in hunk.after if line.added}
    if not repeated:
        return
    gone: dict[tuple[int, str], list[Line]] = defaultdict(list)
    new: list[tuple[tuple[int, str], Line]] = []
    run = 0
    for hunk in hunks:
        for index, line in enumerate([*hunk.after, Line("", "")]):
            for old in hunk.removed.get(index, ()):
                if old.key in repeated:
                    gone[run if weight(old.key) < MOVED else -1, old.text.rstrip()].append(old)
            if not line.added:
                run += 1
            elif line.key in repeated:
                new.append(((run if weight(line.key) < MOVED else -1, line.text.rstrip()), line))
    for name, line in reversed(new):
        if gone.get(name):
            line.repeats = gone[name].pop()


def reveal(hunk: Hunk, today: Collection[str]) -> None:
    """Give a line that export redacted the key of the one line in today's file that fits what is left of it."""
    for line in hunk.after:
        if ("~" in line.key or REDACTED in line.key) and line.key not in today:
            first, *others = _HIDDEN.split(line.key)
            if others and weight(first + "".join(others)):
                fitting = [key for key in today if key.startswith(first) and _fits(key[len(first) :], others)]
                line.key = fitting[0] if len(fitting) == 1 else line.key


def _fits(rest: str, pieces: list[str]) -> bool:
    """Whether `rest` is the pieces in order, each after something hidden."""
    position = 0
    for piece in pieces[:-1]:
        position = rest.find(piece, position + 1)
        if position < 0:
            return False
        position += len(piece)
    return len(rest) > position + len(pieces[-1]) and rest.endswith(pieces[-1])


def complete(hunk: Hunk, keys: list[str], known: Collection[str]) -> None:
    """Widen the ends of a bare hunk that replaced part of a line to whole lines. `known` is every recorded line."""
    last = len(hunk.after) - 1
    for index in {0, last}:
        line = hunk.after[index]
        if not weight(line.key) or line.key in keys:
            continue
        holders = [key for key in keys if line.key in key]
        if len(holders) != 1:
            continue
        before, _, after = holders[0].partition(line.key)
        if (before and index > 0) or (after and index < last):
            continue
        old = None
        if line.added and (gone := hunk.removed.get(index) or hunk.removed.get(0)):
            old = gone[-1] if index else gone[0]
        # A person who adds to a line leaves the same trace, so there must be a sign that the agent meant a part.
        seen = old is not None and before + old.key + after in known
        starts_mid_line = weight(before) and line.text == line.text.lstrip() and weight(line.key) > _FRAGMENT
        if seen or not line.added or starts_mid_line:
            line.key = holders[0]
            if old is not None:
                old.key = before + old.key + after

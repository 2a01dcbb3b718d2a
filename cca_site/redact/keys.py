"""Finds the lines of a private key, whatever stands before each: a diff's sign, a line number, a quote or an escape."""

import re
from collections.abc import Iterable, Iterator
from string import ascii_uppercase
from typing import Any

Span = tuple[int, int]
LINE_NUMBER = rb" {0,8}\d+(?:\t|\xe2\x86\x92)"  # as a read shows it, before a tab or an arrow

MARGIN = rb"(?:%b|[+-])?" % LINE_NUMBER  # that, or a diff's sign

_RUN = re.compile(rb"\\[nrt]|(?m:^)[+]|((?:[A-Za-z0-9+/=]|\\/)+)")
_FIRST_GAP = 200  # room for headers such as Proc-Type and DEK-Info
_GAP = 120  # room for grep's file name
_LONG = 40  # characters; a run of base64 this long is a key's line wherever it stands
_SHORT, _ADJACENT = 16, 16  # a shorter run counts only this few bytes from the line before
_SHORTEST_LAST_LINE = 4
_FEWEST_CAPITALS = 3
_CHARACTERS_PER_CAPITAL = 5  # at most, in a run shorter than _LONG
_LINE_END = re.compile(rb"""\r?\n|\\+[nr]|["'`]|\ ?-----|\ ?\.\.\.|\Z""")
_NEXT_LINE = re.compile(rb"(?: |\r?\n|(?:\\+r)?\\+n)%b[ \t]*([A-Za-z0-9+/]+=*)(?=%b)" % (MARGIN, _LINE_END.pattern))


def blocks(data: bytes, fences: Iterable[Any]) -> Iterator[list[Span]]:
    """The pieces of each key, given matches of its BEGIN and END lines. Either may have been cut off."""
    found = [(match.start(), match.end(), b"END" not in match[0]) for match in fences]
    previous = 0
    opened = False
    for start, end, opens in [*found, (len(data), len(data), True)]:
        closes = not opens
        if opened or closes:
            runs = [match.span(1) for match in _RUN.finditer(data, previous, start) if match[1]]
            pieces = _chain(data, runs, previous) if opened else []
            if closes:
                pieces = sorted({*pieces, *_chain(data, runs[::-1], start)})
            if pieces:
                yield sorted({*pieces, *_short_lines(data, runs, pieces[-1][1], start if closes else None)})
        previous, opened = end, opens


def unfenced(data: bytes, starts: Iterable[Any]) -> Iterator[list[Span]]:
    """The pieces of each key, given matches of the way in which its encoding begins."""
    places = [match.start() for match in starts]
    for start, end in zip(places, [*places[1:], len(data)], strict=False):
        if pieces := _chain(data, (match.span(1) for match in _RUN.finditer(data, start, end) if match[1]), start):
            yield pieces + _last_line(data, pieces, end)


def _last_line(data: bytes, pieces: list[Span], limit: int) -> list[Span]:
    """The short last line of a key that no END line follows. There may be one if the line before it is a full one."""
    (first_start, first_end), (start, end) = pieces[0], pieces[-1]
    width = first_end - first_start - 1  # a line's leading + is taken for a diff's sign
    is_full = len(pieces) > 1 and end - start >= width and not data.endswith(b"=", start, end)
    line = _NEXT_LINE.match(data, end) if is_full else None
    return [line.span(1)] if line and line.end() <= limit else []


def _chain(data: bytes, runs: Iterable[Span], edge: int) -> list[Span]:
    """The lines of base64 that follow each other from `edge`, in either direction."""
    pieces: list[Span] = []
    for start, end in runs:
        forward = start >= edge
        distance = start - edge if forward else edge - end
        if distance > (_GAP if pieces else _FIRST_GAP):
            break
        if end - start >= (_LONG if distance > _ADJACENT else _SHORT) and _is_base64(data[start:end]):
            pieces.append((start, end))
            edge = end if forward else start
    return pieces


def _is_base64(run: bytes) -> bool:
    """Whether a run is random base64, and not a word, a path or a hash in lower case.

    Of random lines, fewer than one in a billion has too few capitals to pass.
    """
    capitals = len(run) - len(run.translate(None, ascii_uppercase.encode()))
    if capitals < _FEWEST_CAPITALS or run.upper().startswith(b"XXXXXXXX"):
        return False
    return len(run) >= _LONG or capitals * _CHARACTERS_PER_CAPITAL >= len(run)


def _short_lines(data: bytes, runs: list[Span], last: int, close: int | None) -> list[Span]:
    """A key's last line, and PGP's checksum, which are too short to be known by their looks."""
    if close is None or close - last > 2 * _GAP:
        return []
    return [
        (start, end)
        for start, end in runs
        if start >= last
        and end - start >= _SHORTEST_LAST_LINE
        and _LINE_END.match(data, end)
        and data[start:end] != b"REDACTED"
    ]

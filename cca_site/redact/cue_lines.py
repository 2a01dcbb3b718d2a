"""Finds, quickly, the lines that the catalog's `nearby` pattern could touch, and perhaps a few more.

That pattern pairs any cue with any unwordlike word, so its automaton outgrows the processor's caches, and it reads
ordinary text several times slower than these three small ones do in turn. A change to it may need one here, which
tests/redact/test_cue_lines.py would show.
"""

from collections.abc import Iterator

from cca_site.redact import cues
from cca_site.redact.candidates import RANDOM, UNWORDLIKE
from cca_site.redact.hints import linear
from cca_site.redact.keys import Span

# From the end of a cue's line to a value on the next, which may be in a fence.
NEXT_LINE = r"\n\s*(?:```\w*\s+)?(?:[^\n]*?(?i:value|default|string)[^\n]*?|(?:[-$>] )?\S*?)"

# Lines with an unwordlike word, each with the three lines above that may hold its cue.
_STRETCH = linear(rf"(?:(?:.*\n\s*){{0,3}}.*{UNWORDLIKE}.*)+", longest=True)
_CUE = linear(f"{cues.ANY}|{RANDOM}")
# From the start of a cue's line to the last word that it reaches. A cue that ends its line takes in the line break.
_REACH = linear(rf"(?:.*[A-Za-z]\n)?.*(?:{NEXT_LINE})?{UNWORDLIKE}", longest=True)
_OVERHANG = len("\npsw")  # the one cue that begins with the character before it, which may be a line break


def find(data: bytes) -> Iterator[Span]:
    """Places, in order, that touch each line which has an unwordlike word and which the pattern could touch."""
    for stretch in _STRETCH.finditer(data):
        position, end = stretch.span()
        while cue := _CUE.search(data, position, end + _OVERHANG):
            start, cue_end = cue.span()
            line_start = data.rfind(b"\n", 0, start + 1) + 1
            if reach := _REACH.match(data, line_start):
                yield start, max(cue_end, reach.span()[1])
            elif start < line_start:  # it begins with the line break, and so touches the line above
                yield start, cue_end
            position = data.find(b"\n", start + 1, end + 1)
            if position < 0:
                break

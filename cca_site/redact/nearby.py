"""Finds a value that has a secret's shape and stands near a word such as `password`, `token` or `login`.

The catalog's other rules each know one syntax. This one knows none, so it covers prose in several languages and tools
that no rule names. The less a value's shape says, the more the words around it must.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cca_site.model.markers import REDACTED_BYTES
from cca_site.redact import candidates, cues
from cca_site.redact.candidates import Shape
from cca_site.redact.hints import linear
from cca_site.redact.keys import MARGIN, Span
from cca_site.redact.names import WORDS

_BEFORE, _AFTER = 120, 60  # bytes around a value in which words count
_LONGEST_WORD = 4096  # bytes; a longer one is data
_CODE_LINE = re.compile(r"\w\(|[{;]\s*$|:=|\s=\s|=>|^(?:import|from|class|def|func|type|export [a-z]+) ")
_QUOTES = re.compile(r"""(?:^|[\s(\[=:,\\*])(["'`])\0\\?\1(?:[\s)\],;:.}*/>]|$)|>\0</|\w:\0["']""")  # \0 is the value
_WORD_START = re.compile(r"(?:^|[\s=:*]| -p|[^\0-\u024f])$")  # Chinese and Japanese have no spaces
_WORD_END = re.compile(r"[.,;:?)*]*(?:\s|$|[^\0-\x7f])")

_UNWORDLIKE = re.compile(candidates.UNWORDLIKE.encode())
_MARKER = re.compile(re.escape(REDACTED_BYTES) + rb"[\w.-]*\]?|\A[\w:.-]*\]")  # perhaps cut off at either end
_FENCE = re.compile(rb"```\w*\Z")
_DATA_LINE = re.compile(r"\W*[\w+/=-]{40,}\W*")
_MARGIN = re.compile(MARGIN + rb"[ \t]*")
_IN_WORD = r"""[^\s\v"'`<>\\\x80-\xff]"""
_WORD = re.compile(f"{_IN_WORD}{{8,}}".encode())
_AROUND_UNWORDLIKE = linear(f"{_IN_WORD}*{candidates.UNWORDLIKE}{_IN_WORD}*")  # it may span two words
_NEXT_LINE_VALUE = re.compile(r"""(?i)(?:[-$>*\s]*|.*(?:value|default|string)[\W\s]*)["'`]?""")
_MORE_WORDS = re.compile(r"\W*\s\w")
_NEXT_ARGUMENT = re.compile(r"""(?<![A-Z]{3}["'])[,/(] ?["']?$""")


class Context(NamedTuple):
    """The text around a value."""

    before: str  # on its line
    after: str
    above: str  # the line before that, if the value stands alone or is only called "value"

    @property
    def near(self) -> str:
        """The words that may be about the value."""
        return f"{self.above} {self.before} {self.after if self.is_explained_after else ''}"

    @property
    def is_explained_after(self) -> bool:
        return bool(cues.REFERS_BACK.match(self.after) or cues.GIVEN.search(self.before))

    @property
    def is_quoted(self) -> bool:
        return bool(_QUOTES.search(f"{self.before[-2:]}\0{self.after[:3]}"))

    @property
    def is_word(self) -> bool:
        """Whether it stands between spaces, in a line that is not code."""
        is_spaced = bool(_WORD_START.search(self.before) and _WORD_END.match(self.after))
        return is_spaced and not _CODE_LINE.search(f"{self.before} {self.after}")

    @property
    def is_set_off(self) -> bool:
        """Whether quotes or spaces part it from the text around it."""
        return self.is_quoted or self.is_word

    @property
    def is_announced(self) -> bool:
        """Whether it is the word right after "password"."""
        return self.is_word and bool(cues.PASSWORD_NEXT.search(self.before))


def secret_spans(data: bytes, places: Iterable[Span]) -> Iterator[Span]:
    """The secrets in the lines that these places touch."""
    done = 0
    for start, end in places:
        if end <= done:
            continue
        first = max(data.rfind(b"\n", done, start) + 1, done)
        line_end = data.find(b"\n", end)
        done = len(data) if line_end < 0 else line_end
        for place in _AROUND_UNWORDLIKE.finditer(data, first, done):
            for word in _WORD.finditer(data, *place.span()):
                if len(word[0]) <= _LONGEST_WORD and _UNWORDLIKE.search(word[0]):
                    yield from _secrets_in(data, word)


def _secrets_in(data: bytes, word: re.Match[bytes]) -> Iterator[Span]:
    first = word.start()
    is_escape = data.endswith(b"\\", 0, first)  # the word begins with the letter of one, such as \n
    is_diff_sign = data[first] in b"+-" and (first == 0 or data.endswith(b"\n", 0, first))
    if is_escape or is_diff_sign:
        first += 1
    for offset, length, shape in candidates.in_word(data[first : word.end()]):
        start = first + offset
        if _is_secret(shape, _context(data, start, start + length)):
            yield start, start + length


def _context(data: bytes, start: int, end: int) -> Context:
    """The text around a value, without markers, whose own words would make one removal the cue for the next."""
    earlier, _, before = _MARKER.sub(b"_", data[max(start - _BEFORE, 0) : start]).rpartition(b"\n")
    own = _MARGIN.sub(b"", before, count=1).decode(errors="ignore")
    after = _MARKER.sub(b"_", data[end : end + _AFTER]).partition(b"\n")[0].decode(errors="ignore")
    if not _NEXT_LINE_VALUE.fullmatch(own) or _MORE_WORDS.match(after):
        return Context(own, after, "")
    above = _FENCE.sub(b"", earlier.rstrip()).rstrip().rpartition(b"\n")[2].decode(errors="ignore")
    return Context(own, after, "" if _DATA_LINE.fullmatch(above) else above)


def _is_secret(shape: Shape, context: Context) -> bool:
    """Whether a value of this shape is a secret here. Searching for cues is slow, so other tests come first."""
    if context.after.startswith(("(", "=")) or _is_labelled_otherwise(context.before):
        return False
    if shape in (Shape.MIXED_CASE_KEY, Shape.KEY):
        is_secret = _is_key(shape, context)
    elif shape is Shape.HASH:
        is_secret = _is_secret_hash(context)
    else:
        is_secret = _is_password(shape, context)
    return is_secret and not cues.PUBLIC.search(context.near)


def _is_labelled_otherwise(before: str) -> bool:
    """Whether the last word before a value calls it an ID, a host or the like."""
    label = next(filter(str.isalpha, reversed(WORDS.findall(before))), "").lower()
    return label in cues.OTHER_LABELS and not _NEXT_ARGUMENT.search(before) and not cues.PURPOSE.search(before)


def _has_cue(before: str, near: str) -> bool:
    return bool(cues.KEY.search(near) or cues.PASSWORD.search(near) or cues.FLAG.search(before))


def _is_key(shape: Shape, context: Context) -> bool:
    before, near = context.before, context.near
    if shape is Shape.MIXED_CASE_KEY and re.search("[A-Za-z]", before) and context.is_set_off:
        return True  # but not in a line of its own, as in a certificate, nor inside a URL
    return _has_cue(before, near) or bool(cues.LOGIN.search(near))


def _is_secret_hash(context: Context) -> bool:
    before, near = context.before, context.near
    is_about_hashes = cues.HASHES.search(near) and "hmac" not in before.lower()
    if is_about_hashes or not _has_cue(before, near):
        return False
    if cues.PLAIN_KEY.search(before) and not cues.LOGIN.search(near):
        return False
    is_named = cues.KEY.search(before) or cues.PASSWORD.search(near)
    return bool(is_named or not context.above or cues.ANNOUNCES.search(context.above))


def _is_password(shape: Shape, context: Context) -> bool:
    if shape is Shape.CODE:
        return context.is_announced
    before, near = context.before, context.near
    if cues.PASSWORD.search(near):
        if context.is_announced:
            return True
        if shape is Shape.WEAK_PASSWORD:
            is_pointed_at = context.is_quoted or context.above or context.is_explained_after
            return context.is_set_off and bool(is_pointed_at or cues.POINTER.search(before))
        may_stand_anywhere = shape is not Shape.RANDOM_PASSWORD and not _CODE_LINE.search(before + context.after)
        return may_stand_anywhere or context.is_set_off
    if shape is Shape.STRONG_PASSWORD:
        return context.is_set_off or bool(cues.LOGIN.search(near) or cues.KEY.search(near))
    may_be_a_name = shape is Shape.WEAK_PASSWORD or before.endswith("`")
    if (may_be_a_name and not cues.USER.search(before)) or not context.is_set_off or cues.LOGIN_FIELD.search(before):
        return False
    return bool(cues.LOGIN.search(near) or cues.FLAG.search(before) or cues.ASSIGNED_KEY.search(before))

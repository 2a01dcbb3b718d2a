"""Sorts the words of a text by how much their shape says that they are a secret."""

import re
from enum import Enum, auto
from functools import lru_cache

from cca_site.redact import shapes

# A quick test, for both RE2 and Python, that a word must pass to be looked at.
UNWORDLIKE = (
    r"(?:[A-Za-z][@#!$*_-]?[0-9]{2}|[A-Za-z][0-9][A-Za-z!@#$]|[A-Za-z][_-][A-Za-z]+[0-9]|[a-z][A-Z]{2}[a-z]"
    r"|[A-Za-z][0-9][^\s\w][A-Za-z]|[A-Za-z0-9][!#%^*][A-Za-z0-9])"
)
# Part of a key or a password that is random enough to be looked at without a cue.
RANDOM = (
    r"[0-9](?:[a-wyz][a-z]*[A-Z]|[A-Z]+[a-z])[A-Za-z+/_-]*[0-9]|[a-z][A-Z]{2,}[a-z]+[A-Z]+[a-z]*[0-9]"
    r"|[a-z][0-9]{2,4}[!#$]|[a-z][!#@][0-9]{3}"
)

_MIN_HASH = 20  # characters; a shorter one is an ID
_PLAIN_KEY_LENGTHS = range(shapes.LONG_KEY, 101)  # of one that needs no cue; a longer one is more often data
_PIECE = re.compile(rb"[\w!@#$%^*+/.~-]{8,}(?:={1,2}(?![\w$]))?")
_KEY_TEXT = re.compile(r"[\w+/.~-]+={0,2}")
_FILE_OR_URL = re.compile(r"^(?:[.~]|--|/[a-z.]+/)|\.\.|\.[a-z]{1,5}$|^[a-z]{3,}/|/[a-z]{3,}/|[a-z]{3}\.[a-z]{2,}[./]")
_HASH_TEXT = re.compile(r"(?:0x)?[0-9a-fA-F][0-9a-fA-F-]{15,}")
_GROUPS = re.compile(r"(?=.*[A-Z]\d)([A-Z0-9]{4}(?:-[A-Z0-9]{4}){3,}|[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3,})")  # a licence
_TYPED_ID = re.compile(r"(?!pk_)(?:[a-z]{2,10}_){1,2}([A-Za-z0-9]{16,})")
_CHOSEN = re.compile(r"[A-Za-z][\w!@#$%^&*-]*|\d{1,4}[A-Za-z]{4}[\w!@#$%^&*-]*")
_WORD_AND_PIN = re.compile(r"[a-z]{5,}(?!19|20|80)\d{4}")  # not a year or a port
_PASSWORD_MARK = re.compile(r"\d[!#$%^&*]+$|[a-z][!@]\d{3,4}!?$|^[A-Z][@$][a-z$]+\d")
# How a chosen password ends, unless the number is the size of something, as in `validateUint32`.
_PASSWORD_ENDING = re.compile(r"(?:\d\d|[_-][A-Za-z]+\d)(?<![a-zA-Z]16)(?<![a-zA-Z](?:32|64))(?<!128|256|512|305|519)$")


class Shape(Enum):
    """The kinds of secret that a word can look like, each with an example."""

    MIXED_CASE_KEY = auto()  # Zk3vQ8rT1xWb7NcY5hLd0pGs
    KEY = auto()  # k3vq8rt1xwb7ncy5hld0pgs4, or a shorter one of mixed case
    HASH = auto()  # hexadecimal, a UUID or acct_Zk3vQ8rT1xWb7NcY: as often an ID as a key
    RANDOM_PASSWORD = auto()  # xK9(mP2;vL: as often minified code
    CODE = auto()  # x.K9(mP2): random, but also in the form of code or a path
    STRONG_PASSWORD = auto()  # Winter24!
    PASSWORD = auto()  # Winter2024
    WEAK_PASSWORD = auto()  # winter2024 or Tr0ubador: as often a name


@lru_cache(maxsize=4096)
def in_word(word: bytes) -> list[tuple[int, int, Shape]]:
    """The start, length and shape of each candidate: the whole word, and pieces, as in `user:value` or `f(value)`."""
    whole, found = word.decode(), []
    if not whole.isalnum() and shapes.is_random_password(whole):
        is_doubtful = _KEY_TEXT.fullmatch(whole) or shapes.is_code_or_path(whole)
        found.append((0, len(word), Shape.CODE if is_doubtful else Shape.RANDOM_PASSWORD))
    for piece in _PIECE.finditer(word):
        value = piece[0].decode().lstrip("*").removeprefix("-p").rstrip(".").removesuffix("**")
        if shape := shape_of(value):
            found.append((piece.start() + piece[0].index(value.encode()), len(value), shape))
    return found


def shape_of(value: str) -> Shape | None:
    """Which kind of secret a word could be."""
    if len(value) < shapes.MIN_PASSWORD or (value.isalpha() and value.islower()) or _FILE_OR_URL.search(value):
        return None
    if _HASH_TEXT.fullmatch(value):
        return Shape.HASH if len(value) >= _MIN_HASH and shapes.is_generated(value) else None
    if _GROUPS.fullmatch(value):
        return Shape.HASH
    if (typed := _TYPED_ID.fullmatch(value)) and shapes.is_generated(typed[1]):
        return Shape.HASH
    if len(value) >= shapes.MIN_KEY and _KEY_TEXT.fullmatch(value) and shapes.is_random_key(value):
        has_digit_and_no_dot = re.fullmatch(r"[^.]*\d[^.]*", value)
        is_plain = len(value) in _PLAIN_KEY_LENGTHS and has_digit_and_no_dot and shapes.is_mixed_case_key(value)
        return Shape.MIXED_CASE_KEY if is_plain else Shape.KEY
    if not _CHOSEN.fullmatch(value) or not shapes.looks_like_password(value) or shapes.is_name_in_code(value):
        return None
    if _PASSWORD_MARK.search(value):
        return Shape.STRONG_PASSWORD
    is_typical = _PASSWORD_ENDING.search(value) or (shapes.is_random_password(value) and not shapes.is_phrase(value))
    is_like_a_name = value.islower() and not _WORD_AND_PIN.fullmatch(value)
    return Shape.PASSWORD if is_typical and not is_like_a_name else Shape.WEAK_PASSWORD

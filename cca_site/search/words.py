"""How text becomes words. js/core/words.js does the same to a query, and both pass tests/search/cases.json.

A compound is an identifier, a path or a run of Chinese: parts with no space between them. An index holds each part,
and each two neighbours joined, which find the compound without the cost of keeping positions.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

LONGEST = 32  # characters of a word that count
# An identifier with this many parts is also indexed whole. With two parts, the pair is already the whole.
_MIN_WHOLE_PARTS, _MAX_WHOLE_PARTS = 3, 5
# Scripts without spaces, in which each character is a part: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED = ((0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0x20000, 0x323AF))
# Accents, Hebrew and Arabic vowel signs, and what is invisible.
_DROPPED = re.compile("[\xad\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u200c\u200d\ufe00-\ufe0f]")
_SPELT = {"ß": "ss", "ẞ": "SS", "Σ": "σ"} | dict(zip("ςøØłŁđĐı", "σoOlLdDi", strict=True))
_FOREIGN = re.compile(r"[^\0-\x7f][^\0-\x7f]*")  # a single first character lets `re` skip ahead
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
_GAP = re.compile(r"[\0-,.:-^`{-\x7f]+")  # all of lower-case ASCII but letters, digits, `_`, `-` and `/`
_TOKEN_BYTES = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "_-/" else 32 for code in range(256))
_LINE_NUMBER_MARK = "→".encode()  # as in 12→import, which would make each line's first word a token of its own
_REMEMBERED = 1 << 17  # tokens whose expansions are kept in memory
_PIECE = 1 << 16  # bytes that are split at once; a list of all of a long text's tokens would be many times its size


def is_unspaced(character: str) -> bool:
    """Whether a character belongs to a script that is written without spaces."""
    return character >= "\u0e00" and any(first <= ord(character) <= last for first, last in _UNSPACED)


def is_letter(character: str) -> bool:
    """Whether it belongs in a word: digits and marks do."""
    return unicodedata.category(character)[0] in "LNM"


def is_hump(text: str, place: int) -> bool:
    """Whether a capital there starts a part, as in getUser and HTTPServer."""
    return _HUMP.match(text, place) is not None


def plain(text: str) -> str:
    """Text without accents or other forms of a letter. Its `lower()` has the same length."""
    if text.isascii() or all(_plain_run(run) == run for run in set(_FOREIGN.findall(text))):
        return text
    return _FOREIGN.sub(lambda match: _plain_run(match[0]), text)


def compounds(text: str) -> list[list[str]]:
    """The parts of each compound, in lower case."""
    if not text.isascii():
        text = "".join(map(_spaced, plain(text)))
    text = _HUMP.sub(_before_hump, text).lower()
    return [parts for parts in map(_parts, _GAP.split(text)) if parts]


def joined(parts: list[str]) -> list[str]:
    """Each two neighbours as one word, then the whole of an identifier that has three to five parts."""
    found = [(first + second)[:LONGEST] for first, second in pairwise(parts)]
    if _MIN_WHOLE_PARTS <= len(parts) <= _MAX_WHOLE_PARTS and (whole := "".join(parts)).isascii():
        found.append(whole[:LONGEST])
    return found


def tokens(texts: list[str], *, keep_paths: bool = True) -> set[bytes]:
    """The distinct runs between ASCII separators. All text passes here, and only what is distinct goes further.

    Without `keep_paths`, `/` separates too. A path is then still found by its parts, which repeat far more.
    """
    table = _TOKEN_BYTES if keep_paths else _TOKEN_BYTES.replace(b"/", b" ")
    found: set[bytes] = set()
    for text in texts:
        spaced = text.encode().replace(_LINE_NUMBER_MARK, b" ").translate(table)
        start = 0
        while (end := spaced.find(b" ", start + _PIECE)) >= 0:
            found.update(spaced[start:end].split())
            start = end
        found.update(spaced[start:].split())
    return found


def expand(token: bytes) -> list[str]:
    """The words that an index holds for a token."""
    if token.isalnum() and (token[1:].islower() or token.isdigit()):
        return [token[:LONGEST].lower().decode()]
    text = token.decode()
    if text.isascii() and len(text) <= LONGEST:  # one compound, with nothing to fold or cut
        parts = _parts(text if text.islower() else _HUMP.sub(_before_hump, text).lower())
        return parts + joined(parts)
    return [word[:LONGEST] for parts in compounds(text) for word in parts + joined(parts)]


class Expansions(dict[bytes, str]):
    """Remembers each token's words, with spaces between, for an index that meets a token in many sessions."""

    def __missing__(self, token: bytes) -> str:
        if len(self) >= _REMEMBERED:
            self.clear()
        found = self[token] = " ".join(expand(token))
        return found


expansions = Expansions()


def _parts(compound: str) -> list[str]:
    return compound.replace("_", " ").replace("-", " ").replace("/", " ").split()


@lru_cache(maxsize=4096)
def _plain_run(run: str) -> str:
    bare = _DROPPED.sub("", unicodedata.normalize("NFKD", run))
    return unicodedata.normalize("NFC", "".join([_SPELT.get(character, character) for character in bare]))


def _before_hump(match: re.Match[str]) -> str:
    return "_" + match[0]


@cache
def _spaced(character: str) -> str:
    if character.isascii():
        return character
    if not is_letter(character):
        return " "
    return f"_{character}_" if is_unspaced(character) else character

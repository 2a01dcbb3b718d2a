"""Escapes that let any text sit in a Markdown file, survive editors and git, and come back exactly."""

import re
import sys

MARKER = b"<!-- cca:"
LINE_END = "␊".encode()  # keeps whitespace at a line's end from being trimmed; it stands for nothing

_KEPT_BREAK = LINE_END + b"\n"
_SPECIAL = "\x7f-\x9f\u2028-\u202e\u2066-\u2069\u2400-\u2426\ufeff\ufffe\uffff"
_TO_ESCAPE = re.compile(f"[\x00-\x08\x0b-\x1f{_SPECIAL}]")
_UNSAFE_IN_JSON = re.compile(f"[<>{_SPECIAL}]")
_ESCAPED = re.compile("[\u2400-\u241f]|␦([0-9A-F]{2,6});")
_UNSAFE_IN_NAME = re.compile("[^A-Za-z0-9_.-]")
_MAX_RUN = 32  # backticks in a row; a longer fence could pass GitHub's limit
_LONG_RUN = re.compile(b"`" * _MAX_RUN + b"+")
_AFTER_SPACE = re.compile(rb"\n(?<=[ \t]\n)")  # twice as quick as a search that starts at each space
# Single bytes. `LESS_THAN in data` is many times quicker than a search for several, so it often goes before one.
NEWLINE, BACKTICK, LESS_THAN, GREATER_THAN, BANG, CLOSING_BRACKET, DELETE = b"\n`<>!]\x7f"
_ESCAPE_BYTE = 0x90  # the second byte of every escape in UTF-8, and rare in other text
_CONTROL_PICTURES = 0x2400  # Unicode's symbols for the control characters start here: ␀ ␁ ␂ …
_SURROGATES = range(0xD800, 0xE000)
# Deleting these bytes is several times quicker than a search, and leaves little or nothing to look at.
_ORDINARY = bytes(set(range(0x20, 0x7F)) - set(b"<`")) + b"\n\t"


def escape(text: str) -> bytes:
    """Escape a text for the file."""
    data = text.encode()
    unusual = data.translate(None, _ORDINARY)
    if unusual:
        if _TO_ESCAPE.search(unusual.decode()):
            data = _TO_ESCAPE.sub(_escape_character, text).encode()
        if LESS_THAN in unusual and BANG in data:
            data = data.replace(MARKER, _hex("<").encode() + MARKER[1:])
        if BACKTICK in unusual and _LONG_RUN.search(unusual):
            data = _LONG_RUN.sub(lambda run: _hex("`").encode() * len(run[0]), data)
    if NEWLINE in data:
        data = _AFTER_SPACE.sub(_KEPT_BREAK, data)
    return data + LINE_END if data and data[-1] in b" \t" else data


def unescape(data: bytes) -> str:
    """The text that `escape` was given."""
    if _ESCAPE_BYTE not in data:
        return data.decode("utf-8", "replace")
    data = data.replace(LINE_END, b"")
    text = data.decode("utf-8", "replace")
    return text if text.isascii() or b"\xe2\x90" not in data else _ESCAPED.sub(_unescape_character, text)


def escape_name(name: str) -> bytes:
    """Escape a field's name. It has no space afterwards, so it is never a name that the format reserves."""
    return _UNSAFE_IN_NAME.sub(lambda match: _hex(match[0]), name).encode() or LINE_END


def escape_json(data: bytes) -> bytes:
    """Escape JSON so that it is also valid YAML, and cannot open a tag or close a comment."""
    if data.isascii() and not (LESS_THAN in data or GREATER_THAN in data or DELETE in data):
        return data
    return _UNSAFE_IN_JSON.sub(_json_character, data.decode()).encode()


def escape_controls(data: bytes) -> bytes:
    """Escape JSON so that it cannot control a terminal."""
    if not _TO_ESCAPE.search(data.translate(None, _ORDINARY).decode()):  # many times quicker than a search of it all
        return data
    return re.sub(f"[{_SPECIAL}]", _json_character, data.decode()).encode()


def _json_character(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _hex(character: str) -> str:
    return f"␦{ord(character):02X};"


def _escape_character(match: re.Match[str]) -> str:
    return chr(_CONTROL_PICTURES + ord(match[0])) if match[0] < " " else _hex(match[0])


def _unescape_character(match: re.Match[str]) -> str:
    if match[1] is None:
        return chr(ord(match[0]) - _CONTROL_PICTURES)
    code = int(match[1], 16)
    return "\ufffd" if code in _SURROGATES or code > sys.maxunicode else chr(code)

"""Writes and reads the Markdown inside an event: fields, fences and quotes."""

import re
from functools import lru_cache
from typing import Any

import msgspec

from cca_site.archive.codec.escapes import (
    BACKTICK,
    BANG,
    CLOSING_BRACKET,
    LESS_THAN,
    NEWLINE,
    escape,
    escape_name,
    unescape,
)
from cca_site.archive.codec.schema import DIFF, EDIT_OPS, IMAGE_DATA, IMAGE_TYPE, WHOLE_TEXT
from cca_site.model import Edit, Event, Image
from cca_site.support.jsonl import BAD_JSON
from cca_site.support.markdown import fenced_bytes, quoted_bytes

FOLD_LINES = 10  # a longer result or thought goes inside <details>
_OPEN, _CLOSE = b"<details><summary>Show</summary>", b"</details>"
_QUOTED = frozenset({"prompt", "reply", "thinking"})
_FOLDED = frozenset({"result", "thinking"})
_JSON = b" (json)"
_EDIT_NAMES = {f"{op} file".encode(): op for op in EDIT_OPS}
_RESERVED = frozenset({*_EDIT_NAMES, DIFF, WHOLE_TEXT, IMAGE_TYPE, IMAGE_DATA})

_LIVE = re.compile(rb"<[A-Za-z/!?]|!\[|\]:")  # a tag, an image or a link definition
_CODE_SPAN = re.compile(rb"(?<![`\\])`[^`\\|]+`(?!`)")
_FENCE_LINE = re.compile(rb"(`{3,})[^`]*")
_FIELD = re.compile(rb"\n*- ([^\n:`]+):(?: `([^\n]*)`[ \t]*(?=\n|\Z)|[ \t]*\n+(`{3,})[^\n`]*(?=\n|\Z))")
_OPENING = re.compile(rb"\n*(?:%s\n+)?(`{3,})[^\n`]*(?=\n|\Z)" % _OPEN)


_MAX_INLINE = 100  # characters; a longer value gets a fence of its own


def write(event: Event) -> bytes:
    """The Markdown that follows an event's heading."""
    if not (event.fields or event.edits or event.images):
        return _text(event) if event.text else b""
    parts = []
    for name, value in (event.fields or {}).items():
        label = _label(name)
        if isinstance(value, str):
            parts.append(_field(label, value))
        else:
            parts.append(_field(label + _JSON, msgspec.json.encode(value).decode(), b"json"))
    for edit in event.edits or ():
        parts.append(_field(edit.op.encode() + b" file", edit.path))
        if edit.text:
            label, language = (DIFF, b"diff") if edit.op == "update" else (WHOLE_TEXT, b"text")
            parts.append(b"- %s:\n%s" % (label, fenced_bytes(escape(edit.text), language)))
    for image in event.images or ():
        parts.append(_field(IMAGE_TYPE, image.media_type))
        if image.data is not None:
            parts.append(_field(IMAGE_DATA, image.data))
    if event.text:
        parts.append(b"\n" + _text(event))
    return b"\n".join(parts)


def read(body: bytes, event: Event) -> None:
    """Fill an event from the Markdown that follows its heading. It never fails, whatever a hand edit did."""
    position = 0
    while match := _FIELD.match(body, position):
        label, value, fence = match.groups()
        position = match.end()
        if fence:
            value, position = _inside_fence(body, position, fence)
        _assign(event, label, unescape(value))
    if len(body) - position < 2:
        return
    if opening := _OPENING.match(body, position):
        text, end = _inside_fence(body, opening.end(), opening[1])
        if end + 1 < len(body) and (rest := body[end:].replace(_CLOSE, b"").rstrip(b"\n")):
            text += rest  # typed after the fence
    else:
        text = body[position:].strip(b"\n")
        if text.startswith(_OPEN):
            text = text[len(_OPEN) :].removesuffix(_CLOSE).strip(b"\n")
        if text.startswith(b">"):
            text = text.replace(b"\n> ", b"\n>")  # step by step, so that a long text has few copies at a time
            text = text.replace(b"\n>", b"\n")
            text = text[2:] if text.startswith(b"> ") else text[1:]
    event.text = unescape(text)


def _text(event: Event) -> bytes:
    data = escape(event.text)
    text = quoted_bytes(data) if event.kind in _QUOTED and _is_inert(data) else fenced_bytes(data, b"text")
    if event.kind in _FOLDED and data.count(NEWLINE) >= FOLD_LINES:
        return b"\n\n".join((_OPEN, text, _CLOSE))
    return text


@lru_cache(maxsize=1024)
def _label(name: str) -> bytes:
    return escape_name(name)


def _field(label: bytes, value: str, language: bytes = b"text") -> bytes:
    if 0 < len(value) <= _MAX_INLINE and "`" not in value and "\n" not in value and not value[0].isspace():
        return b"- %s: `%s`" % (label, escape(value))
    return b"- %s:\n%s" % (label, fenced_bytes(escape(value), language))


def _inside_fence(body: bytes, start: int, fence: bytes) -> tuple[bytes, int]:
    """What is inside a fence whose opening line ends at `start`, and where the fence ends."""
    close = body.find(BACKTICK, start)  # one byte is found many times quicker than several
    if close >= 0 and not (body[close - 1] == NEWLINE and body.startswith(fence, close)):
        close = body.find(b"\n" + fence, close) + 1 or -1
    if close < 0:
        return body[start + 1 :].rstrip(b"\n"), len(body)
    return body[start + 1 : close - 1], close + len(fence)


def _is_inert(data: bytes) -> bool:
    """Whether no HTML or image can come alive when the text is rendered as Markdown. In doubt, it is not."""
    suspect = LESS_THAN in data or (BANG in data and b"![" in data) or (CLOSING_BRACKET in data and b"]:" in data)
    if not suspect or not _LIVE.search(data):
        return True
    fence = b""
    for line in data.split(b"\n"):
        if fence:
            if line.startswith(fence) and not line.strip(b"`"):
                fence = b""
            elif line.lstrip().startswith(fence):
                return False
        elif opening := _FENCE_LINE.fullmatch(line):
            fence = opening[1]
        else:
            outside = _CODE_SPAN.sub(b" ", line)
            if BACKTICK in outside or b"~~~" in line or _LIVE.search(outside):
                return False
            if _LIVE.search(line) and (b"](" in outside or b"://" in outside or b"www." in outside or b"$" in outside):
                return False  # a link or a formula can swallow a span's opening backtick
    return True


def _assign(event: Event, label: bytes, value: str) -> None:
    """Put a labelled value where it belongs in the event: among its edits, images or fields."""
    if label not in _RESERVED or (label == IMAGE_DATA and not event.images):
        name, is_json = _field_name(label)
        if event.fields is None:
            event.fields = {}
        event.fields[name] = _json(value) if is_json else value
    elif label in _EDIT_NAMES:
        event.edits = event.edits or []
        event.edits.append(Edit(value, _EDIT_NAMES[label]))
    elif label in (DIFF, WHOLE_TEXT):
        event.edits = event.edits or [Edit("", "update" if label == DIFF else "write")]
        event.edits[-1].text = value
    elif label == IMAGE_TYPE:
        event.images = event.images or []
        event.images.append(Image(value))
    elif event.images:
        event.images[-1].data = value


@lru_cache(maxsize=1024)
def _field_name(label: bytes) -> tuple[str, bool]:
    """The name that a label stands for, and whether its value is JSON."""
    return unescape(label.removesuffix(_JSON)), label.endswith(_JSON)


def _json(text: str) -> Any:
    """A field's JSON value, or the text itself if a hand edit has broken it."""
    try:
        return msgspec.json.decode(text)
    except BAD_JSON:
        return text

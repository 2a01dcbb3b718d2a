"""Redacts a source's own record, so that it can be shown.

The archive has a text whole, and redaction knows a secret by what stands around it. A record may have the same text
in pieces (a diff's lines, a command's words, a stream's chunks), as a list of bytes, or as JSON inside a string.
"""

import re
from contextlib import suppress
from itertools import accumulate

import msgspec

from cca_site.model import Session
from cca_site.model.markers import redaction_marker
from cca_site.redact import Redactor

_ENCODED = re.compile(r"data:[\w.+/-]+;base64,[A-Za-z0-9+/=]+|\A[A-Za-z0-9+/]{256,}={0,2}\Z")
_JOINTS = ("\n", " ", "")  # what may have stood between the pieces of a text


def clean(record: object, redactor: Redactor, session: Session) -> object:
    """A record without its secrets, and without base64, which redaction cannot read.

    `session` is as the source read it, and is redacted in place: a secret that it names elsewhere may stand bare here.
    """
    cleaner = redactor.cleaner()
    cleaner.session(session)

    def prepare(value: object) -> object:
        if isinstance(value, dict):
            return {key: prepare(item) for key, item in value.items()}
        if isinstance(value, str):
            return nested(_ENCODED.sub(lambda match: f"[{len(match[0]):,} characters of base64 left out]", value))
        if not isinstance(value, list):
            return value
        if all(type(item) is int and 0 <= item < 256 for item in value):
            text = bytes(value).decode(errors="replace")
            return value if cleaner.value(text) == text else prepare(text)
        if all(isinstance(item, str) for item in value):
            value = _masked(value, redactor)
        return [prepare(item) for item in value]

    def nested(text: str) -> str:
        if text.lstrip().startswith(("{", "[", '"')):
            with suppress(msgspec.DecodeError):  # then it is plain text
                inner = msgspec.json.decode(text)
                if (cleaned := cleaner.value(prepare(inner))) != inner:
                    return msgspec.json.encode(cleaned).decode()
        return text

    return cleaner.value(prepare(record))


def _masked(pieces: list[str], redactor: Redactor) -> list[str]:
    """Each piece, without its part of any secret that the pieces make together."""
    kinds: list[dict[int, str]] = [{} for _ in pieces]  # by the place of each character that is to go
    for joint in _JOINTS if len(pieces) > 1 else ():
        ends, index = list(accumulate(len(piece) + len(joint) for piece in pieces)), 0
        for kind, start, end in redactor.find(joint.join(pieces)):
            for place in range(start, end):
                while place >= ends[index]:
                    index += 1
                kinds[index].setdefault(place - (ends[index - 1] if index else 0), kind)
    return list(map(_with_markers, pieces, kinds))


def _with_markers(piece: str, kinds: dict[int, str]) -> str:
    """The piece with one marker for each run of the characters that `kinds` lists."""
    if not kinds:
        return piece
    kept = []
    for place, letter in enumerate(piece):
        if place not in kinds:
            kept.append(letter)
        elif place - 1 not in kinds:
            kept.append(redaction_marker(kinds[place]))
    return "".join(kept)

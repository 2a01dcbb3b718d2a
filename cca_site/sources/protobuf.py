"""The protocol buffer wire format, for messages whose schema is not published."""

from collections.abc import Iterator

_VARINT, _LENGTH_DELIMITED = 0, 2  # wire types
_FIXED = {1: 8, 5: 4}  # bytes, by wire type


class ProtoMessage:
    """One level of a message. Damage ends it: the fields before are kept."""

    def __init__(self, data: bytes) -> None:
        self._fields: dict[int, list[int | bytes]] = {}
        for number, value in _fields(data):
            self._fields.setdefault(number, []).append(value)

    def blobs(self, field: int) -> list[bytes]:
        """Every value of a length-delimited field."""
        return [value for value in self._fields.get(field, ()) if isinstance(value, bytes)]

    def numbers(self, field: int) -> list[int]:
        """A repeated integer, packed or not."""
        values = self._fields.get(field, ())
        return [number for value in values for number in ((value,) if isinstance(value, int) else _packed(value))]

    def number(self, field: int) -> int:
        """An integer field; 0 if it is absent."""
        return next((value for value in reversed(self._fields.get(field, ())) if isinstance(value, int)), 0)

    def text(self, field: int) -> str:
        """A string field; empty if it is absent."""
        return b"".join(self.blobs(field)[-1:]).decode(errors="replace")

    def message(self, field: int) -> "ProtoMessage":
        """A nested message, whose repeats are merged."""
        return ProtoMessage(b"".join(self.blobs(field)))


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """A number and the position after it, which is past the data's end if it is unfinished."""
    number = 0
    for index, byte in enumerate(data[at : at + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, at + index + 1
    return 0, len(data) + 1


def _packed(data: bytes) -> Iterator[int]:
    number, at = _varint(data, 0)
    while at <= len(data):
        yield number
        number, at = _varint(data, at)


def _fields(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(data):
        tag, at = _varint(data, at)
        wire = tag & 7
        if wire in _FIXED:
            at += _FIXED[wire]
            continue
        number, start = _varint(data, at)
        at = start + number if wire == _LENGTH_DELIMITED else start
        if wire not in (_VARINT, _LENGTH_DELIMITED) or at > len(data):
            return
        yield tag >> 3, data[start:at] if wire == _LENGTH_DELIMITED else number

"""Writes the data that a page loads on demand. Browsers refuse `fetch` on file://, so each file is a classic script."""

import zlib
from binascii import b2a_base64
from typing import Any

import deflate
import msgspec

from cca_site.site.context import File

LEVEL = 6  # of deflate; these files are half of a site


def pack(value: object) -> bytes:
    """Deflated JSON in base64, for an attribute."""
    return b2a_base64(_deflated(value), newline=False)


def data_file(path: str, value: object) -> File:
    """`value` as deflated JSON, for `CcaLoader.load(path)`. `path` ends in `.js`."""
    deflated = _deflated(value)
    return File(path, script(path, b2a_base64(deflated, newline=False)), deflated)


def value_of(file: File) -> Any:
    """What a data file holds."""
    return msgspec.json.decode(zlib.decompress(file.deflated, -zlib.MAX_WBITS))


def script(path: str, packed: bytes) -> bytes:
    """The script that hands a file's base64 to the loader."""
    return b'CcaLoader.put(%b,"%b")\n' % (msgspec.json.encode(path), packed)


def address(file: File) -> str:
    """What to give `CcaLoader.load`, so that a browser's cached copy is used only while it is current."""
    return f"{file.path}?{deflate.crc32(file.content):x}"


def _deflated(value: object) -> bytes:
    return bytes(deflate.deflate_compress(msgspec.json.encode(value), LEVEL))

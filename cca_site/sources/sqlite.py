"""Reads another program's SQLite database, while it runs or not, and leaves every file as it was."""

import os
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cca_site.support.errors import CcaError
from cca_site.support.files import stamp

if TYPE_CHECKING:
    import sqlite3

WAIT = 2.0  # seconds that a writer's lock is waited for
_SHARED = "readonly_shm=1"  # use the running program's locks and log index
_IMMUTABLE = "immutable=1"  # take no lock, and ignore the log
_PRIVATE_INDEX = "vfs=win32-none" if os.name == "nt" else "vfs=unix-none"  # read the log, with no lock
_LOG_MAGIC = 0x377F0682  # starts a write-ahead log
_BIG_ENDIAN = 1  # the bit that is added to that number if the log's checksums are big-endian
_LOG_HEADER, _FRAME_HEADER = 32, 24  # bytes; each frame is a header and one page
_CHECKSUM = struct.Struct(">2I")  # ends both kinds of header

# The last connection that holds no lock. Opening one parses the schema and the whole log, which is more than a
# session's worth of work. On Windows an open file cannot be deleted, so none is kept there.
_idle: dict[tuple[str, str, int, int, int], "sqlite3.Connection"] = {}


def database_stamp(path: str | Path) -> str:
    """Text that changes whenever the database or its write-ahead log does."""
    try:
        log = [os.stat(f"{os.path.realpath(path)}-wal")]
    except FileNotFoundError:
        log = []
    return stamp(os.stat(path), *log)


@contextmanager
def read_only(path: str | Path) -> Iterator["sqlite3.Connection"]:
    """A connection that sees one state of the database, its write-ahead log included.

    An SQLite error in the block becomes a CcaError that names the file. Text that is not UTF-8 gets U+FFFD; select
    large JSON with `CAST(x AS BLOB)`, which is faster.
    """
    import sqlite3

    real = os.path.realpath(path)
    before = os.stat(real)
    key = (real, database_stamp(real), before.st_ino, os.getpid(), threading.get_ident())
    connection = _idle.pop(key, None)
    access = _IMMUTABLE if connection else _access(real)
    try:
        connection = connection or _connect(real, access)
        connection.execute("BEGIN")
        yield connection
        connection.rollback()
        if access != _SHARED and stamp(os.stat(real)) != stamp(before):
            raise CcaError(f"{path}: the database changed while it was being read; try again")
        if access != _SHARED and os.name != "nt":
            while _idle:
                _idle.popitem()[1].close()
            connection.row_factory = None
            _idle[key], connection = connection, None
    except sqlite3.Error as error:
        raise CcaError(f"{path}: cannot read the database: {error}") from error
    finally:
        if connection is not None:
            connection.close()


def columns(connection: "sqlite3.Connection", table: str) -> set[str]:
    """The names of a table's columns; none if there is no such table."""
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def _connect(path: str, access: str) -> "sqlite3.Connection":
    import sqlite3

    uri = Path(path).as_uri()
    if path.startswith("\\\\"):  # SQLite would take a Windows share's server for the URI's authority
        uri = uri.replace("file://", "file:////", 1)
    connection = sqlite3.connect(
        f"{uri}?mode=ro&{access}", timeout=WAIT, isolation_level=None, check_same_thread=False, uri=True
    )
    connection.text_factory = partial(str, encoding="utf-8", errors="replace")
    if access == _PRIVATE_INDEX:
        connection.execute("PRAGMA locking_mode=EXCLUSIVE")  # the log's index is then built in memory
    return connection


def _access(path: str) -> str:
    """How to open the database so that nothing is written. Plain `mode=ro` creates and updates -wal and -shm."""
    log = f"{path}-wal"
    if not os.path.getsize(path):  # SQLite deletes the log of an empty database
        return _IMMUTABLE
    if os.path.exists(log):
        if os.path.exists(f"{path}-shm"):
            return _SHARED
        # Closing deletes a log that has nothing to write back, so such a log is never opened.
        return _PRIVATE_INDEX if _holds_commit(log) else _IMMUTABLE
    with open(path, "rb") as file:
        uses_log = file.read(20)[18:] == b"\2\2"  # the header's write and read versions
    return _IMMUTABLE if uses_log else _SHARED


def _holds_commit(log: str) -> bool:
    """Whether a write-ahead log starts with a whole, valid transaction (sqlite.org/fileformat.html, section 4)."""
    with open(log, "rb") as file:
        header = file.read(_LOG_HEADER).ljust(_LOG_HEADER, b"\0")
        magic, _, page_size = struct.unpack_from(">3I", header)
        salt = header[16:24]  # a frame with another salt is left over from an earlier log
        order = ">" if magic & _BIG_ENDIAN else "<"
        total = _checksum(order, header[: -_CHECKSUM.size], (0, 0))
        if magic & ~_BIG_ENDIAN != _LOG_MAGIC or total != _CHECKSUM.unpack(header[-_CHECKSUM.size :]):
            return False
        frame_size = _FRAME_HEADER + page_size
        while len(frame := file.read(frame_size)) == frame_size:
            page_number, pages_after_commit, frame_salt, checksum = struct.unpack_from("4s4s8s8s", frame)
            if frame_salt != salt:
                break
            total = _checksum(order, page_number + pages_after_commit + frame[_FRAME_HEADER:], total)
            if total != _CHECKSUM.unpack(checksum):
                break
            if any(pages_after_commit):  # zero in every frame but the last of a transaction
                return True
    return False


def _checksum(order: str, data: bytes, start: tuple[int, int]) -> tuple[int, int]:
    first, second = start
    for left, right in struct.iter_unpack(f"{order}2I", data):
        first = (first + left + second) & 0xFFFFFFFF
        second = (second + right + first) & 0xFFFFFFFF
    return first, second

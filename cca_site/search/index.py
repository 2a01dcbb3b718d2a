"""The terminal's index: SQLite FTS5 in the user's cache folder. It follows the library, and may be deleted at any time.

A session is one row, which holds the distinct words of each field. Its text is kept beside that, for phrases and
snippets.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from cca_site import __version__
from cca_site.archive.store import Archive, Stored
from cca_site.library import Library
from cca_site.model import Identity, Summary
from cca_site.search import passages, words
from cca_site.search.passages import WEIGHTS, Passage
from cca_site.search.query import Term
from cca_site.support.errors import CcaError
from cca_site.support.locks import locked
from cca_site.support.pool import Progress

FORMAT = 3  # raise it with any change to what is stored
_BATCH = 128 << 20  # bytes of archive that are indexed before a commit, so that an interrupted run is not wasted
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS sessions (number INTEGER PRIMARY KEY, source TEXT, id TEXT, stamp TEXT);
CREATE TABLE IF NOT EXISTS texts (number INTEGER PRIMARY KEY, passages BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5({", ".join(WEIGHTS)}, tokenize = ascii);
INSERT INTO words (words, rank) VALUES ('hashsize', {16 << 20});
"""
_INSERT = f"INSERT INTO words (rowid, {', '.join(WEIGHTS)}) VALUES (?{', ?' * len(WEIGHTS)})"
_SCORE = f"-bm25(words, {', '.join(map(str, WEIGHTS.values()))})"

DAMAGE = (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError)


class SearchIndex:
    """An open index. Call `update` before anything is looked up."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.numbers: dict[Identity, int] = {}
        self.errors: list[str] = []  # sessions that could not be read
        with suppress(FileExistsError):  # if that file cannot be used, SQLite says so
            file.touch(0o600, exist_ok=False)  # SQLite gives its journal the same mode
        self._db = sqlite3.connect(file, timeout=60, isolation_level=None)

    def close(self) -> None:
        """Close the database."""
        self._db.close()

    def update(self, library: Library, progress: Progress | None = None) -> None:
        """Index the library's sessions that have changed, and drop those that it no longer has."""
        self._db.execute("BEGIN")  # what follows sees one state, whatever another cca does meanwhile
        if any(self._differences(library)):
            self._db.rollback()
            with locked(self.file.with_suffix(".lock")):
                self._db.executescript("PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
                self._db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
                self._update(library, *self._differences(library), progress)
                self._db.execute("BEGIN")
                self._differences(library)

    def scores(self, terms: list[Term], fields: Iterable[str]) -> dict[int, float]:
        """The BM25 score of each session that has all the terms in those fields."""
        return dict(self._db.execute(f"SELECT rowid, {_SCORE} FROM words(?)", [expression(terms, fields)]))

    def holding(self, terms: list[Term], field: str) -> list[int]:
        """The numbers of the sessions that have all the terms in one field."""
        return [row[0] for row in self._db.execute("SELECT rowid FROM words(?)", [expression(terms, [field])])]

    def passages(self, number: int) -> list[Passage]:
        """The stored text of one session."""
        row = self._db.execute("SELECT CAST(passages AS BLOB) FROM texts WHERE number = ?", [number]).fetchone()
        return msgspec.msgpack.decode((row and row[0]) or b"", type=list[Passage])

    def _has_tables(self) -> bool:
        return self._db.execute("SELECT 1 FROM sqlite_master").fetchone() is not None

    def _differences(self, library: Library) -> tuple[list[Summary], list[int]]:
        """The sessions to index, and the rows to delete. The rows that are current go into `numbers`."""
        files = library.stored()
        self.numbers, surplus = {}, []
        for number, source, id, stamp in self._db.execute("SELECT * FROM sessions") if self._has_tables() else ():
            if (stored := files.get((source, id))) and _stamp(stored) == stamp:
                self.numbers[source, id] = number
            else:
                surplus.append(number)
        return [summary for summary in library.summaries if summary.identity not in self.numbers], surplus

    def _update(self, library: Library, stale: list[Summary], surplus: list[int], progress: Progress | None) -> None:
        before = self._words(surplus)
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for table in ("sessions", "texts", "words"):
                self._db.executemany(f"DELETE FROM {table} WHERE rowid = ?", [(number,) for number in surplus])
        (last,) = self._db.execute("SELECT coalesce(max(number), 0) FROM sessions").fetchone()
        batches: list[list[tuple[Summary, Archive, Stored]]] = [[]]
        size = 0
        for summary in stale:
            if size >= _BATCH:
                batches.append([])
                size = 0
            archive, stored = library.location(summary)
            batches[-1].append((summary, archive, stored))
            size += stored.size
        done = 0
        for batch in batches:
            for _ in self._insert(batch):
                done += 1
                if progress:
                    progress(done, len(stale))
        # FTS5 keeps a deleted word until it merges. That is slow, and a session that only grew does not need it.
        if before and not before <= self._words(range(last + 1, last + 1 + len(stale))):
            self._db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def _words(self, numbers: Iterable[int]) -> set[str]:
        found: set[str] = set()
        for number in numbers:
            for row in self._db.execute("SELECT * FROM words WHERE rowid = ?", [number]):
                found.update(" ".join(row).split())
        return found

    def _insert(self, batch: list[tuple[Summary, Archive, Stored]]) -> Iterable[None]:
        from cca_site.support import pool

        rows = pool.each(_row, batch, sum(stored.size for _, _, stored in batch))
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for (summary, _, stored), row in zip(batch, rows, strict=True):
                if isinstance(row, str):
                    self.errors.append(row)
                else:
                    known = (summary.source, summary.id, _stamp(stored))
                    number = self._db.execute("INSERT INTO sessions VALUES (NULL, ?, ?, ?)", known).lastrowid
                    self._db.execute("INSERT INTO texts VALUES (?, ?)", (number, row[0]))
                    self._db.execute(_INSERT, (number, *row[1]))
                yield None


def _stamp(stored: Stored) -> str:
    return f"{__version__} {FORMAT} {stored.stamp}"


def _row(item: tuple[Summary, Archive, Stored]) -> tuple[bytes, list[str]] | str:
    """A session's packed passages and its words by field, or why it cannot be read."""
    summary, archive, stored = item
    try:
        session = archive.load(stored.path)
    except CcaError as error:
        return str(error)
    found = [passage for thread in session.threads for passage in passages.of_thread(session, thread)]
    found += passages.of_summary(summary) if found else []
    tokens = passages.tokens(found)
    columns = [" ".join(map(words.expansions.__getitem__, tokens.get(field, ()))) for field in WEIGHTS]
    return msgspec.msgpack.encode(found), columns


def expression(terms: list[Term], fields: Iterable[str]) -> str:
    """The FTS5 query for some terms. Words hold no ASCII but letters and digits, so none can leave its quotes."""
    needs = dict.fromkeys(
        " OR ".join(f'"{word[:-1]}"*' if word.endswith("*") else f'"{word}"' for word in options)
        for term in terms
        for options in term.needs
    )
    return f"{{{' '.join(fields)}}}: (({') AND ('.join(needs)}))"

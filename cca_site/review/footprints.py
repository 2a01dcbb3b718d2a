"""Which sessions wrote a line, answered without loading any: each session leaves a checksum for each of its lines."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from zlib import crc32

from msgspec import Struct

from cca_site.archive.store import Archive, Stored
from cca_site.library import Library
from cca_site.model import Identity
from cca_site.review.writes import Write, of_session
from cca_site.support import pool
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError

SHORTEST_LINE = 8  # characters of a key; a shorter line, such as `else:`, says nothing of who wrote it


class FileFootprint(Struct, array_like=True, frozen=True, gc=False):
    """What a session did to one file."""

    path: str
    first: int  # the time of its first write; 0 if unknown
    added: bytes  # the lines' checksums, packed
    removed: bytes


Footprint = list[FileFootprint]


def checksums(keys: Iterable[str]) -> set[int]:
    """The checksums of the lines that are long enough to tell."""
    return {crc32(key.encode()) for key in keys if len(key) >= SHORTEST_LINE}


def unpack(packed: bytes) -> set[int]:
    return set(array("I", packed))


def of_writes(writes: list[Write]) -> Footprint:
    """A session's footprint, from its writes."""
    by_path: dict[str, list[Write]] = {}
    for write in writes:
        if write.path is not None:
            by_path.setdefault(write.path, []).append(write)
    footprint = []
    for path, own in by_path.items():
        added = checksums(set[str]().union(*(write.new_lines for write in own)))
        removed = checksums(set[str]().union(*(set(write.removed).difference(write.lines) for write in own)))
        if added or removed:
            footprint.append(FileFootprint(path, own[0].time, _pack(added), _pack(removed)))
    return footprint


def of_library(library: Library, fresh: Mapping[Identity, Footprint] | None = None) -> dict[Identity, Footprint]:
    """Every session's footprint. Only those that changed since the last call are read.

    `fresh` are the footprints of sessions that the caller has just read, which saves reading them again.
    """
    cache = Cache.of(library.archive.root, "footprints")
    known = cache.get("all", dict[Identity, tuple[str, Footprint]]) or {}
    stored = library.stored()
    current = {
        identity: (stamp, footprint)
        for identity, (stamp, footprint) in known.items()
        if identity in stored and stored[identity].stamp == stamp
    }
    current |= {identity: (stored[identity].stamp, footprint) for identity, footprint in (fresh or {}).items()}
    missing = [summary for summary in library.summaries if summary.identity not in current]
    places = [library.location(summary) for summary in missing]
    made = pool.each(_read, places, sum(files.size for _, files in places))
    for summary, footprint in zip(missing, made, strict=True):
        current[summary.identity] = library.stamp(summary), footprint
    if missing or fresh or len(current) != len(known):
        cache.put("all", current)
    return {identity: footprint for identity, (_, footprint) in current.items()}


class LineIndex:
    """Finds the sessions that wrote some lines, in a time that does not grow with their number."""

    def __init__(self, footprints: Mapping[Identity, Footprint]) -> None:
        self._files = [(identity, file) for identity, footprint in footprints.items() for file in footprint]
        self._by_path: dict[str, list[tuple[Identity, FileFootprint]]] = {}
        for identity, file in self._files:
            self._by_path.setdefault(file.path, []).append((identity, file))
        # A sorted array of (checksum, file) pairs, each as one number, takes a twentieth of a dictionary's memory.
        count = len(self._files)
        pairs = [line * count + place for place, (_, file) in enumerate(self._files) for line in array("I", file.added)]
        self._pairs = array("Q", sorted(pairs))

    def editors(self, path: str) -> list[tuple[Identity, FileFootprint]]:
        """The sessions that changed a file."""
        return self._by_path.get(path, [])

    def writers(self, line: int) -> list[tuple[Identity, FileFootprint]]:
        """The sessions that added the line with this checksum, each with the file that it went into."""
        count = len(self._files)
        start = bisect_left(self._pairs, line * count)
        end = bisect_left(self._pairs, (line + 1) * count, start)
        return [self._files[pair % count] for pair in self._pairs[start:end]]


def _pack(lines: set[int]) -> bytes:
    return array("I", sorted(lines)).tobytes()


def _read(place: tuple[Archive, Stored]) -> Footprint:
    archive, stored = place
    try:
        return of_writes(of_session(archive.load(stored.path)))
    except CcaError:  # the library has already said why
        return []

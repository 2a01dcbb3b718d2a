"""The site's search index, in segments that a build reuses until one of their sessions changes, and then revises.

The same sessions always give the same bytes, and a word that leaves the archive leaves the index.
"""

import logging
from zlib import crc32

from msgspec import Struct

from cca_site.analysis.digests.digest import SiteSession
from cca_site.archive.store import Archive
from cca_site.model import urls
from cca_site.site.context import File
from cca_site.site.data import data_file, value_of
from cca_site.site.search import shards, words
from cca_site.site.search.words import ThreadWords
from cca_site.support import pool
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError

log = logging.getLogger(__name__)


FOLDER = "search-index"
FEWEST, MOST = 224, 336  # sessions in a segment: more slow a rebuild, and fewer add requests to each search
_LARGE_SITE = 1500  # sessions, from which segments are twice that size
_WORK = 100_000  # a session's words take as long as this many bytes of archive do to render
_CUT_ODDS = 64  # past FEWEST, one session in this many starts a new segment
_RECENT_ODDS = 16  # and one in this many may start the segment of the newest
_FEWEST_RECENT, _FEWEST_OLDER = 8, 64  # sessions in that segment, and before it


class IndexedSession(Struct, gc=False):
    """What the index needs to know of a session."""

    key: str  # its address holds this
    words: str  # their name in the cache
    path: str  # in the archive


class Segment(Struct):
    """The catalog's entry for one segment. The same as `SearchSegment` in js/core/ranking.js."""

    stem: str  # a shard's address is this, its number and `.js`
    version: str
    starts: list[str]  # the first letters of each shard's first word
    owners: list[int]  # of each thread, its session's place among the segment's
    suffixes: list[str]
    sizes: list[int]
    versions: list[str]  # of each thread's data
    sessions: int


class Built(Struct):
    """A segment with its shards."""

    segment: Segment
    files: list[File]
    sources: list[str]  # the name in the cache of each session's words


def build(sessions: list[SiteSession], cache: Cache, archive: Archive | None) -> list[Built]:
    """The segments of these sessions, which should be oldest first."""
    members = [
        IndexedSession(
            urls.slug(session.summary.source, session.summary.id), session.digest.words, session.summary.path or ""
        )
        for session in sessions
    ]
    groups = split(members)
    names = list(map(_name, groups))
    known = {
        number: built
        for number, group in enumerate(groups)
        if (built := cache.get(names[number], Built)) and built.sources == [member.words for member in group]
    }
    stale = [number for number in range(len(groups)) if number not in known]
    stale.sort(key=lambda number: -len(groups[number]))  # so that no worker ends alone on a large one
    work = [groups[number] for number in stale]
    results = pool.each(_Job(cache, archive), work, _WORK * sum(map(len, work)))
    for number, built in zip(stale, results, strict=True):
        cache.put(names[number], built)
        known[number] = built
    cache.keep_only({*names, *(member.words for member in members)})  # last, since a revision reads old words
    return [known[number] for number in range(len(groups))]


def split(members: list[IndexedSession]) -> list[list[IndexedSession]]:
    """Cut the sessions into segments at places that their keys choose, so that adding or removing one seldom moves a
    cut.

    The newest few have a segment of their own, since they are the ones that change.
    """
    hashes = [int(member.key, 16) for member in members]
    recent = next(
        (
            place
            for place in range(len(members) - _FEWEST_RECENT, _FEWEST_OLDER, -1)
            if hashes[place] % _RECENT_ODDS == 0
        ),
        len(members),
    )
    fewest, most = (FEWEST, MOST) if len(members) < _LARGE_SITE else (2 * FEWEST, 2 * MOST)
    groups: list[list[IndexedSession]] = []
    for place, member in enumerate(members):
        size = len(groups[-1]) if groups else most
        if place == recent or size >= most or (size >= fewest and hashes[place] % _CUT_ODDS == 0):
            groups.append([])
        groups[-1].append(member)
    return groups


def _name(group: list[IndexedSession]) -> str:
    """A segment's name in the cache."""
    return f"segment-{group[0].key}"


class _Job(Struct):
    """Makes a segment, from its last version if the cache has that."""

    cache: Cache
    archive: Archive | None

    def __call__(self, group: list[IndexedSession]) -> Built:
        segment = Segment(f"{FOLDER}/{group[0].key}-", "", [], [], [], [], [], len(group))
        sessions = [self._words(member) for member in group]
        threads = []
        for owner, (_, own) in enumerate(sessions):
            for thread in own:
                threads.append(thread)
                segment.owners.append(owner)
                segment.suffixes.append(thread.suffix)
                segment.sizes.append(thread.size)
                segment.versions.append(thread.version)
        listed, before = self._last_version(_name(group), dict(sessions))
        files, check = [], 0
        for number, (start, shard) in enumerate(shards.cut(shards.revised(listed, before, threads))):
            segment.starts.append(start)
            files.append(data_file(f"{segment.stem}{number}.js", shard))
            check = crc32(files[-1].content, check)
        segment.version = f"{check:x}"
        return Built(segment, files, [name for name, _ in sessions])

    def _words(self, member: IndexedSession) -> tuple[str, list[ThreadWords]]:
        """A session's words, and their name in the cache. If the cache has lost them, the session is read again."""
        threads = self.cache.get(member.words, list[ThreadWords])
        if threads is not None:
            return member.words, threads
        threads = []
        try:
            if self.archive:
                threads = words.gather(self.archive.load(member.path), self.archive.summary(member.path))
        except CcaError as error:  # it has changed since it was rendered, so the next build will render it again
            log.debug("%s is not indexed: %s", member.path, error)
        return words.store(threads, self.cache), threads

    def _last_version(
        self, name: str, loaded: dict[str, list[ThreadWords]]
    ) -> tuple[shards.WordList, list[ThreadWords]]:
        """The word list that a segment last had, and its threads. Both are empty if the cache lacks any of that."""
        built = self.cache.get(name, Built)
        if built is None:
            return {}, []
        threads = []
        for source in built.sources:
            own = loaded[source] if source in loaded else self.cache.get(source, list[ThreadWords])
            if own is None:
                return {}, []
            threads += own
        return shards.joined(map(value_of, built.files)), threads

"""The site's search index, in segments that a build reuses until one of their sessions changes.

A segment's words are sorted and cut into shards, so a prefix is in one or two of them and their names are mere numbers.
The same sessions always give the same bytes, and a word that leaves the archive leaves the index.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from operator import sub
from zlib import crc32

from msgspec import Struct

from cca_site.analysis.digests.digest import SiteSession
from cca_site.archive.store import Archive
from cca_site.model import urls
from cca_site.search.words import expansions
from cca_site.site.context import File
from cca_site.site.data import data_file
from cca_site.site.search.words import FIELDS, ThreadWords, gather
from cca_site.support import pool
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError

log = logging.getLogger(__name__)


FOLDER = "search-index"
FEWEST, MOST = 224, 336  # sessions in a segment: more slow a rebuild, and fewer add requests to each search
SHARD = 3000  # places in a shard
_WORK = 100_000  # a session's words take as long as this many bytes of archive do to render
_WORD_COST = 3  # places that a word itself counts as in a shard
_CUT_ODDS = 64  # past FEWEST, one session in this many starts a new segment
_RECENT_ODDS = 16  # and one in this many may start the segment of the newest
_FEWEST_RECENT, _FEWEST_OLDER = 8, 64  # sessions in that segment, and before it
_NAME_LENGTH = 20  # hexadecimal digits


class IndexedSession(Struct, gc=False):
    """What the index needs to know of a session."""

    key: str  # its address holds this
    words: str  # their name in the cache
    path: str  # in the archive


class Segment(Struct):
    """The catalog's entry for one segment. The same as `SearchSegment` in js/core/ranking.js."""

    stem: str  # a shard's address is this, its number and `.js`
    version: str
    starts: list[str]  # each shard's first word
    owners: list[int]  # of each thread, its session's place among the segment's
    suffixes: list[str]
    sizes: list[int]
    versions: list[str]  # of each thread's data
    sessions: int


class Built(Struct):
    """A segment with its shards."""

    segment: Segment
    files: list[File]


def build(sessions: list[SiteSession], cache: Cache, archive: Archive | None) -> Iterator[tuple[int, Built]]:
    """Numbered segments, each as soon as it is ready. The sessions should be oldest first. The work starts at once."""
    members = [
        IndexedSession(
            urls.slug(session.summary.source, session.summary.id), session.digest.words, session.summary.path or ""
        )
        for session in sessions
    ]
    groups = split(members)
    names = list(map(_name, groups))
    known = {number: built for number, name in enumerate(names) if (built := cache.get(name, Built))}
    stale = [number for number in range(len(groups)) if number not in known]
    stale.sort(key=lambda number: -len(groups[number]))  # so that no worker ends alone on a large one
    work = [groups[number] for number in stale]
    results = pool.each(_Job(cache, archive), work, _WORK * sum(map(len, work)), aside=True)

    def collect() -> Iterator[tuple[int, Built]]:
        cache.keep_only({*names, *(member.words for member in members)})
        yield from known.items()
        for built, number in zip(results, stale, strict=True):
            cache.put(names[number], built)
            yield number, built

    return collect()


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
    groups: list[list[IndexedSession]] = []
    for place, member in enumerate(members):
        size = len(groups[-1]) if groups else MOST
        if place == recent or size >= MOST or (size >= FEWEST and hashes[place] % _CUT_ODDS == 0):
            groups.append([])
        groups[-1].append(member)
    return groups


def _name(group: list[IndexedSession]) -> str:
    return (
        "segment-"
        + sha256("".join([member.key + member.words for member in group]).encode()).hexdigest()[:_NAME_LENGTH]
    )


class _Job(Struct):
    cache: Cache
    archive: Archive | None

    def __call__(self, group: list[IndexedSession]) -> Built:
        segment = Segment(f"{FOLDER}/{group[0].key}-", "", [], [], [], [], [], len(group))
        threads = []
        for owner, member in enumerate(group):
            for thread in self._threads(member):
                threads.append(thread)
                segment.owners.append(owner)
                segment.suffixes.append(thread.suffix)
                segment.sizes.append(thread.size)
                segment.versions.append(thread.version)
        files, check = [], 0
        for number, (words, counts, steps) in enumerate(_shards(_places(threads))):
            segment.starts.append(words[0])
            files.append(data_file(f"{segment.stem}{number}.js", [" ".join(words), counts, steps]))
            check = crc32(files[-1].content, check)
        segment.version = f"{check:x}"
        return Built(segment, files)

    def _threads(self, member: IndexedSession) -> list[ThreadWords]:
        known = self.cache.get(member.words, list[ThreadWords])
        if known is not None or self.archive is None:
            return known or []
        try:
            return gather(self.archive.load(member.path), self.archive.summary(member.path))
        except CcaError as error:  # it has changed since it was rendered, so the next build will render it again
            log.debug("%s is not indexed: %s", member.path, error)
            return []


def _places(threads: list[ThreadWords]) -> dict[str, list[int]]:
    """Where each word is, in order. Places count through the first field of every thread, then through the next."""
    by_token: defaultdict[bytes, list[int]] = defaultdict(list)
    for place, tokens in enumerate(thread.tokens[field] for field in range(len(FIELDS)) for thread in threads):
        for token in tokens.split():
            by_token[token].append(place)
    sources: defaultdict[str, list[list[int]]] = defaultdict(list)
    for token, places in by_token.items():
        for word in expansions[token].split():
            sources[word].append(places)
    return {word: found[0] if len(found) == 1 else sorted(set().union(*found)) for word, found in sources.items()}


def _shards(places: dict[str, list[int]]) -> Iterator[tuple[list[str], list[int], list[int]]]:
    """Sorted words, how many places each has, and all those places, each as the step from the one before."""
    words = sorted(places)
    first, counts, held = 0, list[int](), list[int]()
    for last, word in enumerate(words, 1):
        counts.append(len(places[word]))
        held += places[word]
        if len(held) + _WORD_COST * len(counts) >= SHARD or last == len(words):
            yield words[first:last], counts, list(map(sub, held, [0, *held]))
            first, counts, held = last, [], []

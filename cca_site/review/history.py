"""Reviews of all of a repository's changes, kept between runs, for the site and for the outcomes.

A change is looked at again only if its commits differ, or a session that began before it ended does. That look uses
the checksums of its lines, which are saved. Its diff is read and reviewed again only if its own sessions differ.
"""

import logging
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.pricing import Cost, Prices
from cca_site.blame.replay import CLOCK_SLACK
from cca_site.export import patterns
from cca_site.library import Library
from cca_site.model import Identity
from cca_site.model.urls import slug
from cca_site.review import diff, screening
from cca_site.review.authorship import ChangedLines
from cca_site.review.changes import Change, Changes
from cca_site.review.commits import GitCommit
from cca_site.review.contents import FileReader
from cca_site.review.diff import FileDiff
from cca_site.review.members import Member, Recorded
from cca_site.review.result import ChangeShare, Review
from cca_site.review.reviewer import Code, Reviewer, Sessions
from cca_site.support import pool
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)

_CHANGE_SIZE = 200_000  # a review takes about as long as a job of this many bytes, which is how the pool counts
_LARGEST_BATCH = 40  # changes that share git's processes


class Outline(Struct, kw_only=True):
    """What lists and sums need of a change that has sessions."""

    key: str  # names it to `History.review`
    stamp: str  # differs whenever its review may
    change: Change
    shares: dict[Identity, ChangeShare]  # oldest session first
    asked: str | None  # the main request
    verdict: str  # its state
    added: int
    traced: int

    @property
    def cost(self) -> Cost:
        return Cost.total([share.cost for share in self.shares.values()])


class _Known(Struct, array_like=True):
    sessions: str  # the stamp of all sessions that could have belonged
    outline: Outline | None  # None if none did


class _FromGit(Struct, array_like=True):
    """What finding a change's sessions needs of git."""

    base: str | None  # the commit that it forked from
    commits: list[GitCommit]  # without their messages and authors, which are not redacted yet
    lines: ChangedLines


_Stale = tuple[Change, Outline | None]  # a change to look at again, with its last outline


class History:
    """The cached reviews of a repository's changes.

    `stamps` differ whenever a session does. The stamp of `cache` must cover the prices and the redaction.
    """

    def __init__(
        self, sessions: Sessions, stamps: Mapping[Identity, str], code: Code, prices: Prices, cache: Cache
    ) -> None:
        self._job = _Job(sessions, dict(stamps), code, prices, cache)
        self._cache, self._stamps = cache, stamps
        self._recorded = Recorded(sessions.summaries)
        oldest_first = sorted((summary.started or 0, who) for who, summary in self._recorded.summaries.items())
        self._starts = [start for start, _ in oldest_first]
        self._running = list(accumulate((f"{who} {stamps[who]}" for _, who in oldest_first), slug, initial=""))

    @classmethod
    def of_workspace(cls, workspace: Workspace, library: Library, prices: Prices) -> "History":
        """For a workspace's repository, and the sessions of a library."""
        stamps = {who: stored.stamp for who, stored in library.stored().items()}
        settings = slug(prices.fingerprint, patterns.redactor(workspace).fingerprint)
        cache = Cache.of(library.archive.root, "reviews", settings)
        code = Code.of_workspace(workspace)
        return cls(Sessions.of_library(library, code.root), stamps, code, prices, cache)

    @cached_property
    def outlines(self) -> list[Outline]:
        """The open changes that have sessions, then those that reached the default branch, newest first."""
        changes = self._job.changes
        first_session = next(filter(None, self._starts), 0)
        reached = [*changes.landed, changes.first] if changes.first else changes.landed
        landed = [change for change in reached if (change.closed or 0) + CLOCK_SLACK >= first_session]
        wanted = {_key(change): change for change in (*changes.open, *landed)} if self._starts else {}
        before = self._cache.get("outlines", dict[str, _Known]) or {}
        now = {key: _Known(self._sessions_stamp(change), None) for key, change in wanted.items()}
        stale = [key for key in wanted if key not in before or before[key].sessions != now[key].sessions]
        reviewed = {key: known.outline for key, known in before.items() if known.outline}
        unreviewed = [wanted[key] for key in stale if key not in reviewed]
        made: dict[str, Outline | None] = dict.fromkeys(self._without_sessions(unreviewed))
        jobs = [(wanted[key], reviewed.get(key)) for key in stale if key not in made]
        for outlines in pool.each(self._job, _batches(jobs), len(jobs) * _CHANGE_SIZE):
            made.update(outlines)
        for key, known in now.items():
            known.outline = made[key] if key in made else before[key].outline
        if stale or len(now) != len(before):
            self._cache.put("outlines", now)
            self._cache.keep_only({"outlines", *now, *map(_git_key, now)})
        return _without_squashed([known.outline for known in now.values() if known.outline])

    def review(self, outline: Outline) -> Review:
        return self._cache.get(outline.key, Review) or self._job.reviewer.review(outline.change, self._job.prices)

    def _without_sessions(self, changes: list[Change]) -> list[str]:
        """The keys of those that need no review. Open ones, and the first commit, always do."""
        landed = [change for change in changes if change.closed is not None and change is not self._job.changes.first]
        if not landed:
            return []
        try:
            found = screening.without_sessions(self._job.changes, landed, self._recorded, self._job.reviewer.index)
        except CcaError as error:  # such as a file that a partial clone lacks; each change then has its own try
            log.debug("changes are not screened: %s", error)
            return []
        return list(map(_key, found))

    def _sessions_stamp(self, change: Change) -> str:
        count = len(self._starts) if change.closed is None else bisect_right(self._starts, change.closed + CLOCK_SLACK)
        return slug(self._running[count], *(self._stamps[who] for who in self._recorded.reasons(change)))


class _Job:
    """Brings a batch of changes' reviews up to date, in a worker."""

    def __init__(
        self, sessions: Sessions, stamps: dict[Identity, str], code: Code, prices: Prices, cache: Cache
    ) -> None:
        self.sessions, self.stamps, self.code, self.prices, self.cache = sessions, stamps, code, prices, cache
        self.changes = Changes(code.root)

    def __getstate__(self) -> dict[str, object]:
        """Pickle all but the reviewer, which cannot be. A worker that is spawned makes its own."""
        return {name: value for name, value in vars(self).items() if name != "reviewer"}

    @cached_property
    def reviewer(self) -> Reviewer:
        return Reviewer(self.sessions, self.code)

    def __call__(self, batch: list[_Stale]) -> dict[str, Outline | None]:
        """Each change's outline, by its key; None if it has no sessions, or cannot be reviewed."""
        before = {_key(found): outline for found, outline in batch}
        outlines: dict[str, Outline | None] = dict.fromkeys(before)
        to_read: dict[str, Change] = {}
        with FileReader(self.code.root) as reader:
            for found, outline in batch:
                key = _key(found)
                with _passing_over(found):
                    if saved := self.cache.get(_git_key(key), _FromGit):
                        change = replace(found, base=saved.base, commits=saved.commits)
                        members = self.reviewer.members_by_lines(change, saved.lines, reader)
                        if not members:
                            continue
                        if outline and outline.stamp == self._stamp(key, change, members):
                            outlines[key] = outline
                            continue
                    to_read[key] = found if found.commits else self.changes.complete(found)
            for key, files in self._diffs(to_read):
                with _passing_over(to_read[key]):
                    outlines[key] = self._outline(key, to_read[key], files, before[key], reader)
        return outlines

    def _diffs(self, changes: dict[str, Change]) -> Iterator[tuple[str, list[FileDiff]]]:
        """Each change's key and diff: first those that one call of git gives, and then the rest, one by one."""
        ranges = {
            key: (change.base, change.head)
            for key, change in changes.items()  # a repository's first commit has no commit for its base
            if change.base and change.head and all(commit.parents for commit in change.commits)
        }
        code, left = self.code, dict(changes)
        try:
            together = diff.read_many(code.root, list(ranges.values()), code.redact, code.excluded)
            for files, key in zip(together, ranges, strict=False):
                del left[key]
                yield key, files
        except CcaError as error:  # such as a file that a partial clone lacks
            log.debug("the other diffs are read one by one: %s", error)
        for key, change in left.items():
            with _passing_over(change):
                yield key, code.diff(change)

    def _stamp(self, key: str, change: Change, members: list[Member]) -> str:
        return slug(key, change.base or "", *(f"{m.identity} {m.why} {self.stamps[m.identity]}" for m in members))

    def _outline(
        self, key: str, change: Change, files: list[FileDiff], before: Outline | None, reader: FileReader
    ) -> Outline | None:
        lines = ChangedLines.of_diff(files)
        members = self.reviewer.members_by_lines(change, lines, reader)
        if all(file.omitted != "missing" for file in files):  # otherwise a fetch may still complete its diff
            self.cache.put(_git_key(key), _FromGit(change.base, change.without_git_text().commits, lines))
        stamp = self._stamp(key, change, members)
        if not members or (before and before.stamp == stamp):
            return before if members else None
        review = self.reviewer.review_of(change, files, members, self.prices)
        self.cache.put(key, review)
        return Outline(
            key=key,
            stamp=stamp,
            change=review.change,
            shares={member.identity: share for member, share in zip(members, review.shares, strict=True)},
            asked=review.main_request.quote.text if review.main_request else None,
            verdict=review.verdict.state,
            added=review.added,
            traced=review.traced,
        )


def _batches(stale: list[_Stale]) -> list[list[_Stale]]:
    """Changes that follow each other, in at least one batch for each core."""
    size = min(len(stale) // pool.cores() + 1, _LARGEST_BATCH)
    return [stale[start : start + size] for start in range(0, len(stale), size)]


@contextmanager
def _passing_over(change: Change) -> Iterator[None]:
    """Log why a change cannot be reviewed, such as a commit that a shallow clone lacks, and go on."""
    try:
        yield
    except CcaError as error:
        log.info("%s is not reviewed: %s", change.name, error)


def _without_squashed(outlines: list[Outline]) -> list[Outline]:
    """Leave out branches that were squashed and not deleted, which git takes to be open for ever.

    Such a branch adds as many lines as its squash, and as many of each session's.
    """
    landed = {_sizes(outline): outline.change.closed for outline in outlines if outline.change.closed}

    def was_squashed(outline: Outline) -> bool:
        merged = landed.get(_sizes(outline)) if outline.traced else None
        return merged is not None and merged >= (outline.change.ended or 0)

    return [outline for outline in outlines if outline.change.closed or not was_squashed(outline)]


def _sizes(outline: Outline) -> tuple[int, frozenset[tuple[Identity, int]]]:
    return outline.added, frozenset((who, share.lines) for who, share in outline.shares.items() if share.lines)


def _key(change: Change) -> str:
    return slug(change.base or "", change.head or "", change.branch or "", str(change.number), str(change.closed))


def _git_key(key: str) -> str:
    return f"{key}-git"

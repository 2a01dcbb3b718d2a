"""Tells from git what became of each turn. It rests on the review's rule for which turns went into a change."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping

from msgspec import Struct

from cca_site.insights.evidence import LONG_LINE, Merged
from cca_site.model import Identity, Summary
from cca_site.review import Changes, Code, Outline, Review, diff
from cca_site.review.footprints import Footprint, checksums, unpack
from cca_site.review.writes import key
from cca_site.support import git
from cca_site.support.cache import Cache
from cca_site.support.times import DAY

RECENT = 14 * DAY  # before the default branch's last commit; later work may still be on its way
STALE = 90 * DAY  # a branch with no commit for that long is no longer open


class ReviewedCode(Struct):
    """The code that sessions worked on, and its reviews."""

    code: Code
    outlines: list[Outline]
    review: Callable[[Outline], Review]
    footprints: Mapping[Identity, Footprint]
    cache: Cache
    project: str | None = None  # its name, by which other projects' sessions are known


class _Lines(Struct, array_like=True):
    """The lines of one change that its review traced."""

    long: dict[Identity, bool]  # the sessions with a long line in it, and whether one is just as the session left it
    changed: dict[Identity, int]  # how many of any length it added or removed
    checksums: bytes  # of all the long ones, packed


class Shipping:
    """Tells what became of each session's work: whether it reached the default branch.

    Without a repository or a default branch, it only tells sessions that edited from those that did not.
    """

    def __init__(
        self, repository: ReviewedCode | None, summaries: Mapping[Identity, Summary], long_writers: Collection[Identity]
    ) -> None:
        """Read what the default branch has merged. `long_writers` are the sessions that wrote a long line anywhere."""
        self._repository, self._summaries, self._long_writers = repository, summaries, long_writers
        self._turns: dict[Identity, dict[int, str]] = defaultdict(dict)
        self._landed: list[tuple[Outline, _Lines]] = []
        self._projects = {repository.project} if repository else set()  # the names that sessions have for it
        self._now = self._since = 0  # the times between which the clone has the default branch's commits
        self.tip = Changes(repository.code.root).default if repository else None
        if repository and self.tip:
            self._read(repository, self.tip)

    def outcome(self, summary: Summary, turn: int) -> str:
        """One of `evidence.OUTCOMES`."""
        if known := self._turns.get(summary.identity, {}).get(turn):
            return known
        totals = summary.totals
        if totals.added is None:  # its agent records no edits
            return "open"
        if not (totals.added or totals.removed):
            return "no_edits"
        return "abandoned" if self._would_be_known(summary) else "open"

    def merged(self, numbers: Mapping[Identity, int]) -> list[Merged]:
        """What reached the default branch with a session's lines in it. `numbers` are the sessions' in the evidence."""
        present = self._present() if self._landed else set()
        return [
            Merged(
                key=outline.key,
                name=outline.change.name,
                number=outline.change.number,
                title=outline.change.title,
                time=outline.change.closed,
                cost=outline.cost,
                sessions=[numbers[who] for who in outline.shares if who in numbers],
                lines=len(array("I", lines.checksums)),
                surviving=len(present.intersection(array("I", lines.checksums))),
            )
            for outline, lines in self._landed
        ]

    def _read(self, repository: ReviewedCode, tip: str) -> None:
        root = repository.code.root
        self._now = _commit_times(repository.code, "--max-count=1", tip)[0]
        is_shallow = git.ask(root, "rev-parse", "--is-shallow-repository") == "true"
        self._since = max(_commit_times(repository.code, "--max-parents=0", tip)) if is_shallow else 0
        known = repository.cache.get("lines", dict[str, _Lines]) or {}
        current = {
            outline.stamp: known.get(outline.stamp) or _traced(outline, repository) for outline in repository.outlines
        }
        if current.keys() != known.keys():
            repository.cache.put("lines", current)
        for outline in repository.outlines:
            self._add(outline, current[outline.stamp])

    def _add(self, outline: Outline, lines: _Lines) -> None:
        has_landed = outline.change.closed is not None
        if not has_landed and (outline.change.ended or self._now) < self._now - STALE:
            return
        authors = [who for who in outline.shares if who in self._summaries and self._wrote(who, lines)]
        for who in authors:
            self._projects.add(self._summaries[who].project)
            # With only short or reworked lines of a session that wrote long ones, it is neither shipped nor abandoned.
            is_sure = lines.long.get(who) or who not in self._long_writers
            for turn in outline.shares[who].turns:
                if self._turns[who].get(turn) != "shipped":
                    self._turns[who][turn] = "shipped" if has_landed and is_sure else "open"
        if has_landed and authors:
            self._landed.append((outline, lines))

    def _wrote(self, who: Identity, lines: _Lines) -> bool:
        """Whether a session counts as an author of a change's lines.

        Short and removed lines match by chance, so they count only if they are half of what the session did.
        """
        totals, changed = self._summaries[who].totals, lines.changed.get(who, 0)
        return who in lines.long or 2 * changed >= max((totals.added or 0) + (totals.removed or 0), 1)

    def _would_be_known(self, summary: Summary) -> bool:
        """Whether this clone would show it by now, had the session's work been merged."""
        if summary.ended is None or summary.project not in self._projects:
            return False
        return self._since <= (summary.started or 0) and summary.ended < self._now - RECENT

    def _present(self) -> set[int]:
        """The checksums of the default branch's lines, in whichever file, that came since the oldest landed change."""
        assert self._repository and self.tip
        code, cache = self._repository.code, self._repository.cache
        tip = git.ask(code.root, "rev-parse", self.tip) or self.tip
        base = _oldest(code, [outline.change.base or tip for outline, _ in self._landed])
        between, present = cache.get("present", tuple[str, set[int]]) or ("", set())
        if between != f"{base}..{tip}":
            files = diff.read(code.root, base, tip, str, code.excluded)
            present = checksums(set[str]().union(*(file.keys(mark) for file in files for mark in "+ ")))
            cache.put("present", (f"{base}..{tip}", present))
        return present


def _traced(outline: Outline, repository: ReviewedCode) -> _Lines:
    review = repository.review(outline)
    long: dict[Identity, set[int]] = defaultdict(set)
    changed = Counter[Identity]()
    for line in (line for file in review.files for hunk in file.hunks for line in hunk.lines):
        if line.reason is not None:
            who = review.reasons[line.reason].session
            changed[who] += 1
            if line.mark == "+" and len(line.text.strip()) >= LONG_LINE:
                long[who] |= checksums([key(line.text)])
    as_left = {who: bool(lines & _left(repository.footprints[who])) for who, lines in long.items()}
    return _Lines(as_left, dict(changed), array("I", sorted(set[int]().union(*long.values()))).tobytes())


def _left(footprint: Footprint) -> set[int]:
    """The lines that a session added and did not take back."""
    return set[int]().union(*(unpack(file.added) - unpack(file.removed) for file in footprint))


def _oldest(code: Code, bases: list[str]) -> str:
    """The base that was committed first. That of a repository's first commit is no commit, and is older than all."""
    options = ("--no-walk", "--stdin", "--no-show-signature", "--format=%H %ct")
    rows = git.run(code.root, "log", *options, stdin="\n".join(bases).encode()).decode().splitlines()
    times = {commit: int(seconds) for commit, seconds in map(str.split, rows)}
    return min(bases, key=lambda base: times.get(base, 0))


def _commit_times(code: Code, *arguments: str) -> list[int]:
    listed = git.run(code.root, "log", "--no-show-signature", "--format=%ct", *arguments, "--")
    return [int(seconds) * 1000 for seconds in listed.split()]

"""Measures how much of a diff each session wrote, from the sessions' footprints."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable

from msgspec import Struct

from cca_site.model import Identity
from cca_site.review.changes import Change
from cca_site.review.diff import FileDiff
from cca_site.review.footprints import FileFootprint, LineIndex, checksums, unpack
from cca_site.review.writes import key

DISTINCTIVE = 20  # characters of a key from which two people are unlikely to write the same line
BOILERPLATE = 5  # a line that this many sessions wrote is nobody's
ENOUGH_LINES = 3  # distinctive lines that are no coincidence
# Work in a file of another name counts only if this much of it is in the change. Otherwise a few lines were copied.
CARRIED_OVER = 1 / 4

ReadFiles = Callable[[Collection[str]], dict[str, str]]  # the text of files, by path, as it was before the change
_Place = tuple[Identity, FileFootprint]


class Authorship(Struct):
    """A diff's changed lines, and those of them that each session wrote. Lines are checksums."""

    changed: set[int]  # added or removed, and not merely moved
    written: dict[Identity, set[int]]
    telling: dict[Identity, set[int]]  # of those, the added ones that no other work is likely to have too


class _FileLines(Struct, array_like=True):
    paths: set[str]  # its name, and its former one
    new: set[int]
    gone: set[int]


class ChangedLines(Struct):
    """The checksums of the lines that a diff added or removed, and did not merely move.

    They are all that `measure` needs of git, so with a saved copy a change's sessions are found again without it.
    """

    files: list[_FileLines]
    long: set[int]  # the new lines that are long enough to be distinctive
    in_base: dict[str, set[int]] = {}  # the new lines that a file already had, for each path that `measure` has read

    @classmethod
    def of_diff(cls, files: list[FileDiff]) -> "ChangedLines":
        added = {file.path: file.keys("+") for file in files}
        removed = {file.path: file.keys("-") for file in files}
        all_added, all_removed = set[str]().union(*added.values()), set[str]().union(*removed.values())
        new, gone = all_added - all_removed, all_removed - all_added
        by_file = [
            _FileLines(
                {file.path, file.old_path}, checksums(added[file.path] & new), checksums(removed[file.path] & gone)
            )
            for file in files
        ]
        return cls(by_file, checksums(line for line in new if len(line) >= DISTINCTIVE))


def measure(change: Change, changed: ChangedLines, index: LineIndex, read_base: ReadFiles) -> Authorship:
    """Who wrote a change's lines. A line that its file already had is no evidence, nor is later work."""
    new_lines = set[int]().union(*(file.new for file in changed.files))
    gone_lines = set[int]().union(*(file.gone for file in changed.files))

    writers = {line: [place for place in index.writers(line) if change.may_hold(place[1].first)] for line in new_lines}
    boilerplate = {line for line, places in writers.items() if _is_boilerplate(places)}
    distinctive = changed.long - boilerplate
    found = _moved(writers, distinctive)
    for file in changed.files:
        for who, work in (place for path in file.paths for place in index.editors(path)):
            if not change.may_hold(work.first):
                continue
            if lines := (file.new & unpack(work.added)) | (file.gone & unpack(work.removed)):
                found[who, work] |= lines

    unread = {work.path for _, work in found} - changed.in_base.keys()
    base = read_base(unread)
    for path in unread:
        changed.in_base[path] = (checksums(set(key(base.get(path, "")).split("\n"))) & new_lines) - gone_lines
    result = Authorship(new_lines | gone_lines, defaultdict(set), defaultdict(set))
    for (who, work), lines in found.items():
        if lines := lines - changed.in_base[work.path]:
            result.written[who] |= lines
            result.telling[who] |= lines & distinctive
    return result


def may_have_authors(files: list[FileDiff], index: LineIndex) -> bool:
    """False only if `measure` would find no author. It asks nothing of git."""
    distinctive: set[int] = set()
    for file in files:
        added = file.keys("+")
        distinctive |= checksums(line for line in added if len(line) >= DISTINCTIVE)
        if works := [work for path in {file.path, file.old_path} for _, work in index.editors(path)]:
            new, gone = checksums(added), checksums(file.keys("-"))
            if any(new & unpack(work.added) or gone & unpack(work.removed) for work in works):
                return True
    written = Counter(place for line in distinctive for place in index.writers(line))
    return max(written.values(), default=0) >= ENOUGH_LINES


def lasting(footprint: Iterable[FileFootprint]) -> set[int]:
    """What a session left behind: the lines that it added or removed, without those that it took back itself."""
    return set[int]().union(*(unpack(work.added) ^ unpack(work.removed) for work in footprint))


def _is_boilerplate(writers: list[_Place]) -> bool:
    return len(writers) >= BOILERPLATE and len({who for who, _ in writers}) >= BOILERPLATE


def _moved(writers: dict[int, list[_Place]], distinctive: set[int]) -> dict[_Place, set[int]]:
    """The lines that count whichever file they are in now, since theirs may have been renamed or split."""
    found: dict[_Place, set[int]] = defaultdict(set)
    for line, places in writers.items():
        for place in places:
            found[place].add(line)
    for place, lines in list(found.items()):
        if len(lines & distinctive) < ENOUGH_LINES or len(lines) < CARRIED_OVER * len(lasting([place[1]])):
            del found[place]
    return found

"""Gives each changed line of a diff the write that made it.

Blame has to undo a file's edits one by one to learn which of its lines are new. A diff already says so, which leaves
only finding the text: the longest stretch that a write and the diff have in common wins.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from cca_site.blame.hunks import common_run
from cca_site.review.diff import DiffHunk, FileDiff
from cca_site.review.writes import Write

# How many characters of keys must agree before a stretch of lines is taken for the same text:
ENOUGH_IN_FILE = 12  # in the file that the write named
ENOUGH_ELSEWHERE = 24  # in another, since code gets moved and copied
SHORTEST_SEED = 4  # a shorter line, such as a bracket, starts no stretch
MOST_PLACES = 40  # nor does one that was written more often, if the file's own writes have it too

Traced = dict[int, Write]  # by the line's index in its hunk


class _Stretch(Struct, gc=False):
    """Lines that follow each other in both a hunk and a write."""

    write: Write
    start: int  # in the hunk
    end: int
    offset: int  # from there to the write's index of the same line
    weight: int  # characters


class Tracer:
    """Traces diffs to a fixed set of writes, which are given oldest first."""

    def __init__(self, writes: list[Write]) -> None:
        self._by_path: dict[str | None, list[Write]] = defaultdict(list)
        self._places: dict[str, list[tuple[Write, int]]] = defaultdict(list)
        for write in writes:
            self._by_path[write.path].append(write)
            for index in write.added:
                if len(write.lines[index]) >= SHORTEST_SEED:
                    self._places[write.lines[index]].append((write, index))
        self._removed = {write: set(write.removed) for write in writes}
        self._deletions = [write for write in writes if write.deletes and write.path]
        self._replacements = [write for write in writes if write.replacements]

    def writes_to(self, file: FileDiff) -> list[Write]:
        """The writes that named a file, under its old name or its new one."""
        return [write for path in dict.fromkeys((file.old_path, file.path)) for write in self._by_path.get(path, ())]

    def trace(self, file: FileDiff) -> list[Traced]:
        """For each of a file's hunks, the write behind each added or removed line that has one."""
        own = self.writes_to(file)
        removers = {line: write for write in own for line in write.removed if len(line) >= SHORTEST_SEED}
        deleter = self._deleter(file) if file.status == "deleted" else None
        unwrapped = {write: write.added_text for write in reversed(own)}
        found = []
        for hunk in file.hunks:
            keys = hunk.keys
            traced = self._by_stretches(file, hunk, keys)
            # Several writes may have removed the same text; one that added lines here is the likeliest.
            nearby = {line: write for write in dict.fromkeys(traced.values()) if write in own for line in write.removed}
            for index, line in enumerate(hunk.lines):
                if line.mark == "-" and (remover := removers.get(keys[index], deleter)):
                    traced[index] = nearby.get(keys[index], remover)
            self._by_parts(file, hunk, keys, unwrapped, traced)
            _fill_gaps(hunk, keys, traced)
            found.append(traced)
        return found

    def _deleter(self, file: FileDiff) -> Write | None:
        """The write that deleted a file, or the folder that held it."""
        return next((write for write in self._deletions if f"{file.path}/".startswith(f"{write.path}/")), None)

    def _by_stretches(self, file: FileDiff, hunk: DiffHunk, keys: list[str]) -> Traced:
        """The added lines that a write has whole."""
        indexes = [index for index, line in enumerate(hunk.lines) if line.mark != "-"]
        lines = [keys[index] for index in indexes]
        added = {place for place, index in enumerate(indexes) if hunk.lines[index].mark == "+"}
        paths = (file.path, file.old_path)
        best: dict[int, tuple[tuple[bool, bool, int, int], Write]] = {}
        for stretch in self._stretches(lines, added, paths):
            write = stretch.write
            in_file = write.path in paths
            if stretch.weight < (ENOUGH_IN_FILE if in_file else ENOUGH_ELSEWHERE):
                continue
            moved = self._removed[write]
            for place in range(stretch.start, stretch.end):
                if place in added and place + stretch.offset in write.added:
                    # Of writes that may only have repeated a line, the first is the likeliest to have written it.
                    repeats = write.may_repeat or lines[place] in moved
                    is_sure = stretch.weight >= ENOUGH_ELSEWHERE and not repeats
                    rank = (in_file, is_sure, stretch.weight, -write.time if repeats else write.time)
                    if place not in best or rank > best[place][0]:
                        best[place] = rank, write
        return {indexes[place]: write for place, (_, write) in best.items()}

    def _stretches(self, lines: list[str], added: set[int], paths: tuple[str, str]) -> Iterator[_Stretch]:
        """Each common stretch that holds a line which both the hunk and the write added, as long as it can be."""
        reached: dict[tuple[Write, int], int] = {}  # where the last stretch of a write and an offset ended
        for place in sorted(added):
            places = self._places.get(lines[place], [])
            if len(places) > MOST_PLACES:
                places = ([pair for pair in places if pair[0].path in paths] or places)[:MOST_PLACES]
            for write, index in places:
                offset = index - place
                if reached.get((write, offset), 0) > place:
                    continue
                start, end = common_run(lines, write.lines, place, offset)
                reached[write, offset] = end
                yield _Stretch(write, start, end, offset, sum(map(len, lines[start:end])))

    def _by_parts(
        self, file: FileDiff, hunk: DiffHunk, keys: list[str], unwrapped: dict[Write, str], traced: Traced
    ) -> None:
        """Add the lines that a formatter wrapped in another place, and those in which a write replaced a word."""
        untraced = [index for index, line in enumerate(hunk.lines) if line.mark == "+" and index not in traced]
        if not untraced:
            return
        removed = "\n".join(keys[index] for index, line in enumerate(hunk.lines) if line.mark == "-")
        earlier = [removed, *unwrapped.values()]
        replacements = [
            (new, write)
            for write in reversed(self._replacements)
            if write.path in (None, file.path, file.old_path)
            for old, new in write.replacements
            if len(new) >= SHORTEST_SEED and old and any(old in text for text in earlier)
        ]
        for index in untraced:
            wanted = keys[index]
            if len(wanted) < SHORTEST_SEED:
                continue
            texts = unwrapped.items() if len(wanted) >= ENOUGH_IN_FILE else ()
            holders = (write for write, text in texts if wanted in text)
            replacers = (write for new, write in replacements if new in wanted)
            if write := next(holders, None) or next(replacers, None):
                traced[index] = write
        _add_short_parts(hunk, keys, untraced, unwrapped, traced)


def _add_short_parts(
    hunk: DiffHunk, keys: list[str], untraced: list[int], unwrapped: dict[Write, str], traced: Traced
) -> None:
    """Add short lines that go on from a traced one as they do in its write, like the arguments of a wrapped call."""
    for index in untraced:
        write = traced.get(index - 1)
        if index in traced or write not in unwrapped or hunk.lines[index - 1].mark != "+":
            continue
        if write and keys[index] and keys[index - 1] + keys[index] in unwrapped[write]:
            traced[index] = write


def _fill_gaps(hunk: DiffHunk, keys: list[str], traced: Traced) -> None:
    """Give blank lines and lone brackets to the write of the changed line before them, else after them."""
    untraced = (index for index, line in enumerate(hunk.lines) if line.mark != " " and index not in traced)
    fillers = [index for index in untraced if not any(map(str.isalnum, keys[index]))]
    for step, order in ((-1, fillers), (1, fillers[::-1])):
        for index in order:
            neighbour = index + step
            if index not in traced and neighbour in traced and hunk.lines[neighbour].mark == hunk.lines[index].mark:
                traced[index] = traced[neighbour]

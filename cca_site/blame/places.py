"""Finds a hunk's lines in a file that has changed since."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress, count

from msgspec import Struct

from cca_site.blame.hunks import Hunk, common_run, weight

ENOUGH = 10  # the weight that places a small part of a hunk
ALONE = 24  # the weight that places a single line, or a part far from the others
NEAR = 8  # how many lines may have come or gone between two parts that still confirm each other's place
COMMON = 40  # a line that the file has more often than this starts no match
_FAR = NEAR + 1
_STEPS = range(1, _FAR + 1)
_PASSES = 3
_CLEARLY_NEARER = 3  # times nearer to the recorded line number than any other place


class Run(Struct, gc=False):
    """Lines that follow each other in both the hunk and the file."""

    start: int  # in the hunk
    end: int
    offset: int  # from a line's index in the hunk to its index in the file
    weight: int
    distinctive: list[int]  # the indexes of its lines that have weight


class Match(Struct, gc=False):
    """Where a hunk's lines are in the file."""

    places: dict[int, int]  # the file's index for each of the hunk's lines that was found
    doubtful: set[int]  # those found alone, or without their context


class KeyedFile:
    """The keys of a file's lines, and how often it has each."""

    def __init__(self, keys: list[str]) -> None:
        self.keys, self.counts = keys, Counter(keys)

    def replace(self, start: int, end: int, keys: list[str]) -> None:
        """Put other lines in the place of some."""
        for key in self.keys[start:end]:
            self.counts[key] -= 1
        self.counts.update(keys)
        self.keys[start:end] = keys

    def places_of(self, keys: Iterable[str]) -> dict[str, list[int]]:
        """Where each of some lines is, unless it is COMMON."""
        found: dict[str, list[int]] = {key: [] for key in keys if 0 < self.counts.get(key, 0) <= COMMON}
        remaining = sum(self.counts[key] for key in found)
        if not remaining:
            return found
        for place, key in enumerate(self.keys):
            if key in found:
                found[key].append(place)
                remaining -= 1
                if not remaining:  # the rest of the file has none
                    break
        return found


def locate(hunk: Hunk, file: KeyedFile) -> Match:
    """Find a hunk's lines in a file.

    Runs of common lines are placed by weight, the heaviest first. A run counts if it has only one possible place, or
    if a neighbour that is already placed picks one. A line is distinctive if it has any weight.
    """
    wanted = [line.key for line in hunk.after]
    if match := _intact(wanted, file):
        return match
    search = _Search(hunk, wanted)
    runs = search.runs_in(file)
    for _ in range(_PASSES):  # a run that had to wait may get a neighbour, or lose its rival
        runs = search.place(runs)
        if not search.places or not runs:
            break
    return Match(search.places, search.doubtful)


def _intact(wanted: list[str], file: KeyedFile) -> Match | None:
    """The match of a hunk that is still whole in the file; None if it must be searched for.

    A hunk that is unchanged, and has a distinctive line that the file has only once, needs no search.
    """
    anchor = next((key for key in wanted if file.counts.get(key) == 1 and weight(key)), None)
    if anchor is None:
        return None
    start = file.keys.index(anchor) - wanted.index(anchor)
    if start < 0 or file.keys[start : start + len(wanted)] != wanted:
        return None
    places = dict(zip(range(len(wanted)), count(start)))
    is_alone = not any(weight(key) for key in wanted if key != anchor)
    return Match(places, set(places) if is_alone else set())


class _Search:
    """The state of the search for one hunk."""

    def __init__(self, hunk: Hunk, wanted: list[str]) -> None:
        self.hunk, self.wanted = hunk, wanted
        self.added = [line.added for line in hunk.after]
        weights = list(map(weight, self.wanted))
        self.distinctive = list(compress(count(), weights))
        # Running totals, from which any run's weight and distinctive lines follow without a loop.
        self.weight_before = [0, *accumulate(weights)]
        self.distinctive_before = [0, *accumulate(map(bool, weights))]
        self.places: dict[int, int] = {}
        self.doubtful: set[int] = set()
        self.unplaced = set(self.distinctive)
        self.taken: set[int] = set()  # the values of `places`

    def runs_in(self, file: KeyedFile) -> list[Run]:
        """Every common run that has a distinctive line, as long as it can be."""
        wanted, keys = self.wanted, file.keys
        spots = file.places_of([wanted[index] for index in self.distinctive])
        runs = []
        reached: dict[int, int] = {}  # for each offset, where its last run ended
        for index in self.distinctive:
            for place in spots.get(wanted[index], ()):
                offset = place - index
                if reached.get(offset, 0) > index:
                    continue
                start, end = common_run(wanted, keys, index, offset)
                reached[offset] = end
                runs.append(self._run(start, end, offset))
        return runs

    def place(self, runs: list[Run]) -> list[Run]:
        """Place the runs whose place is sure, the best first. Returns the parts that have to wait."""
        covering = defaultdict(list)  # the runs that hold each distinctive line
        for run in runs:
            for index in run.distinctive:
                covering[index].append(run)
        mostly = 2 * len(covering) > len(self.distinctive)
        waiting = []
        for whole in sorted(runs, key=self._rank):
            if self.unplaced.isdisjoint(whole.distinctive):
                continue
            for run in self._free_parts(whole):
                drift = self._drift(run)
                rivals = self._rivals(run, whole, covering[run.distinctive[0]])
                if self._is_sure(run, drift, rivals, mostly):
                    self._take(run, drift)
                else:
                    waiting.append(run)
        return waiting

    def _run(self, start: int, end: int, offset: int) -> Run:
        distinctive = self.distinctive[self.distinctive_before[start] : self.distinctive_before[end]]
        return Run(start, end, offset, self.weight_before[end] - self.weight_before[start], distinctive)

    def _rank(self, run: Run) -> tuple[bool, int, int]:
        """A sort key for the order in which runs are placed.

        The heaviest and longest come first. A lone added line is last, so that the context has its say first.
        """
        is_lone = len(run.distinctive) == 1 and all(self.added[run.start : run.end])
        return is_lone, -run.weight, run.start - run.end

    def _free_parts(self, run: Run) -> list[Run]:
        """The parts of a run that no other has taken, if they have weight."""
        places, taken, offset = self.places, self.taken, run.offset
        if not places:
            return [run]
        parts, start = [], run.start
        for index in range(run.start, run.end + 1):
            if index == run.end or index in places or index + offset in taken:
                if self.weight_before[index] > self.weight_before[start]:
                    parts.append(self._run(start, index, offset))
                start = index + 1
        return parts

    def _rivals(self, run: Run, whole: Run, others: list[Run]) -> Iterator[Run]:
        """The other places that fit a part of `whole` as well. A blank line more or less settles nothing."""
        for other in others:
            is_as_heavy = other.weight >= run.weight and other is not whole
            if is_as_heavy and max(run.start, other.start) + other.offset not in self.taken:
                yield other

    def _drift(self, run: Run) -> int:
        """How many lines lie between the run and the nearest placed line that it is in order with; at most _FAR."""
        if not self.places:
            return _FAR
        first, last = run.start + run.offset, run.end - 1 + run.offset
        before, after = self._neighbour(run.start, -1), self._neighbour(run.end - 1, 1)
        if before and after and before[1] < after[1] and not before[1] < first < after[1]:
            return _FAR  # its own place is between those two
        drift = _FAR
        if before and before[1] < first:
            drift = min(drift, max(before[0], first - before[1]) - 1)
        if after and after[1] > last:
            drift = min(drift, max(after[0], after[1] - last) - 1)
        return drift

    def _neighbour(self, index: int, direction: int) -> tuple[int, int] | None:
        """How far the nearest placed line on one side is in the hunk, and its place."""
        for step in _STEPS:
            if index + direction * step in self.places:
                return step, self.places[index + direction * step]
        return None

    def _is_sure(self, run: Run, drift: int, rivals: Iterator[Run], mostly: bool) -> bool:
        """Whether the run's place is sure enough.

        `mostly` says that the file has more than half of the hunk's distinctive lines, somewhere.
        """
        has_several_lines = len(run.distinctive) > 1
        if drift <= NEAR:
            return all(drift < self._drift(other) for other in rivals)
        if self.places:
            # If a line's own neighbours were found elsewhere, this is another line with the same text.
            has_neighbours_elsewhere = run.start - 1 in self.places or run.end in self.places
            return run.weight >= ALONE and (has_several_lines or not has_neighbours_elsewhere) and not any(rivals)
        if others := list(rivals):
            return self.hunk.start is not None and _is_nearest(run, others, self.hunk.start)
        return mostly or run.weight >= (ENOUGH if has_several_lines else ALONE)

    def _take(self, run: Run, drift: int) -> None:
        indexes, places = range(run.start, run.end), range(run.start + run.offset, run.end + run.offset)
        if drift > NEAR and (len(run.distinctive) == 1 or self._lacks_context(run)):
            self.doubtful.update(indexes)
        self.places.update(zip(indexes, places, strict=True))
        self.taken.update(places)
        self.unplaced.difference_update(run.distinctive)

    def _lacks_context(self, run: Run) -> bool:
        """Whether the hunk has distinctive context, and the run has none of it."""
        context = {index for index in self.distinctive if not self.added[index]}
        return bool(context) and context.isdisjoint(run.distinctive)


def _is_nearest(run: Run, rivals: list[Run], start: int) -> bool:
    """Whether the hunk's own line number points clearly at this one of several equal places."""
    distance = abs(run.offset - start)
    return all(_CLEARLY_NEARER * distance < abs(other.offset - start) for other in rivals)

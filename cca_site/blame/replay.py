"""Which edit wrote each line of a file as it stands.

The edits are undone one by one, the newest first, on a copy of the file. Each is looked for in the copy as it was left
by those undone before, so it is found among the lines that it had around it, however far they have moved since.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from cca_site.blame.hunks import Hunk, Line, complete, hunks_of, keys_of, reveal, split, weight
from cca_site.blame.places import KeyedFile, Match, locate
from cca_site.model import Edit

CLOCK_SLACK = 5 * 60 * 1000  # milliseconds by which an agent's clock may be ahead of git's


class Made(Struct, gc=False):
    """An edit that is known to have been made."""

    edit: Edit
    time: int | None
    session: int  # the same number for all edits of a session
    branch: str | None = None
    agent: str | None = None  # the subagent that made it
    key: str = ""  # the call's


class _Claim(Struct, gc=False):
    made: Made
    doubtful: bool = False


class TracedLines(Struct):
    """What a replay finds out about a file's lines, which are known by their number from 1."""

    edits: dict[int, Made]  # the one that wrote each line, where that can be told
    held: list[bool]  # for each line in turn, whether some edit has its text


def authors(
    text: str,
    edits: Sequence[Made],
    committed: dict[int, int] | None = None,
    replaced: Callable[[Made], str | None] = lambda _: None,
) -> TracedLines:
    """Find the edit that wrote each line. `edits` is oldest first.

    `committed` is when git last saw each line change. It only settles what the archive leaves in doubt.
    `replaced` gives the file as it stood just before a write of all of it. Without that the write gets no line, since
    it may only have repeated a person's.
    """
    replay = _Replay(keys_of(split(text)))
    changes = [(made, hunks_of(made.edit)) for made in edits]
    known = {line.key for _, hunks in changes for hunk in hunks for line in hunk.after}
    for made, hunks in reversed(changes):
        replay.undo(made, hunks, known)
    fresh: dict[int, set[str]] = {}  # by the identity of a write
    found = {}
    for index in sorted(replay.claims):
        author = replay.author(index, committed.get(index + 1) if committed else None)
        if author is None:
            continue
        if author.edit.op == "write" and id(author) not in fresh:
            fresh[id(author)] = _new_lines(author.edit.text, replaced(author))
        if author.edit.op != "write" or replay.today.keys[index] in fresh[id(author)]:
            found[index + 1] = author
    return TracedLines(found, list(map(known.__contains__, replay.today.keys)))


def _new_lines(written: str, before: str | None) -> set[str]:
    """The keys of the lines that a write added. Those of `before` may start with a number, as agents are shown them."""
    ends = sorted(key[::-1] for key in keys_of(split(before or "")))
    keys = set(keys_of(split(written)))
    places = {key: bisect_left(ends, key[::-1]) for key in keys}
    new = {key for key, at in places.items() if at == len(ends) or not ends[at].startswith(key[::-1])}
    # With no line in common, it may be a notice such as "unchanged since the last read", and not the file.
    return new if any(map(weight, keys - new)) else set()


class _Replay:
    """A copy of the file, on which edits are undone."""

    def __init__(self, today: list[str]) -> None:
        self.today = KeyedFile(today)
        self.file = KeyedFile(list(today))  # as it was before the edits undone so far
        self.numbers: list[int | None] = list(range(len(today)))  # the index of each in today's file
        self.claims: dict[int, list[_Claim]] = {}  # by that index, the newest first
        self.undone: set[str] = set()  # the keys of today's lines that have been taken out
        self.overwritten: set[int] = set()  # lines claimed only by a write of the whole file, which may repeat them
        self.written: Counter[int] = Counter()  # lines that each session added, and how many of them were found
        self.found: Counter[int] = Counter()

    def undo(self, made: Made, hunks: list[Hunk], known: set[str]) -> None:
        """Take one edit out of the copy, and let it claim the lines that it added."""
        for hunk in hunks:
            reveal(hunk, self.today.counts)
            if hunk.bare:
                complete(hunk, self.file.keys, known)
        matches = []
        taken: set[int] = set()
        for hunk in hunks:
            match = locate(hunk, self.file)
            if len(hunks) > 1:  # a line that one of them added is no part of another
                match.places = {index: place for index, place in match.places.items() if place not in taken}
                taken.update([place for index, place in match.places.items() if hunk.after[index].added])
            self._claim_lost_lines(made, hunk, match)
            matches.append((hunk, match))
        if made.edit.op == "write":
            self._overwrite(made, matches[0][1])
        elif any(match.places for _, match in matches):
            self._take_back(made, matches)

    def author(self, index: int, committed: int | None) -> Made | None:
        """The edit that wrote one of today's lines; None if its claims cannot be told apart."""
        claims = self.claims[index]
        if committed is not None:
            timely = [claim for claim in claims if (claim.made.time or 0) <= committed + CLOCK_SLACK]
            claims = timely or [claim for claim in claims if not claim.doubtful and claim.made.edit.op != "write"]
        claims = [claim for claim in claims if not claim.doubtful] or claims
        if len(claims) < 2:
            return claims[0].made if claims else None
        # Several wrote it and none removed it between: at most one of them was kept.
        best = max(self._kept(claim.made) for claim in claims)
        rivals = [claim.made for claim in claims if self._kept(claim.made) == best]
        return rivals[0] if all(made.branch == rivals[0].branch for made in rivals) else None

    def _kept(self, made: Made) -> float:
        """The share of its session's added lines that were found in the file."""
        return self.found[made.session] / max(self.written[made.session], 1)

    def _claim(self, number: int, made: Made, doubtful: bool) -> None:
        if number in self.overwritten:
            self.overwritten.discard(number)
            del self.claims[number]
        self.claims.setdefault(number, []).append(_Claim(made, doubtful))

    def _claim_lost_lines(self, made: Made, hunk: Hunk, match: Match) -> None:
        """Let an edit claim lines that a later one has claimed, as when both branches had them and one was dropped."""
        added = [index for index, line in enumerate(hunk.after) if line.added and line.repeats is None]
        lost = [index for index in added if index not in match.places]
        self.written[made.session] += len(added)
        self.found[made.session] += len(added) - len(lost)
        if self.undone.isdisjoint([hunk.after[index].key for index in lost]):
            return
        rival = locate(hunk, self.today)
        if len(rival.places) > len(match.places) and 2 * len(rival.places) > len(hunk.after):
            for index in lost:
                number = rival.places.get(index, -1)
                if number in self.claims and number not in self.overwritten:
                    self.found[made.session] += 1
                    self._claim(number, made, index in rival.doubtful)

    def _overwrite(self, made: Made, match: Match) -> None:
        """Let a write of the whole file claim the lines that it matches.

        Its lines stay in the copy, since it does not say which of them were new.
        """
        numbers = {number for place in match.places.values() if (number := self.numbers[place]) is not None}
        if 2 * len(match.places) > len(self.file.keys):  # so what it lacks came later, and a later write did write it
            later = self.overwritten - numbers
            self.overwritten -= later
            self._remove({place for place, number in enumerate(self.numbers) if number in later}, {})
        for number in numbers:
            self._claim(number, made, False)
            self.overwritten.add(number)

    def _take_back(self, made: Made, matches: list[tuple[Hunk, Match]]) -> None:
        """Remove the lines that an edit added, and put back those that it removed."""
        gone: set[int] = set()
        restored: dict[int, list[Line]] = {}
        for hunk, match in matches:
            for index, place in match.places.items():
                line, number = hunk.after[index], self.numbers[place]
                if line.added:
                    gone.add(place)
                if number is None:
                    continue
                if line.added and line.repeats is None:
                    self._claim(number, made, index in match.doubtful)
                    continue
                if line.repeats is not None:
                    line.repeats.number = number
                if number in self.overwritten:  # it was there before that write
                    self.overwritten.discard(number)
                    del self.claims[number]
            for index, lines in hunk.removed.items():
                if (gap := self._gap(hunk, match, index, lines)) is not None:
                    restored.setdefault(gap, []).extend(lines)
        self._remove(gone, restored)

    def _gap(self, hunk: Hunk, match: Match, index: int, lines: list[Line]) -> int | None:
        """Where removed lines stood; None if that is unknown, or if they are still there."""
        places, keys = match.places, [line.key for line in lines]
        following = next((at for at in range(index, len(hunk.after)) if at in places or not hunk.after[at].added), -1)
        if following in places and hunk.after[following].added:
            return places[following]
        if index - 1 in places:
            place = places[index - 1] + 1
            return None if self.file.keys[place : place + len(keys)] == keys else place
        if following in places:
            place = places[following]
            return None if self.file.keys[max(place - len(keys), 0) : place] == keys else place
        return None

    def _remove(self, gone: set[int], restored: dict[int, list[Line]]) -> None:
        """Take the lines at some places out of the copy, and put lines back before others."""
        of_today = [self.file.keys[place] for place in gone if self.numbers[place] is not None]
        self.undone.update(filter(weight, of_today))
        places = sorted(gone.union(restored), reverse=True)  # from the end, so that the others stay where they are
        end = None  # of the lines in a row that go next
        for place in places:
            if end is None:
                end = place + 1 if place in gone else place
            if place in restored or place - 1 not in gone:
                lines = restored.get(place, ())
                self.file.replace(place, end, [line.key for line in lines])
                self.numbers[place:end] = [line.number for line in lines]
                end = None

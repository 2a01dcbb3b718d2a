"""Says which of many patterns match somewhere in a text, in one pass.

RE2 builds its automaton as it reads, anew in each process, and each step costs as much as there are ways for a
match to begin. It merges the patterns of a set that begin with the same letters, but not the alternatives inside
them. So each alternative is added as a pattern of its own. A hint that begins with a word boundary slows every step.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import re2

_SYNTAX = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|[()|]")
_GROUP = re.compile(r"\(\?(i?):")
_MAX_MEMORY = 64 << 20  # bytes for one automaton


def options(*, latin1: bool) -> Any:
    """RE2's options. With `latin1` it matches single bytes, and not UTF-8 characters."""
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.max_mem = _MAX_MEMORY
    if latin1:
        chosen.encoding = re2.Options.Encoding.LATIN1
    return chosen


def linear(pattern: str, *, longest: bool = False) -> Any:
    """A pattern for bytes, compiled by RE2, which reads about ten times as fast as `re` but costs more for each call.

    Of the matches that start at one place it takes the first, as `re` does, or else the `longest`.
    """
    chosen = options(latin1=True)
    chosen.longest_match = longest
    return re2.compile(pattern.encode(), chosen)


class Hints:
    """A set of patterns."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._set = re2.Set.SearchSet(options(latin1=True))
        self._owners: list[int] = []  # for each alternative, its pattern's index
        for index, pattern in enumerate(patterns):
            for alternative in alternatives(pattern):
                self._set.Add(alternative.encode())
                self._owners.append(index)
        self._set.Compile()

    def matching(self, data: bytes) -> list[int]:
        """The indexes of the patterns that match somewhere in the text, in order."""
        found = self._set.Match(data)
        return sorted({self._owners[index] for index in found}) if found else []


def alternatives(pattern: str) -> Iterator[str]:
    """Patterns that together match the same as this one: `(?:a|b)c|d` gives `ac`, `bc` and `d`."""
    for branch in _branches(pattern):
        group = _GROUP.match(branch)
        end = next(mark.end() for mark in _outer_marks(branch)) if group else 0
        if not group or branch.startswith(("?", "*", "+", "{"), end):
            yield branch
            continue
        for inner in alternatives(branch[group.end() : end - 1]):
            yield (f"(?i:{inner})" if group[1] else inner) + branch[end:]


def _branches(pattern: str) -> list[str]:
    if "|" not in pattern:
        return [pattern]
    bars = [mark.start() for mark in _outer_marks(pattern) if mark[0] == "|"]
    return [pattern[start + 1 : end] for start, end in zip([-1, *bars], [*bars, len(pattern)], strict=True)]


def _outer_marks(pattern: str) -> Iterator[re.Match[str]]:
    """Each `|` that is in no group, and each `)` that closes an outermost one."""
    depth = 0
    for mark in _SYNTAX.finditer(pattern):
        if mark[0] == "(":
            depth += 1
        elif mark[0] == ")":
            depth -= 1
        if depth == 0 and mark[0] in ("|", ")"):
            yield mark

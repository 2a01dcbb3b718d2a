"""The geometry of bars and charts. The macros in theme/cca/partials/figures.html draw it.

Pages forbid inline styles, so every size ends up in an attribute. A plot is HEIGHT high, has zero at the bottom, and is
one unit wide for each value.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from math import ceil
from typing import NamedTuple

COLOURS = 8  # the classes s0 to s7
GREY = COLOURS - 1
HEIGHT = 1000
SLOT = 12  # the width of one slot of a row of dots
_MOST_GAPS = 250  # with more bars than this, the gaps between them would be thinner than a pixel
_ROUND = (2, 4, 6, 8, 10, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100)
_NARROWEST_GAP = 0.2  # of a bar's width
_SLIM = 28  # with fewer bars than this, the gaps grow, so that a bar is at most 1/28 of the plot wide


class Slice(NamedTuple):
    """One part of a horizontal bar."""

    label: str
    value: float
    colour: int
    start: float  # in percent of the bar


class Bars(NamedTuple):
    """Stacked bars."""

    width: int
    height: int
    paths: list[tuple[int, str]]  # each colour's outline, the tallest first, so that the others are drawn over it
    gap: float  # the share of a bar's width that parts it from the next


class Dots(NamedTuple):
    """A row of dots, in a plot that is 2 high."""

    width: int
    places: list[int]
    path: str


def ceiling(value: int) -> int:
    """The least round number from `value` up whose half is round too: the top of an axis."""
    power = int(10 ** max(len(str(value)) - 2, 0))
    return next(step * power for step in _ROUND if step * power >= value)


def slices(parts: Sequence[tuple[str, float]], colours: Iterable[int] | None = None) -> list[Slice]:
    """Lay labelled values end to end. They take the colours in order, unless others are given.

    There are no slices if the values add up to nothing.
    """
    whole = sum(value for _, value in parts)
    if whole <= 0:
        return []
    found, before = [], 0.0
    for (label, value), colour in zip(parts, range(len(parts)) if colours is None else colours, strict=True):
        found.append(Slice(label, value, min(colour, GREY), round(100 * before / whole, 1)))
        before += value
    return found


def steps(values: Iterable[float], top: float) -> str:
    """A path that starts and ends at zero and is level at each value, on an axis that ends at `top`."""
    return "M0 0" + "".join([f"V{_height(value, top)}h1" for value in values]) + "V0"


def bars(series: Mapping[int, Sequence[float]], top: float) -> Bars:
    """Stack each colour's values on those of the colours before it."""
    count = len(next(iter(series.values()), ()))
    paths, heights = [], [0.0] * count
    for colour, values in series.items():
        heights = [below + value for below, value in zip(heights, values, strict=True)]
        paths.append((colour, steps(heights, top)))
    gap = 0 if count > _MOST_GAPS else round(max(_NARROWEST_GAP, 1 - count / _SLIM), 2)
    return Bars(count, HEIGHT, paths[::-1], gap)


def levels(runs: Sequence[tuple[int, int | None]], width: int, top: int) -> str:
    """A path of level lines. Each run is a start and a value, and is left out if that is unknown or off the axis."""
    return "".join(
        f"M{start} {_height(value, top)}H{end}"
        for (start, value), (end, _) in pairwise([*runs, (width, None)])
        if value and value <= top
    )


def uprights(places: Iterable[int]) -> str:
    """A path of lines from the bottom of a plot to its top."""
    return "".join(f"M{place} 0V{HEIGHT}" for place in places)


def dots(slots: Sequence[int], count: int) -> Dots:
    """A dot in each of these slots, of `count`. Those that share a slot are spread evenly over it."""
    places = [int(SLOT * (start + width / 2)) for start, width in _share_slots(slots)]
    moves = "".join([f"m{place - before} 0h0" for before, place in pairwise([0, *places])])
    return Dots(count * SLOT, places, f"M0 1{moves}")


def spans(slots: Sequence[int], count: int) -> list[tuple[float, float]]:
    """The start and the width, in percent, of stretches that each last from one of these slots to the next."""
    starts = [100 * start / count for start, _ in _share_slots(slots)]
    return [(round(start, 2), round(max(end - start, 0), 2)) for start, end in pairwise([*starts, 100])]


def _height(value: float, top: float) -> int:
    """A value's height in the plot, rounded up so that no value vanishes."""
    return ceil(HEIGHT * value / top)


def _share_slots(slots: Sequence[int]) -> Iterator[tuple[float, float]]:
    """Each item's start and width, where the items of one slot divide it evenly."""
    for slot, run in groupby(slots):
        sharing = len(list(run))
        yield from ((slot + place / sharing, 1 / sharing) for place in range(sharing))

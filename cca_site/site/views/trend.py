"""The overview's charts of spend and sessions over time."""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil
from typing import NamedTuple

from msgspec import Struct

from cca_site.analysis.lists import shares
from cca_site.analysis.lists.periods import Periods
from cca_site.analysis.lists.shares import SessionPart
from cca_site.analysis.pricing import Cost
from cca_site.site import charts
from cca_site.support.text import plural

MOST_COLUMNS = 92
MOST_TICKS = 7


class Series(NamedTuple):
    """The shares of one person, agent, model or branch."""

    label: str
    parts: Sequence[SessionPart]


class TrendColumn(Struct):
    """One period on the axis."""

    label: str
    first_day: str
    sessions: int  # that were at work in it
    cost: Cost


class SpendChart(Struct):
    """Spend in each period, coloured by person, agent, model or branch."""

    legend: list[str]  # in the order of their colours
    bars: charts.Bars


class Trend(Struct, kw_only=True):
    """The charts of spend and sessions, which share one axis."""

    unit: str  # "day", "week", "month" or "year"
    columns: list[TrendColumn]
    ticks: list[int]  # the columns that are labelled
    spend: dict[str, SpendChart]  # by what colours it; empty if nothing was spent
    spend_top: float  # the top of its axis
    sessions: charts.Bars
    sessions_top: int
    undated: int  # how many sessions are left out


def view(parts: Sequence[SessionPart], series: Mapping[str, list[Series]]) -> Trend | None:
    """The charts over time.

    `series` has each way to colour the spend, the dearest first. There is no trend if no session has a date.
    """
    periods = Periods({share.day for part in parts for share in part.shares}, MOST_COLUMNS)
    if not periods.labels:
        return None
    placed = shares.group(parts, lambda _, share: periods.place(share.day))
    columns = []
    for place, (label, first_day) in enumerate(zip(periods.labels, periods.first_days, strict=True)):
        own = placed.get(place, [])
        columns.append(TrendColumn(label, first_day, len(own), Cost.total([part.cost for part in own])))
    dearest = max(column.cost.usd or 0 for column in columns)
    spend_top = charts.ceiling(ceil(dearest * 100)) / 100
    sessions_top = charts.ceiling(max(column.sessions for column in columns))
    step = ceil(len(columns) / MOST_TICKS)
    last_tick = len(columns) - 1 if step > 2 else len(columns)  # a label under a narrow last column would stick out
    return Trend(
        unit=periods.unit.name,
        columns=columns,
        ticks=list(range(step // 2, last_tick, step)),
        spend={by: _spend(own, periods, spend_top) for by, own in series.items()} if dearest else {},
        spend_top=spend_top,
        sessions=charts.bars({charts.GREY: [column.sessions for column in columns]}, sessions_top),
        sessions_top=sessions_top,
        undated=sum(all(periods.place(share.day) is None for share in part.shares) for part in parts),
    )


def _spend(series: list[Series], periods: Periods, top: float) -> SpendChart:
    if len(series) > charts.COLOURS:
        named, others = series[: charts.GREY], series[charts.GREY :]
        series = [*named, Series(plural(len(others), "other"), [part for other in others for part in other.parts])]
    amounts = {colour: _by_period(own.parts, periods) for colour, own in enumerate(series)}
    return SpendChart([own.label for own in series], charts.bars(amounts, top))


def _by_period(parts: Iterable[SessionPart], periods: Periods) -> list[float]:
    amounts = [0.0] * len(periods.labels)
    for part in parts:
        for share in part.shares:
            if (place := periods.place(share.day)) is not None:
                amounts[place] += share.cost.usd or 0
    return amounts

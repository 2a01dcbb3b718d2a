"""Days, weeks, months and years. A day is written as 2026-03-01, and a week is named after its Monday."""

import logging
from collections.abc import Callable, Iterable
from datetime import date
from typing import NamedTuple

log = logging.getLogger(__name__)


class Unit(NamedTuple):
    """A way to cut time into periods, which are numbered in order."""

    name: str
    number: Callable[[date], int]  # of the period that holds a day
    first_day: Callable[[int], date]
    length: int  # how much of its first day's date names a period

    def label(self, number: int) -> str:
        """The name of a period, such as 2026-03 for a month."""
        return self.first_day(number).isoformat()[: self.length]

    def label_of(self, day: str | None) -> str | None:
        """The name of the period that holds a day."""
        parsed = parse(day)
        return self.label(self.number(parsed)) if parsed else None


UNITS = {
    "day": Unit("day", date.toordinal, date.fromordinal, 10),
    "week": Unit("week", lambda day: (day.toordinal() - 1) // 7, lambda week: date.fromordinal(week * 7 + 1), 10),
    "month": Unit("month", lambda day: day.year * 12 + day.month - 1, lambda n: date(n // 12, n % 12 + 1, 1), 7),
    "year": Unit("year", lambda day: day.year, lambda year: date(year, 1, 1), 4),
}


class Periods:
    """At most `most` periods that cover some days, in the shortest unit that does.

    Of more years than that, the oldest share the first period.
    """

    def __init__(self, days: Iterable[str | None], most: int) -> None:
        dates = {day: parsed for day in days if (parsed := parse(day))}
        first, last = min(dates.values(), default=date.min), max(dates.values(), default=date.min)
        fitting = (unit for unit in UNITS.values() if unit.number(last) - unit.number(first) < most)
        self.unit = unit = next(fitting, UNITS["year"])
        start = max(unit.number(first), unit.number(last) - most + 1)
        numbers = range(start, unit.number(last) + 1) if dates else range(0)
        self.labels = [unit.label(number) for number in numbers]
        self.first_days = [unit.first_day(number).isoformat() for number in numbers]
        self._places = {day: max(unit.number(parsed) - start, 0) for day, parsed in dates.items()}

    def place(self, day: str | None) -> int | None:
        """Which of the periods holds one of the days."""
        return self._places.get(day)


def parse(day: str | None) -> date | None:
    """The date that a day's name stands for; None if it is no date."""
    if not day:
        return None
    try:
        return date.fromisoformat(day)
    except ValueError as error:  # it was edited by hand
        log.debug("a day is passed over: %s", error)
        return None

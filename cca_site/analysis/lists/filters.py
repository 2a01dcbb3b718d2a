"""Chooses sessions by branch, person, model, date and keyword."""

import logging
from datetime import datetime, timedelta
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.threads.branches import shown_under
from cca_site.model import Summary

_NAMED = ("branch", "user", "model")

log = logging.getLogger(__name__)


class Filter(Struct, kw_only=True):
    """What a command or a request asks for. A field that is None fits every session."""

    branch: str | None = None
    user: str | None = None
    model: str | None = None
    start: int | None = None  # the first millisecond
    end: int | None = None  # the one after the last
    keyword: str | None = None
    whole: set[str] = set()  # of "branch", "user" and "model": those that `apply` found given in full

    @property
    def has_dates(self) -> bool:
        """Whether it has a start or an end."""
        return self.start is not None or self.end is not None

    @property
    def takes_shares(self) -> bool:
        """Whether it may ask about only a part of a session."""
        return bool(self.branch or self.model) or self.has_dates

    def includes(self, time: int) -> bool:
        """Whether a time lies between its dates."""
        return (self.start is None or time >= self.start) and (self.end is None or time < self.end)

    def period_before(self) -> "Filter | None":
        """The filter for the period to compare with: the month before a month, else an equal time before.

        A period with an open end has none.
        """
        if self.start is None or self.end is None:
            return None
        try:
            start, end = (datetime.fromtimestamp(time / 1000) for time in (self.start, self.end))
            first_of_month = datetime(start.year, start.month, 1)
            is_month = start == first_of_month and end == (first_of_month + timedelta(days=32)).replace(day=1)
            first = (start - timedelta(days=1)).replace(day=1) if is_month else start - (end - start)
            return replace(self, start=round(first.timestamp() * 1000), end=self.start)
        except (OverflowError, OSError, ValueError) as error:  # it would lie outside the calendar
            log.debug("there is no period before: %s", error)
            return None

    def apply(self, summaries: list[Summary]) -> list[Summary]:
        """The summaries that fit. A name given in full means only itself: `main` is then not `maintenance`."""
        if self == Filter():
            return summaries
        for field in _NAMED:
            if wanted := _folded(getattr(self, field)):
                known = {name for summary in summaries for name in _names(summary, field)}
                if wanted in map(_folded, known):
                    self.whole.add(field)
        return [summary for summary in summaries if self._admits(summary)]

    def fits(self, field: str, name: str | None) -> bool:
        """Whether a branch, person or model holds what was asked for, or matches its wildcards, in any case."""
        if not (wanted := getattr(self, field)):
            return True
        wanted, name = _folded(wanted), _folded(name)
        if field in self.whole:
            return name == wanted
        return bool(name) and (wanted in name or fnmatchcase(name, wanted))

    def _admits(self, summary: Summary) -> bool:
        facts = (summary.title, summary.project, summary.id, *_names(summary, "branch"))
        return (
            self._overlaps(summary)
            and all(any(self.fits(field, name) for name in _names(summary, field)) for field in _NAMED)
            and all(any(word in _folded(fact) for fact in facts) for word in _folded(self.keyword).split())
        )

    def _overlaps(self, summary: Summary) -> bool:
        """Whether some of the session lies between the dates. One without a time lies between none."""
        if not self.has_dates:
            return True
        first, last = summary.started or summary.ended, summary.ended or summary.started
        if first is None or last is None:
            return False
        return (self.start is None or last >= self.start) and (self.end is None or first < self.end)


def _names(summary: Summary, field: str) -> list[str | None]:
    if field == "branch":
        return [None, *shown_under(summary)]
    return [summary.user] if field == "user" else [None, *summary.models]


def _folded(text: str | None) -> str:
    if not text or text.isascii():
        return (text or "").lower()
    import unicodedata

    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))

"""Works out the share of a session that a filter's branch, model and dates ask about."""

from collections.abc import Callable

from cca_site.analysis.lists import shares
from cca_site.analysis.lists.filters import Filter
from cca_site.analysis.lists.shares import DayOf, SessionPart, Share
from cca_site.analysis.pricing import Cost, Prices
from cca_site.model import Session, Summary, Totals, totals

_ALL_TIME = "all time"  # the one period, unless there is a way to name others


class FilteredShares:
    """Gives the shares that fit a filter. Each one's `day` is the name that `period_of` has for its time.

    A summary's sums are by UTC day and hold no lines by branch, so some answers need the whole session. It is loaded
    only then.
    """

    def __init__(
        self, chosen: Filter, prices: Prices, load: Callable[[Summary], Session], period_of: DayOf | None = None
    ) -> None:
        self._filter, self._prices, self._load, self._period_of = chosen, prices, load, period_of

    def spend(self, summary: Summary) -> SessionPart:
        """The session's shares that fit, for their cost and tokens alone."""
        if self._is_in_one_period(summary):
            period = self._period(summary.started) if summary.started else None
            return SessionPart(summary, shares.split_usage(summary, self._prices, period)).only(self._fits)
        return self.work(summary)

    def work(self, summary: Summary) -> SessionPart:
        """The session's shares that fit, with all their figures."""
        return SessionPart(summary, shares.split(self._load(summary), summary, self._prices, self._period)).only(
            self._fits
        )

    def figures(self, summary: Summary) -> tuple[Totals, dict[str, int] | None, Cost]:
        """The counts, tokens and cost of the session's shares that fit."""
        if self.is_whole(summary):
            return summary.totals, totals.tokens(summary.usage), self._prices.cost(summary.usage, summary.rates)
        together = shares.add_up([self.work(summary)])
        return together.totals, together.tokens, together.cost

    def is_whole(self, summary: Summary) -> bool:
        """Whether all of the session fits, and lies in one period."""
        labels = shares.split_usage(summary, self._prices, None) if self._filter.branch or self._filter.model else []
        return self._is_in_one_period(summary) and all(map(self._fits_names, labels))

    def _is_in_one_period(self, summary: Summary) -> bool:
        first, last = summary.started, summary.ended or summary.started
        if first is None or last is None:
            return not self._filter.has_dates
        return self._period(first) is not None and self._period(first) == self._period(last)

    def _period(self, time: int) -> str | None:
        """The name of the period that holds a time; None if it is outside the filter's dates."""
        if not self._filter.includes(time):
            return None
        return self._period_of(time) if self._period_of else _ALL_TIME

    def _fits(self, share: Share) -> bool:
        return self._fits_names(share) and (share.day is not None or not self._filter.has_dates)

    def _fits_names(self, share: Share) -> bool:
        return self._filter.fits("branch", share.branch) and self._filter.fits("model", share.model)

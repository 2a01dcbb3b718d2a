"""Which sessions are too old for the site."""

import time
from calendar import monthrange

from cca_site.model import Summary
from cca_site.support import times


def older_than(months: int, summaries: list[Summary]) -> list[Summary]:
    """The sessions that ended more than that many months before the newest. One with no time is never old.

    A date in the future is wrong, and does not count as the newest.
    """
    ends = [summary.ended or summary.started for summary in summaries]
    tomorrow = time.time() * 1000 + times.DAY
    newest = times.moment(max((end for end in ends if end and end < tomorrow), default=0))
    year, month = divmod(newest.year * 12 + newest.month - 1 - months, 12)
    if year < 1970:  # before any timestamp
        return []
    limit = newest.replace(year=year, month=month + 1, day=min(newest.day, monthrange(year, month + 1)[1]))
    return [summary for summary, end in zip(summaries, ends, strict=True) if end and times.moment(end) < limit]

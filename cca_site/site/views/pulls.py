"""The list of pull requests, and of the branches that are reviewed without one."""

from msgspec import Struct

from cca_site.analysis.pricing import Cost
from cca_site.review.result import traced_label
from cca_site.site import reviews
from cca_site.site.context import Contents
from cca_site.site.reviews import Reviewed
from cca_site.site.views import common, review

MOST_ROWS = 1000


class PullRow(Struct, kw_only=True):
    """One change in the list."""

    url: str
    name: str
    title: str
    state: str
    people: list[str]
    time: int | None  # when it was merged, else when its last session began
    verdict: str | None
    traced: str | None
    cost: Cost | None


class PullsView(Struct):
    """What cca/pulls.html shows."""

    rows: list[PullRow]  # the open ones, then the most recent of `count`
    count: int
    has_git: bool


def view(contents: Contents) -> PullsView:
    """The reviewed changes: the open ones first, then the most recent."""
    found = reviews.of(contents)
    rows = [_row(reviewed) for reviewed in dict.fromkeys(found.pages.values())]
    rows.sort(key=lambda row: (row.state != "Open", -(row.time or 0)))
    return PullsView(rows[:MOST_ROWS], len(rows), found.has_git)


def _row(reviewed: Reviewed) -> PullRow:
    change, outline, sessions = reviewed.change, reviewed.outline, reviewed.sessions
    asked = (outline.asked if outline else None) or common.title(sessions[0].summary)
    return PullRow(
        url=reviewed.url,
        name=change.name,
        title=change.title or review.headline(asked),
        state=review.state(reviewed),
        people=common.distinct(session.summary.user for session in sessions),
        time=change.closed or sessions[-1].summary.started,
        verdict=outline.verdict if outline else None,
        traced=traced_label(outline.traced, outline.added) if outline else None,
        cost=outline.cost if outline else None,
    )

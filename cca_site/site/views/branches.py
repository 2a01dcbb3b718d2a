"""The list of branches."""

from msgspec import Struct

from cca_site.analysis.digests.branch_work import BranchWork
from cca_site.analysis.lists.shares import SharesTotal
from cca_site.model import urls
from cca_site.site.context import Contents, Link
from cca_site.site.views import common
from cca_site.site.views.branch import gathered
from cca_site.site.views.common import PullRequestLink

MOST_ROWS = 500


class BranchRow(Struct, kw_only=True):
    """One branch in the list."""

    link: Link
    project: str | None
    prs: list[PullRequestLink]
    people: list[str]
    last_session: int | None  # when it began here
    total: SharesTotal


class BranchesView(Struct, kw_only=True):
    """What cca/branches.html shows."""

    rows: list[BranchRow]  # the most recent of `count`
    count: int
    several_projects: bool


def view(contents: Contents) -> BranchesView:
    """The most recent branches, with their totals."""
    branches = gathered(contents)
    return BranchesView(
        rows=[_row(branch, contents.site.salt) for branch in branches[:MOST_ROWS]],
        count=len(branches),
        several_projects=len({branch.project for branch in branches}) > 1,
    )


def _row(branch: BranchWork, salt: str) -> BranchRow:
    return BranchRow(
        link=Link(branch.name, urls.branch_url(branch.project, branch.name, salt)),
        project=branch.project,
        prs=[common.pull_request(pr) for pr in branch.prs],
        people=common.distinct(item.session.summary.user for item in reversed(branch.contributions)),
        last_session=branch.contributions[-1].work.time,
        total=branch.add_up(),
    )

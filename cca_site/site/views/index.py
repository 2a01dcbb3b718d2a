"""The list of sessions. Its first rows are in the page, to be read without scripts; all of them are in a data file."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct, structs

from cca_site.analysis.digests.digest import SiteSession
from cca_site.analysis.pricing import Cost
from cca_site.analysis.threads.branches import first_branch, shown_under
from cca_site.model import UNTITLED, urls
from cca_site.site.context import Contents, File, Link, Site
from cca_site.site.data import address, data_file
from cca_site.site.views import common, shares
from cca_site.site.views.shares import ShareRow
from cca_site.sources import registry
from cca_site.support.text import printable

DATA = "index-rows.js"
FIRST_ROWS = 200


class IndexColumn(Struct, frozen=True):
    """A column of the table, of its CSV and of its Markdown. The same as `IndexColumn` in js/core/totals.js."""

    name: str  # of the field of `IndexRow` that it shows
    label: str
    kind: Literal["title", "time", "text", "branches", "cost", "count", "duration", "lines"]  # how it is shown
    hint: str = ""
    csv: str = ""  # its heading there, if that is not `name`
    hidden: bool = False


COLUMNS = (
    IndexColumn("title", "Session", "title"),
    IndexColumn("started", "Date", "time"),
    IndexColumn("project", "Project", "text"),
    IndexColumn("user", "Author", "text"),
    IndexColumn("branch", "Branch", "branches"),
    IndexColumn("agent", "Agent", "text"),
    IndexColumn("cost", "Cost", "cost", "With its subagents"),
    IndexColumn("peak", "Context", "count", "The largest context, in tokens", csv="peak_context"),
    IndexColumn("active", "Duration", "duration", "Time at work, without pauses", csv="active_ms"),
    IndexColumn("lines", "Lines", "lines", "Added and removed"),
)


class IndexRow(Struct, gc=False, omit_defaults=True):
    """One session in the list. The same as `IndexRow` in js/core/totals.js."""

    key: str
    id: str
    url: str
    title: str
    asked: str
    started: int | None
    project: str | None
    user: str | None
    branch: str | None
    branches: list[str]  # the others that it went on to
    pages: list[str]  # the address of the page of `branch`, and of each of `branches`, if there are such pages
    agent: str
    models: list[str]
    prs: list[int]
    cost: float | None
    unpriced: list[str]
    estimated: float
    peak: int | None
    active: int | None
    added: int | None
    removed: int | None
    errors: int | None
    subagents: int
    shares: list[ShareRow]
    planner: str | None = None  # the key of the session whose plan it carried out
    tabs: Sequence[Link] = ()  # its other pages, where no session links to the index's neighbours

    @property
    def priced(self) -> Cost:
        return Cost(self.cost, self.unpriced, self.estimated)


class IndexView(Struct, kw_only=True):
    """What cca/index.html shows."""

    columns: list[IndexColumn]
    rows: list[IndexRow]  # the first ones
    count: int
    days: list[str]  # the first and the last that a period can have figures for
    cost: Cost
    partly_priced: int  # sessions whose cost is unknown, or leaves a model out
    left_out: int  # sessions that are older than `months`
    months: int | None
    unreadable: list[str]  # each names a file and its fault
    data: str  # the address of all the rows
    files: list[File]


def view(contents: Contents, pages: Mapping[str, Sequence[Link]] | None = None) -> IndexView:
    """The list of sessions.

    `pages` gives each session's pages by its archive path, the viewer first, if they have unusual addresses.
    """
    rows = [_row(session, contents.site) for session in contents.sessions]
    if pages:
        for row, session in zip(rows, contents.sessions, strict=True):
            viewer, *others = pages[session.summary.path or ""]
            row.url, row.tabs = viewer.url, others
    one_project = len({row.project for row in rows} - {None}) <= 1
    data = data_file(DATA, rows)
    return IndexView(
        columns=[structs.replace(column, hidden=column.name == "project" and one_project) for column in COLUMNS],
        rows=rows[:FIRST_ROWS],
        count=len(rows),
        days=common.first_and_last(share.day for row in rows for share in row.shares),
        cost=Cost.total([row.priced for row in rows]),
        partly_priced=sum(row.cost is None or bool(row.unpriced) for row in rows),
        left_out=contents.left_out,
        months=contents.months,
        unreadable=contents.unreadable,
        data=address(data),
        files=[data],
    )


def _row(session: SiteSession, site: Site) -> IndexRow:
    summary, figures = session.summary, session.summary.totals
    cost = site.prices.cost(summary.usage, summary.rates)
    first = first_branch(summary)
    branches = common.distinct([first, *shown_under(summary)])
    return IndexRow(
        key=urls.slug(summary.source, summary.id),
        id=summary.id,
        planner=summary.planned_in and urls.slug(summary.source, summary.planned_in),
        url=urls.session_url(summary.source, summary.id),
        title=printable(summary.title or UNTITLED),
        asked=printable(session.digest.asked),
        started=summary.started,
        project=summary.project and printable(summary.project),
        user=summary.user and printable(summary.user),
        branch=first and printable(first),
        branches=[printable(name) for name in branches if name != first],
        pages=[] if site.alone else [urls.branch_url(summary.project, name, site.salt) for name in branches],
        agent=printable(registry.label(summary.source)),
        models=summary.models,
        prs=[pr.number for pr in summary.prs],
        cost=cost.usd,
        unpriced=cost.unpriced,
        estimated=cost.estimated,
        peak=figures.peak,
        active=figures.active,
        added=figures.added,
        removed=figures.removed,
        errors=figures.errors,
        subagents=summary.subagents,
        shares=shares.rows(session),
    )

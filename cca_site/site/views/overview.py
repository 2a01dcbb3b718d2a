"""The team's overview: what was spent, by whom and on what."""

from heapq import nlargest
from statistics import fmean, median

from msgspec import Struct

from cca_site.analysis.accounting.findings import KINDS
from cca_site.analysis.digests import spending
from cca_site.analysis.digests.digest import SiteSession
from cca_site.analysis.digests.spending import Group
from cca_site.analysis.lists import shares
from cca_site.analysis.lists.shares import SharesTotal
from cca_site.analysis.pricing import Cost
from cca_site.model import urls
from cca_site.site import charts, data
from cca_site.site.charts import Slice
from cca_site.site.context import Contents, File
from cca_site.site.views import common, files, trend
from cca_site.site.views import shares as share_rows
from cca_site.site.views.common import FindingRow
from cca_site.sources import registry
from cca_site.support.text import printable

GROUPINGS = ("person", "agent", "model", "branch")
TOP = 8  # rows in each list
MOST_GROUPS = 100  # rows of people, agents, models or branches, most of them folded
_INDEX_FILTERS = {"person": "user", "agent": "agent", "model": "model"}
_SENT = {"cache_read": "Read from the cache", "cache_write": "Written to the cache", "input": "Not cached"}
FINDING_TITLE = 70  # characters of a session's title beside its finding


class GroupRow(Struct, kw_only=True):
    """The totals of one person, agent, model or branch."""

    key: str
    label: str
    url: str | None
    total: SharesTotal


class Grouping(Struct):
    """Spend by person, agent, model or branch."""

    by: str  # one of GROUPINGS
    rows: list[GroupRow]  # the dearest of `count`
    count: int


class ToolRow(Struct):
    """One of the tools that failed most."""

    name: str
    agent: str
    failures: int
    calls: int


class OverviewView(Struct, kw_only=True):
    """What cca/overview.html shows."""

    days: list[str]
    projects: list[str]
    left_out: int  # sessions that are too old for the site
    total: SharesTotal
    without_full_cost: int  # how many sessions
    people: int
    median: float | None  # of the sessions' costs
    mean: float | None
    trend: trend.Trend | None
    first_colouring: str  # of the trend: the first grouping that has several groups
    groupings: list[Grouping]
    causes: list[Slice]  # in dollars
    sent: list[Slice]  # in tokens; those read from a cache are first
    lost_cache: float  # what it cost to write caches again
    dearest: list[common.SessionRow]
    findings: list[FindingRow]
    edited: files.FilesView
    tools: list[ToolRow]
    data: str  # the address of the shares, from which the page's script sums a period
    files: list[File]


def view(contents: Contents) -> OverviewView:
    """Add up all the site's sessions for the overview."""
    sessions = contents.sessions
    parts = [session.part for session in sessions]
    total, costs = shares.add_up(parts), [part.cost for part in parts]
    known = [cost.usd for cost in costs if cost.usd is not None]
    groups = {by: spending.rank(parts, by, each_project=by == "branch") for by in GROUPINGS}
    several_projects = common.has_several_projects(sessions)
    rows = {by: [_group(by, group, several_projects, contents.site.salt) for group in groups[by]] for by in GROUPINGS}
    series = {by: _series(groups[by], rows[by]) for by in GROUPINGS}
    causes = spending.causes(sessions)
    shares_file = data.data_file("overview-shares.js", _script_data(sessions, rows))
    return OverviewView(
        data=data.address(shares_file),
        files=[shares_file],
        days=common.first_and_last(share.day for part in parts for share in part.shares),
        projects=common.distinct(session.summary.project for session in sessions),
        left_out=contents.left_out,
        total=total,
        without_full_cost=sum(cost.usd is None or bool(cost.unpriced) for cost in costs),
        people=sum(group.name is not None for group in groups["person"]),
        median=median(known) if known else None,
        mean=fmean(known) if known else None,
        trend=trend.view(parts, series),
        first_colouring=next((by for by in GROUPINGS if len(groups[by]) > 1), GROUPINGS[0]),
        groupings=[Grouping(by, rows[by][:MOST_GROUPS], len(rows[by])) for by in GROUPINGS],
        causes=_causes(causes, total.cost.usd or 0),
        sent=charts.slices([(label, total.tokens[kind]) for kind, label in _SENT.items()]) if total.tokens else [],
        lost_cache=sum(causes.get(kind, 0) for kind in spending.LOST_CACHE),
        dearest=_dearest(sessions, costs),
        findings=[
            FindingRow(
                finding.usd,
                finding.text,
                common.address(session, finding.place),
                common.title(session.summary, FINDING_TITLE),
            )
            for finding, session in spending.dearest_findings(sessions, TOP)
        ],
        edited=files.view(contents, TOP),
        tools=[
            ToolRow(tool.name, registry.label(tool.source), tool.failures, tool.calls)
            for tool in spending.failing_tools(sessions, TOP)
        ],
    )


def _group(by: str, group: Group, several_projects: bool, salt: str) -> GroupRow:
    if group.name is None:
        label, url = "No branch" if by == "branch" else "Unknown", None
    elif by == "branch":
        label = f"{group.project}: {group.name}" if several_projects and group.project else group.name
        url = urls.branch_url(group.project, group.name, salt)
    else:
        label = registry.label(group.name) if by == "agent" else group.name
        url = common.index_address(**{_INDEX_FILTERS[by]: label})
    return GroupRow(key=_key(group), label=label, url=url, total=group.total)


def _key(group: Group) -> str:
    """What the page's script calls a group."""
    key = group.name or ""
    return printable(f"{group.project}\n{key}" if group.project else key)


def _script_data(sessions: list[SiteSession], groups: dict[str, list[GroupRow]]) -> dict[str, object]:
    """`OverviewData` in js/overview/panels.js."""
    listed = [
        {
            "title": printable(common.title(session.summary)),
            "url": common.address(session),
            "byline": printable(common.byline(session.summary)),
            "person": printable(session.summary.user or ""),
            "agent": printable(session.summary.source),
            "project": printable(session.summary.project or ""),
            "shares": share_rows.rows(session),
        }
        for session in sessions
    ]
    named = {by: {row.key: (printable(row.label), row.url) for row in rows} for by, rows in groups.items()}
    return {"sessions": listed, "groups": named}


def _series(groups: list[Group], rows: list[GroupRow]) -> list[trend.Series]:
    pairs = zip(groups, rows, strict=True)
    return [trend.Series(row.label, group.parts) for group, row in pairs if group.total.cost.usd]


def _causes(causes: dict[str, float], whole: float) -> list[Slice]:
    """The dearest causes, and then in grey all the rest."""
    if not causes:
        return []
    dearest = [(KINDS.get(kind, kind), usd) for kind, usd in causes.items()][: charts.GREY]
    rest = max(whole - sum(usd for _, usd in dearest), 0)
    return charts.slices([*dearest, ("Everything else", rest)], [*range(len(dearest)), charts.GREY])


def _dearest(sessions: list[SiteSession], costs: list[Cost]) -> list[common.SessionRow]:
    priced = [(session, cost) for session, cost in zip(sessions, costs, strict=True) if cost.usd]
    dearest = nlargest(TOP, priced, key=lambda pair: pair[1].usd or 0)
    return [
        common.SessionRow(summary=session.summary, link=common.session_link(session), cost=cost)
        for session, cost in dearest
    ]

"""The Dashboard tab: what a thread cost and why, how it went, and what it changed."""

from msgspec import Struct

from cca_site.analysis.accounting import breakdown
from cca_site.analysis.pricing import Cost
from cca_site.model import UNCOUNTED_NAME, Totals
from cca_site.site import data, render, thread_data
from cca_site.site.context import File
from cca_site.site.threads import SiteThread
from cca_site.site.views.dashboard import money, timeline, work
from cca_site.site.views.dashboard.scope import Scope
from cca_site.site.views.header import HeaderView, header
from cca_site.sources import registry

LEAST_REQUESTS = 20  # for a subagent to get a dashboard of its own


class Peak(Struct):
    """Where the context was largest."""

    limit: int | None
    in_subagent: bool


class DashboardView(Struct, kw_only=True):
    """What cca/dashboard.html shows."""

    header: HeaderView
    agent: str
    damaged: bool
    has_usage: bool
    by_request: bool  # usage is known for each model call, and not only as sums
    uncounted_subagents: bool
    cost: Cost
    totals: Totals
    elapsed: int | None
    prompts: int | None  # None for a subagent
    peak: Peak | None
    findings: money.Findings | None
    tokens: money.Tokens | None
    recorded_context: money.RecordedContext | None
    charts: list[timeline.Chart]
    changed: list[work.DashboardFileRow]
    tools: work.ToolsPanel
    subagents: list[money.SubagentRow]
    setup: dict[str, list[work.SetupRow]]
    script_data: str  # packed; `DashboardData` in js/dashboard/data.js


def unavailable(thread: SiteThread) -> str | None:
    """Why a thread has no dashboard."""
    if thread.agent_id is not None and len(thread.stored.requests) < LEAST_REQUESTS:
        return "A small subagent's figures are on the session's dashboard."
    if {"usage", "tools", "prompts"}.issubset(thread.stored.unrecorded):
        return "This file holds no session data."
    return None


def files(thread: SiteThread) -> list[File]:
    """A thread's Dashboard page."""
    scope = Scope(thread)
    loaded = (file for source in _sources(scope) for file in thread_data.of(source).files())
    return [render.page(thread.site, thread.path("dashboard"), "cca/dashboard.html", view(scope), loaded)]


def view(scope: Scope) -> DashboardView:
    """Gather the dashboard's panels."""
    thread, sources = scope.thread, _sources(scope)
    summary, figures = thread.summary, thread.summary.totals
    charts = timeline.view(scope)
    changed = work.files(scope, [source.agent_id for source in sources])
    elapsed = None
    if summary.started is not None and summary.ended is not None:
        elapsed = max(summary.ended - summary.started, figures.active or 0)
    return DashboardView(
        header=header(thread, "dashboard"),
        agent=registry.label(thread.session.source),
        damaged=bool(thread.session.problems),
        has_usage=bool(summary.usage),
        by_request=scope.by_request,
        uncounted_subagents=UNCOUNTED_NAME in thread.cost.unpriced,
        cost=thread.cost,
        totals=figures,
        elapsed=elapsed,
        prompts=figures.prompts if thread.agent_id is None else None,
        peak=_peak(scope),
        findings=money.findings(scope),
        tokens=money.tokens(scope),
        recorded_context=money.recorded_context(scope),
        charts=charts,
        changed=changed,
        tools=work.used_tools(scope),
        subagents=_subagents(scope),
        setup=work.setup(scope),
        script_data=data.pack(_script_data(scope, sources, charts, changed)).decode(),
    )


def _sources(scope: Scope) -> list[SiteThread]:
    """The threads whose data the page's script loads: its own, and then those that changed a file."""
    editors = (change.agent for file in scope.thread.files for change in file.changes)
    return [scope.thread.family.thread(agent) for agent in dict.fromkeys([scope.thread.agent_id, *editors])]


def _script_data(
    scope: Scope, sources: list[SiteThread], charts: list[timeline.Chart], changed: list[work.DashboardFileRow]
) -> dict[str, object]:
    lanes = (lane for chart in charts for lane in chart.lanes)
    return {
        "threads": [{"href": source.href(), "address": thread_data.of(source).address} for source in sources],
        "lanes": {
            lane.name: {"width": lane.dots.width, "places": lane.dots.places, "events": lane.events} for lane in lanes
        },
        "kinds": list(zip(breakdown.ByKind._fields, breakdown.LABELS, strict=True)),
        "costs": [[round(amount / 10**6) for amount in cost] for cost in scope.request_costs],
        "diffs": [(file.path, file.diffs) for file in changed],
    }


def _peak(scope: Scope) -> Peak | None:
    size = scope.thread.summary.totals.peak
    for account in scope.accounts:
        for step in account.steps:
            if step.context == size:
                limit = scope.context_limit(account.trace.thread, step.usage.model, size)
                return Peak(limit, account is not scope.accounts[0])
    return None


def _subagents(scope: Scope) -> list[money.SubagentRow]:
    """The rows of the subagents under the thread, each followed by those that it spawned."""
    below = {account.trace.agent for account in scope.accounts[1:]}
    family = scope.thread.family
    agents = [family.agents[row["id"]] for row in family.tree[1:] if row["id"] in below] if below else []
    return [money.subagent(scope, agent, "viewer" if unavailable(agent) else "dashboard") for agent in agents]

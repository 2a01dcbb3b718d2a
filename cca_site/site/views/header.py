"""The header that a thread's tabs share."""

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.actions import plans
from cca_site.analysis.pricing import Cost
from cca_site.analysis.threads.branches import shown_under
from cca_site.model import Summary, urls
from cca_site.site.context import Link
from cca_site.site.markdown import is_web
from cca_site.site.threads import SiteThread, once_per_thread
from cca_site.site.views.common import SHORT_HASH
from cca_site.sources import registry

COMMITS = 4  # the latest are named, and the others counted


class Named(Struct):
    """A name that may be a link."""

    name: str
    url: str | None  # from the page; None if there is nothing to link to


class SessionOrigin(Struct):
    """A session that this one came from. Only a script can tell whether it has a page, as each is rendered alone."""

    relation: str  # such as "Forked from"
    id: str
    key: str  # in the site


class TabLink(Struct):
    """One entry in the row of tabs."""

    name: str
    label: str
    url: str
    unavailable: str | None  # why the thread has no such page


class HeaderView(Struct, kw_only=True):
    """What the header of a thread's page shows."""

    tab: str  # the name of the current one
    tabs: list[TabLink]
    title: str
    page_title: str
    trail: list[Link]  # the threads above a subagent, from the session down
    summary: Summary  # with the subagents under the thread
    cost: Cost
    up: Named | None  # of a subagent: the way back to where it was spawned
    failed: bool  # of a subagent
    branches: list[Named]
    branch_inferred: bool
    user: str | None
    agent: str
    prs: list[Named]
    reviews: list[Named]  # the pages of those pull requests
    commits: list[Named]
    earlier_commits: int
    origins: list[SessionOrigin]
    planner_key: str | None  # its own key, if it proposed a plan that another session may have carried out


def header(thread: SiteThread, tab: str) -> HeaderView:
    """The header of one tab of a thread."""
    first = _viewer_header(thread)
    if tab == first.tab:
        return first
    label = next(one.label for one in first.tabs if one.name == tab)
    return replace(first, tab=tab, page_title=f"{label}: {thread.title}")


@once_per_thread
def _viewer_header(thread: SiteThread) -> HeaderView:
    session, summary, top = thread.session, thread.summary, thread.family.threads[0]
    tabs = [TabLink(one.name, one.label, thread.href(one.name), one.unavailable(thread)) for one in thread.family.tabs]
    above = [] if thread is top else [top, *(one for one in reversed(thread.ancestors()) if one is not top)]
    origins = {"Forked from": session.fork_of, "Planned in": summary.planned_in} if thread is top else {}
    return HeaderView(
        tab="viewer",
        tabs=tabs,
        title=thread.title,
        page_title=thread.title,
        trail=[Link(one.title, one.href() if thread.site.alone else one.path()) for one in above],
        summary=summary,
        cost=thread.cost,
        up=None if thread is top else _way_up(thread),
        failed=thread is not top and thread.agent_id in thread.family.failed,
        branches=_branches(thread),
        branch_inferred=session.branch_inferred,
        user=session.user,
        agent=registry.label(session.source),
        prs=[Named(f"PR #{pr.number}", pr.url if is_web(pr.url or "") else None) for pr in summary.prs],
        reviews=[] if thread.site.alone else [_review(thread, pr.number) for pr in summary.prs],
        commits=[Named(commit[:SHORT_HASH], thread.commit_url(commit)) for commit in summary.commits[-COMMITS:]],
        earlier_commits=len(summary.commits[:-COMMITS]),
        origins=[SessionOrigin(relation, id, urls.slug(session.source, id)) for relation, id in origins.items() if id],
        planner_key=urls.slug(session.source, session.id) if thread is top and plans.proposes(session) else None,
    )


def _review(thread: SiteThread, number: int) -> Named:
    project = thread.family.threads[0].session.project
    return Named(f"Review of #{number}", f"../{urls.pull_url(project, number, thread.site.salt)}")


def _way_up(thread: SiteThread) -> Named:
    relation = "of this thread" if thread.parent else "of this session"
    if thread.spawn:
        relation = "spawned here"
    parent = thread.parent or thread.family.threads[0]
    return Named(f"{thread.summary.role or 'Subagent'}, {relation}", parent.href(key=thread.spawn))


def _branches(thread: SiteThread) -> list[Named]:
    first = thread.summary.branch or thread.session.branch
    if not first:
        return []
    with_page = [] if thread.site.alone else shown_under(thread.family.threads[0].summary)
    pages = {name: f"../{urls.branch_url(thread.session.project, name, thread.site.salt)}" for name in with_page}
    return [Named(name, pages.get(name)) for name in thread.summary.branches or [first]]

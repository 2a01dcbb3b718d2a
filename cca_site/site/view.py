"""A session's threads, with all that their tabs share. Each part is worked out once, when it is first asked for."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar, cast

from msgspec.structs import replace

from cca_site.analysis.accounting.ledger import Account
from cca_site.analysis.actions.activity import FileChanges
from cca_site.analysis.pricing import Cost
from cca_site.analysis.session import SessionAnalysis
from cca_site.analysis.threads import agents
from cca_site.analysis.threads.timeline import Timeline
from cca_site.analysis.threads.turns import results
from cca_site.model import UNTITLED, Bucket, Event, Session, Summary, Usage, totals, urls
from cca_site.site.context import File, Site
from cca_site.site.views.rows import CallRow, of_call

T = TypeVar("T")


class Tab(NamedTuple):
    """One of the pages that each thread may have."""

    name: str  # a key of urls.TABS
    label: str
    render: Callable[["View"], list[File]]
    unavailable: Callable[["View"], str | None] = lambda view: None  # why this thread has no such page


class Family:
    """A session and its subagents: what the views of its threads share. Hold it for as long as you use them.

    A view refers to it only weakly, so that a large session is freed with its family, and not by a later collection.
    """

    def __init__(
        self, session: Session, site: Site, tabs: Sequence[Tab], analysis: SessionAnalysis | None = None
    ) -> None:
        self.session, self.site, self.tabs = session, site, tabs
        self.analysis = analysis or SessionAnalysis(session, site.prices)
        self.views = [View(self, thread) for thread in session.threads]
        self.agents = {view.thread.id: view for view in self.views[1:]}
        self.rates = totals.own_rates(session.threads)
        self.links = agents.links(session)
        for name, link in self.links.items():
            self.agents[name].spawn = link.spawn
            self.view_of(link.parent).children.append(self.agents[name])

    def view_of(self, thread: Session) -> "View":
        """The view of the session, or of one of its subagents."""
        return self.views[0] if thread is self.session else self.agents[thread.id]

    def view(self, agent_id: str | None) -> "View":
        """The view of a subagent, or of the session for None."""
        return self.views[0] if agent_id is None else self.agents[agent_id]

    @cached_property
    def accounts(self) -> dict[str | None, Account]:
        return {account.trace.agent: account for account in self.analysis.ledger.accounts}

    @cached_property
    def tree(self) -> list[dict[str, Any]]:
        return agents.tree(self.session, self.site.prices, self.links, lambda thread: self.view_of(thread).summary)

    @cached_property
    def failed(self) -> set[str]:
        """The ids of the subagents that ended in failure."""
        return {row["id"] for row in self.tree if row["failed"]}

    @cached_property
    def repository_url(self) -> str | None:
        """The repository's address on its host, if the session's pull requests are all in one."""
        return urls.repository_of(pr.url or "" for pr in self.analysis.summary.prs)

    def cost(self, requests: Iterable[Usage]) -> Cost:
        """What some requests cost, at the prices that the session recorded if it did."""
        return self.site.prices.cost(totals.buckets(requests), self.rates)


class View:
    """One thread: the session itself, or a subagent."""

    def __init__(self, family: Family, thread: Session) -> None:
        self.family: Family = weakref.proxy(family)
        self.thread, self.session, self.site = thread, family.session, family.site
        self.agent_id = None if thread is family.session else thread.id
        self.stem = urls.thread_stem(self.session.source, self.session.id, self.agent_id)
        self.spawn: str | None = None  # the key of the parent's call that spawned it
        self.children: list[View] = []
        self.worked_out: dict[object, object] = {}  # the results of functions that are `once_per_view`

    @property
    def parent(self) -> "View | None":
        """The thread that spawned it. None for the session, and for a subagent whose parent is unknown."""
        link = None if self.agent_id is None else self.family.links.get(self.agent_id)
        return self.family.view_of(link.parent) if link else None

    def ancestors(self) -> list["View"]:
        """The threads above this one, nearest first."""
        found: list[View] = []
        view = self.parent
        while view is not None:
            found.append(view)
            view = view.parent
        return found

    def descendants(self) -> list["View"]:
        """The subagents that count in this thread's figures."""
        if self.agent_id is None:
            return self.family.views[1:]
        found = list(self.children)
        for view in found:
            found += view.children
        return found

    def accounts(self) -> list[Account]:
        """The cost accounts of this thread, then of the subagents under it."""
        if self.agent_id is None:
            return self.family.analysis.ledger.accounts
        return [self.family.accounts[view.agent_id] for view in (self, *self.descendants())]

    def path(self, tab: str = "viewer") -> str:
        """A page's path in the section."""
        if self.site.alone:
            return urls.alone_url(self.site.alone, self.agent_id, tab)
        return f"{self.stem}{urls.TABS[tab]}"

    @property
    def data_path(self) -> str:
        """The path of its data's head file."""
        return f"{self.stem}.js"

    def href(self, tab: str = "viewer", key: str | None = None) -> str:
        """A link to a page, or to an event in it, from any other page of a session."""
        return self.path(tab).rpartition("/")[2] + (f"#{urls.anchor(key)}" if key else "")

    @cached_property
    def summary(self) -> Summary:
        """Its figures, with those of the subagents under it."""
        if self.agent_id is None:
            return self.family.analysis.summary
        below = [view.thread for view in self.descendants()]
        return totals.summarize(replace(self.thread, subagents=below))

    @cached_property
    def cost(self) -> Cost:
        return self.site.prices.cost(self.summary.usage, self.family.rates)

    @cached_property
    def files(self) -> list[FileChanges]:
        """The files that it and the subagents under it changed, the most changed first."""
        if self.agent_id is None:
            return self.family.analysis.files
        return self.family.analysis.files_changed_in([account.trace for account in self.accounts()])

    @cached_property
    def own_usage(self) -> list[Bucket]:
        """Its requests summed, without those of the subagents under it."""
        return totals.buckets(self.thread.requests) if self.summary.subagents else self.summary.usage

    @cached_property
    def own_cost(self) -> Cost:
        return self.site.prices.cost(self.own_usage, self.family.rates)

    @property
    def title(self) -> str:
        return self.summary.title or (UNTITLED if self.agent_id is None else "Untitled subagent")

    @cached_property
    def spawned(self) -> dict[str | None, list["View"]]:
        """Its subagents, by the key of the call that spawned them."""
        found: dict[str | None, list[View]] = {}
        for child in self.children:
            found.setdefault(child.spawn, []).append(child)
        return found

    @cached_property
    def results(self) -> dict[str, Event]:
        """Each call's first result, by the call's key."""
        return results(self.thread)

    @cached_property
    def rows(self) -> dict[str, CallRow]:
        """Each call's row, by its key."""
        source, cwd = self.session.source, self.thread.cwd or self.session.cwd
        calls = (event for event in self.thread.events if event.kind == "call")
        return {call.key: of_call(source, cwd, call, self.results.get(call.key)) for call in calls}

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.thread)

    def commit_url(self, commit: str) -> str | None:
        """Where a commit is shown on the repository's host, if that is known."""
        home = self.family.repository_url
        return f"{home}/commit/{commit}" if home and commit.isalnum() else None


def once_per_view(work_out: Callable[[View], T]) -> Callable[[View], T]:
    """Decorate a function of a thread whose result several tabs need, so that it runs only the first time."""

    @wraps(work_out)
    def remembered(view: View) -> T:
        if work_out not in view.worked_out:
            view.worked_out[work_out] = work_out(view)
        return cast(T, view.worked_out[work_out])

    return remembered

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
    render: Callable[["SiteThread"], list[File]]
    unavailable: Callable[["SiteThread"], str | None] = lambda thread: None  # why this thread has no such page


class Family:
    """A session and its subagents: what its threads share. Hold it for as long as you use them.

    A thread refers to it only weakly, so that a large session is freed with its family, and not by a later collection.
    """

    def __init__(
        self, session: Session, site: Site, tabs: Sequence[Tab], analysis: SessionAnalysis | None = None
    ) -> None:
        self.session, self.site, self.tabs = session, site, tabs
        self.analysis = analysis or SessionAnalysis(session, site.prices)
        self.threads = [SiteThread(self, stored) for stored in session.threads]
        self.agents = {thread.stored.id: thread for thread in self.threads[1:]}
        self.rates = totals.own_rates(session.threads)
        self.links = agents.links(session)
        for name, link in self.links.items():
            self.agents[name].spawn = link.spawn
            self.thread_of(link.parent).children.append(self.agents[name])

    def thread_of(self, stored: Session) -> "SiteThread":
        """The thread for the stored session, or for one of its subagents."""
        return self.threads[0] if stored is self.session else self.agents[stored.id]

    def thread(self, agent_id: str | None) -> "SiteThread":
        """A subagent's thread, or the session's own for None."""
        return self.threads[0] if agent_id is None else self.agents[agent_id]

    @cached_property
    def accounts(self) -> dict[str | None, Account]:
        return {account.trace.agent: account for account in self.analysis.ledger.accounts}

    @cached_property
    def tree(self) -> list[dict[str, Any]]:
        return agents.tree(self.session, self.site.prices, self.links, lambda stored: self.thread_of(stored).summary)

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


class SiteThread:
    """One thread, which is the session itself or a subagent: what is `stored` of it, with its figures and addresses."""

    def __init__(self, family: Family, stored: Session) -> None:
        self.family: Family = weakref.proxy(family)
        self.stored, self.session, self.site = stored, family.session, family.site
        self.agent_id = None if stored is family.session else stored.id
        self.stem = urls.thread_stem(self.session.source, self.session.id, self.agent_id)
        self.spawn: str | None = None  # the key of the parent's call that spawned it
        self.children: list[SiteThread] = []
        self.worked_out: dict[object, object] = {}  # the results of functions that are `once_per_thread`

    @property
    def parent(self) -> "SiteThread | None":
        """The thread that spawned it. None for the session, and for a subagent whose parent is unknown."""
        link = None if self.agent_id is None else self.family.links.get(self.agent_id)
        return self.family.thread_of(link.parent) if link else None

    def ancestors(self) -> list["SiteThread"]:
        """The threads above this one, nearest first."""
        found: list[SiteThread] = []
        thread = self.parent
        while thread is not None:
            found.append(thread)
            thread = thread.parent
        return found

    def descendants(self) -> list["SiteThread"]:
        """The subagents that count in this thread's figures."""
        if self.agent_id is None:
            return self.family.threads[1:]
        found = list(self.children)
        for thread in found:
            found += thread.children
        return found

    def accounts(self) -> list[Account]:
        """The cost accounts of this thread, then of the subagents under it."""
        if self.agent_id is None:
            return self.family.analysis.ledger.accounts
        return [self.family.accounts[thread.agent_id] for thread in (self, *self.descendants())]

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
        below = [thread.stored for thread in self.descendants()]
        return totals.summarize(replace(self.stored, subagents=below))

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
        return totals.buckets(self.stored.requests) if self.summary.subagents else self.summary.usage

    @cached_property
    def own_cost(self) -> Cost:
        return self.site.prices.cost(self.own_usage, self.family.rates)

    @property
    def title(self) -> str:
        return self.summary.title or (UNTITLED if self.agent_id is None else "Untitled subagent")

    @cached_property
    def spawned(self) -> dict[str | None, list["SiteThread"]]:
        """Its subagents, by the key of the call that spawned them."""
        found: dict[str | None, list[SiteThread]] = {}
        for child in self.children:
            found.setdefault(child.spawn, []).append(child)
        return found

    @cached_property
    def results(self) -> dict[str, Event]:
        """Each call's first result, by the call's key."""
        return results(self.stored)

    @cached_property
    def rows(self) -> dict[str, CallRow]:
        """Each call's row, by its key."""
        source, cwd = self.session.source, self.stored.cwd or self.session.cwd
        calls = (event for event in self.stored.events if event.kind == "call")
        return {call.key: of_call(source, cwd, call, self.results.get(call.key)) for call in calls}

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.stored)

    def commit_url(self, commit: str) -> str | None:
        """Where a commit is shown on the repository's host, if that is known."""
        home = self.family.repository_url
        return f"{home}/commit/{commit}" if home and commit.isalnum() else None


def once_per_thread(work_out: Callable[[SiteThread], T]) -> Callable[[SiteThread], T]:
    """Decorate a function of a thread whose result several tabs need, so that it runs only the first time."""

    @wraps(work_out)
    def remembered(thread: SiteThread) -> T:
        if work_out not in thread.worked_out:
            thread.worked_out[work_out] = work_out(thread)
        return cast(T, thread.worked_out[work_out])

    return remembered

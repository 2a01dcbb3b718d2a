"""A team's spend and work, summed over its sessions."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest
from typing import NamedTuple

from cca_site.analysis.digests.digest import Remark, SiteSession
from cca_site.analysis.lists import shares
from cca_site.analysis.lists.shares import SessionPart, Share, SharesTotal
from cca_site.model import Summary

# What spend can be grouped by, and the group that a share falls in. None is unknown.
GROUPINGS: dict[str, Callable[[Summary, Share], str | None]] = {
    "branch": lambda _, share: share.branch,
    "model": lambda _, share: share.model,
    "agent": lambda summary, _: summary.source,
    "person": lambda summary, _: summary.user or None,
    "project": lambda summary, _: summary.project or None,
}
LOST_CACHE = ("cache_expired", "model_switch", "cache_miss")  # the findings in which a cache was written again


class Group(NamedTuple):
    """The sessions' parts that share a branch, model, agent, person or project, with their sum."""

    name: str | None
    parts: list[SessionPart]
    total: SharesTotal
    project: str | None = None  # where a name means something else in each project


class ToolFailures(NamedTuple):
    """How often one agent's tool was called and failed."""

    source: str
    name: str
    failures: int
    calls: int


def rank(parts: Iterable[SessionPart], by: str, *, each_project: bool = False) -> list[Group]:
    """The groups of one of GROUPINGS, the dearest first. `each_project` keeps the projects' groups apart."""
    name_of = GROUPINGS[by]

    def key(summary: Summary, share: Share) -> tuple[str | None, str | None]:
        name = name_of(summary, share)
        return name, summary.project if name and each_project else None

    groups = [
        Group(name, own, shares.add_up(own), project) for (name, project), own in shares.group(parts, key).items()
    ]
    return sorted(groups, key=lambda group: (-(group.total.cost.usd or 0), -group.total.sessions, group.name or ""))


def by_period(parts: Iterable[SessionPart]) -> list[Group]:
    """A group for each `day` that the shares name, in order."""
    dated = shares.group(parts, lambda _, share: share.day)
    return [Group(name, dated[name], shares.add_up(dated[name])) for name in sorted(dated, key=lambda name: name or "")]


def causes(sessions: Iterable[SiteSession]) -> dict[str, float]:
    """The dollars in each kind of finding, the dearest first."""
    found: dict[str, float] = {}
    for session in sessions:
        for kind, usd in session.digest.causes.items():
            found[kind] = found.get(kind, 0) + usd
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def dearest_findings(sessions: Sequence[SiteSession], count: int) -> list[tuple[Remark, SiteSession]]:
    """The costliest findings of all sessions. Routine ones, which only say that a session was long, are left out."""
    found = ((finding, session) for session in sessions for finding in session.digest.findings)
    return nlargest(count, found, key=lambda pair: pair[0].usd)


def failing_tools(sessions: Iterable[SiteSession], count: int) -> list[ToolFailures]:
    """The tools that failed most often."""
    calls: Counter[tuple[str, str]] = Counter()
    failures: Counter[tuple[str, str]] = Counter()
    for session in sessions:
        for name, (called, failed) in session.digest.tools.items():
            calls[session.summary.source, name] += called
            failures[session.summary.source, name] += failed
    return [ToolFailures(*tool, failed, calls[tool]) for tool, failed in failures.most_common(count) if failed]

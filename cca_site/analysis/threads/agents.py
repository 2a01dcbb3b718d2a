"""Links a session's subagents to the threads that spawned them, and says what each thread cost."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from cca_site.model import Event, Session, Summary, totals

if TYPE_CHECKING:
    from cca_site.analysis.pricing import Prices


class ParentLink(NamedTuple):
    """The thread and the call that spawned a subagent."""

    parent: Session
    spawn: str | None  # the key of the parent's call


def links(session: Session) -> dict[str, ParentLink]:
    """Find each subagent's parent, by the subagent's id.

    The first call that names the subagent decides, else the parent that the subagent names. A subagent with neither is
    left out, and so is a link that would close a loop.
    """
    agents = {agent.id: agent for agent in session.subagents}
    found: dict[str, ParentLink] = {}

    def adopt(child: str, parent: Session, spawn: str | None) -> None:
        above = parent
        while above is not session and above.id in found:
            above = found[above.id].parent
        if child not in found and above is not agents[child]:
            found[child] = ParentLink(parent, spawn)

    for thread in session.threads if agents else ():
        for event in thread.events:
            if event.agent in agents and event.kind == "call":
                adopt(event.agent, thread, event.key)
    for agent in agents.values():
        parent = session if agent.parent == session.id else agents.get(agent.parent or "")
        if parent is not None:
            adopt(agent.id, parent, agent.spawn)
    return found


def failed(agent: Session, report: Event | None) -> bool:
    """Whether a subagent ended in failure: by the last `report` that its parent had of it, or by its own last event."""
    if report and (report.status == "error" or (report.fields or {}).get("status") in ("failed", "errored")):
        return True
    endings = (event for event in reversed(agent.events) if event.kind != "system" or event.subtype == "api_error")
    last = next(endings, None)
    return last is not None and (last.kind == "system" or (last.kind == "reply" and last.text.startswith("API Error")))


def tree(
    session: Session,
    prices: "Prices",
    known: dict[str, ParentLink] | None = None,
    summarize: Callable[[Session], Summary] | None = None,
) -> list[dict[str, Any]]:
    """One row for each thread, ready for JSON: the session's own first, and each before its children.

    A row's figures include the subagents under it, but for `own_cost_usd`. A subagent whose parent is unknown has
    `depth` 0 and no `parent`. A caller that has the `links` and the threads' summaries can pass them.
    """
    known = links(session) if known is None else known
    children: dict[int, list[Session]] = {}
    for agent in session.subagents:
        if agent.id in known:
            children.setdefault(id(known[agent.id].parent), []).append(agent)
    rates = totals.own_rates(session.threads)
    tops = [session, *(agent for agent in session.subagents if agent.id not in known)]
    waiting = [(thread, 0) for thread in reversed(tops)]
    reports = {(thread.id, event.call): event for thread in session.threads for event in thread.events if event.call}
    rows = []
    while waiting:
        thread, depth = waiting.pop()
        waiting += ((child, depth + 1) for child in reversed(children.get(id(thread), ())))
        if summarize is not None:
            summary = summarize(thread)
        else:
            summary = totals.summarize(thread if thread is session else _with_descendants(thread, children))
        link = None if thread is session else known.get(thread.id)
        report = reports.get((link.parent.id, link.spawn or "")) if link else None
        cost = prices.cost(summary.usage, rates)
        own = prices.cost(totals.buckets(thread.requests), rates) if summary.subagents else cost
        rows.append(
            {
                "id": thread.id,
                "role": thread.role,
                "title": summary.title,
                "depth": depth,
                "parent": link and link.parent.id,
                "spawn": link and link.spawn,
                "failed": thread is not session and failed(thread, report),
                "models": totals.models([thread]),
                "tool_calls": summary.totals.calls,
                "tool_errors": summary.totals.errors,
                "active_ms": summary.totals.active,
                **cost.as_json(),
                "own_cost_usd": own.as_json()["cost_usd"],
            }
        )
    return rows


def _with_descendants(thread: Session, children: dict[int, list[Session]]) -> Session:
    below = list(children.get(id(thread), ()))
    for agent in below:  # grows as it goes
        below += children.get(id(agent), ())
    return replace(thread, subagents=below)

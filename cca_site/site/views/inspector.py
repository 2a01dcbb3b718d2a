"""The inspector's figures.

The inspector is a route of the Discussion's page, and its scripts draw it when it is opened. So its view is not given
to a template, but goes into the thread's data.
"""

from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from cca_site.analysis.lists import rows
from cca_site.analysis.threads import health, timeline
from cca_site.model import Bucket, Session, totals
from cca_site.site.threads import SiteThread
from cca_site.site.views import turns

_DOWNLOADED = ("version", "role", "parent", "spawn", "fork_of", "commits", "prs", "unrecorded")


def about(thread: SiteThread) -> dict[str, Any]:
    """A thread's figures for the inspector. `CcaAbout` in js/core/thread.js. What is empty is left out."""
    stored, analysis = thread.stored, thread.family.analysis
    facts = {
        "title": thread.family.threads[0].title,
        "summary": replace(thread.summary, usage=[], rates={}),
        "session": thread.agent_id and thread.session.id,
        "cost": thread.cost,
        "facts": _facts(thread),
        "time": thread.timeline.figures,
        "turns": turns.figures(thread),
        "gaps": thread.timeline.gaps,
        "trend": _trend(stored),
        "changes": list(timeline.changes(stored)),
        "tools": health.tool_figures(stored, thread.results),
        "models": _models(thread),
        "context": stored.context,
        "setup": [(item.kind, item.name) for item in stored.setup],
        "agents": _agents(thread) if thread.summary.subagents else None,
        "tasks": _touched(thread, analysis.tasks),
        "cron": _touched(thread, analysis.cron),
    }
    return {name: value for name, value in facts.items() if value}


def _trend(stored: Session) -> list[tuple[int | None, int, bool]]:
    places = {event.key: place for place, event in enumerate(stored.events)}
    return [(places.get(step["key"]), step["tokens"], step["compacted"]) for step in timeline.trend(stored)]


def _facts(thread: SiteThread) -> dict[str, Any]:
    """What a download says of the thread, under the names of `cca view --json`."""
    row = rows.row(thread.summary, thread.site.prices, thread.site.section, archived=False) | thread.cost.as_json()
    del row["path"], row["url"], row["subagents"]
    return row | {name: getattr(thread.summary, name) for name in _DOWNLOADED}


def _models(thread: SiteThread) -> list[dict[str, Any]]:
    """Requests, tokens and cost by model, subagents included."""
    groups: dict[str, list[Bucket]] = {}
    for bucket in thread.summary.usage:
        groups.setdefault(bucket.model, []).append(bucket)
    return [
        {
            "model": model,
            "requests": sum(bucket.requests for bucket in usage),
            "tokens": totals.tokens(usage),
            "cost": thread.site.prices.cost(usage, thread.family.rates).label,
        }
        for model, usage in groups.items()
    ]


def _agents(thread: SiteThread) -> list[dict[str, Any]]:
    """The thread and those under it, each with its page, its data, and its costs as they are shown."""
    tree = thread.family.tree
    if thread.agent_id is not None:
        start = next(index for index in range(1, len(tree)) if tree[index]["id"] == thread.agent_id)
        tree = [tree[start], *takewhile(lambda row: row["depth"] > tree[start]["depth"], tree[start + 1 :])]
    threads = [thread, *(thread.family.agents[row["id"]] for row in tree[1:])]
    return [
        row
        | {"page": agent.href(), "data": agent.data_path}
        | {"cost": agent.cost.label, "own_cost": agent.own_cost.label}
        for row, agent in zip(tree, threads, strict=True)
    ]


def _touched(thread: SiteThread, items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """All of them for the session; for a subagent, those that it had a hand in."""
    if thread.agent_id is None:
        return items
    return [item for item in items if any(step["agent"] == thread.agent_id for step in item["history"])]

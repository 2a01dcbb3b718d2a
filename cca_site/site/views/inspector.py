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
from cca_site.site.view import View
from cca_site.site.views import turns

_DOWNLOADED = ("version", "role", "parent", "spawn", "fork_of", "commits", "prs", "unrecorded")


def about(view: View) -> dict[str, Any]:
    """A thread's figures for the inspector. `CcaAbout` in js/core/thread.js. What is empty is left out."""
    thread, analysis = view.thread, view.family.analysis
    facts = {
        "title": view.family.views[0].title,
        "summary": replace(view.summary, usage=[], rates={}),
        "session": view.agent_id and view.session.id,
        "cost": view.cost,
        "facts": _facts(view),
        "time": view.timeline.figures,
        "turns": turns.figures(view),
        "gaps": view.timeline.gaps,
        "trend": _trend(thread),
        "changes": list(timeline.changes(thread)),
        "tools": health.tool_figures(thread, view.results),
        "models": _models(view),
        "context": thread.context,
        "setup": [(item.kind, item.name) for item in thread.setup],
        "agents": _agents(view) if view.summary.subagents else None,
        "tasks": _touched(view, analysis.tasks),
        "cron": _touched(view, analysis.cron),
    }
    return {name: value for name, value in facts.items() if value}


def _trend(thread: Session) -> list[tuple[int | None, int, bool]]:
    places = {event.key: place for place, event in enumerate(thread.events)}
    return [(places.get(step["key"]), step["tokens"], step["compacted"]) for step in timeline.trend(thread)]


def _facts(view: View) -> dict[str, Any]:
    """What a download says of the thread, under the names of `cca view --json`."""
    row = rows.row(view.summary, view.site.prices, view.site.section, archived=False) | view.cost.as_json()
    del row["path"], row["url"], row["subagents"]
    return row | {name: getattr(view.summary, name) for name in _DOWNLOADED}


def _models(view: View) -> list[dict[str, Any]]:
    """Requests, tokens and cost by model, subagents included."""
    groups: dict[str, list[Bucket]] = {}
    for bucket in view.summary.usage:
        groups.setdefault(bucket.model, []).append(bucket)
    return [
        {
            "model": model,
            "requests": sum(bucket.requests for bucket in usage),
            "tokens": totals.tokens(usage),
            "cost": view.site.prices.cost(usage, view.family.rates).label,
        }
        for model, usage in groups.items()
    ]


def _agents(view: View) -> list[dict[str, Any]]:
    """The thread and those under it, each with its page, its data, and its costs as they are shown."""
    tree = view.family.tree
    if view.agent_id is not None:
        start = next(index for index in range(1, len(tree)) if tree[index]["id"] == view.agent_id)
        tree = [tree[start], *takewhile(lambda row: row["depth"] > tree[start]["depth"], tree[start + 1 :])]
    views = [view, *(view.family.agents[row["id"]] for row in tree[1:])]
    return [
        row
        | {"page": agent.href(), "data": agent.data_path}
        | {"cost": agent.cost.label, "own_cost": agent.own_cost.label}
        for row, agent in zip(tree, views, strict=True)
    ]


def _touched(view: View, items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """All of them for the session; for a subagent, those that it had a hand in."""
    if view.agent_id is None:
        return items
    return [item for item in items if any(step["agent"] == view.agent_id for step in item["history"])]

"""A session as JSON: its row in `cca list --json` and sessions.json, and the whole of it for `cca view --json`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import msgspec

from cca_site.model import Session, Summary, Totals, totals, urls
from cca_site.support import times

if TYPE_CHECKING:
    from cca_site.analysis.pricing import Cost, Prices
_FACTS = ("version", "fork_of", "commits", "prs", "setup", "context", "unrecorded")
_AGENT_FACTS = ("id", "title", "role", "parent", "spawn")


def naming_fields(summary: Summary) -> dict[str, Any]:
    """The fields that say which session a row is about."""
    return {
        "id": summary.id,
        "source": summary.source,
        "title": summary.title,
        "project": summary.project,
        "user": summary.user,
        "branch": summary.branch,
    }


def row(summary: Summary, prices: "Prices", section: str, archived: bool = True) -> dict[str, Any]:
    """A session's row, which docs/json.md describes. One that is not `archived` has no page and no file yet."""
    return {
        **naming_fields(summary),
        "cwd": summary.cwd,
        "planned_in": summary.planned_in,
        "started": None if summary.started is None else times.iso(summary.started),
        "ended": None if summary.ended is None else times.iso(summary.ended),
        "path": summary.path if archived else None,
        "url": urls.from_root(section, urls.session_url(summary.source, summary.id)) if archived else None,
        **figures(summary.totals, totals.tokens(summary.usage), prices.cost(summary.usage, summary.rates)),
        "subagents": summary.subagents,
        "models": summary.models,
    }


def figures(counts: Totals, tokens: dict[str, int] | None, cost: "Cost") -> dict[str, Any]:
    """The fields that a session and a share of one have in common."""
    return {
        "human_prompts": counts.prompts,
        "tool_calls": counts.calls,
        "tool_errors": counts.errors,
        "lines_added": counts.added,
        "lines_removed": counts.removed,
        "tokens": tokens,
        **cost.as_json(),
        "peak_context": counts.peak,
        "active_ms": counts.active,
    }


def newest_first(summaries: Iterable[Summary]) -> list[Summary]:
    """Sort summaries by their start. Those without one come last."""
    return sorted(summaries, key=lambda summary: (-(summary.started or 0), summary.source, summary.id))


def document(session: Session, summary: Summary, prices: "Prices", section: str, archived: bool) -> dict[str, Any]:
    """The session's row of `cca list --json` with its events; `subagents` is a list here. See docs/json.md."""
    agents = [_thread(agent, _AGENT_FACTS) for agent in session.subagents]
    return row(summary, prices, section, archived) | _thread(session, _FACTS) | {"subagents": agents}


def _thread(thread: Session, facts: tuple[str, ...]) -> dict[str, Any]:
    value: dict[str, Any] = msgspec.to_builtins(
        {name: getattr(thread, name) for name in (*facts, "events", "requests")}
    )
    for item in value["events"] + value["requests"]:
        if "time" in item:
            item["time"] = times.iso(item["time"])
    return value

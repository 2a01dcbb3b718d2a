"""Reads what the data block or sidecar says of the session as a whole."""

from typing import Any

from cca_site.model import UNCOUNTED, Event, Rates, Session, SetupItem, Usage
from cca_site.model.facts.titles import headline
from cca_site.support import times
from cca_site.support.loose import as_count, as_dict, as_text, dig, first_text, objects

_OVERCOUNT = (
    "The subagents' tokens and cost are left out: the tool that made this export counted each of their requests "
    "several times. Export the session again for exact figures."
)


def describe(session: Session, facts: dict[str, Any]) -> None:
    """Fill in a session's title, folder, branch, times, setup, context and prices."""
    session.title = headline(as_text(facts.get("title")))
    session.cwd = as_text(facts.get("cwd")) or None
    session.version = as_text(facts.get("version")) or None
    session.branch = as_text(facts.get("branch")) or session.branch
    session.branch_inferred = facts.get("branchSource") == "live-git"
    session.started = times.parse(facts.get("start")) or session.started
    session.ended = times.parse(facts.get("end")) or session.ended
    session.setup = [
        SetupItem(as_text(item.get("kind")), name, as_text(item.get("description")) or None, scope)
        for scope in ("project", "user")
        for item in objects(dig(facts, "setup", scope))
        if (name := as_text(item.get("name")))
    ]
    for part in objects(dig(facts, "contextBreakdown", "categories")):
        session.context[first_text(part, "label", "id")] = as_count(part.get("tokens"))
    if limit := as_count(dig(facts, "contextBreakdown", "maxTokens")):
        session.context["limit"] = limit
    for model, entry in as_dict(facts.get("models")).items():
        if rates := Rates.from_dollars(as_dict(dig(entry, "cost"))):
            rates.context = as_count(dig(entry, "limit", "context")) or None
            session.rates[model] = rates


def usage(model: str, figures: object) -> Usage | None:
    """The request that the figures describe; None if they are all zero."""
    sent, output, read, written = (as_count(dig(figures, name)) for name in ("in", "out", "cr", "cw"))
    return Usage(model, sent, output, read, written) if sent or output or read or written else None


def add_subagent_usage(session: Session, facts: dict[str, Any]) -> None:
    """Add the subagents' usage to the session.

    It is one sum for each model, which cannot be shared out among the subagents.
    """
    by_model = as_dict(facts.get("subagentUsageByModel"))
    sums = [request for model, figures in by_model.items() if (request := usage(model, figures))]
    if sums and "source" not in facts:  # the exporter for Claude Code adds a request once for each of its records
        sums = [Usage(request.model, variant=UNCOUNTED) for request in sums if session.requests]
        session.events.append(Event("system", key="overcount", text=_OVERCOUNT, subtype="info", level="warning"))
    for number, request in enumerate(sums):
        request.side, request.key, request.time = True, f"s{number}", session.started
    session.requests += sums

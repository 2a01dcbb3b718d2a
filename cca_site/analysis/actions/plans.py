"""The plans that a person approved, and the sessions that carried them out."""

from collections.abc import Iterable

from msgspec import Struct

from cca_site.model import FEEDBACK, Session, Summary
from cca_site.model.facts.plans import plan_in


class Plan(Struct, gc=False):
    """A plan that was put to the person."""

    text: str
    key: str  # of the call that proposed it, or of the prompt that the session began with
    time: int | None


def approved(session: Session) -> list[Plan]:
    """The plans that the session worked to, in order: one that it was started with, and those approved in it."""
    accepted = {event.call for event in session.events if event.kind == "result" and event.status is None}
    plans = []
    for event in (event for event in session.events if not event.abandoned):
        proposed = (event.fields or {}).get("plan")
        if event.kind == "call" and event.key in accepted and isinstance(proposed, str):
            plans.append(Plan(proposed, event.key, event.time))
        elif event.kind == "prompt" and (text := plan_in(event.text)):
            plans.append(Plan(text, event.key, event.time))
    return plans


def pending(session: Session) -> Plan | None:
    """The last plan that was put to the person, if it was neither approved nor left behind for other work.

    A plan still stands while the person's feedback on it is being worked in.
    A plan that is approved for a new session is recorded like this too, since its call never succeeds.
    """
    for event in reversed(session.events):
        proposed = (event.fields or {}).get("plan")
        if event.abandoned:
            continue
        if (event.kind == "prompt" and event.subtype != FEEDBACK) or event.added or event.removed:
            break
        if event.kind == "call" and isinstance(proposed, str):
            is_approved = any(plan.key == event.key for plan in approved(session))
            return None if is_approved else Plan(proposed, event.key, event.time)
    return None


def proposes(session: Session) -> bool:
    """Whether the agent put a plan to the person, whatever came of it."""
    return any(event.kind == "call" and "plan" in (event.fields or ()) for event in session.events)


def carried_out_in(planner: Summary, summaries: Iterable[Summary]) -> list[Summary]:
    """The sessions that began with a plan from this one. `Summary.planned_in` is the link the other way."""
    return [summary for summary in summaries if (summary.source, summary.planned_in) == planner.identity]

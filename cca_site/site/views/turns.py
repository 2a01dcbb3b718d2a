"""Each turn's figures, which its heading in the Discussion and its line in the inspector both show."""

from typing import Any

from msgspec import Struct

from cca_site.analysis.threads.turns import Turn
from cca_site.model import FAILED, totals
from cca_site.site.threads import SiteThread, once_per_thread


class TurnFigures(Struct, gc=False):
    """One turn's figures.

    Errors and cost include those of the subagents that the turn spawned. What was rewound counts only in cost.
    """

    number: int
    opener: str  # the key of its prompt, or else of its first event
    size: int  # how many events it has
    active: int | None  # milliseconds
    calls: int
    errors: int
    files: int
    added: int
    removed: int
    cost: str | None  # as it is shown; None if unknown


@once_per_thread
def figures(thread: SiteThread) -> list[TurnFigures]:
    """The figures of each of a thread's turns."""
    is_timed = totals.is_timed(thread.stored)
    pairs = zip(thread.timeline.split, thread.timeline.turns, strict=True)
    return [_figures(thread, turn, timing, is_timed) for turn, timing in pairs]


def _figures(thread: SiteThread, turn: Turn, timing: dict[str, Any], is_timed: bool) -> TurnFigures:
    every_call = [event for event in turn.events if event.kind == "call"]
    calls = [call for call in every_call if not call.abandoned]
    edits = [call for call in calls if call.added is not None]
    failed = [event for event in turn.events if event.status in FAILED]
    errors = sum([event.kind == "result" and not event.abandoned for event in failed])
    requests = list(turn.requests)
    for agent in [agent for call in every_call for agent in thread.spawned.get(call.key, ())]:
        errors += agent.summary.totals.errors or 0
        for below in (agent, *agent.descendants()):
            requests += below.stored.requests
    cost = thread.family.cost(requests)
    return TurnFigures(
        number=timing["number"],
        opener=timing["key"],
        size=len(turn.events),
        active=timing["active_ms"] if is_timed else None,
        calls=len(calls),
        errors=errors,
        files=len({edit.path for call in edits for edit in call.edits or ()}),
        added=sum([call.added or 0 for call in edits]),
        removed=sum([call.removed or 0 for call in edits]),
        cost=None if cost.usd is None else cost.label,
    )

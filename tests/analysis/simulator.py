"""The sum that theme/assets/js/core/simulation.js does, in Python. Both pass simulation_cases.json."""

from collections.abc import Iterable
from itertools import accumulate

from msgspec import Struct

from cca_site.analysis.accounting.simulation import SimulationModel
from cca_site.analysis.pricing import PICO


class Outcome(Struct, gc=False):
    usd: float | None
    peak: int | None
    active: int | None
    context: list[int]  # by step; 0 in a subagent that never ran


def simulate(model: SimulationModel, off: Iterable[int] = ()) -> Outcome:
    """The session without the calls whose numbers are in `off`."""
    unticked = {call for call in off if 0 <= call < len(model.weight)}
    change = [0] * (len(model.context) + 1)
    for call in unticked:
        change[model.entry[call]] += model.weight[call]
        change[model.end[call]] -= model.weight[call]
    removed = list(accumulate(change))
    context = [0] * len(model.context)
    gone: list[bool] = []
    cost = first = 0
    for thread in model.threads:
        gone.append(thread.spawn in unticked or (thread.parent >= 0 and gone[thread.parent]))
        if not gone[-1]:
            cost += thread.cost
            for step in range(first, first + thread.steps):
                tokens = min(removed[step], model.pool[step])
                context[step] = model.context[step] - tokens
                cost -= tokens * model.unit[step]
        first += thread.steps
    active = None if model.active is None else model.active - _busy(model, set()) + _busy(model, unticked)
    return Outcome(cost / PICO if model.priced else None, max(context, default=None), active, context)


def _busy(model: SimulationModel, unticked: set[int]) -> int:
    """The time in which at least one ticked call ran, so that parallel calls count once."""
    total = reached = 0
    for call, (start, stop) in enumerate(zip(model.start, model.stop, strict=True)):
        if call not in unticked and stop > reached:
            total += stop - max(start, reached)
            reached = stop
    return total

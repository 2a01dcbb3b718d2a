"""A session's cost, peak context and duration without some of its tool calls.

This builds the model; theme/assets/js/core/simulation.js does the sum.
"""

from itertools import accumulate

from msgspec import Struct

from cca_site.analysis.accounting.ledger import Account, CostLedger
from cca_site.analysis.pricing import PICO
from cca_site.analysis.threads.trace import Call


class SimulatedThread(Struct, gc=False):
    """One thread of the model."""

    parent: int  # an earlier thread, or -1
    spawn: int  # the call that started it, or -1
    steps: int  # how many it has; those of all threads lie end to end, and so do their calls
    calls: int
    cost: int  # picodollars


class SimulationModel(Struct, gc=False):
    """All that the page's script needs, as columns of whole numbers. `msgspec.json.encode` gives its JSON."""

    priced: bool
    active: int | None  # milliseconds
    threads: list[SimulatedThread] = []
    context: list[int] = []  # by step: tokens sent
    pool: list[int] = []  # the most that can be taken out of it
    unit: list[int] = []  # picodollars saved by each token taken out
    weight: list[int] = []  # by call: tokens added
    entry: list[int] = []  # the first step that carried them
    end: list[int] = []  # the first that did not
    start: list[int] = []  # by call of the main thread: when it ran, in active time
    stop: list[int] = []


class SimulatedCall(Struct, gc=False):
    """What the page says of a call. Rows are numbered as the model's calls are."""

    agent: str | None  # the subagent that made the call
    call: Call  # with its `event`, `kind`, `weight` and `estimated`
    carried: int  # by how many later requests
    usd: float | None  # saved by unticking this call alone
    spawned: bool  # `usd` includes a subagent


class Simulation(Struct, gc=False):
    """The model for the page's script, and a row for each of its calls."""

    model: SimulationModel
    rows: list[SimulatedCall]


def build(ledger: CostLedger) -> Simulation | None:
    """Make a session's simulation. None if it has no usage by request, and so nothing to simulate."""
    accounts = ledger.accounts
    if not any(account.steps for account in accounts):
        return None
    main = accounts[0].trace
    model = SimulationModel(
        ledger.priced, main.active, start=[c.start for c in main.calls], stop=[c.stop for c in main.calls]
    )
    spawned: dict[int, int] = {}
    for account in accounts:
        if account.spawn is not None:
            spawned[id(account.spawn)] = spawned.get(id(account.spawn), 0) + account.whole
    numbers: dict[int, int] = {}
    rows: list[SimulatedCall] = []
    for account in accounts:
        calls = account.trace.calls
        if spawned:
            numbers.update(zip(map(id, calls), range(len(rows), len(rows) + len(calls)), strict=True))
        spawn = numbers.get(id(account.spawn), -1)
        model.threads.append(SimulatedThread(account.parent, spawn, len(account.steps), len(calls), account.cost))
        rows += _add(model, account, spawned)
    return Simulation(model, rows)


def _add(model: SimulationModel, account: Account, spawned: dict[int, int]) -> list[SimulatedCall]:
    """Append a thread's columns, and return its rows."""
    steps, calls, first = account.steps, account.trace.calls, len(model.context)
    pool = [step.pool for step in steps]
    unit = [step.pool_cost // step.pool for step in steps]
    model.context += [step.context for step in steps]
    model.pool += pool
    model.unit += unit
    model.weight += [call.weight for call in calls]
    model.entry += [first + call.entry for call in calls]
    model.end += [first + call.end for call in calls]
    before = list(accumulate(unit, initial=0))
    smallest, agent, rows = min(pool, default=0), account.trace.agent, []
    for call in calls:
        weight, entry, end = call.weight, call.entry, call.end
        saving = weight * (before[end] - before[entry])
        if weight > smallest and weight > min(pool[entry:end], default=weight):
            saving = sum(min(weight, pool[step]) * unit[step] for step in range(entry, end))
        below = spawned.get(id(call))
        usd = (saving + (below or 0)) / PICO if model.priced else None
        rows.append(SimulatedCall(agent, call, end - entry, usd, below is not None))
    return rows

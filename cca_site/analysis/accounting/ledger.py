"""Works out what each request cost, and how many tokens each call added to the context.

The simulation and the findings are built on this. Money is whole picodollars. docs/cost.md explains the method.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.pricing import FREE, Price, Prices
from cca_site.analysis.threads import agents
from cca_site.analysis.threads.trace import Call, Trace, trace_threads
from cca_site.model import Session, Usage, totals

DEFAULT_RATIO = 0.25  # tokens per character, where a session gives nothing to measure it by
LEAST_RESIDUAL = 1000  # tokens; less unexplained growth than this is noise
# Outside these ratios the growth was not the result's text: the model saw only a preview, or was sent something more.
_LEAST_RATIO, _MOST_RATIO = 0.05, 1.5
_INJECTORS = frozenset({"skill", "spawn", "mcp"})  # kinds of tool that may add more to the context than their result
_REPLACED = 0.5  # a context that shrinks below this share of the last was replaced, even if no compaction says so


class ContextStep(Struct, gc=False):
    """A request that was sent the thread's context."""

    request: int  # its index in the thread's requests
    usage: Usage
    price: Price
    cost: int
    output: int  # tokens that the model wrote
    context: int
    pool: int  # the tokens of the context that results are paid from
    pool_cost: int
    reset: bool  # the context was replaced before it


class Account(Struct, gc=False):
    """The requests of one thread, with their prices and cost."""

    trace: Trace
    rates: list[Price | None]  # by request
    steps: list[ContextStep]
    cost: int
    whole: int  # with its subagents, at any depth
    parent: int = -1  # an index in CostLedger.accounts
    spawn: Call | None = None  # in the parent


class CostLedger(Struct, gc=False):
    """The accounts of all of a session's threads."""

    session: Session
    accounts: list[Account]  # the main thread first, and every parent before its subagents
    priced: bool  # some request has a price
    ratio: float  # tokens per character

    @property
    def traces(self) -> list[Trace]:
        """The trace of each account."""
        return [account.trace for account in self.accounts]


class _SharedGrowth(Struct, gc=False):
    """Calls that share the growth of the context from their step to the next."""

    calls: list[Call]
    gap: int
    typed: int  # characters that came with the results


def weigh(session: Session, prices: Prices) -> CostLedger:
    """Make a session's ledger. Make it once, and hand it to `simulation.build` and `findings.find`."""
    own = totals.own_rates(session.threads)
    accounts: list[Account] = []
    lone: list[Call] = []
    turns: list[_SharedGrowth] = []
    for trace in trace_threads(session):
        accounts.append(_account(trace, prices.each(trace.thread.requests, own)))
        _measure(accounts[-1], lone, turns)
    ratio = _calibrate(lone)
    for turn in turns:
        _share(turn, ratio)
    return _ledger(session, _link(session, accounts), ratio)


def share_of(whole: CostLedger, billed: Callable[[Usage], bool]) -> CostLedger:
    """A ledger in which only the requests that `billed` accepts cost anything. Its findings explain just those."""
    accounts = []
    for account in whole.accounts:
        pairs = zip(account.trace.thread.requests, account.rates, strict=True)
        repriced = _account(account.trace, [rate if billed(usage) else FREE for usage, rate in pairs])
        accounts.append(replace(repriced, parent=account.parent, spawn=account.spawn))
    return _ledger(whole.session, accounts, whole.ratio)


def _ledger(session: Session, accounts: list[Account], ratio: float) -> CostLedger:
    """Add each account's cost to those above it. Parents come first in `accounts`."""
    for account in reversed(accounts[1:]):
        accounts[account.parent].whole += account.whole
    priced = any(rate is not None and rate is not FREE for account in accounts for rate in account.rates)
    return CostLedger(session, accounts, priced, ratio)


def _account(trace: Trace, rates: list[Price | None]) -> Account:
    steps: list[ContextStep] = []
    total = previous = 0
    compacted, reset = trace.compacted, False
    for index, usage in enumerate(trace.thread.requests):
        price = rates[index] or FREE
        cost = price.total(usage)
        total += cost
        pool = usage.cache_read + usage.cache_write
        context = pool + usage.input
        if context and not usage.side:
            output = usage.best_output
            pool_cost = cost - output * price.output
            if usage.searches:
                pool_cost -= usage.searches * price.search
            if usage.input > usage.cache_write:  # where writes are not billed apart, new tokens are plain input
                pool = context
            else:
                pool_cost -= usage.input * price.input
            reset = reset or context < _REPLACED * previous
            steps.append(ContextStep(index, usage, price, cost, output, context, pool, pool_cost, reset))
            previous, reset = context, False
        if index in compacted:
            reset = True
    return Account(trace, rates, steps, total, total)


def _measure(account: Account, lone: list[Call], turns: list[_SharedGrowth]) -> None:
    """Set the steps that carried each call's result.

    A call that alone grew the context gets that growth as its weight, and joins `lone`. Calls that grew it together
    join `turns`, to be sized once the ratio of tokens to characters is known.
    """
    steps, typed = account.steps, account.trace.typed
    made: defaultdict[int, list[Call]] = defaultdict(list)
    for call in account.trace.calls:
        made[call.request].append(call)
    end = len(steps)
    for entry in range(end - 1, 0, -1):
        step, after = steps[entry - 1], steps[entry]
        if after.reset:
            end = entry
        elif step.request in made:
            calls = made[step.request]
            for call in calls:
                call.entry = entry
                call.end = end if call.rewound is None else bisect_left(steps, call.rewound, entry, end, key=_request)
            gap = after.context - step.context - step.output
            if gap <= 0:
                continue
            if len(calls) == 1 and step.request not in typed and step.usage.model == after.usage.model:
                calls[0].weight = gap
                lone += calls
            else:
                turns.append(_SharedGrowth(calls, gap, typed.get(step.request, 0)))


def _request(step: ContextStep) -> int:
    return step.request


def _calibrate(lone: list[Call]) -> float:
    """Tokens per character, pooled over the calls whose weight is their result's text."""
    tokens = chars = 0
    for call in lone:
        if (
            call.chars
            and _LEAST_RATIO <= call.weight / call.chars <= _MOST_RATIO
            and call.result
            and not call.result.images
        ):
            tokens += call.weight
            chars += call.chars
    return tokens / chars if chars else DEFAULT_RATIO


def _share(turn: _SharedGrowth, ratio: float) -> None:
    """Size calls that share a turn from their results, and give what is left to those that inject more than text."""
    chars = turn.typed
    for call in turn.calls:
        chars += call.chars
    scale = ratio if chars * ratio <= turn.gap else turn.gap / chars
    for call in turn.calls:
        call.weight = int(call.chars * scale)
        call.estimated = True
    residual = turn.gap - int(chars * scale)
    if residual >= LEAST_RESIDUAL:
        injectors = [call for call in turn.calls if call.kind in _INJECTORS or (call.result and call.result.images)]
        for call in injectors:
            call.weight += residual // len(injectors)


def _link(session: Session, accounts: list[Account]) -> list[Account]:
    """The accounts with parents first. A subagent whose parent is unknown hangs from the main thread."""
    if len(accounts) == 1:
        return accounts
    links = agents.links(session)
    numbers = {id(account.trace.thread): number for number, account in enumerate(accounts)}
    keys = {link.spawn for link in links.values()}
    calls = {
        (number, call.event.key): call
        for number, account in enumerate(accounts)
        for call in account.trace.calls
        if call.event.key in keys
    }
    children: dict[int, list[int]] = {}
    for number, account in enumerate(accounts[1:], 1):
        link = links.get(account.trace.thread.id, agents.ParentLink(session, None))
        parent = numbers[id(link.parent)]
        account.spawn = calls.get((parent, link.spawn or ""))
        children.setdefault(parent, []).append(number)
    order = [0]
    for place, number in enumerate(order):  # grows as it goes
        for child in children.get(number, ()):
            accounts[child].parent = place
            order.append(child)
    return [accounts[number] for number in order]

"""Replays a thread's recorded requests with one thing changed.

Each function gives the picodollars saved at each step, which are negative where the change would have cost more.
"""

from collections.abc import Container
from itertools import accumulate, pairwise

from msgspec.structs import replace

from cca_site.analysis.accounting.ledger import DEFAULT_RATIO, Account, ContextStep
from cca_site.analysis.pricing import Prices
from cca_site.analysis.pricing.costs import HOUR
from cca_site.insights import advice
from cca_site.model import totals

COMPACT_AT = 120_000  # tokens of context
SUMMARY = 4_000  # tokens that a compaction writes
READ_AGAIN = 20_000  # tokens that an agent is taken to fetch again after it has lost its conversation
LEAST_DROPPED = 20_000  # nobody compacts to drop fewer tokens
READ_CAP = 8_000  # tokens

LostCaches = list[tuple[int, int, int, int]]  # what `findings.lost_caches` gives for the same steps


def starting_context(account: Account) -> int | None:
    """The tokens that a thread had before anything was typed; None if it went on from an earlier conversation."""
    trace = account.trace
    first = next((event for event in trace.thread.events if event.kind != "system"), None)
    if not account.steps or first is None or first.api is not None or trace.thread.fork_of or -1 in trace.compacted:
        return None
    return max(account.steps[0].context - int(trace.typed.get(-1, 0) * DEFAULT_RATIO), 0) or None


def span_cost(step: ContextStep, first: int, end: int) -> int:
    """What a step paid for its context's tokens from `first` up to `end`. A cache serves the start of a context."""
    usage, price = step.usage, step.price
    end = min(end, step.context)
    if end <= usage.cache_read:
        return max(end - first, 0) * price.cache_read
    cached = max(usage.cache_read - first, 0)
    return cached * price.cache_read + max(end - first - cached, 0) * _fresh_rate(step)


def carrying(steps: list[ContextStep], start: int) -> list[int]:
    """What each step paid for one token of a starting context of that size."""
    return [span_cost(step, 0, start) // start for step in steps]


def compacting_early(steps: list[ContextStep], start: int, read_again: int) -> list[int]:
    """Compacting whenever the context passes COMPACT_AT."""
    return _compacting(steps, start, read_again, range(len(steps)), COMPACT_AT)


def compacting_before_pauses(steps: list[ContextStep], lost: LostCaches, start: int, read_again: int) -> list[int]:
    """Compacting, while the cache was still warm, before each pause that outlasted it."""
    idle = ((number, _idle(steps[number - 1], steps[number]), life) for number, _, _, life in lost)
    expired = {number for number, pause, life in idle if pause > max(life, totals.PAUSE)}
    return _compacting(steps, start, read_again, expired, 0)


def capping_reads(account: Account) -> list[int]:
    """Cutting each read to READ_CAP, with nothing more read in its place."""
    large = [call for call in account.trace.calls if call.kind == "read" and call.weight > READ_CAP]
    if not large:
        return []
    change = [0] * (len(account.steps) + 1)
    for call in large:
        change[call.entry] += call.weight - READ_CAP
        change[call.end] -= call.weight - READ_CAP
    cuts = zip(account.steps, accumulate(change), strict=False)
    return [min(tokens, step.pool) * step.pool_cost // step.pool for step, tokens in cuts]


def caching_for_an_hour(steps: list[ContextStep], lost: LostCaches) -> list[int]:
    """Paying the one-hour price for every cache write, so that a pause of up to an hour loses nothing."""
    if not any(step.usage.cache_write > step.usage.cache_write_1h for step in steps):
        return []
    saved = [
        (step.usage.cache_write_1h - step.usage.cache_write) * (step.price.cache_write_1h - step.price.cache_write)
        for step in steps
    ]
    for number, tokens, _, life in lost:
        before, step = steps[number - 1], steps[number]
        if life < _idle(before, step) <= HOUR and before.usage.model == step.usage.model:
            saved[number] += min(tokens, step.usage.cache_write) * (step.price.cache_write_1h - step.price.cache_read)
    return saved


def on_cheaper_model(steps: list[ContextStep], prices: Prices, *, cheapest: bool) -> list[int]:
    """The same tokens on the maker's next cheaper model, or on its cheapest."""
    saved = []
    for step in steps:
        models, price = advice.cheaper_models(step.usage.model), None
        if models:
            model = models[1] if cheapest else models[0]
            price = prices.price(replace(step.usage, model=model, provider=None, variant=None))
        saved.append(max(step.cost - price.total(step.usage), 0) if price else 0)
    return saved


def _compacting(steps: list[ContextStep], start: int, read_again: int, moments: Container[int], over: int) -> list[int]:
    """Compact before each of the steps in `moments` at which the conversation so far holds more than `over` tokens.

    A compaction reads the context once and writes a summary. That, and what is read again, replace the conversation.
    """
    kept = SUMMARY + read_again
    least = max(over, start + kept + LEAST_DROPPED)
    if not moments or max([step.context for step in steps]) <= least:
        return []
    saved, dropped = [0], 0
    for number, (before, step) in enumerate(pairwise(steps), 1):
        if step.reset:
            dropped = 0
        history = min(before.context, step.context)
        if number in moments and not step.reset and history - dropped > least:
            summarising = (history - dropped) * step.price.cache_read + SUMMARY * step.price.output
            saved.append(span_cost(step, start, history) - summarising - kept * _fresh_rate(step))
            dropped = history - start - kept
        else:
            saved.append(span_cost(step, start, start + dropped) if dropped else 0)
    return saved


def _fresh_rate(step: ContextStep) -> int:
    """The mean price of the step's tokens that no cache served."""
    usage, price = step.usage, step.price
    fresh = usage.input + usage.cache_write
    if not fresh:
        return price.cache_write
    written = usage.cache_write * price.cache_write + usage.cache_write_1h * (price.cache_write_1h - price.cache_write)
    return (usage.input * price.input + written) // fresh


def _idle(before: ContextStep, step: ContextStep) -> int:
    return step.usage.time - before.usage.time if step.usage.time and before.usage.time else 0

"""A thread's cost by kind of token and by model, and its context against each model's limit."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cca_site.analysis.accounting.ledger import Account
from cca_site.analysis.pricing import FREE, UNNAMED, Prices
from cca_site.model import LOST, UNCOUNTED, Bucket, Rates, Session, Usage, totals

_GAP_NAMES = {LOST: LOST, UNCOUNTED: "missing subagents"}  # of usage that has no model, by its variant


class ByKind(NamedTuple):
    """A figure for each thing that is billed."""

    cache_read: int
    cache_write: int
    input: int
    output: int
    searches: int

    @classmethod
    def total(cls, parts: Iterable["ByKind"]) -> "ByKind":
        """The sum of several, kind by kind."""
        return cls(*map(sum, zip(cls(0, 0, 0, 0, 0), *parts, strict=True)))


LABELS = ("Cache read", "Cache write", "Input", "Output", "Web searches")  # of the fields of ByKind


def counts(usage: Bucket | Usage) -> ByKind:
    """The tokens and searches of some requests. Output includes any that is estimated, as its cost does."""
    output = usage.output + usage.estimated_output
    return ByKind(usage.cache_read, usage.cache_write, usage.input, output, usage.searches)


def costs(account: Account) -> list[ByKind]:
    """What each of a thread's requests cost, in picodollars. Output includes any that is estimated."""
    found = []
    for usage, rate in zip(account.trace.thread.requests, account.rates, strict=True):
        price, for_an_hour = rate or FREE, usage.cache_write_1h
        written = (usage.cache_write - for_an_hour) * price.cache_write + for_an_hour * price.cache_write_1h
        read, sent = usage.cache_read * price.cache_read, usage.input * price.input
        found.append(ByKind(read, written, sent, usage.best_output * price.output, usage.searches * price.search))
    return found


def by_model(usage: Iterable[Bucket]) -> dict[str, list[Bucket]]:
    """Group buckets by the model's name, or by what is missing where there is no model."""
    found: dict[str, list[Bucket]] = {}
    for bucket in usage:
        found.setdefault(bucket.model or _GAP_NAMES.get(bucket.variant or "", UNNAMED), []).append(bucket)
    return found


def model_rows(usage: Iterable[Bucket], prices: Prices, rates: Mapping[str, Rates]) -> list[dict[str, Any]]:
    """Each model's requests, tokens and cost, ready for JSON."""
    groups: dict[str, list[Bucket]] = {}
    for bucket in usage:
        groups.setdefault(bucket.model, []).append(bucket)
    return [
        {
            "model": model or None,
            "requests": sum(bucket.requests for bucket in buckets),
            "tokens": totals.tokens(buckets),
            "cost_usd": prices.cost(buckets, rates).usd,
        }
        for model, buckets in groups.items()
    ]


def context_limit(thread: Session, model: str, peak: int, prices: Prices, rates: Mapping[str, Rates]) -> int | None:
    """A model's context limit. The client's own figure comes first, but it is only for the model that it used last."""
    stated = thread.context.get("limit", 0)
    last = next((request.model for request in reversed(thread.requests) if not request.side), model)
    if stated >= peak and model == last:
        return stated
    return prices.context_limit(model, rates, peak)

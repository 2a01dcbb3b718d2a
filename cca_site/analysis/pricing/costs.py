"""What tokens cost. Sums are whole picodollars, so they are the same in any order and any grouping."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from types import MappingProxyType
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.pricing import price_list
from cca_site.analysis.pricing.price_book import PriceBook
from cca_site.analysis.pricing.price_list import ModelListing, Tariff, TokenRates
from cca_site.model import GAPS, LOST, UNCOUNTED, UNCOUNTED_NAME, UNKNOWN_USAGE, US_ONLY, Bucket, Rates, Usage, totals
from cca_site.support.text import dollars
from cca_site.support.times import day

PICO = 10**12  # picodollars in a dollar
HOUR = 3_600_000
UNNAMED = "unknown model"
NO_RATES: Mapping[str, Rates] = MappingProxyType({})
_SAME_VARIANT = {"standard": None, "default": None, "auto": None, "priority": "fast"}
_BOUNDS = (*totals.TIERS, 10**9)
_LONG_CONTEXT = 1_000_000  # tokens, in the larger window that some models offer
_GAP_NOTES = {UNCOUNTED_NAME: "subagents whose records are missing", LOST: LOST, UNKNOWN_USAGE: UNKNOWN_USAGE}
_HALF_A_CENT = 0.005  # dollars
_HOUR_CACHE_FACTOR = 2  # Anthropic charges this many times the input price to cache a token for an hour
_US_ONLY_SURCHARGE = 1.1  # on every kind of token


class Cost(Struct, gc=False):
    """Our best figure for some requests. Show it with `label`, and give it to JSON with `as_json`."""

    usd: float | None  # None when there is no usage, or none of it has a price
    unpriced: list[str] = []  # what `usd` leaves out
    estimated: float = 0.0  # the dollars of `usd` that are an estimate

    @classmethod
    def total(cls, costs: Sequence["Cost"]) -> "Cost":
        """Add costs up. The sum's `usd` is None only if that of each is."""
        known = [cost.usd for cost in costs if cost.usd is not None]
        unpriced = dict.fromkeys([name for cost in costs for name in cost.unpriced])
        return cls(sum(known) if known else None, list(unpriced), sum([cost.estimated for cost in costs], 0.0))

    @property
    def without_price(self) -> list[str]:
        """The models in `unpriced`, which a setting can price. Its other names stand for usage that is unknown."""
        return [name for name in self.unpriced if name not in _GAP_NOTES]

    @property
    def is_estimate(self) -> bool:
        """Whether enough of it is estimated to change the cents that are shown."""
        return self.estimated >= _HALF_A_CENT

    @property
    def label(self) -> str:
        """Such as $1.20. In ~$1.20+, the tilde says that a part is estimated, and the plus that a part is left out."""
        if self.usd is None:
            return dollars(None)
        tilde = "~" if self.is_estimate else ""
        plus = "+" if self.unpriced else ""
        return f"{tilde}{dollars(self.usd)}{plus}"

    @property
    def note(self) -> str:
        """What the marks in `label` mean, for a tooltip or a footnote. Empty if it has none."""
        notes = []
        if self.is_estimate:
            notes.append(f"includes an estimated {dollars(self.estimated)} of output that was not recorded")
        if self.without_price:
            notes.append(f"no price for {', '.join(self.without_price)}")
        notes += [f"leaves out {_GAP_NOTES[name]}" for name in self.unpriced if name in _GAP_NOTES]
        return "; ".join(notes)

    def as_json(self) -> dict[str, Any]:
        """The keys that every JSON output gives a cost."""
        known = self.usd is not None
        return {
            "cost_usd": round(self.usd or 0, 8) if known else None,
            "estimated_usd": round(self.estimated, 8) if known else None,
            "unpriced_models": self.unpriced,
        }


class Price(Struct, gc=False, frozen=True):
    """The rates of one request, in picodollars per token, which is also millionths of a dollar per million tokens."""

    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    search: int = 0  # per search

    def total(self, usage: Bucket | Usage) -> int:
        """The cost in picodollars, with the estimated output."""
        cost = usage.input * self.input + (usage.output + usage.estimated_output) * self.output
        cost += usage.cache_read * self.cache_read + usage.cache_write * self.cache_write
        if usage.cache_write_1h:
            cost += usage.cache_write_1h * (self.cache_write_1h - self.cache_write)
        return cost + usage.searches * self.search if usage.searches else cost


FREE = Price(0, 0, 0, 0, 0)


class Prices:
    """Prices requests.

    It looks in the settings' models first, then in the catalog, then in the rates that a session carries (`own`).
    """

    def __init__(self, overrides: Mapping[str, dict[str, Any]] = MappingProxyType({})) -> None:
        self._overrides = {name: price_list.override(name, model) for name, model in overrides.items()}
        self._known: dict[tuple[object, ...], tuple[Price | None, bool]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"_overrides": self._overrides, "_known": {}}

    @cached_property
    def book(self) -> PriceBook:
        """The settings' models and the catalog, read when first needed."""
        return PriceBook(self._overrides)

    @cached_property
    def fingerprint(self) -> str:
        """Text that changes whenever a price or a limit does."""
        return sha256(self.book.data + msgspec.json.encode(self._overrides, order="sorted")).hexdigest()[:16]

    def cost(self, buckets: Iterable[Bucket], own: Mapping[str, Rates] = NO_RATES) -> Cost:
        """The cost of some buckets, with the names of what has no price."""
        total, estimated, priced = 0, 0, False
        unpriced: list[str] = []
        for bucket in buckets:
            price = self._price(own, bucket.model, bucket.provider, bucket.variant, bucket.day, bucket.over)
            if _is_empty(bucket):
                continue
            if price is not None:
                total += price.total(bucket)
                estimated += bucket.estimated_output * price.output
                priced = True
            elif (name := _label(bucket)) not in unpriced:
                unpriced.append(name)
        return Cost(total / PICO if priced else None, unpriced, estimated / PICO)

    def price(self, usage: Usage, own: Mapping[str, Rates] = NO_RATES) -> Price | None:
        """The rates that apply to one request."""
        when = None if usage.time is None else day(usage.time)
        price = self._price(own, usage.model, usage.provider, totals.variant(usage), when, totals.tier(usage))
        return FREE if _is_empty(usage) else price

    def each(self, requests: Iterable[Usage], own: Mapping[str, Rates] = NO_RATES) -> list[Price | None]:
        """`price` for each request of a thread, where most are priced like the one before."""
        found: list[Price | None] = []
        last, price = Usage(""), None
        low = high = hour = -1  # the contexts and the hour for which `price` holds
        for usage in requests:
            context = usage.input + usage.cache_read + usage.cache_write
            now = (usage.time or 0) // HOUR
            if not (
                low < context <= high
                and now == hour
                and usage.model == last.model
                and usage.provider == last.provider
                and usage.variant == last.variant
                and not (usage.side or last.side)  # a sum's tier does not follow from its size
            ):
                last, price, hour = usage, self.price(usage, own), now
                tier = bisect_left(_BOUNDS, context)
                low, high = (_BOUNDS[tier - 1], _BOUNDS[tier]) if 0 < tier < len(_BOUNDS) else (-1, -1)
            found.append(price)
        return found

    def context_limit(self, model: str, own: Mapping[str, Rates] = NO_RATES, peak: int | None = None) -> int | None:
        """The model's context limit. `peak`, the largest context seen, rules out a limit that it has passed."""
        found = self.book.matches(model, None)
        limits = [match.entry.limit.context for match in found if match.entry.limit and match.is_from_settings]
        if model.lower().endswith(("[1m]", "-1m")):
            limits.append(_LONG_CONTEXT)
        if model in own:
            limits.append(own[model].context or 0)
        limits += [match.entry.limit.context for match in found if match.entry.limit]
        if any(_has_long_option(match.entry) for match in found):
            limits.append(_LONG_CONTEXT)
        return next((limit for limit in limits if limit >= (peak or 1)), None)

    def _price(
        self,
        own: Mapping[str, Rates],
        model: str,
        provider: str | None,
        variant: str | None,
        when: str | None,
        over: int,
    ) -> Price | None:
        if variant in GAPS:
            return None
        key = (model, provider, variant, when, over)
        known = self._known.get(key)
        if known is None:
            dated = model.lower().endswith("-fast") or any(m.entry.earlier for m in self.book.matches(model, provider))
            same = key if dated else (model, provider, variant, None, over)  # most prices have never changed
            known = self._known[key] = self._known[same] = self._known.get(same) or self._look_up(*same)
        listed, outranks_own = known
        if outranks_own or model not in own:
            return listed
        rates = own[model]
        if over and not rates.tiers and listed and _are_alike(rates, self._price(NO_RATES, *key[:4], 0)):
            return listed  # the session has the catalog's price, but not its tiers
        return _own_price(next((tier for tier in reversed(rates.tiers) if over >= tier.over), rates))

    def _look_up(
        self, model: str, provider: str | None, variant: str | None, when: str | None, over: int
    ) -> tuple[Price | None, bool]:
        """A price, and whether it outranks the session's own rates."""
        mode = _mode(variant)
        surcharge = _US_ONLY_SURCHARGE if US_ONLY in (variant or "").split() else 1
        for match in self.book.matches(model, provider):
            offer = match.entry.on(when)
            # A flat price in the settings is the user's word on every way to run the model.
            usual = offer.cost if match.is_from_settings or mode in (None, "peak") else None
            cost = offer.modes.get(mode or "", usual)
            if cost is not None:
                return _rates(cost, over, offer.cost, 1 if match.is_from_settings else surcharge), match.direct
        if mode is None and model.lower().endswith("-fast"):
            return self._look_up(model[: -len("-fast")], provider, "fast", when, over)
        return None, False


def _are_alike(rates: Rates, price: Price | None) -> bool:
    return price is not None and (rates.input, rates.output) == (price.input, price.output)


def _own_price(rates: Rates) -> Price:
    read = rates.input if rates.cache_read is None else rates.cache_read
    write = rates.input if rates.cache_write is None else rates.cache_write
    return Price(rates.input, rates.output, read, write, max(_HOUR_CACHE_FACTOR * rates.input, write))


def _rates(cost: Tariff, over: int, standard: Tariff | None, surcharge: float) -> Price:
    band: TokenRates = next((band for band in reversed(cost.tiers) if over >= band.tier.size), cost)
    write = band.input if band.cache_write is None else band.cache_write
    dollars = (
        band.input,
        band.output,
        band.input if band.cache_read is None else band.cache_read,
        write,
        max(_HOUR_CACHE_FACTOR * band.input, write) if band.cache_write_1h is None else band.cache_write_1h,
    )
    per_thousand_searches = cost.web_search or (standard and standard.web_search) or 0
    rates = [round(rate * surcharge * 10**6) for rate in dollars]
    return replace(Price(*rates), search=round(per_thousand_searches * 10**9))


def _has_long_option(model: ModelListing) -> bool:
    """Whether the model has a price for contexts past its usual limit, as those with an opt-in 1M window do."""
    limit = model.limit.context if model.limit else 0
    return bool(limit and model.cost and any(band.tier.size >= limit for band in model.cost.tiers))


def _is_empty(usage: Bucket | Usage) -> bool:
    used = usage.input or usage.output or usage.cache_read or usage.cache_write or usage.searches
    return not used and usage.variant not in GAPS


def _label(bucket: Bucket) -> str:
    if bucket.variant == UNCOUNTED:
        return UNCOUNTED_NAME
    if bucket.variant in GAPS:
        return bucket.variant
    name, mode = bucket.model or UNNAMED, _mode(bucket.variant)
    return name if mode in (None, "peak") else f"{name} ({mode})"


def _mode(variant: str | None) -> str | None:
    """The name under which a price list has a variant; None for the standard price."""
    name = " ".join(word for word in (variant or "").split() if word != US_ONLY)
    return _SAME_VARIANT.get(name or "default", name)

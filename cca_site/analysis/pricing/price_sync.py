"""Compares the prices in use with a newer list, and merges the differences into a price file.

A changed price starts on a day, so the past keeps its cost.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import asdict, replace

from cca_site.analysis.pricing import model_ids, price_list
from cca_site.analysis.pricing.price_book import PriceBook
from cca_site.analysis.pricing.price_list import (
    Earlier,
    Experimental,
    Mode,
    ModelListing,
    Offer,
    Provider,
    Tariff,
    TokenRates,
)
from cca_site.support.errors import CcaError
from cca_site.workspace import settings


class PriceUpdate(Struct):
    """What a newer list would change about one model."""

    provider: str
    id: str
    notes: list[str]  # what changes, or why it cannot be taken
    entry: ModelListing | None = None  # None when it cannot
    new: bool = False

    @property
    def state(self) -> str:
        """One word for it: skipped, new or changed."""
        if self.entry is None:
            return "skipped"
        return "new" if self.new else "changed"


def select(
    book: PriceBook, listing: dict[str, Provider], only: Iterable[str], day: str, origin: str
) -> list[PriceUpdate]:
    """The updates that `listing` has for the providers, models or provider/model pairs in `only`, from `day` on.

    With no names, those for every provider that `book` knows. `origin` names the list in an error.
    """
    wanted = {model_ids.key(name) for name in only}
    asked = {name.partition("/")[0] for name in wanted}
    providers = [name for name in listing if name in book.providers or model_ids.key(name) in asked]
    if not any(listing[name].models for name in providers):
        raise CcaError(f"{origin} lists no model of the providers that cca knows")
    names = {(provider, model): _names(provider, model) for provider in providers for model in listing[provider].models}
    if unknown := wanted.difference(*names.values()):
        raise CcaError(f"{origin} does not list {min(unknown)}; for a provider that cca lacks, write provider/model")
    updates = _compare(book, listing, providers, day)
    return [update for update in updates if not wanted or wanted & names[update.provider, update.id]]


def describe(band: TokenRates) -> str:
    """Some rates in words, such as `input 3, output 15; above 200,000: input 6, output 22.5`."""
    text = ", ".join(f"{name} {rate:g}" for name, rate in asdict(band).items() if isinstance(rate, int | float))
    tiers = band.tiers if isinstance(band, Tariff) else []
    return text + "".join(f"; above {tier.tier.size:,}: {describe(tier)}" for tier in tiers)


def project_file(folder: Path, updates: list[PriceUpdate], today: str) -> bytes:
    """The new content of a project's price file: what it has now, with the updates marked as synced `today`."""
    models = {name: Raw(msgspec.json.encode(model)) for name, model in settings.synced_prices(folder).items()}
    for update in updates:
        assert update.entry is not None
        update.entry.synced = today
        _put(models, f"{update.provider}/{update.id}", update)
    return _encode_models(models) + b"\n"


def catalog_file(file: Path, updates: list[PriceUpdate]) -> bytes:
    """The new content of cca's own price list: what `file` has now, with the updates."""
    providers = price_list.parse(file.read_bytes(), file)
    for update in updates:
        _put(providers.setdefault(update.provider, Provider()).models, update.id, update)
    return encode(providers)


def _put(models: dict[str, Raw], name: str, update: PriceUpdate) -> None:
    """Set a model, under the spelling that it has already."""
    name = next((old for old in models if model_ids.key(old) == model_ids.key(name)), name)
    models[name] = Raw(msgspec.json.encode(update.entry))


def encode(providers: dict[str, Provider]) -> bytes:
    """A price list with a model on each line, so that its diffs can be read."""
    blocks = (
        msgspec.json.encode(name) + b':{"models":' + _encode_models(provider.models) + b"}"
        for name, provider in providers.items()
    )
    return b"{\n" + b",\n".join(blocks) + b"\n}\n"


def _encode_models(models: dict[str, Raw]) -> bytes:
    """A JSON object with a model on each line, sorted by name."""
    lines = (b"  " + msgspec.json.encode(name) + b":" + bytes(raw) for name, raw in sorted(models.items()))
    return b"{\n" + b",\n".join(lines) + b"\n}"


def _names(provider: str, model: str) -> set[str]:
    """The names that select a model: its provider's, its own, and the pair."""
    return {model_ids.key(name) for name in (provider, model, f"{provider}/{model}")}


def _compare(book: PriceBook, listing: dict[str, Provider], providers: list[str], day: str) -> Iterator[PriceUpdate]:
    """What `listing` adds to or changes in these providers, from `day` on. A model that it lacks stays."""
    for provider in providers:
        ours = book.providers.get(provider, {})
        for name, raw in sorted(listing.get(provider, Provider()).models.items()):
            try:
                theirs = price_list.entry(raw, "not understood")
            except CcaError as error:
                yield PriceUpdate(provider, name, [str(error)])
                continue
            if theirs.cost is None:
                continue
            if (size := price_list.odd_tier(theirs)) is not None:
                yield PriceUpdate(provider, name, [f"cca cannot price a tier at {size:,} tokens"])
            elif update := _update(provider, name, ours, theirs, day):
                yield update


def _update(provider: str, name: str, ours: dict[str, Raw], theirs: ModelListing, day: str) -> PriceUpdate | None:
    assert theirs.cost is not None
    listed = next((key for key in model_ids.spellings(name) if key in ours), None)
    if listed is None:
        entry = ModelListing(cost=theirs.cost, experimental=_modes(theirs.modes), limit=theirs.limit)
        return PriceUpdate(provider, name, [describe(theirs.cost)], entry, new=True)
    old = price_list.entry(ours[listed], f"{provider}/{name}")
    now = old.on(day)
    offer = _merged(now, theirs.cost, theirs.modes)
    before, after = {"price": now.cost, **now.modes}, {"price": offer.cost, **offer.modes}
    notes = [
        f"{mode}: {_or_none(before.get(mode))}  ->  {_or_none(after.get(mode))}"
        for mode in before | after
        if before.get(mode) != after.get(mode)
    ]
    entry = _from_day(old, offer, day) if notes else old
    if theirs.limit and theirs.limit.context and theirs.limit != old.limit:
        notes.append(f"context: {f'{old.limit.context:,}' if old.limit else 'none'}  ->  {theirs.limit.context:,}")
        entry = replace(entry, limit=theirs.limit)
    return PriceUpdate(provider, name, notes, entry) if notes else None


def _merged(now: Offer, cost: Tariff, modes: dict[str, Tariff]) -> Offer:
    """Their prices, with what they do not state (one-hour writes, searches, modes) kept while it can still be true."""
    kept = now.modes if now.cost and (now.cost.input, now.cost.output) == (cost.input, cost.output) else {}
    modes = kept | {name: _filled(mode, now.modes.get(name)) for name, mode in modes.items()}
    return Offer(cost=_filled(cost, now.cost), experimental=_modes(modes))


def _filled(theirs: Tariff, ours: Tariff | None) -> Tariff:
    if ours is None:
        return theirs
    if (theirs.input, theirs.output) != (ours.input, ours.output):
        return replace(theirs, web_search=theirs.web_search or ours.web_search)
    old = {tier.tier.size: tier for tier in ours.tiers if tier.input}
    tiers = [
        replace(known, **_stated(tier)) if (known := old.get(tier.tier.size)) and known.input == tier.input else tier
        for tier in theirs.tiers
    ]
    return replace(ours, **_stated(theirs) | {"tiers": tiers or ours.tiers})


def _stated(band: TokenRates) -> dict[str, Any]:
    return {name: value for name, value in asdict(band).items() if value is not None}


def _from_day(old: ModelListing, offer: Offer, day: str) -> ModelListing:
    now = old.on(day)
    earlier = [past for past in old.earlier if past.until <= day]
    if all(past.until != day for past in earlier):
        earlier.append(Earlier(cost=now.cost, experimental=now.experimental, until=day))
    earlier = [replace(past, experimental=past.experimental or _first_modes(past, offer)) for past in earlier]
    return ModelListing(cost=offer.cost, experimental=offer.experimental, limit=old.limit, earlier=earlier)


def _first_modes(past: Offer, offer: Offer) -> Experimental | None:
    """The modes for an earlier offer that has none.

    Modes that are only now listed also price the days when the standard price was the same.
    """
    return offer.experimental if past.cost == offer.cost else None


def _modes(modes: dict[str, Tariff]) -> Experimental | None:
    return Experimental({name: Mode(cost) for name, cost in modes.items()}) if modes else None


def _or_none(cost: Tariff | None) -> str:
    return "none" if cost is None else describe(cost)

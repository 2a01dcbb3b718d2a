"""The prices that OpenCode itself goes by: its configuration, then its copy of models.dev."""

import logging
import os
from pathlib import Path

import msgspec

from cca_site.model import Rates, Session
from cca_site.support.jsonl import BAD_JSON
from cca_site.support.loose import Json, as_count, as_dict, dig, objects
from cca_site.support.memo import per_export

log = logging.getLogger(__name__)


_LONG_CONTEXT = 200_000  # tokens above which `context_over_200k` applies


def stated(session: Session, settings: list[Json]) -> dict[str, Rates]:
    """The rates of the models that a session used, where they are known."""
    used = {usage.model: usage.provider for thread in session.threads for usage in thread.requests if usage.provider}
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opencode", "models.json")
    found = {}
    for model, provider in used.items():
        configured = (
            _priced(dig(values, name, provider), model) for values in settings for name in ("providers", "provider")
        )
        if rates := next(filter(None, configured), None) or _priced(_listing(cache, provider), model):
            found[model] = rates
    return found


@per_export
def _listing(file: Path, provider: str) -> object:
    try:
        return msgspec.json.decode(msgspec.json.decode(file.read_bytes(), type=dict[str, msgspec.Raw])[provider])
    except (OSError, KeyError, *BAD_JSON) as error:
        log.debug("no prices for %s in %s: %s", provider, file, error)
        return None


def _priced(provider: object, model: str) -> Rates | None:
    entry = as_dict(dig(provider, "models", model))
    listed = as_dict(entry.get("cost"))
    rates = _rates(listed)
    if rates is None:
        return None
    rates.context = as_count(dig(entry, "limit", "context")) or None
    tiers = {as_count(dig(tier, "tier", "size")): tier for tier in objects(listed.get("tiers"))}
    for size, prices in sorted((tiers or {_LONG_CONTEXT: as_dict(listed.get("context_over_200k"))}).items()):
        if size and (tier := _rates(prices)):
            tier.over = size
            rates.tiers.append(tier)
    return rates


def _rates(listed: Json) -> Rates | None:
    nested = {f"cache_{name}": price for name, price in as_dict(listed.get("cache")).items()}
    return Rates.from_dollars(listed | nested)

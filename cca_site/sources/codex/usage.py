"""Counts each model request once."""

from cca_site.model import Event, Usage
from cca_site.sources import counts
from cca_site.sources.codex.state import State
from cca_site.support.loose import Json, as_count, as_dict, as_text

_PRICED_TIERS = {"priority": "fast", "fast": "fast", "flex": "flex", "ultrafast": "ultrafast"}
_CACHE_COUNTS = ("cached_input_tokens", "cache_write_input_tokens")


class Meter:
    """Counts the requests of one thread.

    Newer clients write a record for each request. Older ones only have `token_count` events, which they repeat.
    """

    def __init__(self, state: State) -> None:
        self.provider: str | None = None
        self._state = state
        self._model = ""
        self._variant: str | None = None
        self._total: object = None  # the running total of the last `token_count`
        self._responses: dict[str, int] = {}
        self._silent: int | None = None  # the last request, if nothing that it produced has been seen
        self._compaction: Event | None = None  # waiting for the size that it left

    def use(self, settings: Json) -> None:
        """Take the model and its price tier from a turn's context or the thread's settings."""
        model = as_text(settings.get("model"))
        if "model_provider_id" in settings or "service_tier" in settings:
            self._variant = _PRICED_TIERS.get(as_text(settings.get("service_tier")))
        if "model_provider_id" in settings:
            self.provider = as_text(settings["model_provider_id"]) or self.provider
        elif model and model != self._model:
            if self._model:
                self._state.add(Event("system", text=f"Switched to {model}", subtype="model", level="info"))
            self._model = model
            self._state.thread.use_model(model)

    def inherit(self, payload: Json) -> None:
        """Follow the parent's records, whose last total is repeated once the copy is over."""
        if payload.get("type") == "token_count" and (info := as_dict(payload.get("info"))):
            self._total = info.get("total_token_usage")

    def record(self, payload: Json) -> None:
        """Count a `token_usage_record`, unless it is another thread's."""
        if payload.get("thread_id") in (None, self._state.session.id):
            name = as_text(payload.get("response_id")) or f"{self._state.stamp}:{len(self._responses)}"
            self._responses[name] = self._add(name, as_dict(payload.get("usage")), payload)

    def token_count(self, info: Json) -> None:
        """Count a `token_count` event, unless it is a repeat or the client also writes usage records."""
        if not info:
            return
        if limit := as_count(info.get("model_context_window")):
            self._state.session.context["limit"] = limit
        last, total = as_dict(info.get("last_token_usage")), info.get("total_token_usage")
        repeated, self._total = total is not None and total == self._total, total
        if last.get("input_tokens") in (0, None) and last.get("output_tokens") in (0, None):  # only an estimate of size
            if self._compaction and (size := as_count(last.get("total_tokens"))):
                self._compaction.fields = {**(self._compaction.fields or {}), "tokens_after": size}
            self._compaction = None
        elif repeated:
            self.link_events()
        elif not self._responses:
            self._add(f"{self._state.stamp}:{as_count(as_dict(total).get('total_tokens'))}", last, {})

    def link_events(self) -> None:
        """Tie the events that have no request yet to the last one. Some versions write usage before output."""
        for event in self._state.unbilled:
            event.api = self._silent
        self._state.unbilled, self._silent = [], None

    def compacted(self, event: Event, payload: Json) -> None:
        """Give a compaction its request, its trigger and the size of the context before it."""
        requests = self._state.session.requests
        event.api = self._responses.get(as_text(payload.get("compaction_response_id")))
        if event.api is not None:
            requests[event.api].side = True
        if before := next((request for request in reversed(requests) if not request.side), None):
            event.fields = {"tokens_before": before.context}
        if self._state.prompted is not None:  # /compact is a turn of its own
            event.subtype = "auto" if self._state.prompted else "manual"
        self._compaction, self._silent = event, None

    def _add(self, name: str, tokens: Json, stated: Json) -> int:
        """Add a request, and return its index.

        `stated` may name the request's own model and tier, which outrank those of the thread.
        """
        state = self._state
        recorded = [counts.required(tokens.get(kind, 0)) for kind in ("input_tokens", "output_tokens")]
        recorded += [tokens.get(kind) for kind in _CACHE_COUNTS]
        numbers = counts.read(recorded, state.session.problems)
        model, tier = as_text(stated.get("model")) or self._model, as_text(stated.get("service_tier"))
        if numbers is None or not any(numbers):
            usage = counts.unknown(model, state.time)
        else:
            sent, output, read, written = numbers
            usage = Usage(model, max(sent - read - written, 0), output, read, written, time=state.time)
            usage.provider, usage.variant = self.provider, _PRICED_TIERS.get(tier) if tier else self._variant
        index = self._silent = state.thread.request(name, usage)
        if state.unbilled:
            self.link_events()
        return index

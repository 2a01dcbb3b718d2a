"""A session's figures, shared out by branch, model and day.

Any figure that is labelled with a branch, a model or a period is a sum of these shares, on every page and in every
command. theme/assets/js/core/shares.js adds the same shares up in the browser.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from cca_site.analysis.pricing import Cost, Prices
from cca_site.analysis.threads import branches
from cca_site.model import UNCOUNTED, Bucket, Event, Session, Summary, Totals, Usage, totals
from cca_site.support import times

DayOf = Callable[[int], str | None]  # names the day that a time falls on
Name = TypeVar("Name", bound=Hashable)
_Label = tuple[str | None, str | None, str | None]  # a branch, a model and a day
_ADDED_UP = ("prompts", "calls", "errors", "added", "removed", "active")


class Share(Struct, array_like=True, gc=False):
    """What a session, with its subagents, did on one branch, with one model, on one day. None is unknown."""

    branch: str | None
    model: str | None
    day: str | None
    cost: Cost
    tokens: dict[str, int] | None
    totals: Totals

    @property
    def has_requests(self) -> bool:
        """Whether it holds any request, even one whose usage or price is unknown."""
        return self.cost.usd is not None or bool(self.cost.unpriced)


class SessionPart(Struct, gc=False):
    """Some or all of one session's shares."""

    summary: Summary
    shares: Sequence[Share]

    @property
    def cost(self) -> Cost:
        """The cost of these shares: zero if the session's requests all lie elsewhere, and unknown if it has none."""
        costs = [share.cost for share in self.shares if share.has_requests]
        if not costs and any(bucket.input or bucket.cache_read or bucket.cache_write for bucket in self.summary.usage):
            return Cost(0.0)
        return Cost.total(costs)

    @property
    def totals(self) -> Totals:
        """The sums of these shares' counts."""
        return add_totals([share.totals for share in self.shares])

    def only(self, wanted: Callable[[Share], bool]) -> "SessionPart":
        """The part that has only the wanted shares."""
        return SessionPart(self.summary, [share for share in self.shares if wanted(share)])


class SharesTotal(Struct, gc=False):
    """The parts of several sessions, added up. What is unknown of one session is left out."""

    sessions: int = 0
    cost: Cost = field(default_factory=lambda: Cost(None))
    tokens: dict[str, int] | None = None
    totals: Totals = field(default_factory=Totals)


def split(session: Session, summary: Summary, prices: Prices, day_of: DayOf = times.day) -> list[Share]:
    """Share out all of a session's figures. They add up to those of its `summary`.

    A request counts under its own branch, model and day. An event counts under the branch that was checked out, the
    model that was answering and its own day.
    """
    first_day = day_of(summary.started) if summary.started else None
    requests: dict[_Label, list[Usage]] = {}
    counts: dict[_Label, list[Totals]] = {}
    for thread in session.threads:
        for request in thread.requests:
            day = day_of(request.time) if request.time else first_day
            requests.setdefault(_label(summary, request, day), []).append(request)
        for label, figures in _count_thread(thread, summary, day_of, is_main=thread is session):
            counts.setdefault(label, []).append(figures)
    nothing = _zeros(summary.totals)
    shares = []
    for label in dict.fromkeys([*counts, *requests]):
        own = requests.get(label, [])
        peak = totals.count(replace(session, events=[], requests=own)).peak
        figures = _known_in(summary.totals, add_totals([nothing, Totals(peak=peak), *counts.get(label, ())]))
        if own or figures != nothing:
            shares.append(_share(label, totals.buckets(own), figures, summary, prices))
    return _with_every_name(shares, summary, first_day, nothing)


def split_usage(summary: Summary, prices: Prices, day: str | None) -> list[Share]:
    """Share out only the cost and tokens of a session that lies within one `day`. Its events need not be read."""
    usage: dict[_Label, list[Bucket]] = {}
    for bucket in summary.usage:
        usage.setdefault(_label(summary, bucket, day), []).append(bucket)
    shares = [_share(label, buckets, Totals(), summary, prices) for label, buckets in usage.items()]
    return _with_every_name(shares, summary, day, Totals())


def group(parts: Iterable[SessionPart], name_of: Callable[[Summary, Share], Name]) -> dict[Name, list[SessionPart]]:
    """Sort shares into named groups. A session is once in each group where it has any."""
    groups: dict[Name, list[SessionPart]] = {}
    for part in parts:
        named: dict[Name, list[Share]] = {}
        for share in part.shares:
            named.setdefault(name_of(part.summary, share), []).append(share)
        for name, shares in named.items():
            groups.setdefault(name, []).append(SessionPart(part.summary, shares))
    return groups


def add_up(parts: Sequence[SessionPart]) -> SharesTotal:
    """Add up the cost, tokens and counts of several sessions' parts."""
    shares = [share for part in parts for share in part.shares]
    counted = [share.tokens for share in shares if share.tokens is not None]
    tokens = {kind: sum([counts[kind] for counts in counted]) for kind in counted[0]} if counted else None
    figures = add_totals([share.totals for share in shares])
    return SharesTotal(len(parts), Cost.total([part.cost for part in parts]), tokens, figures)


def add_totals(parts: Sequence[Totals]) -> Totals:
    """The sums of what is known, and the highest peak."""
    together = Totals(peak=max([part.peak for part in parts if part.peak], default=None))
    for name in _ADDED_UP:
        if known := [value for part in parts if (value := getattr(part, name)) is not None]:
            setattr(together, name, sum(known))
    return together


def _label(summary: Summary, usage: Bucket | Usage, day: str | None) -> _Label:
    """The branch, model and day that some requests count under.

    The mark of a missing subagent goes to the session's own model, which subagents take by default.
    """
    model = usage.model or None
    if model is None and usage.variant == UNCOUNTED:
        model = next(iter(summary.models), None)
    return branches.counted_under(summary, usage), model, day


def _share(label: _Label, usage: list[Bucket], figures: Totals, summary: Summary, prices: Prices) -> Share:
    return Share(*label, prices.cost(usage, summary.rates), totals.tokens(usage), figures)


def _count_thread(thread: Session, summary: Summary, day_of: DayOf, is_main: bool) -> Iterator[tuple[_Label, Totals]]:
    """Count each run of events that have the same label, just as a whole thread is counted."""
    clock: int | None = None
    for label, events in _runs(thread, summary, day_of):
        # A mark at the end of the previous run, so that the time between the two is counted.
        events.insert(0, Event("system", time=clock))
        figures = totals.count(replace(thread, events=events, requests=[]))
        if not is_main:  # subagents work while the main thread's clock runs
            figures.active = None
        clock = max([event.time for event in events if event.time is not None], default=None)
        yield label, figures


def _runs(thread: Session, summary: Summary, day_of: DayOf) -> list[tuple[_Label, list[Event]]]:
    """A thread's events, cut wherever the branch, the model or the day changes."""
    requests = thread.requests
    answering = (request.model for request in requests if not request.side)
    model = next(answering, None) or next(iter(totals.models([thread]) or summary.models), None)
    start = thread.started or summary.started
    day = day_of(start) if start else None
    runs: list[tuple[_Label, list[Event]]] = []
    label: _Label | None = None
    for event, branch in branches.place_events(thread, summary):
        if event.api is not None and event.api < len(requests):  # a damaged export may have lost it
            model = requests[event.api].model or None
        if event.time:
            day = day_of(event.time)
        if (branch, model, day) != label:
            label = branch, model, day
            runs.append((label, []))
        runs[-1][1].append(event)
    return runs


def _zeros(whole: Totals) -> Totals:
    """The figures of a share in which nothing happened."""
    return Totals(**{name: 0 for name in _ADDED_UP if getattr(whole, name) is not None})


def _known_in(whole: Totals, figures: Totals) -> Totals:
    """A share's figures, with None for each that is unknown of the whole session."""
    return replace(figures, **{name: None for name in _ADDED_UP if getattr(whole, name) is None})


def _with_every_name(shares: list[Share], summary: Summary, day: str | None, nothing: Totals) -> list[Share]:
    """Add an empty share for each branch and model that the session names and has no figures for."""
    first_model = next(iter(summary.models), None)
    first_branch = branches.first_branch(summary)
    for branch in dict.fromkeys([first_branch, *branches.shown_under(summary)]):
        if all(share.branch != branch for share in shares):
            shares.append(Share(branch, first_model, day, Cost(None), None, nothing))
    for model in summary.models:
        if all(share.model != model for share in shares):
            shares.append(Share(first_branch, model, day, Cost(None), None, nothing))
    return shares

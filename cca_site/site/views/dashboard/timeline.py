"""The dashboard's charts: cost, context and messages over one axis of model calls, on which a pause takes no room."""

from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from cca_site.analysis.accounting.breakdown import LABELS, ByKind
from cca_site.analysis.pricing import PICO, UNNAMED
from cca_site.model import FAILED, Event, totals
from cca_site.site import charts, labels
from cca_site.site.views.dashboard.scope import Scope
from cca_site.sources import registry
from cca_site.support.text import duration

MOST_PAUSES = 12  # the longest are labelled
FLATTENING = 5  # a context limit this many times the peak is named, and not drawn

LANES = ("Input", "Thinking", "Replies", "Tools", "Errors", "Compacted")
_LANE_OF_KIND = {
    **dict.fromkeys(("prompt", "command", "teammate", "notice"), "Input"),
    "thinking": "Thinking",
    "reply": "Replies",
    "call": "Tools",
    "compaction": "Compacted",
}
_OF_THE_LAST_CALL = ("result", "call", "reply", "thinking")  # other kinds come before the next model call
LABEL = 60  # characters on a stretch


class CostChart(Struct):
    """The cost of each model call, stacked by kind of token."""

    bars: charts.Bars
    legend: list[tuple[int, str]]  # colours and their labels
    axis: tuple[str, str]  # its top and its middle


class ContextChart(Struct, kw_only=True):
    """The size of the context at each model call."""

    top: int  # of its axis, in tokens
    height: int = charts.HEIGHT
    area: str  # these three are paths
    ceiling: str
    compactions: str
    limits: dict[str, int | None]  # by model


class Lane(Struct):
    """A row of dots for one kind of event."""

    name: str
    dots: charts.Dots
    events: list[int]  # each dot's, by its number in the thread


class Stretch(Struct):
    """A labelled part of the axis, such as the time in one mode."""

    label: str
    url: str
    colour: int
    start: float  # in percent of the axis
    width: float


class TimelineBand(Struct):
    """A row that shows which model or mode was in use."""

    name: str
    stretches: list[Stretch]


class Chart(Struct, kw_only=True):
    """Rows that share an axis of `count` slots."""

    title: str
    noun: str  # what a slot is
    count: int
    cost: CostChart | None = None
    context: ContextChart | None = None
    lanes: list[Lane] = []
    pauses: list[Stretch] = []
    bands: list[TimelineBand] = []


class Mark(NamedTuple):
    """A labelled place on the axis."""

    slot: int
    key: str | None  # of the event that it opens
    label: str = ""


class Slots:
    """Each event in its slot. The slots are the model calls; without those, each marked event has its own."""

    def __init__(self, events: list[Event], requests: int) -> None:
        """`requests` is how many model calls there are, or 0 if the events do not say which they belong to."""
        self.lanes: dict[str, list[int]] = {name: [] for name in LANES}  # each one's events, by their numbers
        self.modes: list[Mark] = []
        self.pauses: list[tuple[int, Mark]] = []  # each with its milliseconds
        self.of_event = slots = _by_request(events, requests) if requests else _by_event(events)
        self.count = requests or max(slots, default=-1) + 1
        clock: int | None = None
        for number, (event, slot) in enumerate(zip(events, slots, strict=True)):
            failed = event.kind == "result" and event.status in FAILED
            lane = "Errors" if failed else _LANE_OF_KIND.get(event.kind)
            if lane:
                self.lanes[lane].append(number)
            if event.time is not None and (clock is None or event.time > clock):
                if clock is not None and event.time - clock > totals.PAUSE:
                    self.pauses.append((event.time - clock, Mark(slot, event.key)))
                clock = event.time
            if event.mode:
                self.modes.append(Mark(slot, event.key, labels.mode_name(event.mode)))

    def in_lane(self, name: str) -> list[int]:
        """The slots of a lane's events."""
        return [self.of_event[number] for number in self.lanes[name]]


def view(scope: Scope) -> list[Chart]:
    """One chart if the messages are known by model call. Otherwise usage and messages each have their own."""
    thread, by_request = scope.thread.stored, bool(scope.accounts[0].steps)
    is_linked = by_request and any(event.api is not None for event in thread.events)
    slots = Slots(thread.events, len(scope.requests) if is_linked else 0)
    usage = Chart(title="Usage", noun="model call" if by_request else "turn", count=len(scope.requests))
    if by_request and slots.count == usage.count:
        usage.title = "Timeline"
        _add_messages(usage, scope, slots)
        _add_usage(usage, scope, slots.in_lane("Compacted"))
        return [usage]
    messages = Chart(title="Timeline", noun="message", count=slots.count)
    _add_messages(messages, scope, slots)
    if usage.count > 1:
        _add_usage(usage, scope, [])
    return [chart for chart in (usage, messages) if chart.cost or chart.context or chart.lanes or chart.bands]


def _add_usage(chart: Chart, scope: Scope, compactions: list[int]) -> None:
    chart.cost, chart.context = _cost(scope.request_costs), _context(scope, compactions)
    if models := _models(scope):
        chart.bands.append(TimelineBand("Model", _stretches(scope, models, chart.count)))


def _add_messages(chart: Chart, scope: Scope, slots: Slots) -> None:
    chart.lanes = [
        Lane(name, charts.dots(slots.in_lane(name), slots.count), events)
        for name, events in slots.lanes.items()
        if events
    ]
    longest = sorted(slots.pauses, key=lambda pause: -pause[0])[:MOST_PAUSES]
    pauses = [mark._replace(label=duration(length).removesuffix(" 00s")) for length, mark in longest]
    chart.pauses = _stretches(scope, sorted(pauses, key=lambda mark: mark.slot), slots.count)
    if modes := _changes(slots.modes):
        chart.bands.append(
            TimelineBand(registry.modes(scope.thread.session.source), _stretches(scope, modes, slots.count))
        )


def _cost(costs: list[ByKind]) -> CostChart | None:
    dearest = max(map(sum, costs), default=0)
    if not dearest:
        return None
    top = charts.ceiling(dearest)
    kinds = dict(enumerate(zip(*costs, strict=True)))
    visible = {colour: amounts for colour, amounts in kinds.items() if max(amounts) * charts.HEIGHT >= top}
    legend = [(colour, LABELS[colour]) for colour in visible]
    return CostChart(charts.bars(visible, top), legend, (_exact_dollars(top), _exact_dollars(top // 2)))


def _exact_dollars(picodollars: int) -> str:
    """With two decimals, or as many more as it has."""
    whole, _, fraction = f"{picodollars / PICO:,.8f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def _context(scope: Scope, compactions: list[int]) -> ContextChart | None:
    """The context as steps, under each model's limit."""
    thread, steps = scope.thread.stored, scope.accounts[0].steps
    if not steps:
        return None
    peaks: dict[str, int] = {}
    for step in steps:
        peaks[step.usage.model] = max(peaks.get(step.usage.model, 0), step.context)
    limits = {model: scope.context_limit(thread, model, peak) for model, peak in peaks.items()}
    peak = max(peaks.values())
    near = [limit for limit in limits.values() if limit and peak <= limit <= FLATTENING * peak]
    top = max(near, default=charts.ceiling(peak))
    known, size = {step.request: step.context for step in steps}, 0
    sizes = [size := known.get(request, size) for request in range(len(scope.requests))]  # a side request leaves it
    runs = [(next(run).request, limits[model]) for model, run in groupby(steps, lambda step: step.usage.model)]
    return ContextChart(
        top=top,
        area=charts.steps(sizes, top),
        ceiling=charts.levels(runs, len(sizes), top),
        compactions=charts.uprights(compactions),
        limits={labels.line(model): limit for model, limit in limits.items()},
    )


def _models(scope: Scope) -> list[Mark]:
    """Which model answered, if that changed. The header names a single one."""
    thread, steps = scope.thread.stored, scope.accounts[0].steps
    used = [(step.request, step.usage) for step in steps] or list(enumerate(scope.requests))
    if len({usage.model or UNNAMED for _, usage in used}) < 2:
        return []
    keys = {event.api: event.key for event in reversed(thread.events)}
    return _changes([Mark(request, keys.get(request), usage.model or UNNAMED) for request, usage in used])


def _changes(marks: list[Mark]) -> list[Mark]:
    """The first of each run of marks with one label."""
    return [next(run) for _, run in groupby(marks, lambda mark: mark.label)]


def _stretches(scope: Scope, marks: list[Mark], count: int) -> list[Stretch]:
    """Each mark's stretch of the axis, which lasts until the next mark."""
    colours: dict[str, int] = {}
    return [
        Stretch(
            labels.line(mark.label, LABEL),
            scope.thread.href(key=mark.key),
            colours.setdefault(mark.label, len(colours) % charts.COLOURS),
            start,
            width,
        )
        for mark, (start, width) in zip(marks, charts.spans([mark.slot for mark in marks], count), strict=True)
    ]


def _by_request(events: list[Event], requests: int) -> list[int]:
    slots, reached, last = [], -1, requests - 1
    for event in events:
        if event.api is not None:
            slot = min(event.api, last)
            reached = max(reached, slot)
        elif event.kind in _OF_THE_LAST_CALL:
            slot = max(reached, 0)
        else:
            slot = min(reached + 1, last)
        slots.append(slot)
    return slots


def _by_event(events: list[Event]) -> list[int]:
    slots, reached = [], -1
    for event in events:
        if event.kind in _LANE_OF_KIND or reached < 0:
            reached += 1
        slots.append(reached)
    return slots

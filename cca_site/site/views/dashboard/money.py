"""The dashboard's panels on cost and tokens."""

from math import fsum

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.accounting import breakdown
from cca_site.analysis.accounting.breakdown import ByKind
from cca_site.analysis.pricing import PICO, Cost
from cca_site.model import Bucket
from cca_site.site import charts, labels
from cca_site.site.charts import Slice
from cca_site.site.threads import SiteThread
from cca_site.site.views.common import FindingRow
from cca_site.site.views.dashboard.scope import Scope
from cca_site.support.text import dollars, plural

MOST_FINDINGS = 20  # that get a line of their own
DEEPEST = 4  # subagents further down are indented no more
_UNDER_A_CENT = 0.001  # dollars; stands for an amount that is not zero, but rounds to it
TITLE, ROLE = 70, 40  # characters in a subagent's row


class Findings(Struct):
    """The causes of a thread's cost, in whole cents that add up to it."""

    items: list[FindingRow]
    rest: FindingRow | None


class ModelRow(Struct):
    """One model's cost and tokens."""

    name: str
    cost: Cost
    tokens: ByKind | None  # None if they were not counted


class Tokens(Struct):
    """The panel of tokens by kind and by model."""

    slices: list[Slice]  # in dollars, or in tokens if nothing was billed
    counts: ByKind  # a slice's colour is its place here
    models: list[ModelRow]


class RecordedContext(Struct):
    """The client's own account of what filled the context."""

    slices: list[Slice]
    limit: int | None


class SubagentRow(Struct, kw_only=True):
    """One line in the list of subagents."""

    title: str
    url: str
    role: str
    depth: int
    models: list[ModelRow]  # without its own subagents, which have their own rows


def in_cents(amounts: list[float], whole: float) -> list[int]:
    """Parts of `whole`, rounded. Where that would put their sum past the whole, the nearest to a half go down."""
    cents = [_cents(amount) for amount in amounts]
    excess = sum(cents) - _cents(whole)
    if excess > 0:
        most_raised = sorted(range(len(cents)), key=lambda place: (amounts[place] * 100 - cents[place], -place))
        for place in most_raised[:excess]:
            cents[place] -= 1
    return cents


def findings(scope: Scope) -> Findings | None:
    """The panel of causes; None if the cost is unknown, or nothing can be said of it."""
    whole = scope.thread.cost.usd
    if not whole or not (scope.by_request or scope.findings):
        return None
    listed, others = scope.findings[:MOST_FINDINGS], scope.findings[MOST_FINDINGS:]
    cents = in_cents([finding.usd for finding in listed], whole)
    items = [
        FindingRow(
            amount / 100 or _UNDER_A_CENT, found.text, scope.thread.family.thread(found.agent).href(key=found.key)
        )
        for found, amount in zip(listed, cents, strict=True)
    ]
    rest = _cents(whole) - sum(cents)
    text = "The rest: part of the cache writes, and minor causes"
    if others:
        text += f", with {plural(len(others), 'more finding')} of {dollars(fsum(found.usd for found in others))}"
    return Findings(items, FindingRow(rest / 100, f"{text}.") if items and rest else None)


def tokens(scope: Scope) -> Tokens | None:
    """The panel of tokens by kind and by model; None if none were recorded."""
    usage, whole = scope.thread.summary.usage, scope.thread.cost.usd or 0
    counts = ByKind.total(map(breakdown.counts, usage))
    costs = ByKind.total(cost for thread in scope.costs for cost in thread)
    values = _rounded([cost / PICO for cost in costs], whole) if whole else counts
    used = [kind for kind, count in enumerate(counts) if count or costs[kind]]
    slices = charts.slices([(breakdown.LABELS[kind], values[kind]) for kind in used], used)
    if not slices:
        return None
    models = _models(scope.thread, usage)
    for model, usd in zip(models, _rounded([model.cost.usd or 0 for model in models], whole), strict=True):
        if model.cost.usd is not None:
            model.cost = replace(model.cost, usd=usd)
    return Tokens(slices, counts, models)


def recorded_context(scope: Scope) -> RecordedContext | None:
    """The client's own breakdown of the context, if the timeline has no chart of it."""
    context = scope.thread.stored.context
    sizes = {name[:1].upper() + name[1:]: size for name, size in context.items() if name != "limit" and size > 0}
    if scope.accounts[0].steps or not sizes:
        return None
    limit = context.get("limit", 0)
    return RecordedContext(charts.slices(list(sizes.items())), limit if limit >= sum(sizes.values()) else None)


def subagent(scope: Scope, agent: SiteThread, tab: str) -> SubagentRow:
    """A subagent's row, which leads to one of its tabs."""
    models = _models(agent, agent.own_usage)
    return SubagentRow(
        title=labels.line(agent.title, TITLE),
        url=agent.href(tab),
        role=labels.line(agent.stored.role or "", ROLE),
        depth=max(min(len(agent.ancestors()) - len(scope.thread.ancestors()) - 1, DEEPEST), 0),
        models=models or [ModelRow(", ".join(agent.stored.models), Cost(None), None)],
    )


def _models(thread: SiteThread, usage: list[Bucket]) -> list[ModelRow]:
    rows = []
    for name, buckets in breakdown.by_model(usage).items():
        counts = ByKind.total(map(breakdown.counts, buckets))
        rows.append(
            ModelRow(name, thread.site.prices.cost(buckets, thread.family.rates), counts if any(counts) else None)
        )
    return rows


def _cents(usd: float) -> int:
    return round(round(usd, 2) * 100)


def _rounded(amounts: list[float], whole: float) -> list[float]:
    """Like `in_cents`, but in dollars; what would round to nothing stays just above it."""
    pairs = zip(in_cents(amounts, whole), amounts, strict=True)
    return [cents / 100 or min(amount, _UNDER_A_CENT) for cents, amount in pairs]

"""Adds up the evidence of a period. theme/assets/js/core/insights.js does the same sums in the browser."""

from collections.abc import Callable, Collection, Mapping
from statistics import median

from msgspec import Struct

from cca_site.analysis.pricing import Cost
from cca_site.insights.evidence import (
    MICRO,
    OUTCOMES,
    Correction,
    Evidence,
    Lever,
    Merged,
    Occurrence,
    Repeat,
    SpendRow,
    When,
)
from cca_site.support.text import dollars, plural

ENOUGH_SESSIONS = 5  # with fewer, a saving says more about one task than about a habit
REPEATED = 3  # sessions
LEAST_SAVING = 0.005  # of the period's cost


class Outcome(Struct):
    cost: Cost
    sessions: list[int]  # indexes in `Evidence.sessions`, here and below; the dearest first


class Saving(Struct):
    lever: Lever
    usd: float  # likely, unless the lever has only a ceiling
    ceiling: float
    sessions: list[int]  # those where it saves, most first

    @property
    def label(self) -> str:
        return f"at most {dollars(self.usd)}" if self.lever.is_ceiling else f"~{dollars(self.usd)}"


class Repeated(Struct, eq=False):
    """A repeat's part in the period."""

    repeat: Repeat
    hits: list[Occurrence]  # the newest of each session
    count: int
    people: int
    usd: float | None

    @property
    def facts(self) -> list[str]:
        """Its sessions, its people if there are several, and its estimated cost if that is known."""
        people = f"{self.people:,} people" if self.people > 1 else None
        cost = Cost(self.usd, estimated=self.usd).label if self.usd else None
        return [fact for fact in (plural(len(self.hits), "session"), people, cost) if fact]


class InsightsReport(Struct, kw_only=True):
    sessions: int
    cost: Cost
    outcomes: dict[str, Outcome]
    merged: list[Merged]  # the dearest first
    pulls: int  # how many of those are pull requests
    median: float | None  # the cost of a pull request; of a commit, if there is none
    surviving: float | None  # the share of the merged lines that are still there
    has_enough_usage: bool  # for savings
    savings: list[Saving]  # the largest first
    repeats: list[Repeated]  # most sessions first
    corrections: list[tuple[int, Correction]]  # newest first

    @property
    def has_enough_sessions(self) -> bool:
        """Whether there are enough sessions for a failure to count as repeated."""
        return self.sessions >= REPEATED

    def overlapping(self, saving: Saving) -> list[Lever]:
        """The other levers in the report that save some of the same tokens."""
        return [other.lever for other in self.savings if other.lever.key in saving.lever.overlaps]


def make(
    evidence: Evidence,
    chosen: Collection[int],
    fits: Callable[[When], bool],
    includes: Callable[[int | None], bool],
) -> InsightsReport:
    """The report of the `chosen` sessions' rows that fit, and of their changes whose time it `includes`."""
    sessions = evidence.sessions
    rows = {number: own for number in sorted(chosen) if (own := [r for r in sessions[number].rows if fits(r.when)])}
    cost = Cost.total([row.cost for own in rows.values() for row in own] or [Cost(0.0)])
    priced = sum(any(row.cost.usd for row in own) for own in rows.values())
    merged = [item for item in evidence.merged if includes(item.time) and any(n in chosen for n in item.sessions)]
    pulls = [item for item in merged if item.number]
    costs = [item.cost.usd for item in pulls or merged if item.cost.usd is not None]
    lines = sum(item.lines for item in merged)
    repeats = (_repeated(evidence, repeat, chosen, fits) for repeat in evidence.repeats)
    said = [(number, item) for number in sorted(chosen) for item in sessions[number].corrections if fits(item.when)]
    return InsightsReport(
        sessions=len(rows),
        cost=cost,
        outcomes=_outcomes(rows, cost),
        merged=sorted(merged, key=lambda item: -(item.cost.usd or 0)),
        pulls=len(pulls),
        median=median(costs) if costs else None,
        surviving=sum(item.surviving for item in merged) / lines if lines else None,
        has_enough_usage=priced >= ENOUGH_SESSIONS,
        savings=_savings(evidence.levers, rows, cost.usd or 0) if priced >= ENOUGH_SESSIONS else [],
        repeats=sorted(filter(None, repeats), key=lambda item: (-len(item.hits), -item.count)),
        corrections=sorted(said, key=lambda pair: -(pair[1].when.time or 0)),
    )


def merged_in_words(report: InsightsReport, has_git: bool) -> str:
    """What was merged, what that cost, and how much of it lasts."""
    if not has_git:
        return "Without the git repository and its default branch, nothing can be called shipped or abandoned."
    if not report.merged:
        return "Nothing that sessions wrote was merged."
    count = plural(report.pulls, "merged pull request") if report.pulls else plural(len(report.merged), "commit")
    mark = "~" if any(item.cost.estimated for item in report.merged) else ""
    text = f"{count}." if report.median is None else f"{count}, at a median of {mark}{dollars(report.median)}."
    if report.surviving is not None:
        text += f" {int(100 * report.surviving)}% of the shipped lines are still there."
    return text


def is_known(outcome: str, has_git: bool) -> bool:
    """Whether the spend with this outcome can be told.

    Without git, spend is never counted as shipped or abandoned, which does not mean that none was.
    """
    return has_git or outcome not in ("shipped", "abandoned")


def _outcomes(rows: dict[int, list[SpendRow]], whole: Cost) -> dict[str, Outcome]:
    costs: dict[str, list[Cost]] = {name: [] for name in OUTCOMES}
    spent: dict[str, dict[int, float]] = {name: {} for name in OUTCOMES}
    for number, own in rows.items():
        for row in own:
            costs[row.outcome].append(row.cost)
            spent[row.outcome][number] = spent[row.outcome].get(number, 0) + (row.cost.usd or 0)
    nothing = Cost(None if whole.usd is None else 0.0)
    return {name: Outcome(Cost.total(costs[name] or [nothing]), _largest_first(spent[name])) for name in OUTCOMES}


def _savings(levers: list[Lever], rows: dict[int, list[SpendRow]], spent: float) -> list[Saving]:
    by_session = {n: list(map(sum, zip(*[row.saved for row in own], strict=True))) for n, own in rows.items()}
    sums = list(map(sum, zip(*by_session.values(), strict=True)))
    savings = []
    for place, lever in enumerate(levers):
        likely, ceiling = sums[2 * place] / MICRO, sums[2 * place + 1] / MICRO
        if likely >= max(LEAST_SAVING * spent, 0.01):
            behind = {number: saved[2 * place] for number, saved in by_session.items() if saved[2 * place] > 0}
            savings.append(Saving(lever, likely, max(likely, ceiling), _largest_first(behind)))
    return sorted(savings, key=lambda saving: -saving.usd)


def _repeated(
    evidence: Evidence, repeat: Repeat, chosen: Collection[int], fits: Callable[[When], bool]
) -> Repeated | None:
    hits = [hit for hit in repeat.hits if hit.session in chosen and fits(hit.when)]
    newest: dict[int, Occurrence] = {}
    for hit in hits:
        newest.setdefault(hit.session, hit)
    if len(newest) < REPEATED:
        return None
    people = {evidence.sessions[number].user for number in newest} - {None}
    costs = [hit.usd for hit in hits if hit.usd is not None]
    return Repeated(repeat, list(newest.values()), len(hits), len(people), sum(costs) if costs else None)


def _largest_first(amounts: Mapping[int, float]) -> list[int]:
    return sorted(amounts, key=lambda number: -amounts[number])

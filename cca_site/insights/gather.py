"""Joins the records of all sessions to each other and to the repository."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from cca_site.analysis.pricing import Cost
from cca_site.insights import repeats
from cca_site.insights.evidence import Evidence, SessionEvidence, SpendRow, When
from cca_site.insights.instructions import Instructions
from cca_site.insights.levers import Levers
from cca_site.insights.records import Record, Spend
from cca_site.insights.shipping import ReviewedCode, Shipping
from cca_site.model import Summary, urls


def evidence(
    sessions: Sequence[tuple[Summary, Record]], repository: ReviewedCode | None, slot: Callable[[When], Hashable]
) -> Evidence:
    """The evidence of sessions, given newest first.

    Spends become one row if they have the same outcome and `slot`, so it must tell apart all that a filter will.
    """
    summaries = {summary.identity: summary for summary, _ in sessions}
    long_writers = {summary.identity for summary, record in sessions if record.wrote_long_lines}
    shipping = Shipping(repository, summaries, long_writers)
    instructions = Instructions()
    if repository and shipping.tip:
        sources = {source for source, _ in summaries}
        instructions = Instructions.read(repository.code, shipping.tip, sources, repository.cache)
    levers = Levers(sessions, instructions)
    return Evidence(
        sessions=[
            _session(*session, cuts, shipping, slot) for session, cuts in zip(sessions, levers.cuts, strict=True)
        ],
        levers=levers.describe(),
        unused=levers.unused,
        repeats=repeats.group(sessions, instructions),
        merged=shipping.merged({who: number for number, who in enumerate(summaries)}),
        has_git=shipping.tip is not None,
    )


def _session(
    summary: Summary, record: Record, cuts: dict[str, int], shipping: Shipping, slot: Callable[[When], Hashable]
) -> SessionEvidence:
    groups: dict[tuple[str, Hashable], list[Spend]] = defaultdict(list)
    for spend in record.spends:
        groups[shipping.outcome(summary, spend.turn), slot(spend.when)].append(spend)
    rows = [
        SpendRow(spends[0].when, outcome, Cost.total([spend.cost for spend in spends]), Levers.saved(spends, cuts))
        for (outcome, _), spends in groups.items()
    ]
    stem = urls.thread_stem(summary.source, summary.id)
    return SessionEvidence(summary.source, summary.id, stem, summary.title, summary.user, rows, record.corrections)

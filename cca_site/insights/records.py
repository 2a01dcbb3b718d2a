"""The small record of one session from which all insights are made. It needs neither git nor other sessions."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from msgspec import Struct

from cca_site.analysis.accounting.findings import lost_caches
from cca_site.analysis.accounting.ledger import DEFAULT_RATIO, Account, CostLedger
from cca_site.analysis.actions import intent
from cca_site.analysis.pricing import Cost, Prices
from cca_site.analysis.session import SessionAnalysis
from cca_site.analysis.threads import branches, tools, turns
from cca_site.insights import advice, failures, replay
from cca_site.insights.evidence import LONG_LINE, QUARTER_HOUR, Correction, When
from cca_site.insights.failures import Failure
from cca_site.model import Event, Session, Summary, Usage, totals, urls
from cca_site.support.lines import opening

_CORRECTION_LENGTH = 300
_LONGEST_NOTE = 500  # characters that a client puts after a built-in command, such as /clear
_Saved = dict[str, tuple[int, int]]  # by lever: the picodollars that it is likely to save, and the most that it can


class Spend(Struct, array_like=True, gc=False):
    """The requests of one turn that share a branch, a model and a quarter of an hour."""

    when: When
    turn: int
    cost: Cost
    carrying: int  # the picodollars that they paid for each token of the starting context
    saved: _Saved


class Record(Struct, array_like=True, gc=False):
    spends: list[Spend]
    start: int | None  # tokens of the starting context, if known
    opens_with_command: bool  # then `start` also holds what a slash command loaded, which is not all recorded
    wrote_long_lines: bool  # to any file, in the repository or not
    cheaper_model: str | None  # for its subagents
    loaded: list[tuple[str, str, int]]  # each skill and MCP server that its client listed: kind, name, and tokens
    used: list[str]  # the names of those that it used
    breakdown: dict[str, int]  # the client's own account of its context
    failures: list[tuple[When, Failure]]
    corrections: list[Correction]


def make(analysis: SessionAnalysis, summary: Summary, cuts: Sequence[int] = ()) -> Record:
    """A session's record. No `Spend` spans one of the sorted times in `cuts`, so a period may begin or end there."""
    session, ledger = analysis.session, analysis.ledger
    start = replay.starting_context(ledger.accounts[0])
    models = (advice.cheaper_models(model) for model in totals.models(session.subagents))
    loaded = [
        (item.kind, item.name, int(len(item.name + item.description) * DEFAULT_RATIO) if item.description else 0)
        for item in session.setup
        if item.kind in ("skill", "mcp")
    ]
    return Record(
        spends=_spends(ledger, summary, analysis.prices, start, cuts),
        start=start,
        opens_with_command=_opens_with_command(session),
        wrote_long_lines=any(len(line.strip()) >= LONG_LINE for line in _written_lines(session)),
        cheaper_model=next((pair[0] for pair in models if pair), None),
        loaded=loaded,
        used=_used(ledger, [name for _, name, _ in loaded]),
        breakdown=session.context,
        failures=[
            (_when(summary, account.trace.thread, call), failure)
            for account, call, failure in failures.find(ledger, analysis.checkout)
        ],
        corrections=[
            Correction(
                _when(summary, session, said.event),
                opening(said.text, _CORRECTION_LENGTH),
                urls.in_session(None, said.event.key),
            )
            for said in intent.statements(session)
            if said.kind == "correction" and said.text
        ],
    )


def _opens_with_command(session: Session) -> bool:
    """Whether a slash command loaded its own text before the first request."""
    opening = takewhile(lambda event: event.api is None, session.events)
    return any(
        first.subtype == "slash" and then.kind in ("system", "skill") and (then.chars or len(then.text)) > _LONGEST_NOTE
        for first, then in pairwise(opening)
    )


def _written_lines(session: Session) -> Iterator[str]:
    for edit in (edit for thread in session.threads for event in thread.events for edit in event.edits or ()):
        if edit.op == "update":
            yield from (row[1:] for row in edit.text.split("\n") if row.startswith("+"))
        elif edit.op != "delete":
            yield from edit.text.split("\n")


def _spends(
    ledger: CostLedger, summary: Summary, prices: Prices, start: int | None, cuts: Sequence[int]
) -> list[Spend]:
    """Every request in exactly one `Spend`. A session without usage gets one for each turn, for its outcome."""
    split = turns.split(ledger.session)
    groups: dict[tuple[object, ...], tuple[Spend, list[Usage]]] = {}
    for account, turn_of in zip(ledger.accounts, _turns_of_requests(ledger, split), strict=True):
        own: list[Spend] = []  # by request
        for usage, turn in zip(account.trace.thread.requests, turn_of, strict=True):
            time, branch = usage.time or summary.started or 0, branches.counted_under(summary, usage)
            key = (turn, branch, usage.model, time // QUARTER_HOUR, bisect_right(cuts, time))
            if key not in groups:
                groups[key] = Spend(When(time or None, branch, usage.model or None), turn, Cost(None), 0, {}), []
            spend, requests = groups[key]
            requests.append(usage)
            own.append(spend)
        _add_savings(summary.source, account, [own[step.request] for step in account.steps], prices, start)
    for spend, requests in groups.values():
        spend.cost = prices.cost(totals.buckets(requests), summary.rates)
    return [spend for spend, _ in groups.values()] or [
        Spend(_when(summary, ledger.session, turn.opener), number, Cost(None), 0, {})
        for number, turn in enumerate(split)
    ]


def _turns_of_requests(ledger: CostLedger, split: list[turns.Turn]) -> Iterator[list[int]]:
    """For each account, the turn of each request. All that a subagent does is in the turn that began it."""
    yield [number for number, turn in enumerate(split) for _ in turn.requests] or [0] * len(ledger.session.requests)
    if len(ledger.accounts) == 1:
        return
    turn_of = {event.key: number for number, turn in enumerate(split) for event in turn.events}
    begun = [0]
    for account in ledger.accounts[1:]:
        is_direct = account.parent == 0 and account.spawn is not None
        begun.append(turn_of.get(account.spawn.event.key, 0) if account.spawn and is_direct else begun[account.parent])
        yield [begun[-1]] * len(account.trace.thread.requests)


def _add_savings(source: str, account: Account, spends: list[Spend], prices: Prices, start: int | None) -> None:
    """Replay each lever, and add what it saves at each step to that step's spend."""
    steps = account.steps
    if not steps:
        return
    base = replay.starting_context(account) or min(step.context for step in steps)
    lost = list(lost_caches(steps))
    hour = replay.caching_for_an_hour(steps, lost) if advice.setting(source, "hour") else []  # no habit can do this
    reads = replay.capping_reads(account)
    replays = {
        "compact": (replay.compacting_early(steps, base, replay.READ_AGAIN), replay.compacting_early(steps, base, 0)),
        "reads": (reads, reads),
        "hour": (hour, hour),
    }
    if account.trace.agent is not None:
        replays["subagents"] = (
            replay.on_cheaper_model(steps, prices, cheapest=False),
            replay.on_cheaper_model(steps, prices, cheapest=True),
        )
    else:
        replays["pause"] = (
            replay.compacting_before_pauses(steps, lost, base, replay.READ_AGAIN),
            replay.compacting_before_pauses(steps, lost, base, 0),
        )
        for spend, rate in zip(spends, replay.carrying(steps, start) if start else (), strict=False):
            spend.carrying += rate
    for lever, (likely, most) in replays.items():
        for spend, saved, ceiling in zip(spends, likely or [0] * len(most), most, strict=False):
            if saved or ceiling:
                before = spend.saved.get(lever, (0, 0))
                spend.saved[lever] = (before[0] + saved, before[1] + ceiling)


def _used(ledger: CostLedger, names: list[str]) -> list[str]:
    """Those of the skills and servers that a call, a slash command or a loaded skill names."""
    if not names:
        return []
    session, signs = ledger.session, set[str]()
    for call in (call for trace in ledger.traces for call in trace.calls):
        target = tools.target(session.source, call.event)
        if call.kind in ("mcp", "other"):
            signs.update((call.event.tool or "", str((call.event.fields or {}).get("server"))))
        if call.kind == "skill" or "SKILL.md" in target:
            signs.add(target)
    for event in (event for thread in session.threads for event in thread.events):
        if event.kind == "skill" or event.subtype == "slash":
            signs.update((str((event.fields or {}).get("name")), event.text.partition(" ")[0][:200]))
    text = _plain("\n".join(signs))
    return [name for name in names if _plain(name) in text]


def _plain(name: str) -> str:
    """A skill's or a server's name as it is compared.

    Clients put underscores for a server's dots, spaces and dashes in the names of its tools.
    """
    return name.lower().replace("-", "_").replace(" ", "_").replace(".", "_")


def _when(summary: Summary, thread: Session, event: Event) -> When:
    """The time, branch and model by which filters judge an event.

    An event counts under the branch and model of its request, else of the last one before it.
    """
    if event.api is not None and event.api < len(thread.requests):
        usage: Usage | None = thread.requests[event.api]
    else:
        count = bisect_right(thread.requests, event.time or 0, key=lambda usage: usage.time or 0)
        usage = thread.requests[count - 1] if count else None
    time = event.time or summary.started
    if usage is None:
        return When(time, branches.first_branch(summary), next(iter(summary.models), None))
    return When(time, branches.counted_under(summary, usage), usage.model or None)

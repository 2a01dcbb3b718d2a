"""Explains a session's cost as findings, such as a large result or a cache that expired.

Each picodollar goes to one finding at most, so findings never add up to more than the whole. A request's cost is
claimed in this order: the price of a lost cache, a loop of failures, then each token's share.
"""

from collections.abc import Iterator
from itertools import accumulate

from msgspec import Struct

from cca_site.analysis.accounting import patterns
from cca_site.analysis.accounting.ledger import DEFAULT_RATIO, Account, ContextStep, CostLedger
from cca_site.analysis.actions import phrases
from cca_site.analysis.pricing import PICO
from cca_site.analysis.threads.trace import Call, openers
from cca_site.model.facts import titles
from cca_site.support.text import compact, plural

KINDS = {
    "large_result": "Large results",
    "cache_expired": "Caches that expired",
    "model_switch": "Model switches",
    "cache_miss": "Other cache misses",
    "repeated_read": "Files read again",
    "failure_loop": "Loops of failing calls",
    "subagent": "Subagents",
    "compaction": "Compactions",
    "inherited": "Inherited context",
    "side": "Requests on the side",
    "fixed": "System prompt and tools",
    "small_results": "Small results",
    "output": "The model's output",
    "messages": "Prompts and notes",
}
ROUTINE = frozenset({"fixed", "small_results", "output", "messages"})  # nearly every session has these
LARGE_RESULT = 5000  # tokens from which a result is a finding of its own
LEAST_COST = PICO // 200  # half a cent; less would show as nothing
_LEAST_LOST = 2000  # tokens; caches work in blocks, so a smaller shortfall is normal
_LOST_ONE_IN = 10  # a cache counts as lost if one token in this many was not read from it
_CACHE_LIFE, _LONG_CACHE_LIFE = 5 * 60_000, 60 * 60_000  # milliseconds


class Finding(Struct, gc=False):
    """One cause of cost, with the event that shows it."""

    kind: str  # one of KINDS
    usd: float
    text: str  # a plain sentence without the amount. It quotes the transcript, so escape it
    agent: str | None  # the subagent whose thread holds the event; None for the main thread
    key: str | None  # the event to open; None only in a thread without events


class _Remainder(Struct, gc=False):
    """The cost of carrying what is neither system prompt nor tool result, in picodollars but for `said`."""

    inherited: int = 0  # the first context
    kept: int = 0  # what compactions left
    output: int = 0  # the model's own earlier output
    messages: int = 0  # all other growth
    said: int = 0  # the most tokens of such growth that one context held


def find(ledger: CostLedger, agent: str | None = None) -> list[Finding]:
    """The findings of the session, or of one subagent, dearest first. Each subagent below it is one finding."""
    number = next((number for number, account in enumerate(ledger.accounts) if account.trace.agent == agent), None)
    if number is None or not ledger.priced:
        return []
    audit = _Audit(ledger, ledger.accounts[number])
    if audit.steps:
        audit.add_cache_losses()
        audit.add_context()
        audit.add_side_requests(ledger.accounts[number].cost)
    for account in ledger.accounts:
        if account.parent == number:
            audit.add_subagent(account)
    return sorted(audit.found, key=lambda finding: -finding.usd)


class _Audit:
    """Collects the findings of one thread in `found`. Call the `add_` methods in the order of their claims."""

    def __init__(self, ledger: CostLedger, account: Account) -> None:
        self.source, self.cwd = ledger.session.source, ledger.session.cwd
        self.trace, self.steps = account.trace, account.steps
        self.left = [step.pool_cost for step in self.steps]  # what is still unclaimed of each step's context
        self.looped: set[int] = set()  # the steps that a loop of failures has claimed whole
        self.found: list[Finding] = []

    def add(self, kind: str, cost: int, text: str, key: str | None) -> None:
        """Add a finding, unless its cost would show as nothing. Without a `key` it opens the thread's start."""
        if cost >= LEAST_COST:
            events = self.trace.thread.events
            if events and not key:
                key = next((event for event in events if event.kind != "system"), events[0]).key
            self.found.append(Finding(kind, cost / PICO, text, self.trace.agent, key))

    def add_cache_losses(self) -> None:
        """Add what was paid, above the price of a cache read, for tokens that had been cached."""
        misses: list[tuple[int, int, str | None]] = []
        losses = list(lost_caches(self.steps))
        keys = openers(self.trace.thread) if losses else {}
        for number, lost, extra, life in losses:
            self.left[number] -= extra
            before, usage = self.steps[number - 1].usage, self.steps[number].usage
            key = keys.get(self.steps[number].request)
            idle = usage.time - before.time if usage.time and before.time else 0
            again = f"{compact(lost)} tokens were {'written' if usage.cache_write else 'sent'} again"
            if idle > life:
                self.add("cache_expired", extra, f"The cache expired during {phrases.pause(idle)}, so {again}.", key)
            elif usage.model != before.model:
                text = f"Switching from {before.model} to {usage.model} left the cache behind, so {again}."
                self.add("model_switch", extra, text, key)
            else:
                misses.append((extra, lost, key))
        if misses:
            times = {1: "once", 2: "twice"}.get(len(misses), f"{len(misses):,} times")
            tokens = compact(sum(miss[1] for miss in misses))
            text = (
                f"The cache missed {times} with no long pause or model switch, so {tokens} tokens were paid for again."
            )
            self.add("cache_miss", sum(miss[0] for miss in misses), text, max(misses, key=lambda miss: miss[0])[2])

    def add_context(self) -> None:
        """Add what it cost to carry each part of the context, and to make calls that kept failing."""
        calls = self.trace.calls
        loops = patterns.failure_loops(self.source, calls)
        wasted = self._claim_steps(loops)
        unit = [left // step.pool for left, step in zip(self.left, self.steps, strict=True)]
        first = next((event for event in self.trace.thread.events if event.kind != "system"), None)
        typed = int(self.trace.typed.get(-1, 0) * DEFAULT_RATIO)
        # Unless the thread starts fresh, its first context may hold an earlier conversation.
        fresh = first and first.api is None and not self.trace.thread.fork_of and -1 not in self.trace.compacted
        fixed = self._fixed(unit, typed) if fresh else 0
        repeats = patterns.repeated_reads(self.source, calls)
        before, room = self._carrying(unit, fixed)

        def carried(group: list[Call]) -> int:
            return sum([call.weight * (before[call.end] - before[call.entry]) for call in group])

        for loop, cost in zip(loops, wasted, strict=True):
            self.add("failure_loop", cost + carried(loop), phrases.loop(self.source, self.cwd, loop), loop[0].event.key)
        taken = {id(call) for loop in loops for call in loop}  # these failed, so none is among the repeated reads
        for reads in repeats:
            taken.update(map(id, reads[1:]))
            if (cost := carried(reads[1:])) >= LEAST_COST:
                name = phrases.target(self.source, self.cwd, reads[0])
                tokens = compact(sum(call.weight for call in reads[1:]))
                text = f"{name} was read {len(reads):,} times; the repeats added {tokens} tokens."
                self.add("repeated_read", cost, text, reads[1].event.key)
        small: dict[str, list[Call]] = {}
        for call in calls:
            if call.weight >= LARGE_RESULT and id(call) not in taken:
                self.add("large_result", carried([call]), phrases.large(self.source, self.cwd, call), call.event.key)
            elif call.weight and id(call) not in taken:
                small.setdefault(call.kind if call.kind in phrases.GROUPS else "other", []).append(call)
        for kind, group in small.items():
            if (cost := carried(group)) >= LEAST_COST:
                heaviest = max(group, key=lambda call: call.weight)
                self.add("small_results", cost, phrases.small(self.source, self.cwd, kind, group), heaviest.event.key)
        rest = _divide_rest(self.steps, unit, room, self.trace.compacted, typed)
        self._output(rest.output)
        self._conversation(rest, inherited=not fresh)

    def add_side_requests(self, cost: int) -> None:
        """Add the requests that were not sent the thread's context. `cost` is that of all its requests."""
        if count := sum([usage.side and usage.context > 0 for usage in self.trace.thread.requests]):
            text = f"The client made {plural(count, 'request')} outside the conversation, as for a summary or a title."
            self.add("side", cost - sum([step.cost for step in self.steps]), text, None)

    def add_subagent(self, account: Account) -> None:
        """Add a subagent, with those under it, as one finding."""
        thread, spawn = account.trace.thread, account.spawn
        if account.whole < LEAST_COST:
            return
        who = "A subagent" if thread.role in (None, "subagent") else f"The {thread.role} subagent"
        task = phrases.short(titles.title(thread) or "")
        text = f"{who} made {plural(len(thread.requests), 'model call')}" + (
            f" for “{task.removesuffix('.')}”" if task else ""
        )
        text += " and ran subagents of its own." if account.whole > account.cost else "."
        if spawn is not None:
            self.add("subagent", account.whole, text, spawn.event.key)
        else:
            key = next((event.key for event in thread.events), None)
            self.found.append(Finding("subagent", account.whole / PICO, text, thread.id, key))

    def _claim_steps(self, loops: list[list[Call]]) -> list[int]:
        """For each loop, the cost of the steps that did nothing else."""
        costs = [0] * len(loops)
        if loops:
            member = {id(call): number for number, loop in enumerate(loops) for call in loop}
            owners: dict[int, int | None] = {}
            for call in self.trace.calls:
                loop = member.get(id(call))
                owners[call.request] = loop if owners.get(call.request, loop) == loop else None
            for number, step in enumerate(self.steps):
                if (loop := owners.get(step.request)) is not None:
                    costs[loop] += step.cost - step.pool_cost + self.left[number]
                    self.left[number] = 0
                    self.looped.add(number)
        return costs

    def _output(self, carrying: int) -> None:
        steps = [step for number, step in enumerate(self.steps) if number not in self.looped]
        cost = carrying + sum([step.output * step.price.output for step in steps])
        if cost >= LEAST_COST and steps:
            longest = max(steps, key=lambda step: step.output).request
            key = next((event.key for event in self.trace.thread.events if event.api == longest), None)
            tokens = compact(sum([step.output for step in steps]))
            later = ", which later model calls carried" if carrying else ""
            text = f"The model wrote {tokens} tokens of replies, thinking and tool calls{later}."
            self.add("output", cost, text, key)

    def _conversation(self, rest: _Remainder, inherited: bool) -> None:
        events = self.trace.thread.events
        if inherited:
            size = compact(self.steps[0].context)
            text = f"The first context held {size} tokens: the system prompt and any earlier conversation."
            self.add("inherited", rest.inherited, text, None)
        if rest.kept >= LEAST_COST:
            keys = [event.key for event in events if event.kind == "compaction"]
            which = "the compaction" if len(keys) == 1 else f"{len(keys):,} compactions"
            text = f"Later model calls carried what {which} kept of the conversation."
            self.add("compaction", rest.kept, text, keys[0])
        if rest.messages >= LEAST_COST:
            said = (event for event in events if event.kind in ("prompt", "command", "skill", "teammate", "notice"))
            longest = max(said, key=lambda event: event.chars or len(event.text), default=None)
            size = compact(rest.said)
            text = f"Prompts, the client's notes and other text grew to about {size} tokens of the context."
            self.add("messages", rest.messages, text, longest.key if longest else None)

    def _fixed(self, unit: list[int], typed: int) -> int:
        """Report the part of the first context that nobody typed, and return its size."""
        steps = self.steps
        size = max(min(steps[0].context - typed, *[step.pool for step in steps]), 0)
        # It is the start of the context, so it is the first thing that a cache serves.
        rates = [
            step.price.cache_read if step.usage.cache_read >= size and step.price.cache_read < rate else rate
            for step, rate in zip(steps, unit, strict=True)
        ]
        calls = "the one model call" if len(steps) == 1 else f"each of {len(steps):,} model calls"
        text = f"The system prompt, tools and instructions, about {compact(size)} tokens, were sent with {calls}."
        self.add("fixed", size * sum(rates), text, None)
        return size

    def _carrying(self, unit: list[int], fixed: int) -> tuple[list[int], list[int]]:
        """The cost of carrying one token up to each step, and the tokens of each that are no result.

        Where results no longer all fit, each counts for less.
        """
        change = [0] * (len(unit) + 1)
        for call in self.trace.calls:
            change[call.entry] += call.weight
            change[call.end] -= call.weight
        rates, room = [], []
        for step, rate, live in zip(self.steps, unit, accumulate(change), strict=False):
            free = step.pool - fixed
            rates.append(rate if live <= free else rate * free // live)
            room.append(max(free - live, 0))
        return list(accumulate(rates, initial=0)), room


def lost_caches(steps: list[ContextStep]) -> Iterator[tuple[int, int, int, int]]:
    """Find the steps that should have read more from the cache.

    Each is given as its number, the tokens that were lost, their extra cost, and the cache's life in milliseconds.
    """
    if not any(step.usage.cache_read or step.usage.cache_write for step in steps):
        return
    cached, hour = 0, 0
    for number, step in enumerate(steps):
        usage = step.usage
        read = usage.cache_read
        if cached - read >= _LEAST_LOST and not step.reset:
            lost = min(cached, step.pool) - read
            if lost >= _LEAST_LOST and _LOST_ONE_IN * lost >= cached:
                fresh = (step.pool_cost - read * step.price.cache_read) // (step.pool - read)
                life = _LONG_CACHE_LIFE if hour else _CACHE_LIFE
                yield number, lost, lost * max(fresh - step.price.cache_read, 0), life
        if usage.cache_write:
            cached, hour = read + usage.cache_write, usage.cache_write_1h
        else:
            cached = step.pool


def _divide_rest(
    steps: list[ContextStep], unit: list[int], room: list[int], compacted: set[int], typed: int
) -> _Remainder:
    """Share out each step's unclaimed tokens, its `room`, at `unit` each. `typed` of the first's are a prompt."""
    found = _Remainder()
    base, output, before, origin = max(room[0] - typed, 0), 0, steps[0], "start"
    for step, rate, free in zip(steps, unit, room, strict=True):
        if step.reset:
            base, output = free, 0
            origin = "cut" if compacted.isdisjoint(range(before.request, step.request)) else "compaction"
        elif (grown := step.context - before.context) > 0:
            output += min(grown, before.output)
        before = step
        old = min(base, free)
        own = min(output, free - old)
        said = free - old - own
        if origin == "start":
            found.inherited += old * rate
        elif origin == "compaction":
            found.kept += old * rate
        found.output += own * rate
        found.messages += said * rate
        if said > found.said:
            found.said = said
    return found

"""Counts each of a thread's requests once, though its usage is repeated on a record for each block of the reply."""

from collections.abc import Collection
from sys import intern

from msgspec import Struct

from cca_site.model import US_ONLY, Event, Session, Usage, estimates, subagent_usage
from cca_site.sources import counts
from cca_site.sources.claude.outcomes import SPAWNS
from cca_site.sources.claude.records import Block, Iteration, Message, Outcome, Record, Tokens, flatten
from cca_site.sources.claude.state import State
from cca_site.support.loose import as_count, as_text, objects, unwrap

_BILLED_APART = ("advisor_message", "compaction")  # steps of a request that its own usage leaves out
_SERVED_BY_FALLBACK = "fallback_message"
# What a short name meant in the releases that kept no records of some subagents.
_ALIASES = {
    "haiku": "claude-haiku-4-5-20251001",
    "sonnet": "claude-sonnet-4-5-20250929",
    "opus": "claude-opus-4-5-20251101",
}
_ROLES_ON_HAIKU = ("Explore", "claude-code-guide")


def read_usage(tokens: Tokens, model: str, time: int | None, problems: dict[str, int]) -> Usage:
    """One request. A model cannot answer without being sent anything, so zeros alone mean that nothing was recorded."""
    split, tools = tokens.cache_creation, tokens.server_tool_use
    recorded = (
        counts.required(tokens.input_tokens),
        counts.required(tokens.output_tokens),
        tokens.cache_read_input_tokens,
        tokens.cache_creation_input_tokens,
        split and split.ephemeral_5m_input_tokens,
        split and split.ephemeral_1h_input_tokens,
    )
    numbers = counts.read(recorded, problems)
    if numbers is None or not any(numbers):
        return counts.unknown(model, time)
    sent, output, read, written, five_minutes, hour = numbers
    written = written or five_minutes + hour
    usage = Usage(intern(model), sent, output, read, written, min(hour, written), time)
    if tools and tools.web_search_requests:
        usage.searches = as_count(tools.web_search_requests)
    if tokens.speed == "fast":
        usage.variant = "fast"
    if tokens.inference_geo == "us":
        usage.variant = f"{usage.variant} {US_ONLY}" if usage.variant else US_ONLY
    return usage


class _Request(Struct, gc=False):
    name: str  # the message id, with more if an earlier request had the same
    request_id: str | None
    prompts: int  # Meter.prompts when it was last seen
    inputs: int  # and Meter.inputs
    tokens: Tokens | None = None  # as last counted
    api: int | None = None


class Meter:
    """Counts the requests of one thread."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.prompts = 0  # read so far
        self.inputs = 0  # prompts and results read so far
        self._requests: dict[str, _Request] = {}  # the latest, by message id
        self._fingerprints: list[tuple[str, Collection[str]]] = []  # a message id, with its request id or content
        self._finished: set[str] = set()  # the keys of the requests whose output count is final

    @property
    def has_counted(self) -> bool:
        return bool(self.state.session.requests)

    def is_copy(self, message_id: str, record: Record, message: Message) -> bool:
        """Whether a record is one that another thread has counted under the same message id."""
        known = self.state.shared.messages[message_id]
        return record.request_id in known or _fingerprints(message.blocks) <= known

    def inherit(self, record: Record, message: Message) -> None:
        """Note a record that a fork copied from its parent."""
        if message.id:
            self.state.shared.messages.setdefault(message.id, set()).update(_own_fingerprints(record, message))

    def count(self, message_id: str, record: Record, message: Message, time: int | None) -> int | None:
        """Count a record's request, and return its index among the thread's."""
        request, tokens = self._requests.get(message_id), message.usage
        if request is None or (request.inputs != self.inputs and self._is_another(request, record, tokens)):
            name = message_id if request is None else f"{message_id} {record.uuid or len(self.state.session.events)}"
            request = self._requests[message_id] = _Request(name, record.request_id, self.prompts, self.inputs)
            self._fingerprints.append((message_id, _own_fingerprints(record, message)))
        else:
            request.prompts, request.inputs = self.prompts, self.inputs
            if not record.request_id or record.request_id != request.request_id:
                self._fingerprints.append((message_id, _own_fingerprints(record, message)))
        if tokens is None:
            if request.api is None:
                self.state.use_model(message.model)
            return request.api
        if request.tokens is None or (tokens != request.tokens and self._says_more(request, tokens)):
            request.tokens = tokens
            usage = read_usage(tokens, message.model or "", time, self.state.shared.problems)
            if tokens.iterations:
                request.api = self._add_steps(request.name, usage, tokens.iterations)
            else:
                request.api = self.state.request(request.name, usage)
        if message.stop_reason and request.api is not None:
            self._finished.add(self.state.session.requests[request.api].key)
        return request.api

    def prompted(self) -> None:
        """Note that a person began a turn."""
        self.prompts += 1
        self.inputs += 1

    def answered(self, call_id: str, outcome: object, time: int | None) -> None:
        """Count what only a call's result tells: the fees of web searches, and a subagent's last request."""
        self.inputs += 1
        call = self.state.calls.get(call_id)
        if call is None or call.api is None or not isinstance(outcome, Outcome):
            return
        caller = self.state.session.requests[call.api]
        if call.tool == "WebSearch" and not caller.searches:
            # Releases without a count list each search's hits as an object, among the texts.
            searches = len(objects(outcome.results)) if outcome.search_count is None else as_count(outcome.search_count)
            if searches:
                self.state.request(f"searches {call_id}", Usage(caller.model, time=time, side=True, searches=searches))
        elif isinstance(outcome.usage, Tokens) and call.tool in SPAWNS:
            self.state.reports.append((call, outcome, time))

    def finish(self) -> None:
        """Estimate the short counts."""
        estimates.add(self.state.session, self._finished)
        self.state.session.estimated = True

    def share(self) -> None:
        """Let the threads that are read later tell their copies of this one's records."""
        for message_id, marks in self._fingerprints:
            self.state.shared.messages.setdefault(message_id, set()).update(marks)

    def _is_another(self, request: _Request, record: Record, tokens: Tokens | None) -> bool:
        """Whether a record that repeats a message id after a prompt or a result is of a new request.

        Some relays give every reply one id.
        """
        if record.request_id and request.request_id:
            if record.request_id != request.request_id:
                return True
        elif request.prompts != self.prompts:
            return True
        if tokens is None or request.tokens is None or tokens == request.tokens:
            return False
        before, now = _context(request.tokens), _context(tokens)
        return bool(before and now and before != now)

    def _says_more(self, request: _Request, tokens: Tokens) -> bool:
        """Whether these counts should replace the request's earlier ones.

        The output count grows from one record to the next, and only the last may list the steps.
        """
        assert request.api is not None
        counted = self.state.session.requests[request.api]
        return as_count(tokens.output_tokens) > counted.output or bool(tokens.iterations) or not counted.context

    def _add_steps(self, name: str, whole: Usage, steps: list[Iteration]) -> int:
        """Add a request that lists its steps. Several passes of the model count apart: their sum is no context."""
        state, problems = self.state, self.state.shared.problems
        passes = _billed_passes(steps)
        if len(passes) < 2 or not all(_context(steps[index]) for index in passes):
            passes = []
        parts = {
            index: read_usage(step, step.model or whole.model, whole.time, problems)
            for index, step in enumerate(steps)
            if index in passes or step.type in _BILLED_APART
        }
        for index, usage in parts.items():
            usage.side = index not in passes
            if not usage.side:
                usage.variant = usage.variant or whole.variant
        first = parts.pop(passes[0]) if passes else whole
        first.searches = whole.searches
        api = state.request(name, first)
        for index, usage in parts.items():
            self._finished.add(state.session.requests[state.request(f"{name} {index}", usage)].key)
        if passes:  # the reply's text is that of all its passes
            self._finished.add(first.key)
        return api


def add_last_requests(state: State, session: Session) -> None:
    """Count the last request of each subagent that a thread spawned, if only the call's result has its usage."""
    agents = {agent.id: agent for agent in session.subagents}
    for call, outcome, time in state.reports:
        assert isinstance(outcome.usage, Tokens)
        assert call.api is not None
        caller = state.session.requests[call.api]
        agent = agents.get(call.agent or as_text(outcome.agent_id))
        usage = read_usage(outcome.usage, _model_of(call, outcome, agent, caller), time, state.shared.problems)
        if not usage.context or subagent_usage.is_recorded(usage, [agent] if agent else session.subagents):
            continue
        if agent is not None and agent.id in state.shared.filed:  # its own file has the last word
            continue
        usage.key = subagent_usage.STAND_IN + call.key
        estimates.add_from_text(usage, flatten(unwrap(bytes(outcome.content)) or None)[0])
        if agent is None:
            usage.side, usage.branch = True, caller.branch
        else:
            usage.branch = agent.requests[-1].branch if agent.requests else caller.branch
        (agent or state.session).requests.append(usage)


def _model_of(call: Event, outcome: Outcome, agent: Session | None, caller: Usage) -> str:
    """The model that a subagent ran on. With no records, it is the one that was asked for, or the usual one."""
    if agent is not None and agent.requests:
        return agent.requests[-1].model
    given = call.fields or {}
    usual = "haiku" if given.get("subagent_type") in _ROLES_ON_HAIKU else "inherit"
    asked = as_text(outcome.resolved_model) or as_text(given.get("model")) or usual
    return caller.model if asked == "inherit" or asked in caller.model else _ALIASES.get(asked, asked)


def _billed_passes(steps: list[Iteration]) -> list[int]:
    """The steps in which the model itself ran. One that declined before writing anything is free."""
    fell_back = any(step.type == _SERVED_BY_FALLBACK for step in steps)
    return [
        index
        for index, step in enumerate(steps)
        if step.type == _SERVED_BY_FALLBACK or (step.type == "message" and (step.output_tokens or not fell_back))
    ]


def _context(tokens: Tokens) -> int:
    return sum(map(as_count, (tokens.input_tokens, tokens.cache_read_input_tokens, tokens.cache_creation_input_tokens)))


def _own_fingerprints(record: Record, message: Message) -> Collection[str]:
    return (record.request_id,) if record.request_id else _fingerprints(message.blocks)


def _fingerprints(blocks: list[Block]) -> set[str]:
    """What tells a record's blocks from those of another reply."""
    return {block.id or block.text or block.thinking for block in blocks} - {""}

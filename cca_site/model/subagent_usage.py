"""Settles what only a whole session tells of its subagents' requests: their branch, and which are missing.

Where a subagent's last request has no record, a source takes its usage from the result of the call that spawned it.
Such a stand-in gives way if the record turns up.
"""

from msgspec.structs import replace

from cca_site.model import UNCOUNTED, Event, Session, Usage

STAND_IN = "last"  # how the key of a stand-in begins
# By source: the tools that start a subagent, and how the result begins when one did start.
_SPAWNS = {"claude": (("Agent", "Task"), ""), "codex": (("spawn_agent",), "{")}
_KEPT_ELSEWHERE = frozenset({"resume", "team_name"})  # inputs of a call that continues a subagent, or opens a session


def settle(session: Session) -> None:
    """Put each subagent's requests on their branch, and mark the subagents whose usage is missing.

    The threads get new lists of requests. The lists and the requests that they had stay intact.
    """
    if session.subagents:
        _place_on_branches(session)
    if session.role is None and any(thread.requests for thread in session.threads):
        _mark_missing(session)


def is_stand_in(usage: Usage) -> bool:
    """Whether a request was taken from the result of a spawning call."""
    return usage.key.startswith(STAND_IN)


def is_recorded(usage: Usage, threads: list[Session]) -> bool:
    """Whether a subagent among the threads has its own record of a request with just this context."""
    sent = (usage.input, usage.cache_read, usage.cache_write)
    records = (other for thread in threads if thread.role for other in thread.requests if not is_stand_in(other))
    return any((other.input, other.cache_read, other.cache_write) == sent for other in records)


def _place_on_branches(session: Session) -> None:
    """Give each thread's requests the branch that it worked on.

    A request names its branch if it is not the session's. A subagent that names none works where it was spawned.
    """
    spawned_on: dict[tuple[str | None, str | None], str | None] = {}
    for thread in session.threads:
        branch = thread.branch if thread.branch and not thread.branch_inferred else session.branch
        if branch == session.branch and not any(event.branch for event in thread.events):
            branch = spawned_on.get((thread.parent, thread.spawn), branch)
        if branch != session.branch:
            thread.requests = [replace(usage, branch=usage.branch or branch) for usage in thread.requests]
        for event in thread.events:
            branch = event.branch or branch
            if event.agent:
                spawned_on[thread.id, event.key] = branch


def _mark_missing(session: Session) -> None:
    """Mark the cost as partial for each subagent that ran and left no records."""
    present = {agent.id for agent in session.subagents}
    unlinked = sum(agent.spawn is None for agent in session.subagents)  # each may belong to any call
    for thread in session.threads:
        keys, marks = {usage.key for usage in thread.requests}, []
        for call in _spawns(thread):
            key = f"missing{call.key}"
            if call.agent in present or key in keys:
                continue
            if unlinked and call.agent is None:
                unlinked -= 1
                continue
            branch = None if call.api is None else thread.requests[call.api].branch
            marks.append(Usage("", time=call.time, branch=branch, key=key, side=True, variant=UNCOUNTED))
        thread.requests = thread.requests + marks


def _spawns(thread: Session) -> list[Event]:
    """The calls that are known to have started a subagent."""
    tools, receipt = _SPAWNS.get(thread.source, ((), ""))
    calls = [event for event in thread.events if event.kind == "call" and (event.agent or event.tool in tools)]
    results = (event for event in thread.events if event.kind == "result" and event.status is None) if calls else ()
    ran = {result.call for result in results if result.text.startswith(receipt)}
    return [call for call in calls if call.agent or (call.key in ran and _KEPT_ELSEWHERE.isdisjoint(call.fields or ()))]

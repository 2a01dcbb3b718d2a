"""Stops a merge from counting something twice, once a history has lost a part that the archive still has.

A source takes a fork's copied start out by comparing it with the parent, and single requests out of the sums that
include them. When the client deletes the parent or those requests, only the stored copy still knows. Requests may
also come late, in place of a sum that the archive has.
"""

from collections.abc import Callable, Iterator

from cca_site.archive.merging.merge import milestones
from cca_site.model import Session, Usage
from cca_site.model.subagent_usage import is_recorded, is_stand_in
from cca_site.support.times import LATEST


def remove(stored: Session, agents: list[Session], fresh: Session) -> None:
    """Remove from the fresh session, and from the stored thread and subagents, whatever the other side counts."""
    if stored.fork_of not in (None, fresh.fork_of):
        _drop_inherited(stored, fresh)
    old, new = [stored, *agents], fresh.threads
    _drop_stand_ins(old, new)
    _drop_stand_ins(new, old)
    if not any(request.calls for thread in (*old, *new) for request in thread.requests):
        return
    replaced = [total for total in _only(old, new) if total.calls and total.time]
    _reduce(old, replaced, [part for part in _only(new, old) if part.time and not part.calls])
    _reduce(new, [total for thread in new for total in thread.requests if total.calls], list(_only(old, new)))


def _drop_inherited(stored: Session, fresh: Session) -> None:
    """Remove the start that a fork copied from its parent. The stored copy shows where the fork's own begins."""
    keys, began = {event.key for event in stored.events}, stored.started
    start = next((index for index, event in enumerate(fresh.events) if event.key in keys), 0)
    if start and began is not None:
        drop_start(fresh, start, stored.fork_of, began)
        if stored.title is None:
            fresh.title = None  # it may be the parent's


def drop_start(fresh: Session, start: int, parent: str | None, began: int) -> None:
    """Make a session a fork of `parent`. Its own part begins at the event with index `start`, at the time `began`."""
    inherited, fresh.events = fresh.events[:start], fresh.events[start:]
    fresh.fork_of, fresh.started = parent, began
    fresh.subagents = [agent for agent in fresh.subagents if (agent.ended or LATEST) >= began]
    _keep_requests(fresh, lambda request: (request.time or LATEST) >= began)

    made = milestones(inherited)
    fresh.commits = [commit for commit in fresh.commits if commit not in made]
    fresh.prs = [pr for pr in fresh.prs if not pr.url or pr.url not in made]

    # Events name a mode or a branch only where it changes, and requests a branch only if it is not the first.
    first, before = fresh.events[0], inherited[::-1]
    branch = next((event.branch for event in (first, *before) if event.branch), fresh.branch)
    first.mode, first.branch = next((event.mode for event in (first, *before) if event.mode), None), None
    for request in (request for thread in fresh.threads for request in thread.requests):
        used = request.branch or fresh.branch
        request.branch = None if used == branch else used
    fresh.branch = branch


def _drop_stand_ins(threads: list[Session], others: list[Session]) -> None:
    """Drop what stands in for a subagent's last request, where the other copy has that request's own record."""
    for thread in threads:
        if any(map(is_stand_in, thread.requests)):
            _keep_requests(thread, lambda request: not (is_stand_in(request) and is_recorded(request, others)))


def _reduce(threads: list[Session], sums: list[Usage], parts: list[Usage]) -> None:
    """Subtract each part from the first sum that can include it, and drop the sums that this empties."""
    sums.sort(key=lambda total: total.time or LATEST)
    emptied = set()
    for part in parts:
        if total := next((total for total in sums if _holds(total, part)), None):
            _subtract(total, part)
            if not total.context:
                emptied.add(id(total))
    for thread in threads if emptied else ():
        _keep_requests(thread, lambda request: id(request) not in emptied)


def _only(threads: list[Session], others: list[Session]) -> Iterator[Usage]:
    """The requests that the others lack, but for single side requests: no sum includes a compaction's."""
    present = {(thread.id, request.key) for thread in others for request in thread.requests}
    for thread in threads:
        for request in thread.requests:
            if (thread.id, request.key) not in present and (request.calls or not request.side):
                yield request


def _holds(total: Usage, part: Usage) -> bool:
    later = (total.time or LATEST) >= (part.time or 0)
    return later and total.model == part.model and total.context >= part.context and total.output >= part.output


def _subtract(total: Usage, part: Usage) -> None:
    context = total.context - part.context
    total.cache_read = max(total.cache_read - part.cache_read, 0)
    total.cache_write = max(total.cache_write - part.cache_write, 0)
    total.input = max(context - total.cache_read - total.cache_write, 0)
    total.output -= part.output
    total.calls = max(total.calls - (part.calls or 1), 0)


def _keep_requests(thread: Session, wanted: Callable[[Usage], bool]) -> None:
    kept = [index for index, request in enumerate(thread.requests) if wanted(request)]
    moved: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
    thread.requests = [thread.requests[index] for index in kept]
    for event in thread.events:
        event.api = moved.get(event.api)

"""Cuts a session down to what is to be shared. Pages are made from the result, so what is cut here is in no page."""

from msgspec.structs import replace

from cca_site.analysis.actions import parts
from cca_site.analysis.threads import agents, turns
from cca_site.model import Event, Session
from cca_site.model.facts import titles
from cca_site.support.errors import CcaError
from cca_site.support.text import plural

LEFT_OUT = "[left out]"
_KEPT_OF_RESULTS = ("exit_code", "commit", "context_chars", "status", "agent", "name")  # fields that hold no output


def of_turns(session: Session, first: int, last: int | None) -> Session:
    """A session of only these turns, as the viewer numbers them, and of the subagents that they spawned.

    Its header is made anew, since a title, a commit or a pull request may come from any turn.
    """
    every = turns.split(session)
    if first > len(every):
        raise CcaError(f"session {session.id} has only {plural(len(every), 'turn')}")
    before, chosen, after = every[: first - 1], every[first - 1 : last], every[last or len(every) :]
    branches = (event.branch for turn in before for event in turn.events if event.branch)
    branch = [session.branch, *branches][-1]
    part = _thread(session, [event for turn in chosen for event in turn.events], branch)
    start = sum(len(turn.requests) for turn in before)
    _take_requests(part, session, range(start, start + sum(len(turn.requests) for turn in chosen)))
    part.title = titles.choose(part.events)
    part.subagents = _subagents(session, part, after[0].opener if after else None)
    kept = {agent.id for agent in part.subagents}
    parts.take_commits_and_prs(part, session)
    for event in (event for thread in part.threads for event in thread.events):
        event.agent = event.agent if event.agent in kept else None
        if _may_repeat_other_turns(event):
            _leave_out(event, ("tokens_before", "tokens_after", "name", "event", "exit_code"))
    return part


def drop_thinking(session: Session) -> None:
    for thread in session.threads:
        thread.events = [event for event in thread.events if event.kind != "thinking"]


def drop_results(session: Session) -> None:
    """Leave out what tools, commands and hooks gave back, and what the client put into the context."""
    for event in (event for thread in session.threads for event in thread.events):
        if event.kind in ("result", "notice", "skill") or event.subtype in ("output", "hook", "injected"):
            _leave_out(event, _KEPT_OF_RESULTS)


def _may_repeat_other_turns(event: Event) -> bool:
    """A summary, or what the client or a hook added between turns, such as a recap or an echo of the next prompt."""
    fields = event.fields or {}
    if event.subtype == "hook":
        return "tool" not in str(fields.get("event")).lower()
    is_named_note = event.subtype == "info" and any(name in fields for name in ("name", "tasks", "cron"))
    return event.kind == "compaction" or event.subtype == "injected" or is_named_note


def _leave_out(event: Event, kept_fields: tuple[str, ...]) -> None:
    """Replace an event's text with a note, and drop its images and all but the kept fields.

    Its length stays, since the figures of its cost rest on that.
    """
    if event.text:
        event.chars, event.text = max(event.chars or len(event.text), len(LEFT_OUT)), LEFT_OUT
    event.fields = {name: value for name, value in (event.fields or {}).items() if name in kept_fields} or None
    event.images = None


def _thread(whole: Session, events: list[Event], branch: str | None) -> Session:
    """A thread of some events. Its header holds only what is true of any part of `whole`."""
    names = ("source", "id", "project", "user", "cwd", "depth", "worktrees", "version", "parent", "spawn", "role")
    more = ("branch_inferred", "rates", "unrecorded", "estimated", "full", "edited")
    times = [event.time for event in events if event.time]
    return Session(
        **{name: getattr(whole, name) for name in (*names, *more)},
        branch=(events[0].branch if events else None) or branch,
        started=min(times, default=None),
        ended=max(times, default=None),
        events=[replace(event) for event in events],
    )


def _take_requests(part: Session, whole: Session, wanted: range) -> None:
    part.requests = [replace(request) for request in whole.requests[wanted.start : wanted.stop]]
    for request in part.requests:
        ran_on = request.branch or whole.branch
        request.branch = None if ran_on == part.branch else ran_on
    for event in part.events:
        event.api = event.api - wanted.start if event.api is not None and event.api in wanted else None


def _subagents(session: Session, part: Session, after: Event | None) -> list[Session]:
    """The subagents of every depth that `part` spawned. `after` opens the next turn, if there is one."""
    links = agents.links(session)
    threads = [part]
    for parent in threads:
        keys = {event.key for event in parent.events}
        for agent in session.subagents:
            link = links.get(agent.id)
            if link and link.parent.id == parent.id and link.spawn in keys:
                threads.append(_subagent(agent, part, after))
    return threads[1:]


def _subagent(agent: Session, part: Session, after: Event | None) -> Session:
    """The share of a subagent that belongs to `part`.

    That is without what it inherited from earlier turns, and what it was told in later ones or at no known time.
    """
    events: list[Event] = []
    for event in agent.events:
        is_message = event.kind in ("prompt", "teammate")
        is_in_time = after is None or (event.time and after.time and event.time < after.time)
        if is_message and not is_in_time and any(earlier.kind != "system" for earlier in events):
            break
        if not (event.time and part.started and event.time < part.started):
            events.append(event)
    kept = _thread(agent, events, agent.branch)
    kept.title, kept.branch = agent.title, kept.branch and part.branch
    used = [event.api for event in events if event.api is not None]
    is_whole = len(events) == len(agent.events)
    wanted = range(len(agent.requests)) if is_whole else range(min(used, default=0), max(used, default=-1) + 1)
    _take_requests(kept, agent, wanted)
    return kept

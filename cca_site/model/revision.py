"""Corrects what the records seem to say, as a session is read from the archive.

Nothing here is stored as text. The words typed with a rejection, say, stay in the call's result alone, so that taking
them out of it takes them out everywhere.
"""

import re

from msgspec.structs import replace

from cca_site.model import FEEDBACK, Event, Session, estimates, subagent_usage
from cca_site.model.facts import commits, plans, reports, titles
from cca_site.model.facts.checkouts import Checkout
from cca_site.model.totals import count_lines

REVISION = 2  # of these rules; a file's front matter says by which its figures were counted
_MARKER_WITHIN = 500  # characters of a rejection; further on, a marker would be part of what was typed
_TYPED_AFTER = re.compile(
    r"(?:\b[Tt]he user said|following (?:feedback|reason for the rejection)|\bUser feedback|with user message):\s*"
)
_CLIENTS_OWN = re.compile(r"<system-reminder>|Note: The user's next message may|The user wants to clarify these")
_MACHINE_MADE = re.compile(
    r"""\s*(?:
        \{(?=.*"task_id":)(?=.*"task_type":).*\}
      | \{\s*"type":\s*"(?:idle_notification|shutdown_request|shutdown_approved)".*\}
      | <<autonomous-loop(?:-dynamic)?>>
      | <(heartbeat|system_notification|turn_aborted|scheduled-task|tick|goal_context
          |codex_internal_context|hook_prompt|subagent_notification)
        (?:[ ][^<>]*)?>(?:(?!</\1>).)*</\1>
      | (?:Stop[ ]hook[ ]feedback|Operation[ ]stopped[ ]by[ ]hook):.*
      | This[ ]session[ ]is[ ]being[ ]continued[ ]from[ ]a[ ]previous.*
      | Unknown[ ](?:slash[ ]command|skill):[ ]\S+
      | Tool[ ]loaded\.
    )\s*""",
    re.VERBOSE | re.DOTALL,
)


def revise(session: Session) -> Session:
    """The session as pages and commands show it. The one given stays as it is."""
    checkout = Checkout(session)
    void = commits.void(session, checkout) if any(thread.commits for thread in session.threads) else set()
    revised, *agents = [
        replace(thread, events=_events(thread, checkout), commits=[name for name in thread.commits if name not in void])
        for thread in session.threads
    ]
    revised.subagents = agents
    reports.add(revised)
    revised.title = session.title or titles.given_by_command(session.events)
    revised.planned_in = _planning_session(session)
    for thread in revised.threads:
        if estimates.is_due(thread):  # it was stored without estimates
            thread.requests = [replace(usage) for usage in thread.requests]
            estimates.add(thread)
    subagent_usage.settle(revised)
    return revised


def is_machine_made(text: str) -> bool:
    """Whether a message in the person's name is one that a client or an automation writes."""
    return _MACHINE_MADE.fullmatch(text) is not None


def typed_with(rejection: Event) -> str:
    """What the person typed when rejecting a call; empty if nothing."""
    marker = _TYPED_AFTER.search(rejection.text, 0, _MARKER_WITHIN)
    words = rejection.text[marker.end() :] if marker else ""
    return _CLIENTS_OWN.split(words, maxsplit=1)[0].strip()


def _events(thread: Session, checkout: Checkout) -> list[Event]:
    events: list[Event] = []
    spawns: set[str | None] = set()
    feedback = None  # since the model last spoke; calls that were rejected together repeat it
    for event in thread.events:
        kind = event.kind
        events.append(event)
        if kind == "call":
            feedback = None
            if event.edits and event.added is not None:
                events[-1] = _with_own_lines(event, checkout, thread.cwd)
            elif event.agent or "subagent_type" in (event.fields or ()):
                spawns.add(event.key)
        elif kind == "prompt" and thread.role is None and is_machine_made(event.text):
            events[-1] = replace(event, kind="system", subtype="injected", level="info")
        elif kind == "prompt" and len(events) > 1 and _is_echo(events[-2], event):
            del events[-2]
        elif kind != "result":
            continue
        elif event.status is None and event.call in spawns and event.text.startswith("API Error"):
            events[-1] = replace(event, status="error")
        elif event.status == "rejected" and (words := typed_with(event)) and words != feedback:
            feedback = words
            prompt = Event("prompt", f"{event.key}f", words, event.time, event.line, subtype=FEEDBACK)
            prompt.abandoned = event.abandoned
            events.append(prompt)
    return events


def _is_echo(queued: Event, prompt: Event) -> bool:
    """Whether a prompt is the record of one that an export caught just as it left the client's queue."""
    return (queued.subtype, queued.text) == ("queued", prompt.text) and prompt.subtype is None


def _with_own_lines(call: Event, checkout: Checkout, cwd: str | None) -> Event:
    """A call that counts only the lines that it changed in the repository."""
    own = [edit for edit in call.edits or () if checkout.path(edit.path, cwd)]
    if own == call.edits:
        return call
    added, removed = count_lines(own)
    return replace(call, added=added, removed=removed)


def _planning_session(session: Session) -> str | None:
    """The id of the session whose approved plan this one began with."""
    first = next((event.text for event in session.events if event.kind == "prompt"), "")
    named = plans.planner_named_in(first)
    return named if named and named != session.id else session.planned_in

"""Joins an older and a newer copy of a thread, so that nothing archived is lost. See also hand_edits.py."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from cca_site.archive.codec.reader import Document
from cca_site.model import Event, PullRequest, Session, Usage, totals

T = TypeVar("T", Event, Usage)
LABELS = ("title", "cwd", "worktrees", "setup", "branch")  # in an edited file they no longer follow the source
# A result that has lost more than this has lost text: the client has cleaned up the file that it spilled to.
# One that has lost less has only been redacted again, or stripped of the client's boilerplate.
_SHRUNK_FACTOR, _SHRUNK_CHARS = 1.1, 1000


def merge(old: Document, new: Session, *, rewinds: bool = False) -> Session:
    """`new`, with what only the older copy has, and with its hand edits. Subagents are the caller's to pair.

    With `rewinds`, events that have gone from the source and have others in their place are marked abandoned.
    """
    before = old.thread
    if (chosen := _fuller(before, new)) is not None:
        _merge_header(new if chosen is before else before, chosen)
        return chosen
    blank_deleted(old, new)
    blank_moved(old, new)
    kept = {event.key: event for event in before.events}
    for event in new.events:
        other = kept.get(event.key)
        if other is not None:
            _keep_text(other, event)

    requests = _interleave(before.requests, new.requests)
    fresh = {event.key for event in new.events}
    gone = kept.keys() - fresh
    if gone or len(requests) != len(new.requests):
        indexes = {request.key: index for index, request in enumerate(requests)}
        made_by = _request_keys(before) | _request_keys(new)
        new.events, new.requests = _interleave(before.events, new.events), requests
        for event in new.events:
            event.api = indexes[made_by[event.key]] if event.key in made_by else None
        if rewinds:
            _mark_rewound(new.events, gone, fresh - kept.keys())
    _merge_header(before, new, is_complete=not gone and not before.edited)
    return new


def milestones(events: Iterable[Event]) -> set[str]:
    """The commits, and the addresses of the pull requests, that these events made."""
    facts = (event.fields for event in events if event.kind == "result" and event.fields)
    return {value for fields in facts for name in ("commit", "pr") if isinstance(value := fields.get(name), str)}


def abandon_replaced(session: Session) -> None:
    """Stop counting an archived subagent whose call has since been rewound, or retried with another."""
    threads = {thread.id: thread for thread in session.threads}
    spawns = {(name, event.key): event for name, thread in threads.items() for event in thread.events if event.agent}
    for agent in session.subagents:
        call = spawns.get((agent.parent or "", agent.spawn or ""))
        if call and (call.abandoned or call.agent != agent.id):
            for event in agent.events:
                event.abandoned = True


def _request_keys(thread: Session) -> dict[str, str]:
    """The key of the request that produced each event, by the event's key."""
    return {event.key: thread.requests[event.api].key for event in thread.events if event.api is not None}


def _fuller(old: Session, new: Session) -> Session | None:
    """Of two records of one conversation that share no key, the one with results. Joining them would say all twice."""
    old_lacks_results, new_lacks_results = "errors" in old.unrecorded, "errors" in new.unrecorded
    if old_lacks_results == new_lacks_results or not old.events or not new.events:
        return None
    if not {event.key for event in old.events}.isdisjoint(event.key for event in new.events):
        return None
    return new if old_lacks_results and not old.edited else old


def without_removed(old: Session, new: Session) -> tuple[list[str], list[PullRequest]]:
    """The commits and PRs of `new` that `old` has too, or that were made by a call that it does not have yet."""
    keys = {event.key for event in old.events}
    made = milestones(event for event in new.events if event.key not in keys)
    commits = [commit for commit in new.commits if commit in old.commits or commit in made]
    return commits, [pr for pr in new.prs if pr in old.prs or pr.url in made]


def copy_content(source: Event, target: Event) -> None:
    """Copy all that a person can edit."""
    target.text, target.chars, target.fields = source.text, source.chars, source.fields
    target.edits, target.images = source.edits, source.images


def _keep_text(old: Event, new: Event) -> None:
    """Give the newer event the older one's text, if that was edited or says more."""
    old_length, new_length = old.chars or len(old.text), new.chars or len(new.text)
    has_shrunk = new.kind == "result" and old_length > _SHRUNK_FACTOR * new_length + _SHRUNK_CHARS
    is_only_cut_now = old.chars is None and new.chars is not None and old_length >= new_length
    if old.edited:
        copy_content(old, new)
        new.edited = True
    elif has_shrunk or is_only_cut_now or (old.text and not new.text):
        new.text, new.chars = old.text, old.chars
    if old.images and any(image.data for image in old.images):
        new.images = old.images
    if old.added is not None and new.added is None:  # the source has lost the result
        new.added, new.removed, new.edits = old.added, old.removed, old.edits
    new.agent = new.agent or old.agent


def blank_deleted(old: Document, new: Session) -> None:
    """Empty the events of `new` that a person deleted from `old`, rows and all. Only their figures come back."""
    if not old.gaps:
        return
    kept = {event.key for event in old.thread.events}
    missing = old.gaps.get("", 0)
    for event in new.events:
        if event.key in kept:
            missing = old.gaps.get(event.key, 0)
        elif missing:
            missing -= 1
            copy_content(Event(event.kind), event)
            event.edited = True


def blank_moved(old: Document, new: Session) -> None:
    """Empty the notes of tasks and jobs that `old` lacks, if a result after them was edited.

    Release 0.1 stored these changes on a later result, so a note would bring back what the edit took out.
    """
    edited = {event.key for event in old.thread.events if event.edited and event.kind == "result"}
    if not edited:
        return
    kept = {event.key for event in old.thread.events}
    last = max((place for place, event in enumerate(new.events) if event.key in edited), default=0)
    for event in new.events[:last]:
        if event.kind == "system" and event.key not in kept and {"tasks", "cron"} & (event.fields or {}).keys():
            event.fields, event.edited = None, True


def _interleave(old: Sequence[T], new: Sequence[T]) -> list[T]:
    """`new`, with each item that only `old` has after the item that it followed there."""
    fresh = {item.key for item in new}
    after: dict[str | None, list[T]] = {}
    previous = None
    for item in old:
        if item.key in fresh:
            previous = item.key
        else:
            after.setdefault(previous, []).append(item)
    merged = after.get(None, [])
    for item in new:
        merged.append(item)
        merged += after.get(item.key, ())
    return merged


def _mark_rewound(events: list[Event], gone: set[str], added: set[str]) -> None:
    """Mark a run of events that have gone from the source as abandoned, if a new prompt took their place."""
    run: list[Event] = []
    for event in events:
        if event.key in gone:
            run.append(event)
            continue
        if event.key in added and event.kind == "prompt" and any(lost.kind == "prompt" for lost in run):
            for lost in run:
                lost.abandoned = True
        run = []


def _merge_header(old: Session, new: Session, *, is_complete: bool = False) -> None:
    """Fill `new`'s header from `old`'s. `is_complete` says that `new` has every event of `old`."""
    new.user, new.project = old.user or new.user, old.project or new.project
    if old.branch and (new.branch is None or new.branch_inferred):
        new.branch, new.branch_inferred = old.branch, old.branch_inferred
    if old.edited:
        for name in (*LABELS, "edited"):
            setattr(new, name, getattr(old, name))
        new.commits, new.prs = without_removed(old, new)
    for name in (
        "title",
        "cwd",
        "depth",
        "worktrees",
        "version",
        "parent",
        "spawn",
        "fork_of",
        "planned_in",
        "setup",
        "context",
    ):
        setattr(new, name, getattr(new, name) or getattr(old, name))
    if not (is_complete and new.started and new.ended):  # else the history may have corrected the times
        moments = [time for time in (old.started, old.ended, new.started, new.ended) if time is not None]
        new.started, new.ended = min(moments, default=None), (old.ended or new.ended) and max(moments)
    new.full |= old.full
    # Prices stay as they were when the session ran. A newer record of the same prices may say more.
    for model, rates in old.rates.items():
        fresh = new.rates.get(model)
        if fresh is None or (fresh.input, fresh.output) != (rates.input, rates.output):
            new.rates = new.rates | {model: rates}
    new.models = list(dict.fromkeys(new.models + old.models))
    new.commits = list(dict.fromkeys(new.commits + old.commits))
    new.prs = totals.distinct_prs(new.prs + old.prs + new.prs)
    new.unrecorded = [name for name in new.unrecorded if name in old.unrecorded or not old.events]

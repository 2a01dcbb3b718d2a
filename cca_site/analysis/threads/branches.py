"""The branches that a session, and each of its requests and events, count under."""

from collections.abc import Iterator

from cca_site.model import Bucket, Event, Session, Summary, Usage


def shown_under(summary: Summary) -> list[str]:
    """The branches that a session counts under: those that it recorded, else the one inferred at export, and then any
    other that one of its subagents worked on."""
    own = summary.branches or [summary.branch or ""]
    return [name for name in dict.fromkeys([*own, *(bucket.branch for bucket in summary.usage)]) if name]


def recorded(summary: Summary) -> list[str]:
    """The branches that a session counts under, without one that was only inferred at export."""
    return [name for name in shown_under(summary) if name != summary.branch or name in summary.branches]


def first_branch(summary: Summary) -> str | None:
    """The branch that takes whatever was recorded without one."""
    if not summary.branches or summary.branch in summary.branches:
        return summary.branch
    return summary.branches[0]


def counted_under(summary: Summary, usage: Bucket | Usage) -> str | None:
    """The branch that was checked out when these requests were made."""
    return usage.branch or first_branch(summary)


def place_events(thread: Session, summary: Summary) -> Iterator[tuple[Event, str | None]]:
    """The events of one of a session's threads, each with the branch that it counts under."""
    listed, first = shown_under(summary), first_branch(summary)
    current = thread.branch
    for event in thread.events:
        current = event.branch or current
        yield event, current if current in listed else first

"""Which sessions an id or a branch stands for."""

import logging
from collections.abc import Iterator
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.actions import parts
from cca_site.analysis.pricing import Prices
from cca_site.library import Library
from cca_site.model import Identity, Session, Summary
from cca_site.support.errors import CcaError
from cca_site.support.lines import line
from cca_site.terminal import words
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_MOST_SESSIONS = 20  # of a branch: its first, which holds the goal, and the latest


class Choice(Struct):
    """What a brief covers."""

    summaries: list[Summary]  # oldest first
    branch: str | None = None
    turns: dict[Identity, list[int]] = {}  # of a session, those that went into the branch; all, if it has no entry

    def sessions(self, library: Library) -> Iterator[Session]:
        for summary in self.summaries:
            session, numbers = library.load(summary), self.turns.get(summary.identity)
            yield _only_turns(summary, session, numbers) if numbers else session


def choose(target: str | None, library: Library, workspace: Workspace) -> Choice:
    """What an id or a branch stands for.

    The default branch holds unrelated work, so it stands for its latest session. No target means the current branch,
    or the latest session if that branch has none.
    """
    on_branch = [summary for summary in library.summaries if target and target in (summary.branch, *summary.branches)]
    if target is not None and not on_branch and library.starting_with(target.strip().lower()):
        return Choice([library.find(target)])
    choice = _of_branch(target, on_branch[::-1], library, workspace)
    if choice.summaries:
        return choice
    if target is not None:
        raise CcaError(f"no session has an id that starts with {target!r}, or such a branch{library.latest_as_hint()}")
    return Choice([library.last()])


def _of_branch(name: str | None, recorded: list[Summary], library: Library, workspace: Workspace) -> Choice:
    """The sessions and turns that the review gives a branch. If git does not know it, those that `recorded` it."""
    from cca_site.review import Changes, Reviewer

    if workspace.project is None:
        return _as_recorded(name, recorded, library)
    changes = Changes(workspace.project.root)
    try:
        change = changes.current() if name is None else changes.of_branch(name)
    except CcaError as error:
        log.debug("git has no change for %s, so the sessions' own records decide: %s", name or "this branch", error)
        return _as_recorded(name, recorded, library)
    if change.branch is None:
        return Choice(recorded[-1:])
    reviewer = Reviewer.of_workspace(workspace, library)
    files = reviewer.code.diff(change)
    members = reviewer.members(change, files)
    members = _first_and_latest([member for member in members if not member.is_mostly_elsewhere] or members)
    if not members:
        return _as_recorded(change.branch, recorded, library)
    shares = reviewer.review_of(change, files, members, Prices(workspace.settings.models)).shares
    turns = {member.identity: share.turns for member, share in zip(members, shares, strict=True)}
    return Choice([member.summary for member in members], change.branch, turns)


def _as_recorded(branch: str | None, recorded: list[Summary], library: Library) -> Choice:
    """The sessions that recorded a branch, each with the turns in which that was checked out."""
    from cca_site.review.contribution import SessionWork

    summaries = _first_and_latest(recorded)
    turns = {one.identity: sorted(SessionWork(one, library.load(one)).turns_on(branch)) for one in summaries}
    return Choice(summaries, branch, turns)


def _first_and_latest(items: list[_T]) -> list[_T]:
    return items[:1] + items[1:][1 - _MOST_SESSIONS :]


def _only_turns(summary: Summary, session: Session, numbers: list[int]) -> Session:
    """The session with the events, subagents, commits and pull requests of some turns."""
    from cca_site.review.contribution import SessionWork

    work = SessionWork(summary, session)
    if len(numbers) == len(work.turns):
        return session
    subagents = [agent for agent in session.subagents if work.turn_of(agent.id, None) in numbers]
    part = replace(session, events=[e for number in numbers for e in work.turns[number].events], subagents=subagents)
    parts.take_commits_and_prs(part, session)
    return part


def describe(summary: Summary, library: Library) -> str:
    """A session on one line."""
    facts = (library.handles[summary.identity], words.day(summary.started), summary.branch, summary.title)
    return line(words.DOT.join(filter(None, facts)))

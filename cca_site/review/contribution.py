"""One session's part in a change. A long session may make several changes, so only some of its turns count."""

import re
from collections.abc import Collection
from functools import cached_property

from cca_site.analysis.actions.verdicts import TestRun, all_test_runs
from cca_site.analysis.pricing import Cost, Prices
from cca_site.analysis.threads import branches, tools, turns
from cca_site.blame.origins import Origins
from cca_site.model import Event, Session, Summary, totals
from cca_site.model.facts import shell
from cca_site.model.facts.checkouts import Checkout
from cca_site.review import objections, writes
from cca_site.review.changes import Change
from cca_site.review.writes import Write

_LINTER = re.compile(r"lint|\b(?:typecheck|tsc|mypy|pyright|ruff|biome|prettier|clippy|rubocop|vet)\b")


class SessionWork:
    """What reviews need of a session, worked out once however many changes it belongs to."""

    def __init__(self, summary: Summary, session: Session) -> None:
        self.summary, self.session = summary, session
        self.checkout = Checkout(session)
        self.writes = writes.of_session(session, self.checkout)
        self.origins = Origins(session)
        self.turns = turns.split(session)
        self._turn_of = {event.key: number for number, turn in enumerate(self.turns) for event in turn.events}
        self._spawned_in = {
            thread.id: self.turn_of(None, self.origins.spawn_of(thread.id)) for thread in session.subagents
        }

    @cached_property
    def test_runs(self) -> list[TestRun]:
        return all_test_runs(self.session, checkout=self.checkout)

    @cached_property
    def review_reports(self) -> list[tuple[Event, Event]]:
        """Each call that asked a subagent for a review, with its result."""
        source, calls = self.session.source, (event for event in self.session.events if event.kind == "call")
        asking = [call for call in calls if tools.kind(source, call.tool) == "spawn" and objections.is_review(call)]
        results = turns.results(self.session) if asking else {}
        return [(call, results[call.key]) for call in asking if call.key in results]

    def answers_linter(self, write: Write) -> bool:
        """Whether the last command before a write, since the last prompt, ran a linter or a type checker."""
        return (write.agent, write.call.key) in self._after_linters

    @cached_property
    def _after_linters(self) -> set[tuple[str | None, str]]:
        found = set()
        for thread in self.session.threads:
            command = ""
            for event in thread.events:
                if event.kind == "prompt":
                    command = ""
                elif event.edits and _LINTER.search(command):
                    found.add((None if thread is self.session else thread.id, event.key))
                elif event.kind == "call":
                    command = shell.command_of(event) or command
        return found

    def turn_of(self, agent: str | None, key: str | None) -> int:
        """The number of the turn in which something happened. All that a subagent does is in the turn that began it."""
        return self._turn_of.get(key or "", 0) if agent is None else self._spawned_in.get(agent, 0)

    def turns_on(self, branch: str | None) -> set[int]:
        """The turns in which a branch was checked out."""
        if branch not in branches.recorded(self.summary):
            return set()
        return {
            self.turn_of(None if thread is self.session else thread.id, event.key)
            for thread in self.session.threads
            for event, name in branches.place_events(thread, self.summary)
            if name == branch
        }


class Contribution:
    """The turns of a session that went into a change.

    A turn that edited files counts if any of its lines are in the change, if it lies between two such turns, or if it
    ran on the change's branch. Any other turn goes with the next one that edited, or else with the last.
    """

    def __init__(self, work: SessionWork, change: Change, traced: Collection[Write]) -> None:
        self.work = work
        edited = {work.turn_of(write.agent, write.call.key) for write in work.writes if write.call.edits}
        kept = {work.turn_of(write.agent, write.call.key) for write in traced}
        started = {number: turn.opener.time or 0 for number, turn in enumerate(work.turns)}
        on_branch = {number for number in work.turns_on(change.branch) if _was_open(change, started.get(number, 0))}
        if kept:
            self.turns = on_branch | _around(set(range(min(kept), max(kept) + 1)), edited | kept, len(work.turns))
        else:
            self.turns = on_branch or self._recorded_turns(change, edited)

    def includes(self, agent: str | None, key: str | None) -> bool:
        return self.work.turn_of(agent, key) in self.turns

    def cost(self, prices: Prices) -> Cost:
        work = self.work
        if len(self.turns) == len(work.turns):
            return prices.cost(work.summary.usage, work.summary.rates)
        requests = [
            request for number, turn in enumerate(work.turns) if number in self.turns for request in turn.requests
        ]
        requests += (
            request for agent in work.session.subagents if self.includes(agent.id, None) for request in agent.requests
        )
        return prices.cost(totals.buckets(requests), work.summary.rates)

    def _recorded_turns(self, change: Change, edited: set[int]) -> set[int]:
        """For a session that only made a commit or opened the pull request: the turns that did, else all."""
        work = self.work
        found = {number for number, turn in enumerate(work.turns) if any(_records(e, change) for e in turn.events)}
        return _around(found, edited | found, len(work.turns)) if found else set(range(len(work.turns)))


def _was_open(change: Change, time: int) -> bool:
    return not time or (change.since or 0) <= time <= (change.closed or time)


def _records(event: Event, change: Change) -> bool:
    """Whether it is the result of a call that made one of the change's commits, or opened its pull request."""
    fields = event.fields if event.kind == "result" and event.fields else {}
    made, opened = fields.get("commit"), fields.get("pr")
    is_commit = isinstance(made, str) and any(commit.hash.startswith(made) for commit in change.commits)
    return is_commit or str(opened).endswith(f"/{change.number}")


def _around(core: set[int], leading: set[int], count: int) -> set[int]:
    """`core`, and each turn that goes with one of its turns: with the next of `leading`, or else with the last."""
    found, leader = set(core), max(leading)
    for number in reversed(range(count)):
        leader = number if number in leading else leader
        if leader in core:
            found.add(number)
    return found

"""The one rule for which sessions belong to a change: they wrote its lines, or recorded a part of it."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from cca_site.analysis.threads import branches
from cca_site.model import Identity, PullRequest, Summary
from cca_site.model.facts.checkouts import USUAL_BRANCHES
from cca_site.review.authorship import ENOUGH_LINES, Authorship, lasting
from cca_site.review.changes import Change
from cca_site.review.footprints import Footprint

HALF = 0.5  # "most of" a change's lines, or of a session's edits, is more than this
_SHORTEST_HASH = 7
_MANY_LINES = 5  # distinctive ones; so many count even if a surer author has them too
_LARGE_PART = 1 / 3  # of a change's lines
_REASONS = {
    "pr": "recorded the pull request",
    "commit": "made one of its commits",
    "branch": "ran on its branch",
    "plan": "made the plan that was carried out",
}


class Member(Struct):
    """A session that belongs to a change."""

    summary: Summary
    reasons: list[str]  # of "lines", "pr", "commit", "branch" and "plan"
    part: float = 0  # of the change's lines, those that it added or removed
    share: float = 0  # of all its own edits, those that are in the change

    @property
    def identity(self) -> Identity:
        return self.summary.identity

    @property
    def why(self) -> str:
        """Such as "wrote most of its lines; ran on its branch"."""
        wrote = "wrote most of its lines" if self.part > HALF else "wrote some of its lines"
        return "; ".join(_REASONS.get(reason, wrote) for reason in self.reasons)

    @property
    def is_mostly_elsewhere(self) -> bool:
        """Whether only its lines tie it to the change, and most of its edits are other work. Sharing it takes a yes."""
        return self.reasons == ["lines"] and self.share <= HALF


class Recorded:
    """Finds sessions by the branches, pull requests and commits that they recorded."""

    def __init__(self, summaries: Iterable[Summary]) -> None:
        self.summaries = {summary.identity: summary for summary in summaries}
        self._by_branch: dict[str, list[Summary]] = {}
        self._by_number: dict[int, list[tuple[PullRequest, Summary]]] = {}
        self._by_commit: dict[str, list[tuple[str, Summary]]] = {}
        for summary in self.summaries.values():
            for branch in branches.recorded(summary):
                self._by_branch.setdefault(branch, []).append(summary)
            for pull in summary.prs:
                self._by_number.setdefault(pull.number, []).append((pull, summary))
            for commit in map(str.lower, summary.commits):
                self._by_commit.setdefault(commit[:_SHORTEST_HASH], []).append((commit, summary))

    def reasons(self, change: Change) -> dict[Identity, list[str]]:
        """What each session that recorded something of the change recorded."""
        matches = {
            "pr": [s for pull, s in self._by_number.get(change.number or 0, ()) if _same_repository(pull, change)],
            "commit": [
                summary
                for commit in change.commits
                for start, summary in self._by_commit.get(commit.hash[:_SHORTEST_HASH], ())
                if commit.hash.startswith(start)
            ],
            "branch": [s for s in self._by_branch.get(change.branch or "", ()) if _overlaps_in_time(s, change)],
        }
        found: dict[Identity, list[str]] = {}
        for reason, summaries in matches.items():
            for identity in dict.fromkeys(summary.identity for summary in summaries):
                found.setdefault(identity, []).append(reason)
        return found


def find(
    change: Change, recorded: Recorded, authorship: Authorship, footprints: Mapping[Identity, Footprint]
) -> list[Member]:
    """The sessions that belong to a change, oldest first."""
    members = {who: Member(recorded.summaries[who], reasons) for who, reasons in recorded.reasons(change).items()}
    written = {who: lines for who, lines in authorship.written.items() if who in recorded.summaries}
    explained: set[int] = set()
    likely_branches: set[str] = set()  # a squash names no branch, so those of its sure authors stand in
    # The surest authors come first, so that another session gains nothing by having a few of the same lines.
    for who in sorted(written, key=lambda who: (who not in members, -len(written[who]), who)):
        lines, summary = written[who], recorded.summaries[who]
        share = len(lines) / len(lines | lasting(footprints[who]))
        own_branches = set(branches.recorded(summary)) - USUAL_BRANCHES
        if who in members or own_branches & likely_branches or _is_author(who, share, explained, authorship):
            member = members.setdefault(who, Member(summary, []))
            member.reasons.insert(0, "lines")
            member.part, member.share = len(lines) / len(authorship.changed), share
            if change.branch is None and len(authorship.telling[who] - explained) >= ENOUGH_LINES:
                likely_branches |= own_branches
            explained |= lines
    if change.branch is None:  # otherwise the branch brings them in
        for who in _planners(members.values(), recorded, footprints):
            members.setdefault(who, Member(recorded.summaries[who], ["plan"]))
    return sorted(members.values(), key=lambda member: (member.summary.started or 0, member.identity))


def _planners(members: Iterable[Member], recorded: Recorded, footprints: Mapping[Identity, Footprint]) -> set[Identity]:
    """The sessions that did nothing but plan what a member then wrote, if most of that is in the change."""
    authors = (member.summary for member in members if member.share > HALF)
    named = {(summary.source, summary.planned_in) for summary in authors if summary.planned_in}
    return {who for who in named if who in recorded.summaries and len(lasting(footprints[who])) < ENOUGH_LINES}


def _is_author(who: Identity, share: float, explained: set[int], authorship: Authorship) -> bool:
    """Whether a session that recorded nothing of a change wrote enough of it."""
    telling, unexplained = authorship.telling[who], authorship.written[who] - explained
    part, is_most_of_its_work = len(unexplained) / len(authorship.changed), share > HALF
    if part >= HALF or len(telling) >= _MANY_LINES:
        return True
    if telling - explained:
        return is_most_of_its_work or len(telling) >= ENOUGH_LINES or part >= _LARGE_PART
    return is_most_of_its_work and max(len(telling), len(unexplained)) >= ENOUGH_LINES


def _same_repository(pull: PullRequest, change: Change) -> bool:
    if not pull.repository or not change.repository:
        return True
    return pull.repository.lower() == change.repository.lower()


def _overlaps_in_time(summary: Summary, change: Change) -> bool:
    """Before `since` and after `closed`, the branch's name stood for other work."""
    before = change.since is not None and summary.ended is not None and summary.ended < change.since
    after = change.closed is not None and summary.started is not None and summary.started > change.closed
    return not (before or after)

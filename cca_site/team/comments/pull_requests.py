"""Pull requests as GitHub lists them, and the change that each stands for."""

import logging
import time
from collections.abc import Iterator
from urllib.parse import urlencode

from msgspec import Struct

from cca_site.review import Change, Changes
from cca_site.review.commits import GitCommit
from cca_site.support import times
from cca_site.support.errors import CcaError
from cca_site.team.github import GitHub

log = logging.getLogger(__name__)


class _Repository(Struct):
    full_name: str = ""


class _End(Struct):
    ref: str
    sha: str = ""
    repo: _Repository | None = None  # None once a fork is deleted


class Pull(Struct):
    """A pull request, in the API's own fields."""

    number: int
    head: _End
    base: _End | None = None
    title: str | None = None
    closed_at: str | None = None
    merged_at: str | None = None


class _Commit(Struct):
    sha: str


class PullRequests:
    """Asks GitHub about one repository's pull requests."""

    def __init__(self, github: GitHub) -> None:
        self._github = github

    def numbered(self, number: int) -> Pull:
        """One pull request, open or closed."""
        return self._github.call(f"pulls/{number}", Pull)

    def open(self, branch: str | None = None) -> list[Pull]:
        """The open ones, the most recently updated first, in case a rate limit cuts the work short."""
        return list(self._listed("open", branch))

    def change(self, pull: Pull, changes: Changes) -> Change:
        """A pull request with its code if git has that. Otherwise GitHub is asked for its commits."""
        repository = (pull.base.repo.full_name if pull.base and pull.base.repo else "") or self._github.repository
        closed = times.parse(pull.closed_at)
        try:
            change = _from_git(pull, changes)
        except CcaError as error:
            log.info("#%s has no diff: %s", pull.number, error)
            latest = closed or int(time.time() * 1000)
            change = Change(commits=[GitCommit(name, [], "", latest, "") for name in self._commits(pull)])
        change.number, change.repository, change.closed = pull.number, repository, closed
        change.title = pull.title or change.title
        # Anyone can give a fork's branch the name of one of ours, such as `main`.
        is_ours = pull.head.repo is not None and pull.head.repo.full_name.lower() == repository.lower()
        change.branch = pull.head.ref if is_ours else None
        return change

    def last_merge(self, pull: Pull) -> int | None:
        """When an earlier pull request from a branch of the same name was merged. Git cannot tell after a squash."""
        key = f"merged-before-{pull.number}"
        merges = self._github.cache.get(key, list[int])
        if merges is None:
            earlier = (other for other in self._listed("closed", pull.head.ref) if other.number < pull.number)
            merges = list(filter(None, (times.parse(other.merged_at) for other in earlier)))
            self._github.cache.put(key, merges)
        return max(merges, default=None)

    def _commits(self, pull: Pull) -> list[str]:
        key = f"commits-{pull.number}"
        commits = self._github.cache.get(key, list[str])
        if not commits or commits[-1] != pull.head.sha:
            commits = [commit.sha for commit in self._github.each(f"pulls/{pull.number}/commits", list[_Commit])]
            self._github.cache.put(key, commits)
        return commits

    def _listed(self, state: str, branch: str | None) -> Iterator[Pull]:
        query = {"state": state, "sort": "updated", "direction": "desc"}
        query |= {"head": f"{self._github.repository.partition('/')[0]}:{branch}"} if branch else {}
        pulls = self._github.each(f"pulls?{urlencode(query)}", list[Pull])
        return (pull for pull in pulls if branch in (None, pull.head.ref))


def _from_git(pull: Pull, changes: Changes) -> Change:
    """A pull request's change, from the local repository.

    An open pull request is compared with the branch that it is to be merged into.
    """
    base = changes.default
    if pull.base and pull.base.ref != changes.default_name:
        base = changes.branches.get(pull.base.ref, base)
    if pull.closed_at is None and pull.head.sha and base:
        try:
            return changes.find(f"{base}..{pull.head.sha}")
        except CcaError as error:  # it may have been pushed to since it was fetched
            log.debug("the head of #%s is not here: %s", pull.number, error)
    return changes.numbered(pull.number)

"""Finds changes in git: a pull request, a branch, a commit or a range."""

import logging
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from cca_site.blame.replay import CLOCK_SLACK
from cca_site.review.commits import GitCommit, brought_by_each, read_log
from cca_site.support import git, times
from cca_site.support.errors import CcaError

log = logging.getLogger(__name__)

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
# Where `git fetch` is told to put pull requests' heads: as GitHub's docs do, or under the host's own names.
_PULL_REF = re.compile(r"refs/(?:remotes/[^/]+/)?(?:pull|pr|merge-requests)/(\d+)(?:/head)?")
_BRANCH_REF = re.compile(r"refs/(?:heads|remotes/origin)/(.+)")
# The messages with which GitHub, Bitbucket, GitLab and git itself merge or squash.
_MERGE_MESSAGES = (
    re.compile(r"Merge pull request #(?P<number>\d+) from [^/\s]+/(?P<branch>\S+)\s*(?P<title>.*)"),
    re.compile(r"Merged in (?P<branch>\S+) \(pull request #(?P<number>\d+)\)\s*(?P<title>.*)"),
    re.compile(r"Merge branch '(?P<branch>[^']+)'.*\s*(?P<title>.*)(?s:.*)See merge request \S*!(?P<number>\d+)"),
    re.compile(r"(?P<title>.*) \(#(?P<number>\d+)\)(?:\n|$)"),
    re.compile(r"Merge branch '(?P<branch>[^']+)'(?: into \S+)?(?:\n|$)"),
)


class Change(Struct, kw_only=True, dict=True):
    """What is reviewed. A field that is None or empty is unknown, and matches no session."""

    base: str | None = None  # the commit that it starts from; None when the code is not at hand
    head: str | None = None  # its last commit
    uncommitted: bool = False  # the working tree counts too
    commits: list[GitCommit] = []  # oldest first
    branch: str | None = None
    number: int | None = None
    repository: str | None = None  # owner/name
    title: str | None = None
    since: int | None = None  # when an earlier change from a branch of this name was merged
    closed: int | None = None  # when it was merged or closed

    @property
    def name(self) -> str:
        """Such as #12, feat/coupons or 1a2b3c4..5d6e7f8."""
        if self.number:
            return f"#{self.number}"
        if self.branch:
            return self.branch
        if self.uncommitted or not (self.base and self.head):
            return "the work in hand"
        return self.head[:7] if len(self.commits) < 2 else f"{self.base[:7]}..{self.head[:7]}"

    @cached_property
    def ended(self) -> int | None:
        """The time by which all its lines had been written; None while that goes on."""
        return None if self.uncommitted else max((commit.time for commit in self.commits), default=self.closed)

    def without_git_text(self) -> "Change":
        """Without its title, and its commits' messages and authors."""
        return replace(self, title=None, commits=[replace(commit, author="", message="") for commit in self.commits])

    def may_hold(self, time: int | None) -> bool:
        """Whether work done at that time can be part of it."""
        return self.ended is None or time is None or time <= self.ended + CLOCK_SLACK


class Changes:
    """The changes of one repository. Git is asked for its branches and merges once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._ranges: dict[tuple[str, str], list[GitCommit]] = {}  # the commits that were read ahead, by base and head

    def find(self, target: str | None = None) -> Change:
        """The change that a person names: NUMBER, BRANCH, COMMIT or BASE..HEAD; by default, the work in hand."""
        if target is None:
            return self.current()
        if ".." in target:
            base, head = re.split(r"\.\.\.?", target, maxsplit=1)
            return self.between(self._commit(base or "HEAD"), self._commit(head or "HEAD"))
        if target in self.branches or any(change.branch == target for change in self.landed):
            return self.of_branch(target)
        if re.fullmatch(r"#\d{1,9}|\d{1,6}", target):  # seven digits or more may be a commit
            return self.numbered(int(target.removeprefix("#")))
        if target.removeprefix("origin/") in self.branches:
            return self.of_branch(target.removeprefix("origin/"), self._commit(target))
        return self.of_commit(target)

    def current(self) -> Change:
        """The checked-out branch with its uncommitted work, against the default branch."""
        name = git.ask(self.root, "symbolic-ref", "--quiet", "--short", "HEAD")
        return replace(self.complete(self._on_branch(name, self._commit("HEAD"))), uncommitted=True)

    def of_branch(self, name: str, head: str | None = None) -> Change:
        """What a branch adds to the default one or, once it is merged, what it added."""
        merged = next((change for change in self.landed if change.branch == name), None)
        head = head or self.branches.get(name)
        if head is not None:
            change = self.complete(self._on_branch(name, head))
            if change.commits or merged is None:
                return change
        if merged is None:
            raise CcaError(f"there is no branch {name}, and no merge names it; if it was squashed, give its number")
        return self.complete(merged)

    def numbered(self, number: int) -> Change:
        """A pull request that was merged, or whose head was fetched."""
        landed = (change for change in self.landed if change.number == number)
        if merged := next(landed, None) or self._merged_elsewhere(number):
            return self.complete(merged)
        if number not in self.pulls:
            raise CcaError(
                f"git does not know pull request #{number}; name its branch, "
                f"or run `git fetch origin pull/{number}/head:refs/pull/{number}/head`{self._shallow_hint()}"
            )
        return replace(self.between(self.default_commit, self.pulls[number]), number=number)

    def of_commit(self, name: str) -> Change:
        """What one commit changed. For a merge, that is all that it brought in."""
        commit = self._commit(name)
        (own,) = read_log(self.root, "--max-count=1", commit)
        if own.parents:
            change = self.between(own.parents[0], own.last_brought)
        elif self._shallow_hint():
            raise CcaError(f"the parent of {commit[:7]} is missing{self._shallow_hint()}")
        else:
            nothing = git.run(self.root, "hash-object", "-t", "tree", "--stdin").decode().strip()
            change = Change(base=nothing, head=commit, commits=[own])
        change.title = change.title or own.subject
        return change

    def between(self, base: str, head: str) -> Change:
        """What `head` adds to `base`, under the name of the pull request or branch that ends there."""
        known = next((change for change in self.landed if change.head == head), None)
        known = known or next((change for change in self.open if change.head == head), Change(head=head))
        change = self.complete(replace(known, base=base))
        is_all_of_it = known.number or known.branch or len(change.commits) == 1
        return change if is_all_of_it else replace(change, title=None)

    def complete(self, change: Change) -> Change:
        """One of `landed` or `open`, with its commits and the one that it forked from."""
        assert change.base and change.head
        commits = self.commits_of(change)
        starts = {parent for commit in commits for parent in commit.parents} - {commit.hash for commit in commits}
        if len(starts) == 1:
            fork: str | None = starts.pop()
        elif starts and starts <= self._places.keys():  # it took in the default branch, and last did so here
            fork = max(starts, key=self._places.__getitem__)
        else:
            fork = git.ask(self.root, "merge-base", change.base, change.head)
        if fork is None:
            raise CcaError(f"{change.base[:7]} and {change.head[:7]} have no commit in common{self._shallow_hint()}")
        return replace(change, base=fork, commits=commits)

    def commits_of(self, change: Change) -> list[GitCommit]:
        """Those that its head has and its base lacks, oldest first."""
        known = self._ranges.get((change.base or "", change.head or ""))
        return known or read_log(self.root, "--reverse", f"{change.base}..{change.head}")

    def read_ahead(self, landed: list[Change]) -> None:
        """Read the commits of some landed changes at once, which is far quicker than for each in turn."""
        oldest = min(self._places[change.base or ""] for change in landed)
        self._ranges |= brought_by_each(self.root, self._line[oldest + 1 :])

    @cached_property
    def exist(self) -> bool:
        """Whether there can be any change, which is quicker to ask than to list them."""
        return git.ask(self.root, "rev-list", "--all", "--min-parents=1", "--max-count=1") is not None

    @cached_property
    def files(self) -> dict[str, str]:
        """The blob of each file on the default branch, by its path; none if git cannot say."""
        try:
            listed = git.run(self.root, "ls-tree", "-r", "-z", self.default_commit).decode(errors="replace")
        except CcaError as error:
            log.debug("no files are listed: %s", error)
            return {}
        rows = (row.partition("\t") for row in listed.split("\0") if row.startswith("100"))  # no links or submodules
        return {path: facts.rpartition(" ")[2] for facts, _, path in rows}

    def former_paths(self, since: int) -> dict[str, list[str]]:
        """The names that files of the default branch have had since a time, and that no file has now."""
        options = ("-z", "--find-renames", "--diff-filter=R", "--name-status", "--format=", "--no-show-signature")
        listed = git.ask(self.root, "log", *options, f"--since={times.iso(since)}", self.default_commit, "--") or ""
        fields = listed.split("\0")
        now = {path: path for path in self.files}  # each name's file today
        for old, new in zip(fields[1::3], fields[2::3], strict=False):
            if new in now:
                now.setdefault(old, now[new])
        found: dict[str, list[str]] = {}
        for old in sorted(now.keys() - self.files.keys()):
            found.setdefault(now[old], []).append(old)
        return found

    @cached_property
    def landed(self) -> list[Change]:
        """All that reached the default branch, newest first: merges, squashes and single commits."""
        found: list[Change] = []
        last_merges: dict[str, int] = {}
        for commit in self._line[1:]:
            change = self._brought_by(commit)
            if change.branch:
                change.since, last_merges[change.branch] = last_merges.get(change.branch), commit.time
            found.append(change)
        return found[::-1]

    @cached_property
    def first(self) -> Change | None:
        """The commit that the default branch began with, complete. A shallow clone does not have it."""
        if self.default is None or self._shallow_hint():
            return None
        commit = self._line[0]
        return replace(self.of_commit(commit.hash), closed=commit.time)

    @cached_property
    def open(self) -> list[Change]:
        """The branches and fetched pull requests that have commits which the default branch lacks."""
        if self.default is None:
            return []
        listed = git.ask(self.root, "for-each-ref", f"--no-merged={self.default}", "--format=%(objectname)") or ""
        ahead, merged = set(listed.split()), {change.number for change in self.landed}
        found = [self._on_branch(name, head) for name, head in self.branches.items() if head in ahead]
        named = {change.number for change in found}
        pulls = ((number, head) for number, head in self.pulls.items() if head in ahead and number not in named)
        found += (Change(base=self.default_commit, head=head, number=number) for number, head in pulls)
        return [change for change in found if change.number is None or change.number not in merged]

    @cached_property
    def default(self) -> str | None:
        """The default branch's ref: the remote's if there is one."""
        for name in _DEFAULT_BRANCHES:
            ref = f"refs/remotes/{name}" if name.startswith("origin/") else f"refs/heads/{name}"
            if ref in self._refs:
                return self._refs[ref][1] or ref
        return None

    @property
    def default_name(self) -> str | None:
        return self.default and _BRANCH_REF.sub(r"\1", self.default)

    @cached_property
    def branches(self) -> dict[str, str]:
        """Each branch's last commit. A local branch stands for the remote one of its name."""
        found = dict(self._named_refs(_BRANCH_REF))
        return {name: commit for name, commit in found.items() if name != "HEAD"}

    @cached_property
    def pulls(self) -> dict[int, str]:
        """The last commit of each pull request that was fetched."""
        return {int(number): commit for number, commit in self._named_refs(_PULL_REF)}

    @cached_property
    def _line(self) -> list[GitCommit]:
        """The default branch's first-parent line, oldest first."""
        return read_log(self.root, "--first-parent", "--reverse", self.default_commit) if self.default else []

    @cached_property
    def _places(self) -> dict[str, int]:
        """The index of each commit in `_line`, by its hash."""
        return {commit.hash: place for place, commit in enumerate(self._line)}

    @cached_property
    def _refs(self) -> dict[str, tuple[str, str]]:
        """Each ref's commit, and the ref that it points to if it is symbolic. Local branches come last."""
        listed = git.run(self.root, "for-each-ref", "--sort=-refname", "--format=%(refname) %(objectname) %(symref)")
        rows = (row.split(" ") for row in listed.decode(errors="replace").split("\n") if row)
        return {ref: (commit, target) for ref, commit, target in rows}

    def _brought_by(self, commit: GitCommit) -> Change:
        """What a merge, a squash or a plain commit added to its branch, under the names that its message gives."""
        named = next(filter(None, (pattern.match(commit.message) for pattern in _MERGE_MESSAGES)), None)
        facts = named.groupdict() if named else {"title": commit.subject}
        change = Change(base=commit.parents[0], head=commit.last_brought, closed=commit.time)
        change.title = facts.get("title") or None
        change.number = int(facts["number"]) if "number" in facts else None
        change.branch = facts.get("branch") if facts.get("branch") != self.default_name else None
        return change

    def _merged_elsewhere(self, number: int) -> Change | None:
        """A pull request that was merged into another branch than the default one."""
        commits = read_log(self.root, "--branches", "--remotes", "--reverse", "--min-parents=1", f"--grep=[#!]{number}")
        return next((change for change in map(self._brought_by, commits) if change.number == number), None)

    def _named_refs(self, pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
        for ref, (commit, _) in self._refs.items():
            if named := pattern.fullmatch(ref):
                yield named[1], commit

    def _on_branch(self, name: str | None, head: str) -> Change:
        """A branch against the default one. The default branch's own name ties no session to a change."""
        change = Change(base=self.default_commit, head=head)
        if name is not None and name != self.default_name:
            change.branch = name
            change.since = next((merged.closed for merged in self.landed if merged.branch == name), None)
            change.number = next((number for number, tip in self.pulls.items() if tip == head), None)
        return change

    @property
    def default_commit(self) -> str:
        if self.default is None:
            raise CcaError(
                f"there is no default branch to compare with; name a range, BASE..HEAD{self._shallow_hint()}"
            )
        return self._refs[self.default][0]

    def _commit(self, name: str) -> str:
        commit = git.ask(self.root, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if commit is None:
            raise CcaError(f"git has no branch or commit named {name}{self._shallow_hint()}")
        return commit

    def _shallow_hint(self) -> str:
        """Raises if git cannot be run here at all, which is then the cause to report."""
        shallow = git.run(self.root, "rev-parse", "--is-shallow-repository").strip() == b"true"
        return " (this clone is shallow; `git fetch --unshallow` completes it)" if shallow else ""

"""Commits as git logs them, and which of them each commit of a branch brought in."""

from heapq import heappop, heappush
from itertools import count
from pathlib import Path

from msgspec import Struct

from cca_site.support import git


class GitCommit(Struct, gc=False):
    hash: str
    parents: list[str]
    author: str
    time: int  # when it was committed
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def last_brought(self) -> str:
        """The last commit that it brought to its branch: for a merge, its second parent; otherwise itself."""
        return self.parents[1] if len(self.parents) > 1 else self.hash


def read_log(root: Path, *arguments: str) -> list[GitCommit]:
    """The commits that `git log` lists for some arguments."""
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%P%n%an%n%ct%n%B")
    records = git.run(root, "log", *options, *arguments, "--").decode(errors="replace").split("\0")
    rows = (record.split("\n", 4) for record in records if record)
    return [
        GitCommit(name, parents.split(), author, int(time) * 1000, message.strip())
        for name, parents, author, time, message in rows
    ]


def brought_by_each(root: Path, line: list[GitCommit]) -> dict[tuple[str, str], list[GitCommit]]:
    """What `git log --reverse BASE..HEAD` lists for each commit of a first-parent line, with one call of git in all.

    `line` is oldest first. A commit's base is its first parent, and its head the last commit that it brought.
    """
    left = {commit.hash: commit for commit in read_log(root, f"{line[0].parents[0]}..{line[-1].hash}")}
    found = {}
    for commit in line:
        found[commit.parents[0], commit.last_brought] = _take(left, commit.last_brought)[::-1]
        _take(left, commit.hash)
    return found


def _take(commits: dict[str, GitCommit], head: str) -> list[GitCommit]:
    """Remove a commit and its ancestors, and return them in git's order: the newest of those reached so far is next."""
    taken: list[GitCommit] = []
    reached: list[tuple[int, int, GitCommit]] = []
    names, order = [head], count()
    while True:
        for commit in filter(None, [commits.pop(name, None) for name in names]):
            heappush(reached, (-commit.time, next(order), commit))
        if not reached:
            return taken
        taken.append(heappop(reached)[2])
        names = taken[-1].parents

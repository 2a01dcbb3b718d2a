"""What a session left in git. It shows whose the session is once its folder is gone."""

import logging
import re
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from cca_site.sources import registry
from cca_site.sources.base import Candidate
from cca_site.support import identity
from cca_site.support.errors import CcaError
from cca_site.support.project import Project

# Lengths of a commit's hash, in digits.
_SHORTEST = 7
_UNIQUE = 12  # a shorter one may fit a commit by chance, so its subject must fit too
_ASKED = 20  # asked for a whole hash that it lacks, a partial clone would go to its remote
_HASH = re.compile(rf"[0-9a-f]{{{_SHORTEST},64}}")
_COMMON_BRANCHES = ("main", "master", "trunk", "dev", "develop", "HEAD")

log = logging.getLogger(__name__)


class RecordedCommit(NamedTuple):
    """A commit that a session named. Its hash may be shortened."""

    hash: str
    subject: int | None = None  # a checksum, so that the cache holds no text


class Traces(Struct):
    """The commits and the branch of one session, which a repository may have too."""

    commits: list[RecordedCommit] = []
    branch: str | None = None  # only if the session's folder is named after it and after the project


def starting_commit(candidate: Candidate) -> Traces | None:
    """What the client recorded with the session's folder, which costs no further reading."""
    return (
        Traces([RecordedCommit(candidate.commit)]) if candidate.commit and _HASH.fullmatch(candidate.commit) else None
    )


def read(source: str, candidate: Candidate, project_name: str) -> Traces:
    """Read a whole session for the commits that it made, and its branch."""
    try:
        session = registry.load(source).read(candidate)
    except CcaError as error:  # most likely another project's, and so not ours to complain about
        log.debug("%s", error)
        return Traces()
    if session is None:
        return Traces()
    facts = (event.fields for thread in session.threads for event in thread.events if event.fields)
    made = (fields for fields in facts if _HASH.fullmatch(str(fields.get("commit"))))
    commits = [RecordedCommit(str(fields["commit"]), _checksum(str(fields.get("subject") or ""))) for fields in made]
    is_named = session.branch and _is_named_after(session.cwd or "", project_name, session.branch)
    return Traces(commits, session.branch if is_named else None)


class TraceFinder:
    """Looks for some sessions' traces in a project."""

    def __init__(self, project: Project, wanted: list[Traces]) -> None:
        self._project = project
        self._commits: dict[str, list[RecordedCommit]] = {}  # by the start of the hash
        asked = "".join({f"{commit.hash[:_ASKED]}\n" for traces in wanted for commit in traces.commits})
        command = ("rev-list", "--no-walk", "--ignore-missing", "--pretty=oneline", "--stdin")
        for line in identity.ask_git(project, *command, stdin=asked) if asked else ():
            name, _, subject = line.partition(" ")
            self._commits.setdefault(name[:_SHORTEST], []).append(RecordedCommit(name, _checksum(subject)))

    def find(self, traces: Traces) -> str | None:
        """The first of them that the repository has, in words."""
        for commit in traces.commits:
            if any(_is_same(commit, ours) for ours in self._commits.get(commit.hash[:_SHORTEST], ())):
                return f"commit {commit.hash[:_SHORTEST]}"
        if traces.branch and traces.branch in self._branches:
            return f"branch {traces.branch}, which its folder is named after"
        return None

    @cached_property
    def _branches(self) -> set[str]:
        refs = identity.ask_git(self._project, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        return {re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref) for ref in refs}


def _is_named_after(folder: str, project_name: str, branch: str) -> bool:
    """Whether a folder is named after a project and a branch.

    `shop-tax`, `shop.fix-tax` and `shop-worktrees/fix/tax` are all named after `shop` and `fix/tax`.
    """
    if branch in _COMMON_BRANCHES:
        return False
    *groups, last = map(re.escape, branch.split("/"))
    prefix = "".join(f"{group}[-_/]" for group in groups)
    pattern = rf"/{re.escape(project_name)}[-_./]+(?:(?:worktrees?|trees|wt)[-_/])?(?:{prefix})?{last}(?:/|$)"
    return re.search(pattern, folder.replace("\\", "/")) is not None


def _is_same(recorded: RecordedCommit, ours: RecordedCommit) -> bool:
    is_certain = len(recorded.hash) >= _UNIQUE or recorded.subject == ours.subject
    return is_certain and ours.hash.startswith(recorded.hash)


def _checksum(subject: str) -> int:
    return crc32(subject.strip().encode(errors="replace"))

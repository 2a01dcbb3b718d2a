"""Joins a repository's changes to an archive's sessions."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache, partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.pricing import Prices
from cca_site.blame.repository import WorkingTree
from cca_site.export import patterns
from cca_site.library import Library
from cca_site.model import Identity, Session, Summary
from cca_site.review import authorship, diff, footprints, members, report
from cca_site.review.authorship import ChangedLines
from cca_site.review.changes import Change
from cca_site.review.contents import FileReader
from cca_site.review.contribution import SessionWork
from cca_site.review.diff import FileDiff
from cca_site.review.footprints import Footprint, LineIndex
from cca_site.review.members import Member, Recorded
from cca_site.review.result import Review
from cca_site.workspace import Workspace

_SESSIONS_KEPT = 16  # in memory; changes that follow each other often share sessions


class Sessions(Struct):
    """The sessions that changes are matched with: a local archive's, or those on a team's branch."""

    summaries: list[Summary]
    footprints: Mapping[Identity, Footprint]
    load: Callable[[Summary], Session]

    @classmethod
    def of_library(cls, library: Library, root: Path) -> "Sessions":
        """Those that are of the repository at `root`."""
        summaries, found = own_sessions(root, library.summaries), footprints.of_library(library)
        return cls(summaries, {s.identity: found[s.identity] for s in summaries}, library.load)


def own_sessions(root: Path, summaries: list[Summary]) -> list[Summary]:
    """The sessions of the repository at `root`. An archive may hold several projects, each with its own #12."""
    if len({summary.project for summary in summaries}) < 2:
        return summaries
    clones = WorkingTree(root / ".git", root).own(summaries, summaries)
    return [summary for summary in summaries if (summary.user, summary.project) in clones]


class Code(Struct):
    """Where diffs come from."""

    root: Path  # the top of a working tree
    redact: Callable[[str], str]
    excluded: Collection[str] = ()  # folders that are no part of the code, such as a committed archive

    @classmethod
    def of_workspace(cls, workspace: Workspace) -> "Code":
        root, archive = workspace.require_project().root, workspace.archive
        excluded = [archive.relative_to(root).as_posix()] if root in archive.parents else []
        return cls(root, patterns.redactor(workspace).text, excluded)

    def diff(self, change: Change) -> list[FileDiff]:
        """A change's files; none if its commits are unknown."""
        if change.base is None:
            return []
        head = None if change.uncommitted else change.head
        return diff.read(self.root, change.base, head, self.redact, self.excluded)

    def redacted(self, change: Change) -> Change:
        """A change as it may be shown."""
        redact = self.redact
        commits = [replace(own, author=redact(own.author), message=redact(own.message)) for own in change.commits]
        title, branch = (text and redact(text) for text in (change.title, change.branch))
        return replace(change, title=title, branch=branch, commits=commits)

    def read(self, commit: str, paths: Collection[str]) -> dict[str, str]:
        """The text of those of the paths that are files in a commit."""
        with FileReader(self.root) as reader:
            return reader.read(commit, paths)


class Reviewer:
    """Answers for any number of changes. `members` is cheap, since it loads no session."""

    def __init__(self, sessions: Sessions, code: Code) -> None:
        self.sessions, self.code = sessions, code
        self._recorded = Recorded(sessions.summaries)
        self._work = lru_cache(_SESSIONS_KEPT)(self._load)

    @classmethod
    def of_workspace(cls, workspace: Workspace, library: Library) -> "Reviewer":
        """For a workspace's repository, and the sessions of a library."""
        code = Code.of_workspace(workspace)
        return cls(Sessions.of_library(library, code.root), code)

    @cached_property
    def index(self) -> LineIndex:
        return LineIndex(self.sessions.footprints)

    def members(self, change: Change, files: list[FileDiff] | None = None) -> list[Member]:
        """The sessions that belong to a change, oldest first. A caller that has its `files` can pass them."""
        lines = ChangedLines.of_diff(self.code.diff(change) if files is None else files)
        with FileReader(self.code.root) as reader:
            return self.members_by_lines(change, lines, reader)

    def members_by_lines(self, change: Change, lines: ChangedLines, reader: FileReader) -> list[Member]:
        """The same, for a caller that has the lines of its diff."""
        measured = authorship.measure(change, lines, self.index, partial(reader.read, change.base or ""))
        return members.find(change, self._recorded, measured, self.sessions.footprints)

    def review(self, change: Change, prices: Prices) -> Review:
        files = self.code.diff(change)
        return self.review_of(change, files, self.members(change, files), prices)

    def review_of(self, change: Change, files: list[FileDiff], found: list[Member], prices: Prices) -> Review:
        """The review of a change whose diff and sessions are already known."""
        works = [self._work(member.identity) for member in found]
        return report.make(self.code.redacted(change), files, found, works, prices)

    def _load(self, identity: Identity) -> SessionWork:
        summary = self._recorded.summaries[identity]
        return SessionWork(summary, self.sessions.load(summary))

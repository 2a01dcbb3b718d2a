"""The sessions that the reading commands see: the histories and the archive together, each session once.

What the archive lacks is exported into a private cache first, so every command reads one format, redacted, with hand
edits and tombstones honoured.

Other packages import only: transcripts.
"""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cca_site.analysis.lists.rows import newest_first
from cca_site.archive import paths
from cca_site.archive.store import Archive, Stored, unique
from cca_site.model import Identity, Session, Summary
from cca_site.sources import registry
from cca_site.support import cache
from cca_site.support.errors import CcaError
from cca_site.support.text import short_path
from cca_site.workspace import Workspace

if TYPE_CHECKING:
    from cca_site.export.options import Options
    from cca_site.export.projects.finder import Found
    from cca_site.sources.base import Candidate
    from cca_site.support.pool import Progress

CANDIDATES_SHOWN = 10  # sessions that the error about an ambiguous id lists
_LATEST_SHOWN = 5


class Library:
    """Lists, finds and loads sessions. Make one with `of_archive` or `of_workspace`."""

    def __init__(self, archive: Archive, listing: list[Stored], forgotten: set[Identity]) -> None:
        self.archive = archive
        self.errors: list[str] = []  # what could not be read
        self.found: Found = {}  # the sessions that a history still holds
        self._files: dict[Identity, tuple[Archive, Stored]] = {}
        self._summaries: dict[Identity, Summary] = {}
        self._reopen: Callable[[], Library] | None = None
        self.forgotten = forgotten
        self._add(archive, listing)
        self._archived = {identity: stored for identity, (_, stored) in self._files.items()}

    @classmethod
    def of_archive(cls, root: Path) -> "Library":
        """The sessions of one archive, without a look at any history."""
        if not root.is_dir():
            raise CcaError(f"there is no archive at {short_path(root)}")
        archive = Archive(root)
        return cls(archive, archive.listing(), archive.forgotten())

    @classmethod
    def of_workspace(cls, workspace: Workspace, options: "Options", progress: "Progress | None" = None) -> "Library":
        """The workspace's archive, and the histories of its project (of all, outside a repository)."""
        return cache.retry_if_cleared(workspace.archive, lambda: cls._with_preview(workspace, options, progress))

    @classmethod
    def _with_preview(cls, workspace: Workspace, options: "Options", progress: "Progress | None") -> "Library":
        from cca_site.export.preview import Preview

        preview = Preview(workspace, options, progress)
        library = cls(preview.transaction.archive, preview.transaction.listing, preview.transaction.hidden)
        if preview.transaction.archive.root != workspace.archive:  # wiped, and read from the safety copy
            library._archived = {}
        library._add(preview.cache, preview.listing)
        library.errors += preview.report.failures
        library.found = preview.found
        library._reopen = partial(cls.of_workspace, workspace, options)  # unlike a lambda, it pickles
        return library

    @classmethod
    def as_last_seen(cls, workspace: Workspace) -> "Library":
        """What `of_workspace` last found, without a look at any history."""
        from cca_site.export.preview import cache_folder

        archive = Archive(workspace.archive)
        cached = Archive(cache_folder(workspace, workspace.project is None) / "sessions")
        library = cls(archive, archive.listing(), archive.forgotten())
        library._add(cached, cached.listing())
        return library

    def origin(self, summary: Summary) -> "Candidate | None":
        """Where its agent's history holds it, if it still does."""
        return max(self.found.get(summary.identity, ()), key=lambda found: found.size, default=None)

    def archived_file(self, summary: Summary) -> Path | None:
        """Its file in the archive, if it has been exported."""
        stored = self._archived.get(summary.identity)
        return None if stored is None else self.archive.root / stored.path

    def file(self, summary: Summary) -> str:
        """Its file in the agent's history, else in the archive."""
        origin, (archive, stored) = self.origin(summary), self.location(summary)
        return origin.path if origin else str(self.archived_file(summary) or archive.root / stored.path)

    @cached_property
    def summaries(self) -> list[Summary]:
        """Every session, newest first. A command may narrow this list."""
        return newest_first(self._summaries.values())

    def is_archived(self, summary: Summary) -> bool:
        """Whether it has been exported, and so has a page."""
        return summary.identity in self._archived

    @staticmethod
    def short_id(summary: Summary) -> str:
        """The id that ends its file's name, which `find` accepts."""
        return paths.short_id(registry.tag(summary.source), summary.id)

    @cached_property
    def handles(self) -> dict[Identity, str]:
        """For each session, the id to show: its short id, or more where that is shared."""
        short = {identity: self.short_id(summary) for identity, summary in self._summaries.items()}
        shorts, ids = Counter(short.values()), Counter(id for _, id in short)
        long = {(source, id): id if ids[id] == 1 else f"{source}:{id}" for source, id in short}
        return {identity: name if shorts[name] == 1 else long[identity] for identity, name in short.items()}

    def stamp(self, summary: Summary) -> str:
        """Text that changes whenever the session does."""
        return self._files[summary.identity][1].stamp

    def location(self, summary: Summary) -> tuple[Archive, Stored]:
        """Where its newest copy is, for a worker process to load."""
        return self._files[summary.identity]

    def stored(self) -> dict[Identity, Stored]:
        """The files of every session, also of those that were filtered out of `summaries`."""
        return {identity: stored for identity, (_, stored) in self._files.items()}

    def starting_with(self, prefix: str) -> list[Summary]:
        """The sessions whose id or short id starts with this lower-case text."""
        return [summary for summary in self.summaries if prefix and _answers_to(summary, prefix)]

    def load(self, summary: Summary) -> Session:
        """The whole session. If another cca has cleared the cache that held it, the histories are read again."""
        archive, stored = self.location(summary)
        if self._reopen and archive is not self.archive and not archive.root.is_dir():
            self._files |= self._reopen()._files
            archive, stored = self.location(summary)
        return archive.load(stored.path)

    def find(self, text: str) -> Summary:
        """The session with this id, or the only one whose id or short id starts with it."""
        wanted = text.strip().lower()
        matches = [summary for summary in self.summaries if summary.id.lower() == wanted]
        matches = matches or self.starting_with(wanted)
        matches = [summary for summary in matches if self.short_id(summary) == wanted] or matches
        if not matches:
            raise CcaError(
                f"no session has an id that starts with {text!r}; `cca list` shows them, "
                f"and --all-projects looks in other projects too{self.latest_as_hint()}"
            )
        if len(matches) > 1:
            raise CcaError(f"{text!r} fits {len(matches)} sessions:\n{_candidates(matches, CANDIDATES_SHOWN)}")
        return matches[0]

    def latest_as_hint(self) -> str:
        """The end of an error about an unknown id."""
        return f". The latest are:\n{_candidates(self.summaries, _LATEST_SHOWN)}" if self.summaries else ""

    def last(self) -> Summary:
        """The session that was active most recently."""
        if not self.summaries:
            raise CcaError("there are no sessions; `cca doctor` says where cca looked")
        return max(self.summaries, key=lambda summary: summary.ended or summary.started or 0)

    def _add(self, archive: Archive, listing: list[Stored]) -> None:
        by_path = {stored.path: stored for stored in listing}
        for summary in unique(archive.index(listing), self.forgotten) if listing else ():
            identity = summary.identity
            self._files[identity] = (archive, by_path[summary.path or ""])
            self._summaries[identity] = summary
        self.errors += archive.errors


def _candidates(summaries: list[Summary], most: int) -> str:
    lines = [f"  {one.source}:{one.id}  {' '.join((one.title or '').split())}" for one in summaries[:most]]
    if len(summaries) > most:
        lines.append(f"  and {len(summaries) - most:,} more")
    return "\n".join(lines)


def _answers_to(summary: Summary, prefix: str) -> bool:
    short = (summary.path or "").removesuffix(".md").rpartition("-")[2]
    names = (
        (f"{summary.source}:{summary.id}", summary.id)
        if ":" in prefix
        else (summary.id, short, Library.short_id(summary))
    )
    return any(name.lower().startswith(prefix) for name in names)

"""Finds each session's files from their names, without reading the transcripts."""

import os
from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from cca_site.sources.base import Candidate, Search
from cca_site.sources.claude import cowork
from cca_site.support.errors import CcaError, describe
from cca_site.support.files import entries, narrow, stamp

SIDE_CALLS = "calls.jsonl.record"
MAX_DEPTH = 8  # of folders under `subagents`


class Files(Struct):
    """What one session left on disk. A session that moved to another folder can have parts in both."""

    transcripts: list[str] = []
    agents: list[str] = []
    metas: list[str] = []
    side_calls: list[str] = []
    folders: list[str] = []  # named after the session
    filed_under: list[str] = []  # the names of the project folders that hold a transcript, links included


class Listing:
    """Collects the files of each session while folders are listed."""

    def __init__(self, failures: list[str]) -> None:
        self.failures = failures
        self.files: dict[str, Files] = defaultdict(Files)
        self.stats: dict[str, list[os.stat_result]] = defaultdict(list)

    def entries(self, folder: str | Path) -> list[os.DirEntry[str]]:
        """A folder's entries. One that cannot be listed is reported as a failure."""
        try:
            return entries(folder)
        except OSError as error:
            self.failures.append(describe(error))
            return []

    def add_project(self, found: list[os.DirEntry[str]]) -> None:
        """Add the entries of one project's history folder."""
        project = os.path.basename(os.path.dirname(found[0].path)) if found else ""
        for entry in found:
            name = entry.name
            if not name.endswith(".jsonl"):
                if name != "memory" and entry.is_dir():
                    self.files[name].folders.append(entry.path)
                    self._add_agents(name, entry.path + os.sep + "subagents", 0)
            elif name.startswith("agent-"):
                if session := self._parent_of(entry.path):
                    self._add(session, self.files[session].agents, entry)
            elif name != "history.jsonl":
                session = name.removesuffix(".jsonl")
                self.files[session].filed_under.append(project)
                self._add(session, self.files[session].transcripts, entry)

    def candidates(self) -> list[Candidate]:
        """A candidate for each session that has a transcript or a subagent."""
        found = []
        for session, files in self.files.items():
            paths, stats = files.transcripts or files.agents, self.stats[session]
            if paths:
                size = sum([stat.st_size for stat in stats])
                found.append(Candidate(session, paths[0], stamp(*stats), size, None, files))
        return found

    def _add_agents(self, session: str, folder: str, depth: int) -> None:
        files = self.files[session]
        for entry in self.entries(folder):
            name = entry.name
            if name.startswith("agent-") and name.endswith(".jsonl"):
                self._add(session, files.agents, entry)
            elif name.endswith(".meta.json"):
                self._add(session, files.metas, entry)
            elif name == SIDE_CALLS:
                self._add(session, files.side_calls, entry)
            elif depth < MAX_DEPTH and entry.is_dir(follow_symlinks=False):
                self._add_agents(session, entry.path, depth + 1)

    def _add(self, session: str, paths: list[str], entry: os.DirEntry[str]) -> None:
        try:
            if entry.is_file() and not _is_among(entry, paths):
                self.stats[session].append(entry.stat())
                paths.append(entry.path)
        except FileNotFoundError:
            pass  # the client has just cleaned it up
        except OSError as error:
            self.failures.append(describe(error))

    def _parent_of(self, path: str) -> str | None:
        """The id of the session that a subagent's file belongs to.

        Releases 2.0.28 to 2.0.55 put subagents beside the sessions, and only their records name the parent.
        """
        from cca_site.sources.claude.records import read_head

        try:
            return read_head(path).first.session_id if os.path.isfile(path) else None
        except (OSError, CcaError) as error:
            self.failures.append(describe(error))
            return None


def discover(root: Path, search: Search) -> list[Candidate]:
    """List the sessions under `root`.

    `root` is the client's folder, its `projects`, one project's folder, one transcript, or Cowork's tasks.
    """
    listing = Listing(search.failures)
    if root.is_file():
        listing.add_project([entry for entry in listing.entries(root.parent) if _may_belong(entry.name, root)])
        return [candidate for candidate in listing.candidates() if candidate.id == root.stem]
    root = narrow(root, ".claude/projects", "projects", cowork.FOLDER)
    tasks = [] if root.name == "projects" else cowork.histories(root)
    for history in tasks or [root]:
        top = listing.entries(history)
        if history.name != "projects" and any(entry.name.endswith(".jsonl") for entry in top):
            listing.add_project(top)
        else:
            for entry in top:
                listing.add_project(listing.entries(entry.path))
    return listing.candidates()


def _is_among(entry: os.DirEntry[str], paths: list[str]) -> bool:
    """Whether the same file was already reached by another path, through a linked folder."""
    return any(os.path.samefile(path, entry.path) for path in paths if path.endswith(entry.name))


def _may_belong(name: str, transcript: Path) -> bool:
    return name in (transcript.name, transcript.stem) or name.startswith("agent-")

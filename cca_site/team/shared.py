"""Reads the team's archive as it was pushed. Its paths, modes and sizes are not trusted: any pusher chose them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field

from cca_site.archive.codec import reader as markdown
from cca_site.archive.store import MAX_FILE, MAX_TOMBSTONE, OWN, TOMBSTONES, Archive, parse_tombstone, unique
from cca_site.export.storage import first_run
from cca_site.model import Identity, Summary
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.support.files import entries
from cca_site.support.jsonl import BAD_JSON
from cca_site.team import authors, copies, remotes
from cca_site.team.authors import Authors
from cca_site.team.copies import MAIN, Copy
from cca_site.team.mirror import Blob, BlobReader, Mirror
from cca_site.workspace import Workspace
from cca_site.workspace.settings import Team

log = logging.getLogger(__name__)


MARK = f"{OWN}/team"  # tells an archive branch from one that holds code
MAX_AUTHOR = 4 << 20  # bytes, or 300,000 sessions


class Shared(Struct):
    """One session on the archive branch."""

    summary: Summary
    blobs: dict[str, Blob]  # by the names of a Copy

    @property
    def ids(self) -> dict[str, str]:
        return {name: blob.id for name, blob in self.blobs.items()}

    def read(self, reader: BlobReader) -> Copy:
        """The content of its files."""
        return {name: reader.read(blob) for name, blob in self.blobs.items()}


class Snapshot(Struct):
    """What one commit of the archive branch holds."""

    commit: str | None = None  # None before the first push
    files: dict[str, Blob] = {}
    sessions: dict[Identity, Shared] = {}
    holders: dict[Identity, list[Shared]] = {}  # every file that holds a session, forgotten or doubled too
    forgotten: set[Identity] = set()
    authors: Authors = field(default_factory=Authors)
    problems: list[str] = []


def team_of(workspace: Workspace) -> Team:
    """The team's settings. Raises CcaError if there are none."""
    workspace.require_project()
    if workspace.settings.team is None:
        raise CcaError(
            "no team is set up in this branch's mkdocs.yml. If the default branch has one, merge that branch. "
            "Otherwise `cca init` chooses where sessions are shared, and who may read them"
        )
    return workspace.settings.team


@contextmanager
def connect(workspace: Workspace) -> Iterator[Mirror]:
    """Open and lock the mirror of the team's archive branch."""
    team = team_of(workspace)
    root = workspace.project.root if workspace.project else workspace.root
    mirror = Mirror(root, remotes.resolve(root, team.remote), team.branch)
    with mirror.hold():
        yield mirror


def look(mirror: Mirror, team: Team, commit: str | None) -> Snapshot:
    """What a fetched commit holds."""
    snapshot = Snapshot(commit)
    if commit is None:
        return snapshot
    snapshot.files = {blob.path: blob for blob in mirror.files(commit)}
    if MARK not in snapshot.files:
        raise CcaError(
            f"the branch {team.branch} of {mirror.remote} is not an archive; name another with `cca init --branch`"
        )
    cache = Cache(mirror.folder)
    before = cache.get("cca-index", dict[str, Summary | None]) or {}
    index: dict[str, Summary | None] = {}
    with mirror.reading() as reader:
        snapshot.forgotten = _tombstones(snapshot, reader)
        for path, blob in snapshot.files.items():
            if path.startswith(authors.FOLDER) and blob.size <= MAX_AUTHOR:
                snapshot.authors.add(path, reader.read(blob))
        for path, blobs in _group(snapshot).items():
            main, sizes = blobs[MAIN], [blob.size for blob in blobs.values()]
            try:
                if max(sizes) > team.max_file_mb << 20 or sum(sizes) > MAX_FILE:
                    raise CcaError(f"it is past the limit of {team.max_file_mb} MB a file, or 1 GB a session")
                if main.id not in index:
                    index[main.id] = before[main.id] if main.id in before else markdown.summary(reader.read(main), "")
            except CcaError as error:
                snapshot.problems.append(f"{path.encode(errors='replace').decode()}: {error}")
            else:
                if (summary := index[main.id]) and summary.role is None:
                    snapshot.holders.setdefault(summary.identity, []).append(Shared(summary, blobs))
    if index.keys() != before.keys():
        cache.put("cca-index", index)
    for best in unique((held.summary for same in snapshot.holders.values() for held in same), snapshot.forgotten):
        identity = best.identity
        snapshot.sessions[identity] = next(held for held in snapshot.holders[identity] if held.summary is best)
    return snapshot


def checkout(workspace: Workspace, folder: Path) -> Snapshot:
    """Write exactly what has been pushed into a new or empty folder, as an archive."""
    if entries(folder):
        raise CcaError(f"{folder} is not empty")
    archive, taken = Archive(folder), set()
    with connect(workspace) as mirror:
        snapshot = look(mirror, team_of(workspace), mirror.fetch())
        first_run.write_own_files(archive)
        with mirror.reading() as reader:
            for session in snapshot.sessions.values():
                first, second = copies.places(session.summary)
                path = second if first in taken else first
                taken.add(path)
                for file, data in copies.at(path, session.read(reader)).items():
                    archive.write(file, data)
    return snapshot


def _group(snapshot: Snapshot) -> dict[str, dict[str, Blob]]:
    """The files that may be sessions, each with its subagents'."""
    found: dict[str, dict[str, Blob]] = {}
    for path, blob in snapshot.files.items():
        folder, _, name = path.rpartition("/")
        session = folder.removesuffix("-subagents") + ".md"
        if folder.endswith("-subagents") and session in snapshot.files:
            if copies.AGENT_FILE.fullmatch(name):
                found.setdefault(session, {})[name] = blob
        elif name.endswith(".md") and not path.startswith("."):
            found.setdefault(path, {})[MAIN] = blob
    return {path: blobs for path, blobs in found.items() if MAIN in blobs}


def _tombstones(snapshot: Snapshot, reader: BlobReader) -> set[Identity]:
    found = set()
    for path, blob in snapshot.files.items():
        if path.startswith(f"{TOMBSTONES}/") and blob.size <= MAX_TOMBSTONE:
            try:
                found.add(parse_tombstone(reader.read(blob)))
            except BAD_JSON as error:
                log.debug("tombstone %s not read: %s", path, error)
    return found

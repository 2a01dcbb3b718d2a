"""The sessions that a comment may speak of: those on the team's branch, read without pulling them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.lists.ages import older_than
from cca_site.archive.store import subagent_names
from cca_site.export import patterns
from cca_site.export.options import Options
from cca_site.library import Library
from cca_site.model import Identity, Session, Summary
from cca_site.model.revision import revise
from cca_site.model.urls import slug
from cca_site.review import Sessions, footprints, writes
from cca_site.review.footprints import Footprint
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.team import copies, shared
from cca_site.team.mirror import BlobReader
from cca_site.team.shared import Shared, Snapshot
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)


class Published(Struct):
    """The sessions that a comment may draw on."""

    sessions: Sessions  # those that have a page
    stamps: dict[Identity, str]  # of every shared session; each differs whenever its files do


@contextmanager
def read(workspace: Workspace, commit: str | None = None) -> Iterator[Published]:
    """The sessions that were pushed, as of `commit`. With no team, they are the local ones."""
    team = workspace.settings.team
    if team is None:
        library = Library.of_workspace(workspace, Options())
        yield Published(_with_pages(workspace, Sessions.of_library(library, workspace.require_project().root)), {})
        return
    with shared.connect(workspace) as mirror:
        snapshot = shared.look(mirror, team, mirror.fetch(commit))
        with mirror.reading() as reader:
            branch = _Branch(workspace, snapshot, reader)
            sessions = Sessions(branch.summaries(), branch.footprints(Cache(mirror.folder)), branch.load)
            yield Published(_with_pages(workspace, sessions), branch.stamps)


class _Branch:
    """Reads sessions as a pull would leave them: without forgotten subagents, and with the team's patterns applied."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, reader: BlobReader) -> None:
        self._reader, self._redactor = reader, patterns.redactor(workspace)
        self._sessions: dict[Identity, Shared] = {}
        for identity, held in snapshot.sessions.items():
            forgotten = subagent_names(identity, snapshot.forgotten)
            blobs = {name: blob for name, blob in held.blobs.items() if name not in forgotten}
            self._sessions[identity] = Shared(held.summary, blobs)
        self.stamps = {identity: slug(*sorted(held.ids.values())) for identity, held in self._sessions.items()}

    def summaries(self) -> list[Summary]:
        stored = (held.summary for held in self._sessions.values())
        return [replace(summary, title=summary.title and self._redactor.text(summary.title)) for summary in stored]

    def load(self, summary: Summary) -> Session:
        session = copies.session(self._sessions[summary.identity].read(self._reader))
        if self._redactor.settings.patterns:
            self._redactor.session(session)
        return revise(session)

    def footprints(self, cache: Cache) -> dict[Identity, Footprint]:
        """Every session's footprint. They are cached by git's ids of its files, so only new ones are read."""
        before = cache.get("cca-footprints", dict[str, Footprint]) or {}
        now = {stamp: before[stamp] if stamp in before else self._footprint(who) for who, stamp in self.stamps.items()}
        if now.keys() != before.keys():
            cache.put("cca-footprints", now)
        return {identity: now[stamp] for identity, stamp in self.stamps.items()}

    def _footprint(self, identity: Identity) -> Footprint:
        try:
            return footprints.of_writes(writes.of_session(self.load(self._sessions[identity].summary)))
        except CcaError as error:  # `cca pull` names it
            log.debug("%s cannot be read: %s", identity[1], error)
            return []


def _with_pages(workspace: Workspace, sessions: Sessions) -> Sessions:
    """The sessions that have a page: not other projects', nor those that are too old for the site."""
    months, team = workspace.settings.months, workspace.settings.team
    old = {summary.identity for summary in older_than(months, sessions.summaries)} if months else set()
    project = workspace.project_name if team is None or team.project else None
    kept = [row for row in sessions.summaries if row.identity not in old and project in (None, row.project)]
    return Sessions(kept, {row.identity: sessions.footprints[row.identity] for row in kept}, sessions.load)

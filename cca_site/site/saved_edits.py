"""What reviews and blame need of each session. A build's worker saves it while it has the session in memory."""

from collections.abc import Container, Iterator, Mapping
from functools import cached_property

import msgspec
from msgspec import Raw, Struct

from cca_site.analysis.digests.digest import SiteSession
from cca_site.archive.store import Archive
from cca_site.blame import files
from cca_site.blame.files import ExplainedEdit
from cca_site.model import Identity, Session, urls
from cca_site.model.facts.checkouts import Checkout
from cca_site.review import Changes, footprints, writes
from cca_site.review.footprints import Footprint
from cca_site.site.repository import Repository
from cca_site.support.cache import Cache


class _Edits(Struct):
    by_path: dict[str, Raw]  # each is a list of ExplainedEdit, which is decoded only if its file is blamed
    left_out: list[str]  # files that it edited, and that git did not have


class SavedEdits:
    """The saved footprints and edits of a site's sessions.

    A getter reads the session again if nothing is saved for it, or if the repository has since gained a file or a
    change.
    """

    def __init__(self, repository: Repository, archive: Archive) -> None:
        self._repository, self._archive = repository, archive
        self._folder = repository.cache("edits").folder

    @cached_property
    def changes(self) -> Changes:
        return Changes(self._repository.root)

    def save(self, session: Session, checkout: Checkout, stamp: str) -> None:
        """Save a session's footprint and edits, as far as this repository has a use for them."""
        if self.changes.exist:
            self._save_footprint(session, checkout, stamp)
        if self.changes.files:
            self._save_edits(session, checkout, stamp, self.changes.files)

    def footprint(self, listed: SiteSession) -> Footprint:
        """A session's footprint, from the cache if it is there."""
        saved = Cache(self._folder, listed.digest.stamp).get(_key(listed.identity, "footprint"), Footprint)
        return self._save_footprint(*self._load(listed), listed.digest.stamp) if saved is None else saved

    def edits(self, listed: SiteSession, path: str) -> list[ExplainedEdit]:
        """A session's edits to one of the default branch's files, under its name or a former one."""
        saved = Cache(self._folder, listed.digest.stamp).get(_key(listed.identity, "edits"), _Edits)
        if saved is None or path in saved.left_out:
            wanted = {*self.changes.files, *(saved.by_path if saved else ()), path}
            saved = self._save_edits(*self._load(listed), listed.digest.stamp, wanted)
        return msgspec.msgpack.decode(saved.by_path[path], type=list[ExplainedEdit]) if path in saved.by_path else []

    def keep_only(self, sessions: list[SiteSession]) -> None:
        """Delete what is saved for any other session."""
        keys = {_key(listed.identity, kind) for listed in sessions for kind in ("footprint", "edits")}
        Cache(self._folder).keep_only(keys)

    def _load(self, listed: SiteSession) -> tuple[Session, Checkout]:
        session = self._archive.load(listed.summary.path or "")
        return session, Checkout(session)

    def _save_footprint(self, session: Session, checkout: Checkout, stamp: str) -> Footprint:
        footprint = footprints.of_writes(writes.of_session(session, checkout))
        Cache(self._folder, stamp).put(_key(session.identity, "footprint"), footprint)
        return footprint

    def _save_edits(self, session: Session, checkout: Checkout, stamp: str, wanted: Container[str]) -> _Edits:
        found, left_out = files.explain(session, checkout, wanted)
        edits = _Edits({path: Raw(msgspec.msgpack.encode(own)) for path, own in found.items()}, sorted(left_out))
        Cache(self._folder, stamp).put(_key(session.identity, "edits"), edits)
        return edits


class Footprints(Mapping[Identity, Footprint]):
    """Reads each footprint when it is first asked for, so that a build with no change to review reads none."""

    def __init__(self, saved: SavedEdits, sessions: dict[Identity, SiteSession]) -> None:
        self._saved, self._sessions = saved, sessions
        self._read: dict[Identity, Footprint] = {}

    def __getitem__(self, identity: Identity) -> Footprint:
        if identity not in self._read:
            self._read[identity] = self._saved.footprint(self._sessions[identity])
        return self._read[identity]

    def __iter__(self) -> Iterator[Identity]:
        return iter(self._sessions)

    def __len__(self) -> int:
        return len(self._sessions)


def _key(identity: Identity, kind: str) -> str:
    return f"{urls.slug(*identity)}-{kind}"

"""The archive's sessions as the server knows them: summaries at once, and digests once they are wanted."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from time import monotonic, sleep

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.digests.digest import Digest, SiteSession
from cca_site.analysis.lists.ages import older_than
from cca_site.archive.store import Archive, Stored
from cca_site.model import Summary, urls
from cca_site.site import pipeline
from cca_site.site.context import Site
from cca_site.site.pipeline import Converted
from cca_site.support import pool
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.workspace.settings import Settings

FEW_SESSIONS = 20  # sessions that are summarised without the cache on disk
QUICK_BYTES = 2 << 20  # bytes of sessions that the index waits for the digests of
BACKGROUND_DELAY = 1.5  # seconds before background work, so that the page which prompted it loads first
SAVE_INTERVAL = 60.0  # seconds between saves of the digests

log = logging.getLogger(__name__)


class ListedSession(Struct, gc=False):
    """A session that the server lists: its files and its summary."""

    stored: Stored
    summary: Summary
    key: str  # in its pages' addresses


class Catalogue:
    """Keeps the list of the archive's sessions current, and calls `changed` after each change.

    `shown` is only ever replaced, so it may be read without a lock.
    """

    def __init__(self, root: Path, site: Site, settings: Settings, changed: Callable[[], None]) -> None:
        self._cache = Cache.of(root, "served", pipeline.fingerprint(site, settings))
        self._search_cache = Cache(self._cache.folder / "search", self._cache.stamp)
        self.archive, self.settings = Archive(root), settings
        self.site = replace(site, search_cache=self._search_cache)
        self.shown: dict[str, ListedSession] = {}  # by key, newest first
        self.left_out = 0  # older than `months`
        self.errors: list[str] = []
        self.faults: dict[str, str] = {}  # by key: why a session that was shown no longer is, though its file remains
        self._paths: dict[str, str] = {}  # of each session that has been shown, by key
        self._changed = changed
        self._files: dict[str, ListedSession] = {}  # by path
        self._state: object = None
        self._listing_lock, self._digest_lock = threading.Lock(), threading.Lock()
        self._digests: dict[str, Converted] | None = None  # by path
        self._saved = monotonic() - SAVE_INTERVAL
        self._filler: threading.Thread | None = None
        self._closed = False

    def close(self) -> None:
        """Stop making digests in the background."""
        self._closed = True

    def refresh(self) -> None:
        """Look at the archive's folder again."""
        with self._listing_lock:
            listing, forgotten = self.archive.listing(), self.archive.forgotten()
            state = ([(stored.path, stored.stamp) for stored in listing], forgotten)
            if state == self._state:
                return
            self._state, self._files = state, self._summarize(listing)
            chosen = [
                self._files[path] for path in pipeline.select((k.summary for k in self._files.values()), forgotten)
            ]
            months = self.settings.months
            old = {summary.path for summary in older_than(months, [k.summary for k in chosen])} if months else set()
            self.shown = {known.key: known for known in chosen if known.stored.path not in old}
            self.left_out = len(old)
            self.faults = self._faults({stored.path for stored in listing})
        self._changed()

    def sessions(self, *, wait: bool) -> list[SiteSession]:
        """The shown sessions with their digests.

        Unless the caller will `wait`, many missing digests are made in the background, and are empty till then.
        """
        shown = self.shown
        if wait or not (self._filler and self._filler.is_alive()):
            with self._digest_lock:
                missing = self._missing(shown)
                if wait or sum(stored.size for stored in missing) <= QUICK_BYTES:
                    self._digest(missing)
                else:
                    self._filler = threading.Thread(target=self._fill, name="cca-digests", daemon=True)
                    self._filler.start()
        return [self._session(known) for known in shown.values()]

    def _session(self, known: ListedSession) -> SiteSession:
        """A session with its digest. A damaged file's figures are those of what could be read, as in a build."""
        made = (self._digests or {}).get(known.stored.path)
        if made is None or made.session is None:
            return SiteSession(known.summary, Digest())
        return made.session if made.warning else SiteSession(known.summary, made.session.digest)

    def _faults(self, present: set[str]) -> dict[str, str]:
        """Say why sessions that were shown no longer are, though their files remain.

        A slip in a file's front matter makes it unreadable, or another session, and must not look like a removal.
        """
        readable = {known.key for known in self._files.values()}
        self._paths |= {key: known.stored.path for key, known in self.shown.items()}
        faults = {}
        for key, path in self._paths.items():
            if key not in readable and path in present:
                file = str(self.archive.root / path)
                unnamed = f"{file}: its front matter no longer names this session"
                faults[key] = next((error for error in self.errors if error.startswith(file)), unnamed)
        return faults

    def _summarize(self, listing: list[Stored]) -> dict[str, ListedSession]:
        files = {s.path: old for s in listing if (old := self._files.get(s.path)) and old.stored.stamp == s.stamp}
        stale = {stored.path: stored for stored in listing if stored.path not in files}
        summaries, self.errors = [], []
        if len(stale) > FEW_SESSIONS:
            try:
                summaries, self.errors = self.archive.index(listing), self.archive.errors
            except OSError as error:
                log.debug("there is no cache of summaries, so each file is read: %s", error)
        for path in () if summaries else stale:
            try:
                summaries.append(self.archive.summary(path))
            except CcaError as error:
                self.errors.append(str(error))
        for summary in summaries:
            if stored := stale.get(summary.path or ""):
                files[stored.path] = ListedSession(stored, summary, urls.slug(summary.source, summary.id))
        return {stored.path: files[stored.path] for stored in listing if stored.path in files}  # order breaks ties

    def _missing(self, shown: dict[str, ListedSession]) -> list[Stored]:
        if self._digests is None:
            self._digests = self._cache.get("sessions", dict[str, Converted]) or {}
        stamps = {path: made.stamp for path, made in self._digests.items()}
        return [known.stored for known in shown.values() if stamps.get(known.stored.path) != known.stored.stamp]

    def _fill(self) -> None:
        sleep(BACKGROUND_DELAY)
        with self._digest_lock:
            try:
                self._digest(self._missing(self.shown))
                self._changed()
            except (CcaError, RuntimeError) as error:  # a pool cannot start while Python ends
                log.debug("digests were not made in the background: %s", error)

    def _digest(self, missing: list[Stored]) -> None:
        if not missing or self._closed:
            return
        from cca_site.site.converter import Converter  # the server starts sooner without it

        digests = {path: item for path, item in (self._digests or {}).items() if path in self._files}
        size = sum(stored.size for stored in missing)
        for stored, made in zip(missing, pool.each(Converter(self.archive, self.site), missing, size), strict=True):
            if self._closed:
                return  # which ends the pool
            digests[stored.path] = replace(made, stamp=stored.stamp)  # an unreadable file is not read at each request
        for words in _words(self._digests or {}) - _words(digests):
            self._search_cache.drop(words)
        self._digests = digests
        if len(missing) > FEW_SESSIONS or monotonic() > self._saved + SAVE_INTERVAL:
            self._saved = monotonic()
            self._cache.put("sessions", digests)


def _words(digests: dict[str, Converted]) -> set[str]:
    """The names of these sessions' words in the search cache."""
    return {made.session.digest.words for made in digests.values() if made.session}

"""Renders the file at an address when it is asked for, with the same code as a build."""

import re
import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from cca_site.export.watch.recent import Recent
from cca_site.live.catalogue import Catalogue, ListedSession
from cca_site.model import Session
from cca_site.site import pipeline, routes
from cca_site.site.context import Contents, Site

if TYPE_CHECKING:
    from cca_site.site.session import SessionPages

MOST_OPEN = 4  # sessions that are kept in memory
WITHOUT_DIGESTS = ("index.html", "sessions.json")  # the routes that are shown before every session has been read
ASSETS = "assets/"  # the route that no session changes
_SESSION_FILE = re.compile(r"s/([0-9a-f]{12})\b")


def session_key(url: str) -> str | None:
    """The key of the session that an address belongs to."""
    return match[1] if (match := _SESSION_FILE.match(url)) else None


class OpenSession:
    """One state of a session, and those of its files that were asked for."""

    def __init__(self, known: ListedSession, session: Session, site: Site) -> None:
        self.known, self.session, self._site = known, session, site
        self._files: dict[str, bytes] = {}
        self._lock = threading.Lock()

    @cached_property
    def _pages(self) -> "SessionPages":
        from cca_site.site.session import SessionPages  # the index answers sooner without this

        return SessionPages(self.session, self._site)

    def file(self, url: str) -> bytes | None:
        """The file at an address, if the session has one. Only that thread and tab are rendered."""
        with self._lock:
            if url not in self._files:
                self._files |= {file.path: file.content for file in self._pages.at(url)}
            return self._files.get(url)


class _Rendered:
    """The files of one route, as they were last rendered."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.revision = 0
        self.refs = ""  # git's
        self.contents: Contents | None = None
        self.files: dict[str, bytes] = {}


class Renderer:
    """Renders files on request, and keeps the latest sessions and site-wide pages in memory."""

    def __init__(self, catalogue: Catalogue, recent: Callable[[], Recent]) -> None:
        self.catalogue, self._recent = catalogue, recent
        self._opened: dict[str, OpenSession] = {}  # by key, the last used last
        self._opening = threading.Lock()
        self._rendered = {start: _Rendered() for start in (route.address for route in routes.ROUTES)}

    def file(self, url: str, revision: int) -> bytes | None:
        """The file at an address; None if there is none. `revision` must change whenever the catalogue does."""
        if key := session_key(url):
            known = self.catalogue.shown.get(key)
            return self.open(known).file(url) if known else None
        route = routes.find(url)
        return self._site_wide(route, url, revision) if route else None

    def open(self, known: ListedSession) -> OpenSession:
        """Load a session, unless it is in memory and has not changed."""
        with self._opening:
            opened = self._opened.pop(known.key, None)
            if opened is None or opened.known.stored != known.stored:
                opened = None  # its old state is freed before the new one is loaded
                while len(self._opened) >= MOST_OPEN:
                    del self._opened[next(iter(self._opened))]
                opened = OpenSession(known, self._load(known), self.catalogue.site)
            self._opened[known.key] = opened
            return opened

    def _load(self, known: ListedSession) -> Session:
        """Read a session from the archive, or take it from the watcher if that has just written it."""
        archive, stored = self.catalogue.archive, known.stored
        files, session = self._recent().written(stored.path) or ({}, None)
        if session and files.keys() == set(stored.files) and all(archive.read(f) == files[f] for f in files):
            return session
        return pipeline.load(archive, stored.path)

    def _site_wide(self, route: routes.Route, url: str, revision: int) -> bytes | None:
        start = route.address
        rendered = self._rendered[start]
        repository = self.catalogue.site.repository
        refs = repository.refs() if repository and start not in (ASSETS, *WITHOUT_DIGESTS) else ""
        with rendered.lock:
            is_stale = rendered.refs != refs or (rendered.revision < revision and start != ASSETS)
            if rendered.contents is None or is_stale:
                rendered.contents, rendered.files = self._contents(start), {}
                rendered.revision, rendered.refs = revision, refs
            if url not in rendered.files and (isinstance(route, routes.PageFolder) or not rendered.files):
                files = pipeline.render_at(url, rendered.contents)
                rendered.files = {file.path: file.content for file in files}
            return rendered.files.get(url)

    def _contents(self, start: str) -> Contents:
        catalogue = self.catalogue
        return Contents(
            site=catalogue.site,
            sessions=[] if start == ASSETS else catalogue.sessions(wait=start not in WITHOUT_DIGESTS),
            archive=catalogue.archive,
            left_out=catalogue.left_out,
            months=catalogue.settings.months,
            unreadable=catalogue.errors,
        )

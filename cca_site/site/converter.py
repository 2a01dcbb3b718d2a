"""Turns one session's archive files into its pages, and into the little that site-wide pages need of it.

This module imports nearly all of the analysis and the views. Import it only once there is a session to convert, and
before any worker is forked, so that they inherit it.
"""

import logging
from collections.abc import Callable, Container
from functools import cached_property

import msgspec
from msgspec import Struct, structs

from cca_site.analysis.digests.digest import SiteSession
from cca_site.analysis.digests.work import digest
from cca_site.analysis.session import SessionAnalysis
from cca_site.archive.store import Archive, Stored
from cca_site.insights import records
from cca_site.model import Identity, Session
from cca_site.site import render
from cca_site.site.context import File, Site
from cca_site.site.pipeline import Converted, load
from cca_site.site.saved_edits import SavedEdits
from cca_site.site.search import words
from cca_site.site.session import render as render_session
from cca_site.support.errors import describe

log = logging.getLogger(__name__)


class Converter(Struct, dict=True):
    """Reads a session, renders and writes its pages, and keeps only what site-wide pages need. It must pickle."""

    archive: Archive
    site: Site
    write: Callable[[list[File]], dict[str, str]] | None = None  # without it, no page is rendered
    forgotten: Container[Identity] = ()

    def __call__(self, stored: Stored) -> Converted:
        file = str(self.archive.root / stored.path)
        try:
            session = load(self.archive, stored.path)
            if session.identity in self.forgotten:
                return Converted()
            listed, files = self._render(session, stored)
        except render.OverrideError:
            raise
        except Exception as error:  # whatever one file holds, the others get their pages
            log.debug("%s is left out", file, exc_info=True)
            return Converted(warning=f"{file} is left out: {describe(error).removeprefix(f'{file}: ')}")
        damage = ", ".join(f"{cause} ({count})" for cause, count in session.problems.items())
        written = self.write(files) if self.write else {}
        return Converted(stored.stamp, listed, written, f"{file} is damaged: {damage}" if damage else "")

    @cached_property
    def _saved_edits(self) -> SavedEdits | None:
        return SavedEdits(self.site.repository, self.archive) if self.site.repository else None

    def _render(self, session: Session, stored: Stored) -> tuple[SiteSession, list[File]]:
        analysis = SessionAnalysis(session, self.site.prices)  # shared by the pages and the digest
        files = render_session(session, self.site, analysis) if self.write else []
        summary = structs.replace(analysis.summary, path=stored.path)
        facts = digest(analysis, summary)
        facts.stamp = stored.stamp
        facts.insights = msgspec.msgpack.encode(records.make(analysis, summary))
        if self._saved_edits:
            self._saved_edits.save(session, analysis.checkout, stored.stamp)
        if self.site.search_cache:
            facts.words = words.store(words.gather(session, summary), self.site.search_cache)
        return SiteSession(summary, facts), files

"""All the pages and data of one session."""

from collections.abc import Iterator

from cca_site.analysis.session import SessionAnalysis
from cca_site.model import Session
from cca_site.site import thread_data
from cca_site.site.context import File, Site
from cca_site.site.threads import Family, Tab
from cca_site.site.views import dashboard, simulation
from cca_site.site.views import session as discussion

TABS = (
    Tab("viewer", "Discussion", discussion.files),
    Tab("dashboard", "Dashboard", dashboard.files, dashboard.unavailable),
    Tab("simulation", "Simulation", simulation.files, simulation.unavailable),
    Tab("inspector", "Inspector", lambda thread: []),  # a route of the Discussion's page
)


class SessionPages:
    """The files of a session and its subagents. A build asks for all of them, and a server for one at a time."""

    def __init__(self, session: Session, site: Site, analysis: SessionAnalysis | None = None) -> None:
        self._family = Family(session, site, TABS, analysis)

    def all(self) -> Iterator[File]:
        """Render every tab that each thread has, and its data, one after another."""
        tabs = ((thread, tab) for thread in self._family.threads for tab in TABS if tab.unavailable(thread) is None)
        for thread, tab in tabs:
            yield from tab.render(thread)
        for thread in self._family.threads:
            yield from thread_data.of(thread).files()

    def at(self, url: str) -> list[File]:
        """The files that are rendered together with the one at an address. If there is none, they do not hold it."""
        thread = next((thread for thread in reversed(self._family.threads) if url.startswith(thread.stem)), None)
        if thread is None:
            return []
        if not url.endswith(".html"):
            return thread_data.of(thread).at(url)
        tab = next((tab for tab in TABS if thread.path(tab.name) == url and tab.unavailable(thread) is None), None)
        return tab.render(thread) if tab else []


def render(session: Session, site: Site, analysis: SessionAnalysis | None = None) -> list[File]:
    """Every available tab, for the session and for each of its subagents."""
    return list(SessionPages(session, site, analysis).all())

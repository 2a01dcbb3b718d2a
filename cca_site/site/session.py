"""All the pages and data of one session."""

from collections.abc import Iterator

from cca_site.analysis.session import SessionAnalysis
from cca_site.model import Session
from cca_site.site import thread_data
from cca_site.site.context import File, Site
from cca_site.site.view import Family, Tab
from cca_site.site.views import dashboard, simulation
from cca_site.site.views import session as discussion

TABS = (
    Tab("viewer", "Discussion", discussion.files),
    Tab("dashboard", "Dashboard", dashboard.files, dashboard.unavailable),
    Tab("simulation", "Simulation", simulation.files, simulation.unavailable),
    Tab("inspector", "Inspector", lambda view: []),  # a route of the Discussion's page
)


class SessionPages:
    """The files of a session and its subagents. A build asks for all of them, and a server for one at a time."""

    def __init__(self, session: Session, site: Site, analysis: SessionAnalysis | None = None) -> None:
        self._family = Family(session, site, TABS, analysis)

    def all(self) -> Iterator[File]:
        """Render every tab that each thread has, and its data, one after another."""
        tabs = ((view, tab) for view in self._family.views for tab in TABS if tab.unavailable(view) is None)
        for view, tab in tabs:
            yield from tab.render(view)
        for view in self._family.views:
            yield from thread_data.of(view).files()

    def at(self, url: str) -> list[File]:
        """The files that are rendered together with the one at an address. If there is none, they do not hold it."""
        view = next((view for view in reversed(self._family.views) if url.startswith(view.stem)), None)
        if view is None:
            return []
        if not url.endswith(".html"):
            return thread_data.of(view).at(url)
        tab = next((tab for tab in TABS if view.path(tab.name) == url and tab.unavailable(view) is None), None)
        return tab.render(view) if tab else []


def render(session: Session, site: Site, analysis: SessionAnalysis | None = None) -> list[File]:
    """Every available tab, for the session and for each of its subagents."""
    return list(SessionPages(session, site, analysis).all())

"""The table of site-wide pages: each one's address, view and template. A build renders them all, a server one.

A view is named as "module:function" in this package, and imported only when its page is rendered.
"""

from typing import NamedTuple

from cca_site.site.context import Link


class Page(NamedTuple):
    """One page. `view(contents)` gives what its template shows.

    If that has a field `files`, those data files are written too. Their addresses start as the page's does, up to
    ".html".
    """

    address: str
    view: str
    template: str
    label: str = ""  # in every page's navigation


class PageFolder(NamedTuple):
    """A folder of pages. `view(contents)` gives a `context.FolderPage` for each address.

    A build renders a page only if its inputs have changed. Without a template, a page's view gives its file.
    """

    address: str  # the folder, with its slash
    view: str
    template: str = ""


class Files(NamedTuple):
    """Files that have no template. `view(contents)` gives them, and their addresses start with `address`."""

    address: str
    view: str


Route = Page | PageFolder | Files

# A build starts on the last first, so the slowest go last.
ROUTES: tuple[Route, ...] = (
    Files("assets/", "assets:files"),
    Files("sessions.json", "listing:render"),
    Page("index.html", "views.index:view", "cca/index.html"),
    Page("overview.html", "views.overview:view", "cca/overview.html", "Overview"),
    Page("insights.html", "views.insights:view", "cca/insights.html", "Insights"),
    Page("p/index.html", "views.pulls:view", "cca/pulls.html", "Pull requests"),
    PageFolder("p/", "views.review:pages", "cca/review.html"),
    Page("b/index.html", "views.branches:view", "cca/branches.html", "Branches"),
    PageFolder("b/", "views.branch:pages", "cca/branch.html"),
    Page("f/index.html", "views.files:view", "cca/files.html", "Files"),
    PageFolder("f/", "views.file:pages", "cca/file.html"),
    PageFolder("d/", "views.code:pages"),
    Page("search.html", "views.search:view", "cca/search.html", "Search"),
)

NAVIGATION = [Link(route.label, route.address) for route in ROUTES if isinstance(route, Page) and route.label]


def folders() -> list[str]:
    """The section's folders that hold only our files. A build deletes those in them that it no longer makes."""
    return ["s", "search-index", *(route.address.rstrip("/") for route in ROUTES if isinstance(route, PageFolder))]


def prefix(route: Route) -> str:
    """What the addresses of all its files start with."""
    return route.address.removesuffix(".html")


def find(url: str) -> Route | None:
    """The route that an address belongs to."""
    matches = (route for route in ROUTES if url.startswith(prefix(route)))
    return max(matches, key=lambda route: len(route.address), default=None)

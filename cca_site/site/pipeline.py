"""The one path from the archive to pages, which a build, a server and `cca generate-html` all take.

    archive file --Converter--> its pages, and a small SiteSession --select--> Contents --routes--> site-wide pages

A build converts every session that has changed, in worker processes. A server converts without writing, and renders a
page when it is asked for. Either way a session is parsed once, and site-wide pages never read one again.
"""

from collections.abc import Container, Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
from msgspec import Struct

from cca_site.analysis.digests.digest import SiteSession
from cca_site.analysis.lists.rows import newest_first
from cca_site.analysis.pricing import Prices
from cca_site.archive.store import Archive, unique
from cca_site.model import LOST, Identity, Session, Summary, Usage
from cca_site.site import render, routes, theme
from cca_site.site.context import Contents, File, FolderPage, Site
from cca_site.site.repository import Repository
from cca_site.support import catalog
from cca_site.workspace.settings import Settings


def site_for(
    name: str, settings: Settings, look: theme.Theme | None = None, repository: Repository | None = None
) -> Site:
    """Gather what every page needs to know about the site."""
    return Site(
        name=name,
        title=settings.title,
        section=settings.section,
        prices=Prices(settings.models),
        salt=settings.salt,
        repository=repository,
        theme=look or theme.Theme(),
    )


def fingerprint(site: Site, settings: Settings, *more: object) -> str:
    """A hash of all that can change a session's pages, besides its own files: code, templates, prices, settings."""
    code = theme.revision(Path(__file__).parents[1], theme.folder(), catalog.folder())
    inputs = [code, site.name, site.theme, site.prices.fingerprint, settings, *more]
    return sha256(msgspec.json.encode(inputs)).hexdigest()


def load(archive: Archive, path: str) -> Session:
    """A session as its pages show it. If its file is damaged, its cost is partial wherever it is shown or summed."""
    session = archive.load(path)
    if session.problems and any(thread.requests for thread in session.threads):
        session.requests.append(Usage("", side=True, variant=LOST))
    return session


class Converted(Struct, array_like=True, gc=False):
    """What came of one session's archive files."""

    stamp: str = ""  # theirs, from before they were read; empty if they should be read again next time
    session: SiteSession | None = None  # None if it is unreadable or forgotten
    files: dict[str, str] = {}  # the stamp of each file written, by path
    warning: str = ""


def select(summaries: Iterable[Summary], without: Container[Identity] = ()) -> list[str]:
    """The archive paths of the sessions that a site shows: each session once, newest first.

    Give the summaries in the archive's order, which decides between equal copies.
    """
    return [summary.path or "" for summary in newest_first(unique(summaries, without))]


def folder_pages(contents: Contents) -> Iterator[tuple[str, str, FolderPage]]:
    """The address, template and inputs of each page of each folder, not yet rendered."""
    for route in routes.ROUTES:
        if isinstance(route, routes.PageFolder):
            for url, page in _call(route.view, contents).items():
                yield url, route.template, page


def render_page(site: Site, url: str, template: str, page: FolderPage) -> File:
    """One file of a folder, whose template is `template`."""
    view = page.view()
    return view if isinstance(view, File) else render.page(site, url, page.template or template, view)


def render_at(url: str, contents: Contents) -> list[File]:
    """The site-wide file at an address, among those that are rendered with it. Empty if there is no such file."""
    route = routes.find(url)
    if isinstance(route, routes.PageFolder):
        page: FolderPage | None = _call(route.view, contents).get(url)
        return [render_page(contents.site, url, route.template, page)] if page else []
    files = list(render_route(route, contents)) if route else []
    return files if any(file.path == url for file in files) else []


def render_route(route: routes.Page | routes.Files, contents: Contents) -> Iterable[File]:
    """All the files of a route that is not a folder of pages."""
    view = _call(route.view, contents)
    if isinstance(route, routes.Files):
        files: Iterable[File] = view
        return files
    data = getattr(view, "files", ())
    return [render.page(contents.site, route.address, route.template, view, data), *data]


def _call(function: str, contents: Contents) -> Any:
    return resolve_name(f"{__package__}.{function}")(contents)

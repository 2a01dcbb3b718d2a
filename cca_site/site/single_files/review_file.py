"""A review's page as one HTML file that opens alone."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from cca_site.blame.origins import QUOTE_LENGTH
from cca_site.model import Session, urls
from cca_site.review import Review
from cca_site.site import render
from cca_site.site import session as session_pages
from cca_site.site.context import File, Site
from cca_site.site.data import data_file
from cca_site.site.views import code
from cca_site.site.views import review as review_page
from cca_site.support.files import write_plain

NAME = "review.html"
_DATA = "d/review.js"


def html(review: Review, site: Site, site_url: str | None = None) -> bytes:
    """The review as one page. Quotes link to their messages if `site_url`, the address of the site's root, is given."""
    links = f"{site_url.rstrip('/')}/{urls.from_root(site.section, '')}" if site_url else None
    return _page(review, site, links)


def write_with_sessions(review: Review, site: Site, sessions: Iterable[Session], folder: Path) -> Path:
    """Write the page, with those of its sessions beside it for its links to lead to. Gives the page's file."""
    write_plain(folder / NAME, _page(review, site, ""), mode=0o600)
    for session in sessions:
        for file in _session_files(session, site):
            write_plain(folder / file.path, file.content, mode=0o600)
    return folder / NAME


def _page(review: Review, site: Site, links: str | None) -> bytes:
    view = replace(review_page.view(review, _DATA, alone=True), links=links)
    data = data_file(_DATA, code.of_review(review, QUOTE_LENGTH))
    return render.page(replace(site, alone=NAME), NAME, "cca/review.html", view, [data]).content


def _session_files(session: Session, site: Site) -> list[File]:
    """A session's pages as `cca generate-html` makes them, and each Discussion at its address in a site too."""
    name = urls.slug(session.source, session.id)
    made = session_pages.render(session, replace(site, alone=name, alone_index=f"../{NAME}"))
    pages = {file.path: file.content for file in made if file.path.endswith(".html")}
    for agent in (None, *(thread.id for thread in session.subagents)):
        pages[urls.session_url(session.source, session.id, agent)] = pages[urls.alone_url(name, agent, "viewer")]
    return [File(path, content) for path, content in pages.items()]

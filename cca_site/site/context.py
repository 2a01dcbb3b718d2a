"""What a page is rendered from, and what it gives."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from msgspec import Struct

from cca_site.analysis.digests.digest import SiteSession
from cca_site.archive.store import Archive
from cca_site.model import urls
from cca_site.site.repository import Repository
from cca_site.site.theme import Theme, origin
from cca_site.support.cache import Cache

if TYPE_CHECKING:
    from cca_site.analysis.pricing import Prices


class Site(Struct, kw_only=True):
    """What every page knows about the site. It is sent to worker processes, so it must pickle."""

    name: str  # the site's, as in mkdocs.yml
    title: str  # our section's
    section: str  # our folder in the site; "" when it is the root
    prices: "Prices"
    salt: str = ""  # for the addresses of branches and files
    alone: str = ""  # if a session's pages are files of their own: what their names start with, quoted for a URL
    alone_index: str = ""  # and the address of their index from such a page, if they have one
    search_cache: Cache | None = None  # holds each session's words, which are too many to keep in memory
    repository: Repository | None = None  # the code's git, if it is at hand
    theme: Theme = Theme()

    def url(self, url: str, page: str) -> str:
        """An address of mkdocs.yml's, which may start from the site's root, as a link from one of our pages."""
        if origin(url) or url.startswith(("/", "data:")):
            return url
        return "../" * urls.from_root(self.section, page).count("/") + quote(url, safe="/?=&#%")


class File(Struct, gc=False):
    """One file of the site, before the writer has it. `path` is relative to the section."""

    path: str
    content: bytes
    deflated: bytes = b""  # of a data file: the JSON that it holds
    is_complete: bool = True  # if not, the next build makes it again, since git may by then have what it lacks


class Link(NamedTuple):
    """A label, and the address that it leads to."""

    label: str
    url: str  # relative to the section


class Contents(Struct, kw_only=True):
    """What site-wide pages are rendered from."""

    site: Site
    sessions: list[SiteSession]  # newest first
    archive: Archive | None = None  # where they came from
    left_out: int = 0  # sessions older than `months`
    months: int | None = None
    unreadable: list[str] = []  # under a server: each file that is left out, and why
    worked_out: dict[str, Any] = {}  # what several pages need, left by the first


class FolderPage(NamedTuple):
    """One page of a folder, before it is rendered."""

    sessions: Sequence[SiteSession]  # those that it is made from
    view: Callable[[], object]  # gives what its template shows
    more: str = ""  # whatever else it depends on
    template: str = ""  # if it is not its folder's

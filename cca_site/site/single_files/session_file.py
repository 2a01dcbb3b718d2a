"""Packs the pages that `cca generate-html` would write for a session into one file. js/share/ shows them."""

import os

from cca_site.analysis.pricing import Prices
from cca_site.model import Session
from cca_site.site import data, render
from cca_site.site import session as session_pages
from cca_site.site.context import Site
from cca_site.site.encryption import sealed

_NAME = "session"
_DATA = "pages.js"


def html(session: Session, prices: Prices, passphrase: str | None = None) -> bytes:
    """The file. It has the plain theme, since a site's own name, templates and scripts are the team's."""
    site = Site(name="cca", title="Shared session", section="", prices=prices, alone=_NAME)
    pieces: dict[str, int] = {}  # each line once: those of scripts, styles and data are the same on many pages
    pages = {}
    for file in session_pages.render(session, site):
        if file.path.endswith(".html"):
            parts = file.content.decode().splitlines(keepends=True)
            pages[file.path.rpartition("/")[2]] = [pieces.setdefault(part, len(pieces)) for part in parts]
    packed = data.data_file(_DATA, {"pieces": list(pieces), "pages": pages})
    page = render.page(site, f"{_NAME}.html", "cca/share.html", None, [packed])
    if passphrase is None:
        return page.content
    from cca_site.site.encryption.vault import SALT, Vault

    return sealed.seal(page, Vault(passphrase, os.urandom(SALT)), site)

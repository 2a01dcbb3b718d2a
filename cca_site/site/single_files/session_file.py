"""Packs the pages that `cca generate-html` would write for a session into one file. js/share/ shows them."""

import os
from hashlib import sha256
from io import BytesIO

from cca_site.analysis.pricing import Prices
from cca_site.model import Session
from cca_site.site import data, render
from cca_site.site.context import File, Site
from cca_site.site.encryption import sealed
from cca_site.site.session import SessionPages

_NAME = "session"
_CONTENTS = "pages.js"
_FILE_SIZE = 1 << 20  # bytes of lines that are packed at once; a long session has too many to hold


def html(session: Session, prices: Prices, passphrase: str | None = None) -> bytes:
    """The file. It has the plain theme, since a site's own name, templates and scripts are the team's."""
    site = Site(name="cca", title="Shared session", section="", prices=prices, alone=_NAME)
    packer = _Packer()
    rendered = filter(_is_page, SessionPages(session, site).all())
    pages = dict(map(packer.add, rendered))  # a loop's variable would hold the last page
    packer.pack()
    contents = data.data_file(_CONTENTS, {"files": [file.path for file in packer.files], "pages": pages})
    page = render.page(site, f"{_NAME}.html", "cca/share.html", None, [contents, *packer.files])
    if passphrase is None:
        return page.content
    from cca_site.site.encryption.vault import SALT, Vault

    return sealed.seal(page, Vault(passphrase, os.urandom(SALT)), site)


def _is_page(file: File) -> bool:
    return file.path.endswith(".html")


class _Packer:
    """Puts the pages' lines into data files, each line once: those of scripts, styles and data are on many pages."""

    def __init__(self) -> None:
        self.files: list[File] = []
        self._numbers: dict[bytes, int] = {}  # of the lines, by their hashes
        self._waiting: list[str] = []  # the lines that are in no file yet
        self._size = 0  # of those

    def add(self, page: File) -> tuple[str, list[int]]:
        """Take in a page. Returns its file name, and the numbers of its lines."""
        return page.path.rpartition("/")[2], [self._number(line) for line in BytesIO(page.content)]

    def pack(self) -> None:
        """Make a file of the lines that wait."""
        file = data.data_file(f"lines{len(self.files)}.js", self._waiting)
        self.files.append(File(file.path, file.content))  # without its second copy of the data
        self._waiting, self._size = [], 0

    def _number(self, line: bytes) -> int:
        hashed = sha256(line).digest()
        if hashed not in self._numbers:
            self._numbers[hashed] = len(self._numbers)
            self._waiting.append(line.decode())
            self._size += len(line)
            if self._size > _FILE_SIZE:
                self.pack()
        return self._numbers[hashed]

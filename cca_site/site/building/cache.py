"""What the last build into a folder made, and from what. Losing it costs a rebuild and nothing else.

    sessions   for each archive path: its files' stamp, its SiteSession, and the stamps of its pages
    pages      for each page of a folder, and each shard of the search index: a hash of its inputs, and its file's stamp
    search/    each session's words, and each segment of the search index

A page is kept only if its inputs are the same and its file still has the stamp that it was written with.
"""

import shutil
from pathlib import Path
from typing import NamedTuple

from cca_site.site.pipeline import Converted
from cca_site.support import dirs
from cca_site.support.cache import Cache


class Written(NamedTuple):
    """A file that a build wrote, and that the next may keep."""

    key: bytes  # a hash of what it was made from
    stamp: str


Pages = dict[str, Written]  # by address


class BuildCache:
    """The cache of one site folder.

    It belongs to the archive's project, so a removal there clears it, and one in another project does not.
    """

    def __init__(self, archive: Path, site_dir: Path, fingerprint: str) -> None:
        self._cache = Cache.of(archive, f"builds/{dirs.name_for(site_dir)}", fingerprint)
        self.search = Cache(self._cache.folder / "search", fingerprint)

    def sessions(self) -> dict[str, Converted]:
        """What came of each archive path in the last build."""
        return self._cache.get("sessions", dict[str, Converted]) or {}

    def put_sessions(self, sessions: dict[str, Converted]) -> None:
        self._cache.put("sessions", sessions)

    def pages(self) -> Pages:
        """The inputs and stamp of each kept file that is no session's, in the last build."""
        return self._cache.get("pages", Pages) or {}

    def put_pages(self, pages: Pages) -> None:
        self._cache.put("pages", pages)

    def delete(self) -> None:
        """Delete all that is cached for this site folder."""
        shutil.rmtree(self._cache.folder.parent, ignore_errors=True)

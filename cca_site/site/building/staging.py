"""Keeps the sessions' pages through MkDocs' cleaning of the site folder.

They wait in the cache folder, where a killed build leaves nothing that a deployment could pick up. If that is on
another disk, they wait in the site folder under a name that starts with a dot, which MkDocs spares.
"""

import logging
import os
import shutil
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from cca_site.support.errors import CcaError
from cca_site.support.files import entries, move, stamp

FOLDER = ".cca-build"

log = logging.getLogger(__name__)


class StagingFolder:
    """A hidden folder that stands for the section while a build runs. Nothing in it is trusted without its stamp."""

    def __init__(self, site_dir: Path, section: str, folders: Iterable[str], outside: Path) -> None:
        """`folders` are those of the section to keep. `outside` is a place for them outside the site."""
        self.root = self._inside = site_dir / FOLDER
        self._outside = outside
        self._section = site_dir / section
        self._published = {name: site_dir / section / name for name in folders}

    def open(self) -> None:
        """Take the last build's pages out of the site."""
        self.discard()
        self._inside.mkdir(parents=True, exist_ok=True)
        try:
            self.root = self._inside.rename(self._outside)
        except OSError as error:  # it is on another disk
            log.debug("staging inside the site's folder: %s", error)
        self._inside.mkdir(exist_ok=True)  # it also marks the folder as a site's, should the build be killed
        (self._inside / ".gitignore").write_bytes(b"*\n")
        for name, folder in self._published.items():
            if folder.is_dir() and not folder.is_symlink():
                move(folder, self.root / name)

    def keeps(self, path: str) -> bool:
        """Whether a file of the section is in one of the folders that are kept."""
        return path.partition("/")[0] in self._published

    def holds(self, files: dict[str, str]) -> bool:
        """Whether these files are here, as they were written."""
        try:
            return all(stamp(os.lstat(f"{self.root}/{path}")) == was for path, was in files.items())
        except OSError as error:
            log.debug("a page must be rendered again: %s", error)
            return False

    def publish(self, wanted: Container[str]) -> None:
        """Put the wanted files in the site, and delete the others."""
        if taken := next(filter(os.path.lexists, self._published.values()), None):
            raise CcaError(f"{taken} is needed for sessions, but the docs use it; choose another `section`")
        for name, folder in self._published.items():
            self._sweep(name, wanted)
            if (self.root / name).exists():
                folder.parent.mkdir(parents=True, exist_ok=True)
                move(self.root / name, folder)
        self.discard()

    def discard(self) -> None:
        """Delete all that is staged."""
        for folder in (self._inside, self._outside):
            shutil.rmtree(folder, ignore_errors=True)

    def empty_section(self) -> None:
        """Delete all that an earlier build may have left there. Hidden names stay, as they do for MkDocs."""
        self.discard()
        self._inside.mkdir(parents=True)
        for entry in entries(self._section):
            if not entry.name.startswith("."):
                remove = shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink
                remove(entry.path)

    def _sweep(self, folder: str, wanted: Container[str]) -> None:
        for entry in entries(self.root / folder):
            path = f"{folder}/{entry.name}"
            if entry.is_dir(follow_symlinks=False):
                self._sweep(path, wanted)
            elif path not in wanted:
                os.unlink(entry.path)
        with suppress(OSError):  # it is not empty
            os.rmdir(self.root / folder)

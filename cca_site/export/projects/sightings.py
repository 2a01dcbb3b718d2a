"""What this machine has seen: which project had which folder when, and which project each session was found in.

Git forgets a removed worktree, and a path says nothing of the repository that was there before. This record does. It
is one file for all projects, and holds paths and ids but no session's text.
"""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from cca_site.model import Identity
from cca_site.support import identity, saved

log = logging.getLogger(__name__)


class Stay(NamedTuple):
    """A project's time in a folder. It lasts until the next one's."""

    project: str  # its key
    since: float  # in seconds


class Sightings(Struct):
    """The record itself."""

    folders: dict[bytes, list[Stay]] = {}  # by the top of a working tree, oldest first
    sessions: dict[str, dict[str, str]] = {}  # by source and id: the project's key

    @classmethod
    def load(cls) -> "Sightings":
        """Read the record, which is empty if there is none yet."""
        return saved.load(file(), cls) or cls()

    def stays(self, folder: str) -> list[Stay]:
        """The projects that have had a folder, oldest first."""
        return self.folders.get(os.fsencode(folder), [])

    def folders_of(self, project: str) -> list[str]:
        """Every folder that a project has had."""
        held = (folder for folder, stays in self.folders.items() if any(stay.project == project for stay in stays))
        return sorted(map(os.fsdecode, held))

    def project_of(self, source: str, id: str) -> str | None:
        """The key of the project in which a session was first seen."""
        return self.sessions.get(source, {}).get(id)

    def note(self, project: str, folders: dict[str, float], sessions: Iterable[Identity]) -> None:
        """Add a project's folders, with when it came to each, and its sessions. A session keeps its first project."""
        for folder, since in folders.items():
            stays = self.folders.setdefault(os.fsencode(folder), [])
            if not stays or stays[-1].project != project:
                stays.append(Stay(project, since))
        for source, id in sessions:
            self.sessions.setdefault(source, {}).setdefault(id, project)


def record(project: str, folders: dict[str, float], sessions: list[Identity]) -> None:
    """Add to the file, as `Sightings.note` does. A read-only home must not keep anyone from reading sessions."""
    if not (folders or sessions):
        return
    from cca_site.support.locks import locked

    try:
        with locked(file().with_suffix(".lock")):
            sightings = Sightings.load()
            sightings.note(project, folders, sessions)
            saved.save(file(), sightings)
    except (OSError, UnicodeError) as error:
        log.debug("sightings were not saved: %s", error)


def file() -> Path:
    """Where the record is kept."""
    return identity.records_folder() / "sightings"

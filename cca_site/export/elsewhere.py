"""Carries removals from a project's own archive into exports to other folders, and into `--all-projects`."""

import logging
import os
from pathlib import Path

from msgspec import Struct, field

from cca_site import workspace as workspaces
from cca_site.archive import paths
from cca_site.archive.store import Archive
from cca_site.export.patterns import Pattern
from cca_site.export.storage import state
from cca_site.export.storage.resumed import EventOutline
from cca_site.model import Identity, Session
from cca_site.support import identity
from cca_site.support.errors import CcaError
from cca_site.support.files import entries, stamp
from cca_site.support.memo import per_export
from cca_site.support.project import Project

log = logging.getLogger(__name__)


class Original(Struct):
    """A session in the backup of its project's archive, where its edits are marked."""

    root: Path
    path: str

    @property
    def stamp(self) -> str:
        file = self.root / self.path
        return stamp(file.stat()) if file.is_file() else ""

    def give_edits(self, session: Session) -> None:
        """Apply this copy's hand edits to the same session, freshly read."""
        from cca_site.archive.merging.hand_edits import take_edits  # an export with nothing to do is quicker without it

        backup = Archive(self.root)
        if not self.stamp or not backup.summary(self.path).edited:
            return
        threads = {paths.subagent_path(self.path, agent.id): agent for agent in session.subagents}
        for file, thread in (threads | {self.path: session}).items():
            if (self.root / file).is_file() and (document := backup.document(file, backup.read(file))):
                take_edits(thread, document, None)


class ProjectPatterns(Struct):
    """The redaction patterns of the other projects. Each applies to its own project's sessions only."""

    known: dict[str, list[Pattern]] = {}  # of the projects that have an archive, by the name of its backup

    def of_session(self, original: Original | None, cwd: str | None) -> list[Pattern]:
        """Those of the project whose archive holds a session, and of the repository that it ran in.

        It raises if that repository's settings cannot be read, since the session may hold what they would remove.
        """
        found = self.known.get(original.root.name, []) if original else []
        if cwd and os.path.isabs(cwd) and "\0" not in cwd:
            key, configured = _project_at(cwd)
            found = [*found, *self.known.get(key or "", []), *configured]
        return found


class Elsewhere(Struct):
    """What the other archives on this machine have forgotten, and where they keep their sessions."""

    forgotten: set[Identity] = set()
    originals: dict[Identity, Original] = {}
    outlines: dict[Identity, EventOutline] = {}
    patterns: ProjectPatterns = field(default_factory=ProjectPatterns)

    @classmethod
    def load(cls, own: state.StateFile) -> "Elsewhere":
        """Gather that from every archive that has a backup, except `own`."""
        found = cls()
        for backup in entries(state.backups_folder()):
            if backup.name != own.path.name and (other := state.read(own.path.with_name(backup.name))):
                found.forgotten |= other.forgotten
                found.originals |= {who: Original(Path(backup.path), path) for who, path in other.paths.items()}
                found.outlines |= other.outlines
                folders = map(os.fsdecode, other.archives.values())
                configured = (one for folder in folders for one in _configured_if_readable(folder))
                if patterns := [*other.patterns, *configured]:
                    found.patterns.known[backup.name] = patterns
        return found


@per_export
def _project_at(folder: str) -> tuple[str | None, list[Pattern]]:
    """The key of the project that holds a folder, if it has one, and the patterns in its settings."""
    try:
        project = Project.find(Path(folder))
    except OSError as error:
        log.debug("no project at %s: %s", folder, error)
        return None, []
    return identity.written_key(project) if project else None, _configured(folder)


def _configured(folder: str) -> list[Pattern]:
    """The patterns in the settings that hold in a folder."""
    return list(workspaces.find(Path(folder)).settings.redact.patterns.items())


def _configured_if_readable(folder: str) -> list[Pattern]:
    """The same, or none if the settings cannot be read."""
    try:
        return _configured(folder)
    except (CcaError, OSError) as error:  # one project's broken settings must not stop the commands in all others
        log.debug("no patterns from %s: %s", folder, error)
        return []

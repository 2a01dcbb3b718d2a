"""What this machine knows of an archive beyond its files: above all, what must stay removed or unshared.

A project's worktrees and clones share one state and one backup, in the user's data folder. The state has a second copy
in the git folder, so that losing either loses nothing.
"""

import logging
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct

from cca_site.export.storage import first_run
from cca_site.export.storage.backup import Backup
from cca_site.export.storage.resumed import EventOutline
from cca_site.model import Identity
from cca_site.support import dirs, saved
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)


class State(Struct):
    """What must last beyond any one checkout of the archive."""

    paths: dict[Identity, str] = {}  # every session, with its path in the backup
    former: dict[Identity, list[bytes]] = {}  # digests of files that were replaced, and that git may put back
    unverified: set[Identity] = set()  # they may hold edits, but there was nothing to compare them with
    forgotten: set[Identity] = set()  # sessions and subagents; a checkout may have taken their tombstones
    orphans: dict[Identity, list[str]] = {}  # the file names of forgotten sessions' subagents, which may outlive them
    outlines: dict[Identity, EventOutline] = {}  # of forgotten sessions, to keep them out of resumed copies
    aside: set[Identity] = set()  # sessions and subagents whose files have gone missing
    held: dict[Identity, int] = {}  # sessions that wait to be named in a push, with when they ended
    patterns: list[tuple[str, str]] = []  # every redaction pattern that was applied, whichever branch had it
    archives: dict[bytes, bytes] = {}  # the archives that share this state, each with its workspace's folder


class StateFile:
    """Loads and saves an archive's state, and says where its backup is. Only a workspace's own archive has one."""

    def __init__(self, workspace: Workspace, root: Path) -> None:
        project, is_default = workspace.project, first_run.is_default(workspace, root)
        if project is not None and is_default and root.is_relative_to(project.root):
            name, copies = workspace.key, [project.git_dir / "cca-state"]
        else:
            name, copies = dirs.name_for(root), []
        self.path = dirs.data_dir() / "states" / name
        self.backup = Backup(backups_folder() / name) if is_default else None
        self._copies = copies

    def load(self) -> State:
        """The state from the first copy that can be read; an empty one if none can."""
        return next(filter(None, map(read, [self.path, *self._copies])), State())

    def save(self, state: State) -> None:
        """Write each copy that differs."""
        for file in [self.path, *self._copies]:
            if (read(file) or State()) != state:
                try:
                    # Compressed, so that a search for a name does not find it in the pattern that hides it.
                    saved.write(file, zlib.compress(msgspec.msgpack.encode(state), 1))
                except OSError as error:
                    if file == self.path:
                        raise
                    log.debug("no second copy of the state: %s", error)  # an agent's sandbox may protect .git


def backups_folder() -> Path:
    return dirs.data_dir() / "backups"


def read(file: Path) -> State | None:
    """The state in a file; None if it is missing or damaged."""
    try:
        return msgspec.msgpack.decode(zlib.decompress(file.read_bytes()), type=State)
    except (OSError, zlib.error, msgspec.DecodeError) as error:
        log.debug("no state in %s: %s", file, error)
        return None

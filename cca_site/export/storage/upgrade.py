"""Takes over what release 0.1 kept under the repository's path: a ledger, and a safety copy made of hard links."""

import logging
import shutil
from pathlib import Path

from msgspec import Struct

from cca_site.archive.store import OWN, Archive, stamps, unique
from cca_site.export.storage.ledger import ExportLedger, LedgerEntry, digest, ledgers_folder, old_ledger_path
from cca_site.export.storage.state import State
from cca_site.model import Identity
from cca_site.model.urls import slug
from cca_site.support import dirs, saved
from cca_site.support.files import entries
from cca_site.support.times import LATEST
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)


class OldLedger(Struct):
    """The fields that we still need of that release's ledger."""

    entries: dict[Identity, LedgerEntry] = {}
    folders: list[str] = []  # every worktree that it saw


def old_ledger(root: Path) -> OldLedger:
    """The ledger that release 0.1 kept for an archive; an empty one if there is none."""
    return saved.load(old_ledger_path(root), OldLedger) or OldLedger()


def old_backup(workspace: Workspace, root: Path) -> Archive | None:
    """The archive's safety copy of that release, if it is still there."""
    project, folder = workspace.project, dirs.data_dir() / "archives" / dirs.name_for(root)
    if project is not None and root.is_relative_to(project.root):
        folder = _backup_folder(project.git_dir, root.relative_to(project.root))
    return Archive(folder) if folder.is_dir() else None


def follow_move(workspace: Workspace, archive: Archive) -> None:
    """If the repository has moved since that release last ran, give its ledger and safety copy the new path's names.

    A move keeps the files' stamps, and so they tell which ledger is this archive's.
    """
    project = workspace.project
    if project is None or not archive.root.is_relative_to(project.root) or old_ledger_path(archive.root).exists():
        return
    here, place = stamps(archive.listing()), archive.root.relative_to(project.root)
    for file in map(Path, entries(ledgers_folder()) if here else ()):
        ledger = saved.load(file, OldLedger) or OldLedger()
        top = next((Path(top) for top in ledger.folders if old_ledger_path(top / place) == file), None)
        is_ours = any(here.get(entry.path or "") == entry.files for entry in ledger.entries.values())
        if top is not None and is_ours and not (top / place).exists():
            try:
                file.rename(old_ledger_path(archive.root))
                _backup_folder(top / ".git", place).rename(_backup_folder(project.git_dir, place))
            except OSError as error:
                log.debug("what was kept for %s was not taken over: %s", top, error)
            return


def _backup_folder(git_dir: Path, place: Path) -> Path:
    return dirs.data_dir() / "archives" / slug(dirs.name_for(git_dir), place.as_posix())


def adopt(old: Archive, backup: Archive, state: State) -> None:
    """Copy its sessions into the backup, and its tombstones and doubts into the state."""
    log.info("taking over the safety copy in %s", old.root)
    ledgers = (saved.load(Path(file.path), ExportLedger) or ExportLedger() for file in entries(ledgers_folder()))
    written = {value for ledger in ledgers for entry in ledger.entries.values() for value in entry.digests.values()}
    listing = old.listing()
    edited = set()  # an edit in place went through the hard link, and no export has marked it
    for stored in listing:
        for file in stored.files:
            data = old.read(file)
            if digest(data) not in written:
                edited.add(stored.path)
            if not (backup.root / file).exists():
                backup.write(file, data, durable=True)
    state.forgotten |= old.forgotten()
    for summary in unique(old.index(listing), state.forgotten):
        identity = summary.identity
        if summary.path and not summary.foreign:
            state.paths.setdefault(identity, summary.path)
            if summary.path in edited:
                state.unverified.add(identity)
            if (old.root / OWN / "doubted" / slug(*identity)).exists():
                state.held[identity] = summary.ended or LATEST


def remove(old: Archive) -> None:
    """Delete that release's safety copy, once it has been adopted."""
    shutil.rmtree(old.root)
    old.root.with_suffix(".lock").unlink(missing_ok=True)

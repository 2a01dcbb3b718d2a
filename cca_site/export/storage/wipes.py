"""Tells an archive that was wiped as a whole, as by `git clean -fdx`, from one that has lost some files."""

import os
from pathlib import Path

from cca_site.archive.store import LOCK, Archive, stamps
from cca_site.export.storage.ledger import UNREAD, LedgerEntry, LedgerFile
from cca_site.export.storage.state import State
from cca_site.model import Identity
from cca_site.support.files import entries


def is_wiped(archive: Archive) -> bool:
    """Whether the folder is new, or was removed, emptied or cleaned.

    The lock is never committed, so `git clean -x` takes it from an archive that is.
    """
    emptied = all(entry.name.startswith(".") for entry in entries(archive.root))
    return emptied or not os.path.lexists(archive.root / LOCK)


def in_doubt(archive: Archive, folder: Path, state: State, ledger_file: LedgerFile, *, wiped: bool) -> set[Identity]:
    """The sessions that a wipe, here or in another worktree, may have cost an edit. Each wipe is found once.

    `folder` is the workspace's. Adding or removing a worktree is no wipe, but losing the project's last archive is.
    """
    own = os.fsencode(archive.root)
    others = {root: home for root, home in state.archives.items() if root != own}
    alive = {root: home for root, home in others.items() if Path(os.fsdecode(root), LOCK).exists()}
    state.archives = alive | {own: os.fsencode(folder)}
    cleaned_elsewhere = any(os.path.isdir(home) for root, home in others.items() if root not in alive)
    if cleaned_elsewhere or (wiped and ledger_file.is_new and not alive):
        return set(state.paths)
    if not wiped:
        return set()
    now, known = stamps(archive.listing()), ledger_file.ledger.entries.items()
    return {identity for identity, entry in known if entry.files and entry.files != now.get(entry.path or "")}


def fill_ledger(ledger_file: LedgerFile, state: State, *, wiped: bool) -> None:
    """Give the ledger every session that the state knows, and say which of them the folder should have.

    After a wipe that is none, so all are restored. With a lost ledger it is all, so any that lack a file are set aside.
    """
    ledger, is_lost = ledger_file.ledger, ledger_file.is_new and not wiped
    for identity, path in state.paths.items():
        entry = ledger.entries.setdefault(identity, LedgerEntry())
        if entry.path is None:
            entry.path = path
            entry.files = UNREAD if is_lost and identity not in state.aside else ""
    if wiped:
        ledger.other_files = {}
        for entry in ledger.entries.values():
            entry.files = ""

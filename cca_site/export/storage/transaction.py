"""One change to an archive, under its lock, with its backup, ledger and state kept in step.

Only `forget` deletes. A file that has gone missing is set aside, and stays in the backup. An archive that was wiped is
restored, and held back from pushes, since the wipe may have undone an edit.
"""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cca_site.archive import paths
from cca_site.archive.store import (
    LOCK,
    OWN,
    Archive,
    Stored,
    session_of,
    stamps,
    subagent_names,
    tombstone_path,
)
from cca_site.export.storage import first_run, removal, resumed, upgrade, wipes
from cca_site.export.storage.backup import Backup
from cca_site.export.storage.ledger import UNREAD, LedgerEntry, LedgerFile, digests
from cca_site.export.storage.state import State, StateFile
from cca_site.export.storage.survey import Survey, survey
from cca_site.model import Identity
from cca_site.support import cache
from cca_site.support.locks import locked
from cca_site.support.times import LATEST
from cca_site.workspace import Workspace

Ends = dict[Identity, int | None]  # when each session ended
FORMER_VERSIONS = 32  # digests that are kept for each session

log = logging.getLogger(__name__)


class Transaction:
    """Access to one archive. Call `look` to read, or make changes inside `with transaction.begin():`."""

    def __init__(self, workspace: Workspace, root: Path) -> None:
        self.workspace, self.archive = workspace, Archive(root)
        self.state_file = StateFile(workspace, root)
        self.backup = self.state_file.backup
        if self.backup is not None and not LedgerFile.path_for(root).exists():
            upgrade.follow_move(workspace, self.archive)
        self.ledger_file = LedgerFile.of(root)
        self.state, self.ledger = State(), self.ledger_file.ledger
        self.listing: list[Stored] = []
        self.survey = Survey()
        self.is_first = False  # this release has not run here before, so it remembers no pattern
        self.restored = 0  # sessions that came from the backup
        self.removed_text = False  # set it, and the project's caches are cleared at the end
        self._old_backup = upgrade.old_backup(workspace, root) if self.backup else None
        self._read: set[Identity] = set()  # sessions whose files are up to date

    @property
    def exists(self) -> bool:
        """Whether there is an archive, or a backup to restore it from."""
        has_backup = self._old_backup is not None or (self.backup is not None and self.backup.root.is_dir())
        return has_backup or (self.archive.root / OWN).is_dir()

    @property
    def hidden(self) -> set[Identity]:
        """What commands must not show: all that is forgotten, or set aside and not here."""
        here = self.ledger.entries.keys() - self.survey.absent if self.state.aside else set()
        return self.state.forgotten | (self.state.aside - here)

    def look(self) -> None:
        """Survey the archive without changing or locking anything. If it was wiped, its backup stands in for it."""
        self.state, self.listing = self.state_file.load(), self.archive.listing()
        wiped = wipes.is_wiped(self.archive)
        if wiped and self.backup is not None and not self.listing:
            self.archive, self.backup = self._old_backup or self.backup, None
            self.listing = _without_aside(self.archive.listing(), self.state)
        wipes.fill_ledger(self.ledger_file, self.state, wiped=wiped)
        self.state.forgotten |= self.archive.forgotten()
        self.survey = survey(self.archive, self.backup, self.listing, self.ledger, self.state)
        if self.backup is None:
            self._drop_entries(self.survey.absent - self.state.aside)

    @contextmanager
    def begin(self) -> Iterator[None]:
        """Wait for other writers, restore what was wiped, and honour tombstones. Save everything at the end."""
        archive = self.archive
        first_run.check_folder(archive)
        with ExitStack() as locks:
            locks.enter_context(locked(self.state_file.path.with_suffix(".lock")))
            self._load()
            first_run.ignore_if_new(archive)
            locks.enter_context(locked(archive.root / LOCK))
            first_run.write_own_files(archive)
            self._prepare()
            yield
            self._commit()

    def forget(self, identities: Iterable[Identity]) -> None:
        """Leave a tombstone for each session or subagent, and delete every file that holds it."""
        state, identities = self.state, set(identities)
        for identity in identities:
            self.archive.write_tombstone(identity)
            if names := self.ledger.entries.get(identity, LedgerEntry()).subagents:
                state.orphans[identity] = sorted(names)
            if path := state.paths.get(identity):
                resumed.remember(state.outlines, identity, self.backup or self.archive, path)
        state.forgotten |= identities
        if self.backup is not None:
            removal.purge(self.backup, identities, state.paths)
        removal.purge(self.archive, identities, self._paths_here())
        self._drop_entries(identities)
        state.aside = {item for item in state.aside if item not in identities and session_of(item) not in identities}
        self.survey.touched |= self.ledger.entries.keys() & map(session_of, identities)
        self.removed_text = True
        self._relist()

    def undo(self, identities: Iterable[Identity], other_archives: list[Path]) -> None:
        """Let what was forgotten or set aside come back with the next export. Other worktrees have tombstones too."""
        for identity in identities:
            for archive in (self.archive, *map(Archive, other_archives)):
                archive.remove([tombstone_path(identity)])
            self.state.forgotten.discard(identity)
            self.state.aside.discard(identity)
            self.state.orphans.pop(identity, None)
            self.state.outlines.pop(identity, None)
            if entry := self.ledger.entries.get(session_of(identity)):
                entry.files = entry.files and UNREAD

    def backed_up(self, identity: Identity) -> Stored | None:
        """A session's files in the backup. After `look`, none are known."""
        return self.backup.listed.get(self.state.paths.get(identity, "")) if self.backup else None

    def backup_is_current(self, identity: Identity) -> bool:
        """Whether the backup is known to hold the session just as this archive last did."""
        stored = self.backed_up(identity)
        return stored is not None and stored.stamp == self.ledger.entries[identity].backup

    def write(self, identity: Identity, path: str, files: dict[str, bytes]) -> None:
        """Give a session these files, in the backup too."""
        entry = self.ledger.entries.setdefault(identity, LedgerEntry())
        replaced = entry.digests.values()
        entry.path, entry.digests = path, digests(files)
        if self.backup is not None:
            place = self.state.paths.get(identity, path)
            for file, data in files.items():
                self.backup.write(paths.moved(file, path, place), data)
        for file, data in files.items():
            self.archive.write(file, data, durable=bool(replaced))
        self.record(identity, path, set(replaced).difference(entry.digests.values()), verified=True)

    def record(self, identity: Identity, path: str, replaced: Iterable[bytes], *, verified: bool) -> None:
        """Note that a session's files are up to date, and the digests of the versions that they replace."""
        self.state.paths.setdefault(identity, path)
        if former := [*self.state.former.get(identity, ()), *sorted(replaced)]:
            self.state.former[identity] = former[-FORMER_VERSIONS:]
        if verified:
            self.state.unverified.discard(identity)
        else:
            self.state.unverified.add(identity)
        self._read.add(identity)

    def hold_back(self, identities: Collection[Identity], why: str, ended: Ends | None = None) -> None:
        """Keep sessions out of pushes until they are named. Unless `ended` is given, the backup is read for it."""
        if not identities:
            return
        for _, id in identities:
            log.info("%s is held back from pushes: %s", id, why)
        if self.backup is None:
            ended = {}
        elif ended is None:
            ended = {row.identity: row.ended for row in self.backup.index()}
        self.state.held |= {identity: ended.get(identity) or LATEST for identity in identities}

    def _load(self) -> None:
        """Read the state and the ledger, and note any wipe before the archive's lock hides it."""
        self.ledger_file.reload()
        self.state, self.ledger = self.state_file.load(), self.ledger_file.ledger
        if self.backup is not None and self._old_backup is not None and self._old_backup.root.is_dir():
            upgrade.adopt(self._old_backup, self.backup, self.state)
            self.state_file.save(self.state)
            upgrade.remove(self._old_backup)
            self.is_first = True
        wiped = wipes.is_wiped(self.archive)
        if self.backup is not None:
            self.is_first |= not self.state.archives
            in_doubt = wipes.in_doubt(self.archive, self.workspace.root, self.state, self.ledger_file, wiped=wiped)
            self.hold_back(in_doubt, "a wipe may have undone an edit")
        wipes.fill_ledger(self.ledger_file, self.state, wiped=wiped)
        if wiped:
            self._save()

    def _prepare(self) -> None:
        """Make the folder hold what the state says that it should."""
        archive, backup, state = self.archive, self.backup, self.state
        self._relist()
        archive.remove(archive.partial)
        if backup is not None:
            known = {*stamps(self.listing), *state.paths.values(), *self.ledger.other_files}
            self.restored += backup.restore_other_files(archive, known)
            self.listing = archive.listing() if self.restored else self.listing
        tombstones = archive.forgotten()
        arrived = tombstones - state.forgotten
        state.forgotten |= tombstones
        self.survey = survey(archive, backup, self.listing, self.ledger, state)
        self.removed_text = bool(self.survey.missing)
        if self._is_ignored():  # else ours would block the checkout of a branch that has committed the tombstone
            for identity in state.forgotten - tombstones:
                archive.write_tombstone(identity)
        if unpurged := arrived | removal.left_behind(archive, self.listing, state.forgotten, self._paths_here()):
            self.forget(unpurged)
        if backup is not None:
            self._follow_backup(backup)
        absent = self.survey.absent - state.aside
        self._drop_entries(
            {identity for identity in absent if not self.ledger.entries.get(identity, LedgerEntry()).files}
        )
        if self.survey.missing or self.restored:
            self._save()  # a long export may be cut short

    def _follow_backup(self, backup: Backup) -> None:
        """Restore what this folder lacks, clear away what is set aside, and note what other worktrees have changed."""
        survey, aside, has_changed = self.survey, self.state.aside, False
        for identity, path in self._paths_here().items():
            entry, stored = self.ledger.entries[identity], self.backed_up(identity)
            if not self.backup_is_current(identity):
                survey.touched.add(identity)
            if stored is None:
                continue
            if identity in aside:
                has_changed |= self._clear_away(identity, path, entry)
            elif identity in survey.absent:
                log.info("%s is restored from the safety copy, since this folder lacks it", identity[1])
                backup.restore(stored, self.archive, path, subagent_names(identity, aside))
                entry.files, has_changed = UNREAD, True
                self.restored += 1
                survey.touched.add(identity)
        if has_changed:
            self.listing = self.archive.listing()

    def _clear_away(self, identity: Identity, path: str, entry: LedgerEntry) -> bool:
        """Delete what is left here of a session that is set aside. Says whether the folder may have changed."""
        if identity in self.survey.absent:  # its subagents' files may have stayed behind
            return removal.clear_away(self.archive, path, entry.digests)
        if entry.files == UNREAD or not self._is_ignored():  # a person has changed it, or git keeps it
            return False
        removal.clear_away(self.archive, path, entry.digests)  # another worktree has set it aside
        entry.files, self.removed_text = "", True
        self.survey.absent.add(identity)
        return True

    def _commit(self) -> None:
        """Note the new stamps in the ledger, back up other files, and save."""
        if self._read:
            self._relist()
        here = stamps(self.listing)
        for identity in self._read & self.ledger.entries.keys():
            entry, stored = self.ledger.entries[identity], self.backed_up(identity)
            entry.files, entry.backup = here.get(entry.path or "", ""), stored.stamp if stored else ""
        if self.backup is not None:
            sessions = {*self._paths_here().values(), *self.state.paths.values()}
            self.backup.follow_other_files(self.archive, self.listing, sessions, self.ledger.other_files)
        if self.removed_text:
            cache.clear(*(archive.root for archive in (self.archive, self.backup) if archive))
        self._save()

    def _paths_here(self) -> dict[Identity, str]:
        return {identity: entry.path for identity, entry in self.ledger.entries.items() if entry.path}

    def _drop_entries(self, identities: set[Identity]) -> None:
        for identity in identities:
            for table in (self.ledger.entries, self.state.paths, self.state.former):
                table.pop(identity, None)
        self.state.unverified -= identities

    def _is_ignored(self) -> bool:
        """Whether the archive keeps itself out of git."""
        return (self.archive.root / ".gitignore").exists()

    def _relist(self) -> None:
        self.listing = self.archive.listing()
        if self.backup is not None:
            self.backup.relist()

    def _save(self) -> None:
        self.state_file.save(self.state)
        self.ledger_file.save()


def _without_aside(listing: list[Stored], state: State) -> list[Stored]:
    """A backup's listing without the sessions and the subagents that are set aside."""
    aside = set()
    for item in state.aside:
        path, agent = state.paths.get(session_of(item), ""), item[1].partition("/")[2]
        aside.add(paths.subagent_path(path, agent) if agent else path)
    for stored in listing:
        stored.files = [file for file in stored.files if file not in aside]
    return [stored for stored in listing if stored.path not in aside]

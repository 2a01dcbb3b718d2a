"""A session as it is stored: each of its files merged with its backup, with every hand edit marked."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from cca_site.archive import paths
from cca_site.archive.codec import writer
from cca_site.archive.codec.reader import Document
from cca_site.archive.merging.formatting import undo_formatting
from cca_site.archive.merging.hand_edits import mark_edits, merge_copies, merge_text
from cca_site.archive.merging.reuse import Twins
from cca_site.archive.store import Archive
from cca_site.export.storage.ledger import digest, digest_pieces, file_name
from cca_site.export.task import Task
from cca_site.model import Session
from cca_site.support.errors import CcaError

if TYPE_CHECKING:
    from cca_site.export.watch.recent import Recent
    from cca_site.redact.cleaner import Cleaner

log = logging.getLogger(__name__)


class StoredSession:
    """The stored files of one session.

    Files are named by their path in the archive. Digests stand in for their bytes, which may be too many to hold.
    """

    def __init__(self, task: Task, path: str, archive: Archive, backup: Archive | None, cleaner: "Cleaner") -> None:
        self.task, self.path, self.archive, self.backup, self.cleaner = task, path, archive, backup, cleaner
        self.documents: dict[str, Document] = {}
        self.in_archive: dict[str, bytes] = {}  # digests
        self.in_backup: dict[str, bytes] = {}
        self.secrets: dict[str, dict[str, int]] = {}  # what redaction removed from each file
        self.differs = False  # from its backup, or from what was last written
        self.restored = False
        self.verified = True

    def files(self) -> list[str]:
        """The paths of its threads, in the archive or in the backup."""
        found = [self.path, *self.archive.subagent_files(self.path)]
        if self.backup is not None and self.task.backup_path:
            agents = self.backup.subagent_files(self.task.backup_path)
            found += (paths.moved(file, self.task.backup_path, self.path) for file in agents)
        return list(dict.fromkeys(found))

    def backup_file(self, file: str) -> str:
        """A file's path in the backup, which differs if the session was moved in the archive."""
        return paths.moved(file, self.path, self.task.backup_path or self.path)

    def load(self, file: str, fresh: Session | None, recent: "Recent | None", *, discard_edits: bool) -> None:
        """Read one file. Raises CcaError if it is damaged, unless its edits are to be discarded anyway."""
        data = _read(self.archive, file)
        if data is not None:
            self.in_archive[file] = digest(data)
        found, last = self.in_archive.get(file), self.task.digests.get(file_name(file))
        if self.task.backup_is_current and last is not None and found == last:
            self.in_backup[file] = last
        elif saved := self._digest_backup(file):
            self.in_backup[file] = saved
        if not data or data.isspace():
            self.restored |= data is not None
            self.differs |= data is not None
            document = self._parse_backup(file, fresh)
        elif file not in self.in_backup or found == self.in_backup[file]:
            is_ours = found in (last, self.in_backup.get(file)) and self.task.verified
            document = self._ours(file, data, fresh, recent) if is_ours else None
            document = document or self._unverified(file, data, fresh, discard_edits)
        else:
            del data  # a long file and its backup are never in memory together
            document = self._merged(file, fresh, discard_edits)
        if document is not None:
            self.documents[file] = document

    def unchanged_bytes(self, file: str) -> bytes:
        """The file as it is, from the backup if the archive lacks it."""
        return _read(self.archive, file) or self._read_backup(file)

    def check_untouched(self) -> None:
        """Raise CcaError if a file was saved since `load` read it, because writing it now would lose that edit."""
        for file in self.in_archive:
            self._expect(file, digest_pieces(self.archive.pieces(file)))

    def _ours(self, file: str, data: bytes, fresh: Session | None, recent: "Recent | None") -> Document | None:
        """A file that is as we wrote it. What the history or a watcher's memory holds is not redacted again."""
        document = recent.document(self.path, file, data) if recent else None
        if document is not None:
            # A secret that has just been found may stand in text that the history will not replace.
            keys = {event.key for event in fresh.events} if fresh else set()
            if document.thread.edited or not all(event.key in keys for event in document.thread.events):
                self._redact(file, document)
            return document
        twins = Twins(fresh)
        document = self._document(file, data, twins)
        if document is not None:
            with twins.blanked(document.thread):
                self._redact(file, document)
        return document

    def _unverified(self, file: str, data: bytes, fresh: Session | None, discard_edits: bool) -> Document | None:
        """A file that has no backup to be compared with. Whatever the history does not bear out is an edit."""
        if fresh is not None:
            data = undo_formatting(data, writer.pieces(fresh))
        document = self._parse(file, data, fresh, lenient=discard_edits)
        self.differs |= fresh is not None
        self.verified &= fresh is not None
        if document is not None and fresh is not None:
            known = {event.key for event in fresh.events}
            for event in document.thread.events:
                event.edited |= event.key not in known
            mark_edits(document, fresh)
        return document

    def _merged(self, file: str, fresh: Session | None, discard_edits: bool) -> Document | None:
        """A file that differs from its backup: a person, git or another worktree has changed one of them."""
        theirs = self._parse_backup(file, fresh)
        if theirs is None:
            return self._unverified(file, self._read_again(file), fresh, discard_edits)
        self.differs = True
        found, last = self.in_archive[file], self.task.digests.get(file_name(file))
        is_outdated = found == last or found in self.task.former
        data = self._read_again(file)
        if not is_outdated:
            data = undo_formatting(data, self._backup_pieces(file))
        mine = self._parse(file, data, fresh, lenient=discard_edits)
        del data
        if mine is None:
            return theirs
        base: Session | None = mine.thread
        if not is_outdated:
            # An editor that had the file open during an export saves it without the marks of earlier edits.
            follows_backup = self.in_backup[file] == last and (mine.thread.edited or not theirs.thread.edited)
            base = theirs.thread if follows_backup else fresh
            mark_edits(mine, theirs.thread)
            if base is None and theirs.thread.edited and mine.thread.title and theirs.thread.title:
                # Either title may be the one that an edit replaced, so only their common words stay.
                common = merge_text(mine.thread.title, theirs.thread.title, None)
                mine.thread.title = theirs.thread.title = common.strip() or None
        merged = merge_copies(mine, theirs, base)
        if not self.task.verified and fresh is not None:
            mark_edits(merged, fresh)
        self.verified &= self.task.verified or fresh is not None
        return merged

    def _read_again(self, file: str) -> bytes:
        """The bytes of the archive's file that `load` has already seen."""
        data = self.archive.read(file)
        self._expect(file, digest(data))
        return data

    def _expect(self, file: str, found: bytes) -> None:
        if found != self.in_archive[file]:
            raise CcaError(f"{self.archive.root / file}: it changed while it was being read; export again")

    def _backup_pieces(self, file: str) -> Iterable[bytes]:
        return self.backup.pieces(self.backup_file(file)) if self.backup else ()

    def _read_backup(self, file: str) -> bytes:
        """A file's bytes in the backup, empty if it has none. They are read for each use, and never held."""
        saved = _read(self.backup, self.backup_file(file)) if self.backup else None
        return saved or b""

    def _digest_backup(self, file: str) -> bytes | None:
        """The digest of a file's copy in the backup; None if that is missing or empty."""
        try:
            saved = digest_pieces(self._backup_pieces(file))
        except (FileNotFoundError, NotADirectoryError):
            return None
        return None if saved == digest(b"") else saved

    def _parse_backup(self, file: str, fresh: Session | None) -> Document | None:
        saved = self._read_backup(file)
        return self._parse(file, saved, fresh, lenient=True) if saved else None

    def _parse(self, file: str, data: bytes, fresh: Session | None, *, lenient: bool = False) -> Document | None:
        """The file, redacted. If it is damaged: None when `lenient`, else an error."""
        try:
            document = self._document(file, data, Twins(fresh))
            if document is None:
                raise CcaError(f"{self.archive.root / file}: it was edited, and its events and data no longer line up")
        except CcaError as error:
            if not lenient:
                raise CcaError(f"{error}; left alone (--discard-edits writes it again)") from error
            log.info("passing over a damaged copy: %s", error)
            return None
        self._redact(file, document)
        return document

    def _document(self, file: str, data: bytes, twins: Twins) -> Document | None:
        """The file, with no second copy of what the history has. None unless its events and its data line up."""
        document = self.archive.document(file, data, twins)
        return document if document and document.aligned else None

    def _redact(self, file: str, document: Document) -> None:
        if removed := self.cleaner.session(document.thread):
            self.secrets[file] = removed


def _read(archive: Archive, file: str) -> bytes | None:
    """A file's bytes; None if it is not there."""
    try:
        return archive.read(file)
    except (FileNotFoundError, NotADirectoryError):
        return None

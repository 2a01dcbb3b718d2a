"""What this machine last saw of one archive's folder, so that an export reads only what has changed."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from cca_site.export.options import Habit
from cca_site.model import Identity
from cca_site.support import dirs, identity, saved
from cca_site.support.project import Project

UNREAD = "unread"  # in place of a stamp: the files are there, and the next export must read them


class LedgerEntry(Struct, array_like=True, gc=False):
    """One session."""

    path: str | None = None  # None if it has no file: it was empty, or too old
    files: str = ""  # the stamp of its files when we last read them; empty if this folder is not known to have them
    origin: str = ""  # the history's stamp when we last read it, or "gone"; empty if it came from another machine
    recipe: str = ""  # the options that it was written with
    digests: dict[str, bytes] = {}  # of the files as we wrote them, by name
    ended: int | None = None
    backup: str = ""  # the stamp of its files in the backup, when they were the same

    @property
    def subagents(self) -> set[str]:
        """The names of their files."""
        return {name for name in self.digests if name.startswith("agent-")}


class ExportLedger(Struct):
    """Each session's files and history, as the last export saw them."""

    entries: dict[Identity, LedgerEntry] = {}
    other_files: dict[str, str] = {}  # by path: a stamp for each backed-up file of a version 1 export, or note
    habit: Habit | None = None  # None until this machine exports into the archive


class LedgerFile:
    """Loads and saves one archive's ledger."""

    def __init__(self, path: Path, earlier: Path | None = None) -> None:
        """Load the ledger at `path`. The one at `earlier` is read in its place until the first save."""
        self.path, self.earlier = path, earlier
        self._stamp: object = ()
        self.reload()

    @classmethod
    def of(cls, archive: Path) -> "LedgerFile":
        """The ledger of the archive in a folder."""
        return cls(cls.path_for(archive), old_ledger_path(archive))

    @staticmethod
    def path_for(archive: Path) -> Path:
        """Where an archive's ledger is kept. Another repository at the same path gets another."""
        project = Project.find(archive)
        return ledgers_folder() / f"{identity.key(project) if project else 'folder'}-{dirs.name_for(archive)}"

    def reload(self) -> None:
        """Read the file again if another process has replaced it."""
        stat = self.path.stat() if self.path.exists() else None
        stamp = stat and (stat.st_ino, stat.st_mtime_ns, stat.st_size)
        if stamp is None or stamp != self._stamp:
            self._stamp, self._saved = stamp, saved.read(self.path)
            ledger = saved.decode(self._saved or (saved.read(self.earlier) if self.earlier else b""), ExportLedger)
            self.ledger, self.is_new = ledger or ExportLedger(), ledger is None

    def save(self) -> None:
        """Write the ledger, if it has changed."""
        now = saved.encode(self.ledger)
        if now != self._saved:
            saved.write(self.path, now)
            self._saved, self.is_new = now, False


def ledgers_folder() -> Path:
    """The folder of all this user's ledgers."""
    return dirs.data_dir() / "ledgers"


def old_ledger_path(archive: Path) -> Path:
    """Where release 0.1 kept an archive's ledger."""
    return ledgers_folder() / dirs.name_for(archive)


def digest(data: bytes) -> bytes:
    """A short hash of a file's content."""
    return digest_pieces([data])


def digest_pieces(pieces: Iterable[bytes]) -> bytes:
    """The same, for content that comes in pieces."""
    hashed = sha256()
    for piece in pieces:
        hashed.update(piece)
    return hashed.digest()[:16]


def digests(files: dict[str, bytes]) -> dict[str, bytes]:
    """What the ledger keeps of a session's files, to tell later whether a person has changed them."""
    return {file_name(path): digest(data) for path, data in files.items()}


def file_name(path: str) -> str:
    """The last part of a path in the archive."""
    return path.rpartition("/")[2]

"""The backup of a workspace's archive, which the manual calls its safety copy. It is an archive too."""

from collections.abc import Container
from os.path import lexists
from pathlib import Path

from cca_site.archive import paths
from cca_site.archive.store import Archive, Stored
from cca_site.export.storage.ledger import file_name


class Backup(Archive):
    """The private copy of an archive, which restores it after a wipe and shows what was edited by hand.

    A session's files are written here by whoever writes them to the archive. Other files are copied afterwards.
    """

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.listed: dict[str, Stored] = {}  # by path, as `relist` last found them

    def relist(self) -> None:
        """List the sessions again, and delete the files that a killed writer left."""
        self.listed = {stored.path: stored for stored in self.listing()}
        self.remove(self.partial)

    def restore(self, stored: Stored, archive: Archive, path: str, left_out: Container[str] = ()) -> None:
        """Give an archive those of a session's files that it lacks, but for the names in `left_out`."""
        for file in sorted(stored.files, key=lambda file: file == stored.path):  # its own is last, in case of a kill
            target = paths.moved(file, stored.path, path)
            if file_name(file) not in left_out and not lexists(archive.root / target):
                archive.write(target, self.read(file))

    def restore_other_files(self, archive: Archive, known: set[str]) -> int:
        """Restore what is at none of the `known` paths, such as version 1 exports. Returns how many there were."""
        unknown = self.listed.keys() - known
        for path in unknown:
            self.restore(self.listed[path], archive, path)
        return len(unknown)

    def follow_other_files(
        self, archive: Archive, listing: list[Stored], sessions: Container[str], copied: dict[str, str]
    ) -> None:
        """Mirror what is none of the `sessions`, such as version 1 exports.

        `copied` has a stamp for each file that came from this archive. Files from other worktrees are left alone.
        """
        gone = copied.keys() - {file for stored in listing for file in stored.files}
        for path, stored in self.listed.items():
            if path not in sessions:
                self.remove(stored.files if path in gone else gone.intersection(stored.files))
        for file in gone:
            del copied[file]
        for stored in listing:
            if stored.path not in sessions and copied.get(stored.path) != stored.stamp and stored.size:
                for file in stored.files:
                    self.write(file, archive.read(file))
                    copied[file] = stored.stamp

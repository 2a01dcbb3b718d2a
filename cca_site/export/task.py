"""What the planner asks of a worker for one session, and what comes back."""

from typing import Literal

from msgspec import Struct

from cca_site.export.elsewhere import Original
from cca_site.model import Identity
from cca_site.sources.base import Candidate


class Task(Struct):
    """One session to export."""

    identity: Identity
    candidates: list[Candidate]  # none if no history has it, and only its files need a look
    path: str | None = None  # of its file, if it has one
    backup_path: str | None = None  # the same in the backup
    digests: dict[str, bytes] = {}  # of its files as this archive last had them, by name
    former: list[bytes] = []  # of their earlier versions
    backup_is_current: bool = False  # the backup has `digests` too, and need not be read
    verified: bool = True  # every edit in those versions is marked
    aside: bool = False  # it is set aside, so only its backup is written
    original: Original | None = None  # in another archive, whose edits it takes
    clash: bool = False  # another session has its short id
    only_read: bool = False  # its files are up to date, and its history is read only for its problems

    @property
    def size(self) -> int:
        return sum(candidate.size for candidate in self.candidates)


class TaskResult(Struct):
    """What came of a task."""

    identity: Identity
    status: Literal["new", "updated", "unchanged", "empty", "old", "failed"]
    path: str | None
    digests: dict[str, bytes] = {}
    replaced: set[bytes] = set()  # the digests of the files that were there before
    ended: int | None = None
    secrets: dict[str, int] = {}
    problems: dict[str, int] = {}
    removed_text: bool = False  # an edit or a new rule has taken something out of what was stored
    restored: bool = False  # a file had been emptied, and was filled again
    verified: bool = True
    message: str = ""

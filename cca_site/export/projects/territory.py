"""Works out which repository a folder belongs to, or belonged to when a session ran in it."""

import os
import re
import time
from collections.abc import Iterator
from enum import Enum
from pathlib import Path

from msgspec import Struct

from cca_site.export.projects.sightings import Sightings, Stay
from cca_site.export.storage import upgrade
from cca_site.support import identity
from cca_site.support.cache import Cache
from cca_site.support.identity import Fingerprint
from cca_site.support.project import Project, comparable, is_inside, is_local, resolved
from cca_site.workspace import Workspace

_WINDOWS = re.compile(r"[A-Za-z]:/|//")
_STRANGER = "unknown"  # stands for the key of a repository that cca has never run in


class Owner(Enum):
    """Whose a folder is. The values end the sentence "It ran in …" in the log."""

    PRESENT = "a folder of this repository"
    SUBMODULE = "a submodule"
    FORMER = "a folder that this repository had"
    CLAIMED = "a folder that `paths` claims"
    BY_NAME = "a place for this repository's worktrees"
    OTHER = "another repository"
    PREDECESSOR = "the repository that had this folder before"
    NOBODY = "no known repository"

    @property
    def is_ours(self) -> bool:
        return self not in (Owner.OTHER, Owner.PREDECESSOR, Owner.NOBODY)


class _Folder(Struct):
    """What is known of one recorded folder."""

    path: str  # with links followed
    exists: bool
    repository: Project | None  # that holds the path now
    cloned: float  # when that repository was made; 0 if there is none
    top: str  # of the innermost working tree that holds it or ever did; empty if there is none
    stays: list[Stay]  # in that working tree
    owners: dict[tuple[str | None, str | None], Owner] = {}  # answers already given, since many sessions share a folder


class Territory:
    """A project's folders: those that git knows, those that it had, and those that the settings claim."""

    def __init__(self, workspace: Workspace, sightings: Sightings) -> None:
        self.project, self.key = workspace.require_project(), workspace.key
        self.fingerprint = identity.fingerprint(self.project)
        self._sightings = sightings
        self.claimed = [_claimed_folder(workspace.root, path) for path in workspace.settings.paths]
        self._folders: dict[str, _Folder] = {}
        self._first_commits: dict[str, set[str]] = {}  # by the top folder of another repository
        self.unrecorded = self._unrecorded_folders(workspace)  # for the caller to add to the sightings' file
        sightings.note(self.key, self.unrecorded, ())
        self._main_stays = sightings.stays(self.project.folders[0])
        self.folders = list(dict.fromkeys([*self.project.folders, *sightings.folders_of(self.key), *self.claimed]))

    def owner(self, folder: str, history: str | None = None) -> Owner:
        """Whose a folder was when a session ran in it.

        `history` is the session's file. If several repositories have had the folder, its age picks one.
        """
        known = self._folder(folder)
        holders = _holder(known.stays, history), _holder(self._main_stays, history)
        if holders not in known.owners:
            known.owners[holders] = self._decide(known, *holders)
        return known.owners[holders]

    def _decide(self, known: _Folder, holder: str | None, main_holder: str | None) -> Owner:
        """Decide a folder's owner.

        The holders are the projects that had the folder, and our main clone's folder, at the session's time.
        """
        if known.exists and known.repository and self._is_submodule(known.repository):
            return Owner.SUBMODULE
        is_present = known.repository is not None and comparable(str(known.repository.root)) == known.top
        if holder == self.key and is_present:
            return Owner.PRESENT if known.exists else Owner.FORMER
        if self._is_claimed(known):
            return Owner.CLAIMED
        if holder == self.key:
            is_reused = known.exists and known.repository is None and known.top not in self.project.folders
            return Owner.NOBODY if is_reused else Owner.FORMER
        if self._is_ours_by_name(known):
            return Owner.BY_NAME if main_holder == self.key else Owner.PREDECESSOR
        # A repository in the home folder, as for dotfiles, says nothing of a clone that was deleted under it.
        if holder is None or (not known.exists and known.top == resolved(str(Path.home()))):
            return Owner.NOBODY
        return Owner.PREDECESSOR if known.stays[-1].project == self.key else Owner.OTHER

    def exists(self, folder: str) -> bool:
        """Whether a recorded folder is on this machine now."""
        return self._folder(folder).exists

    def was_another_repository(self, folder: str) -> bool:
        """Whether another repository has had the working tree that holds a folder."""
        return any(stay.project != self.key for stay in self._folder(folder).stays)

    def was_ours_before(self, folder: str, first_commit: str) -> bool:
        """Whether this project once had a folder that now holds a repository with another first commit."""
        known = self._folder(folder)
        if known.repository is None or all(stay.project != self.key for stay in known.stays):
            return False
        if known.top not in self._first_commits:
            self._first_commits[known.top] = set(Fingerprint.of(known.repository).roots)
        theirs = self._first_commits[known.top]  # none if git cannot read it
        return bool(theirs) and first_commit not in theirs

    def predates_clone(self, folder: str, history: str) -> bool:
        """Whether a history file has not changed since before the repository that now holds a folder was made."""
        if not os.path.exists(history):
            return False
        stat = os.stat(history)  # a copy of a history keeps its time of modification, but not its time of change
        return max(stat.st_mtime, stat.st_ctime) < self._folder(folder).cloned

    def _folder(self, folder: str) -> _Folder:
        if folder not in self._folders:
            path = resolved(folder)
            repository = Project.find(Path(os.path.realpath(folder))) if is_local(folder) else None
            root = comparable(str(repository.root)) if repository else ""
            top = next((top for top in _ancestors(path) if top == root or self._sightings.stays(top)), root)
            stays = self._sightings.stays(top)
            if repository and top == root:
                key = self._key_of(repository)
                if not stays or stays[-1].project != key:
                    stays = [*stays, Stay(key, _arrival(repository, stays))]
            exists = is_local(folder) and os.path.isdir(folder)
            cloned = _modified(repository.git_dir / "description") if repository else 0
            self._folders[folder] = _Folder(path, exists, repository, cloned, top, stays)
        return self._folders[folder]

    def _key_of(self, other: Project) -> str:
        """The key of a repository that we come across. Nothing is written into it."""
        if self.project.is_same_clone(other):
            return self.key
        if key := identity.written_key(other):
            return key
        cache = Cache.shared("repositories", other.git_dir, f"{identity.config_stamp(other)} {self.key}")
        theirs = cache.get("fingerprint", Fingerprint)
        if theirs is None:
            theirs = Fingerprint.of(other, roots=False)
            if not (theirs.origin and self.fingerprint.origin):
                theirs = Fingerprint.of(other)
            if theirs.origin or theirs.roots:
                cache.put("fingerprint", theirs)
        return self.key if theirs.matches(self.fingerprint) else _STRANGER

    def _is_submodule(self, other: Project) -> bool:
        return other.git_dir != self.project.git_dir and other.git_dir.is_relative_to(self.project.git_dir)

    def _is_ours_by_name(self, known: _Folder) -> bool:
        """Whether a folder is named like one of this project's worktrees.

        A name decides only for a folder that no repository holds, and that none is known to have held.
        """
        is_in_repository = known.exists and known.repository is not None
        is_known = bool(known.stays) and self.project.is_worktree_by_name(known.top)
        return not is_in_repository and not is_known and self.project.is_worktree_by_name(known.path)

    def _is_claimed(self, known: _Folder) -> bool:
        """Whether the `paths` setting claims a folder for this project.

        A claim does not reach into a repository below the claimed folder: `paths: [~]` must not take them all.
        """
        path = _fold(known.path)
        claims = (claim for claim in map(_fold, self.claimed) if is_inside(path, claim))
        return any(not known.stays or is_inside(claim, _fold(known.top)) for claim in claims)

    def _unrecorded_folders(self, workspace: Workspace) -> dict[str, float]:
        """The project's folders that the sightings lack, each with when the project came there."""
        folders = {}
        for folder in self.project.folders:
            stays = self._sightings.stays(folder)
            is_new = not stays or stays[-1].project != self.key
            if is_new and not self._is_taken(folder):
                folders[folder] = _arrival(self.project, stays)
        if not self._sightings.folders_of(self.key):
            folders |= {folder: 0 for folder in _seen_by_old_release(workspace) if not self._sightings.stays(folder)}
        return folders

    def _is_taken(self, folder: str) -> bool:
        """Whether another repository is now where git still lists a deleted worktree."""
        other = Project.find(Path(folder))
        return other is not None and comparable(str(other.root)) == folder and not self.project.is_same_clone(other)


def _seen_by_old_release(workspace: Workspace) -> Iterator[str]:
    """The worktrees that release 0.1 saw. It kept them in the ledger of each worktree's archive."""
    project = workspace.require_project()
    if workspace.archive.is_relative_to(project.root):  # one elsewhere may have served other projects too
        for top in project.folders:
            yield from upgrade.old_ledger(top / workspace.archive.relative_to(project.root)).folders


def _holder(stays: list[Stay], history: str | None) -> str | None:
    """The key of the project that had the folder when the history file was last written."""
    if len(stays) > 1 and history is not None and os.path.exists(history):
        written = os.path.getmtime(history)
        return next((stay for stay in reversed(stays) if stay.since <= written), stays[0]).project
    return stays[-1].project if stays else None


def _arrival(repository: Project, earlier: list[Stay]) -> float:
    """When a repository came to its folder: when it was cloned or, if it was moved there, now."""
    marker = repository.root / ".git"
    made = marker if os.path.isfile(marker) else repository.git_dir / "description"  # git writes both only once
    born = _modified(made)
    return born if not earlier or born > earlier[-1].since else time.time()


def _modified(file: Path) -> float:
    return os.path.getmtime(file) if os.path.exists(file) else 0


def _claimed_folder(root: Path, path: str) -> str:
    """An entry of `paths`. It may be another system's path, or be relative to mkdocs.yml."""
    if _WINDOWS.match(path.replace("\\", "/")) or path.startswith("/"):
        return resolved(path)
    return resolved(str(root / os.path.expanduser(path)))


def _ancestors(path: str) -> list[str]:
    """A path and the folders above it, innermost first."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(len(parts), 1, -1)]


def _fold(path: str) -> str:
    """Put a Windows path in lower case, since Windows ignores case whichever system reads its paths."""
    return path.lower() if _WINDOWS.match(path) else path

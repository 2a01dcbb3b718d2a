"""Which folders belong to a repository. It reads git's own files, since starting git costs more than a quick run."""

import logging
import os
import re
from pathlib import Path

from msgspec import Struct

from cca_site.support.files import entries

_CONDUCTOR = re.compile(r"/conductor/workspaces/([^/]+)/[^/]+")
_INNER_WORKTREE = re.compile(r"/(\.claude/worktrees|\.conductor|\.worktrees)/.*")

log = logging.getLogger(__name__)


class Project(Struct):
    """A git repository, with all its working trees."""

    root: Path  # the working tree that we are in
    git_dir: Path  # shared by all worktrees
    folders: list[str]  # the main clone first, then its worktrees, as `comparable` writes them

    @classmethod
    def find(cls, start: Path) -> "Project | None":
        """The repository that holds a folder."""
        for root in (start, *start.parents):
            own = _git_dir(root) or _jujutsu_git_dir(root)
            if own is not None:
                shared = _follow(own / "commondir") or own
                main = _main_folder(shared) or (root if own == shared else shared)
                links = (_follow(Path(entry.path, "gitdir")) for entry in entries(shared / "worktrees"))
                folders = [main, root, *(link.parent for link in links if link)]
                return cls(root, shared, list(dict.fromkeys(comparable(str(folder)) for folder in folders)))
        return None

    @property
    def name(self) -> str:
        """The main clone's folder name, from whichever worktree it is asked."""
        if main := _main_folder(self.git_dir):
            return main.name
        above = self.git_dir.parents
        is_submodule = any(folder.name == "modules" and (folder.parent / "HEAD").is_file() for folder in above)
        if is_submodule or not (self.git_dir.name.startswith(".") or self.git_dir.suffix):
            return self.root.name
        return self.git_dir.parent.name if self.git_dir.name.startswith(".") else self.git_dir.stem

    @property
    def branch(self) -> str | None:
        """The branch that is checked out now."""
        own = _git_dir(self.root)  # a jj workspace has none, and is on no branch
        head = (_first_line(own / "HEAD") if own else None) or ""
        name = head.removeprefix("ref: refs/heads/")
        return name if name not in (head, ".invalid") else None

    def is_same_clone(self, other: "Project") -> bool:
        """Whether both are working trees of one clone."""
        return other.git_dir == self.git_dir or _is_respelling(other.git_dir, self.git_dir)

    def contains(self, cwd: str) -> bool:
        """Whether work done in that folder, which may be gone, was done on this project."""
        if os.path.isabs(cwd) and os.path.isdir(cwd):
            other = Project.find(Path(cwd).resolve())
            if other is not None:
                return self.is_same_clone(other) or other.git_dir.is_relative_to(self.git_dir)  # or a submodule
        path = resolved(cwd)
        return any(is_inside(path, folder) for folder in self.folders) or self.is_worktree_by_name(path)

    def is_worktree_by_name(self, path: str) -> bool:
        """Whether the path is where Conductor or VS Code puts the worktrees of a clone of this name."""
        if path.startswith(f"{self.folders[0]}.worktrees/"):
            return True
        workspace = _CONDUCTOR.search(path)
        return workspace is not None and workspace[1] == comparable(self.name)


def comparable(path: str) -> str:
    """A path with forward slashes and none at its end, in lower case where the system ignores case."""
    return os.path.normcase(path).replace("\\", "/").rstrip("/")


def resolved(folder: str) -> str:
    """A recorded folder with its links followed, as `comparable` writes it."""
    return comparable(os.path.realpath(folder) if is_local(folder) else folder)


def is_local(folder: str) -> bool:
    """Whether a recorded folder could be on this system, unlike a Windows path on Linux."""
    return os.path.isabs(folder) and "\0" not in folder


def is_inside(path: str, folder: str) -> bool:
    """Whether a path is that folder or lies in it. Both are as `comparable` writes them."""
    return f"{path}/".startswith(f"{folder}/")


def project_name(cwd: str) -> str | None:
    """The name of the project that a folder belongs to, even if the folder is gone."""
    if os.path.isabs(cwd) and os.path.isdir(cwd) and (project := Project.find(Path(cwd).resolve())):
        return project.name
    path = cwd.replace("\\", "/").rstrip("/")
    workspace = _CONDUCTOR.search(path)
    return workspace[1] if workspace else _INNER_WORKTREE.sub("", path).rpartition("/")[2] or None


def _is_respelling(one: Path, other: Path) -> bool:
    """Whether two paths differ only in case, on a disk that ignores it. macOS keeps the letters as they were typed."""
    return str(one).casefold() == str(other).casefold() and other.exists() and one.samefile(other)


def _git_dir(root: Path) -> Path | None:
    marker = root / ".git"
    return marker.resolve() if os.path.isfile(marker / "HEAD") else _follow(marker)


def _jujutsu_git_dir(root: Path) -> Path | None:
    """The git store behind a jj workspace. In all but the first, `.jj/repo` is a file that names the first's."""
    marker = root / ".jj" / "repo"
    if not os.path.exists(marker):
        return None
    return _follow((_follow(marker) or marker) / "store" / "git_target")


def _main_folder(git_dir: Path) -> Path | None:
    """The working tree that holds a git folder in its usual place."""
    if git_dir.parts[-4:] == (".jj", "repo", "store", "git"):
        return git_dir.parents[3]
    return git_dir.parent if git_dir.name == ".git" else None


def _follow(file: Path) -> Path | None:
    target = _first_line(file)
    return (file.parent / target.removeprefix("gitdir: ")).resolve() if target else None


def _first_line(file: Path) -> str | None:
    try:
        return os.fsdecode(file.read_bytes()).partition("\n")[0].strip()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        log.debug("%s cannot be read: %s", file, error)
        return None

"""Turns the paths that a session recorded, on whatever machine, into paths in its repository.

The folders may be long gone, so a working tree is known by what the session recorded: its folder, its branches and
the worktrees that it added.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from cca_site.model import Event, Header, Session
from cca_site.model.facts import shell

IsFolder = Callable[[str], bool]  # whether the repository has a folder at a path
_WINDOWS = re.compile(r"[A-Za-z]:[/\\]|[~\\]\\")
_ABSOLUTE = re.compile(r"/|~(?:/|$)|[A-Za-z]:/")
_MACOS_ALIASES = ("/private/tmp/", "/private/var/")
# Folders that hold worktrees: inside a repository, and those in which a manager has a folder for each repository.
_INNER_HOLDER = re.compile(r"(?:\.[\w-]+/worktrees|\.(?:[\w-]+-)?worktrees?|\.conductor|\.trees|\.wt)/")
_OUTER_HOLDER = re.compile(r".*/(?:conductor/workspaces/[^/]+|\.(?:cursor|codex)/worktrees/[^/]+|[^/]+[.-]worktrees)/")
_HOLDER_BESIDE = re.compile(r"(?:[.-]|__?)worktrees/")  # after a clone's own path
_NOT_SOURCE = re.compile(r"(?:^|/)\.git/|^(?:~|/home/[^/]+|/Users/[^/]+)/\.(?:claude|cursor|codex|gemini|copilot)/")
_AGENT_NOTES = re.compile(r"(?:^|/)\.(?:claude|cursor|opencode)/plans/")
USUAL_BRANCHES = frozenset({"main", "master", "develop", "dev", "trunk"})


class Checkout:
    """The working trees of one session's repository.

    A caller that has the repository at hand can add what it knows: the `tops` of working trees, other `names` of
    its folder, and `is_folder`.
    """

    def __init__(
        self,
        session: Header,
        tops: Iterable[str] = (),
        names: Iterable[str] = (),
        is_folder: IsFolder | None = None,
    ) -> None:
        self._session, self._given, self._is_folder = session, list(tops), is_folder
        self._threads = session.threads if isinstance(session, Session) else []
        self._names = {name.lower() for name in (*names, session.project) if name}
        self._paths: dict[tuple[str, str | None], str | None] = {}
        folders = (thread.cwd for thread in (session, *self._threads))
        self.cwd = next((plain(folder) for folder in folders if folder), None)

    def path(self, recorded: str, cwd: str | None = None) -> str | None:
        """A file's path from the top of the repository, or None if it is no file of the repository.

        `cwd` is the folder of the subagent that recorded it. A worktree's copy of a file is that same file.
        """
        if (recorded, cwd) not in self._paths:
            self._paths[recorded, cwd] = self._find(self.absolute(recorded, cwd))
        return self._paths[recorded, cwd]

    def absolute(self, path: str, cwd: str | None = None) -> str:
        """A path in plain form, joined to the folder that it was recorded in, if one is known."""
        full = plain(path, windows=self._on_windows)
        if _ABSOLUTE.match(full):
            return full
        folder = plain(cwd) if cwd else self.cwd
        return plain(f"{folder}/{full}") if folder else full

    @cached_property
    def branches(self) -> set[str]:
        """Every branch that the session ran on."""
        later = {event.branch for thread in self._threads for event in thread.events if event.branch}
        return {name for name in (self._session.branch, *getattr(self._session, "branches", ()), *later) if name}

    @cached_property
    def topic_branches(self) -> set[str]:
        """Those that another repository is unlikely to have too."""
        return self.branches - USUAL_BRANCHES

    @cached_property
    def added_worktrees(self) -> set[str]:
        """The tops of the worktrees that the session's commands added."""
        return {self.absolute(top, thread.cwd) for thread in self._threads for top in _added_worktrees(thread.events)}

    @cached_property
    def _on_windows(self) -> bool:
        return bool(_WINDOWS.match(self._session.cwd or self.cwd or ""))

    @cached_property
    def _tops(self) -> list[str]:
        """The tops of the working trees, the innermost first."""
        tops = {*self._given, *map(self.absolute, self._session.worktrees), *self.added_worktrees}
        folders = {plain(thread.cwd) for thread in self._threads if thread.cwd}
        tops.update(self._guess_top(folder) for folder in folders if self._is_managed(folder))
        if self.cwd:
            own = self.cwd.rsplit("/", self._session.depth)[0] if self._session.depth else self._guess_top(self.cwd)
            tops.update([own, *self._main_clones(own)])
        return sorted(tops, key=len, reverse=True)

    def _find(self, full: str) -> str | None:
        for top in self._tops:
            if (inside := self._below(top, full)) is not None:
                break
        else:
            inside = self._outside_known_trees(full)
        while inside and (holder := _INNER_HOLDER.match(inside)):
            rest = inside[holder.end() :]
            inside = rest[len(self._worktree_name(rest)) + 1 :]
        if inside is None or _NOT_SOURCE.search(inside) or _AGENT_NOTES.search(inside):
            return None
        is_agents_own = self.cwd in ("~", None) and _NOT_SOURCE.search(full) and not self._is_managed(full)
        return None if is_agents_own else inside

    def _below(self, top: str, full: str) -> str | None:
        start, path = top.rstrip("/") + "/", full + "/"
        matches = path.lower().startswith(start.lower()) if self._on_windows else path.startswith(start)
        return full[len(start) :] if matches else None

    def _outside_known_trees(self, full: str) -> str | None:
        """The path below a worktree that lies beside the clone, or is named after the session's branch.

        If no folder was recorded, it is a guess.
        """
        for top in self._tops:
            if full.startswith(top) and (holder := _HOLDER_BESIDE.match(full, len(top))):
                rest = full[holder.end() :]
                return rest[len(self._worktree_name(rest)) + 1 :]
        for branch in sorted(self.topic_branches):
            for name in (branch, branch.replace("/", "-")):
                _, found, rest = f"{full}/".partition(f"/{name}/")
                if found and ("/" in branch or "-" in branch) and not _NOT_SOURCE.search(full):
                    return rest.rstrip("/")
        if self.cwd is not None or full.startswith("../"):
            return None
        top = root_of(full, self._names) if _ABSOLUTE.match(full) else full
        return full if top == full else self._below(top, full)

    def _is_managed(self, path: str) -> bool:
        return bool(_OUTER_HOLDER.match(path) or _INNER_HOLDER.search(path))

    def _guess_top(self, folder: str) -> str:
        """The top of the working tree that held a folder which was gone at export, or was itself the top."""
        holder = _OUTER_HOLDER.match(folder) or _last(_INNER_HOLDER.finditer(folder))
        if holder is not None:
            return folder[: holder.end()] + self._worktree_name(folder[holder.end() :], is_cwd=True)
        top = root_of(folder, self._names, self._is_folder)
        below = folder[len(top) + 1 :]
        if below and self._is_folder is None and any(_is_named_after(below, branch) for branch in self.topic_branches):
            return folder
        return top

    def _worktree_name(self, path: str, *, is_cwd: bool = False) -> str:
        """The worktree's name with which a path below their holder starts. Like a branch, it may have slashes."""
        parts = path.split("/")
        starts = ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
        for start in starts:
            if any(_is_named_after(start, branch) for branch in self.branches):
                return start
        if len(starts) > 1 and any(branch.startswith(f"{parts[0]}/") for branch in self.branches):
            return starts[1]
        if not is_cwd or parts[0].isdigit():
            return parts[0]
        if self._is_folder is not None:
            return next((start for start in starts[:-1] if self._is_folder(path[len(start) + 1 :])), path)
        return path  # an agent is nearly always started at the top

    def _main_clones(self, top: str) -> list[str]:
        """Where the main clone lies if `top` is a worktree: around it, or beside it under the project's name."""
        if not _OUTER_HOLDER.match(top) and (holder := _INNER_HOLDER.search(top)):
            return [top[: holder.start()].rstrip("/")]
        if posixpath.basename(top).lower() in self._names or not self._session.project:
            return []
        return [root_of(top, self._names), posixpath.join(posixpath.dirname(top), self._session.project)]


def plain(path: str, windows: bool = False) -> str:
    """A path with forward slashes, and without `.` and `..`."""
    slashed = path.replace("\\", "/") if windows or _WINDOWS.match(path) else path
    normal = posixpath.normpath(slashed)
    return normal.removeprefix("/private") if normal.startswith(_MACOS_ALIASES) else normal


def root_of(cwd: str, names: Collection[str], is_folder: IsFolder | None = None) -> str:
    """The top of the clone that `cwd` lay in.

    `names` are what the repository's folder may be called, in lower case. Without `is_folder`, what follows the last
    such name is taken to be a folder of the repository.
    """
    folder = plain(cwd)
    parts = folder.split("/")
    depths = range(1, len(parts) + 1)
    named = [depth for depth in depths if parts[depth - 1].lower() in names]
    if is_folder is None:
        return "/".join(parts[: named[-1]]) if named else folder
    splits = (("/".join(parts[:depth]), "/".join(parts[depth:])) for depth in (*named, *depths))
    inside = (top for top, rest in splits if top not in ("", "~") and (not rest or is_folder(rest)))
    return next(inside, folder)


def _last(matches: Iterable[re.Match[str]]) -> re.Match[str] | None:
    return max(matches, key=lambda match: match.start(), default=None)


def _is_named_after(folder: str, branch: str) -> bool:
    """Whether a folder ends in a branch's name, as `trees/feat-x` does for `mia/feat-x` and `worktree-feat-x`."""
    name = posixpath.basename(folder)
    spellings = (posixpath.basename(branch), branch.replace("/", "-"), branch.removeprefix("worktree-"))
    return bool(name) and name in spellings


def _added_worktrees(events: list[Event]) -> Iterable[str]:
    """The folders of `git worktree add` commands, unless they ran in some other repository."""
    for event in events:
        if event.kind == "call" and "worktree add" in shell.command_of(event):
            commands = [git for step in shell.steps_of(event) if (git := shell.git_command(step))]
            for words, _, folder, *_ in commands:
                if words[0] in ("init", "clone"):
                    break
                if words[:2] == ["worktree", "add"]:
                    yield from (shell.join(folder, path) for path in shell.operands(words[2:], ("-b", "-B"))[:1])

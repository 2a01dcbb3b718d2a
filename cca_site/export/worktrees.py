"""Notes which working trees a session worked in, while the repository is at hand to ask."""

import os
from pathlib import Path

from cca_site.model import Session
from cca_site.model.facts.checkouts import Checkout
from cca_site.support import git
from cca_site.support.memo import per_export
from cca_site.support.project import Project, comparable


def edited_in(session: Session, repository: Project | None) -> list[str]:
    """The tops of the working trees, other than its own, in which the session edited a file."""
    edited = {
        (edit.path, thread.cwd)
        for thread in session.threads
        for event in thread.events
        if event.edits
        for edit in event.edits
    }
    if not edited:
        return []
    checkout = Checkout(session)
    paths = {comparable(checkout.absolute(*edit)) for edit in edited}
    tops: set[str | None] = {*checkout.added_worktrees}
    if repository is not None:
        root = comparable(str(repository.root))
        tops = {*tops, *repository.folders} - {root}
        tops.update(_removed_top(path, checkout, root) for path in paths if path.startswith(f"{root}/"))
    return sorted(top for top in tops if top and _holds_any(comparable(top), paths))


def _holds_any(folder: str, paths: set[str]) -> bool:
    return any(path.startswith(f"{folder}/") for path in paths)


def _removed_top(path: str, checkout: Checkout, root: str) -> str | None:
    """The top of a removed worktree such as `.worktrees/mia/tax`, where the session never named it.

    By the path alone, `tax` would be a folder of the repository. It is not if the repository lacks it and has the file.
    """
    guess = checkout.path(path) or ""
    folder, _, rest = guess.partition("/")
    is_in_holder = path != comparable(f"{root}/{guess}")
    if is_in_holder and rest and not os.path.exists(f"{root}/{folder}") and os.path.isfile(f"{root}/{rest}"):
        return path.removesuffix(f"/{rest}")
    return None


def place_removed_folder(session: Session, repository: Project) -> None:
    """Say what the session's folder was, which lay inside the repository and is gone: a subfolder or a worktree."""
    below = Path(session.cwd or "").relative_to(repository.root).parts
    checkout, path = Checkout(session), "/".join(below)
    if checkout.path(".") != path:
        return  # its name already says that it was a worktree
    if _was_tracked((repository.root, path)):
        session.depth = len(below)
    elif checkout.topic_branches:  # a worktree cannot be on the main clone's branch
        inner = (below[start:] for start in range(1, len(below)))
        session.depth = next((len(parts) for parts in inner if repository.root.joinpath(*parts).is_dir()), 0)
        session.worktrees = session.worktrees if session.depth else [".", *session.worktrees]


@per_export
def _was_tracked(folder: tuple[Path, str]) -> bool:
    root, path = folder
    return bool(git.ask(root, "--literal-pathspecs", "rev-list", "--all", "-1", "--", path))

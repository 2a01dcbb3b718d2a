"""Works out the change that a branch stands for, and which sessions go with it."""

import logging

from msgspec import Struct
from msgspec.structs import replace

from cca_site.library import Library
from cca_site.model import Identity
from cca_site.review import Change, Changes, Code, Reviewer, Sessions
from cca_site.support.errors import CcaError
from cca_site.team import remotes
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)


class Branch(Struct):
    """A branch as it is here or, with `head`, as a `git push` sends it."""

    name: str
    head: str | None = None
    remote_name: str | None = None
    remote_head: str | None = None  # what the remote had before


class Tie(Struct):
    """Why a session goes with a branch."""

    why: str
    doubt: str | None = None  # why sharing it takes a yes


def of_branch(changes: Changes, branch: Branch) -> Change:
    """What a branch adds to the default one. Its name counts even if it is that one, was merged, or is not in git."""
    try:
        if branch.remote_head and branch.remote_name == changes.default_name:  # whose ref has moved by now
            change = changes.complete(Change(base=branch.remote_head, head=branch.head))
        else:
            change = changes.of_branch(branch.name, branch.head)
    except CcaError as error:
        log.info("only sessions that recorded %s count: %s", branch.name, error)
        change = Change()
    origin = remotes.origin(changes.root) if change.number else None
    return replace(change, branch=branch.name, closed=None, repository=origin[1] if origin else None)


def ties(workspace: Workspace, library: Library, branches: list[Branch]) -> dict[Identity, Tie]:
    """The sessions that belong to some branches. A session is shared whole, so a loose tie is in doubt."""
    if not branches:
        return {}
    project = workspace.require_project()
    changes, code = Changes(project.root), Code.of_workspace(workspace)
    wanted = [of_branch(changes, branch) for branch in branches]
    wanted += [
        replace(change, uncommitted=True)
        for branch, change in zip(branches, wanted, strict=True)
        if branch.head is None and branch.name == project.branch and change.base
    ]
    diffs = [code.diff(change) for change in wanted]
    if any(diffs):
        reviewer = Reviewer.of_workspace(workspace, library)
    else:  # with no lines to look for, no session need be read
        reviewer = Reviewer(Sessions(library.summaries, {}, library.load), code)
    found: dict[Identity, Tie] = {}
    for change, files in zip(wanted, diffs, strict=True):
        for member in reviewer.members(change, files):
            tie = Tie(f"{change.branch}: {member.why}")
            if member.is_mostly_elsewhere:
                tie.doubt = "most of its edits are other work"
            elif change.uncommitted:
                tie.doubt = "they are not committed"
            before = found.get(member.identity)
            if before is None or (before.doubt and not tie.doubt):
                found[member.identity] = tie
    return found

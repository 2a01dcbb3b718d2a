"""`cca forget`: remove a session or a subagent from the archive, and keep it out."""

import argparse
from pathlib import Path

from cca_site import workspace as workspaces
from cca_site.cli import shared
from cca_site.export import forget
from cca_site.library import Library
from cca_site.model import Identity
from cca_site.support.errors import CcaError, UsageError
from cca_site.support.text import printable
from cca_site.workspace import Workspace

_SHARED = (
    "If you have pushed it, your next `cca push` removes it from the team's archive, and so from the site and from "
    "open pull requests.\nGit's history of the archive branch still holds every version that you pushed, in every "
    "clone and on the host.\nIf it held a secret, revoke that secret."
)
_TEAMMATES = (
    "It is a teammate's, so it is gone from this machine only. `cca push --for-everyone {}` removes it for the team."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", metavar="ID", help="a session's id or any unique start of it; ID/AGENT for a subagent"
    )
    parser.add_argument("--last", action="store_true", help="the most recent session")
    parser.add_argument("--undo", action="store_true", help="bring back what was forgotten or set aside")
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    root = args.archive or workspace.archive
    if args.undo:
        _undo(workspace, root, args.id)
        return 0
    library = shared.open_library(args, workspace)
    identity, title, is_own = _choose(args, library, workspace, root)
    newest = next((library.location(summary) for summary in library.summaries if summary.identity == identity), None)
    forget.forget(workspace, root, identity, newest)
    print(printable(f"Forgot {identity[1]}: {title or 'untitled'}"))
    print("It will not be exported again. The agent's own history still holds it, as does a site built earlier.")
    if workspace.settings.team is not None and root == workspace.archive:
        print(_SHARED if is_own else printable(_TEAMMATES.format(identity[1])))
    return 0


def _choose(
    args: argparse.Namespace, library: Library, workspace: Workspace, root: Path
) -> tuple[Identity, str | None, bool]:
    """What to forget, its title, and whether it is this person's."""
    name, _, agent = (args.id or "").partition("/")
    aside = forget.find_set_aside(workspace, root, args.id or "")
    if args.id and aside and (agent or not library.starting_with(name.lower())):
        if len(aside) > 1:
            raise CcaError(f"{args.id!r} fits {len(aside)} sessions that are set aside; `cca doctor` lists them")
        return aside[0], "it was set aside", True
    summary = shared.chosen_session(argparse.Namespace(id=name or None, last=args.last), library)
    is_own = summary.user == workspace.user or library.origin(summary) is not None
    if not agent:
        return summary.identity, summary.title, is_own
    subagent = forget.find_subagent(library.load(summary), agent)
    return (summary.source, f"{summary.id}/{subagent.id}"), subagent.title or subagent.role, is_own


def _undo(workspace: Workspace, root: Path, name: str | None) -> None:
    if not name:
        raise UsageError("give the ID of a forgotten session; `cca doctor` lists them")
    (_, id), is_back = forget.undo(workspace, root, name)
    if is_back:
        print(printable(f"{id} is back in the archive."))
        return
    print(printable(f"The next export brings back {id}, if the agent's history still holds it."))
    if workspace.settings.team is not None:
        print("`cca pull` brings back a teammate's. If yours was removed for the team, `cca push ID` restores it.")

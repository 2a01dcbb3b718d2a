"""`cca forget`: remove a session or a subagent from the archive, and keep it out."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from cca_site import workspace as workspaces
from cca_site.archive import paths
from cca_site.archive.store import session_of
from cca_site.cli import shared
from cca_site.export.run import other_workspaces, refresh, spread_removals
from cca_site.export.storage import resumed
from cca_site.export.storage.transaction import Transaction
from cca_site.library import Library
from cca_site.model import Identity, Session
from cca_site.sources import registry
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
    transaction = Transaction(workspace, root)
    with transaction.begin():
        for summary in library.summaries:
            if summary.identity == identity:  # its history may have more than was exported
                archive, stored = library.location(summary)
                resumed.remember(transaction.state.outlines, identity, archive, stored.path)
        transaction.forget([identity])
    if identity != session_of(identity):
        refresh(workspace, root)  # the session's own file still counts the subagent
    spread_removals(transaction)
    print(printable(f"Forgot {identity[1]}: {title or 'untitled'}"))
    print("It will not be exported again. The agent's own history still holds it, as does a site built earlier.")
    if workspace.settings.team is not None and root == workspace.archive:
        print(_SHARED if is_own else printable(_TEAMMATES.format(identity[1])))
    return 0


def _choose(
    args: argparse.Namespace, library: Library, workspace: Workspace, root: Path
) -> tuple[Identity, str | None, bool]:
    """What to forget, its title, and whether it is this person's."""
    transaction = Transaction(workspace, root)
    transaction.look()
    name, _, agent = (args.id or "").partition("/")
    aside = [item for item in _matching(transaction.state.aside, args.id or "") if ("/" in item[1]) == bool(agent)]
    if args.id and aside and (agent or not library.starting_with(name.lower())):
        if len(aside) > 1:
            raise CcaError(f"{args.id!r} fits {len(aside)} sessions that are set aside; `cca doctor` lists them")
        return aside[0], "it was set aside", True
    summary = shared.chosen_session(argparse.Namespace(id=name or None, last=args.last), library)
    is_own = summary.user == workspace.user or library.origin(summary) is not None
    if not agent:
        return summary.identity, summary.title, is_own
    subagent = _subagent(library.load(summary), agent)
    return (summary.source, f"{summary.id}/{subagent.id}"), subagent.title or subagent.role, is_own


def _subagent(session: Session, name: str) -> Session:
    name = name.removeprefix("agent-")
    matches = [agent for agent in session.subagents if agent.id == name]
    matches = matches or [agent for agent in session.subagents if agent.id.startswith(name)]
    if len(matches) != 1:
        known = ", ".join(agent.id for agent in session.subagents) or "none"
        raise CcaError(f"{name!r} fits {len(matches)} subagents of {session.id}, which has {known}")
    return matches[0]


def _undo(workspace: Workspace, root: Path, name: str | None) -> None:
    if not name:
        raise UsageError("give the ID of a forgotten session; `cca doctor` lists them")
    transaction = Transaction(workspace, root)
    if not transaction.exists:
        raise CcaError(f"there is no archive at {root}")
    with transaction.begin():
        matches = _matching(transaction.state.forgotten | transaction.state.aside, name)
        if len(sessions := set(map(session_of, matches))) != 1:
            raise CcaError(f"{name!r} fits {len(sessions)} forgotten sessions; `cca doctor` lists them")
        was_forgotten = not transaction.state.forgotten.isdisjoint(matches)
        transaction.undo(matches, [other.archive for other in other_workspaces(workspace) if transaction.backup])
    if transaction.backup is not None and not was_forgotten:
        refresh(workspace, root)
        print(printable(f"{matches[0][1]} is back in the archive."))
        return
    print(printable(f"The next export brings back {matches[0][1]}, if the agent's history still holds it."))
    if workspace.settings.team is not None:
        print("`cca pull` brings back a teammate's. If yours was removed for the team, `cca push ID` restores it.")


def _matching(identities: Iterable[Identity], text: str) -> list[Identity]:
    """Those that answer to a name which `cca forget` takes. A session's name also fits its subagents."""
    wanted, _, agent = text.lower().partition("/")
    names = {}
    for source, id in sorted(identities):
        session, _, own_agent = id.lower().partition("/")
        if own_agent.startswith(agent.removeprefix("agent-")):
            names[source, id] = (session, paths.short_id(registry.tag(source), session))
    exact = [identity for identity, own in names.items() if wanted in own]
    return exact or [identity for identity, own in names.items() if any(name.startswith(wanted) for name in own)]

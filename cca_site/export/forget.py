"""Removes a session or a subagent from an archive for good, and undoes that."""

from collections.abc import Iterable
from pathlib import Path

from cca_site.archive import paths
from cca_site.archive.store import Archive, Stored, session_of
from cca_site.export.run import other_workspaces, refresh, spread_removals
from cca_site.export.storage import resumed
from cca_site.export.storage.transaction import Transaction
from cca_site.model import Identity, Session
from cca_site.sources import registry
from cca_site.support.errors import CcaError
from cca_site.workspace import Workspace


def forget(workspace: Workspace, root: Path, identity: Identity, newest: tuple[Archive, Stored] | None) -> None:
    """Delete a session or a subagent from the archive at `root` and from other worktrees', and keep it out.

    `newest` is where a session's newest copy is, since its history may have more than was exported. Its outline is
    remembered, so that a later session that copied it does not bring its text back.
    """
    transaction = Transaction(workspace, root)
    with transaction.begin():
        if newest is not None:
            archive, stored = newest
            resumed.remember(transaction.state.outlines, identity, archive, stored.path)
        transaction.forget([identity])
    if identity != session_of(identity):
        refresh(workspace, root)  # the session's own file still counts the subagent
    spread_removals(transaction)


def undo(workspace: Workspace, root: Path, name: str) -> tuple[Identity, bool]:
    """Let what was forgotten or set aside under a name come back. Returns it, and whether it is back already.

    What was only set aside is restored from the backup at once. What was forgotten must wait for the next export.
    """
    transaction = Transaction(workspace, root)
    if not transaction.exists:
        raise CcaError(f"there is no archive at {root}")
    with transaction.begin():
        matches = _matching(transaction.state.forgotten | transaction.state.aside, name)
        if len(sessions := set(map(session_of, matches))) != 1:
            raise CcaError(f"{name!r} fits {len(sessions)} forgotten sessions; `cca doctor` lists them")
        was_forgotten = not transaction.state.forgotten.isdisjoint(matches)
        transaction.undo(matches, [other.archive for other in other_workspaces(workspace) if transaction.backup])
    can_restore = transaction.backup is not None and not was_forgotten
    if can_restore:
        refresh(workspace, root)
    return matches[0], can_restore


def find_set_aside(workspace: Workspace, root: Path, name: str) -> list[Identity]:
    """The sessions that are set aside and answer to `ID`, or the subagents that answer to `ID/AGENT`."""
    transaction = Transaction(workspace, root)
    transaction.look()
    wants_subagent = bool(name.partition("/")[2])
    return [(source, id) for source, id in _matching(transaction.state.aside, name) if ("/" in id) == wants_subagent]


def find_subagent(session: Session, name: str) -> Session:
    """The subagent with this id, or the only one whose id starts with it."""
    name = name.removeprefix("agent-")
    matches = [agent for agent in session.subagents if agent.id == name]
    matches = matches or [agent for agent in session.subagents if agent.id.startswith(name)]
    if len(matches) != 1:
        known = ", ".join(agent.id for agent in session.subagents) or "none"
        raise CcaError(f"{name!r} fits {len(matches)} subagents of {session.id}, which has {known}")
    return matches[0]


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

"""Brings the team's sessions into the local archive."""

import os
from collections.abc import Iterable

from msgspec import Struct

from cca_site.archive import paths
from cca_site.archive.store import session_of
from cca_site.export import patterns
from cca_site.export.run import refresh, spread_removals
from cca_site.export.storage.ledger import LedgerEntry, digests
from cca_site.export.storage.transaction import Transaction
from cca_site.model import Identity
from cca_site.support.errors import CcaError, describe
from cca_site.team import copies, shared
from cca_site.team.memory import Memory, Seen
from cca_site.team.merging import Copies
from cca_site.team.mirror import BlobReader, Mirror, blob_id
from cca_site.team.shared import Shared, Snapshot
from cca_site.workspace import Workspace


class Pulled(Struct):
    """What a pull did."""

    commit: str | None
    new: int = 0
    updated: int = 0
    removed: int = 0
    problems: list[str] = []


def pull(workspace: Workspace) -> Pulled:
    """Fetch the archive branch, and merge all its sessions into the local archive."""
    team = shared.team_of(workspace)
    refresh(workspace)  # marks the latest edits, so that they win the merge
    with shared.connect(workspace) as mirror:
        snapshot = shared.look(mirror, team, mirror.fetch())
        memory = Memory.of(workspace)
        result = receive(workspace, mirror, snapshot, memory, snapshot.sessions)
        memory.save(workspace)
    result.problems = snapshot.problems + result.problems
    return result


def receive(
    workspace: Workspace,
    mirror: Mirror,
    snapshot: Snapshot,
    memory: Memory,
    wanted: Iterable[Identity],
    *,
    just_pushed: bool = False,
) -> Pulled:
    """Honour the team's new tombstones, and merge the `wanted` sessions into the local archive."""
    result = Pulled(snapshot.commit)
    transaction = Transaction(workspace, workspace.archive)
    with transaction.begin(), mirror.reading() as reader:
        if tombstones := snapshot.forgotten - memory.applied_tombstones:  # each once, so that `cca forget --undo` lasts
            count = len(transaction.listing)
            transaction.forget(tombstones)
            result.removed = count - len(transaction.listing)
        memory.applied_tombstones = set(snapshot.forgotten)
        receiver = _Receiver(transaction, reader, memory, result)
        for identity in wanted:
            try:
                receiver.take(identity, snapshot.sessions[identity], just_pushed)
            except (CcaError, OSError) as error:
                result.problems.append(f"{identity[1]}: {describe(error)}")
    spread_removals(transaction)
    if any("/" in id for _, id in tombstones):
        refresh(workspace)  # a session's own file still counts the subagent that has gone
    return result


class _Receiver:
    def __init__(self, transaction: Transaction, reader: BlobReader, memory: Memory, result: Pulled) -> None:
        self.transaction, self.reader, self.memory, self.result = transaction, reader, memory, result
        self.redactor = patterns.redactor(transaction.workspace, transaction.state)
        self.user, self.hidden = transaction.workspace.user, transaction.hidden
        self.trimmed = set(map(session_of, self.hidden))

    def take(self, identity: Identity, session: Shared, just_pushed: bool) -> None:
        """Merge one shared session into the local archive, unless it is hidden here or has not changed."""
        transaction, seen = self.transaction, self.memory.seen.get(identity)
        entry = transaction.ledger.entries.get(identity) or LedgerEntry()
        if identity in self.hidden or (entry.path and seen and seen.ids == session.ids):
            return
        path = entry.path or self._free_place(session)
        local, theirs = copies.read(transaction.archive, path) if entry.path else {}, session.read(self.reader)
        is_as_pulled = seen is not None and seen.ids == {name: blob_id(data) for name, data in local.items()}
        has_nothing_to_add = not local or local == theirs or (is_as_pulled and session.summary.user != self.user)
        if has_nothing_to_add and identity not in self.trimmed and not self.redactor.settings.patterns:
            merged = theirs
        else:
            is_unchanged = not local or digests(copies.at(path, local)).items() <= entry.digests.items()
            verified = is_unchanged and identity not in transaction.state.unverified
            base = self.memory.base(identity, self.reader)
            whole = Copies(local, theirs, base, verified=verified, just_pushed=just_pushed).merged(self.hidden)
            whole.project = session.summary.project or whole.project
            self.redactor.session(whole)
            merged = copies.render(whole)
        if merged != local:
            transaction.write(identity, path, copies.at(path, merged))
            transaction.archive.remove(f"{paths.subagent_folder(path)}/{name}" for name in local.keys() - merged.keys())
            if not entry.origin:
                transaction.ledger.entries[identity].recipe = patterns.pulled_recipe(self.redactor)
            if local:
                self.result.updated += 1
                transaction.removed_text |= session.summary.edited or copies.has_lost_text(local, merged)
            else:
                self.result.new += 1
        self.memory.seen[identity] = Seen(session.ids)

    def _free_place(self, session: Shared) -> str:
        for path in copies.places(session.summary):
            if not os.path.lexists(self.transaction.archive.root / path):
                return path
        raise CcaError(f"{self.transaction.archive.root / path} holds something else")

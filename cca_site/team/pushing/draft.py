"""Works out what a push would change on top of one commit of the archive branch."""

import logging
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from cca_site.archive import paths
from cca_site.archive.store import session_of, subagent_names, tombstone, tombstone_path
from cca_site.export import patterns
from cca_site.export.scan import scan_bytes
from cca_site.export.storage.ledger import digest
from cca_site.model import Identity, Summary
from cca_site.redact import Redactor
from cca_site.support import pool
from cca_site.support.errors import CcaError, describe
from cca_site.support.text import short_path
from cca_site.team import copies, cutting, scaffold, shared
from cca_site.team.branch_changes import Tie
from cca_site.team.copies import MAIN, Copy
from cca_site.team.memory import Memory, Seen
from cca_site.team.merging import Copies
from cca_site.team.mirror import BlobReader, Mirror, blob_id
from cca_site.team.pull import receive
from cca_site.team.pushing.selection import Local, Selection
from cca_site.team.shared import Snapshot

Files = dict[str, bytes | None]  # by path; None removes the file

log = logging.getLogger(__name__)
_LEAKS_SHOWN = 5


class Pushed(Struct):
    """What a push did, and what it left behind."""

    place: str  # the branch and the remote
    new: list[Summary] = []
    updated: list[Summary] = []
    removed: list[Identity] = []
    unchanged: int = 0
    held_back: list[str] = []  # what, and why
    unconfirmed: list[str] = []  # ids of sessions that wait to be named: restored, or older than the clone
    still_cut: list[str] = []  # ids of sessions that have results which are whole only here
    shortened: list[str] = []  # ids of sessions that were cut to fit the host's limit
    unshared: list[Identity] = []  # removed or edited here, but someone else's
    why: dict[Identity, str] = {}  # each new or updated session goes
    in_doubt: list[tuple[Summary, Tie]] = []  # stayed behind, until the person says yes
    notes: list[str] = []

    @property
    def sent(self) -> set[Identity]:
        return {summary.identity for summary in self.new + self.updated}

    @property
    def changed(self) -> bool:
        return bool(self.new or self.updated or self.removed)


class Draft:
    """One attempt at a push.

    `scanned` holds the ids of files that passed the scan for secrets in an earlier attempt.
    """

    def __init__(
        self, mirror: Mirror, snapshot: Snapshot, selection: Selection, memory: Memory, scanned: set[str]
    ) -> None:
        self.workspace, self.mirror, self.snapshot = selection.workspace, mirror, snapshot
        self.selection, self.memory, self._scanned = selection, memory, scanned
        self.team = shared.team_of(self.workspace)
        self.result = Pushed(f"{mirror.branch} of {mirror.remote}")
        self.commit = snapshot.commit
        self.adds_scaffold = self._with_workflow = False
        self._redactor = patterns.redactor(self.workspace, selection.state)
        self._rules = self._redactor.fingerprint
        self._tombstones, self.result.unshared = selection.tombstones(snapshot)
        self._revived = (
            snapshot.forgotten & memory.applied_tombstones & selection.named.keys()
        )  # undone here, then named
        self._forgotten = (snapshot.forgotten | self._tombstones) - self._revived
        self._trimmed = {session_of(identity) for identity in self._forgotten}
        self._taken = set(snapshot.files)
        self._seen: dict[Identity, Seen] = {}
        self._checked: dict[Identity, bytes] = {}
        self._behind: dict[Identity, str] = {}  # the shared copy may have more than the local one, whose stamp this is
        self._own: set[Identity] = set()

    def changes(self, reader: BlobReader, with_workflow: bool) -> Iterator[tuple[str, bytes | None]]:
        """Removals, then the sessions that were asked for, then corrections to all other shared ones."""
        snapshot, selection = self.snapshot, self.selection
        for identity in sorted(self._tombstones):
            yield from self._remove(identity).items()
        wanted, self.result.unconfirmed = selection.sessions(snapshot)
        self._scan_ahead(wanted.keys() - snapshot.sessions.keys() - self._forgotten)
        for identity, summary in wanted.items():
            if identity not in self._forgotten:
                yield from self._attempt(identity, partial(self._share, summary, reader)).items()
        for identity in sorted(snapshot.sessions.keys() - wanted.keys() - self._forgotten):
            yield from self._attempt(identity, partial(self._correct, identity, reader)).items()
        # Earlier pushes count too, so that a new e-mail address takes them over.
        own = self._own | (self.memory.pushed & snapshot.sessions.keys())
        files = snapshot.authors.extended(selection.author, own)
        files |= scaffold.missing(self.workspace, snapshot, with_workflow)
        if with_workflow:
            files |= scaffold.renewed(self.memory.workflow, snapshot, reader)
        self.adds_scaffold, self._with_workflow = bool(files), with_workflow
        yield from files.items()

    def remember(self) -> None:
        """Once the commit has landed: note what is shared, and take in what other machines had added or removed."""
        memory, snapshot = self.memory, self.snapshot
        memory.seen |= self._seen
        memory.checked |= self._checked
        memory.pushed |= self._own
        self.selection.release(snapshot)
        memory.applied_tombstones = (memory.applied_tombstones | self._tombstones) - self._revived
        if self._with_workflow:
            memory.workflow = b""
        # This look also drops removed titles from the mirror's index.
        now = snapshot if self.commit == snapshot.commit else shared.look(self.mirror, self.team, self.commit)
        if self._behind or snapshot.forgotten - self._revived - memory.applied_tombstones:
            received = receive(self.workspace, self.mirror, now, memory, self._behind, just_pushed=True)
            self.result.notes += received.problems
            for identity in self._behind.keys() & memory.seen.keys():
                memory.seen[identity].stamp = self._behind[identity]
        try:
            memory.save(self.workspace)
        except OSError as error:  # the push has landed, and the next one only takes longer
            log.debug("what was pushed is not remembered: %s", error)

    def _attempt(self, identity: Identity, step: Callable[[], Files]) -> Files:
        """Run one session's step. If it fails, hold that session back and go on."""
        try:
            return step()
        except (CcaError, OSError) as error:
            local = self.selection.local(identity)
            name = short_path(local.archive.root / local.path) if local else identity[1]
            log.info("%s is held back: %s", identity[1], describe(error))
            self.result.held_back.append(f"{name}: {describe(error)}")
            return {}

    def _remove(self, identity: Identity) -> Files:
        self.result.removed.append(identity)
        agent, gone = identity[1].partition("/")[2], list[str]()
        for held in self.snapshot.holders.get(session_of(identity), ()):
            if agent:
                gone.append(paths.subagent_path(held.blobs[MAIN].path, agent))
            else:
                gone += (blob.path for blob in held.blobs.values())
        return dict.fromkeys(gone) | {tombstone_path(identity): tombstone(identity)}

    def _share(self, summary: Summary, reader: BlobReader) -> Files:
        """The changes that share a session whole, merged with what is there."""
        identity, project = summary.identity, self.workspace.project_name
        there, local = self.snapshot.sessions.get(identity), self.selection.local(identity)
        assert local is not None
        is_confirmed, is_trimmed = self.selection.is_confirmed(identity), identity in self._trimmed
        is_as_last_seen = there is not None and self.memory.seen.get(identity) == Seen(there.ids, local.stamp)
        if is_as_last_seen and not is_confirmed and not is_trimmed:
            log.info("%s is already shared", summary.id)
            self.result.unchanged += 1
            return {}
        mine, theirs = copies.read(local.archive, local.path), there.read(reader) if there else {}
        merged = mine
        if (theirs and theirs != mine) or is_trimmed or summary.project != project or self._too_large(mine):
            both = Copies(mine, theirs, self.memory.base(identity, reader), verified=local.verified)
            if not is_confirmed and both.keep_cut():
                log.info("%s keeps its results cut, as they were when it was shared", summary.id)
                self.result.still_cut.append(summary.id)
            session = both.merged(self._forgotten)
            session.project = project or session.project
            self._redactor.session(session)
            merged = copies.render(session)
            if self._too_large(merged) and cutting.cut_to_fit(session, self.team.max_file_mb << 20):
                self.result.shortened.append(summary.id)
                merged = copies.render(session)
        files = self._replace(summary, theirs, merged)
        if merged == mine:
            self._seen[identity] = Seen(_ids(merged), local.stamp)
        else:
            self._behind[identity] = local.stamp
        if files:
            self._own.add(identity)
        else:
            self.result.unchanged += 1
        return files

    def _correct(self, identity: Identity, reader: BlobReader) -> Files:
        """The changes that take out of a shared session what was taken out here. They add nothing to it."""
        there, local = self.snapshot.sessions[identity], self.selection.local(identity)
        may_change = self.selection.may_change(there.summary, self.snapshot)
        if not may_change and not (local and local.may_be_edited):
            return {}
        forgotten = sorted(subagent_names(identity, self._forgotten)) if identity in self._trimmed else []
        inputs = digest(ascii((there.ids, local and local.stamp, self._rules, forgotten, may_change)).encode())
        if self.memory.checked.get(identity) == inputs:
            return {}
        mine = copies.read(local.archive, local.path) if local else {}
        is_redacted = local is not None and self.selection.is_as_exported(identity, local, self._rules)
        if is_redacted and not forgotten and _ids(mine) == there.ids:  # export has already done all that follows
            self._checked[identity] = inputs
            return {}
        theirs = there.read(reader)
        both = Copies(mine, theirs, self.memory.base(identity, reader), verified=local is None or local.verified)
        before = copies.render(both.shared())
        both.keep_cut()
        both.take_removals(redactions=may_change)
        session = both.shared(self._forgotten if may_change else ())
        if may_change:
            self._redactor.session(session)
        corrected = copies.render(session)
        if corrected == before:
            self._checked[identity] = inputs
            return {}
        if not may_change:
            self.result.unshared.append(identity)
            return {}
        log.info("%s is corrected: text that was removed here is still shared", identity[1])
        files = self._replace(there.summary, theirs, corrected)
        if identity in self.memory.seen and self.memory.seen[identity].ids == there.ids:
            self._seen[identity] = Seen(_ids(corrected))
        return files

    def _replace(self, summary: Summary, theirs: Copy, copy: Copy) -> Files:
        """The changes that put a copy in place of the shared one. Raises CcaError if it must not be shared."""
        if copy == theirs:
            return {}
        identity = summary.identity
        changed = {name: data for name, data in copy.items() if theirs.get(name) != data}
        if self._too_large(changed):
            raise CcaError(
                f"even with its texts cut, it is past the host's limit of {self.team.max_file_mb} MB a file. "
                "Cut it by hand, or `cca forget` it"
            )
        self._scan(changed)
        there = self.snapshot.sessions.get(identity)
        path = there.blobs[MAIN].path if there else self._free_place(summary)
        (self.result.updated if there else self.result.new).append(summary)
        gone = [blob.path for blob in there.blobs.values()] if there else []
        if identity in self._revived:
            gone.append(tombstone_path(identity))
        return dict.fromkeys(gone) | copies.at(path, copy)

    def _too_large(self, copy: Copy) -> bool:
        return any(len(data) > self.team.max_file_mb << 20 for data in copy.values())

    def _scan_ahead(self, new: set[Identity]) -> None:
        """Scan new sessions on all cores, so that `_scan` has only to look at what did not pass, or has changed."""
        found = [local for local in map(self.selection.local, new) if local]
        job = partial(_clean_files, self._redactor, self._scanned, self.team.max_file_mb << 20)
        for ids in pool.each(job, found, sum(local.size for local in found)):
            self._scanned.update(ids)

    def _scan(self, copy: Copy) -> None:
        """Raise CcaError if a file holds a secret."""
        unscanned = {name: id for name, id in _ids(copy).items() if id not in self._scanned}
        found = [
            f"{leak.kind} on line {leak.line}" + (name and f" of {name}")
            for name in unscanned
            for leak in scan_bytes(copy[name], ".md", self._redactor)
        ]
        if found:
            raise CcaError(
                f"it holds a secret: {', '.join(found[:_LEAKS_SHOWN])}. Delete it, or list it under `redact: allow:`"
            )
        self._scanned.update(unscanned.values())

    def _free_place(self, summary: Summary) -> str:
        for path in copies.places(summary):
            if path not in self._taken:
                self._taken.add(path)
                return path
        raise CcaError(f"the team's archive holds something else at {path}")


def _clean_files(redactor: Redactor, scanned: set[str], largest: int, local: Local) -> list[str]:
    """The ids of those of a session's files that hold no secret. One that is too large will be cut first."""
    try:
        copy = copies.read(local.archive, local.path)
        unscanned = {id: copy[name] for name, id in _ids(copy).items() if id not in scanned}
        return [id for id, data in unscanned.items() if len(data) <= largest and not scan_bytes(data, ".md", redactor)]
    except (CcaError, OSError) as error:  # it is reported when the session's turn comes
        log.debug("%s is not scanned ahead: %s", local.path, error)
        return []


def _ids(copy: Copy) -> dict[str, str]:
    return {name: blob_id(data) for name, data in copy.items()}

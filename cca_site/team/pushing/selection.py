"""Chooses which of the local archive's sessions this person shares."""

import logging

from msgspec import Struct

from cca_site.archive.paths import has_project_folder, subagent_name
from cca_site.archive.store import Archive, session_of
from cca_site.export.projects.membership import Membership
from cca_site.export.storage.transaction import Transaction
from cca_site.library import Library
from cca_site.model import Identity, Summary
from cca_site.support.errors import CcaError
from cca_site.support.files import stamp
from cca_site.team import authors, branch_changes
from cca_site.team.branch_changes import Branch, Tie
from cca_site.team.memory import Memory
from cca_site.team.shared import Snapshot
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)


class Wanted(Struct, kw_only=True):
    """What a push was asked to share."""

    branches: list[Branch] = []
    approved: set[Identity] = set()  # sessions whose tie to those is in doubt, and that the person said yes to
    ids: list[str] = []  # or unique starts of them
    everything: bool = False
    unasked: bool = False  # by git's hook
    confirmed: bool = False  # restored and filled-in text may go too, as it does for `ids`
    for_everyone: list[str] = []  # starts of the ids of other people's sessions, whose removals and edits may go


class Local(Struct):
    """A session's copy on this machine."""

    archive: Archive
    path: str
    stamp: str
    size: int  # bytes
    edited: bool
    verified: bool  # every edit in it is marked

    @property
    def may_be_edited(self) -> bool:
        return self.edited or not self.verified


class Selection:
    """The sessions of one push.

    The local archive also holds teammates' sessions, other projects' and files in version 1.
    """

    def __init__(self, workspace: Workspace, memory: Memory, wanted: Wanted) -> None:
        self._transaction = transaction = Transaction(workspace, workspace.archive)
        transaction.look()
        self.workspace, self.state = workspace, transaction.state
        self.library = Library(transaction.archive, transaction.listing, transaction.hidden)
        self._summaries = {summary.identity: summary for summary in self.library.summaries}
        self._memory, self._wanted, self._user = memory, wanted, workspace.user
        self.author = authors.own_file(workspace)
        self._names = (workspace.require_project().name, workspace.project_name)
        self._membership = Membership(workspace)
        self._released: set[Identity] = set()
        self.named = {summary.identity: summary for summary in map(self.library.find, wanted.ids)}
        self._ties = branch_changes.ties(workspace, self.library, wanted.branches)

    def sessions(self, snapshot: Snapshot) -> tuple[dict[Identity, Summary], list[str]]:
        """The sessions to share whole, and the ids of those that would be, were they not held back."""
        for summary in self.named.values():
            if refusal := self._refusal(summary, snapshot):
                raise CcaError(f"{summary.id} {refusal}, so nothing was pushed")
        for name in self._wanted.for_everyone:
            count = sum(_answers_to(held[0].summary, name) for held in snapshot.holders.values())
            if count != 1:
                raise CcaError(f"{name!r} fits {count} shared sessions, so nothing was pushed")
        chosen, held = {}, []
        for identity, summary in self._summaries.items():
            is_asked = identity in self.named or (
                identity not in self.state.aside and (self._wanted.everything or self._goes_with_branch(identity))
            )
            if not is_asked:
                continue
            if refusal := self._refusal(summary, snapshot):
                log.info("%s is not shared: it %s", summary.id, refusal)
            elif self.is_confirmed(identity) or not self._is_held(identity, snapshot):
                chosen[identity] = summary
            elif _shared_until(identity, snapshot) < (summary.ended or 1):
                log.info("%s is held back: it was restored, or is older than this clone", summary.id)
                held.append(summary.id)
        self._released = chosen.keys() & self.state.held.keys()
        return chosen, held

    def why(self, identity: Identity) -> str:
        """Why a session is in a push. One that nobody asked for is only ever corrected."""
        if identity in self.named:
            return "you named it"
        if self._goes_with_branch(identity):
            return self._ties[identity].why
        return "you asked for all" if self._wanted.everything else "text was removed from it"

    def in_doubt(self, snapshot: Snapshot) -> list[tuple[Summary, Tie]]:
        """This person's sessions that belong to the branches, have something new, and are shared only after a yes."""
        decided = self._wanted.approved | self.named.keys() | self.state.aside | snapshot.forgotten
        doubts = ((self._summaries[who], tie) for who, tie in self._ties.items() if tie.doubt and who not in decided)
        return [
            (summary, tie)
            for summary, tie in doubts
            if not self._refusal(summary, snapshot) and _shared_until(summary.identity, snapshot) < (summary.ended or 1)
        ]

    def is_confirmed(self, identity: Identity) -> bool:
        """Whether the person has asked for this session in so many words."""
        return self._wanted.confirmed or identity in self.named

    def release(self, snapshot: Snapshot) -> None:
        """After a push, stop holding back what was asked for, and what the team had already."""
        released = self._released | {identity for identity in self.state.held if not self._is_held(identity, snapshot)}
        if released:
            transaction = Transaction(self.workspace, self.workspace.archive)
            with transaction.begin():
                for identity in released:
                    transaction.state.held.pop(identity, None)

    def local(self, identity: Identity) -> Local | None:
        """The archive's copy, or the backup's if the session is set aside."""
        verified, backup = identity not in self.state.unverified, self._transaction.backup
        if (summary := self._summaries.get(identity)) and not summary.foreign:
            archive, stored = self.library.location(summary)
            return Local(archive, stored.path, stored.stamp, stored.size, summary.edited, verified)
        path = self.state.paths.get(identity) if identity in self.state.aside else None
        if backup is None or path is None or not (backup.root / path).is_file():
            return None
        stat = (backup.root / path).stat()
        return Local(backup, path, stamp(stat), stat.st_size, backup.summary(path).edited, verified)

    def is_as_exported(self, identity: Identity, local: Local, rules: str) -> bool:
        """Whether a local copy is, unedited, what an export here wrote under the rules with that fingerprint."""
        entry = self._transaction.ledger.entries.get(identity)
        if entry is None or local.may_be_edited:
            return False
        return bool(entry.origin) and entry.files == local.stamp and rules in entry.recipe

    def may_change(self, summary: Summary, snapshot: Snapshot) -> bool:
        """Whether this person's removals from a shared session go to the team."""
        if any(_answers_to(summary, name) for name in self._wanted.for_everyone):
            return True
        return self._is_exported(summary.identity) or self._is_own(summary, snapshot)

    def tombstones(self, snapshot: Snapshot) -> tuple[set[Identity], list[Identity]]:
        """What is forgotten here and still shared: that which this person may remove, and the rest."""
        own, others = set(), []
        put_back = snapshot.forgotten & snapshot.holders.keys()  # files that lie beside their tombstone
        for identity in sorted(self.state.forgotten - (snapshot.forgotten - put_back)):
            if holders := snapshot.holders.get(session_of(identity)):
                if any(self.may_change(held.summary, snapshot) for held in holders):
                    own.add(identity)
                else:
                    others.append(identity)
        return own, others

    def aside_but_shared(self, snapshot: Snapshot) -> list[str]:
        """The ids of this person's sessions and subagents that are missing here, and still on the team's branch."""
        found = []
        for identity in sorted(self.state.aside - snapshot.forgotten):
            there, agent = snapshot.sessions.get(session_of(identity)), identity[1].partition("/")[2]
            if (
                there
                and self.may_change(there.summary, snapshot)
                and (not agent or subagent_name(agent) in there.blobs)
            ):
                found.append(identity[1])
        return found

    def unplaced(self, snapshot: Snapshot) -> int:
        """How many unshared sessions may be of the wanted branches, but recorded none."""
        names = {branch.name for branch in self._wanted.branches}
        return sum(
            not summary.branches
            and summary.branch in names
            and summary.identity not in self._ties
            and summary.identity not in snapshot.holders
            and not self._refusal(summary, snapshot)
            for summary in self.library.summaries
        )

    def namesakes(self, snapshot: Snapshot) -> set[str]:
        """The authors' files of the other people who share sessions under this person's name."""
        named = {identity for identity, held in snapshot.sessions.items() if held.summary.user == self._user}
        theirs = named - self._memory.pushed
        return {file for identity in theirs for file in snapshot.authors.others(identity, self.author)}

    def _goes_with_branch(self, identity: Identity) -> bool:
        tie = self._ties.get(identity)
        return tie is not None and (not tie.doubt or identity in self._wanted.approved)

    def _is_exported(self, identity: Identity) -> bool:
        """Whether it came from a history on this machine."""
        entry = self._transaction.ledger.entries.get(identity)
        return entry is not None and bool(entry.origin)

    def _is_held(self, identity: Identity, snapshot: Snapshot) -> bool:
        """Whether it is held back, and has text that the team does not have."""
        return _shared_until(identity, snapshot) < self.state.held.get(identity, 0)

    def _is_own(self, summary: Summary, snapshot: Snapshot) -> bool:
        identity = summary.identity
        if identity in self._memory.pushed:
            return True
        return summary.user == self._user and not snapshot.authors.others(identity, self.author)

    def _refusal(self, summary: Summary, snapshot: Snapshot) -> str | None:
        """Why this person may not share a session, worded to follow its id; None if they may."""
        identity = summary.identity
        if summary.foreign:
            return "is in a version 1 file"
        if not (self._is_exported(identity) or self._is_own(summary, snapshot)):
            name = f"another person named {summary.user}" if summary.user == self._user else summary.user
            return f"is a session of {name or 'someone else'}"
        if identity in snapshot.sessions:
            return None
        here = self._membership.has(summary.source, summary.id, summary.cwd)
        if here is None:  # its folder is gone
            here = summary.project in self._names and not has_project_folder(summary.path or "")
        return None if here else f"belongs to another project, {summary.project}"


def _shared_until(identity: Identity, snapshot: Snapshot) -> int:
    """When the shared copy ends; 0 if there is none."""
    there = snapshot.sessions.get(identity)
    return (there.summary.ended or 1) if there else 0


def _answers_to(summary: Summary, name: str) -> bool:
    start = name.lower().partition("/")[0]
    return bool(start) and (summary.id.lower().startswith(start) or Library.short_id(summary).startswith(start))

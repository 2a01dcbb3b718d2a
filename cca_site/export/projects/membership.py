"""Decides whether a session belongs to a project, and says why. docs/projects.md gives the rules for users."""

import os
from collections.abc import Callable, Iterable
from typing import TypeVar
from zlib import crc32

import msgspec
from msgspec import Struct
from msgspec.msgpack import Decoder

from cca_site.export.projects import sightings, traces
from cca_site.export.projects.sightings import Sightings
from cca_site.export.projects.territory import Owner, Territory
from cca_site.export.projects.traces import Traces
from cca_site.model import Identity
from cca_site.sources import registry
from cca_site.sources.base import Candidate
from cca_site.support import identity
from cca_site.support.cache import Cache
from cca_site.support.project import Project
from cca_site.workspace import Workspace

T = TypeVar("T")
_FOLDERS, _TRACES = Decoder(list[str]), Decoder(Traces)  # of the cached answers


class MembershipVerdict(Struct):
    """Whether a session belongs to the project, and why."""

    belongs: bool
    why: str
    folders: list[str] = []  # where it ran
    lasting: bool = False  # sure enough to keep the session out of every other project
    owner: Owner | None = None  # of the first folder, where the report needs it
    proof: Traces | None = None  # it belongs after all if the repository has one of these


class Membership:
    """Judges sessions for one project.

    Call `judge` for each session, `check_proofs` on the verdicts, and then `save`.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._sightings = Sightings.load()
        self.territory = Territory(workspace, self._sightings)
        own = self.territory.project
        self.project = Project(own.root, own.git_dir, self.territory.folders)  # with all that it had or claims
        self._cache = Cache.shared("places", own.git_dir)
        self._folders_stamp = crc32(ascii(self.project.folders).encode())
        self._known: dict[str, dict[str, tuple[str, bytes]]] = {}  # answers by source and question, as last saved
        self._used: dict[str, dict[str, tuple[str, bytes]]] = {}

    def has(self, source: str, id: str, cwd: str | None) -> bool | None:
        """Whether an archived session is this project's; None if neither a sighting nor its folder tells."""
        owner = self.territory.owner(os.path.expanduser(cwd)) if cwd else Owner.NOBODY
        seen_in = self._sightings.project_of(source, id)
        if seen_in is not None and owner is not Owner.SUBMODULE:
            return seen_in == self.territory.key
        return None if owner is Owner.NOBODY else owner.is_ours

    def judge(self, source: str, candidate: Candidate) -> MembershipVerdict:
        """Whether a session belongs. If it moved into the project, the candidate is told where to.

        Cheap evidence is tried first. Raises whatever reading the history does.
        """
        seen_in = self._sightings.project_of(source, candidate.id)
        folders = self._folders(source, candidate)
        owners = self._owners(folders, candidate)
        is_seen_here = seen_in == self.territory.key
        if seen_in is not None and not is_seen_here and Owner.SUBMODULE not in owners.values():
            owner = Owner.PREDECESSOR if Owner.PREDECESSOR in owners.values() else Owner.OTHER
            return MembershipVerdict(False, f"it was seen in another project, {seen_in}", folders, owner=owner)
        if set(owners.values()) == {Owner.NOBODY}:
            owners |= self._owners(self._later(source, candidate), candidate)
        ours = next((folder for folder, owner in owners.items() if owner.is_ours), None)
        if ours is not None and ours != folders[0] and ours in self._later(source, candidate):
            candidate.moved_to = ours
        if is_seen_here:
            return MembershipVerdict(
                True, "it was seen in this project before", folders, owner=next(iter(owners.values()), None)
            )
        if ours is not None:
            return self._by_folder(candidate, ours, owners[ours])
        return self._by_git(source, candidate, owners)

    def check_proofs(self, verdicts: Iterable[MembershipVerdict]) -> None:
        """Settle the verdicts that wait for proof. They are taken together, so that git is started only once."""
        waiting = [(verdict, verdict.proof) for verdict in verdicts if verdict.proof is not None]
        repository = traces.TraceFinder(self.project, [proof for _, proof in waiting])
        for verdict, proof in waiting:
            if found := repository.find(proof):
                verdict.belongs = verdict.lasting = True
                verdict.why = f"this repository has its {found}"

    def save(self, sessions: list[Identity]) -> None:
        """Record these sessions as this project's, and keep the answers for the next run."""
        sightings.record(self.territory.key, self.territory.unrecorded, sessions)
        for source, answers in self._used.items():
            if answers != self._known[source]:
                self._cache.put(source, answers)

    def _owners(self, folders: list[str], candidate: Candidate) -> dict[str, Owner]:
        return {folder: self.territory.owner(folder, candidate.path) for folder in folders}

    def _by_folder(self, candidate: Candidate, folder: str, owner: Owner) -> MembershipVerdict:
        """Judge a session that ran in one of our folders. It is ours, unless what it recorded of git says otherwise."""
        recorded, ours = self._remotes(candidate), self.territory.fingerprint.remotes
        start = traces.starting_commit(candidate)
        if recorded and ours and recorded.isdisjoint(ours):
            return MembershipVerdict(False, f"it recorded another remote, {min(recorded)}", [folder], proof=start)
        # One database holds many sessions, so its age does not tell which repository had the folder.
        is_undated = candidate.path.endswith(".db") and self.territory.was_another_repository(folder)
        if start and is_undated and owner is not Owner.CLAIMED:
            earlier = Owner.PREDECESSOR
            return MembershipVerdict(False, f"it ran in {earlier.value}", [folder], owner=earlier, proof=start)
        if owner is not Owner.CLAIMED and recorded.isdisjoint(ours):
            candidate.predates_clone = self.territory.predates_clone(folder, candidate.path)
        lasting = owner in (Owner.PRESENT, Owner.CLAIMED) and not candidate.predates_clone
        return MembershipVerdict(True, f"it ran in {owner.value}, {folder}", [folder], lasting)

    def _by_git(self, source: str, candidate: Candidate, owners: dict[str, Owner]) -> MembershipVerdict:
        """Judge a session that ran in none of our folders.

        It is ours if its own folders are gone, and it recorded our remote or our commits.
        """
        if not owners:
            return MembershipVerdict(False, "it recorded no folder")
        folders = list(owners)
        owner = owners[folders[0]]
        verdict = MembershipVerdict(False, f"it ran in {owner.value}, {folders[0]}", folders, owner=owner)
        is_gone = not self.territory.exists(folders[0])
        if not is_gone and owner is not Owner.NOBODY:
            # A database's age does not tell that its session ran before the other repository took the folder over.
            first_commit = candidate.commit if candidate.path.endswith(".db") else None
            if first_commit and self.territory.was_ours_before(folders[0], first_commit):
                verdict.proof = traces.starting_commit(candidate)
            return verdict
        recorded, ours = self._remotes(candidate), self.territory.fingerprint.remotes
        if not recorded.isdisjoint(ours):
            return MembershipVerdict(True, "it recorded this repository's remote", folders, lasting=True, owner=owner)
        if recorded and ours:
            return MembershipVerdict(False, f"it recorded another remote, {min(recorded)}", folders)
        if owner is Owner.NOBODY:  # a commit does not outweigh a known owner: both may come from one template
            verdict.proof = traces.starting_commit(candidate)
            if verdict.proof is None and is_gone:
                verdict.proof = self._traces(source, candidate)
        return verdict

    def _remotes(self, candidate: Candidate) -> set[str]:
        return {identity.plain_remote(url, self.project.root) for url in candidate.remotes} - {""}

    def _folders(self, source: str, candidate: Candidate) -> list[str]:
        if candidate.cwd:
            return [candidate.cwd]
        question, place = f"folders {self._folders_stamp}", registry.load(source).place
        return self._ask(source, candidate, question, _FOLDERS, lambda: place(candidate, self.project))

    def _later(self, source: str, candidate: Candidate) -> list[str]:
        later_folders = getattr(registry.load(source), "later_folders", None)
        if later_folders is None:
            return []
        return self._ask(source, candidate, "later", _FOLDERS, lambda: later_folders(candidate))

    def _traces(self, source: str, candidate: Candidate) -> Traces:
        name = self.project.name
        return self._ask(source, candidate, f"traces {name}", _TRACES, lambda: traces.read(source, candidate, name))

    def _ask(self, source: str, candidate: Candidate, question: str, decoder: Decoder[T], read: Callable[[], T]) -> T:
        """An answer that takes a look into the history, through the cache."""
        if source not in self._known:
            self._known[source] = self._cache.get(source, dict[str, tuple[str, bytes]]) or {}
            self._used[source] = {}
        key = ascii(f"{question} {candidate.id} {candidate.path}")
        stamp, answer = self._known[source].get(key, (None, b""))
        if stamp != candidate.stamp:
            answer = msgspec.msgpack.encode(read())
        self._used[source][key] = (candidate.stamp, answer)
        return decoder.decode(answer)

"""Merges a session's local copy with the team's, for a push or a pull."""

from collections.abc import Container

from cca_site.archive import store
from cca_site.archive.codec import front, reader
from cca_site.archive.codec.reader import Document
from cca_site.archive.merging.hand_edits import (
    extent,
    mark_edits,
    mark_redactions,
    merge_copies,
    take_edits,
    take_redactions,
)
from cca_site.model import Identity, Session
from cca_site.sources import registry
from cca_site.support.errors import CcaError
from cca_site.team import cutting
from cca_site.team.copies import MAIN, Copy


class Copies:
    """Both copies, parsed and with every edit marked. A merge uses them up.

    `base` is the shared copy as this machine last saw it. Unless `verified`, the local one may have unmarked edits.
    The shared one has none if it was `just_pushed` from here.
    """

    def __init__(self, local: Copy, shared: Copy, base: Copy, *, verified: bool, just_pushed: bool = False) -> None:
        self.mine, self.theirs = _parse(local), _parse(shared)
        before = _parse(base)
        self.base = {key: document.thread for key, document in before.items()}
        # Another release reads the same history in another way, which is no edit.
        same_release = len({front.is_outdated(copy[MAIN]) for copy in (shared, base) if MAIN in copy}) == 1
        for key, theirs in self.theirs.items():
            if key in before and _changed_by_hand(theirs, before[key]) and same_release and not just_pushed:
                mark_edits(theirs, self.base[key])
            if key in self.mine:
                mark_redactions(theirs.thread, self.mine[key].thread, self.base.get(key))
                if not verified and (key in before or not theirs.thread.edited):
                    mark_edits(self.mine[key], self.base.get(key, theirs.thread))

    def keep_cut(self) -> int:
        """Cut the local results that were shared while cut, and return how many there are."""
        common = self.mine.keys() & self.theirs.keys()
        return sum(cutting.keep_cut(self.mine[key].thread, self.theirs[key].thread) for key in common)

    def merged(self, left_out: Container[Identity]) -> Session:
        """All that either copy holds, with the edits of both."""
        source = (self.mine | self.theirs)[MAIN].thread.source
        rewinds = registry.deletes_rewinds(source)
        both = {
            key: merge_copies(self.mine[key], self.theirs[key], self.base.get(key), rewinds=rewinds)
            for key in self.mine.keys() & self.theirs.keys()
        }
        return _assemble(self.mine | self.theirs | both, left_out)

    def shared(self, left_out: Container[Identity] = ()) -> Session:
        """The shared copy as a session, without the subagents in `left_out`."""
        return _assemble(self.theirs, left_out)

    def take_removals(self, *, redactions: bool) -> None:
        """Give the shared copy the local edits, and with `redactions` what rules have removed, but nothing new."""
        for key in self.mine.keys() & self.theirs.keys():
            if redactions:
                take_redactions(self.theirs[key].thread, self.mine[key].thread)
            take_edits(self.theirs[key].thread, self.mine[key], self.base.get(key))


def _changed_by_hand(copy: Document, base: Document) -> bool:
    """Whether a change would be a person's, as in the host's own editor: the copy has neither grown nor gone back."""
    has_lost_edits = base.thread.edited and not copy.thread.edited
    return extent(copy) == extent(base) and not has_lost_edits


def _parse(copy: Copy) -> dict[str, Document]:
    """A copy's documents, by each subagent's id and by MAIN."""
    documents = {}
    for name, data in copy.items():
        document = reader.parse(data)
        if document is None or not document.aligned:
            raise CcaError("a copy of it was edited, and its events and data no longer line up")
        documents[MAIN if name == MAIN else document.thread.id] = document
    return documents


def _assemble(documents: dict[str, Document], left_out: Container[Identity]) -> Session:
    session = documents[MAIN].thread
    session.subagents = store.in_order(
        agent
        for key, agent in documents.items()
        if key != MAIN and (session.source, f"{session.id}/{key}") not in left_out
    )
    session.edited |= any(agent.edited for agent in session.subagents)
    return session

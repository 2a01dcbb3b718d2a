"""Takes out of a resumed session what it copied from another, whose history is gone.

Some clients copy the earlier records with no mark, and a source finds them by comparing the two histories. Once the
original's is deleted, only the archive knows its events, or the state if it was forgotten.
"""

import logging
from collections.abc import Container
from pathlib import Path

from msgspec import Struct

from cca_site.archive.store import Archive
from cca_site.model import Event, Identity, Session
from cca_site.sources import registry
from cca_site.sources.base import Candidate
from cca_site.support.errors import CcaError
from cca_site.support.times import LATEST

log = logging.getLogger(__name__)


class EventOutline(Struct):
    """Enough to know a session's events in a copy. It holds no text, since keys are made from the source's ids."""

    times: dict[str, int] = {}  # of its events, by key
    gaps: dict[str, int] = {}  # how many events were deleted by hand after the one with this key
    origin: str = ""  # the stamp of its history, when `follow` last read that

    @classmethod
    def read(cls, archive: Archive, path: str) -> "EventOutline":
        """That of a stored session. It is empty if the file cannot be read."""
        try:
            document = archive.document(path, archive.read(path))
        except (CcaError, OSError) as error:
            log.debug("no outline: %s", error)
            return cls()
        if document is None:
            return cls()
        return cls(_times(document.thread), document.gaps)

    def copied(self, events: list[Event]) -> int:
        """How many of the first events are this session's."""
        for index, event in reversed(list(enumerate(events))):
            if event.time and self.times.get(event.key) == event.time:
                return index + 1 + self.gaps.get(event.key, 0)
        return 0


class Vanished(Struct):
    """A session that another may have copied, and that its source can no longer compare with."""

    identity: Identity
    started: int
    ended: int
    outline: EventOutline | tuple[Path, str]  # or the archive and the path to read it from


def may_be_copied(identity: Identity) -> bool:
    """Whether it is a session of an agent that makes such copies."""
    source, id = identity
    return source in registry.AGENTS and registry.AGENTS[source].copies_on_resume and "/" not in id


def remember(outlines: dict[Identity, EventOutline], identity: Identity, archive: Archive, path: str) -> None:
    """Add a stored session's outline, before it is forgotten."""
    if may_be_copied(identity) and (outline := EventOutline.read(archive, path)).times:
        known = outlines.get(identity, EventOutline())
        outlines[identity] = EventOutline(known.times | outline.times, known.gaps | outline.gaps)


def follow(outlines: dict[Identity, EventOutline], identity: Identity, places: list[Candidate], origin: str) -> None:
    """Add to a forgotten session's outline what its history has gained. `origin` is that history's stamp."""
    known = outlines.get(identity, EventOutline())
    if not may_be_copied(identity) or known.origin == origin:
        return
    try:
        copies = filter(None, map(registry.load(identity[0]).read, places))
        times = {key: time for copy in copies for key, time in _times(copy).items()}
    except Exception as error:  # whatever is wrong with it, a forgotten session must not stop an export
        log.debug("the outline of %s stays as it is: %s", identity[1], error)
        return
    # It may be a copy itself. Once its original's history is gone, it seems to begin with that one's events.
    began = min(known.times.values(), default=0)
    own = {key: time for key, time in times.items() if time >= began}
    outlines[identity] = EventOutline(known.times | own, known.gaps, origin)


def forgotten(outlines: dict[Identity, EventOutline]) -> list[Vanished]:
    """The forgotten sessions whose outlines were remembered."""
    timed = ((who, outline, outline.times.values()) for who, outline in outlines.items())
    return [Vanished(who, min(times), max(times), outline) for who, outline, times in timed if times]


def stored(archive: Archive, among: Container[Identity], *, only_edited: bool = False) -> list[Vanished]:
    """Those of these sessions that an archive holds."""
    rows = {row.identity: row for row in archive.index() if row.edited or not only_edited}
    return [
        Vanished(who, row.started, row.ended or row.started, (archive.root, row.path))
        for who, row in rows.items()
        if row.started and row.path and who in among and may_be_copied(who)
    ]


def without_copied(session: Session, vanished: list[Vanished]) -> Session | None:
    """The session without the start that it copied; None if it has nothing of its own.

    `vanished` is oldest first, so that a copy of a copy loses each part in turn.
    """
    from cca_site.archive.merging import overlaps  # an export with nothing to do is quicker without it

    began = _earliest(session.events)
    for original in vanished:
        source, id = original.identity
        if source != session.source or id == session.id or not original.started <= began <= original.ended:
            continue
        outline = original.outline
        if not isinstance(outline, EventOutline):
            outline = EventOutline.read(Archive(outline[0]), outline[1])
        if count := outline.copied(session.events):
            if all(event.kind == "system" for event in session.events[count:]):
                return None
            began = _earliest(session.events[count:])
            overlaps.drop_start(session, count, id, began)
            session.title = None  # it may be the original's
    return session


def _times(session: Session) -> dict[str, int]:
    return {event.key: event.time for event in session.events if event.time}


def _earliest(events: list[Event]) -> int:
    return min((event.time for event in events if event.time), default=LATEST)

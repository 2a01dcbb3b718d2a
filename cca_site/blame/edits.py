"""Finds every edit that the sessions made to one file."""

import logging
import posixpath
from collections.abc import Callable, Iterator
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from cca_site.archive.codec.excerpt import calls_editing, edited_paths, naming
from cca_site.archive.store import Archive, Stored
from cca_site.blame.replay import Made
from cca_site.blame.repository import WorkingTree
from cca_site.library import Library
from cca_site.model import Edit, Session, Summary
from cca_site.model.facts.checkouts import Checkout
from cca_site.support import pool
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError, describe

log = logging.getLogger(__name__)


T = TypeVar("T")
_Item = tuple[Archive, Stored, bool]  # a session's files, and whether they are in format 1

_LIGHTNESS = 8  # searching a file is this many times quicker than the jobs that the pool's limits are set for


class Found(Struct):
    """The result of a search for one file's edits."""

    edits: list[Made] = []  # oldest first; `session` is an index in the library's summaries
    elsewhere: set[str] = set()  # other projects in which a file at this path was edited
    errors: list[str] = []


class _Reader:
    """Reads, of each session, the calls that edited a file with one of these names."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def __call__(self, item: _Item) -> list[Session] | str:
        archive, stored, foreign = item
        try:
            if foreign:
                return [self._kept(thread) for thread in archive.load(stored.path).threads]
            threads = []
            for file in stored.files:
                try:
                    if file.endswith(".md") and (thread := calls_editing(archive.read(file), self.names)):
                        thread.role = None if file == stored.path else thread.role or "subagent"
                        threads.append(self._kept(thread))
                except CcaError as error:  # a subagent's file that is damaged costs only its own edits
                    log.debug("%s not searched: %s", file, error)
            return threads
        except (CcaError, OSError) as error:
            return describe(error)

    def _kept(self, thread: Session) -> Session:
        """The thread with only its edits to these files: no more than blame needs, since it goes between processes."""
        events = []
        for event in thread.events:
            event.edits = [edit for edit in event.edits or () if edit.path.endswith(tuple(self.names))]
            if event.edits and event.added is not None and not event.abandoned:
                event.fields = None
                events.append(event)
        return Session(source="", id=thread.id, cwd=thread.cwd, role=thread.role, started=thread.started, events=events)


def find(library: Library, repository: WorkingTree, paths: list[str], project: str | None = None) -> Found:
    """The edits to the file that has, or had, one of these paths. `project` names the sessions' project outright."""
    summaries, found = library.summaries, Found()
    names = list(dict.fromkeys(map(posixpath.basename, paths)))
    items = _candidates(library, names)
    edits: dict[int, list[Made]] = {}
    for number, threads in zip(items, _each(_Reader(names), list(items.values())), strict=True):
        if isinstance(threads, str):
            found.errors.append(threads)
        elif own := [
            item for thread in threads for item in _made(number, summaries[number], thread, repository, paths)
        ]:
            edits[number] = own
    clones = repository.own(summaries, (summaries[number] for number in edits))
    timed = []
    for number in sorted(edits, reverse=True):
        summary = summaries[number]
        if summary.project == project if project else (summary.user, summary.project) in clones:
            timed += edits[number]
        elif summary.project:
            found.elsewhere.add(summary.project)
    found.edits = sorted(timed, key=lambda made: made.time or 0)
    return found


def _candidates(library: Library, names: list[str]) -> dict[int, _Item]:
    """The sessions that may have edited a file with one of these names, by their index in the library's summaries.

    Each session's edited paths are cached, so that blame does not read the whole archive every time.
    """
    cache = Cache.of(library.archive.root, "edited-paths")
    saved = cache.get("all", dict[str, bytes]) or {}
    items = [(*library.location(summary), summary.foreign) for summary in library.summaries]
    keys = [f"{stored.path} {stored.stamp}" for _, stored, _ in items]
    known = {key: saved[key] for key in keys if key in saved}
    missing = {key: item for key, item in zip(keys, items, strict=True) if key not in known}
    for key, paths in zip(missing, _each(_edited_paths, list(missing.values())), strict=True):
        if paths is not None:
            known[key] = paths
    if known.keys() != saved.keys():
        cache.put("all", known)
    is_wanted = naming(names).search
    return {number: items[number] for number, key in enumerate(keys) if key not in known or is_wanted(known[key])}


def _edited_paths(item: _Item) -> bytes | None:
    """The paths that a session's files say it may have edited; None if only loading the session can tell."""
    archive, stored, foreign = item
    if foreign:
        return None
    try:
        return b"\n".join(edited_paths(archive.read(file)) for file in stored.files if file.endswith(".md"))
    except (CcaError, OSError) as error:  # the search itself reports it
        log.debug("the edited paths of %s are unknown: %s", stored.path, error)
        return None


def _each(job: Callable[[_Item], T], items: list[_Item]) -> Iterator[T]:
    return pool.each(job, items, sum(stored.size for _, stored, _ in items) // _LIGHTNESS)


def _made(number: int, summary: Summary, thread: Session, repository: WorkingTree, paths: list[str]) -> list[Made]:
    """A thread's edits to the file."""
    found = of_thread(summary, thread, thread.id if thread.role else None, repository.checkout(summary, thread.cwd))
    return [replace(made, session=number) for path, made in found if path in paths]


def of_thread(
    session: Session | Summary, thread: Session, agent: str | None, checkout: Checkout
) -> Iterator[tuple[str, Made]]:
    """The edits that a thread is known to have made to the repository's files, each with its file's path."""
    clock, deleted = thread.started or session.started or 0, set[str]()
    for event in thread.events:
        if event.time and event.time > clock:
            clock = event.time
        if event.added is None or event.abandoned:
            continue
        for edit in event.edits or ():
            if path := checkout.path(edit.path, thread.cwd):
                # Some agents replace a file by deleting it first.
                change = Edit(edit.path, "write", edit.text) if path in deleted and edit.op == "create" else edit
                deleted = deleted | {path} if edit.op == "delete" else deleted - {path}
                yield path, Made(change, event.time or clock or None, 0, session.branch, agent, event.key)

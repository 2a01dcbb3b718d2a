"""Lists, reads and writes the sessions in an archive's folder. Links are never followed."""

import logging
import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cca_site.archive import paths
from cca_site.model import Identity, Session, Summary, totals
from cca_site.model.urls import slug
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError, describe
from cca_site.support.files import PARTIAL, entries, write_atomic
from cca_site.support.jsonl import BAD_JSON, note

if TYPE_CHECKING:
    from cca_site.archive.codec.reader import Document, Sharing

log = logging.getLogger(__name__)


T = TypeVar("T")
OWN = ".cca"  # marks the folder as an archive, and holds what is not a session
LOCK = f"{OWN}/lock"
TOMBSTONES = f"{OWN}/forgotten"
MAX_FILE = 1 << 30  # bytes
MAX_DEPTH = 32  # of folders
_HEAD = 1 << 15  # bytes that nearly always hold the front matter and the first prompt
_PIECE = 1 << 18  # bytes that are read at once of a file that need not be in memory whole
MAX_TOMBSTONE = 4096  # bytes
_NO_LINK = getattr(os, "O_NOFOLLOW", 0)


class Stored(Struct, gc=False):
    """A top-level session's files."""

    path: str  # from the archive's root, with forward slashes
    stamp: str = ""  # changes when any of the files does
    size: int = 0
    files: list[str] = []  # its own, its sidecar and its subagents'


class Tombstone(Struct):
    """The record that a session or subagent was forgotten."""

    source: str
    id: str  # a subagent's is `<session id>/<subagent id>`


class _Cached(Struct, array_like=True, gc=False):
    stamp: str
    summary: Summary | None
    error: str = ""


class Archive:
    """One archive's folder. Paths are relative to its root, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.errors: list[str] = []  # from the last `summaries`: each file that could not be read, and why
        self.partial: list[str] = []  # from the last `listing`: files that a killed writer left

    def listing(self) -> list[Stored]:
        """The sessions, by path, from the folders alone."""
        found: dict[str, Stored] = {}
        self.partial = []
        self._walk("", None, found)
        return [found[path] for path in sorted(found) if path in found[path].files]

    def read(self, path: str, limit: int = -1) -> bytes:
        """The bytes of one of its files."""
        with self._open(path) as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE:
                raise CcaError(f"{self.root / path}: it is past the limit of {MAX_FILE >> 30} GB")
            return file.read(limit)

    def pieces(self, path: str) -> Iterator[bytes]:
        """The same, some whole lines at a time."""
        with self._open(path) as file:
            while piece := file.read(_PIECE):
                yield piece + file.readline()

    def document(self, path: str, data: bytes, sharing: "Sharing | None" = None) -> "Document | None":
        """One file, as `reader.parse` gives it; None if it is not in version 2."""
        from cca_site.archive.codec import reader

        return self._named(path, lambda: reader.parse(data, sharing))

    def subagent_files(self, path: str) -> list[str]:
        """The paths of the subagents of the session at `path`."""
        folder = paths.subagent_folder(path)
        place = os.path.join(self.root, folder)
        found = [] if os.path.islink(place) else entries(place)
        return [f"{folder}/{entry.name}" for entry in found if entry.name.endswith(".md") and _is_file(entry)]

    def load(self, path: str) -> Session:
        """A session with its subagents, revised for showing. Lesser damage is counted in its `problems`."""
        from cca_site.model.revision import revise

        return revise(self.load_as_stored(path))

    def load_as_stored(self, path: str) -> Session:
        """A session exactly as its files have it, without revision. Only this may be written back."""
        main = self._named(path, lambda: self.document(path, self.read(path)))
        if main is None:
            from cca_site.archive import v1

            return self._named(path, lambda: v1.load(self.root / path, path))
        session, agents = main.thread, []
        for file in self.subagent_files(path):
            try:
                agent = self.document(file, self.read(file))
            except (CcaError, OSError) as error:
                log.debug("subagent %s not read: %s", file, error)
                agent = None
            if agent is None:
                note(session.problems, "unreadable subagent files")
                continue
            agents.append(agent)
            for cause, count in agent.thread.problems.items():
                session.problems[cause] = session.problems.get(cause, 0) + count
        session.subagents = in_order(agents)
        return session

    def summary(self, path: str) -> Summary:
        """A session's index row, from the start of its file; from all of it if an earlier release wrote it."""
        from cca_site.archive.codec import front, reader

        def read() -> Summary | None:
            try:
                start = self.read(path, _HEAD)
                row = reader.summary(start, path, whole=False)
                if row is not None and front.is_outdated(start):
                    return totals.summarize(self.load(path), path)
                if row is None or row.title is not None:
                    return row
            except CcaError as error:
                log.debug("the start of %s is not enough: %s", path, error)
            return reader.summary(self.read(path), path)

        return self._named(path, read) or replace(totals.summarize(self.load(path), path), foreign=True)

    def summaries(self, listing: list[Stored] | None = None) -> list[Summary]:
        """Each session once, without the forgotten. What cannot be read is named in `errors`."""
        return unique(self.index(listing), self.forgotten())

    def index(self, listing: list[Stored] | None = None) -> list[Summary]:
        """The summary of every readable session file, through a cache."""
        cache = Cache.of(self.root, "summaries")
        before = cache.get("rows", dict[str, _Cached]) or {}
        now = {}
        for stored in self.listing() if listing is None else listing:
            known = before.get(stored.path)
            now[stored.path] = known if known and known.stamp == stored.stamp else self._summarize(stored)
        if len(now) != len(before) or any(item is not before.get(path) for path, item in now.items()):
            cache.put("rows", now)
        self.errors = [item.error for item in now.values() if item.error]
        return [item.summary for item in now.values() if item.summary]

    def save(self, session: Session, path: str) -> None:
        """Write a session's files as they are, with no merge."""
        for file, data in render(session, path).items():
            self.write(file, data)

    def write(self, path: str, data: bytes, *, durable: bool = False) -> None:
        """Write one file atomically. `durable` also waits for the disk."""
        self.refuse_links(path)
        write_atomic(os.path.join(self.root, path), data, durable=durable)

    def refuse_links(self, path: str) -> None:
        """Raise CcaError if a folder on the way to `path` is a link."""
        folder = os.fspath(self.root)
        for name in path.split("/")[:-1]:
            folder = os.path.join(folder, name)
            if os.path.islink(folder):
                raise CcaError(f"{folder} is a link, and nothing is written through one")

    def remove(self, files: Iterable[str]) -> None:
        """Delete files, and the folders that this empties."""
        for path in files:
            file = self.root / path
            file.unlink(missing_ok=True)
            with suppress(OSError):  # the first folder that is not empty ends it
                for folder in file.parents[: path.count("/")]:
                    folder.rmdir()

    def forgotten(self) -> set[Identity]:
        """The sessions and subagents that have a tombstone."""
        found = set()
        for entry in entries(self.root / TOMBSTONES):
            try:
                found.add(parse_tombstone(self.read(f"{TOMBSTONES}/{entry.name}", MAX_TOMBSTONE)))
            except (OSError, *BAD_JSON) as error:
                log.debug("tombstone %s not read: %s", entry.name, error)
        return found

    def write_tombstone(self, identity: Identity) -> None:
        """Write a tombstone, which keeps the session out on every machine that has it."""
        self.write(tombstone_path(identity), tombstone(identity), durable=True)

    def is_emptied(self, path: str) -> bool:
        """Whether the file is there, but has no bytes."""
        return os.path.isfile(self.root / path) and not os.path.getsize(self.root / path)

    def _open(self, path: str) -> BinaryIO:
        return open(os.path.join(self.root, path), "rb", opener=lambda name, how: os.open(name, how | _NO_LINK))

    def _summarize(self, stored: Stored) -> _Cached:
        if self.is_emptied(stored.path) and (self.root / OWN).is_dir():  # elsewhere it is a plain note
            return _Cached("", None, f"{self.root / stored.path}: it is empty")
        try:
            return _Cached(stored.stamp, self.summary(stored.path))
        except CcaError as error:
            return _Cached("", None, str(error))  # tried again next time: a permission is not in the stamp

    def _named(self, path: str, action: Callable[[], T]) -> T:
        """Run `action`, and put the file's name into any error that it raises."""
        try:
            return action()
        except (CcaError, OSError) as error:
            file, cause = str(self.root / path), describe(error)
            raise CcaError(cause if cause.startswith(file) else f"{file}: {cause}") from error

    def _walk(self, folder: str, owner: str | None, found: dict[str, Stored]) -> None:
        listed = entries(os.path.join(self.root, folder))
        names = {entry.name for entry in listed}
        for entry in listed:
            name = entry.name
            if not (name.isascii() or _is_text(name)):
                continue
            if name.startswith("."):
                if name.endswith(PARTIAL):
                    self.partial.append(folder + name)
            elif name.endswith((".md", ".json")) and _is_file(entry):
                path = folder + name
                key = owner or (path if name.endswith(".md") else f"{path.removesuffix('.json')}.md")
                stored = found.get(key) or found.setdefault(key, Stored(key))
                try:
                    stat = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                stored.stamp += f"{stat.st_size}:{stat.st_mtime_ns},"
                stored.size += stat.st_size
                stored.files.append(path)
            elif entry.is_dir(follow_symlinks=False) and folder.count("/") < MAX_DEPTH:
                session = paths.owner_of(name, names)
                self._walk(f"{folder}{name}/", owner or (session and folder + session), found)


def stamps(listing: list[Stored]) -> dict[str, str]:
    """Each session's stamp, by path."""
    return {stored.path: stored.stamp for stored in listing}


def render(session: Session, path: str) -> dict[str, bytes]:
    """A session's files by path. Its own is last, since it sums the others."""
    from cca_site.archive.codec import writer

    agents = enumerate(session.subagents, 1)
    files = {paths.subagent_path(path, agent.id): writer.render(agent, order) for order, agent in agents}
    return files | {path: writer.render(session)}


def in_order(agents: Iterable["Document"]) -> list[Session]:
    """Subagents in their session's order, each once."""
    threads = {agent.thread.id: agent.thread for agent in sorted(agents, key=lambda agent: agent.order)}
    for thread in threads.values():
        thread.role = thread.role or "subagent"
    return list(threads.values())


def session_of(identity: Identity) -> Identity:
    """The session that an identity names, or whose subagent it names."""
    return identity[0], identity[1].partition("/")[0]


def subagent_names(session: Identity, identities: Iterable[Identity]) -> set[str]:
    """The file names of those of a session's subagents that are among the identities."""
    agents = (item[1].partition("/")[2] for item in identities if item != session and session_of(item) == session)
    return set(map(paths.subagent_name, agents))


def tombstone(identity: Identity) -> bytes:
    """The content of a tombstone's file."""
    return msgspec.json.encode(Tombstone(*identity)) + b"\n"


def parse_tombstone(data: bytes) -> Identity:
    """What a tombstone's file names. Raises one of `BAD_JSON` if it is damaged."""
    named = msgspec.json.decode(data, type=Tombstone)
    return named.source, named.id


def tombstone_path(identity: Identity) -> str:
    """Where a tombstone goes. Its name is a hash, which is safe whatever the id."""
    return f"{TOMBSTONES}/{slug(*identity)}.json"


def unique(summaries: Iterable[Summary], forgotten: Container[Identity] = ()) -> list[Summary]:
    """Each session once. Of two copies, version 2 wins, then one edited by hand, then the one that goes on longer."""
    best: dict[Identity, Summary] = {}
    for summary in summaries:
        identity = summary.identity
        other = best.get(identity)
        if identity not in forgotten and (other is None or _rank(summary) > _rank(other)):
            best[identity] = summary
    return [summary for summary in best.values() if not (summary.parent and _is_covered(summary, best, forgotten))]


def _is_covered(agent: Summary, sessions: dict[Identity, Summary], forgotten: Container[Identity]) -> bool:
    """Whether a subagent that version 1 stored as a session is also in our file of its parent, or was forgotten."""
    parent = (agent.source, agent.parent or "")
    return agent.foreign and (parent in forgotten or (parent in sessions and not sessions[parent].foreign))


def _rank(summary: Summary) -> tuple[bool, bool, int]:
    return not summary.foreign, summary.edited, summary.ended or 0


def _is_text(name: str) -> bool:
    """Whether a file's name is valid UTF-8. No export has another kind, and no page could link to one."""
    return name.encode(errors="replace").decode() == name


def _is_file(entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False)

"""Lists the editor's sessions. The composers themselves are the list; the indexes mostly just place them."""

import logging
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from cca_site.sources.base import Candidate, Search
from cca_site.sources.cursor import rows, workspaces
from cca_site.sources.cursor.files import COMPOSER, PANEL, Origin
from cca_site.sources.sqlite import columns, read_only
from cca_site.support.errors import CcaError
from cca_site.support.files import entries
from cca_site.support.jsonl import BAD_JSON, loads
from cca_site.support.loose import as_list, as_text, dig, objects

if TYPE_CHECKING:
    from sqlite3 import Connection

log = logging.getLogger(__name__)


Folders = tuple[str, ...]
_DRAFT = "empty-state-draft"
_BUBBLE_SIZE = 3000  # bytes, roughly


class _Head(Struct, gc=False, rename="camel"):
    is_draft: Any = None
    workspace_identifier: Any = None
    tracked_git_repos: Any = None
    subagent_composer_ids: Any = None
    subagent_info: Any = None
    conversation: Raw = Raw()
    full_conversation_headers_only: Raw = Raw()


class _Entry(Struct, gc=False):
    stamp: int
    size: int
    inline: bool  # it holds its own messages
    emptied: bool  # its list of messages is empty, so any rows are leftovers
    children: list[str]
    parent: str
    folders: Folders
    repositories: Folders


_decode = msgspec.json.Decoder(_Head).decode


def discover(database: Path, search: Search, transcript_of: Callable[[str], Candidate | None]) -> Iterator[Candidate]:
    """Yield a candidate for each session in the editor's database and its workspaces.

    A composer that has lost its messages is listed if it has a transcript, to which it adds a folder and a title.
    """
    storage = database.absolute().parent.parent / "workspaceStorage"
    folders_of = cache(lambda name: workspaces.folders(storage / name) if name else ())
    contains = cache(search.project.contains) if search.project else None

    def wanted(folders: Folders) -> bool:
        return contains is None or any(map(contains, folders))

    with read_only(database) as db:
        if not {"key", "value"} <= columns(db, "cursorDiskKV") and (columns(db, "cursorDiskKV") or not _is_older(db)):
            raise CcaError(f"{database}: it has no cursorDiskKV table of a known shape; a newer cca may read it")
        composers = dict(_composers(db, folders_of))
        subagents = _add_heads(db, composers, folders_of)
        subagents |= {child for name, entry in composers.items() for child in entry.children if child != name}
        for name, entry in composers.items():
            if entry.parent in composers and entry.parent != name:
                subagents.add(name)
                composers[entry.parent].children.append(name)
        found = {name: _measure(db, name, composers) for name in composers if name not in subagents}
    sessions = {name: measure for name, measure in found.items() if measure}
    for name in found:
        if name not in sessions and composers[name].folders and (transcript := transcript_of(name)):
            sessions[name] = f"{composers[name].stamp}:{transcript.stamp}", transcript.size
    search.claimed.update(sessions, subagents)

    unplaced = {name for name in sessions if not composers[name].folders}
    for workspace in sorted(entries(storage), key=lambda entry: not wanted(folders_of(entry.name))):
        folders, file = folders_of(workspace.name), Path(workspace.path, "state.vscdb")
        if not (unplaced or wanted(folders)) or not file.is_file():
            continue
        try:
            listed, tabs = workspaces.contents(file)
        except (CcaError, OSError) as error:
            if wanted(folders):
                search.failures.append(str(error))
            continue
        for name in unplaced.intersection(listed if folders else ()):
            composers[name].folders = folders
            unplaced.remove(name)
        yield from _tabs(file, tabs, folders, search.claimed)
    for name, (stamp, size) in sessions.items():
        folders = composers[name].folders or composers[name].repositories
        yield _candidate(name, database, f"{stamp}{folders}", size, Origin(COMPOSER, folders))


def _is_older(db: "Connection") -> bool:
    """Whether it comes from before composers, when ItemTable was the only table."""
    return db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall() == [("ItemTable",)]


def _candidate(name: str, file: Path, stamp: str, size: int, origin: Origin) -> Candidate:
    only = origin.folders[0] if len(origin.folders) == 1 else None
    return Candidate(name, str(file), f"{crc32(stamp.encode()):x}:{size}", size, only, origin)


def _composers(db: "Connection", folders_of: Callable[[str], Folders]) -> Iterator[tuple[str, _Entry]]:
    for name, value in () if _is_older(db) else rows.under(db, "composerData"):
        head = _Head()  # a damaged one is still listed if it has messages, so that reading it says what is wrong
        try:
            head = loads(value, {}, _decode)
        except BAD_JSON as error:
            log.debug("composer %s is damaged: %s", name, error)
        if head.is_draft is True or name == _DRAFT:
            continue
        repositories = (as_text(repository.get("repoPath")) for repository in objects(head.tracked_git_repos))
        yield (
            name,
            _Entry(
                crc32(value),
                len(value),
                len(head.conversation) > len("null"),
                head.full_conversation_headers_only == Raw(b"[]"),
                [child for child in as_list(head.subagent_composer_ids) if isinstance(child, str)],
                as_text(dig(head.subagent_info, "parentComposerId")),
                _folders(head.workspace_identifier, folders_of),
                tuple(filter(None, repositories)),
            ),
        )


def _folders(identifier: object, folders_of: Callable[[str], Folders]) -> Folders:
    return workspaces.identified(identifier) or folders_of(as_text(dig(identifier, "id")))


def _add_heads(db: "Connection", composers: dict[str, _Entry], folders_of: Callable[[str], Folders]) -> set[str]:
    """Add the composers that only the editor's list has, and place those that name no folder. Returns its subagents."""
    subagents = set()
    for name, head in () if _is_older(db) else rows.heads(db).items():
        is_draft = head.get("isDraft") is True or name == _DRAFT
        if name not in composers and not is_draft and not rows.get(db, f"composerData:{name}"):
            composers[name] = _Entry(crc32(msgspec.json.encode(head.get("name"))), 0, False, False, [], "", (), ())
        if head.get("isSubagent"):
            subagents.add(name)
        elif (entry := composers.get(name)) and not entry.folders:
            named = _folders(head.get("workspaceIdentifier"), folders_of)
            entry.folders = named or folders_of(as_text(head.get("workspaceId")))
    return subagents


def _has_messages(db: "Connection", name: str, entry: _Entry) -> bool:
    """Whether the database still has a composer's messages. If not, its transcript is read instead."""
    return entry.inline or (not entry.emptied and rows.has_any(db, f"bubbleId:{name}"))


def _measure(db: "Connection", name: str, composers: dict[str, _Entry]) -> tuple[str, int] | None:
    """A stamp and size that cover a session's subagents, from the key index alone; None if it has no messages."""
    if not _has_messages(db, name, composers[name]):
        return None
    family, known = [name], {name}
    stamp, size = "", 0
    for member in family:
        entry = composers[member]
        query = f"SELECT count(*), max(rowid) {rows.IN_RANGE}"
        count, newest = db.execute(query, rows.bounds(f"bubbleId:{member}")).fetchone()
        stamp, size = f"{stamp}{entry.stamp}:{count}:{newest},", size + entry.size + count * _BUBBLE_SIZE
        children = [child for child in dict.fromkeys(entry.children) if child in composers and child not in known]
        family += children
        known.update(children)
    return stamp, size


def _tabs(file: Path, tabs: list[dict[str, Any]], folders: Folders, claimed: set[str]) -> Iterator[Candidate]:
    for tab in tabs:
        name = as_text(tab.get("tabId"))
        if name and tab.get("bubbles") and name not in claimed:
            claimed.add(name)
            text = msgspec.json.encode(tab).decode()
            yield _candidate(name, file, text, len(text), Origin(PANEL, folders))

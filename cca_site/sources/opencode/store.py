"""Finds sessions, and loads their rows from the database or from the older JSON files."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cca_site.sources.base import Candidate, Search
from cca_site.sources.opencode import entries
from cca_site.sources.opencode.records import Message, Stored, decode
from cca_site.sources.spawns import families
from cca_site.sources.sqlite import columns, read_only
from cca_site.support import files
from cca_site.support.errors import CcaError, describe
from cca_site.support.loose import Json, as_count, as_dict, as_text, unwrap_object

if TYPE_CHECKING:
    from sqlite3 import Connection

_MESSAGE_BYTES = 4000  # a guess, to size the job
# The session row is not touched for every part, and only the last few messages can still be growing.
_MESSAGES = """
    (SELECT count(*) FROM message WHERE session_id = s.id),
    (SELECT total(m.time_updated + (SELECT total(time_updated) FROM part WHERE message_id = m.id)) FROM (
        SELECT id, time_updated FROM message WHERE session_id = s.id ORDER BY time_created DESC LIMIT 3) AS m)
"""
_ENTRIES = """
    (SELECT count(*) FROM session_message WHERE session_id = s.id),
    (SELECT total(m.time_updated + {parts}) FROM (
        SELECT id, time_updated FROM session_message WHERE session_id = s.id ORDER BY time_created DESC LIMIT 3) AS m)
"""
_ENTRY_PARTS = "(SELECT total(time_updated) FROM session_part WHERE session_id = s.id AND message_id = m.id)"
_ORIGIN = """
    SELECT id FROM session AS s WHERE time_created < ?
        AND EXISTS (SELECT 1 FROM message WHERE session_id = s.id AND time_created = ?)
    ORDER BY time_created > ?, time_created DESC LIMIT 1
"""


class _Found(NamedTuple):
    parent: str | None
    cwd: str | None
    stamp: str
    messages: int
    place: str  # what `load` needs: an id, or a file
    project: str | None = None  # the hash of the repository's first commit, or "global" outside one


def discover(root: Path, search: Search) -> list[Candidate]:
    """List the sessions under `root`.

    A session that was moved from the JSON files into a database is in both, and is taken from the database.
    """
    root = files.narrow(root, "opencode", ".local/share/opencode")
    storage = root if root.name == "storage" else root / "storage"
    stores = [root] if root.is_file() else sorted(root.glob("opencode*.db"), key=lambda path: path.stem)
    candidates: list[Candidate] = []
    seen = search.claimed
    for store in [*stores, storage]:
        try:
            found = _in_files(store, seen, search) if store is storage else _in_database(store, search)
        except (CcaError, OSError) as error:
            search.failures.append(describe(error))
            continue
        for ids in families({name: row.parent for name, row in found.items()}):
            rows = [found[name] for name in ids]
            if ids[0] not in seen and rows[0].messages:
                stamp, size = ";".join([row.stamp for row in rows]), _MESSAGE_BYTES * sum(row.messages for row in rows)
                places, commit = [row.place for row in rows], rows[0].project
                candidates.append(Candidate(ids[0], str(store), stamp, size, rows[0].cwd, places, commit=commit))
        seen.update(found)
    return candidates


def load(candidate: Candidate, problems: dict[str, int]) -> list[Stored]:
    """The session, then its subagents."""
    if os.path.isdir(candidate.path):
        return [_from_files(candidate.path, file, problems) for file in candidate.extra]
    with read_only(candidate.path) as database:
        tables = _tables(database)
        found = [_from_database(database, tables, name, problems) for name in candidate.extra]
    return [stored for stored in found if stored] if found[0] else []


def _tables(database: "Connection") -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _in_database(path: Path, search: Search) -> dict[str, _Found]:
    """List a database's sessions by id.

    Version 1 has `session`, `message` and `part`; version 2 has `session_v2` and `session_message`.
    """
    found: dict[str, _Found] = {}
    with read_only(path) as database:
        tables = _tables(database)
        lists = [table for table in ("session", "session_v2") if table in tables]
        holders = tables & {"message", "part", "session_message"}
        if tables and not (lists and holders and all("data" in columns(database, table) for table in holders)):
            raise CcaError(f"{path}: not an OpenCode database that this version of cca knows; try `cca update`")
        if any(table.startswith("session_v") and table[9:].isdigit() for table in tables - {"session_v2"}):
            search.failures.append(f"{path}: sessions in a newer format were left out; try `cca update`")
        old = _MESSAGES if "message" in tables else "0, 0"
        new = _ENTRIES.format(parts=_ENTRY_PARTS if "session_part" in tables else "0")
        for table in lists:
            known = columns(database, table)
            optional = ("parent_id", "revert", "project_id")
            parent, revert, project = (column if column in known else "NULL" for column in optional)
            figures = f"{old}, {new if 'session_message' in tables else '0, 0'}, {revert} IS NULL, time_updated"
            query = f"SELECT id, {parent}, directory, {project}, {figures} FROM {table} AS s ORDER BY id"
            for name, above, cwd, project_id, *marks in database.execute(query):
                stamp = ":".join(map(str, marks)) + (found[name].stamp if name in found else "")
                messages = max(marks[0], marks[2])
                found[name] = _Found(above, as_text(cwd) or None, stamp, messages, name, as_text(project_id) or None)
    return found


def _from_database(database: "Connection", tables: set[str], name: str, problems: dict[str, int]) -> Stored | None:
    old, new = (_info(database, table, name) if table in tables else {} for table in ("session", "session_v2"))
    if not (old or new):
        return None
    messages = _messages(database, name, problems) if "message" in tables else []
    info = old | new
    born = as_count(info.get("time_created"))
    older = [message.created for message in messages if 0 < message.created < born]
    origins = (database.execute(_ORIGIN, (born, time, time)).fetchone() for time in older[-1:] + older[:1])
    origin = as_text(info.get("fork_session_id")) or next((origin[0] for origin in origins if origin), None)
    # Version 1 could write a second copy of its messages there, under other ids.
    wanted = "session_message" in tables and (new or not messages)
    if added := entries.messages(database, name, messages, problems) if wanted else []:
        messages = sorted(messages + added, key=lambda message: message.created) if messages else added
    else:  # upgrading forgets an undo
        info["revert"] = info.get("revert") or old.get("revert")
    info["revert"] = unwrap_object(info.get("revert"))
    return Stored(info, messages, origin)


def _info(database: "Connection", table: str, name: str) -> Json:
    cursor = database.execute(f"SELECT * FROM {table} WHERE id = ?", (name,))
    return dict(zip([column[0] for column in cursor.description], cursor.fetchone() or (), strict=False))


def _messages(database: "Connection", name: str, problems: dict[str, int]) -> list[Message]:
    parts: defaultdict[str, list[tuple[str, Json]]] = defaultdict(list)
    query = "SELECT id, message_id, CAST(data AS BLOB) FROM part WHERE session_id = ?"
    for part, owner, data in sorted(database.execute(query, (name,)), key=lambda row: str(row[0])):
        if value := decode(data, problems):
            parts[owner].append((part, value))
    query = "SELECT id, time_created, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
    return [
        Message(message, as_count(created), decode(data, problems), parts[message])
        for message, created, data in database.execute(query, (name,))
    ]


def _json_files(folder: str | Path) -> list[os.DirEntry[str]]:
    return [entry for entry in files.entries(folder) if entry.name.endswith(".json")]


def _in_files(storage: Path, seen: set[str], search: Search) -> dict[str, _Found]:
    found = {}
    for project in files.entries(storage / "session"):
        for entry in _json_files(project.path):
            name = entry.name.removesuffix(".json")
            if name in seen:
                continue
            info = decode(Path(entry.path).read_bytes(), {})
            if not info:
                search.failures.append(f"{entry.path}: not valid JSON; the session's title and folder are unknown")
            messages = _json_files(storage / "message" / name)
            latest = [part for last in messages[-1:] for part in _json_files(storage / "part" / last.name[:-5])]
            stamp = f"{len(messages)}:{files.stamp(*(file.stat() for file in (entry, *messages[-1:], *latest)))}"
            parent, cwd = as_text(info.get("parentID")) or None, as_text(info.get("directory")) or None
            found[name] = _Found(parent, cwd, stamp, len(messages), entry.path)
    return found


def _objects_in(folder: Path, problems: dict[str, int]) -> Iterator[tuple[str, Json]]:
    for entry in _json_files(folder):
        yield entry.name.removesuffix(".json"), decode(Path(entry.path).read_bytes(), problems)


def _from_files(storage: str, file: str, problems: dict[str, int]) -> Stored:
    info = decode(Path(file).read_bytes(), problems)
    name, time = Path(file).stem, as_dict(info.get("time"))
    info.update(id=name, parent_id=info.get("parentID"), time_created=time.get("created"))
    messages = [
        Message(
            message,
            as_count(as_dict(data.get("time")).get("created")),
            data,
            [part for part in _objects_in(Path(storage, "part", message), problems) if part[1]],
        )
        for message, data in _objects_in(Path(storage, "message", name), problems)
    ]
    return Stored(info, sorted(messages, key=lambda message: message.created), None)

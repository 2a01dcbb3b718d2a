"""Rows of the editor's database. Only named keys are ever selected: the same file holds the user's sign-in token."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cca_site.sources.sqlite import columns
from cca_site.support.loose import Json, as_text, dig, objects, unwrap, unwrap_object

if TYPE_CHECKING:
    from sqlite3 import Connection

HEADS = "composer.composerHeaders"
IN_RANGE = "FROM cursorDiskKV WHERE key >= ? AND key < ?"  # LIKE would scan the whole table
FILLED = "value IS NOT NULL AND value NOT IN ('', x'', 'null')"  # some upgrades of Cursor empty a row and keep its key


def bounds(prefix: str) -> tuple[str, str]:
    """The range of the keys that start with `<prefix>:`."""
    return f"{prefix}:", f"{prefix};"


def under(db: "Connection", prefix: str) -> Iterator[tuple[str, bytes]]:
    """The rest of each key that starts with `<prefix>:`, and its value."""
    query = f"SELECT substr(key, {len(prefix) + 2}), CAST(value AS BLOB) {IN_RANGE} AND {FILLED} ORDER BY key"
    return db.execute(query, bounds(prefix))


def wiped(db: "Connection", prefix: str) -> set[str]:
    """The rest of each key that starts with `<prefix>:` and has lost its value."""
    query = f"SELECT substr(key, {len(prefix) + 2}) {IN_RANGE} AND NOT ({FILLED})"
    return {name for (name,) in db.execute(query, bounds(prefix))}


def has_any(db: "Connection", prefix: str) -> bool:
    """Whether any key that starts with `<prefix>:` has a value."""
    return db.execute(f"SELECT 1 {IN_RANGE} AND {FILLED} LIMIT 1", bounds(prefix)).fetchone() is not None


def get(db: "Connection", key: str, table: str = "cursorDiskKV") -> bytes | None:
    """The value under one key."""
    row = db.execute(f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def heads(db: "Connection") -> dict[str, Json]:
    """What the editor's list of sessions says of each, by id. It is a key of ItemTable, and later a table."""
    listed = item(db, HEADS) if columns(db, "ItemTable") else None
    found = {as_text(head.get("composerId")): head for head in objects(dig(listed, "allComposers"))}
    if {"composerId", "workspaceId", "isSubagent", "value"} <= columns(db, "composerHeaders"):
        query = "SELECT composerId, workspaceId, isSubagent, value FROM composerHeaders"
        for name, workspace, is_subagent, value in db.execute(query):
            columned = {"workspaceId": workspace, "isSubagent": is_subagent}
            found[as_text(name)] = found.get(name, {}) | unwrap_object(value) | columned
    found.pop("", None)
    return found


def item(db: "Connection", key: str) -> Any:
    """The JSON under a key of ItemTable."""
    return unwrap(get(db, key, "ItemTable"))

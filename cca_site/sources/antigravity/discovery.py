"""Lists the conversations of one surface: the app, the IDE or the command line.

A subagent's folder looks like any other, so we first work out which conversation spawned which.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from cca_site.sources.base import Candidate, Search
from cca_site.sources.spawns import families
from cca_site.sources.sqlite import columns, database_stamp, read_only
from cca_site.sources.uris import to_path
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError, describe
from cca_site.support.files import entries, stamp
from cca_site.support.jsonl import bounded_lines
from cca_site.support.loose import as_list, as_text, dig, unwrap

log = logging.getLogger(__name__)


FULL = "transcript_full.jsonl"
_LOGS = (FULL, "transcript.jsonl", "overview.txt")  # the fullest first
_SPAWNED = re.compile(r'"conversationId":\s*"([\w-]+)"')
_WORTH_CACHING = 4 << 20  # bytes of transcripts
_OPENING = 1000  # characters of a result that are searched for its first line


class Summary(NamedTuple):
    """A conversation's row in `conversation_summaries.db`."""

    title: str = ""
    folders: tuple[str, ...] = ()
    parent: str = ""


class Found(NamedTuple):
    """What `read` needs besides the transcript. It is a candidate's `extra`."""

    surface: str
    summary: Summary
    subagents: list[tuple[str, str, str]]  # id, parent's id and transcript; parents come first


class _Transcript(NamedTuple):
    path: str
    stamp: str
    size: int


def conversations(brain: Path, search: Search, only: str | None) -> Iterator[Candidate]:
    """Yield a candidate for each top-level conversation in a `brain` folder, or for the one named `only`."""
    logs = {entry.name: file for entry in entries(brain) if (file := _transcript_in(entry.path))}
    summaries = _summaries(brain.parent / "conversation_summaries.db", search)
    parents = {child: name for name, children in _spawns(brain, logs).items() for child in children}
    parents |= {name: summary.parent for name, summary in summaries.items() if summary.parent in logs}
    extras = {entry.name: entry for name in ("annotations", "conversations") for entry in entries(brain.parent / name)}
    for family in families({name: None if name == only else parents.get(name) for name in logs}):
        name = family[0]
        if only not in (None, name):
            continue
        summary = summaries.get(name, Summary())
        stamps = [f"{logs[member].stamp}{_extra_stamp(brain, member, extras)}" for member in family]
        found = Found(str(brain.parent), summary, [(child, parents[child], logs[child].path) for child in family[1:]])
        size = sum(logs[member].size for member in family)
        cwd = summary.folders[0] if len(summary.folders) == 1 else None
        version = f"{size}:{crc32(f'{stamps}{summary}'.encode()):x}"
        yield Candidate(name, logs[name].path, version, size, cwd, found, summary.parent or parents.get(name))


def spawned(result: str) -> list[str]:
    """The conversations that the result of `invoke_subagent` names."""
    return _SPAWNED.findall(result)


def _transcript_in(folder: str) -> _Transcript | None:
    for name in _LOGS:
        path = os.path.join(folder, ".system_generated", "logs", name)
        with suppress(FileNotFoundError, NotADirectoryError):
            stat = os.stat(path)
            if stat.st_size:
                return _Transcript(path, stamp(stat), stat.st_size)
    return None


def _extra_stamp(brain: Path, name: str, extras: dict[str, os.DirEntry[str]]) -> str:
    """A stamp for the title, the usage and the output of background commands."""
    title, usage = extras.get(f"{name}.pbtxt"), extras.get(f"{name}.db")
    try:
        files = [*([title] if title else []), *entries(os.path.join(brain, name, ".system_generated", "tasks"))]
        return stamp(*(file.stat() for file in files)) + (database_stamp(usage.path) if usage else "")
    except OSError as error:
        log.debug("side files of %s have no stamp: %s", name, error)
        return ""


def _summaries(database: Path, search: Search) -> dict[str, Summary]:
    if not database.is_file():
        return {}
    try:
        with read_only(database) as db:
            known = columns(db, "conversation_summaries")
            wanted = ("title", "workspace_uris", "parent_conversation_id")
            names = ", ".join(name if name in known else "NULL" for name in wanted)
            rows = db.execute(f"SELECT conversation_id, {names} FROM conversation_summaries").fetchall()
    except (CcaError, OSError) as error:
        search.failures.append(describe(error))
        return {}
    return {
        name: Summary(as_text(title), tuple(filter(None, map(to_path, as_list(unwrap(uris))))), as_text(parent))
        for name, title, uris, parent in rows
    }


def _spawns(brain: Path, logs: dict[str, _Transcript]) -> dict[str, list[str]]:
    """The subagents of each conversation. In a large history, only transcripts that have changed are searched."""
    large = sum(file.size for file in logs.values()) > _WORTH_CACHING
    cache = Cache.shared("antigravity", brain)
    before = cache.get("spawns", dict[str, tuple[str, list[str]]]) or {}
    now = {}
    for name, file in logs.items():
        known = before.get(name)
        try:
            now[name] = known if known and known[0] == file.stamp else (file.stamp, _search(file))
        except (CcaError, OSError) as error:  # reading it will say why
            log.debug("no subagents read from %s: %s", file.path, error)
    if large and now != before:
        cache.put("spawns", now)
    return {name: [child for child in children if child != name] for name, (_, children) in now.items()}


def _search(transcript: _Transcript) -> list[str]:
    """The ids of the subagents that a transcript spawned."""
    with open(transcript.path, "rb") as file:
        if transcript.size < _WORTH_CACHING and b"conversationId" not in file.read():
            return []
        file.seek(0)
        steps = [unwrap(line) for line in bounded_lines(file, transcript.path) if b"conversationId" in line]
    results = ((dig(step, "type"), as_text(dig(step, "content"))) for step in steps if dig(step, "source") == "MODEL")
    # Any other tool may print such an id, for instance by showing a transcript.
    spawns = (text for kind, text in results if kind == "INVOKE_SUBAGENT" or (kind == "GENERIC" and _announces(text)))
    return [child for text in spawns for child in spawned(text)]


def _announces(text: str) -> bool:
    """Whether a generic result opens by announcing a subagent."""
    lines = (
        line
        for line in text[:_OPENING].split("\n")
        if line.strip() and not line.startswith(("Created At", "Completed At"))
    )
    opening = next(lines, "")
    return "subagent" in opening.lower() and not opening.startswith(("File Path", "{"))

"""Finds rollout files, groups them into sessions, and opens them."""

import io
import logging
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast
from zlib import crc32

import msgspec

from cca_site.sources.base import Candidate, Search
from cca_site.sources.codex import imports
from cca_site.sources.spawns import families
from cca_site.support import files, jsonl
from cca_site.support.errors import CcaError, describe
from cca_site.support.loose import Json, as_dict, as_text, objects

log = logging.getLogger(__name__)


_THREAD_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
APPROVAL_REVIEWER = "guardian"  # the role of the client's own thread that judges requests for approval
_REVIEWED = re.compile(rb"Reviewed Codex session id: ([0-9a-f-]{36})")
_OPENING_LINES = 20  # within which a thread has its first prompt
_CWD = re.compile(r"<cwd>(.+?)</cwd>|Current working directory: (.+)")
_FOLDER_WITHIN = 50  # records
_BUFFER, _HEADER_BUFFER = 1 << 18, 1 << 15  # bytes read at a time: for a whole file, and for its first line


class Rollouts(NamedTuple):
    """The files of one thread. Each rewind starts another file."""

    id: str
    parent: str | None
    name: str | None
    paths: list[str]


class _Meta(msgspec.Struct):
    id: Any = None
    cwd: Any = None
    source: Any = None
    parent_thread_id: Any = None
    session_id: Any = None  # of the top-level thread
    timestamp: Any = None
    git: Any = None


class _Opening(msgspec.Struct):
    type: Any = None
    payload: _Meta = msgspec.field(default_factory=_Meta)


_decode_opening = msgspec.json.Decoder(_Opening).decode


def discover(root: Path, search: Search) -> list[Candidate]:
    """List the top-level threads under `root`, each with its subagents."""
    root = files.narrow(root, ".codex")
    home = next((folder.parent for folder in (root, *root.absolute().parents) if folder.name in imports.FOLDERS), root)
    # A file stands for its thread, whose rewinds and subagents are in other files under any date.
    around = _paths(home) if root.is_file() else []
    chosen = _opening(str(root)).id if str(root.absolute()) in around and len(around) > 1 else None
    found: dict[str, list[tuple[_Meta, str, os.stat_result]]] = {}
    for path in around if chosen else _paths(root):
        try:
            meta = _opening(path)
            found.setdefault(meta.id, []).append((meta, path, os.stat(path)))
        except FileNotFoundError:
            continue  # archived just now
        except (CcaError, OSError) as error:
            search.failures.append(describe(error))
    for thread_files in found.values():
        thread_files.sort(key=lambda file: ("_" in os.path.basename(file[1]), as_text(file[0].timestamp)))
    parents = {name: _parent(*thread_files[0][:2]) for name, thread_files in found.items()}
    names = _names(home)
    candidates = []
    for ids in families(parents | {chosen: None} if chosen else parents):
        if chosen not in (None, ids[0]):
            continue
        stats = [stat for name in ids for _, _, stat in found[name]]
        stamp = f"{files.stamp(*stats)};{crc32(names.get(ids[0], '').encode())}"
        threads = [Rollouts(name, parents[name], names.get(name), [file[1] for file in found[name]]) for name in ids]
        meta, path, _ = found[ids[0]][0]
        size = sum(stat.st_size for stat in stats)
        candidate, git = Candidate(ids[0], path, stamp, size, as_text(meta.cwd) or None, threads), as_dict(meta.git)
        candidate.remotes = (url,) if (url := as_text(git.get("repository_url"))) else ()
        candidate.commit = as_text(git.get("commit_hash")) or None
        candidate.original = imports.original_id(ids[0], home)
        candidates.append(candidate)
    return candidates


def place(candidate: Candidate) -> list[str]:
    """Look for the folder in the first records: the earliest format has no header, and a header may be damaged."""
    lines = _array_items(candidate.path) or _lines(candidate.path)
    for _, record in islice(jsonl.parse_lines(lines, {}, jsonl.decode_object), _FOLDER_WITHIN):
        if cwd := folder_in(as_dict(record.get("payload")) or record):
            return [cwd]
    return []


def later_folders(candidate: Candidate) -> list[str]:
    """The folder of each turn. A thread may be resumed in another."""
    lines = (line for path in candidate.extra[0].paths for line in _lines(path) if b'"turn_context"' in line)
    turns = (turn for _, turn in jsonl.parse_lines(lines, {}, _decode_opening) if turn.type == "turn_context")
    return list(dict.fromkeys(cwd for turn in turns if (cwd := as_text(turn.payload.cwd))))


def folder_in(payload: Json) -> str | None:
    """The working folder that a turn's context, or the message about the environment, names."""
    for text in (as_text(part.get("text")) for part in objects(payload.get("content"))):
        if text.startswith("<environment_context>") and (found := _CWD.search(text)):
            return found[1] or found[2]
    return as_text(payload.get("cwd")) or None


def records(path: str, problems: dict[str, int]) -> Iterator[tuple[int, Json]]:
    """Yield each record of a plain or compressed rollout, with its line number."""
    if _array_items(path) is not None:
        raise CcaError(f"{path}: it is one JSON array, but a Codex session has one JSON record on each line")
    if path.endswith(".zst"):
        return jsonl.parse_lines(_lines(path), problems, jsonl.decode_object)
    return jsonl.records(path, problems, jsonl.decode_object)


def _lines(path: str, buffer: int = _BUFFER) -> Iterator[bytes]:
    with open(path, "rb", buffering=buffer) as file:
        if not path.endswith(".zst"):
            yield from jsonl.bounded_lines(file, path)
            return
        import zstandard

        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        try:
            yield from jsonl.bounded_lines(cast(BinaryIO, io.BufferedReader(cast(io.RawIOBase, stream))), path)
        except zstandard.ZstdError as error:
            raise CcaError(f"{path}: cannot be decompressed: {error}") from error


def _paths(root: Path) -> list[str]:
    """Each rollout once, though it may be both live and archived, or both plain and compressed."""
    if root.is_file():
        return [str(root)]
    paths: dict[str, str] = {}
    for top in [root / name for name in imports.FOLDERS if (root / name).is_dir()] or [root]:
        for folder, names in sorted(_walk(top)):
            for name in sorted(names):
                if name.startswith("rollout-") and name.endswith((".jsonl", ".jsonl.zst")):
                    paths.setdefault(name.removesuffix(".zst"), os.path.join(folder, name))
    return list(paths.values())


def _walk(top: Path) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its files' names. Links are followed, since people move old months to another disk."""
    visited = set()
    for folder, inner, names in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            inner.clear()
        else:
            visited.add(real)
            yield folder, names


def _opening(path: str) -> _Meta:
    """A rollout's header.

    A file that is one array stands alone, under its own name: reading it fails, for its own project only.
    """
    first = _first_line(path)
    if _opens_array(first) and (items := _array_items(path)) is not None:
        meta = _header(jsonl.first_filled(items))
        return _Meta(id=Path(path).stem, cwd=meta.cwd, git=meta.git)
    meta = _header(first)
    if not as_text(meta.id):
        named = _THREAD_ID.search(os.path.basename(path))
        meta.id = named[0] if named else Path(path).stem
    return meta


def _header(line: bytes) -> _Meta:
    _, opening = next(jsonl.parse_lines([line], {}, _decode_opening), (0, _Opening()))
    return opening.payload if opening.type == "session_meta" else _Meta()


def _first_line(path: str) -> bytes:
    return jsonl.first_filled(_lines(path, _HEADER_BUFFER))


def _opens_array(line: bytes) -> bool:
    return line.removeprefix(BOM_UTF8).lstrip().startswith(b"[")


def _array_items(path: str) -> list[bytes] | None:
    """The records of a file that was rewritten as one array. None for a rollout, even if its first line is damaged."""
    if not _opens_array(_first_line(path)):
        return None
    try:
        items = jsonl.loads(b"".join(_lines(path)), {}, msgspec.json.Decoder(list[msgspec.Raw]).decode)
    except jsonl.BAD_JSON as error:
        log.debug("%s is no array: %s", path, error)
        return None
    return list(map(bytes, items))


def _parent(meta: _Meta, path: str) -> str | None:
    origin = as_dict(as_dict(meta.source).get("subagent"))
    named = as_text(as_dict(origin.get("thread_spawn")).get("parent_thread_id") or meta.parent_thread_id)
    if named or origin.get("other") != APPROVAL_REVIEWER:
        return named or None
    return as_text(meta.session_id) if meta.session_id not in (None, meta.id) else _reviewed_session(path)


def _reviewed_session(path: str) -> str | None:
    """The session that an approval reviewer served. Some releases name it only after the history in its prompt."""
    try:
        for line in islice(_lines(path), _OPENING_LINES):
            if found := _REVIEWED.findall(line):
                return str(found[-1].decode())
    except (OSError, CcaError) as error:  # reading the thread reports it
        log.debug("%s not read: %s", path, error)
    return None


def _names(home: Path) -> dict[str, str]:
    """The names that the user gave to threads, by id."""
    try:
        renames = jsonl.records(home / "session_index.jsonl", {}, jsonl.decode_object)
        return {as_text(rename.get("id")): as_text(rename.get("thread_name")) for _, rename in renames}
    except (OSError, CcaError) as error:
        log.debug("no thread names in %s: %s", home, error)
    return {}

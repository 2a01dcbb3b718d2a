"""Reads the other files in a project's history folder, for a session's old title or the session that it copied."""

import logging
import os
from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path

from cca_site.sources.claude.records import Head, Record, read_head, read_records
from cca_site.support import jsonl, times
from cca_site.support.errors import CcaError
from cca_site.support.files import entries
from cca_site.support.loose import as_dict, as_list, as_text

log = logging.getLogger(__name__)


MAX_SEARCHED = 8  # files that are read to find the one that a session continues
UNREADABLE = (OSError, CcaError, *jsonl.BAD_JSON)  # a sibling's faults are reported when its own turn comes


class Folder:
    """The first lines of every transcript in one history folder, and its index of titles."""

    def __init__(self, folder: str) -> None:
        self.heads: list[Head] = []
        self.summaries: dict[str, str] = {}
        self.indexed: dict[str, str] = {}
        self.openers: dict[str | None, list[str]] = defaultdict(list)  # paths, by the uuid that they open with
        try:
            listed = entries(folder)
        except OSError as error:
            log.debug("%s not listed: %s", folder, error)
            return
        for entry in listed:
            try:
                self._add(entry)
            except UNREADABLE as error:
                log.debug("%s not read: %s", entry.path, error)

    def _add(self, entry: os.DirEntry[str]) -> None:
        if entry.name == "sessions-index.json" and entry.is_file():
            index = jsonl.loads(Path(entry.path).read_bytes(), {}, jsonl.decode_object)
            for row in map(as_dict, as_list(index.get("entries"))):
                self.indexed[as_text(row.get("sessionId"))] = as_text(row.get("customTitle") or row.get("summary"))
        elif entry.name.endswith(".jsonl") and not entry.name.startswith("agent-") and entry.is_file():
            head = read_head(entry.path)
            self.heads.append(head)
            self.summaries.update(head.summaries)
            self.openers[head.first.uuid].append(entry.path)

    def copied(self, path: str, session: str, first: Record) -> dict[str, str]:
        """The records that the file at `path` repeats from an earlier session: that session's id, by uuid."""
        relatives = {*self.openers.get(first.uuid, ()), *self._continued(path, session, first)} - {path}
        copied: dict[str, str] = {}
        own = _outline(path, _modified(path)) if relatives else {}
        for relative in sorted(relatives):
            other = _outline(relative, _modified(relative))
            name = Path(relative).stem
            shared = {uuid for uuid in own.keys() & other.keys() if own[uuid][0] == other[uuid][0]}
            if shared and _author_rank(name, other, shared) < _author_rank(session, own, shared):
                copied |= dict.fromkeys(shared if len(shared) > len(copied) else shared - copied.keys(), name)
        return copied

    def _continued(self, path: str, session: str, first: Record) -> list[str]:
        """The files that may hold `first` in their middle, since a copy starts at the latest compaction."""
        if first.session_id and first.session_id != session:
            return [head.path for head in self.heads if Path(head.path).stem == first.session_id]
        start = first.timestamp or ""
        if not (first.parent_uuid or first.subtype == "compact_boundary" or first.is_compact_summary):
            return []
        moment = (times.parse(start) or 0) / 1000
        return [other for began, ended, other in self._spans if began < start and ended >= moment][:MAX_SEARCHED]

    @cached_property
    def _spans(self) -> list[tuple[str, float, str]]:
        """When each file began and was last written, the latest first."""
        spans = ((head.first.timestamp or "~", _modified(head.path), head.path) for head in self.heads)
        return sorted(spans, reverse=True)


def folder_of(path: str) -> Folder:
    """The folder of a transcript. It is read again once a file has been added or removed."""
    folder = os.path.dirname(path) or os.curdir
    return _folder(folder, _modified(folder))


@lru_cache(maxsize=64)
def _folder(folder: str, modified: float) -> Folder:
    return Folder(folder)


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError as error:
        log.debug("%s has no time: %s", path, error)
        return 0


@lru_cache(maxsize=32)
def _outline(path: str, modified: float) -> dict[str, tuple[str, str | None]]:
    """The time and session id of each record, by uuid."""
    try:
        return {r.uuid: (r.timestamp or "~", r.session_id) for _, r in read_records(path, {}) if r.uuid}
    except UNREADABLE as error:
        log.debug("%s not read: %s", path, error)
        return {}


def _author_rank(session: str, outline: dict[str, tuple[str, str | None]], shared: set[str]) -> tuple[bool, str, str]:
    """Sort key for files that share records. The lowest wrote them: they name it, or its own begin sooner."""
    foreign = all(outline[uuid][1] != session for uuid in shared)
    return foreign, min((time for uuid, (time, _) in outline.items() if uuid not in shared), default=""), session

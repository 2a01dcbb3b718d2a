"""Finds the event logs, and reads what lies beside them."""

import logging
import os
import re
from itertools import islice
from pathlib import Path

from cca_site.sources.base import Candidate, Search
from cca_site.sources.sqlite import columns, read_only
from cca_site.support import files, jsonl
from cca_site.support.errors import CcaError, describe
from cca_site.support.loose import Json, as_dict, as_text, dig

log = logging.getLogger(__name__)


LOG = "events.jsonl"
_WORKSPACE = "workspace.yaml"
_UUID = re.compile(r"[0-9a-f-]{36}")
_TRUSTED = re.compile(r"Folder (.+) has been added to trusted folders")
_FOLDER_WITHIN = 10  # records that are searched for the folder


def discover(root: Path, search: Search) -> list[Candidate]:
    """List the sessions under `root`.

    A session is `session-state/<id>/events.jsonl`; before that, it was `session-state/<id>.jsonl`.
    """
    root = files.narrow(root, ".copilot/session-state", "session-state")
    root = root.parent if root.name == LOG else root
    single = root.is_file() or (root / LOG).is_file()
    store = (root.parent if single else root).parent / "session-store.db"
    rows = _usage_rows(store, search)
    found = []
    for path in [str(root)] if single else [entry.path for entry in files.entries(root)]:
        flat = path.endswith(".jsonl")
        name, transcript = os.path.basename(path).removesuffix(".jsonl"), path if flat else os.path.join(path, LOG)
        if not os.path.isfile(transcript):
            continue
        if single and not _UUID.fullmatch(name):  # a copy, under any name
            _, first = next(jsonl.records(transcript, {}, jsonl.decode_object), (0, {}))
            name = as_text(dig(first, "data", "sessionId")) or name
        if name in search.claimed:
            continue
        stats = [
            os.stat(file)
            for file in (transcript, os.path.join(path, _WORKSPACE))
            if file is transcript or os.path.isfile(file)
        ]
        requests = -1 if rows is None else rows.get(name, 0)
        stamp = f"{files.stamp(*stats)};{requests}"
        search.claimed.add(name)
        found.append(Candidate(name, transcript, stamp, stats[0].st_size, extra=str(store) if requests else None))
    return found


def place(candidate: Candidate) -> list[str]:
    """The folder that the first records name, or else the one in `workspace.yaml`."""
    for _, record in islice(jsonl.records(candidate.path, {}, jsonl.decode_object), _FOLDER_WITHIN):
        if cwd := folder_in(record):
            return [cwd]
    return [cwd] if (cwd := as_text(workspace(candidate.path).get("cwd"))) else []


def later_folders(candidate: Candidate) -> list[str]:
    """The folders that a prompt was typed in, after a move with `/cwd` or a resume."""
    records = jsonl.lines_with(candidate.path, '"type"')
    lines = (line for line in records if b'"session.' in line or b'"user.message"' in line)
    folders, cwd = [], ""
    for _, record in jsonl.parse_lines(lines, {}, jsonl.decode_object):
        data = as_dict(record.get("data"))
        match record.get("type"):
            case "session.context_changed":
                cwd = as_text(data.get("cwd")) or cwd
            case "session.resume":
                cwd = folder_in(record) or cwd
            case "user.message" if not record.get("agentId") and is_typed(data):
                folders.append(cwd)
    return list(dict.fromkeys(filter(None, folders)))


def is_typed(message: Json) -> bool:
    """Whether a message in the user's role came from the user."""
    return not message.get("isAutopilotContinuation") and as_text(message.get("source")) in ("", "user")


def folder_in(record: Json) -> str | None:
    """The working folder that a record names. Early versions only name it when it is first trusted."""
    data = as_dict(record.get("data"))
    if data.get("infoType") == "folder_trust" and (trusted := _TRUSTED.match(as_text(data.get("message")))):
        return trusted[1]
    return as_text(as_dict(data.get("context")).get("cwd")) or None


def workspace(transcript: str) -> Json:
    """The session's name and folder; nothing if the file is missing or damaged."""
    file = os.path.join(os.path.dirname(transcript), _WORKSPACE)
    if not os.path.isfile(file):
        return {}
    import yaml

    try:
        return as_dict(yaml.load(Path(file).read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except (OSError, yaml.YAMLError) as error:
        log.debug("%s not read: %s", file, error)
        return {}


def _usage_rows(store: Path, search: Search) -> dict[str, int] | None:
    """How many requests of each session the store holds; None if it cannot be read."""
    if store.is_file():
        try:
            with read_only(store) as database:
                if "session_id" in columns(database, "assistant_usage_events"):
                    return dict(database.execute("SELECT session_id, count(*) FROM assistant_usage_events GROUP BY 1"))
        except (CcaError, OSError) as error:
            search.failures.append(describe(error))
            return None
    return {}

"""The command line's store: one database for each session, with a list of hashes and a message under each."""

import logging
import re
from collections import Counter
from pathlib import Path
from typing import Any

from cca_site.model import Session
from cca_site.sources.base import Candidate
from cca_site.sources.cursor import blobs, files, folders, transcript
from cca_site.sources.cursor.messages import Messages, adopt
from cca_site.sources.sqlite import read_only
from cca_site.support import times
from cca_site.support.errors import CcaError
from cca_site.support.jsonl import note
from cca_site.support.loose import as_dict, as_text, dig, unwrap

log = logging.getLogger(__name__)


def read(candidate: Candidate) -> Session | None:
    """Read a store with its subagents; None for a subagent's own store. A damaged one falls back on its transcript."""
    path = Path(candidate.path).absolute()
    session, meta = _thread(path)
    if _sibling(path, as_text(dig(meta, "subagentInfo", "parentAgentId"))):
        return None
    if session.is_blank:
        copies = (copy for home in path.parents[2:4] for copy in files.transcripts(home) if copy.id == session.id)
        return next((transcript.read(Path(copy.path)) for copy in copies), None) if session.problems else None
    session.cwd = folders.of_session(path, session)
    threads = {session.id: session}
    queue = [session]
    for parent in queue:
        for call in parent.events:
            if call.agent and call.agent not in threads:
                if agent := _subagent(path, call.agent):
                    adopt(agent, parent, call)
                    threads[agent.id] = agent
                    queue.append(agent)
                else:
                    call.agent = None
                    note(session.problems, "missing subagents")
    session.subagents = queue[1:]
    return session


def _sibling(path: Path, name: str) -> Path | None:
    other = path.parent.parent / name / path.name
    return other if re.fullmatch(r"[\w-]{1,100}", name) and other != path and other.is_file() else None


def _subagent(path: Path, name: str) -> Session | None:
    file = _sibling(path, name)
    try:
        return _thread(file)[0] if file else None
    except (CcaError, OSError) as error:
        log.debug("subagent %s not read: %s", file, error)
        return None


def _thread(path: Path) -> tuple[Session, dict[str, Any]]:
    session = Session(source="cursor", id=path.parent.name)
    messages = Messages(session, has_results=True)
    with read_only(path) as db:

        def fetch(name: str) -> bytes | None:
            row = db.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (name,)).fetchone()
            return row[0] if row else None

        row = db.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
        try:
            meta = as_dict(unwrap(bytes.fromhex(as_text(row[0] if row else ""))))
        except ValueError as error:
            raise CcaError(f"{path}: its meta row is not hexadecimal JSON") from error
        messages.thread.in_mode(as_text(meta.get("mode")))
        root = as_text(meta.get("latestRootBlobId"))
        state = fetch(root)
        if root and state is None:
            note(session.problems, "missing or unreadable messages")
        counts: Counter[str] = Counter()
        for value in blobs.conversation(state or b"", fetch):
            message = as_dict(unwrap(value))
            if not message:
                note(session.problems, "missing or unreadable messages")
                continue
            # Summarising reorders the opening context and adds a summary, so each kind is numbered on its own.
            kind = as_text(message.get("role"))
            if dig(message, "providerOptions", "cursor", "isSummary"):
                kind = "summary"
            elif kind == "user" and b"<user_query>" in (value or b""):
                kind = "query"
            counts[kind] += 1
            messages.add(f"{kind}{counts[kind]}", message)
    name, model = as_text(meta.get("name")), as_text(meta.get("lastUsedModel"))
    session.title = name if name not in ("", "New Agent") else None
    session.started = times.checked(meta.get("createdAt"))
    session.models = session.models or ([model] if model else [])
    return messages.thread.finish(), meta

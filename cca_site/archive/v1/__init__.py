"""Reads exports of the original TypeScript tool, and Markdown that is no export at all. It never writes them."""

import logging
import os
import re
from pathlib import Path

from cca_site.archive import paths
from cca_site.archive.v1 import data, text
from cca_site.archive.v1.events import is_typed, read_events
from cca_site.model import Event, Session
from cca_site.model.urls import slug
from cca_site.support import times
from cca_site.support.errors import CcaError
from cca_site.support.files import entries
from cca_site.support.jsonl import note
from cca_site.support.loose import as_text, first_text

log = logging.getLogger(__name__)


_STAMPED = re.compile(r"(?:\d{4}(?:-\d\d){5})?-(.+)")
_TAGS = {"oc": "opencode", "cu": "cursor", "cp": "copilot"}
_TITLE = re.compile(r"^# +(\S.*)", re.MULTILINE)


def load(path: Path, name: str | None = None) -> Session:
    """The session in a file, with its subagents. `name`, its path in the archive, identifies a file with no id."""
    export = text.read(path)
    facts = export.data or text.sidecar(path.with_suffix(".json"))
    front = export.front
    # Another agent's own id is in `sessionId`. Claude's may name the session that this one resumed.
    session_id = first_text(facts, *(("sessionId", "uuid") if "source" in facts else ("uuid", "sessionId")))
    session_id = session_id or front.get("uuid", "")
    if not session_id and not export.has_blocks:
        return _document(path, export, slug(name or path.name))
    source = first_text(facts, "source") or front.get("source") or _TAGS.get(_short_id(path)[:2], "claude")
    session = _thread(export, source, session_id or slug(name or path.name))
    data.describe(session, facts)
    read_events(session, export, facts)
    if _is_untitled(session, as_text(facts.get("title"))):
        session.title = None
    if session.id.startswith("agent-") and "source" not in facts:  # older releases keep a subagent among the sessions
        session.parent = as_text(facts.get("sessionId")) or None
        session.stand_alone()
    if session.branch == "unknown":
        session.branch = None
    if path.parent.name == re.sub("[^A-Za-z0-9_]+", "-", session.branch or "unknown"):
        session.user = path.parent.parent.name or None
    _add_subagents(session, path)
    data.add_subagent_usage(session, facts)
    if not session.requests:
        session.unrecorded.append("usage")
    return session


def _is_untitled(session: Session, title: str) -> bool:
    """Whether the export's title is no real one.

    Without a title, the original tool takes the first text in the user's name, even if nobody typed it.
    """
    skill = next((event.text for event in session.events if event.kind == "skill"), None)
    return not is_typed(title) or title.strip() == skill


def _short_id(path: Path) -> str:
    stamped = _STAMPED.fullmatch(path.stem)
    return stamped[1] if stamped else ""


def _thread(export: text.Export, source: str, thread_id: str) -> Session:
    front = export.front
    started, ended = (times.parse(re.sub(" (?=[+-])", "", front.get(name, ""))) for name in ("started", "ended"))
    branch = front.get("branch") or None
    return Session(source=source, id=thread_id, branch=branch, started=started, ended=ended)


def _document(path: Path, export: text.Export, session_id: str) -> Session:
    """A Markdown file that is no export, as a session with one reply."""
    session = _thread(export, "markdown", session_id)
    heading = _TITLE.search(export.body)
    session.title = export.front.get("title", "").strip("\"'") or (heading[1].strip() if heading else path.stem)
    session.events = [Event("reply", key="0", text=export.body.strip())]
    session.unrecorded = ["usage", "tools", "prompts"]
    return session


def _markdown_files(folder: str, depth: int) -> list[Path]:
    found = []
    for entry in [] if os.path.islink(folder) else entries(folder):
        if entry.name.endswith(".md") and entry.is_file(follow_symlinks=False):
            found.append(Path(entry.path))
        elif depth and entry.is_dir(follow_symlinks=False):
            found += _markdown_files(entry.path, depth - 1)
    return found


def _add_subagents(session: Session, path: Path) -> None:
    stem = str(path.with_suffix(""))
    agents: dict[str, Session] = {}
    for file in _markdown_files(f"{stem}-subagents", 0) + _markdown_files(f"{stem}-workflows", 1):
        try:
            export = text.read(file)
        except (CcaError, OSError) as error:
            log.debug("subagent %s not read: %s", file, error)
            note(session.problems, "unreadable subagent files")
            continue
        agent = _thread(export, session.source, paths.version_1_agent(file.name))
        agent.role = "subagent" if file.parent.name.endswith("-subagents") else "workflow"
        agent.parent, agent.cwd, agent.branch, agent.unrecorded = session.id, session.cwd, session.branch, ["usage"]
        read_events(agent, export, {})
        if agent.id != session.id:
            agents[agent.id] = agent
    session.subagents = list(agents.values())
    _link(session, agents)


def _link(session: Session, agents: dict[str, Session]) -> None:
    """Tie each subagent to the first call that names it."""
    for thread in session.threads:
        for call in thread.events:
            agent = agents.get(call.agent or "")
            if agent is None or _descends(thread, agent, agents):
                call.agent = None
            elif agent.spawn is None:
                fields = call.fields or {}
                agent.parent, agent.spawn = thread.id, call.key
                agent.role = as_text(fields.get("subagent_type")) or agent.role
                agent.title = as_text(fields.get("description")) or None


def _descends(thread: Session, ancestor: Session, agents: dict[str, Session]) -> bool:
    while thread is not ancestor and thread.spawn and thread.parent in agents:
        thread = agents[thread.parent]
    return thread is ancestor

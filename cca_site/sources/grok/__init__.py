"""Grok Build: a folder for each session or subagent, with a transcript, a summary and the usage of each turn."""

import os
from collections.abc import Iterable
from pathlib import Path

from cca_site.model import Event, Session
from cca_site.sources.base import Candidate, Search
from cca_site.support.project import Project


def locate() -> list[Path]:
    return [Path(os.environ.get("GROK_HOME") or Path.home() / ".grok").expanduser() / "sessions"]


def discover(root: Path, search: Search) -> Iterable[Candidate]:
    from cca_site.sources.grok.discovery import find_sessions

    return find_sessions(root, search)


def place(candidate: Candidate, project: Project | None) -> list[str]:
    """The folders that a session ran in.

    A session in one of the client's own worktrees also belongs to the folder that it was made from.
    """
    return list(candidate.extra.places)


def read(candidate: Candidate) -> Session | None:
    from cca_site.sources.grok.session import read_session

    return read_session(candidate)


def record(candidate: Candidate, agent: str | None, event: Event) -> object:
    from cca_site.sources.grok.discovery import TRANSCRIPT
    from cca_site.support.jsonl import record_at
    from cca_site.support.loose import as_text, dig

    folder = candidate.extra.folders.get(agent or candidate.id)
    found = folder and record_at([os.path.join(folder, TRANSCRIPT)], event.line)
    update = dig(found, "params", "update")
    is_chunk = as_text(dig(update, "sessionUpdate")).endswith("_chunk")
    if is_chunk and event.text not in as_text(dig(update, "content", "text")):
        return None  # the first of several, and redaction would not know the start of a secret
    return found

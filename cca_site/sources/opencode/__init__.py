"""OpenCode: one SQLite database for all projects, and the JSON files that came before it."""

import os
from collections.abc import Iterable
from pathlib import Path

from cca_site.model import Event, Session
from cca_site.sources.base import Candidate, Search
from cca_site.support.project import Project


def locate() -> list[Path]:
    """The client's data folder, after any database that OPENCODE_DB names. The client follows XDG on every system."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode")
    chosen = os.environ.get("OPENCODE_DB")
    return [data / chosen, data] if chosen and chosen != ":memory:" else [data]


def discover(root: Path, search: Search) -> Iterable[Candidate]:
    from cca_site.sources.opencode import store

    return store.discover(root, search)


def place(candidate: Candidate, project: Project | None) -> list[str]:
    return []


def read(candidate: Candidate) -> Session | None:
    from cca_site.sources.opencode import reader

    return reader.read(candidate)


def record(candidate: Candidate, agent: str | None, event: Event) -> object:
    """The part that the event is named after, or else its message with all the parts."""
    from cca_site.sources.opencode import store
    from cca_site.sources.thread import keys_of

    threads = (stored for stored in store.load(candidate, {}) if stored.info.get("id") == (agent or candidate.id))
    for message in (message for stored in threads for message in stored.messages):
        if event.key in keys_of(message.id):
            return message.data | {"parts": [part for _, part in message.parts]}
        for name, part in message.parts:
            if event.key in keys_of(name):
                return part
    return None

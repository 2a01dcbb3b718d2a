"""A session's files as bytes, whether they come from the local archive or from the team's."""

import logging
import re

from cca_site.archive import paths, store
from cca_site.archive.codec import reader
from cca_site.archive.codec.reader import Document
from cca_site.archive.store import Archive
from cca_site.model import Header, Session
from cca_site.model.markers import REDACTED_BYTES
from cca_site.sources.registry import AGENTS
from cca_site.support.errors import CcaError

log = logging.getLogger(__name__)


Copy = dict[str, bytes]  # by name: MAIN, and each subagent's file name
MAIN = ""
AGENT_FILE = re.compile(r"agent-[\w.+-]{1,80}\.md")


def places(header: Header) -> list[str]:
    """The path for a session, and another in case that is taken. A path from another machine is never used."""
    tag = AGENTS[header.source].tag if header.source in AGENTS else "xx"
    shorts = (paths.short_id(tag, header.id, clash=clash) for clash in (False, True))
    return [paths.session_path(header, short, by_project=False) for short in shorts]


def at(path: str, copy: Copy) -> dict[str, bytes]:
    """The files by path, given that of the session's own. It comes last, since it sums the others."""
    folder = paths.subagent_folder(path)
    return {f"{folder}/{name}": data for name, data in copy.items() if name != MAIN} | {path: copy[MAIN]}


def read(archive: Archive, path: str) -> Copy:
    """The files of the session at `path`."""
    names = {file: file.rpartition("/")[2] for file in archive.subagent_files(path)} | {path: MAIN}
    return {name: archive.read(file) for file, name in names.items() if name == MAIN or AGENT_FILE.fullmatch(name)}


def session(copy: Copy) -> Session:
    """The session with its subagents, without those that cannot be read."""
    agents: list[Document] = []
    for name in copy.keys() - {MAIN}:
        try:
            agents += filter(None, [reader.parse(copy[name])])
        except CcaError as error:
            log.debug("subagent %s not read: %s", name, error)
    main = reader.parse(copy[MAIN])
    assert main is not None
    main.thread.subagents = store.in_order(agents)
    return main.thread


def render(session: Session) -> Copy:
    """A session's files as an export would write them."""
    return {path.partition("/")[2]: data for path, data in store.render(session, "session.md").items()}


def has_lost_text(before: Copy, after: Copy) -> bool:
    """Whether a file has gone, or has been redacted further."""
    return any(
        name not in after or after[name].count(REDACTED_BYTES) > data.count(REDACTED_BYTES)
        for name, data in before.items()
    )

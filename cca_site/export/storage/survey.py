"""Compares an archive's folder with the ledger: what has been edited, moved, added, taken away or put back."""

import logging

from msgspec import Struct

from cca_site.archive import paths
from cca_site.archive.store import Archive, Stored, session_of, unique
from cca_site.export.storage.ledger import UNREAD, ExportLedger, LedgerEntry, file_name
from cca_site.export.storage.state import State
from cca_site.model import Identity
from cca_site.support.errors import CcaError

log = logging.getLogger(__name__)


class Survey(Struct):
    """How the folder differs from what the ledger expected."""

    touched: set[Identity] = set()  # sessions whose files have changed, or are new to us
    absent: set[Identity] = set()  # sessions that have no file here, for whatever reason
    missing: set[Identity] = set()  # sessions and subagents that have been set aside just now


def survey(
    archive: Archive, backup: Archive | None, listing: list[Stored], ledger: ExportLedger, state: State
) -> Survey:
    """Bring the ledger's paths up to date, and the state's list of what is set aside."""
    result = Survey()
    for identity, stored in _locate(archive, listing, ledger).items():
        entry = ledger.entries[identity]
        if stored is None:
            result.absent.add(identity)
            if entry.files and identity not in state.forgotten:
                result.missing.add(identity)
            entry.files = ""
        elif stored.stamp != entry.files:
            result.touched.add(identity)
            result.missing |= _missing_subagents(identity, stored, entry, backup, state)
            _take_back(identity, stored, entry, state)
            entry.files = UNREAD
    for _, id in result.missing - state.aside:
        log.info("%s is set aside: its file has gone from the archive", id)
    state.aside |= result.missing
    return result


def _locate(archive: Archive, listing: list[Stored], ledger: ExportLedger) -> dict[Identity, Stored | None]:
    """Each session's files. A file that the ledger does not know is new, or was moved."""
    unknown = {stored.path: stored for stored in listing}
    found = {identity: unknown.pop(entry.path, None) for identity, entry in ledger.entries.items() if entry.path}
    for summary in unique(archive.index(listing)) if unknown else ():
        identity = summary.identity
        if summary.path in unknown and not summary.foreign and found.get(identity) is None:
            entry = ledger.entries.setdefault(identity, LedgerEntry())
            entry.path, entry.files = summary.path, entry.files and UNREAD
            found[identity] = unknown[summary.path]
    return found


def _missing_subagents(
    identity: Identity, stored: Stored, entry: LedgerEntry, backup: Archive | None, state: State
) -> set[Identity]:
    names = entry.subagents.difference(map(file_name, stored.files))
    entry.digests = {name: digest for name, digest in entry.digests.items() if name not in names}
    if not entry.files:  # the whole folder was wiped, or the session is back from being set aside
        return set()
    folder = paths.subagent_folder(state.paths.get(identity, stored.path))
    agents = {(identity[0], f"{identity[1]}/{_agent_id(backup, f'{folder}/{name}')}") for name in names}
    return agents - state.forgotten


def _agent_id(backup: Archive | None, file: str) -> str:
    """The id of the subagent in a file of the backup; if that cannot be read, an id that gives the same file name."""
    if backup is not None:
        try:
            return backup.summary(file).id
        except CcaError as error:
            log.debug("%s", error)
    return file_name(file).removeprefix("agent-").removesuffix(".md")


def _take_back(identity: Identity, stored: Stored, entry: LedgerEntry, state: State) -> None:
    """End the setting aside of what was put back here. A file that another worktree has had all along does not."""
    appeared = set(map(file_name, stored.files)) - entry.digests.keys()
    for item in [item for item in state.aside if session_of(item) == identity]:
        agent = item[1].partition("/")[2]
        is_back = paths.subagent_name(agent) in appeared if agent else not entry.files
        if is_back:
            log.info("%s is back in the archive", item[1])
            state.aside.remove(item)
            entry.backup = ""  # the backup may have gone on meanwhile

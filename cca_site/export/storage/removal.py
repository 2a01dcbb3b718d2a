"""Deletes the files of what is forgotten or set aside."""

from collections.abc import Iterator
from contextlib import suppress

from cca_site.archive import paths
from cca_site.archive.store import Archive, Stored, session_of, subagent_names
from cca_site.export.storage.ledger import digest, file_name
from cca_site.model import Identity, Summary


def purge(archive: Archive, identities: set[Identity], known: dict[Identity, str]) -> None:
    """Delete every file that holds one of these sessions or subagents.

    `known` gives sessions' paths, since a damaged file is in no index and a missing one may have left its subagents.
    """
    listing, sessions = archive.listing(), set(map(session_of, identities))
    files = {stored.path: stored.files for stored in listing}
    rows = archive.index(listing)
    indexed = [(row.identity, row.path or "") for row in rows]
    for identity, path in [*indexed, *known.items()]:
        if identity in identities:
            archive.remove([*archive.subagent_files(path), paths.sidecar_path(path), *files.get(path, ())])
        elif identity in sessions:
            archive.remove(f"{paths.subagent_folder(path)}/{name}" for name in subagent_names(identity, identities))
    archive.remove(file for identity, file in _version_1_subagents(rows, listing) if identity in identities)


def left_behind(
    archive: Archive, listing: list[Stored], forgotten: set[Identity], known: dict[Identity, str]
) -> set[Identity]:
    """What is forgotten and yet has a file, which a checkout, another worktree or an older cca has put there."""
    found = forgotten & known.keys()
    for identity in forgotten:
        path, agent = known.get(session_of(identity)), identity[1].partition("/")[2]
        if agent and path and (archive.root / paths.subagent_path(path, agent)).exists():
            found.add(identity)
    if forgotten and {stored.path for stored in listing}.difference(known.values()):  # such as version 1 exports
        rows = archive.index(listing)
        found |= forgotten.intersection(row.identity for row in rows)
        found |= forgotten.intersection(identity for identity, _ in _version_1_subagents(rows, listing))
    return found


def _version_1_subagents(rows: list[Summary], listing: list[Stored]) -> Iterator[tuple[Identity, str]]:
    """Each file of a subagent that version 1 exported, with an identity whose forgetting takes it."""
    exports = {row.path: row for row in rows if row.foreign}
    for stored in listing:
        row = exports.get(stored.path)
        if row is None:
            continue
        for file in stored.files:
            if row.parent:  # older releases keep a subagent among the sessions
                yield (row.source, row.parent), file
                yield (row.source, f"{row.parent}/{row.id.removeprefix('agent-')}"), file
            elif file != stored.path and file.endswith(".md"):
                agent = paths.version_1_agent(file.rpartition("/")[2])
                yield (row.source, f"{row.id}/{agent}"), file


def clear_away(archive: Archive, path: str, digests: dict[str, bytes]) -> bool:
    """Delete those of a session's files that are as we wrote them, and so in the backup. Says whether any were."""
    files = [*archive.subagent_files(path), paths.sidecar_path(path), path]
    present = (file for file in files if (archive.root / file).is_file())
    unchanged = [file for file in present if digest(archive.read(file)) == digests.get(file_name(file))]
    for file in unchanged:
        (archive.root / file).unlink()
    with suppress(OSError):  # it is absent or not empty. The folders above stay, for whoever puts the file back
        (archive.root / paths.subagent_folder(path)).rmdir()
    return bool(unchanged)

"""Deletes the files of what is forgotten or set aside."""

from contextlib import suppress

from cca_site.archive import paths
from cca_site.archive.store import Archive, Stored, session_of, subagent_names
from cca_site.export.storage.ledger import digest, file_name
from cca_site.model import Identity


def purge(archive: Archive, identities: set[Identity], known: dict[Identity, str]) -> None:
    """Delete every file that holds one of these sessions or subagents.

    `known` gives sessions' paths, since a damaged file is in no index and a missing one may have left its subagents.
    """
    listing, sessions = archive.listing(), set(map(session_of, identities))
    files = {stored.path: stored.files for stored in listing}
    indexed = [(row.identity, row.path or "") for row in archive.index(listing)]
    for identity, path in [*indexed, *known.items()]:
        if identity in identities:
            archive.remove([*archive.subagent_files(path), paths.sidecar_path(path), *files.get(path, ())])
        elif identity in sessions:
            archive.remove(f"{paths.subagent_folder(path)}/{name}" for name in subagent_names(identity, identities))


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
        found |= forgotten.intersection(row.identity for row in archive.index(listing))
    return found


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

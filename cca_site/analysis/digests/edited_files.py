"""The repositories' files that sessions edited, each with the sessions that did."""

from msgspec import Struct

from cca_site.analysis.digests.digest import BranchDigest, FileDigest, SiteSession


class EditedFile(Struct, gc=False):
    """One file, with every session's changes to it."""

    project: str | None
    path: str  # from the top of the repository
    changes: list[
        tuple[SiteSession, BranchDigest, FileDigest]
    ] = []  # in the sessions' order; one for each branch of each
    sessions: list[SiteSession] = []  # each session once
    added: int = 0
    removed: int = 0


def gather(sessions: list[SiteSession]) -> list[EditedFile]:
    """List the files that the sessions edited. The file with the most sessions is first."""
    files: dict[tuple[str, str], EditedFile] = {}
    for session in sessions:
        project = session.summary.project
        for work in session.digest.works:
            for change in work.files:
                key = (project or "", change.path)
                file = files.get(key) or files.setdefault(key, EditedFile(project, change.path))
                file.changes.append((session, work, change))
                file.added += change.added
                file.removed += change.removed
                if not file.sessions or file.sessions[-1] is not session:
                    file.sessions.append(session)
    return sorted(
        files.values(),
        key=lambda file: (-len(file.sessions), -file.added - file.removed, file.path, file.project or ""),
    )

"""The page of one edited file."""

from functools import partial

from msgspec import Struct

from cca_site.analysis.digests import edited_files
from cca_site.analysis.digests.digest import BranchDigest, FileDigest, SiteSession
from cca_site.analysis.digests.edited_files import EditedFile
from cca_site.model import urls
from cca_site.site import reviews
from cca_site.site.context import Contents, FolderPage
from cca_site.site.views import common

TITLE_LENGTH = 50


class EditRow(Struct, kw_only=True, gc=False):
    """What one session did to the file on one branch."""

    title: str
    url: str  # of its first edit
    branch: str | None
    user: str | None
    time: int | None
    added: int
    removed: int


class FileView(Struct, kw_only=True):
    """What cca/file.html shows."""

    path: str
    project: str | None
    sessions: int
    added: int
    removed: int
    edits: list[EditRow]  # newest first
    blame: "BlameData | None"


class BlameData(Struct):
    """Where a file's lines are, with their reasons."""

    data_url: str
    stamp: str  # of the file and its sessions' figures; it is part of the page, so it holds no file's time
    branch: str | None
    shows_code: bool


def pages(contents: Contents) -> dict[str, FolderPage]:
    """A page for each edited file. A file's page is also at its former addresses, unless another file has those now."""
    by_url, former = {}, {}
    for file in gathered(contents):
        blame = blamed(file, contents)
        url = urls.file_url(file.project, file.path, contents.site.salt)
        by_url[url] = FolderPage(
            file.sessions, partial(view, file, blame), f"{blame.stamp} {blame.branch}" if blame else ""
        )
        for path in (path for _, _, change in file.changes for path in change.former_paths):
            former[urls.file_url(file.project, path, contents.site.salt)] = by_url[url]
    return former | by_url


def blamed(file: EditedFile, contents: Contents) -> BlameData | None:
    """Where to load a file's blame from; None unless the default branch of the site's repository has the file."""
    found = reviews.of(contents)
    changes = found.saved.changes if found.saved and file.sessions[0].identity in found.own else None
    if changes is None or file.path not in changes.files:
        return None
    summaries = [session.summary for named in under_all_names(file, contents) for session in named.sessions]
    facts = (f"{summary.id} {summary.user} {summary.ended} {summary.totals}" for summary in summaries)
    stamp = urls.slug(changes.files[file.path], found.stamp, *facts)
    name = urls.slug(urls.file_url(file.project, file.path, contents.site.salt))
    return BlameData(f"d/{name}.js", stamp, changes.default_name, found.shows_code)


def under_all_names(file: EditedFile, contents: Contents) -> list[EditedFile]:
    """A file that is blamed, and what sessions did to it before it was renamed."""
    if "files by path" not in contents.worked_out:
        contents.worked_out["files by path"] = {(other.project, other.path): other for other in gathered(contents)}
    by_path: dict[tuple[str | None, str], EditedFile] = contents.worked_out["files by path"]
    former = ((file.project, path) for path in reviews.of(contents).former_paths.get(file.path, ()))
    return [file, *(by_path[name] for name in former if name in by_path)]


def gathered(contents: Contents) -> list[EditedFile]:
    """The site's edited files, which are gathered once for all the pages that show them."""
    if "files" not in contents.worked_out:
        contents.worked_out["files"] = edited_files.gather(contents.sessions)
    files: list[EditedFile] = contents.worked_out["files"]
    return files


def view(file: EditedFile, blame: BlameData | None = None) -> FileView:
    """A file's totals, and what each session did to it."""
    return FileView(
        blame=blame,
        path=file.path,
        project=file.project,
        sessions=len(file.sessions),
        added=file.added,
        removed=file.removed,
        edits=[_edit(*change) for change in file.changes],
    )


def _edit(session: SiteSession, work: BranchDigest, change: FileDigest) -> EditRow:
    return EditRow(
        title=common.title(session.summary, TITLE_LENGTH),
        url=common.address(session, change.place),
        branch=work.branch,
        user=session.summary.user,
        time=work.time,
        added=change.added,
        removed=change.removed,
    )

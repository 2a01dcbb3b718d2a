"""What the first export sets up: the archive's folder, and an mkdocs.yml if there is none."""

import json
import logging
import re
from pathlib import Path

from cca_site.archive.store import LOCK, OWN, TOMBSTONES, Archive
from cca_site.support.errors import CcaError
from cca_site.support.files import PARTIAL, entries, write_atomic
from cca_site.support.text import short_path
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)


READ_ONLY = ".read-only"  # an archive that holds this file is never written to
PAGES = f"{OWN}/pages"  # an empty docs_dir, which MkDocs insists on
_EXPORT_NAME = re.compile(r"(^|/)(\d{4}-\d\d-\d\d|undated)[^/]*\.md$")
_TO_ADD = "plugins:\n  - cca\n\nIf it has no `plugins:` yet, list `- search` too, which is otherwise MkDocs' default."
_CONFIG = """\
site_name: {name}
docs_dir: {pages}
site_dir: {site}
use_directory_urls: false
theme:
  name: cca
plugins:
  - cca:
      archive: {archive}
      section: ""
"""


def check_folder(archive: Archive) -> None:
    """Refuse a folder that holds something other than an archive."""
    root = archive.root
    if root.exists() and not root.is_dir():
        raise CcaError(f"{short_path(root)} is a file. Name a folder for the archive: cca export FOLDER")
    if (root / READ_ONLY).exists():
        raise CcaError(f"{short_path(root)} holds a file named {READ_ONLY}. Name another folder: cca export FOLDER")
    for own in (OWN, LOCK, PAGES, TOMBSTONES):
        if (root / own).is_symlink():
            raise CcaError(f"{short_path(root / own)} is a link, and nothing is written through one")
    names = [entry.name for entry in entries(root)]
    foreign = OWN not in names and any(not name.startswith(".") for name in names)
    if foreign and not any(_is_export(archive, stored.path) for stored in archive.listing()):
        raise CcaError(
            f"{short_path(root)} already holds something else, so nothing was written. Name another folder with "
            "`cca export FOLDER`, or with `archive:` under `plugins: - cca:` in mkdocs.yml"
        )


def ignore_if_new(archive: Archive) -> None:
    """Give a new archive a .gitignore that ignores all of it, so that `git add -A` shares nothing."""
    names = [entry.name for entry in entries(archive.root)]
    if all(name.startswith(".") and name not in (OWN, ".git", ".gitignore") for name in names):
        archive.write(".gitignore", b"*\n")


def write_own_files(archive: Archive) -> None:
    """Write the archive's own files, and clear away what a killed writer left among them."""
    for folder in (OWN, PAGES, TOMBSTONES):
        archive.remove(
            f"{folder}/{file.name}" for file in entries(archive.root / folder) if file.name.endswith(PARTIAL)
        )
    for path, content in ((f"{OWN}/.gitignore", b"lock\n"), (f"{PAGES}/.keep", b"")):
        if not (archive.root / path).exists():
            archive.write(path, content)


def is_default(workspace: Workspace, archive: Path) -> bool:
    """Whether this is the workspace's own archive, or will be once `configure` has run."""
    return archive == workspace.archive or (workspace.config is None and workspace.root in archive.parents)


def configure(workspace: Workspace, archive: Path) -> str:
    """Write mkdocs.yml if there is none; an existing one is never edited. Returns what the user should do next."""
    if not is_default(workspace, archive):
        return ""
    if workspace.config is None and _is_on_a_branch(workspace):
        return "Another branch has an mkdocs.yml. None was written here, since it would block that branch's checkout."
    if workspace.config is None:
        write_config(workspace, archive)
        return f"Wrote {short_path(workspace.root / 'mkdocs.yml')}. Next: `cca serve` or `mkdocs serve`."
    if workspace.configured:
        return ""
    return f"To show the sessions in your site, add to {short_path(workspace.config)}:\n\n{_TO_ADD}"


def write_config(workspace: Workspace, archive: Path) -> None:
    """Write a new mkdocs.yml for the archive."""
    write_atomic(workspace.root / "mkdocs.yml", _config(workspace, archive).encode())


def _is_on_a_branch(workspace: Workspace) -> bool:
    """Whether the tip of a local or remote branch has an mkdocs.yml in this folder."""
    from cca_site.support import git  # an export with nothing to do starts no process

    tips = git.ask(workspace.root, "for-each-ref", "--format=%(objectname):./mkdocs.yml", "refs/heads", "refs/remotes")
    return (
        bool(tips)
        and b"blob" in git.run(workspace.root, "cat-file", "--batch-check", stdin=f"{tips}\n".encode()).split()
    )


def _is_export(archive: Archive, path: str) -> bool:
    """Whether a file is an exported session. A date in its name is not enough: meeting notes have one too."""
    try:
        return bool(_EXPORT_NAME.search(path)) and "prompts" not in archive.summary(path).unrecorded
    except CcaError as error:
        log.debug("%s is no export: %s", path, error)
        return False


def _config(workspace: Workspace, archive: Path) -> str:
    folder = archive.relative_to(workspace.root).as_posix()
    name = workspace.project.name if workspace.project else "Agent"
    site = "cca-site" if (workspace.root / "site").exists() or folder.split("/")[0] == "site" else "site"
    values = {"name": f"{name} sessions", "pages": f"{folder}/{PAGES}", "site": site, "archive": folder}
    return _CONFIG.format(**{key: json.dumps(value, ensure_ascii=False) for key, value in values.items()})

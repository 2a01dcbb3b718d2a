"""The git repository whose changes and files a site shows, and who may read its code."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct
from msgspec.structs import replace

from cca_site.model.urls import slug
from cca_site.support import git
from cca_site.support.cache import Cache
from cca_site.support.files import move, stamp
from cca_site.support.project import Project
from cca_site.workspace import Workspace

VISIBILITY = "CCA_REPOSITORY_VISIBILITY"  # a workflow sets it to what GitHub says: public, private or internal
STREAM = "code.fast-import"  # an archive may bring its repository along in this file, as the demo does


class Repository(Struct):
    """The repository that a site is built beside. It is sent to worker processes, so it must pickle."""

    workspace: Workspace  # which has a project
    project: str | None  # the name that its pages' addresses are made from; None for that of its sessions
    shows_code: bool  # the site's readers may see text that only git has

    @classmethod
    def find(cls, workspace: Workspace, *, is_private_site: bool) -> "Repository | None":
        """A workspace's repository, if it is at hand. A site is private if it is served locally, or encrypted."""
        stream = workspace.archive / STREAM
        if stream.is_file() and shutil.which("git"):  # whoever can read the archive can read this too
            return cls(replace(workspace, project=Project.find(_imported(stream))), None, shows_code=True)
        # A build of the sessions alone has its mkdocs.yml in a temporary folder.
        workspace = replace(workspace, project=workspace.project or Project.find(workspace.archive))
        if workspace.project is None or workspace.project.root == Path(os.path.realpath(workspace.archive)):
            return None  # a repository that is all archive has no code
        return cls(workspace, workspace.project_name, is_private_site or os.environ.get(VISIBILITY) == "public")

    @property
    def root(self) -> Path:
        return self.workspace.require_project().root

    def cache(self, name: str, stamp: str = "") -> Cache:
        """A named cache for what the site works out from git."""
        return Cache.of(self.workspace.archive, f"site-{name}", stamp)

    def refs(self) -> str:
        """Text that changes whenever a branch does."""
        return git.ask(self.root, "for-each-ref") or ""


def _imported(stream: Path) -> Path:
    """The repository in a stream for `git fast-import`. It is kept in the cache."""
    folder = Cache.of(stream.parent, "imported").directory()
    repository = folder / slug(stamp(stream.stat()))
    if not repository.is_dir():
        with TemporaryDirectory(dir=folder) as scratch:
            git.run(scratch, "init", "--quiet", "new")
            git.run(Path(scratch, "new"), "fast-import", "--quiet", stdin=stream.read_bytes())
            if not repository.is_dir():  # or another build has made it meanwhile
                move(Path(scratch, "new"), repository)
    return repository

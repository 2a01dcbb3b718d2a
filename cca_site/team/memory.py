"""What this machine last saw of the team's archive. Losing it costs time, and the order of rival edits."""

from pathlib import Path

from msgspec import Struct, field

from cca_site.model import Identity
from cca_site.support import dirs, saved
from cca_site.team.copies import Copy
from cca_site.team.mirror import BlobReader
from cca_site.workspace import Workspace


class Seen(Struct, array_like=True, gc=False):
    """A shared session as this machine last saw it."""

    ids: dict[str, str]  # of the shared files, by name; the local copy holds all that they do
    stamp: str = ""  # of the local files, if they had nothing to add


class Memory(Struct):
    """One project's record of its pushes and pulls."""

    seen: dict[Identity, Seen] = {}
    pushed: set[Identity] = set()  # from here
    applied_tombstones: set[Identity] = field(default_factory=set, name="buried")  # the name in saved files
    checked: dict[Identity, bytes] = {}  # a digest of all that was compared when a shared copy needed no correction
    told: set[str] = set()  # the namesakes and unshared removals that a push has mentioned
    workflow: bytes = b""  # as `cca init` left it here, until a push has taken it to the archive branch
    choice: str = ""  # the settings that say where sessions go, as a person here last agreed to them

    @classmethod
    def of(cls, workspace: Workspace) -> "Memory":
        """Load the project's memory; an empty one if there is none."""
        return saved.load(_file(workspace), cls) or saved.load(_old_file(workspace), cls) or cls()

    def save(self, workspace: Workspace) -> None:
        """Write the memory, and delete release 0.1's file."""
        saved.save(_file(workspace), self)
        if _old_file(workspace) != _file(workspace):
            _old_file(workspace).unlink(missing_ok=True)

    def agree(self, workspace: Workspace) -> None:
        """Note that a person here accepts where the settings send sessions."""
        self.choice = _choice(workspace)

    def has_agreed(self, workspace: Workspace) -> bool:
        """Whether sessions still go where a person agreed.

        mkdocs.yml comes with the branch that is checked out, which may be a stranger's.
        """
        return self.choice in ("", _choice(workspace))

    def base(self, identity: Identity, reader: BlobReader) -> Copy:
        """The shared copy as it was last seen, as far as the mirror still has it."""
        ids = self.seen[identity].ids if identity in self.seen else {}
        return {name: data for name, blob in ids.items() if (data := reader.get(blob)) is not None}


def _choice(workspace: Workspace) -> str:
    team = workspace.settings.team
    return repr(team and (team.remote, team.branch, team.public_remote, team.private_remote))


def _file(workspace: Workspace) -> Path:
    return dirs.data_dir("team") / workspace.key


def _old_file(workspace: Workspace) -> Path:
    """Where release 0.1 kept the memory: under the repository's path."""
    return dirs.data_dir("team") / dirs.name_for(workspace.project.git_dir if workspace.project else workspace.root)

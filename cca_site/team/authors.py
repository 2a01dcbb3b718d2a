"""Records who has shared which sessions. Two people may have one `user` name, so this goes by git's e-mail address."""

from msgspec import Struct

from cca_site.archive.store import OWN
from cca_site.model import Identity
from cca_site.model.urls import slug
from cca_site.support import git
from cca_site.workspace import Workspace

FOLDER = f"{OWN}/authors/"  # of the archive branch; each person writes only their own file


def own_file(workspace: Workspace) -> str:
    """The path of this person's file on the archive branch. Its name is a hash of their address."""
    address = (git.ask(workspace.root, "var", "GIT_AUTHOR_IDENT") or "").partition("<")[2].partition(">")[0]
    return FOLDER + slug(address.lower())


class Authors(Struct):
    """The authors' files of one commit."""

    keys: dict[str, set[str]] = {}  # of the sessions, by their author's file

    def add(self, file: str, data: bytes) -> None:
        """Read one author's file."""
        self.keys[file] = set(data.decode(errors="replace").split())

    def others(self, identity: Identity, own: str) -> list[str]:
        """The files of those who have shared a session, unless this person is among them."""
        key = slug(*identity)
        files = [file for file, keys in self.keys.items() if key in keys]
        return [] if own in files else files

    def extended(self, own: str, identities: set[Identity]) -> dict[str, bytes]:
        """This person's file, if it lacks any of these sessions."""
        before = self.keys.get(own, set())
        keys = before | {slug(*identity) for identity in identities}
        return {} if keys == before else {own: "".join(f"{key}\n" for key in sorted(keys)).encode()}

"""Where a workflow installs cca from. It is never a bare name: cca is not on PyPI, and a stranger could take that."""

import logging
import re

from cca_site.support import git, installation
from cca_site.support.errors import CcaError, UsageError
from cca_site.support.installation import InstallOrigin
from cca_site.team import remotes

log = logging.getLogger(__name__)


def checked(source: str) -> str:
    """Return `source` if a workflow can safely install from it; else raise UsageError."""
    if (
        not re.fullmatch(r"((git\+)?https://|\./)[\w./@:#=&+%~-]*", source)
        or remotes.without_credentials(source) != source
    ):
        raise UsageError(
            "--install-from takes git+https://HOST/REPOSITORY@COMMIT, the https:// address of a wheel, or a ./path in "
            "this repository, with no credentials in it"
        )
    return source


def installed() -> str | None:
    """What pip would install this very copy from, if a workflow can reach that."""
    try:
        return pinned(installation.find()[0])
    except CcaError as error:
        log.debug("how cca was installed is unknown: %s", error)
        return None


def pinned(origin: InstallOrigin) -> str | None:
    """An address for pip that names this exact commit or wheel; None if there is no public one."""
    url, commit = origin.url, origin.vcs_info.commit_id if origin.vcs_info else None
    fragments = [f"subdirectory={origin.subdirectory}"] if origin.subdirectory else []
    if (folder := origin.path) and origin.archive_info is None:  # a clone: its remote, at a commit which that has
        if git.ask(folder, "rev-parse", "--show-prefix"):
            return None
        url = git.ask(folder, "remote", "get-url", "origin") or ""
        commit = commit or git.ask(folder, "rev-parse", "HEAD")
        if not commit or not git.ask(folder, "branch", "-r", "--contains", commit):
            return None
    address = remotes.web_address(url)
    if address is None or not address.startswith("https://"):
        return None
    if origin.archive_info and (digest := origin.archive_info.hashes.get("sha256")):
        fragments.insert(0, f"sha256={digest}")
    source = f"git+{address}@{commit}" if commit else address
    if fragments:
        source += "#" + "&".join(fragments)
    try:
        return checked(source)
    except UsageError as error:
        log.debug("a workflow cannot install from cca's origin: %s", error)
        return None

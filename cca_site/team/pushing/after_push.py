"""Lets git's pre-push hook share sessions only once the push has reached the team's remote.

Git has no hook after a push, and tells this one nothing of `--dry-run` or of a rejection. So the hook leaves a process
behind, which waits for git to end and then asks the remote what it has.
"""

import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from cca_site.support import dirs, git
from cca_site.support.files import text_or_empty
from cca_site.team import remotes, shared
from cca_site.team.branch_changes import Branch
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)


class RefUpdate(NamedTuple):
    """A line of the hook's input."""

    local_ref: str
    commit: str
    remote_ref: str
    remote_commit: str  # zeros for a new branch

    @property
    def branch(self) -> Branch:
        name, remote_name = (ref.removeprefix("refs/heads/") for ref in (self.local_ref, self.remote_ref))
        return Branch(name, self.commit, remote_name, self.remote_commit if self.remote_commit.strip("0") else None)


def parse(lines: str, current: str | None) -> list[RefUpdate]:
    """The branches in what git tells a pre-push hook. Tags and deletions are not among them."""
    updates = [
        RefUpdate(*words) for words in map(str.split, lines.splitlines()) if len(words) == len(RefUpdate._fields)
    ]
    if current:
        head = f"refs/heads/{current}"
        updates = [item._replace(local_ref=head) if item.local_ref in ("HEAD", "@") else item for item in updates]
    return [update for update in updates if update.local_ref.startswith("refs/heads/")]


def arrived(workspace: Workspace, updates: list[RefUpdate]) -> list[RefUpdate]:
    """Those that the team's remote has: the archive's, or `origin` if the archive has a repository of its own."""
    name = shared.team_of(workspace).remote
    remote = remotes.resolve(workspace.root, name if remotes.is_name(name) else "origin")
    listed = git.ask(workspace.root, "ls-remote", "--", remote.push, *(update.remote_ref for update in updates)) or ""
    tips = {tuple(line.split()) for line in listed.splitlines()}
    return [update for update in updates if (update.commit, update.remote_ref) in tips]


def start(workspace: Workspace, updates: list[RefUpdate]) -> None:
    """Run `cca push --after` in the background. What it has to say is kept for `last_messages`."""
    import psutil  # only the hook needs it

    pusher = next((parent for parent in psutil.Process().parents() if Path(parent.name()).stem == "git"), None)
    command = [
        sys.executable,
        "-P",
        "-m",
        "cca_site",
        "push",
        "--pre-push",
        "--after",
        str(pusher.pid if pusher else 0),
    ]
    with _messages_file(workspace).open("ab") as messages:
        job = subprocess.Popen(
            command,
            cwd=workspace.root,
            env=git.environment({"GIT_TERMINAL_PROMPT": "0"}),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            start_new_session=True,
        )
    assert job.stdin is not None
    with job.stdin:
        job.stdin.write(os.fsencode("".join(f"{' '.join(update)}\n" for update in updates)))


def wait_for(pid: int) -> None:
    """Wait until a process has ended. An id of 0 stands for none."""
    import psutil

    try:
        if pid:
            psutil.Process(pid).wait()
    except psutil.NoSuchProcess:
        log.debug("git has already ended")


def last_messages(workspace: Workspace) -> str:
    """What earlier pushes in the background had to say. Each message is returned once."""
    file = _messages_file(workspace)
    if text := text_or_empty(file).strip():
        file.write_bytes(b"")
    return text


def _messages_file(workspace: Workspace) -> Path:
    return dirs.data_dir("team") / f"{workspace.key}.log"

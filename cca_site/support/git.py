"""Runs git, with no shell."""

import logging
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from cca_site.support.errors import CcaError

# Inside a git hook these name the hook's repository, and would override the folder that we ask about.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")

log = logging.getLogger(__name__)


class GitError(CcaError):
    """Git failed; the message holds what it said."""

    returncode: int | None = None  # git's own, if it ran


def environment(env: Mapping[str, str] | None = None) -> dict[str, str]:
    """The environment to start git in."""
    return {name: value for name, value in os.environ.items() if name not in _INHERITED} | dict(env or {})


def run(folder: str | Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Run git in a folder, and return its output. Raises GitError if it fails."""
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], input=stdin, capture_output=True, env=environment(env))
    except FileNotFoundError as error:
        raise GitError("git is not installed, or not on PATH") from error
    if done.returncode:
        raise _failure(arguments[0], done.returncode, done.stderr)
    return done.stdout


def stream(folder: str | Path, *arguments: str, stdin: bytes, size: int) -> Iterator[bytes]:
    """As `run`, for output that may be too much to hold. It comes in blocks of `size` bytes; the last may be less."""
    from tempfile import TemporaryFile

    with TemporaryFile() as asked, TemporaryFile() as errors:  # a full pipe would stall git while its output waits
        asked.write(stdin)
        asked.seek(0)
        command = ["git", "-C", str(folder), *arguments]
        with subprocess.Popen(command, stdin=asked, stdout=subprocess.PIPE, stderr=errors, env=environment()) as job:
            assert job.stdout
            while block := job.stdout.read(size):
                yield block
        if job.returncode:
            errors.seek(0)
            raise _failure(arguments[0], job.returncode, errors.read())


def ask(folder: str | Path, *arguments: str) -> str | None:
    """Git's answer as text, or None if it has none."""
    try:
        return run(folder, *arguments).decode(errors="replace").strip() or None
    except GitError as error:
        log.debug("in %s: %s", folder, error)
        return None


def _failure(command: str, returncode: int, errors: bytes) -> GitError:
    failure = GitError(f"git {command} failed: {errors.decode(errors='replace').strip()}")
    failure.returncode = returncode
    return failure

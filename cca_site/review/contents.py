"""Reads files as they are in a commit."""

import subprocess
from collections.abc import Collection
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from cca_site.support import git


class FileReader(ExitStack):
    """Reads any number of files through one git process, which starts when it is needed. Use it in a `with` block."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root

    def read(self, commit: str, paths: Collection[str]) -> dict[str, str]:
        """The text of those of the paths that are files in a commit."""
        found = {path: self._blob(f"{commit}:{path}") for path in paths if path.isprintable()}
        return {path: data.decode(errors="replace") for path, data in found.items() if data is not None}

    def _blob(self, name: str) -> bytes | None:
        try:
            return self._ask(name)
        except (BrokenPipeError, EOFError) as error:
            *_, errors = self._pipes
            errors.seek(0)
            reason = errors.read().decode(errors="replace").strip()
            with suppress(BrokenPipeError):  # closing tries once more to send the request
                self.close()
            del self._pipes  # the next file gets a new process
            raise git.GitError(f"git could not read {name}: {reason}") from error

    def _ask(self, name: str) -> bytes | None:
        requests, replies, _ = self._pipes
        requests.write(f"{name}\n".encode())
        requests.flush()
        header = replies.readline()
        kind, _, size = header.rstrip().rpartition(b" ")
        length = int(size) + 1 if size.isdigit() else 0  # a line feed follows the content
        data = replies.read(length)
        if not header or len(data) < length:
            raise EOFError
        return data[:-1] if kind == b"blob" else None

    @cached_property
    def _pipes(self) -> tuple[IO[bytes], IO[bytes], IO[bytes]]:
        """Git's input, output and errors. The last is a file, which cannot fill up and stall it."""
        command = ["git", "-C", str(self._root), "cat-file", "--batch=%(objecttype) %(objectsize)"]
        pipe, errors = subprocess.PIPE, self.enter_context(TemporaryFile())  # noqa: SIM115
        job = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, env=git.environment())
        self.enter_context(job)
        assert job.stdin and job.stdout
        return job.stdin, job.stdout, errors

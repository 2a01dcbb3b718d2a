"""Reads files as they are in a commit."""

import logging
import subprocess
from collections.abc import Collection
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from cca_site.support import git

log = logging.getLogger(__name__)

_READ_TOGETHER = 40  # files; starting git takes far longer than reading one
_MOST_AHEAD = 2 << 20  # characters; past this, no further file is read ahead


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


class ReadAhead:
    """Reads files of one commit. They are asked for in the order of `paths`, so it reads a few at a time."""

    def __init__(self, root: Path, commit: str, paths: list[str]) -> None:
        self._root, self._commit, self._paths = root, commit, paths
        self._places = {path: place for place, path in enumerate(paths)}
        self._ahead: dict[str, str] = {}

    def read(self, path: str) -> str | None:
        """A file's text, or None if git cannot give it, as in a partial clone whose remote is out of reach."""
        ahead = self._ahead  # a server's other threads may replace it
        if path not in ahead:
            ahead = self._ahead = self._read_from(self._places[path])
        return ahead.get(path)

    def _read_from(self, start: int) -> dict[str, str]:
        texts: dict[str, str] = {}
        try:
            with FileReader(self._root) as reader:
                for path in self._paths[start : start + _READ_TOGETHER]:
                    texts |= reader.read(self._commit, [path])
                    if sum(map(len, texts.values())) > _MOST_AHEAD:
                        break
        except git.GitError as error:
            log.info("%s", error)
        return texts

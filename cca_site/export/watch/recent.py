"""What a watcher carries from one export to the next. It saves time, and never changes a result."""

from collections.abc import Collection

from cca_site.archive.codec.reader import Document
from cca_site.export.projects.finder import Found
from cca_site.model import Identity, Session

LARGE = 1 << 20  # bytes in the archive; a smaller session is parsed again in no time
MAX_SESSIONS = 2  # that are held in memory


class Recent:
    """The last few large sessions that were written, and the stamps that the histories last had."""

    def __init__(self) -> None:
        self._written: dict[str, tuple[dict[str, bytes], Session]] = {}  # by path, oldest first
        self._stamps: dict[str, list[tuple[Identity, list[str]]]] = {}  # by source

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Recent, ()  # a worker process starts with nothing

    def keep(self, path: str, files: dict[str, bytes], session: Session) -> None:
        """Remember the session that these files were written from."""
        self.drop(path)
        if sum(map(len, files.values())) >= LARGE:
            for thread in session.threads:
                thread.problems = {}  # they are never archived
            self._written[path] = (files, session)
            if len(self._written) > MAX_SESSIONS:
                del self._written[next(iter(self._written))]

    def drop(self, path: str) -> None:
        """Forget the session at a path."""
        self._written.pop(path, None)

    def written(self, path: str) -> tuple[dict[str, bytes], Session] | None:
        """A session's files by path as they were last written, and the session that they hold."""
        return self._written.get(path)

    def document(self, path: str, file: str, data: bytes) -> Document | None:
        """One of a session's files, parsed and redacted, if it is still as it was written."""
        files, session = self._written.get(path) or ({}, None)
        if session is None or files.get(file) != data:
            return None
        order = 0 if file == path else [name for name in files if name.endswith(".md")].index(file) + 1
        return Document(session.threads[order], order)

    def has_seen(self, sources: Collection[str], found: Found) -> bool:
        """Whether these sources hold just what they did at `saw`."""
        return all(self._stamps.get(source) == _stamps(source, found) for source in sources)

    def saw(self, sources: Collection[str], found: Found) -> None:
        """Note what these sources hold now."""
        self._stamps |= {source: _stamps(source, found) for source in sources}


def _stamps(source: str, found: Found) -> list[tuple[Identity, list[str]]]:
    return [(key, [item.stamp for item in candidates]) for key, candidates in found.items() if key[0] == source]

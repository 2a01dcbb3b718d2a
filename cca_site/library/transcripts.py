"""Sessions from the files, folders and globs that a person names: any agent's transcripts, and archive files."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from cca_site.analysis.lists.rows import newest_first
from cca_site.archive import paths
from cca_site.archive.store import Archive
from cca_site.export import patterns, prepare
from cca_site.export.projects.finder import failure_line
from cca_site.export.report import DAMAGE
from cca_site.model import Identity, Session, Summary, totals
from cca_site.model.revision import revise
from cca_site.redact import Redactor
from cca_site.sources import registry
from cca_site.sources.base import Candidate, Search
from cca_site.support import jsonl, pool
from cca_site.support.errors import CcaError
from cca_site.support.text import short_path
from cca_site.workspace import Workspace

ARCHIVE = ""  # in place of a source's name
_HEAD = 1 << 16  # bytes in which a file shows what it is
_DATABASES = (".db", ".vscdb")
_SUFFIXES = (".jsonl", ".json", ".md", ".txt", ".zst", ".zstd", *_DATABASES)
_ARCHIVE_MARKS = r".*\.md\n(---\s*\n(.+\n)*?(cca|uuid|branch|started): |(?s:.*?)<!-- cca:)"
_NOT_ENTERED = frozenset({".git", "node_modules", ".venv", ".cca"})


class TranscriptFile(Struct):
    """One session, not yet read."""

    source: str
    path: str
    size: int
    candidate: Candidate | None = None


class TranscriptReader(Struct):
    """Reads one transcript. It is sent to worker processes, so it must pickle."""

    redactor: Redactor
    full: bool

    def read(self, item: TranscriptFile) -> Session | None:
        """The session, redacted and cut as an export would."""
        path = Path(item.path)
        if item.source == ARCHIVE:
            stored = Archive(path.parent).load(path.name)
            self.redactor.session(stored)
            return stored
        source = registry.load(item.source)
        session: Session | None = source.read(item.candidate) if item.candidate else vars(source)["read_file"](path)
        if session is not None:
            prepare.label(session, None, None)  # a file does not say whose it is
            self.redactor.session(session)
            for thread in session.threads:
                thread.full = self.full
                prepare.trim(thread, images=False)
        return session and revise(session)

    def __call__(self, item: TranscriptFile) -> tuple[Summary, list[str], Counter[str]] | str | None:
        """The session's summary, its subagents' ids and its problems, or why it cannot be read."""
        try:
            session = self.read(item)
        except Exception as error:  # one file's trouble must not cost the others
            return failure_line(item.path, error)
        if session is None:
            return None
        return totals.summarize(session), [agent.id for agent in session.subagents], prepare.problems(session)


class Transcripts:
    """The sessions in some named files, with the methods of `Library` that `list` and `view` use.

    `summaries` is newest first.
    """

    def __init__(self, names: list[str], workspace: Workspace, sources: list[str]) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self._sources = sources
        redactor = patterns.redactor(workspace)
        redactor.check()
        self._reader = TranscriptReader(redactor, workspace.settings.full)
        self._items: dict[Identity, TranscriptFile] = {}
        items = [item for name in names for path in _expand(name) for item in self._items_in(path, name)]
        self.summaries = newest_first(self._summarize(items))
        if not self.summaries:
            raise CcaError("\n".join(self.errors) or f"there is no conversation in {', '.join(names)}")
        self.handles = {identity: paths.short_id(registry.tag(identity[0]), identity[1]) for identity in self._items}

    def is_archived(self, summary: Summary) -> bool:
        """Never, since a named file has no page."""
        return False

    def file(self, summary: Summary) -> str:
        """The file that a session was read from."""
        return self._items[summary.identity].path

    def load(self, summary: Summary) -> Session:
        """Read the whole session again."""
        session = self._reader.read(self._items[summary.identity])
        if session is None:
            raise CcaError(f"{self.file(summary)} no longer holds a conversation")
        return session

    def _summarize(self, items: list[TranscriptFile]) -> list[Summary]:
        """Summarize each session once. A subagent's file stands alone only if its session is not among them."""
        found: dict[Identity, Summary] = {}
        agents: set[Identity] = set()
        for item, result in zip(items, pool.each(self._reader, items, sum(item.size for item in items)), strict=True):
            if isinstance(result, str):
                self.errors.append(result)
            elif result is not None and (not self._sources or result[0].source in self._sources):
                summary = result[0]
                identity = summary.identity
                self.warnings += _warnings(item.path, result[2])
                agents.update((summary.source, agent) for agent in result[1])
                if identity not in found or (summary.ended or 0) > (found[identity].ended or 0):
                    found[identity], self._items[identity] = summary, item
        return [summary for identity, summary in found.items() if identity not in agents]

    def _items_in(self, path: Path, name: str) -> list[TranscriptFile]:
        if path.is_dir():
            return self._in_folder(path)
        source = self._recognise(path)
        if source is None and os.path.exists(os.path.expanduser(name)):  # named outright, so try what is likely
            readers = [agent for agent in registry.AGENTS if hasattr(registry.load(agent), "read_file")]
            source = next(iter(self._sources), {".md": ARCHIVE, ".jsonl": readers[0]}.get(path.suffix.lower()))
            if source is None:
                self.errors.append(f"{short_path(path)} is not a transcript that cca knows; --source names its agent")
        return [] if source is None else self._in_file(source, path, whole=True)

    def _in_folder(self, folder: Path) -> list[TranscriptFile]:
        """What each agent's own discovery finds there, then the files that it does not account for."""
        files: dict[str, set[str]] = {}
        for path in _walk(folder):
            if (source := self._recognise(path)) is not None:
                files.setdefault(source, set()).add(str(path))
        items = []
        for source, own in files.items():
            found = [] if source == ARCHIVE else [item for item in self._discover(source, folder) if item.path in own]
            ids = {item.candidate.id for item in found if item.candidate}
            rest = (Path(file) for file in sorted(own - {item.path for item in found}))
            lone = [item for file in rest for item in self._in_file(source, file, whole=False)]
            items += found + [item for item in lone if not (item.candidate and item.candidate.id in ids)]
        return items

    def _in_file(self, source: str, path: Path, *, whole: bool) -> list[TranscriptFile]:
        """The sessions in one named file.

        With `whole`, a file that lies in its agent's history brings the other files of its session.
        """
        lone = [TranscriptFile(source, str(path), path.stat().st_size)]
        if source == ARCHIVE:
            return lone
        module = registry.load(source)
        if hasattr(module, "read_file") and path.suffix.lower() not in _DATABASES:
            return lone
        for root in module.locate() if whole else ():
            if path.is_relative_to(root) and (
                found := [i for i in self._discover(source, root) if i.path == str(path)]
            ):
                return found
        return self._discover(source, path)

    def _discover(self, source: str, root: Path) -> list[TranscriptFile]:
        search = Search()
        found = [
            TranscriptFile(source, one.path, one.size, one) for one in registry.load(source).discover(root, search)
        ]
        self.errors += search.failures
        return found

    def _recognise(self, path: Path) -> str | None:
        if not path.name.lower().endswith(_SUFFIXES) or not path.is_file():
            return None
        try:
            with path.open("rb") as file:
                text = f"{path.name.lower()}\n{file.read(_HEAD).decode('utf-8-sig', 'replace')}"
        except OSError as error:
            self.errors.append(failure_line(path, error))
            return None
        if text.partition("\n")[0].endswith(".md"):
            return ARCHIVE if re.match(_ARCHIVE_MARKS, text) else None
        agents = reversed(registry.AGENTS.items())  # the first agent's marks are the loosest
        return next((name for name, agent in agents if agent.marks and re.match(agent.marks, text)), None)


def _warnings(path: str, problems: Counter[str]) -> Iterator[str]:
    found = {"is damaged": jsonl.damage(problems), "has records of unknown kinds": jsonl.unknown_kinds(problems)}
    for what, counts in found.items():
        if counts:
            yield f"{path} {what}: {', '.join(DAMAGE.format(name=name, count=count) for name, count in counts.items())}"


def _expand(name: str) -> list[Path]:
    path = os.path.expanduser(name)
    matches = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
    if not matches:
        raise CcaError(f"{name}: there is no such file or folder")
    return [Path(os.path.realpath(match)) for match in matches]


def _walk(folder: Path) -> Iterator[Path]:
    for parent, inner, names in os.walk(folder):
        siblings = set(names)
        inner[:] = sorted(name for name in inner if name not in _NOT_ENTERED and not paths.owner_of(name, siblings))
        yield from (Path(parent, name) for name in sorted(names))

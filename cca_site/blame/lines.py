"""Blames one file: gives each line the session and the prompt that wrote it."""

import logging
from itertools import groupby
from pathlib import Path

from msgspec import Struct

from cca_site.blame import edits
from cca_site.blame.hunks import split
from cca_site.blame.origins import Origins, Reason, replaced_by
from cca_site.blame.replay import Made, authors
from cca_site.blame.repository import WorkingTree
from cca_site.library import Library
from cca_site.model import Session, Summary
from cca_site.support import pool
from cca_site.support.errors import CcaError

log = logging.getLogger(__name__)


LIMIT = 20 << 20  # bytes


class Blamed(Struct, gc=False):
    """A line that a session wrote."""

    path: str  # from the repository's top
    line: int  # from 1
    text: str
    summary: Summary
    reason: Reason


def read(file: Path, name: str) -> str:
    """The text of a file to blame. `name` is what the person called it."""
    if not file.is_file():
        raise CcaError(f"{name} is a folder; name a file in it" if file.is_dir() else f"there is no file {name}")
    if file.stat().st_size > LIMIT:
        raise CcaError(f"{name} is past the limit of {LIMIT >> 20} MB")
    data = file.read_bytes()
    if b"\0" in data:
        raise CcaError(f"{name} is not UTF-8 text: it is binary, or saved as UTF-16")
    return data.decode(errors="replace")


def blame(
    library: Library, repository: WorkingTree, text: str, wanted: range, project: str | None = None
) -> tuple[list[Blamed], edits.Found]:
    """The `wanted` lines that a session wrote, in order, and all the edits that were found."""
    summaries = library.summaries
    history = repository.history(min((summary.started for summary in summaries if summary.started), default=None))
    found = edits.find(library, repository, history.paths, project)
    reader = _Reader(library)
    traced = authors(text, found.edits, history.committed, reader.replaced).edits
    written = {line: made for line, made in traced.items() if line in wanted}
    calls = sorted({id(made): made for made in written.values()}.values(), key=lambda made: made.session)
    groups = [list(group) for _, group in groupby(calls, lambda made: made.session)]
    size = sum(library.location(summaries[group[0].session])[1].size for group in groups)
    reasons = dict(zip(map(id, calls), (o for some in pool.each(reader, groups, size) for o in some), strict=True))
    lines = split(text)
    blamed = [
        Blamed(repository.path, line, lines[line - 1].removesuffix("\r"), summaries[made.session], reasons[id(made)])
        for line, made in written.items()
    ]
    return blamed, found


class _Reader:
    """Loads the sessions that made some edits, in a worker."""

    def __init__(self, library: Library) -> None:
        self.library = library

    def __call__(self, calls: list[Made]) -> list[Reason]:
        summary = self.library.summaries[calls[0].session]
        try:
            session = self.library.load(summary)
        except CcaError as error:  # it was removed a moment ago
            log.debug("%s not loaded: %s", summary.id, error)
            session = Session(source=summary.source, id=summary.id)
        origins = Origins(session)
        return [origins.reason(made.agent, made.key, made.time) for made in calls]

    def replaced(self, made: Made) -> str | None:
        try:
            return replaced_by(self.library.load(self.library.summaries[made.session]), made)
        except CcaError as error:
            log.debug("the text before a write is unknown: %s", error)
            return None

"""A thread as the data files that js/core/thread.js reads. docs/extending.md has the format.

The head file names the others, so one address leads to all of them. A growing session changes only its head and its
last file of long results.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

from msgspec import Struct
from msgspec.structs import astuple, fields

from cca_site.analysis.threads import health, timeline
from cca_site.model import Event
from cca_site.site.context import File
from cca_site.site.data import address, data_file
from cca_site.site.threads import SiteThread, once_per_thread
from cca_site.site.views import inspector
from cca_site.site.views.rows import CallRow

CHUNK = 2000  # events in a file
LONG = 2000  # characters; a longer result is loaded only when it is opened or searched
START = 200  # characters of a long result that stay with its event
RESULTS_FILE = 500_000  # characters of long results, after which the next file starts
_BODY = ("text", "fields", "edits")
_RISING = ("time", "line", "api")


class ThreadData(NamedTuple):
    """A thread's data files.

    Long results are most of a large session, and a live page seldom asks for them, so they are packed on request.
    """

    address: str  # the head file's, for `CcaThread.load`
    packed: list[File]  # the head file, then those of the earlier events
    results: dict[str, dict[str, str]]  # by their file's path, the texts of long results by key

    def files(self) -> Iterator[File]:
        """All of them, the head file first."""
        yield from self.packed
        for path, texts in self.results.items():
            yield data_file(path, texts)

    def at(self, path: str) -> list[File]:
        """Some of them, with the one at a path if there is one."""
        return [data_file(path, self.results[path])] if path in self.results else self.packed


class Long(Struct, gc=False):
    """Where the whole of a long result is."""

    file: int  # its place among the head's `results`
    check: int  # changes with the text, so that an open page can tell


class Extras(Struct, gc=False):
    """What is worked out about an event. A script sees these beside the event's own fields."""

    weight: int | None = None  # None where it is the text's length, as it mostly is
    unseen: bool = False  # it is not in the history that the model was given
    severity: str | None = None
    long: Long | None = None


@once_per_thread
def of(thread: SiteThread) -> ThreadData:
    """A thread's events and figures, for every page that loads them."""
    stem, stored, rows = thread.stem, thread.stored, thread.rows
    results = _LongResults()
    starts = range(0, len(stored.events) or 1, CHUNK)
    *full, last = [_chunk(stored.events[start : start + CHUNK], rows, results) for start in starts]
    earlier = [data_file(f"{stem}.{number}.js", chunk) for number, chunk in enumerate(full)]
    long = {f"{stem}.r{number}.js": texts for number, texts in enumerate(results.files)}
    head = {
        "about": inspector.about(thread),
        "requests": _columns(stored.requests),
        "events": last,
        "earlier": [address(file) for file in earlier],
        "results": [f"{path}?{version:x}" for path, version in zip(long, results.versions, strict=True)],
    }
    file = data_file(thread.data_path, head)
    return ThreadData(address(file), [file, *earlier], long)


def _chunk(events: list[Event], rows: dict[str, CallRow], results: "_LongResults") -> dict[str, Any]:
    """Pack some events.

    Small values go by column, and bodies by tool: each compresses best beside what is most like it.
    """
    extras = []
    bodies: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for event in events:
        text, long = event.text, None
        if len(text) > LONG and event.kind == "result":
            text, long = text[:START], results.add(event)
        weight, unseen = timeline.weight(event), not timeline.is_in_history(event)
        extras.append(Extras(None if weight == len(text) else weight, unseen, health.level(event), long))
        bodies[event.tool or ""].append((text, event.fields, event.edits, rows.get(event.key)))
    columns = _columns(events) | _columns(extras)
    return {"columns": {name: values for name, values in columns.items() if name not in _BODY}, "bodies": bodies}


def _columns(records: Sequence[Struct]) -> dict[str, Sequence[Any]]:
    """The values of each field, unless all records leave it at its default."""
    if not records:
        return {}
    columns = zip(_defaults(type(records[0])).items(), zip(*map(astuple, records), strict=True), strict=True)
    return {
        name: _steps(values) if name in _RISING else values
        for (name, default), values in columns
        if values != (default,) * len(records)
    }


def _steps(values: Sequence[int | None]) -> list[int | None]:
    """Each known value as the difference from the one before, which is much shorter."""
    steps: list[int | None] = []
    last = 0
    for value in values:
        if value is None:
            steps.append(None)
        else:
            steps.append(value - last)
            last = value
    return steps


@cache
def _defaults(kind: type[Struct]) -> dict[str, Any]:
    return {field.name: field.default for field in fields(kind)}


class _LongResults:
    """The texts of long results by key, in order, cut into files."""

    def __init__(self) -> None:
        self.files: list[dict[str, str]] = []
        self.versions: list[int] = []  # of each file; it changes with what the file holds
        self._room = 0

    def add(self, result: Event) -> Long:
        if self._room <= 0:
            self.files.append({})
            self.versions.append(0)
            self._room = RESULTS_FILE
        self.files[-1][result.key] = result.text
        self._room -= len(result.text)
        check = crc32(result.text.encode())
        self.versions[-1] = crc32(f"{result.key} {check}".encode(), self.versions[-1])
        return Long(len(self.files) - 1, check)

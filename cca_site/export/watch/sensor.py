"""Tells which groups of folders and files have changed.

Folders are watched through watchdog. Single files are polled: that needs no watch on their folder, which may be the
home folder, and some systems report nothing about a database while its program holds it open.
"""

import errno
import logging
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import monotonic

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from cca_site.sources.layouts import Places
from cca_site.support.errors import describe
from cca_site.support.files import PARTIAL
from cca_site.support.text import short_path

POLL_INTERVAL = 3.0  # seconds between looks at a folder that cannot be watched
_LIMITS = {errno.ENOSPC: "max_user_watches=524288", errno.EMFILE: "max_user_instances=1024"}
_WANTED: list[type[events.FileSystemEvent]] = [  # not opening and closing, which reading a history would cause
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]

log = logging.getLogger(__name__)


class _Handler(events.FileSystemEventHandler):
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if not os.fsdecode(event.dest_path or event.src_path).endswith((PARTIAL, "-shm")):
            self._changed()


class _Complaints(logging.Handler):
    """Passes on the failures that watchdog logs.

    Watchdog only logs it when it cannot watch a folder that appears inside a watched one.
    """

    def __init__(self, failed: Callable[[str, OSError], None]) -> None:
        super().__init__(logging.WARNING)
        self._failed = failed

    def emit(self, record: logging.LogRecord) -> None:
        match record.args:
            case (bytes() | str() as path, OSError() as error):
                self._failed(os.fsdecode(path), error)


class Sensor:
    """Collects the names of the groups that have changed. Only `mark` and `wake` may be used from other threads."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._observer = Observer()
        self._lock = threading.Lock()
        self._changed: set[str] = set()
        self.wake = threading.Event()  # set while there are changes to take
        self._trees: dict[tuple[str, str, int], ObservedWatch | None] = {}  # by group, path and inode
        self._files: dict[tuple[str, str], tuple[int, int, int] | None] = {}
        self._polled: set[tuple[str, str, int]] = set()
        self._looked = monotonic()
        self._complaints = _Complaints(self._failed)
        logging.getLogger("watchdog").addHandler(self._complaints)
        self._observer.start()

    def close(self) -> None:
        """Stop watching."""
        logging.getLogger("watchdog").removeHandler(self._complaints)
        self._observer.stop()

    def mark(self, *groups: str) -> None:
        """Note that some groups have changed."""
        with self._lock:
            self._changed.update(groups)
            self.wake.set()

    def take(self) -> set[str]:
        """The groups that have changed since the last call."""
        with self._lock:
            changed, self._changed = self._changed, set()
            self.wake.clear()
        return changed

    def watch_only(self, groups: Mapping[str, Places]) -> None:
        """Watch these and nothing else. A place that has appeared, or was replaced, counts as changed."""
        trees = set()
        for group, places in groups.items():
            for tree in places.trees:
                with suppress(OSError):  # most agents' folders are absent, and this runs every second
                    trees.add((group, os.path.realpath(tree), os.stat(tree).st_ino))
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        for key, watch in list(self._trees.items()):
            if key not in trees or (watch is not None and watch not in alive):
                self._drop(key)
        for key in trees - self._trees.keys():
            self._add(key)
        files = ((group, file) for group, places in groups.items() for file in places.files)
        self._files = {key: self._files.get(key) for key in files}

    def poll(self) -> None:
        """Look at the single files, and now and then at the folders that cannot be watched."""
        for (group, file), before in self._files.items():
            try:
                stat = os.stat(file)
                now = (stat.st_ino, stat.st_size, stat.st_mtime_ns)
            except OSError:
                now = None
            if now != before:
                self._files[group, file] = now
                self.mark(group)
        if self._polled and monotonic() > self._looked + POLL_INTERVAL:
            self._looked = monotonic()
            self.mark(*(group for group, _, _ in list(self._polled)))

    def _add(self, key: tuple[str, str, int]) -> None:
        group, path, _ = key
        self._trees[key] = None
        try:
            handler = _Handler(lambda: self.mark(group))
            self._trees[key] = self._observer.schedule(handler, path, recursive=True, event_filter=_WANTED)
        except OSError as error:
            self._failed(path, error)
        self.mark(group)

    def _drop(self, key: tuple[str, str, int]) -> None:
        self._polled.discard(key)
        if (watch := self._trees.pop(key)) is not None:
            try:
                self._observer.unschedule(watch)
            except (KeyError, OSError) as error:  # it ended with its folder
                log.debug("the watch on %s was already gone: %r", key[1], error)
        self.mark(key[0])

    def _failed(self, path: str, error: OSError) -> None:
        for key in list(self._trees):
            if key not in self._polled and (path + os.sep).startswith(key[1] + os.sep):
                self._polled.add(key)
                self._warn(_cannot_watch(key[1], error))


def _cannot_watch(path: str, error: OSError) -> str:
    fallback = f"{short_path(path)} is checked every {POLL_INTERVAL:g} seconds instead"
    if error.errno not in _LIMITS:
        return f"cannot watch a folder ({describe(error)}), so {fallback}"
    remedy = f"sudo sysctl fs.inotify.{_LIMITS[error.errno]}"
    return f"the system's limit on watches is reached, so {fallback}. To raise it, run `{remedy}`, then start again"

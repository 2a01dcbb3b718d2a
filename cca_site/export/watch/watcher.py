"""Exports whatever changes in the histories, and tells a listener what came of it."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from time import monotonic, thread_time

from msgspec.structs import replace

from cca_site.export.options import Options
from cca_site.export.projects import finder
from cca_site.export.run import export
from cca_site.export.storage.ledger import LedgerFile
from cca_site.export.watch.listener import Listener
from cca_site.export.watch.recent import Recent
from cca_site.export.watch.sensor import Sensor
from cca_site.sources import layouts
from cca_site.sources.layouts import Places
from cca_site.sources.registry import AGENTS
from cca_site.support import memo
from cca_site.support.errors import describe
from cca_site.support.project import Project
from cca_site.workspace import CONFIG_NAMES, Workspace
from cca_site.workspace.settings import PRICES

# In seconds.
FILE_INTERVAL = 0.2  # between looks at single files
FOLDER_INTERVAL = 1.0  # between looks for folders that have appeared
GATHER = 0.015  # from the first change to the export. Later changes never put it off, so a busy session updates too
GRACE = 0.8  # that an export may take to end
SWEEP = 60.0  # at least, between looks at everything, for what no event reported
_SWEEP_REST, _LONGEST_SWEEP = 500, 600.0  # the wait grows to this many times what a sweep took, up to that
SHORT_EXPORT = 8 << 20  # bytes of history that are exported within GRACE
MAX_FAILURES = 10_000  # that are remembered
ARCHIVE, SETTINGS = "/archive", "/settings"  # the groups that are not sources

log = logging.getLogger(__name__)


class _StoppedError(Exception):
    pass


class Watcher:
    """A thread that exports whenever a history changes.

    With no `options` it exports as this machine last did into the archive, and until then only follows the archive.
    """

    def __init__(self, load: Callable[[], Workspace], options: Options | None, listener: Listener) -> None:
        self.load, self.workspace = load, load()
        self._given, self._listener = options, listener
        self.options = options or remembered(self.workspace)
        self.recent = Recent()
        self.exporting = threading.Lock()  # until the archive, the ledger and the listener agree again
        self._thread = threading.Thread(target=self._run, name="cca-watcher", daemon=True)
        self._stop = threading.Event()
        self._reload = threading.Event()
        self._failures: dict[str, None] = {}  # already told, oldest first
        self._told = 0.0
        self._sweep = SWEEP

    def start(self) -> None:
        """Export what has changed so far, and begin to watch."""
        self._thread.start()

    def wait(self) -> None:
        """Block until Ctrl-C."""
        while self._thread.is_alive():
            self._thread.join(FOLDER_INTERVAL)  # on Windows, Ctrl-C does not end a wait

    def close(self) -> None:
        """Stop. A short export may finish; a long one is cut off, and the next goes on from there."""
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(GRACE)

    def reload(self) -> None:
        """Read the settings again soon."""
        self._reload.set()

    def _run(self) -> None:
        with closing(Sensor(self._listener.warn)) as sensor, suppress(_StoppedError):
            listed, swept = monotonic() - FOLDER_INTERVAL, monotonic()
            sensor.mark(*AGENTS)
            while not self._stop.is_set():
                if monotonic() >= listed + FOLDER_INTERVAL:
                    listed = monotonic()
                    self._attempt(lambda: sensor.watch_only(self._places()))
                if monotonic() >= swept + self._sweep:
                    swept = monotonic()
                    sensor.mark(ARCHIVE, *AGENTS)
                if self._reload.is_set():
                    self._reload.clear()
                    sensor.mark(SETTINGS)
                sensor.poll()
                if sensor.wake.wait(FILE_INTERVAL) and not self._stop.wait(GATHER):
                    self._attempt(lambda: self._respond(sensor))

    def _attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except _StoppedError:
            raise
        except Exception as error:  # the next change may well put it right
            self._fail(describe(error))

    def _places(self) -> dict[str, Places]:
        workspace, options = self.workspace, self.options
        files = {workspace.config, *(workspace.root / name for name in (*CONFIG_NAMES, PRICES))}
        if options is None:
            files.add(LedgerFile.path_for(workspace.archive))  # the first export changes it
        groups = {SETTINGS: Places([], [str(file) for file in files if file])}
        if self._listener.follows_archive:
            groups[ARCHIVE] = Places([str(workspace.archive)], [])
        if options is not None:
            for name, roots in finder.locations(options).items():
                group = groups[name] = Places([], [])
                for trees, singles in (layouts.places(name, root, named=name in options.roots) for root in roots):
                    group.trees.extend(trees)
                    group.files.extend(singles)
        return groups

    def _respond(self, sensor: Sensor) -> None:
        changed, start = sensor.take(), thread_time()
        if SETTINGS in changed:
            self._attempt(lambda: self._configure(sensor))
        if ARCHIVE in changed:
            self._listener.archive_changed()
        sources = [name for name in AGENTS if name in changed]
        if sources and self.options is not None and not self._export(self.options, sources):
            spent = thread_time() - start
            if len(sources) == len(AGENTS):
                self._sweep = min(max(SWEEP, _SWEEP_REST * spent), _LONGEST_SWEEP)
            self._stop.wait(min(spent, FILE_INTERVAL))  # another project's busy session must not take a whole core

    def _configure(self, sensor: Sensor) -> None:
        workspace = self.load()
        options = self._given or remembered(workspace)
        changed = (workspace.settings, options) != (self.workspace.settings, self.options)
        self.workspace, self.options = workspace, options
        if changed:
            self.recent = Recent()
            self._listener.configured(workspace)
            sensor.mark(*AGENTS)

    def _export(self, options: Options, sources: list[str]) -> bool:
        """Export some sources, and say whether the archive has changed."""
        workspace = replace(self.workspace, project=Project.find(self.workspace.root))  # worktrees come and go
        if options.only == [] or (workspace.project is None and not options.all_projects):
            return False
        memo.clear()
        self._told = monotonic()
        with self.exporting:
            report = export(workspace, replace(options, only=sources), self._progress, self.recent)
            for failure in report.failures:
                self._fail(failure)
            self._listener.exported(report)
        return report.changed

    def _progress(self, done: int, total: int) -> None:
        if self._stop.is_set() and total - done > SHORT_EXPORT:
            raise _StoppedError
        if done < total and monotonic() > self._told + 1:  # a long export shows its sessions as they come
            self._listener.archive_changed()
            self._told = monotonic()

    def _fail(self, message: str) -> None:
        """Warn of a failure, but only once, since a damaged session fails at every export."""
        if message not in self._failures:
            self._failures[message] = None
            if len(self._failures) > MAX_FAILURES:
                del self._failures[next(iter(self._failures))]
            self._listener.warn(message)


def remembered(workspace: Workspace) -> Options | None:
    """How this machine has exported into the workspace's archive; None if it never has."""
    try:
        habit = LedgerFile.of(workspace.archive).ledger.habit
    except OSError as error:
        log.debug("the ledger of %s cannot be read: %s", workspace.archive, error)
        return None
    return None if habit is None else habit.options()

"""An export into the user's cache, of only what the archive lacks. The archive is not touched."""

import logging
import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from cca_site.archive.store import Archive, stamps, subagent_names
from cca_site.export.options import Options
from cca_site.export.plan import Planner, origin
from cca_site.export.projects.finder import find, locations
from cca_site.export.report import Report
from cca_site.export.run import record, with_settings
from cca_site.export.storage.ledger import LedgerFile
from cca_site.export.storage.transaction import Transaction
from cca_site.export.task import Task
from cca_site.model import Identity
from cca_site.support import cache
from cca_site.support.cache import Cache
from cca_site.support.files import entries
from cca_site.support.locks import locked
from cca_site.support.pool import Progress
from cca_site.workspace import Workspace

log = logging.getLogger(__name__)


def cache_folder(workspace: Workspace, all_projects: bool) -> Path:
    """The folder that holds a workspace's preview.

    A preview that was cleared while it was written may lack files, so each generation has a folder of its own.
    """
    name = "all-histories" if all_projects else "histories"
    return Cache.of(workspace.archive, name).folder / cache.generation(workspace.archive)


class Preview:
    """A private, cached export of what the archive lacks.

    Creating one brings the cached export up to date. Its sessions are then in `cache`, and listed in `listing`.
    """

    def __init__(self, workspace: Workspace, options: Options, progress: Progress | None) -> None:
        options = replace(with_settings(options, workspace), sidecar=False)
        options.all_projects |= workspace.project is None
        folder = cache_folder(workspace, options.all_projects)
        for entry in entries(folder.parent):
            if entry.name != folder.name:
                shutil.rmtree(entry.path, ignore_errors=True)
        self.cache = Archive(folder / "sessions")
        self.report = Report(workspace.archive)
        self.transaction = Transaction(workspace, workspace.archive)
        self.transaction.look()
        self._archived = stamps(self.transaction.listing)
        self._planner = Planner(self.transaction, options, self.report)
        self._state = LedgerFile(folder / "ledger")
        if self._only_archived(options):
            options = replace(options, sources=[])
        self.found = find(options, None if options.all_projects else workspace, self.report)

        tasks = self._planner.tasks(self.found)
        wanted = {task.identity: task for task in tasks if task.candidates or self._may_mislead(task)}
        self.listing = self.cache.listing()
        if self._stale(wanted) or self._surplus(wanted):
            with locked(folder / "lock"):
                self._state.reload()
                self.listing = self.cache.listing()
                self._refresh(wanted, progress)
        try:
            self._state.save()
        except OSError as error:  # it only saves time, and a full disk must not keep anyone from reading
            log.debug("the preview's ledger is not saved: %s", error)

    def _may_mislead(self, task: Task) -> bool:
        """Whether a session that only the archive has cannot be shown as it is stored.

        It may be older than a pattern, have a subagent that is set aside, or have an emptied file.
        """
        return bool(
            self._planner.redactor.settings.patterns
            or subagent_names(task.identity, self.transaction.state.aside)
            or self.transaction.archive.is_emptied(task.path or "")
        )

    def _only_archived(self, options: Options) -> bool:
        """Whether an agent that was asked for has no history here, but has sessions in the archive: a teammate's."""
        if not options.sources:
            return False
        absent = {name for name, roots in locations(options).items() if not any(map(os.path.exists, roots))}
        return bool(absent) and absent <= {
            item.source for item in self.transaction.archive.index(self.transaction.listing)
        }

    def _recipe(self, task: Task) -> str:
        """What a cached copy depends on, beside its source: the options, and the archived copies that it follows."""
        original = task.original.stamp if task.original else ""
        return self._planner.recipe + self._archived.get(task.path or "", "") + original

    def _stale(self, wanted: dict[Identity, Task]) -> list[Task]:
        cached = stamps(self.listing)
        stale = []
        for identity, task in wanted.items():
            entry = self._state.ledger.entries.get(identity)
            state = (origin(task.candidates), self._recipe(task), entry and cached.get(entry.path or "", ""))
            if entry is None or (entry.origin, entry.recipe, entry.files) != state:
                stale.append(task)
        return stale

    def _surplus(self, wanted: dict[Identity, Task]) -> list[Identity]:
        """Cached sessions that have since been exported, forgotten or deleted."""
        looked = self.report.looked
        return [identity for identity in self._state.ledger.entries if identity not in wanted and identity[0] in looked]

    def _refresh(self, wanted: dict[Identity, Task], progress: Progress | None) -> None:
        ledger, stale = self._state.ledger, self._stale(wanted)
        for identity in self._surplus(wanted) + [task.identity for task in stale]:
            ledger.entries.pop(identity, None)
        kept = {entry.path for entry in ledger.entries.values()}
        self.cache.remove(file for stored in self.listing if stored.path not in kept for file in stored.files)
        results = self._planner.run(stale, progress, self.cache)
        self.listing = self.cache.listing()
        cached = stamps(self.listing)
        for task, outcome in results:
            if outcome.status != "failed":
                entry = record(ledger, task, outcome)
                entry.recipe, entry.files = self._recipe(task), cached.get(outcome.path or "", "")
        self._state.save()

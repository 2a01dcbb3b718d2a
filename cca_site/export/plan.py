"""Decides which sessions must be read, has them exported, and reports what came of it."""

import logging
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from cca_site import __version__
from cca_site.archive import paths
from cca_site.archive.store import Archive
from cca_site.export import patterns
from cca_site.export.elsewhere import Elsewhere
from cca_site.export.options import Options
from cca_site.export.projects.finder import EMPTY, Found
from cca_site.export.report import Report
from cca_site.export.storage import resumed
from cca_site.export.storage.ledger import ExportLedger, LedgerEntry, digest
from cca_site.export.storage.transaction import Transaction
from cca_site.export.task import Task, TaskResult
from cca_site.model import Identity
from cca_site.sources.base import Candidate
from cca_site.support.jsonl import damage, unknown_kinds
from cca_site.support.pool import Progress

if TYPE_CHECKING:
    from cca_site.export.watch.recent import Recent

OLD, FORGOTTEN, ASIDE = "older than --since-date", "forgotten", "set aside"
SUBAGENT = "left over from an archived session"

log = logging.getLogger(__name__)


class Planner:
    """Plans and runs one export. Its transaction must have looked at the archive, or have begun."""

    def __init__(
        self, transaction: Transaction, options: Options, report: Report, recent: "Recent | None" = None
    ) -> None:
        self.transaction, self.options, self.report, self.recent = transaction, options, report, recent
        self.workspace = workspace = transaction.workspace
        self.redactor = patterns.redactor(workspace, transaction.state, options.patterns)
        choices = f"{options.full:d}{options.sidecar:d}{workspace.settings.images:d}"
        self.recipe = f"{__version__} {self.redactor.fingerprint} {choices}"
        self._pulled_recipe = patterns.pulled_recipe(self.redactor)
        is_project_archive = transaction.state_file.backup is not None and not options.all_projects
        self._elsewhere = Elsewhere() if is_project_archive else Elsewhere.load(transaction.state_file)
        self._project_patterns = None if is_project_archive else self._elsewhere.patterns
        if known := self._elsewhere.patterns.known:
            self.recipe += digest(ascii(sorted(known.items())).encode()).hex()
        self._found: Found = {}
        self._forgotten = transaction.state.forgotten | self._elsewhere.forgotten
        self._hidden = transaction.hidden | self._forgotten

    def tasks(self, found: Found) -> list[Task]:
        """The work to do, for the sessions in the histories and for those that only the archive has."""
        ledger, forgotten, tasks = self.transaction.ledger, self._forgotten, []
        self._found = found
        kept = cache(lambda: _kept_subagents(found, self.transaction, self._hidden))
        _note_kept_originals(found, ledger, forgotten)
        for identity, candidates in found.items():
            entry = ledger.entries.get(identity) or LedgerEntry()
            reason = self._reason_to_read(identity, entry, candidates)
            if identity in forgotten or (not entry.path and (identity[0], candidates[0].parent) in self._hidden):
                self._skip(identity, FORGOTTEN)
            elif not entry.path and kept() and (identity[0], paths.subagent_name(identity[1])) in kept():
                self._skip(identity, SUBAGENT)
            elif identity in self._hidden:
                self._skip(identity, ASIDE)
                tasks += self._task(identity, entry, candidates, reason)
            elif reason is None and entry.path and self.options.diagnose:
                tasks.append(Task(identity, candidates, entry.path, only_read=True))
            elif reason is None and entry.path:
                log.info("%s is not read: nothing has changed", identity[1])
                self.report.unchanged += 1
            elif reason is None and entry.ended is None:
                self._skip(identity, EMPTY)
            elif reason is None and self.options.since and (entry.ended or 0) < self.options.since:
                self._skip(identity, OLD)
            else:
                tasks += self._task(identity, entry, candidates, reason or "it is no longer too old")
        for identity, entry in ledger.entries.items():
            if entry.path and identity not in found and identity not in forgotten:
                tasks += self._task(identity, entry, [], self._reason_to_read(identity, entry, []))
        _find_clashes(tasks, ledger)
        return tasks

    def recipe_for(self, entry: LedgerEntry) -> str:
        """What a session's files depend on. A teammate has redacted theirs, so only our patterns are left to apply."""
        return self.recipe if entry.origin else self._pulled_recipe

    def run(
        self, tasks: list[Task], progress: Progress | None, preview: Archive | None = None
    ) -> list[tuple[Task, TaskResult]]:
        """Export the sessions, and add what happened to the report."""
        if not tasks:
            return []
        from cca_site.export.job import Job  # these imports take longer than an export with nothing to do
        from cca_site.support import pool

        self.redactor.check()
        transaction, workspace = self.transaction, self.workspace
        job = Job(
            archive=transaction.archive,
            backup=Archive(transaction.backup.root) if transaction.backup else None,  # without its listing
            preview=preview,
            options=self.options,
            redactor=self.redactor,
            project_patterns=self._project_patterns,
            user=workspace.user,
            project=None if self.options.all_projects or workspace.project is None else workspace.project_name,
            images=workspace.settings.images,
            forgotten=self._forgotten,
            aside=transaction.state.aside,
            vanished=self._vanished(tasks),
            recent=self.recent,
        )
        tasks = sorted(tasks, key=lambda task: -task.size)  # so that no core is left with a long one at the end
        total, done, results = sum(task.size for task in tasks), 0, []
        for task, outcome in zip(tasks, pool.each(job, tasks, total), strict=True):
            self._add_to_report(task, outcome)
            results.append((task, outcome))
            done += task.size
            if progress:
                progress(done, total)
        return results

    def _vanished(self, tasks: list[Task]) -> list[resumed.Vanished]:
        """The sessions that a new one may have copied unnoticed, oldest first.

        Of other archives only the edited ones count: without an edit, the copy may be the only place for their text.
        """
        if not any(task.path is None and resumed.may_be_copied(task.identity) for task in tasks):
            return []
        transaction, elsewhere = self.transaction, self._elsewhere
        vanished = resumed.forgotten(elsewhere.outlines | transaction.state.outlines)
        if gone := transaction.state.paths.keys() - self._found.keys():
            vanished += resumed.stored(transaction.backup or transaction.archive, gone)
        gone = elsewhere.originals.keys() - self._found.keys()
        for root in {elsewhere.originals[identity].root for identity in gone}:
            vanished += resumed.stored(Archive(root), gone, only_edited=True)
        return sorted(vanished, key=lambda one: (one.started, one.identity))

    def _reason_to_read(self, identity: Identity, entry: LedgerEntry, candidates: list[Candidate]) -> str | None:
        """Why a session must be read again, in words for the log; None if it need not be."""
        is_forced = self.options.force or self.options.discard_edits
        if is_forced and (candidates or entry.origin or identity in self.transaction.survey.touched):
            return "that was asked for"
        if candidates and entry.origin != origin(candidates):
            return "its history has changed" if entry.origin else "its history is new"
        if identity in self.transaction.survey.touched:
            return "its files, or their safety copy, have changed"
        if entry.recipe != self.recipe_for(entry):
            return "cca, its options or the redaction rules have changed"
        if self.options.diagnose and not entry.path:
            return "it has no file, and damage may be why"
        return None

    def _task(
        self, identity: Identity, entry: LedgerEntry, candidates: list[Candidate], reason: str | None
    ) -> list[Task]:
        """The task, if there is a reason for one and somewhere to write."""
        transaction, state, aside = self.transaction, self.transaction.state, identity in self._hidden
        if reason is None or (aside and transaction.backed_up(identity) is None):
            return []
        log.info("%s is read: %s", identity[1], reason)
        task = Task(
            identity,
            candidates,
            entry.path,
            state.paths.get(identity, entry.path),
            entry.digests,
            state.former.get(identity, []),
            backup_is_current=transaction.backup_is_current(identity),
            verified=identity not in state.unverified,
            aside=aside,
            original=self._elsewhere.originals.get(identity),
        )
        return [task]

    def _skip(self, identity: Identity, reason: str) -> None:
        log.info("%s is skipped: %s", identity[1], reason)
        self.report.skipped[reason] += 1

    def _add_to_report(self, task: Task, outcome: TaskResult) -> None:
        report = self.report
        if outcome.status in ("new", "updated"):
            (report.new if outcome.status == "new" else report.updated).append(outcome.path or "")
            report.secrets.update(outcome.secrets)
        elif outcome.status == "failed":
            report.failures.append(outcome.message)
        elif outcome.status == "unchanged":
            if task.candidates and not task.aside:
                report.unchanged += 1
        else:
            self._skip(task.identity, EMPTY if outcome.status == "empty" else OLD)
        report.unknown.update(unknown_kinds(outcome.problems))
        if causes := damage(outcome.problems):
            report.problems.update(causes)
            report.damaged.append(task.candidates[0].path)


def origin(candidates: list[Candidate]) -> str:
    """A stamp of all the places that hold a session."""
    return candidates[0].stamp if len(candidates) == 1 else "|".join(sorted(item.stamp for item in candidates))


def _note_kept_originals(found: Found, ledger: ExportLedger, forgotten: Iterable[Identity]) -> None:
    """Tell each imported session whether the archive has its original, so that the copy does not repeat it."""
    imported = [candidate for candidates in found.values() for candidate in candidates if candidate.original]
    if imported:
        kept = {id for (_, id), entry in ledger.entries.items() if entry.path} | {id for _, id in forgotten}
        for candidate in imported:
            candidate.original_is_kept = candidate.original in kept


def _kept_subagents(found: Found, transaction: Transaction, hidden: set[Identity]) -> set[tuple[str, str]]:
    """The subagents, by source and file name, of sessions that a client has deleted. It may leave them behind."""
    entries, orphans = transaction.ledger.entries.items(), transaction.state.orphans.items()
    gone = [*orphans, *((identity, entry.subagents) for identity, entry in entries if identity not in found)]
    removed = {(source, paths.subagent_name(id.partition("/")[2])) for source, id in hidden if "/" in id}
    return removed | {(source, name) for (source, _), names in gone for name in names}


def _find_clashes(tasks: list[Task], ledger: ExportLedger) -> None:
    """Settle short ids before the workers start, so that the outcome does not depend on which is first."""
    unnamed = sorted((task for task in tasks if task.path is None), key=lambda task: task.identity)
    if unnamed:
        taken = {(source, paths.short_id("", id)) for (source, id), entry in ledger.entries.items() if entry.path}
        for task in unnamed:
            short = (task.identity[0], paths.short_id("", task.identity[1]))
            task.clash = short in taken
            taken.add(short)

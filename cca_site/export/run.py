"""One export, from the histories to the archive."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cca_site import workspace as workspaces
from cca_site.archive.store import LOCK
from cca_site.export import patterns
from cca_site.export.options import Habit, Options
from cca_site.export.plan import Planner, origin
from cca_site.export.projects.finder import Found, find
from cca_site.export.report import Report
from cca_site.export.storage import first_run, resumed
from cca_site.export.storage.ledger import ExportLedger, LedgerEntry
from cca_site.export.storage.state import StateFile
from cca_site.export.storage.transaction import Transaction
from cca_site.export.task import Task, TaskResult
from cca_site.support.errors import CcaError
from cca_site.support.pool import Progress
from cca_site.workspace import Workspace

if TYPE_CHECKING:
    from cca_site.export.watch.recent import Recent

log = logging.getLogger(__name__)


def export(
    workspace: Workspace, options: Options, progress: Progress | None = None, recent: "Recent | None" = None
) -> Report:
    """Bring an archive up to date. Only what has changed is read and written."""
    if workspace.project is None and not options.all_projects:
        raise CcaError(f"{workspace.root} is not in a git repository. Run this in one, or pass --all-projects")
    asked, options = options, with_settings(options, workspace)
    root = options.archive or workspace.archive
    scope = None if options.all_projects else workspace
    report = Report(root, options.dry_run)
    transaction = Transaction(workspace, root)

    if options.dry_run:
        first_run.check_folder(transaction.archive)
        transaction.look()
        planner = Planner(transaction, options, report)
        planner.run(planner.tasks(find(options, scope, report)), progress)
        report.aside = sorted(id for _, id in transaction.state.aside)
        return report
    found = None if transaction.exists and recent is None else find(options, scope, report)
    if found == {} and not transaction.exists:
        return report
    if recent is not None and recent.has_seen(report.looked, found or {}):
        return report
    with transaction.begin():
        transaction.ledger.habit = Habit.after(transaction.ledger.habit, asked)
        found = find(options, scope, report) if found is None else found
        _export(transaction, options, found, report, progress, recent)
    spread_removals(transaction, found)
    if scope is not None and transaction.ledger_file.earlier:  # `find` has taken over the worktrees that it names
        transaction.ledger_file.earlier.unlink(missing_ok=True)
    if recent is not None and not report.failures:
        recent.saw(report.looked, found)
    report.advice = first_run.configure(workspace, root)
    return report


def refresh(workspace: Workspace, root: Path | None = None, found: Found | None = None) -> Report:
    """Take in what was edited, moved or restored in an archive, without a search of any history.

    Where two worktrees have edited one session, its history in `found` tells which of them changed what.
    """
    transaction = Transaction(workspace, root or workspace.archive)
    report = Report(transaction.archive.root)
    with transaction.begin():
        touched = {
            identity: copies for identity, copies in (found or {}).items() if identity in transaction.survey.touched
        }
        _export(transaction, with_settings(Options(), workspace), touched, report, None, None)
    return report


def spread_removals(transaction: Transaction, found: Found | None = None) -> None:
    """After a transaction that removed text, take it out of the other worktrees' archives too."""
    if not transaction.removed_text or transaction.backup is None:
        return
    try:
        for other in other_workspaces(transaction.workspace):
            refresh(other, found=found)
    except (CcaError, OSError) as error:  # its own next export does it, or says what is wrong
        log.warning("another worktree's archive was not brought up to date: %s", error)


def other_workspaces(workspace: Workspace) -> list[Workspace]:
    """The workspaces of the project's other worktrees and clones that have an archive, and so may have edits."""
    archives = StateFile(workspace, workspace.archive).load().archives
    folders = [folder for archive, folder in archives.items() if Path(os.fsdecode(archive), LOCK).exists()]
    found = [*workspaces.in_other_worktrees(workspace), *(workspaces.find(Path(os.fsdecode(f))) for f in folders)]
    ours = {other.archive: other for other in found if other.archive.is_dir() and other.key == workspace.key}
    return [other for archive, other in ours.items() if archive != workspace.archive]


def with_settings(options: Options, workspace: Workspace) -> Options:
    """The options, with those that the settings turn on."""
    settings = workspace.settings
    return replace(options, full=options.full or settings.full, sidecar=options.sidecar or settings.sidecar)


def record(ledger: ExportLedger, task: Task, outcome: TaskResult) -> LedgerEntry:
    """Note in the ledger what came of a task, all but the recipe."""
    entry = ledger.entries.setdefault(task.identity, LedgerEntry())
    if task.candidates:
        entry.origin = origin(task.candidates)
    elif entry.origin:
        entry.origin = "gone"
    entry.path, entry.ended = outcome.path, outcome.ended
    if not task.aside:
        entry.digests = outcome.digests
    return entry


def _export(
    transaction: Transaction,
    options: Options,
    found: Found,
    report: Report,
    progress: Progress | None,
    recent: "Recent | None",
) -> None:
    state = transaction.state
    _update_patterns(transaction, options)
    for identity in state.forgotten & found.keys():
        resumed.follow(state.outlines, identity, found[identity], origin(found[identity]))
    planner = Planner(transaction, options, report, recent)
    tasks = planner.tasks(found)
    if options.newest is not None:
        chosen = _newest(tasks, options.newest)
        tasks, report.waiting = chosen, len(tasks) - len(chosen)
    refilled, older = [], {}
    for task, outcome in planner.run(tasks, progress):
        if outcome.status == "failed":
            continue
        entry = record(transaction.ledger, task, outcome)
        entry.recipe = planner.recipe_for(entry)
        if outcome.path is not None:
            transaction.record(task.identity, outcome.path, outcome.replaced, verified=outcome.verified)
        if options.discard_edits:  # so that the same edit can be made again
            state.former.pop(task.identity, None)
        if outcome.restored:
            log.info("%s is restored from the safety copy: a file of it was emptied", task.identity[1])
            refilled.append(task.identity)
        if outcome.path and not task.path and all(candidate.predates_clone for candidate in task.candidates):
            older[task.identity] = outcome.ended
        transaction.removed_text |= outcome.removed_text
    transaction.hold_back(refilled, "an edit may have been undone")
    transaction.hold_back(older, "it is older than this clone", ended=older)
    report.restored = transaction.restored + len(refilled)
    report.aside = sorted(id for _, id in state.aside)
    report.set_aside = sorted(id for _, id in transaction.survey.missing)
    report.older_patterns = sorted(
        {name for name, _ in state.patterns} - transaction.workspace.settings.redact.patterns.keys()
    )


def _newest(tasks: list[Task], budget: int) -> list[Task]:
    """The tasks of archived sessions, and of the new ones that were last written to, until `budget` bytes are spent."""
    chosen = [task for task in tasks if task.path]
    for task in sorted((task for task in tasks if not task.path), key=_last_written, reverse=True):
        if budget <= 0:
            break
        chosen.append(task)
        budget -= task.size
    return chosen


def _last_written(task: Task) -> float:
    try:
        return max((os.path.getmtime(candidate.path) for candidate in task.candidates), default=0)
    except OSError as error:  # reading it will say what is wrong
        log.debug("%s has no time: %s", task.identity[1], error)
        return 0


def _update_patterns(transaction: Transaction, options: Options) -> None:
    """Remember the settings' new patterns for good, unless one is so broad that it may be a mistake."""
    state, chosen = transaction.state, transaction.workspace.settings.redact.patterns
    committed = patterns.on_default_branch(transaction.workspace) if transaction.is_first else []
    for name in options.drop_patterns:
        if name not in dict(state.patterns):
            raise CcaError(f"no pattern named {name!r} has been applied; `cca doctor` lists those that have")
    state.patterns = [pattern for pattern in state.patterns if pattern[0] not in options.drop_patterns]
    for pattern in [*chosen.items(), *options.patterns, *committed]:
        if pattern not in state.patterns:
            patterns.check(pattern, transaction.archive, [] if options.yes else transaction.listing)
            state.patterns.append(pattern)
            transaction.removed_text = True

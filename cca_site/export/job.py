"""Exports one session: reads, redacts, merges and writes it. This runs in a worker process."""

import logging
from collections import Counter

from msgspec import Struct

from cca_site.archive import paths, store
from cca_site.archive.codec import writer
from cca_site.archive.codec.reader import Document
from cca_site.archive.merging import overlaps
from cca_site.archive.merging.hand_edits import discard_edits
from cca_site.archive.merging.merge import abandon_replaced, merge
from cca_site.archive.store import Archive, subagent_names
from cca_site.export import patterns, prepare, sidecar
from cca_site.export.elsewhere import ProjectPatterns
from cca_site.export.options import Options
from cca_site.export.projects.finder import failure_line
from cca_site.export.storage import resumed
from cca_site.export.storage.ledger import digest, digests, file_name
from cca_site.export.stored import StoredSession
from cca_site.export.task import Task, TaskResult
from cca_site.export.watch.recent import Recent
from cca_site.model import Identity, Session
from cca_site.redact import Redactor
from cca_site.sources import registry
from cca_site.support.errors import CcaError

log = logging.getLogger(__name__)


class Job(Struct, kw_only=True):
    """The settings of one export. Call it with a task to export that session."""

    archive: Archive
    backup: Archive | None
    preview: Archive | None  # where to write instead, for the reading commands
    options: Options
    redactor: Redactor
    project_patterns: ProjectPatterns | None  # None if the archive is for one project, and is its own
    user: str | None
    project: str | None  # None with --all-projects
    images: bool
    forgotten: set[Identity]
    aside: set[Identity]
    vanished: list[resumed.Vanished]
    recent: Recent | None = None

    def __call__(self, task: Task) -> TaskResult:
        outcome = TaskResult(task.identity, "unchanged", task.path)
        try:
            update = self._update(task, outcome)
        except Exception as error:  # one session's trouble must not cost the others
            if self.recent is not None:
                self.recent.drop(outcome.path or "")  # a merge may have half changed it
            origin = task.candidates[0].path if task.candidates else self.archive.root / (task.path or "")
            is_named = isinstance(error, CcaError) and str(self.archive.root) in str(error)
            return TaskResult(
                task.identity, "failed", task.path, message=str(error) if is_named else failure_line(origin, error)
            )
        if update is not None:
            self._write(*update, outcome)
        return outcome

    def _update(self, task: Task, outcome: TaskResult) -> tuple[StoredSession, dict[str, bytes]] | None:
        """What is stored, and the session's files as they should be. None if it gets no file."""
        new = self._read(task, outcome)
        if task.only_read:
            return None
        cleaner = self._redactor_for(task, new).cleaner()
        if new is not None:
            outcome.secrets = cleaner.session(new)
            if task.original is not None and not self.options.discard_edits:
                task.original.give_edits(new)
        if task.path is None:
            outcome.ended = (new.ended or new.started) if new else None
            if new is None or (self.options.since and (outcome.ended or 0) < self.options.since):
                outcome.status = "empty" if new is None else "old"
                return None
        path = outcome.path = task.path or self._new_path(task, new)
        if new is not None and task.path is not None:
            self._trim_early(new, path)
        stored, fresh = StoredSession(task, path, self.archive, self.backup, cleaner), _by_file(new, path)
        forgotten = subagent_names(task.identity, self.forgotten)
        for file in stored.files():
            if file_name(file) not in forgotten:
                stored.load(file, fresh.get(file), self.recent, discard_edits=self.options.discard_edits)
        if new is None and path not in stored.documents:
            raise CcaError(f"{self.archive.root / path}: it is empty or damaged, and there is no other copy")
        if new is not None and path in stored.documents:
            agents = [document.thread for file, document in stored.documents.items() if file != path]
            overlaps.remove(stored.documents[path].thread, agents, new)
        fresh = {file: thread for file, thread in _by_file(new, path).items() if file_name(file) not in forgotten}
        _describe(stored, fresh, outcome)
        # Without the history, rendering would lose the places of events that were deleted with their rows.
        has_gaps = any(document.gaps for document in stored.documents.values())
        is_outdated = stored.differs or self._subagents_changed(stored)
        if not fresh and not stored.secrets and (has_gaps or not is_outdated):
            files = self._as_they_are(stored)
        else:
            files = self._render(stored, fresh)
        if self.preview is None:
            stored.check_untouched()
        return stored, files

    def _read(self, task: Task, outcome: TaskResult) -> Session | None:
        """Read the session from every place in the histories that holds it."""
        session = None
        for candidate in sorted(task.candidates, key=lambda candidate: (candidate.size, candidate.path)):
            copy = registry.load(task.identity[0]).read(candidate)
            if copy is not None:
                outcome.problems = dict(prepare.problems(copy) + Counter(outcome.problems))
                session = copy if session is None else _join_histories(session, copy)
        if session is None:
            return None
        session.source, session.id = task.identity
        prepare.label(session, self.user, self.project)
        # Once a session has a file, that shows where its own part begins.
        return session if task.path else resumed.without_copied(session, self.vanished)

    def _redactor_for(self, task: Task, session: Session | None) -> Redactor:
        """The export's redactor, with the patterns of the session's own project."""
        if self.project_patterns is None:
            return self.redactor
        own = self.project_patterns.of_session(task.original, session.cwd if session else None)
        return patterns.extended(self.redactor, own)

    def _new_path(self, task: Task, session: Session | None) -> str:
        """A free path for a session that has no file yet."""
        assert session is not None
        for clash in (task.clash, True):
            short = paths.short_id(registry.AGENTS[session.source].tag, session.id, clash=clash)
            path = paths.session_path(session, short, by_project=self.project is None)
            if not (self.archive.root / path).exists() or not (data := self.archive.read(path)):
                return path
            self.archive.document(path, data)  # a damaged file here may be this very session, edited: it raises
        raise CcaError(f"{self.archive.root / path} holds something else")

    def _trim_early(self, new: Session, path: str) -> None:
        """Cut what will be cut anyway, so that whole results and the stored copy are not in memory together."""
        try:
            if not (self.options.full or self.archive.summary(path).full):
                for thread in new.threads:
                    prepare.trim(thread, images=True)
        except CcaError as error:
            log.debug("%s is trimmed later: %s", path, error)

    def _subagents_changed(self, stored: StoredSession) -> bool:
        """Whether the session's own file may count other subagents than it now has."""
        task, names = stored.task, set(map(file_name, stored.documents))
        has_gained = bool(task.digests) and not names <= task.digests.keys()
        return has_gained or bool(subagent_names(task.identity, self.forgotten | self.aside))

    def _as_they_are(self, stored: StoredSession) -> dict[str, bytes]:
        files = sorted([*stored.documents, paths.sidecar_path(stored.path)], key=lambda file: file == stored.path)
        return {file: data for file in files if (data := stored.unchanged_bytes(file))}

    def _render(self, stored: StoredSession, fresh: dict[str, Session]) -> dict[str, bytes]:
        """The files of the stored threads and the fresh ones together. The session's own is last."""
        path, documents, source = stored.path, stored.documents, stored.task.identity[0]
        rewinds = registry.deletes_rewinds(source)
        full = self.options.full or any(document.thread.full for document in documents.values())
        only_stored = sorted(documents.keys() - fresh.keys(), key=lambda file: documents[file].order)
        threads = {file: self._thread(documents.get(file), new, full, rewinds) for file, new in fresh.items()}
        threads |= {file: documents[file].thread for file in only_stored}
        session = threads.pop(path)
        aside = subagent_names(stored.task.identity, self.aside)
        session.subagents = [thread for file, thread in threads.items() if file_name(file) not in aside]
        if documents and rewinds:
            abandon_replaced(session)
        session.edited |= any(agent.edited for agent in session.subagents)
        documents.clear()  # makes room for the new files
        files = store.render(session, path)
        if self.options.sidecar or (self.archive.root / paths.sidecar_path(path)).is_file():
            files = {paths.sidecar_path(path): sidecar.render(session)} | files
        if self.recent is not None:
            self.recent.keep(path, files, session)
        numbered = enumerate(threads.items(), 1)
        return {file: writer.render(thread, n) for n, (file, thread) in numbered if file_name(file) in aside} | files

    def _thread(self, old: Document | None, new: Session, full: bool, rewinds: bool) -> Session:
        """Trim a freshly read thread, and merge it with its stored copy."""
        if old is not None and old.thread.edited and self.options.discard_edits:
            discard_edits(old, new)
        new.full = full
        prepare.trim(new, images=self.images)
        return new if old is None else merge(old, new, rewinds=rewinds)

    def _write(self, stored: StoredSession, files: dict[str, bytes], outcome: TaskResult) -> None:
        """Write what has changed. The backup goes first, so that it never lags behind the archive."""
        beside = paths.sidecar_path(stored.path)
        if (self.archive.root / beside).is_file():
            stored.in_archive[beside] = digest(self.archive.read(beside))
        now, aside = digests(files), subagent_names(stored.task.identity, self.aside)
        shown = [file for file in files if not stored.task.aside and file_name(file) not in aside]
        changed = [file for file in shown if stored.in_archive.get(file) != now[file_name(file)]]
        outcome.digests = {file_name(file): now[file_name(file)] for file in shown}
        outcome.replaced = {*stored.in_archive.values(), *stored.in_backup.values()}.difference(now.values())
        if changed:
            outcome.status = "updated" if stored.path in stored.in_archive else "new"
        if self.options.dry_run:
            return
        if self.preview is not None:
            shows_aside = not aside.isdisjoint(map(file_name, stored.in_archive))  # as a backup does
            for file in shown if changed or shows_aside else ():
                self.preview.write(file, files[file])
            return
        for file, data in files.items():
            if self.backup is not None and stored.in_backup.get(file) != now[file_name(file)]:
                self.backup.write(stored.backup_file(file), data, durable=stored.task.aside)
        for file in changed:
            self.archive.write(file, files[file], durable=file in stored.in_archive)
        self.archive.remove(file for file in stored.in_archive if file_name(file) in aside and self.backup is not None)


def _describe(stored: StoredSession, fresh: dict[str, Session], outcome: TaskResult) -> None:
    """Say in the outcome what was found in the stored files."""
    secrets = Counter(outcome.secrets)
    for file in stored.secrets.keys() - fresh.keys():  # the history's copy of the others has been counted
        secrets.update(stored.secrets[file])
    is_edited = stored.differs and any(document.thread.edited for document in stored.documents.values())
    may_be_edited = not stored.verified and bool(stored.task.digests)
    outcome.secrets, outcome.removed_text = dict(secrets), is_edited or may_be_edited or bool(stored.secrets)
    outcome.restored, outcome.verified = stored.restored, stored.verified


def _by_file(session: Session | None, path: str) -> dict[str, Session]:
    if session is None:
        return {}
    return {paths.subagent_path(path, agent.id): agent for agent in session.subagents} | {path: session}


def _join_histories(smaller: Session, larger: Session) -> Session:
    """One session from two places in a history."""
    agents = {agent.id: agent for agent in smaller.subagents}
    joined = [
        merge(Document(agents.pop(agent.id)), agent) if agent.id in agents else agent for agent in larger.subagents
    ]
    larger.subagents = [*joined, *agents.values()]
    return merge(Document(smaller), larger)

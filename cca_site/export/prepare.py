"""Turns what a source read into what may be stored: placed, redacted, and with long reads of its files cut."""

import logging
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cca_site.analysis.threads import tools
from cca_site.export import worktrees
from cca_site.model import Event, Session
from cca_site.model.markers import REDACTED, cut_marker
from cca_site.support.memo import per_export
from cca_site.support.project import Project, comparable, project_name

log = logging.getLogger(__name__)


HEAD, TAIL = 400, 600  # characters of a long read that are kept
FAILURE_FACTOR = 4  # release 0.1 cut every result, and kept this many times as much of a failed one
_SLACK = 200  # a result only this much longer stays whole
_LONGEST_WHOLE = HEAD + TAIL + _SLACK
_ROOTED = re.compile(r"[/\\~]|[A-Za-z]:")

_project_name = per_export(project_name)
_LONGEST_MARKER = 80  # characters


@per_export
def _repository(cwd: str) -> Project | None:
    return Project.find(Path(cwd)) if Path(cwd).is_absolute() and _is_folder(cwd) else None


def label(session: Session, user: str | None, project: str | None) -> None:
    """Say whose session it is, where in the repository it ran and, if it recorded no branch, which one that has now."""
    session.user = user
    for agent in session.subagents:
        agent.cwd = agent.cwd or session.cwd
    session.project = project or (_project_name(session.cwd) if session.cwd else None)
    if not session.cwd:
        return
    found = _repository(session.cwd)
    session.worktrees = worktrees.edited_in(session, found)
    if found is None:
        if "\0" not in session.cwd and (above := _repository_above(session.cwd)):
            worktrees.place_removed_folder(session, above)
        return
    if found.name == session.project:  # and not a submodule's
        session.depth = len(Path(session.cwd).parts) - len(found.root.parts)
    if session.branch is None:
        session.branch = found.branch
        session.branch_inferred = session.branch is not None


def problems(session: Session) -> Counter[str]:
    """The damage found in a session and its subagents, by cause."""
    return sum((Counter(thread.problems) for thread in session.threads if thread.problems), Counter())


def trim(thread: Session, *, images: bool) -> None:
    """Shorten long reads of the repository's files, unless the thread is kept in full. Other results stay whole.

    Without `images`, also leave out images, which redaction cannot read. Redact first: half a secret is not found.
    """
    if not images:
        for event in thread.events:
            for image in event.images or ():
                image.data = None
    if not thread.full:
        for result in _long_repository_reads(thread):
            result.text, result.chars = shorten(result), result.chars or len(result.text)


def _long_repository_reads(thread: Session) -> Iterator[Event]:
    """The long, successful results that hold a file of the thread's repository."""
    long = [event for event in thread.events if event.kind == "result" and len(event.text) > _LONGEST_WHOLE]
    if not long or not thread.cwd or "\0" in thread.cwd:
        return
    calls = {event.key: event for event in thread.events if event.kind == "call"}
    folders = tuple(f"{folder}/" for folder in _repository_folders(_resolve(thread.cwd), thread.branch))
    for result in long:
        call = calls.get(result.call or "")
        if call is None or result.status or not tools.returns_file(thread.source, call.tool):
            continue
        file = (call.fields or {}).get(tools.target_field(thread.source, call.tool))
        if not isinstance(file, str) or "://" in file or "\0" in file:
            continue
        if _resolve(file if _ROOTED.match(file) else f"{thread.cwd}/{file}").startswith(folders):
            yield result


def _repository_folders(cwd: str, branch: str | None) -> list[str]:
    """The working trees of the repository that a thread ran in."""
    if repository := _repository_above(cwd):
        return repository.folders
    # It ran on another machine, or its folder is gone: only a recorded branch shows that it was a repository.
    return [cwd] if branch and not _is_folder(cwd) else []


@per_export
def _resolve(path: str) -> str:
    """A path without `..`, links or the `~` that redaction wrote. It may be from another kind of system."""
    path = os.path.expanduser(path.replace("\\", "/"))
    if not os.path.isabs(path):
        return comparable(posixpath.normpath(path))
    folder, name = os.path.split(path)  # files are many and their folders few, so each folder is resolved once
    path = os.path.normpath(os.path.join(_real_folder(folder), name))
    return comparable(os.path.realpath(path) if os.path.islink(path) else path)


@per_export
def _real_folder(folder: str) -> str:
    return os.path.realpath(folder)


@per_export
def _repository_above(folder: str) -> Project | None:
    """The repository that holds a folder, or held it until it was removed."""
    return Project.find(Path(folder)) if os.path.isabs(folder) else None


def shorten(event: Event) -> str:
    """A result's head and tail, cut at line ends where there are any near, around a line that says what is missing."""
    text = event.text
    first, last = (HEAD * FAILURE_FACTOR, TAIL * FAILURE_FACTOR) if event.status else (HEAD, TAIL)
    if len(text) <= first + last + _SLACK:
        return text
    head = text.rfind("\n", first // 2, first + 1)
    tail = text.find("\n", len(text) - last - 1, len(text) - last // 2)
    head, tail = first if head < 0 else head, len(text) - last if tail < 0 else tail + 1
    head, tail = _before_marker(text, head), _before_marker(text, tail)
    return text[:head] + cut_marker(tail - head) + text[tail:]


def _before_marker(text: str, position: int) -> int:
    """Move a cut to before the redaction marker that it would split, since half of one looks like a secret."""
    start = text.rfind(REDACTED, max(position - _LONGEST_MARKER, 0), position + len(REDACTED) - 1)
    return start if start >= 0 and "]" not in text[start:position] else position


def _is_folder(path: str) -> bool:
    try:
        return Path(path).is_dir()
    except (OSError, ValueError) as error:
        log.debug("%r is no folder: %s", path, error)
        return False

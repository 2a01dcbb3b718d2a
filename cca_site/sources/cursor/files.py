"""Finds the sessions that have files of their own: the command line's stores, and transcripts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cca_site.sources.base import Candidate
from cca_site.sources.sqlite import database_stamp
from cca_site.support.files import entries, stamp
from cca_site.support.memo import per_export

COMPOSER, PANEL, STORE, TRANSCRIPT = "composer", "panel", "store", "transcript"
SUFFIXES = (".jsonl", ".txt")  # the fuller first


class Origin(NamedTuple):
    """Which kind of storage holds a session, and where. It is a candidate's `extra`."""

    kind: str
    folders: tuple[str, ...] = ()  # in the editor: the workspace's folders
    copies: tuple[str, ...] = ()  # of a transcript: each of its files, the one that tells its folder first


def stores(root: Path) -> Iterator[Candidate]:
    """List the command line's stores. `root` is `~/.cursor`, or anything from `chats` down to a `store.db`."""
    homes = [root / name for name in ("chats", "acp-sessions") if (root / name).is_dir()]
    for home in homes or [root.parent if root.name == "store.db" else root]:
        for path in _stores(str(home), 2):
            with suppress(FileNotFoundError):
                name = os.path.basename(os.path.dirname(os.path.abspath(path)))
                yield Candidate(name, path, database_stamp(path), os.path.getsize(path), extra=Origin(STORE))


def transcripts(root: Path) -> Iterator[Candidate]:
    """List the transcripts, one for each session.

    `root` is `~/.cursor`, or anything from `projects` down to a transcript.
    """
    if root.is_file():
        paths = [str(root)] if root.suffix in SUFFIXES else []
    elif "agent-transcripts" in (root.name, root.parent.name):
        paths = in_folder(str(root))
    else:
        projects = [str(root), *(entry.path for folder in (root, root / "projects") for entry in entries(folder))]
        paths = [path for project in projects for path in in_folder(os.path.join(project, "agent-transcripts"))]
    for name, copies in _by_id(paths).items():
        with suppress(FileNotFoundError):
            fullest = max(copies, key=_fullness)
            copies.sort(key=lambda path: (_has_no_folder(path), path != fullest))
            stats = [os.stat(file) for file in (*copies, *subagent_files(*copies))]
            size = sum(stat.st_size for stat in stats)
            yield Candidate(name, fullest, stamp(*stats), size, extra=Origin(TRANSCRIPT, copies=tuple(copies)))


@per_export
def transcripts_by_id(projects: Path) -> dict[str, Candidate]:
    """The transcripts under a folder by session, listed once for each export."""
    return {candidate.id: candidate for candidate in transcripts(projects)}


def in_folder(folder: str) -> list[str]:
    """A folder's transcripts, flat or each in a folder of its own, one for each id."""
    paths = []
    for entry in entries(folder):
        if entry.is_dir():
            inner = (os.path.join(entry.path, entry.name + suffix) for suffix in SUFFIXES)
            paths += [path for path in inner if os.path.isfile(path)]
        elif entry.name.endswith(SUFFIXES):
            paths.append(entry.path)
    best: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: path.endswith(".txt")):
        best.setdefault(_stem(path), path)
    return list(best.values())


def subagent_files(*copies: str) -> list[str]:
    """The fullest transcript of each subagent, beside any copy of its session's."""
    paths = []
    for path in copies:
        folder, name = os.path.dirname(path), _stem(path)
        paths += in_folder(os.path.join(folder, "" if os.path.basename(folder) == name else name, "subagents"))
    return [max(found, key=_fullness) for found in _by_id(paths).values()]


def _by_id(paths: list[str]) -> dict[str, list[str]]:
    """Group transcripts by session.

    A session that was open in two windows has a transcript under each, and they need not be alike.
    """
    copies: dict[str, list[str]] = {}
    for path in paths:
        copies.setdefault(_stem(path), []).append(path)
    return copies


def _fullness(path: str) -> tuple[bool, int]:
    return path.endswith(SUFFIXES[0]), os.path.getsize(path)


def _has_no_folder(path: str) -> bool:
    """Whether a transcript is that of a window with no folder open, or of an untitled workspace."""
    slugs = (folder.parent.name for folder in Path(path).parents if folder.name == "agent-transcripts")
    return any(slug == "empty-window" or slug.isdigit() for slug in slugs)


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _stores(folder: str, depth: int) -> Iterator[str]:
    if os.path.isfile(path := os.path.join(folder, "store.db")):
        yield path
    elif depth and os.path.basename(folder) not in ("projects", "User"):
        for entry in entries(folder):
            if entry.is_dir():
                yield from _stores(entry.path, depth - 1)

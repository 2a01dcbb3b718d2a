"""What an export is asked to do."""

import os
from pathlib import Path

from msgspec import Struct

_AS_GIVEN = ("all_projects", "full", "sidecar", "since")


class Options(Struct, kw_only=True):
    """The options of one export."""

    archive: Path | None = None  # None is the workspace's
    sources: list[str] = []  # asked for by name; none means all that are there
    roots: dict[str, list[Path]] = {}  # from --<source>-dir
    all_projects: bool = False
    full: bool = False
    sidecar: bool = False
    force: bool = False
    discard_edits: bool = False
    patterns: list[tuple[str, str]] = []  # to redact, beside those of the settings
    drop_patterns: list[str] = []  # names of patterns that were applied once, and are no longer wanted
    yes: bool = False  # apply a new pattern, however much it removes
    since: int | None = None  # leave out new sessions that ended before this time
    newest: int | None = None  # export about this many bytes of new sessions, the latest; the next export does the rest
    dry_run: bool = False
    diagnose: bool = False  # in a dry run: read the unchanged histories too, only to report their damage
    only: list[str] | None = None  # for a watcher: look at no other source, and wait for one that is absent


class Habit(Struct, kw_only=True):
    """How this machine exports into an archive, so that a server can go on in the same way."""

    sources: list[str] = []  # all that were ever asked for; none once an export has asked for every one
    roots: dict[str, bytes] = {}  # each source's paths, with a null byte between them
    all_projects: bool = False
    full: bool = False
    sidecar: bool = False
    since: int | None = None

    @classmethod
    def after(cls, before: "Habit | None", options: Options) -> "Habit":
        """The habit once an export with these options has run. One of some sources changes nothing for the others."""
        before = before or cls(sources=options.sources)
        kept = {name: root for name, root in before.roots.items() if options.sources and name not in options.sources}
        return cls(
            sources=sorted({*before.sources, *options.sources}) if before.sources and options.sources else [],
            roots=kept | {name: b"\0".join(map(os.fsencode, paths)) for name, paths in options.roots.items()},
            **{name: getattr(options, name) for name in _AS_GIVEN},
        )

    def options(self) -> Options:
        """The options that repeat it."""
        roots = {name: list(map(Path, os.fsdecode(paths).split("\0"))) for name, paths in self.roots.items()}
        return Options(sources=self.sources, roots=roots, **{name: getattr(self, name) for name in _AS_GIVEN})

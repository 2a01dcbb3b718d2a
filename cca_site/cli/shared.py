"""Options and output that several commands share."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from cca_site.export.options import Options
from cca_site.sources.registry import AGENTS
from cca_site.support.errors import UsageError
from cca_site.support.text import printable

if TYPE_CHECKING:
    from cca_site.analysis.lists.filters import Filter
    from cca_site.library import Library
    from cca_site.library.transcripts import Transcripts
    from cca_site.model import Summary
    from cca_site.workspace import Workspace


def path(text: str) -> Path:
    """A path argument: absolute, with `~` expanded."""
    return Path(os.path.realpath(os.path.expanduser(text)))


def add_source_options(parser: argparse.ArgumentParser, *, all_projects: bool = True) -> None:
    """Add the options that say which histories to read. `source_options` reads them."""
    parser.set_defaults(all_projects=False)
    if all_projects:
        parser.add_argument(
            "--all-projects", action="store_true", help="take every project's sessions, not only this one's"
        )
    group = parser.add_argument_group(
        "histories", "By default every agent is read, in its usual place. Each option may be repeated."
    )
    group.add_argument(
        "--source",
        action="append",
        type=str.lower,
        choices=["auto", *AGENTS],
        metavar="AGENT",
        help=f"read only this agent: {', '.join(AGENTS)} (default: auto, which is all)",
    )
    for name, agent in AGENTS.items():
        group.add_argument(
            f"--{name}-dir", action="append", type=path, metavar="PATH", help=f"where {agent.label}'s history is"
        )


def source_options(args: argparse.Namespace) -> Options:
    """The export options that `add_source_options` asks for."""
    roots = {name: getattr(args, f"{name.replace('-', '_')}_dir") for name in AGENTS}
    return Options(
        sources=[] if "auto" in (args.source or ()) else list(dict.fromkeys(args.source or ())),
        roots={name: paths for name, paths in roots.items() if paths},
        all_projects=args.all_projects,
    )


def add_library_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say which sessions a reading command sees. `open_library` reads them."""
    parser.add_argument("--archive", type=path, metavar="DIR", help="read this archive alone, and no history")
    add_source_options(parser)


def open_library(args: argparse.Namespace, workspace: "Workspace") -> "Library":
    """The sessions that the options name. What could not be read is said on stderr."""
    from cca_site.library import Library

    options = source_options(args)
    if args.archive:
        library = Library.of_archive(args.archive)
    else:
        with ProgressBar("Reading histories") as progress:
            library = Library.of_workspace(workspace, options, progress)
    if options.sources:
        library.summaries = [summary for summary in library.summaries if summary.source in options.sources]
    for error in library.errors:
        say(f"cca: {error}")
    return library


def open_files(args: argparse.Namespace, workspace: "Workspace", names: list[str]) -> "Transcripts":
    """The sessions in the files, folders and globs that were named. What could not be read is said on stderr."""
    from cca_site.library.transcripts import Transcripts

    transcripts = Transcripts(names, workspace, source_options(args).sources)
    for error in transcripts.errors + transcripts.warnings:
        say(f"cca: {error}")
    return transcripts


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    """Add --branch, --user, --model, --from and --to. `session_filter` reads them."""
    group = parser.add_argument_group("filters")
    group.add_argument(
        "--branch", metavar="NAME", help="only sessions on this branch; part of a name and wildcards work too"
    )
    group.add_argument("--user", metavar="NAME", help="only this person's sessions")
    group.add_argument("--model", metavar="NAME", help="only sessions that used this model")
    group.add_argument(
        "--from", dest="start", metavar="DATE", help="from this date on, such as 2026-03-01, yesterday or '3 days ago'"
    )
    group.add_argument("--to", dest="end", metavar="DATE", help="up to and including this date")


def add_keyword_option(parser: argparse.ArgumentParser) -> None:
    """Add --keyword, which `session_filter` reads too."""
    parser.add_argument(
        "-k", "--keyword", metavar="WORDS", help="only sessions with these words in the title, branch, project or id"
    )


def session_filter(args: argparse.Namespace) -> "Filter":
    """What `add_filter_options` asks for. Call it before `open_library`, so that a bad date fails at once."""
    from cca_site.analysis.lists.filters import Filter

    chosen = Filter(branch=args.branch, user=args.user, model=args.model, keyword=getattr(args, "keyword", None))
    if args.start is not None or args.end is not None:
        from cca_site.support import dates

        chosen.start = None if args.start is None else dates.span(args.start)[0]
        chosen.end = None if args.end is None else dates.span(args.end)[1]
        if chosen.start is not None and chosen.end is not None and chosen.start >= chosen.end:
            raise UsageError(f"--from {args.start!r} is later than --to {args.end!r}")
    return chosen


def add_pager_option(parser: argparse.ArgumentParser) -> None:
    """Add --no-pager, which sets `args.pager`."""
    parser.add_argument("--no-pager", dest="pager", action="store_false", help="do not send long output to a pager")


def say_none(unfiltered: int) -> None:
    """Say why there is nothing to show, given how many sessions there were before the filters."""
    if unfiltered:
        say(f"No session fits; there {'is 1' if unfiltered == 1 else f'are {unfiltered:,}'} without the filters.")
    else:
        say("No sessions found. --all-projects looks in other projects, and `cca doctor` says where cca looked.")


def count(text: str) -> int:
    """An argument that is a whole number above zero."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def add_session_choice(parser: argparse.ArgumentParser) -> None:
    """Add ID and --last. `chosen_session` reads them."""
    parser.add_argument("id", nargs="?", metavar="ID", help="a session's id, or any unique start of it")
    parser.add_argument("--last", action="store_true", help="take the session that was active last")


def chosen_session(args: argparse.Namespace, library: "Library") -> "Summary":
    """The session that ID or --last names."""
    if (args.id is None) != args.last:
        raise UsageError("give a session's ID, or --last")
    return library.last() if args.last else library.find(args.id)


def say(message: str) -> None:
    """Print progress or a warning on stderr."""
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """JSON on stdout, with nothing in it that a terminal would obey."""
    from cca_site.archive.codec.escapes import escape_controls

    data = msgspec.json.encode(value)
    sys.stdout.flush()
    sys.stdout.buffer.write(escape_controls(msgspec.json.format(data, indent=2) if sys.stdout.isatty() else data))
    sys.stdout.buffer.write(b"\n")


class ProgressBar:
    """Draws progress on one line of stderr, when that is a terminal. Call it with the work done and the total."""

    WIDTH = 28

    def __init__(self, label: str) -> None:
        self._label, self._shown = label, -1

    def __enter__(self) -> "ProgressBar":
        return self

    def __call__(self, done: int, total: int) -> None:
        percent = done * 100 // max(total, 1)
        if percent != self._shown and sys.stderr.isatty():
            self._shown, filled = percent, self.WIDTH * percent // 100
            bar = "█" * filled + "░" * (self.WIDTH - filled)
            print(f"\r{self._label} {bar} {percent:3}%", end="", file=sys.stderr, flush=True)

    def __exit__(self, *_: object) -> None:
        if self._shown >= 0:
            print("\r" + " " * (len(self._label) + self.WIDTH + 6), end="\r", file=sys.stderr, flush=True)

"""`cca search`: find the sessions and messages that hold some words."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

from cca_site import workspace as workspaces
from cca_site.cli import shared
from cca_site.library import Library
from cca_site.model import Summary
from cca_site.search import finder, query
from cca_site.support.cache import Cache, retry_if_cleared
from cca_site.support.errors import UsageError
from cca_site.support.text import plural
from cca_site.terminal import hits, style

_TIMEFRAMES = {"today": "today", "week": "7 days ago", "month": "30 days ago", "year": "365 days ago"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="*", metavar="QUERY", help='words, a "quoted phrase", or a session\'s id')
    parser.add_argument("--deep", action="store_true", help="rank by all the text, instead of putting titles first")
    parser.add_argument(
        "--scope",
        type=str.lower,
        choices=["all", *finder.SCOPES],
        help="search only failures, prompts like this one, tool calls, or the paths that were read and changed",
    )
    parser.add_argument(
        "--timeframe",
        metavar="PERIOD",
        help="only this far back: today, week, month, year, or a number of days such as 14d",
    )
    parser.add_argument(
        "-n", "--limit", type=shared.count, default=10, metavar="N", help="show at most N sessions (default: 10)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with one row for each hit")
    shared.add_filter_options(parser)
    shared.add_library_options(parser)
    _accept_dashes(parser)


def run(args: argparse.Namespace) -> int:
    text = " ".join(args.query).encode(errors="replace").decode()
    if not args.query:
        raise UsageError("say what to search for")
    if len(text) > query.LIMIT:
        raise UsageError(f"the query is past the limit of {query.LIMIT:,} characters")
    if args.timeframe is not None:
        args.start = _since(args)
    chosen = shared.session_filter(args)
    workspace = workspaces.find()
    archive, scope = args.archive or workspace.archive, None if args.scope == "all" else args.scope

    def search() -> tuple[Library, list[Summary], list[finder.Result], list[str]]:
        library = shared.open_library(args, workspace)
        among, said = chosen.apply(library.summaries), len(library.errors)
        request = finder.Request(text=text, among=among, limit=min(args.limit, len(among)), deep=args.deep, scope=scope)
        index = Cache.of(archive, "search").directory() / _index_name(args)
        with shared.ProgressBar("Indexing") as progress:
            return library, among, finder.search(library, index, request, progress), library.errors[said:]

    library, among, results, errors = retry_if_cleared(archive, search)
    for error in errors:
        shared.say(f"cca: {error}")
    if args.json:
        shared.print_json(hits.rows(results, library, workspace.settings.section))
    elif results:
        style.show(hits.lines(results, library, style.Style.detect()), pager=False)
    else:
        hint = ""
        if not query.parse(text).terms:
            hint = " Punctuation on its own is not searched."
        elif hidden := len(library.summaries) - len(among):
            hint = f" The filters leave out {hidden:,} more."
        elif workspace.project and not (args.all_projects or args.archive):
            hint = " --all-projects looks beyond this repository."
        shared.say(f"Nothing matches {text!r} in {plural(len(among), 'session')}.{hint}")
    return 0


def _index_name(args: argparse.Namespace) -> str:
    """The file name of the search index.

    Each set of sessions has its own index, since an index drops the sessions that it is not given.
    """
    if args.archive:
        return "archive.db"
    return "all-projects.db" if args.all_projects else "project.db"


def _since(args: argparse.Namespace) -> str:
    frame = args.timeframe.strip().lower()
    if args.start is not None:
        raise UsageError("give --timeframe or --from, not both")
    if frame not in _TIMEFRAMES and not re.fullmatch(r"[0-9]{1,4}[hdw]", frame):
        raise UsageError(f"--timeframe {args.timeframe!r} is none of today, week, month, year, 12h, 14d or 3w")
    return _TIMEFRAMES.get(frame) or frame


def _accept_dashes(parser: argparse.ArgumentParser) -> None:
    """Let a query be `--no-verify`, and go on after an option. Beside other words, such a word is a mistyped option."""
    parse = parser.parse_known_args

    def lenient(args: Sequence[str] | None = None, namespace: Any = None) -> tuple[argparse.Namespace, list[str]]:
        found, rest = parse(args, namespace)
        plain = [word for word in rest if not word.startswith("-") or " " in word]
        if (found.query or plain) and plain != rest and "--" not in rest:
            return found, rest
        found.query = [*found.query, *rest]
        return found, []

    parser.allow_abbrev = False
    parser.parse_known_args = lenient  # type: ignore[assignment,method-assign]

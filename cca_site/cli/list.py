"""`cca list`: list sessions, newest first."""

import argparse

from cca_site import workspace as workspaces
from cca_site.analysis.lists.filtered_shares import FilteredShares
from cca_site.analysis.lists.rows import figures, row
from cca_site.analysis.pricing import Prices
from cca_site.cli import shared


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="list these transcript files, folders or globs")
    shared.add_keyword_option(parser)
    parser.add_argument("-n", "--limit", type=shared.count, metavar="N", help="show only the newest N")
    parser.add_argument("-s", "--by-day", action="store_true", help="group by day, with each day's share of a session")
    parser.add_argument("-v", "--verbose", action="store_true", help="show whole ids, and paths")
    parser.add_argument("--json", action="store_true", help="print JSON, with one row for each session")
    shared.add_pager_option(parser)
    shared.add_filter_options(parser)
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    chosen, workspace = shared.session_filter(args), workspaces.find()
    library = shared.open_files(args, workspace, args.paths) if args.paths else shared.open_library(args, workspace)
    prices = Prices(workspace.settings.models)
    selection = FilteredShares(chosen, prices, library.load)
    matched = chosen.apply(library.summaries)
    if chosen.takes_shares:  # leave out a session that spans the dates, but did nothing between them
        matched = [summary for summary in matched if selection.is_whole(summary) or selection.spend(summary).shares]
    summaries = matched[: args.limit]
    if args.json:
        rows = [row(item, prices, workspace.settings.section, library.is_archived(item)) for item in summaries]
        for item, summary in zip(rows, summaries, strict=True):
            if args.paths:
                item["file"] = library.file(summary)
            if chosen.takes_shares:
                item["share"] = figures(*selection.figures(summary))
        shared.print_json(rows)
    elif not summaries:
        shared.say_none(len(library.summaries))
    else:
        from cca_site.terminal import listing, style, words

        if args.by_day:
            selection = FilteredShares(chosen, prices, library.load, words.day)
        shown = []
        for summary in summaries:
            handle = summary.id if args.verbose else library.handles[summary.identity]
            file = library.file(summary) if args.verbose or args.paths else None
            shown += listing.rows(summary, handle, file, selection, prices)
        style.show(listing.render(style.Style.detect(), shown, by_day=args.by_day, matched=len(matched)), args.pager)
    return 1 if args.paths and library.errors else 0

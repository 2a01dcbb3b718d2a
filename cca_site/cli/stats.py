"""`cca stats`: add up tokens and cost by period, branch, model, agent, person or project."""

import argparse
from functools import partial

from cca_site import workspace as workspaces
from cca_site.analysis.lists import shares
from cca_site.analysis.lists.filtered_shares import FilteredShares
from cca_site.analysis.pricing import Prices
from cca_site.cli import shared
from cca_site.terminal import stats, style

_SYNONYMS = {"source": "agent", "user": "person"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        type=lambda name: _SYNONYMS.get(name.lower(), name.lower()),
        choices=stats.GROUPINGS,
        default="day",
        help="what to group by (default: day)",
    )
    shared.add_keyword_option(parser)
    parser.add_argument("--json", action="store_true", help="print the groups and their total as JSON")
    shared.add_pager_option(parser)
    shared.add_filter_options(parser)
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    chosen, workspace = shared.session_filter(args), workspaces.find()
    library = shared.open_library(args, workspace)
    prices = Prices(workspace.settings.models)
    period_of = partial(stats.local_period, args.by) if args.by in stats.PERIODS else None
    selection = FilteredShares(chosen, prices, library.load, period_of)
    parts = [part for part in map(selection.spend, chosen.apply(library.summaries)) if part.shares]
    groups, total = stats.group(parts, args.by), shares.add_up(parts)
    if args.json:
        rows = [stats.as_json(group.name, group.total) for group in groups]
        shared.print_json({"by": args.by, "groups": rows, "total": stats.as_json(None, total)})
    elif groups:
        style.show(stats.render(style.Style.detect(), args.by, groups, total), args.pager)
    else:
        shared.say_none(len(library.summaries))
    return 0

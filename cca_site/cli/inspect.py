"""`cca inspect`: sum up a session: what was asked and done, and what it cost."""

import argparse

from cca_site import workspace as workspaces
from cca_site.analysis import recap
from cca_site.analysis.actions import plans
from cca_site.analysis.lists.rows import row
from cca_site.analysis.pricing import Prices
from cca_site.cli import shared
from cca_site.terminal import inspection, style


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_session_choice(parser)
    parser.add_argument("-a", "--all", action="store_true", help="show every entry of each section")
    parser.add_argument("--json", action="store_true", help="print the same facts as JSON")
    shared.add_pager_option(parser)
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    library = shared.open_library(args, workspace)
    summary = shared.chosen_session(args, library)
    prices = Prices(workspace.settings.models)
    found = recap.make(library.load(summary), prices)
    sequels = plans.carried_out_in(summary, library.summaries)
    if args.json:
        facts = row(summary, prices, workspace.settings.section, library.is_archived(summary))
        shared.print_json(facts | inspection.as_json(summary, found, sequels))
    else:
        report = inspection.InspectionText(style.Style.detect(), args.all)
        style.show(report.render(summary, prices.cost(summary.usage, summary.rates), found, sequels), args.pager)
    return 0

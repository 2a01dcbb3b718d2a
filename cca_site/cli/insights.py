"""`cca insights`: say what shipped, what would save money, and which mistakes repeat."""

import argparse

from msgspec.structs import replace

from cca_site import workspace as workspaces
from cca_site.analysis.lists.filters import Filter
from cca_site.analysis.pricing import Prices
from cca_site.cli import shared
from cca_site.insights import report, stored
from cca_site.insights.evidence import Evidence, When
from cca_site.insights.report import InsightsReport
from cca_site.model import Summary
from cca_site.terminal import insights, style


def configure(parser: argparse.ArgumentParser) -> None:
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument(
        "--all", action="store_true", help="show every saving, repeat and merged change, with its evidence"
    )
    shown.add_argument(
        "--corrections",
        nargs="?",
        const="",
        metavar="WORDS",
        help="list people's corrections, or those with these words",
    )
    shown.add_argument("--json", action="store_true", help="print the whole report as JSON")
    shared.add_keyword_option(parser)
    shared.add_pager_option(parser)
    shared.add_filter_options(parser)
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    chosen, workspace = shared.session_filter(args), workspaces.find()
    library = shared.open_library(args, workspace)
    earlier = chosen.period_before()
    bounds = {time for time in (chosen.start, chosen.end, earlier.start if earlier else None) if time is not None}
    evidence = stored.evidence(workspace, library, Prices(workspace.settings.models), sorted(bounds))
    now = _report(evidence, library.summaries, chosen)
    before = _report(evidence, library.summaries, earlier) if earlier else None
    if args.json:
        shared.print_json(insights.as_json(evidence, now, before))
    elif not now.sessions:
        shared.say_none(len(library.summaries))
    else:
        writer = insights.InsightsText(style.Style.detect(), evidence, library.handles, whole=args.all)
        lines = writer.report(now, before) if args.corrections is None else writer.corrections(now, args.corrections)
        style.show(lines, args.pager)
    return 0


def _report(evidence: Evidence, summaries: list[Summary], chosen: Filter) -> InsightsReport:
    """The report on what fits the filter. `summaries` are those of the evidence, in its order."""
    # Rows have their own times, and a change may be merged in a period in which none of its sessions ran.
    undated = replace(chosen, start=None, end=None)
    admitted = {summary.identity for summary in undated.apply(summaries)}
    numbers = {number for number, summary in enumerate(summaries) if summary.identity in admitted}

    def includes(time: int | None) -> bool:
        return not chosen.has_dates if time is None else chosen.includes(time)

    def fits(when: When) -> bool:
        return includes(when.time) and undated.fits("branch", when.branch) and undated.fits("model", when.model)

    return report.make(evidence, numbers, fits if chosen.takes_shares else lambda _: True, includes)

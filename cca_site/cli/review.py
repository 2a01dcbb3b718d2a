"""`cca review`: explain a pull request or a branch: what was asked, and where to look first."""

import argparse
import shutil
import webbrowser
from pathlib import Path

from cca_site import workspace as workspaces
from cca_site.analysis.pricing import Prices
from cca_site.cli import shared
from cca_site.library import Library
from cca_site.review import Changes, Review, Reviewer
from cca_site.support.cache import Cache
from cca_site.support.files import write_plain
from cca_site.support.text import short_path
from cca_site.terminal import reviews, style


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        nargs="?",
        metavar="NUMBER | BRANCH | BASE..HEAD",
        help="a pull request, a branch or commits (default: the current branch, with uncommitted work)",
    )
    parser.add_argument("-a", "--all", action="store_true", help="show every entry of each section")
    parser.add_argument("--json", action="store_true", help="print the same facts and each traced line as JSON")
    parser.add_argument("--open", action="store_true", help="show the review's page in a browser")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the page as one HTML file")
    shared.add_pager_option(parser)
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    change = Changes(workspace.require_project().root).find(args.target)
    library = shared.open_library(args, workspace)
    prices = Prices(workspace.settings.models)
    review = Reviewer.of_workspace(workspace, library).review(change, prices)
    if args.output or args.open:
        _write_page(args, review, library, workspace)
    if args.json:
        shared.print_json(reviews.as_json(review, library, prices, workspace.settings.section))
    elif not review.files:
        shared.say(f"There is nothing to review: {change.name} changes no file.")
    elif not (args.output or args.open):
        style.show(reviews.as_text(review, library, style.Style.detect(), everything=args.all), args.pager)
    return 0


def _write_page(args: argparse.Namespace, review: Review, library: Library, workspace: workspaces.Workspace) -> None:
    """Write the review as an HTML page.

    Without -o, the page goes into the project's cache, with its sessions' pages, in the place of the last one.
    """
    from cca_site.site import pipeline
    from cca_site.site.single_files import review_file

    site = pipeline.site_for(workspace.project_name or "cca", workspace.settings)
    if args.output:
        file: Path = args.output.absolute()
        write_plain(file, review_file.html(review, site, workspace.site_url))
    else:
        folder = Cache.of(workspace.archive, "review-page").folder
        shutil.rmtree(folder, ignore_errors=True)
        sessions = (library.load(member.summary) for member in review.members)
        file = review_file.write_with_sessions(review, site, sessions, folder)
    shared.say(f"Wrote {short_path(file)}")
    if args.open:
        webbrowser.open(file.as_uri())

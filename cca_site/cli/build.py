"""`cca build`: build the static site from the archive."""

import argparse
from pathlib import Path

from cca_site import workspace
from cca_site.cli import shared


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-d", "--site-dir", type=Path, metavar="DIR", help="where to write the site")
    parser.add_argument("-s", "--strict", action="store_true", help="fail on a warning, such as a damaged file")


def run(args: argparse.Namespace) -> int:
    from cca_site.plugin import build

    here = workspace.find()
    build.build(here, args.site_dir, strict=args.strict)
    if here.settings.enabled and not here.archive.is_dir():
        shared.say("cca: there is no archive yet, so the site has no sessions; run `cca export` first")
    return 0

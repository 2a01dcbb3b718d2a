"""`cca serve`: export, then serve the site and follow sessions as they grow."""

import argparse
import signal
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cca_site import workspace as workspaces
from cca_site.cli import shared
from cca_site.export.options import Options
from cca_site.sources.registry import AGENTS

if TYPE_CHECKING:
    from cca_site.plugin.build import Address

FIRST_EXPORT = 3 << 20  # bytes of history that a first run exports before it starts the server


def configure(parser: argparse.ArgumentParser) -> None:
    add_address_options(parser)
    shared.add_source_options(parser)


def add_address_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say where to listen, which `cca demo` takes too."""
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1); any other needs a token")
    parser.add_argument("--port", type=port, help="the port to listen on (default: 8000)")
    parser.add_argument(
        "--token", metavar="TOKEN", help="the access token (default: CCA_TOKEN, or a new one if needed)"
    )
    parser.add_argument("--no-open", dest="open", action="store_false", help="do not open a browser")


def port(text: str) -> int:
    """An argument that is a port's number."""
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError("a port is a number from 1 to 65535")
    return int(text)


def address(args: argparse.Namespace) -> "Address":
    """Where `add_address_options` asks to listen."""
    from cca_site.plugin.build import Address

    return Address(args.host, args.port, args.open, args.token)


def run(args: argparse.Namespace) -> int:
    from cca_site.cli.export import export_and_report
    from cca_site.export.watch.watcher import remembered
    from cca_site.plugin import build

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    workspace = workspaces.find()
    options = given = shared.source_options(args)
    if given == Options():
        options = remembered(workspace) or given
    if not workspace.archive.is_dir():  # the server's watcher exports whatever else the archive lacks
        export_and_report(workspace, replace(options, only=list(AGENTS), newest=FIRST_EXPORT))
    elif workspace.project is None and not options.all_projects:
        shared.say("cca: this is no git repository, so the archive is served as it is; --all-projects exports into it")
    build.serve(address(args), options)
    return 0

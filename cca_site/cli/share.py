"""`cca share`: write a session as one HTML file, for someone outside the team."""

import argparse
import os
import re
import secrets
import socket
from collections import Counter
from pathlib import Path

from cca_site import workspace as workspaces
from cca_site.analysis.pricing import Prices
from cca_site.archive import paths
from cca_site.cli import shared
from cca_site.export import patterns
from cca_site.library import Library
from cca_site.model import Session
from cca_site.share import part, personal
from cca_site.site import pipeline
from cca_site.site.single_files import session_file
from cca_site.support.errors import CcaError
from cca_site.support.text import plural, printable, short_path

_VALUES_SHOWN = 12  # of each kind
_PASSPHRASE_BYTES = 15


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_session_choice(parser)
    add = parser.add_argument
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the file to write, which must not exist (default: session-ID.html)",
    )
    add("--turns", type=_turns, metavar="A-B", help="only these turns, as the viewer numbers them: 3, 3-5 or 3-")
    add("--no-thinking", action="store_true", help="leave out the model's thinking")
    add("--no-results", action="store_true", help="leave out what tools and commands gave back")
    add("--encrypt", action="store_true", help="encrypt the file with a new passphrase, and print that")
    add("--keep-personal", action="store_true", help="keep addresses, login and host names, home folders and images")
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    library = shared.open_library(args, workspace)
    summary = shared.chosen_session(args, library)
    output = (args.output or Path(f"session-{paths.safe_name(library.short_id(summary), 'shared')}.html")).expanduser()
    archive, stored = library.location(summary)
    session = pipeline.load(archive, stored.path)
    patterns.redactor(workspace).session(session)  # a teammate's copy may be older than a pattern
    remover = None if args.keep_personal else _remover(session, library, workspace)
    if args.turns:
        session = part.of_turns(session, *args.turns)
    if args.no_thinking:
        part.drop_thinking(session)
    if args.no_results:
        part.drop_results(session)
    report = _remove_personal(session, remover) if remover else []
    # Never CCA_PASSPHRASE, which opens the team's whole site.
    passphrase = secrets.token_hex(_PASSPHRASE_BYTES) if args.encrypt else None
    _write_new(output, session_file.html(session, Prices(workspace.settings.models), passphrase))
    for row in report:
        shared.say(row)
    if passphrase:
        shared.say(f"Its passphrase is {passphrase}. It is kept nowhere; send it another way than the file.")
    print(printable(short_path(output)))
    return 0


def _turns(text: str) -> tuple[int, int | None]:
    found = re.fullmatch(r"([0-9]{1,9})(-([0-9]{1,9})?)?", text)
    if found:
        first = int(found[1])
        last = int(found[3]) if found[3] else None
        if first >= 1 and (last is None or last >= first):
            return first, last if found[2] else first
    raise argparse.ArgumentTypeError(f"{text!r} is no range such as 3, 3-5 or 3-; turns count from 1")


def _remover(session: Session, library: Library, workspace: workspaces.Workspace) -> personal.Remover:
    """A remover of personal details that also knows the team's people, and this machine."""
    logins = {workspace.user, Path.home().name, os.getenv("USER"), *(summary.user for summary in library.summaries)}
    host = socket.gethostname()
    return personal.Remover(session, filter(None, logins), [host, host.partition(".")[0]])


def _remove_personal(session: Session, remover: personal.Remover) -> list[str]:
    """Clean the session, and say what went."""
    remover.clean(session)
    rows = [f"  {personal.KINDS[kind]}: {_listed(values)}" for kind, values in remover.removed.items() if values]
    if images := personal.drop_images(session):
        rows.append(f"  {plural(images, 'image')}")
    return ["Removed:", *rows] if rows else ["Found no address, login or host name to remove."]


def _listed(values: Counter[str]) -> str:
    shown = [f"{value} ({count:,})" for value, count in values.most_common(_VALUES_SHOWN)]
    rest = len(values) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def _write_new(output: Path, content: bytes) -> None:
    try:
        with output.open("xb") as new:
            new.write(content)
    except FileExistsError as error:
        raise CcaError(f"{short_path(output)} exists, and was left alone; -o names another file") from error

"""`cca resume`. The id and the folder come from this machine's history, never from an archive, which others write."""

import argparse
import os
import re
import shlex

from cca_site import workspace as workspaces
from cca_site.cli import handoff, launch, shared
from cca_site.handoff import brief
from cca_site.handoff.choice import Choice
from cca_site.library import Library
from cca_site.model import Summary
from cca_site.sources import registry
from cca_site.support.errors import CcaError
from cca_site.support.text import printable, short_path

_PLAIN_ID = r"[A-Za-z0-9][A-Za-z0-9_.-]*"  # no option; and nothing for cmd.exe, which runs npm's launchers on Windows


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_session_choice(parser)
    parser.add_argument("--print", "--dry-run", action="store_true", help="print the command, and do not run it")
    parser.add_argument("--here", action="store_true", help="start in the current folder, not the session's")
    handoff.add_options(parser)
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    library = shared.open_library(args, workspace)
    if args.last and not args.client:  # a teammate's session may be newer
        own = [summary for summary in library.summaries if library.origin(summary)]
        library.summaries = own or library.summaries
    summary = shared.chosen_session(args, library)
    if args.client:
        text = brief.write(Choice([summary]), library, workspace, args.budget)
        if not args.print:
            return handoff.start(args.client, text, ask=not args.yes)
        print(shlex.join(handoff.command_for(args.client, text)))
        return 0
    command, folder = _plan(library, summary, args.here)
    if args.print:
        print(printable(f"cd {shlex.quote(folder)} && {shlex.join(command)}"))
        return 0
    program = launch.find(command[0])
    shared.say(f"{' '.join(command)}  (in {short_path(folder)})")
    return launch.hand_over(program, command, folder)


def _plan(library: Library, summary: Summary, here: bool) -> tuple[list[str], str]:
    """The command, and the folder to run it in."""
    origin, label = library.origin(summary), registry.label(summary.source)
    handle = shlex.quote(library.handles[summary.identity])
    instead = (
        f"`cca handoff {handle}` gives a brief to carry on from, "
        f"and `cca resume {handle} --with AGENT` starts a new session with it"
    )
    if origin is None:
        raise CcaError(f"{label}'s history on this machine does not hold session {summary.id}; {instead}")
    agent = registry.AGENTS[summary.source]
    if not agent.resume or not re.search(agent.resumable, origin.path):
        raise CcaError(f"{label} has no command that resumes this session; {instead}")
    if not re.fullmatch(_PLAIN_ID, origin.id):
        raise CcaError(f"{origin.path}: {origin.id!r} is not an id that {label} would give a session")
    folder: str | None = os.getcwd()
    if not here:
        session = registry.load(summary.source).read(origin)
        folder = (session.cwd if session else None) or origin.cwd
    if not folder or not os.path.isabs(folder) or not os.path.isdir(folder):
        cause = f"the session's folder, {folder}, is gone" if folder else "the session's folder is not recorded"
        raise CcaError(f"{cause}; --here starts {label} in this one")
    return [word.format(id=origin.id) for word in agent.resume], folder

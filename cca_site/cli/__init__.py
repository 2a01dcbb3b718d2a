"""The `cca` command. Each subcommand is a module with `configure(parser)` and `run(args)`, imported only when used."""

import argparse
import atexit
import gc
import io
import os
import sys
from importlib import import_module

from cca_site import __version__
from cca_site.support.errors import CcaError, describe
from cca_site.support.logs import logging_to_stderr

COMMANDS = {
    "export": "write this project's agent sessions to a Markdown archive",
    "serve": "export, then serve the site and follow sessions as they grow",
    "build": "build the static site from the archive",
    "demo": "serve the site of a small made-up archive",
    "generate-html": "turn a file or folder of exports into HTML files that open alone",
    "list": "list sessions, newest first",
    "search": "find the sessions and messages that hold some words",
    "stats": "add up tokens and cost by period, branch, model, agent, person or project",
    "insights": "say what shipped, what would save money, and which mistakes repeat",
    "inspect": "sum up a session: what was asked and done, and what it cost",
    "view": "print a session or a transcript file",
    "find": "print the path of a session's file",
    "resume": "continue a session in its own client",
    "handoff": "write a brief from which a person or another agent can carry on",
    "blame": "show the session and prompt that wrote each line of a file or a commit",
    "review": "explain a pull request or a branch: what was asked, and where to look first",
    "init": "set up a team's shared archive and its site, or install hooks",
    "push": "share the current branch's sessions with the team",
    "pull": "bring the team's sessions into the local archive",
    "pr": "print or post a pull request's comment",
    "share": "write a session as one HTML file, for someone outside the team",
    "decrypt": "print an encrypted site's sessions.json",
    "rename": "give a session a title that lasts",
    "forget": "remove a session or a subagent from the archive, and keep it out",
    "scan": "look for secrets in an archive",
    "doctor": "say which histories were found, and what was skipped",
    "prices": "show a model's prices, or compare them all with models.dev",
    "install-skill": "teach coding agents to search past sessions",
    "mcp": "serve the reading commands to coding agents, over MCP on stdio",
    "completion": "print a completion script for bash, zsh or fish",
    "update": "reinstall cca from where this copy came from",
}
_COLLECT_EVERY = 20_000  # new objects; Python's own threshold is 700 or 2,000
_LOG_HELP = "say why each session was read, skipped, restored or held back; -vv also shows errors that were passed over"


def build_parser(command: str | None = None) -> argparse.ArgumentParser:
    """The parser, with the options of one command."""
    parser = argparse.ArgumentParser(prog="cca", description="A static site for your coding agents' sessions.")
    parser.add_argument("--version", action="version", version=f"cca {__version__}")
    parser.add_argument("--debug", action="store_true", help="show a traceback on failure")
    parser.add_argument("-v", dest="log", action="count", default=0, help=_LOG_HELP)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        if command in (None, name):
            own = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
            if name == command:
                module = import_module(f"cca_site.cli.{name.replace('-', '_')}")
                module.configure(own)
                own.add_argument("--debug", action="store_true", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
                if own.get_default("verbose") is None:  # `list` and `view` have a -v of their own
                    own.add_argument("-v", dest="log", action="count", default=argparse.SUPPRESS, help=_LOG_HELP)
                own.set_defaults(run=module.run)
    return parser


def main(argv: list[str] | None = None) -> int:
    """Run a command line, and return its exit status. A failure is printed as one line unless `--debug` is given."""
    argv = sys.argv[1:] if argv is None else argv
    _tune_garbage_collector()
    if sys.platform == "win32":  # else a git.exe or claude.cmd in the repository would be started in place of PATH's
        os.environ.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    word = next((word for word in argv if not word.startswith("-")), None)
    status = 0
    try:
        parser = build_parser(word if word in COMMANDS else None)
        args = parser.parse_args(argv)
        if args.command is None:
            parser.print_help()
            return 2
        with logging_to_stderr(args.log):
            status = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else Python complains as it exits
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if "--debug" in argv:
            raise
        from cca_site.support.text import printable

        hint = "" if isinstance(error, CcaError | OSError) else " (--debug shows where)"
        print(f"cca: {printable(describe(error))}{hint}", file=sys.stderr)
        return error.status if isinstance(error, CcaError) else 1
    return status


def _tune_garbage_collector() -> None:
    """Make the collector run less often, and not at all as Python exits. Forked workers inherit the threshold.

    Nearly all our objects are freed by their reference counts, so a collection finds little. Those at the exit go
    through every imported module, and take a fifth of a quick command's time.
    """
    gc.set_threshold(_COLLECT_EVERY)
    atexit.register(gc.freeze)


def export_alias() -> int:
    """The entry point of `cca-export`."""
    return main(["export", *sys.argv[1:]])


def generate_html_alias() -> int:
    """The entry point of `cca-generate-html`."""
    return main(["generate-html", *sys.argv[1:]])

"""`cca view`: print a session or a transcript file."""

import argparse
import os
import re
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from cca_site import workspace as workspaces
from cca_site.analysis.lists.rows import document
from cca_site.analysis.pricing import Prices
from cca_site.archive import paths
from cca_site.cli import shared
from cca_site.model import Summary
from cca_site.support.errors import UsageError
from cca_site.support.text import printable, short_path
from cca_site.terminal import style
from cca_site.terminal.view import excerpt, markdown, viewer

if TYPE_CHECKING:
    from cca_site.library import Library
    from cca_site.library.transcripts import Transcripts


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="ID|PATH", help="a session's id or its start; or transcript files, folders, globs")
    add("--last", action="store_true", help="take the session that was active last")
    add("--tools", action="store_true", help="show each tool call")
    add("-v", "--verbose", action="store_true", help="show the calls with their inputs and results")
    add("--thinking", action="store_true", help="show the model's thinking")
    add("--subagents", action="store_true", help="show the subagents' turns too")
    add("--head", type=shared.count, metavar="N", help="only the first N turns")
    add("--tail", type=shared.count, metavar="N", help="only the last N turns")
    add("--grep", metavar="TEXT", help="only the turns that hold this text")
    add("--around", metavar="KEY", help="only the turns around a message, given its key or its URL")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--plain", action="store_true", help="use no colour, wrapping or pager")
    form("--markdown", action="store_true", help="print Markdown")
    form("--json", action="store_true", help="print the whole session as JSON, with its subagents' events")
    add("-o", "--output", metavar="PATH", help="write to a new file, or into a folder (Markdown by default)")
    shared.add_pager_option(parser)
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.output in ("-", "/dev/stdout"):  # no file to spare, so none is numbered
        args.output, args.markdown, args.pager = None, not args.plain, False
    workspace = workspaces.find()
    library, summaries = _open(args, workspace)
    prices, several = Prices(workspace.settings.models), len(summaries) > 1
    choice = excerpt.ExcerptOptions(**{name: getattr(args, name) for name in excerpt.ExcerptOptions.__struct_fields__})
    choice.around = excerpt.key_in(choice.around)
    look = style.Style.detect(args.plain or args.output is not None)
    lines: list[str] = []
    documents = []
    for summary in summaries:
        session = library.load(summary)
        excerpt.check_key(session, choice.around)
        if args.json:
            whole = document(session, summary, prices, workspace.settings.section, library.is_archived(summary))
            if args.output is None:
                documents.append(whole)
                continue
            text, suffix = msgspec.json.encode(whole).decode(), ".json"
        else:
            shown = excerpt.make(session, summary, prices.cost(summary.usage, summary.rates), choice)
            if args.markdown or (args.output is not None and not args.plain):
                text, suffix = markdown.render(shown, choice.flags).rstrip("\n"), ".md"
            else:
                text, suffix = "\n".join(viewer.render(look, shown)), ".txt"
        if args.output is None:
            if lines:
                lines += ["", ""]
            lines += text.split("\n")
        else:
            print(printable(short_path(_write_new(_target(args.output, summary, suffix, several), text + "\n"))))
    if documents:
        shared.print_json(documents if several else documents[0])
    style.show(lines, args.pager and not args.plain)
    return 1 if library.errors and _are_files(args.names) else 0


def _open(args: argparse.Namespace, workspace: workspaces.Workspace) -> "tuple[Library | Transcripts, list[Summary]]":
    if _are_files(args.names):
        files = shared.open_files(args, workspace, args.names)
        latest = max(files.summaries, key=lambda summary: summary.ended or summary.started or 0)
        return files, [latest] if args.last else files.summaries[::-1]
    if bool(args.names) == args.last:
        raise UsageError("give a session's ID, a transcript's path, or --last")
    library = shared.open_library(args, workspace)
    return library, [library.last()] if args.last else [library.find(name) for name in args.names]


def _are_files(names: list[str]) -> bool:
    return any(os.path.exists(name) or re.search(r"[/\\*?]|^~|\.(jsonl?|md)$", name) for name in names)


def _target(output: str, summary: Summary, suffix: str, several: bool) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(output)))
    if several or path.is_dir() or output.endswith(("/", os.sep)):
        return path / (paths.safe_name(summary.id, "session") + suffix)
    return path


def _write_new(path: Path, text: str) -> Path:
    """Write under the first of `name`, `name-02`, `name-03`… that is free. A pipe or a device is written to."""
    if path.is_fifo() or path.is_char_device():
        path.write_bytes(text.encode())
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    numbers, target = count(2), path
    while True:
        try:
            with target.open("xb") as file:
                file.write(text.encode())
            return target
        except FileExistsError:
            target = path.with_stem(f"{path.stem}-{next(numbers):02}")

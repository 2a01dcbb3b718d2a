"""`cca rename`: a title that lasts. It is stored as an edit by hand, which wins every later merge."""

import argparse
import re

import msgspec

from cca_site import workspace as workspaces
from cca_site.archive.codec import reader
from cca_site.archive.codec.escapes import escape_json
from cca_site.archive.store import Archive
from cca_site.cli import shared
from cca_site.export.run import export
from cca_site.library import Library
from cca_site.model import Summary
from cca_site.support.errors import CcaError, UsageError
from cca_site.support.text import printable, short_path

LONGEST = 200  # characters of a title
_TITLE_ENTRY = re.compile(rb"\ntitle:.*(?:\n[ \t].*)*")  # YAML that a person typed may go on in indented lines


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a session's id, or the start of it")
    parser.add_argument("title", metavar="TITLE", nargs="+", help="its new title")
    shared.add_library_options(parser)


def run(args: argparse.Namespace) -> int:
    title = " ".join(printable(" ".join(args.title).encode(errors="replace").decode()).split())
    if not 0 < len(title) <= LONGEST:
        raise UsageError(f"give a title of 1 to {LONGEST} characters")
    workspace = workspaces.find()
    library = shared.open_library(args, workspace)
    chosen = library.find(args.id)
    root = args.archive or workspace.archive
    # An export before gives the session a file, and one after redacts the title and backs the edit up.
    options = None if args.archive else shared.source_options(args)
    if options is not None and not library.is_archived(chosen):
        export(workspace, options)
    _write_title(Archive(root), _stored(Archive(root), chosen), title)
    if options is not None:
        export(workspace, options)
    print(printable(f"Renamed {Library.short_id(chosen)}: {_stored(Archive(root), chosen).title}"))
    if workspace.settings.team is not None and not args.archive:
        is_mine = chosen.user == workspace.user or library.origin(chosen)
        print("The next `cca push` shares the title." if is_mine else "It is a teammate's, so only you see the title.")
    return 0


def _stored(archive: Archive, chosen: Summary) -> Summary:
    for summary in archive.summaries():
        if summary.identity == chosen.identity:
            return summary
    raise CcaError(f"{chosen.id} is not in {short_path(archive.root)}; `cca export` says why")


def _write_title(archive: Archive, summary: Summary, title: str) -> None:
    path = summary.path or ""
    if summary.foreign:
        raise CcaError(f"{short_path(archive.root / path)} is in format 1, which cca only reads")
    data = reader.normalize(archive.read(path))
    end = data.index(b"\n---", data.index(b"---"))
    entry = b"\ntitle: " + escape_json(msgspec.json.encode(title))
    archive.write(path, _TITLE_ENTRY.sub(b"", data[:end]) + entry + data[end:], durable=True)

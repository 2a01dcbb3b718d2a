"""`cca generate-html`: a file or a folder of exports as plain HTML, with no mkdocs.yml."""

import argparse
import os
import sys
from pathlib import Path

from cca_site import workspace
from cca_site.site import pipeline, theme
from cca_site.site.context import Site
from cca_site.site.single_files import standalone
from cca_site.support.errors import CcaError
from cca_site.support.text import plural, printable, short_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="a Markdown export, or a folder of them")
    parser.add_argument(
        "output",
        nargs="?",
        type=Path,
        metavar="OUT",
        help="a folder; or for one file NAME.html, which gives NAME-discussion.html and so on (default: beside IN)",
    )


def run(args: argparse.Namespace) -> int:
    source: Path = args.input
    if not source.exists():
        raise CcaError(f"{source}: there is no such file or folder")
    here = workspace.find()
    name = source.resolve().name if source.is_dir() else "cca"
    look = theme.from_yaml(here.config) if here.config and here.configured else None
    site = pipeline.site_for(os.fsencode(name).decode(errors="replace"), here.settings, look)
    if source.is_dir():
        return _folder(source, args.output or source, site)
    if source.suffix.lower() not in standalone.SUFFIXES:
        raise CcaError(f"{source}: it is not a .md or .markdown file; `cca export` writes those")
    return _file(source, args.output or source.parent, site)


def _file(source: Path, output: Path, site: Site) -> int:
    named = output.suffix.lower() in (".html", ".htm") and not output.is_dir()
    stem = output.with_suffix("") if named else output / source.stem
    result = standalone.convert_file(source, stem, site)
    _warn(result)
    for page in result.files:
        print(printable(short_path(stem.parent / page)))
    return 0 if result.session else 1


def _folder(source: Path, output: Path, site: Site) -> int:
    if output.exists() and not output.is_dir():
        raise CcaError(f"{output}: it is a file, and a folder's pages need a folder")
    results = standalone.convert_folder(source, output, site)
    for result in results:
        _warn(result)
    pages = [len(result.files) for result in results if result.session]
    if not pages:
        raise CcaError(f"{source}: none of its files could be converted")
    index = printable(short_path(output / "index.html"))
    print(f"Wrote {plural(sum(pages), 'page')} for {plural(len(pages), 'file')}. Open {index}")
    return 0


def _warn(result: pipeline.Converted) -> None:
    if result.warning:
        print(f"cca: {printable(result.warning)}", file=sys.stderr)

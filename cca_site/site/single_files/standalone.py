"""Markdown exports as HTML files that each open alone, for `cca generate-html`."""

import os
from pathlib import Path
from urllib.parse import quote, unquote

from msgspec import Struct
from msgspec.structs import replace

from cca_site.archive import paths
from cca_site.archive.store import Archive, Stored
from cca_site.model import Identity
from cca_site.site import pipeline, render
from cca_site.site.building.writer import Writer
from cca_site.site.context import Contents, File, Link, Site
from cca_site.site.converter import Converter
from cca_site.site.pipeline import Converted
from cca_site.site.views import index
from cca_site.support import pool
from cca_site.support.errors import CcaError

SUFFIXES = (".md", ".markdown")
INDEX = "index.html"
TABS = ("Discussion", "Dashboard", "Simulation")  # in lower case, each ends the name of a page


class Conversion(Struct):
    """One export to convert."""

    path: str  # of the export, from the input's folder
    stem: str  # of its pages, from the output's folder


class _Job(Struct):
    """Converts one export, and names its pages after it."""

    archive: Archive
    writer: Writer
    has_index: bool
    forgotten: set[Identity] = set()

    def __call__(self, task: Conversion) -> Converted:
        folder, slash, name = task.stem.rpartition("/")
        home = render.to_section(task.stem) + INDEX if self.has_index else ""
        site = replace(self.writer.site, alone=_quoted(name), alone_index=home)

        def write(files: list[File]) -> dict[str, str]:
            pages = (file for file in files if file.path.endswith(".html"))  # which hold their data
            return self.writer.write(File(folder + slash + _file_name(page.path), page.content) for page in pages)

        return Converter(self.archive, site, write, self.forgotten)(Stored(task.path))


def convert_file(file: Path, stem: Path, site: Site) -> Converted:
    """Convert one export. `stem` is the pages' path without `-discussion.html`."""
    file = file.resolve() if file.is_symlink() else file
    return _Job(Archive(file.parent), Writer(stem.absolute().parent, site), has_index=False)(
        Conversion(file.name, stem.name)
    )


def convert_folder(root: Path, output: Path, site: Site) -> list[Converted]:
    """Every export under `root` at the same place under `output`, and an index of them."""
    tasks = _tasks(root)
    if not tasks:
        raise CcaError(f"{root}: it holds no .md or .markdown file")
    _check_index(output / INDEX)
    archive, writer = Archive(root), Writer(output, site)
    size = sum(os.lstat(root / task.path).st_size for task in tasks)
    results = list(pool.each(_Job(archive, writer, True, archive.forgotten()), tasks, size))
    if any(result.session for result in results):
        writer.write([_index(replace(site, alone=INDEX, alone_index=INDEX), tasks, results)])
    return results


def _quoted(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _file_name(address: str) -> str:
    return unquote(address.rpartition("/")[2], errors="surrogateescape")


def _tasks(root: Path) -> list[Conversion]:
    """The Markdown files, without hidden ones and without subagents', which come with their session."""
    tasks: list[Conversion] = []
    for folder, children, names in os.walk(root):
        present = set(names)
        children[:] = sorted(
            name for name in children if name[0] != "." and paths.owner_of(name, present) not in present
        )
        place, taken = Path(folder).relative_to(root), set()
        for name in sorted(names, key=lambda name: (not name.endswith(".md"), name)):
            stem, suffix = os.path.splitext(name)
            if name[0] != "." and suffix.lower() in SUFFIXES:
                while stem.casefold() in taken:  # notes.md beside notes.markdown
                    stem += suffix
                taken.add(stem.casefold())
                tasks.append(Conversion((place / name).as_posix(), (place / stem).as_posix()))
    return tasks


def _check_index(file: Path) -> None:
    """An index.html is replaced only if it lists such pages, as ours and the original tool's do."""
    if file.exists() and b"-discussion.html" not in file.read_bytes():
        raise CcaError(f"{file} is another page, and would be replaced; name a different folder for the output")


def _index(site: Site, tasks: list[Conversion], results: list[Converted]) -> File:
    sessions, pages = {}, {}
    for task, result in zip(tasks, results, strict=True):
        if result.session:
            names = {label: f"{task.stem}-{label.lower()}.html" for label in TABS}
            sessions[task.path] = result.session
            pages[task.path] = [Link(label, _quoted(name)) for label, name in names.items() if name in result.files]
    shown = [sessions[path] for path in pipeline.select(session.summary for session in sessions.values())]
    view = index.view(Contents(site=site, sessions=shown), pages)
    return render.page(site, INDEX, "cca/index.html", view, view.files)

"""Looks after the folder that a site is built into: which of its files a build wrote, and keeping them out of git."""

import logging
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from posixpath import basename, dirname

from cca_site.model import urls
from cca_site.site import routes
from cca_site.site.building import staging
from cca_site.support.errors import CcaError
from cca_site.support.files import entries, text_or_empty, write_plain
from cca_site.support.text import short_path

RECORD = ".cca-files"  # lists what the last build wrote, but for the many files whose names show it
_LISTING = "sessions.json"  # every build writes it, at the top of the section
_FROM_MKDOCS = frozenset({"404.html", "sitemap.xml", "sitemap.xml.gz", "search/search_index.json"})
_GENERATED = re.compile(r"\w+/[0-9a-f]{12}\b.*")  # in the section: of a session, or of a folder of pages
_LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini"})  # what a file manager leaves where it has looked
_IGNORE_HEADING = "# Built by cca from your sessions. This keeps them out of git.\n"

log = logging.getLogger(__name__)


def check_only_built(site_dir: Path, section: str, docs: Collection[str]) -> None:
    """Refuse a folder that holds a file which no build wrote, since MkDocs is about to empty it.

    `docs` are the addresses of the site's own pages and files. A build that was killed, or made by release 0.1, left
    no full record, so in a folder that has been built into, the addresses that any build writes count as written.
    """
    recorded = set(text_or_empty(site_dir / RECORD).splitlines())
    was_killed = (site_dir / staging.FOLDER).exists()
    was_built = bool(recorded) or was_killed or (site_dir / urls.from_root(section, _LISTING)).exists()
    was_built = was_built or (site_dir / "sitemap.xml.gz").exists()
    # The last build may have had another section, as it has before a project gains its mkdocs.yml.
    sections = {section, *(dirname(path) for path in recorded if basename(path) == _LISTING)}

    def is_written(path: str) -> bool:
        if path in recorded or (was_built and any(_is_generated(path, one) for one in sections)):
            return True
        return was_built and (was_killed or not recorded) and (path in docs or _is_usual(path, section))

    if other := next((path for path in _files(site_dir) if not is_written(path)), None):
        raise CcaError(
            f"{short_path(site_dir)} holds other files, such as {other}, which a build would delete. "
            "Move them, or name another folder with --site-dir"
        )


def record(site_dir: Path, section: str) -> None:
    """Note that every file in the folder is this build's."""
    paths = (path for path in _files(site_dir) if not _is_generated(path, section))
    try:
        write_plain(site_dir / RECORD, "".join(f"{path}\n" for path in paths).encode(errors="replace"))
    except OSError as error:  # the build that met this fault reports it; the next is only more careful
        log.debug("the site's files are not recorded: %s", error)


def ignore_in_git(site_dir: Path, section: str, *, alone: bool) -> None:
    """Keep the sessions' pages out of git. If they are `alone` in the site, that is the whole folder."""
    theirs = _own_ignore_lines(site_dir)
    if alone and not theirs:
        patterns = ["*"]
    elif section:
        patterns = [f"/{section}/"]
    else:
        patterns = ["/s/", *(f"/{routes.prefix(route)}*" for route in routes.ROUTES if route.address != "assets/")]
    if "*" not in patterns:
        patterns.append(f"/{RECORD}")
    text = theirs + _IGNORE_HEADING + "".join(f"{pattern}\n" for pattern in patterns)
    write_plain(site_dir / ".gitignore", text.encode())


def stop_ignoring(site_dir: Path) -> None:
    """Undo `ignore_in_git`."""
    if theirs := _own_ignore_lines(site_dir):
        write_plain(site_dir / ".gitignore", theirs.encode())
    else:
        (site_dir / ".gitignore").unlink(missing_ok=True)


def _own_ignore_lines(site_dir: Path) -> str:
    """What the user has in the folder's .gitignore: all but our heading and the patterns under it."""
    before, _, rest = text_or_empty(site_dir / ".gitignore").replace("\r\n", "\n").partition(_IGNORE_HEADING)
    last = "*\n" if rest.startswith("*\n") else f"/{RECORD}\n"
    text = before + rest.partition(last)[2]
    return text if not text or text.endswith("\n") else f"{text}\n"


def _in_section(path: str, section: str) -> str | None:
    start = urls.from_root(section, "")
    return path.removeprefix(start) if path.startswith(start) else None


def _is_generated(path: str, section: str) -> bool:
    url = _in_section(path, section) or ""
    return bool(_GENERATED.fullmatch(url)) and (url.startswith("s/") or routes.find(url) is not None)


def _is_usual(path: str, section: str) -> bool:
    """Whether MkDocs, a theme or one of our routes writes files at such an address."""
    return path in _FROM_MKDOCS or path.startswith("assets/") or bool(routes.find(_in_section(path, section) or ""))


def _files(site_dir: Path, folder: str = "") -> Iterator[str]:
    """The files that MkDocs would delete. It spares hidden names at the top."""
    for entry in entries(os.path.join(site_dir, folder)):
        if entry.name in _LITTER or (not folder and entry.name.startswith(".")):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _files(site_dir, f"{folder}{entry.name}/")
        else:
            yield folder + entry.name

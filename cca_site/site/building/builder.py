"""Builds our section of a site: what changed is rendered by worker processes while the caller does its own work."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import fasteners
from msgspec import Struct, structs

from cca_site.analysis.digests.digest import SiteSession
from cca_site.analysis.lists.ages import older_than
from cca_site.archive.store import Archive, Stored
from cca_site.model import Identity
from cca_site.site import pipeline, routes
from cca_site.site.building.cache import BuildCache, Pages, Written
from cca_site.site.building.staging import StagingFolder
from cca_site.site.building.writer import Writer
from cca_site.site.context import Contents, File, FolderPage, Site
from cca_site.site.encryption import sealed
from cca_site.site.pipeline import Converted
from cca_site.site.search import index as search_index
from cca_site.support import dirs, pool
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.workspace.settings import Settings

if TYPE_CHECKING:
    from cca_site.site.encryption.vault import Vault

log = logging.getLogger(__name__)

# The pool counts work in bytes of archive. These take about as long as that many bytes do to convert:
_PAGE_SIZE = 30_000  # a page of a folder
_LISTED_SIZE = 10_000  # a session's part in the site-wide pages
_MANY_SESSIONS = 500  # so many fill several segments of the search index


class BuildReport(Struct):
    """What a build made."""

    sessions: int  # in the site
    rendered: int  # of those, the ones whose pages could not be kept
    warnings: list[str]  # each names a file


class _Rendered(NamedTuple):
    """Files that belong to no one session."""

    staged: Pages
    unwritten: list[File]  # they go straight into the site, so they wait until the staged files are published


class Build:
    """One build into a site folder.

    Call `start`, then clean the site folder if you wish, then `finish`; and `close` whatever happens.
    """

    contents: Contents  # once finished: all that `pipeline.render_at` needs

    def __init__(
        self,
        site: Site,
        settings: Settings,
        archive: Path,
        site_dir: Path,
        vault: "Vault | None" = None,
        *,
        copy_of: Path | None = None,
    ) -> None:
        """Prepare a build. If `archive` is a passing copy, `copy_of` is the archive whose project's cache to use."""
        check_apart(archive, site_dir)
        self.archive = Archive(archive)
        fingerprint = pipeline.fingerprint(site, settings, dirs.name_for(archive), vault.lock if vault else None)
        self.cache = BuildCache(copy_of or archive, site_dir, fingerprint)
        self.site = structs.replace(site, search_cache=self.cache.search)
        self.writer = Writer(site_dir / site.section, self.site, vault)
        self._months = settings.months
        self._lock_cache = Cache.shared("builds", site_dir)  # which no removal clears under a running build
        self._staging = StagingFolder(site_dir, site.section, routes.folders(), self._lock_cache.folder / "staging")
        self._cleanup = ExitStack()
        self._stored: dict[str, Stored] = {}
        self._converted: dict[str, Converted] = {}
        self._pending: Iterator[tuple[str, Converted]] = iter(())
        self._too_old: set[Identity] = set()

    def start(self) -> None:
        """Wait for any other build into the same folder, then set workers to render what has changed."""
        try:
            self._cleanup.enter_context(fasteners.InterProcessLock(self._lock_cache.directory() / "lock"))
        except OSError as error:
            log.debug("building without a lock: %s", error)
        self._cleanup.callback(self._staging.discard)
        if self.writer.vault and not sealed.is_sealed(self.writer.root, self.writer.vault):
            self._staging.empty_section()  # first of all, so that what was readable does not outlast a kill
        self._staging.open()
        self._staged = structs.replace(self.writer, root=self._staging.root)
        self._forgotten = self.archive.forgotten()
        self._stored = {stored.path: stored for stored in self._listing()}
        self._converted = {path: old for path, old in self.cache.sessions().items() if self._is_current(path, old)}
        self._pending = self._convert([stored for path, stored in self._stored.items() if path not in self._converted])

    def finish(self) -> BuildReport:
        """Wait for the workers, render the site-wide pages, and put every file in place."""
        fresh = dict(self._pending)
        self._converted.update(fresh)
        fresh.update(self._settle_copies(fresh))
        shown = self._shown()
        for path, converted in self._converted.items():
            if path not in shown:
                converted.files = {}
        self.contents = Contents(
            site=self.site,
            sessions=list(shown.values()),
            archive=self.archive,
            left_out=len(self._too_old),
            months=self._months,
        )
        if len(fresh) >= _MANY_SESSIONS:  # the search page's worker could not share this out, and finds it cached
            search_index.build(self.contents.sessions[::-1], self.cache.search, self.archive)
        before = self.cache.pages()
        pages, unwritten = self._render_site_wide(before)
        wanted = {file for converted in self._converted.values() for file in converted.files}
        self._staging.publish(wanted.union(pages))
        self.cache.put_sessions(self._converted)
        if pages != before:
            self.cache.put_pages(pages)
        self.writer.write(unwritten)
        warnings = sorted(converted.warning for converted in self._converted.values() if converted.warning)
        return BuildReport(len(shown), len(shown.keys() & fresh.keys()), warnings)

    def close(self) -> None:
        """Stop the workers, and let the next build start."""
        self._cleanup.close()

    def _listing(self) -> list[Stored]:
        """The archive without what is known to be too old, which is never read in full."""
        listing = self.archive.listing()
        if self._months is None:
            return listing
        old = older_than(self._months, self.archive.summaries(listing))
        self._too_old = {summary.identity for summary in old}
        paths = {summary.path for summary in old}
        return [stored for stored in listing if stored.path not in paths]

    def _is_current(self, path: str, converted: Converted) -> bool:
        """Whether a session's files and its pages are as the last build left them."""
        stored = self._stored.get(path)
        return stored is not None and converted.stamp == stored.stamp and self._staging.holds(converted.files)

    def _convert(self, batch: list[Stored]) -> Iterator[tuple[str, Converted]]:
        if not batch:
            return iter(())
        from cca_site.site.converter import Converter  # a build with nothing to convert is quicker without it

        batch.sort(key=lambda stored: -stored.size)  # so that no worker ends alone on a large one
        converter = Converter(self.archive, self.site, self._staged.write, self._forgotten)
        results = pool.each(converter, batch, sum(stored.size for stored in batch), cleanup=self._cleanup)
        return zip([stored.path for stored in batch], results, strict=True)

    def _shown(self) -> dict[str, SiteSession]:
        """The site's sessions by archive path, newest first."""
        readable = {path: session for path in self._stored if (session := self._converted[path].session)}
        summaries = (session.summary for session in readable.values())
        return {path: readable[path] for path in pipeline.select(summaries, self._forgotten | self._too_old)}

    def _settle_copies(self, fresh: dict[str, Converted]) -> dict[str, Converted]:
        """Render the sessions that had no pages, or whose addresses were just written from another copy of them."""
        shown = self._shown()
        hidden = (made.session.summary for path, made in fresh.items() if made.session and path not in shown)
        overwritten = {summary.identity for summary in hidden}
        again = [
            self._stored[path]
            for path, session in shown.items()
            if not self._converted[path].files or session.summary.identity in overwritten
        ]
        converted = dict(self._convert(again))
        self._converted.update(converted)
        return converted

    def _render_site_wide(self, before: Pages) -> _Rendered:
        """Have workers render the site-wide pages, and those of the folders' pages whose inputs have changed."""
        site_wide = [route for route in routes.ROUTES if not isinstance(route, routes.PageFolder)]
        jobs = [partial(self._render_route, route, before) for route in reversed(site_wide)]  # the slowest first
        size = len(self.contents.sessions) * _LISTED_SIZE
        rendered = _Rendered({}, [])
        versions: dict[str | None, str] = {path: f"{path}:{made.stamp}" for path, made in self._converted.items()}
        for url, template, page in pipeline.folder_pages(self.contents):
            inputs = "\0".join([page.more, *[versions[session.summary.path] for session in page.sessions]])
            key = _hash(inputs.encode(errors="replace"))
            if self._is_kept(url, key, before):
                rendered.staged[url] = before[url]
            else:
                jobs.append(partial(self._render_page, url, template, page, key))
                size += _PAGE_SIZE
        for staged, unwritten in pool.each(lambda number: jobs[number](), range(len(jobs)), size, only_forked=True):
            rendered.staged.update(staged)
            rendered.unwritten.extend(unwritten)
        return rendered

    def _render_route(self, route: routes.Page | routes.Files, before: Pages) -> _Rendered:
        """Render a route's files. Those in kept folders, such as search shards, are staged only if they differ."""
        rendered = _Rendered({}, [])
        for file in pipeline.render_route(route, self.contents):
            if self._staging.keeps(file.path):
                key = _hash(file.content)
                is_kept = self._is_kept(file.path, key, before)
                rendered.staged[file.path] = before[file.path] if is_kept else self._stage(file, key)
            else:
                rendered.unwritten.append(file)
        return rendered

    def _render_page(self, url: str, template: str, page: FolderPage, key: bytes) -> _Rendered:
        file = pipeline.render_page(self.site, url, template, page)
        return _Rendered({url: self._stage(file, key if file.is_complete else b"")}, [])

    def _stage(self, file: File, key: bytes) -> Written:
        return Written(key, self._staged.write([file])[file.path])

    def _is_kept(self, url: str, key: bytes, before: Pages) -> bool:
        """Whether the last build made this file from the same inputs, and it is untouched."""
        return url in before and before[url].key == key and self._staging.holds({url: before[url].stamp})


def check_apart(archive: Path, site_dir: Path) -> None:
    """Raise CcaError if the archive is inside the site folder."""
    if Path(os.path.realpath(archive)).is_relative_to(os.path.realpath(site_dir)):  # `resolve` raises on a loop
        raise CcaError(f"the archive {archive} is inside site_dir, which every build empties; move one of them")


def _hash(inputs: bytes) -> bytes:
    return blake2b(inputs, digest_size=12).digest()

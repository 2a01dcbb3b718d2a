"""Builds our section of a site: what changed is rendered by worker processes while the caller does its own work."""

import logging
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import fasteners
from msgspec import Struct, structs

from cca_site.analysis.digests.digest import SiteSession
from cca_site.analysis.lists.ages import older_than
from cca_site.archive.store import Archive, Identity, Stored
from cca_site.site import pipeline, routes
from cca_site.site.building.cache import BuildCache, Pages, Written
from cca_site.site.building.staging import StagingFolder
from cca_site.site.building.writer import Writer
from cca_site.site.context import Contents, FamilyPage, File, Site
from cca_site.site.encryption import sealed
from cca_site.site.pipeline import Converted
from cca_site.support import dirs, pool
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.workspace.settings import Settings

if TYPE_CHECKING:
    from cca_site.site.encryption.vault import Vault

log = logging.getLogger(__name__)

_MEMBER_SIZE = 30_000  # a family's page takes about as long as this many bytes of archive, which is how the pool counts


class BuildReport(Struct):
    """What a build made."""

    sessions: int  # in the site
    rendered: int  # of those, the ones whose pages could not be kept
    warnings: list[str]  # each names a file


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
        """If `archive` is a passing copy, `copy_of` is the archive whose project's cache to use."""
        check_apart(archive, site_dir)
        self.archive = Archive(archive)
        fingerprint = pipeline.fingerprint(site, settings, dirs.name_for(archive), vault.lock if vault else None)
        self.cache = BuildCache(copy_of or archive, site_dir, fingerprint)
        self.site = structs.replace(site, search_cache=self.cache.search)
        self.writer = Writer(site_dir / site.section, self.site, vault)
        self._months = settings.months
        self._shared = Cache.shared("builds", site_dir)  # which no removal clears under a running build
        self._staging = StagingFolder(site_dir, site.section, routes.folders(), self._shared.folder / "staging")
        self._cleanup = ExitStack()
        self._stored: dict[str, Stored] = {}
        self._converted: dict[str, Converted] = {}
        self._pending: Iterator[tuple[str, Converted]] = iter(())
        self._too_old: set[Identity] = set()

    def start(self) -> None:
        """Wait for any other build into the same folder, then set workers to render what has changed."""
        try:
            self._cleanup.enter_context(fasteners.InterProcessLock(self._shared.directory() / "lock"))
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
        before = self.cache.pages()
        families = self._start_families(before)
        pipeline.start(self.contents)  # only now: the families' workers must be forked, which a running pool prevents
        site_wide = list(pipeline.render_site_wide(self.contents))  # while the workers render the families
        pages = dict(families)
        pages |= self._stage_changed([file for file in site_wide if self._staging.keeps(file.path)], before)
        wanted = {file for converted in self._converted.values() for file in converted.files}
        self._staging.publish(wanted.union(pages))
        self.cache.put_sessions(self._converted)
        if pages != before:
            self.cache.put_pages(pages)
        self.writer.write(file for file in site_wide if file.path not in pages)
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
        self._too_old = {(summary.source, summary.id) for summary in old}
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
        results = pool.each(converter, batch, sum(stored.size for stored in batch))
        self._cleanup.callback(_stop, results)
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
        overwritten = {(summary.source, summary.id) for summary in hidden}
        again = [
            self._stored[path]
            for path, session in shown.items()
            if not self._converted[path].files or (session.summary.source, session.summary.id) in overwritten
        ]
        converted = dict(self._convert(again))
        self._converted.update(converted)
        return converted

    def _start_families(self, before: Pages) -> Iterator[tuple[str, Written]]:
        """Set workers to write the families' missing or outdated pages, which are too many to render in every build.

        The result gives every page of every family, by address, and waits for those that are being written.
        """
        versions: dict[str | None, str] = {path: f"{path}:{made.stamp}" for path, made in self._converted.items()}
        kept = Pages()
        stale: dict[str, tuple[bytes, str, FamilyPage]] = {}
        for url, template, member in pipeline.family_pages(self.contents):
            inputs = "\0".join([member.more, *[versions[session.summary.path] for session in member.sessions]])
            key = _hash(inputs.encode(errors="replace"))
            if stamp := self._kept(url, key, before):
                kept[url] = Written(key, stamp)
            else:
                stale[url] = key, template, member

        def write(url: str) -> Written:
            key, template, member = stale[url]
            return Written(key, self._staged.write([pipeline.render_member(self.site, url, template, member)])[url])

        written = pool.each(write, list(stale), len(stale) * _MEMBER_SIZE, only_forked=True)
        self._cleanup.callback(_stop, written)
        return chain(kept.items(), zip(stale, written, strict=True))

    def _stage_changed(self, files: list[File], before: Pages) -> Pages:
        """Write those of the files that differ from the last build's. Most shards of the search index do not."""
        keys = {file.path: _hash(file.content) for file in files}
        stamps = {url: self._kept(url, key, before) for url, key in keys.items()}
        stamps |= self._staged.write(file for file in files if not stamps[file.path])
        return {url: Written(key, stamps[url]) for url, key in keys.items()}

    def _kept(self, url: str, key: bytes, before: Pages) -> str:
        """The stamp of a file that the last build made from the same inputs, if it is untouched; else empty."""
        old = before.get(url)
        return old.stamp if old and old.key == key and self._staging.holds({url: old.stamp}) else ""


def check_apart(archive: Path, site_dir: Path) -> None:
    """Raise CcaError if the archive is inside the site folder."""
    if Path(os.path.realpath(archive)).is_relative_to(os.path.realpath(site_dir)):  # `resolve` raises on a loop
        raise CcaError(f"the archive {archive} is inside site_dir, which every build empties; move one of them")


def _hash(inputs: bytes) -> bytes:
    return blake2b(inputs, digest_size=12).digest()


def _stop(results: Iterator[object]) -> None:
    if isinstance(results, Generator):
        try:
            next(results, None)  # a generator that never started would not end its pool
        except (CcaError, OSError) as error:  # the build has already reported how it ended
            log.debug("the workers ended with an error: %s", error)
        results.close()

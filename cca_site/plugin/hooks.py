"""The MkDocs plugin: hooks, which delegate to cca_site.site."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from mkdocs.config.base import LegacyConfig, ValidationError
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import File, Files, InclusionLevel, get_files
from mkdocs.structure.nav import Navigation

from cca_site.model import urls
from cca_site.plugin import deploy, material, size
from cca_site.site import pipeline, theme
from cca_site.site.building import site_folder
from cca_site.site.building.builder import Build, check_apart
from cca_site.site.encryption import passphrase
from cca_site.site.repository import Repository
from cca_site.support.errors import CcaError, describe
from cca_site.support.project import Project
from cca_site.support.text import plural, printable
from cca_site.workspace import Workspace, archive_folder, settings

if TYPE_CHECKING:
    from mkdocs.livereload import LiveReloadServer

    from cca_site.live.state import LiveState, SiteFrame

log = logging.getLogger("mkdocs.plugins.cca")


@contextmanager
def _reported() -> Iterator[None]:
    """Makes a failure that the user can act on one of MkDocs' own, which shows no traceback."""
    try:
        yield
    except (CcaError, OSError) as error:
        raise PluginError(f"cca: {printable(describe(error))}") from error


def _is_serving() -> bool:
    """Whether the command is `serve`, even `serve --clean`, which tells plugins that it is a build."""
    context = click.get_current_context(silent=True)
    return context is not None and context.command.name == "serve"


def _is_cca_command() -> bool:
    """Whether `cca` started this build, rather than `mkdocs`.

    `mkdocs build` empties its folder, as its users know. `cca build` deletes only what a build wrote.
    """
    context = click.get_current_context(silent=True)
    return context is not None and context.find_root().info_name == "cca"


def _is_unwanted(file: File, config: MkDocsConfig, is_archived: Callable[[str], bool]) -> bool:
    if file.src_dir is None:
        return False
    if file.src_dir == config.docs_dir:  # an archive among the docs must not be published as it is
        return is_archived(os.path.dirname(file.abs_src_path or ""))
    if file.src_dir == str(theme.folder()):  # the builder copies what is needed, under any theme
        return True
    return config.theme.name == "cca" and material.is_never_loaded(file.src_uri, "material/search" in config.plugins)


class CcaPlugin(BasePlugin[LegacyConfig]):  # type: ignore[no-untyped-call]
    """Adds the sessions to a site. None goes through MkDocs' pipeline, which is slow for many pages."""

    def __init__(self) -> None:
        self.settings = settings.Settings()
        self.stated = self.settings  # as mkdocs.yml has them, without the synced prices
        self.file = Path("mkdocs.yml").absolute()
        self.command = "build"
        self.build: Build | None = None
        self.alone = False  # the site has no page but ours
        self.site_name, self.site_dir, self.theme = "", Path(), theme.Theme()
        self.live: LiveState | None = None
        self.updates = False  # MkDocs' live reload is on
        self._dirty = False
        self._emptied = False  # MkDocs has emptied the site's folder, so all that is in it is this build's
        self._size_notice = ""
        self._cleanup = ExitStack()

    @property
    def index_uri(self) -> str:
        """The source path under which MkDocs knows the sessions' index."""
        return urls.from_root(self.settings.section, "index.md")

    @property
    def archive(self) -> Path:
        """The archive's folder."""
        return archive_folder(self.file.parent, self.settings)

    def load_config(self, options: dict[str, Any], config_file_path: str | None = None) -> tuple[list[Any], list[Any]]:
        """Check our options with the code that the commands use, in place of MkDocs' own schema."""
        try:
            config = Path(config_file_path or "mkdocs.yml")
            self.stated, self.file = settings.validate(options, config), config.absolute()
            self.settings = settings.with_prices(self.stated, config.parent)
        except CcaError as error:
            raise ValidationError(str(error)) from error
        return [], []

    def on_startup(self, *, command: str, dirty: bool) -> None:
        """Refuse a deployment that no team has chosen, and arrange to be given the server before it listens."""
        self.command, self._dirty = command, dirty
        if command == "gh-deploy":
            with _reported():
                deploy.check(self.settings)
        program = BasePlugin.__module__.partition(".")[0]  # ProperDocs answers imports of MkDocs with its own modules
        if f"{program}.commands.serve" in sys.modules:  # `serve --clean` calls itself a build, and needs the guard too
            from mkdocs.livereload import LiveReloadServer

            from cca_site.live import hosting

            hosting.before_serving(LiveReloadServer, self._host)

    def on_config(self, config: MkDocsConfig) -> MkDocsConfig:
        """Put the sessions in the nav, and read the site's name and theme."""
        if config.nav and not material.mentions(config.nav, self.index_uri):
            config.nav.append({self.settings.title: self.index_uri})
        self.site_name, self.site_dir, self.theme = config.site_name, Path(config.site_dir), material.read_theme(config)
        material.adapt(config, self.settings.section)
        return config

    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        """Check the site's folder, and start rendering the sessions."""
        # The last hook before MkDocs empties the site folder. From here on, the workers overlap its own work.
        if self.command == "serve":  # our pages are then rendered on request
            return
        with _reported():
            archive, site_dir, deploying = self.archive, Path(config.site_dir), self.command == "gh-deploy"
            vault = None if _is_serving() else passphrase.vault_for(self.settings, config.site_name)
            if self._dirty and (vault or deploying):
                raise CcaError("--dirty could publish what an earlier build left readable; run this without it")
            check_apart(archive, site_dir)
            if _is_cca_command():
                docs = {file.dest_uri for file in get_files(config)}
                site_folder.check_only_built(site_dir, self.settings.section, docs)
            if deploying:
                archive = self._cleanup.enter_context(deploy.pushed(self._workspace()))
            repository = Repository.find(self._workspace(), is_private_site=vault is not None or _is_serving())
            site = pipeline.site_for(self.site_name, self.settings, self.theme, repository)
            self.build = Build(site, self.settings, archive, site_dir, vault, copy_of=self.archive)
            self.build.start()

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        """Keep the archive out of the docs, and add a stand-in for the index so that the nav can link to it."""
        self._emptied = not self._dirty
        is_archived = material.archive_test(self.archive, Path(config.docs_dir))
        for file in [file for file in files if _is_unwanted(file, config, is_archived)]:
            files.remove(file)
        self.alone = not files.documentation_pages()
        source = material.index_source(self.settings.title)
        index = File.generated(config, self.index_uri, content=source, inclusion=InclusionLevel.INCLUDED)
        for file in files:
            if file.dest_uri == index.dest_uri:
                raise PluginError(f"cca: {file.src_uri} has the address of the sessions' index; set another `section`")
        files.append(index)
        return files

    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, files: Files) -> Navigation:
        """Make the index a plain entry of the nav."""
        # An automatic nav would put the index in a group of its own.
        for page in nav.pages if config.nav is None else ():
            group = page.parent
            if page.file.src_uri == self.index_uri and group and group in nav.items and len(group.children) == 1:
                nav.items[nav.items.index(group)], page.parent = page, None
        # Material's instant navigation swaps in any page of the sitemap, and the index is not one of Material's.
        index = files.get_file_from_path(self.index_uri)
        if index and index.page and "navigation.instant" in (config.theme.get("features") or ()):
            index.page.canonical_url = index.page.abs_url = None
        return nav

    @event_priority(-100)  # last, so that no plugin which rewrites the site's files meets a transcript
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        """Finish the build that `on_pre_build` started, and report on it."""
        with _reported():
            if self.live:
                self.live.rebuilt(self._frame())
            if self.build is None:
                return
            if self.command == "gh-deploy" or (self.build.writer.vault and not self.alone):
                site_folder.stop_ignoring(self.site_dir)
            else:
                site_folder.ignore_in_git(self.site_dir, self.settings.section, alone=self.alone)
            report = self.build.finish()
        for warning in report.warnings:
            log.warning("cca: %s", printable(warning))
        encrypted = ", encrypted" if self.build.writer.vault else ""
        log.info("cca: %s, %s rendered%s", plural(report.sessions, "session"), f"{report.rendered:,}", encrypted)
        if not _is_serving():
            self._note_size(
                size.notice(Path(config.site_dir), [session.summary for session in self.build.contents.sessions])
            )
        self._end_build()  # only now, since a build that is waiting would empty the folder as it is measured

    def on_serve(self, server: "LiveReloadServer", /, *, config: MkDocsConfig, builder: Any) -> "LiveReloadServer":
        """Have MkDocs watch the overrides, and the archive if pages are not rendered on request."""
        self.updates = True
        if self.theme.custom_dir:  # MkDocs watches it only under --watch-theme
            server.watch(self.theme.custom_dir)
        if self.build and self.archive.is_dir():
            server.watch(str(self.archive))
        return server

    def on_build_error(self, *, error: Exception) -> None:
        """Let the next build start."""
        self._end_build()

    def on_shutdown(self) -> None:
        """Stop the watcher, and clean up."""
        if self.live:
            self.live.close()
        self._end_build()
        if self.build and self.updates:  # a server's site folder is never used again
            self.build.cache.delete()
        if self.build and self.command == "gh-deploy":  # only now, so that the file is not deployed
            site_folder.ignore_in_git(self.site_dir, self.settings.section, alone=self.alone)
        self._cleanup.close()
        if self._size_notice:  # after MkDocs' own lines, and in Actions on the run's summary too
            label = "::warning::" if os.environ.get("GITHUB_ACTIONS") else "WARNING -  "
            print(f"{label}cca: {self._size_notice}", file=sys.stderr)

    def _end_build(self) -> None:
        """Note what the build wrote, also if it failed, and let the next one start."""
        if self.build is None:
            return
        if self._emptied:
            self._emptied = False
            site_folder.record(self.site_dir, self.settings.section)
        self.build.close()

    def _note_size(self, notice: size.Notice | None) -> None:
        """Keep the notice about the site's size for the build's report.

        A site's size fails --strict only if the site is meant for Pages, and does not fit there.
        """
        self._size_notice = notice.text if notice else ""
        if notice and notice.past and self.settings.team:
            log.warning("cca: the site is too large for GitHub Pages")

    def _host(self, server: "LiveReloadServer") -> None:
        from cca_site.live import hosting
        from cca_site.live.state import LiveState, ServeOptions

        plan = hosting.asked.get() or ServeOptions(self._workspace)
        if self.command == "serve":
            with _reported():
                self.live = LiveState(plan, self._frame())
            hosting.ignore_archive(server, self.archive)
            hosting.serve_sessions(server, self.live, updates=self.updates)
        hosting.add_guard(server, plan.token)

    def _frame(self) -> "SiteFrame":
        from cca_site.live.state import SiteFrame

        return SiteFrame(self.site_name, self.settings.section, self.theme)

    def _workspace(self) -> Workspace:
        root = self.file.parent
        return Workspace(root, Project.find(root.resolve()), self.file, True, settings.with_prices(self.stated, root))

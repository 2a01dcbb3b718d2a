"""Runs MkDocs for `cca build`, `cca serve` and `cca demo`, also where no mkdocs.yml lists the plugin."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from click import Abort, ClickException
from mkdocs.__main__ import cli

from cca_site import workspace as workspaces
from cca_site.export.options import Options
from cca_site.site import theme
from cca_site.site.building import site_folder
from cca_site.support import mkdocs_yaml
from cca_site.support.errors import CcaError
from cca_site.workspace import Workspace
from cca_site.workspace.settings import Settings

OWN_SITE = "cca-site"  # where the sessions alone are built; `site` may be the user's


class Address(msgspec.Struct):
    """Where a server listens, and how it is reached."""

    host: str | None = None
    port: int | None = None
    open: bool = True  # in a browser
    token: str | None = None


def build(workspace: Workspace, site_dir: Path | None = None, *, strict: bool = False) -> None:
    """Build the workspace's site. With `strict`, a warning fails the build."""
    with _config(workspace) as config:
        if config != workspace.config and site_dir is None:
            site_dir = workspace.root / (_setting(workspace, "site_dir") or OWN_SITE)
        if workspace.settings.enabled:
            _build(config, site_dir, strict)
            return
        # The plugin, which would look after the folder, does not run.
        folder = site_dir or workspace.root / (_setting(workspace, "site_dir") or "site")
        site_folder.check_only_built(folder, workspace.settings.section, docs=())
        _build(config, folder, strict)
        site_folder.record(folder, workspace.settings.section)


def serve(address: Address, options: Options) -> None:
    """Serve the workspace's site, and export into its archive as the histories change."""
    with _config(workspaces.find()) as config:
        _serve(config, address, workspaces.find, options)


def demo(address: Address, site_dir: Path | None = None) -> None:
    """Serve the made-up archive, or build it into `site_dir`."""
    with _temporary_config("Demo shop", Settings(), theme.folder() / "demo", {}) as config:
        if site_dir is None:
            _serve(config, address, lambda: workspaces.find(config.parent), Options(only=[]))
        else:
            _build(config, site_dir, strict=False)


def _build(config: Path, site_dir: Path | None, strict: bool) -> None:
    options = ["--strict"] if strict else []
    if site_dir is not None:
        options += ["--site-dir", os.path.abspath(site_dir)]
    _mkdocs("build", config, options)


def _serve(config: Path, address: Address, load: Callable[[], Workspace], export: Options) -> None:
    from cca_site.live.hosting import asked
    from cca_site.live.state import ServeOptions

    asked.set(ServeOptions(load, export, address.token))
    options = ["--open"] if address.open else []
    if address.host is not None or address.port is not None:
        options += ["--dev-addr", f"{address.host or '127.0.0.1'}:{address.port or 8000}"]
    try:
        _mkdocs("serve", config, options)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CcaError("another program is using that port; choose one with --port") from error
        raise


def _mkdocs(command: str, config: Path, options: list[str]) -> None:
    try:
        cli.main([command, "--config-file", str(config), *options], "cca", standalone_mode=False)
    except ClickException as error:
        raise CcaError(error.format_message()) from error
    except Abort as error:  # what Click makes of Ctrl-C
        raise KeyboardInterrupt from error


def _setting(workspace: Workspace, name: str) -> str:
    """One of MkDocs' own settings, if the workspace's mkdocs.yml is meant for the sessions."""
    return str(mkdocs_yaml.load(workspace.config).get(name) or "") if workspace.config and workspace.configured else ""


@contextmanager
def _config(workspace: Workspace) -> Iterator[Path]:
    """The workspace's mkdocs.yml, unless it lacks the plugin, or its docs_dir waits for the first export."""
    docs = workspace.root / (_setting(workspace, "docs_dir") or "docs")
    if workspace.config and workspace.configured and (docs.exists() or not docs.is_relative_to(workspace.archive)):
        yield workspace.config
    else:
        name = (
            _setting(workspace, "site_name") or f"{workspace.project.name if workspace.project else 'Agent'} sessions"
        )
        with _temporary_config(name, workspace.settings, workspace.archive, _theme_settings(workspace)) as config:
            yield config


def _theme_settings(workspace: Workspace) -> dict[str, Any]:
    """The theme and the extra files of the workspace's mkdocs.yml, if that is meant for the sessions."""
    if not (workspace.config and workspace.configured):
        return {}
    values = mkdocs_yaml.load(workspace.config)
    look = {name: values[name] for name in ("theme", "extra_css", "extra_javascript") if values.get(name)}
    if custom_dir := theme.from_yaml(workspace.config).custom_dir:
        look["theme"] = look["theme"] | {"custom_dir": os.path.abspath(custom_dir)}
    return look


@contextmanager
def _temporary_config(name: str, settings: Settings, archive: Path, look: dict[str, Any]) -> Iterator[Path]:
    """Write a temporary mkdocs.yml for a site of sessions alone."""
    with TemporaryDirectory(prefix="cca-") as folder:
        options = msgspec.structs.replace(settings, archive=str(archive), section="")
        config = {"site_name": name, "use_directory_urls": False, "theme": "cca", "plugins": [{"cca": options}]}
        Path(folder, "docs").mkdir()
        Path(folder, "mkdocs.yml").write_bytes(msgspec.yaml.encode(config | look))
        yield Path(folder, "mkdocs.yml")

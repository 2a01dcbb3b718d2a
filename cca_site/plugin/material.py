"""Fits our section into a site that MkDocs and its theme build. It is given MkDocs' objects, and does not import it."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cache, partial
from html import escape
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from cca_site.model import urls
from cca_site.plugin import theme_environment
from cca_site.site import theme
from cca_site.site.theme import Palette, Script, Theme

FAVICON = "assets/images/favicon.png"  # Material's own
DEFAULT_COLOUR, DEFAULT_ICON = "indigo", "material/library"  # Material's own
_SEARCH = ("assets/javascripts/lunr/", "assets/javascripts/workers/")


def read_theme(config: Any) -> Theme:
    """The look that our pages take from MkDocs' configuration."""
    custom_dir, favicon = config.theme.custom_dir, config.theme.get("favicon")
    found = Theme(
        custom_dir=custom_dir,
        revision=theme.revision(Path(custom_dir)) if custom_dir else "",
        extra_css=tuple(config.extra_css),
        extra_javascript=tuple(Script(str(item), getattr(item, "type", "")) for item in config.extra_javascript),
        logo=config.theme.get("logo"),
        favicon=None if favicon == FAVICON else favicon,
    )
    stylesheet = _theme_file(config, "assets/stylesheets/palette.*.css")
    if stylesheet is None:  # the theme is not made from Material
        return found
    is_ours = config.theme.name == "cca"
    icon = (config.theme.get("icon") or {}).get("logo") or (None if is_ours else DEFAULT_ICON)
    icon_file = _theme_file(config, f".icons/{icon}.svg") if icon else None
    palettes = _palettes(config)
    light, dark = _colours(palettes, dark=False), _colours(palettes, dark=True)
    has_own_colours = not is_ours or any(palette.get("primary", "custom") != "custom" for palette in palettes)
    return replace(
        found,
        logo_svg=icon_file.read_text("utf-8").strip() if icon_file else None,
        scheme=_scheme(palettes[0]),
        palette=Palette(f"assets/stylesheets/{stylesheet.name}", light, dark) if has_own_colours else None,
    )


def adapt(config: Any, section: str) -> None:
    """Give MkDocs' own pages what makes them one site with ours. Call it after `read_theme`."""
    assets = urls.from_root(section, "assets")
    if len(_palettes(config)) > 1:
        config.extra_javascript.append(f"{assets}/js/bundles/material.js")
    if config.theme.name == "cca":
        config.theme.get_env = partial(theme_environment.quick, config.theme.get_env)  # `on_env` would be too late
        config.extra_css.insert(0, f"{assets}/css/material.css")
        if not (config.theme.get("icon") or {}).get("logo"):
            config.theme.setdefault("logo", f"{assets}/icon.svg")
        if config.theme["favicon"] == FAVICON:
            config.theme["favicon"] = f"{assets}/icon.svg"


def _theme_file(config: Any, pattern: str) -> Path | None:
    return next((file for folder in config.theme.dirs for file in Path(folder).glob(pattern)), None)


def _palettes(config: Any) -> list[Mapping[str, Any]]:
    """The `palette` setting as a list. It is either one palette, or several that the reader can switch between."""
    setting = config.theme.get("palette") or {}
    return [setting] if isinstance(setting, Mapping) else list(setting)


def _follows_system(palette: Mapping[str, Any]) -> bool:
    return "prefers-color-scheme" in (palette.get("media") or "")


def _scheme(first: Mapping[str, Any]) -> str:
    if _follows_system(first):
        return "system"
    return "dark" if first.get("scheme") == "slate" else "light"


def _colours(palettes: list[Mapping[str, Any]], *, dark: bool) -> tuple[str, str]:
    """The primary and accent colours of the light or the dark scheme."""
    schemes = [palette for palette in palettes if palette.get("media") != "(prefers-color-scheme)"]
    chosen = next((palette for palette in schemes if (palette.get("scheme") == "slate") == dark), palettes[0])
    primary, accent = (str(chosen.get(name) or DEFAULT_COLOUR).replace(" ", "-") for name in ("primary", "accent"))
    return primary, accent


def index_source(title: str) -> str:
    """An empty page that holds the index's place in `nav`, and that docs can link to. Ours is written over it."""
    meta = {"title": escape(title), "search": {"exclude": True}}
    front = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in meta.items())
    return f"---\n{front}---\n"


def mentions(nav: object, uri: str) -> bool:
    """Whether the `nav` setting lists a page."""
    if isinstance(nav, dict | list):
        return any(mentions(item, uri) for item in (nav.values() if isinstance(nav, dict) else nav))
    return isinstance(nav, str) and nav.removeprefix("./").lstrip("/") == uri


def archive_test(archive: Path, docs: Path) -> Callable[[str], bool]:
    """Tells whether a folder of the docs is the archive's, by its path or by where links lead."""
    top = Path(os.path.realpath(archive))
    if top in Path(os.path.realpath(docs)).parents:  # the archive keeps these docs
        return lambda folder: False
    return cache(
        lambda folder: Path(folder).is_relative_to(archive) or Path(os.path.realpath(folder)).is_relative_to(top)
    )


def is_never_loaded(uri: str, has_search: bool) -> bool:
    """Whether a file of Material's is one that no page loads."""
    return uri.endswith(".map") or (not has_search and uri.startswith(_SEARCH))

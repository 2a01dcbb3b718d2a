"""Where templates and assets are found, and what the site's mkdocs.yml says about its look."""

import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from cca_site.support.files import stamp, text_or_empty

_NOT_RENDERED_FROM = frozenset({"__pycache__", "demo", ".git", "node_modules"})


def folder() -> Path:
    """The theme that comes with cca."""
    import cca_site.theme  # type: ignore[import-not-found,unused-ignore]  # mapped from theme/ by the packaging

    return Path(cca_site.theme.__file__).parent


def revision(*folders: Path) -> str:
    """Text that changes whenever a file in these folders does."""
    found = sha256()
    for top in folders:
        for parent, children, names in os.walk(top):
            children[:] = sorted(set(children) - _NOT_RENDERED_FROM)
            for path in (f"{parent}/{name}" for name in sorted(names)):
                with suppress(OSError):  # a link that leads nowhere
                    found.update(os.fsencode(f"{path}:{stamp(os.stat(path))}"))
    return found.hexdigest()


def origin(url: str) -> str:
    """The scheme and host of an address, as a content security policy names them. Empty if it is in the site."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}" if parts.scheme and parts.netloc else parts.netloc


class Script(Struct, frozen=True):
    """An item of `extra_javascript`."""

    url: str
    type: str = ""


class Palette(Struct, frozen=True):
    """The colours of the Material site around ours."""

    stylesheet: str  # Material's, which gives each colour's name its value
    light: tuple[str, str]  # the names of the primary and the accent colour
    dark: tuple[str, str]


class Theme(Struct, frozen=True, kw_only=True):
    """A site's look. Addresses are whole URLs, or start from the site's root."""

    custom_dir: str | None = None
    revision: str = ""  # of `custom_dir`, so that nothing made from its old files is used again
    docs_dir: str | None = None
    extra_css: tuple[str, ...] = ()
    extra_javascript: tuple[Script, ...] = ()
    logo: str | None = None
    logo_svg: str | None = None  # one of Material's icons, if the site has no `logo`
    favicon: str | None = None
    scheme: str = "system"  # or "light" or "dark": what a reader sees until they choose
    palette: Palette | None = None

    @property
    def folders(self) -> list[Path]:
        """Where to look for a template or an asset, in order."""
        return [Path(self.custom_dir), folder()] if self.custom_dir else [folder()]

    @property
    def origins(self) -> list[str]:
        """The other hosts that mkdocs.yml asks pages to load from."""
        urls = [*self.extra_css, *(script.url for script in self.extra_javascript), self.logo, self.favicon]
        return sorted({origin(url) for url in urls if url} - {""})

    def read(self, urls: Iterable[str]) -> list[str]:
        """The text of those of the site's own files that are on this machine. As in MkDocs, the docs' win."""
        folders = [Path(folder) for folder in (self.docs_dir, self.custom_dir) if folder]
        paths = (urlsplit(url).path.lstrip("/") for url in urls if not origin(url))
        found = (next((folder / path for folder in folders if (folder / path).is_file()), None) for path in paths)
        return [text_or_empty(file) for file in found if file]


def from_yaml(config: Path) -> Theme:
    """What a page that opens alone can use of an mkdocs.yml, read without MkDocs."""
    from cca_site.support import mkdocs_yaml

    values = mkdocs_yaml.load(config)
    custom_dir = values["theme"].get("custom_dir") if isinstance(values.get("theme"), dict) else None
    scripts = (item if isinstance(item, dict) else {"path": item} for item in values.get("extra_javascript") or ())
    return Theme(
        custom_dir=str(config.parent / str(custom_dir)) if custom_dir else None,
        docs_dir=str(config.parent / str(values.get("docs_dir") or "docs")),
        extra_css=tuple(map(str, values.get("extra_css") or ())),
        extra_javascript=tuple(Script(str(item.get("path")), str(item.get("type") or "")) for item in scripts),
    )

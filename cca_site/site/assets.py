"""The styles, scripts and images of theme/assets/, each of which a file in the user's `custom_dir` can replace.

A folder of assets/js/ is served as one script, assets/js/bundles/FOLDER.js: its files by name, with main.js last. A
file that needs another to run first names it as TypeScript does, with `/// <reference path="../core/diff.js" />`.
A style sheet is served with its `@import`s in place, since each would hold the page up for another request.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path

from cca_site.site.context import Contents, File
from cca_site.site.theme import Theme

COMMON = "common"  # the scripts that every page has, and no other bundle repeats
LIBRARIES = ("core", "shared")  # folders of scripts that are only served as parts of others
_REFERENCE = re.compile(r'^/// <reference path="([^"]+)" />', re.MULTILINE)
_IMPORT = re.compile(r'@import "([\w/-]+)\.css";')


class Assets:
    """The files of assets/, by their paths in it."""

    def __init__(self, theme: Theme) -> None:
        self._files: dict[str, Path] = {}
        for folder in reversed(theme.folders):
            found = (file for file in (folder / "assets").rglob("[!.]*") if file.is_file())
            self._files |= {file.relative_to(folder / "assets").as_posix(): file for file in found}

    def files(self) -> list[File]:
        """All that the site serves."""
        served = {f"js/bundles/{name}.js": self.script(self.parts(name)).encode() for name in self._bundles()}
        for path, file in sorted(self._files.items()):
            if path.startswith("css/") and path.endswith(".css"):
                served[path] = self.style([path.removeprefix("css/").removesuffix(".css")]).encode()
            elif not path.startswith("js/"):
                served[path] = file.read_bytes()
        return [File(f"assets/{path}", content) for path, content in served.items()]

    def text(self, path: str) -> str:
        """The text of one asset."""
        return self._files[path].read_text("utf-8-sig", "replace")

    def style(self, names: Iterable[str]) -> str:
        """These sheets and those that they import, each once."""
        seen: set[str] = set()
        imports: list[str] = []  # a browser ignores one that follows a rule

        def sheet(name: str) -> str:
            if name in seen:
                return ""
            seen.add(name)
            if f"css/{name}.css" not in self._files:  # a site's own sheet may import one of its docs'
                imports.append(f'@import "{name}.css";')
                return ""
            return _IMPORT.sub(lambda match: sheet(match[1]), self.text(f"css/{name}.css"))

        rules = "".join(map(sheet, names))
        return "".join(imports) + rules

    def script(self, parts: Iterable[str]) -> str:
        """These files joined into one script."""
        return "\n".join(map(self.text, parts))

    def parts(self, bundle: str) -> list[str]:
        """The files of a bundle, in the order in which they run."""
        own = [path for path in self._files if path.startswith(f"js/{bundle}/") and path.endswith(".js")]
        seen = set() if bundle == COMMON else set(self._common_parts)
        ordered: list[str] = []

        def add(path: str) -> None:
            if path not in seen:
                seen.add(path)
                for needed in _REFERENCE.findall(self.text(path)):
                    add(posixpath.normpath(posixpath.join(posixpath.dirname(path), needed)))
                ordered.append(path)

        for path in sorted(own, key=lambda path: (path.endswith("/main.js"), path)):
            add(path)
        return ordered

    @cached_property
    def _common_parts(self) -> list[str]:
        return self.parts(COMMON)

    def _bundles(self) -> list[str]:
        folders = {path.split("/")[1] for path in self._files if path.startswith("js/") and path.count("/") > 1}
        return sorted(folders.difference(LIBRARIES))


@lru_cache(maxsize=4)
def of(theme: Theme) -> Assets:
    """A theme's assets, which are listed once in each process."""
    return Assets(theme)


def files(contents: Contents) -> list[File]:
    """The view for the route `assets/`."""
    return of(contents.site.theme).files()

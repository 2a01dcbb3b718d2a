"""Puts styles, scripts and data inside a page that must open alone, with a content security policy that names them."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import chain
from urllib.parse import quote

from markupsafe import Markup
from msgspec import Struct

from cca_site.site import assets
from cca_site.site.context import File
from cca_site.site.theme import Script, Theme

# Inside a script or a style sheet, HTML gives these a meaning.
_ENDS_SCRIPT = re.compile(r"<(?=/?script|!--)", re.IGNORECASE)
_ENDS_STYLE = re.compile(r"<(?=/style)", re.IGNORECASE)


class Embedded(Struct):
    """What such a page holds inline."""

    icon: str  # a data: URL
    style: Markup
    first: Markup  # the script that runs before the page is drawn
    last: list[Markup]  # those that run once it is parsed: its data, ours, then the site's own

    @property
    def policy(self) -> str:
        """A content security policy that allows exactly these scripts and styles."""
        scripts = " ".join(map(_hash, (self.first, *self.last)))
        return f"default-src 'none';script-src {scripts};style-src {_hash(self.style)};img-src data:;base-uri 'none'"


def embed(
    theme: Theme, data: Iterable[File], styles: Sequence[str], scripts: Sequence[str], on_demand: Sequence[str]
) -> Embedded:
    """Gather a page's inline styles, scripts and data.

    `on_demand` names what the page would otherwise load with `CcaLoader.extend`.
    """
    held = ["".join(f'CcaLoader.hold("{name}")\n' for name in on_demand)] if on_demand else []
    # A script for each file: one for all would be copied several times, and a long session's data is large.
    files = (file.content.decode() for file in {file.path: file for file in data}.values())
    first, *rest = _scripts(theme, (*scripts, *on_demand))
    last = [*map(_script, chain(held, files)), *rest]
    return Embedded(_icon(theme), _style(theme, (*styles, *on_demand)), first, last)


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _icon(theme: Theme) -> str:
    return f"data:image/svg+xml,{quote(assets.of(theme).text('icon.svg').strip())}"


def _is_module(script: Script) -> bool:
    return script.type == "module" or script.url.endswith(".mjs")


def _script(text: str) -> Markup:
    return Markup(_ENDS_SCRIPT.sub(r"\\x3c", text))


@lru_cache(maxsize=16)
def _style(theme: Theme, names: tuple[str, ...]) -> Markup:
    ours = assets.of(theme).style(names).replace("../icon.svg", _icon(theme))
    return Markup(_ENDS_STYLE.sub(r"\\3c ", "\n".join([ours, *theme.read(theme.extra_css)])))


@lru_cache(maxsize=16)
def _scripts(theme: Theme, bundles: tuple[str, ...]) -> list[Markup]:
    """The common bundle, the others as one, and the site's own. A part of several bundles comes once."""
    found = assets.of(theme)
    later = dict.fromkeys(part for bundle in bundles for part in found.parts(bundle))
    own = theme.read(script.url for script in theme.extra_javascript if not _is_module(script))
    return list(map(_script, [found.script(found.parts(assets.COMMON)), found.script(later), *own]))

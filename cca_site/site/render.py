"""Fills in the templates of theme/cca/. MkDocs' own Jinja environment does not escape what it prints; this one does."""

import re
from collections.abc import Callable, Iterable, MutableMapping
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from traceback import extract_tb
from typing import Any

import jinja2
import msgspec
from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined
from jinja2.bccache import Bucket, BytecodeCache
from jinja2.ext import Extension
from markupsafe import Markup

from cca_site.site import embedding, routes, theme
from cca_site.site.context import File, Site
from cca_site.support import text, times
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.support.files import stamp


class OverrideError(CcaError):
    """A template in the user's `custom_dir` is at fault, so no page can be trusted to render."""


def page(site: Site, path: str, template: str, view: object, data: Iterable[File] = ()) -> File:
    """The page at `path` in the section. Its template gets `view`, `site`, `path` and `root`.

    `data` are the data files that the page's scripts may load. Only a page that opens alone reads them, to hold them.
    """
    values = {"view": view, "site": site, "path": path, "root": "" if site.alone else to_section(path)}
    if site.alone:
        values["embed"] = partial(embedding.embed, site.theme, data)
    try:
        content = BytesIO()  # a long page would take twice the room as a list of pieces, and more as one string
        content.writelines(map(str.encode, environment(site.theme).get_template(template).generate(values)))
        return File(path, content.getvalue())
    except Exception as error:
        if place := _place_in_override(error, site.theme):
            raise OverrideError(f"{place}: {_explain(error)}") from error
        raise


def fragment(template: str, /, **values: object) -> Markup:
    """A part of a page, from one of the theme's own templates."""
    return Markup(environment(theme.Theme()).get_template(template).render(values))


def to_section(path: str) -> str:
    """What leads from a page back to the section's folder, such as "../"."""
    return "../" * path.count("/")


@lru_cache(maxsize=4)
def environment(look: theme.Theme) -> Environment:
    """The Jinja environment of a theme.

    A template is looked for in the user's `custom_dir`, then in the theme. `default:NAME` is always the theme's.
    """
    ours = PrefixLoader({"default": FileSystemLoader(theme.folder())}, delimiter=":")
    env = _Environment(
        loader=ChoiceLoader([ours, _Loader(look.folders, encoding="utf-8-sig")]),
        extensions=[_Unindent],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
        finalize=_printable,
        bytecode_cache=CompiledTemplates("cca"),
    )
    env.globals.update(navigation=routes.NAVIGATION)
    env.filters.update(
        compact=text.compact,
        day=_day,
        dollars=text.dollars,
        duration=text.duration,
        iso=times.iso,
        json=_json,
        number=_number,
        plural=text.plural,
    )
    return env


def _place_in_override(error: Exception, look: theme.Theme) -> str | None:
    """The file and line of the template that raised an error, if it is one of the user's."""
    frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename.endswith(".html")]
    if frames and look.custom_dir and Path(frames[-1].filename).is_relative_to(look.custom_dir):
        return f"{frames[-1].filename}, line {frames[-1].lineno}"
    return None


def _explain(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateNotFound):
        return f"there is no template {error.name}"
    if isinstance(error, RecursionError):
        return 'a template extends or includes itself; ours is named with "default:" before its path'
    return str(error)


class _Environment(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dict. Jinja's own ChainMap is slow to go through, which every include and import does."""
        return {**self.globals, **(d or {})}


class _Loader(FileSystemLoader):
    """Raises a clear error for a template that was not saved as UTF-8, since Jinja's does not name the file."""

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        try:
            return super().get_source(environment, template)
        except UnicodeDecodeError as error:
            raise OverrideError(f"{Path(self.searchpath[0], template)} is not saved as UTF-8") from error


class CompiledTemplates(BytecodeCache):
    """Caches compiled templates between processes. Jinja itself notices one whose source has changed."""

    def __init__(self, name: str) -> None:
        settings = stamp(Path(__file__).stat())  # the environment's are in this file
        self._cache = Cache.shared(f"templates/{name}", stamp=f"{jinja2.__version__} {settings}")

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._cache.get(bucket.key, bytes) or b"")

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._cache.put(bucket.key, bucket.bytecode_to_string())


class _Unindent(Extension):
    """Drops a template's indentation, which would otherwise be repeated in every row of every page."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"(?m)^ +", "", source)


def _printable(value: object) -> object:
    """Replace control characters in plain text. Markup is left as it is."""
    return text.printable(value) if type(value) is str else value


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _number(value: int | None) -> str:
    return text.NA if value is None else f"{value:,}"


def _day(milliseconds: int | None) -> str:
    return times.day(milliseconds) if milliseconds else text.NA

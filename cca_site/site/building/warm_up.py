"""Compiles the theme's templates on a second core, while the first imports MkDocs.

Without it, a first build compiles them as it meets them, and each of its workers does so again.
"""

from cca_site.site import theme
from cca_site.support import pool
from cca_site.support.cache import Cache


def start() -> None:
    """Start compiling, unless this release has done so before. Call it before any slow import."""
    if not _cache().get("compiled", bool):
        pool.in_background(_compile)


def _compile() -> None:
    from cca_site.site import render

    environment, folder = render.environment(theme.Theme()), theme.folder()
    for file in folder.glob("cca/**/*.html"):
        environment.get_template(file.relative_to(folder).as_posix())  # which puts it in the cache
    _cache().put("compiled", True)


def _cache() -> Cache:
    return Cache.shared("templates")

"""Rids the Jinja environment of MkDocs' theme of the two things that are most of a small build."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader

from cca_site.support.cache import Cache

log = logging.getLogger(__name__)


def quick(make: Callable[[], Environment]) -> Environment:
    """The environment that `make` gives, with its compiled templates cached and Material's 14,000 icons unlisted."""
    environment = make()
    if isinstance(environment.loader, FileSystemLoader):
        environment.loader = _WithoutHiddenFolders(environment.loader.searchpath)
    try:
        folder = Cache.shared(f"material-{jinja2.__version__}").directory()
        environment.bytecode_cache = FileSystemBytecodeCache(str(folder))
    except OSError as error:
        log.debug("Material's templates are not cached: %s", error)
    return environment


class _WithoutHiddenFolders(FileSystemLoader):
    """Loads any template, but lists none in a folder such as `.icons`.

    MkDocs lists them to find the theme's assets, and copies nothing that is hidden.
    """

    def list_templates(self) -> list[str]:
        found = set[str]()
        for top in self.searchpath:
            for parent, folders, names in os.walk(top):
                folders[:] = [name for name in folders if not name.startswith(".")]
                inner = Path(parent).relative_to(top).parts
                found.update("/".join((*inner, name)) for name in names)
        return sorted(found)

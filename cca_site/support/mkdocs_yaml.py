"""Reads mkdocs.yml without importing MkDocs or running the Python tags in it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from cca_site.support.errors import CcaError

Key = tuple[tuple[str, ...], int]  # the names that lead to a key, and its line
Check = Callable[[list[Key], object], None]  # takes a file's keys, and its name
_DEEPEST_KEY = 5  # as in `plugins: - cca: redact: patterns: NAME:`


class _Loader(yaml.SafeLoader):
    """Knows `!ENV`, and reads every other tag as null."""


def _environment(loader: yaml.SafeLoader, node: yaml.Node) -> object:
    items = loader.construct_sequence(node) if isinstance(node, yaml.SequenceNode) else [node.value]
    default = items.pop() if len(items) > 1 else None
    return next((yaml.safe_load(os.environ[name]) for name in map(str, items) if name in os.environ), default)


_Loader.add_constructor("!ENV", _environment)
_Loader.add_multi_constructor("", lambda *_: None)


def parse(data: bytes, origin: object, check: Check | None = None) -> dict[str, Any]:
    """One file's mapping. `check` is shown every key first, also one that a later key of the same name hides."""
    try:
        loader = _Loader(data)
        root = loader.get_single_node()
        if root is not None and check is not None:
            check(list(_keys(root, (), frozenset())), origin)
        config = (root is not None and loader.construct_document(root)) or {}
    except (yaml.YAMLError, ValueError) as error:  # the second is for a date such as 2026-02-30
        raise CcaError(f"{origin} is not valid YAML: {error}") from error
    if not isinstance(config, dict):
        raise CcaError(f"{origin} must hold `name: value` lines")
    return config


def load(path: Path, children: tuple[Path, ...] = (), check: Check | None = None) -> dict[str, Any]:
    """The file's mapping, laid over the one that it names in INHERIT."""
    config = parse(path.read_bytes(), path, check)
    if not config.get("INHERIT"):
        return config
    parent = (path.parent / str(config.pop("INHERIT"))).resolve()
    if parent in children:
        raise CcaError(f"{path} inherits from itself")
    return _overlay(load(parent, (*children, parent), check), config)


def _keys(node: yaml.Node, path: tuple[str, ...], above: frozenset[yaml.Node]) -> Iterator[Key]:
    if node in above or len(path) == _DEEPEST_KEY:  # an alias may name what holds it
        return
    for item in node.value if isinstance(node, yaml.SequenceNode) else ():
        if not isinstance(item, yaml.SequenceNode):
            yield from _keys(item, path, above | {node})
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value != "<<":  # what a merge brings in may be overridden
            yield (*path, str(key.value)), key.start_mark.line + 1
            yield from _keys(value, (*path, str(key.value)), above | {node})


def _overlay(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    for name, value in top.items():
        both = isinstance(value, dict) and isinstance(base.get(name), dict)
        base[name] = _overlay(base[name], value) if both else value
    return base

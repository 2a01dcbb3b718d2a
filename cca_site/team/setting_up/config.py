"""Sets values in an mkdocs.yml, and leaves every other byte of it alone."""

import json
from collections.abc import Mapping
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from cca_site.workspace.settings import PLUGIN_NAME


class UnsafeEditError(Exception):
    """The file is written in a way that we cannot add to."""


def with_team(text: str, team: Mapping[str, object], site_url: str | None) -> str:
    """The file with these settings under `team:`, and with `site_url` unless that is None."""
    newline = "\r\n" if "\r\n" in text else "\n"
    edited = text.replace("\r\n", "\n")
    if not edited.endswith("\n"):
        edited += "\n"
    try:
        edited = _with_plugin(edited)
        for name, value in team.items():
            edited = _set(edited, _plugin(_root(edited)), ["team", name], value)
        if site_url is not None:
            edited = _set(edited, (None, _root(edited)), ["site_url"], site_url)
        if _rest(edited, team, site_url) != _rest(text, team, site_url):
            raise UnsafeEditError
    except (yaml.YAMLError, RecursionError) as error:
        raise UnsafeEditError from error
    return edited.replace("\n", newline)


def lines(team: Mapping[str, object], site_url: str | None) -> str:
    """The same settings as lines for a person to add by hand."""
    return with_team("plugins:\n  - cca\n", team, site_url)


def _root(text: str) -> MappingNode:
    root = yaml.compose(text, yaml.BaseLoader)
    if not isinstance(root, MappingNode):
        raise UnsafeEditError
    return root


def _entry(node: Node, name: str) -> tuple[Node, Node] | None:
    return next((pair for pair in node.value if pair[0].value == name), None) if isinstance(node, MappingNode) else None


def _items(root: MappingNode) -> list[tuple[Node, Node | None]]:
    """Each plugin's name and options."""
    plugins = (_entry(root, "plugins") or (None, None))[1]
    if plugins is None:
        return []
    listed = plugins.value if isinstance(plugins, SequenceNode) else [plugins]
    return [pair for item in listed for pair in (item.value if isinstance(item, MappingNode) else [(item, None)])]


def _ours(root: MappingNode) -> tuple[Node, Node | None] | None:
    return next((pair for pair in _items(root) if PLUGIN_NAME.fullmatch(str(pair[0].value))), None)


def _plugin(root: MappingNode) -> tuple[Node, Node]:
    name, options = _ours(root) or (None, None)
    if name is None or options is None:
        raise UnsafeEditError
    return name, options


def _with_plugin(text: str) -> str:
    """The text with cca among its plugins, written so that it can take options."""
    root = _root(text)
    ours, plugins = _ours(root), _entry(root, "plugins")
    if ours is not None:
        end = ours[0].end_mark.index
        return text if ours[1] is not None else f"{text[:end]}:{text[end:]}"
    if plugins is None and not _entry(root, "INHERIT"):
        return _after(text, root, ["plugins:", "  - search", "  - cca:"], 0)  # `search` is on until plugins are listed
    if plugins is None or isinstance(plugins[1], ScalarNode):
        raise UnsafeEditError
    line = "- cca:" if isinstance(plugins[1], SequenceNode) else "cca:"
    return _after(text, plugins[1], [line], plugins[1].start_mark.column)


def _set(text: str, place: tuple[Node | None, Node], names: list[str], value: object) -> str:
    """The text with a value set at the path `names`, below a key and its node."""
    key, node = place
    written = json.dumps(value, ensure_ascii=False)
    if not names:
        if not isinstance(node, ScalarNode):
            raise UnsafeEditError
        space = " " if _is_blank(node) else ""
        return text[: node.start_mark.index] + space + written + text[node.end_mark.index :]
    if found := _entry(node, names[0]):
        return _set(text, found, names[1:], value)
    added = [f"{'  ' * depth}{name}:" for depth, name in enumerate(names)]
    added[-1] += f" {written}"
    if isinstance(node, MappingNode):
        return _after(text, node, added, node.start_mark.column)
    if key is None or not _is_blank(node):
        raise UnsafeEditError
    return _after(text, key, added, key.start_mark.column + 2)


def _is_blank(node: Node) -> bool:
    return bool(node.start_mark.index == node.end_mark.index)


def _after(text: str, node: Node, added: list[str], indent: int) -> str:
    """The text with lines added below the node's last."""
    if getattr(node, "flow_style", False):
        raise UnsafeEditError
    last, visited = node, set()
    while isinstance(last, MappingNode | SequenceNode) and not last.flow_style and id(last) not in visited:
        visited.add(id(last))
        last = last.value[-1][1] if isinstance(last, MappingNode) else last.value[-1]
    end = text.index("\n", last.end_mark.index - 1) + 1
    return text[:end] + "".join(f"{' ' * indent}{line}\n" for line in added) + text[end:]


def _rest(text: str, team: Mapping[str, object], site_url: str | None) -> dict[str, Any]:
    """All that the file says, apart from what we set."""
    config: dict[str, Any] = json.loads(json.dumps(yaml.load(text, yaml.BaseLoader)))  # which also undoes aliases
    if site_url is not None:
        config.pop("site_url", None)
    plugins = config.pop("plugins", ["search"])
    config["plugins"] = []
    for item in plugins if isinstance(plugins, list) else [plugins]:
        for name, options in item.items() if isinstance(item, dict) else [(item, "")]:
            if PLUGIN_NAME.fullmatch(str(name)):
                options = options if isinstance(options, dict) else {}
                config["cca team"] = {
                    key: value for key, value in (options.pop("team", "") or {}).items() if key not in team
                }
                config["cca"] = options
            else:
                config["plugins"].append((name, options))
    return {"cca": {}, "cca team": {}} | config

"""The editor's workspaces: their folders, and the sessions that older releases list in each one's own database."""

import logging
import os
import re
from pathlib import Path
from typing import Any

from cca_site.sources.cursor import rows
from cca_site.sources.sqlite import columns, read_only
from cca_site.sources.uris import to_path
from cca_site.support.loose import as_dict, as_list, as_text, dig, objects, unwrap

log = logging.getLogger(__name__)


CHAT_PANEL = "workbench.panel.aichat.view.aichat.chatdata"
_PANES = "workbench.panel.composerChatViewPane"
_VIEW = "workbench.panel.aichat.view."
_VALUE = re.compile(r'"(?:path|uri)"\s*:\s*("(?:[^"\\]|\\.)*")')


def folders(storage: Path) -> tuple[str, ...]:
    """The folders of the workspace that is kept in `workspaceStorage/<id>`."""
    try:
        record = unwrap((storage / "workspace.json").read_bytes())
    except (OSError, ValueError) as error:
        log.debug("workspace %s not read: %s", storage, error)
        return ()
    folder = to_path(dig(record, "folder"))
    return (folder,) if folder else _roots(to_path(dig(record, "workspace")))


def identified(identifier: object) -> tuple[str, ...]:
    """The folders that a `workspaceIdentifier` names."""
    folder = _path(dig(identifier, "uri"))
    return (folder,) if folder else _roots(_path(dig(identifier, "configPath")))


def contents(database: Path) -> tuple[list[str], list[dict[str, Any]]]:
    """The ids of a workspace's composers, and the tabs of its chat panel."""
    with read_only(database) as db:
        if not columns(db, "ItemTable"):
            return [], []
        listed = rows.item(db, "composer.composerData")
        ids = [head.get("composerId") for head in objects(dig(listed, "allComposers"))]
        ids += rows.heads(db)
        ids += as_list(dig(listed, "selectedComposerIds"))
        for (pane,) in db.execute("SELECT value FROM ItemTable WHERE key >= ? AND key < ?", (_PANES, f"{_PANES}/")):
            ids += [view.removeprefix(_VIEW) for view in as_dict(unwrap(pane))]
        return [name for name in ids if isinstance(name, str)], objects(dig(rows.item(db, CHAT_PANEL), "tabs"))


def _path(uri: object) -> str | None:
    if dig(uri, "scheme") == "vscode-remote":  # on Windows its fsPath has backslashes
        return as_text(dig(uri, "path")) or None
    return to_path(dig(uri, "external") or uri) or as_text(dig(uri, "fsPath") or dig(uri, "path")) or None


def _roots(file: str | None) -> tuple[str, ...]:
    """The folders in a `.code-workspace` file, which is JSON with comments."""
    if not file:
        return ()
    try:
        text = Path(file).read_text("utf-8-sig", "replace")
    except (OSError, ValueError) as error:
        log.debug("workspace file %s not read: %s", file, error)
        return ()
    listed = re.search(r'"folders"\s*:\s*\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)', re.sub(r"(?m)^\s*//.*", "", text))
    names = (as_text(unwrap(value)) for value in _VALUE.findall(listed[1] if listed else ""))
    return tuple(to_path(name) or os.path.normpath(Path(file).parent / name) for name in names)

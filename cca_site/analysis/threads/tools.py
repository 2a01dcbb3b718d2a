"""What a tool call does, in the same words for every agent. The names are in catalog/tools/<source>.json."""

from functools import cache, lru_cache

from cca_site.model import Event
from cca_site.support import catalog

KINDS = ("read", "edit", "shell", "search", "spawn", "web", "task", "skill", "question", "mcp", "other")
_USUAL_TARGETS = ("command", "file_path", "path", "pattern", "query", "url", "description", "name", "prompt", "input")


@cache
def _names(source: str) -> dict[str, dict[str, str]]:
    known = {file.stem for file in (catalog.folder() / "tools").iterdir()}
    return dict(catalog.load(f"tools/{source}.json")) if source in known else {}


@lru_cache(maxsize=1024)
def kind(source: str, tool: str | None) -> str:
    """What a source's tool does, as one of KINDS."""
    entry = _names(source).get(tool or "")
    if entry is not None:
        return entry["kind"]
    return "mcp" if tool and tool.startswith(("mcp_", "mcp-")) else "other"


@lru_cache(maxsize=1024)
def target_field(source: str, tool: str | None) -> str:
    """The input field that names what the tool acts on; empty if the catalog has none."""
    return _names(source).get(tool or "", {}).get("target", "")


def returns_file(source: str, tool: str | None) -> bool:
    """Whether its result is the text of the file that it names. Some reading tools list a folder, or ask a server."""
    return _names(source).get(tool or "", {}).get("returns") == "file"


def label(tool: str) -> str:
    """Its name as it is shown: mcp__tracker__get_issue is "tracker · get_issue"."""
    return tool.removeprefix("mcp__").replace("__", " · ")


def target(source: str, call: Event) -> str:
    """What the call acted on: its file, command, pattern or task. Empty if nothing stands out."""
    if call.edits:
        return call.edits[0].path
    fields = call.fields or {}
    for name in (target_field(source, call.tool), *_USUAL_TARGETS):
        value = fields.get(name)
        if value and isinstance(value, str):
            return value
        if value and isinstance(value, list) and all(isinstance(item, str) for item in value):
            return " ".join(value)
    return ""

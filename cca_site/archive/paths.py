"""Where a session's files go. Every name is safe on Linux, macOS and Windows."""

import re
import unicodedata

from cca_site.model import Header
from cca_site.model.urls import slug
from cca_site.support import times

_RESERVED = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(\.|$)")
_STARTS_WITH_TIME = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7|[a-z]+[_-]|\d{4}-\d\d-\d\d|\d{10}")
_THREAD_FOLDER = re.compile(r"((?:\d{4}-\d\d-\d\d-\d\d-\d\d-\d\d|undated)-.+)-(?:subagents|workflows)")
_VERSION_1_TIME = re.compile(r"^(?:\d{4}(?:-\d\d){5})?-(?=.)")
_MAX_NAME = 60  # bytes in one component
_MAX_AGENT_NAME = 40  # characters of an unsafe id that are kept beside its hash
_SHORT_ID = 8  # characters


def safe_name(text: str | None, fallback: str) -> str:
    """Make text safe as one component of a path. It is in lower case, so that no two differ by case alone."""
    name = re.sub(r"[^\w.+-]+", "-", unicodedata.normalize("NFC", (text or "").lower()))
    name = re.sub(r"\.{2,}", ".", name.encode()[:_MAX_NAME].decode(errors="ignore")).strip(".-")
    return f"_{name}" if _RESERVED.match(name) or _THREAD_FOLDER.fullmatch(name) else name or fallback


def short_id(tag: str, session_id: str, *, clash: bool = False) -> str:
    """Eight characters of the id: the last, if it starts with a time or a word. A clash adds a hash of it all."""
    letters = re.sub("[^a-z0-9]", "", session_id.lower())
    short = letters[-_SHORT_ID:] if _STARTS_WITH_TIME.match(session_id.lower()) else letters[:_SHORT_ID]
    return tag + short + (slug(session_id) if clash or not short else "")


def session_path(session: Header, short: str, *, by_project: bool) -> str:
    """The path of a new session's file: `[project/]user/branch/time-id.md`."""
    start = "undated" if session.started is None else re.sub("[T:]", "-", times.iso(session.started)[:19])
    folders = [safe_name(session.user, "unknown"), safe_name(session.branch, "no-branch")]
    if by_project:
        folders.insert(0, safe_name(session.project, "no-project"))
    return "/".join([*folders, f"{start}-{short}.md"])


def has_project_folder(path: str) -> bool:
    """Whether a session's path starts with a project, as only `--all-projects` writes it."""
    return path.count("/") > "user/branch/session.md".count("/")


def subagent_folder(path: str) -> str:
    """The folder that holds the subagents of the session at `path`."""
    return f"{path.removesuffix('.md')}-subagents"


def subagent_name(agent_id: str) -> str:
    """A subagent's file name. An id that is not safe as it stands gets a hash, so that names stay unique."""
    name = safe_name(agent_id, "")
    return f"agent-{name if name == agent_id else f'{name[:_MAX_AGENT_NAME]}-{slug(agent_id)}'}.md"


def subagent_path(path: str, agent_id: str) -> str:
    """The path of one subagent of the session at `path`."""
    return f"{subagent_folder(path)}/{subagent_name(agent_id)}"


def version_1_agent(name: str) -> str:
    """The id of the subagent whose file has this name in a version 1 export."""
    return _VERSION_1_TIME.sub("", name.removesuffix(".md")).removeprefix("agent-")


def sidecar_path(path: str) -> str:
    """The path of the JSON file beside a session's."""
    return f"{path.removesuffix('.md')}.json"


def moved(file: str, path: str, new_path: str) -> str:
    """Where one of a session's files goes, if the session's own moves from `path` to `new_path`."""
    return new_path.removesuffix(".md") + file[len(path) - len(".md") :]


def owner_of(folder: str, siblings: set[str]) -> str | None:
    """The name of the session file whose subagents a folder holds, if it holds any."""
    stem, _, suffix = folder.rpartition("-")
    if suffix in ("subagents", "workflows") and (f"{stem}.md" in siblings or _THREAD_FOLDER.fullmatch(folder)):
        return f"{stem}.md"
    return None

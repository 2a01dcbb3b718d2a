"""Claude Desktop's Cowork tasks. Each runs Claude Code in a sandbox, with a history folder of its own:

local-agent-mode-sessions/<organisation>/<account>/local_<id>.json               the app's record
local-agent-mode-sessions/<organisation>/<account>/local_<id>/.claude/projects/  the transcripts
"""

import os
from glob import glob
from pathlib import Path

import platformdirs

from cca_site.support.files import text_or_empty
from cca_site.support.loose import as_list, as_text, dig, unwrap

FOLDER = "local-agent-mode-sessions"
_TASKS = ("local_*", "*/local_*", "*/*/local_*", "*/*/agent/local_*")  # from any folder that a person may name
_STORE_APP = "Packages/Claude_*/LocalCache/Roaming/Claude"  # where Windows redirects the Store's build


def locate() -> list[Path]:
    """The app's task folders that exist. Most people have none, and need not read about them in every report."""
    apps = [platformdirs.user_config_path("Claude", appauthor=False, roaming=True)]
    if local := os.environ.get("LOCALAPPDATA"):
        apps += Path(local).glob(_STORE_APP)
    return [app / FOLDER for app in apps if os.path.isdir(app / FOLDER)]


def histories(root: Path) -> list[Path]:
    """The `projects` folder of each task under `root`."""
    return [root / path for task in _TASKS for path in sorted(glob(f"{task}/.claude/projects", root_dir=root))]


def shared_folders(transcript: str) -> list[str]:
    """The folders of this machine that a task was given. Its transcript only knows the sandbox's paths."""
    if "local_" not in transcript:  # as for nearly all; taking its path apart would cost as much as reading its start
        return []
    task = next((folder.parent for folder in Path(transcript).parents if folder.name == ".claude"), None)
    if task is None or not task.name.startswith("local_"):
        return []
    record = unwrap(text_or_empty(task.with_name(f"{task.name}.json")))
    return list(filter(None, map(as_text, as_list(dig(record, "userSelectedFolders")))))

"""Hooks that run cca for one person: git's before a push, and Claude Code's when a session ends."""

import json
import os
import re
import shlex
import stat
import sys
from pathlib import Path
from typing import Any

from cca_site.support import git
from cca_site.support.errors import CcaError
from cca_site.support.files import write_atomic
from cca_site.support.project import Project
from cca_site.support.text import short_path
from cca_site.team.memory import Memory
from cca_site.workspace import Workspace

CLAUDE_SETTINGS = ".claude/settings.local.json"
TIMEOUT = 60  # seconds: the most that Claude Code allows at a session's end. With none named it allows 1.5
_EXPORT = "-m cca_site export"
# Under `claude -w` the project's folder is a worktree, which Claude Code removes together with any archive in it.
_MAIN_WORKTREE = "${CLAUDE_PROJECT_DIR%%/.claude/worktrees/*}"
_PUSH = "push --pre-push"
_HEAD = "#!/bin/sh\n# Written by `cca init --pre-push`. It never fails a push.\n"
# For someone else's hook, which must keep its input (Git LFS uploads by it) and its exit status.
_BESIDE = """\
if cca_refs=$(cat) && [ -n "$cca_refs" ]; then
  printf '%s\\n' "$cca_refs" | ({}) || true
  exec <<CCA
$cca_refs
CCA
fi
"""


def pre_push(workspace: Workspace, project: Project, *, remove: bool) -> str:
    """Install or remove git's hook, and say what was done. Someone else's hook is never touched."""
    file = project.root / os.fsdecode(git.run(project.root, "rev-parse", "--git-path", "hooks/pre-push")).strip()
    text = os.fsdecode(file.read_bytes()) if file.is_file() else ""
    ours = text.startswith(_HEAD) and re.fullmatch(rf"cd .*{_PUSH}\nexit 0\n", text.removeprefix(_HEAD))
    if remove:
        if ours:
            file.unlink()
            return f"Removed {short_path(file)}."
        if _PUSH in text:
            return f"{short_path(file)} has lines of your own, so take cca's out by hand."
        return "cca has no pre-push hook here."
    memory = Memory.of(workspace)
    memory.agree(workspace)
    memory.save(workspace)
    personal = file.resolve().is_relative_to(project.git_dir)  # one elsewhere may be committed, and run on any machine
    command = f"{_enter('$PWD', workspace, project)} && {f'{_python()} -m cca_site' if personal else 'cca'} {_PUSH}"
    if not ours and _PUSH in text:
        return f"{short_path(file)} already runs cca, and was left alone."
    if not ours and (os.path.lexists(file) or not personal):
        advice = "Add these lines at its top, below any #! line:"
        return f"{short_path(file)} is not cca's to write. {advice}\n\n{_BESIDE.format(command)}"
    write_atomic(file, os.fsencode(f"{_HEAD}{command}\nexit 0\n"), mode=0o777)
    return f"Wrote {short_path(file)}: `git push` now shares the sessions of the branches that reach the team."


def session_end(workspace: Workspace, project: Project, *, remove: bool) -> str:
    """Install or remove Claude Code's hook in the project's personal settings, and say what was done."""
    file = Path(os.path.realpath(project.root / CLAUDE_SETTINGS))
    text = file.read_bytes().decode("utf-8-sig", errors="surrogateescape") if file.exists() else ""
    settings = _settings(file, text)
    hooks = settings.setdefault("hooks", {})
    before = hooks.get("SessionEnd", [])
    groups = [kept for group in before if (kept := _without_ours(group)) is not None]
    if remove and groups == before:
        return "cca has no Claude Code hook here."
    if not remove:
        command = f"{_enter(_MAIN_WORKTREE, workspace, project)} && {_python()} {_EXPORT}"
        groups.append({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT}]})
    hooks["SessionEnd"] = groups
    if not groups:
        del hooks["SessionEnd"]
    if not hooks:
        del settings["hooks"]
    _save(file, text, settings)
    if remove:
        return f"Removed cca's hook from {short_path(file)}."
    _keep_out_of_git(project)
    return f"Added a hook to {short_path(file)}: Claude Code now exports when a session of this project ends."


def _python() -> str:
    """The command for this cca's Python, whatever PATH the hook gets. -P stops project files from shadowing cca."""
    return f"{shlex.quote(Path(sys.executable).as_posix())} -P"


def _enter(top: str, workspace: Workspace, project: Project) -> str:
    folder = workspace.root.relative_to(project.root).as_posix()
    return f'cd "{top}"' + ("" if folder == "." else f"/{shlex.quote(folder)}")


def _settings(file: Path, text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text.strip() or "{}")
    except ValueError as error:
        raise CcaError(f"{short_path(file)} is not valid JSON, and was left alone: {error}") from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not isinstance(hooks.get("SessionEnd", []), list):
        raise CcaError(f"{short_path(file)} was left alone: `hooks` must be an object, and its `SessionEnd` a list")
    return dict(settings)


def _without_ours(group: object) -> object | None:
    """A group of hooks without cca's; None if that was all of it."""
    if not isinstance(group, dict) or not isinstance(group.get("hooks"), list) or not group["hooks"]:
        return group
    kept = [
        hook for hook in group["hooks"] if not (isinstance(hook, dict) and str(hook.get("command")).endswith(_EXPORT))
    ]
    return group | {"hooks": kept} if kept else None


def _save(file: Path, before: str, settings: dict[str, Any]) -> None:
    indent = re.search(r"^[ \t]+(?=\")", before, re.MULTILINE)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    data = text.replace("\n", "\r\n" if "\r\n" in before else "\n").encode(errors="surrogateescape")
    write_atomic(file, data, mode=stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o666, durable=True)


def _keep_out_of_git(project: Project) -> None:
    """Make git ignore the personal settings. Claude Code does so only when it has made the file itself."""
    if git.ask(project.root, "check-ignore", "--no-index", CLAUDE_SETTINGS) is None:
        exclude = project.git_dir / "info/exclude"
        write_atomic(exclude, (exclude.read_bytes() if exclude.exists() else b"") + f"\n/{CLAUDE_SETTINGS}\n".encode())

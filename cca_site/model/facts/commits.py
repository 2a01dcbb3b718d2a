"""The commits that a session left in its repository: none from a scratch repository, and an amended one once."""

import re
from collections.abc import Iterator

from msgspec import Struct

from cca_site.model import Event, Session
from cca_site.model.facts import shell
from cca_site.model.facts.checkouts import Checkout

SHORT = 7  # characters of a hash that tell commits apart
_ANNOUNCED = re.compile(r"^\[(detached HEAD|[^\s\]]+)(?: \([^)\n]{1,40}\))? ([0-9a-f]{7,64})\] ?(.*)", re.MULTILINE)
_COMMITTING = frozenset({"commit", "cherry-pick", "revert", "merge", "rebase"})
_OPTIONS_WITH_VALUE = (  # of `git init` and `git clone`
    *("-b", "--branch", "--initial-branch", "-c", "--config", "-o", "--origin", "-j", "--jobs"),
    *("--depth", "--filter", "--reference", "--shallow-since", "--template"),
)
_RELEVANT = re.compile(r"\b(?:cd|pushd|init|clone|reset|checkout|switch)\b")
_STEPS_BACK = re.compile(r"(?:HEAD|@)(?:~(\d{1,4})|([~^]+))")


class Commit(Struct, gc=False):
    hash: str
    subject: str | None = None
    agent: str | None = None  # the subagent that made it
    key: str | None = None  # the call that made it
    time: int | None = None
    branch: str | None = None  # as git announced it
    rewrites: bool = False  # it replaces an earlier commit with its subject: after an amend, a rebase or a reset
    copies: bool = False  # a cherry-pick made it; on the original's own branch it takes its place
    absorbs: int = 0  # how many of the branch's last commits it holds, under any subject: after an amend or a reset


def made_by(session: Session, checkout: Checkout | None = None) -> list[Commit]:
    """The session's commits in this repository, in order of time. A rewind does not undo one."""
    found, _ = _sort_out(session, checkout or Checkout(session))
    return found


def void(session: Session, checkout: Checkout | None = None) -> set[str]:
    """The recorded hashes that are not among `made_by`: those of other repositories, and those since amended."""
    _, dropped = _sort_out(session, checkout or Checkout(session))
    return {name for thread in session.threads for name in thread.commits if name[:SHORT] in dropped}


def announced(output: str) -> list[tuple[str, str, str]]:
    """The branch, hash and subject of each commit that git announces in some output."""
    return _ANNOUNCED.findall(output)


def _sort_out(session: Session, checkout: Checkout) -> tuple[list[Commit], set[str]]:
    """The commits that stand, and the short hashes of the others."""
    own: dict[str, Commit] = {}
    seen: set[str] = set()
    for thread in session.threads:
        for commit, is_ours in _recorded(thread, None if thread is session else thread.id, checkout):
            seen.add(commit.hash[:SHORT])
            if is_ours:
                own.setdefault(commit.hash[:SHORT], commit)
    for thread in session.threads:
        for name in (name for name in thread.commits if name[:SHORT] not in seen):
            own.setdefault(name[:SHORT], Commit(name, agent=None if thread is session else thread.id))
    standing = _without_replaced(sorted(own.values(), key=lambda commit: (commit.time is None, commit.time)))
    return standing, seen - {commit.hash[:SHORT] for commit in standing}


def _without_replaced(commits: list[Commit]) -> list[Commit]:
    standing: list[Commit] = []
    for commit in commits:
        for replaced in _replaced_by(commit, standing):
            standing.remove(replaced)
            commit.rewrites = replaced.rewrites  # what is left to replace, in an earlier session
        standing.append(commit)
    return standing


def _replaced_by(commit: Commit, earlier: list[Commit]) -> list[Commit]:
    if not (commit.rewrites or commit.copies):
        return []
    on_branch = [other for other in earlier if other.branch == commit.branch]
    candidates = [other for other in (on_branch if commit.copies else earlier) if other.subject == commit.subject]
    if commit.absorbs > 1 or (commit.absorbs and not candidates):
        return on_branch[-commit.absorbs :]
    return candidates[-1:]


def _recorded(thread: Session, agent: str | None, checkout: Checkout) -> Iterator[tuple[Commit, bool]]:
    """Each commit in a thread's results, and whether it was made in this repository."""
    results = {event.call: event for event in thread.events if event.fields and "commit" in event.fields}
    if not results:
        return
    failed = {event.call for event in thread.events if event.status} - results.keys()
    places, resets = _Places(checkout, thread.cwd), _Resets()
    calls = [event for event in thread.events if event.kind == "call"]
    while calls and calls[-1].key not in results:  # what ran after the last commit cannot bear on any
        calls.pop()
    for call in calls:
        result = results.get(call.key)
        if not (result or _RELEVANT.search(shell.command_of(call))):
            continue
        steps = shell.steps_of(call)
        commands = [git for step in steps if (git := shell.git_command(step))]
        places.follow(commands)
        committing = [git for git in commands if git.words[0] in _COMMITTING]
        here = [git for git in commands if places.is_ours(git.folder, None)]
        redone = {} if call.key in failed else resets.follow(here)
        commits = _in_result(result) if result and result.kind == "result" else []
        for index, commit in enumerate(commits):
            # Steps and commits are paired from the end; a rebase makes several.
            step = committing[max(index + len(committing) - len(commits), 0)] if committing else None
            commit.agent, commit.key = agent, call.key
            if step is not None:
                amends = "--amend" in step.words
                commit.rewrites = amends or step.words[0] == "rebase" or id(step) in redone
                commit.copies = step.words[0] == "cherry-pick"
                commit.absorbs = redone.get(id(step), 0) + int(amends and "--no-edit" not in step.words)
            yield commit, places.is_ours(step.folder if step else "", commit.branch)
        places.stay(steps)


def _taken_apart(reset: list[str]) -> int | None:
    """How many commits a `git reset` is known to turn back into changes; None if it does not move the branch."""
    targets = shell.operands(reset[1:])
    if len(targets) != 1 or "--" in reset:
        return None
    back = _STEPS_BACK.fullmatch(targets[0])
    if back and "--hard" not in reset:
        return int(back[1]) if back[1] else len(back[2])
    return 0 if targets != ["HEAD"] and {"--hard", "--soft", "--mixed"}.intersection(reset) else None


class _Resets:
    """Follows the resets since a thread's last commit."""

    def __init__(self) -> None:
        self._counts: list[int] = []

    def follow(self, commands: list[shell.Step]) -> dict[int, int]:
        """By the `id` of each `git commit` that follows a reset, how many commits it takes up again."""
        found = {}
        for git in commands:
            name = git.words[0]
            if name == "reset" and (count := _taken_apart(git.words)) is not None:
                self._counts.append(count)
            elif name in ("checkout", "switch") and "--" not in git.words:
                self._counts = [0] if self._counts else []  # the next commit is on another branch
            elif name in _COMMITTING:
                if name == "commit" and self._counts:
                    found[id(git)] = sum(self._counts)
                self._counts = []
        return found


def _in_result(result: Event) -> list[Commit]:
    facts = result.fields or {}
    name, subject = facts["commit"], facts.get("subject")
    if not isinstance(name, str):
        return []
    lines = announced(result.text)
    found = {sha[:SHORT]: Commit(sha, text.strip() or None, branch=branch) for branch, sha, text in lines}
    found.setdefault(name[:SHORT], Commit(name)).subject = str(subject) if subject else None
    for commit in found.values():
        commit.time = result.time
    return list(found.values())


class _Places:
    """Follows where a thread's commands ran, and the repositories that they made."""

    def __init__(self, checkout: Checkout, cwd: str | None) -> None:
        self._checkout, self._cwd = checkout, cwd
        self._scratch: set[str] = set()  # folders in which a repository was made or cloned
        self._left_in = ""  # where the last `cd` led; some agents' shells stay there

    def follow(self, commands: list[shell.Step]) -> None:
        """Note the repositories that some git commands make."""
        for words, _, folder, *_ in commands:
            if words[0] in ("init", "clone"):
                named = shell.operands(words[1:], _OPTIONS_WITH_VALUE)
                place = named[-1].rpartition(":")[2] if named else "."
                if words[0] == "clone" and len(named) == 1:
                    place = place.rstrip("/").removesuffix(".git").rstrip("/").rpartition("/")[2]
                self._scratch.add(self._absolute(shell.join(folder, place)))
        self._scratch.discard(self._absolute("."))  # the project itself was begun here

    def stay(self, steps: list[shell.Step]) -> None:
        """Note where a command left the shell."""
        if steps and steps[-1].words[0] == "cd":
            self._left_in = shell.entered(steps)
        elif steps and steps[-1].folder:
            self._left_in = steps[-1].folder

    def is_ours(self, folder: str, branch: str | None) -> bool:
        """Whether a commit that was made in a folder, and announced on a branch, is this repository's."""
        checkout = self._checkout
        if not folder and (branch is None or branch in checkout.branches or branch == "detached HEAD"):
            return True
        place = folder or self._left_in
        full = self._absolute(place or ".")
        if any(f"{full}/".startswith(f"{scratch}/") for scratch in self._scratch):
            return False
        if place.startswith("$"):
            return "mktemp" not in place and (branch is None or branch in checkout.branches)
        return checkout.path(full) is not None or branch in checkout.topic_branches

    def _absolute(self, folder: str) -> str:
        return self._checkout.absolute(folder, self._cwd)

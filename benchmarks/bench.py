"""Scratch homes with a history in them, and the options of a run."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from benchmarks import timing
from benchmarks.figures import Figure
from benchmarks.histories import claude
from benchmarks.histories.steps import parse_lines
from benchmarks.timing import Failure, Timing
from cca_site.support.identity import KEY_FILE

SESSIONS = 1000  # the size at which the targets are set
KEPT = ("PATH", "TMPDIR", "CCA_JOBS", "CCA_START_METHOD")  # no other variable, since one may lead to a real history
PASSPHRASE = {"CCA_PASSPHRASE": "plum kettle orbit sandal"}
SHORT = 6  # model calls in a short session
CCA = (sys.executable, "-m", "cca_site")


def environment(home: Path) -> dict[str, str]:
    kept = {name: os.environ[name] for name in KEPT if name in os.environ}
    return kept | {"HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC", "GIT_CONFIG_NOSYSTEM": "1"}


def queries(place: "Place") -> list[str]:
    """A word, two words and a phrase that a history surely holds: they are from its longest title."""
    titles = (re.findall("[A-Za-z]+", row["title"] or "") for row in place.rows())
    words = max(titles, key=len)
    longest = sorted(words, key=len)[-2:]
    return [longest[-1], " ".join(longest), f'"{" ".join(words[:2])}"']


def size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


class Place:
    """A home folder, and a repository to run commands in."""

    def __init__(self, root: Path) -> None:
        self.root, self.home, self.repo = root, root / "home", root / "shop"
        self.scope: tuple[str, ...] = ()  # the options that make a command see this history
        self.origin: Path | None = None  # the outside repository that it is a clone of
        self.home.mkdir()
        self.repo.mkdir()
        (self.home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        self.git("init", "-q", "-b", "main")

    @property
    def site(self) -> Path:
        return self.repo / "site"

    def git(self, *arguments: object) -> None:
        self.run("git", *arguments)

    def clone(self, repository: Path) -> None:
        """Become another clone of a repository, with all its refs. cca writes into `.git`, so it cannot be shared."""
        self.remove(self.repo / ".git")
        self.git("clone", "-q", "--mirror", "--shared", repository, ".git")
        self.git("config", "core.bare", "false")
        if (key := repository / ".git" / KEY_FILE).exists():
            shutil.copy(key, self.repo / ".git")
        self.origin = repository

    def run(self, *words: object, **variables: str) -> Timing:
        return timing.command(words, self.repo, environment(self.home) | variables)

    def cca(self, *arguments: object, **variables: str) -> Timing:
        return self.run(*CCA, *arguments, **variables)

    def ask(self, *arguments: str) -> bytes:
        """What a command prints."""
        options = {"cwd": self.repo, "env": environment(self.home), "timeout": timing.LIMIT}
        return subprocess.run([*CCA, *arguments], capture_output=True, check=True, **options).stdout

    def rows(self) -> list[dict[str, Any]]:
        """The sessions in the archive."""
        return json.loads(self.ask("list", "--archive", "sessions", "--json"))

    def export(self, **variables: str) -> Timing:
        taken = self.cca("export", *self.scope, **variables)
        if not any((self.repo / "sessions").rglob("*.md")):
            raise Failure("the export found no session")
        return taken

    def first_export(self, **variables: str) -> Timing:
        self.forget_cca()
        return self.export(**variables)

    def forget_cca(self) -> None:
        """Make it a machine where cca has never run."""
        self.remove(self.repo / "sessions", *self._own("data"), self.site)
        (self.repo / ".git/cca-state").unlink(missing_ok=True)
        self.drop_caches()

    def first_build(self, **variables: str) -> Timing:
        self.remove(self.site)
        self.drop_caches()
        return self.cca("build", **variables)

    def built(self) -> "Place":
        self.export()
        self.cca("build")
        return self

    def drop_caches(self) -> None:
        self.remove(*self._own("cache"))

    def remove(self, *folders: Path) -> None:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)

    def _own(self, kind: str) -> list[Path]:
        """cca's folder, on Linux and on macOS."""
        parents = {"data": (".local/share", "Library/Application Support"), "cache": (".cache", "Library/Caches")}
        return [self.home / parent / "cca" for parent in parents[kind]]


@dataclass
class Bench:
    scratch: Path
    sessions: int = SESSIONS
    seed: int = 1
    repeat: int = 3
    outside: Path | None = None  # a history to use in place of a generated one
    corpus: Path | None = None
    typescript: Path | None = None  # an installed copy of the TypeScript tool
    own_environment: Mapping[str, str] = field(default_factory=dict)  # the user's, for package installers alone

    def scaled(self, amount: float) -> int:
        """A size that is stated for the default number of sessions."""
        return max(round(amount * self.sessions / SESSIONS), 1)

    def best(self, job: Callable[..., Timing], *arguments: object, **variables: str) -> Timing:
        return timing.best(job(*arguments, **variables) for _ in range(self.repeat))

    def place(self) -> Place:
        return Place(Path(mkdtemp(dir=self.scratch)).resolve())

    def generated(self, sessions: int, **shape: int) -> Place:
        place = self.place()
        claude.make(place.home, place.repo, sessions, self.seed, **shape)
        return place

    def history(self, sessions: int = SESSIONS) -> Place:
        """A copy of the outside history, or else a generated one. Its repository has a commit, as a real one does."""
        if self.outside is None:
            place = self.generated(self.scaled(sessions))
            place.git("commit", "-q", "--allow-empty", "-m", "Start")
            return place
        place = self.place()
        _copy(self.outside, place.home)
        if (self.outside / "repo/.git").is_dir():
            place.clone(self.outside / "repo")
        else:
            place.scope = ("--all-projects",)
        return place

    def baseline(self, place: Place) -> Timing:
        """B."""
        if not any(place.home.rglob("*.jsonl")):
            raise Failure("the history has no .jsonl file to take B from")
        return self.best(timing.call, parse_lines, place.home)


def baseline_figure(place: Place, b: Timing) -> Figure:
    history = sum(file.stat().st_size for file in place.home.rglob("*.jsonl"))
    return Figure(f"B: `json.loads` on every line of {history / 1e6:,.0f} MB", 1, "B", timing=b)


def _copy(outside: Path, home: Path) -> None:
    """`outside` holds `home`, or is Claude Code's folder, its `projects`, or the folder of one project."""
    if (outside / "home").is_dir():
        source, target = outside / "home", home
    else:
        source = outside / "projects" if (outside / "projects").is_dir() else outside
        target = home / claude.PROJECTS / ("project" if any(source.glob("*.jsonl")) else "")
    shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile, ignore_dangling_symlinks=True)
    for folder, _, _ in os.walk(target):
        os.chmod(folder, 0o700)  # the original may be read-only

"""The benchmark still runs. Nothing here looks at how long anything took."""

import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from benchmarks import timing
from benchmarks.__main__ import SUITES
from benchmarks.figures import Figure
from benchmarks.histories import claude
from benchmarks.suites.commands import UNTIMED
from cca_site.cli import COMMANDS
from tests.histories import tree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark's figures are taken on Linux")
ROOT = Path(__file__).parents[1]


def benchmark(*arguments, status=0):
    command = [sys.executable, "-m", "benchmarks", "--sessions", "1", "--repeat", "1", *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=600)
    assert done.returncode == status, done.stderr
    return done


def figures(suite, *arguments):
    found = json.loads(benchmark(suite, "--json", *arguments).stdout)["suites"][suite]["figures"]
    assert found
    return {figure["name"]: figure for figure in found}


def make_outside_history(folder):
    subprocess.run(["git", "init", "-q", folder / "repo"], check=True)
    author = ("-c", "user.name=dev", "-c", "user.email=dev@example.com")
    subprocess.run(["git", *author, "commit", "-q", "--allow-empty", "-m", "Start"], cwd=folder / "repo", check=True)
    claude.make(folder / "home", folder / "repo", 2, 7)


@pytest.mark.parametrize("suite", ["sources", "scale", "terminal", "parts", "encryption", "team", "accuracy", "mcp"])
@pytest.mark.exhaustive
def test_a_suite_runs_and_leaves_the_home_folder_alone(suite, home):
    before = tree(home)
    assert any(figure["value"] for figure in figures(suite).values())
    assert tree(home) == before


@pytest.mark.exhaustive
def test_the_pages_still_have_the_controls_that_are_timed(browser):
    assert all(figure["value"] for figure in figures("browser", "--sessions", 6).values())


@pytest.mark.exhaustive
def test_the_review_suite_opens_its_page_and_reviews_only_the_new_change(browser):
    assert figures("review", "--sessions", 3)["changes that it reviewed"]["value"] == 1


@pytest.mark.exhaustive
def test_the_insights_suite_finds_shipped_work(browser):
    assert all(figure["value"] for figure in figures("insights", "--sessions", 3).values())


@pytest.mark.exhaustive
def test_the_typescript_tool_gets_every_session_and_old_changes_are_timed_apart(tmp_path):
    team, tsx = tmp_path / "team", tmp_path / "tool/node_modules/.bin/tsx"
    make_outside_history(team)
    tsx.parent.mkdir(parents=True)
    copy_history = 'cat "$HOME/.claude/projects/$(pwd | tr /_. ---)"/*.jsonl'
    tsx.write_text(f'#!/bin/sh\nif [ "$3" ]; then mkdir "$3" && {copy_history} > "$3/index.html"; fi\n')
    tsx.chmod(0o755)
    before = tree(team)
    found = figures("typescript", "--history", team, "--typescript", tmp_path / "tool")
    assert found["The tool's site, against the history"]["value"] > 50
    assert found["cca: a first build that also reviews every old change"]["cpu"] > 0
    assert tree(team) == before


@pytest.mark.exhaustive
def test_every_command_is_timed():
    assert {name.split("`")[1].split()[0] for name in figures("commands")} == {"--version", *COMMANDS} - set(UNTIMED)


def test_every_suite_imports_and_is_in_the_manual():
    manual = (ROOT / "docs/benchmarks.md").read_text("utf-8")
    for name in SUITES:
        assert callable(import_module(f"benchmarks.suites.{name}").run)
        assert f"| `{name}` |" in manual


@pytest.mark.parametrize("folder", ["", "home/.claude"])
@pytest.mark.exhaustive
def test_an_outside_history_is_only_read(tmp_path, folder):
    make_outside_history(tmp_path)
    before = tree(tmp_path)
    assert figures("main", "--history", tmp_path / folder)["One session changed, to a rebuilt site"]["cpu"] > 0
    assert tree(tmp_path) == before


def test_an_empty_history_is_a_failure_and_no_figure(tmp_path):
    done = benchmark("--history", tmp_path, status=1)
    assert "no .jsonl file" in done.stderr
    assert "| The suite failed here | n/a |" in done.stdout


def test_a_missed_target_is_marked():
    taken = timing.Timing(2.5, 0.25, 40e6)
    assert Figure("Export", 1.25, "B", 1.3, taken).row() == "| Export | 1.25 B | ≤ 1.3 B | 2.50 s | 250 ms | 40 MB |"
    assert "≤ 15%, **missed**" in Figure("Size", 15.5, "%", 15).row()


def test_memory_is_that_of_the_command_and_not_of_the_benchmark(tmp_path):
    held = b"x" * 150_000_000
    small, large = (timing.command([sys.executable, "-c", f"b'x' * {n}"], tmp_path, {}) for n in (1, len(held)))
    assert small.memory < len(held) / 2 < len(held) < large.memory


def test_a_command_that_fails_or_hangs_has_no_timing(tmp_path):
    with pytest.raises(timing.Failure, match="failed: broken"):
        timing.command([sys.executable, "-c", "raise SystemExit('broken')"], tmp_path, {})
    with pytest.raises(timing.Failure, match="stopped after"):
        timing.command([sys.executable, "-c", "import time; time.sleep(600)"], tmp_path, {}, limit=0.2)

"""What Windows and macOS do differently, acted out on whichever system runs the tests."""

import errno
import io
import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from cca_site import cli
from cca_site.support import dirs
from cca_site.support.files import write_atomic
from cca_site.support.project import Project
from tests import sites
from tests.histories import Transcript, tree
from tests.live.servers import serving
from tests.team.hosts import BRANCH, World, git

PROMPT = "Rename the café → 日本語 cart."


def held_open(monkeypatch, times):
    """Makes each move fail at first, as on Windows while a reader or a virus scanner has the file open."""
    tries = {}

    def refusing(real):
        def move(source, target):
            tries[source] = tries.get(source, 0) + 1
            if tries[source] > times:
                return real(source, target)
            error = PermissionError(errno.EACCES, "Access is denied", os.fspath(source))
            error.winerror = 5
            raise error

        return move

    for name in ("replace", "rename"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(time, "sleep", lambda _: None)


def test_files_that_are_open_for_a_moment_stop_no_save_or_build(tmp_path, monkeypatch):
    held_open(monkeypatch, 3)
    for name in ("one", "two"):
        sites.save(tmp_path, sites.session(name))
        assert sites.build(tmp_path).rendered == 1
    assert sorted(sites.listed(tmp_path / "site")) == ["one", "two"]


def test_a_file_that_stays_open_is_named_and_kept(tmp_path, monkeypatch):
    write_atomic(tmp_path / "a.md", b"old")
    held_open(monkeypatch, 1000)
    with pytest.raises(PermissionError) as caught:
        write_atomic(tmp_path / "a.md", b"new")
    assert caught.value.filename == str(tmp_path / "a.md") and tree(tmp_path) == {"a.md": b"old"}


def test_output_is_utf_8_with_line_feeds_whatever_the_console(home, repo, monkeypatch):
    Transcript(home, repo).turn(PROMPT)
    monkeypatch.chdir(repo)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output := io.BytesIO(), "cp1252", newline="\r\n"))
    assert [cli.main(command) for command in (["list"], ["completion", "bash"])] == [0, 0]
    assert PROMPT.encode() in output.getvalue()
    assert b"\r" not in output.getvalue()  # Git Bash would keep it in `$(cca find …)`, and choke on the script


def test_no_file_is_opened_in_the_default_encoding(home, repo, cca, monkeypatch):
    Transcript(home, repo).turn(PROMPT).spawn("a1")
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONWARNDEFAULTENCODING": "1"}
    for name, value in plain.items():
        monkeypatch.setenv(name, value)
    commands = ["export", "build", "search cart", "view 479c", "stats", "doctor", "scan", "generate-html sessions html"]
    for command in commands:
        warned = [line for line in cca(*command.split(), cwd=repo).stderr.splitlines() if "EncodingWarning" in line]
        assert [line for line in warned if "cca_site" in line] == []
    assert all(PROMPT in (repo / site / "index.html").read_text("utf-8") for site in ("site", "html"))


def test_a_folder_typed_in_another_case_is_the_same_project(home, repo, monkeypatch):
    (home / "SHOP").symlink_to(repo)
    (home / "other").mkdir()
    git(home / "other", "init", "-q")
    project = Project.find(repo)
    monkeypatch.setattr(Path, "resolve", lambda path: path)  # on macOS it leaves the letters as they were typed
    assert project.contains(str(home / "SHOP"))
    assert not project.contains(str(home / "other"))


def test_every_name_can_be_made_on_windows_and_none_differs_by_case_alone(home, repo, cca):
    for number, branch in enumerate(["CON", "aux.txt", "fix: a?*", "Cart", "cart", "end.", "C:\\x", "é" * 200]):
        Transcript(home, repo, f"{number}abc", branch).turn().spawn("Agent" * 20)
    cca("export", cwd=repo)
    cca("build", cwd=repo)
    for folder in (repo / "sessions", repo / "site"):
        names = [path.relative_to(folder).as_posix() for path in folder.rglob("*")]
        assert len({name.casefold() for name in names}) == len(names) > 16
        assert max(map(len, names)) < 180  # of 260, with the folder's own path
        for part in {part for name in names for part in name.split("/")}:
            assert not set(part) & set('<>:"\\|?*') and part == part.rstrip(". ")
            assert part.partition(".")[0].upper() not in ("CON", "AUX")


def test_spawned_workers_give_the_same_results(home, repo, cca, monkeypatch):
    for number in range(3):
        Transcript(home, repo, f"{number}abc").turn(f"{PROMPT} Step {number}.").spawn("a1")

    def results():
        cca("export", cwd=repo)
        sites.mkdocs(repo, "build", "--strict")
        cca("generate-html", "sessions", "html", cwd=repo)
        hits = cca("search", "cart", "--json", cwd=repo).stdout
        with serving(repo) as server:
            served = server.json("sessions.json")
        made = {name: tree(repo / name) for name in ("sessions", "site", "html")}
        for name in made:
            shutil.rmtree(repo / name)
        return made, hits, served

    expected = results()
    assert len(expected[2]) == 3 and "2abc" in expected[1]
    for folder in (dirs.cache_dir(), dirs.data_dir()):
        shutil.rmtree(folder, ignore_errors=True)
    monkeypatch.setenv("CCA_START_METHOD", "spawn")
    monkeypatch.setenv("CCA_JOBS", "2")
    monkeypatch.setenv("PYTHONHASHSEED", "random")  # the forked commands of the first run all order their sets alike
    assert results() == expected


def test_autocrlf_changes_neither_a_committed_archive_nor_the_archive_branch(tmp_path):
    world = World(tmp_path)
    dev = world.found("--site", "public", "--site-url", "https://acme.example/shop/")
    dev.git("config", "--global", "core.autocrlf", "true")
    dev.session(1).turn(output="one\r\ntwo\rthree\n").spawn("a1")
    dev.cca("push")
    before, listed = dev.file(1).read_bytes(), dev.cca("list").out
    dev.git("add", "-f", "sessions")
    dev.git("commit", "-qm", "Keep the sessions")
    for file in list((dev.repo / "sessions").rglob("*.md")):
        file.unlink()
    dev.git("checkout", "--", "sessions")
    assert b"\r\n" in dev.file(1).read_bytes()
    assert dev.cca("list").out == listed
    dev.cca("push")
    assert git(world.origin, "rev-list", "--count", BRANCH) == "1"

    reviewer = world.person("reviewer")
    reviewer.git("config", "--global", "core.autocrlf", "true")
    reviewer.git("checkout", "-q", "main")
    reviewer.cca("pull")
    assert reviewer.file(1).read_bytes() == before

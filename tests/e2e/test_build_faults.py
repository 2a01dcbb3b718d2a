"""After any fault in a real build the archive is as it was, and the next build equals a clean one."""

import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.histories import Transcript
from tests.live.servers import until, watching
from tests.sites import configure, files, listed, mkdocs, save, session

resource = pytest.importorskip("resource")
BUILD = [sys.executable, "-m", "mkdocs", "build"]
KILLS = int(os.environ.get("CCA_KILLS", "5"))


@pytest.fixture
def root(repo):
    save(repo, *(session(f"n{number}") for number in range(12)))
    configure(repo)
    return repo


def assert_next_is_clean(root):
    mkdocs(root, "build", "--strict")
    mkdocs(root, "build", "--strict", "-d", "clean")
    assert files(root / "site") == files(root / "clean")


def alike(one, other):
    with suppress(FileNotFoundError):  # a file that was being written
        return files(one) == files(other)


@pytest.mark.exhaustive
def test_kills_at_random_moments(root, monkeypatch):
    monkeypatch.setenv("CCA_START_METHOD", "fork" if sys.platform == "linux" else "spawn")
    monkeypatch.setenv("CCA_JOBS", "2")
    chance, killed, span = random.Random(1), 0, None
    for number in range(KILLS + 1):
        save(root, *(session(f"n{changed}", dollars=number + 2) for changed in chance.sample(range(12), 4)))
        archive = files(root / "sessions")
        with subprocess.Popen(BUILD, cwd=root, stderr=subprocess.PIPE) as run:
            assert any(b"Cleaning site directory" in line for line in run.stderr)  # start-up is over
            began = time.monotonic()
            try:
                assert run.wait(span and chance.uniform(0, span * number / KILLS)) == 0
                span = time.monotonic() - began
            except subprocess.TimeoutExpired:
                run.kill()
                killed += 1
        assert files(root / "sessions") == archive
    assert killed
    assert_next_is_clean(root)


def test_ctrl_c_ends_a_build_quietly(root, cca):
    (root / "hook.py").write_text("def on_files(files, config):\n    raise KeyboardInterrupt\n")
    configure(root, hooks=["hook.py"])
    assert "--debug" not in cca("build", cwd=root, status=130).stderr
    configure(root)
    assert_next_is_clean(root)


@pytest.mark.parametrize("room", [0, 30_000])
def test_a_full_disk(root, room):
    mkdocs(root, "build")
    save(root, session("n0", dollars=5), session("new"))
    limit = (resource.RLIMIT_FSIZE, (room, room))
    done = subprocess.run(BUILD, cwd=root, capture_output=True, preexec_fn=lambda: resource.setrlimit(*limit))
    assert done.returncode == 1 and b"File too large" in done.stderr
    assert_next_is_clean(root)


@pytest.mark.parametrize("folder", ["site", "site/s", "sessions"])
def test_a_read_only_folder(root, unprivileged, folder):
    mkdocs(root, "build")
    save(root, session("new"))
    (root / folder).chmod(0o555)
    done = subprocess.run([*unprivileged, *BUILD], cwd=root, capture_output=True, encoding="utf-8")
    (root / folder).chmod(0o755)
    if folder == "sessions":
        assert done.returncode == 0 and "new" in listed(root / "site")
    else:
        assert done.returncode == 1 and "Traceback" not in done.stderr
        assert str(root / "site") in done.stderr and "Permission denied" in done.stderr
    assert_next_is_clean(root)


def test_export_watch_and_build_at_once(home, root, cca, tmp_path):
    shutil.rmtree(root / "sessions")
    transcripts = [Transcript(home, root, f"{number}abc").turn() for number in range(3)]
    cca("export", cwd=root)
    with watching(root), ThreadPoolExecutor() as threads:
        jobs = [
            threads.submit(lambda: [mkdocs(root, "build", "--strict") for _ in range(2)]),
            threads.submit(lambda: [cca("export", cwd=root) for _ in range(3)]),
        ]
        for number in range(300):
            transcripts[number % 3].turn(f"Step {number}.")
            time.sleep(0.1)
            if all(job.done() for job in jobs):
                break
        for job in jobs:
            job.result()
        cca("export", tmp_path / "fresh", cwd=root)
        until(lambda: alike(root / "sessions", tmp_path / "fresh"))
    assert len(listed(root / "site")) == 3
    assert_next_is_clean(root)


def test_links_in_the_archive_are_not_followed(root, cca, tmp_path):
    save(tmp_path, session("outsider"))
    archive, outside = root / "sessions", tmp_path / "sessions"
    links = {"round": archive, "self": "self", "self.md": "self.md", "broken.md": "gone.md", "away": outside}
    links |= {"file.md": outside / "outsider.md", "n0-subagents": outside, "n1.json": outside / "outsider.md"}
    for name, target in links.items():
        (archive / name).symlink_to(target)
    mkdocs(root, "build", "--strict")
    assert "for 12 files" in cca("generate-html", archive, root / "html").stdout
    assert not any(b"outsider" in content for out in ("site", "html") for content in files(root / out).values())
    for name in links:
        (archive / name).unlink()
    mkdocs(root, "build", "-d", "clean")
    assert files(root / "site") == files(root / "clean")


def test_pages_beside_their_exports_are_not_written_through_links(root, cca, tmp_path):
    (tmp_path / "notes.txt").write_text("Mine.")
    (root / "sessions/n0-discussion.html").symlink_to(tmp_path / "notes.txt")
    (root / "sessions/index.html").symlink_to(tmp_path / "new.txt")
    cca("generate-html", root / "sessions")
    assert files(tmp_path) == {"notes.txt": b"Mine."}
    assert b"Please do n0" in (root / "sessions/n0-discussion.html").read_bytes()


def test_an_archive_that_is_a_link_to_itself_is_named(root, cca):
    shutil.rmtree(root / "sessions")
    (root / "sessions").symlink_to("sessions")
    assert f"{root / 'sessions'}" in mkdocs(root, "build", status=1)
    assert "sessions" in cca("generate-html", "sessions", cwd=root, status=1).stderr

"""A push that is killed, or whose cache is damaged: nothing is lost, and the next one equals a clean one."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.team.hosts import BRANCH, git, session_id

KILLS = int(os.environ.get("CCA_KILLS", 5))


def mirror_of(person):
    (objects,) = person.home.glob("**/team/*/objects")
    return objects.parent


def empty(*files):
    for file in files:
        file.unlink()
        file.touch()


def half_made(mirror):
    shutil.rmtree(mirror / "objects")
    (mirror / "config.lock").touch()


@pytest.mark.parametrize(
    "damage",
    [
        half_made,
        lambda mirror: (mirror / "refs/cca/tip.lock").touch(),
        lambda mirror: (mirror / "HEAD").unlink(),
        lambda mirror: empty(mirror / "refs/cca/tip"),
        lambda mirror: empty(*mirror.glob("objects/??/*")),
    ],
)
def test_a_damaged_mirror_is_made_again(world, dev, damage):
    dev.session(1)
    dev.cca("push")
    damage(mirror_of(dev))
    dev.session(2)
    dev.cca("push")
    assert world.shared() == [1, 2]


def test_a_file_that_the_mirror_lost_is_not_taken_for_unshared(world, dev):
    laptop = world.person("dev")
    dev.session(1)
    dev.cca("push")
    laptop.session(1).turn("Now the zebra.")
    laptop.cca("push")
    dev.cca("push", "--branch", "other")
    (path,) = [path for path in world.files() if path.endswith(".md")]
    blob = git(world.origin, "rev-parse", f"{BRANCH}:{path}")
    empty(mirror_of(dev) / "objects" / blob[:2] / blob[2:])
    assert "was damaged" in dev.cca("push", status=1).err
    dev.cca("push")
    assert world.shared() == [1] and "zebra" in world.text(1)


@pytest.mark.skipif(sys.platform == "win32", reason="kills a process group")
@pytest.mark.exhaustive
def test_a_kill_at_any_moment(world, dev):
    chance, clean = random.Random(6), world.root / "clean.git"
    twin = world.person("dev")
    git(world.root, "init", "-q", "--bare", clean)
    twin.git("remote", "set-url", "origin", clean)
    for number in range(1, KILLS + 1):
        for person in (dev, twin):
            person.session(number).spawn("a1")
            if number % 3 == 0:
                person.cca("forget", f"{number - 1:08x}")
        start = time.monotonic()
        twin.start("push").communicate()
        command = [sys.executable, "-m", "cca_site", "push"]
        with subprocess.Popen(command, cwd=dev.repo, env=dev.env, start_new_session=True) as job:
            time.sleep(chance.uniform(0.4, 1) * (time.monotonic() - start))
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(job.pid, signal.SIGKILL)
        for lock in world.origin.glob("refs/heads/*.lock"):  # a real host would not die with its client
            lock.unlink()
        dev.cca("push")
        assert git(world.origin, "ls-tree", "-r", BRANCH) == git(clean, "ls-tree", "-r", BRANCH)


def test_a_remote_that_is_away_costs_no_cache(world, dev):
    dev.session(1)
    dev.cca("push")
    world.origin.rename(world.root / "away")
    assert "cannot read" in dev.cca("push", status=1).err
    assert (mirror_of(dev) / "refs/cca/tip").exists()


def test_an_error_while_drafting_is_reported_however_soon_git_dies(world, dev, monkeypatch):
    dev.session(1)
    dev.cca("push")
    other = world.person("reviewer")
    other.cca("pull")
    kill = subprocess.Popen.kill
    monkeypatch.setattr(subprocess.Popen, "kill", lambda job: (kill(job), job.wait()))
    assert "is a session of dev" in other.cca("push", session_id(1), status=1).err


def test_a_shared_file_that_no_longer_lines_up_costs_only_its_session(world, dev):
    sessions = [dev.session(number) for number in (1, 2)]
    dev.cca("push")
    with world.by_hand() as folder:
        (file,) = folder.glob("**/*-00000001.md")
        file.write_bytes(file.read_bytes().rpartition(b'{"api":')[0])
    for session in sessions:
        session.turn("Now the zebra.")
    done = dev.cca("push", status=1)
    assert "00000001" in done.err and "zebra" in world.text(2) and "zebra" not in world.text(1)
    assert "skipped 00000001" in dev.cca("pull").err
    assert "zebra" in dev.file(1).read_text("utf-8")

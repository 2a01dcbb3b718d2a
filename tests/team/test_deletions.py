"""What a person may have meant to remove is never shared unasked, and what could not be removed is said."""

import os
import shutil
import time
from fnmatch import fnmatch
from io import StringIO

import pytest

from tests.histories import tree
from tests.team.hosts import BRANCH, git, session_id


@pytest.fixture
def committer(dev):
    """Someone who commits the archive."""
    dev.session(1)
    dev.cca("export")
    (dev.repo / "sessions/.gitignore").unlink()
    dev.git("add", "-A")
    dev.git("commit", "-qm", "Add sessions")
    return dev


@pytest.mark.parametrize("pushed_from", ["shop", "hotfix"])
@pytest.mark.parametrize("deleted", ["*-00000002.md", "agent-a1.md"])
def test_a_deleted_file_is_not_shared_until_it_is_back(world, committer, deleted, pushed_from):
    dev = committer
    dev.git("worktree", "add", "-q", dev.home / "hotfix")
    dev.session(2, prompt="Plan the walrus.").spawn("a1")
    dev.cca("export")
    next((dev.repo / "sessions").rglob(deleted)).unlink()
    dev.repo = dev.home / pushed_from
    for _ in range(2):
        dev.cca("push", "--all")
        assert not any(fnmatch(path, f"*{deleted}") for path in world.files())
    dev.cca("forget", "--undo", session_id(2))
    dev.cca("push", "--all")
    assert world.shared() == [1, 2] and any("agent-a1" in path for path in world.files())


def test_a_deleted_file_stays_shared_and_every_push_says_so(world, dev):
    dev.session(1), dev.session(2, prompt="Bill Initech.")
    dev.cca("push")
    dev.edit(2, "Initech", "someone")
    dev.cca("export")
    dev.file(2).unlink()
    for _ in range(2):
        assert f"`cca forget {session_id(2)}`" in dev.cca("push").err
    assert "Bill someone." in world.text(2)
    dev.cca("pull")
    assert not list((dev.repo / "sessions").rglob("*-00000002.md"))
    dev.cca("forget", "00000002")
    assert dev.cca("push").err == "" and world.shared() == [1]


@pytest.mark.parametrize("lost", ["nothing else", "the data folder", "the clone"])
def test_what_is_restored_after_a_wipe_waits_to_be_asked_for(world, dev, lost):
    dev.session(1)
    dev.cca("push")
    dev.session(2, prompt="Bill Initech."), dev.session(3)
    dev.cca("export")
    dev.edit(2, "Initech", "someone")
    dev.git("clean", "-fdxq")
    if lost == "the data folder":
        shutil.rmtree(dev.home / ".local")
    if lost == "the clone":
        shutil.rmtree(dev.repo)
        git(dev.home, "clone", "-q", "-b", "main", world.origin, dev.repo)
    for _ in range(2):
        assert f"`cca push {session_id(2)}" in dev.cca("push", "--all", status=1).err.replace(f"{session_id(3)} ", "")
    assert world.shared() == [1]
    dev.cca("push", session_id(3))
    assert world.shared() == [1, 3]
    dev.cca("push", "--yes")
    assert world.shared() == [1, 2, 3] and dev.cca("push").err == ""


class Terminal(StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("answer", "expected"), [("y\n", [1]), ("\n", [])])
def test_at_a_terminal_only_a_yes_shares_what_was_restored(world, dev, monkeypatch, answer, expected):
    dev.session(1)
    dev.cca("export")
    dev.git("clean", "-fdxq")
    monkeypatch.setattr("tests.team.hosts.StringIO", Terminal)
    monkeypatch.setattr("sys.stdin", Terminal(answer))
    assert "Share what was held back? [y/N]" in dev.cca("push", status=0 if expected else 1).err
    assert world.shared() == expected


def test_a_lost_data_folder_is_no_consent_to_share_a_deleted_file(world, dev):
    dev.session(1), dev.session(2)
    dev.cca("export")
    dev.file(2).unlink()
    shutil.rmtree(dev.home / ".local")
    dev.cca("push")
    assert world.shared() == [1]


@pytest.mark.parametrize("exported_on_main", [True, False])
def test_a_pattern_holds_on_an_older_branch_and_cleans_what_is_shared(world, dev, exported_on_main):
    dev.git("branch", "old")
    elsewhere = dev.session(1, "other", "Refund ACME-4471.")
    dev.cca("push", "--all")
    elsewhere.turn("Not meant to be shared yet.")
    dev.add_pattern("customer", r"ACME-\d+")
    dev.git("commit", "-qam", "Hide customers")
    if exported_on_main:
        dev.cca("export")
        dev.git("reset", "-q", "--hard", "old")
    dev.git("checkout", "-q", "old")
    dev.session(2, "old", "Bill ACME-9902.")
    dev.cca("push")
    assert "Refund [REDACTED:customer]." in world.text(1) and "Bill [REDACTED:customer]." in world.text(2)
    assert "Not meant" not in world.text(1)


def test_what_an_older_cca_puts_back_is_cleaned_by_the_next_push(world, dev):
    dev.session(1, "other", "Refund ACME-4471 for Initech.")
    dev.cca("push", "--all")
    original = world.text(1) + "\n"
    dev.add_pattern("customer", r"ACME-\d+")
    dev.edit(1, "Initech", "someone")
    dev.cca("push")
    with world.by_hand() as folder:
        next(folder.glob("dev/other/*.md")).write_text(original, "utf-8")
    dev.cca("pull"), dev.cca("push")
    for text in (world.text(1), dev.file(1).read_text("utf-8")):
        assert "Refund [REDACTED:customer] for someone." in text


@pytest.mark.parametrize("removal", ["edit", "forget"])
def test_anyone_can_remove_a_colleagues_session_on_purpose(world, dev, removal):
    mate = world.person("api-dev")
    dev.session(1, prompt="Bill Initech."), dev.session(2)
    dev.cca("push")
    mate.cca("pull")
    mate.edit(1, "Initech", "someone") if removal == "edit" else mate.cca("forget", "00000001")
    assert "fits 0" in mate.cca("push", "--for-everyone", "ffff", status=1).err
    mate.cca("push", "--for-everyone", "00000001")
    assert "Bill someone." in world.text(1) if removal == "edit" else world.shared() == [2]


def test_a_new_e_mail_address_takes_over_what_this_machine_shared(world, dev):
    dev.session(1), dev.session(2)
    dev.cca("push")
    dev.git("config", "user.email", "dev@new.example")
    dev.session(3)
    assert dev.cca("push").err == ""
    laptop = world.person("dev")
    laptop.git("config", "user.email", "dev@new.example")
    laptop.cca("pull")
    laptop.cca("forget", session_id(1))
    laptop.cca("push")
    assert world.shared() == [2, 3]


def test_a_removal_that_another_e_mail_address_prevents_is_said(world, dev, monkeypatch):
    dev.session(1)
    dev.cca("push")
    laptop = world.person("dev")
    laptop.git("config", "user.email", "dev@new.example")
    laptop.cca("pull")
    laptop.cca("push")
    laptop.cca("forget", session_id(1))
    for _ in range(2):
        assert f"--for-everyone {session_id(1)}" in laptop.cca("push", status=1).err
    assert world.shared() == [1]
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "dev@example.com")
    laptop.cca("push")
    assert world.shared() == []


def test_a_pull_takes_in_an_edit_without_widening_the_export(dev):
    dev.session(1)
    dev.cca("export")
    dev.session(2)
    dev.cca("export", "--since-date", "2026-06-01")
    dev.edit(1, "Run the tests.", "Run them.")
    dev.cca("pull")
    assert "edited: true" in dev.file(1).read_text("utf-8")
    assert not list((dev.repo / "sessions").rglob("*-00000002.md"))


@pytest.mark.parametrize("history", ["gone", "on another machine"])
def test_a_subagent_that_only_the_archive_held_stays_forgotten(world, dev, history):
    dev.session(1).spawn("a1")
    dev.cca("push")
    if history == "gone":
        shutil.rmtree(dev.home / ".claude")
    else:
        dev = world.person("dev")
        dev.cca("pull")
    dev.cca("forget", "00000001/a1")
    dev.cca("push", "--all")
    dev.cca("pull")
    assert not list((dev.repo / "sessions").rglob("agent-a1.md"))
    assert not any("agent-a1" in path for path in world.files())


def test_pushes_go_on_after_the_branchs_history_is_purged(world, dev):
    """As docs/team.md has it."""
    dev.session(1, prompt="Bill Initech."), dev.session(2)
    dev.cca("push"), dev.cca("forget", "00000001"), dev.cca("push")
    git(world.root, "clone", "-q", "--depth", "1", "--branch", BRANCH, world.origin.as_uri(), "purge")
    commit = git(world.root / "purge", "commit-tree", "-m", "Start afresh", "HEAD^{tree}")
    git(world.root / "purge", "push", "-q", "--force", "origin", f"{commit}:refs/heads/{BRANCH}")
    dev.session(3)
    dev.cca("push")
    assert world.shared() == [2, 3] and "Initech" not in git(world.origin, "log", "-p", BRANCH)


def test_a_forgotten_session_that_is_put_back_on_the_branch_is_removed_again(world, dev):
    dev.session(1, prompt="Bill Initech."), dev.session(2)
    dev.cca("push")
    original = world.text(1) + "\n"
    dev.cca("forget", "00000001"), dev.cca("push")
    assert not any(b"Initech" in data for data in tree(dev.home / ".cache").values())
    with world.by_hand() as folder:
        (folder / "dev/main/2026-03-01-11-50-02-00000001.md").write_text(original, "utf-8")
    dev.cca("push")
    assert world.shared() == [2]


def test_a_session_from_before_the_clone_waits_to_be_asked_for(world, dev):
    """It may have run in another repository that had this folder, where cca never ran."""
    dev.session(1)
    later = time.time() + 60
    os.utime(dev.repo / ".git/description", (later, later))
    os.utime(dev.session(2).path, (later + 1, later + 1))
    for _ in range(2):
        assert f"`cca push {session_id(1)}`" in dev.cca("push", status=1).err
    assert world.shared() == [2]
    dev.cca("push", "--yes")
    assert world.shared() == [1, 2]


def test_the_default_branchs_patterns_hold_when_none_is_remembered(dev):
    dev.git("branch", "older")
    dev.add_pattern("client", "Init[e]ch")
    dev.commit()
    dev.git("checkout", "-q", "older")
    dev.session(1, prompt="Bill Initech.")
    shutil.rmtree(dev.home / ".local")
    (dev.repo / ".git/cca-state").unlink()
    dev.cca("export")
    assert "Initech" not in dev.file(1).read_text("utf-8")
    dev.edit(1, "They pass", "Initech")
    assert "client" in dev.cca("scan", status=1).out


def test_an_older_branch_cannot_allow_what_the_default_branch_no_longer_does(world, dev):
    file = dev.repo / "mkdocs.yml"
    plain = file.read_text()
    file.write_text(plain.replace("  - cca:\n", "  - cca:\n      redact: {allow: [Otter4471]}\n"))
    dev.commit()
    dev.git("branch", "older")
    dev.session(1, prompt="DB_PASSWORD=Otter4471")
    dev.cca("export")
    assert "Otter4471" in dev.file(1).read_text("utf-8")
    file.write_text(plain)
    dev.commit()
    dev.git("checkout", "-q", "older")
    dev.cca("push", "--all")
    assert "Otter4471" not in world.text(1)

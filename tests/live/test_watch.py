"""`cca export --watch`, and the parts under it."""

import errno
import json
import logging
import os
import pickle
import shutil
import subprocess
import time
from contextlib import closing
from unittest import mock

import pytest
from watchdog.observers.api import BaseObserver

from cca_site import workspace
from cca_site.export.options import Habit, Options
from cca_site.export.run import export
from cca_site.export.watch import recent, sensor
from cca_site.model import Session
from cca_site.sources import layouts
from cca_site.sources.layouts import Places
from cca_site.support.files import write_atomic
from tests.histories import Transcript, tree
from tests.live.servers import other_id, until, watching


def sessions(folder):
    return {name: data for name, data in tree(folder).items() if name.endswith(".md")}


def holds(repo, text):
    return any(text.encode() in file.read_bytes() for file in repo.glob("sessions/**/*.md"))


def test_the_result_equals_a_fresh_export(home, repo, cca, tmp_path):
    with watching(repo) as watcher:  # there is no history folder yet
        chat = Transcript(home, repo).turn("First")
        until(lambda: holds(repo, "They pass."))
        for _ in range(recent.LARGE // 20_000 + 1):
            chat.reply("word " * 4000)
        chat.spawn("a1").reply("From the subagent.")
        until(lambda: holds(repo, "From the subagent."))

        with mock.patch.object(chat, "raw") as held:
            chat.reply("Torn in two.")
        (line,) = held.call_args.args
        chat.raw(line[:-150])
        broken = chat.path.with_stem(other_id(9))
        write_atomic(broken, json.dumps({"type": "system", "cwd": str(repo)}).encode() + b"\nnot JSON\n")
        subprocess.run(["git", "-C", repo, "worktree", "add", "-q", tmp_path / "tree"], check=True)
        Transcript(home, tmp_path / "tree", other_id(2), branch="tree").turn("In a new worktree")
        until(lambda: holds(repo, "In a new worktree"))
        chat.raw(line[-150:])

        for number in range(10_000):  # a session that never pauses
            chat.reply(f"Busy {number}.")
            time.sleep(0.005)
            if holds(repo, "Busy 0."):
                break
        assert number < 9_999
        chat.turn(reply="The end.")
        until(lambda: holds(repo, "The end."))
        assert watcher.output.count(broken.name) == 1
    cca("export", tmp_path / "fresh", cwd=repo, status=1)  # for the broken one
    assert sessions(repo / "sessions") == sessions(tmp_path / "fresh")


def test_a_shrinking_history_loses_nothing(home, repo):
    cut, replaced, deleted = (
        Transcript(home, repo, other_id(n)).turn(f"Keep {n}", reply=f"Kept {n}") for n in range(3)
    )
    with watching(repo):
        cut.path.write_text(cut.path.read_text().splitlines(keepends=True)[0])
        replaced.path.unlink()
        replaced.prompt("Anew")
        deleted.path.unlink()
        until(lambda: holds(repo, "Anew"))
        shutil.rmtree(home / ".claude")
        Transcript(home, repo, other_id(5)).turn("After the wipe")
        until(lambda: holds(repo, "After the wipe"))
    assert all(holds(repo, f"Kept {n}") for n in range(3))


def test_a_file_that_an_editor_is_saving_is_not_forgotten(home, repo):
    chat = Transcript(home, repo).turn()
    space, memory = workspace.find(repo), recent.Recent()
    export(space, Options(), recent=memory)
    file = next(repo.glob("sessions/dev/main/*.md"))
    backup = file.rename(file.with_suffix(".md~"))
    chat.reply("Meanwhile.")
    assert export(space, Options(), recent=memory).set_aside == [chat.id]
    backup.rename(file)
    chat.reply("Later.")
    report = export(space, Options(), recent=memory)
    assert report.updated and not report.aside and holds(repo, "Meanwhile.")


def test_a_worker_is_not_sent_the_sessions_that_a_watcher_holds():
    memory = recent.Recent()
    memory.keep("a.md", {"a.md": bytes(recent.LARGE)}, Session(source="claude", id="a"))
    assert pickle.loads(pickle.dumps(memory)).written("a.md") is None
    assert memory.written("a.md") is not None


def test_reading_is_no_change_but_a_database_log_is(tmp_path):
    folder, root = tmp_path / "history", tmp_path / "opencode"
    for path in (folder / "a.jsonl", root / "opencode.db", root / "snapshot/big/file"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    places = layouts.places("opencode", root, named=False)
    assert places.trees == []
    with closing(sensor.Sensor(pytest.fail)) as watch:
        watch.watch_only({"logs": Places([str(folder)], []), "database": places})
        watch.poll()
        watch.take()
        tree(tmp_path)
        watch.poll()
        assert not watch.wake.wait(0.3)
        (root / "opencode.db-wal").write_text("rows")
        watch.poll()
        assert watch.take() == {"database"}
        (folder / "a.jsonl").write_text("{}\n")
        assert watch.wake.wait(20) and watch.take() == {"logs"}


def test_the_home_folder_is_never_watched_whole(home):
    for source in layouts.LAYOUTS:
        assert layouts.places(source, home, named=True).trees == []


def test_at_the_limit_it_says_so_and_polls(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", refuse)
    monkeypatch.setattr(sensor, "POLL_INTERVAL", 0)
    said = []
    with closing(sensor.Sensor(said.append)) as watch:
        for _ in range(2):
            watch.watch_only({"logs": Places([str(tmp_path)], [])})
        watch.take()
        watch.poll()
        assert watch.take() == {"logs"}
    assert len(said) == 1 and "sysctl fs.inotify.max_user_watches" in said[0]


def test_a_limit_reached_in_a_new_subfolder_polls_its_tree_until_that_is_gone(tmp_path, monkeypatch):
    groups = {name: Places([str(tmp_path / name)], []) for name in ("logs", "logs-2")}
    for name in groups:
        (tmp_path / name).mkdir()
    monkeypatch.setattr(sensor, "POLL_INTERVAL", -1)
    monkeypatch.setattr(sensor._Handler, "on_any_event", lambda *_: None)  # so that no late event marks a group
    said = []
    with closing(sensor.Sensor(said.append)) as watch:
        watch.watch_only(groups)
        watch.take()
        failure = os.fsencode(tmp_path.resolve() / "logs-2/new"), OSError(errno.ENOSPC, "inotify watch limit reached")
        logging.getLogger("watchdog.observers.inotify").warning("Unable to watch %r: %s", *failure)
        watch.poll()
        assert watch.take() == {"logs-2"}
        (tmp_path / "logs-2").rmdir()
        watch.watch_only(groups)
        assert watch.take() == {"logs-2"}
        watch.poll()
        assert watch.take() == set()
    assert len(said) == 1 and "sysctl fs.inotify.max_user_watches" in said[0]


def test_a_folder_that_was_replaced_counts_as_changed_and_is_watched_anew(tmp_path):
    folder = tmp_path / "history"
    folder.mkdir()
    groups = {"logs": Places([str(folder)], [])}
    with closing(sensor.Sensor(pytest.fail)) as watch:
        watch.watch_only(groups)
        watch.take()
        folder.rename(tmp_path / "old")
        folder.mkdir()
        watch.watch_only(groups)
        assert watch.take() == {"logs"}
        (folder / "a.jsonl").write_text("{}\n")
        assert watch.wake.wait(20) and watch.take() == {"logs"}


def test_an_export_of_one_source_leaves_the_habit_of_the_others(tmp_path):
    first = Habit.after(None, Options(sources=["codex"], roots={"codex": [tmp_path]}))
    both = Habit.after(first, Options(sources=["claude"], full=True))
    assert both.options() == Options(sources=["claude", "codex"], roots={"codex": [tmp_path]}, full=True)
    assert Habit.after(both, Options()).options() == Options()


def test_watch_refuses_a_dry_run(repo, cca):
    assert "--dry-run" in cca("export", "--watch", "--dry-run", cwd=repo, status=2).stderr

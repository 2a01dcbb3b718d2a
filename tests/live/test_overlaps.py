"""A server's threads, each stopped at the moment at which another one does the most harm."""

import gc
import json
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from cca_site import workspace
from cca_site.export.options import Options
from cca_site.export.run import export
from cca_site.export.storage.ledger import LedgerFile
from cca_site.live import state as states
from cca_site.live.app import App
from cca_site.model import urls
from cca_site.site.theme import Theme
from tests import sites
from tests.histories import Transcript


class Door:
    """A lock that tells when a thread has had to wait for it."""

    def __init__(self):
        self.lock, self.knocked = threading.Lock(), threading.Event()

    def __enter__(self):
        if not self.lock.acquire(blocking=False):
            self.knocked.set()
            self.lock.acquire()

    def __exit__(self, *_):
        self.lock.release()


def meanwhile(door, job):
    """Runs a job on another thread until it ends or waits at the door, and gives its future."""
    threads = ThreadPoolExecutor(1)
    future = threads.submit(job)
    threads.shutdown(wait=False)
    future.add_done_callback(lambda _: door.knocked.set())
    door.knocked.wait()
    return future


@pytest.fixture
def chat(home, repo):
    return Transcript(home, repo).turn()


@pytest.fixture
def state(repo, chat):
    export(workspace.find(repo), Options())
    with closing(
        states.LiveState(
            states.ServeOptions(partial(workspace.find, repo), Options()), states.SiteFrame("Shop", "", Theme())
        )
    ) as made:
        yield made


def test_a_session_that_has_grown_is_freed_without_the_collector(state, chat, repo):
    url = urls.session_url("claude", chat.id)
    state.renderer.file(url, state.revision)
    (known,) = state.renderer.catalogue.shown.values()
    old = weakref.ref(state.renderer.open(known)._pages._family.threads[0])
    chat.reply("One more thing.")
    export(workspace.find(repo), Options())
    state.archive_changed()
    gc.disable()
    try:
        assert b"One more thing." in state.renderer.file(url, state.revision)
        assert old() is None
    finally:
        gc.enable()


def test_a_record_that_is_asked_for_during_an_export_is_not_taken_for_edited(state, chat, tmp_path, monkeypatch):
    app = App(state, None, "/", str(tmp_path), updates=True)

    def get(path):
        environ = {"PATH_INFO": f"/api/sessions/{chat.id}/{path}", "REQUEST_METHOD": "GET"}
        return json.loads(b"".join(app(environ, lambda *_: None)))

    def ask_then_save(ledger, save=LedgerFile.save):
        asked.append(meanwhile(door, lambda: get(f"events/{key}/raw")))
        save(ledger)

    key, asked = get("events")["items"][0]["key"], []
    door = state.watcher.exporting = Door()
    monkeypatch.setattr(LedgerFile, "save", ask_then_save)
    chat.reply("Later.")
    assert state.watcher._export(Options(), ["claude"])
    assert [answer.result().get("line") for answer in asked] == [1]


def test_a_change_during_a_rebuild_is_not_missed(state, repo, monkeypatch):
    def change_then_make(*arguments, make=states.Renderer):
        sites.save(repo, sites.session("late"))
        told.append(meanwhile(door, state.archive_changed))
        return make(*arguments)

    told = []
    door = state._resetting = Door()
    monkeypatch.setattr(states, "Renderer", change_then_make)
    state.rebuilt(state.frame)
    told[0].result()
    assert "late" in [known.summary.id for known in state.renderer.catalogue.shown.values()]


@pytest.mark.parametrize("path", ["api/sessions/{id}/events", "{page}"])
def test_a_session_that_went_since_the_last_look_is_not_found(state, chat, repo, tmp_path, path):
    assert state.renderer.catalogue.shown
    (file,) = repo.glob("sessions/dev/main/*.md")
    file.unlink()
    path, statuses = path.format(id=chat.id, page=urls.session_url("claude", chat.id)), []
    app = App(state, None, "/", str(tmp_path), updates=True)
    body = app({"PATH_INFO": f"/{path}", "REQUEST_METHOD": "GET"}, lambda status, *_: statuses.append(status))
    assert b"no longer in the archive" in b"".join(body) and statuses[0].startswith("404")

"""What a server exports, follows and answers, without a browser."""

import json
import os
import shutil

from cca_site.cli.serve import FIRST_EXPORT
from cca_site.export.watch import recent
from cca_site.model import urls
from tests import sites
from tests.histories import Transcript, tree
from tests.live.servers import other_id, serving, until


def test_served_files_equal_built_ones_but_for_the_script(home, repo, cca):
    chat = Transcript(home, repo).turn()
    chat.spawn("a1")
    for _ in range(recent.LARGE // 20_000 + 1):
        chat.reply("word " * 4000)
    with serving(repo) as server:
        for number in range(2):  # these come from the watcher's memory, not from the files
            chat.turn(reply=f"Later {number}")
            until(lambda: f"Later {number}".encode() in server.get(urls.session_url("claude", chat.id)).body)  # noqa: B023
        assert server.get("", Host="example.com").status == 403
        cca("build", cwd=repo)
        built = tree(repo / "site")
        assert not [name for name, data in built.items() if "live/" in name or b"live/live" in data]
        ours = [name for name in built if name.startswith(("s/", "b/", "search", "overview", "sessions.json"))]
        assert len(ours) > 8
        for name in ours:
            assert server.get(name).body.partition(b'<link rel="stylesheet" href="/live/')[0] == built[name], name
        assert [server.get(name).status for name in ("s/000000000000.html", "b/x.html", "s/../../mkdocs.yml")] == [
            404
        ] * 3


def test_a_first_serve_exports_the_newest_session_and_then_the_rest(home, repo):
    for number, title in enumerate(["Oldest", "Newest", "Older"], 1):
        chat = Transcript(home, repo, other_id(number)).turn(title)
        chat.reply("word " * (FIRST_EXPORT // 5) if title == "Newest" else "Done.")
        os.utime(chat.path, (0, 2e9 if title == "Newest" else 1e9))
    with serving(repo) as server:
        assert "Newest" in server.titles()
        until(lambda: len(server.titles()) == 3)
        assert "1 new" in server.output
        assert "2 older sessions" in server.output


def test_mkdocs_serve_exports_only_once_this_machine_has(home, repo, cca, tmp_path):
    sites.configure(repo, {"archive": "docs/log"}, pages={"index.md": "# Docs"})
    sites.save(tmp_path, sites.session("pulled"), sites.session("later", "2026-03-05"))
    (repo / "docs/log/.cca").mkdir(parents=True)
    shutil.copy(tmp_path / "sessions/pulled.md", repo / "docs/log")
    Transcript(home, repo).turn("Mine")
    away = Transcript(tmp_path, "/work/other", other_id(2)).turn("Away")
    with serving(repo, "mkdocs", "serve") as server:
        shutil.copy(tmp_path / "sessions/later.md", repo / "docs/log")
        until(lambda: server.titles("sessions/") == ["later", "pulled"])
        assert "no history" in server.json("sessions/api/sessions/later/events/k1/raw", 404)["error"]
        assert sorted(tree(repo / "docs/log")) == ["later.md", "pulled.md"]

        cca("export", "--all-projects", "--source", "claude", "--claude-dir", away.folder.parent, cwd=repo)
        Transcript(tmp_path, "/work/third", other_id(3)).turn("Third")
        until(lambda: "Third" in server.titles("sessions/"))
        assert sorted(server.titles("sessions/")) == ["Away", "Third", "later", "pulled"]
        assert "Detected file changes" not in server.output  # MkDocs does not rebuild for the archive

        (repo / "docs/new.md").write_text("# New page")
        server.says("Reloading browsers")
        until(lambda: server.get("new/").status == 200)


def test_prices_and_settings_are_followed(home, repo):
    Transcript(home, repo).turn("Ship to ACME-4711")
    with serving(repo) as server:
        before = server.json("sessions.json")[0]["cost_usd"]
        prices = {"claude-sonnet-4-5": {"cost": {"input": 1000, "output": 1000, "cache_read": 1000}}}
        (repo / "cca-prices.json").write_text(json.dumps(prices))
        until(lambda: server.json("sessions.json")[0]["cost_usd"] > 100 * before)
        with (repo / "mkdocs.yml").open("a") as config:
            config.write("      redact: {patterns: {customer: 'ACME-\\d+'}}\n")
        until(lambda: server.titles() == ["Ship to [REDACTED:customer]"])
        server.says("Reloading browsers")  # MkDocs has rebuilt too
        assert server.titles() == ["Ship to [REDACTED:customer]"]


def test_the_demo_exports_nothing(home, repo):
    Transcript(home, repo).turn("Mine")
    with serving(repo, "demo") as server:
        assert b"<table" in server.get("overview.html").body
        assert len(server.titles()) > 3 and "Mine" not in server.titles()
    assert not (repo / "sessions").exists()

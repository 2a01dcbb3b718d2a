import json
import os
import stat
import subprocess
import sys
from datetime import date

import pytest

from cca_site.cli import main
from cca_site.model import urls
from cca_site.search import query
from cca_site.support import dirs
from tests.histories import Transcript, fake_token
from tests.search.sample import sessions, talk
from tests.sites import save

LOGIN, COUPONS, ODD = "aaaa1111-login", "aaaa2222-coupons", "bbbb3333-odd"


@pytest.fixture
def search(home, capsys, monkeypatch):
    monkeypatch.chdir(home)
    save(home, *sessions())

    def run(*arguments):
        assert main(["search", "--archive", "sessions", "--json", *arguments]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_a_number_given_to_an_mcp_tool_is_found_and_a_reads_offset_is_not(home, repo, cca):
    history = Transcript(home, repo).prompt("Look it up.").tool("mcp__tracker__get_issue", {"number": 47113}, "Open")
    history.tool("Read", {"file_path": "a.py", "offset": 52009}, "x").reply("It is open.")
    assert ids(json.loads(cca("search", "47113", "--json", cwd=repo).stdout)) == [history.id]
    assert json.loads(cca("search", "52009", "--json", cwd=repo).stdout) == []


def ids(rows):
    return list(dict.fromkeys(row["id"] for row in rows))


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        (["auth"], [LOGIN, COUPONS]),
        (["timeouts", "--deep", "authentication"], [LOGIN, COUPONS]),
        (["connection refused"], [LOGIN, COUPONS]),
        (['"connection refused"'], [LOGIN]),
        (['"refused connection"'], []),
        (["user_name"], [LOGIN]),
        (["getusername"], [LOGIN]),
        (["cart/total"], [LOGIN]),
        (["CAFE"], [COUPONS]),
        (["数据库"], [COUPONS]),
        (["据数"], []),
        (["narwhal"], [LOGIN]),
        (["ibex"], [LOGIN]),
        (["ocelot"], [LOGIN]),
        (["PR 42"], [LOGIN]),
        (["warmup"], []),
        (["coupons postgres"], []),
        (["refused", "--scope", "errors"], [LOGIN]),
        (["coupons", "--scope", "errors"], []),
        (["pytest", "--scope", "tools"], [LOGIN]),
        (["pytest", "--scope", "files"], []),
        (["session_store", "--scope", "files"], [LOGIN]),
        (["authentication is flaky timeout", "--scope", "similar"], [LOGIN]),
        (["auth", "--branch", "coupons"], [COUPONS]),
        (["auth", "--user", "web-dev"], [COUPONS]),
        (["auth", "--to", "2026-03-02"], [LOGIN]),
        (["auth", "--limit", "1"], [LOGIN]),
        (["auth", "--limit", "9" * 30], [LOGIN, COUPONS]),
        (["auth\0"], [LOGIN, COUPONS]),
        (["auth", "--source", "codex"], []),
        (["AAAA2222"], [COUPONS]),
        (["aaaa1111-login"], [LOGIN]),
        (["--session-store"], [LOGIN]),
        (["NEAR(a b) OR title:* \"\\ '; DROP TABLE words"], []),
        (["***"], []),
    ],
)
def test_finds(search, arguments, found):
    assert ids(search(*arguments)) == found


def test_a_hit_leads_to_its_message(search):
    (row,) = search("postgres")
    assert row["url"] == "sessions/" + urls.message_url("claude", LOGIN, None, "k2")
    assert row["field"] == "error" and row["snippet"].endswith("is fine Connection refused by postgres")
    assert search("walrus")[0]["url"] == "sessions/" + urls.message_url("claude", COUPONS, "a1", "k1")


def test_near_misses_say_that_they_are(search):
    assert {(row["id"], row["partial"]) for row in search("postgres refused yesterday")} == {(LOGIN, True)}
    assert not search("postgres refused")[0]["partial"]


def test_an_ambiguous_id_lists_its_sessions(search, home):
    save(home, talk("aaaa1999", "Other"))
    assert sorted(ids(search("aaaa1"))) == [LOGIN, "aaaa1999"]


def test_three_hits_a_session_and_none_twice(search, home):
    steps = ["Zebra one", "zebra one", "Zebra two", "Zebra three", "Zebra four"]
    save(home, talk("first", *steps), talk("fork", steps[0], fork_of="first"))
    rows = search("zebra")
    assert max(sum(row["id"] == id for row in rows) for id in ids(rows)) == 3
    assert len({row["snippet"].lower() for row in rows}) == len(rows)


def test_the_newer_of_two_equals_is_first_and_a_timeframe_keeps_it_alone(search, home):
    save(home, talk("old", "Zebra one", day="2020-01-01"), talk("young", "Zebra two", day=date.today().isoformat()))
    assert ids(search("zebra")) == ["young", "old"]
    assert ids(search("zebra", "--timeframe", "week")) == ids(search("zebra", "--timeframe", "3d")) == ["young"]


def test_the_cache_follows_the_archive(search, home):
    assert search("postgres") and search("coupons")
    file = home / "sessions" / f"{LOGIN}.md"
    file.write_bytes(file.read_bytes().replace(b"postgres", b"mariadb"))
    (home / "sessions" / f"{COUPONS}.md").unlink()
    assert (search("postgres"), search("coupons"), ids(search("mariadb"))) == ([], [], [LOGIN])


@pytest.mark.parametrize("change", ["deleted", "edited", "exported again"])
def test_text_that_leaves_the_archive_leaves_the_cache(search, home, change):
    save(home, talk("brief", "Deploy it", "The word is qwxzyquagga."))
    assert search("qwxzyquagga")
    file = home / "sessions/brief.md"
    if change == "deleted":
        file.unlink()
    elif change == "edited":
        file.write_bytes(file.read_bytes().replace(b"qwxzyquagga", b"gone"))
    else:
        save(home, talk("brief", "Deploy it", "The word is [REDACTED:custom]."))
    assert search("qwxzyquagga") == []
    assert not [file for file in dirs.cache_dir().rglob("*.db*") if b"xzyquagga" in file.read_bytes()]


def test_a_cache_that_cannot_be_opened_is_replaced(search):
    before = search("auth")
    (file,) = dirs.cache_dir().rglob("*.db")
    file.unlink()
    file.symlink_to(file.name)  # a loop, since permissions do not stop root
    assert search("auth") == before != []


def test_searches_at_once_agree(search):
    command = [sys.executable, "-m", "cca_site", "search", "auth", "--archive", "sessions", "--json"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [ids(json.loads(one.communicate()[0])) for one in running] == [[LOGIN, COUPONS]] * 3


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [(["***"], "Punctuation on its own is not searched"), (["auth", "--to", "2020"], "The filters leave out 4 more")],
)
def test_finding_nothing_says_why(search, cca, arguments, hint):
    assert hint in cca("search", *arguments, "--archive", "sessions").stderr


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:20_000] + bytes(len(data) - 20_000),
    ],
)
def test_a_damaged_cache_is_rebuilt(search, spoil):
    before = search("auth")
    (file,) = dirs.cache_dir().rglob("*.db")
    file.write_bytes(spoil(file.read_bytes()))
    assert search("auth") == before != []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "say what to search for"),
        (["x" * (query.LIMIT + 1)], "limit of 1,000"),
        (["a", "--timeframe", "soon"], "'soon' is none of"),
        (["a", "--from", "03/04/2026"], "ambiguous"),
        (["a", "--jsno"], "unrecognized arguments: --jsno"),
    ],
)
def test_wrong_usage(cca, arguments, cause):
    assert cause in cca("search", *arguments, status=2).stderr


def test_no_escape_reaches_the_terminal(search, cca):
    for options in ([], ["--json"]):
        output = cca("search", "hostile", "--archive", "sessions", *options).stdout
        assert "Still hostile" in output and not set(output) & set("\x1b\x07\x9b")


def test_a_closed_pipe_ends_quietly(search):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "cca_site", "search", "auth", "--archive", "sessions"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_history_needs_no_export_and_the_cache_keeps_no_secret(home, repo, cca):
    transcript = Transcript(home, repo).turn(f"Deploy the zebra with {fake_token()}")
    (row, *_) = json.loads(cca("search", "zebra", "--json", cwd=repo).stdout)
    assert (row["id"], row["url"]) == (transcript.id, None) and "[REDACTED:" in row["snippet"]
    (file,) = dirs.cache_dir().rglob("*.db")
    assert fake_token()[4:].lower().encode() not in file.read_bytes().lower()
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "Nothing matches 'quagga' in 1 session" in cca("search", "quagga", cwd=repo).stderr
    transcript.turn("Now the quagga")
    assert "Now the quagga" in cca("search", "quagga", cwd=repo).stdout
    assert not (repo / "sessions").exists()


def test_an_index_that_is_made_in_batches_finds_the_same(search, monkeypatch):
    monkeypatch.setattr("cca_site.search.index._BATCH", 1)
    assert ids(search("auth")) == [LOGIN, COUPONS]

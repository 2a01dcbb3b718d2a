import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.histories import Transcript, fake_token


def ids(done):
    return [row["id"][:5] for row in json.loads(done.stdout)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["bbbb3", "aaaa2", "aaaa1"]),
        (["-n", "1"], ["bbbb3"]),
        (["--branch", "main"], ["aaaa1"]),
        (["--branch", "mai"], ["bbbb3", "aaaa1"]),
        (["--branch", "Feat/*"], ["aaaa2"]),
        (["-k", "COUPONS cafe"], ["aaaa2"]),
        (["--from", "2 March 2026", "--to", "2026-03-02"], ["aaaa2"]),
        (["--user", "reviewer"], []),
    ],
)
def test_filters(shop, repo, cca, options, expected):
    assert ids(cca("list", "--json", *options, cwd=repo)) == expected


@pytest.mark.parametrize("command", ["list", "stats", "insights"])
def test_an_empty_answer_says_whether_the_filters_are_why(home, repo, cca, command):
    assert "No sessions found. --all-projects" in cca(command, cwd=repo).stderr
    for id, count in {"a": "is 1", "b": "are 2"}.items():
        Transcript(home, repo, id).turn(f"Task {id}")
        done = cca(command, "--branch", "other", cwd=repo)
        assert (done.stdout, done.stderr) == ("", f"No session fits; there {count} without the filters.\n")


def test_bad_dates_say_why(repo, cca):
    assert "ambiguous" in cca("list", "--from", "03/04/2026", cwd=repo, status=2).stderr
    assert "ambiguous" in cca("list", "--from", "2026-03-01 10:00 IST", cwd=repo, status=2).stderr
    assert "later than" in cca("list", "--from", "today", "--to", "two days ago", cwd=repo, status=2).stderr


def test_days_ids_and_paths(shop, repo, cca):
    text = cca("list", "-s", "-v", cwd=repo).stdout
    assert text.index("Tue 2026-03-03") < text.index("Mon 2026-03-02") < text.index(shop["feature"].id)
    assert str(shop["fix"].path) in text


def test_shared_short_ids_are_shown_whole(home, repo, cca):
    twins = [Transcript(home, repo, f"cccc0000-0000-4000-8000-00000000000{n}").turn(f"Task {n}") for n in (1, 2)]
    listed, refusal = cca("list", cwd=repo).stdout, cca("inspect", "cccc", cwd=repo, status=1).stderr
    assert all(twin.id in listed and twin.id in refusal for twin in twins)


def test_an_agent_known_only_from_the_archive(shop, home, repo, cca):
    cca("export", cwd=repo)
    shutil.rmtree(home / ".claude")
    assert len(ids(cca("list", "--json", "--source", "claude", cwd=repo))) == 3
    assert "no Codex history" in cca("list", "--source", "codex", cwd=repo, status=1).stderr


def test_changed_settings_apply_at_once(shop, repo, cca):
    cca("export", cwd=repo)
    for section in ("one", "two"):
        (repo / "mkdocs.yml").write_text(f"site_name: x\nplugins:\n  - cca:\n      section: {section}\n")
        for _ in range(2):
            assert json.loads(cca("list", "--json", cwd=repo).stdout)[0]["url"].startswith(section)


def test_a_closed_pipe_ends_quietly(shop, repo):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "cca_site", "list"], cwd=repo, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("by", "count"), [("day", 3), ("week", 2), ("branch", 3), ("model", 1), ("agent", 1), ("person", 1)]
)
def test_stats_add_up_to_the_list(shop, repo, cca, by, count):
    cost = sum(row["cost_usd"] for row in json.loads(cca("list", "--json", cwd=repo).stdout))
    stats = json.loads(cca("stats", "--by", by, "--json", cwd=repo).stdout)
    assert len(stats["groups"]) == count
    assert sum(group["cost_usd"] for group in stats["groups"]) == pytest.approx(cost)
    assert (stats["total"]["sessions"], stats["total"]["cost_usd"]) == (3, pytest.approx(cost))


@pytest.mark.skipif(os.name != "posix", reason="sets the time zone")
def test_stats_split_a_session_at_local_midnight_and_by_branch(home, repo, cca):
    late = Transcript(home, repo, start=datetime(2026, 3, 1, 14, 59, 54, tzinfo=UTC)).prompt("One").reply("Before")
    late.branch = "next"
    late.prompt("Two").reply("After").reply("Later")

    def output(*options):
        done = cca("stats", "--json", *options, cwd=repo, env=os.environ | {"TZ": "JST-9"})
        return {group["name"]: group["tokens"]["output"] for group in json.loads(done.stdout)["groups"]}

    assert output() == {"2026-03-01": 100, "2026-03-02": 200}
    assert output("--by", "agent", "--from", "2026-03-02") == {"claude": 200}
    assert output("--by", "branch") == {"main": 100, "next": 200}
    assert output("--branch", "main") == {"2026-03-01": 100}


@pytest.mark.skipif(os.name != "posix", reason="sets the time zone")
def test_a_filtered_list_shows_the_share_that_stats_counts(home, repo, cca):
    late = Transcript(home, repo, start=datetime(2026, 3, 1, 23, 59, 54, tzinfo=UTC)).prompt("One").reply("Before")
    late.branch = "next"
    late.prompt("Two").reply("After").prompt("Three").reply("Later")

    def run(*arguments):
        return cca(*arguments, cwd=repo, env=os.environ | {"TZ": "UTC"}).stdout

    for options in (["--branch", "next"], ["--from", "2026-03-02"]):
        (row,) = json.loads(run("list", "--json", *options))
        total = json.loads(run("stats", "--json", *options))["total"]
        assert (row["tokens"]["output"], row["share"]["tokens"]["output"]) == (300, 200)
        assert row["share"]["cost_usd"] == total["cost_usd"] < row["cost_usd"]
        assert "† One" in run("list", *options)
    assert json.loads(run("list", "--json", "--branch", "next"))[0]["share"]["human_prompts"] == 2
    assert json.loads(run("list", "--json", "--branch", "main", "--from", "2026-03-02")) == []
    assert "main +1" in run("list")
    by_day = run("list", "--by-day")
    assert by_day.index("Mon 2026-03-02") < by_day.index("earlier") < by_day.index("Sun 2026-03-01")


def test_a_named_file_says_what_its_figures_leave_out(home, repo, cca):
    file = Transcript(home, repo).turn().raw('{"type": "assistant",}\n').path
    assert cca("list", file).stderr == f"cca: {file} is damaged: lines that are not JSON (1)\n"


@pytest.mark.parametrize("count", [1, 1000])
def test_a_closed_pipe_does_not_pass_a_scan(repo, count):
    (repo / "notes.txt").write_text(f"{fake_token()}\n" * count)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "cca_site", "scan", "notes.txt"], cwd=repo, stdout=writing)
    os.close(writing)
    assert done.returncode == 1

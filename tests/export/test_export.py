import json
import shutil
import subprocess

import pytest

from cca_site.support.errors import CcaError
from tests.histories import Transcript, fake_token, tree

PATH = "dev/main/2026-03-01-11-50-02-479c0b78.md"
LOG = "".join(f"line {number}\n" for number in range(2000))


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout


def ids(archive):
    return sorted(summary.id for summary in archive.summaries())


def test_first_run_writes_an_ignored_archive_and_a_config(cca, repo, transcript):
    assert "1 new, 0 updated, 0 unchanged" in cca("export", cwd=repo).stdout
    assert (repo / "sessions" / PATH).is_file()
    assert git(repo, "status", "--short") == "?? mkdocs.yml\n"
    assert "0 new, 0 updated, 1 unchanged" in cca("export", cwd=repo).stdout


def test_with_no_history_it_says_where_it_looked_and_writes_nothing(cca, repo):
    assert "~/.claude" in cca("export", cwd=repo).stdout
    assert [entry.name for entry in repo.iterdir()] == [".git"]
    assert "no Codex history" in cca("export", "--source", "codex", cwd=repo, status=1).stderr


def test_an_existing_config_is_not_edited(repo, transcript, export):
    (repo / "mkdocs.yml").write_text("site_name: Shop\n")
    assert "plugins:\n  - cca" in export().advice
    assert (repo / "mkdocs.yml").read_text() == "site_name: Shop\n"


def test_a_folder_that_holds_something_else_is_not_touched(repo, transcript, export):
    (repo / "sessions").mkdir()
    (repo / "sessions/views.py").write_text("")
    with pytest.raises(CcaError, match="cca export FOLDER"):
        export()
    assert list(tree(repo / "sessions")) == ["views.py"]
    export(archive=repo / "agents")
    assert 'archive: "agents"' in (repo / "mkdocs.yml").read_text()


def test_a_read_only_archive_is_not_written_to(repo, transcript, export):
    (repo / "sessions").mkdir()
    (repo / "sessions/.read-only").touch()
    with pytest.raises(CcaError, match="read-only"):
        export()
    assert list(tree(repo / "sessions")) == [".read-only"]


def test_growth_gives_the_bytes_of_a_fresh_export(tmp_path, transcript, export, archive):
    export()
    transcript.turn("Again.", LOG).spawn("a1")
    transcript.raw('{"type": "user", "mess')
    report = export()
    assert (report.updated, report.problems) == ([PATH], {"unfinished last lines": 1})
    export(archive=tmp_path / "fresh")
    assert tree(archive.root) == tree(tmp_path / "fresh")


def test_scope(home, repo, export, archive):
    git(repo, "worktree", "add", "-q", home / "hotfix")
    for other in (home / "shop-admin", repo / "vendor/lib"):
        git(home, "init", "-q", other)
    folders = {
        "root": repo,
        "gone-subfolder": repo / "web",
        "worktree": home / "hotfix",
        "conductor": home / "conductor/workspaces/shop/lisbon",
        "not-sibling": home / "shop-admin",
        "not-conductor": home / "conductor/workspaces/shop-admin/oslo",
        "not-nested": repo / "vendor/lib",
    }
    for id, folder in folders.items():
        Transcript(home, folder, id).turn()
    export()
    assert ids(archive) == ["conductor", "gone-subfolder", "root", "worktree"]
    git(repo, "worktree", "remove", home / "hotfix")
    Transcript(home, home / "hotfix", "removed-worktree").turn()
    assert len(export().new) == 1


def test_all_projects_needs_no_repository(home, transcript, export):
    with pytest.raises(CcaError, match="--all-projects"):
        export(home)
    assert export(home, all_projects=True).new == [f"shop/{PATH}"]


def test_results_are_redacted_then_cut_and_full_is_never_undone(transcript, export, archive):
    transcript.prompt(f"Use {fake_token()}")
    transcript.tool("Read", {"file_path": "ci.log"}, "x" * 380 + f" {fake_token('b')} " + LOG).reply("Read.")
    assert export().secrets == {"github-token": 2}
    result = archive.load(PATH).events[-2]
    assert "K7x9" not in archive.read(PATH).decode()
    assert result.text.endswith("line 1999\n") and "characters cut" in result.text and result.chars > len(LOG)
    export(full=True)
    transcript.tool("Read", {"file_path": "ci.log"}, LOG)
    export()
    assert archive.read(PATH).count(b"line 1000\n") == 2


def test_new_patterns_reach_sessions_whose_history_is_gone(home, repo, transcript, export, archive):
    transcript.turn("Deploy to ACME-4471.")
    export()
    shutil.rmtree(home / ".claude")
    with (repo / "mkdocs.yml").open("a") as config:
        config.write("      redact: {patterns: {customer: 'ACME-\\d+'}}\n")
    export()
    assert b"Deploy to [REDACTED:customer]." in archive.read(PATH)


@pytest.mark.parametrize("lines", [0, 1, 3])
def test_a_truncated_history_loses_nothing(transcript, export, archive, lines):
    transcript.spawn("a1").path.parent.joinpath("unrelated.txt").touch()
    export()
    before = tree(archive.root)
    transcript.path.write_text("".join(transcript.path.read_text().splitlines(keepends=True)[:lines]))
    shutil.rmtree(transcript.folder / transcript.id)
    export()
    assert tree(archive.root) == before


def test_a_replaced_history_adds_to_the_archive(transcript, export, archive):
    export()
    transcript.path.write_text("")
    transcript.turn("A new start.")
    export()
    session = archive.load(PATH)
    assert [event.text for event in session.events if event.kind == "prompt"] == ["Run the tests.", "A new start."]
    assert [event.api for event in session.events if event.api is not None] == [0, 1, 2, 3]


def test_sessions_with_the_same_start_and_short_id_both_get_a_file(home, repo, transcript, export, archive):
    Transcript(home, repo, transcript.id[:-1] + "2").turn()
    export()
    assert len(ids(archive)) == 2


def test_since_date_and_dry_run(cca, repo, transcript):
    assert "1 older than --since-date" in cca("export", "--since-date", "2 March 2026", cwd=repo).stdout
    before = tree(repo / "sessions")
    assert PATH in cca("export", "--dry-run", cwd=repo).stdout
    assert tree(repo / "sessions") == before
    assert "1 new" in cca("export", "--since-date", "2026-03-01", cwd=repo).stdout


def test_the_sidecar_has_figures_and_no_text(transcript, export, archive):
    export(sidecar=True)
    transcript.turn()
    export()
    text = archive.read(PATH.replace(".md", ".json")).decode()
    sidecar = json.loads(text)
    assert (sidecar["stats"]["humanTurns"], sidecar["stats"]["toolCounts"]["bash"]) == (2, 2)
    assert sum(point["usage"]["out"] for point in sidecar["timeline"] if "usage" in point) == 400
    assert "tests" not in text


def test_one_bad_file_does_not_cost_the_run(home, repo, transcript, export, monkeypatch):
    monkeypatch.setattr("cca_site.support.jsonl.MAX_LINE", 4000)
    huge = Transcript(home, repo, "huge").turn(output=LOG)
    Transcript(home, repo, "empty")
    report = export()
    assert report.new == [PATH]
    assert len(report.failures) == 1 and str(huge.path) in report.failures[0] and "limit" in report.failures[0]


def test_reading_commands_work_before_and_after_an_export(cca, repo, transcript):
    def rows():
        return [
            (row["human_prompts"], row["url"] is None) for row in json.loads(cca("list", "--json", cwd=repo).stdout)
        ]

    transcript.turn(f"Use {fake_token()}")
    assert rows() == [(2, True)]
    assert "Use [REDACTED:github-token]" in cca("view", "479c", "--json", cwd=repo).stdout
    assert not (repo / "sessions").exists()
    cca("export", cwd=repo)
    assert rows() == [(2, False)]
    transcript.turn()
    assert rows() == [(3, False)]
    transcript.path.unlink()
    assert rows() == [(2, False)]


def test_doctor_says_what_was_found_and_skipped(cca, home, repo, transcript):
    transcript.raw("not json\n")
    Transcript(home, repo, "empty").raw("\n").record("system", subtype="turn_duration")
    text = cca("doctor", cwd=repo).stdout
    assert "lines that are not JSON (1)" in text and transcript.path.name in text
    assert "1 with no conversation" in text and "would add 1" in text
    cca("export", cwd=repo)
    text = cca("doctor", cwd=repo).stdout
    assert "lines that are not JSON (1)" in text and transcript.path.name in text
    assert "1 with no conversation" in text and "would add 0 and update 0" in text
    transcript.turn()
    assert "would add 0 and update 1" in cca("doctor", cwd=repo).stdout


def test_a_session_that_was_too_old_comes_with_an_earlier_date(transcript, export):
    ended = int(transcript.clock.timestamp() * 1000)
    for _ in range(2):
        report = export(since=ended + 1)
        assert (report.new, report.skipped.total()) == ([], 1)
    assert export(since=ended).new == [PATH]


def test_a_new_session_takes_no_other_files_place(home, repo, export, archive):
    Transcript(home, repo, "other").turn()
    export()
    archive.write(PATH, b"My notes.")
    Transcript(home, repo).turn()
    (path,) = export().new
    assert path != PATH and archive.read(PATH) == b"My notes."


def test_the_sidecar_counts_a_request_that_only_thought(transcript, export, archive):
    transcript.prompt("And now?").assistant({"type": "thinking", "thinking": "Hm."})
    export(sidecar=True)
    timeline = json.loads(archive.read(PATH.replace(".md", ".json")))["timeline"]
    assert sum(point["usage"]["out"] for point in timeline if "usage" in point) == 300

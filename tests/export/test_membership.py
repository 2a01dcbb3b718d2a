"""Which sessions belong to a project: none of its own is missed, and none of another's is taken."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from cca_site import workspace
from cca_site.export.options import Options
from cca_site.export.projects import finder
from cca_site.export.report import Report, describe
from cca_site.support import dirs, saved
from tests.histories import Transcript
from tests.sources.reading import install

SHOP, BAKERY = "https://example.com/dev/shop.git", "https://example.com/dev/bakery.git"
OLD, NEW = "ses_d2c7ce1b8ffeJjFeD94T3BRvt9", "ses_d2c7c959fffeFxKRieFfF1Nfqy"  # in OpenCode's fixture


def git(folder, *arguments):
    return subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def start(folder, remote=None):
    """A new repository, whose first commit no other has."""
    git(folder.parent, "init", "-q", folder)
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {os.urandom(4).hex()}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def look(folder, **options):
    report = Report(folder)
    return sorted(id for _, id in finder.find(Options(**options), workspace.find(folder), report)), report


def found(folder, **options):
    return look(folder, **options)[0]


def claim(repo, *paths):
    (repo / "mkdocs.yml").write_text(f"plugins:\n  - cca:\n      paths: {json.dumps(list(map(str, paths)))}\n")


def backdate(transcript):
    os.utime(transcript.path, (time.time() - 60,) * 2)


def rollout(home, id, cwd, *later, folder=".codex/sessions", **facts):
    lines = [{"type": "session_meta", "payload": {"id": id, "cwd": str(cwd), "git": facts}}]
    lines += [{"type": "turn_context", "payload": {"cwd": str(turn)}} for turn in later]
    (home / folder).mkdir(parents=True, exist_ok=True)
    (home / folder / f"rollout-{id}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def test_a_removed_worktree_is_known_from_an_earlier_look(home, repo):
    git(repo, "worktree", "add", "-q", home / "hotfix")
    assert found(repo) == []
    Transcript(home, home / "hotfix/web", "late").turn()
    git(repo, "worktree", "remove", home / "hotfix")
    assert found(repo) == ["late"]


def test_a_removed_worktree_whose_folder_has_another_use_is_given_up(home, repo):
    git(repo, "worktree", "add", "-q", home / "scratch")
    Transcript(home, home / "scratch", "work").turn()
    assert found(repo) == ["work"]
    git(repo, "worktree", "remove", home / "scratch")
    (home / "scratch").mkdir()
    Transcript(home, home / "scratch", "diary").turn()
    assert found(repo) == ["work"]


def test_worktrees_that_release_0_1_saw_are_taken_over(home, repo):
    saved.save(dirs.data_dir("ledgers") / dirs.name_for(repo / "sessions"), {"folders": [(home / "old").as_posix()]})
    Transcript(home, home / "old", "old").turn()
    assert found(repo) == ["old"]


def test_worktrees_in_their_usual_places_need_no_earlier_look(home, repo):
    Transcript(home, home / "shop.worktrees/fix/tax", "beside").turn()
    Transcript(home, repo / ".worktrees/tax", "inside").turn()
    Transcript(home, home / "shop-admin.worktrees/tax", "not-ours").turn()
    assert found(repo) == ["beside", "inside"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (SHOP, ["a"]),
        ("git@example.com:Dev/shop", ["a"]),
        ("ssh://git@example.com:22/dev/shop.git/", ["a"]),
        (BAKERY, []),
    ],
)
def test_a_gone_folder_is_placed_by_its_remote(home, repo, url, expected):
    git(repo, "remote", "add", "origin", SHOP)
    rollout(home, "a", home / "gone/shop", repository_url=url)
    assert found(repo) == expected


def test_a_shared_commit_counts_unless_the_remotes_differ(home, repo):
    git(repo, "remote", "add", "origin", SHOP)
    head = git(repo, "rev-parse", "HEAD")
    rollout(home, "no-remote", home / "gone", commit_hash=head)
    rollout(home, "same-template", home / "gone", commit_hash=head, repository_url=BAKERY)
    rollout(home, "in-another", start(home / "bakery") / ".worktrees/gone", commit_hash=head)
    rollout(home, "other-commit", home / "gone", commit_hash="1" * 40)
    assert found(repo) == ["no-remote"]


def test_a_clone_without_a_remote_contradicts_none(home, repo):
    rollout(home, "a", repo / ".worktrees/gone", repository_url=SHOP, commit_hash="1" * 40)
    assert found(repo) == ["a"]


def test_another_remote_in_our_folder_counts_only_with_our_commit(home, repo):
    git(repo, "remote", "add", "origin", SHOP)
    rollout(home, "before-the-rename", repo, repository_url=BAKERY, commit_hash=git(repo, "rev-parse", "HEAD"))
    rollout(home, "earlier-tenant", repo, repository_url=BAKERY, commit_hash="1" * 40)
    assert found(repo) == ["before-the-rename"]


def test_a_gone_folder_is_placed_by_a_commit_that_the_session_made(home, repo):
    git(repo, "commit", "-q", "--allow-empty", "-m", "Add the tax")
    short = git(repo, "rev-parse", "--short=7", "HEAD")
    for id, subject in {"ours": "Add the tax", "same-digits": "Bake the bread"}.items():
        Transcript(home, home / id, id).prompt("Go").tool("Bash", {"command": "git commit"}, f"[tax {short}] {subject}")
    Transcript(home, home / "ours/web", "made-no-commit").turn()
    for ids, report in (look(repo), look(repo)):
        assert (ids, report.lookalikes) == (["ours"], {(home / "ours").as_posix(): 1})


def test_a_gone_folder_named_after_the_clone_and_its_own_branch_was_a_worktree(home, repo):
    for branch in ("fix/tax", "admin"):
        git(repo, "branch", branch)
    ours = ["shop-tax", "shop.fix-tax/web", "shop-worktrees/fix/tax", "trees/shop/tax"]
    others = {"shop-admin": "main", "shop-admin-tax": "fix/tax", "shop-vat": "vat", "shop-main": "main"}
    for number, (folder, branch) in enumerate((dict.fromkeys(ours, "fix/tax") | others).items()):
        Transcript(home, home / folder, f"s{number}", branch).turn()
    assert found(repo) == ["s0", "s1", "s2", "s3"]


def test_other_clones_are_the_same_project_and_a_template_is_not(home, repo):
    git(repo, "remote", "add", "origin", SHOP)
    for name, remote in {"second": "git@example.com:dev/shop.git", "local": repo, "from-template": BAKERY}.items():
        git(home, "clone", "-q", repo, name)
        git(home / name, "remote", "set-url", "origin", remote)
        Transcript(home, home / name, name).turn()
    assert found(repo) == ["local", "second"]
    assert workspace.find(home / "second").key == workspace.find(repo).key != workspace.find(home / "from-template").key


def test_a_clone_made_again_elsewhere_has_the_sessions_of_the_first(home):
    first = start(home / "first", SHOP)
    assert found(first) == []
    Transcript(home, first, "a").turn()
    shutil.rmtree(first)
    assert found(start(home / "again", SHOP)) == ["a"]


def test_a_remote_added_later_is_known_to_the_next_clone(home):
    first = start(home / "first")
    key = workspace.find(first).key
    git(first, "remote", "add", "origin", SHOP)
    found(first)
    assert workspace.find(start(home / "again", SHOP)).key == key


def test_a_repository_at_an_old_path_gets_none_of_the_old_sessions(home, repo):
    Transcript(home, repo, "seen").turn()
    assert found(repo) == ["seen"]
    backdate(Transcript(home, repo, "unseen").turn())
    backdate(Transcript(home, repo / ".worktrees/a", "unseen-worktree").turn())
    backdate(Transcript(home, home / "shop.worktrees/a", "beside").turn())
    moved = repo.rename(home / "moved")
    start(repo)
    Transcript(home, repo, "new").turn()
    assert found(moved) == ["seen", "unseen", "unseen-worktree"]
    ids, report = look(repo)
    assert (ids, report.skipped, report.lookalikes) == (["new"], {finder.EARLIER: 4}, {})


def in_database(home, cwd, first_commits):
    """OpenCode's sessions in one folder, each with the first commit of its repository."""
    install("opencode", home)
    with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db")) as database, database:
        database.execute("DELETE FROM session WHERE id NOT IN (?, ?)", tuple(first_commits))
        for id, commit in first_commits.items():
            database.execute("UPDATE session SET directory = ?, project_id = ? WHERE id = ?", (str(cwd), commit, id))


def test_sessions_in_a_database_stay_with_the_repository_that_has_their_first_commit(home, repo):
    assert found(repo) == []
    moved = repo.rename(home / "moved")
    in_database(home, start(repo), {OLD: git(moved, "rev-parse", "HEAD"), NEW: git(repo, "rev-parse", "HEAD")})
    ids, report = look(repo)
    assert (ids, report.skipped) == ([NEW], {finder.EARLIER: 1})
    assert found(moved) == [OLD]


def test_a_first_commit_takes_no_session_from_a_fork_at_the_old_path(home, repo):
    git(repo, "remote", "add", "origin", SHOP)
    assert found(repo) == []
    moved = repo.rename(home / "moved")
    git(home, "clone", "-q", moved, repo)
    git(repo, "remote", "set-url", "origin", BAKERY)
    in_database(home, repo, dict.fromkeys((OLD, NEW), git(repo, "rev-parse", "HEAD")))
    assert found(moved) == []


def test_a_session_counts_where_a_prompt_was_typed_not_where_a_command_went(home, repo):
    (home / "notes").mkdir()
    moved, visitor = (Transcript(home, home / "notes", id).turn() for id in ("moved", "visitor"))
    moved.cwd = visitor.cwd = str(repo)
    moved.turn()
    visitor.tool("Bash", {"command": "cd ../shop && ls"}, "cart.py").reply("One file.")
    rollout(home, "resumed", home / "notes", home / "notes", repo)
    assert found(repo) == ["moved", "resumed"]


def test_a_session_that_moved_in_has_its_edits_counted_and_resumes_here(cca, home, repo):
    session = Transcript(home, home / "old-name").turn()
    session.cwd, file = str(repo), str(repo / "tax.py")
    session.prompt("Add it").tool("Write", {"file_path": file, "content": "RATE = 20\n"}, "Created", type="create")
    for _ in range(2):
        cca("export", "--force", cwd=repo)
        assert [row["lines_added"] for row in json.loads(cca("list", "--json", cwd=repo).stdout)] == [1]
    assert f"cd {repo} &&" in cca("resume", "--last", "--print", cwd=repo).stdout


def test_a_session_of_another_repository_joins_only_if_it_was_moved_and_not_seen_there(home, repo):
    other = start(home / "bakery")
    seen = Transcript(home, other, "seen").turn()
    assert found(other) == ["seen"]
    unseen, stayed = (Transcript(home, other, id).turn() for id in ("unseen", "stayed"))
    ours = Transcript(home, repo, "ours").turn()
    for session in (seen, unseen, stayed):
        session.cwd = str(repo)
        session.turn()
    for session in (seen, unseen):
        session.path.rename(ours.folder / session.path.name)
    assert found(repo) == ["ours", "unseen"]


def test_a_repository_in_the_home_folder_takes_nothing_from_a_clone_under_it(home, repo):
    start(home)
    Transcript(home, home / "shop.worktrees/tax", "beside").turn()
    Transcript(home, home / "shop-unknown", "unknown").turn()
    found(home)
    ids, report = look(repo)
    assert (ids, report.lookalikes.total()) == (["beside"], 1)


def test_a_submodule_shares_its_sessions_with_the_repository_around_it(home, repo):
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", start(home / "lib"), "lib")
    Transcript(home, repo / "lib", "a").turn()
    assert found(repo) == found(repo / "lib") == found(repo) == ["a"]


def test_a_history_folder_linked_after_a_rename_is_read_once(home, repo):
    old = Transcript(home, home / "old-name", "a").turn()
    new = Transcript(home, repo, "unused")
    shutil.rmtree(new.folder)
    new.folder.symlink_to(old.folder)
    ((candidate,),) = finder.find(Options(), workspace.find(repo), Report(repo)).values()
    assert len(candidate.extra.transcripts) == 1


def test_linked_folders_of_rollouts_are_followed_but_not_in_circles(home, repo):
    rollout(home, "a", repo, folder="disk/2026")
    (home / ".codex/sessions").mkdir(parents=True)
    (home / ".codex/sessions/2026").symlink_to(home / "disk/2026")
    (home / "disk/2026/loop").symlink_to(home / ".codex/sessions")
    assert found(repo) == ["a"]


@pytest.mark.parametrize("colocated", [True, False])
def test_jujutsu_workspaces(home, repo, colocated):
    store = repo / ".jj/repo/store"
    store.mkdir(parents=True)
    (store / "git_target").write_text("../../../.git" if colocated else "git")
    if not colocated:
        (repo / ".git").rename(store / "git")
    (home / "second/.jj").mkdir(parents=True)
    (home / "second/.jj/repo").write_text("../../shop/.jj/repo")
    Transcript(home, repo, "first").turn()
    Transcript(home, home / "second", "second").turn()
    assert found(repo) == found(home / "second") == ["first", "second"]
    assert workspace.find(home / "second").project.name == "shop"


def test_paths_claims_folders_but_no_repository_below_them(home, repo):
    folders = {
        "box": "/workspaces/shop/web",
        "drive": r"c:\Code\shop",
        "near": home / "trees/a",
        "no": "/workspaces/shop2",
    }
    (home / "trees").mkdir()
    for id, folder in (folders | {"below": start(home / "trees/bakery")}).items():
        Transcript(home, folder, id).turn()
    assert found(repo) == []
    claim(repo, "/workspaces/shop/", "C:/code/shop", "../trees")
    assert found(repo) == ["box", "drive", "near"]


def test_the_report_names_lookalikes_and_what_it_names_can_be_claimed(home, repo):
    for id, folder in {"a": "/work/shop-tax/web", "b": "/work/shopping", "c": start(home / "shop-admin")}.items():
        Transcript(home, folder, id).turn()
    ids, report = look(repo)
    assert (ids, report.lookalikes) == ([], {"/work/shop-tax": 1})
    assert "`paths:`" in describe(report) and "/work/shop-tax (1 session)" in describe(report)
    claim(repo, *report.lookalikes)
    assert found(repo) == ["a"]


def test_a_cowork_task_belongs_to_the_folder_that_it_was_given(home, repo):
    account = home / "tasks/org/account"
    for id, given in {"ours": repo, "other": home / "receipts"}.items():
        Transcript(account / f"local_{id}", "/sessions/calm-otter", id).turn()
        (account / f"local_{id}.json").write_text(json.dumps({"userSelectedFolders": [str(given)]}))
    assert found(repo, roots={"claude": [home / "tasks"]}) == ["ours"]


def test_every_named_history_is_read_and_must_exist(cca, home, repo):
    for name in ("work", "own"):
        Transcript(home / name, repo, name).turn()
    both = ["--claude-dir", home / "work", "--claude-dir", home / "own"]
    assert "2 new" in cca("export", *both, cwd=repo).stdout
    assert "typo" in cca("export", *both, "--claude-dir", home / "typo", cwd=repo, status=1).stderr


def test_what_list_showed_export_exports_and_the_log_says_why(cca, home, repo):
    git(repo, "worktree", "add", "-q", home / "hotfix")
    Transcript(home, home / "hotfix", "ours").turn()
    Transcript(home, start(home / "bakery"), "theirs").turn()
    assert len(json.loads(cca("list", "--json", cwd=repo).stdout)) == 1
    git(repo, "worktree", "remove", home / "hotfix")
    done = cca("export", "-v", cwd=repo)
    assert "1 new" in done.stdout
    assert "found claude ours: it was seen in this project before" in done.stderr
    assert "skipped claude theirs: it ran in another repository" in done.stderr


def test_doctor_names_lookalikes_and_what_is_kept(cca, home, repo, transcript):
    Transcript(home, "/work/shop-tax", "a").turn()
    cca("search", "tests", cwd=repo)
    text = cca("doctor", cwd=repo).stdout
    assert "/work/shop-tax (1 session)" in text and f"(key {workspace.find(repo).key})" in text
    assert "cca-project" in text and "This project's cache: search" in text and "Data: projects" in text


def test_a_read_only_clone_still_has_its_sessions(home, repo, transcript, unprivileged):
    (repo / ".git").chmod(0o555)
    command = [*unprivileged, sys.executable, "-m", "cca_site", "list", "--json"]
    listed = subprocess.run(command, cwd=repo, capture_output=True, check=True).stdout
    assert [row["id"] for row in json.loads(listed)] == [transcript.id]
    assert not (repo / ".git/cca-project").exists()


def test_first_runs_at_once_agree_on_the_key(repo):
    command = [sys.executable, "-c", "from cca_site import workspace; print(workspace.find().key)"]
    running = [subprocess.Popen(command, cwd=repo, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert {one.communicate()[0].strip() for one in running} == {workspace.find(repo).key}

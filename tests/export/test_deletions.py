"""What a person removed stays out of every copy, and what git removed is not forgotten."""

import shutil

import pytest

from cca_site.archive.store import Archive
from cca_site.support.errors import CcaError
from tests.export.test_export import PATH, git, ids
from tests.export.test_keeping import SECRET, edit, holds
from tests.histories import Transcript, tree


def commit_archive(repo):
    (repo / "sessions/.gitignore").unlink(missing_ok=True)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Add sessions")


@pytest.mark.parametrize("removal", ["edit", "forget", "forget the subagent", "forget the subagent, too late"])
def test_an_export_clears_what_was_removed_from_the_caches(cca, home, repo, export, archive, removal):
    transcript = Transcript(home, repo).turn("Hello." if "subagent" in removal else SECRET)
    transcript.spawn("a1").reply(SECRET)
    cca("search", "vault", "--deep", cwd=repo)
    export()
    cca("build", cwd=repo)
    assert holds(home / ".cache", SECRET)
    if "late" in removal:
        shutil.rmtree(home / ".claude")
    (agent,) = archive.subagent_files(PATH)
    if removal == "edit":
        edit(archive, SECRET)
        edit(archive, SECRET, path=agent)
    else:
        cca("forget", "479c" if removal == "forget" else "479c/a1", cwd=repo)
    export()
    for folder in (home / ".cache", home / ".local", archive.root):
        assert not holds(folder, "vault")


def test_a_new_pattern_is_counted_and_reaches_the_caches(cca, home, repo, export):
    transcript = Transcript(home, repo).turn(SECRET)
    cca("list", cwd=repo)
    export()
    transcript.path.unlink()
    (repo / "mkdocs.yml").write_text("plugins:\n- cca:\n    redact:\n      patterns:\n        vault: 'is \\d+'\n")
    assert export().secrets == {"vault": 1}
    assert not holds(home / ".cache", SECRET)


@pytest.mark.parametrize("history", ["there", "gone"])
def test_edits_made_in_two_worktrees_both_hold(home, repo, transcript, export, archive, history):
    transcript.turn(SECRET, reply="The door code is 9902.")
    git(repo, "worktree", "add", "-q", home / "hotfix")
    other = Archive(home / "hotfix/sessions")
    export(), export(home / "hotfix")
    if history == "gone":
        transcript.path.unlink()
    edit(archive, SECRET)
    edit(other, "code is 9902")
    export(), export(home / "hotfix"), export()
    for folder in (archive.root, other.root, home / ".local"):
        assert not holds(folder, SECRET) and not holds(folder, "code is 9902")


def test_a_new_worktree_with_an_older_committed_file_undoes_no_edit(home, repo, transcript, export, archive):
    transcript.turn(SECRET)
    export()
    commit_archive(repo)
    edit(archive, SECRET)
    export()
    git(repo, "worktree", "add", "-q", home / "hotfix")
    export(home / "hotfix"), export()
    assert not holds(archive.root, SECRET) and not holds(home / "hotfix/sessions", SECRET)


def test_another_worktrees_export_is_no_hand_edit(home, repo, transcript, export, archive):
    export()
    git(repo, "worktree", "add", "-q", home / "hotfix")
    transcript.raw(f'{{"type": "custom-title", "customTitle": "Coupons", "sessionId": "{transcript.id}"}}\n').turn()
    export(home / "hotfix"), export()
    assert [(row.title, row.edited) for row in archive.index()] == [("Coupons", False)]


@pytest.mark.parametrize("command", [("clean", "-fdxq"), ("clean", "-fdq"), ("stash", "-uq")])
def test_git_removing_uncommitted_files_forgets_nothing(cca, home, repo, transcript, export, archive, command):
    export()
    commit_archive(repo)
    second = Transcript(home, repo, "second").turn()
    export()
    second.path.unlink()
    git(repo, *command)
    assert export().aside == ([] if "-fdxq" in command else ["second"])
    if command[0] == "stash":
        git(repo, "stash", "pop", "-q")
    elif command[1] == "-fdq":
        cca("forget", "--undo", "second", cwd=repo)
    export()
    assert ids(archive) == [transcript.id, "second"]


@pytest.mark.parametrize("folder", ["sessions", "../shop/kept"])
@pytest.mark.parametrize("command", ["clean", "reset", "drop the commit"])
def test_what_git_sweeps_away_can_be_had_back(cca, home, repo, transcript, folder, command):
    """The default archive gets it from its safety copy, and any other from the histories."""
    (repo / "mkdocs.yml").write_text("plugins:\n- cca\n")
    archive, unwanted = Archive(repo / folder), Transcript(home, repo, "unwanted").turn(SECRET)
    cca("export", folder, cwd=repo)
    (archive.root / ".gitignore").unlink()
    git(repo, "add", "-A", "--", ".", ":!*unwanted*")
    git(repo, "commit", "-qm", "Add sessions")
    transcript.spawn("a1")
    Transcript(home, repo, "second").turn().spawn("a2")
    cca("export", folder, cwd=repo)
    cca("forget", unwanted.id, "--archive", folder, cwd=repo)
    before = tree(archive.root / "dev")
    if command == "clean":
        git(repo, "clean", "-fdq")
        if folder == "sessions":
            shutil.rmtree(home / ".claude")
    else:
        git(repo, "add", "-A")
        if command == "drop the commit":
            git(repo, "commit", "-qm", "Add more")
        git(repo, "reset", "-q", "--hard", "HEAD" if command == "reset" else "HEAD~")
    assert f"Set aside: {transcript.id}/a1, second:" in cca("export", folder, cwd=repo).stdout
    for id in (transcript.id, "second"):
        cca("forget", "--undo", id, "--archive", folder, cwd=repo)
    cca("export", folder, cwd=repo)
    assert tree(archive.root / "dev") == before


@pytest.mark.parametrize("how", ["committed", "removed in a commit", "ignored by the repository"])
def test_a_deleted_file_is_set_aside_however_git_knows_it(home, repo, transcript, export, archive, how):
    Transcript(home, repo, "second").turn().spawn("a1")
    export()
    if how == "ignored by the repository":
        (repo / ".gitignore").write_text("sessions/\n")
    commit_archive(repo)
    (archive.root / PATH).unlink()
    next(archive.root.rglob("agent-a1.md")).unlink()
    if how == "removed in a commit":
        git(repo, "commit", "-qam", "Remove a session")
    assert export().set_aside == [transcript.id, "second/a1"]
    assert export(force=True).aside == [transcript.id, "second/a1"]
    assert ids(archive) == ["second"] and not list(archive.root.rglob("agent-*")) and not archive.forgotten()


def test_a_folder_of_dated_notes_is_no_archive(repo, transcript, export):
    (repo / "sessions").mkdir()
    (repo / "sessions/2026-03-01-retrospective.md").write_text("# What went well\n")
    with pytest.raises(CcaError, match="already holds something else"):
        export()
    assert list(tree(repo / "sessions")) == ["2026-03-01-retrospective.md"]


@pytest.mark.parametrize("link", [".cca", ".cca/lock"])
def test_nothing_is_made_through_a_link_among_the_archives_own_files(tmp_path, repo, transcript, export, link):
    (repo / "sessions" / link).parent.mkdir(parents=True)
    (repo / "sessions" / link).symlink_to(tmp_path if link == ".cca" else tmp_path / "made")
    with pytest.raises(CcaError, match="is a link"):
        export()
    assert list(tmp_path.iterdir()) == []


def test_reading_needs_no_cache_or_data_folder(cca, home, repo, transcript):
    (home / ".cache").touch()
    cca("export", cwd=repo)
    shutil.rmtree(home / ".local")
    (home / ".local").touch()
    transcript.turn("Pay by voucher.")
    assert "Run the tests" in cca("list", "--archive", "sessions", cwd=repo).stdout
    assert "voucher" in cca("search", "voucher", cwd=repo).stdout


@pytest.mark.parametrize("removal", ["forget", "edit"])
@pytest.mark.parametrize("command", ["checkout", "stash"])
def test_a_checkout_brings_back_nothing_that_was_removed(
    cca, home, repo, transcript, export, archive, command, removal
):
    export()
    commit_archive(repo)
    git(repo, "checkout", "-qb", "feature")
    Transcript(home, repo, "second").turn(SECRET)
    (path,) = export().new
    cca("forget", "second", cwd=repo) if removal == "forget" else edit(archive, SECRET, "gone", path)
    export()
    if command == "checkout":
        commit_archive(repo)
    git(repo, *(("checkout", "-q", "main") if command == "checkout" else ("stash", "-uq")))
    export(), export()
    assert not holds(archive.root, SECRET) and not holds(home / ".local", SECRET)


def test_a_checkout_of_a_file_that_was_added_by_force_forgets_nothing(home, repo, transcript, export, archive):
    Transcript(home, repo, "second").turn()
    export()
    git(repo, "checkout", "-qb", "feature")
    git(repo, "add", "-f", archive.root / PATH)
    git(repo, "commit", "-qm", "Add a session")
    git(repo, "checkout", "-q", "main")
    assert export().aside == [transcript.id]
    git(repo, "checkout", "-q", "feature")
    assert export().aside == []
    assert ids(archive) == [transcript.id, "second"]


def test_an_undo_holds_in_every_worktree(cca, home, repo, transcript, export, archive):
    Transcript(home, repo, "second").turn()
    git(repo, "worktree", "add", "-q", home / "hotfix")
    cca("forget", transcript.id, cwd=repo)
    export(), export(home / "hotfix")
    cca("forget", "--undo", transcript.id, cwd=repo)
    export(), export(home / "hotfix"), export()
    assert ids(archive) == ids(Archive(home / "hotfix/sessions")) == [transcript.id, "second"]


@pytest.mark.parametrize("name", ["s-1", "s1"])
def test_an_undo_takes_the_id_that_forget_took(cca, home, repo, export, archive, name):
    """The whole id, though it starts another, or the short one."""
    for id in ("s-1", "s-10"):
        Transcript(home, repo, id).turn()
    path = min(export().new, key=len)
    cca("forget", "s-10", cwd=repo), cca("forget", name, cwd=repo)
    cca("forget", "--undo", name, cwd=repo)
    assert export().new == [path]


def test_nothing_is_restored_through_a_link(tmp_path, home, repo, transcript, export, archive):
    export()
    shutil.rmtree(archive.root / "dev")
    (archive.root / "dev").symlink_to(tmp_path)
    (archive.root / ".cca/lock").unlink()
    with pytest.raises(CcaError, match="is a link"):
        export()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("history", ["there", "gone"])
def test_git_putting_an_older_file_back_undoes_no_edit(home, repo, transcript, export, archive, history):
    transcript.turn(SECRET)
    export()
    commit_archive(repo)
    edit(archive, SECRET, "gone")
    export()
    if history == "gone":
        shutil.rmtree(home / ".claude")
    git(repo, "reset", "-q", "--hard")
    export()
    assert not holds(archive.root, SECRET) and not holds(home / ".local", SECRET)


def test_a_second_edit_may_add_text_once_the_history_is_gone(transcript, export, archive):
    export()
    transcript.path.unlink()
    for old, new in (("They pass.", "Done."), ("Done.", "Done, and all of them pass.")):
        edit(archive, old, new)
        export()
    assert holds(archive.root, "Done, and all of them pass.")


def test_a_forgotten_subagents_file_that_is_put_back_goes_again(cca, home, repo, transcript, export, archive):
    transcript.spawn("a1").reply(SECRET)
    export()
    (file,) = archive.subagent_files(PATH)
    data = archive.read(file)
    assert "which has a1" in cca("forget", "479c/b", cwd=repo, status=1).stderr
    cca("forget", "479c/a1", cwd=repo)
    archive.write(file, data)
    export()
    assert not holds(archive.root, SECRET) and not holds(home / ".local", SECRET)


def test_an_edit_outlives_a_damaged_safety_copy(home, repo, transcript, export, archive):
    transcript.turn(SECRET)
    export()
    (saved,) = (home / ".local").rglob(PATH)
    saved.write_bytes(saved.read_bytes()[:-200])
    edit(archive, SECRET, "gone")
    transcript.turn("Later.")
    assert export().failures == []
    assert holds(archive.root, "Later.") and not holds(archive.root, SECRET)
    assert saved.read_bytes() == archive.read(PATH)

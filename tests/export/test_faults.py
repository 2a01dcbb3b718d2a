"""After any fault nothing is lost, and the next run equals a clean one."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys

import pytest

from cca_site.archive import store
from cca_site.archive.store import Archive
from tests.export.test_export import LOG, git, ids
from tests.histories import Transcript, tree


class Killed(BaseException):
    pass


@pytest.fixture
def transcripts(home, repo):
    made = [Transcript(home, repo, f"{number}abc").turn(output=LOG) for number in range(3)]
    made[0].spawn("a1")
    return made


@pytest.fixture
def clean(tmp_path, export):
    def make():
        shutil.rmtree(tmp_path / "clean", ignore_errors=True)
        export(archive=tmp_path / "clean")
        return tree(tmp_path / "clean")

    return make


def fail_at(monkeypatch, step, error):
    """Makes the file system fail for good from the step-th change to it, so that no clean-up can run either."""
    steps = itertools.count()

    def failing(real):
        def call(*arguments, **options):
            if next(steps) >= step:
                raise error
            return real(*arguments, **options)

        return call

    for name in ("replace", "link", "unlink", "mkdir"):
        monkeypatch.setattr(os, name, failing(getattr(os, name)))


@pytest.mark.parametrize("before", ["nothing", "an export", "a wipe"])
def test_a_kill_at_every_step(home, repo, transcripts, export, archive, clean, monkeypatch, before):
    for step in itertools.count():
        for folder in (archive.root, home / ".local"):
            shutil.rmtree(folder, ignore_errors=True)
        if before != "nothing":
            export()
            transcripts[0].reply(f"Step {step}.")
        if before == "a wipe":
            shutil.rmtree(archive.root)
        with monkeypatch.context() as patch:
            fail_at(patch, step, Killed())
            try:
                export()
                break
            except Killed:
                pass
        if before == "an export":
            assert len(ids(archive)) == 3 and not archive.errors
        export()
        assert tree(archive.root) == clean(), step
    assert step > 3


def test_a_full_disk_names_the_file_and_keeps_the_earlier_export(transcripts, export, archive, clean, monkeypatch):
    export()
    before = tree(archive.root)
    transcripts[1].turn()

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space left.*1abc\.md"):
        patch.setattr(os, "fsync", no_space)
        export()
    assert tree(archive.root) == before
    export()
    assert tree(archive.root) == clean()


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_exports_at_once_in_worker_processes(repo, transcripts, archive, clean, monkeypatch, method):
    monkeypatch.setenv("CCA_START_METHOD", method)
    monkeypatch.setenv("CCA_JOBS", "2")
    command = [sys.executable, "-m", "cca_site", "export"]
    runs = [subprocess.Popen(command, cwd=repo, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    reports = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert sum("3 new" in report for report in reports) == 1
    monkeypatch.delenv("CCA_START_METHOD")
    assert tree(archive.root) == clean()


def test_damaged_state_and_caches(cca, home, repo, transcripts, export, archive, clean):
    export()
    listed = cca("list", "--json", cwd=repo).stdout
    for folder in (home / ".cache", home / ".local/share/cca/ledgers"):
        for file in filter(os.path.isfile, folder.rglob("*")):
            file.write_bytes(file.read_bytes()[:-9] + b"\xff" * 9)
    assert cca("list", "--json", cwd=repo).stdout == listed
    transcripts[0].turn()
    assert len(export().updated) == 1
    assert tree(archive.root) == clean()


def test_a_moved_repository_keeps_its_archive_and_gains_a_safety_copy(home, repo, transcripts, export):
    export()
    moved = repo.rename(home / "store")
    Transcript(home, moved, "later").turn()
    assert len(export(moved).new) == 1
    git(moved, "clean", "-fdxq")
    export(moved)
    assert len(ids(Archive(moved / "sessions"))) == 4


def test_a_moved_repository_keeps_its_histories_and_leaves_no_copy_behind(cca, home, repo, transcripts, export):
    export()
    transcripts[1].turn("Said before the move.")
    moved = repo.rename(home / "store")
    assert len(export(moved).updated) == 1
    cca("forget", "2abc", cwd=moved)
    assert not list((home / ".local").rglob("*2abc.md"))


def test_a_copied_repository_takes_nothing_from_the_original(home, repo, transcripts, export, archive):
    export()
    export(shutil.copytree(repo, home / "copy"))
    shutil.rmtree(home / ".claude")
    shutil.rmtree(archive.root)
    assert export().restored == 3


def test_a_history_that_grows_while_it_is_read(transcripts, export, archive, clean, monkeypatch):
    from cca_site.sources import claude

    def read_then_grow(candidate, read=claude.read):
        session = read(candidate)
        transcripts[1].reply("Late.")
        return session

    with monkeypatch.context() as patch:
        patch.setattr(claude, "read", read_then_grow)
        export()
    export()
    assert tree(archive.root) == clean()


def test_without_hard_links_the_safety_copy_is_a_copy(home, repo, transcripts, export, archive, monkeypatch):
    def no_links(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", no_links)
    export()
    before = tree(archive.root)
    shutil.rmtree(home / ".claude")
    shutil.rmtree(archive.root)
    export()
    assert tree(archive.root) == before


def test_a_lock_that_cannot_be_taken_is_named(cca, repo, transcripts, archive):
    (archive.root / ".cca/lock").mkdir(parents=True)
    assert cca("export", cwd=repo, status=1).stderr.startswith(f"cca: {archive.root / '.cca' / 'lock'}: ")


def test_a_session_that_fails_shows_in_the_exit_status(cca, home, repo, transcript, archive):
    other = Transcript(home, repo, "other").turn().raw("not JSON\n")
    assert cca("export", cwd=repo).stderr == ""
    (file,) = archive.root.rglob("*479c0b78.md")
    file.write_text(file.read_text("utf-8").partition("<!-- cca:data")[0], "utf-8")
    other.turn("Go on.")
    done = cca("export", cwd=repo, status=1)
    assert "1 updated" in done.stdout and file.name in done.stdout and "1 failure" in done.stderr


def test_an_emptied_history_is_called_so(cca, home, repo, transcript):
    Transcript(home, repo, "other").turn()
    cca("export", cwd=repo)
    transcript.path.write_bytes(b"")
    assert "Skipped:   1 with no conversation\n" in cca("export", cwd=repo).stdout


@pytest.mark.parametrize("folder", ["shop/sessions/dev/main", ".local/share/cca/ledgers"])
def test_a_read_only_folder_is_named(home, repo, transcripts, export, archive, clean, unprivileged, folder):
    export()
    transcripts[1].turn()
    (home / folder).chmod(0o555)
    done = subprocess.run(
        [*unprivileged, sys.executable, "-m", "cca_site", "export"], cwd=repo, capture_output=True, text=True
    )
    (home / folder).chmod(0o755)
    assert done.returncode == 1 and str(home / folder) in done.stderr and "Permission denied" in done.stderr
    export()
    assert tree(archive.root) == clean()


def test_an_exported_archive_can_be_listed_on_a_full_disk(repo, transcripts, export):
    resource = pytest.importorskip("resource")
    export()
    command, limit = [sys.executable, "-m", "cca_site", "list", "--json"], (resource.RLIMIT_FSIZE, (0, 0))
    listed = subprocess.run(
        command, cwd=repo, capture_output=True, check=True, preexec_fn=lambda: resource.setrlimit(*limit)
    )
    assert len(json.loads(listed.stdout)) == 3


def test_an_edit_that_is_saved_while_its_session_is_merged_stays(transcript, export, archive, monkeypatch):
    transcript.turn("Use the alpha key.")
    (file,) = (archive.root / path for path in export().new)
    transcript.turn("Go on.")
    render = store.render

    def save_meanwhile(*arguments):
        file.write_bytes(file.read_bytes().replace(b"alpha ", b""))
        return render(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(store, "render", save_meanwhile)
        (failure,) = export().failures
    assert "changed while it was being read" in failure
    assert not export().failures
    assert b"Go on." in file.read_bytes()
    assert b"alpha" not in file.read_bytes()


def test_a_file_that_is_saved_again_during_an_export_keeps_both_edits(transcript, export, archive, monkeypatch):
    transcript.turn("Use the alpha and beta keys.")
    (file,) = (archive.root / path for path in export().new)
    file.write_bytes(file.read_bytes().replace(b"alpha ", b""))
    pieces = Archive.pieces

    def save_meanwhile(self, path):
        file.write_bytes(file.read_bytes().replace(b"beta ", b""))
        return pieces(self, path)

    with monkeypatch.context() as patch:
        patch.setattr(Archive, "pieces", save_meanwhile)
        (failure,) = export().failures
    assert "changed while it was being read" in failure
    transcript.turn()
    assert not export().failures
    assert b"Use the and keys." in file.read_bytes()

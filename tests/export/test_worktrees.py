import subprocess

import pytest

from cca_site.analysis.actions.activity import changed_files
from cca_site.export import prepare
from cca_site.model import Edit, Event, Session
from cca_site.model.facts.checkouts import Checkout
from cca_site.support import memo
from tests.histories import Transcript


def git(repo, *words):
    subprocess.run(["git", "-c", "user.name=M", "-c", "user.email=m@example.com", *words], cwd=repo, check=True)


def labelled(repo, cwd, file):
    memo.clear()
    call = Event("call", edits=[Edit(str(file), "create", "x")])
    session = Session(source="claude", id="one", cwd=str(cwd), branch="topic", events=[call])
    prepare.label(session, "mia", repo.name)
    return session


@pytest.fixture
def repo(repo):
    for name in ("src", "old"):
        (repo / name).mkdir()
        (repo / name / "a.py").write_text("x\n")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Start")
    git(repo, "rm", "-qr", "old")
    return repo


@pytest.mark.parametrize(
    ("cwd", "path"), [("any/name", "vat.py"), ("any/name/src", "src/vat.py"), ("old", "old/vat.py")]
)
def test_a_removed_folder_was_a_worktree_unless_git_tracked_it(repo, cwd, path):
    assert Checkout(labelled(repo, repo / cwd, "vat.py")).path("vat.py") == path


def test_an_edit_in_another_worktree_is_the_repositorys(repo):
    file = repo.parent / "beside/src/vat.py"
    assert Checkout(labelled(repo, repo, file)).path(str(file)) is None
    git(repo, "worktree", "add", "-q", "../beside")
    assert Checkout(labelled(repo, repo, file)).path(str(file)) == "src/vat.py"


def test_a_removed_worktree_that_the_session_never_named(home, repo, export, archive):
    (repo / "src").mkdir(exist_ok=True)
    (repo / "src/vat.py").write_text("RATE = 20\n")
    session = Transcript(home, repo).prompt("Add the VAT.")
    for path in (".worktrees/mia/tax/src/vat.py", ".worktrees/two/web/new.py", "lib/src/vat.py"):
        session.tool("Write", {"file_path": str(repo / path), "content": "RATE = 20\n"}, "ok", type="create")
    export()
    files = changed_files(archive.load(archive.summaries()[0].path))
    assert [file.path for file in files] == ["lib/src/vat.py", "src/vat.py", "web/new.py"]

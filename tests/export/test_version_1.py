"""Version 1 exports in the archive: the safety copy follows them, and forgetting reaches them."""

import shutil
import subprocess

import pytest

from tests.archive import test_v1 as v1
from tests.export.test_keeping import SECRET, holds
from tests.histories import tree

MAIN = f"{v1.STEM}.md"
AGENT = f"{v1.STEM}-subagents/2026-03-01-12-55-00-a1.md"
WORKFLOW = f"{v1.STEM}-workflows/run/2026-03-01-12-56-00-a2.md"


@pytest.fixture
def old(transcript, export, archive):
    """A version 1 export with two subagents, beside another session. Gives the archive's files."""
    v1.export(archive.root, data=v1.DATA | {"uuid": "old", "sessionId": "old"})
    for file in (AGENT, WORKFLOW):
        v1.write(archive.root, file, v1.AGENT.replace("Find it.", f"{SECRET} in {file}"))
    export()
    return tree(archive.root)


@pytest.mark.parametrize("deleted", [None, MAIN, AGENT])
def test_a_wipe_restores_them_but_not_what_was_deleted(home, old, export, archive, deleted):
    if deleted:
        archive.remove([deleted])
        export()
    shutil.rmtree(archive.root)
    export()
    kept = {None: [MAIN, AGENT, WORKFLOW], MAIN: [], AGENT: [MAIN, WORKFLOW]}[deleted]
    now = {file: data for file, data in tree(archive.root).items() if file.startswith(v1.STEM)}
    assert now == {file: old[file] for file in kept}


@pytest.mark.parametrize(("name", "file"), [("old", MAIN), ("old/a1", AGENT), ("old/a2", WORKFLOW)])
def test_what_is_forgotten_goes_even_if_it_is_put_back(cca, home, repo, old, export, archive, name, file):
    cca("forget", name, cwd=repo)
    assert not (archive.root / file).exists()
    archive.write(file, old[file])
    export()
    left = [other for other in (MAIN, AGENT, WORKFLOW) if (archive.root / other).exists()]
    assert left == [other for other in (MAIN, AGENT, WORKFLOW) if file not in (MAIN, other)]
    assert not holds(home / ".local", SECRET if file == MAIN else f"in {file}")


@pytest.mark.parametrize(("name", "stays"), [("479c", False), ("479c/a1", False), ("479c/a2", True)])
def test_a_subagent_that_was_exported_as_a_session_is_forgotten_too(cca, repo, transcript, archive, name, stays):
    transcript.spawn("a1")
    transcript.spawn("a2")
    file = v1.export(archive.root, data=v1.DATA | {"uuid": "agent-a1"})
    cca("export", cwd=repo)
    cca("forget", name, cwd=repo)
    assert file.exists() == stays


def test_a_worktree_that_never_had_a_subagent_does_not_remove_it(home, repo, old, export, archive):
    subprocess.run(["git", "worktree", "add", "-q", home / "hotfix"], cwd=repo, check=True)
    export(home / "hotfix")
    later = v1.write(archive.root, AGENT.replace("a1", "a3"), v1.AGENT)
    export()
    (home / "hotfix/sessions" / MAIN).touch()
    export(home / "hotfix")
    shutil.rmtree(archive.root)
    export()
    assert later.exists()

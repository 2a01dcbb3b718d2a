import shutil
import subprocess

import pytest

from cca_site.support.project import Project, project_name


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def test_found_from_a_subfolder_but_not_from_outside(repo, home):
    (repo / "web").mkdir()
    project = Project.find(repo / "web")
    assert (project.root, project.name, project.branch) == (repo, "shop", "main")
    assert Project.find(home) is None


def test_a_detached_head_has_no_branch(repo):
    git(repo, "checkout", "--detach")
    assert Project.find(repo).branch is None


@pytest.mark.parametrize(
    ("folder", "belongs"),
    [
        ("shop/deleted/long/ago", True),
        ("shop/.claude/worktrees/spike", True),
        ("conductor/workspaces/shop/lisbon/web", True),
        ("conductor/workspaces/shop-admin/lisbon", False),
        ("shop-admin", False),
        ("dam\0aged", False),
        ("", False),
    ],
)
def test_folders_that_are_gone(repo, home, folder, belongs):
    assert Project.find(repo).contains(str(home / folder)) is belongs


def test_worktrees_belong_both_ways_even_when_deleted(repo, home):
    worktree = home / "hotfix"
    git(repo, "worktree", "add", "-b", "fix/price", worktree)
    inside = Project.find(worktree)
    assert (inside.name, inside.branch, inside.contains(str(repo))) == ("shop", "fix/price", True)
    assert Project.find(repo).contains(str(worktree))
    shutil.rmtree(worktree)
    assert Project.find(repo).contains(str(worktree))


def test_another_repository_inside_does_not_belong(repo):
    git(repo, "init", "vendor")
    assert not Project.find(repo).contains(str(repo / "vendor"))


def test_a_folder_reached_through_a_link(repo, home):
    (home / "link").symlink_to(repo)
    assert Project.find(repo).contains(str(home / "link/gone"))


def test_a_relative_folder_belongs_nowhere(repo, monkeypatch):
    monkeypatch.chdir(repo)
    assert not Project.find(repo).contains(".")


@pytest.mark.parametrize(
    "cwd", ["/gone/shop/", "C:\\gone\\shop", "/gone/shop/.claude/worktrees/a", "/gone/conductor/workspaces/shop/lisbon"]
)
def test_names_of_projects_that_are_gone(cwd):
    assert project_name(cwd) == "shop"


@pytest.mark.parametrize("bare", ["store.git", "store/.bare"])
def test_a_bare_clone_names_its_worktrees(repo, home, bare):
    git(home, "clone", "--bare", repo, bare)
    git(home / bare, "worktree", "add", home / "hotfix")
    assert Project.find(home / "hotfix").name == "store"


@pytest.mark.parametrize("place", ["chart.js", "vendor/chart.js"])
def test_a_submodule_has_its_folders_name(repo, place):
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", repo, place)
    assert Project.find(repo / place).name == "chart.js"

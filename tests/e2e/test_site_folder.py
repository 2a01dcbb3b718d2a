"""`cca build` deletes only what a build wrote, and no build leaves a session's text for git."""

import subprocess

import pytest

from cca_site.site.building import site_folder
from tests.sites import configure, files, mkdocs, save, session

DOCS = {"index.md": "# Home", "guide.md": "# Guide"}


@pytest.fixture
def root(repo):
    save(repo, session("one", title="The heron migration"))
    (repo / "sessions/.gitignore").write_text("*\n")
    return repo


def added_by_git(root):
    subprocess.run(["git", "add", "-A"], cwd=root, check=True)
    return subprocess.check_output(["git", "ls-files", "site"], cwd=root, text=True).splitlines()


def test_a_file_that_no_build_wrote_stops_cca_build(root, cca):
    configure(root, pages=DOCS)
    for number, path in enumerate(("index.html", "CNAME", "assets/mine.css", "sessions/s/notes.txt")):
        file = root / "site" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("Mine")
        assert path in cca("build", cwd=root, status=1).stderr
        assert file.read_text() == "Mine"
        file.unlink()
        if number == 0:  # the others are added to a built site
            cca("build", cwd=root)


def test_what_an_earlier_build_wrote_is_replaced(root, cca):
    configure(root, pages=DOCS)
    mkdocs(root, "build")
    (root / "site" / site_folder.RECORD).unlink()  # as release 0.1 left it
    cca("build", cwd=root)
    (root / "docs/guide.md").unlink()
    (root / "site/sessions/.DS_Store").touch()
    cca("build", cwd=root)
    assert not (root / "site/guide").exists()


def test_the_pages_of_a_former_section_are_replaced(root, cca):
    cca("build", cwd=root)  # with no mkdocs.yml, the sessions are at the top
    for section in ("sessions", "team/history"):
        configure(root, {"section": section}, DOCS)
        cca("build", cwd=root)
        assert all(path.startswith(section) for path, content in files(root / "site").items() if b"heron" in content)


def test_a_build_that_failed_does_not_block_the_next(root, cca):
    (root / "hook.py").write_text("def on_post_build(config):\n    raise SystemExit(1)\n")
    configure(root, pages=DOCS, hooks=["hook.py"])
    cca("build", cwd=root, status=1)
    assert (root / "site/guide/index.html").exists()
    configure(root, pages=DOCS)
    cca("build", cwd=root)


def test_the_folder_is_looked_after_when_the_plugin_is_off(root, cca):
    configure(root, {"enabled": False}, DOCS)
    for _ in range(2):
        cca("build", cwd=root)
    (root / "site/CNAME").write_text("Mine")
    assert "CNAME" in cca("build", cwd=root, status=1).stderr


@pytest.mark.parametrize(("section", "pages"), [("sessions", DOCS), ("", {"guide.md": "# Guide"}), ("", None)])
@pytest.mark.parametrize("theirs", ["", "*.tmp\n"])
def test_git_adds_the_sites_own_pages_and_none_of_ours(root, section, pages, theirs):
    configure(root, {"section": section}, pages)
    if theirs:
        (root / "site").mkdir()
        (root / "site/.gitignore").write_text(theirs)
    mkdocs(root, "build", "--strict")
    added, built = added_by_git(root), files(root / "site")
    assert b"heron" in built[f"{section}/index.html".lstrip("/")]
    assert ("site/guide/index.html" in added) == bool(pages)
    assert not [path for path in added if "assets/" not in path and b"heron" in (root / path).read_bytes()]
    assert not [path for path in added if "assets/" not in path and path.endswith(".js") and "search/" not in path]
    site_folder.ignore_in_git(root / "site", section, alone=not pages)
    assert files(root / "site") == built and built[".gitignore"].startswith(theirs.encode())


def test_a_deployment_keeps_only_the_users_own_ignored_names(tmp_path):
    (tmp_path / ".gitignore").write_text("*.tmp\n")
    site_folder.ignore_in_git(tmp_path, "sessions", alone=False)
    site_folder.stop_ignoring(tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "*.tmp\n"

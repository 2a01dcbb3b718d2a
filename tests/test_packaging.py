"""The product as it is installed, outside the checkout."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.histories import Transcript

ROOT = Path(__file__).parents[1]
SHIPPED = {"cca_site": "cca_site", "theme": "cca_site/theme", "catalog": "cca_site/catalog"}


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def shipped_files():
    """What the wheel must hold: each file of the checkout, by its name in the wheel."""
    return {
        f"{target}/{file.relative_to(ROOT / folder).as_posix()}": file
        for folder, target in SHIPPED.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts and file.name != ".DS_Store"
    }


@pytest.fixture
def source(tmp_path):
    """A git repository that holds the project as it stands."""
    folder = tmp_path / "source"
    for file in [*shipped_files().values(), *(ROOT / name for name in ("pyproject.toml", "README.md", "LICENSE"))]:
        copy = folder / file.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Add cca"]):
        run("git", "-C", folder, *command)
    return folder


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps", "--no-index", "--no-build-isolation")


@pytest.mark.parametrize("way", ["wheel", pytest.param("git", marks=pytest.mark.exhaustive)])
def test_the_two_commands_work_in_a_fresh_repository(home, repo, source, tmp_path, monkeypatch, way):
    origin = f"git+{source.as_uri()}"
    if way == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, source)
        origin = next(tmp_path.glob("*.whl"))
        assert {name for name in zipfile.ZipFile(origin).namelist() if ".dist-info/" not in name} == set(
            shipped_files()
        )
    pip("install", "--target", tmp_path / "installed", origin)

    # Without `site`, the checkout's editable install is out of sight, and its dependencies are not.
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "installed"), sysconfig.get_path("purelib")]))
    python = (sys.executable, "-S")
    assert str(tmp_path) in run(*python, "-c", "import cca_site.theme as theme; print(theme.__file__)", cwd=repo)
    Transcript(home, repo).turn("Add coupons to the cart.")
    assert "1 new" in run(*python, tmp_path / "installed/bin/cca", "export", cwd=repo)
    run(*python, "-m", "mkdocs", "build", "--strict", cwd=repo)
    assert "Add coupons to the cart." in (repo / "site/index.html").read_text()
    assert run("git", "status", "--short", cwd=repo) == "?? mkdocs.yml\n"

import gc
import os
import re
import shutil
import subprocess
import sys
import time
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from cca_site.support import memo
from tests import chromium, commands, templates
from tests.team.hosts import NO_UPKEEP

settings.register_profile(
    "quick", derandomize=True, max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

KEPT = ("PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP", "CI", "CCA_START_METHOD", "PYTEST_CURRENT_TEST")
KEPT += ("COVERAGE_FILE", "COVERAGE_PROCESS_CONFIG")  # for scripts/coverage
GIT_CONFIG = f"[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n{NO_UPKEEP}"
ELSEWHERE = re.compile(r"^(?!file:|data:|blob:|about:|http://127\.0\.0\.1:|http://localhost:)")


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would go through all the tests and libraries again


@pytest.fixture(scope="session", autouse=True)
def compiled_templates(tmp_path_factory):
    templates.share(tmp_path_factory.mktemp("templates"))


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """Unused paths. To make each with `mktemp` would list all the earlier ones."""
    parent = tmp_path_factory.mktemp("homes")
    return (parent / f"home{number}" for number in count())


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """An empty home folder and environment, so that no test sees a real history."""
    folder = next(homes)
    folder.mkdir(0o700)
    for name in [name for name in os.environ if name not in KEPT]:
        monkeypatch.delenv(name)
    values = {"HOME": folder, "USERPROFILE": folder, "LANG": "C.UTF-8", "TZ": "UTC", "GIT_CONFIG_NOSYSTEM": 1}
    values["SOURCE_DATE_EPOCH"] = 1772359200  # the sitemap's date, so that two builds are equal across midnight
    for name, value in values.items():
        monkeypatch.setenv(name, str(value))
    if hasattr(time, "tzset"):
        time.tzset()
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    (folder / ".gitconfig").write_text(GIT_CONFIG)
    memo.clear()  # it may hold what `~` stood for in an earlier test
    return folder


@pytest.fixture(scope="session")
def first_repo(tmp_path_factory):
    return tmp_path_factory.mktemp("repo")


@pytest.fixture
def repo(home, first_repo):
    """A git repository at ~/shop, with one commit. It is made once, in a test's empty environment, and then copied."""
    if not (first_repo / ".git").exists():
        subprocess.run(["git", "init", "-q", first_repo], check=True)
        subprocess.run(["git", "-C", first_repo, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
        for sample in first_repo.glob(".git/hooks/*.sample"):
            sample.unlink()
    shutil.copytree(first_repo / ".git", home / "shop/.git", copy_function=shutil.copyfile)
    return home / "shop"


@pytest.fixture
def cca(home):
    """Runs the real command, and fails unless it exits with `status`."""

    def run(*arguments, cwd=home, status=0, **options):
        done = commands.run("cca_site", *arguments, cwd=cwd, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def unprivileged():
    """What to put before a command, so that permissions bind it even if the tests run as root."""
    if sys.platform == "win32" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("permissions would not bind the command")
    return ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)  # as for every other wait: a busy machine is no failure
    with sync_playwright() as playwright, chromium.launch(playwright) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A tab that fails the test on a console error, a dialog or a request to another host."""
    context = browser.new_context(viewport={"width": 1440, "height": 900}, timezone_id="UTC", locale="en-US")
    tab = context.new_page()
    tab.faults = faults = []
    tab.expected = []  # text in the faults that a test provokes, which may arrive after its last line
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    context.route(ELSEWHERE, lambda route: (faults.append(route.request.url), route.abort()))
    yield tab
    context.close()
    assert [fault for fault in faults if not any(text in fault for text in tab.expected)] == []

"""The main paths in Firefox and WebKit, through WebDriver. Every other browser test runs in Chromium."""

import os
import re
import shutil
import subprocess
from contextlib import chdir, contextmanager
from unittest import mock

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.webkitgtk.service import Service as WebKitService

from cca_site.cli import main
from cca_site.site import routes
from tests import sites
from tests.e2e.test_encryption import LONG, UNFINISHED, long_session
from tests.live.servers import until
from tests.review.team import CART, Shop
from tests.servers import serving_folder
from tests.site import sample, team
from tests.site.test_encryption import PHRASE

pytestmark = [
    pytest.mark.browser,
    pytest.mark.exhaustive,
    pytest.mark.filterwarnings("ignore::DeprecationWarning:selenium"),
]

OFFLINE_FIREFOX = {
    "network.dns.disabled": True,  # whatever the others miss can reach no host by name
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
}
# WebKit's driver has no log, so the pages keep one. Unlocking replaces the document, and not the window.
RECORD_FAULTS = """
    window.faults ??= [];
    addEventListener("error", (event) => faults.push(event.message ?? event.target.outerHTML), true);
    addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
    addEventListener("securitypolicyviolation", (event) => faults.push(`${event.violatedDirective} refused`));
    console.error = (...parts) => faults.push(parts.join(" "));
"""
IS_READY = f"""
    return document.readyState === "complete" && !document.querySelector(`{UNFINISHED}, [data-code]:not([data-ready])`)
"""
IS_ON_SCREEN = """
    const box = document.querySelector(arguments[0])?.getBoundingClientRect();
    return box?.height > 0 && box.top >= 0 && box.top < innerHeight;
"""


def program(*names):
    """The path of the first that is installed. Given its driver's path, Selenium downloads nothing."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no {names[0]} on PATH")
    return path


def bare_environment(home):
    """For the fixtures that outlast a test, and so come before its empty home."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}


def firefox(environment):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("security.fileuri.strict_origin_policy", True)  # as users have it; the driver would relax it
    for name, value in OFFLINE_FIREFOX.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, FirefoxService(program("geckodriver"), env=environment))


@contextmanager
def webkit(environment):
    """It has no headless mode, so it gets a virtual display. It asks nothing of the network by itself."""
    path = program("WebKitWebDriver")
    command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1440x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as display:
        try:
            environment = environment | {"DISPLAY": f":{display.stdout.readline().strip()}"}
            with webdriver.WebKitGTK(service=WebKitService(path, env=environment)) as driver:
                yield driver
        finally:
            display.terminate()


@pytest.fixture(scope="module", params=[firefox, webkit])
def driver(request, tmp_path_factory):
    with request.param(bare_environment(tmp_path_factory.mktemp("browser"))) as driver:
        driver.set_window_size(1280, 900)
        yield driver


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds `shared.html`, and a repository's site as `readable` and as `encrypted`. Its branch has a review."""
    home = tmp_path_factory.mktemp("sites")
    (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
    shop = Shop(home, home / "shop", capsys=None)
    shop.put("README.md", "A shop\n")
    with mock.patch.dict(os.environ, bare_environment(home), clear=True), chdir(shop.repo):
        shop.git("init", "--initial-branch=main")
        shop.commit()
        shop.session("Add the cart.", "cart").creates("cart.py", CART).tests()
        shop.commit(branch="cart")
        assert main(["export"]) == 0
        sites.save(shop.repo, long_session(), sample.everything(), *team.sessions())
        assert main(["share", "long", "--output", str(home / "shared.html")]) == 0
        for name, variables in {"readable": {}, "encrypted": {"CCA_PASSPHRASE": PHRASE}}.items():
            os.environ.update(variables)
            assert main(["build", "--site-dir", str(home / name)]) == 0
            first_script = home / name / "assets/js/bundles/common.js"
            first_script.write_bytes(RECORD_FAULTS.encode() + first_script.read_bytes())
    return home


@pytest.fixture(params=["file", "http"])
def root(request, folder, driver):
    """The address of that folder."""
    with serving_folder(folder) as served:
        yield folder.as_uri() if request.param == "file" else served
        driver.get("about:blank")


def one_page_of_each_kind(site):
    """Pages are of one kind if they load the same scripts, and their addresses differ only in an id."""
    kinds = {}
    for path, content in sorted(sites.files(site).items()):
        if path.endswith(".html") and path != "404.html":  # which is Material's
            scripts = tuple(re.findall(rb"bundles/\w+", content))
            kinds[re.sub(r"[0-9a-f]{8,}|\d+", "", path), scripts] = path
    return list(kinds.values())


def sees(driver, selector, text=""):
    """Waits until such an element shows the text, and gives it."""

    def find():
        try:
            found = driver.find_elements(By.CSS_SELECTOR, selector)
            return next((element for element in found if element.is_displayed() and text in element.text), None)
        except StaleElementReferenceException:  # the page has drawn it again
            return None

    return until(find)


def faults(driver):
    """The page's script errors, once its scripts have finished or one has failed."""
    until(lambda: driver.execute_script("return window.faults?.length") or driver.execute_script(IS_READY))
    return driver.execute_script("return faults")


def comes_on_screen(driver, selector):
    until(lambda: driver.execute_script(IS_ON_SCREEN, selector))


def test_every_kind_of_page_opens(driver, root, folder):
    pages = one_page_of_each_kind(folder / "readable")
    assert {link.url for link in routes.NAVIGATION} < set(pages)
    texts = []
    for path in [*pages, f"{LONG}?inspect=events"]:
        driver.get(f"{root}/readable/{path}")
        assert faults(driver) == [], path
        texts.append(driver.execute_script("return document.querySelector('main').innerText"))
    assert all(texts)
    assert any("round_in_customers_favour" in text for text in texts), "no page drew the branch's code"


def test_every_underline_is_understood(driver, folder):
    """WebKit drops a `text-decoration` that also names a colour, a style or a thickness."""
    sheets = "".join(sheet.read_text("utf-8") for sheet in (folder / "readable/assets/css").glob("*.css"))
    declarations = sorted(set(re.findall(r"text-decoration:[^;}]+", sheets)))
    assert declarations
    # Any declaration with a variable counts as supported, so each gives way to a colour.
    plain = [re.sub(r"var\(.*\)", "red", declaration) for declaration in declarations]
    assert driver.execute_script("return arguments[0].filter((one) => !CSS.supports(one))", plain) == []


def test_a_deep_link_lands_on_its_message(driver, root):
    driver.get(f"{root}/readable/{LONG}#m-p41")
    assert faults(driver) == []
    sees(driver, "#m-p41.current", "Question 41")
    comes_on_screen(driver, "#m-p41")


def test_a_search_leads_to_the_message(driver, root):
    driver.get(f"{root}/readable/search.html")
    assert faults(driver) == []
    sees(driver, "input[name=q]").send_keys("okapi41x", Keys.ENTER)
    hit = sees(driver, ".results mark", "okapi41x")
    assert faults(driver) == []
    hit.click()
    comes_on_screen(driver, "#m-r41")
    assert faults(driver) == []


def test_the_passphrase_unlocks_a_deep_link_and_the_next_page(driver, root):
    driver.get(f"{root}/encrypted/{LONG}#m-r41")
    sees(driver, "#cca-passphrase").send_keys("not the passphrase", Keys.ENTER)
    sees(driver, "[role=alert]", "not this site’s passphrase")
    field = sees(driver, "#cca-passphrase")
    field.clear()
    field.send_keys(PHRASE, Keys.ENTER)
    comes_on_screen(driver, "#m-r41")
    assert faults(driver) == []

    driver.get(f"{root}/encrypted/search.html?q=okapi41x")
    if driver.name == "firefox" and root.startswith("file:"):  # it keeps each file's storage apart
        sees(driver, "#cca-passphrase").send_keys(PHRASE, Keys.ENTER)
    sees(driver, ".results mark", "okapi41x")
    assert faults(driver) == []


def test_a_shared_file_opens_and_changes_tabs(driver, folder):
    driver.get((folder / "shared.html").as_uri())
    sees(driver, "#thread[data-ready]", "Question 0")
    sees(driver, ".tabs a", "Dashboard").click()
    sees(driver, ".tabs [aria-current]", "Dashboard")

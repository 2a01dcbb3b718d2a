"""An encrypted site in a browser, served under a sub-path and from files."""

import re
import shutil
from functools import partial
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from cca_site.model import Event, urls
from tests import sites
from tests.e2e import axe
from tests.e2e.waiting import frames, visit_material
from tests.live import servers as live
from tests.servers import serving
from tests.site import sample, team
from tests.site.test_encryption import PHRASE, vault
from tests.team.test_end_to_end import Pages

LONG = urls.session_url("claude", "long")
UNFINISHED = """
    :is(#thread, #simulation, .index, .search[data-catalog]):not([data-ready]),
    .thinking > summary > span:empty,
    [data-inspecting]:not(:has(#inspector[data-view]))
"""
UNDRAWN = """{ // as in a tab in the background, no size is reported
    const drawn = new Promise((done) => window.draw = done), { observe, disconnect } = ResizeObserver.prototype;
    ResizeObserver.prototype.observe = function (one) { drawn.then(() => this.stopped || observe.call(this, one)) };
    ResizeObserver.prototype.disconnect = function () { this.stopped = true; disconnect.call(this) };
}"""


def long_session():
    session = sites.session("long", title="A long talk")
    for turn in range(60):
        session.events += [Event("prompt", f"p{turn}", f"Question {turn}"), Event("reply", f"r{turn}", f"okapi{turn}x")]
    return session


@pytest.fixture
def site(tmp_path):
    sites.save(tmp_path, long_session(), sample.everything(), *team.sessions())
    sites.build(tmp_path, vault())
    with serving(partial(Pages, directory=tmp_path)) as url:
        folder = tmp_path / "site"
        yield SimpleNamespace(root=tmp_path, folder=folder, http=f"{url}/site/", file=f"{folder.as_uri()}/")


def unlock(page, phrase=PHRASE):
    page.get_by_label("Passphrase").fill(phrase)
    page.keyboard.press("Enter")


def opened(page):
    expect(page.get_by_role("button", name="Lock", exact=True)).to_be_visible()


def locked(page):
    expect(page.get_by_label("Passphrase")).to_be_visible()


def change_a_byte(file, new=None):
    text = file.read_text()
    at = text.index("data-sealed=") + 30 if file.suffix == ".html" else len(text) - 30
    file.write_text(text[:at] + (new or "AB"[text[at] == "A"]) + text[at + 1 :])


def settled_text(page):
    page.wait_for_function("() => document.readyState === 'complete'")
    expect(page.locator(UNFINISHED)).to_have_count(0)
    frames(page)
    return page.title() + re.sub(r"\s*\bLock\b", "", page.inner_text("body"), count=1)


def rebuild(page, site, lock=None):
    """With no page open, since one that still asks for its icon would miss it."""
    page.goto("about:blank")
    sites.build(site.root, lock)


@pytest.mark.parametrize("scheme", [pytest.param("http", marks=pytest.mark.exhaustive), "file"])
def test_every_kind_of_page_reads_as_in_a_readable_site(site, page, scheme):
    base, everything = getattr(site, scheme), sample.everything()
    paths = [path for path in sites.files(site.folder) if path.endswith(".html")]
    ours = [path for path in paths if path.startswith(urls.thread_stem(everything.source, everything.id))]
    kinds = {re.sub(r"[0-9a-f]{8,}", "", path): path for path in paths + ours}
    assert len(kinds) >= 11
    waits = dict.fromkeys(kinds.values() if scheme == "http" else [LONG], "body") | {
        "index.html": "tbody [type=checkbox]",
        "search.html?q=okapi41x": ".results mark",
        f"{LONG}?inspect=events": "text=okapi3x >> visible=true",
    }
    page.goto(base + LONG)
    unlock(page)
    opened(page)
    texts = []
    for encrypted in (True, False):
        texts.append({})
        for path, selector in waits.items():
            page.goto(base + path)
            if encrypted:
                opened(page)
            page.locator(selector).first.wait_for()
            texts[-1][path] = settled_text(page)
        rebuild(page, site)
        page.route("**/*", lambda route: route.continue_())  # which turns the browser's cache off
    assert texts[0] == texts[1]


@pytest.mark.parametrize("scheme", ["http", "file"])
def test_a_deep_link_outlasts_a_wrong_passphrase_and_the_unlock(site, page, scheme):
    address = f"{getattr(site, scheme)}{LONG}#m-r41&q=okapi41x"
    page.goto(address)
    unlock(page, "not the passphrase")
    expect(page.get_by_role("alert")).to_have_text("That is not this site’s passphrase.")
    assert axe.violations(page) == []
    unlock(page, f" {PHRASE} ")
    expect(page.locator("#m-r41")).to_be_in_viewport()
    expect(page.get_by_role("searchbox")).to_have_value("okapi41x")
    assert page.url == address and page.title().startswith("A long talk")
    assert page.evaluate("[history.length, document.compatMode]") == [2, "CSS1Compat"]


def test_an_opened_page_keeps_its_content_security_policy(site, page):
    page.goto(site.http + LONG)
    unlock(page)
    opened(page)
    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert page.evaluate("globalThis.ran") is None
    page.expected.append("Content Security Policy")


def test_back_forward_and_reload_return_to_the_same_place(site, page):
    page.goto(site.http + LONG)
    unlock(page)
    opened(page)
    page.locator("#m-r30").scroll_into_view_if_needed()
    settled_text(page)
    page.goto(site.http + "overview.html")
    opened(page)
    for step in (page.go_back, page.reload):
        step()
        opened(page)
        expect(page.locator("#m-r30")).to_be_in_viewport()
    page.go_forward()
    expect(page.locator("h1")).to_have_text("Overview")


def test_a_tab_that_is_drawn_late_still_returns_to_its_place(site, page):
    page.goto(site.http + LONG)
    unlock(page)
    opened(page)
    settled_text(page)
    page.locator("#m-r30").scroll_into_view_if_needed()
    page.clock.install()
    page.add_init_script(UNDRAWN)
    page.reload()
    opened(page)
    page.evaluate("scrollTo(0, 0)")
    page.clock.fast_forward(60_000)
    page.evaluate("draw()")
    expect(page.locator("#m-r30")).to_be_in_viewport()


def test_what_the_parser_does_for_a_page_still_happens(site, page):
    page.goto(f"{site.http}{LONG}#m-r41")
    unlock(page)
    expect(page.locator("#m-r41:target")).to_be_in_viewport()
    page.route("**/bundles/session.js", lambda route: route.fulfill(body=""))
    page.goto(f"{site.http}{LONG}?again#m-r50")
    expect(page.locator("#m-r50:target")).to_be_in_viewport()
    page.goto(site.http + "search.html")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_tabs_unlock_and_lock_together_and_no_script_can_read_the_key(site, page):
    other = page.context.new_page()
    other.goto(site.http)
    locked(other)
    page.goto(site.http + LONG)
    unlock(page)
    expect(other.get_by_role("link", name="A long talk")).to_be_visible()
    kept = """async () => {
        const { site } = await CcaVault.readLock(%r);
        const { key } = (await CcaKeys.get(site)) ?? {};
        return [key?.extractable, key?.usages, JSON.stringify([localStorage, sessionStorage, document.cookie])];
    }""" % vault().lock.decode()  # noqa: UP031 - the script is full of braces
    extractable, usages, rest = page.evaluate(kept)
    assert (extractable, usages) == (False, ["decrypt"]) and "plum" not in rest
    page.get_by_role("button", name="Lock", exact=True).click()
    locked(page)
    locked(other)
    assert page.evaluate(kept)[:2] == [None, None]


def test_an_unlock_outlasts_a_deployment_but_not_a_new_passphrase(site, page, home):
    page.route("**/*.html", lambda route: route.continue_())  # which turns the browser's cache off
    page.goto(site.http + LONG)
    unlock(page)
    opened(page)
    page.goto("about:blank")
    shutil.rmtree(site.folder)
    sites.build(site.root, vault.__wrapped__())
    page.goto(site.http + LONG)
    opened(page)
    rebuild(page, site, vault("five cafés and a 🦓"))
    page.goto(site.http)
    expect(page.get_by_text("The passphrase has changed")).to_be_visible()
    unlock(page, "ﬁve cafe\u0301s and a 🦓")  # as another keyboard spells it
    expect(page.locator("tbody [type=checkbox]").first).to_be_visible()


def test_a_changed_or_moved_file_says_so(site, page):
    page.goto(site.http + LONG)
    unlock(page)
    opened(page)
    shutil.copy(site.folder / LONG, site.folder / "s/moved.html")
    change_a_byte(site.folder / "overview.html")
    change_a_byte(site.folder / "search.html", "!")
    lock, file = vault().lock.decode(), site.folder / "b/index.html"
    file.write_text(file.read_text().replace(lock, "AB"[lock[0] == "A"] + lock[1:]))
    for path in ("s/moved.html", "overview.html", "search.html", "b/index.html"):
        page.goto(site.http + path)
        expect(page.get_by_role("heading", name="This page is damaged")).to_be_visible()
    change_a_byte(site.folder / "index-rows.js")
    page.goto(site.http)
    expect(page.get_by_text("index-rows.js is damaged")).to_be_visible()
    change_a_byte(site.folder / LONG.replace(".html", ".js"))
    page.goto(f"{site.http}{LONG}?inspect=events")
    expect(page.get_by_role("alert")).to_contain_text(".js is damaged")


def test_plain_http_is_explained(site, page):
    def answer(route):  # from the disk: no request leaves the browser
        route.fulfill(path=site.folder / route.request.url.removeprefix("http://pages.invalid/"))

    page.route("http://pages.invalid/**", answer)
    page.goto(f"http://pages.invalid/{LONG}")
    expect(page.get_by_role("heading", name="This page needs HTTPS")).to_be_visible()
    assert page.get_by_label("Passphrase").count() == 0


def test_a_browser_that_keeps_nothing_still_opens_the_page(site, page):
    page.add_init_script("indexedDB.open = () => { throw new DOMException('blocked', 'SecurityError'); }")
    page.goto(site.http + LONG)
    unlock(page)
    expect(page.locator("h1")).to_have_text("A long talk")


def test_the_index_opens_inside_a_material_site_with_instant_navigation(site, page, monkeypatch):
    theme = {"name": "material", "font": False, "features": ["navigation.instant"]}
    sites.configure(site.root, pages={"index.md": "# Welcome"}, theme=theme, site_url=site.http)
    monkeypatch.setenv("CCA_PASSPHRASE", PHRASE)
    sites.mkdocs(site.root, "build", "--strict")
    visit_material(page, site.http)
    nav = page.locator(".md-nav--primary")
    for first in (True, False):
        nav.get_by_role("link", name="Sessions").click()
        if first:
            locked(page)
            assert axe.violations(page, ".unlock") == []
            unlock(page)
        page.get_by_role("searchbox", name="Filter sessions").fill("long")
        expect(page.locator("td.c-title a")).to_have_text(["A long talk"])
        page.get_by_role("link", name="Shop", exact=True).click()
        expect(page.locator("h1")).to_have_text("Welcome")


@pytest.mark.parametrize(("options", "passphrase"), [([], None), (["--clean"], None), ([], PHRASE)])
def test_a_local_server_needs_no_passphrase_and_does_not_encrypt(repo, monkeypatch, options, passphrase):
    sites.save(repo, sites.session("one"))
    sites.configure(repo, {"team": {"site": "encrypted"}})
    if passphrase:
        monkeypatch.setenv("CCA_PASSPHRASE", passphrase)
    with live.serving(repo, "mkdocs", "serve", *options) as server:
        assert server.titles() == ["one"]

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from cca_site.model import Edit, urls
from cca_site.site.search import index as search_index
from cca_site.site.search import shards
from tests import sites
from tests.e2e.axe import violations
from tests.e2e.waiting import address_ends, follow
from tests.live.servers import until
from tests.search.sample import sessions, talk, tool
from tests.servers import serving_folder
from tests.site.sample import Parsed
from tests.sites import build, save

LOGIN, COUPONS = "Fix the authentication timeout", "Add coupons to the Café's menu"
UPDATE = """catalog => {
    document.querySelector(".search").dataset.catalog = catalog;
    document.dispatchEvent(new Event("cca:update"));
}"""


def catalog(root):
    return Parsed((root / "site/search.html").read_text("utf-8")).values("data-catalog")[0]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """With many segments and shards, as a large site has."""
    root = tmp_path_factory.mktemp("search")
    herd = [talk(f"herd{number}", f"Count zebra {number}", "Done.", day="2026-02-01") for number in range(14)]
    save(root, *sessions(), *herd)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(root))
        for name, value in {"FEWEST": 4, "MOST": 4}.items():
            patch.setattr(search_index, name, value)
        patch.setattr(shards, "SHARD", 12)
        build(root)
    return root / "site"


@pytest.fixture(scope="module")
def served(site):
    """Its address under a sub-path."""
    with serving_folder(site.parent) as root:
        yield f"{root}/site"


def titles(page):
    page.wait_for_selector(".search[data-ready]")
    return page.locator(".results h2").all_text_contents()


def visit(page, root, **state):
    page.goto(f"{root}/search.html#{urlencode(state)}")
    return titles(page)


def find(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")
    return titles(page)


def test_finds(page, served):
    expected = {
        "auth": [LOGIN, COUPONS],
        "connection refused": [LOGIN, COUPONS],
        '"connection refused"': [LOGIN],
        '"refused connection"': [],
        "user_name": [LOGIN],
        "getusername": [LOGIN],
        "cart/total": [LOGIN],
        "pytest": [LOGIN],
        "narwhal": [LOGIN],
        "dugong": [LOGIN],
        "tapir": [LOGIN],
        "ocelot": [LOGIN],
        '"left right"': [LOGIN],
        "PR 42": [LOGIN],
        "CAFE": [COUPONS],
        "数据库": [COUPONS],
        "据数": [],
        "warmup": [],
        '(.* [\\ "': [],
        "coupons postgres": [],
    }
    visit(page, served)
    assert {text: find(page, text) for text in expected} == expected
    expect(page.locator(".empty")).to_contain_text("errors and output of 18 sessions")
    assert find(page, "postgres refused yesterday") == [LOGIN]
    expect(page.locator(".near")).to_contain_text("not all")


@pytest.mark.parametrize(
    ("text", "key", "marked"), [("postgres", "k2", "postgres"), ("cafe", "k0", "Café"), ("walruses", "k1", "walrus")]
)
def test_a_hit_opens_its_message_from_a_file(page, site, text, key, marked):
    visit(page, site.as_uri(), q=text)
    expect(page.locator(".hit mark")).to_have_text([marked])
    follow(page.locator(".hit"))
    expect(page.locator(f"#m-{key} mark").last).to_have_text(marked)
    expect(page.locator(f"#m-{key} mark").last).to_be_in_viewport()
    page.go_back()
    assert len(titles(page)) == 1


def test_long_texts_are_searched_whole_and_a_hit_opens_on_its_line(page, tmp_path):
    def buried(line, sign=""):
        lines = [f"{sign}the herd is {number} strong" for number in range(600)]
        return "\n".join([*lines[:300], sign + line, *lines[300:]])

    steps = [
        *tool("Bash", {"command": "make"}, buried("the herd can’t find ~/maps/plain.txt")),
        *tool("Bash", {"command": "make check"}, buried("herd stampede"), "error"),
        *tool("Task", {"description": "Count"}, buried("herd census")),
        *tool("Edit", {}, edits=[Edit("herd.txt", "update", "@@\n" + buried("herd migration", "+"))]),
    ]
    save(tmp_path, talk("herd", "Look after them", steps))
    build(tmp_path)
    marks = {"herd can't": "can’t", "/home/dev/maps/plain.txt": "maps/plain.txt"}
    marks |= {f"herd {word}": word for word in ("stampede", "census", "migration")}
    for text, marked in marks.items():
        assert visit(page, (tmp_path / "site").as_uri(), q=text) == ["Look after them"]
        follow(page.locator(".hit").first)
        expect(page.locator("mark", has_text=marked)).to_be_in_viewport()


def test_back_returns_the_keyboard_to_the_hit(page, served):
    visit(page, served, q="postgres")
    follow(page.locator(".hit"))
    page.go_back()
    expect(page.locator(".hit")).to_be_focused()


def test_no_request_holds_the_words(page, served):
    sent = []
    page.on("request", lambda request: sent.append(request.url + request.headers.get("referer", "")))
    visit(page, served, q="postgres")
    follow(page.locator(".hit"))
    expect(page.locator("#m-k2 mark").last).to_have_text("postgres")
    page.reload()
    expect(page.locator("#m-k2 mark").last).to_have_text("postgres")
    page.get_by_role("link", name="Inspector").click()
    page.get_by_role("searchbox", name="Search the events").fill("narwhal")
    page.wait_for_url("**narwhal")
    page.reload()
    expect(page.get_by_role("searchbox", name="Search the events")).to_have_value("narwhal")
    assert sent and not [address for address in sent if "postgres" in address or "narwhal" in address]


def test_filters_are_kept_in_the_address(page, served):
    assert visit(page, served, q="auth", user="web-dev") == [COUPONS]
    page.select_option("[name=user]", "")
    page.select_option("[name=branch]", "main")
    assert titles(page) == [LOGIN]
    address_ends(page, "#q=auth&branch=main")
    page.select_option("[name=agent]", "Codex")
    page.get_by_role("button", name="Clear the filters").click()
    assert titles(page) == [LOGIN, COUPONS]
    page.fill("[name=from]", "2026-03-05")
    assert titles(page) == [COUPONS]
    page.fill("[name=to]", "2026-03-04")
    assert titles(page) == []


def test_scrolling_reads_more(page, served):
    visit(page, served, q="zebra")
    expect(page.locator(".tally")).to_have_text("14 sessions")
    until(lambda: page.mouse.wheel(0, 2000) or len(titles(page)) == 14)
    assert len(set(titles(page))) == 14


def test_text_stays_text_and_the_page_is_accessible(page, served):
    visit(page, served, q="hostile")
    expect(page.locator(".hit").first).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator(".results img").count() == 0
    assert violations(page) == []


def test_a_missing_file_is_reported(page, served):
    page.route(f"**/{urls.thread_stem('claude', 'aaaa1111-login')}.js*", lambda route: route.fulfill(status=404))
    assert visit(page, served, q="auth") == [COUPONS]
    expect(page.locator(".tally")).to_contain_text("1 transcript could not be loaded")
    page.route("**/search-index/*", lambda route: route.fulfill(status=404))
    page.get_by_role("searchbox").fill("zebra")
    expect(page.locator(".tally")).to_contain_text("Search is not available")
    page.expected.append("404")


def test_a_search_waits_for_the_catalog_of_an_update(page, tmp_path):
    save(tmp_path, talk("first", "Count zebras"))
    build(tmp_path)
    visit(page, (tmp_path / "site").as_uri())
    save(tmp_path, talk("second", "Count okapis"))
    build(tmp_path)
    hold = """() => {
        const { request } = CcaLoader.hooks, held = new Promise(done => window.release = done);
        CcaLoader.hooks.request = address => held.then(() => request(address));
    }"""
    page.evaluate(hold)
    page.evaluate(UPDATE, catalog(tmp_path))
    page.get_by_role("searchbox").fill("okapis")
    address_ends(page, "#q=okapis")  # the search has begun
    page.evaluate("release()")
    assert titles(page) == ["Count okapis"]


def test_results_follow_an_edit_of_the_archive(page, tmp_path):
    save(tmp_path, talk("first", "Go", "Count the secret zebras"))
    build(tmp_path)
    visit(page, (tmp_path / "site").as_uri(), q="zebras")
    expect(page.locator(".hit")).to_contain_text("secret zebras")
    save(tmp_path, talk("first", "Go", "Count the striped zebras"))
    build(tmp_path)
    page.evaluate(UPDATE, catalog(tmp_path))
    expect(page.locator(".hit")).to_contain_text("striped zebras")


def test_the_index_and_the_headers_lead_here(page, served):
    page.goto(f"{served}/index.html")
    page.get_by_role("searchbox").fill("postgres")
    page.get_by_role("link", name="Search the transcripts for “postgres”").click()
    assert titles(page) == [LOGIN]
    follow(page.locator(".results h2 a"))
    page.locator(".top").get_by_role("link", name="Search").click()
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_a_title_loses_its_controls_and_an_indented_table_its_bars(page, tmp_path):
    session = sites.session("one", title="The \u202eotter plan")
    session.events[0].text = "Steps:\n  | Food | When |\n  | quinces | daily |"
    sites.save(tmp_path, session)
    sites.build(tmp_path)
    visit(page, (tmp_path / "site").as_uri(), q="quinces")
    assert titles(page) == ["The otter plan"]
    expect(page.get_by_role("list", name="Results")).to_contain_text("Food When quinces daily")

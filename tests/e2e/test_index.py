import csv
import io

import pyromark
import pytest
from playwright.sync_api import expect

from cca_site.model import PullRequest, Session, Usage
from cca_site.site.views import index
from tests.e2e import axe
from tests.e2e.waiting import follow, visit_material
from tests.live.servers import until
from tests.servers import serving_folder
from tests.sites import build, configure, mkdocs, save, session

HOSTILE = '=1+1;@cmd | </a></script><img src=x onerror=alert(1)> {{ 7*7 }} [x](javascript:alert(1)) "@octocat" #1'


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """A folder with an archive of four sessions, and their site in `alone`."""
    root = tmp_path_factory.mktemp("index")
    helper = Session(source="claude", id="a1", role="Explore", requests=[Usage("flat", 50_000, key="r1")])
    save(
        root,
        session("coupons", "2026-03-04", 2, 5, (10, 2), branch="feat/x", subagents=[helper], prs=[PullRequest(42)]),
        session("Café form", "2026-03-03", 0.25, 2, (3, 0), failed=True, branch="feat/x", user="web-dev"),
        session("layout", "2026-03-02", None, source="cursor"),
        session("hostile", "2026-03-01", 1, title=HOSTILE, branch=HOSTILE, user=HOSTILE, project=HOSTILE),
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(root))
        configure(root, use_directory_urls=False)
        mkdocs(root, "build", "--strict", "--site-dir", "alone")
    return root


def visit(page, url):
    page.goto(url)
    page.wait_for_selector(".index[data-ready]")
    return page


@pytest.fixture
def tab(page, sites):
    return visit(page, (sites / "alone/index.html").as_uri())


def titles(tab):
    return tab.locator("td.c-title a").all_text_contents()


def totals(tab):
    return tab.locator("[data-total]").all_text_contents()


def test_totals_follow_ticks_and_filters_and_the_address_keeps_them(tab):
    assert totals(tab) == ["4 sessions", "1 without cost data", "$3.75", "200k", "9m 00s", "+13 −2"]
    tab.get_by_label("Select layout").check()
    assert totals(tab) == ["1 session selected", "1 without cost data", "n/a", "n/a", "1m 00s", "0"]
    tab.get_by_label("Select Café form").check()
    tab.get_by_label("Filter by branches").select_option("feat/x")
    chosen = ["1 session selected", "1 more filtered out", "$0.25", "25k", "2m 00s", "+3 −0"]
    assert totals(tab) == chosen
    tab.reload()
    expect(tab.locator("[data-total]")).to_have_text(chosen)
    tab.get_by_label("Clear the selection").click()
    assert totals(tab)[:3] == ["2 of 4 sessions", "", "$2.75"]


def test_clicks_before_the_data_arrives_take_effect(page, sites):
    held = []
    page.route("**/index-rows.js*", lambda route: held.append(route))
    with serving_folder(sites / "alone") as root:
        with page.expect_request("**/index-rows.js*"):
            page.goto(f"{root}/index.html", wait_until="domcontentloaded")
        page.get_by_role("button", name="Errors").click()
        page.get_by_label("Select all the sessions").click()
        until(lambda: page.evaluate("true") and held)  # Playwright hands over a request only during a call
        held[0].continue_()
        page.wait_for_selector(".index[data-ready]")
        assert (titles(page), totals(page)[0]) == (["Café form"], "1 session selected")
        page.close()


def test_filters(tab):
    for words, found in [("CAFE", ["Café form"]), ("#42", ["coupons"]), ("please layout", ["layout"]), ("(.*", [])]:
        tab.get_by_label("Filter sessions").fill(words)
        assert titles(tab) == found
    expect(tab.locator(".empty")).to_contain_text("“(.*” in its title")
    tab.get_by_text("Clear the filters").click()
    for name, found in [("errors", ["Café form"]), ("subagents", ["coupons"])]:
        tab.click(f"[data-toggle={name}]")
        assert titles(tab) == found
        tab.keyboard.press("Escape")


def test_unknown_values_sort_last_either_way(tab):
    tab.click("[data-sort=cost]")
    assert titles(tab) == ["coupons", HOSTILE, "Café form", "layout"]
    tab.click("[data-sort=cost]")
    assert titles(tab) == ["Café form", HOSTILE, "coupons", "layout"]


def test_a_branch_has_a_subtotal_and_one_checkbox(tab):
    tab.get_by_text("Group by branch").click()
    assert tab.locator(".group .c-cost").all_text_contents() == ["$2.75", "n/a", "$1.00"]
    tab.get_by_label("Select all of shop: feat/x").check()
    assert totals(tab)[:3] == ["2 sessions selected", "", "$2.75"]


def test_keys_and_a_range(tab):
    for key in "jjkx":
        tab.keyboard.press(key)
    assert totals(tab)[2] == "$2.50"
    tab.get_by_label("Select layout").click(modifiers=["Shift"])
    assert totals(tab)[0] == "3 sessions selected"
    tab.keyboard.press("/")
    expect(tab.get_by_label("Filter sessions")).to_be_focused()


def test_csv_keeps_formulas_as_text(tab):
    with tab.expect_download() as download:
        tab.click("[data-action=csv]")
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [row["cost_usd"] for row in rows] == ["2.5", "0.25", "", "1"]
    assert rows[3]["title"] == rows[3]["branch"] == "'" + HOSTILE.replace(";@", ";'@")


def test_markdown_keeps_text_as_text(tab):
    tab.evaluate("() => { navigator.clipboard.writeText = async (text) => { window.copied = text } }")
    tab.get_by_text("Copy as Markdown").click()
    copied = tab.evaluate("copied")
    assert "@octocat" not in copied
    assert "1 without cost data" in copied
    link = tab.locator("td.c-title a").first.evaluate("link => link.href")
    tab.goto("about:blank")
    tab.set_content(pyromark.html(copied, options=pyromark.Options.ENABLE_TABLES))
    cells = [text.replace("\u2060", "") for text in tab.locator("tbody tr").nth(3).locator("td").all_text_contents()]
    assert cells[:7] == [HOSTILE, "2026-03-01", HOSTILE, HOSTILE, HOSTILE, "Claude Code", "$1.00"]
    assert tab.locator("a").count() == 4
    assert tab.locator("a").first.get_attribute("href") == link
    assert tab.locator("strong").nth(1).text_content() == "$3.75"


def test_the_page_reads_the_same_without_scripts(tab, browser):
    cells = "tbody td:not(.c-title, .c-started), td.c-title a, [data-total=cost]"
    plain = browser.new_page(java_script_enabled=False)
    plain.goto(tab.url)
    assert plain.locator(cells).all_text_contents() == tab.locator(cells).all_text_contents()
    assert titles(plain)[3] == HOSTILE
    expect(plain.get_by_label("Filter sessions")).to_be_hidden()
    plain.close()


def test_light_and_dark_follow_between_the_docs_and_the_sessions(page, sites):
    configure(sites, pages={"index.md": "# Home"}, theme="cca", plugins=["cca"], use_directory_urls=False)
    mkdocs(sites, "build", "--strict", "--site-dir", "docs-too")
    with serving_folder(sites / "docs-too") as root:
        page.goto(root)
        page.get_by_title("Switch to light colours").click()
        page.get_by_title("Switch to dark colours").click()
        follow(page.locator(".md-nav--primary").get_by_role("link", name="Sessions"))
        expect(page.locator("html")).to_have_attribute("data-cca-theme", "dark")
        page.get_by_text("Display", exact=True).click()
        page.get_by_role("button", name="Light").click()
        follow(page.get_by_role("link", name="Shop", exact=True))
        expect(page.locator("body")).to_have_attribute("data-md-color-scheme", "default")
        page.close()


def test_on_a_laptop_the_filters_share_a_line_and_the_period_stands_beside_the_heading(tab):
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.locator(".period select").select_option("week")
    tops = {control.bounding_box()["y"] for control in tab.locator(".filters > :not(.period):visible").all()}
    period = tab.locator(".period").bounding_box()
    assert len(tops) == 1 and period["y"] + period["height"] <= min(tops)


def test_a_phone_shows_the_cost_and_does_not_scroll_sideways(tab):
    tab.set_viewport_size({"width": 390, "height": 800})
    expect(tab.locator("td.c-cost").first).to_be_in_viewport(ratio=1)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, sites, scheme):
    page.emulate_media(color_scheme=scheme)
    visit(page, (sites / "alone/index.html").as_uri() + "#group=1").get_by_label("Select coupons").check()
    assert axe.violations(page) == []


def test_a_section_works_under_a_path_and_with_instant_navigation(page, sites):
    with serving_folder(sites) as root:
        url = f"{root}/under/a/path/"
        theme = {"name": "material", "font": False, "features": ["navigation.instant"]}
        configure(sites, pages={"index.md": "# Home"}, theme=theme, site_url=url)
        mkdocs(sites, "build", "--strict", "--site-dir", "under/a/path")
        visit_material(page, url)
        page.get_by_role("link", name="Sessions").click()
        page.wait_for_selector(".index[data-ready]")
        for key in "jjx":
            page.keyboard.press(key)
        assert totals(page)[2] == "$0.25"
        follow(page.get_by_role("link", name="coupons"))
        expect(page.locator("h1")).to_have_text("coupons")
        page.get_by_role("link", name="Sessions").click()
        expect(page.locator("[data-total=peak]")).to_have_text("200k")
        page.get_by_role("link", name="Shop", exact=True).click()
        expect(page.locator("h1")).to_have_text("Home")
        page.close()  # before its server


def test_a_long_list_is_drawn_in_steps_and_counted_whole(page, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "FIRST_ROWS", 5)
    save(tmp_path, *(session(f"n{number}", dollars=0.01) for number in range(80)))
    build(tmp_path)
    assert (tmp_path / "site/index.html").read_text("utf-8").count('href="s/') == 5
    visit(page, (tmp_path / "site/index.html").as_uri())
    assert len(titles(page)) == 50
    page.get_by_label("Select all the sessions").check()
    assert totals(page)[:3] == ["80 sessions selected", "", "$0.80"]
    page.keyboard.press("End")
    expect(page.locator("tr.ticked")).to_have_count(80)
    page.get_by_text("Group by branch").click()
    assert len(titles(page)) == 10
    page.get_by_text("Show 70 more sessions").click()
    assert len(titles(page)) > 50


def test_back_returns_to_the_open_group_and_the_link_that_was_followed(page, tmp_path):
    save(tmp_path, *(session(f"n{number:02}") for number in range(40)))
    build(tmp_path)
    visit(page, (tmp_path / "site/index.html").as_uri() + "#group=1")
    page.get_by_text("Show 30 more sessions").click()
    link = page.get_by_role("link", name="n35")
    link.focus()
    top = link.bounding_box()["y"]
    page.keyboard.press("Enter")
    page.wait_for_selector("#thread[data-ready]")
    page.go_back()
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)
    page.keyboard.press("j")
    expect(page.get_by_role("link", name="n36")).to_be_focused()


def test_a_new_column_needs_only_its_line(page, tmp_path, monkeypatch):
    monkeypatch.setattr(
        index, "COLUMNS", (*index.COLUMNS, index.IndexColumn("errors", "Failures", "count", csv="failures"))
    )
    save(tmp_path, session("fine", "2026-03-02"), session("broken", failed=True))
    build(tmp_path)
    visit(page, (tmp_path / "site/index.html").as_uri())
    page.get_by_role("button", name="Failures").click()
    assert (titles(page), page.locator("td.c-errors").all_text_contents()) == (["broken", "fine"], ["1", "0"])
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert [row["failures"] for row in rows] == ["1", "0"]

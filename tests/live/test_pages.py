"""Pages in a browser, against a real server, while a session grows."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from cca_site.model import urls
from cca_site.site.views import session as viewer
from tests import sites
from tests.e2e import axe
from tests.e2e.waiting import frames, visit_material
from tests.histories import Transcript
from tests.live.servers import edit, other_id, serving, until

AT_END = "scrollY + innerHeight >= document.documentElement.scrollHeight - 2"


@pytest.fixture
def chat(home, repo):
    transcript = Transcript(home, repo)
    for number in range(25):
        transcript.turn(f"Step {number}", f"output {number}", f"Done with step {number}.")
    return transcript


@pytest.fixture
def server(chat, repo, page):
    with serving(repo) as running:
        yield running
        page.close()


def visit(page, address):
    """Opens a page, and marks its window so that a reload shows."""
    page.goto(address)
    page.get_by_role("button", name="Live").wait_for()
    page.evaluate("window.same = true")


def test_the_viewer_grows_in_place(page, server, chat):
    visit(page, server.url + urls.session_url("claude", chat.id))
    row = page.locator("details.call").last
    row.locator("summary").first.click()
    expect(row).to_contain_text("output 24")
    page.evaluate("document.querySelector('section.turn').untouched = true; scrollTo(0, 1e6)")

    chat.reply("An afterthought.").turn("One more", reply="The <b>newest</b> reply.")
    expect(page.locator("#thread .reply").last).to_contain_text("The <b>newest</b> reply.")
    page.wait_for_function(f"() => {AT_END}")
    expect(page.locator("details.call[open]")).to_contain_text("output 24")
    assert page.evaluate("document.querySelector('section.turn').untouched")

    # Higher up, with text selected in the turn that is about to change.
    page.evaluate("dispatchEvent(new Event('wheel')); scrollBy({top: -900, behavior: 'instant'})")
    frames(page)
    page.evaluate("getSelection().selectAllChildren([...document.querySelectorAll('#thread .reply p')].at(-1))")
    position = page.evaluate("scrollY")
    chat.spawn("a1", task="Find the cart.")
    jump = page.get_by_role("button", name="Jump to latest")
    expect(jump).to_be_visible()
    expect(page.locator("#thread .call:not(.pending) + .sub a")).to_be_attached()  # with the last of its records
    assert page.evaluate("scrollY") == pytest.approx(position, abs=40)  # the header above it gains a line
    assert page.evaluate("String(getSelection())") == "The <b>newest</b> reply."
    assert axe.violations(page) == []
    jump.click()
    expect(jump).to_be_hidden()
    page.locator("details.call").last.locator("summary").first.click()
    expect(page.locator("details.call").last).to_contain_text("It is in cart.py.")  # from the new data
    for number in range(viewer.LONG):  # which changes the thread's own element
        chat.reply(f"Note {number}.")
    expect(page.locator("#thread.long .reply").last).to_contain_text(f"Note {viewer.LONG - 1}.")
    assert page.evaluate("window.same")

    # What is on the page is what a new visit gives.
    items = "[...document.querySelectorAll('#thread > section, #thread [id^=m-]:not(.outcome)')].map((x) => x.id)"
    grown = page.evaluate(items), page.inner_text(".head")
    page.reload()
    page.wait_for_selector("#thread[data-ready]")
    assert (page.evaluate(items), page.inner_text(".head")) == grown


def test_an_edit_reaches_a_turn_that_earlier_updates_passed_over(page, server, chat, repo):
    visit(page, server.url + urls.session_url("claude", chat.id))
    thread = page.locator("#thread")
    for number in range(2):  # the second is the first to leave out unchanged turns
        chat.turn(f"Later {number}", reply=f"Done later {number}.")
        expect(thread).to_contain_text(f"Done later {number}.")
    (file,) = (file for file in repo.glob("sessions/**/*.md") if b"Done with step 3." in file.read_bytes())
    edit(file, "Done with step 3.", "Taken out.")
    expect(thread).to_contain_text("Taken out.")
    expect(thread).not_to_contain_text("Done with step 3.")
    expect(thread).to_contain_text("Done with step 4.")
    assert page.evaluate("window.same")


def test_a_subagent_a_filter_and_the_pause(page, server, chat, repo):
    agent = chat.spawn("a1")
    address = urls.session_url("claude", chat.id, "a1")
    until(lambda: server.get(address).status == 200)
    visit(page, f"{server.url}{address}?show=replies")
    agent.turn("Look further.", reply="Also in basket.py.")
    expect(page.locator("#thread .reply").last).to_contain_text("Also in basket.py.")
    expect(page.locator("#thread .call")).to_be_hidden()

    page.get_by_role("button", name="Live").click()
    agent.reply("While paused.")
    until(lambda: "While paused." in page.evaluate("fetch(location.href).then((answer) => answer.text())"))
    assert "While paused." not in page.inner_text("#thread")
    page.get_by_role("button", name="Paused").click()
    expect(page.locator("#thread")).to_contain_text("While paused.")

    edit(next(repo.glob("sessions/**/agent-a1.md")), "basket.py", "a private file")
    expect(page.locator("#thread")).to_contain_text("Also in a private file.")
    assert page.evaluate("window.same")


def test_the_index_gains_a_running_session(page, server, home, repo):
    visit(page, server.url)
    page.wait_for_selector(".index[data-ready]")
    page.fill("[data-filter=text]", "step")
    page.check("[data-tick=row]")
    expect(page.locator(".running")).to_have_count(0)
    Transcript(home, repo, other_id(3)).turn("Filtered out")
    until(lambda: "Filtered out" in server.titles())  # the watcher has caught up, so what comes now is running
    Transcript(home, repo, other_id(2)).turn("Another step")
    expect(page.locator("tr[data-key]")).to_have_count(2)
    expect(page.locator("tr:has(.running)")).to_contain_text("Another step")
    expect(page.locator("tr.ticked")).to_contain_text("Step 0")
    assert page.input_value("[data-filter=text]") == "step"
    page.fill("[data-filter=text]", "")
    expect(page.locator("tr[data-key]")).to_have_count(3)
    assert page.evaluate("window.same")


def test_the_other_pages_follow(page, server, chat):
    def write(name):
        chat.tool("Write", {"file_path": f"{chat.cwd}/{name}", "content": f"print('{name}')\n"}, "ok", type="create")

    visit(page, server.url + urls.session_url("claude", chat.id, tab="dashboard"))
    write("cart.py")
    page.locator("details.file summary").click()
    write("tax.py")
    expect(page.locator("details.file")).to_have_count(2)
    expect(page.locator("details.file[open]")).to_contain_text("print('cart.py')")
    assert page.evaluate("window.same")

    visit(page, server.url + urls.branch_url("shop", "main"))
    write("ship.py")
    expect(page.locator("main")).to_contain_text("ship.py")
    assert page.evaluate("window.same")

    visit(page, server.url + urls.session_url("claude", chat.id, tab="inspector"))
    page.wait_for_selector("#inspector [data-event]")
    page.fill("#inspector input[type=search]", "zebra")
    chat.prompt("A zebra crossing")
    expect(page.locator("#inspector")).to_contain_text("A zebra crossing")
    assert page.evaluate("window.same")

    visit(page, server.url + "search.html")
    catalog = page.get_attribute(".search", "data-catalog")
    chat.prompt("An okapi")
    expect(page.locator(".search")).not_to_have_attribute("data-catalog", catalog)
    page.fill(".search input[type=search]", "okapi")
    expect(page.locator(".results")).to_contain_text("An okapi")
    assert page.evaluate("window.same")

    visit(page, server.url + urls.session_url("claude", chat.id, tab="simulation"))
    page.locator("#calls tbody input").first.uncheck()
    chat.tool("Grep", {"pattern": "giraffe"}, "none").reply("Nothing.")
    expect(page.locator("#calls")).to_contain_text("giraffe")
    expect(page.locator("#calls tbody input:not(:checked)")).to_have_count(1)
    expect(page.locator("#calls tbody input:not(:checked)")).to_be_focused()
    assert page.evaluate("window.same")


def test_the_browser_keeps_the_token_and_the_first_session_fills_an_empty_site(page, home, repo):
    with serving(repo, "serve", "--token", "open sesame") as server:
        visit(page, f"{server.url}index.html?token=open+sesame#text=first")
        assert page.url == f"{server.url}index.html#text=first"
        assert page.evaluate("document.cookie") == ""
        Transcript(home, repo).turn("The very first")
        expect(page.locator("tr[data-key]")).to_contain_text("The very first")
        page.close()
        assert "sesame" not in server.output


def test_inside_a_material_site_under_a_path(page, home, repo, cca):
    theme = {"name": "material", "font": False, "features": ["navigation.instant"]}
    sites.configure(repo, pages={"index.md": "# Docs"}, theme=theme, site_url="https://example.com/shop/")
    Transcript(home, repo).turn("Earlier")
    cca("export", cwd=repo)
    with serving(repo, "mkdocs", "serve") as server:
        visit_material(page, f"{server.url}shop/")
        page.locator(".md-sidebar--primary").get_by_role("link", name="Sessions").click()
        page.get_by_role("button", name="Live").wait_for()
        page.evaluate("window.same = true")
        later = Transcript(home, repo, other_id(2), start=datetime.now(UTC)).turn("Later")
        expect(page.locator("tr:has(.running)")).to_contain_text("Later")
        assert page.evaluate("window.same")

        visit(page, f"{server.url}shop/sessions/{urls.session_url('claude', later.id, tab='inspector')}")
        expect(page.locator(".rows a").last).to_contain_text("They pass.")
        page.click(".rows [data-kind=call]")
        page.get_by_text("Raw record").click()
        expect(page.locator(".source pre").last).to_contain_text('"tool_use_id"')
        page.close()

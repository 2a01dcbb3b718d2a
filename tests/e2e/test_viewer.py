import msgspec
import pytest
from playwright.sync_api import expect

from cca_site.analysis.threads import timeline
from cca_site.model import Edit, Event, Session, urls
from cca_site.site import thread_data
from cca_site.site.views.items import LONGEST_MESSAGE
from tests.e2e import axe
from tests.e2e.waiting import address_ends, follow, frames
from tests.site import sample


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    return sample.publish(sample.everything(), tmp_path_factory.mktemp("site"))


def visit(page, address):
    page.goto(address)
    page.wait_for_selector("#thread[data-ready]", state="attached")


def unfold(page):
    """Expands everything and scrolls past it, since a fold is filled only near the screen."""
    page.keyboard.press("x")
    frames(page)  # in which the viewer keeps its place
    for fold in page.locator("details[id]").all():
        fold.evaluate("fold => fold.scrollIntoView()")
        expect(fold.locator(".detail").first).to_be_attached()


def boxes(page, *selectors):
    """All at one moment."""
    return page.evaluate("all => all.map(one => document.querySelector(one).getBoundingClientRect())", selectors)


def visible(page):
    script = "all => all.filter(item => item.checkVisibility()).map(item => item.id.slice(2))"
    return page.eval_on_selector_all("[id^=m-]:not(.outcome)", script)


def test_a_huge_prompt_is_folded_and_opens_whole(page, tmp_path):
    text = "A pasted log\n" + f"{'word ' * 199}\n" * (LONGEST_MESSAGE // 990) + "The very end"
    visit(page, sample.publish(Session(source="claude", id="main", events=[Event("prompt", "log", text)]), tmp_path))
    fold = page.locator("#m-log")
    expect(fold.locator("summary")).to_contain_text("1M chars")
    fold.locator("summary").click()
    expect(fold.locator(".detail")).to_be_attached()
    assert text in fold.text_content()


def test_columns_counters_and_digest(page, url):
    visit(page, url)
    ask, plan, edit, think, run = boxes(page, "#m-ask", "#m-plan", "#m-edit", "#m-think", ".run")
    assert ask["x"] < plan["x"] < edit["x"]
    assert think["y"] == run["y"]
    assert " | ".join(page.locator(".chip").all_inner_texts()) == (
        "2 prompts | 1 command | 1 teammate | 1 notice | 1 compaction | 3 replies | 1 thinking | 3 system | "
        "8 calls | 8 results | 1 error | 1 edit | 1 subagent | 1 skill"
    )
    expect(page.locator(".digest")).to_have_text("Changedcart.py +1 −1Last replyShipped.")
    expect(page.locator(".run > summary")).to_have_text("3 reads m0.py, m1.py, m2.py")
    expect(page.locator("#m-think > summary")).to_contain_text("Perhaps rounding")
    expect(page.locator("#m-plan .t-keyword")).to_have_text("return")


def test_a_row_opens_to_its_diff_or_to_the_head_and_tail_of_its_output(page, url):
    visit(page, url)
    page.click("#m-edit > summary")
    expect(page.locator("#m-edit .add[data-n='4']")).to_have_text("return sum(prices)")
    page.click("#m-log > summary")
    expect(page.locator("#m-logr")).to_contain_text("order 199")
    expect(page.locator("#m-logr")).not_to_contain_text("needle")
    page.get_by_text("Show 172 more lines").click()
    expect(page.locator("#m-logr")).to_contain_text("needle")


def test_every_key_resolves_clear_of_the_toolbar(page, url):
    visit(page, url + "?level=outline#m-read1r")
    expect(page.locator("#m-read1r")).to_contain_text("import m1")
    go = """key => new Promise(done => {
        addEventListener("hashchange", () => done(), { once: true });
        location.hash = `m-${key}`;
    })"""
    for event in sample.everything().events:
        page.evaluate(go, event.key)
        selector = f".current#m-{event.key}, .current #m-{event.key}"
        expect(page.locator(selector)).to_be_in_viewport()
        frames(page)
        found, bar = boxes(page, selector, ".toolbar")
        assert found["top"] >= bar["bottom"], event.key


def test_a_link_to_a_turn_that_is_now_part_of_another_opens_its_first_event(page, url):
    visit(page, url + "#t-bell")
    expect(page.locator(".current")).to_have_id("m-bell")


def test_search_reaches_folded_text_and_lives_in_the_url(page, url):
    visit(page, url)
    page.keyboard.press("/")
    page.keyboard.type("NEEDLE buried")
    address_ends(page, ".html#m-log&q=NEEDLE+buried")
    expect(page.locator("#m-logr mark").first).to_be_in_viewport()
    page.reload()
    expect(page.locator("#m-logr mark")).to_have_text(["buried", "needle"])
    page.keyboard.press("Escape")
    expect(page.locator("mark")).to_have_count(0)
    page.goto(url + "#q=cart.total(1")  # the same document, which is ready already
    address_ends(page, "#m-plan&q=cart.total%281")
    assert "".join(page.locator("#m-plan mark").all_inner_texts()) == "cart.total(1"


def test_words_of_neighbouring_blocks_stay_apart_and_code_keeps_its_marks(page, tmp_path):
    session = sample.everything()
    session.events[-1].text = "- first\n- second\n\n|a|b|\n|-|-|\n|one|two|\n\n``` a `` b ```"
    session.events[1].text = "Cut short:\n```py\nreturn 1"
    visit(page, sample.publish(session, tmp_path) + '#q="first second"')
    expect(page.locator(".digest .ending")).to_have_text("first second a b one two a b")
    expect(page.locator("#m-last mark")).to_have_text(["first", "second"])
    page.get_by_role("searchbox").fill("onetwo")
    expect(page.locator("[value=matches]")).to_have_text("Matches (0)")
    page.click("#m-think > summary")
    expect(page.locator("#m-think pre")).to_have_text("return 1")


def test_levels_and_filter(page, url):
    visit(page, url)
    assert not {"hook", "read0", "oops"} & set(visible(page))
    page.get_by_role("button", name="Outline").click()
    assert visible(page) == ["ask", "done", "slash", "summary", "again", "last"]
    page.get_by_role("button", name="Everything").click()
    assert {"hook", "read0", "oops"} <= set(visible(page))
    page.click(".views summary")
    page.get_by_role("checkbox", name="errors").check()
    address_ends(page, "?level=everything&show=errors")
    visit(page, page.url)
    assert visible(page) == ["test"]


def test_keys_and_jumps(page, url):
    visit(page, url)
    for key, target in (("j", "ask"), ("j", "again"), ("k", "ask"), ("e", "test")):
        page.keyboard.press(key)
        expect(page.locator(".current")).to_have_id(f"m-{target}")
    expect(page.locator("#m-test > summary")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#m-test")).not_to_have_attribute("open", "")
    page.click("[data-jump=skills]")
    expect(page.locator(".current")).to_contain_text("Always round half up.")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next error")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_preferences_follow_the_reader_to_a_subagent_and_back(page, url):
    visit(page, url)
    page.get_by_text("Display").click()
    page.get_by_role("button", name="Dark").click()
    page.get_by_role("button", name="Compact", exact=True).click()
    follow(page.get_by_role("link", name="Open Explore"))
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.click(".facts .i-back")
    expect(page.locator("#m-spawn.current > summary")).to_have_css("min-height", "24px")


def test_copy_link(page, url):
    visit(page, url + "?level=everything")
    page.evaluate("() => { navigator.clipboard.writeText = async text => { window.copied = text } }")
    page.hover("#m-plan")
    page.click("#m-plan [data-link]")
    assert page.evaluate("window.copied") == url + "#m-plan"


def test_markup_in_any_field_stays_text(page, tmp_path):
    visit(page, sample.publish(sample.hostile(), tmp_path) + "?level=everything&q=<script>")
    unfold(page)
    assert page.locator("body :is(img, script, [onerror], a[href^=javascript])").count() == 0
    assert "\x1b" not in page.content()
    expect(page.locator("h1")).to_contain_text("<script>alert(2)</script>")


def test_the_data_gives_back_every_event_and_request(page, tmp_path, monkeypatch):
    monkeypatch.setattr(thread_data, "CHUNK", 4)  # so that some calls and their results are in different files
    session = sample.everything()
    session.events[5].time, session.events[0].text = None, "Fix the 🛒."
    visit(page, sample.publish(session, tmp_path))
    thread = page.evaluate("CcaItems.data().then(thread => CcaThread.complete(thread).then(() => thread))")
    assert [event["weight"] for event in thread["events"]] == list(map(timeline.weight, session.events))
    assert msgspec.convert(thread["events"], list[Event]) == session.events
    assert msgspec.convert(thread["requests"], list[type(session.requests[0])]) == session.requests


def test_missing_data_is_reported_and_tried_again(page, tmp_path):
    address = sample.publish(sample.everything(), tmp_path)
    data = tmp_path / f"{urls.thread_stem('claude', 'main')}.js"
    content = data.read_bytes()
    data.write_bytes(b"")
    visit(page, address + "#m-edit")
    expect(page.get_by_role("alert")).to_contain_text("holds no data")
    data.write_bytes(content)
    page.click("#m-edit > summary")
    page.click("#m-edit > summary")
    expect(page.locator("#m-edit .detail")).to_contain_text("sum(prices)")


def test_state_is_given_to_a_turn_that_is_swapped_in(page, tmp_path):
    session = sample.everything()
    visit(page, sample.publish(session, tmp_path) + "?q=shipped&show=calls,replies")
    page.click("#m-cut > summary")
    expect(page.locator("#m-cut")).to_contain_text("No result was recorded")
    session.events += [Event("result", "cutr", "Pushed", call="cut"), Event("reply", "more", "Shipped twice.")]
    sample.publish(session, tmp_path)
    swap = """html => {
        const fresh = new DOMParser().parseFromString(html, "text/html");
        document.getElementById("thread").dataset.thread = fresh.getElementById("thread").dataset.thread;
        const turn = fresh.getElementById("t-again");
        document.getElementById("t-again").replaceWith(turn);
        return CcaViewer.apply(turn);
    }"""
    page.evaluate(swap, next(iter(sample.render(session).values())))
    expect(page.locator("#m-cutr")).to_contain_text("Pushed")
    expect(page.locator("#m-more mark")).to_have_text("Shipped")
    expect(page.locator("#m-again")).to_be_hidden()
    expect(page.locator("[data-jump=replies]")).to_have_text("4 replies")


def test_a_long_result_is_loaded_only_when_it_is_opened(page, url):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, url + "#m-edit")
    assert not any(".r0.js" in address for address in asked)
    page.click("#m-log > summary")
    expect(page.locator("#m-logr")).to_contain_text("order 199")


def test_an_open_result_follows_its_data(page, tmp_path):
    session = sample.everything()
    visit(page, sample.publish(session, tmp_path) + "#m-log")
    expect(page.locator("#m-logr")).to_contain_text("order 199")
    next(event for event in session.events if event.key == "logr").text = sample.LOG.replace("199", "last")
    sample.publish(session, tmp_path)
    address = sample.Parsed(next(iter(sample.render(session).values()))).values("data-thread")[0]
    page.evaluate("to => { thread.dataset.thread = to; document.dispatchEvent(new Event('cca:update')) }", address)
    expect(page.locator("#m-logr")).to_contain_text("order last")


def talk(*events):
    return Session(source="claude", id="main", events=sample.timed(list(events)))


def test_a_match_opens_on_the_line_that_has_all_its_words(page, tmp_path):
    lines = [f"timeout {number} was set" for number in range(400)]
    lines[300] = "x" * 300 + " the proxy’s timeout in ~/notes/net.txt"
    edit = Edit("net.txt", "create", "\n".join(lines))
    session = talk(*sample.call("write", "Write", {}, "Done", edits=[edit], added=400, removed=0))
    address = sample.publish(session, tmp_path)
    for words, marked in (("proxy's timeout", "proxy’s"), ("timeout /home/dev/notes/net.txt", "~/notes/net.txt")):
        page.goto("about:blank")
        visit(page, f"{address}#m-write&q={words}")
        expect(page.locator("mark", has_text=marked)).to_be_in_viewport()


def test_the_sticky_prompt_stops_above_a_notice_and_a_summary(page, tmp_path):
    steps = [Event("reply", f"s{number}", "Step.\n\n" * 40) for number in range(3)]
    bell, summary = Event("notice", "bell", "It ended"), Event("compaction", "summary", "So far")
    session = talk(Event("prompt", "ask", "Go.\n\n" * 5), steps[0], bell, steps[1], summary, steps[2])
    visit(page, sample.publish(session, tmp_path))
    for earlier, later in (("#m-ask", "#m-bell"), ("#m-bell", "#m-summary")):
        page.locator(later).evaluate("item => item.scrollIntoView()")
        above, below = boxes(page, earlier, later)
        assert above["bottom"] <= below["top"]


def test_a_long_prompt_and_a_diff_open_wide(page, tmp_path):
    edit = Edit("cart.py", "update", "@@ -1 +1 @@\n-old\n+new")
    change = sample.call("edit", "Edit", {}, "Done", edits=[edit], added=1, removed=1)
    session = talk(Event("prompt", "ask", "A step of the plan.\n\n" * 40), Event("reply", "say", "On it."), *change)
    page.set_viewport_size({"width": 1280, "height": 800})
    visit(page, sample.publish(session, tmp_path))
    page.click("#m-edit > summary")
    expect(page.locator("#m-edit .add")).to_be_visible()
    reply, diff = boxes(page, "#m-say", "#m-edit .diff")
    assert diff["width"] > 850 and diff["top"] >= reply["bottom"]
    page.get_by_role("button", name="Show all of this message").click()
    assert boxes(page, "#m-ask")[0]["width"] > 800


def test_back_returns_to_the_same_place_with_the_same_folds_and_focus(page, url):
    page.set_viewport_size({"width": 1280, "height": 500})
    visit(page, url)
    page.click(".run > summary")
    page.click("#m-log > summary")
    expect(page.locator("#m-logr")).to_be_visible()
    link = page.get_by_role("link", name="Open Explore")
    link.focus()
    frames(page)
    top = link.bounding_box()["y"]
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Survey the code.")
    page.go_back()
    expect(link).to_be_focused()
    expect(page.locator("#m-read1")).to_be_visible()
    expect(page.locator("#m-logr")).to_be_visible()
    frames(page)
    assert link.bounding_box()["y"] == pytest.approx(top, abs=3)


def test_a_link_to_a_prompt_holds_while_the_turns_above_it_are_laid_out(page, tmp_path):
    events = []
    for turn in range(40):
        events += [Event("prompt", f"p{turn}", "Ask.\n\n" * (turn % 5 * 12 + 1))]
        events += [Event("reply", f"r{turn}x{step}", "Step.\n\n" * (turn % 3 + 1)) for step in range(turn % 7 * 6)]
    address = sample.publish(talk(*events), tmp_path)
    page.set_viewport_size({"width": 1280, "height": 800})
    for turn in (8, 22, 30):
        page.goto("about:blank")
        visit(page, f"{address}#m-p{turn}")
        page.locator("section.turn").nth(turn - 1).evaluate("turn => turn.style.paddingTop = '900px'")
        page.wait_for_function(
            "id => Math.abs(document.getElementById(id).getBoundingClientRect().top - CcaToolbar.edge() - 36) < 8",
            arg=f"m-p{turn}",
        )


def test_a_link_can_be_copied_by_hand_if_the_clipboard_is_refused(page, url):
    visit(page, url)
    page.evaluate(
        "() => { navigator.clipboard.writeText = () => Promise.reject(); document.execCommand = () => false }"
    )
    page.hover("#m-plan")
    page.click("#m-plan [data-link]")
    field = page.get_by_role("dialog").get_by_role("textbox")
    expect(field).to_have_value(url + "#m-plan")
    expect(field).to_be_focused()


def test_the_prompt_sticks_and_a_link_lands_deep_in_a_long_session(page, tmp_path):
    session = sample.everything()
    for number in range(600):
        session.events += [Event("reply", f"s{number}", "Step.\n\n" * (number % 7 + 1))]
        session.events += sample.call(f"c{number}", "Bash", {"command": "make"}, f"built {number}")
    visit(page, sample.publish(session, tmp_path) + "#m-c450r")
    expect(page.locator("#m-c450r")).to_be_in_viewport()
    expect(page.locator("#m-again")).to_be_in_viewport()
    page.keyboard.press("k")
    expect(page.locator("#t-again > header")).to_be_in_viewport()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_accessible_and_never_wider_than_the_screen(page, url, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 6000})
    visit(page, url + "?level=everything")
    unfold(page)
    assert axe.violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width

import json

import pyromark
import pytest
from playwright.sync_api import expect

from cca_site.analysis.lists.rows import document
from cca_site.analysis.pricing import Prices
from cca_site.model import Event, Image, Session, totals
from cca_site.site.data import data_file
from tests import sites
from tests.e2e import axe, test_dashboard
from tests.e2e.inspecting import cells, download, keys, show, table, unfold, views, visit
from tests.e2e.waiting import address_has, follow, frames
from tests.site import sample

VIEWS = ["events", "timeline", "context", "agents", "tasks", "cron", "questions", "logs", "state"]
PROSE = """# Plan

Use **bold**, *slanted*, ~~gone~~, `code` and [a link](https://example.com/a), or https://example.com/b.
A second line with 1 < 2 & __init__.

- one
  - nested
- [x] two

3. third

> quoted

| a | b |
| --- | --- |
| 1 | 2 |

````python
print("```")
````"""


def full(text="Which?"):
    """The sample session, with something for every view."""
    session = sample.everything()
    made = [{"id": "1", "subject": text, "description": text, "owner": text, "status": "in_progress"}]
    facts = {
        "tasks": [*made, {"id": "2", "subject": "Ship", "status": "pending", "blocked_by": ["1"]}],
        "cron": [{"id": text, "schedule": text, "prompt": text}],
        "questions": [{"question": text, "options": [{"label": text}, {"label": "Neither"}], "answer": text}],
    }
    session.events += [
        *sample.call("board", "Plan", {"note": text}, "Saved 🙂", facts=facts),
        Event("system", "odd", "new-record", subtype="unknown"),
        Event("prompt", "shot", "See this.", images=[Image("image/png")]),
        Event("reply", "prose", PROSE, api=3),
    ]
    sample.timed(session.events)
    session.subagents.append(Session(source="claude", id="lost", role="worker", title=text))
    return session


def long(calls):
    events = [Event("prompt", "ask", "Go.")]
    for number in range(calls):
        events += sample.call(f"c{number}", "Bash", {"command": f"step {number}"}, f"output-{number}.")
    return Session(source="claude", id="long", events=sample.timed(events))


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    return sample.publish(full(), tmp_path_factory.mktemp("site"))


def test_filters_combine_and_live_in_the_url(page, url):
    visit(page, url)
    assert cells(page, "[data-event=test]") == [["12–13", "11:50:22", "Bash", "pytest", "failed · 2s"]]
    assert "testr" not in keys(page) and "stray" in keys(page)
    for value, wanted in (("call:Bash", ["test", "log", "wipe", "cut"]), ("unknown:new-record", ["odd"])):
        page.select_option("[name=type]", value)
        assert keys(page) == wanted
    page.select_option("[name=type]", "")
    page.keyboard.press("Tab")
    page.check("[name=issues]")
    assert keys(page) == ["test"]
    page.uncheck("[name=issues]")
    for words, wanted in (("NEEDLE commit", ["log"]), ('"total is fixed"', ["done"]), ("(.*", [])):
        page.fill("[name=find]", words)
        expect(page.locator(".rows a")).to_have_count(len(wanted))
        assert keys(page) == wanted
    page.fill("[name=find]", "import")
    show(page, "logs")
    assert keys(page) == ["testr", "hook", "rewind", "summary"]
    page.select_option("[name=severity]", "error")
    assert keys(page) == ["testr"]
    show(page, "events")
    page.reload()
    expect(page.locator(".rows a")).to_have_count(3)
    expect(page.locator("[name=find]")).to_have_value("import")


def test_the_drawer_the_keys_and_the_way_back_to_the_discussion(page, url):
    page.goto(url + "?level=outline")
    page.get_by_role("link", name="Inspector").click()
    expect(page.locator("#inspector[data-view=events]")).to_be_visible()
    expect(page.locator("#thread")).to_be_hidden()
    page.keyboard.press("e")
    expect(page.locator(".drawer .outcome")).to_contain_text("AssertionError: 3 != 4")
    expect(page.locator(".drawer .source")).to_have_count(0)
    page.keyboard.press("j")
    address_has(page, "event=log")
    page.keyboard.press("Escape")
    expect(page.locator("[data-event=log]")).to_be_focused()
    page.keyboard.press("?")
    expect(page.locator("dialog")).to_contain_text("Open the next issue")
    page.keyboard.press("Escape")
    page.click("[data-event=edit]")
    page.get_by_text("Show it there").click()
    expect(page.locator("#m-edit.current")).to_be_in_viewport()
    page.keyboard.press("e")
    expect(page.locator("#m-test.current")).to_be_visible()
    page.go_back()
    expect(page.locator(".drawer .add")).to_have_text("return sum(prices)")
    page.keyboard.press("/")
    expect(page.locator("[name=find]")).to_be_focused()


def test_the_timeline_agrees_with_the_header_and_opens_a_turns_steps(page, url):
    visit(page, url, "timeline")
    assert table(page, "Figures by tool")[0][:3] == ["Read", "3", "0"]
    expect(page.locator(".turns summary small").first).to_have_text(
        page.locator("#t-ask > header > span").text_content()
    )
    active = page.locator(".head .figures dd").nth(1).inner_text()
    assert cells(page, ".tiles > div")[0][:2] == ["Active", active]
    page.locator(".turns summary").first.click()
    address_has(page, "turns=1")
    page.reload()
    expect(page.locator(".deeds")).to_have_text(["ThinkingReply", "Reply"])


def test_agents_tasks_and_what_is_left_out(page, url):
    visit(page, url, "tasks")
    assert views(page) == VIEWS
    expect(page.locator("[data-status=pending] .waits")).to_have_text("Blocked by #1")
    show(page, "agents")
    assert [(row[1], row[2], row[-1]) for row in table(page, "Agent tree")] == [
        ("$5.00", "$4.00", ""),
        ("$1.00", "$1.00", "The call"),
        ("n/a", "n/a", "Parent unknown"),
    ]
    page.get_by_role("link", name="Survey the code.").click()
    expect(page.locator(".rows a")).to_have_count(2)
    assert views(page) == ["events", "timeline", "context", "state"]
    visit(page, url, "agents")
    page.get_by_role("link", name="Which?").click()
    expect(page.locator("#inspector[data-view=state] .state").first).to_contain_text("Startedn/a")
    assert views(page) == ["state"]


def test_the_json_download_is_the_whole_session(page, url):
    visit(page, url, "state")
    found, session = json.loads(download(page, "JSON")), full()
    wanted = document(session, totals.summarize(session), Prices(), "", True)
    wanted["events"][-2]["images"] = [{"media_type": "image/png", "data": None}]
    assert [(one["id"], one["events"]) for one in found.pop("subagents")] == [
        (one["id"], json.loads(json.dumps(one["events"]))) for one in wanted.pop("subagents")
    ]
    shared = wanted.keys() & found.keys()
    assert wanted.keys() - shared == {"path", "url", "setup", "context"}
    assert {name: found[name] for name in shared} == json.loads(json.dumps({name: wanted[name] for name in shared}))


def test_a_long_list_draws_few_rows_and_keeps_its_place(page, tmp_path):
    address = sample.publish(long(1500), tmp_path)
    visit(page, address, "events&event=c1200r")
    expect(page.locator(".drawer")).to_contain_text("output-1200.")
    expect(page.locator("[data-event=c1200][aria-current]")).to_be_in_viewport()
    visit(page, address, "events&at=c1000")
    assert len(keys(page)) < 100
    frames(page)  # a wheel moves only what has been drawn
    page.mouse.wheel(0, 280)
    address_has(page, "at=c1010")
    show(page, "state")
    show(page, "events")
    expect(page.locator("[data-event=c1010]")).to_be_in_viewport()
    page.fill("[name=find]", "output-1499.")
    assert keys(page) == ["c1499"]


def test_an_update_keeps_the_filter_and_follows_the_end(page, tmp_path):
    visit(page, sample.publish(long(100), tmp_path))
    page.fill("[name=find]", "step")
    page.evaluate("scrollTo(0, 1e6)")
    sample.publish(long(150), tmp_path)
    html = next(iter(sample.render(long(150)).values()))
    script = "names => { thread.dataset.thread = names; document.dispatchEvent(new Event('cca:update')) }"
    page.evaluate(script, sample.Parsed(html).values("data-thread")[0])
    expect(page.locator("[data-event=c149]")).to_be_in_viewport()
    expect(page.locator(".listing output")).to_have_text("150 of 151 rows")
    expect(page.locator("[name=find]")).to_be_focused()


@pytest.mark.parametrize(
    ("scheme", "width"), [pytest.param("light", 1280, marks=pytest.mark.exhaustive), ("dark", 390)]
)
def test_every_view_is_accessible_and_fits(page, url, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, url, "events&event=test")
    assert axe.violations(page, ".drawer") == []
    page.keyboard.press("Escape")
    for view in VIEWS:
        show(page, view)
        unfold(page)
        assert axe.violations(page, "#inspector") == [], view
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view


def test_hostile_text_stays_text_in_every_view_and_in_the_download(page, tmp_path):
    session = sample.hostile()
    session.events += full(sample.HOSTILE).events[-5:]
    session.setup, session.context = [], {sample.HOSTILE: 5}
    (tmp_path / "index-rows.js").write_bytes(data_file("index-rows.js", []).content)  # a fork looks for its origin
    visit(page, sample.publish(session, tmp_path))
    for _ in keys(page):
        page.keyboard.press("j")
        assert page.locator(".drawer :is(img, script, [href^=javascript])").count() == 0
    page.keyboard.press("Escape")
    for view in views(page):
        show(page, view)
        unfold(page)
        assert page.locator("#inspector :is(img, script, [href^=javascript])").count() == 0
        assert "\x1b" not in page.locator("#inspector").text_content()
    html = sample.Parsed(pyromark.html(download(page, "Markdown")))
    assert "onerror=alert(1)" in html.text
    assert not {"img", "script"} & {tag for tag, _ in html.tags}
    assert html.values("href") == []


def test_the_rail_groups_filters_and_stays_open(page, tmp_path):
    others = [sites.session("Two", branch="fix", failed=True), sites.session("Three", project="admin")]
    sites.save(tmp_path, sites.session("One"), *others)
    sites.build(tmp_path)
    row = next(row for row in json.loads((tmp_path / "site/sessions.json").read_bytes()) if row["id"] == "One")
    visit(page, (tmp_path / "site" / row["url"]).as_uri(), "timeline")
    expect(page.locator(".rail")).to_have_count(0)
    page.get_by_role("button", name="Other sessions").click()
    expect(page.locator(".rail [aria-current] span")).to_have_text("One")
    assert sorted(page.locator(".rail summary").all_text_contents()) == ["admin1", "fix1", "main1", "shop2"]
    assert axe.violations(page, ".rail") == []
    page.set_viewport_size({"width": 1200, "height": 800})
    show(page, "events")
    page.keyboard.press("j")
    assert page.eval_on_selector(".top .trail", "trail => trail.scrollWidth <= trail.clientWidth")  # beside the drawer
    page.keyboard.press("Escape")
    show(page, "timeline")
    page.get_by_label("With errors").check()
    page.locator(".rail a").click()
    expect(page.locator(".rail [aria-current] span")).to_have_text("Two")
    expect(page.locator("#inspector[data-view=timeline]")).to_be_visible()
    page.get_by_role("button", name="Other sessions").click()
    expect(page.locator(".rail")).to_be_hidden()
    page.set_viewport_size({"width": 390, "height": 800})
    follow(page.get_by_role("link", name="Dashboard"))
    page.keyboard.press("/")
    expect(page.get_by_label("Find a session")).to_be_focused()
    page.keyboard.type("ádmin")
    expect(page.locator("dialog .rail a span")).to_have_text(["Three"])


def test_a_file_that_opens_alone_links_to_its_subagents_and_downloads(page, tmp_path, cca):
    sites.save(tmp_path, sample.everything())
    cca("generate-html", tmp_path / "sessions/main.md", tmp_path / "one.html")
    visit(page, (tmp_path / "one-discussion.html").as_uri(), "state")
    assert json.loads(download(page, "JSON"))["events"][0]["text"] == "Fix the **cart** total."
    show(page, "agents")
    page.get_by_role("link", name="Survey the code.").click()
    expect(page.locator(".rows b")).to_have_text(["Prompt", "Reply"])


def test_an_agents_own_cost_is_marked_if_it_is_estimated(page, tmp_path):
    session = test_dashboard.session()
    session.requests[0].estimated_output = 1000
    visit(page, sample.publish(session, tmp_path), "agents")
    assert [row[2].startswith("~") for row in table(page, "Agent tree")] == [True, False]

import zlib

import pytest

from cca_site.model import FEEDBACK, Event, Session, Usage, urls
from cca_site.site import labels, thread_data
from cca_site.site import session as pages
from cca_site.site.context import File
from cca_site.site.threads import Tab
from cca_site.site.views.header import header
from cca_site.site.views.items import LONGEST_MESSAGE, Divider, FoldedRun
from cca_site.site.views.rows import CallRow
from cca_site.site.views.session import discussion
from tests import data_files
from tests.site import sample
from tests.site.sample import Parsed

MAIN = urls.session_url("claude", "main")
HELPER = urls.session_url("claude", "main", "helper")


def main_page(session, section="sessions"):
    return Parsed(sample.render(session, section)[MAIN])


def thread(session):
    return sample.thread(session, sample.site())


def items(session):
    """All that the Discussion shows, in order."""
    bands = [band for turn in discussion(thread(session)).turns for band in turn.bands]
    cells = [cell for band in bands for cell in (band.above, band.inputs, *(one.items for one in band.cells))]
    return [one for cell in cells for item in cell for one in (item.folds if isinstance(item, FoldedRun) else [item])]


def test_every_event_but_a_paired_result_is_on_the_page_in_order():
    session = sample.everything()
    expected = [f"m-{event.key}" for event in session.events if event.kind != "result" or event.key == "stray"]
    assert [name for name in main_page(session).values("id") if name.startswith("m-")] == expected


def test_a_row_says_what_a_call_did_and_how_it_went():
    rows = thread(sample.everything()).rows
    assert rows["edit"] == CallRow("edit", "Edit", "cart.py", lines=(1, 1), took="2s")
    assert rows["test"] == CallRow(
        "shell", "Bash", "pytest", "error", "failed", took="2s", reason="AssertionError: 3 != 4"
    )
    assert rows["cut"] == CallRow("shell", "Bash", "git push", "pending", "no result")


def test_a_huge_prompt_is_folded_and_whole_in_the_data():
    text = "A pasted log\n" + "x" * LONGEST_MESSAGE
    session = Session(source="claude", id="main", events=[Event("prompt", "log", text)])
    (fold,) = items(session)
    assert (fold.key, fold.row.kind, fold.row.outcome) == ("log", "prompt", "1M chars")
    assert len(sample.render(session, "sessions")[MAIN]) < LONGEST_MESSAGE / 10
    assert text.replace("\n", "\\n").encode() in zlib.decompress(
        thread_data.of(thread(session)).packed[0].deflated, -15
    )


def test_rows_read_without_scripts():
    text = main_page(sample.everything()).text
    assert "Bash pytest failed · 2s AssertionError: 3 != 4" in text
    assert "buried needle" not in text


def test_turn_costs_add_up_to_the_session_with_its_subagent():
    view = discussion(thread(sample.everything()))
    assert [turn.figures.cost for turn in view.turns] == ["$3.00", "$1.00", None, "$1.00"]
    assert view.header.cost.label == "$5.00"
    assert "7 calls · 1 error · 1 file +1 −1" in main_page(sample.everything()).text


def test_a_turn_counts_the_errors_of_its_subagents():
    session = sample.everything()
    session.subagents[0].events += sample.call("grep", "Bash", {"command": "grep"}, "No match", status="error")
    view = discussion(thread(session))
    assert sum(turn.figures.errors for turn in view.turns) == view.header.summary.totals.errors == 2


def test_a_subagent_that_failed_says_so_on_both_pages():
    session = sample.everything()
    assert not header(thread(session).children[0], "viewer").failed
    session.subagents[0].events.append(Event("system", "down", "Overloaded", subtype="api_error"))
    assert header(thread(session).children[0], "viewer").failed
    assert "Open Explore Failed" in main_page(session).text


def test_words_typed_with_a_rejection_are_the_persons():
    session = sample.everything()
    session.events.append(Event("prompt", "no", "Use the other table.", subtype=FEEDBACK))
    assert (items(session)[-1].kind, items(session)[-1].who) == ("prompt", "With the rejection")


def test_the_header_names_the_sessions_that_this_one_came_from():
    session = sample.everything()
    session.planned_in = "planner"
    (origin,) = header(thread(session), "viewer").origins
    assert (origin.relation, origin.key) == ("Planned in", urls.slug("claude", "planner"))


def test_one_address_can_be_rendered_alone():
    session = sample.everything()
    for file in pages.render(session, sample.site()):
        assert file in pages.SessionPages(session, sample.site()).at(file.path)
    assert pages.SessionPages(session, sample.site()).at(MAIN.replace(".html", "-other.html")) == []


def test_cost_says_what_it_leaves_out_and_unknown_is_not_zero():
    session = sample.everything()
    session.requests.append(Usage("mystery", input=5))
    assert "Cost$5.00+ no price for mystery" in main_page(session).text
    bare = Session(source="claude", id="main", unrecorded=["usage", "tools"], branch="main", branch_inferred=True)
    text = main_page(bare).text
    assert all(part in text for part in ("Costn/a", "Linesn/a", "main inferred", "no messages"))


def test_subagents_link_both_ways():
    files = sample.render(sample.everything())
    assert HELPER.removeprefix("s/") in Parsed(files[MAIN]).values("href")
    assert MAIN.removeprefix("s/") + "#m-spawn" in Parsed(files[HELPER]).values("href")


def test_subagents_with_unknown_or_circular_parents_can_be_reached():
    session = sample.everything()
    parents = {"lost": None, "egg": "hen", "hen": "egg", "own": "own"}
    session.subagents += [Session(source="claude", id=name, role="x", parent=up) for name, up in parents.items()]
    files = sample.render(session)
    reached = [MAIN]
    for path in reached:
        links = {f"s/{link}" for link in Parsed(files[path]).values("href")}
        reached += (links & files.keys()) - set(reached)
    assert set(reached) == {path for path in files if path.endswith(".html")}


@pytest.mark.parametrize(("section", "home"), [("sessions", "../../index.html"), ("a/b", "../../../index.html")])
def test_links_up_and_out(section, home):
    links = main_page(sample.everything(), section).values("href")
    assert {home, "../index.html", "https://github.com/example/shop/commit/abc1234def"} <= set(links)


def test_a_section_at_the_root_has_no_link_above_it():
    assert not any(link.startswith("../../") for link in main_page(sample.everything(), "").values("href"))


def test_a_tab_is_one_line_and_can_say_why_it_is_missing(monkeypatch):
    def dashboard(view):
        return [File(view.path("dashboard"), b"")]

    tab = Tab("dashboard", "Dashboard", dashboard, lambda view: "No usage" if view.agent_id else None)
    monkeypatch.setattr(pages, "TABS", (pages.TABS[0], tab))
    files = sample.render(sample.everything())
    assert [path for path in files if "dashboard" in path] == [urls.session_url("claude", "main", tab="dashboard")]
    assert "No usage" in Parsed(files[HELPER]).values("title")


def test_a_long_wait_is_marked_but_a_slow_call_is_not_a_pause():
    session = sample.everything()
    for key, minutes in (("testr", 30), ("again", 70)):
        start = [event.key for event in session.events].index(key)
        for event in session.events[start:]:
            event.time += minutes * 60_000
    assert [item.text for item in items(session) if isinstance(item, Divider) and item.icon == "clock"] == [
        "1h 10m pause"
    ]


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("Traceback\n  File x\nKeyError: 'a'\n\nDone in 3s\n", "KeyError: 'a'"),
        ("<tool_use_error>No match</tool_use_error>", "No match"),
        ("\x1b[31m==== 2 failed ====\x1b[0m\n^^^^\n", "2 failed"),
        ("", ""),
    ],
)
def test_a_failures_last_words(output, line):
    assert labels.last_words(output) == line


def test_a_growing_thread_changes_only_its_head_file(monkeypatch):
    monkeypatch.setattr(thread_data, "CHUNK", 10)
    session = sample.everything()
    before = list(thread_data.of(thread(session)).files())
    session.events.append(Event("thinking", "new", "More"))
    after = list(thread_data.of(thread(session)).files())
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, True, True, True, True]


def test_a_long_result_that_changes_gets_a_new_address():
    def addresses():
        return data_files.unpack(thread_data.of(thread(session)).packed[0].content)["results"]

    session = sample.everything()
    before = addresses()
    next(event for event in session.events if event.text == sample.LOG).text += "One more line."
    assert len(before) == 1 and addresses() != before


def test_a_long_result_is_in_a_file_of_its_own_and_prose_is_in_the_data():
    head, results = (data_files.unpack(file.content) for file in thread_data.of(thread(sample.everything())).files())
    texts = {tool: [body[0] for body in bodies] for tool, bodies in head["events"]["bodies"].items()}
    assert texts[""][0] == "Fix the **cart** total."
    assert sample.LOG[: thread_data.START] in texts["Bash"] and sample.LOG not in texts["Bash"]
    assert results == {"logr": sample.LOG}

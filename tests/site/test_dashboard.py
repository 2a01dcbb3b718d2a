"""The views of the dashboard and the simulation."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.analysis.accounting import ledger
from cca_site.analysis.pricing import Prices
from cca_site.model import UNCOUNTED, Edit, Rates, SetupItem, Usage, urls
from cca_site.site import charts
from cca_site.site.context import Site
from cca_site.site.views import dashboard, simulation
from cca_site.site.views.dashboard.money import in_cents
from cca_site.site.views.dashboard.scope import Scope
from tests import sites
from tests.analysis.sessions import MINUTE, PRICES, Script, sessions, worked_example
from tests.site import agreement, sample

FIXTURES = Path(__file__).parents[1] / "fixtures"


def thread(session, agent=None, prices=PRICES):
    return sample.thread(session, Site(name="Shop", title="Sessions", section="", prices=prices), agent)


def view(session, agent=None, prices=PRICES):
    return dashboard.view(Scope(thread(session, agent, prices)))


def text(session):
    """What its dashboard says."""
    (page,) = dashboard.files(thread(session))
    return " ".join(sample.Parsed(page.content.decode().replace("<", " <")).text.split())


def bands(shown):
    rows = (band for chart in shown.charts for band in chart.bands)
    return {band.name: [stretch.label for stretch in band.stretches] for band in rows}


def steady(turns=3, **header):
    script = Script(**header)
    script.prompt()
    for _ in range(turns):
        script.turn("Read")
    script.turn()
    return script


def test_every_page_and_command_agrees_on_every_fixture(home, tmp_path, cca):
    for history in sorted(FIXTURES.glob("*/home")):
        shutil.copytree(history, home, dirs_exist_ok=True)
    cca("export", "--all-projects", cwd=tmp_path)
    listed = json.loads(cca("list", "--archive", "sessions", "--json", cwd=tmp_path).stdout)
    sites.build(tmp_path, models={})
    assert len({row["source"] for row in listed}) >= 9
    assert len(list(tmp_path.glob("site/s/*-simulation.html"))) >= 6
    assert agreement.disagreements(tmp_path / "site", listed) == []
    next(row for row in listed if row["cost_usd"])["cost_usd"] += 0.01
    assert len(agreement.disagreements(tmp_path / "site", listed)) >= 2


def test_the_worked_example_is_in_the_page():
    data = simulation.script_data(thread(worked_example()))
    assert data.model.weight == [1000, 500, 3010]
    assert [data.savings[0], data.savings[2]] == [36_114 - 34_307, 36_114 - 32_608]
    assert data.estimated == [1, 2]


@pytest.mark.parametrize(
    ("tool", "typed", "shown"),
    [
        ("Read", "/shop/api/cart.py", "api/cart.py"),
        ("Bash", "cd /shop && /shop/run.sh", "./run.sh"),
        ("Bash", "curl http://localhost/shop/cart", "curl http://localhost/shop/cart"),
    ],
)
def test_a_call_is_named_without_the_sessions_folder(tool, typed, shown):
    script = Script()
    script.turn(tool, typed)
    main = thread(script.session)
    (row,) = main.rows.values()
    assert simulation.script_data(main).targets.get(0, row.subject) == shown


def test_a_result_that_the_model_saw_as_a_preview_is_sized_by_the_preview():
    session = worked_example()
    grep = next(event for event in session.events if event.kind == "result" and event.tool == "Grep")
    grep.chars, grep.fields = 900_000, {"context_chars": 2000}
    assert [call.weight for call in ledger.weigh(session, PRICES).traces[0].calls] == [1000, 500, 3010]


def test_a_log_dump_and_a_long_pause_lead_the_findings():
    script = steady(1)
    dump = script.turn("Bash", "cat staging.log", tokens=75_000)
    for _ in range(4):
        script.turn("Read", tokens=10, fields={"offset": script.clock})
    resumed = script.prompt(after=70 * MINUTE)
    script.turn(cold=True)
    shown = view(script.session)
    first, second = shown.findings.items[:2]
    assert [item.url.partition("#")[2] for item in (first, second)] == [f"m-{dump.key}", f"m-{resumed.key}"]
    assert "cat staging.log" in first.text
    assert "70-minute pause" in second.text
    assert [pause.label for pause in shown.charts[0].pauses] == ["1h 10m"]


@given(sessions())
def test_any_session_has_a_dashboard_whose_parts_fit_the_whole(session):
    shown = view(session)
    if shown.findings and shown.findings.items:
        parts = [*shown.findings.items, *filter(None, [shown.findings.rest])]
        assert sum(round(100 * part.usd) for part in parts) == round(100 * round(shown.cost.usd, 2))
    assert all(chart.cost.bars.width == len(session.requests) for chart in shown.charts if chart.cost)
    assert f"Cost {shown.cost.label}" in text(session)


@given(st.lists(st.integers(0, 4000), max_size=12))
def test_rounded_parts_never_pass_the_whole(parts):
    amounts = [part / 100_000 for part in parts]
    cents = in_cents(amounts, sum(amounts))
    assert sum(cents) <= round(round(sum(amounts), 2) * 100)
    assert all(cent >= 0 and abs(cent - amount * 100) < 1 for cent, amount in zip(cents, amounts, strict=True))


@given(st.integers(1, 10**15))
def test_an_axis_ends_just_above_its_highest_value(value):
    assert value <= charts.ceiling(value) <= 2 * value
    assert charts.ceiling(value) % 2 == 0


def test_without_usage_there_is_a_banner_the_clients_breakdown_and_no_simulation():
    session = sample.everything()
    session.source, session.context = "cursor", {"Rules": 1500, "MCP": 0, "Conversation": 18_500, "limit": 200_000}
    for own in session.threads:
        own.requests, own.unrecorded = [], ["usage"]
        for event in own.events:
            event.api = None
    said = text(session)
    assert "This Cursor session holds no token usage" in said
    assert "Cost n/a" in said
    assert "20k tokens, 10% of the 200k limit Rules 1.5k Conversation 18.5k" in said
    assert "$" not in said
    (chart,) = view(session).charts
    assert [lane.name for lane in chart.lanes] == ["Input", "Thinking", "Replies", "Tools", "Errors", "Compacted"]
    assert simulation.unavailable(thread(session)).startswith("No token usage was recorded")


def test_usage_by_turn_has_a_cost_but_no_context():
    session = steady().session
    session.requests = [Usage("m", 1_000_000, side=True, calls=2) for _ in session.requests]
    shown = view(session)
    assert (shown.cost.label, shown.totals.peak, shown.by_request) == ("$12.00", None, False)
    assert [(chart.noun, bool(chart.cost), chart.context) for chart in shown.charts] == [
        ("turn", True, None),
        ("message", False, None),
    ]
    assert "only as sums" in simulation.unavailable(thread(session))


def test_an_estimate_is_marked():
    session = steady().session
    session.requests[0].estimated_output = 10_000
    assert "Cost ~$0." in text(session)
    assert "$0.15 of it estimated" in text(session)


def test_a_missing_subagent_is_admitted_and_is_no_model_call():
    session = steady().session
    session.requests.append(Usage("", key="gone", side=True, variant=UNCOUNTED))
    assert "The records of some subagents are missing" in text(session)
    assert [chart.count for chart in view(session).charts] == [4]


@pytest.mark.parametrize(
    ("rates", "shown"), [({"local": Rates(0, 0)}, "Cost $0.00 nothing was billed"), ({}, "Cost n/a no price for local")]
)
def test_a_free_model_costs_zero_and_an_unknown_one_does_not(rates, shown):
    session = steady(rates=rates).session
    for request in session.requests:
        request.model = "local"
    assert shown in text(session)
    assert ("There is no price for local" in text(session)) == (not rates)
    assert [(chart.cost, bool(chart.context)) for chart in view(session).charts] == [(None, True)]


def test_each_model_is_drawn_under_its_own_limit():
    limits = {"big": Rates(1, 1, context=400_000), "small": Rates(1, 1, context=200_000)}
    script = Script(fixed=100_000, rates=limits)
    for model in ("big", "big", "small"):
        script.turn("Read", model=model)
    shown = view(script.session)
    assert (shown.charts[0].context.top, shown.charts[0].context.ceiling) == (400_000, "M0 1000H2M2 500H3")
    assert bands(shown) == {"Model": ["big", "small"]}
    assert "Limit 400k for big, 200k for small" in text(script.session)
    script.session.context = {"limit": 150_000}
    assert "67% of the 150k limit" in text(script.session)


@pytest.mark.parametrize(
    ("source", "modes", "band"),
    [
        ("claude", ("plan", "acceptEdits"), {"Permissions": ["Plan", "Auto-accept"]}),
        ("opencode", ("build", "docs"), {"Agent": ["Build", "Docs"]}),
    ],
)
def test_the_band_is_named_for_what_the_agent_records(source, modes, band):
    session = steady().session
    session.source, session.events[0].mode, session.events[4].mode = source, *modes
    assert bands(view(session)) == band


def test_only_a_large_subagent_gets_a_dashboard_and_none_a_simulation():
    script = steady()
    for name, turns in (("small", 2), ("large", 20)):
        agent = script.spawn(script.turn("Agent"), name, title=f"The {name} one")
        for _ in range(turns):
            agent.turn("Read")
        script.session.subagents.append(agent.session)
    session = script.session
    assert dashboard.unavailable(thread(session, "small"))
    assert simulation.unavailable(thread(session, "large"))
    assert view(session, "large").totals.calls == 20
    assert "The small one Explore $0.04 m 10k 10.2k 0 100" in text(session)
    assert [f"s/{row.url}" for row in view(session).subagents] == [
        urls.session_url("claude", "main", "small"),
        urls.session_url("claude", "main", "large", "dashboard"),
    ]


def test_a_nested_subagent_is_listed_under_its_own_parent():
    script = steady()
    first, second = (script.spawn(script.turn("Agent"), name, title=name) for name in ("First", "Second"))
    nested = first.spawn(first.turn("Agent"), "Nested", title="Nested")
    script.session.subagents = [first.session, second.session, nested.session]
    rows = view(script.session).subagents
    assert [(row.title, row.depth) for row in rows] == [("First", 0), ("Nested", 1), ("Second", 0)]


def test_sums_of_calls_in_different_price_tiers_add_up_to_the_cost():
    tiered = {"cost": {"input": 1, "output": 0, "tiers": [{"input": 2, "output": 0, "tier": {"size": 200_000}}]}}
    session = sites.session("sums")
    session.requests = [
        Usage("tiered", 1_000_000, time=session.started, key=f"r{calls}", side=True, calls=calls) for calls in (10, 2)
    ]
    shown = view(session, prices=Prices({"tiered": tiered}))
    assert (shown.cost.usd, [(part.label, part.value) for part in shown.tokens.slices]) == (3, [("Input", 3)])


def test_a_thread_lists_the_files_that_it_and_those_under_it_changed():
    script = steady()
    parent = script.spawn(script.turn("Agent"), "parent")
    child = parent.spawn(parent.turn("Agent"), "child")
    for own, path, lines in ((script, "a.py", 9), (parent, "a.py", 1), (child, "b.py", 2)):
        own.call("Write", edits=[Edit(f"/shop/{path}", "write", "x\n" * lines)], added=lines, removed=0)
        own.turn()
    script.session.subagents = [parent.session, child.session]

    def changed(agent):
        return [(row.path, row.added) for row in view(script.session, agent).changed]

    assert changed(None) == [("a.py", 10), ("b.py", 2)]
    assert changed("parent") == [("b.py", 2), ("a.py", 1)]
    assert changed("child") == [("b.py", 2)]


def test_setup_is_grouped_and_empty_panels_are_left_out():
    session = steady().session
    assert not [title for title in ("Setup", "Subagents", "Changes by file") if title in text(session)]
    session.setup = [SetupItem("skill", "deploy", "Ships it", "project"), SetupItem("mcp", "db")]
    assert "Skills deploy project Ships it MCP servers db" in text(session)

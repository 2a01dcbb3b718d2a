import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.analysis.accounting.ledger import weigh
from cca_site.analysis.accounting.simulation import SimulationModel, build
from cca_site.model import Image, totals
from tests.analysis.sessions import PRICES, Script, sessions, worked_example
from tests.analysis.simulator import simulate

GROUPS = json.loads(Path(__file__).with_name("simulation_cases.json").read_text())


def simulation(session):
    return build(weigh(session, PRICES))


def weights(script):
    return [(row.call.weight, row.call.estimated) for row in simulation(script.session).rows]


@pytest.mark.parametrize(("group", "case"), [(group, case) for group in GROUPS for case in group["cases"]])
def test_the_cases_shared_with_javascript(group, case):
    outcome = msgspec.to_builtins(simulate(msgspec.convert(group["model"], SimulationModel), case["off"]))
    assert outcome | {"usd": outcome["usd"] and round(outcome["usd"], 6), "off": case["off"]} == case


def test_the_worked_example():
    ledger = weigh(worked_example(), PRICES)
    made = build(ledger)
    assert ledger.ratio == 0.25
    assert [(row.call.weight, row.call.estimated, row.carried) for row in made.rows] == [
        (1000, False, 2),
        (500, True, 1),
        (3010, True, 1),
    ]
    assert msgspec.to_builtins(made.model) == GROUPS[0]["model"]


def test_a_saving_stops_at_a_compaction_even_if_the_context_barely_shrinks():
    script = Script()
    script.turn("Read", tokens=2000)
    script.turn()
    script.turn("Read", tokens=300)
    script.event("compaction")
    script.turn()
    script.turn()
    assert [(row.call.weight, row.carried) for row in simulation(script.session).rows] == [(2000, 2), (0, 0)]


def test_a_saving_stops_where_the_context_halves():
    script = Script()
    script.turn("Read", tokens=50_000)
    script.turn()
    script.request(write=12_000)
    assert simulation(script.session).rows[0].carried == 1


def test_a_rewound_result_is_not_carried_past_the_rewind():
    script = Script()
    script.turn("Read", tokens=2000)
    script.turn()
    for event in script.session.events:
        event.abandoned = True
    script.request(read=10_000, write=20)
    assert simulation(script.session).rows[0].carried == 1


def test_a_lone_call_does_not_absorb_what_was_typed():
    script = Script()
    script.turn("Read", tokens=500)
    script.prompt("x" * 40_000)
    script.turn()
    assert weights(script) == [(500, True)]


@pytest.mark.parametrize(
    ("tool", "images", "extra"),
    [("Grep", None, 0), ("mcp__db__query", None, 5000), ("Read", [Image("image/png")], 5000)],
)
def test_a_residual_goes_only_to_an_injector(tool, images, extra):
    script = Script()
    script.request(write=1000)
    first, second = script.call("Bash"), script.call(tool)
    script.result(second, 400, images=images)
    script.result(first, 800)
    script.request(read=1000, write=5300)
    assert weights(script) == [(200, True), (100 + extra, True)]


def test_shared_calls_are_scaled_down_to_the_growth():
    script = Script()
    script.request(write=1000)
    for chars in (30_000, 10_000):
        script.result(script.call("Read"), chars)
    script.request(read=1000, write=400)
    assert weights(script) == [(300, True), (100, True)]


def test_the_ratio_ignores_results_that_do_not_explain_their_turn():
    script = Script()
    for chars, tokens in [(1000, 400), (500_000, 600), (10, 9000)]:
        script.turn("Bash", tokens=tokens)
        script.session.events[-1].chars = chars
    script.turn()
    assert weigh(script.session, PRICES).ratio == 0.4


def test_a_provider_without_caching_saves_plain_input():
    script = Script()
    script.request(input=1000)
    script.result(script.call("Read"), 8000)
    script.request(input=3000)
    assert simulation(script.session).rows[0].usd == pytest.approx(2000 * 3e-6)


def test_unticking_a_spawn_removes_subagents_at_any_depth():
    main = Script()
    child = main.spawn(main.turn("Agent", tokens=0), "child")
    main.turn()
    call = child.turn("Agent")
    grandchild = child.spawn(None, "grandchild", fixed=90_000)
    call.agent = "grandchild"
    grandchild.turn()
    alone = PRICES.cost(totals.summarize(main.session).usage).usd
    main.session.subagents = [grandchild.session, child.session]
    model = simulation(main.session).model
    assert simulate(model).peak == 90_000
    assert (simulate(model, [0]).usd, simulate(model, [0]).peak) == (alone, 10_050)


def test_subagents_that_name_each_other_as_parent_still_count():
    main, first, second = Script(), Script("a", parent="b"), Script("b", parent="a")
    first.turn()
    second.turn()
    main.session.subagents = [first.session, second.session]
    assert simulate(simulation(main.session).model).usd == pytest.approx(2 * (0.0375 + 0.00075))


def test_a_session_without_usage_has_no_simulation():
    script = Script()
    script.prompt()
    script.result(script.call("Read"))
    assert simulation(script.session) is None


@given(sessions(), st.randoms(use_true_random=False))
def test_all_ticked_is_the_summary_and_unticking_only_lowers(session, random):
    made, summary = simulation(session), totals.summarize(session)
    if made is None:
        assert summary.totals.peak is None
        return
    whole = last = simulate(made.model)
    cost = PRICES.cost(summary.usage).usd
    assert (whole.usd or 0, whole.peak, whole.active) == (cost or 0, summary.totals.peak, summary.totals.active)
    order = random.sample(range(len(made.rows)), len(made.rows))
    for count, call in enumerate(order, 1):
        now = simulate(made.model, order[:count])
        assert 0 <= (now.usd or 0) <= (last.usd or 0)
        assert 0 <= now.peak <= last.peak
        assert 0 <= now.active <= last.active
        if whole.usd is not None:
            assert made.rows[call].usd == pytest.approx(whole.usd - simulate(made.model, [call]).usd, abs=1e-9)
        last = now

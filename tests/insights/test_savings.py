"""Each lever against a sum made by hand. The model `m` costs $3 for input, $15 for output, $3.75 for a cache write
($6 for an hour) and $0.30 for a cache read, for each million tokens."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cca_site.insights.evidence import MICRO
from cca_site.insights.levers import KEYS
from cca_site.model import Event, SetupItem, totals
from cca_site.terminal.insights import InsightsText
from cca_site.terminal.style import Style
from tests.analysis.sessions import MINUTE, PRICES, START, Script, sessions
from tests.insights.reports import evidence_of, report_of


def saved(key, session, *others):
    """The likely saving and the ceiling, in millionths of a dollar."""
    rows, place = evidence_of([session, *others]).sessions[0].rows, 2 * KEYS.index(key)
    return tuple(sum(row.saved[column] for row in rows) for column in (place, place + 1))


def growing(*contexts, id="main", **header):
    """A session whose cache stays warm."""
    script = Script(id, **header)
    script.prompt("")
    for before, context in zip((0, *contexts), contexts, strict=False):
        script.request(write=context - before, read=before)
    return script


def test_starting_as_lean_as_the_lower_quartile():
    team = [growing(size, size, id=f"s{size}").session for size in (50_000, 40_000, 30_000, 20_000, 10_000)]
    # The quartile is 20k, so 30k fewer tokens are written once and read once.
    assert saved("start", *team) == (121_500, 121_500) == (30_000 * 3.75 + 30_000 * 0.3,) * 2
    (saving,) = report_of(team).savings
    assert saving.usd == pytest.approx((30_000 + 20_000 + 10_000) * 4.05 / MICRO)
    assert saving.sessions == [0, 1, 2]
    assert "20k" in saving.lever.title


def test_a_long_first_prompt_is_not_starting_context():
    planned = Script()
    planned.prompt("word" * 30_000)
    planned.request(write=50_000)
    assert saved("start", planned.session, *(growing(20_000, id=f"s{n}").session for n in range(4))) == (0, 0)


def test_what_a_slash_command_loads_is_not_starting_context():
    commanded = growing(80_000).session
    commanded.events[:0] = [Event("command", subtype="slash"), Event("system", subtype="injected", text="x" * 5_000)]
    assert saved("start", commanded, *(growing(20_000, id=f"s{n}").session for n in range(5))) == (0, 0)


def test_a_setting_is_given_only_for_the_agents_that_it_would_help():
    long, short = (growing(10_000, *sizes, id=str(len(sizes))).session for sizes in ([130_000] * 9, []))
    long.source = "codex"
    (action,) = (lever.action for lever in evidence_of([short, long]).levers if lever.key == "compact")
    assert "model_auto_compact_token_limit" in action
    assert "CLAUDE" not in action


def test_compacting_early():
    session = growing(10_000, 130_000, 131_000, 132_000, 133_000).session
    summarising = 130_000 * 0.3 + 4_000 * 15
    likely = 120_000 * 0.3 - summarising - 24_000 * 3.75 + 2 * 96_000 * 0.3
    ceiling = 120_000 * 0.3 - summarising - 4_000 * 3.75 + 2 * 116_000 * 0.3
    assert saved("compact", session) == (round(likely), round(ceiling))


def test_compacting_before_a_pause():
    script = growing(10_000, 100_000)
    script.prompt("", after=120 * MINUTE)
    script.request(write=100_000)
    script.request(read=100_000)
    summarising = 100_000 * 0.3 + 4_000 * 15
    likely = 90_000 * 3.75 - summarising - 24_000 * 3.75 + 66_000 * 0.3
    ceiling = 90_000 * 3.75 - summarising - 4_000 * 3.75 + 86_000 * 0.3
    assert saved("pause", script.session) == (round(likely), round(ceiling))


def test_capping_reads():
    script = growing(10_000)
    script.result(script.call("Read"), 80_000)
    script.request(write=20_000, read=10_000)
    script.request(read=30_000)
    # 12k of the 30k tokens go, at each request's mean price.
    assert saved("reads", script.session)[1] == round(0.4 * (20_000 * 3.75 + 10_000 * 0.3) + 12_000 * 0.3)


@pytest.mark.parametrize(("minutes", "avoided"), [(30, 50_000 * (6 - 0.3)), (90, 0)])
def test_the_one_hour_cache(minutes, avoided):
    script = growing(50_000)
    script.prompt("", after=minutes * MINUTE)
    script.request(write=51_000)
    assert saved("hour", script.session)[0] == round(avoided - 101_000 * (6 - 3.75))
    script.session.source = "cursor"  # which has no such setting
    assert saved("hour", script.session) == (0, 0)


def test_subagents_on_a_cheaper_model():
    script = growing(10_000)
    child = script.spawn(script.call("Agent"), "child")
    child.request(input=100_000, output=10_000, model="claude-opus-4-5")
    script.session.subagents = [child.session]
    opus, sonnet, haiku = (100_000 * sent + 10_000 * written for sent, written in ((5, 25), (3, 15), (1, 5)))
    assert saved("subagents", script.session) == (opus - sonnet, opus - haiku)


def test_skills_and_servers_that_nobody_uses():
    team = [growing(10_000, 10_000, id=f"s{number}") for number in range(5)]
    for script in team:
        skills = [SetupItem("skill", name, "x" * 3_996) for name in ("ship", "idle")]
        script.session.setup = [*skills, SetupItem("mcp", "my.tracker"), SetupItem("mcp", "wiki")]
    team[3].call("Skill", fields={"skill": "ship"})
    team[4].call("mcp__my_tracker__get")
    team = [script.session for script in team]
    assert [(item.kind, item.name) for item in evidence_of(team).unused] == [("skill", "idle"), ("mcp", "wiki")]
    assert saved("unused", *team)[0] == round(1_000 * (3.75 + 0.3))


def test_a_few_sessions_get_no_advice():
    report = report_of([growing(10_000, *range(130_000, 180_000, 1_000), id=f"s{n}").session for n in range(4)])
    assert not report.has_enough_usage
    assert report.savings == []


def shown(team, whole):
    handles = {session.identity: session.id for session in team}
    text = InsightsText(Style(width=None), evidence_of(team), handles, whole=whole)
    return [line.strip() for line in text.report(report_of(team), None)]


def test_the_terminal_shows_likely_savings_and_keeps_ceilings_apart():
    team = [growing(10_000, id=f"s{number}") for number in range(5)]
    for script in team:
        script.session.setup = [SetupItem("mcp", "wiki")]
        script.result(script.call("Read"), 480_000)
        script.request(write=120_000, read=10_000)
        for _ in range(10):
            script.request(read=130_000)
    team = [script.session for script in team]
    summarising = 130_000 * 0.3 + 4_000 * 15
    likely = 5 * (120_000 * 0.3 - summarising - 24_000 * 3.75 + 9 * 96_000 * 0.3) / MICRO
    ceiling = 5 * (120_000 * 0.3 - summarising - 4_000 * 3.75 + 9 * 116_000 * 0.3) / MICRO
    reads = 5 * (112 / 130 * (120_000 * 3.75 + 10_000 * 0.3) + 10 * 112_000 * 0.3) / MICRO
    compacting = f"~${likely:.2f} Compact at 120k tokens (5 sessions)"

    short = shown(team, whole=False)
    assert compacting in short
    assert f"Also: Cap reads at 8k tokens (at most ${reads:.2f})" in short
    assert "Loaded and never used: wiki (MCP server)" in short
    assert not any(line.startswith(("Ceiling", "Overlaps", "Sessions")) for line in short)

    whole = shown(team, whole=True)
    assert whole[whole.index(compacting) + 3 :][:5] == [
        f"Ceiling: ${ceiling:.2f}",
        "Overlaps: Cap reads at 8k tokens",
        "Sessions: s0, s1, s2 and 2 more",
        "Ceilings (only the most that they can save is known)",
        f"at most ${reads:.2f} Cap reads at 8k tokens (5 sessions)",
    ]


def test_the_whole_report_says_what_fills_the_starting_context():
    team = [growing(size, id=f"s{size}").session for size in (50_000, 40_000, 30_000, 20_000, 10_000)]
    for session in team:
        session.setup = [SetupItem("skill", "idle", "x" * 7_996)]
    assert "Filled by: The list of skills 2k, System prompt, tools and the rest 28k" in shown(team, whole=True)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(sessions(), min_size=5, max_size=5), st.integers(0, 200))
def test_no_saving_exceeds_the_spend_that_it_touches_and_outcomes_add_up(team, minutes):
    for number, session in enumerate(team):
        session.id = f"s{number}"
    for session, found in zip(team, evidence_of(team).sessions, strict=True):
        for row in found.rows:
            assert max(row.saved) <= (row.cost.usd or 0) * MICRO + 1
        in_subagents = PRICES.cost(totals.buckets(usage for agent in session.subagents for usage in agent.requests))
        place = 2 * KEYS.index("subagents") + 1
        assert sum(row.saved[place] for row in found.rows) <= (in_subagents.usd or 0) * MICRO + 1

    end = (START // (15 * MINUTE) + minutes // 15) * 15 * MINUTE
    report = report_of(team, lambda time: (time or 0) < end)
    requests = (usage for session in team for thread in session.threads for usage in thread.requests)
    spent = PRICES.cost(totals.buckets(usage for usage in requests if usage.time < end)).usd or 0
    assert sum(outcome.cost.usd or 0 for outcome in report.outcomes.values()) == pytest.approx(spent)

import pytest
from hypothesis import given

from cca_site.analysis.accounting.findings import KINDS, find
from cca_site.analysis.accounting.ledger import weigh
from cca_site.analysis.accounting.simulation import build
from cca_site.model import totals
from tests.analysis.sessions import MINUTE, PRICES, Script, sessions


def findings(script, kind=None, agent=None):
    return [found for found in find(weigh(script.session, PRICES), agent) if kind in (None, found.kind)]


def started(**header):
    script = Script(**header)
    script.prompt("Go")
    script.turn("Grep")
    return script


def test_a_log_dump_and_a_pause_are_the_top_two():
    script = started(fixed=20_000)
    for _ in range(12):
        script.turn("Grep")
    dump = script.turn("Bash", "cat /shop/staging.log", 75_000)
    for _ in range(4):
        script.turn("Grep")
    prompt = script.prompt("Go", after=70 * MINUTE)
    script.turn("Grep", cold=True)
    script.turn("Grep")
    script.turn()
    assert {(found.text, found.key) for found in findings(script)[:2]} == {
        ("Running “cat ./staging.log” added 75k tokens, carried through 7 later model calls.", dump.key),
        ("The cache expired during a 70-minute pause, so 97.5k tokens were written again.", prompt.key),
    }
    assert findings(script, "cache_expired")[0].usd == pytest.approx(97_450 * (3.75 - 0.3) / 1e6)


def test_a_large_result_costs_what_the_simulation_saves():
    script = started()
    script.turn("Read", "/shop/big.json", 30_000)
    script.turn()
    script.turn()
    [found] = findings(script, "large_result")
    assert found.usd == build(weigh(script.session, PRICES)).rows[1].usd
    assert found.text.startswith("Reading big.json added 30k tokens")


def test_a_model_switch_is_priced_at_the_new_model():
    script = started()
    script.turn(cold=True, model="other")
    [found] = findings(script, "model_switch")
    assert found.usd == pytest.approx(10_000 * (6.25 - 0.5) / 1e6)
    assert "from m to other" in found.text


@pytest.mark.parametrize(
    ("hour", "minutes", "kind"),
    [(0, 2, "cache_miss"), (0, 8, "cache_expired"), (1, 30, "cache_miss"), (1, 61, "cache_expired")],
)
def test_a_pause_is_blamed_only_if_it_outlasts_the_cache(hour, minutes, kind):
    script = started()
    script.session.requests[0].cache_write_1h = hour * 10_000
    script.prompt(after=minutes * MINUTE)
    script.turn(cold=True)
    assert {found.kind for found in findings(script)} == {kind, "fixed"}


def test_a_compaction_and_a_provider_without_caching_are_no_misses():
    compacted = started()
    compacted.event("compaction", 70 * MINUTE)
    compacted.turn(cold=True)
    uncached = Script()
    for _ in range(2):
        uncached.prompt(after=70 * MINUTE)
        uncached.request(input=50_000)
    assert [found.kind for script in (compacted, uncached) for found in findings(script)] == ["fixed", "fixed"]


def test_repeated_reads_are_found_and_paging_is_not():
    script = started()
    reads = [script.turn("Read", "/shop/api.py", 6000) for _ in range(3)]
    for offset in range(3):
        script.turn("Read", "/shop/long.py", 4000, fields={"offset": offset})
    script.turn()
    [found] = findings(script, "repeated_read")
    assert (found.text, found.key) == ("api.py was read 3 times; the repeats added 12k tokens.", reads[1].key)
    assert [found.key for found in findings(script, "large_result")] == [reads[0].key]


def test_a_loop_survives_other_calls_and_ends_at_a_success():
    script = started()
    for status in ("error", "error", None, "error", "error", "error", "error"):
        script.turn("Bash", "pytest", status=status)
        script.turn("Bash", "ls")
    [found] = findings(script, "failure_loop")
    assert found.text == "Running “pytest” failed 4 times in a row."
    assert found.usd >= PRICES.cost(totals.buckets(script.session.requests[7::2])).usd


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("/shop/run.sh", "./run.sh"),
        ("cd /shop && rm -r /shop/", "rm -r ./"),
        ("curl http://localhost/shop/cart -o /srv/shop/cart", "curl http://localhost/shop/cart -o /srv/shop/cart"),
    ],
)
def test_a_command_means_the_same_without_the_sessions_folder(command, shown):
    script = started()
    for _ in range(3):
        script.turn("Bash", command, status="error")
    assert findings(script, "failure_loop")[0].text == f"Running “{shown}” failed 3 times in a row."


def test_a_loop_of_different_calls_of_one_tool():
    script = started()
    for name in "abc":
        script.turn("Edit", f"/shop/{name}.py", status="error")
    assert findings(script, "failure_loop")[0].text == "3 Edit calls failed in a row, starting with “a.py”."


def test_a_subagent_is_one_finding_and_has_its_own():
    main = started()
    call = main.turn("Agent")
    child, stray = main.spawn(call, "child", title="Map the API"), main.spawn(None, "stray", role="subagent")
    read = child.turn("Read", tokens=40_000)
    child.turn()
    stray.turn()
    main.session.subagents = [child.session, stray.session]
    assert [(found.text, found.agent, found.key) for found in findings(main, "subagent")] == [
        ("The Explore subagent made 2 model calls for “Map the API”.", None, call.key),
        ("A subagent made 1 model call.", "stray", "stray0"),
    ]
    assert findings(main, "subagent")[0].usd == PRICES.cost(totals.buckets(child.session.requests)).usd
    assert findings(main, "large_result") == []
    assert [(found.agent, found.key) for found in findings(main, "large_result", "child")] == [("child", read.key)]


def test_the_fixed_cost_is_written_once_then_read():
    script = started()
    script.turn()
    script.turn()
    assert findings(script, "fixed")[0].usd == pytest.approx(10_000 * (3.75 + 0.3 + 0.3) / 1e6)


def test_a_fork_has_no_fixed_cost_since_its_first_context_holds_a_conversation():
    [found] = findings(started(fork_of="parent"))
    assert (found.kind, found.usd) == ("inherited", pytest.approx(10_000 * 3.75 / 1e6))


def test_many_small_results_are_summed_by_kind_and_explain_a_long_session():
    script = started()
    for number in range(40):
        script.turn("Read", f"/shop/m{number}.py", 2000)
    heaviest = script.turn("Read", "/shop/api.py", 4000)
    script.turn()
    reads = findings(script)[0]
    assert reads.text == "41 smaller reads added 84k tokens in all, which later model calls carried."
    assert reads.key == heaviest.key
    ledger = weigh(script.session, PRICES)
    assert reads.usd == pytest.approx(sum(row.usd for row in build(ledger).rows[1:]))
    assert sum(found.usd for found in findings(script)) > 0.9 * ledger.accounts[0].cost / 1e12


def test_output_is_paid_for_when_written_and_when_carried():
    script = Script()
    script.prompt("Go")
    script.request(input=1000, output=4000)
    script.request(input=5000, output=0)
    [found] = findings(script, "output")
    assert found.usd == pytest.approx(4000 * (15 + 3) / 1e6)
    assert found.text.startswith("The model wrote 4k tokens")


def test_a_pasted_text_a_compaction_and_its_request_each_get_their_cost():
    script = Script()
    script.prompt("Go")
    script.request(input=1000)
    pasted = script.prompt("x" * 80_000)
    script.request(input=21_000)
    script.request(input=21_000, output=2000, side=True)
    compaction = script.event("compaction")
    script.request(input=4000)
    found = {item.kind: (round(item.usd * 1e6), item.key) for item in findings(script)}
    assert found["messages"] == (20_000 * 3, pasted.key)
    assert found["compaction"] == (3000 * 3, compaction.key)
    assert found["side"][0] == 21_000 * 3 + 2000 * 15


@given(sessions())
def test_the_parts_never_exceed_the_whole(session):
    found = find(weigh(session, PRICES))
    keys = {
        (None if thread is session else thread.id, event.key) for thread in session.threads for event in thread.events
    }
    assert sum(item.usd for item in found) <= (PRICES.cost(totals.summarize(session).usage).usd or 0) + 1e-9
    assert all(item.usd > 0 and item.kind in KINDS and (item.agent, item.key) in keys for item in found)
    assert [item.usd for item in found] == sorted((item.usd for item in found), reverse=True)

"""What Claude Code's requests used and cost, also where its records are short, repeated or missing."""

import pytest

from cca_site.analysis.pricing import Prices
from cca_site.archive.merging import overlaps
from cca_site.model import UNKNOWN_USAGE, totals
from cca_site.model.revision import revise
from tests.sources.claude_logs import Log, agent, shown
from tests.sources.reading import tokens

PRICES = Prices({"other": {"cost": {"input": 10, "output": 10}}})
MODEL = "claude-sonnet-4-6"  # $3 a million tokens in, and $15 out
FIRST = {"input_tokens": 5, "output_tokens": 90, "cache_read_input_tokens": 7000}
LAST = {"input_tokens": 2, "output_tokens": 400, "cache_read_input_tokens": 9000}


def answer(log, content="Done.", request=None, stop_reason="end_turn", **usage):
    log.reply(content, request, {"input_tokens": 1000, "output_tokens": 100} | usage)
    log.records[-1]["message"] |= {"model": MODEL, "stop_reason": stop_reason}
    return log


def use(tool, call_id, **given):
    return [{"type": "tool_use", "id": call_id, "name": tool, "input": given}]


def cost(session):
    return PRICES.cost(totals.summarize(revise(session)).usage)


def relay(log, child):
    """Copy a subagent's records into the parent's file, where they name no branch."""
    for record in child.records:
        inner = {name: value for name, value in record.items() if name != "gitBranch"}
        log.add("progress", parentToolUseID="t", data={"type": "agent_progress", "agentId": "kid", "message": inner})
    return log


def delegating(*, relayed=True):
    """A session, and the subagent that it spawned, which has yet to give its report."""
    child = answer(agent("kid").user("Look."), use("Glob", "g", pattern="*"), **FIRST).result("g")
    log = answer(Log().user("Go."), use("Task", "t", prompt="Look.", subagent_type="Explore"))
    if relayed:
        relay(log, child)
    return log.result("t", "Found.", {"agentId": "kid", "content": "Found.", "usage": LAST}), child


def test_replies_that_share_an_id_count_apart(tmp_path):
    log = answer(Log().user("One."), use("Bash", "a"), "same").result("a")
    answer(log, "Two.", "same", input_tokens=2000).user("Three.")
    answer(log, "Four.", "same", input_tokens=2000)
    assert [usage.input for usage in log.read(tmp_path).requests] == [1000, 2000, 2000]


def test_a_reply_counts_once_with_results_between_its_blocks(tmp_path):
    log = answer(Log().user("Go."), use("Bash", "a"), "m", output_tokens=60).result("a")
    assert tokens(answer(log, use("Bash", "b"), "m", output_tokens=130).read(tmp_path)) == (1000, 130, 0, 0)


def test_a_subagent_whose_replies_have_the_parents_id_keeps_them(tmp_path):
    answer(agent("kid").user("Look."), "Found.", "same").save(tmp_path / "main/subagents", "agent-kid")
    session = answer(Log().user("Go."), use("Task", "t", prompt="Look."), "same").read(tmp_path)
    assert (shown(session.subagents[0], "reply"), tokens(session)[0]) == ([("reply", None, "Found.")], 2000)


def test_passes_around_an_advisor_are_not_one_context(tmp_path):
    steps = [
        {"type": "message", "input_tokens": 400, "output_tokens": 30},
        {"type": "advisor_message", "model": "other", "input_tokens": 9000, "output_tokens": 1000},
        {"type": "message", "input_tokens": 600, "output_tokens": 70},
    ]
    session = answer(Log().user("Go."), iterations=steps).read(tmp_path)
    assert (totals.count(session).peak, tokens(session)) == (600, (10_000, 1100, 0, 0))


@pytest.mark.parametrize(("written", "usd"), [(0, 0.0045), (200, 0.0165)])
def test_a_model_that_declined_is_paid_only_if_it_wrote(tmp_path, written, usd):
    steps = [
        {"type": "message", "model": "other", "input_tokens": 1000, "output_tokens": written},
        {"type": "fallback_message", "model": MODEL, "input_tokens": 1000, "output_tokens": 100},
    ]
    block = {"type": "fallback", "from": {"model": "other"}, "to": {"model": MODEL}}
    session = answer(Log().user("Go."), [block, {"type": "text", "text": "Done."}], iterations=steps).read(tmp_path)
    assert (cost(session).usd, session.problems) == (pytest.approx(usd), {})
    assert shown(session, "system") == [("system", "model", f"Fell back to {MODEL}")]


@pytest.mark.parametrize("outcome", [{"searchCount": 3}, {"results": [{}, "Hits", {}, {}]}])
def test_web_searches_cost_a_cent_each(tmp_path, outcome):
    session = answer(Log().user("Go."), use("WebSearch", "w")).result("w", outcome=outcome).read(tmp_path)
    assert cost(session).usd == pytest.approx(0.0045 + 0.03)


def test_inference_in_the_us_has_a_surcharge(tmp_path):
    assert cost(answer(Log().user("Go."), inference_geo="us").read(tmp_path)).usd == pytest.approx(0.00495)


def test_zeros_alone_are_unknown_usage(tmp_path):
    log = answer(Log().user("Go."), input_tokens=0, output_tokens=0)
    session = log.read(tmp_path)
    assert (cost(session).usd, totals.tokens(session.requests)) == (None, None)
    partial = cost(answer(log).read(tmp_path))
    assert (partial.usd, partial.unpriced) == (0.0045, [UNKNOWN_USAGE])


def test_an_opening_count_is_kept_and_topped_up(tmp_path):
    text = "The totals are rounded once, at the end. " * 100
    short = answer(Log().user("Go."), text, stop_reason=None, output_tokens=2).read(tmp_path)
    assert tokens(short)[1] == 2
    assert 800 < short.requests[0].estimated_output < 1400
    assert cost(short).usd == pytest.approx(0.003 + 0.00003 + cost(short).estimated)
    assert cost(answer(Log().user("Go."), text, output_tokens=2).read(tmp_path)).estimated == 0


def test_a_subagents_last_request_comes_from_the_result(tmp_path):
    session = delegating()[0].read(tmp_path)
    assert [(usage.model, usage.cache_read) for usage in session.subagents[0].requests] == [
        (MODEL, 7000),
        (MODEL, 9000),
    ]
    assert cost(session).unpriced == []


@pytest.mark.parametrize("file_first", [True, False])
def test_the_last_request_counts_once_when_the_subagents_file_comes_or_goes(tmp_path, file_first):
    log, child = delegating()
    without = log.read(tmp_path)
    answer(child, "Found.", **LAST).save(tmp_path / "main/subagents", "agent-kid")
    filed = log.read(tmp_path)
    assert tokens(filed) == tokens(without)
    stored, fresh = (filed, without) if file_first else (without, filed)
    overlaps.remove(stored, stored.subagents, fresh)
    assert (tokens(filed)[2], tokens(without)[2]) == (16_000, 7000)


def test_a_subagent_without_records_makes_the_cost_partial(tmp_path):
    session = delegating(relayed=False)[0].read(tmp_path)
    assert [(usage.model, usage.output) for usage in session.requests[1:]] == [("claude-haiku-4-5-20251001", 400)]
    assert (cost(session).unpriced, totals.count(session).peak) == (["subagents"], 1000)


def test_a_spawn_that_failed_leaves_the_cost_whole(tmp_path):
    log = answer(Log().user("Go."), use("Task", "t", prompt="Look.")).result("t", "No such agent", error=True)
    assert cost(log.read(tmp_path)).unpriced == []


def test_a_relayed_subagent_works_on_the_branch_of_its_records(tmp_path):
    log = delegating()[0]
    for record in log.records[1:]:
        record["gitBranch"] = "feat/tax"
    assert [usage.branch for usage in log.read(tmp_path).subagents[0].requests] == ["feat/tax"] * 2


def test_a_relay_may_repeat_its_request_id_too(tmp_path):
    log = Log(requestId="same")
    for size in (1000, 2000):
        answer(log.user("Go on"), request="relay", input_tokens=size)
    assert [usage.input for usage in log.read(tmp_path).requests] == [1000, 2000]


def test_a_subagents_reply_with_its_own_request_id_is_no_copy(tmp_path):
    log = answer(Log(requestId="r1").user("Go"), use("Task", "t", prompt="Look"), request="relay")
    child = Log("kid", isSidechain=True, agentId="kid", sessionId="main", requestId="r2")
    answer(child.user("Look"), "Found it", request="relay").save(tmp_path / "main/subagents", "agent-kid")
    (found,) = log.result("t", "Finished", {"agentId": "kid"}).read(tmp_path).subagents
    assert (len(found.requests), shown(found, "reply")) == (1, [("reply", None, "Found it")])


@pytest.mark.parametrize("name", ["input_tokens", "output_tokens"])
def test_a_count_of_null_is_unknown(tmp_path, name):
    session = answer(Log().user("Go"), **{name: None}).read(tmp_path)
    assert cost(session).unpriced == [UNKNOWN_USAGE]


def test_a_new_request_id_tells_apart_replies_that_are_otherwise_alike(tmp_path):
    log = Log().user("Go").reply(request="relay", requestId="r1").user("Again").reply(request="relay", requestId="r2")
    assert len(log.read(tmp_path).requests) == 2

"""The estimate of output that was not recorded, and what stored sessions gain from it."""

import pytest
from msgspec.structs import replace

from cca_site.analysis.accounting import ledger
from cca_site.analysis.pricing import Cost, Prices
from cca_site.archive.store import Archive
from cca_site.model import Event, Session, Usage, estimates, totals
from cca_site.model.revision import revise

CODE = "def total(prices):\n    return round(sum(prices), 2)\n" * 60
PATH = "dev/main/a.md"


def writing(model="claude-opus-4-6", output=2, growth=1200, result="File created", **facts):
    """A request that writes a file, and the one after it."""
    requests = [Usage(model, 10_000, output, key="a"), Usage(model, 10_000 + growth, 80, key="b")]
    events = [
        Event("prompt", "p", "Go."),
        Event("call", "c", api=0, tool="Write", fields={"content": CODE}),
        Event("result", "r", result, call="c", tool="Write", **facts),
        Event("reply", "d", "Done.", api=1),
    ]
    return Session(source="claude", id="a", requests=requests, events=events)


def best(session):
    estimates.add(session)
    return session.requests[0].best_output


def test_a_final_count_stands():
    assert best(writing(output=700)) == 700


def test_growth_decides_where_the_result_is_small():
    assert best(writing(growth=1300)) - best(writing(growth=900)) > 400 / 2


def test_text_decides_where_the_result_is_large():
    alone = best(writing(growth=0))
    assert best(writing(growth=36_000, result="x" * 100_000)) == pytest.approx(alone, rel=0.05)


def test_a_cut_result_counts_at_its_full_length():
    assert best(writing(growth=2500, result="x", chars=4000)) == best(writing(growth=2500, result="x" * 4000))


def test_thinking_that_a_newer_model_does_not_record_shows_in_the_growth():
    assert best(writing("claude-opus-4-7", growth=6000)) == pytest.approx(5950, abs=75)


def test_growth_after_a_prompt_is_not_the_replys():
    session = writing(growth=9000)
    session.events.insert(3, Event("prompt", "q", "And see the attached file."))
    assert best(session) == best(writing(growth=0))


def test_the_estimate_is_not_a_results_weight():
    (call,) = ledger.weigh(revise(writing()), Prices()).traces[0].calls
    assert call.weight < 150


def test_only_claude_code_is_estimated_and_the_stored_session_stays():
    session = writing()
    assert revise(session).requests[0].estimated_output > 0
    assert (session, revise(replace(session, source="opencode")).requests) == (writing(), session.requests)


def test_a_file_stored_without_estimates_gains_them_in_its_row_and_on_its_page(tmp_path, monkeypatch):
    archive = Archive(tmp_path)
    with monkeypatch.context() as older:
        older.setattr(estimates, "add", lambda thread: None)
        archive.save(writing(), PATH)
    lines = (tmp_path / PATH).read_bytes().splitlines(keepends=True)
    (tmp_path / PATH).write_bytes(b"".join(line for line in lines if not line.startswith(b"revision:")))
    row = archive.summary(PATH)
    assert row.usage == totals.summarize(archive.load(PATH)).usage
    assert (totals.tokens(row.usage)["output"], Prices().cost(row.usage).is_estimate) == (82, True)


def test_a_stored_subagent_counts_where_it_was_spawned_and_is_missed_if_gone():
    session = replace(writing(output=700), branch="main")
    session.events[1] = Event("call", "c", api=0, tool="Task", agent="kid", branch="feat/tax")
    assert Prices().cost(totals.summarize(revise(session)).usage).unpriced == ["subagents"]
    child = replace(writing(output=700), id="kid", role="Explore", branch="main", parent="a", spawn="c")
    revised = revise(replace(session, subagents=[child]))
    assert [usage.branch for usage in revised.subagents[0].requests] == ["feat/tax"] * 2
    assert Prices().cost(totals.summarize(revised).usage).unpriced == []


@pytest.mark.parametrize(
    ("cost", "label", "note"),
    [
        (Cost(1.2, [], 0.004), "$1.20", ""),
        (Cost(1.2, [], 0.3), "~$1.20", "includes an estimated $0.30 of output that was not recorded"),
        (Cost.total([Cost(1, ["x"]), Cost(None), Cost(0.2)]), "$1.20+", "no price for x"),
        (Cost(1.2, ["subagents"]), "$1.20+", "leaves out subagents whose records are missing"),
    ],
)
def test_marks(cost, label, note):
    assert (cost.label, cost.note) == (label, note)

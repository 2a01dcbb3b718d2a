import re

import pytest

from cca_site.analysis.actions import plans
from cca_site.analysis.actions.activity import gather
from cca_site.analysis.actions.dropped import rejections
from cca_site.analysis.threads import agents
from cca_site.archive.store import Archive
from cca_site.model import UNCOUNTED, Edit, Event, Session, Usage
from cca_site.model.revision import revise
from tests.analysis.sessions import PRICES, Script

PLANNER = "aaaa1111-0000-4000-8000-000000000001"
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def eventful():
    script = Script(commits=["abc1234"])
    note = "If you need specific details from before exiting plan mode, read the full transcript at: "
    script.prompt(f"Implement the following plan:\n\n# Add VAT\n\n{note}~/.claude/projects/shop/{PLANNER}.jsonl")
    script.prompt("<heartbeat>\nLook at the deploy\n</heartbeat>")
    script.call("Write", edits=[Edit("~/.claude/plans/a.md", "create", "a\nb\n")], added=2, removed=0)
    script.call("Edit", edits=[Edit("/tmp/a", "create", "a\n"), Edit("vat.py", "create", "a\n")], added=2, removed=0)
    script.result(script.call("Bash", "cd /tmp && git commit"), text="[main abc1234] A", fields={"commit": "abc1234"})
    for call in [script.call("Edit"), script.call("Edit")]:
        script.result(call, text=f"{REFUSAL}Keep the table", status="rejected")
    return script.session


@pytest.mark.parametrize("released", [False, True], ids=["written now", "written by 0.1"])
def test_the_index_row_has_the_revised_facts(tmp_path, released):
    archive = Archive(tmp_path)
    archive.save(eventful(), "one.md")
    if released:
        file = tmp_path / "one.md"
        text = re.sub(r"(?m)^(revision|planned_in|void_commits): .*\n", "", file.read_text("utf-8"))
        file.write_text(text.replace('"added": 1,', '"added": 4,'), "utf-8")
    row = archive.summary("one.md")
    assert (row.title, row.planned_in, row.commits) == ("Add VAT", PLANNER, [])
    assert (row.totals.prompts, row.totals.added, row.totals.errors) == (2, 1, 2)


def test_words_typed_with_a_rejection_are_a_prompt_that_is_stored_only_in_the_result(tmp_path):
    archive = Archive(tmp_path)
    archive.save(eventful(), "one.md")
    file = tmp_path / "one.md"
    file.write_text(file.read_text("utf-8").replace("table", "chair"), "utf-8")
    session = archive.load("one.md")
    assert [event.text for event in session.events if event.subtype == "feedback"] == ["Keep the chair"]
    assert [rejection.words for rejection in rejections(session)] == ["Keep the chair"] * 2
    edit = next(use for use in gather(session).tools if use.name == "Edit")
    assert (edit.calls, edit.failures, edit.rejections) == (3, 0, 2)


def test_revising_changes_nothing_in_place():
    session = eventful()
    assert revise(session) != session == eventful()


def test_a_subagent_that_ended_in_an_api_error_failed():
    main = Script()
    for name, report in {"broken": "API Error: 500 Internal", "fine": "It said API Error: 500"}.items():
        call = main.call("Task", agent=name)
        main.result(call, text=report)
        main.session.subagents.append(main.spawn(call, name).session)
    rows = agents.tree(revise(main.session), PRICES)
    assert [(row["id"], row["failed"]) for row in rows] == [("main", False), ("broken", True), ("fine", False)]
    assert rows[0]["tool_errors"] == 1


def test_only_approved_plans_count():
    script = Script()
    script.session.events = eventful().events[:1]
    script.result(script.call("ExitPlanMode", fields={"plan": "Drop it"}), status="rejected")
    script.result(script.call("ExitPlanMode", fields={"plan": "Keep it"}))
    assert [plan.text for plan in plans.approved(script.session)] == ["# Add VAT", "Keep it"]


def test_a_prompt_that_an_export_caught_leaving_the_queue_shows_once():
    script = Script()
    script.event("prompt", text="Tidy up", subtype="queued")
    delivered = script.prompt("Tidy up")
    assert revise(script.session).events == [delivered]


@pytest.mark.parametrize("lead", ["The user provided the following reason for the rejection: ", "The user said:\n"])
def test_each_clients_wording_of_a_rejection(lead):
    script = Script()
    script.result(script.call("Edit"), text=f"The tool use was rejected. {lead} Keep the table", status="rejected")
    assert [event.text for event in revise(script.session).events if event.kind == "prompt"] == ["Keep the table"]


@pytest.mark.parametrize(
    "text",
    ['{"task_type":"local_bash","task_id":"b1"}', '<hook_prompt id="1">Go on</hook_prompt>', "<<autonomous-loop>>"],
)
def test_a_clients_message_is_no_prompt(text):
    script = Script()
    script.prompt(text)
    assert [event.kind for event in revise(script.session).events] == ["system"]


@pytest.mark.parametrize(("calls", "missing"), [(1, 0), (2, 1)])
def test_a_subagent_that_no_call_names_accounts_for_one_call(calls, missing):
    events = [Event("call", f"c{number}", tool="Agent") for number in range(calls)]
    events += [Event("result", f"r{number}", "Done.", call=f"c{number}") for number in range(calls)]
    agent = Session(source="claude", id="a", role="subagent", requests=[Usage("m", 1, 1, key="q")])
    session = Session(source="claude", id="s", events=events, subagents=[agent])
    assert [usage.variant for usage in revise(session).requests] == [UNCOUNTED] * missing

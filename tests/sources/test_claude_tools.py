"""Edits, commits, spilled output, tasks, cron and questions."""

import pytest

from cca_site.analysis.threads import tools
from cca_site.model import Edit, PullRequest, totals
from tests.sources.claude_logs import Log, recorded, results

PATCH = {"oldStart": 4, "oldLines": 1, "newStart": 4, "newLines": 2, "lines": ["-a", "\\ No newline", "+b", "+c"]}
PATCHED = [Edit("f", "update", "@@ -4,1 +4,2 @@\n-a\n+b\n+c")]
SWAP = {"old_string": "k\na", "new_string": "k\nb"}
SWAPPED = Edit("f", "update", " k\n-a\n+b")


@pytest.mark.parametrize(
    ("tool", "given", "outcome", "edits", "lines", "kept"),
    [
        ("Edit", SWAP, {"structuredPatch": [PATCH]}, PATCHED, (2, 1), {}),
        ("Edit", SWAP, None, [SWAPPED], (1, 1), {}),
        ("MultiEdit", {"edits": [SWAP, SWAP]}, None, [SWAPPED, SWAPPED], (2, 2), {}),
        (
            "Write",
            {"content": "b\n"},
            {"type": "create", "structuredPatch": []},
            [Edit("f", "create", "b\n")],
            (1, 0),
            {},
        ),
        ("Write", {"content": "b"}, None, [Edit("f", "write", "b")], (1, 0), {}),
        ("Write", {"content": "b"}, {"type": "update", "structuredPatch": [PATCH]}, PATCHED, (2, 1), {"content": "b"}),
    ],
)
def test_edits(tmp_path, tool, given, outcome, edits, lines, kept):
    call = Log().call(tool, "c", file_path="f", **given).result("c", outcome=outcome).read(tmp_path).events[0]
    assert (call.edits, (call.added, call.removed), call.fields) == (edits, lines, {"file_path": "f", **kept})
    assert (tools.kind("claude", tool), tools.target("claude", call)) == ("edit", "f")


def test_failed_and_unanswered_edits_are_shown_but_not_counted(tmp_path):
    log = Log().call("Edit", "a", file_path="f", **SWAP).result("a", outcome="Error: no", error=True)
    failed, _, waiting = log.call("Edit", "b", file_path="f", **SWAP).read(tmp_path).events
    assert [(call.edits, call.added) for call in (failed, waiting)] == [([SWAPPED], None)] * 2


def test_call_ids_that_a_gateway_repeats(tmp_path):
    session = Log().call("Read", "0").result("0").call("Bash", "0").result("0").read(tmp_path)
    assert [event.tool for event in session.events] == ["Read", "Read", "Bash", "Bash"]


@pytest.mark.parametrize(
    ("command", "output", "fields"),
    [
        ("git commit -m A", "[main (root-commit) abc1234] A\n 1 file", {"commit": "abc1234", "subject": "A"}),
        ("git commit -m A && x", "Exit code 1\n[b abc1234] A", {"exit_code": 1, "commit": "abc1234", "subject": "A"}),
        ("git commit -qm 'A'; git log --oneline -1", "abc1234 Older", None),
        ("cat notes.txt", "[main abc1234] A", None),
        ("gh pr create", "https://github.com/o/r/pull/7\n", {"pr": "https://github.com/o/r/pull/7"}),
        ("gh pr view", "https://github.com/o/r/pull/7", None),
    ],
)
def test_shell_results(tmp_path, command, output, fields):
    log = Log().call("Bash", "c", command=command).result("c", output, error=output.startswith("Exit"))
    assert log.read(tmp_path).events[1].fields == fields


def test_the_clients_own_report_of_git_work(tmp_path):
    url = "https://gitlab.example/o/r/-/merge_requests/3"
    report = {"commit": {"sha": "abc1234"}, "pr": {"number": 3, "url": url, "action": "created"}}
    session = Log().call("Bash", "c", command="ship").result("c", outcome={"gitOperation": report}).read(tmp_path)
    assert session.events[1].fields == {"commit": "abc1234", "pr": url}
    assert (session.commits, session.prs) == (["abc1234"], [PullRequest(3, url)])


def test_branch_commit_pull_request_and_spilled_output():
    session = recorded("4e46")
    assert totals.branches(session) == ["main", "feat/free-shipping"]
    assert {usage.branch for usage in session.requests} == {None, "feat/free-shipping"}
    assert session.commits == ["17d9c8f"]
    assert session.prs == [PullRequest(42, "https://github.com/example/shop/pull/42", "example/shop")]
    assert results(session, "Bash")[1].text.endswith("order 9000 checked\n")


@pytest.mark.parametrize("how", ["path", "link"])
def test_spilled_output_comes_only_from_the_sessions_folder(tmp_path, how):
    outside = tmp_path / "private.txt"
    outside.write_text("private")
    (tmp_path / "main/tool-results").mkdir(parents=True)
    if how == "link":
        (tmp_path / "main/tool-results/private.txt").symlink_to(outside)
    preview = f"<persisted-output>\nFull output saved to: {outside}\n"
    assert Log().call("Bash", "c").result("c", preview).read(tmp_path).events[1].text == preview


def test_tasks_and_cron():
    session = recorded("4e46")
    first = {"id": "1", "subject": "Write the shipping rule", "description": "The code", "status": "pending"}
    assert results(session, "TaskCreate")[0].fields == {"tasks": [first]}
    blocked, *_, missing = results(session, "TaskUpdate")
    assert blocked.fields == {"tasks": [{"id": "2", "blocked_by": ["1"]}]}
    assert (missing.text, missing.fields) == ("Task not found", None)
    assert results(session, "CronDelete")[0].fields == {"cron": [{"id": "0017d0fa", "deleted": True}]}
    (hourly,) = results(session, "CronCreate")[1].fields["cron"]
    assert (hourly["schedule"], hourly["description"]) == ("43 * * * *", "Every hour at :43")
    assert results(session, "CronList")[0].fields == {"cron": [hourly], "replace": True}


def test_tasks_without_structured_results(tmp_path):
    log = Log().call("TodoWrite", "a", todos=[{"content": "Plan", "status": "completed"}]).result("a")
    log.call("TaskCreate", "b", subject="Test").result("b", "Task #3 created successfully: Test")
    log.call("TaskUpdate", "c", taskId="3", owner="tester").result("c", "Updated task #3 owner")
    log.call("TaskUpdate", "d", taskId="9", status="completed").result("d", "Task not found")
    log.call("TodoWrite", "e", todos=[]).result("e", error=True)
    assert [event.fields for event in log.read(tmp_path).events[1::2]] == [
        {"tasks": [{"id": "1", "subject": "Plan", "status": "completed"}], "replace": True},
        {"tasks": [{"id": "3", "subject": "Test", "status": "pending"}]},
        {"tasks": [{"id": "3", "owner": "tester"}]},
        None,
        None,
    ]


TASK = {"id": "2", "subject": "Ship: today", "status": "in_progress"}
TASK_TEXT = "Task #2: Ship: today\nStatus: in_progress\nDescription: By noon"


@pytest.mark.parametrize(
    ("text", "outcome", "fields"),
    [
        (TASK_TEXT, {"task": TASK | {"blockedBy": ["1"]}}, {"tasks": [TASK | {"blocked_by": ["1"]}]}),
        (TASK_TEXT, None, {"tasks": [TASK]}),
        ("Task not found", {"task": None}, None),
    ],
    ids=["structured", "text alone", "missing"],
)
def test_a_task_that_is_looked_up(tmp_path, text, outcome, fields):
    assert Log().call("TaskGet", "c", taskId="2").result("c", text, outcome).read(tmp_path).events[1].fields == fields


def test_questions():
    (question,) = results(recorded("734d"), "AskUserQuestion")[0].fields["questions"]
    assert (question["question"], question["answer"]) == ("Which database?", "SQLite")
    assert [option["label"] for option in question["options"]] == ["SQLite", "Postgres"]


@pytest.mark.parametrize(("mode", "added"), [("insert", 2), ("delete", 0)])
def test_a_notebook_cell(tmp_path, mode, added):
    log = Log().call("NotebookEdit", "n", notebook_path="/work/shop/a.ipynb", new_source="a\nb", edit_mode=mode)
    assert totals.count(log.result("n").read(tmp_path)).added == added


def test_a_search_that_the_service_ran(tmp_path):
    hit = {"type": "web_search_result", "title": "Tax", "url": "https://example.com", "encrypted_content": "QUJD"}
    asked = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "tax"}}
    session = (
        Log().reply([asked, {"type": "web_search_tool_result", "tool_use_id": "s", "content": [hit]}]).read(tmp_path)
    )
    assert [result.text for result in results(session, "web_search")] == ["Tax https://example.com"]

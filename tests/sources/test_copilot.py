import sqlite3
from contextlib import closing

import pytest

from cca_site.model import SetupItem, totals
from cca_site.sources import copilot
from cca_site.support.times import iso
from tests.sources.reading import find, install, of_kind, read_one, tokens, write_lines

PROMPT = ("user.message", {"content": "Go"})
ANSWER = ("assistant.message", {"content": "Done", "model": "m", "outputTokens": 10})
RESUME = ("session.resume", {})


def at(minute):
    return iso(10**12 + minute * 60_000)


def log(home, *records, file="s/events.jsonl"):
    lines = [{"type": kind, "data": data, "id": f"e{n}", "timestamp": at(n)} for n, (kind, data) in enumerate(records)]
    write_lines(home / ".copilot/session-state" / file, lines)


def shutdown(requests, sent, output):
    usage = {"inputTokens": sent, "outputTokens": output}
    return "session.shutdown", {"modelMetrics": {"m": {"requests": {"count": requests}, "usage": usage}}}


def store(home, *rows):
    with closing(sqlite3.connect(home / ".copilot/session-store.db")) as database, database:
        names = "id INTEGER PRIMARY KEY, session_id, model, input_tokens, output_tokens, cache_read_tokens, created_at"
        database.execute(f"CREATE TABLE assistant_usage_events ({names})")
        database.executemany("INSERT INTO assistant_usage_events VALUES (NULL, 's', 'm', ?, ?, ?, ?)", rows)


def test_fixture_details(home):
    install("copilot", home)
    session = read_one("copilot")
    (agent,) = session.subagents
    assert (agent.role, agent.title, agent.spawn) == ("explore", "Find rates", of_kind(session, "call")[-1].key)
    assert of_kind(session, "call")[0].edits[0].text.startswith("@@ -1,2 +1,2 @@\n-RATE")
    assert totals.count(session).peak is None
    assert copilot.place(find("copilot")[0], None) == ["/home/dev/shop"]


@pytest.mark.parametrize("root", ["", ".copilot", ".copilot/session-state/s", ".copilot/session-state/s/events.jsonl"])
def test_roots(home, root):
    log(home, PROMPT)
    assert [found.id for found in find("copilot", home / root)] == ["s"]


def test_early_layout_has_no_usage(home):
    trust = {"infoType": "folder_trust", "message": "Folder /a b has been added to trusted folders."}
    log(home, ("session.info", trust), PROMPT, ANSWER, file="old.jsonl")
    session = read_one("copilot")
    assert (session.id, session.cwd, session.unrecorded, session.models) == ("old", "/a b", ["usage"], ["m"])


@pytest.mark.parametrize("last", [shutdown(1, 300, 10), shutdown(2, 400, 20)], ids=["from zero", "carried on"])
def test_sums_after_a_resume(home, last):
    first = shutdown(1, 100, 10)
    log(home, PROMPT, ANSWER, first, RESUME, first, RESUME, PROMPT, ANSWER, last)
    assert tokens(read_one("copilot")) == (400, 20, 0, 0)


def test_rows_replace_the_sums_that_they_cover(home):
    log(home, PROMPT, ANSWER, shutdown(1, 100, 10), RESUME, PROMPT, ANSWER, shutdown(1, 300, 10), RESUME, ANSWER)
    (before,) = find("copilot")
    store(home, (300, 10, 0, at(5)), (500, 10, 450, at(8)))
    session = read_one("copilot")
    assert (tokens(session), totals.count(session).peak) == ((450, 30, 450, 0), 500)
    assert [reply.api for reply in of_kind(session, "reply")] == [None, 0, 1]
    assert find("copilot")[0].stamp != before.stamp


def spent(sent):
    return "session.usage_record", {"usage": {"model": "m", "inputTokens": sent, "outputTokens": 10}}


def test_request_in_the_log_and_the_store_counts_once(home):
    used = {"compactionTokensUsed": {"model": "m", "inputTokens": 70, "outputTokens": 5}}
    log(
        home,
        PROMPT,
        spent(100),
        ANSWER,
        spent(100),
        ANSWER,
        ("session.compaction_complete", used),
        shutdown(2, 200, 20),
    )
    alone = read_one("copilot")
    store(home, (100, 10, 0, at(1)), (100, 10, 0, at(3)), (70, 5, 0, at(5)))
    both = read_one("copilot")
    assert tokens(alone) == tokens(both) == (270, 25, 0, 0)
    assert [usage.key for usage in alone.requests] == [usage.key for usage in both.requests]


@pytest.mark.parametrize("parents_end", [shutdown(1, 100, 10), spent(100)])
def test_fork_counts_only_its_own(home, parents_end):
    parent = "dad66871-5126-435b-83f0-e2048524552b"
    fork = ("session.info", {"infoType": "fork", "message": f'Forked from "A" ({parent}) as "B" (s).'})
    log(home, PROMPT, ANSWER, parents_end, fork, RESUME, PROMPT, spent(300), ANSWER, shutdown(2, 400, 20))
    session = read_one("copilot")
    assert (session.fork_of, len(session.events), tokens(session)) == (parent, 2, (300, 10, 0, 0))


def test_todos(home):
    start = {"toolCallId": "c", "toolName": "sql", "arguments": {"query": "UPDATE todos SET status = 'done'"}}
    log(home, ("tool.execution_start", start), ("tool.execution_complete", {"toolCallId": "c", "success": True}))
    with closing(sqlite3.connect(home / ".copilot/session-state/s/session.db")) as database:
        database.execute("CREATE TABLE todos AS SELECT 'Ship' AS title, 'done' AS status")
    assert read_one("copilot").events[1].fields["tasks"] == [{"id": "1", "subject": "Ship", "status": "completed"}]


def test_damaged_store_costs_only_the_usage(home):
    log(home, PROMPT, ANSWER, shutdown(1, 100, 10))
    (home / ".copilot/session-store.db").write_bytes(b"junk" * 100)
    failures = []
    session = copilot.read(*find("copilot", failures=failures))
    assert (len(session.events), session.unrecorded) == (2, ["usage"])
    assert "session-store.db" in failures[0]


def test_what_is_no_prompt_or_call(home):
    typed = {"toolCallId": "u", "toolName": "local_shell", "arguments": {"command": "ls"}}
    log(
        home,
        ("user.message", {"content": "Carry on", "isAutopilotContinuation": True}),
        ("user.message", {"content": "Body", "source": "skill-pdf"}),
        ("tool.user_requested", typed),
        ("tool.execution_start", typed),
        ("tool.execution_complete", {"toolCallId": "u", "success": True, "result": {"content": "a"}}),
        ("session.usage_checkpoint", {}),
        ("galaxy.formed", {"content": "hidden"}),
    )
    events = [(event.subtype or event.kind, event.text) for event in read_one("copilot").events]
    assert events == [
        ("injected", "Carry on"),
        ("skill", "Body"),
        ("shell", "ls"),
        ("output", "a"),
        ("unknown", "galaxy.formed"),
    ]


def test_denied_call_rewind_picture_and_compaction(home):
    request = {"toolCallId": "c", "name": "create", "arguments": {"path": "a", "file_text": "x"}}
    log(
        home,
        ("session.binary_asset", {"assetId": "p", "mimeType": "image/png", "data": "AAAA"}),
        ("user.message", {"content": "See", "attachments": [{"type": "blob", "assetId": "p"}]}),
        ("assistant.message", {"toolRequests": [request]}),
        ("permission.completed", {"toolCallId": "c", "result": {"kind": "denied-interactively-by-user"}}),
        ("tool.execution_complete", {"toolCallId": "c", "success": False, "error": {"message": "No"}}),
        PROMPT,
        ("session.snapshot_rewind", {"upToEventId": "e5"}),
        ("session.compaction_complete", {"success": True, "summaryContent": "So far", "preCompactionTokens": 9}),
    )
    first, call, result, undone, _, compaction = read_one("copilot").events
    assert (first.images[0].data, call.added, result.status) == ("AAAA", None, "rejected")
    assert (result.abandoned, undone.abandoned, compaction.fields) == (False, True, {"tokens_before": 9})


def test_run_that_wrote_no_sums(home):
    crashed = (RESUME, PROMPT, ANSWER)
    log(home, PROMPT, ANSWER, shutdown(1, 100, 10), *crashed, RESUME, PROMPT, ANSWER, shutdown(2, 400, 20), *crashed)
    session = read_one("copilot")
    assert tokens(session) == (400, 20, 0, 0)
    assert [index for index, event in enumerate(session.events) if event.level == "warning"] == [4]
    assert list(session.problems.values()) == [2]


def test_a_sum_knows_its_requests(home):
    log(home, PROMPT, spent(100), ANSWER, shutdown(4, 1000, 40))
    assert [(usage.input, usage.calls) for usage in read_one("copilot").requests] == [(100, 0), (900, 3)]


def test_a_copied_log_keeps_its_id(home):
    log(home, ("session.start", {"sessionId": "own"}), PROMPT, file="Downloads/events.jsonl")
    assert [found.id for found in find("copilot", home / ".copilot/session-state/Downloads")] == ["own"]


@pytest.mark.parametrize("record", [shutdown(1, 100, "n/a"), spent("n/a")], ids=["a sum", "a request"])
def test_a_count_that_is_no_number_is_unknown(home, record):
    log(home, PROMPT, ANSWER, record)
    session = read_one("copilot")
    assert (totals.tokens(session.requests), session.problems) == (None, {"token counts that are not numbers": 1})


MOVE = ("session.context_changed", {"cwd": "/shop"})


@pytest.mark.parametrize(
    ("records", "folders"),
    [
        ([MOVE, PROMPT, PROMPT], ["/shop"]),
        ([("session.resume", {"context": {"cwd": "/shop"}}), PROMPT], ["/shop"]),
        ([MOVE, RESUME, PROMPT], ["/shop"]),
        ([MOVE, ("session.context_changed", {"cwd": "/blog"}), PROMPT], ["/blog"]),
        ([MOVE, ("user.message", {"content": "Carry on", "isAutopilotContinuation": True})], []),
    ],
)
def test_a_later_folder_is_one_that_a_prompt_was_typed_in(home, records, folders):
    log(home, ("session.start", {"context": {"cwd": "/home"}}), PROMPT, *records)
    assert copilot.later_folders(*find("copilot")) == folders


def notes(home, *records):
    log(home, PROMPT, *records)
    return [(one.subtype or one.kind, one.level, one.text, one.fields) for one in read_one("copilot").events[1:]]


@pytest.mark.parametrize(
    ("kind", "data", "shown"),
    [
        ("session.error", {"message": "Busy", "statusCode": 429}, ("api_error", "error", "Busy", {"code": 429})),
        ("session.warning", {"message": "Slow"}, ("info", "warning", "Slow", None)),
        ("abort", {"reason": "user_initiated"}, ("interrupt", "warning", "Interrupted: user initiated", None)),
        ("session.model_change", {"previousModel": "a", "newModel": "b"}, ("model", "info", "Switched to b", None)),
        ("session.context_cleared", {"messagesCleared": 4}, ("info", "info", "The context was cleared", None)),
        (
            "session.truncation",
            {"tokensRemovedDuringTruncation": 1200},
            ("info", "warning", "1,200 tokens were cut", None),
        ),
        (
            "session.compaction_complete",
            {"success": False, "error": "Busy"},
            ("info", "warning", "Compaction failed: Busy", None),
        ),
        ("session.task_complete", {"summary": "Done"}, ("notice", None, "Done", {"status": "completed"})),
        (
            "session.task_complete",
            {"summary": "Done", "success": False, "outcome": "continue"},
            ("notice", None, "Done", {"status": "not accepted"}),
        ),
        (
            "session.schedule_created",
            {"prompt": "Body", "displayPrompt": "/poll"},
            ("info", "info", "Scheduled: /poll", None),
        ),
        ("subagent.failed", {"agentName": "explore", "error": "Timed out"}, ("api_error", "error", "Timed out", None)),
    ],
)
def test_notes(home, kind, data, shown):
    assert notes(home, (kind, data)) == [shown]


@pytest.mark.parametrize(
    "record",
    [
        ("session.info", {"infoType": "authentication", "message": "Signed in as dev"}),
        ("session.model_change", {"newModel": "a"}),
        ("session.model_change", {"previousModel": "a", "newModel": "a", "reasoningEffort": "high"}),
        ("hook.end", {"hookType": "preToolUse", "success": True, "output": {"suppressOutput": True}}),
    ],
)
def test_records_that_are_no_note(home, record):
    assert notes(home, record) == []


@pytest.mark.parametrize(
    ("outcome", "level", "text"),
    [
        ({"success": True, "output": {"additionalContext": "Use tabs"}}, "info", "Use tabs"),
        ({"success": False, "error": {"message": "No linter"}}, "error", "No linter"),
        ({"success": False}, "error", ""),
    ],
)
def test_hooks(home, outcome, level, text):
    shown = notes(home, ("hook.end", {"hookType": "postToolUse", **outcome}))
    assert shown == [("hook", level, text, {"event": "postToolUse"})]


def test_notice_of_an_agents_end(home):
    about = {"type": "agent_completed", "agentId": "a1", "status": "failed"}
    record = (
        "system.notification",
        {"content": "<system_notification>\nIt ended\n</system_notification>", "kind": about},
    )
    assert notes(home, record) == [("notice", None, "It ended", {"status": "failed", "agent": "a1"})]


def test_a_skill_is_shown_once_and_listed(home):
    invoked = ("skill.invoked", {"name": "pdf", "content": "Body", "description": "Reads PDFs"})
    repeated = ("user.message", {"content": "Body", "source": "skill-pdf"})
    assert notes(home, invoked, repeated) == [("skill", None, "Body", {"name": "pdf"})]
    assert read_one("copilot").setup == [SetupItem("skill", "pdf", "Reads PDFs")]


def used(home, tool, given, output="", **request):
    started = {"toolCallId": "c", "toolName": tool, "arguments": given, **request}
    ended = {"toolCallId": "c", "success": True, "result": {"content": output}}
    log(home, PROMPT, ("tool.execution_start", started), ("tool.execution_complete", ended))
    return read_one("copilot").events[1:]


def test_tools_that_are_renamed(home):
    assert used(home, "docs-find", {}, mcpServerName="docs", mcpToolName="find")[0].tool == "mcp__docs__find"
    assert used(home, "str_replace_editor", {"command": "view", "path": "a.py"})[0].tool == "view"


def test_a_checklist_and_a_question(home):
    tasks = used(home, "update_todo", {"todos": "# Plan\n- [x] Build\n  - [ ] Ship"})[1].fields["tasks"]
    assert [(task["subject"], task["status"]) for task in tasks] == [("Build", "completed"), ("Ship", "pending")]
    _, result = used(home, "ask_user", {"question": "Now?", "choices": ["Yes", "No"]}, "User selected: No")
    (asked,) = result.fields["questions"]
    assert ([option["label"] for option in asked["options"]], asked["answer"]) == (["Yes", "No"], "No")

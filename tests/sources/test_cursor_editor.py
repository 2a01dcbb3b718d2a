"""Cursor's editor database."""

import json
import sqlite3
from base64 import b64encode
from contextlib import closing
from pathlib import Path
from random import Random

import msgspec
import pytest

from cca_site.model import Edit, Session, totals
from cca_site.sources import cursor
from cca_site.support.errors import CcaError
from tests.sources.cursor_stores import START, composer, database, hashed, prompt, put, said, tool, workspace
from tests.sources.reading import damage, find, install, of_kind, read_all, read_one, write_lines

COUPONS = "6513270e-269e-4d37-b2a7-4de452e6b438"


def test_fixture_details(home):
    install("cursor", home)
    sessions = read_all("cursor")
    truth = json.loads((Path(__file__).parents[1] / "fixtures/cursor/truth.json").read_text())
    for expected in truth["sessions"]:
        session = sessions[expected["id"]]
        assert (totals.models(session.threads), session.problems) == (expected["models"], {})
        assert session.cwd == expected["cwd"]
    session = sessions[COUPONS]
    assert (session.context["Tool definitions"], session.context["limit"]) == (8000, 256_000)
    assert (session.events[0].mode, session.unrecorded) == ("agent", ["usage"])
    (agent,) = session.subagents
    assert (agent.role, agent.title) == ("general-purpose", "Write coupon tests")


@pytest.mark.parametrize("folder", [".config/Cursor", ".config/Cursor/User/globalStorage/state.vscdb"])
def test_named_folder(home, folder):
    install("cursor", home)
    assert len(read_all("cursor", home / folder)) == 6


def test_a_whole_file_becomes_numbered_hunks(home):
    before = [f"line {number}" for number in range(1, 41)]
    after = [*before[:9], "new", *before[9:29], *before[30:]]
    put(database(home), {"composer.content.a": "\n".join(before), "composer.content.b": "\n".join(after)})
    ids = {"beforeContentId": "composer.content.a", "afterContentId": "composer.content.b"}
    composer(home, [prompt(), tool("edit_file_v2", {"relativeWorkspacePath": "a.py"}, ids)])
    (call,) = of_kind(read_one("cursor"), "call")
    lines = call.edits[0].text.split("\n")
    assert [line for line in lines if line[0] != " "] == ["@@ -7,6 +7,7 @@", "+new", "@@ -27,7 +28,6 @@", "-line 30"]
    assert (call.added, call.removed) == (1, 1)


def test_a_content_id_reads_no_other_row(home):
    put(database(home), {"other": "private"})
    composer(home, [prompt(), tool("edit_file_v2", {"relativeWorkspacePath": "a.py"}, {"afterContentId": "other"})])
    assert b"private" not in msgspec.json.encode(read_one("cursor"))


def test_removing_a_blank_first_line_counts(home):
    lines = [{"type": "removed", "content": "", "originalLineNumber": 1}, {"type": "unchanged", "content": "x"}]
    extra = {"precomputedDiff": {"lines": lines}}
    composer(home, [prompt(), tool("edit_file_v2", {"relativeWorkspacePath": "a.py"}, additionalData=extra)])
    assert totals.count(read_one("cursor")).removed == 1


def test_failed_and_refused_edits_add_no_lines(home):
    raw = json.dumps({"file_path": "a.py", "old_string": "a", "new_string": "b"})
    failed = tool("search_replace", {}, {"applyFailed": True}, rawArgs=raw)
    composer(home, [prompt(), failed, tool("search_replace", {}, call="2", rawArgs=raw, userDecision="rejected")])
    session = read_one("cursor")
    assert [event.status for event in of_kind(session, "result")] == ["error", "interrupted"]
    assert [(call.edits, call.added) for call in of_kind(session, "call")] == [
        ([Edit("a.py", "update", "-a\n+b")], None)
    ] * 2


def test_tasks_commits_and_private_parameters(home):
    todos = {"finalTodos": [{"id": "a", "content": "Test", "status": "in_progress"}]}
    shell = tool("run_terminal_cmd", {"command": "git commit"}, {"output": "[main 1a2b3c4] Add tax"}, call="2")
    search = tool("codebase_search", {"query": "tax", "repositoryInfo": {"repoOwner": "account"}}, call="3")
    composer(home, [prompt(), tool("todo_write", {"merge": True}, todos), shell, search], blobEncryptionKey="account")
    session = read_one("cursor")
    tasks = [{"id": "a", "subject": "Test", "status": "in_progress"}]
    assert of_kind(session, "result")[0].fields == {"tasks": tasks, "replace": True}
    assert session.commits == ["1a2b3c4"]
    assert b"account" not in msgspec.json.encode(session)


@pytest.mark.parametrize(("listed", "expected"), [(True, "ours"), (False, "")])
def test_another_sessions_output_is_never_borrowed(home, listed, expected):
    blobs = {}
    ours, _ = (
        hashed(blobs, {"role": "tool", "content": [{"toolCallId": "call-1", "result": text}]})
        for text in ("ours", "theirs")
    )
    put(database(home), {f"agentKv:blob:{name}": value for name, value in blobs.items()})
    state = "~" + b64encode(ours).decode() if listed else ""
    composer(home, [prompt(), tool("read_file_v2", {}, {"totalLinesInFile": 1})], conversationState=state)
    assert of_kind(read_one("cursor"), "result")[0].text == expected


def test_an_unlisted_cancelled_call_is_merged_by_time(home):
    composer(home, [prompt(startedAtMs=START), {"type": 2, "text": "Done.", "startedAtMs": START + 9}])
    cancelled = tool("run_terminal_cmd", {"command": "rm x"}, status="cancelled") | {"startedAtMs": START + 5}
    put(database(home), {"bubbleId:c1:x": cancelled, "bubbleId:c1:y": prompt("Edited away", startedAtMs=START + 1)})
    assert [event.kind for event in read_one("cursor").events] == ["prompt", "call", "result", "reply"]


def test_each_generation_places_its_sessions(home):
    for name in ("head", "pane", "roots", "nowhere"):
        composer(home, [prompt()], name)
    heads = [{"composerId": "head", "workspaceIdentifier": {"id": "w1"}}]
    put(database(home), {"composer.composerHeaders": {"allComposers": heads}}, "ItemTable")
    tabs = [{"tabId": "tab", "bubbles": [{"type": "user", "text": "Hi"}, {"type": "ai", "rawText": "Hello"}]}]
    items = {
        "workbench.panel.composerChatViewPane.1": {"workbench.panel.aichat.view.pane": {}},
        "workbench.panel.aichat.view.aichat.chatdata": {"tabs": tabs},
    }
    workspace(home, "w1", {"folder": "vscode-remote://wsl%2Bdebian/srv/my%20shop"}, items)
    (file := home / "all.code-workspace").write_text('{"folders": [\n// both\n{"path": "api"}, {"path": "web"},\n]}')
    workspace(
        home, "w2", {"workspace": file.as_uri()}, {"composer.composerData": {"allComposers": [{"composerId": "roots"}]}}
    )
    assert {found.id: cursor.place(found, None) for found in find("cursor")} == {
        **{name: ["/srv/my shop"] for name in ("head", "pane", "tab")},
        "roots": [str(home / "api"), str(home / "web")],
        "nowhere": [],
    }
    assert [event.text for event in read_all("cursor")["tab"].events] == ["Hi", "Hello"]


def test_the_stamp_follows_a_subagent_and_not_a_neighbour(home):
    def stamp():
        return next(found.stamp for found in find("cursor") if found.id == "c1")

    composer(home, [prompt()], subagentComposerIds=["child"])
    composer(home, [prompt()], "child", subagentComposerIds=["child"])
    first = stamp()
    composer(home, [prompt()], "neighbour")
    assert stamp() == first
    put(database(home), {"bubbleId:child:b0": prompt("Changed")})
    assert stamp() != first


def test_a_damaged_database_is_named_and_transcripts_still_read(home):
    install("cursor", home)
    database(home).with_name("state.vscdb-wal").unlink()
    database(home).write_bytes(b"not a database" * 100)
    failures = []
    assert len(find("cursor", failures=failures)) == 3
    (failure,) = failures
    assert str(database(home)) in failure


def test_a_damaged_composer_is_named(home):
    composer(home, [prompt()])
    put(database(home), {"composerData:c1": '{"name": "torn'})
    with pytest.raises(CcaError, match=r"state\.vscdb.*c1"):
        read_all("cursor")


@pytest.mark.parametrize("transcript_first", [True, False])
def test_a_transcript_and_its_composer_are_never_joined(home, cca, transcript_first):
    lines = [said("user", "<user_query>Go.</user_query>"), said("assistant", "From the transcript.")]
    write_lines(home / ".cursor/projects/x/agent-transcripts/c1.jsonl", lines)
    for has_composer in (not transcript_first, transcript_first):
        if has_composer:
            composer(home, [prompt(), {"type": 2, "text": "From the editor."}])
        else:
            database(home).unlink(missing_ok=True)
        cca("export", "out", "--all-projects")
    (file,) = (home / "out").rglob("*.md")
    text = file.read_text(encoding="utf-8")
    assert (text.count("From the editor."), text.count("From the transcript.")) == (1, 0)


def test_damaged_rows_cost_no_more_than_themselves(home):
    install("cursor", home)
    with closing(sqlite3.connect(database(home))) as connection:
        query = "SELECT key, CAST(value AS TEXT) FROM cursorDiskKV WHERE key GLOB '[bc]*[da]:*' AND value IS NOT NULL"
        rows = dict(connection.execute(query))
    for seed in range(40):
        random = Random(seed)
        spoiled = {key: damage(text, random) for key, text in rows.items() if random.random() < 0.5}
        put(database(home), rows | {key: text for key, text in spoiled.items() if key[0] == "b" or is_json(text)})
        sessions = read_all("cursor")
        assert len(sessions) >= 6
        for session in sessions.values():
            assert msgspec.json.decode(msgspec.json.encode(session), type=Session) == session


def is_json(text):
    return text.endswith("}") and text.count("{") == text.count("}")


def test_setup(home):
    files = {
        "shop/.cursor/rules/api/style.mdc": "---\r\ndescription: How to write\r\nalwaysApply: true\r\n---\r\nText",
        "shop/.cursor/mcp.json": '{"mcpServers": {"docs": {"env": {"KEY": "hidden"}}}}',
        ".cursor/agents/reviewer.md": "---\ndescription:\n---\n",
        ".cursor/skills-cursor/pdf/SKILL.md": "",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())
    composer(home, [prompt()], workspaceIdentifier={"uri": {"fsPath": str(home / "shop")}})
    assert [msgspec.structs.astuple(item) for item in read_one("cursor").setup] == [
        ("agent", "reviewer", None, "user"),
        ("mcp", "docs", None, "project"),
        ("rule", "api/style", "How to write", "project"),
        ("skill", "pdf", None, "built-in"),
    ]


def test_stamp_follows_a_child_that_only_names_its_parent(home):
    composer(home, [prompt()])
    composer(home, [prompt()], "kid", subagentInfo={"parentComposerId": "c1"})
    (before,) = find("cursor")
    composer(home, [prompt(), prompt()], "kid", subagentInfo={"parentComposerId": "c1"})
    assert find("cursor")[0].stamp != before.stamp


def test_an_exported_attempt_stops_counting_once_it_is_retried(home, cca):
    for attempt in ("first", "second"):
        composer(home, [prompt(), tool("read_file", {})], attempt)
        links = {"subagentComposerId": attempt, "supersededSubagentComposerIds": ["first"] * (attempt == "second")}
        composer(home, [prompt(), tool("task_v2", {}, additionalData=links)], subagentComposerIds=["first", attempt])
        cca("export", "--all-projects", "archive")
    (listed,) = json.loads(cca("list", "--json", "--archive", "archive").stdout)
    assert listed["tool_calls"] == 2


def result_of(home, *call):
    composer(home, [prompt(), tool(*call)])
    return read_one("cursor").events[-1]


def searched(mode, **found):
    return {"success": {"outputMode": mode, "workspaceResults": {"/shop": found}}}


@pytest.mark.parametrize(
    ("name", "result", "text"),
    [
        ("mcp_shop_stock", {"result": json.dumps({"content": [{"type": "text", "text": "7 left"}]})}, "7 left"),
        ("mcp_shop_stock", {"result": "7 left"}, "7 left"),
        ("glob_file_search", {"directories": [{"files": [{"relPath": "a.py"}, {"relPath": "b.py"}]}]}, "a.py\nb.py"),
        ("list_dir", {"files": [{"name": "src", "isDirectory": True}, {"name": "a.py"}]}, "src/\na.py"),
        ("file_search", {"files": [{"uri": "src/a.py"}]}, "src/a.py"),
        (
            "codebase_search",
            {"codeResults": [{"codeBlock": {"relativeWorkspacePath": "a.py", "contents": "x = 1"}}]},
            "a.py\nx = 1\n",
        ),
        ("grep", searched("files_with_matches", files={"files": ["a.py", "b.py"]}), "a.py\nb.py"),
        (
            "grep",
            searched(
                "content", content={"matches": [{"file": "a.py", "matches": [{"lineNumber": 3, "content": "x"}]}]}
            ),
            "a.py:3:x",
        ),
        ("grep", searched("content", content={}), "No matches."),
    ],
)
def test_structured_results_as_text(home, name, result, text):
    assert result_of(home, name, {}, result).text == text


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ({"questionId": "q", "selectedOptionIds": ["b"]}, "Card"),
        ({"questionId": "q", "selectedOptionIds": ["a", "b"], "freeformText": "Cheque"}, "Cash, Card, Cheque"),
        ({"questionId": "other", "selectedOptionIds": ["a"]}, None),
    ],
)
def test_questions(home, answer, shown):
    options = [{"id": "a", "label": "Cash"}, {"id": "b", "label": "Card"}]
    given = {"questions": [{"id": "q", "prompt": "Pay how?", "options": options}]}
    (asked,) = result_of(home, "ask_question", given, {"answers": [answer]}).fields["questions"]
    assert (asked["question"], asked["answer"]) == ("Pay how?", shown)
    assert [option["label"] for option in asked["options"]] == ["Cash", "Card"]


def test_a_new_model_is_noted(home):
    composer(home, [prompt(modelInfo={"modelName": name}) for name in "aabb"])
    session = read_one("cursor")
    assert [event.text for event in of_kind(session, "system")] == ["Model changed to b"]
    assert session.models == ["a", "b"]


def test_a_code_block_is_added_unless_the_reply_has_it(home):
    blocks = [{"content": code, "languageId": "python"} for code in ("a = 1", "b = 2")]
    composer(home, [prompt(), {"type": 2, "text": "Use `a = 1`.", "codeBlocks": blocks}])
    assert read_one("cursor").events[-1].text.rstrip() == "Use `a = 1`.\n\n````python\nb = 2\n````"


def test_a_call_that_was_never_approved_and_a_subagent_that_is_gone(home):
    waiting = tool("run_terminal_command_v2", {"command": "ls"}, additionalData={"status": "pending"})
    composer(home, [prompt(), waiting, tool("task_v2", {"description": "Look"}, {"agentId": "gone"}, call="call-2")])
    session = read_one("cursor")
    assert [event.status for event in of_kind(session, "result")] == ["interrupted", None]
    assert (of_kind(session, "call")[1].agent, session.problems) == (None, {"missing subagents": 1})

import json
from hashlib import sha256

import pytest

from cca_site.model import Edit, totals
from cca_site.sources import gemini
from cca_site.sources.gemini.log import ACKNOWLEDGEMENT, SHELL
from cca_site.support.errors import CcaError
from cca_site.support.project import Project
from tests.sources.folders import candidates, lines, of_kind, only_session, prompts, write

HEADER = {"sessionId": "s1", "projectHash": "0", "startTime": "2026-03-01T10:00:00Z"}
SNAPSHOT = "<state_snapshot>Earlier work.</state_snapshot>"


def message(id, type, content, minute=0, **more):
    return {"id": id, "timestamp": f"2026-03-01T10:{minute:02}:00Z", "type": type, "content": content, **more}


def user(id, text, minute=0, **more):
    return message(id, "user", [{"text": text}], minute, **more)


def reply(id, text="Done.", minute=0, **more):
    tokens = {"input": 100, "cached": 60, "output": 5, "thoughts": 2}
    return message(id, "gemini", text, minute, model="gemini-2.5-pro", tokens=tokens, **more)


def call(name, args, output, id="c1", **more):
    result = [{"functionResponse": {"id": id, "response": {"output": output}}}]
    return {"id": id, "name": name, "args": args, "status": "success", "result": result, **more}


@pytest.fixture
def chats(home):
    return home / ".gemini/tmp/shop/chats"


@pytest.fixture
def read(chats):
    def read(*records):
        write(chats / "session-1.jsonl", lines([HEADER, *records]))
        return only_session(gemini)

    return read


@pytest.fixture
def run(read):
    def run(record):
        session = read(user("u1", "Go."), reply("g1", toolCalls=[record]))
        return of_kind(session, "call")[0], of_kind(session, "result")[0]

    return run


@pytest.mark.parametrize("summary", [SNAPSHOT, "Here is a summary with no tag."])
@pytest.mark.parametrize("end", [[{"$patch": {"removeIds": ["u1", "g1"]}}], []])
def test_compression_keeps_originals_and_drops_copies(read, summary, end):
    copies = [user("x1", summary, 1), message("x2", "gemini", [{"text": ACKNOWLEDGEMENT}], 1), user("x3", "One.", 1)]
    session = read(user("u1", "One."), reply("g1"), *copies, *end, user("u2", "Two.", 2), reply("g2", minute=2))
    assert [event.kind for event in session.events] == ["prompt", "reply", "compaction", "prompt", "reply"]
    assert totals.tokens(session.requests) == {"input": 80, "output": 14, "cache_read": 120, "cache_write": 0}


def test_rewind_to_a_compressed_copy_undoes_its_original(read):
    before = [user("u1", "One."), reply("g1"), user("u2", "Two."), reply("g2")]
    session = read(*before, user("x1", SNAPSHOT), user("x2", "Two."), {"$patch": {}}, {"$rewindTo": "x2"})
    assert prompts(session) == ["One.", "[Two.]"]
    assert len(session.requests) == 2


def test_rewind_to_a_lost_message_undoes_nothing(read):
    session = read(user("u1", "One."), {"$rewindTo": "gone"})
    assert (prompts(session), session.problems) == (["One."], {"rewinds to a missing message": 1})


def test_checkpoint_is_read_when_no_line_holds_its_messages(read):
    session = read({"$set": {"messages": [user("u1", "One."), reply("g1")]}}, user("u2", "Two."))
    assert (prompts(session), len(session.requests)) == (["One.", "Two."], 1)


def test_only_typed_text_is_a_prompt(read):
    session = read(
        user("u0", "<session_context>\n--- Context from: /p/GEMINI.md ---\n</session_context>"),
        user("u1", "<hook_context>Be brief.</hook_context>\n\nOne."),
        user("u2", "Please continue."),
        message("u3", "user", "Read @a.py\n--- Content from referenced files ---\nx = 1"),
        user("u4", "Review all of the changes.", displayContent=[{"text": "/review"}]),
        user("u5", f"{SHELL}```sh\nls\n```\n\nThis produced the following result:\n```\na.py\n```"),
    )
    assert prompts(session) == ["One.", "Read @a.py", "/review"]
    assert [event.text for event in of_kind(session, "command")] == ["ls", "a.py"]
    assert [item.name for item in session.setup] == ["/p/GEMINI.md"]
    assert read(user("u0", "<session_context></session_context>")) is None


OLD = "Command: x\nDirectory: (root)\nOutput: hi\nError: (none)\nExit Code: {}\nSignal: (none)\nProcess Group PGID: 7"


@pytest.mark.parametrize(
    ("output", "shown", "status", "fields"),
    [
        (
            "<untrusted_context>\nOutput: hi\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>",
            "hi",
            "error",
            {"exit_code": 2},
        ),
        ("Output: hi\nExit Code: 2\n\n<hook_context>x</hook_context>", "hi", "error", {"exit_code": 2}),
        (OLD.format(0), "hi", None, {"exit_code": 0}),
        (OLD.format(1), "hi", "error", {"exit_code": 1}),
        ("Output: hi\nExit Code: 3\nProcess Group PGID: 7", "hi\nExit Code: 3", None, None),
        ("Output: hi\nExit Code: 3\nmore\nProcess Group PGID: 7", "", None, None),
        ("Output: hi\nSignal: 9\nProcess Group PGID: 7", "hi", "error", None),
    ],
)
def test_exit_codes(run, output, shown, status, fields):
    _, result = run(call("run_shell_command", {"command": "x"}, output, resultDisplay=shown))
    assert (result.status, result.fields) == (status, fields)
    assert result.text.startswith("hi")


@pytest.mark.parametrize(("reason", "status"), [("User denied execution.", "rejected"), ("Aborted", "interrupted")])
def test_cancelled_write_adds_no_lines(run, reason, status):
    args = {"file_path": "a.py", "content": "x\n"}
    made, result = run(call("write_file", args, f"[Operation Cancelled] Reason: {reason}", status="cancelled"))
    assert (result.status, made.added, made.edits) == (status, None, [Edit("a.py", "write", "x\n")])


def test_overwrite_counts_the_clients_diff(run):
    display = {"fileDiff": "Index: a\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n", "filePath": "/p/a", "originalContent": "x\ny\n"}
    made, _ = run(call("write_file", {"file_path": "a", "content": "x\nz\n"}, "Done", resultDisplay=display))
    assert (made.added, made.removed, made.edits[0].path, made.fields["content"]) == (1, 1, "/p/a", "x\nz\n")


def test_results_come_from_the_batch_or_the_next_message(read):
    first, second = call("read_file", {}, "one"), call("read_file", {}, "two", id="c2")
    batch = first["result"] + second["result"]
    calls = [{**second, "result": batch}, {**first, "status": "scheduled", "result": None}]
    session = read(user("u1", "Go."), reply("g1", toolCalls=calls), message("u2", "user", batch))
    assert [event.text for event in of_kind(session, "result")] == ["two", "one"]


def test_tasks_and_questions(run):
    _, result = run(call("write_todos", {"todos": [{"description": "Test", "status": "completed"}]}, "ok"))
    assert result.fields["tasks"] == [{"id": "1", "subject": "Test", "status": "completed"}]
    _, result = run(call("tracker_update_task", {"id": "a1", "status": "closed"}, "Updated task a1. Status: closed"))
    assert result.fields == {"tasks": [{"id": "a1", "status": "completed"}]}
    _, result = run(call("ask_user", {"questions": [{"question": "Which?"}]}, '{"answers": {"0": "Both"}}'))
    assert result.fields["questions"] == [{"question": "Which?", "options": [], "answer": "Both"}]


def test_files_of_one_session_are_joined(chats):
    first = {**HEADER, "messages": [user("u1", "One."), reply("g1")]}
    spawn = call("cli_help", {"question": "Where?"}, "Here.", timestamp="2026-03-01T10:09:00Z")
    write(chats / "session-1.json", first)
    write(chats.parents[1] / "0" / "chats/session-1.json", first)
    write(chats / "session-2.json", {**HEADER, "messages": [user("u2", "Two."), reply("g2", toolCalls=[spawn])]})
    write(chats / "session-3.json", {**HEADER, "messages": [user("u1", "Where?", 5)], "kind": "subagent"})
    session = only_session(gemini)
    assert prompts(session) == ["One.", "Two."]
    assert [(agent.role, agent.spawn) for agent in session.subagents] == [("cli_help", of_kind(session, "call")[0].key)]


def test_subagents_nest_and_a_damaged_one_costs_nothing_else(read, chats):
    def spawn(agent):
        return reply("g1", toolCalls=[call("invoke_agent", {"agent_name": "generalist"}, "ok", agentId=agent)])

    write(chats / "s1/a.jsonl", lines([user("u1", "Look."), spawn("b")]))
    write(chats / "a/b.jsonl", lines([user("u1", "Look closer."), reply("g1"), user("u2", "Time is up.")]))
    write(chats / "s1/c.json", b'{"messages": [')
    session = read(user("u1", "Go."), spawn("a"), {"$rewindTo": "u1"})
    assert [(agent.id, agent.parent) for agent in session.subagents] == [("a", "s1"), ("b", "a")]
    assert prompts(session.subagents[1]) == ["[Look closer.]"]
    assert session.problems == {"files that cannot be read": 1}


def test_damaged_document_is_named(chats):
    write(chats / "session-1.json", b'{"sessionId": "s1", "messages": [{')
    with pytest.raises(CcaError, match=r"session-1\.json: not a Gemini CLI session"):
        only_session(gemini)


def test_working_folder(chats, home, repo):
    (repo / "api").mkdir()
    write(chats / "session-1.jsonl", lines([{**HEADER, "projectHash": sha256(bytes(repo / "api")).hexdigest()}]))
    write(chats / "session-2.jsonl", lines([{**HEADER, "sessionId": "s2"}]))
    places = [gemini.place(candidate, Project.find(repo)) for candidate in candidates(gemini)]
    assert places == [[str(repo / "api")], []]
    write(home / ".gemini/projects.json", {"projects": {"/p/listed": "shop"}})
    assert candidates(gemini)[0].cwd == "/p/listed"
    write(chats.parent / ".project_root", b"\xef\xbb\xbf/p/own\r\n")
    assert candidates(gemini)[0].cwd == "/p/own"


def test_roots(read, chats, home, monkeypatch):
    read(user("u1", "One."))
    for root in (chats / "session-1.jsonl", chats, *chats.parents[:4]):
        assert only_session(gemini, root).id == "s1"
    monkeypatch.setenv("GEMINI_CLI_HOME", "~/other")
    assert gemini.locate()[0] == home / "other/.gemini/tmp"


def test_a_steering_hint_is_a_prompt_even_among_results(read):
    hint = {"text": "User steering update:\n<user_input>\nSkip the docs.\n</user_input>\nInternal instruction: …"}
    among = message("u2", "user", [hint, {"functionResponse": {"id": "c1"}}])
    session = read(user("u1", "Go."), reply("g1"), among, reply("g2"), message("u3", "user", [hint]))
    assert prompts(session) == ["Go.", "Skip the docs.", "Skip the docs."]


def test_the_client_acknowledging_an_image_is_no_reply(read):
    said = [{"text": "Binary content received. Proceeding with analysis."}]
    session = read(user("u1", "Go."), reply("g1"), message("g2", "gemini", said))
    assert [event.text for event in of_kind(session, "reply")] == ["Done."]


def test_a_turn_rewound_out_of_a_document_stops_counting(chats, cca):
    first = [user("u1", "One."), reply("g1")]
    for rest in ([user("u2", "Two.", 1), reply("g2", minute=1)], [user("u3", "Two, again.", 2), reply("g3", minute=2)]):
        write(chats / "session-1.json", HEADER | {"messages": first + rest})
        cca("export", "--all-projects")
    (row,) = json.loads(cca("list", "--json", "--archive", "sessions").stdout)
    assert (row["human_prompts"], row["tokens"]["output"]) == (2, 21)


@pytest.mark.parametrize(
    ("kind", "text", "subtype"),
    [
        ("info", "Request cancelled.", "interrupt"),
        ("error", "[API Error: 429]", "api_error"),
        ("warning", "Slow", "info"),
    ],
)
def test_the_clients_messages(read, kind, text, subtype):
    note = read(user("u1", "Go."), message("n1", kind, text)).events[-1]
    assert (note.subtype, note.level, note.text) == (subtype, kind, text)


@pytest.mark.parametrize(
    ("output", "status"),
    [("Command was cancelled by user.", "interrupted"), ("Command was automatically cancelled: too slow.", "error")],
)
def test_a_cancelled_command(run, output, status):
    assert run(call("run_shell_command", {"command": "make"}, output))[1].status == status

import json

import pytest
import zstandard

from cca_site.model import UNCOUNTED, totals
from cca_site.model.revision import revise
from cca_site.sources import codex
from cca_site.sources.codex.messages import ENCRYPTED
from cca_site.support.times import iso
from tests.sources.reading import find, install, of_kind, read_all, read_one, tokens, write_lines

ID = "01a2d390-0000-7000-8000-000000000001"
PATCH = "*** Begin Patch\n*** Add File: a\n+one\n*** End Patch"
SEALED = "gAAAA" + "x" * 60
DONE = "Script completed\nWall time 0.1 seconds\nOutput:\n"


def rollout(home, *records, name=ID, page="", first=0, **meta):
    """A record is (type, payload), and may have milliseconds to add to its time."""
    records = [("session_meta", {"id": name, "cwd": "/shop"} | meta), *records]
    path = home / f".codex/sessions/2027/01/01/rollout-x-{name}{page}.jsonl"
    lines = [
        {"timestamp": iso(10**12 + sum(delay)), "ordinal": number, "type": kind, "payload": payload}
        for number, (kind, payload, *delay) in enumerate(records, first)
    ]
    write_lines(path, lines)
    return path


def as_one_array(path, indent=None):
    path.write_text(json.dumps([json.loads(line) for line in path.read_text().splitlines()], indent=indent))


def event(kind, /, **fields):
    return "event_msg", {"type": kind, **fields}


def item(kind, **fields):
    return "response_item", {"type": kind, **fields}


def prompt(text):
    return event("user_message", message=text)


def user(*texts):
    return item("message", role="user", content=[{"text": text} for text in texts])


def call(name, given, output):
    made = item("function_call", name=name, arguments=json.dumps(given), call_id="c")
    return made, item("function_call_output", call_id="c", output=output)


def script(name, source):
    return item("custom_tool_call", name="exec", input=source, call_id=name)


def printed(name, text, header=DONE):
    return item("custom_tool_call_output", call_id=name, output=[{"text": header}, {"text": text}])


def ran(command, code=0):
    fields = {"command": ["bash", "-lc", command], "exit_code": code, "aggregated_output": f"out {command}"}
    return event("item_completed", item={"type": "CommandExecution", "id": f"exec-{command}", **fields})


def spent(last, total):
    return event("token_count", info={"last_token_usage": {"input_tokens": last}, "total_token_usage": {"n": total}})


def test_fixture_details(home):
    install("codex", home)
    sessions = {name[9:13]: session for name, session in read_all("codex").items()}
    assert sessions["cc81"].title == "Cart fix and coupons"
    assert [event.subtype for event in of_kind(sessions["cc81"], "command")] == ["shell", "output"]
    assert sessions["29e8"].fork_of.startswith("01a2d390-245b")
    for name in ("def7", "2e43"):
        (agent,) = sessions[name].subagents
        assert agent.spawn
        assert [event.text for event in of_kind(agent, "prompt")] == ["List every place that defines a tax rate."]
    (compaction,) = of_kind(sessions["eccb"], "compaction")
    assert (compaction.subtype, sessions["eccb"].requests[compaction.api].side) == ("manual", True)


def test_rename_changes_the_stamp(home):
    rollout(home, prompt("Go"))
    (before,) = find("codex")
    write_lines(home / ".codex/session_index.jsonl", [{"id": ID, "thread_name": name} for name in "AB"])
    assert find("codex")[0].stamp != before.stamp
    assert read_all("codex", home / ".codex/sessions/2027")[ID].title == "B"


def test_two_rewinds(home):
    rollout(home, prompt("a"), prompt("b"), prompt("c"))
    rollout(home, prompt("d"), prompt("e"), page="_1", first=3, history_base={"end_ordinal_exclusive": 3})
    rollout(home, prompt("f"), page="_2", first=5, history_base={"end_ordinal_exclusive": 5})
    assert [e.text for e in of_kind(read_one("codex"), "prompt") if not e.abandoned] == ["a", "b", "d", "f"]


def test_rollback_reaches_subagents(home):
    back = event("thread_rolled_back", num_turns=1)
    rollout(home, prompt("a"), prompt("b"), *call("spawn_agent", {}, '{"agent_id":"kid"}'), prompt("c"), back, back)
    rollout(home, prompt("task"), name="kid", source={"subagent": {"thread_spawn": {"parent_thread_id": ID}}})
    session = read_one("codex")
    assert [e.abandoned for thread in session.threads for e in of_kind(thread, "prompt")] == [False, True, True, True]


def test_thread_without_its_parent_has_no_human_prompt(home):
    rollout(home, prompt("Review this"), spent(5, 5), source={"subagent": "review"})
    session = read_one("codex")
    assert (totals.count(session).prompts, tokens(session)[0]) == (0, 5)


def test_fork_from_before_turn_ids(home):
    own = [(*record, 60_000) for record in (prompt("own"), spent(5, 5), spent(7, 12), spent(7, 12))]
    rollout(home, prompt("copied"), spent(5, 5), *own, forked_from_id="parent")
    session = read_one("codex")
    assert ([event.text for event in session.events], tokens(session)[0]) == (["own"], 7)


def test_earliest_format(home):
    records = [user("<environment_context>\n<cwd>/shop</cwd></environment_context>"), user("<b>Hi</b>")]
    records += call("shell", {"command": ["apply_patch", PATCH]}, '{"output":"ok","metadata":{"exit_code":0}}')
    header = [{"id": ID, "timestamp": "2025-08-01T10:00:00Z", "git": {"branch": "old"}}, {"record_type": "state"}]
    write_lines(home / f".codex/sessions/rollout-x-{ID}.jsonl", header + [payload for _, payload in records])
    session = read_one("codex")
    assert codex.place(find("codex")[0], None) == ["/shop"]
    assert (session.branch, session.events[0].text, totals.count(session).added) == ("old", "<b>Hi</b>", 1)
    assert session.unrecorded == ["usage"]


def test_compressed_and_damaged_files(home):
    path = rollout(home, ("turn_context", {"cwd": "/shop"}), prompt("Go"))
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    path.write_bytes(b"x" + path.read_bytes())
    assert (read_one("codex").cwd, read_one("codex").problems) == ("/shop", {"lines that are not JSON": 1})
    path.unlink()
    assert (read_one("codex").events[0].text, read_one("codex").problems) == ("Go", {})


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("Exit code: 2\nWall time: 0 seconds\nOutput:\nno", "error"),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 1\npatch rejected by user", None),
        ("Wall time: 1\nProcess running with session ID 4\nOutput:\nbuild failed: x", None),
        ("exec command rejected by user", "rejected"),
        ("Wall time: 3.0 seconds\naborted by user", "interrupted"),
        ("failed to parse function arguments: missing field", "error"),
    ],
)
def test_status(home, output, status):
    rollout(home, *call("exec_command", {"cmd": "x"}, output))
    assert read_one("codex").events[-1].status == status


def test_scripts_that_end_out_of_order(home):
    source = 'const r = await tools.exec_command({cmd: "%s"}); text(r.output.length)'
    records = [script("a", source % "one"), script("b", source % "two"), ran("two", 1), ran("one")]
    rollout(home, *records, printed("b", "7"), printed("a", "Script error:\nboom", DONE.replace("completed", "failed")))
    session = read_one("codex")
    calls = {made.key: made.fields.get("cmd", made.tool) for made in of_kind(session, "call")}
    results = {calls[result.call]: result.status for result in of_kind(session, "result")}
    assert results == {"one": None, "two": "error", "exec": "error"}
    assert session.events[0].fields["script"] == source % "one"
    assert [event.text for event in of_kind(session, "system")] == ["7"]


def test_command_that_outlives_its_script_counts_once(home):
    first = [script("a", 'text(await tools.exec_command({"cmd": "make"}));'), printed("a", '{"session_id":4}')]
    poll = script("b", 'text(await tools.write_stdin({"session_id": 4}));')
    rollout(home, *first, poll, ran("make", 2), printed("b", '{"chunk_id":"1","exit_code":2,"output":"no"}'))
    session = read_one("codex")
    assert [made.tool for made in of_kind(session, "call")] == ["exec_command", "write_stdin"]
    assert totals.count(session).errors == 1


def test_context_is_no_prompt(home):
    skills = item("message", role="developer", content=[{"text": "### Available skills\n- pdf: Reads (file: a/b)"}])
    skill = user("<skill>\n<name>pdf</name>\n<path>a/b</path>\nBody\n</skill>")
    rollout(home, skills, prompt("# Context from my IDE setup:\na.py\n## My request for Codex:\nFix it\n"), skill)
    session = read_one("codex")
    assert [(event.kind, event.text) for event in session.events[1:]] == [("prompt", "Fix it"), ("skill", "Body")]
    assert [(known.name, known.description) for known in session.setup] == [("pdf", "Reads")]


def test_plans_questions_and_mcp_errors(home):
    plan = call("update_plan", {"plan": [{"step": "Ship", "status": "in_progress"}]}, "Plan updated")
    answers = '{"answers":{"q":{"answers":["Yes"]}}}'
    asked = call("request_user_input", {"questions": [{"id": "q", "question": "Now?"}]}, answers)
    made, output = call("mcp__docs__find", {}, "nothing")
    rollout(home, *plan, *asked, made, event("mcp_tool_call_end", call_id="c", result={"Err": "nothing"}), output)
    tasks, questions, failed = of_kind(read_one("codex"), "result")
    assert tasks.fields["tasks"][0]["status"] == "in_progress"
    assert (questions.fields["questions"][0]["answer"], failed.status) == ("Yes", "error")


def test_rewind_of_the_first_turn_has_no_base(home):
    rollout(home, prompt("a"), prompt("b"))
    rollout(home, prompt("c"), page="_1")
    assert [event.abandoned for event in of_kind(read_one("codex"), "prompt")] == [True, True, False]


def test_name_in_the_rollout_and_bookkeeping(home):
    kept = [("retained_context", {}), ("security_risk_score", {})]
    rollout(home, prompt("a"), event("thread_name_updated", thread_name="Cart"), *kept)
    session = read_one("codex")
    assert (session.title, len(session.events), session.problems) == ("Cart", 1, {})


def test_header_that_opens_with_the_command(home):
    output = "Command: sh -c 'echo Exit code: 0\nfalse'\nChunk ID: a\nProcess exited with code 2\nOutput:\nout"
    rollout(home, prompt("a"), *call("exec_command", {"cmd": "false"}, output))
    (result,) = of_kind(read_one("codex"), "result")
    assert (result.text, result.status, result.fields) == ("out", "error", {"exit_code": 2})


def test_a_named_file_brings_its_rewinds_and_subagents(home):
    first = rollout(home, prompt("a"), prompt("b"))
    rollout(home, prompt("c"), page="_1", first=2, history_base={"end_ordinal_exclusive": 2})
    kid = rollout(home, prompt("task"), name="kid", source={"subagent": {"thread_spawn": {"parent_thread_id": ID}}})
    rollout(home, prompt("x"), name="other")
    (session,) = read_all("codex", first).values()
    assert ([thread.id for thread in session.threads], totals.count(session).prompts) == ([ID, "kid"], 2)
    assert list(read_all("codex", kid)) == ["kid"]


def test_a_typed_command_keeps_output_that_looks_like_its_wrapping(home):
    result = "<result>\nExit code: 0\nOutput:\n<result>1</result>\n<result>2</result>\n</result>"
    rollout(home, user(f"<user_shell_command>\n<command>\ncat a.xml\n</command>\n{result}\n</user_shell_command>"))
    assert [event.text for event in read_one("codex").events] == ["cat a.xml", "<result>1</result>\n<result>2</result>"]


@pytest.mark.parametrize("context", ["# Files mentioned:\n\n## a.png\n", "<browser-context>\nx\n</browser-context>\n"])
def test_the_prompt_is_what_follows_the_request_heading(home, context):
    rollout(home, prompt(f"{context}## My request:\nAlign the totals"))
    assert [said.text for said in of_kind(read_one("codex"), "prompt")] == ["Align the totals"]


def test_the_approval_reviewer_is_no_session(home):
    rollout(home, prompt("Assess this."), source={"subagent": {"other": "guardian"}})
    assert [codex.read(candidate) for candidate in find("codex")] == [None]


def test_a_picture_in_a_tools_json_is_an_image(home):
    output = json.dumps([{"type": "text", "text": "Taken"}, {"type": "image", "data": "QUJD", "mimeType": "image/gif"}])
    rollout(home, prompt("Look"), *call("mcp__browser__screenshot", {}, output))
    (result,) = of_kind(read_one("codex"), "result")
    assert [(image.media_type, image.data) for image in result.images] == [("image/gif", "QUJD")]
    assert "Taken" in result.text and "QUJD" not in result.text


def test_a_tier_counts_wherever_it_is_named(home):
    def spent(name, **stated):
        return "token_usage_record", {"response_id": name, "usage": {"input_tokens": 10}, **stated}

    settings = event("thread_settings_applied", thread_settings={"model_provider_id": "x", "service_tier": "ultrafast"})
    turn = ("turn_context", {"model": "m", "service_tier": "priority"})
    rollout(home, prompt("Go."), settings, spent("a"), turn, spent("b"), spent("c", service_tier="default"))
    assert [usage.variant for usage in read_one("codex").requests] == ["ultrafast", "fast", None]


@pytest.mark.parametrize(("original_is_there", "expected"), [(True, ["Own."]), (False, ["Copied.", "Own."])])
def test_imported_turns_count_only_where_the_original_is_gone(home, original_is_there, expected):
    copied = event("task_started", turn_id="external-import-turn-1"), prompt("Copied.")
    rollout(home, *copied, event("task_started", turn_id="t2"), prompt("Own."))
    ledger = {"records": [{"imported_thread_id": ID, "source_path": str(home / "original.jsonl")}]}
    (home / ".codex/external_agent_session_imports.json").write_text(json.dumps(ledger))
    if original_is_there:
        (home / "original.jsonl").touch()
    assert [said.text for said in of_kind(read_one("codex"), "prompt")] == expected


@pytest.mark.parametrize(
    "output",
    [
        {"type": "image", "data": "QUJD"},
        [{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD"}}],
        {"result": [{"image_url": "data:image/png;base64,QUJD"}]},
    ],
)
def test_a_picture_anywhere_in_a_tools_json_is_an_image(home, output):
    rollout(home, prompt("Look"), *call("mcp__browser__screenshot", {}, json.dumps(output, indent=1)))
    (result,) = of_kind(read_one("codex"), "result")
    assert ([image.data for image in result.images], "QUJD" in result.text) == (["QUJD"], False)


@pytest.mark.parametrize(("meta", "ending"), [({"session_id": ID}, ""), ({}, f"Reviewed Codex session id: {ID}")])
def test_the_approval_reviewer_counts_in_the_session_that_it_served(home, meta, ending):
    rollout(home, prompt("Go."))
    spent = "token_usage_record", {"response_id": "r", "usage": {"input_tokens": 70}}
    source = {"subagent": {"other": "guardian"}}
    rollout(home, prompt(f"Assess this.\n{ending}"), spent, name="reviewer", source=source, **meta)
    assert [usage.input for agent in read_one("codex").subagents for usage in agent.requests] == [70]


@pytest.mark.parametrize("usage", [{"input_tokens": 0, "output_tokens": 0}, {"input_tokens": 9, "output_tokens": None}])
def test_usage_of_zeros_or_null_is_unknown(home, usage):
    rollout(home, prompt("Go."), ("token_usage_record", {"response_id": "r", "usage": usage}))
    assert totals.tokens(read_one("codex").requests) is None


@pytest.mark.parametrize(("output", "marks"), [('{"agent_id": "gone"}', [UNCOUNTED]), ("Too many agents", [])])
def test_a_subagent_without_its_rollout_marks_the_cost(home, output, marks):
    spent = "token_usage_record", {"response_id": "r", "usage": {"input_tokens": 70}}
    rollout(home, prompt("Go."), *call("spawn_agent", {"message": "Look"}, output), spent)
    assert [usage.variant for usage in revise(read_one("codex")).requests[1:]] == marks


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ({"command": ["apply_patch", PATCH], "workdir": "/shop/web"}, "/shop/web/a"),
        ({"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF\n", "workdir": "web"}, "web/a"),
        ({"cmd": f"apply_patch '{PATCH}'"}, "a"),
        ({"command": ["bash", "-lc", f"cd ui && apply_patch <<EOF\n{PATCH}\nEOF"], "workdir": "/shop"}, "/shop/ui/a"),
    ],
)
def test_a_patch_through_the_shell_is_applied_where_the_shell_ran(home, given, path):
    rollout(home, prompt("Go"), *call("shell", given, "Done"))
    (made,) = of_kind(read_one("codex"), "call")
    assert [(edit.path, edit.text) for edit in made.edits] == [(path, "one\n")]


def test_commands_beside_a_patch_are_kept(home):
    command = f"apply_patch <<'EOF'\n{PATCH}\nEOF\nnpm test"
    rollout(home, prompt("Go"), *call("exec_command", {"cmd": command}, "Done"))
    assert of_kind(read_one("codex"), "call")[0].fields == {"cmd": command}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_rollout_rewritten_as_one_array_is_named_with_its_cause(cca, home, repo, indent):
    path = rollout(home, prompt("Hello."), cwd=str(repo))
    as_one_array(path, indent)
    for scope in ([], ["--all-projects"]):
        done = cca("export", *scope, cwd=repo, status=1)
        assert f"{path.name}: it is one JSON array" in done.stdout + done.stderr


@pytest.mark.parametrize("cwd", ["/elsewhere", None])
def test_an_array_that_is_not_this_projects_fails_only_an_export_of_all(cca, home, repo, cwd):
    rollout(home, prompt("Ours."), cwd=str(repo))
    path = rollout(home, prompt("Theirs."), name=ID[:-1] + "2", cwd=cwd)
    as_one_array(path)
    cca("export", cwd=repo)
    assert len(list((repo / "sessions").rglob("*.md"))) == 1
    done = cca("export", "--all-projects", cwd=repo, status=1)
    assert f"{path.name}: it is one JSON array" in done.stdout + done.stderr


def test_a_subagent_that_is_an_array_is_named_and_costs_its_session_nothing(cca, home, repo):
    rollout(home, prompt("Ours."), cwd=str(repo))
    path = rollout(home, prompt("Look."), name=ID[:-1] + "2", cwd=str(repo), parent_thread_id=ID)
    as_one_array(path)
    done = cca("export", cwd=repo, status=1)
    assert f"{path.name}: it is one JSON array" in done.stdout + done.stderr
    assert len(list((repo / "sessions").rglob("*.md"))) == 1


def test_an_array_with_no_header_is_placed_by_its_turns(home):
    as_one_array(rollout(home, ("turn_context", {"cwd": "/shop"}), cwd=None), indent=2)
    assert codex.place(*find("codex"), None) == ["/shop"]


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ({"content": "Look at tax", "trigger_turn": False}, ("teammate", "Look at tax")),
        ({"content": "", "encrypted_content": SEALED, "trigger_turn": False}, ("teammate", ENCRYPTED)),
        ({"content": "", "encrypted_content": SEALED, "trigger_turn": True}, ("prompt", ENCRYPTED)),
    ],
)
def test_mail_in_a_record_of_its_own(home, sent, expected):
    rollout(home, prompt("Go"))
    mail = "inter_agent_communication", {"author": "/root", "recipient": "/root/kid", **sent}
    rollout(home, mail, name="kid", source={"subagent": {"thread_spawn": {"parent_thread_id": ID}}})
    assert [(said.kind, said.text) for said in read_one("codex").subagents[0].events] == [expected]


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ({"result": {"content": [{"type": "text", "text": "Found"}]}}, ("Found", None, [])),
        ({"result": {"content": [{"type": "image", "data": "QUJD", "mimeType": "image/gif"}]}}, ("", None, ["QUJD"])),
        ({"status": "failed", "error": {"message": "Timed out"}}, ("Timed out", "error", [])),
    ],
)
def test_an_mcp_call_that_a_script_made(home, outcome, expected):
    done = {"type": "McpToolCall", "id": "exec-1", "server": "docs", "tool": "find", "arguments": {"q": "tax"}}
    source = 'await tools.mcp__docs__find({"q": "tax"});'
    rollout(home, script("a", source), event("item_completed", item=done | outcome), printed("a", ""))
    made, result = read_one("codex").events
    assert (made.tool, made.fields) == ("mcp__docs__find", {"q": "tax"})
    assert (result.text, result.status, [image.data for image in result.images or ()]) == expected


@pytest.mark.parametrize("space", ["mcp__docs", "mcp__docs__"])
def test_an_mcp_tool_is_named_with_its_namespace(home, space):
    rollout(home, item("function_call", name="find", namespace=space, arguments="{}", call_id="c"))
    assert read_one("codex").events[0].tool == "mcp__docs__find"


@pytest.mark.parametrize(
    ("record", "fields", "status"),
    [
        (item("web_search_call", status="completed", action={"query": "tax"}), {"query": "tax"}, None),
        (item("image_generation_call", status="failed", revised_prompt="A cart"), {"prompt": "A cart"}, "error"),
    ],
)
def test_a_call_that_the_service_ran_has_a_result(home, record, fields, status):
    rollout(home, record)
    made, result = read_one("codex").events
    assert (made.fields, result.call, result.status) == (fields, made.key, status)


def test_an_event_between_a_call_and_its_output_gives_the_diff_or_the_refusal(home):
    patch, patched = call("apply_patch", {"input": PATCH}, "Done")
    applied = event("patch_apply_end", call_id="c", changes={"/shop/a": {"type": "add", "content": "one\n"}})
    command, answer = call("exec_command", {"cmd": "rm a"}, "Not now")
    declined = event("exec_command_end", call_id="c", command=["rm", "a"], status="declined")
    rollout(home, patch, applied, patched, command, declined, answer)
    events = read_one("codex").events
    assert (events[0].edits[0].path, [one.status for one in events]) == ("/shop/a", [None, None, None, "rejected"])


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (event("turn_aborted", reason="review_ended"), ("interrupt", "Turn review ended", None)),
        (event("entered_review_mode", user_facing_hint="current changes"), ("slash", "/review current changes", None)),
        (event("error", message="Stream closed"), ("api_error", "Stream closed", None)),
        (
            event("task_complete", error={"message": '{"error": {"message": "Too long", "code": "context"}}'}),
            ("api_error", "Too long", {"code": "context"}),
        ),
    ],
)
def test_interruptions_reviews_and_failures(home, record, expected):
    rollout(home, prompt("Go"), record)
    assert [(note.subtype, note.text, note.fields) for note in read_one("codex").events[1:]] == [expected]


def test_a_picture_that_follows_its_prompt_stays_with_it(home):
    message = item("message", role="user", content=[{"text": "Look"}, {"image_url": "data:image/png;base64,QUJD"}])
    rollout(home, prompt("Look"), message, prompt("Again"))
    assert [len(said.images or ()) for said in read_one("codex").events] == [1, 0]


def test_a_rollout_that_cannot_be_decompressed_is_named(home):
    rollout(home, prompt("Go")).with_name("rollout-y.jsonl.zst").write_bytes(b"not compressed at all")
    failures = []
    assert [found.id for found in find("codex", failures=failures)] == [ID]
    assert ["rollout-y.jsonl.zst: cannot be decompressed" in failure for failure in failures] == [True]

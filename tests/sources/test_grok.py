import pytest

from cca_site.analysis.actions import boards
from cca_site.model import totals
from cca_site.sources import grok
from cca_site.support.times import iso
from tests.sources.folders import candidates, lines, of_kind, only_session, prompts, write

START = 1_772_000_000


def update(kind, **fields):
    return {"sessionUpdate": kind, **fields}


def chunk(text, kind="agent_message_chunk", notes=None, **meta):
    return update(kind, content={"type": "text", "text": text, "_meta": notes}, _meta=meta)


def user(text, index=None, **meta):
    return chunk(text, "user_message_chunk", promptIndex=index, modelId="grok-4.6", **meta)


def tokens(sent, calls=1):
    return {"inputTokens": sent, "outputTokens": 0, "modelCalls": calls}


def end(sent, calls=1):
    return update("turn_completed", usage=tokens(sent, calls))


def ledger(*turns):
    return {"turns": [{"endedAt": iso((START + second) * 1000), **tokens(sent)} for second, sent in turns]}


def call(name, arguments, **result):
    started = update("tool_call", toolCallId="c1", title=name, rawInput=arguments)
    return [started, update("tool_call_update", toolCallId="c1", **{"status": "completed", **result})]


@pytest.fixture
def save(home):
    """Writes a session whose updates are a second apart."""

    def save(*updates, id="s1", second=0, usage=None, **summary):
        folder = home / ".grok/sessions/%2Fp%2Fshop" / id
        records = [{"timestamp": time, "params": {"update": one}} for time, one in enumerate(updates, START + second)]
        write(folder / "updates.jsonl", lines(records))
        write(folder / "summary.json", {"info": {"id": id, "cwd": "/p/shop"}, **summary})
        if usage:
            write(folder / "usage.json", usage)
        return folder

    return save


@pytest.fixture
def read(save):
    return lambda *updates, **options: save(*updates, **options) and only_session(grok)


def sent(thread):
    return [request.input for request in thread.requests]


def test_chunks_are_stitched(read):
    session = read(user("On", 0), user("e.", 0), user("Two.", 1), chunk("A"), update("memory_files"), chunk("B"))
    assert [event.text for event in session.events] == ["One.", "Two.", "AB"]
    assert (session.problems, session.unrecorded, session.models) == ({}, ["usage"], ["grok-4.6"])


def test_legacy_lines_rewind_by_position_and_have_no_time(save):
    rewind = update("rewind_marker", target_prompt_index=1)
    updates = [user("One."), chunk("A"), user("/help", hostTurn=True), user("Two."), chunk("B"), rewind]
    updates += [user("Three."), chunk("C"), rewind, user("Four."), update("something_new")]
    folder = save()
    write(folder / "updates.jsonl", lines({"sessionId": "s1", "update": one} for one in updates))
    (folder / "summary.json").unlink()
    session = only_session(grok)
    assert prompts(session) == ["One.", "[Two.]", "[Three.]", "Four."]
    assert (session.started, session.cwd, session.problems) == (
        None,
        "/p/shop",
        {"records of the unknown kind something_new": 1},
    )


def test_only_typed_text_is_a_prompt(read):
    session = read(
        user("The whole skill.", 0, notes={"displayText": "/review"}),
        user("The user sent a message while you were working:\n<user_query>\nFaster.\n</user_query>"),
        update("user_message_chunk", content={"type": "image", "data": "UE5H"}),
        user("! ls", 1, notes={"bash_command": "ls"}),
        user("Wake up.", 2, hideFromScrollback=True),
        user("/context", hostTurn=True),
        chunk("12k tokens", hostTurn=True),
    )
    assert [(event.kind, event.subtype, event.text) for event in session.events] == [
        ("prompt", None, "/review"),
        ("prompt", "queued", "Faster."),
        ("command", "shell", "ls"),
        ("system", "injected", "Wake up."),
        ("command", "slash", "/context"),
        ("command", "output", "12k tokens"),
    ]


def test_transcript_fills_the_turns_that_the_ledger_lacks(read):
    turns = [user("One.", 0), end(10), user("Two.", 1), end(20), user("Three.", 2), end(30)]
    assert sent(read(*turns, usage=ledger((3, 25)))) == [10, 25, 30]


def test_a_sum_is_priced_by_its_mean_context(read):
    session = read(user("One.", 0), end(300_000, calls=10), user("Two.", 1), end(630_000, calls=3))
    assert [totals.tier(request) for request in session.requests] == [0, 200_000]


def test_sums_of_calls_give_no_peak(read):
    assert totals.count(read(user("One.", 0), end(10), user("Two.", 1), end(20))).peak == 20
    assert totals.count(read(user("One.", 0), end(10), user("Two.", 1), end(90, calls=3))).peak is None


@pytest.mark.parametrize(
    ("child_second", "usage", "own"),
    [
        (2, None, [70, 50]),
        (4, None, [100, 50]),
        (4, ledger((3, 100), (5, 80)), [100, 50]),
        (9, ledger((3, 100), (5, 50)), [100, 50]),
    ],
)
def test_a_subagents_tokens_count_once(save, read, child_second, usage, own):
    save(
        user("Look.", 0),
        end(30),
        id="a1",
        second=child_second,
        session_kind="subagent",
        created_at=iso((START + 2) * 1000),
    )
    spawn = update(
        "tool_call", toolCallId="c1", title="spawn_subagent", rawInput={"prompt": "Look.", "description": "Find"}
    )
    spawned = update("subagent_spawned", child_session_id="a1", description="Find", subagent_type="explore")
    session = read(user("One.", 0), spawn, spawned, end(100, 3), user("Two.", 1), end(50), usage=usage)
    (agent,) = session.subagents
    assert (sent(session), sent(agent)) == (own, [30])
    assert (agent.role, agent.title, agent.spawn) == ("explore", "Find", of_kind(session, "call")[0].key)


def test_subagent_in_a_worktree_is_found_and_stamped(save, home):
    parent = save(user("One.", 0))
    write(parent / "subagents/a1/meta.json", {"child_session_id": "a1", "parent_session_id": "s1"})
    log = write(home / ".grok/sessions/%2Fp%2Ftree/a1/updates.jsonl", lines([{"update": user("Look.", 0)}]))
    (before,) = candidates(grok)
    assert prompts(grok.read(before).subagents[0]) == ["Look."]
    log.write_bytes(log.read_bytes() * 2)
    assert candidates(grok)[0].stamp != before.stamp


def test_fork_without_event_ids_is_cut_by_time(read):
    fork = {"parent_session_id": "s0", "forked_at": iso((START + 2) * 1000)}
    session = read(user("One.", 0), end(10), user("Two.", 1), end(20), **fork)
    assert (prompts(session), sent(session), session.fork_of) == (["Two."], [20], "s0")


def test_each_replaced_place_is_a_hunk(read):
    detail = {"old_string": "a", "new_string": "b\nc", "context_before": "top\n", "line_prefix": "x = "}
    details = [{**detail, "old_line": line, "new_line": line} for line in (2, 9)]
    diff = {"type": "diff", "path": "/p/a.py", "oldText": "a", "newText": "b\nc", "_meta": {"details": details}}
    arguments = {"file_path": "a.py", "old_string": "a", "new_string": "b\nc"}
    (made,) = of_kind(read(*call("search_replace", arguments, content=[diff])), "call")
    assert made.edits[0].text.startswith("@@ -1,2 +1,3 @@\n top\n-x = a\n+x = b\n+c\n@@ -8,2 +8,3 @@")
    assert (made.added, made.removed, made.fields) == (4, 2, {"file_path": "a.py"})


def test_command_output_from_bytes(read):
    output = {"type": "Bash", "output": list("[main 1a2b3c4] Größe\n".encode()), "exit_code": 0}
    updates = call("run_terminal_command", {"command": "git commit -m x"}, rawOutput=output)
    (result,) = of_kind(read(*updates, updates[1]), "result")
    assert result.fields == {"exit_code": 0, "commit": "1a2b3c4", "subject": "Größe"}


def test_tasks_questions_and_refusals(read):
    def result(*arguments, **fields):
        return of_kind(read(*call(*arguments, **fields)), "result")[0]

    change = {"id": "a", "status": "completed"}
    assert result("todo_write", {"todos": [change]}).fields == {"tasks": [change]}
    whole = {"TodosUpdated": {"todos": [{"content": "Test", "status": "completed"}]}}
    assert result("todo_write", {"todos": [change]}, rawOutput=whole).fields["tasks"][0]["subject"] == "Test"
    said = 'User has answered your questions: "Which?"="Both". You can now continue.'
    asked = result("ask_user_question", {"questions": [{"question": "Which?"}]}, rawOutput=said)
    assert asked.fields["questions"][0]["answer"] == "Both"
    refusal = [{"content": {"type": "text", "text": "User rejected the execution"}}]
    assert result("write", {}, status="failed", content=refusal).status == "rejected"


def test_roots_and_places(save, home, monkeypatch):
    folder = save(user("One.", 0), source_workspace_dir="/p/main")
    for root in (folder / "updates.jsonl", folder, *folder.parents[:4]):
        assert only_session(grok, root).id == "s1"
    assert grok.place(candidates(grok)[0], None) == ["/p/main", "/p/shop"]
    monkeypatch.setenv("GROK_HOME", "~/other")
    assert grok.locate() == [home / "other/sessions"]


@pytest.mark.parametrize(
    ("facts", "status"),
    [
        ({"exit_code": 0}, "completed"),
        ({"exit_code": 2}, "failed"),
        ({"exit_code": None, "signal": "timeout"}, "failed"),
        ({"exit_code": None, "signal": "SIGKILL", "explicitly_killed": True}, "cancelled"),
        ({"exit_code": 0, "command": "unshare sh -c make", "display_command": "make"}, "completed"),
    ],
)
def test_the_end_of_a_background_command(read, facts, status):
    done = update("task_completed", task_snapshot={"command": "make", "output": "Building", **facts})
    (notice,) = of_kind(read(user("Go.", 0), done), "notice")
    assert (notice.text, notice.fields) == ("make\nBuilding", {"status": status})


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        (
            update("retry_state", type="retrying", attempt=2, reason="Busy"),
            ("retry", "warning", "Busy", {"attempt": 2}),
        ),
        (update("retry_state", type="exhausted", attempts=3, reason="Busy"), ("api_error", "error", "Busy", None)),
        (update("retry_state", type="failed", message="Bad key"), ("api_error", "error", "Bad key", None)),
        (update("auto_recovery_started", attempt=1, error="Reset"), ("retry", "warning", "Reset", {"attempt": 1})),
        (update("auto_recovery_exhausted", attempts=3, error="Reset"), ("api_error", "error", "Reset", None)),
        (update("auto_compact_failed", error="Too long"), ("info", "warning", "Too long", None)),
        (update("hook_annotation", message="Blocked"), ("info", "warning", "Blocked", None)),
        (update("model_changed", model_id="b"), ("model", "info", "Model: b", None)),
        (update("model_auto_switched", previous_model_id="a", new_model_id="b"), ("model", "info", "Model: b", None)),
    ],
)
def test_notes(read, note, shown):
    (event,) = of_kind(read(user("Go.", 0), note), "system")
    assert (event.subtype, event.level, event.text, event.fields) == shown


def test_a_skipped_hook_says_so_and_keeps_its_place(read):
    outcomes = {"fmt": {"status": "success"}, "off": {"status": "skipped"}, "lint": {"status": "failed", "error": "No"}}
    runs = [{"name": name, "status": outcome} for name, outcome in outcomes.items()]
    hooks = read(user("Go.", 0), update("hook_execution", event_name="stop", runs=runs)).events[1:]
    assert [(hook.subtype, hook.level, hook.text, hook.fields) for hook in hooks] == [
        ("hook", "info", "", {"name": "fmt", "event": "stop"}),
        ("hook", "info", "Skipped", {"name": "off", "event": "stop"}),
        ("hook", "error", "No", {"name": "lint", "event": "stop"}),
    ]


def test_a_mode_starts_with_the_next_event(read):
    session = read(user("Go.", 0), update("current_mode_update", currentModeId="plan"), chunk("A"))
    assert [event.mode for event in session.events] == [None, "plan"]


JOB = update("scheduled_task_created", task_id="j", prompt="Poll", human_schedule="every hour")


def test_a_job_that_starts_during_a_reply_does_not_split_it(read):
    events = read(user("Go.", 0), chunk("One "), JOB, chunk("reply.")).events
    assert [event.text for event in events] == ["Go.", "One reply.", "Scheduled job started"]


def removed(reason):
    return update("scheduled_task_deleted", task_id="j", reason=reason)


def scheduler(name, change):
    started, result = call(f"scheduler_{name}", {})
    return [started, change, result]


@pytest.mark.parametrize(
    ("later", "state", "notes"),
    [
        ([JOB], [], 0),
        (scheduler("delete", removed("deleted")), ["deleted"], 0),
        ([removed("expired")], ["deleted"], 1),
        ([removed("shutdown")], ["stopped"], 1),
        ([removed("shutdown"), JOB], [], 2),
    ],
    ids=["announced again", "deleted", "expired", "client exited", "resumed"],
)
def test_scheduled_jobs(read, later, state, notes):
    session = read(user("Go.", 0), *scheduler("create", JOB), *later)
    (job,) = boards.cron(session)
    assert (job["schedule"], job["prompt"], len(of_kind(session, "system"))) == ("every hour", "Poll", notes)
    assert [name for name in ("deleted", "stopped") if job[name]] == state


def test_a_patch_keeps_its_own_hunks_and_deletes(read):
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n+x\n a\n*** Delete File: b.py\n*** End Patch"
    # The client compares the two texts line by line, so one new line shifts all that follow.
    shifted = [
        {"old_line": 1, "old_string": "a\nb", "new_string": "x\na"},
        {"old_line": 4, "old_string": "c", "new_string": "b\nc"},
    ]
    texts = {"oldText": "a\nb\nb\nc\n", "newText": "x\na\nb\nb\nc\n"}
    diffs = [
        {"type": "diff", "path": "/p/shop/a.py", **texts, "_meta": {"details": shifted}},
        {"type": "diff", "path": "/p/shop/b.py", "oldText": "gone\n", "newText": ""},
    ]
    (made,) = of_kind(read(user("Go."), *call("apply_patch", {"patch": patch}, content=diffs)), "call")
    assert [(edit.path, edit.op) for edit in made.edits] == [("/p/shop/a.py", "update"), ("/p/shop/b.py", "delete")]
    assert (made.added, made.removed, made.fields or None) == (1, 1, None)


@pytest.mark.parametrize(("reason", "subtype"), [("cancelled", "interrupt"), ("error", "api_error")])
def test_a_turn_that_ends_early(read, reason, subtype):
    assert read(user("Go."), update("turn_completed", stop_reason=reason)).events[-1].subtype == subtype

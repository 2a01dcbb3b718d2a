import json

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from cca_site.analysis.actions import boards
from cca_site.model import totals
from cca_site.sources import dsh
from cca_site.sources.dsh import frames
from cca_site.support.errors import CcaError
from tests.sources.folders import candidates, lines, of_kind, only_session, prompts, write

START = 1_772_000_000_000
compress = zstandard.ZstdCompressor(write_checksum=True).compress


def event(type, **data):
    return {"type": type, "data": data}


def text(words):
    return [{"type": "text", "text": words}]


def user(words, kind="user", **source):
    return event("user/message", content=text(words), source={"kind": kind, **source})


def reply(words="Done."):
    message = {"content": text(words), "source": {"provider": "deepseek-official", "model": "deepseek-v4-pro"}}
    return event("assistant/message", message=message, usage={"inputTokens": 10, "cacheReadTokens": 90})


def call(name, arguments, output="", id="c1", failed=False, **more):
    message = {"source": {"callId": id}, "content": text(output), "isError": failed}
    started = event("tool/call", callId=id, name=name, arguments=json.dumps(arguments))
    return [started, event("tool/result", message=message, **more)]


@pytest.fixture
def save(home):
    def save(*events, id="s1", name="session.v4.jsonl.zstd", **header):
        start = START + (100 if "origin" in header else 0)
        rows = [{"type": "session", "id": id, "cwd": "/p/shop", "createdAt": start, **header}]
        rows += [{"seq": number, "time": start + number, **one} for number, one in enumerate(events)]
        return write(home / ".dsh/sessions/--p-shop--" / id / name, b"".join(compress(lines([row])) for row in rows))

    return save


@pytest.fixture
def read(save):
    return lambda *events, **header: save(*events, **header) and only_session(dsh)


@given(st.lists(st.binary(max_size=3000).map(lambda data: data.hex().encode() + b"\n"), max_size=5), st.data())
def test_a_cut_anywhere_keeps_every_whole_frame(tmp_path, rows, data):
    packed = [compress(row) for row in rows]
    cut = data.draw(st.integers(0, len(b"".join(packed))))
    whole = sum(len(b"".join(packed[: number + 1])) <= cut for number in range(len(rows)))
    problems = {}
    found = list(frames.lines(str(write(tmp_path / "log.zstd", b"".join(packed)[:cut])), problems))
    assert found in (rows[:whole], rows[: whole + 1])
    assert bool(problems) == (cut != len(b"".join(packed[:whole])))


def test_a_damaged_frame_costs_no_other(save):
    path = save(user("One."), user("Two."), user("Three."))
    parts = path.read_bytes().split(zstandard.FRAME_HEADER)
    parts[3] = parts[3][:-1] + bytes([parts[3][-1] ^ 1])
    path.write_bytes(zstandard.FRAME_HEADER.join(parts))
    session = only_session(dsh)
    assert (prompts(session), session.problems) == (["One.", "Three."], {"damaged Zstandard frames": 1})


def test_refusals_name_the_file(save, monkeypatch):
    path = save(user("x" * (3 << 20)))
    monkeypatch.setattr(frames, "MAX_LOG", 2 << 20)
    with pytest.raises(CcaError, match=r"session\.v4\.jsonl\.zstd: past the limit of 2 MB"):
        only_session(dsh)
    path.write_bytes(b"not compressed at all")
    with pytest.raises(CcaError, match=r"zstd: not a DeepSeek Harness session: damaged"):
        only_session(dsh)


def test_the_highest_format_is_read_and_unknown_events_are_counted(save, read):
    save(user("Old."), name="session.v9.jsonl.zstd")
    session = read(user("New."), event("hologram/shown"), event("step/end"), name="session.v10.jsonl.zstd")
    assert (prompts(session), session.problems) == (["New."], {"records of the unknown kind hologram/shown": 1})


def test_keys_survive_a_conversion_that_renumbers(read):
    events = [{**one, "time": START + number} for number, one in enumerate([user("One."), reply()])]
    old = read(events[0], event("assistant/chunk"), events[1], name="session.jsonl.zstd")
    assert [one.key for one in read(*events).events] == [one.key for one in old.events]


@pytest.mark.parametrize("header", [{"seedLength": 3}, {"isSeeded": True}])
def test_fork_leaves_out_its_seed(read, header):
    seed = [user("One."), reply(), event("session/end-seed", inherited=True)]
    session = read(*seed, user("Two."), reply(), event("session/end-seed"), parentSession="s0", **header)
    assert (prompts(session), len(session.requests), session.fork_of) == (["Two."], 1, "s0")


def test_compaction_is_paid_for_and_replaces_nothing(read):
    started, result = call("read", {"file_path": "a.py"}, "all of it")
    replaced = {"surfaceOp": {"op": "replace"}}
    summary = event("compaction/summary", summary=text("So far."), usage={"inputTokens": 500}, sourceCommandId="k")
    checkpoint = user("So far.", "plugin", plugin="compact")
    session = read(user("One."), reply(), started, result, result | replaced, summary, checkpoint)
    assert [one.kind for one in session.events] == ["prompt", "reply", "call", "result", "compaction"]
    assert (totals.tokens(session.requests)["input"], totals.count(session).peak) == (510, 100)
    assert (session.events[-1].subtype, session.requests[0].provider) == ("manual", "deepseek")


@pytest.mark.parametrize(
    ("output", "options", "status"),
    [
        ("no\n[exit code: 2]", {}, "error"),
        ("[exit code: 2]\nis what it prints", {}, None),
        ("[killed by signal: SIGKILL]", {}, "error"),
        ('Error: the user rejected tool "bash"', {"failed": True}, "rejected"),
        ("Error", {"failed": True, "error": {"code": "ABORTED"}}, "interrupted"),
    ],
)
def test_command_status(read, output, options, status):
    assert read(*call("bash", {"command": "x"}, output, **options)).events[-1].status == status


def test_overwrite_counts_its_hunks(read):
    diffs = [{"oldText": "a\nb", "newText": "a\nc"}, {"oldText": "y", "newText": "y\n"}]
    made = read(*call("write", {"file_path": "a.py", "content": "a\nc\n"}, meta={"diffs": diffs})).events[0]
    assert (made.added, made.removed, made.edits[0].text) == (2, 1, " a\n-b\n+c\n@@\n y\n+")


@pytest.mark.parametrize("name", ["tool/code-dispatch", "tool/ptc-dispatch"])
def test_calls_inside_a_program(read, name):
    inner = {"subCallId": "c1:1", "name": "write", "arguments": {"file_path": "a.py", "content": "x\n"}}
    started, result = call("run_code", {"code": "…"})
    figures = totals.count(read(started, event(f"{name}-start", **inner), event(name, **inner), result))
    assert (figures.calls, figures.added) == (2, 1)


def test_parallel_subagents_are_matched_by_task(save, read):
    for name in "ab":
        save(user(f"Task {name}."), id=name, origin="subagent", parentSession="s1")
    save(user("Deeper."), id="c", origin="subagent", parentSession="a")
    calls = [call("subagent", {"description": "Look", "prompt": f"Task {name}."}, id=name)[0] for name in "ab"]
    session = read(user("One."), *calls)
    assert [one.agent for one in of_kind(session, "call")] == ["a", "b"]
    assert [agent.parent for agent in session.subagents] == ["s1", "s1", "a"]


def test_modes_setup_and_notes(read):
    session = read(
        event("permission/preset", preset="workspace-write"),
        user("One."),
        user("Skills.", "skill-catalog", entries=[{"name": "review", "description": "Reviews"}]),
        reply(),
        event("plan/mode", active=True),
        user("Faster."),
        event("llm/retry", retry=2, failure={"message": "Busy", "code": "RATE_LIMIT"}),
        event("turn/end", reason={"kind": "aborted"}),
        event("command/run", name="compact", args=" now"),
        event("session/title", title="One.", source={"kind": "fallback"}),
    )
    assert [one.subtype for one in session.events] == [None, "injected", None, "queued", "retry", "interrupt", "slash"]
    assert [one.mode for one in session.events if one.mode] == ["workspace-write", "plan"]
    assert (session.title, session.setup[0].name, session.events[-1].text) == (None, "review", "/compact now")


def test_tasks_schedules_and_questions(read):
    def fields(started, result, *between):
        return read(started, *between, result).events[-1].fields

    assert fields(*call("todo_write", {"todos": [{"content": "Test"}]}))["tasks"][0]["subject"] == "Test"
    change = event("schedule/change", operation="create", schedule={"id": "j", "prompt": "Poll", "everySeconds": 600})
    assert fields(*call("schedule_create", {}), change)["cron"][0]["schedule"] == "every 600 s"
    answers = json.dumps({"answers": [{"id": "q", "selected": ["A"], "custom": "B"}]})
    asked = call("ask_user_question", {"questions": [{"id": "q", "question": "Which?"}]}, answers)
    assert fields(*asked)["questions"][0]["answer"] == "A, B"


def test_images_come_from_the_attachment_store(read, home):
    write(home / ".dsh/attachments/v1/objects/aa" / ("a" * 64), b"PNG")
    blocks = [{"type": "image", "attachment": {"attachmentId": f"sha256:{digit * 64}"}} for digit in "ab"]
    session = read(event("user/message", content=blocks, source={"kind": "user"}))
    assert [image.data for image in session.events[0].images] == ["UE5H", None]


def test_roots(save, home, monkeypatch):
    path = save(user("One."))
    save(user("Two."), id="s2")
    assert [len(candidates(dsh, root)) for root in (path, *path.parents[:5])] == [1, 1, 2, 2, 2, 2]
    monkeypatch.setenv("DSH_HOME", "~/other")
    assert dsh.locate() == [home / "other/sessions"]


def test_a_count_that_is_no_number_is_unknown(read):
    answer = reply()
    answer["data"]["usage"]["outputTokens"] = "n/a"
    session = read(user("Go."), answer)
    assert (totals.tokens(session.requests), session.problems) == (None, {"token counts that are not numbers": 1})


@pytest.mark.parametrize(
    ("outcome", "level", "said"),
    [
        ({"decision": "pass", "exitCode": 0}, "info", ""),
        ({"decision": "block", "exitCode": 2, "stderrSummary": "Not on main"}, "error", "Not on main"),
        ({"decision": "deny", "exitCode": 0}, "error", ""),
    ],
)
def test_hooks(read, outcome, level, said):
    hook = read(user("Go."), event("hook/result", point="PreToolUse", handlerId="guard", **outcome)).events[-1]
    assert (hook.subtype, hook.level, hook.text) == ("hook", level, said)
    assert hook.fields == {"name": "guard", "event": "PreToolUse", "exit_code": outcome["exitCode"]}


def test_a_commands_output(read):
    ends = [event("command/done", kind="success", **said) for said in ({"text": "Plan mode is on."}, {})]
    assert [(one.subtype, one.text) for one in read(user("Go."), *ends).events[1:]] == [("output", "Plan mode is on.")]


def test_every_task_that_teammates_change_during_a_call(read):
    first = {"id": "t1", "subject": "Build", "description": "All of it", "status": "completed"}
    second = {"id": "t2", "subject": "Ship", "description": "By noon", "status": "pending"}
    changes = [first | {"ownerId": "a1", "blockedBy": []}, second | {"blockedBy": ["t1"]}]
    started, result = call("team_task_update", {})
    session = read(started, *(event("team/task", task=task) for task in changes), result)
    assert session.events[-1].fields == {
        "tasks": [
            first | {"owner": "a1", "blocked_by": [], "whole": True},
            second | {"blocked_by": ["t1"], "whole": True},
        ]
    }


def test_a_session_with_no_folder_is_placed_nowhere(save):
    save(user("Go."), cwd=None)
    (found,) = candidates(dsh)
    assert (found.cwd, dsh.place(found, None)) == (None, [])


def task(**facts):
    return event("team/task", task={"id": "t1", "subject": "Ship", "status": "pending", "blockedBy": []} | facts)


def scheduled(name, **when):
    return event("schedule/change", operation="create", schedule={"id": name, "prompt": "Poll", **when})


UPDATE = call("team_task_update", {})[0]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], []),
        ([UPDATE], call("team_task_update", {}, failed=True)[1:]),
        ([UPDATE], []),
        ([UPDATE], [event("turn/end"), *call("team_task_create", {}, id="c2")]),
        (call("wait_agent", {})[:1], call("wait_agent", {})[1:]),
    ],
    ids=["idle", "failed", "cut short", "never answered", "waiting"],
)
def test_a_task_change_that_no_result_carries_is_a_note(read, before, after):
    session = read(user("Go."), *before, task(status="completed"), *after)
    assert [one.kind for one in session.events if "tasks" in (one.fields or {})] == ["system"]
    assert [one["status"] for one in boards.tasks(session)] == ["completed"]


@pytest.mark.parametrize("during_a_call", [True, False])
def test_every_schedule_change_is_kept(read, during_a_call):
    changes = [
        scheduled("deleted", everySeconds=600),
        scheduled("repeats", everySeconds=600),
        scheduled("once", scheduledAt="2026-03-01T10:00:00Z"),
        event("schedule/change", operation="delete", id="deleted"),
        event("schedule/change", operation="dispatch", id="repeats", acceptedAt="2026-03-01T10:00:00Z"),
        event("schedule/change", operation="dispatch", id="once"),
    ]
    started, result = call("schedule_create", {})
    jobs = boards.cron(read(user("Go."), *([started, *changes, result] if during_a_call else changes)))
    assert {job["id"]: job["deleted"] for job in jobs} == {"deleted": True, "repeats": False, "once": True}
    assert {job["prompt"] for job in jobs} == {"Poll"}


def test_a_task_loses_its_owner_and_a_blocker(read):
    changes = [task(id="t2"), task(ownerId="a1", blockedBy=["t2", "t3"]), task(blockedBy=["t3"])]
    blocker, released = boards.tasks(read(user("Go."), *changes))
    assert (released["owner"], released["blocked_by"], blocker["blocks"]) == (None, ["t3"], [])
    assert released["history"][-1]["changes"] == {"owner": None, "unblocked_by": ["t2"]}


@pytest.mark.parametrize(
    ("given", "edits"),
    [
        ({"command": "create", "file_text": "a\n"}, [("create", "a\n")]),
        ({"command": "str_replace", "old_str": "a", "new_str": "b", "file_text": ""}, [("update", "-a\n+b")]),
        ({"command": "str_replace", "old_str": "a"}, [("update", "-a")]),
        ({"command": "insert", "insert_line": 1, "new_str": "b"}, [("update", "+b")]),
        ({"command": "view", "old_str": "", "new_str": "", "file_text": ""}, []),
    ],
)
def test_the_editors_command_decides_its_edit(read, given, edits):
    made = read(*call("str_replace_editor", {"path": "/p/shop/a.py", **given})).events[0]
    assert [(edit.op, edit.text) for edit in made.edits or ()] == edits


def test_writing_the_same_text_again_adds_no_lines(read):
    written = call("write", {"file_path": "a.py", "content": "a\n"}, "a.py\nUpdated file\n", meta={"diffs": []})
    assert totals.count(read(*written)).added == 0


def test_messages_from_agents_and_skills(read):
    said = [user("Done.", "team-message", senderName="tester"), user("Rules.", "skill-invocation", name="review")]
    assert [(one.kind, one.fields) for one in read(user("Go."), *said).events[1:]] == [
        ("teammate", {"from": "tester"}),
        ("skill", {"name": "review"}),
    ]

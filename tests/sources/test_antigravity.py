import json
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import msgspec
import pytest

from cca_site.model import Session, totals
from cca_site.sources.antigravity import discovery
from tests.sources.reading import damage, find, install, of_kind, read_all, read_one, tokens, write_lines
from tests.support.test_protobuf import encode

CLI = ".gemini/antigravity-cli"
SHIPPING = "8c74fc1e-27e9-406f-99b4-4e92effddeea"


def step(index, type, content=None, **fields):
    source = "USER_EXPLICIT" if type == "USER_INPUT" else "MODEL"
    time = f"2026-07-06T09:00:{index:02}Z"
    return {"step_index": index, "source": source, "type": type, "created_at": time, "content": content, **fields}


def asks(index, *calls):
    return step(index, "PLANNER_RESPONSE", tool_calls=[{"name": name, "args": args} for name, args in calls])


def log(home, *steps, name="c1"):
    folder = home / CLI / "brain" / name / ".system_generated"
    write_lines(folder / "logs/transcript_full.jsonl", [step(0, "USER_INPUT", "Go."), *steps])
    return folder


def test_fixture_details(home):
    install("antigravity", home)
    sessions = read_all("antigravity")
    for truth in json.loads((Path(__file__).parents[1] / "fixtures/antigravity/truth.json").read_text())["sessions"]:
        assert (sessions[truth["id"]].cwd, sessions[truth["id"]].models) == (truth["cwd"], truth["models"])
    shipping, button = sessions[SHIPPING], sessions["ef02090b-bfde-4c15-86ce-03f91a4f44f9"]
    assert (shipping.title, button.title, of_kind(shipping, "compaction")) == ("Free shipping", "Buy button", [])
    assert of_kind(shipping, "notice")[0].text == "Only invoice.py calls it."
    assert (shipping.subagents[0].role, shipping.subagents[0].title) == ("research", "Researcher")
    assert [event.text for event in of_kind(button, "prompt") if event.abandoned] == ["Make it huge."]
    assert [task["subject"] for task in of_kind(button, "result")[0].fields["tasks"]] == ["recolour", "check"]


@pytest.mark.parametrize(
    ("folder", "count"), [(".gemini", 5), (CLI, 3), (f"{CLI}/brain", 3), (f"{CLI}/brain/{SHIPPING}", 1)]
)
def test_named_folder(home, folder, count):
    install("antigravity", home)
    assert len(read_all("antigravity", home / folder)) == count


def test_repeated_lines_are_no_rewind(home):
    turn = [asks(1, ("run_command", {"CommandLine": "ls"})), step(2, "GENERIC", "a.py")]
    log(home, *turn, step(0, "USER_INPUT", "Go."), *turn)
    events = read_one("antigravity").events
    assert [(event.kind, event.abandoned) for event in events] == [
        ("prompt", False),
        ("call", False),
        ("result", False),
    ]


def test_results_pair_within_their_reply(home):
    run, view = ("run_command", {"CommandLine": "cat log"}), ("view_file", {})
    quoted = "\t\t\t\tOutput:\nThe command failed with exit code: 2"
    unparsed = step(5, "ERROR_MESSAGE", source="SYSTEM", error="bad call")
    log(home, asks(1, view), asks(2, view, run), step(3, "RUN_COMMAND", quoted), asks(4, view), unparsed)
    session = read_one("antigravity")
    calls = [call.key for call in of_kind(session, "call")]
    assert [(calls.index(event.call), event.status) for event in of_kind(session, "result")] == [
        (2, None),
        (3, "error"),
    ]


def test_a_background_command_gets_its_log(home):
    folder = log(home, asks(1, ("run_command", {})), step(2, "GENERIC", "Running", status="RUNNING"))
    before = find("antigravity")[0].stamp
    (folder / "tasks").mkdir()
    (folder / "tasks/task-2.log").write_text("Listening")
    assert find("antigravity")[0].stamp != before
    assert of_kind(read_one("antigravity"), "result")[0].text == "Running\n\nListening"


def test_the_archive_follows_a_log_that_grows_long(home, cca):
    folder = log(home, asks(1, ("run_command", {})), step(2, "GENERIC", "Running", status="RUNNING"))
    cca("export", "--all-projects")
    (folder / "tasks").mkdir()
    (folder / "tasks/task-2.log").write_text("ok\n" * 1000 + "3 failed")
    cca("export", "--all-projects")
    assert "3 failed" in cca("view", "c1", "--json", "--archive", "sessions").stdout


@pytest.mark.parametrize("cached", [False, True])
def test_only_a_spawn_makes_a_subagent(home, monkeypatch, cached):
    def spawn(name):
        return asks(1, ("invoke_subagent", {})), step(
            2, "GENERIC", f'Created subagents:\n{{"conversationId": "{name}"}}'
        )

    monkeypatch.setattr(discovery, "_WORTH_CACHING", 0 if cached else 1 << 30)
    log(home, *spawn("b"), name="a")
    log(
        home,
        *spawn("a"),
        asks(3, ("view_file", {})),
        step(4, "GENERIC", 'File Path: x\n"conversationId": "c"'),
        name="b",
    )
    log(home, name="c")
    for _ in range(2):
        found = {name: [agent.id for agent in session.subagents] for name, session in read_all("antigravity").items()}
        assert found == {"a": ["b"], "c": []}


def test_lines_of_a_cut_write_are_unknown(home):
    write = ("write_to_file", {"TargetFile": '"/srv/a.py"', "CodeContent": '"a\\nb\n<truncated 900 bytes>'})
    logs = log(home, asks(1, write), step(2, "CODE_ACTION", "Created")) / "logs"
    (logs / "transcript_full.jsonl").rename(logs / "transcript.jsonl")
    figures = totals.count(read_one("antigravity"))
    assert (figures.calls, figures.added) == (1, None)


@pytest.mark.parametrize(("own", "subagents"), [("a\n<truncated 900 bytes>", "a"), ("a", "a\n<truncated 900 bytes>")])
def test_one_threads_lines_do_not_pass_for_the_sessions(home, cca, own, subagents):
    def write(text):
        return asks(1, ("write_to_file", {"TargetFile": "/srv/a.py", "CodeContent": text})), step(2, "GENERIC", "Done")

    log(home, *write(own), asks(3, ("invoke_subagent", {})), step(4, "INVOKE_SUBAGENT", '{"conversationId": "c2"}'))
    log(home, *write(subagents), name="c2")
    cca("export", "--all-projects")
    (row,) = json.loads(cca("list", "--json", "--archive", "sessions").stdout)
    assert (row["tool_calls"], row["lines_added"]) == (3, None)


def test_title_escapes(home):
    log(home)
    (home / CLI / "annotations").mkdir()
    (home / CLI / "annotations/c1.pbtxt").write_text(r'archived:true title:"Caf\303\251 \"\u00e0\" \\u0041"')
    assert read_one("antigravity").title == 'Café "à" \\u0041'


@pytest.mark.parametrize(("late", "cwd"), [(500, "/srv/shop"), (3_600_000, None)])
def test_a_first_prompt_places_only_its_own_session(home, late, cwd):
    log(home)
    write_lines(
        home / CLI / "history.jsonl", [{"display": "Go.", "timestamp": 1783328400000 + late, "workspace": "/srv/shop"}]
    )
    assert read_one("antigravity").cwd == cwd


def test_print_mode_is_placed_by_the_logs(home):
    log(home)
    (home / CLI / "log").mkdir()
    (home / CLI / "log/cli-1.log").write_text("Conversation using project ID: p1\nCreated conversation c1\n")
    project = {"projectResources": {"resources": [{"gitFolder": {"folderUri": "file:///srv/my%20shop"}}]}}
    write_lines(home / ".gemini/config/projects/p1.json", [project])
    assert read_one("antigravity").cwd == "/srv/my shop"


def test_usage(home):
    log(home, step(1, "PLANNER_RESPONSE", "Done."))
    assert read_one("antigravity").unrecorded == ["usage"]
    chat = encode([(4, encode([(1, 1020), (2, 300), (3, 40), (4, 70), (5, 9000)])), (21, b"Gemini 3.1 Pro (High)")])
    (home / CLI / "conversations").mkdir()
    with closing(sqlite3.connect(home / CLI / "conversations/c1.db")) as database, database:
        database.execute("CREATE TABLE gen_metadata (idx, data)")
        database.executemany(
            "INSERT INTO gen_metadata VALUES (?, ?)", [(0, encode([(1, chat), (2, b"\1")])), (1, b"\xff")]
        )
    session = read_one("antigravity")
    assert (tokens(session), totals.models([session])) == ((300, 40, 9000, 70), ["gemini-3.1-pro"])
    assert (session.events[1].api, session.unrecorded) == (0, [])


def test_damaged_steps_cost_no_more_than_themselves(home):
    install("antigravity", home)
    logs = {path: path.read_text().splitlines() for path in sorted(home.rglob("*.jsonl"))}
    for seed in range(40):
        random = Random(seed)
        for path, (first, *rest) in logs.items():
            path.write_text("\n".join([first, *(damage(line, random) for line in rest if line[0] == "{")]))
        sessions = read_all("antigravity")
        assert len(sessions) >= 5
        for session in sessions.values():
            assert msgspec.json.decode(msgspec.json.encode(session), type=Session) == session


def test_a_change_of_model_is_in_the_turn_that_it_applies_to(home):
    install("antigravity", home)
    events = read_all("antigravity")[SHIPPING].events
    (change,) = (number for number, event in enumerate(events) if event.subtype == "model")
    assert events[change - 1].kind == "prompt"


def test_answers_go_by_number(home):
    questions = [{"question": text, "options": ["Yes", "No"]} for text in ("Round?", "Log?", "Ship?")]
    answers = "Created At: 2026-07-06T09:00:02Z\nCompleted At: 2026-07-06T09:00:09Z\nA1: No\nA3: On Monday"
    log(home, asks(1, ("ask_question", {"questions": questions})), step(2, "ASK_QUESTION", answers))
    asked = read_one("antigravity").events[-1].fields["questions"]
    assert [(one["question"], one["answer"]) for one in asked] == [
        ("Round?", "No"),
        ("Log?", None),
        ("Ship?", "On Monday"),
    ]
    assert [option["label"] for option in asked[0]["options"]] == ["Yes", "No"]


def test_a_cancelled_call_and_a_failed_request(home):
    cancelled = step(2, "RUN_COMMAND", "Stopped", status="CANCELED")
    log(home, asks(1, ("run_command", {"CommandLine": "make"})), cancelled, step(3, "ERROR_MESSAGE", error="Quota"))
    *_, result, failure = read_one("antigravity").events
    assert (result.status, failure.subtype, failure.text) == ("interrupted", "api_error", "Quota")

import json
import sqlite3
from contextlib import closing

import pytest

from cca_site.analysis.pricing import Prices
from cca_site.model import Rates, SetupItem, totals
from cca_site.sources import opencode
from tests.sources.reading import find, install, of_kind, read_all, read_one, tokens

DATA = ".local/share/opencode"
FIRST, FORK = "ses_d2c7ce1b8ffeJjFeD94T3BRvt9", "ses_d2c7c959fffeFxKRieFfF1Nfqy"
SPENT = {"input": 10, "output": 50, "reasoning": 20, "cache": {"read": 100, "write": 0}}


def change(home, *statements):
    with closing(sqlite3.connect(home / DATA / "opencode.db")) as database, database:
        for statement in statements:
            database.execute(statement)


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))


def older_store(home, *parts, name="ses_a", **answer):
    """A prompt and an answer, in the JSON files."""
    storage = home / DATA / "storage"
    save(storage / f"session/p/{name}.json", {"directory": str(home), "version": "1.0.9", "time": {"created": 5}})
    save(storage / f"message/{name}/msg_1.json", {"role": "user", "time": {"created": 10}})
    save(storage / "part/msg_1/prt_0.json", {"type": "text", "text": "Go."})
    answer = {"role": "assistant", "modelID": "m", "providerID": "own", "time": {"created": 20}} | answer
    save(storage / f"message/{name}/msg_2.json", answer)
    for number, part in enumerate(parts, 1):
        save(storage / f"part/msg_2/prt_{number}.json", part)


def tool(name, given, output="", **facts):
    state = {"status": "completed", "input": given, "output": output, "metadata": facts}
    return {"type": "tool", "tool": name, "callID": "call_0", "state": state}


def titled(home, title):
    install("opencode", home)
    return next(session for session in read_all("opencode").values() if session.title == title)


def test_fork_names_its_source(home):
    install("opencode", home)
    change(home, f"UPDATE session SET title = 'Renamed' WHERE id = '{FORK}'")
    fork = read_all("opencode")[FORK]
    assert (fork.fork_of, len(of_kind(fork, "prompt"))) == (FIRST, 1)


def test_a_clock_set_back_is_no_fork(home):
    install("opencode", home)
    change(
        home,
        f"DELETE FROM session WHERE id = '{FORK}'",
        f"UPDATE session SET time_created = time_updated WHERE id = '{FIRST}'",
    )
    assert len(of_kind(read_all("opencode")[FIRST], "prompt")) == 2


def test_nested_subagents(home):
    session = titled(home, "Survey and review")
    survey, review, measure = session.subagents
    assert (survey.role, survey.title, survey.parent) == ("explore", "Survey functions", session.id)
    assert measure.parent == review.id
    assert [call.agent for call in of_kind(session, "call")].count(survey.id) == 2


def test_undone_turn(home):
    session = titled(home, "Naming the shop again")
    assert [prompt.abandoned for prompt in of_kind(session, "prompt")] == [False, True]
    assert totals.count(session).added == 0


def test_failures_and_an_overwrite(home):
    session = titled(home, "Things going wrong")
    assert [result.status for result in session.events if result.status] == ["error", "error", "rejected"]
    assert [event.subtype for event in of_kind(session, "system")] == ["interrupt", "api_error"]
    assert (totals.count(session).added, totals.count(session).removed) == (2, 1)


def test_modes_attachments_and_compaction(home):
    session = titled(home, "Tax: half-up <rounding>")
    assert [event.mode for event in session.events if event.mode] == ["plan", "build"]
    assert session.events[0].images[0].media_type == "image/png"
    (compaction,) = of_kind(session, "compaction")
    assert (compaction.subtype, session.requests[compaction.api].side) == ("manual", True)


def test_only_the_changed_session_gets_a_new_stamp(home):
    install("opencode", home)
    before = {found.id: found.stamp for found in find("opencode")}
    last = f"SELECT max(id) FROM part WHERE session_id = '{FIRST}'"
    change(home, f"UPDATE part SET time_updated = time_updated + 1 WHERE id = ({last})")
    assert [found.id for found in find("opencode") if found.stamp != before[found.id]] == [FIRST]


@pytest.mark.parametrize("root", ["", ".local/share", DATA, f"{DATA}/opencode.db"])
def test_roots(home, root):
    install("opencode", home)
    assert len(find("opencode", home / root)) == 8


def test_environment(home, monkeypatch):
    install("opencode", home)
    monkeypatch.setenv("OPENCODE_DB", "opencode.db")
    assert len(find("opencode")) == 8
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    assert opencode.locate()[-1] == home / "data/opencode"


@pytest.mark.parametrize(
    "statement",
    ["ALTER TABLE part DROP COLUMN data", "CREATE TABLE session_v3 (id)"],
)
def test_newer_database_is_reported(home, statement):
    install("opencode", home)
    change(home, statement)
    older_store(home)
    failures = []
    assert "ses_a" in [found.id for found in find("opencode", failures=failures)]
    assert ["opencode.db: " in failure for failure in failures] == [True]


def test_migrated_session_is_read_once(home):
    install("opencode", home)
    older_store(home, name=FIRST)
    assert [found.path for found in find("opencode") if found.id == FIRST] == [str(home / DATA / "opencode.db")]


@pytest.mark.parametrize(("total", "output"), [({}, 50), ({"total": 160}, 50), ({"total": 180}, 70)])
def test_reasoning_counts_once(home, total, output):
    older_store(home, tokens=SPENT | total)
    assert tokens(read_one("opencode")) == (10, output, 100, 0)


def test_several_steps_in_one_message(home):
    text, step = {"type": "text", "text": "Hm."}, {"type": "step-finish", "tokens": SPENT}
    older_store(home, text, step, text, step, tokens=SPENT)
    session = read_one("opencode")
    assert (tokens(session), [reply.api for reply in of_kind(session, "reply")]) == ((20, 100, 200, 0), [0, 1])


def test_diff_gets_its_indentation_back(home):
    given = {"filePath": "a.py", "oldString": "    x = 1", "newString": "    x = 2"}
    older_store(home, tool("edit", given, diff="Index: a\n@@ -4,2 +4,2 @@\n y = 0\n-x = 1\n+x = 2\n"))
    (call,) = of_kind(read_one("opencode"), "call")
    assert (call.fields, call.edits[0].text) == (
        {"filePath": "a.py"},
        "@@ -4,2 +4,2 @@\n     y = 0\n-    x = 1\n+    x = 2",
    )


def test_results(home):
    save(home / DATA / "tool-output/tool_1", "all of it")
    older_store(
        home,
        tool("bash", {"command": "seq"}, "tail", outputPath="C:\\else\\tool_1", exit=0),
        tool("bash", {"command": "seq"}, "tail", outputPath="/else/tool_2"),
        tool("todowrite", {"todos": [{"content": "Ship", "status": "completed"}]}),
        tool("question", {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]}, answers=[["A"]]),
        tool("bash", {"command": "git commit && gh pr create"}, "[main abc1234] Ship\nhttps://example.com/o/r/pull/4"),
    )
    session = read_one("opencode")
    spilled, gone, todos, asked, _ = results = of_kind(session, "result")
    assert [result.call for result in results] == [call.key for call in of_kind(session, "call")]
    assert (spilled.text, spilled.fields, gone.text) == ("all of it", {"context_chars": 4, "exit_code": 0}, "tail")
    assert todos.fields["tasks"] == [{"id": "1", "subject": "Ship", "status": "completed"}]
    assert asked.fields["questions"][0]["answer"] == "A"
    assert (session.commits, session.prs[0].number) == (["abc1234"], 4)


def test_rates_and_setup_come_from_the_configuration(home):
    older_store(home, tokens=SPENT)
    config = """{"$schema": "https://example.com//x", /* own */ "mcp": {"docs": {"headers": {"a": "hidden"}}},
        "provider": {"own": {"models": {"m": {"cost": {"input": 0.5, "output": 2, // a million
        }}}}}}"""
    save(home / ".config/opencode/opencode.jsonc", config)
    save(home / ".opencode/agents/reviewer.md", "---\nmode: subagent\ndescription: 'Reviews'\n---\nBody")
    session = read_one("opencode")
    assert session.rates == {"m": Rates(500_000, 2_000_000)}
    assert session.setup == [
        SetupItem("agent", "reviewer", "Reviews", "project"),
        SetupItem("mcp", "docs", None, "user"),
    ]


def test_rates_from_the_clients_price_list(home):
    older_store(home, tokens=SPENT)
    model = {"cost": {"input": 0, "output": 0}, "limit": {"context": 9000}}
    save(home / ".cache/opencode/models.json", {"own": {"models": {"m": model}}})
    assert read_one("opencode").rates == {"m": Rates(0, 0, context=9000)}


@pytest.mark.parametrize(
    "tier",
    [
        {"tiers": [{"input": 5, "output": 22.5, "tier": {"type": "context", "size": 272_000}}]},
        {"context_over_200k": {"input": 5, "output": 22.5}},
    ],
)
def test_the_clients_price_list_keeps_its_tiers(home, tier):
    older_store(home, tokens={"input": 300_000, "output": 10_000})
    save(
        home / ".cache/opencode/models.json", {"own": {"models": {"m": {"cost": {"input": 2.5, "output": 15} | tier}}}}
    )
    summary = totals.summarize(read_one("opencode"))
    assert Prices().cost(summary.usage, summary.rates).usd == 1.725


def test_a_renamed_fork_whose_source_is_gone_is_still_a_fork(home):
    install("opencode", home)
    gone = [f"DELETE FROM {table} WHERE session_id = '{FIRST}'" for table in ("part", "message")]
    change(home, "UPDATE session SET title = 'Renamed'", *gone, f"DELETE FROM session WHERE id = '{FIRST}'")
    assert len(of_kind(read_all("opencode")[FORK], "prompt")) == 1


def test_a_session_with_no_folder_is_placed_nowhere(home):
    older_store(home)
    save(home / DATA / "storage/session/p/ses_a.json", {"time": {"created": 5}})
    (found,) = find("opencode")
    assert (found.cwd, opencode.place(found, None)) == (None, [])


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ({"type": "subtask", "agent": "explore", "prompt": "Look", "command": "review"}, "/review"),
        ({"type": "subtask", "agent": "explore", "prompt": "Look"}, "@explore Look"),
    ],
)
def test_a_task_that_the_user_handed_over(home, part, expected):
    older_store(home)
    save(home / DATA / "storage/part/msg_1/prt_0.json", part)
    assert [(event.kind, event.text) for event in read_one("opencode").events] == [("command", expected)]


def test_a_retry_and_a_picture_in_an_answer(home):
    error = {"name": "APIError", "data": {"message": "Busy", "statusCode": 529, "responseBody": "hidden"}}
    picture = {"type": "file", "mime": "image/png", "url": "data:image/png;base64,QUJD"}
    older_store(home, {"type": "retry", "attempt": 2, "error": error}, picture)
    _, retry, reply = read_one("opencode").events
    assert (retry.subtype, retry.text, retry.fields) == ("retry", "Busy", {"code": 529, "attempt": 2})
    assert [image.data for image in reply.images] == ["QUJD"]


def test_an_edit_recorded_as_the_text_before_and_after(home):
    given = {"filePath": "/shop/a", "oldString": "b", "newString": "c"}
    older_store(home, tool("edit", given, filediff={"file": "/shop/a", "before": "a\nb\n", "after": "a\nc\n"}))
    (call,) = of_kind(read_one("opencode"), "call")
    assert call.edits[0].text == " a\n-b\n+c"

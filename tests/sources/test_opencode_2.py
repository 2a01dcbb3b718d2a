"""OpenCode 2's tables. The rows have the shapes that 2.2.5 writes."""

import json
import sqlite3
from contextlib import closing
from random import Random

import pytest

from cca_site.model import Edit, Rates, SetupItem, totals
from tests.sources.reading import damage, find, install, of_kind, read_all, read_one, tokens

DATA = ".local/share/opencode"
FIRST = "ses_d2c7ce1b8ffeJjFeD94T3BRvt9"
NOW = 1_800_000_000_000
SCHEMA = """
    CREATE TABLE IF NOT EXISTS session_v2 (
        id PRIMARY KEY, directory, time_created, time_updated, parent_id, fork_session_id, title, agent, revert);
    CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS session_part (message_id, session_id, ordinal, time_updated, data);
"""
SPENT = {"input": 10, "output": 40, "reasoning": 10, "cache": {"read": 100, "write": 0}}
ASKED = ("user", {"text": "Go."})


def insert(home, table, **row):
    (home / DATA).mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(home / DATA / "opencode.db")) as database, database:
        database.executescript(f"PRAGMA synchronous = OFF; {SCHEMA}")
        database.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
        )


def entry(home, name, seq, kind, data, **row):
    row = {"id": f"msg_{name}{seq}", "time_created": NOW + seq, "time_updated": NOW + seq} | row
    insert(home, "session_message", session_id=name, type=kind, seq=seq, data=json.dumps(data), **row)


def session(home, *entries, name="s", **info):
    insert(home, "session_v2", **{"id": name, "directory": "/shop", "time_created": NOW, "time_updated": NOW} | info)
    for seq, (kind, data) in enumerate(entries):
        entry(home, name, seq, kind, data)


def answer(*content, **fields):
    model = {"id": "m", "providerID": "own"}
    return "assistant", {"agent": "build", "model": model, "content": content, "tokens": SPENT} | fields


def tool(name, given, output="", /, **facts):
    state = {"status": "completed", "input": given, "content": [{"type": "text", "text": output}], "metadata": facts}
    return {"type": "tool", "id": "c", "name": name, "state": state}


def failed(kind):
    return {"type": "tool", "name": "shell", "state": {"status": "error", "error": {"type": kind, "message": "No"}}}


TOOLS = (
    tool("edit", {"path": "a", "newString": "y"}, files=[{"file": "a", "patch": "@@ -3,1 +3,1 @@\n-x\n+y\n"}]),
    tool("write", {"path": "b", "content": "one\n"}, "Created file successfully: b"),
    tool("patch", {"patchText": ""}, files=[{"file": "c", "patch": "@@ -1,1 +0,0 @@\n-z\n", "status": "deleted"}]),
    tool("shell", {"command": "false"}, exit=3),
    tool("subagent", {"agent": "explore"}, sessionID="kid"),
    *map(failed, ("tool.execution", "permission.rejected", "aborted")),
)
OTHERS = (
    ("user", {"text": "See.", "files": [{"mime": "image/png", "data": "AAAA"}]}),
    answer({"type": "reasoning", "text": "Hmm."}, {"type": "text", "text": "Done."}, agent="plan"),
    ("idle", {"outcome": "succeeded"}),
    ("shell", {"shellID": "sh", "command": "ls", "output": {"output": "a"}}),
    ("synthetic", {"metadata": {"shellID": "sh"}, "text": "The user ran ls"}),
    ("compaction", answer()[1] | {"status": "completed", "reason": "auto", "summary": "So far."}),
    ("system", {"text": "Reminder"}),
    answer(tokens=None, error={"type": "provider", "message": "Bad", "status": 400, "response": {"body": "hidden"}}),
    ("novel", {"text": "hidden"}),
)


def test_calls(home):
    session(home, ASKED, answer(*TOOLS))
    session(home, ASKED, answer(), name="kid", parent_id="s", title="Look", agent="explore")
    found = read_one("opencode")
    calls, (agent,) = of_kind(found, "call"), found.subagents
    edits = [Edit("a", "update", "@@ -3,1 +3,1 @@\n-x\n+y"), Edit("b", "create", "one\n"), Edit("c", "delete", "z\n")]
    assert [edit for call in calls for edit in call.edits or ()] == edits
    assert [e.status for e in of_kind(found, "result")[3:]] == ["error", None, "error", "rejected", "interrupted"]
    assert (agent.role, agent.title, agent.spawn) == ("explore", "Look", calls[4].key)
    assert tokens(found) == (20, 100, 200, 0)


def test_skill_is_named(home):
    session(home, ASKED, answer(tool("skill", {"id": "pdf-1"}, "Body")))
    session(home, ASKED, answer(tool("skill", {"id": "pdf-1"}, "Body", name="pdf")), name="t")
    found = read_all("opencode")
    assert [of_kind(found[name], "skill")[0].fields for name in "st"] == [{"name": "pdf-1"}, {"name": "pdf"}]
    assert of_kind(found["t"], "call")[0].fields == {"name": "pdf", "id": "pdf-1"}


def test_other_entries(home):
    session(home, *OTHERS)
    found = read_one("opencode")
    assert [(event.subtype or event.kind, event.text) for event in found.events] == [
        *[("prompt", "See."), ("thinking", "Hmm."), ("reply", "Done."), ("shell", "ls"), ("output", "a")],
        *[("auto", "So far."), ("injected", "Reminder"), ("api_error", "Bad"), ("unknown", "novel")],
    ]
    assert (found.events[0].mode, found.events[0].images[0].data) == ("plan", "AAAA")
    assert [request.side for request in found.requests] == [False, True]


def test_fork_and_undo(home):
    undo = json.dumps({"messageID": "msg_s4"})
    session(home, *[ASKED, answer()] * 3, fork_session_id="origin", time_created=NOW + 2, revert=undo)
    fork = read_one("opencode")
    assert (fork.fork_of, [e.abandoned for e in fork.events], tokens(fork)[0]) == ("origin", [False, True], 20)


def test_upgraded_session_goes_on(home):
    install("opencode", home)
    before, stamps = read_all("opencode")[FIRST], {found.id: found.stamp for found in find("opencode")}
    with closing(sqlite3.connect(home / DATA / "opencode.db")) as database:
        copied = database.execute("SELECT id, time_created FROM message WHERE session_id = ?", (FIRST,)).fetchall()
    session(home, name=FIRST, time_created=before.started)
    for seq, (name, time) in enumerate(copied):
        entry(home, FIRST, seq, *ASKED, id=name, time_created=time)
    for seq, added in enumerate([("system", {"text": "The tools have changed."}), ASKED, answer()], 100):
        entry(home, FIRST, seq, *added)
    after = read_all("opencode")[FIRST]
    assert (after.events[:-1], after.events[-1].text) == (before.events, "Go.")
    assert tokens(after)[0] == tokens(before)[0] + 10
    assert [found.id for found in find("opencode") if found.stamp != stamps[found.id]] == [FIRST]


def test_version_1_may_hold_a_second_copy(home):
    install("opencode", home)
    before = read_all("opencode")[FIRST]
    entry(home, FIRST, 0, *ASKED)
    assert read_all("opencode")[FIRST] == before


def test_content_in_its_own_table(home):
    session(home, ASKED, answer())
    (before,) = find("opencode")
    text = json.dumps({"type": "text", "text": "Done."})
    insert(home, "session_part", message_id="msg_s1", session_id="s", ordinal=0, time_updated=NOW, data=text)
    assert read_one("opencode").events[-1].text == "Done."
    assert find("opencode")[0].stamp != before.stamp


@pytest.mark.parametrize(("place", "restored"), [("shell/global/sh_1.out", True), ("shell/../sh_1.out", False)])
def test_spilled_output(home, place, restored):
    cut = f"tail\n[showing lines 2-3 of 3; full output saved to /elsewhere/{place}]"
    session(home, ASKED, answer(tool("shell", {"command": "seq 3"}, cut, truncated=True)))
    (home / DATA / "shell/global").mkdir(parents=True)
    (home / DATA / place).write_text("whole")
    assert read_one("opencode").events[-1].text == ("whole" if restored else cut)


def test_configuration(home):
    session(home, ASKED, answer())
    prices = {"own": {"models": {"m": {"cost": {"input": 1, "output": 2, "cache": {"read": 0.5}}}}}}
    settings = {"providers": prices, "agents": {"api-dev": {}}, "mcp": {"servers": {"docs": {}}}}
    for name, text in ((".config/opencode/opencode.json", json.dumps(settings)), (".claude/skills/pdf/SKILL.md", "")):
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    found = read_one("opencode")
    assert found.rates == {"m": Rates(1_000_000, 2_000_000, 500_000)}
    names = (("agent", "api-dev"), ("mcp", "docs"), ("skill", "pdf"))
    assert found.setup == [SetupItem(kind, name, None, "user") for kind, name in names]


def test_damage_costs_only_its_entry(home):
    random = Random(4)
    session(home, ASKED)
    with closing(sqlite3.connect(home / DATA / "opencode.db")) as database, database:
        for seq, (kind, data) in enumerate([answer(*TOOLS), *OTHERS] * 60, 1):
            row = (f"m{seq}", kind, seq, NOW, NOW, damage(json.dumps(data), random))
            database.execute("INSERT INTO session_message VALUES (?, 's', ?, ?, ?, ?, ?)", row)
    assert totals.count(read_one("opencode")).calls > 300


@pytest.mark.parametrize("answered", [False, True])
def test_a_failed_turn_says_why_once(home, answered):
    error = {"type": "provider", "message": "No such model"}
    answers = [answer(tokens=None, error=error)] if answered else []
    session(home, ASKED, *answers, ("idle", {"outcome": "failed", "error": error}))
    shown = [(event.subtype, event.text) for event in of_kind(read_one("opencode"), "system")]
    assert shown == [("api_error", "No such model")]


def test_a_prompts_skill_and_a_move(home):
    asked = "user", {"text": "Go.", "skills": [{"name": "review", "text": "Rules."}]}
    session(home, asked, ("location-switched", {"location": {"directory": "/shop/web"}}))
    assert [(event.kind, event.text) for event in read_one("opencode").events] == [
        ("prompt", "Go."),
        ("skill", "Rules."),
        ("system", "Moved to /shop/web"),
    ]

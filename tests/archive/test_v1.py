"""Exports of the original tool."""

import json
from random import Random

import msgspec
import pytest

from cca_site.analysis.pricing import Prices
from cca_site.archive import v1
from cca_site.archive.store import Archive
from cca_site.model import Rates, Session, totals
from cca_site.model.facts import titles
from tests.histories import Transcript
from tests.site.sample import Parsed
from tests.sources.reading import damage, of_kind, tokens

ID = "479c0b78-0000-4000-8000-000000000001"
STEM = "dev/feat-coupons/2026-03-01-12-58-08-479c0b78"
FRONT = f"""---
uuid: {ID}
branch: feat/coupons
started: 2026-03-01 12:50:00 +0100
ended: 2026-03-01 12:58:08 +0100
messages: 2 🧑 User, 2 🤖 Assistant, 2 🟢 Tool Result, 1 🔴 Tool Error
tools: 1 Edit, 1 Bash, 1 Write, 1 Agent
---
"""
BODY = """
## 🧑 User <!--cca-ctx:10000-->
Fix it: now.

## 🧑 User
<local-command-stdout>ok</local-command-stdout>

## 🤖 Assistant
On it.

## ⚪️ Tool Call: Edit
`a.py`
```diff
- keep
- old
+ keep
+ new
+ more
```

## ⚪️ Tool Call: Bash
Run tests
```bash
pytest -q
```

## 🟢 Tool Result: Bash
    2 passed

## ⚪️ Tool Call: Write
`b.py`
```python
x
```

## 🔴 Tool Error: Write
Denied

## ⚪️ Tool Call: Agent
description: Look, then report, subagent_type: Explore

    Find it.



[[agent:a1]]

## 🟢 Tool Result: Agent
Found.

## 🤖 Assistant
Done."""


def point(kind, t, context=0, out=0):
    usage = {"model": "claude-sonnet-4-5", "usage": {"in": 1, "out": out, "cw": 0, "cr": context}} if context else {}
    return {"kind": kind, "t": t, **usage}


DATA = {
    "uuid": ID,
    "sessionId": ID,
    "title": "Fix it: now.",
    "start": "2026-03-01T11:50:00.000Z",
    "end": "2026-03-01T11:58:08.000Z",
    "timeline": [
        *(point("prompt", 0), point("prompt", 1), point("assistant", 2, 100, 5), point("tool_use", 3, 100, 50)),
        *(point("tool_result", 4), point("tool_use", 5, 200, 20), point("tool_result", 7)),
        *(point("tool_use", 8, 300, 30), point("tool_result", 9), point("tool_use", 10, 400, 40)),
        *(point("tool_result", 20), point("assistant", 21, 500, 10)),
    ],
    "permissionSegments": [{"mode": "default", "start": 0}, {"mode": "plan", "start": 8}],
    "subagentUsageByModel": {"claude-haiku-4-5": {"in": 7, "out": 9, "cw": 0, "cr": 0}},
    "setup": {"project": [{"kind": "skill", "name": "deploy"}]},
}
AGENT = "---\nuuid: a1\n---\n\n## 🧑 User\nFind it.\n\n## ⚪️ Tool Call: Read\n`a.py` (limit:5)\n\n[[agent:a1]]"


def write(root, name, text):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def export(root, body=BODY, data=DATA):
    return write(root, f"{STEM}.md", f"{FRONT}{body}\n\n<!-- cca:data v=1 tool=1.6.0\n{json.dumps(data)}\n-->\n")


def test_figures(tmp_path):
    write(tmp_path, f"{STEM}-subagents/2026-03-01-12-55-00-a1.md", AGENT)
    write(tmp_path, f"{STEM}-workflows/run/2026-03-01-12-56-00-a2.md", AGENT)
    session = v1.load(export(tmp_path))
    row = totals.summarize(session)
    assert (row.source, row.id, row.user, row.branch) == ("claude", ID, "dev", "feat/coupons")
    figures = row.totals
    assert (figures.prompts, figures.calls, figures.errors, figures.added, figures.removed) == (1, 6, 1, 2, 1)
    assert (tokens(session), figures.peak) == ((5, 150, 1500, 0), 501)
    assert [(agent.id, agent.role, agent.title) for agent in session.subagents] == [
        ("a1", "Explore", "Look, then report"),
        ("a2", "workflow", None),
    ]
    shell = of_kind(session, "call")[1]
    (answer,) = (event for event in session.events if event.call == shell.key)
    assert (shell.fields["command"], answer.text, answer.time - shell.time) == ("pytest -q", "2 passed", 2000)
    assert [event.mode for event in session.events if event.mode] == ["default", "plan"]


def test_a_sidecar_with_bom_and_crlf_gives_the_same(tmp_path):
    expected = v1.load(export(tmp_path))
    write(tmp_path, f"{STEM}.json", "\ufeff" + json.dumps(DATA))
    assert v1.load(write(tmp_path, f"{STEM}.md", "\ufeff" + (FRONT + BODY).replace("\n", "\r\n"))) == expected


def test_quoted_headings_and_markers_stay_text(tmp_path):
    quote = "On it.\n\n## 🧑 User\nquoted\n<!-- cca:data v=1\n{}\n-->"
    session = v1.load(export(tmp_path, BODY.replace("On it.", quote)))
    assert (of_kind(session, "reply")[0].text, totals.count(session).prompts) == (quote, 1)


@pytest.mark.parametrize("kept", [1, 4, 11])
def test_a_short_timeline_swallows_no_block(tmp_path, kept):
    session = v1.load(export(tmp_path, data=DATA | {"timeline": DATA["timeline"][:kept]}))
    assert (len(of_kind(session, "reply")), len(of_kind(session, "call"))) == (2, 4)


def test_lines_that_were_cut_still_count(tmp_path):
    body = "\n## ⚪️ Tool Call: Write\n`a.md`\n\n    one\n    tw\n    ...(9 lines truncated)\n"
    assert totals.count(v1.load(write(tmp_path, "x.md", FRONT + body))).added == 10


def test_another_agents_export(tmp_path):
    data = {
        "source": "opencode",
        "uuid": "oc12345678",
        "sessionId": "ses_1",
        "branch": "main",
        "branchSource": "live-git",
        "contextBreakdown": {"maxTokens": 900, "categories": [{"id": "rules", "label": "Rules", "tokens": 5}]},
        "models": {"free": {"cost": {"input": 0, "output": 0.5}}},
    }
    session = v1.load(export(tmp_path, data=data))
    assert (session.source, session.id, session.branch_inferred, session.unrecorded) == (
        "opencode",
        "ses_1",
        True,
        ["usage"],
    )
    assert (session.context, session.rates) == ({"Rules": 5, "limit": 900}, {"free": Rates(0, 500_000)})


def test_plain_markdown(tmp_path):
    write(tmp_path, "a/notes.md", "# Plan\n\nShip it.\n")
    write(tmp_path, "b/notes.md", "")
    rows = Archive(tmp_path).summaries()
    assert [(row.title, row.totals.prompts, row.totals.calls) for row in rows] == [
        ("Plan", None, None),
        ("notes", None, None),
    ]


def test_links_are_not_followed(tmp_path):
    outside = write(tmp_path, "outside/2026-03-01-12-55-00-a1.md", AGENT)
    path = write(tmp_path / "archive", f"{STEM}.md", FRONT + BODY)
    try:
        path.with_suffix(".json").symlink_to(write(tmp_path, "outside/data.json", json.dumps(DATA)))
    except OSError:
        pytest.skip("links cannot be made here")
    (tmp_path / f"archive/{STEM}-subagents").symlink_to(outside.parent)
    (tmp_path / f"archive/{STEM}-workflows").mkdir()
    (tmp_path / f"archive/{STEM}-workflows/a.md").symlink_to(outside)
    session = v1.load(path)
    assert (session.subagents, session.requests) == ([], [])


def test_damaged_data_costs_no_text(tmp_path):
    for seed in range(150):
        session = v1.load(
            write(
                tmp_path, "x.md", f"{FRONT}{BODY}\n\n<!-- cca:data v=1\n{damage(json.dumps(DATA), Random(seed))}\n-->\n"
            )
        )
        assert msgspec.json.decode(msgspec.json.encode(session), type=Session) == session
        assert len(of_kind(session, "call")) == 4


def test_our_export_of_the_same_session_is_listed_alone(home, repo, cca):
    old = export(repo / "sessions")
    before = old.read_bytes()
    Transcript(home, repo, ID).turn()
    cca("export", cwd=repo)
    for where in ((), ("--archive", "sessions")):
        (row,) = json.loads(cca("list", "--json", *where, cwd=repo).stdout)
        assert (row["id"], row["tool_calls"]) == (ID, 1)
    assert old.read_bytes() == before


def test_inflated_subagent_usage_is_left_out_and_the_cost_says_so(tmp_path):
    def cost(**changes):
        return Prices().cost(totals.summarize(v1.load(export(tmp_path, data=DATA | changes))).usage)

    alone = cost(subagentUsageByModel={})
    assert (cost().usd, cost().unpriced, alone.unpriced) == (alone.usd, ["subagents"], [])
    assert cost(source="opencode").usd > alone.usd


def short(tmp_path, *parts, **data):
    """Loads blocks that are given as a heading, a body, the kind of their point and its time."""
    body = "".join(f"\n## {heading}\n{text}\n" for heading, text, _, _ in parts)
    return v1.load(export(tmp_path, body, DATA | {"timeline": [point(kind, t) for *_, kind, t in parts]} | data))


def test_logged_copies_of_requests_do_not_count(tmp_path):
    prompt, call = ("🧑 User", "Go.", "prompt"), ("⚪️ Tool Call: Read", "`a.py`", "tool_use")
    context = ("🧑 User", "You are an agent.", "prompt", 0)
    session = short(tmp_path, (*prompt, 0), (*prompt, 0), context, (*call, 1), (*call, 0), (*prompt, 0), (*prompt, 9))
    assert [event.kind for event in session.events[:-1]] == ["prompt", "system", "call", "prompt"]


def test_what_nobody_typed_is_no_prompt_or_title(tmp_path):
    caveat, typed = "Caveat: The messages below were generated by the user", ("🧑 User", "Fix it.", "prompt", 5)
    assert titles.title(short(tmp_path, ("🧑 User", caveat, "prompt", 0), typed, title=caveat)) == "Fix it."
    command = ("🧑 User calling skill", "`/init`", "skill", 0)
    session = short(tmp_path, command, ("🧑 User", "Analyze this.", "prompt", 0), title="Analyze this.")
    assert (titles.title(session), totals.count(session).prompts) == ("/init", 0)


def test_lines_are_unknown_when_an_edit_lost_its_input(tmp_path):
    cut = ("⚪️ Tool Call: MultiEdit", '{"file_path":"a.py","edits":[{"old\n...(1 lines truncated)', "tool_use", 1)
    assert totals.count(short(tmp_path, cut)).added is None
    assert totals.count(short(tmp_path, cut, ("🔴 Tool Error: MultiEdit", "No.", "tool_result", 2))).added == 0


def test_a_subagent_file_with_no_time_is_linked(tmp_path):
    write(tmp_path, f"{STEM}-subagents/-a1.md", AGENT)
    assert [(agent.id, agent.role) for agent in v1.load(export(tmp_path)).subagents] == [("a1", "Explore")]


def test_a_subagent_exported_as_a_session_yields_to_our_file_of_its_parent(home, repo, cca):
    export(repo / "sessions", data=DATA | {"uuid": "agent-a1"})
    assert [(row.id, row.totals.prompts) for row in Archive(repo / "sessions").summaries()] == [("agent-a1", 0)]
    Transcript(home, repo, ID).turn()
    cca("export", cwd=repo)
    assert [row["id"] for row in json.loads(cca("list", "--json", cwd=repo).stdout)] == [ID]


def test_the_dashboard_shows_uncounted_tokens_as_unknown(repo, cca):
    export(repo / "sessions")
    cca("build", cwd=repo)
    (page,) = repo.glob("cca-site/s/*-dashboard.html")
    assert "claude-haiku-4-5 n/a n/a" in " ".join(Parsed(page.read_text(encoding="utf-8")).text.split())


def test_an_input_in_json_gives_fields_and_edits(tmp_path):
    edits = [{"old_string": "a", "new_string": "b\nc"}, {"old_string": "d", "new_string": "e"}]
    body = json.dumps({"file_path": "a.py", "edits": edits})
    (call,) = of_kind(short(tmp_path, ("⚪️ Tool Call: MultiEdit", body, "tool_use", 1)), "call")
    assert (call.fields, len(call.edits), call.added, call.removed) == ({"file_path": "a.py"}, 2, 3, 2)


def test_the_data_fills_in_what_a_cut_body_has_lost(tmp_path):
    diffs = [
        {"filePath": "a.py", "op": "Write", "added": 7, "origin": "subagent"},
        {"filePath": "a.py", "op": "Edit", "added": 3, "removed": 3},
        {"filePath": "a.py", "op": "Write", "added": 90, "removed": 0},
    ]
    written, spawned = short(
        tmp_path,
        ("⚪️ Tool Call: Write", "`a.py`\n```python\nx\n```", "tool_use", 1),
        ("⚪️ Tool Call: Agent", "[[agent:a1]]", "tool_use", 2),
        diffs=diffs,
        subagents=[{"t": 2, "type": "Explore", "description": "Look"}],
    ).events[:2]
    assert (written.added, written.removed) == (90, 0)
    assert spawned.fields == {"subagent_type": "Explore", "description": "Look"}


def test_a_command_in_tags_is_one_line(tmp_path):
    text = "<command-name>/fix</command-name>\n  <command-message>fix</command-message>\n<command-args>7</command-args>"
    event = short(tmp_path, ("🧑 User", text, "prompt", 1)).events[0]
    assert (event.kind, event.text) == ("command", "/fix 7")

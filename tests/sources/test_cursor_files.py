"""Cursor's transcripts, and the stores of its command line."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from hashlib import md5
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.model import totals
from cca_site.model.facts import titles
from cca_site.sources import cursor
from cca_site.sources.cursor import plain
from cca_site.support import times
from cca_site.support.project import Project
from tests.sources.cursor_stores import START, cli_store, said
from tests.sources.reading import damage, find, install, of_kind, read_all, read_one, write_lines

SHOP = ".cursor/projects/home-dev-shop/agent-transcripts"
HEALTH = "ce76e9f4-7721-4e9e-a7a4-6309973f7986"
REFUND = "a842bc19-796f-44ad-baf5-5496988af3fb"


def transcript(home, folder, name):
    slug = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    write_lines(home / ".cursor/projects" / slug / f"agent-transcripts/{name}.jsonl", [said("user", "Hi")])


@pytest.mark.parametrize("name", [f"{REFUND}.txt", f"{HEALTH}/{HEALTH}.jsonl"])
def test_a_lone_file_with_bom_and_crlf(home, name):
    install("cursor", home)
    clean = cursor.read_file(home / SHOP / name)
    (lone := home / "saved.txt").write_bytes(
        b"\xef\xbb\xbf" + (home / SHOP / name).read_bytes().replace(b"\n", b"\r\n")
    )
    assert [(e.kind, e.text, e.edits) for e in cursor.read_file(lone).events] == [
        (e.kind, e.text, e.edits) for e in clean.events
    ]


def test_other_files_are_no_session(home):
    write_lines(home / "other.jsonl", [{"type": "user", "message": {"role": "user", "content": "Hi"}}])
    (home / "notes.txt").write_text("Buy milk.\n")
    assert [cursor.read_file(home / name) for name in ("other.jsonl", "notes.txt")] == [None, None]


@pytest.mark.parametrize(("folder", "count"), [(".cursor", 3), (SHOP, 3), (f"{SHOP}/..", 3), (f"{SHOP}/{HEALTH}", 1)])
def test_named_folder(home, folder, count):
    install("cursor", home)
    assert len(read_all("cursor", (home / folder).resolve())) == count


def test_transcript_details(home):
    install("cursor", home)
    sessions = read_all("cursor", home / ".cursor")
    health, refund = sessions[HEALTH], sessions[REFUND]
    assert (times.iso(health.started), refund.started) == ("2026-09-11T07:05:00.000Z", None)
    assert totals.summarize(health).totals.errors is None
    assert [event.text for event in of_kind(health, "reply")] == [
        "Adding the route.",
        "The health endpoint is in place.",
    ]
    assert health.subagents[0].title == "Check routes"
    assert [event.kind for event in refund.events[:4]] == ["prompt", "thinking", "reply", "call"]


def test_active_time_is_unknown_where_only_prompts_have_a_time(home, cca):
    install("cursor", home)
    rows = json.loads(cca("list", "--all-projects", "--json").stdout)
    assert [row["id"] for row in rows if row["started"] and row["active_ms"] is None] == [HEALTH]


@pytest.mark.parametrize(
    ("local", "utc"), [("12:05 AM (UTC)", "00:05"), ("12:05 PM (UTC-7)", "19:05"), ("9:35\u202fPM (UTC+5:30)", "16:05")]
)
def test_local_times(home, local, utc):
    write_lines(home / "t.jsonl", [said("user", f"<timestamp>Friday, Sep 11, 2026, {local}</timestamp><user_query>Hi")])
    assert times.iso(cursor.read_file(home / "t.jsonl").started) == f"2026-09-11T{utc}:00.000Z"


def test_a_slug_is_never_guessed_into_a_project(home, repo):
    for folder in ("shop/api", "shop-admin", "shop/both", "shop-both"):
        (home / folder).mkdir()
    for name, folder in {
        "root": "shop",
        "sub": "shop/api",
        "next": "shop-admin",
        "both": "shop-both",
        "gone": "shop-x",
    }.items():
        transcript(home, home / folder, name)
    project = Project.find(repo)
    placed = {found.id for found in find("cursor") if any(map(project.contains, cursor.place(found, project)))}
    assert placed == {"root", "sub"}


def test_a_deleted_neighbour_is_not_taken_for_a_subfolder(home, repo):
    (repo / "web").mkdir()
    transcript(home, home / "shop-web", "gone")
    (found,) = find("cursor")
    read = {"type": "tool_use", "name": "Read", "input": {"path": str(home / "shop-web" / "a.py")}}
    write_lines(home / found.path, [said("user", "Hi"), said("assistant", read)])
    assert cursor.place(found, Project.find(repo)) == [str(home / "shop-web")]


def test_environment_variables(home, monkeypatch):
    install("cursor", home)
    shutil.rmtree(home / ".config")
    (home / ".cursor").rename(home / "data")
    cli_store(home / "config/chats/x/cli", [{"role": "user", "content": "<user_query>Hi</user_query>"}])
    monkeypatch.setenv("CURSOR_DATA_DIR", "~/data")
    monkeypatch.setenv("CURSOR_CONFIG_DIR", "~/config")
    assert {HEALTH, "cli"} < set(read_all("cursor"))


@pytest.mark.parametrize(("folder", "is_ours"), [("shop", True), ("shop-admin", False)])
def test_a_store_that_names_no_folder_is_placed_by_its_hash(home, repo, folder, is_ours):
    chats = home / ".cursor/chats" / md5(str(home / folder).encode()).hexdigest()
    cli_store(chats / "s1", [{"role": "user", "content": "<user_query>Hi</user_query>"}])
    assert cursor.place(*find("cursor"), Project.find(repo)) == ([str(repo)] if is_ours else [])


def test_a_store_outranks_its_transcript(home, repo):
    def called(name, tool, args, output):
        yield {
            "role": "assistant",
            "content": [{"type": "tool-call", "toolCallId": name, "toolName": tool, "args": args}],
        }
        yield {"role": "tool", "content": [{"type": "tool-result", "toolCallId": name, "result": output}]}

    chats = home / ".cursor/chats" / md5(str(repo).encode()).hexdigest()
    archived = [
        {"role": "user", "content": "<user_query>Test it.</user_query>"},
        *called("1", "Shell", {"command": "pytest"}, "Exit code: 1\n\n1 failed"),
    ]
    messages = [
        {"role": "system", "content": "Instructions"},
        {"role": "user", "content": "So far", "providerOptions": {"cursor": {"isSummary": True}}},
        *called("2", "Write", {"path": "a.py", "contents": "a\nb\n"}, "Wrote"),
        *called("3", "Task", {"description": "Look"}, "Agent ID: child"),
    ]
    cli_store(chats / "s1", messages, archived, name="Tests", createdAt=START, lastUsedModel="gpt-5")
    cli_store(chats / "child", archived[:1], subagentInfo={"parentAgentId": "s1"})
    transcript(home, repo, "s1")
    (chats / "s1/meta.json").write_text(json.dumps({"cwd": str(repo)}))
    session = read_one("cursor")
    row = totals.summarize(session)
    assert (row.title, row.cwd, row.models, row.subagents) == ("Tests", str(repo), ["gpt-5"], 1)
    assert (row.totals.prompts, row.totals.calls, row.totals.errors, row.totals.added) == (1, 3, 1, 2)
    assert [event.text for event in of_kind(session, "compaction")] == ["So far"]


LINES = ["user:", "assistant:", "[Tool call] Write", "[Tool result] Write", "[Thinking]", "  path: a", "  x=1", "", "x"]


@given(st.lists(st.sampled_from(LINES), max_size=20))
def test_nothing_in_a_query_is_a_marker(lines):
    query = "\n".join(["<user_query>", *lines, "</user_query>"])
    (_, first), *_ = plain.messages("\n".join(["user:", query, "assistant:", *lines]))
    assert first["content"][0]["text"].strip() == query


def test_damaged_lines_cost_no_more_than_themselves(home):
    install("cursor", home)
    path = home / SHOP / HEALTH / f"{HEALTH}.jsonl"
    first, *rest = path.read_text().splitlines()
    for seed in range(100):
        random = Random(seed)
        path.write_text("\n".join([first, *(damage(line, random) for line in rest)]))
        assert titles.title(cursor.read_file(path)) == "Add a health endpoint."


QUERY = {"role": "user", "content": "<user_query>Hi</user_query>"}


@pytest.mark.parametrize(
    "harm",
    ["DELETE FROM blobs WHERE id != 'root'", "DELETE FROM blobs WHERE id = 'root'"],
)
def test_a_store_that_lost_its_messages_falls_back_on_its_transcript(home, harm):
    cli_store(home / ".cursor/chats/x/s1", [QUERY])
    with closing(sqlite3.connect(home / ".cursor/chats/x/s1/store.db")) as store, store:
        store.execute(harm)
    transcript(home, home / "shop", "s1")
    assert [event.text for event in read_one("cursor").events] == ["Hi"]


def test_a_store_is_placed_by_its_context_and_notes_a_missing_subagent(home):
    context = {"role": "user", "content": "<user_info>\nWorkspace Path: /work/shop\n</user_info>"}
    asked = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "Task", "arguments": '{"a": 1}'}}]}
    answer = {"role": "tool", "tool_call_id": "1", "content": "Agent ID: gone"}
    cli_store(home / ".cursor/chats/x/s1", [context, QUERY, asked, answer])
    session = read_one("cursor")
    assert [event.kind for event in session.events] == ["system", "prompt", "call", "result"]
    assert (session.cwd, session.events[2].agent, session.problems) == ("/work/shop", None, {"missing subagents": 1})


@pytest.mark.parametrize(
    ("outcome", "status", "added"),
    [({"output": {"rejected": {}}}, "interrupted", 0), ({"isError": True}, "error", 0), ({}, None, 1)],
)
def test_only_a_write_that_succeeded_counts_in_a_store(home, outcome, status, added):
    asked = {"type": "tool-call", "toolCallId": "1", "toolName": "Write", "args": {"path": "a", "contents": "a\n"}}
    answer = {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", "result": "Said"}]}
    answer["providerOptions"] = {"cursor": {"highLevelToolCallResult": outcome}}
    cli_store(home / ".cursor/chats/x/s1", [QUERY, said("assistant", asked), answer])
    session = read_one("cursor")
    assert (session.events[-1].status, totals.count(session).added) == (status, added)


def test_a_transcripts_to_dos_and_deletions(home):
    todos = {"todos": [{"id": "a", "content": "Ship", "status": "pending"}], "merge": False}
    calls = [{"type": "tool_use", "name": "TodoWrite", "input": todos}]
    calls.append({"type": "tool_use", "name": "Delete", "input": {"path": "a.py"}})
    write_lines(home / "t.jsonl", [said("user", "Hi"), said("assistant", *calls)])
    *_, listed, deleted = cursor.read_file(home / "t.jsonl").events
    assert listed.fields == {"tasks": [{"id": "a", "subject": "Ship", "status": "pending"}], "replace": True}
    assert [(edit.path, edit.op) for edit in deleted.edits] == [("a.py", "delete")]

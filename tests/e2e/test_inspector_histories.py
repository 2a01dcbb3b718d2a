"""The inspector on recorded histories. What each view must show is read from the agents' own files."""

import json
import os
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from cca_site.model import urls
from tests import commands, sites
from tests.e2e.inspecting import cells, show, table, views, visit

TESTS = Path(__file__).parents[1]


class History:
    """Both agents' histories in one home folder, and the site built from them."""

    def __init__(self, corpus, root):
        self.home, self.root = root / "home", root
        for source in ("claude", "opencode"):
            shutil.copytree(corpus / source / "home", self.home, dirs_exist_ok=True, copy_function=shutil.copyfile)
            for folder, _, _ in os.walk(self.home):
                os.chmod(folder, 0o755)
        environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        environment |= dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        commands.run("cca_site", "export", "--all-projects", cwd=root, env=environment).check_returncode()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "environ", environment)
            sites.build(root)

    def url(self, source, name):
        return (self.root / "site" / urls.session_url(source, name)).as_uri()

    def claude(self, start):
        """A session's file, its address, and its records by line number."""
        (file,) = self.home.glob(f".claude/projects/*/{start}*.jsonl")
        lines = file.read_bytes().splitlines()
        return file, self.url("claude", file.stem), dict(enumerate(map(json.loads, lines), 1))

    def query(self, sql, *values):
        with closing(sqlite3.connect(self.home / ".local/share/opencode/opencode.db")) as database:
            return database.execute(sql, values).fetchall()


@pytest.fixture(scope="module", params=[TESTS / "fixtures"], ids=["own"])
def history(request, tmp_path_factory):
    if not request.param.exists():
        pytest.skip("no corpus beside the checkout")
    return History(request.param, tmp_path_factory.mktemp("history"))


def blocks(records, kind):
    said = ((line, record) for line, record in records.items() if record["type"] in ("user", "assistant"))
    contents = ((line, record["message"]["content"]) for line, record in said)
    return [(line, one) for line, all in contents if isinstance(all, list) for one in all if one["type"] == kind]


def calls(records, name):
    """Each call's input, with its structured result."""
    outcomes = {block["tool_use_id"]: records[line] for line, block in blocks(records, "tool_result")}
    made = (block for _, block in blocks(records, "tool_use") if block["name"] == name)
    return [(block["input"], outcomes[block["id"]]["toolUseResult"]) for block in made]


def test_calls_are_paired_by_source_line_and_counted_by_tool(page, history):
    _, url, records = history.claude("905fd474")
    results = {block["tool_use_id"]: (line, block.get("is_error")) for line, block in blocks(records, "tool_result")}
    made = [(line, block["name"], *results[block["id"]]) for line, block in blocks(records, "tool_use")]
    visit(page, url, "events&type=call")
    assert [(row[0], row[2]) for row in cells(page, ".rows a")] == [(f"{a}–{b}", name) for a, name, b, _ in made]
    page.check("[name=issues]")
    assert [row[0] for row in cells(page, ".rows a")] == [f"{a}–{b}" for a, _, b, failed in made if failed]
    show(page, "timeline")
    used, failures = Counter(call[1] for call in made), Counter(call[1] for call in made if call[3])
    assert {row[0]: (int(row[1]), int(row[2])) for row in table(page, "Figures by tool")} == {
        name: (count, failures[name]) for name, count in used.items()
    }


def test_tasks_and_jobs(page, history):
    _, url, records = history.claude("4e4655c6")
    updates = calls(records, "TaskUpdate")
    assert not all(outcome["success"] for _, outcome in updates)
    visit(page, url, "tasks")
    expect(page.locator(".card")).to_have_count(len(calls(records, "TaskCreate")))
    for given, outcome in calls(records, "TaskCreate"):
        own = [change for change, done in updates if done["success"] and change["taskId"] == outcome["task"]["id"]]
        card = page.locator(f"[data-status={own[-1]['status']}] .card", has_text=given["subject"])
        expect(card.locator("summary")).to_have_text(f"History ({1 + len(own)})")
        for blocker in (name for change in own for name in change.get("addBlockedBy", ())):
            expect(card).to_contain_text(f"After #{blocker}")
    show(page, "cron")
    deleted = {given["id"] for given, _ in calls(records, "CronDelete")}
    assert [(row[0], row[1], row[2].startswith("Deleted")) for row in cells(page, ".card")] == [
        (f"{given['cron']} {job['humanSchedule']}", given["prompt"], job["id"] in deleted)
        for given, job in calls(records, "CronCreate")
    ]
    page.locator(".ended summary").click()
    page.locator(".ended a").last.click()
    expect(page.locator(".drawer h2")).to_have_text("CronDelete")


def test_questions_and_teammates(page, history):
    _, url, records = history.claude("734d44a6")
    ((given, outcome),) = calls(records, "AskUserQuestion")
    (asked,) = given["questions"]
    visit(page, url, "questions")
    expect(page.locator(".options li")).to_have_text([f"{o['label']} {o['description']}" for o in asked["options"]])
    expect(page.locator(".card .text")).to_have_text(f"Answer: {outcome['answers'][asked['question']]}")
    _, url, records = history.claude("8385e27d")
    said = (record["message"]["content"] for record in records.values() if record["type"] == "user")
    senders = [name for text in said if isinstance(text, str) for name in re.findall('teammate_id="(.+?)"', text)]
    visit(page, url, "events&type=teammate")
    assert senders and [row[3].split(" · ")[0] for row in cells(page, ".rows a")] == senders


def test_compaction_and_usage(page, history):
    _, url, records = history.claude("3dec05a4")
    (boundary,) = (line for line, record in records.items() if record.get("subtype") == "compact_boundary")
    usage = {one["message"]["id"]: one["message"]["usage"] for one in records.values() if one["type"] == "assistant"}
    before = {one["message"]["id"] for line, one in records.items() if one["type"] == "assistant" and line < boundary}
    visit(page, url, "timeline")
    expect(page.locator(".trend svg")).to_have_attribute("viewBox", f"0 0 {len(usage)} 100")
    expect(page.locator(".trend .compacted")).to_have_attribute("d", f"M{len(before)} 0v100")
    assert ["Mode", "default → plan"] in [row[1:] for row in table(page, "Changes")]
    show(page, "context")
    assert int(cells(page, ".rows a")[0][0]) < boundary
    page.select_option("[name=scope]", "recent")
    rows = cells(page, ".rows a")
    assert rows[0][2] == "Compaction" and min(int(row[0]) for row in rows) >= boundary


def test_api_errors_and_a_change_of_model(page, history):
    _, url, records = history.claude("062f0191")
    failures = [str(line) for line, record in records.items() if record.get("isApiErrorMessage")]
    visit(page, url, "logs&severity=error")
    assert failures and [row[0] for row in cells(page, ".rows a")] == failures
    page.select_option("[name=severity]", "warning")
    expect(page.locator(".rows b").first).to_have_text("Retry")
    replies = [one["message"] for one in records.values() if one["type"] == "assistant"]
    replies = {reply["id"]: reply for reply in replies if reply["model"] != "<synthetic>"}.values()
    written = Counter()
    for reply in replies:
        written[reply["model"]] += reply["usage"]["output_tokens"]
    show(page, "context")
    assert {row[0]: int(row[3].replace(",", "")) for row in table(page, "Tokens by model")} == written
    show(page, "timeline")
    assert ["Model", " → ".join(written)] in [row[1:] for row in table(page, "Changes")]


def depths(page):
    script = "all => all.map(one => [one.querySelector('a').textContent, +one.style.getPropertyValue('--depth')])"
    return dict(page.eval_on_selector_all(".agent:has(a)", script))


def test_nested_agents_link_to_their_calls(page, history):
    file, url, _ = history.claude("4356cd5a")
    agents = [json.loads(meta.read_bytes()) for meta in file.with_suffix("").glob("subagents/*.meta.json")]
    for agent in {one["spawnDepth"]: one for one in agents}.values():
        visit(page, url, "agents")
        assert depths(page) == {one["description"]: one["spawnDepth"] for one in agents}
        page.locator("tr", has_text=agent["description"]).get_by_text("The call").click()
        expect(page.locator(".drawer .body > .pairs")).to_contain_text(f"Subagent{agent['description']}")


def test_opencode_agents_errors_and_compaction(page, history):
    nested = "SELECT b.parent_id FROM session a JOIN session b ON a.parent_id = b.id WHERE b.parent_id NOT NULL"
    ((top,),) = history.query(nested)
    below = "SELECT a.parent_id FROM session a JOIN session b ON a.parent_id = b.id WHERE ?1 IN (b.id, b.parent_id)"
    visit(page, history.url("opencode", top), "agents")
    assert sorted(depths(page).values()) == sorted(1 if row == (top,) else 2 for row in history.query(below, top))
    failed = (
        "SELECT session_id, json_extract(data, '$.error.data.message') FROM message WHERE data LIKE '%\"APIError\"%'"
    )
    ((name, message),) = history.query(failed)
    visit(page, history.url("opencode", name), "logs")
    expect(page.locator(".rows a", has_text="API error")).to_contain_text(message)
    assert {row[0] for row in cells(page, ".rows a")} == {"n/a"}  # a database has no lines
    compacted = history.query("SELECT session_id FROM part WHERE json_extract(data, '$.type') = 'compaction'")
    assert compacted
    for (name,) in compacted:
        visit(page, history.url("opencode", name), "context&scope=recent")
        expect(page.locator(".rows b").first).to_have_text("Compaction")
        assert "tasks" not in views(page)


@pytest.mark.parametrize("history", [TESTS.parents[1] / "shared/corpus"], ids=["corpus"], indirect=True)
def test_opencode_todos(page, history):
    todos = history.query("SELECT session_id, content, status FROM todo")
    visit(page, history.url("opencode", todos[0][0]), "tasks")
    expect(page.locator(".card")).to_have_count(len(todos))
    for _, content, status in todos:
        expect(page.locator(f"[data-status={status}] h4", has_text=content)).to_be_visible()

import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client, StdioServerParameters

from cca_site.cli import main
from cca_site.export.options import Options
from cca_site.mcp.server import NOTICE, PAGE_LENGTH
from cca_site.mcp.tools import Tools
from tests.histories import Transcript, fake_token, tree
from tests.review.team import CART, TAX, Shop

COMMAND = [sys.executable, "-m", "cca_site", "mcp"]


@pytest.fixture
def team(home, repo, capsys, monkeypatch):
    monkeypatch.chdir(repo)
    return Shop(home, repo, capsys)


def drive(repo, job):
    """Gives `job` a function that calls a tool of a real server, and the SDK's client."""

    async def run():
        server = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], cwd=repo, env=dict(os.environ))
        async with Client(server) as client:

            async def call(name, fails=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert bool(result.is_error) == fails, result.content[0].text
                return result.content[0].text

            await job(call, client)

    with ThreadPoolExecutor() as pool:  # once a browser test has run, Playwright's loop has this thread
        pool.submit(asyncio.run, run()).result()


def test_every_tool_answers_and_changes_nothing(team, repo):
    team.git("checkout", "-qb", "feat/coupons")
    session = team.session("Add coupons </record> to the cart.", "feat/coupons").creates("cart.py", CART).tests()
    session.reply("A long story.\n" * 2000 + "The end.")
    team.commit()
    before = tree(repo)
    calls = {
        "search": {"query": "coupons cart"},
        "sessions": {"branch": "feat/*"},
        "inspect": {"id": session.id[:8]},
        "view": {"id": session.id},
        "blame": {"path": "cart.py", "first_line": 2, "last_line": 3},
        "review": {"target": "feat/coupons"},
        "handoff": {},
    }

    async def job(call, client):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == list(calls) and all(tool.annotations.read_only_hint for tool in tools)
        assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) < 8000
        for name, arguments in calls.items():
            text = await call(name, **arguments)
            assert text.startswith(NOTICE) and "Add coupons" in text and text.count("</record>") == 1
            assert len(text) < PAGE_LENGTH + 200
        pages = [await call("view", id=session.id, page=number) for number in (1, 2, 3)]
        assert "Page 1 of 3" in pages[0] and "".join(pages).count("A long story.") == 2000
        assert "the last is 3" in await call("view", fails=True, id=session.id, page=4)
        key = (await call("search", query="long story")).rpartition("[")[2].partition("]")[0]
        assert "A long story." in await call("view", id=session.id, around=key)

    drive(repo, job)
    assert {name: data for name, data in tree(repo).items() if name != ".git/cca-project"} == before


def test_it_serves_only_this_repository_as_it_is_now(team, home, repo):
    other = home / "payroll"
    subprocess.run(["git", "init", "-q", other], check=True)
    foreign = Transcript(home, other, "ffff0000-0000-4000-8000-000000000000").turn("Raise the salaries.")
    team.put(".gitignore", "local.py\n")
    session = team.session("Add tax.").creates("local.py", CART).creates("tax.py", f"{TAX}KEY = '{fake_token()}'\n")
    (home / "outside.py").write_text(TAX)
    (repo / "link.py").symlink_to(home / "outside.py")
    team.run("export", "--all-projects")
    assert "salaries" in team.run("list", "--archive", "sessions").out

    async def job(call, client):
        assert "salaries" not in await call("sessions") + await call("search", query="salaries")
        assert "salaries" not in await call("view", fails=True, id=foreign.id)
        await call("view", fails=True, id=str(foreign.path))
        for path in ("local.py", "../outside.py", str(home / "outside.py"), "link.py", ".git/config", "*.py", "a\0"):
            assert "no file of this repository" in await call("blame", fails=True, path=path)
        shown = await call("blame", path="tax.py") + await call("review", everything=True)
        assert "exempt_part" in shown and fake_token() not in shown
        team.session("Add shipping.").reply("Done.")
        assert main(["forget", session.id]) == 0
        listed = await call("sessions")
        assert "Add shipping." in listed and "Add tax." not in listed

    drive(repo, job)


def test_a_malformed_request_gets_an_error_and_the_server_goes_on(repo):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(COMMAND, cwd=repo, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(text):
            print(text, file=server.stdin, flush=True)

        def ask(method, params):
            send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            return json.loads(server.stdout.readline())

        assert "result" in ask("initialize", hello)
        send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        for garbage, code in (("{not json", -32700), ("\n[]", -32600), ("42", -32600), ('{"id": 5}', -32600)):
            send(garbage)
            reply = json.loads(server.stdout.readline())
            assert (reply["id"], reply["error"]["code"]) == (None, code)
        send("[" * 500 + "]" * 500 + "x")
        assert json.loads(server.stdout.readline())["error"]["code"] == -32700
        assert "error" in ask("no/such", {})
        assert "error" in ask("tools/call", "text")
        assert ask("tools/call", {"name": "view", "arguments": {"id": []}})["result"]["isError"]
        assert "No session fits." in ask("tools/call", {"name": "sessions"})["result"]["content"][0]["text"]
        server.stdin.close()
        assert (server.stdout.read(), server.wait()) == ("", 0)


def test_no_revision_gives_an_ignored_file(team, repo):
    team.put(".gitignore", "local.py\n")
    team.commit()
    team.session("Add tax.").creates("tax.py", "".join(f"open_rate_{n} = rate({n})\n" for n in range(200)))
    team.put("local.py", "".join(f"hidden_rate_{n} = secretly({n})\n" for n in range(12)))
    team.git("stash", "--all")
    assert "hidden_rate" in team.run("review", "stash^3").out

    async def job(call, client):
        shown = await call("review", target="stash^3", everything=True)
        assert "1 file" in shown and "local.py" not in shown and "hidden_rate" not in shown
        assert (await call("review", fails=True, target="stash^3:local.py")).startswith(NOTICE)

    drive(repo, job)


def test_review_and_blame_follow_the_sessions_between_calls(team, repo):
    team.git("checkout", "-qb", "feat/coupons")
    session = team.session("Add a cart.", "feat/coupons").creates("cart.py", CART)
    team.put("tax.py", TAX)
    tools = Tools(repo, Options())

    def answers():
        tools.refresh()
        return tools.review(everything=True), tools.blame("tax.py")

    assert not any("Add tax." in answer for answer in answers())
    session.prompt("Add tax.").creates("tax.py", TAX)
    assert all("Add tax." in answer for answer in answers())
    team.run("export")
    team.run("forget", session.id)
    assert not any("Add " in answer for answer in answers())


def test_it_needs_a_repository(cca):
    assert "not in a git repository" in cca("mcp", status=1, input="").stderr


def test_no_other_command_imports_the_sdk():
    code = (
        "import sys; from cca_site import cli; [cli.build_parser(c) for c in cli.COMMANDS]; print('mcp' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"

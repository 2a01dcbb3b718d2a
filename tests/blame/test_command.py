"""`cca blame`, from histories to output."""

import json
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from cca_site.archive.codec.excerpt import calls_editing
from cca_site.archive.codec.writer import render
from cca_site.archive.store import Archive
from cca_site.cli import main
from cca_site.model import Edit, Event, Session, urls
from cca_site.model.facts.checkouts import Checkout
from tests.histories import START, Transcript

CART = "def total(items):\n    return sum(item.price for item in items)\n"
TAX = "def tax(amount):\n    return amount * RATE\n"
FIXTURES = Path(__file__).parents[1] / "fixtures"


def git(repo, *arguments):
    return subprocess.run(["git", "-C", repo, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def creates(transcript, path, text, **options):
    return transcript.tool("Write", {"file_path": str(path), "content": text}, "Done", type="create", **options)


@pytest.fixture
def run(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo)

    def run(*arguments, status=0):
        capsys.readouterr()
        assert main([*map(str, arguments)]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def blame(run):
    return lambda *arguments: json.loads(run("blame", "--json", *arguments).out)


def saved(repo, path, cwd, *, project="shop", folder="web-dev/main", text=CART, commits=(), **call):
    """Put a teammate's session in the archive."""
    edit = Event("call", "c1", tool="Write", edits=[Edit(path, "create", text)], **{"added": 2, **call})
    events = [Event("prompt", "p1", "Add a cart."), edit]
    session = Session(source="claude", id="b0", user="web-dev", project=project, cwd=cwd, events=events)
    session.commits = list(commits)
    Archive(repo / "team").save(session, f"{folder}/b0.md")


def test_from_the_archive_alone_after_a_squash_merge_and_a_move(home, repo, run, blame):
    first = Transcript(home, repo, branch="feat/cart").prompt("Look around.").reply("Done.").prompt("Add a cart.")
    creates(first, repo / "cart.py", CART)
    second = Transcript(home, repo, "5" * 8, start=START + timedelta(days=1)).prompt("Add tax.")
    helper = second.spawn("a1", task="Write the tax function.")
    helper.tool("Edit", {"file_path": f"{repo}/cart.py", "old_string": CART, "new_string": TAX + CART}, "Done")
    second.prompt("Thanks.")
    run("export")
    shutil.rmtree(home / ".claude")
    git(repo, "checkout", "-qb", "feat/cart")
    (repo / "cart.py").write_text("import money\n" + TAX + CART)
    git(repo, "add", "cart.py")
    git(repo, "commit", "-qm", "Add a cart")
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "--squash", "feat/cart")
    git(repo, "commit", "-qm", "Cart (#1)")
    git(repo, "mv", "cart.py", "basket.py")
    git(repo, "commit", "-qm", "Rename")

    rows = blame("basket.py")
    assert [(row["line"], row["id"], row["prompt"], row["task"]) for row in rows] == [
        *((line, second.id, "Add tax.", "Write the tax function.") for line in (2, 3)),
        *((line, first.id, "Add a cart.", None) for line in (4, 5)),
    ]
    agent = json.loads(run("view", second.id, "--json").out)["subagents"][0]
    key = next(event["key"] for event in agent["events"] if event.get("edits"))
    assert rows[0]["url"] == urls.message_url("claude", second.id, "a1", key)
    assert blame("basket.py:1") == []
    assert blame("basket.py:4") == blame("basket.py:4:17") == rows[2:3]
    assert blame("basket.py:3-99") == rows[1:]


def test_before_any_export_and_from_a_subfolder(home, repo, blame, monkeypatch):
    (repo / "api").mkdir()
    for folder in (repo, repo / "api"):
        (folder / "cart.py").write_text(CART)
    creates(Transcript(home, repo / "api").prompt("Add a cart."), repo / "api/cart.py", CART)
    assert blame("cart.py") == []
    monkeypatch.chdir(repo / "api")
    assert [(row["line"], row["exported"]) for row in blame("cart.py")] == [(1, False), (2, False)]


@pytest.mark.parametrize(
    ("path", "cwd", "project", "folder", "ours"),
    [
        ("~/code/shop/api/cart.py", "~/code/shop", "shop", "shop/web-dev/main", True),
        ("cart.py", "/srv/shop/api", "shop", "web-dev/main", True),
        ("../api/cart.py", "~/shop/web", "shop", "web-dev/main", True),
        ("~/work/store/api/cart.py", "~/work/store/api", "store", "web-dev/main", True),
        ("c:\\Code\\Shop\\api\\cart.py", "C:\\code\\shop", "shop", "web-dev/main", True),
        ("api\\cart.py", "~\\shop", "shop", "web-dev/main", True),
        ("~/x/shop/.claude/worktrees/fix/api/cart.py", "~/x/shop", "shop", "web-dev/main", True),
        ("~/shop-hotfix/api/cart.py", "~/shop-hotfix", "shop", "web-dev/main", True),
        ("api/cart.py", "~/conductor/workspaces/shop/lisbon", "shop", "shop/web-dev/main", True),
        (f"~/{'deep/' * 30}shop/api/cart.py", f"~/{'deep/' * 30}shop", "shop", "web-dev/main", True),
        ("/srv/shop/api/cart.py", None, None, "web-dev/main", True),
        ("~/blog/api/cart.py", "~/blog", "blog", "blog/web-dev/main", False),
        ("~/blog/api/cart.py", "~/code/shop", "shop", "web-dev/main", False),
        ("~/code/shop/web/api/cart.py", "~/code/shop/web", "shop", "web-dev/main", False),
        ("~/code/shop/api/old_cart.py", "~/code/shop", "shop", "web-dev/main", False),
    ],
)
def test_whose_file_it_was(repo, blame, path, cwd, project, folder, ours):
    for name in ("api", "web"):
        (repo / name).mkdir()
    (repo / "api/cart.py").write_bytes(CART.replace("\n", "\r\n").encode())
    saved(repo, path, cwd, project=project, folder=folder)
    assert len(blame("api/cart.py", "--archive", "team")) == 2 * ours


def test_a_clone_with_another_name_is_known_by_its_commits_or_named(repo, run, blame):
    (repo / "cart.py").write_text(CART)
    saved(repo, "cart.py", "~/store", project="store", folder="store/web-dev/main")
    assert "other projects: store" in run("blame", "cart.py", "--archive", "team").err
    assert len(blame("cart.py", "--archive", "team", "--project", "store")) == 2
    commits = [git(repo, "rev-parse", "--short", "HEAD")]
    saved(repo, "cart.py", "~/store", project="store", folder="store/web-dev/main", commits=commits)
    assert len(blame("cart.py", "--archive", "team")) == 2


@pytest.mark.parametrize("call", [{"added": None}, {"abandoned": True}])
def test_failed_and_rewound_edits_wrote_nothing(repo, blame, call):
    (repo / "cart.py").write_text(CART)
    saved(repo, "cart.py", "~/shop", **call)
    assert blame("cart.py", "--archive", "team") == []


def test_a_write_does_not_claim_what_the_agent_had_just_read(home, repo, blame):
    (repo / "cart.py").write_text(CART + TAX)
    path = str(repo / "cart.py")
    shown = "".join(f"{number}\t{line}\n" for number, line in enumerate(CART.splitlines(), 1))
    transcript = Transcript(home, repo).prompt("Add tax.").tool("Read", {"file_path": path}, shown)
    transcript.tool("Write", {"file_path": path, "content": CART + TAX}, "The file has been updated.")
    assert [row["line"] for row in blame("cart.py")] == [3, 4]


@pytest.mark.parametrize("doubt", ["unread", "part", "earlier turn"])
def test_a_write_claims_nothing_without_a_record_of_the_whole_file(home, repo, blame, doubt):
    (repo / "cart.py").write_text(CART + TAX)
    path, transcript = str(repo / "cart.py"), Transcript(home, repo).prompt("Look at the cart.")
    if doubt != "unread":
        transcript.tool("Read", {"file_path": path} | ({"limit": 2} if doubt == "part" else {}), CART)
    if doubt == "earlier turn":
        transcript.prompt("I added tax. Tidy it.")
    transcript.tool("Write", {"file_path": path, "content": CART + TAX}, "The file has been updated.")
    assert blame("cart.py") == []


def test_the_text_for_a_person_is_safe_and_has_a_whole_link(home, repo, run):
    (repo / "cart.py").write_text(CART + "# By a person.\n")
    (repo / "mkdocs.yml").write_text("site_name: Shop\nsite_url: https://example.com/shop\nplugins: [cca]\n")
    creates(Transcript(home, repo).prompt("Add a \x1b[2Jcart."), repo / "cart.py", CART)
    out, err = run("blame", "cart.py")
    assert "prompt  Add a cart.\n  link    https://example.com/shop/sessions/s/" in out
    assert "      1 │ def total(items):\n" in out
    assert "Traced 2 of 3 lines" in err


@pytest.mark.parametrize(
    ("target", "status", "message"),
    [
        ("gone.py:3", 1, "there is no file gone.py"),
        (".", 1, "is a folder"),
        ("logo.png", 1, "it is binary"),
        ("cart.py:9", 1, "only 2 lines"),
        ("cart.py:0", 2, "count from 1"),
        ("cart.py:2-1", 2, "lower end"),
    ],
)
def test_bad_targets(repo, run, target, status, message):
    (repo / "cart.py").write_text(CART)
    (repo / "logo.png").write_bytes(b"\x89PNG\0")
    assert message in run("blame", target, status=status).err


@pytest.mark.parametrize("source", sorted(folder.name for folder in FIXTURES.iterdir() if (folder / "home").is_dir()))
def test_every_source(source, home, repo, run, blame):
    """Each edit is traced in the text that it left, and the quick reader misses no edit."""
    shutil.copytree(FIXTURES / source / "home", home, dirs_exist_ok=True)
    run("export", home / "all", "--all-projects")
    archive, traced = Archive(home / "all"), 0
    for summary in archive.summaries():
        session = archive.load(summary.path)
        for thread in session.threads:
            for event in (event for event in thread.events if event.edits):
                edit = event.edits[0]
                assert event.edits in [call.edits for call in calls_editing(render(thread), [edit.path[-6:]]).events]
                path = Checkout(session).path(edit.path, thread.cwd)
                lines = [row[1:] for row in edit.text.split("\n") if row[:1] in " +"]
                text = "\n".join(lines) if edit.op == "update" else edit.text
                if path and event.added and not event.abandoned and edit.op != "delete":
                    (repo / path).parent.mkdir(parents=True, exist_ok=True)
                    (repo / path).write_text(text, "utf-8")
                    alone = Archive(home / "one" / summary.source / event.key)
                    alone.save(session, "dev/main/one.md")
                    keys = [row["key"] for row in blame(path, "--archive", alone.root)]
                    assert (event.key in keys) == (edit.op != "write")  # no fixture records what a write replaced
                    traced += 1
    assert bool(traced) == any(summary.totals.added for summary in archive.summaries())


def test_a_second_write_in_a_turn_claims_only_what_it_added(home, repo, blame):
    path, rate = str(repo / "cart.py"), "DEFAULT_RATE = rates.lookup(country)\n"
    (repo / "cart.py").write_text(rate + CART + TAX)
    transcript = creates(Transcript(home, repo).prompt("Add a cart."), path, CART).reply("Now the rate.")
    transcript.tool("Edit", {"file_path": path, "old_string": CART, "new_string": rate + CART}, "Done")
    transcript.reply("Now tax.").tool("Write", {"file_path": path, "content": rate + CART + TAX}, "Updated.")
    keys = [row["key"] for row in blame("cart.py")]
    assert [keys.index(key) for key in keys] == [0, 1, 1, 3, 3]


def test_a_nested_subagents_line_gets_the_prompt_that_began_its_parent(home, repo, blame):
    (repo / "cart.py").write_text(CART)
    transcript = Transcript(home, repo).turn("Look around.").prompt("Add a cart.")
    helper = transcript.spawn("a1")
    helper.clock += timedelta(hours=1)
    creates(helper.spawn("a2", task="Write the total."), repo / "cart.py", CART)
    transcript.prompt("Meanwhile, the docs.")
    assert {(row["prompt"], row["task"]) for row in blame("cart.py")} == {("Add a cart.", "Write the total.")}


def test_a_damaged_subagents_file_costs_only_its_own_edits(home, repo, run, blame):
    (repo / "cart.py").write_text(CART + TAX)
    transcript = creates(Transcript(home, repo).prompt("Add a cart."), repo / "cart.py", CART)
    edit = {"file_path": f"{repo}/cart.py", "old_string": CART, "new_string": CART + TAX}
    transcript.spawn("a1").tool("Edit", edit, "Done")
    run("export")
    (file,) = repo.glob("sessions/**/agent-*.md")
    file.write_bytes(file.read_bytes().replace(b"cca: 2", b"cca: ["))
    assert [row["line"] for row in blame("cart.py", "--archive", "sessions")] == [1, 2]

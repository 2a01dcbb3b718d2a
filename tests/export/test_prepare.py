"""Which results are stored whole."""

import pytest

from cca_site.analysis.threads import tools
from cca_site.export.prepare import trim
from cca_site.model import Event, Session
from cca_site.sources.registry import AGENTS
from cca_site.support import catalog

LONG = "".join(f"line {number}\n" for number in range(500))


def is_cut(cwd, tool, path, source="claude", status=None, **facts):
    call = Event("call", "c", tool=tool, fields={tools.target_field(source, tool) or "path": str(path)})
    result = Event("result", "r", LONG, tool=tool, call="c", status=status)
    trim(Session(source=source, id="s", cwd=str(cwd), events=[call, result], **facts), images=False)
    assert result.chars == (None if result.text == LONG else len(LONG))
    return result.text != LONG


@pytest.fixture
def shop(tmp_path):
    """A repository with a worktree beside it."""
    for folder in ("shop/.git/worktrees/fix", "shop/src", "fix"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "shop/.git/HEAD").write_text("ref: refs/heads/main\n")
    (tmp_path / "shop/.git/worktrees/fix/gitdir").write_text(f"{tmp_path}/fix/.git\n")
    return tmp_path / "shop"


def test_reads_in_the_repository_and_its_worktrees_are_cut(shop):
    assert is_cut(shop / "src", "Read", shop / "untracked.txt")
    assert is_cut(shop / "src", "Read", "../README.md")
    assert is_cut(shop, "Read", shop.parent / "fix/cart.py")
    assert is_cut(shop / ".worktrees/removed", "Read", shop / "cart.py")
    assert is_cut("C:\\work\\shop", "Read", "C:\\work\\shop\\cart.py", branch="main")


def test_a_read_through_a_link_counts_where_the_file_really_is(shop):
    (shop.parent / "logs").mkdir()
    (shop / "logs").symlink_to(shop.parent / "logs")
    (shop / "orders.log").symlink_to(shop.parent / "logs/orders.log")
    (shop.parent / "cart.py").symlink_to(shop / "src/cart.py")
    assert is_cut(shop, "Read", shop.parent / "cart.py")
    for path in ("orders.log", "logs/orders.log", "logs/../notes.txt"):
        assert not is_cut(shop, "Read", path)


def test_all_else_stays_whole(shop):
    assert not is_cut(shop, "Read", shop / "cart.py", full=True)
    assert not is_cut(shop, "Read", shop / "cart.py", status="error")
    assert not is_cut(shop, "Read", shop / "../orders.log")
    assert not is_cut(shop, "Read", f"{shop}-old/cart.py")
    assert not is_cut(shop.parent, "Read", shop.parent / "orders.log")
    assert not is_cut(shop, "list", shop / "src", source="opencode")
    for tool in ("Bash", "Grep", "Task", "ReadMcpResourceTool", "mcp__files__read"):
        assert not is_cut(shop, tool, "cart.py")


@pytest.mark.parametrize("source", [name for name in AGENTS if (catalog.folder() / f"tools/{name}.json").exists()])
def test_an_agent_that_reads_files_has_a_tool_whose_result_is_cut(shop, source):
    readers = [name for name, tool in catalog.load(f"tools/{source}.json").items() if tool["kind"] == "read"]
    if not readers:
        pytest.skip("it reads files only through its shell")
    assert any(is_cut(shop, tool, shop / "cart.py", source) for tool in readers)

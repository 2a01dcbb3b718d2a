"""The reviews of all changes, and which are made again."""

import pytest

from cca_site import workspace
from cca_site.analysis.pricing import Prices
from cca_site.library import Library
from cca_site.review import History, diff, report
from tests.review.team import CART, TAX


@pytest.fixture
def history(shop):
    def current():
        shop.run("export")
        here = workspace.find()
        return History.of_workspace(here, Library.of_archive(here.archive), Prices({}))

    return current


@pytest.fixture
def writers(shop):
    """Of a squashed pull request and of an open branch, beside a commit that no session made."""
    merged = shop.session("Add a cart.").creates("cart.py", CART)
    shop.commit("Add a cart (#3)")
    shop.put("notes.txt", "By hand.\n")
    shop.commit("Notes")
    unmerged = shop.session("Add tax.").creates("tax.py", TAX)
    shop.commit(branch="tax")
    return merged, unmerged


def heads_diffed(monkeypatch):
    """A list that gains the head of each diff that is read from now on."""
    heads, one, many = [], diff.read, diff.read_many
    monkeypatch.setattr(
        diff, "read", lambda root, base, head, *rest: heads.append(head) or one(root, base, head, *rest)
    )
    monkeypatch.setattr(
        diff, "read_many", lambda root, pairs, *rest: heads.extend(b for _, b in pairs) or many(root, pairs, *rest)
    )
    return heads


@pytest.mark.parametrize("method", ["", "spawn"])
def test_open_and_landed_changes_with_sessions_are_outlined(history, writers, monkeypatch, method):
    monkeypatch.setenv("CCA_START_METHOD", method)
    now = history()
    found = [(item.change.name, item.asked, [id for _, id in item.shares], item.traced) for item in now.outlines]
    assert found == [("tax", "Add tax.", [writers[1].id], 4), ("#3", "Add a cart.", [writers[0].id], 4)]
    assert [line.text for line in now.review(now.outlines[1]).blamed()] == CART.splitlines()


def test_only_a_change_whose_sessions_changed_is_reviewed_again(history, writers, monkeypatch):
    before = history().outlines
    reviewed, make = [], report.make
    monkeypatch.setattr(report, "make", lambda change, *rest: reviewed.append(change.name) or make(change, *rest))
    assert (history().outlines, reviewed) == (before, [])
    writers[1].tests()
    now = history()
    assert [now.review(item).verdict.state for item in now.outlines] == ["passed", "not run"]
    assert reviewed == ["tax"]


def test_git_is_not_asked_again_about_a_change_that_a_changed_session_is_no_part_of(history, writers, monkeypatch):
    before = history().outlines
    read = heads_diffed(monkeypatch)
    writers[0].tests()  # it began before the open branch's session
    assert history().outlines[0] == before[0]
    assert read == [before[1].change.head]


def test_a_session_that_arrives_later_joins_the_change_that_it_wrote(shop, history):
    first = shop.session("Add a cart.").creates("cart.py", CART)
    late = shop.session("Add tax.")
    shop.put("tax.py", TAX)
    shop.commit(branch="both")
    assert [id for _, id in history().outlines[0].shares] == [first.id]
    late.creates("tax.py", TAX)
    assert [id for _, id in history().outlines[0].shares] == [first.id, late.id]


def test_commits_that_no_session_made_are_ruled_out_without_a_diff_each(shop, history, monkeypatch):
    shop.session("Add a cart.").creates("cart.py", CART)
    shop.commit("Add a cart")
    for number in range(3):
        shop.put("cart.py", f"{CART}LIMIT_BY_HAND = {number}\n")
        shop.commit("By hand")
    shop.put("notes.txt", "By hand.\n")
    made = shop.commit("Notes", branch="notes")
    shop.session("Commit it.").tool("Bash", {"command": "git commit -am Notes"}, f"[notes {made[:7]}] Notes")
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--no-ff", "-qm", "Bring in the notes", "notes")
    read = heads_diffed(monkeypatch)
    assert [item.change.title for item in history().outlines] == ["Bring in the notes", "Add a cart"]
    subjects = [shop.git("log", "-1", "--format=%s", head) for head in read]
    assert "Add a cart" in subjects
    assert "By hand" not in subjects


def test_a_file_that_the_clone_lacks_costs_no_other_change_its_review(shop, history, writers):
    blob = shop.git("rev-parse", "HEAD:tax.py")
    (shop.repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert {item.change.name: item.traced for item in history().outlines}["#3"] == 4

"""What a review says: what was asked, whether tests passed, and where to look first."""

import msgspec
import pytest

from cca_site import workspace
from cca_site.analysis.pricing import Prices
from cca_site.library import Library
from cca_site.model import Edit, Event, Session
from cca_site.review import Changes, Reviewer, recorded, writes
from tests.review.team import CART, TAX

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
TESTS = """\
def test_empty_cart():
    assert total([]) == 0


def test_coupon():
    cart = [Item(10)]
    assert total(cart, HALF) == 5
    assert total(cart, FREE) == 0
"""


def test_a_yes_is_shown_with_the_proposal_that_it_approved(shop):
    writer = shop.session("Totals are wrong.").reply("Shall I round in the customer's favour?").prompt("yes please")
    writer.creates("cart.py", CART)
    review = shop.review()
    proposal = "Shall I round in the customer's favour?"
    assert {(row["prompt"], row["proposal"]) for row in review["lines"]} == {("yes please", proposal)}
    assert [(item["kind"], item["lines"]) for item in review["asked"]] == [("request", 0), ("approval", 4)]
    assert f"to: {proposal}" in shop.run("review").out


def test_plans_and_corrections_are_part_of_what_was_asked(shop):
    writer = shop.session("Plan a cart.").tool("ExitPlanMode", {"plan": "# Cart\nSum the items."}, "Approved")
    writer.creates("cart.py", CART)
    edit = {"file_path": str(shop.repo / "cart.py"), "old_string": "0", "new_string": "0.0"}
    writer.tool("Edit", edit, REJECTED + "Money is never a float.", error=True).reply("Understood.")
    writer.prompt("Commit it.").reply("Done.")
    asked = [(item["kind"], item["text"]) for item in shop.review()["asked"]]
    plan, correction = ("plan", "# Cart\nSum the items."), ("correction", "Money is never a float.")
    assert asked == [("request", "Plan a cart."), plan, correction]
    rejected = shop.concerns()["rejected"]
    assert (rejected["path"], rejected["evidence"]["text"]) == ("cart.py", "Money is never a float.")


def test_the_verdict_follows_tests_and_edits(shop):
    shop.put("tax.py", TAX)
    assert shop.review()["tests"]["state"] == "unknown"
    writer = shop.session("Add a cart.").creates("cart.py", CART)
    assert shop.review()["tests"]["state"] == "not run"
    writer.tests().creates("README.md", "The cart sums its items.\n").edits("cart.py", "def", "# Sums items.\ndef")
    assert shop.review()["tests"]["state"] == "passed"
    writer.reply("One more thing.").edits("cart.py", "coupon else 0", "coupon else ZERO")
    assert shop.review()["tests"]["state"] == "stale"
    untested = shop.concerns()["untested"]
    assert (untested["path"], untested["line"], untested["evidence"]["text"]) == ("cart.py", 4, "One more thing.")
    writer.tests(passing=False)
    assert shop.review()["tests"]["state"] == "failed"
    assert shop.review()["look_here"][0]["kind"] == "tests-failed"
    writer.tests()
    assert (shop.review()["tests"]["state"], shop.concerns()) == ("passed", {})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (TESTS[: TESTS.index("def test_coupon")], "", {"test-deleted": "test_empty_cart"}),
        ("def test_coupon", "@pytest.mark.skip\ndef test_coupon", {"test-skipped": "@pytest.mark.skip"}),
        ("    assert total(cart, FREE) == 0\n", "", {"test-loosened": "assert total(cart, FREE) == 0"}),
        ("test_empty_cart", "test_no_items", {}),
        ("HALF) == 5", "TENTH) == 9", {}),
    ],
    ids=["deleted", "skipped", "loosened", "renamed", "changed"],
)
def test_weakened_tests_are_found(shop, old, new, expected):
    shop.put("tests/test_cart.py", TESTS)
    shop.commit()
    shop.put("tests/test_cart.py", TESTS.replace(old, new))
    assert {kind: item["code"] for kind, item in shop.concerns().items()} == expected


def test_a_silenced_rule_is_found_unless_it_already_was(shop):
    shop.put("cart.py", "rate = eval(text)  # noqa: S307\n")
    shop.commit()
    shop.put("cart.py", "rate = eval(line)  # noqa: S307\n")
    assert shop.concerns() == {}
    shop.put("tax.py", "rate: int = text  # type: ignore[assignment]\n")
    assert shop.concerns()["lint-silenced"]["path"] == "tax.py"


def test_wrapping_a_line_or_a_small_fix_for_a_linter_needs_no_second_look(shop):
    writer = shop.session("Add a cart.").creates("cart.py", CART).tests()
    last = CART.splitlines()[-1]
    writer.edits("cart.py", last, last.replace("(", "(\n        ").replace(")", ",\n    )"))
    assert shop.review()["tests"]["state"] == "passed"
    writer.tool("Bash", {"command": "mypy ."}, "1 error", error=True).edits(
        "cart.py", "coupon else 0", "coupon else 0.0"
    )
    assert (shop.review()["tests"]["state"], shop.concerns()) == ("stale", {})


def test_a_rejection_counts_only_with_a_reason_that_can_be_understood_alone(shop):
    writer = shop.session("Add a cart.").creates("cart.py", CART)
    edit = {"file_path": str(shop.repo / "cart.py"), "old_string": "0", "new_string": "0.0"}
    writer.tool("Edit", edit, REJECTED + "Hm, try again.", error=True).reply("I will.")
    assert shop.concerns() == {}


def test_tests_that_go_with_their_code_are_no_concern(shop):
    shop.put("cart.py", CART)
    shop.put("tests/test_cart.py", TESTS)
    shop.commit()
    shop.git("rm", "-q", "tests/test_cart.py")
    assert list(shop.concerns()) == ["test-deleted"]
    shop.git("rm", "-q", "cart.py")
    assert shop.concerns() == {}


def test_a_review_agents_objection_stands_until_its_file_is_edited(shop):
    report = "## Critical\n1. **Negative totals** in `cart.py:4`.\n\n## Suggestions\n1. Rename things in cart.py.\n"
    writer = shop.session("Add a cart.").creates("cart.py", CART)
    writer.tool("Agent", {"description": "Check it", "subagent_type": "code-reviewer", "prompt": "Look."}, report)
    (objection,) = shop.review()["look_here"]
    assert (objection["path"], objection["line"]) == ("cart.py", 4)
    assert objection["evidence"]["text"] == "1. Negative totals in `cart.py:4`."
    writer.edits("cart.py", "(subtotal - discount)", "(max(subtotal - discount, 0))")
    assert shop.concerns() == {}


def test_open_tasks_and_code_that_no_session_wrote_are_found(shop):
    todos = [{"content": "Sum", "status": "completed"}, {"content": "Handle refunds", "status": "pending"}]
    shop.session("Add a cart.").tool("TodoWrite", {"todos": todos}, "Noted").creates("cart.py", CART)
    shop.put("rates.py", "".join(f"RATE_{number} = {number}\n" for number in range(12)))
    found = shop.concerns()
    assert found["open-task"]["evidence"]["text"] == "Handle refunds"
    assert (found["untraced"]["path"], found["untraced"]["title"]) == ("rates.py", "12 lines that no session wrote")


def test_without_git_text_a_review_holds_only_what_sessions_hold(shop):
    shop.put("cart.py", "def unpublished_context():\n    unpublished_removed()\n")
    shop.commit()
    shop.session("Add a cart.").runs(f"cat >> cart.py <<'EOF'\n{CART}EOF")
    shop.put("cart.py", f"def unpublished_context():\n    pass\n{CART}unpublished_added()  # noqa\n")
    shop.commit("unpublished message", branch="cart")
    shop.run("export")
    here = workspace.find()
    reviewer = Reviewer.of_workspace(here, Library.of_archive(here.archive))
    review = reviewer.review(Changes(shop.repo).find("cart"), Prices({}))
    assert msgspec.json.encode(review).count(b"unpublished") == 5
    public = msgspec.json.encode(review.without_git_text())
    assert b"unpublished" not in public
    assert b"round_in_customers_favour" in public


def test_a_pass_is_qualified_when_sessions_wrote_little_of_the_change(shop):
    shop.session("Add a cart.").creates("cart.py", CART).tests()
    shop.commit(branch="feat/cart")
    assert "less than half" not in shop.run("review").out
    assert "✅" in shop.run("pr", "--branch", "feat/cart", "--details").out
    shop.put("tax.py", TAX * 2)
    shop.commit()
    comment = shop.run("pr", "--branch", "feat/cart", "--details").out
    assert "less than half" in shop.run("review").out
    assert "less than half" in comment and "✅" not in comment


def test_a_short_follow_up_is_not_taken_for_what_was_asked(shop):
    writer = shop.session("Add a cart that sums its items.").creates("cart.py", CART)
    writer.reply("Done.").prompt("And the tests?").creates("test_cart.py", TESTS * 4)
    shop.commit(branch="feat/cart")
    assert "“Add a cart that sums its items.”" in shop.run("pr", "--branch", "feat/cart", "--details").out


def test_a_missing_git_is_named_as_the_cause(shop, monkeypatch):
    monkeypatch.setenv("PATH", str(shop.home))
    assert "git is not installed" in shop.run("review", status=1).err


def test_tests_whose_result_a_pipe_hid_are_no_pass(shop):
    shop.session("Add a cart.").creates("cart.py", CART).tool("Bash", {"command": "pytest | head -1"}, "collecting")
    assert shop.review()["tests"]["state"] == "unclear"


def test_the_comment_quotes_a_concern_that_has_no_place(shop, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):  # a much later commit may have done the task
        monkeypatch.setenv(name, "2026-03-01T12:51:00Z")
    todos = [{"content": "Handle refunds", "status": "pending"}]
    shop.session("Add a cart.").tool("TodoWrite", {"todos": todos}, "Noted").creates("cart.py", CART)
    shop.commit(branch="feat/cart")
    assert ": “Handle refunds”\n" in shop.run("pr", "--branch", "feat/cart", "--details").out


def test_without_commits_each_recorded_hunk_and_deletion_is_shown():
    patch, gone = Edit("a.py", "update", "@@ -1 +1 @@\n-a\n+b\n@@ -9 +9,2 @@\n c\n+d"), Edit("b.py", "delete", "x\ny\n")
    call = Event("call", "c1", tool="Edit", edits=[patch, gone], added=2, removed=3)
    made = writes.of_session(Session(source="claude", id="s", cwd="/shop", events=[call]))
    assert [write.deletes for write in made] == [False, True]
    files = recorded.edits(made, {})
    assert [(file.path, len(file.hunks), file.added, file.removed) for file in files] == [
        ("a.py", 2, 2, 1),
        ("b.py", 1, 0, 2),
    ]

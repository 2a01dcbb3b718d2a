"""`cca insights` in a repository: outcomes, instructions files, periods and the cache."""

import json
import shutil
from datetime import timedelta

import pytest

from cca_site.archive.store import Archive
from cca_site.terminal.style import Style
from tests.histories import START
from tests.review.team import CART, TAX
from tests.review.test_page import build, everything_in

REFUND = "def refund(order):\n    return payments.give_back(order.total, order.card)\n"


@pytest.fixture
def commit(shop, monkeypatch):
    """Commits everything, some days after the first session."""

    def on(day, message="Work", branch=None):
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(name, (START + timedelta(days=day)).isoformat())
        shop.put("day.txt", str(day))
        return shop.commit(message, branch)

    on(-1, "Start")
    return on


def insights(shop, *arguments):
    return json.loads(shop.run("insights", "--json", *arguments).out)


def spent(shop, *arguments):
    return json.loads(shop.run("stats", "--json", *arguments).out)["total"]["cost_usd"]


def outcomes(report):
    return {name: ids for name, ids in report["outcome_sessions"].items() if ids}


def test_a_first_run_reads_a_session_that_is_in_no_change_once(shop, commit, monkeypatch):
    shop.session("Explain the cart", "cart").reply("It adds up.")
    shop.run("export")
    loaded, load = [], Archive.load
    monkeypatch.setattr(Archive, "load", lambda archive, path: loaded.append(path) or load(archive, path))
    assert len(outcomes(insights(shop))["no_edits"]) == len(loaded) == 1


def test_outcomes_follow_lines_and_not_branches(shop, commit):
    author = shop.session("Add totals", "cart").creates("cart.py", CART)
    bystander = shop.session("Try taxes", "cart").creates("tax.py", TAX)
    reader = shop.session("Explain the cart", "cart").reply("It adds up.")
    (shop.repo / "tax.py").unlink()
    commit(1, branch="cart")
    shop.git("checkout", "-q", "main")
    shop.git("merge", "--no-ff", "-qm", "Merge pull request #7 from shop/cart", "cart")
    waiting = shop.session("Add refunds", "refunds").creates("refund.py", REFUND)
    commit(2, branch="refunds")
    shop.git("checkout", "-q", "main")
    assert outcomes(insights(shop))["open"] == [waiting.id, bystander.id]  # too recent to tell

    shop.put("cart.py", CART.replace("round_in_customers_favour", "round"))
    commit(30)
    report = insights(shop)
    expected = {"shipped": author, "open": waiting, "abandoned": bystander, "no_edits": reader}
    assert outcomes(report) == {name: [session.id] for name, session in expected.items()}
    assert sum(report["outcomes"].values()) == pytest.approx(spent(shop))
    (pull,) = report["merged"]
    assert (pull["number"], pull["lines"], pull["surviving_lines"]) == (7, 4, 3)
    assert pull["cost_usd"] == shop.review("7")["cost_usd"]


def test_one_session_may_ship_a_turn_and_abandon_the_next(shop, commit):
    session = shop.session("Add totals").creates("cart.py", CART)
    commit(1)
    first_turn = spent(shop)
    session.prompt("Now taxes").creates("tax.py", TAX)
    (shop.repo / "tax.py").unlink()
    commit(30)
    report = insights(shop)
    assert report["outcomes"]["shipped_usd"] == pytest.approx(first_turn)
    assert report["outcomes"]["abandoned_usd"] == pytest.approx(spent(shop) - first_turn)


def test_a_session_that_only_removed_lines_has_shipped(shop, commit):
    shop.put("cart.py", CART + TAX)
    commit(-0.5)
    session = shop.session("Drop the taxes").edits("cart.py", TAX, "")
    commit(1)
    assert outcomes(insights(shop)) == {"shipped": [session.id]}


def test_short_lines_do_not_ship_a_session_whose_long_lines_went_nowhere(shop, commit, tmp_path):
    shop.put("cart.py", CART + TAX)
    commit(-0.5)
    session = shop.session("Drop the taxes").edits("cart.py", TAX, "")
    session.tool("Write", {"file_path": str(tmp_path / "plan.md"), "content": REFUND}, "File created successfully")
    commit(1)
    commit(30)
    assert outcomes(insights(shop)) == {"open": [session.id]}


def test_a_line_that_the_session_took_back_does_not_ship_it(shop, commit):
    line = "    return payments.give_back(order.total, order.card)\n"
    session = shop.session("Add refunds").creates("refund.py", REFUND)
    session.edits("refund.py", line, "    raise NotImplementedError('refunds are made by hand')\n")
    shop.put("refund.py", REFUND)
    commit(1)
    assert outcomes(insights(shop)) == {"open": [session.id]}


def test_the_first_commit_ships_too(shop, commit):
    session = shop.session("Add totals").creates("cart.py", CART)
    shop.git("checkout", "-q", "--orphan", "fresh")
    commit(1)
    shop.git("branch", "-M", "main")
    commit(30)
    report = insights(shop)
    assert (outcomes(report), report["surviving_share"]) == ({"shipped": [session.id]}, 1)


def test_a_shallow_clone_calls_nothing_abandoned(shop, commit, tmp_path, monkeypatch):
    session = shop.session("Add totals").creates("cart.py", CART)
    commit(1)
    commit(30)
    shop.run("export")
    clone = tmp_path / "elsewhere" / shop.repo.name
    shop.git("clone", "-q", "--depth=1", shop.repo.as_uri(), str(clone))
    monkeypatch.chdir(clone)
    assert outcomes(insights(shop, "--archive", shop.repo / "sessions")) == {"open": [session.id]}
    shop.git("-C", str(clone), "fetch", "-q", "--unshallow")
    assert outcomes(insights(shop, "--archive", shop.repo / "sessions")) == {"shipped": [session.id]}


def test_without_git_nothing_is_shipped_or_abandoned(shop, commit, tmp_path, monkeypatch):
    session = shop.session("Add totals").creates("cart.py", CART)
    commit(30)
    shop.run("export")
    monkeypatch.chdir(shutil.copytree(shop.repo / "sessions", tmp_path / "alone/sessions").parent)
    report = insights(shop, "--archive", "sessions")
    assert (report["has_git"], outcomes(report)) == (False, {"open": [session.id]})
    text = shop.run("insights", "--archive", "sessions").out
    assert "Without the git repository" in text
    assert "Shipped" not in text
    assert text.count("not enough yet") == 2


def test_a_period_that_cuts_a_session_costs_what_stats_says(shop):
    session = shop.session("Start").reply("One.")
    for minutes in (3, 3, 24 * 60):
        session.clock += timedelta(minutes=minutes)
        session.turn()
    inside = (START + timedelta(hours=1, minutes=4)).astimezone().strftime("%Y-%m-%dT%H:%M")
    for period in (["--to", inside], ["--from", inside], ["--from", "2026-03-02", "--to", "2026-03-02"]):
        assert 0 < spent(shop, *period) < spent(shop)
        assert sum(insights(shop, *period)["outcomes"].values()) == pytest.approx(spent(shop, *period))


def test_a_month_is_compared_with_the_month_before(shop):
    session = shop.session("Start").reply("One.")
    march = spent(shop)
    session.clock += timedelta(days=40)
    session.turn()
    assert insights(shop, "--from", "2026-04-01", "--to", "2026-04-30")["before"]["cost_usd"] == march


def test_the_text_has_the_period_before_beside_each_outcome(shop):
    session = shop.session("Start")
    session.count = 999  # which makes its request read a million cached tokens
    session.reply("One.")
    march = f"${spent(shop):.2f}"
    session.clock += timedelta(days=40)
    session.count = 1999
    session.turn()
    april = f"${spent(shop, '--from', '2026-04'):.2f}"
    head, *rows = shop.run("insights", "--from", "2026-04", "--to", "2026-04").out.splitlines()
    assert head == f"1 session · {april} (the period before: 1 · {march})"
    assert rows[0].split()[-1] == "Before"
    assert ["Edited", "nothing", april, "100%", "1", march] in map(str.split, rows)


def test_all_lists_each_merged_change_and_what_is_left_of_it(shop, commit):
    shop.session("Add totals").creates("cart.py", CART)
    commit(1, "Total the cart")
    shop.put("cart.py", CART.replace("round_in_customers_favour", "round"))
    commit(2)
    assert "Total the cart" not in shop.run("insights").out
    (row,) = (line for line in shop.run("insights", "--all").out.splitlines() if "Total the cart" in line)
    assert "3 of 4" in row


def guesses(shop):
    session = shop.session("Check the settings")
    session.tool("Read", {"file_path": str(shop.repo / "app.yml")}, "File does not exist.", error=True)
    return session.tool("Read", {"file_path": str(shop.repo / "app.yaml")}, "debug: true")


def test_a_repeat_is_held_against_the_instructions_file_and_seen_to_stop(shop, commit):
    shop.put("CLAUDE.md", "\ufeff# Shop\r\nSettings are in `app.yml`.\r\n")
    commit(-0.5)
    for _ in range(3):
        guesses(shop)
    (repeat,) = insights(shop)["repeats"]
    assert (repeat["instructions"]["state"], repeat["instructions"]["line"]) == ("misleading", 2)
    assert len(repeat["urls"]) == len(repeat["sessions"]) == 3

    shop.put("CLAUDE.md", f"# Shop\n\n{repeat['draft']}\n")
    commit(3.5 / 24)
    found = insights(shop)["repeats"][0]["instructions"]
    assert (found["state"], found["line"], found["stopped"]) == ("covered", 3, None)
    for _ in range(3):
        shop.session("Go on").reply("Done.")
    assert insights(shop)["repeats"][0]["instructions"]["stopped"] is True
    guesses(shop)
    assert insights(shop)["repeats"][0]["instructions"]["stopped"] is False


def test_an_instructions_file_is_found_in_lower_case_or_said_to_be_missing(shop, commit):
    for _ in range(3):
        guesses(shop)
    assert "There is no CLAUDE.md yet." in shop.run("insights").out
    shop.put(".claude/claude.md", "Settings are in `app.yaml`.")
    commit(1)
    assert ".claude/claude.md covers it, on line 1." in shop.run("insights").out


def test_a_public_site_holds_neither_the_instructions_nor_a_commits_title(shop, commit):
    shop.put("CLAUDE.md", "The quokka's settings are in `app.yml`.")
    for _ in range(3):
        guesses(shop)
    shop.session("Add totals").creates("cart.py", CART)
    commit(1, "Feed the platypus")
    shop.run("export")
    shown = everything_in(build(shop))
    assert "CLAUDE.md names the very thing that fails" in shown
    assert '"surviving":4' in shown
    assert [word for word in ("quokka", "platypus") if word in shown] == []


def test_an_everyday_word_in_the_instructions_is_not_a_missing_skill(shop, commit):
    for _ in range(3):
        shop.session("Commit").tool("Skill", {"skill": "commit"}, "Unknown skill: commit", error=True)
    for text, state in (("Run git commit when done.", "missing"), ("Finish with /commit.", "misleading")):
        shop.put("CLAUDE.md", text)
        commit(1)
        assert insights(shop)["repeats"][0]["instructions"]["state"] == state


def test_halving_the_instructions_uses_their_size_at_the_time(shop, commit):
    shop.put("CLAUDE.md", "word" * 20_000)
    commit(-0.5)
    for _ in range(5):
        session = shop.session("Go")
        session.count = 49  # which makes its request read 50k cached tokens
        session.reply("Done.")
    shop.put("CLAUDE.md", "word" * 30_000)
    commit(1)
    (saving,) = insights(shop)["savings"]
    assert (saving["key"], saving["usd"]) == ("instructions", pytest.approx(5 * 10_000 * 0.3 / 1e6, rel=0.01))
    shop.put("CLAUDE.md", "word" * 16_000)  # what is gone cannot be saved again
    commit(1.5)
    assert insights(shop)["savings"][0]["usd"] == pytest.approx(saving["usd"] * 16 / 20, rel=0.01)
    shop.put("CLAUDE.md", "Short.")
    commit(2)
    assert insights(shop)["savings"] == []


def test_corrections_are_listed_and_searched(shop):
    shop.session("Add totals").reply("Done.").prompt("No, round \x1b[2Jdown").reply("Done.").prompt("Wait, keep cents")
    assert insights(shop)["corrections"][0]["text"] == "Wait, keep cents"
    text = shop.run("insights", "--corrections", "ROUND").out
    assert "No, round down" in text
    assert "cents" not in text


@pytest.mark.parametrize("width", [None, 30])
def test_the_report_fits_in_40_lines(shop, monkeypatch, width):
    for _ in range(6):
        rules = "\n".join(f"a.go:1:1: it is wrong (rule{number})" for number in range(30))
        guesses(shop).tool("Bash", {"command": "make lint"}, rules, error=True)
    monkeypatch.setattr(Style, "detect", lambda: Style(width=width))
    assert len(shop.run("insights").out.splitlines()) <= 40 < len(shop.run("insights", "--all").out.splitlines())


def test_a_second_run_and_another_period_read_no_session(shop, commit, monkeypatch):
    shop.session("Add totals").creates("cart.py", CART)
    commit(1)
    first = insights(shop)
    monkeypatch.setattr(Archive, "load", None)
    assert insights(shop) == first
    assert insights(shop, "--from", "2026-02-01", "--to", "2026-03-31")["outcomes"] == first["outcomes"]

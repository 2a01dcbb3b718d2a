"""The pages of branches and edited files, and the overview."""

import re
import shutil
import subprocess
from contextlib import closing

import pytest

from cca_site.analysis.lists.periods import Periods
from cca_site.model import urls
from cca_site.site import pipeline
from cca_site.site.building.builder import Build
from cca_site.site.pipeline import site_for
from cca_site.site.views import branch, branches, file, overview
from cca_site.workspace.settings import Settings
from tests import sites
from tests.histories import Transcript
from tests.live.servers import until
from tests.site import sample, team

COUPONS, MAIN = urls.branch_url("shop", "feat/coupons"), urls.branch_url("shop", "main")
CART = urls.file_url("shop", "api/cart.py")


@pytest.fixture
def root(tmp_path):
    sites.save(tmp_path, *team.sessions())
    sites.build(tmp_path)
    return tmp_path


def source(root, path):
    return (root / "site" / path).read_text("utf-8")


def contents(root):
    settings = Settings(section="", models=sites.MODELS)
    with closing(Build(site_for("Shop", settings), settings, root / "sessions", root / "site")) as build:
        build.start()
        build.finish()
    return build.contents


def branch_view(root, url):
    return branch.pages(contents(root))[url].view()


def said(quotes):
    return ["".join(span.text for span in quote.spans) for quote in quotes]


def stamps(root):
    return {
        f"{file.parent.name}/{file.name}": file.stat().st_mtime_ns
        for file in root.glob("site/[bf]/*")
        if file.stem != "index"
    }


def test_a_branch_says_what_was_asked_and_changed_whether_it_passed_and_its_cost(root):
    view = branch_view(root, COUPONS)
    assert (view.total.cost.label, view.total.totals.added, view.people) == ("$6.00", 13, ["dev", "web-dev"])
    assert [said(session.prompts) for session in view.sessions] == [["Add coupons."], ["Add the field."]]
    assert (view.changed[0].path, view.changed[0].added, view.changed[0].url) == ("api/cart.py", 13, CART)
    assert [(row.path, row.added) for row in view.carried] == [("notes.md", 5)]
    assert (view.test.command, view.test.passed, view.test.stale) == ("pytest api", True, True)
    assert [link.label for link in view.related] == ["review"]
    assert view.prs == [("PR #42", team.PR.url)]
    assert [commit.web_url for commit in view.commits] == ["https://github.com/example/shop/commit/abc1234"]


def test_a_session_that_switched_branches_is_shared_out_between_them(root):
    view = branch_view(root, MAIN)
    assert (view.total.cost.label, view.total.totals.added) == ("$1.00", 5)
    assert (view.test.command, view.test.passed, view.test.stale) == ("pytest -q", False, False)
    assert (view.sessions[0].other_branches, view.sessions[0].whole_cost.label) == (
        [("feat/coupons", COUPONS)],
        "$3.00",
    )
    assert [row.path for row in view.changed] == ["notes.md"]
    assert view.commits == view.prs == view.carried == []


def test_a_branchs_findings_explain_its_own_requests(tmp_path):
    story = team.Story("a", "2026-03-01", branch="main").ask("Go.").spend(1).switch("feat/coupons").spend(1).spend(1)
    sites.save(tmp_path, story.session)
    explained = [sum(finding.usd for finding in branch_view(tmp_path, url).findings) for url in (MAIN, COUPONS)]
    assert explained == pytest.approx([1, 2], abs=0.01)


def test_a_quote_keeps_code_and_bold(tmp_path):
    sites.save(tmp_path, team.Story("a", "2026-03-01").ask("Run `ls` **now**, 2 ** 3").session)
    assert branch_view(tmp_path, COUPONS).sessions[0].prompts[0].spans == [
        ("Run ", "plain"),
        ("ls", "code"),
        (" ", "plain"),
        ("now", "bold"),
        (", 2 ** 3", "plain"),
    ]


def test_a_file_lists_its_sessions_from_every_checkout(root):
    pages = file.pages(contents(root))
    edits = pages[CART].view().edits
    assert [(edit.title, edit.user, edit.added) for edit in edits] == [("field", "web-dev", 3), ("coupons", "dev", 10)]
    assert edits[0].url == urls.message_url("claude", "field", None, "k2")
    assert pages.keys() == {CART, urls.file_url("shop", "notes.md")}  # plan.md is outside the repository


def test_the_overview_adds_up_in_every_way(root):
    view = overview.view(contents(root))
    groups = {
        grouping.by: [(row.label, row.total.sessions, row.total.cost.label) for row in grouping.rows]
        for grouping in view.groupings
    }
    assert (view.total.cost.label, view.without_full_cost) == ("$7.00", 1)
    assert groups["person"] == [("web-dev", 1, "$4.00"), ("dev", 1, "$3.00"), ("reviewer", 1, "n/a")]
    assert groups["branch"] == [("feat/coupons", 2, "$6.00"), ("main", 1, "$1.00"), ("No branch", 1, "n/a")]
    assert [(column.label, column.sessions, column.cost.usd) for column in view.trend.columns] == [
        ("2026-03-01", 1, 3),
        ("2026-03-02", 0, None),
        ("2026-03-03", 1, 4),
        ("2026-03-04", 1, None),
    ]
    assert (view.edited.rows[0].path, view.edited.rows[0].sessions, view.edited.rows[0].added) == ("api/cart.py", 2, 13)
    assert view.tools == [overview.ToolRow("Bash", "Claude Code", 1, 4)]


def test_unknown_figures_are_not_zero(tmp_path):
    sites.save(tmp_path, sites.session("bare", dollars=None, unrecorded=["usage", "tools"]))
    site = contents(tmp_path)
    for total in (branch_view(tmp_path, MAIN).total, branches.view(site).rows[0].total, overview.view(site).total):
        assert (total.cost.usd, total.totals.added) == (None, None)
    assert "$0" not in "".join(source(tmp_path, path) for path in (MAIN, "overview.html", "b/index.html"))


def test_every_link_leads_to_a_page(root):
    site = root / "site"
    for page in [*site.glob("[bf]/*"), site / "overview.html"]:
        for link in sample.Parsed(page.read_text("utf-8")).values("href"):
            assert link.startswith("https://") or (page.parent / re.split("[?#]", link)[0]).is_file(), (page, link)
    assert COUPONS in source(root, "index.html")
    assert COUPONS in source(root, urls.session_url("claude", "coupons"))


def test_only_pages_whose_sessions_changed_are_written_again(root):
    before, clock = stamps(root), root / "clock"
    until(lambda: clock.touch() or clock.stat().st_mtime_ns > max(before.values()))  # file times move in steps
    sites.build(root)
    assert stamps(root) == before
    sites.save(root, team.Story("field", "2026-03-03").ask("Something else.").edit("api/tax.py").session)
    (root / "site" / MAIN).write_text("damaged")
    sites.build(root)
    assert [path for path, time in stamps(root).items() if before.get(path) == time] == [
        urls.file_url("shop", "notes.md")
    ]
    (root / "sessions/coupons.md").unlink()
    sites.build(root)
    assert not {MAIN, CART} & stamps(root).keys()
    kept = {path: source(root, path) for path in stamps(root)}
    shutil.rmtree(root / "site")
    sites.build(root)
    assert {path: source(root, path) for path in stamps(root)} == kept


def test_a_server_can_ask_for_one_page(root):
    site = contents(root)
    for path in (COUPONS, CART, "overview.html", "f/index.html"):
        assert pipeline.render_at(path, site)[0].content.decode() == source(root, path)
    assert pipeline.render_at("b/000000000000.html", site) == []


def test_a_long_branch_shows_its_newest_sessions_and_counts_them_all(tmp_path):
    sites.save(tmp_path, *(sites.session(f"task-{n}", f"{2000 + n}-01-01") for n in range(52)))
    view = branch_view(tmp_path, MAIN)
    assert (view.total.cost.label, view.total.sessions) == ("$52.00", 52)
    assert [session.link.label for session in view.sessions] == [f"task-{n}" for n in range(2, 52)]


@pytest.mark.parametrize(
    ("last", "unit", "first", "count"),
    [
        ("2026-03-04", "day", "2026-03-04", 1),
        ("2026-09-01", "week", "2026-03-02", 27),
        ("2029-01-01", "month", "2026-03", 35),
        ("9999-12-31", "year", "9908", 92),
    ],
)
def test_time_is_cut_into_few_enough_periods(last, unit, first, count):
    periods = Periods(["2026-03-04", last, None, "soon"], 92)
    assert (periods.unit.name, periods.labels[0], len(periods.labels)) == (unit, first, count)
    assert [periods.place(day) for day in ("2026-03-04", last, None, "soon")] == [0, count - 1, None, None]


@pytest.mark.parametrize(("top", "folder"), [("shop", "shop"), ("hotfix", "src/api")])
def test_a_session_started_in_a_subfolder_names_files_from_the_top(cca, home, repo, top, folder):
    if top != repo.name:
        subprocess.run(["git", "-C", repo, "worktree", "add", "-q", home / top], check=True)
    cwd = home / top / folder
    cwd.mkdir(parents=True)
    edit = {"file_path": f"{cwd}/cart.py", "old_string": "a", "new_string": "b"}
    transcript = Transcript(home, cwd).prompt("Fix the cart.").tool("Edit", edit, "Updated.")
    cca("export", cwd=repo)
    shutil.rmtree(cwd)
    transcript.reply("Done.")
    cca("export", cwd=repo)
    cca("build", cwd=repo)
    assert (repo / "site" / urls.file_url("shop", f"{folder}/cart.py")).is_file()


def test_a_commit_that_a_later_session_amended_is_listed_once(tmp_path):
    first = team.Story("first", "2026-03-01", branch="main").ask("Round.")
    first.run("git commit", commit="aaaaaaa", subject="Round").run("git commit", commit="bbbbbbb", subject="Tidy")
    second = team.Story("second", "2026-03-02", branch="main").ask("Amend.")
    second.run("git commit --amend --no-edit", commit="ccccccc", subject="Tidy")
    sites.save(tmp_path, first.session, second.session)
    assert [row.hash for row in branch_view(tmp_path, MAIN).commits] == ["ccccccc", "aaaaaaa"]

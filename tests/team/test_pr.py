import html
import re
import time
from types import SimpleNamespace

import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.analysis.pricing import Prices
from cca_site.model import Usage, totals, urls
from cca_site.review import Change, Code, Reviewer, Sessions
from cca_site.support.text import printable
from cca_site.team import github, remotes
from cca_site.team.comments import comment
from cca_site.team.comments.posts import MARKER
from tests import sites
from tests.review.team import CART, TAX
from tests.team.hosts import BRANCH, git, session_id

SITE = "https://acme.example/shop/"
COMMIT = "1a2b3c4d" * 5


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)


def linked(text):
    return [n for n in range(1, 10) if f"({SITE}{urls.session_url('claude', session_id(n))})" in text]


def test_sessions_join_by_link_commit_and_branch(dev, api):
    dev.session(1, "feat")
    dev.session(2).tool("Bash", {"command": "git commit -m Fix"}, f"[main {COMMIT[:7]}] Fix\n 1 file changed")
    dev.session(3).tool("Bash", {"command": "gh pr create"}, "https://github.com/acme/shop/pull/7")
    dev.session(4).tool("Bash", {"command": "gh pr create"}, "https://github.com/acme/other/pull/7")
    dev.session(5)
    dev.cca("push", "--all")
    dev.session(6, "feat")  # not pushed, so it has no page
    api.pull(7, "feat", ["f" * 40, "e" * 40, COMMIT])
    api.pull(8, "main", fork=True)
    assert linked(dev.cca("pr", "7").out) == [1, 2, 3]
    assert linked(dev.cca("pr", "8").out) == []
    text = dev.cca("pr", "--branch", "feat").out
    assert linked(text) == [1] and f"({SITE}{urls.branch_url('shop', 'feat')})" in text


def test_a_reused_branch_name_leaves_out_merged_work(dev, api):
    dev.session(1, "fix")
    later = dev.session(2, "fix")
    later.clock = later.clock.replace(month=4)
    later.turn()
    dev.cca("push", "--all")
    api.pull(3, "fix", merged="2026-03-15T00:00:00Z")
    api.pull(9, "fix")
    assert linked(dev.cca("pr", "9").out) == [2]


def test_a_branch_gets_the_sessions_that_wrote_it_on_main(dev):
    dev.writes(dev.session(1, prompt="Add coupons to the cart."), "cart.py", CART)
    dev.session(2, prompt="Plan the summer party.")
    dev.commit(branch="feat")
    dev.cca("push", "--all")
    text = dev.cca("pr").out
    assert linked(text) == [1] and "wrote most of its lines" in text and "100% of 4 added lines" in text
    assert linked(dev.cca("pr", "--branch", "main").out) == [1, 2]


def test_the_comment_says_what_was_asked_the_verdict_and_three_places(dev, api):
    session = dev.session(1, prompt="Add coupons, and ask @mia about #12.")  # its tests pass, and then it edits
    for name in "abcde":
        dev.writes(session, f"{name}.py", CART.replace("total", f"total_{name}"))
    api.pull(7, "feat", [dev.commit(branch="feat")])
    dev.cca("push")
    dev.cca("pr", "7", "--comment")
    (body,) = api.bodies(7)
    page = SITE + urls.pull_url("shop", 7)
    assert len(body.splitlines()) == 15 and f"[Open the review]({page})" in body
    assert "Add coupons" in body and "@" not in body and "#12" not in body
    assert "20 lines of code changed after tests passed" in body
    places = re.findall(r"^\d\. \[<code>(.*?)</code>\]\((.*?)\)", body, re.MULTILINE)
    assert places == [(f"{name}.py:1", f"{page}#{urls.line_anchor(f'{name}.py', 1)}") for name in "abc"]


def test_a_stacked_pull_request_is_compared_with_its_own_base(dev, api):
    dev.writes(dev.session(1), "cart.py", CART)
    dev.commit(branch="first")
    dev.writes(dev.session(2), "tax.py", TAX)
    api.pull(2, "second", [dev.commit(branch="second")])
    api.pulls[0]["base"]["ref"] = "first"
    dev.cca("push", "--all")
    assert linked(dev.cca("pr", "2").out) == [2]


def test_only_pull_requests_that_changed_cost_requests(dev, api):
    api.page_size = 100
    for number in range(1, 7):
        dev.git("checkout", "-q", "main")
        dev.session(number, f"b{number}")
        (dev.repo / "notes.txt").write_text(str(number))
        api.pull(number, f"b{number}", [dev.commit(branch=f"b{number}")])
    dev.cca("push", "--all")
    assert dev.cca("pr", "--comment", "--all").out.count("created") == 6

    def requests():
        api.requests.clear()
        dev.cca("pr", "--comment", "--all")
        return [
            f"{method} {target.split('?')[0].removeprefix('/repos/acme/shop/')}" for method, target, _ in api.requests
        ]

    lists = ["GET pulls", "GET issues/comments"]
    assert requests() == lists
    dev.session(9, "b4")
    dev.cca("push", "--all")
    assert requests() == [*lists, "GET issues/4/comments", f"PATCH issues/comments/{api.comments[4][0]['id']}"]
    assert requests() == lists and "since=" in api.requests[1][1]


@pytest.mark.parametrize("how", ["forget", "edit", "pattern", "private archive"])
def test_a_removal_rewrites_the_comment_on_a_closed_pull_request(world, dev, api, how):
    dev.session(1, "feat", "Count the quokkas for us")
    dev.session(2, "other", "Feed the wombats for us")
    dev.cca("push", "--all")
    for merged in (None, "2026-03-15T00:00:00Z"):
        api.pull(1, "feat", merged=merged), api.pull(2, "other", merged=merged)
        dev.cca("pr", "--comment", "--all")
    assert "quokkas" in api.bodies(1)[0]
    if how == "forget":
        dev.cca("forget", "00000001")
    elif how == "edit":
        dev.edit(1, "quokkas", "animals")
    elif how == "pattern":
        dev.add_pattern("animal", "quokkas")  # in force before any push has corrected the branch
    else:
        git(world.root, "clone", "-q", "--bare", world.origin, "archive.git")
        dev.set(remote=str(world.root / "archive.git"))
    if how in ("forget", "edit"):
        dev.cca("push")
    said = dev.cca("pr", "--comment", "--all").out
    assert len(api.bodies(1)) == 1 and "quokka" not in api.bodies(1)[0]
    assert ("#2" in said) == (how in ("pattern", "private archive"))
    assert "up to date" in dev.cca("pr", "--comment", "--all").out


def test_a_comment_of_the_first_release_is_taken_over(dev, api):
    api.pull(1, "feat", merged="2026-03-15T00:00:00Z")
    api.comment(1, f"{MARKER}\n### Agent sessions\n\n| Count the quokkas | dev |")
    dev.cca("pr", "--comment", "--all")
    assert len(api.bodies(1)) == 1 and "No sessions are shared" in api.bodies(1)[0]


def test_one_comment_follows_the_archive(world, dev, api):
    for number in (1, 2, 3):
        api.pull(number, f"b{number}")
    for body in ("Nice.", "Ship it.", MARKER + " planted"):
        api.comment(3, body, "stranger")
    dev.session(1, "b3")
    dev.cca("push", "--all")
    first = git(world.origin, "rev-parse", BRANCH)
    assert dev.cca("pr", "--comment", "--all").out == "#3: comment created\n"
    assert "no sessions, so no comment" in dev.cca("pr", "--comment", "2").out
    assert "unchanged" in dev.cca("pr", "--comment", "--branch", "b3").out

    dev.session(2, "b3")
    dev.cca("push", "--all")
    assert "unchanged" in dev.cca("pr", "--comment", "3", "--at", first).out  # the second is not deployed yet
    assert "updated" in dev.cca("pr", "--comment", "3").out
    assert [linked(body) for body in api.bodies(3)] == [[], [], [], [1, 2]]

    for id in ("00000001", "00000002"):
        dev.cca("forget", id)
    dev.cca("push")
    dev.cca("pr", "--comment", "--all")
    assert "No sessions are shared" in api.bodies(3)[3] and api.bodies(1) == []


@pytest.mark.parametrize(
    ("site", "archive", "details"),
    [
        ("encrypted", "same", True),
        ("public", "private", False),
        ("encrypted", "public", True),
        ("encrypted", "unknown", False),
        ("public", "of a private fork", False),
    ],
)
def test_details_are_for_those_who_can_read_the_archive(world, dev, api, monkeypatch, site, archive, details):
    dev.set(site=site)
    if archive == "of a private fork":
        monkeypatch.setattr(remotes, "origin", lambda _: ("github.com", "dev/shop"))
    elif archive != "same":
        git(world.root, "init", "-q", "--bare", "archive.git")
        dev.set(remote=str(world.root / "archive.git"), public_remote=archive != "private")
        monkeypatch.setattr(remotes, "_is_public", lambda _: (True if archive == "public" else None, ""))
    dev.session(1, "zebra-branch", "Count the quokkas")
    dev.cca("push", "--all")
    api.pull(1, "zebra-branch")
    dev.cca("pr", "--comment", "1")
    for text in (api.bodies(1)[0], dev.cca("pr", "1").out):
        assert linked(text) == [1] and bool(re.search(r"quokka|zebra|dev|\$|Claude|Tests", text)) == details
    assert "quokkas" in dev.cca("pr", "1", "--details").out
    dev.cca("pr", "1", "--attachment", dev.home / "review.html")
    assert (dev.home / "review.html").exists() == details


def test_rate_limits_are_waited_out_or_named(dev, api, monkeypatch):
    waits = []  # its own: `subprocess` sleeps too
    monkeypatch.setattr(github, "time", SimpleNamespace(sleep=waits.append, time=lambda: 1000))
    dev.session(1, "feat")
    dev.cca("push", "--all")
    api.pull(1, "feat")
    soon, late = ({"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(1000 + s)} for s in (100, 2990))
    api.faults = [(429, {"Retry-After": "7"}, {}), (403, soon, {}), (403, {}, {"message": "secondary rate limit"})]
    dev.cca("pr", "--comment", "1")
    assert waits == [7, 101, 240] and len(api.bodies(1)) == 1
    api.faults = [(403, late, {})]
    assert "again in 50 min" in dev.cca("pr", "--comment", "1", status=1).err


def test_the_token_stays_with_its_host(dev, api):
    elsewhere = api.url.replace("127.0.0.1", "localhost")
    for fault in ((301, {"Location": f"{elsewhere}/x"}, {}), (200, {"Link": f'<{elsewhere}/x>; rel="next"'}, [])):
        api.faults = [fault]
        assert "another host" in dev.cca("pr", "--comment", "--all", status=1).err
    assert len(api.requests) == 2


def test_says_what_is_missing(dev, api, monkeypatch):
    assert "no open pull request" in dev.cca("pr", "--comment", status=1).err
    assert "404" in dev.cca("pr", "5", status=1).err
    monkeypatch.setenv("GH_TOKEN", "stale")
    assert "wrong or has expired" in dev.cca("pr", "--comment", status=1).err
    monkeypatch.delenv("GH_TOKEN")
    assert "set GH_TOKEN" in dev.cca("pr", "--comment", status=1).err
    assert "only sessions that recorded #5" in dev.cca("pr", "5").err


def test_without_a_team_it_lists_local_sessions(world):
    solo = world.person("dev")
    solo.session(1, "feat", "Add coupons")
    done = solo.cca("pr", "--branch", "feat")
    assert "Add coupons" in done.out and "site_url" in done.err


def worded(sessions, repo):
    summaries = [totals.summarize(session) for session in sessions]
    by_id = {session.id: session for session in sessions}
    reviewer = Reviewer(Sessions(summaries, {}, lambda summary: by_id[summary.id]), Code(repo, str))
    return comment.detailed(reviewer.review(Change(branch="main"), Prices(sites.MODELS)), comment.Links(site_url=SITE))


def test_many_sessions_make_no_longer_comment(repo):
    text = worded([sites.session(f"s{n}", title="@" * 500) for n in range(400)], repo)
    assert len(text.splitlines()) < 15 and len(text) < 65_536
    assert "400 sessions" in text and "and 380 more" in text and "cost \\$400.00" in text


def test_partial_and_unknown_costs_are_marked(repo):
    session = sites.session("s")
    session.requests.append(Usage("mystery", input=5))
    assert "cost \\$1.00+" in worded([session], repo)
    assert "cost n/a" in worded([sites.session("s", dollars=None)], repo)


PIECES = [*"@|\\<>&`*_[]()~$#!:\n\r\x1b a1", "@acme/team", "<img>", "&amp;", "GH-1", "www.a.io", "https://a.io", ":x:"]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_quoted_text_stays_text_and_pings_nobody(value):
    value = f"a {value} z"
    page = pyromark.html(comment.text(value), options=pyromark.Options.ENABLE_STRIKETHROUGH)
    shown = html.unescape(re.fullmatch(r"<p>([^<]*)</p>\n", page)[1])
    assert shown.replace("\u2060", "") == " ".join(printable(value).split())
    assert not re.search(r"@\w|#\d|\bGH-\d|\bwww\.|://|:x:", shown)


def test_a_comment_that_a_member_pasted_is_not_rewritten(dev, api):
    dev.session(1, "feat")
    dev.cca("push", "--all")
    api.pull(1, "feat")
    pasted = dev.cca("pr", "1").out + "\nStart with the first."
    api.comment(1, pasted, "reviewer")["author_association"] = "MEMBER"
    assert "created" in dev.cca("pr", "--comment", "1").out
    assert api.bodies(1)[0] == pasted


@pytest.mark.parametrize(
    ("origin", "named_api", "variables", "expected"),
    [
        ("github.com", None, ["GH_ENTERPRISE_TOKEN"], ("https://api.github.com", "login at github.com")),
        ("acme.ghe.com", None, ["GH_TOKEN"], ("https://api.acme.ghe.com", "GH_TOKEN")),
        ("git.example", None, ["GH_TOKEN"], ("https://git.example/api/v3", "login at git.example")),
        ("git.example", None, ["GH_ENTERPRISE_TOKEN"], ("https://git.example/api/v3", "GH_ENTERPRISE_TOKEN")),
        ("github.com", "https://api.github.com", ["GH_ENTERPRISE_TOKEN"], "login at github.com"),
        ("github.com", "https://api.acme.ghe.com", [], "login at acme.ghe.com"),
        ("github.com", "https://api.git.example/api/v3", [], "login at api.git.example"),
        ("github.com", "https://git.example/api/v3", ["GITHUB_REPOSITORY"], "login at git.example"),
        ("git.example", "https://git.example/api/v3", ["GH_ENTERPRISE_TOKEN", "GH_TOKEN"], "GH_ENTERPRISE_TOKEN"),
        ("git.example", "https://git.example/api/v3", ["GITHUB_REPOSITORY", "GH_TOKEN"], "GH_TOKEN"),
    ],
)
def test_the_token_is_the_one_for_the_apis_host(home, monkeypatch, origin, named_api, variables, expected):
    monkeypatch.setattr(remotes, "origin", lambda _: (origin, "acme/shop"))
    monkeypatch.setattr(
        github.subprocess, "run", lambda words, **_: SimpleNamespace(stdout=f"login at {words[-1]}\n".encode())
    )
    for name in variables:
        monkeypatch.setenv(name, name)
    if named_api:
        monkeypatch.setenv("GITHUB_API_URL", named_api)
    found = github.GitHub.of(home)
    assert (found.api, found.token) == ((named_api, expected) if named_api else expected)


def test_a_servers_error_is_tried_again_unless_that_could_post_twice(api):
    client = github.GitHub(api.url, "acme/shop", "token")
    api.faults = [(502, {}, {})] * 2
    assert client.call("pages", dict) == api.pages
    api.faults = [(502, {}, {})]
    with pytest.raises(github.ApiError, match="502 to POST"):
        client.send("issues/1/comments", "POST", {"body": "Once"})
    assert len(api.requests) == 4


@pytest.mark.parametrize(("answer", "status", "rewritten"), [(410, 0, True), (403, 1, True), (500, 1, False)])
def test_a_removal_reaches_a_comment_whose_attachment_cannot_be_deleted(dev, api, answer, status, rewritten):
    """A workflow that deploys a site may not delete the attachments from before there was one."""
    dev.session(1, "feat", "Count the quokkas for us")
    dev.cca("push", "--all")
    api.pull(1, "feat")
    dev.cca("pr", "1", "--comment", "--attachment-url", "https://acme.example/actions/runs/1/artifacts/5")
    dev.cca("forget", "00000001")
    dev.cca("push")
    usual = api.answer
    api.answer = lambda method, *rest: (answer, {}, {}) if method == "DELETE" else usual(method, *rest)
    done = dev.cca("pr", "--comment", "--all", status=status)
    assert ("quokka" not in api.bodies(1)[0]) == rewritten
    assert ("artifacts/5" in done.err) == bool(status)


def test_a_comment_that_was_deleted_or_edited_by_hand_is_written_again(dev, api):
    dev.session(1, "feat")
    dev.cca("push", "--all")
    api.pull(1, "feat")
    api.comment(1, MARKER + '<!-- {"sessions": 1} -->\nMine')
    assert "updated" in dev.cca("pr", "--comment", "--all").out
    assert "up to date" in dev.cca("pr", "--comment", "--all").out
    api.comments[1].clear()
    assert "created" in dev.cca("pr", "--comment", "1").out
    assert [linked(body) for body in api.bodies(1)] == [[1]]

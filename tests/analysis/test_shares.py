"""A session's figures by branch, model and day."""

import pytest
from hypothesis import given

from cca_site.analysis.lists import shares
from cca_site.analysis.lists.shares import SessionPart
from cca_site.analysis.pricing import Prices
from cca_site.analysis.threads import branches
from cca_site.model import UNCOUNTED, Usage, totals
from tests import sites
from tests.analysis import sessions
from tests.site.team import Story

PRICES = Prices(sites.MODELS | {"cheap": {"cost": {"input": 1, "output": 0}}})


def whole(session, prices=PRICES):
    summary = totals.summarize(session)
    return SessionPart(summary, shares.split(session, summary, prices))


def by(label, session):
    groups = shares.group([whole(session)], lambda _, share: getattr(share, label))
    return {name: (part.cost.usd, part.totals.added, part.totals.errors) for name, (part,) in groups.items()}


def two_days():
    story = Story("long", "2026-03-01", branch="main").ask("Begin.").spend(1).edit("a.py", 5).run("make", failed=True)
    story.switch("feat").spend(2).edit("b.py", 7)
    story.clock += 86_400_000
    return story.ask("Go on.").spend(5, "cheap").edit("b.py", 1)


def test_each_label_gets_its_own_share():
    session = two_days().session
    assert by("branch", session) == {"main": (1, 5, 1), "feat": (2.5, 8, 0)}
    assert by("model", session) == {"flat": (3, 12, 1), "cheap": (0.5, 1, 0)}
    assert by("day", session) == {"2026-03-01": (3, 12, 1), "2026-03-02": (0.5, 1, 0)}


def test_a_subagent_counts_under_its_own_branch():
    story = Story("lead", "2026-03-01", branch="main").ask("Delegate.").spend(1)
    agent = Story("helper", "2026-03-01", branch="side", role="Explore").spend(2).edit("a.py", 4)
    agent.session.requests[0].branch = "side"
    story.session.subagents = [agent.session]
    assert by("branch", story.session) == {"main": (1, 0, 0), "side": (2, 4, 0)}
    assert branches.recorded(totals.summarize(story.session)) == ["main", "side"]


def test_a_branch_without_requests_costs_nothing_and_a_session_without_usage_is_unknown():
    assert by("branch", Story("a", "2026-03-01", branch="main").spend(1).switch("idle").session)["idle"] == (0, 0, 0)
    bare = sites.session("bare", dollars=None, unrecorded=["usage", "tools"])
    assert by("branch", bare) == {"main": (None, None, None)}


def test_a_share_whose_usage_is_missing_is_unknown_and_marks_the_total():
    story = Story("a", "2026-03-01", branch="main").spend(1)
    story.session.requests.append(Usage("", key="gone", side=True, variant=UNCOUNTED))
    assert None not in by("model", story.session)
    assert shares.add_up([whole(story.session)]).cost.label == "$1.00+"


def test_a_summary_alone_gives_the_same_costs():
    summary = totals.summarize(two_days().session)
    groups = shares.group(
        [SessionPart(summary, shares.split_usage(summary, PRICES, None))], lambda _, share: share.branch
    )
    assert {name: shares.add_up(parts).cost.usd for name, parts in groups.items()} == {"main": 1, "feat": 2.5}


@given(sessions.sessions())
def test_the_shares_add_up_to_the_session(session):
    part = whole(session, sessions.PRICES)
    summary, together = part.summary, shares.add_up([part])
    assert together.cost.usd == pytest.approx(sessions.PRICES.cost(summary.usage, summary.rates).usd)
    assert together.tokens == totals.tokens(summary.usage)
    assert together.totals == summary.totals

import pytest

from cca_site.archive.codec import reader, writer
from cca_site.model import Event, Session
from cca_site.model.facts import titles

PLAN = "Implement the following plan:\n\n"


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ([f"{PLAN}# Plan: Expire old coupons\n\n## Context\nThey never do."], "Expire old coupons"),
        ([f"{PLAN}# Plan\n\n## Context\nCoupons never run out at all. Fix it."], "Coupons never run out at all."),
        ([f"{PLAN}# Plan picker for pricing"], "Plan picker for pricing"),
        (["hi", "yes and yes", "42", "Round the totals"], "Round the totals"),
        (["Hello!\nRound the totals"], "Round the totals"),
        (["when running:\n\n```\nmake cart\n```"], "when running: make cart"),
        (['<context file="a.py">\nx = 1\n</context>\n[Image #1] Round the totals'], "Round the totals"),
        (["<task>Round the totals</task>"], "Round the totals"),
        (['{"kind": "ping"}', "Round the totals"], "Round the totals"),
        (["/model opus", "/review 12", "Fix the second one"], "/review 12"),
        (["/clear", "/review", "ok"], "/review"),
        (["/clear", "hi"], "hi"),
        ([f"{PLAN}---\nname: coupons\n---\n# **Expire** old coupons"], "Expire old coupons"),
        (["A previous agent produced the plan below to do the task. Implement it.\n\n# Add VAT"], "Add VAT"),
        (["High Priority\n\nThe cart rounds twice"], "High Priority: The cart rounds twice"),
        (["Fix the cart\n\nIt rounds twice"], "Fix the cart"),
        (["[Image #1]", "<open_files>a.py</open_files>", "Can you help me?", "Round the totals"], "Round the totals"),
        (["修复总价"], "修复总价"),
    ],
)
def test_the_title_is_the_first_thing_that_says_what_was_wanted(said, title):
    events = [Event("command" if text[0] == "/" else "prompt", f"k{n}", text) for n, text in enumerate(said)]
    session = Session(source="claude", id="one", events=events)
    assert titles.title(session) == title
    assert reader.summary(writer.render(session), "one.md").title == title

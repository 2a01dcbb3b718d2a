from cca_site.analysis.pricing import Prices
from cca_site.analysis.threads import agents
from cca_site.model import Event, Session
from tests.site import sample


def agent(name, parent=None, *events):
    return Session(
        source="claude", id=name, role="worker", parent=parent, events=[*events], requests=[sample.dollar(name)]
    )


def rows(*subagents):
    session = sample.everything()
    session.subagents = list(subagents)
    names = ("id", "depth", "parent", "spawn", "own_cost_usd", "cost_usd")
    return [tuple(row[name] for name in names) for row in agents.tree(session, Prices())]


def test_costs_roll_up_and_an_unknown_parent_stays_unknown():
    spawns = Event("call", "deeper", agent="nested")
    assert rows(agent("lost", "gone"), agent("nested"), agent("helper", None, spawns), agent("named", "main")) == [
        ("main", 0, None, None, 4, 8),
        ("helper", 1, "main", "spawn", 1, 2),
        ("nested", 2, "helper", "deeper", 1, 1),
        ("named", 1, "main", None, 1, 1),
        ("lost", 0, None, None, 1, 1),
    ]


def test_agents_that_name_each_other_are_each_listed_once():
    found = rows(agent("a", "b"), agent("b", "a"), agent("c", "c"))
    assert [row[:3] for row in found] == [("main", 0, None), ("b", 0, None), ("a", 1, "b"), ("c", 0, None)]

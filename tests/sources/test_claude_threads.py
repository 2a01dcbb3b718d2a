"""Subagents, rewinds, forks and resumed sessions."""

import pytest

from cca_site.model import totals
from cca_site.sources import claude
from tests.sources.claude_logs import RECORDED, Log, agent, read_all, recorded, shown


def links(session):
    calls = {(thread.id, event.key): event for thread in session.threads for event in thread.events}
    return [(child.title, child.parent, calls[child.parent, child.spawn].agent) for child in session.subagents]


def spawning(*tasks):
    log = Log().user("Delegate")
    for task in tasks:
        log.call("Task", task, prompt=f"Do {task}", description=task, subagent_type="Explore")
    return log


def test_nested_subagents_and_their_notices():
    session = recorded("4356")
    assert links(session) == [
        ("Survey functions", session.id, "ae23cf78ee45d269d"),
        ("Write a test", session.id, "af99f7558c0d14634"),
        ("Measure a file", "af99f7558c0d14634", "a16580dfddad85e50"),
    ]
    notices = [(event.fields["agent"], event.call) for event in session.events if event.kind == "notice"]
    assert notices == [(child.id, child.spawn) for child in session.subagents[:2]]


@pytest.mark.parametrize(
    ("prefix", "role", "task"),
    [
        ("734d", "fork", "Forked helper: weigh that choice."),
        ("8385", "ana", "Check the prices and message the lead."),
        ("f02d", "workflow-subagent", "Workflow step: inspect README.md."),
    ],
)
def test_each_kind_of_subagent_has_its_task_and_call(prefix, role, task):
    session = recorded(prefix)
    (child,) = (child for child in session.subagents if shown(child, "prompt") == [("prompt", None, task)])
    assert (child.role, child.parent) == (role, session.id)
    assert [event.tool for event in session.events if event.key == child.spawn] in (["Agent"], ["Workflow"])


def test_parents_that_are_missing_or_circular_are_unknown(tmp_path):
    for name, parent in (("a", "b"), ("b", "a"), ("c", "gone")):
        path = agent(name).user("Task").save(tmp_path / "main/subagents", f"agent-{name}")
        path.with_suffix(".meta.json").write_text(f'{{"parentAgentId": "{parent}"}}')
    assert [child.parent for child in Log().user("Go").read(tmp_path).subagents] == [None, "a", None]


def test_a_subagents_file_alone():
    (path,) = RECORDED.glob("*/734d*/subagents/*.jsonl")
    child = claude.read_file(path)
    assert (child.role, child.title) == ("fork", "Weigh the choice")
    assert [event.tool for event in child.events if event.kind == "call"] == ["Bash"]


def test_inline_subagents_are_told_apart_by_parent(tmp_path):
    log = spawning("a", "b")
    sides = [Log(name, isSidechain=True).user(f"Do {name}").reply(f"Did {name}") for name in "ba"]
    log.records += [record for pair in zip(*(side.records for side in sides), strict=True) for record in pair]
    session = log.read(tmp_path)
    assert links(session) == [("a", "main", "a-0"), ("b", "main", "b-0")]
    assert [child.events[1].text for child in session.subagents] == ["Did a", "Did b"]
    assert (len(session.requests), totals.summarize(session).totals.prompts) == (2, 1)


def test_flat_subagents_and_warm_ups(tmp_path):
    agent("real").reply("Found it").save(tmp_path, "agent-real")
    agent("warm").user("Warmup").reply("Ready").save(tmp_path, "agent-warm")
    session = spawning("a").result("a", outcome={"agentId": "real", "usage": {"input_tokens": 99}}).read(tmp_path)
    assert links(session) == [("a", "main", "real")]
    assert [usage.side for usage in session.requests] == [False, True]
    assert totals.tokens(totals.summarize(session).usage)["input"] == 30


def test_a_subagent_outlives_its_parents_file_but_a_warm_up_is_no_session(tmp_path):
    agent("warm").reply("Ready").save(tmp_path, "agent-warm")
    assert read_all(tmp_path) == {}
    agent("real").call("Read", "c").save(tmp_path, "agent-real")
    session = read_all(tmp_path)["main"]
    assert (session.cwd, [(child.id, child.parent) for child in session.subagents]) == ("/work/shop", [("real", None)])


@pytest.mark.parametrize("filed", [True, False])
def test_progress_stands_in_for_a_missing_file(tmp_path, filed):
    log, child = spawning("a"), agent("x").user("Something else").call("Read", "r")
    for record in child.records:
        log.add("progress", parentToolUseID="a", data={"type": "agent_progress", "agentId": "x", "message": record})
    if filed:
        child.save(tmp_path / "main/subagents", "agent-x")
    session = log.read(tmp_path)
    assert links(session) == [("a", "main", "x")]
    assert totals.tokens(totals.summarize(session).usage)["input"] == 20


def test_a_rewound_turn_keeps_its_tokens_only():
    session = recorded("dca0")
    assert [event.text for event in session.events if event.abandoned and event.kind == "prompt"] == [
        "Put that name in a file."
    ]
    figures = totals.count(session)
    assert (figures.prompts, figures.calls, figures.added, len(session.requests)) == (2, 0, 0, 4)
    assert [event.subtype for event in session.events[-3:]] == ["rewind", None, None]


def test_subagents_are_rewound_with_their_turn(tmp_path):
    agent("x").user("Do a").call("Read", "r").save(tmp_path / "main/subagents", "agent-x")
    session = spawning("a").user("Start again", parentUuid=None, promptSource="typed").read(tmp_path)
    assert [event.abandoned for event in session.subagents[0].events] == [True, True]


def test_branches_that_are_no_rewinds(tmp_path):
    old = Log().user("Caveat", isMeta=True).user("Go").reply()
    old.user("<bash-input>ls</bash-input>", parentUuid="main-0").user("After /clear", parentUuid=None)
    terminals = Log("two").user("Go").reply().user("Left").reply()
    terminals.user("Right", parentUuid="two-1").reply().user("Left again", parentUuid="two-3")
    assert not any(event.abandoned for log in (old, terminals) for event in log.read(tmp_path).events)


@pytest.mark.parametrize(("fork", "parent"), [("c5d1", "905f"), ("9236", "dca0")])
def test_forks_start_after_what_they_copied(fork, parent):
    child, origin = recorded(fork), recorded(parent)
    assert child.fork_of == origin.id
    assert child.started > origin.started


@pytest.mark.parametrize("restamped", [True, False])
@pytest.mark.parametrize("copied_from", [0, 2])
def test_an_unmarked_copy_counts_once_across_files(tmp_path, restamped, copied_from):
    first = Log("z-old").user("One").reply().add("system", subtype="compact_boundary", parentUuid=None).reply()
    second = Log("a-new", start=100)
    second.records = [record | ({"sessionId": "a-new"} if restamped else {}) for record in first.records[copied_from:]]
    first.save(tmp_path)
    second.user("Two").reply().save(tmp_path)
    sessions = read_all(tmp_path)
    assert (sessions["a-new"].fork_of, sessions["z-old"].fork_of) == ("z-old", None)
    assert (len(sessions["a-new"].requests), len(sessions["z-old"].requests)) == (1, 2)
    assert len(second.read(tmp_path / "alone").requests) == (2 if copied_from else 3)


def test_a_copy_that_opens_with_a_compaction_of_its_own_counts_once(tmp_path):
    first = Log("z-old").user("One").reply()
    second = Log("a-new", start=100).add("system", subtype="compact_boundary", parentUuid=None)
    second.records += first.records[1:]
    first.save(tmp_path)
    second.user("Two").reply().save(tmp_path)
    sessions = read_all(tmp_path)
    assert (len(sessions["a-new"].requests), len(sessions["z-old"].requests)) == (1, 1)


def test_records_written_again_are_read_once(tmp_path):
    log = Log().user("Go").reply()
    log.records *= 2
    assert len(log.read(tmp_path).events) == 2


def test_a_summary_names_the_session_that_holds_its_leaf(tmp_path):
    Log("one").user("Go").reply().save(tmp_path)
    Log("two", 9).bare("summary", summary="Coupons", leafUuid="one-1").user("Other").save(tmp_path)
    Log("three", 99).user("Third").save(tmp_path)
    (tmp_path / "sessions-index.json").write_text('{"entries": [{"sessionId": "three", "summary": "Indexed"}]}')
    titles = {name: session.title for name, session in read_all(tmp_path).items()}
    assert titles == {"one": "Coupons", "two": None, "three": "Indexed"}

import json

from hypothesis import given
from hypothesis import strategies as st

from cca_site.analysis.actions import boards
from cca_site.model import Event, Session


def result(time, tool, status=None, **fields):
    return Event("result", f"r{time}", time=time, tool=tool, call=f"c{time}", status=status, fields=fields)


def session(*events, helper=()):
    agent = Session(source="claude", id="helper", role="worker", events=list(helper))
    return Session(source="claude", id="main", events=list(events), subagents=[agent])


def todos(time, **statuses):
    items = [{"id": str(n), "subject": name, "status": state} for n, (name, state) in enumerate(statuses.items(), 1)]
    return result(time, "TodoWrite", tasks=items, replace=True)


def story(item):
    return [(step["agent"], step["key"], step["changes"]) for step in item["history"]]


def test_threads_share_a_board_in_order_of_time_and_a_failure_changes_nothing():
    made = result(1, "TaskCreate", tasks=[{"id": "1", "subject": "Code", "status": "pending"}])
    taken = result(2, "TaskUpdate", tasks=[{"id": "1", "status": "in_progress", "owner": "api-dev"}])
    done = result(3, "TaskUpdate", tasks=[{"id": "1", "status": "completed"}])
    failed = result(4, "TaskUpdate", "error", tasks=[{"id": "1", "status": "deleted"}])
    listed = result(5, "TaskList", tasks=[{"id": "1", "status": "completed"}])
    (task,) = boards.tasks(session(made, done, failed, listed, helper=[taken]))
    assert (task["list"], task["status"], task["owner"], task["description"]) == (None, "completed", "api-dev", None)
    assert story(task) == [
        (None, "c1", {"subject": "Code", "status": "pending"}),
        ("helper", "c2", {"status": "in_progress", "owner": "api-dev"}),
        (None, "c3", {"status": "completed"}),
    ]


def test_dependencies_add_up_and_hold_both_ways():
    made = result(1, "TaskCreate", tasks=[{"id": "1", "blocks": ["3"]}, {"id": "2"}, {"id": "3", "blocked_by": ["9"]}])
    more = result(2, "TaskUpdate", tasks=[{"id": "3", "blocked_by": ["2"]}])
    found = {task["id"]: (task["blocked_by"], task["blocks"]) for task in boards.tasks(session(made, more))}
    assert found == {"1": ([], ["3"]), "2": ([], ["3"]), "3": (["9", "2", "1"], [])}


def test_a_rewritten_list_follows_subjects_and_belongs_to_its_thread():
    first = todos(1, read="completed", write="pending", drop="pending")
    second = todos(3, plan="pending", write="in_progress")
    other = result(4, "TaskCreate", tasks=[{"id": "1", "subject": "shared", "status": "pending"}])
    found = boards.tasks(session(first, second, other, helper=[todos(2, write="completed")]))
    assert [(task["list"], task["subject"], task["status"], len(task["history"])) for task in found] == [
        ("main", "read", "completed", 1),
        ("main", "write", "in_progress", 2),
        ("main", "drop", "deleted", 2),
        ("helper", "write", "completed", 1),
        ("main", "plan", "pending", 1),
        (None, "shared", "pending", 1),
    ]


def test_a_job_that_a_list_omits_has_gone():
    made = result(1, "CronCreate", cron=[{"id": name, "schedule": "0 9 * * *"} for name in "abc"])
    deleted = result(2, "CronDelete", cron=[{"id": "a", "deleted": True}])
    refused = result(3, "CronDelete", "rejected", cron=[{"id": "c", "deleted": True}])
    listed = result(4, "CronList", cron=[{"id": "c", "recurring": False}], replace=True)
    jobs = boards.cron(session(made, deleted, refused, listed))
    assert [(job["deleted"], job["recurring"], story(job)[-1][1]) for job in jobs] == [
        (True, None, "c2"),
        (True, None, "c4"),
        (False, False, "c4"),
    ]


def test_a_question_without_an_answer_stays_unanswered():
    asked = result(1, "Ask", "rejected", questions=[{"question": "Which?", "options": [{"label": "This"}]}])
    (found,) = boards.questions(session(Event("call", "c1", fields={"questions": [{}]}), asked))
    assert (found["key"], found["question"], found["options"]) == ("c1", "Which?", [{"label": "This"}])
    assert found["answer"] is None


NAMES = st.sampled_from(["id", "subject", "status", "blocked_by", "blocks", "deleted", "options", "owner", "whole"])
LEAVES = st.sampled_from([None, True, 1, "1", "2", ""])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner), max_leaves=6)


@given(st.lists(st.tuples(st.lists(st.dictionaries(NAMES, VALUES), max_size=3) | VALUES, st.booleans()), max_size=4))
def test_fields_edited_by_hand_still_replay(steps):
    events = [result(n, "T", tasks=v, cron=v, questions=v, replace=whole) for n, (v, whole) in enumerate(steps)]
    for replay in (boards.tasks, boards.cron, boards.questions):
        found = replay(session(*events))
        assert json.loads(json.dumps(found)) == found


def test_a_job_that_ended_with_the_client_is_stopped():
    made = result(1, "CronCreate", cron=[{"id": name, "schedule": "0 9 * * *"} for name in "ab"])
    ended = Event("system", "s", time=2, fields={"cron": [{"id": name, "stopped": True} for name in "az"]})
    assert [(job["id"], job["stopped"]) for job in boards.cron(session(made, ended))] == [("a", True), ("b", False)]

"""Works out a session's tasks, scheduled jobs and questions by replaying the tool results that changed them.

Every value is ready for JSON. Only a result that succeeded counts. A rewind does not undo what a tool did, so rewound
results count too.
"""

from collections.abc import Iterator
from typing import Any

from cca_site.model import Event, Session
from cca_site.support.loose import as_list, as_text, objects

Item = dict[str, Any]
_TASK_FACTS = ("subject", "description", "status", "owner")
_JOB_FACTS = ("schedule", "description", "prompt", "recurring", "deleted", "stopped")
_OPPOSITES = {"blocked_by": "blocks", "blocks": "blocked_by"}


def tasks(session: Session) -> list[Item]:
    """Every task as it was last seen, with its `history`, in order of first sight.

    `list` is None for the board that all threads share. A tool that writes whole lists keeps one for each thread,
    and `list` is then that thread's id.
    """
    found: list[Item] = []
    boards: dict[str | None, dict[str, Item]] = {}
    listers: set[tuple[str, str | None]] = set()
    for step, thread, fields in _results(session, "tasks"):
        if fields.get("replace"):
            listers.add((thread, step["tool"]))
        name = thread if (thread, step["tool"]) in listers else None
        changes = [change for change in objects(fields["tasks"]) if as_text(change.get("id"))]
        board = boards.setdefault(name, {})
        if fields.get("replace"):
            board = boards[name] = _relist(board, changes, step)
        for change in changes:
            if change["id"] not in board:
                blank = {"list": name, "id": change["id"], **dict.fromkeys(_TASK_FACTS)}
                board[change["id"]] = blank | {"blocked_by": [], "blocks": [], "history": []}
                found.append(board[change["id"]])
            task = board[change["id"]]
            _record(task, step, _assign(task, change, _TASK_FACTS) | _depend(task, change) | _release(task, change))
    for board in boards.values():
        _mirror(board)
    return found


def cron(session: Session) -> list[Item]:
    """Every scheduled job as it was last seen, with its `history`. One is `stopped` if it ended with the client."""
    jobs: dict[str, Item] = {}
    for step, _, fields in _results(session, "cron"):
        changes = [(change["id"], change) for change in objects(fields["cron"]) if as_text(change.get("id"))]
        if fields.get("replace"):
            unlisted = jobs.keys() - dict(changes)
            changes += [(name, {"deleted": True}) for name in unlisted if not jobs[name]["stopped"]]
        for name, change in changes:
            running = {"deleted": False, "stopped": False}
            if change.get("stopped") and name not in jobs:
                continue  # it was scheduled in an earlier session
            job = jobs.setdefault(name, {"id": name, **dict.fromkeys(_JOB_FACTS), **running, "history": []})
            _record(job, step, _assign(job, change if change.get("stopped") else running | change, _JOB_FACTS))
    return list(jobs.values())


def questions(session: Session) -> list[Item]:
    """What the user was asked, with the options and the answer, which is None if none was recorded."""
    return [
        step
        | {"question": asked.get("question"), "options": objects(asked.get("options")), "answer": asked.get("answer")}
        for step, _, fields in _results(session, "questions")
        for asked in objects(fields["questions"])
    ]


def _results(session: Session, name: str) -> Iterator[tuple[Item, str, Item]]:
    """The results that hold a field, in order of time: where each is, its thread's id, and its fields."""
    found: list[tuple[int, Session, Event]] = []
    for thread in session.threads:
        clock = thread.started or 0
        for event in [event for event in thread.events if event.fields and name in event.fields]:
            if event.kind in ("result", "system") and (event.status is None or name == "questions"):
                clock = max(clock, event.time or 0)  # within a thread, the record's order stands
                found.append((clock, thread, event))
    for _, thread, event in sorted(found, key=lambda item: item[0]):
        agent = None if thread is session else thread.id
        step = {"agent": agent, "key": event.call or event.key, "time": event.time, "tool": event.tool}
        yield step, thread.id, event.fields or {}


def _relist(board: dict[str, Item], changes: list[Item], step: Item) -> dict[str, Item]:
    """The tasks that a whole new list keeps. Its ids are often only places, so a task is known by its subject."""
    left: dict[str, list[Item]] = {}
    for task in board.values():
        left.setdefault(as_text(task["subject"]), []).append(task)
    kept: dict[str, Item] = {}
    for change in changes:
        if change["id"] not in kept and (same := left.get(as_text(change.get("subject")))):
            kept[change["id"]] = task = same.pop(0)
            task["id"] = change["id"]
    for task in (task for same in left.values() for task in same):
        if task["status"] != "completed":  # clearing a list does not undo finished work
            _record(task, step, _assign(task, {"status": "deleted"}, _TASK_FACTS))
    return kept


def _assign(item: Item, change: Item, names: tuple[str, ...]) -> Item:
    """Give an item the values that differ, and return those."""
    new = {name: change[name] for name in names if change.get(name) is not None and change[name] != item[name]}
    item.update(new)
    return new


def _depend(task: Item, change: Item) -> Item:
    """Add to a task's dependencies, and return the additions."""
    added = {}
    for name in _OPPOSITES:
        given = change.get(name)
        if isinstance(given, list) and (new := [one for one in given if as_text(one) and one not in task[name]]):
            added[name] = new
            task[name] += new
    return added


def _release(task: Item, change: Item) -> Item:
    """Take away the owner and the blockers that a task's whole state no longer names, and return what changed."""
    if not change.get("whole"):
        return {}
    lost: Item = {}
    if task["owner"] is not None and change.get("owner") is None:
        task["owner"] = lost["owner"] = None
    if gone := [one for one in task["blocked_by"] if one not in as_list(change.get("blocked_by"))]:
        lost["unblocked_by"] = gone
        task["blocked_by"] = [one for one in task["blocked_by"] if one not in gone]
    return lost


def _mirror(board: dict[str, Item]) -> None:
    """Give each dependency to the task at its other end too.

    A dependency is stated by one of its two tasks, and holds for both.
    """
    for task in board.values():
        for name, opposite in _OPPOSITES.items():
            for other in task[name]:
                if other in board and task["id"] not in board[other][opposite]:
                    board[other][opposite].append(task["id"])


def _record(item: Item, step: Item, changes: Item) -> None:
    if changes:
        item["history"].append(step | {"changes": changes})

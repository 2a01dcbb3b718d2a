"""Reads task lists, scheduled jobs and questions from tool results, into the archive's neutral fields.

A subagent's records often lack the structured result, so each reader falls back on the result's text.
"""

import re
from collections.abc import Callable
from typing import Any

from cca_site.sources.claude.records import Outcome, present
from cca_site.support.loose import as_dict, as_list, as_text

Fields = dict[str, Any]
_CREATED = re.compile(r"Task #(\S+) created")
_SHOWN = re.compile(r"Task #(?P<id>\S+): (?P<subject>.*)\nStatus: (?P<status>\w+)")
_LISTED = re.compile(r"^#(\S+) \[(\w+)\] ", re.MULTILINE)
_SCHEDULED = re.compile(r"Scheduled [\w -]{0,20}(?:job|task) (\w+)")


def _id(value: object) -> str:
    return str(value) if isinstance(value, str | int) else ""


def _ids(value: object) -> list[str] | None:
    return [_id(item) for item in value] if isinstance(value, list) else None


def _task(task_id: object, facts: Fields) -> Fields:
    return present(
        id=_id(task_id),
        subject=as_text(facts.get("subject") or facts.get("content")),
        description=as_text(facts.get("description")),
        status=as_text(facts.get("status")),
        owner=as_text(facts.get("owner")),
        blocked_by=_ids(facts.get("blockedBy", facts.get("addBlockedBy"))),
        blocks=_ids(facts.get("blocks", facts.get("addBlocks"))),
    )


def _changes(name: str, items: list[Fields]) -> Fields:
    return present(**{name: [item for item in items if "id" in item] or None})


def _todo_write(given: Fields, outcome: Outcome, text: str) -> Fields:
    if not isinstance(given.get("todos"), list):
        return {}
    todos = enumerate(map(as_dict, given["todos"]), 1)
    return {"tasks": [_task(_id(todo.get("id")) or number, todo) for number, todo in todos], "replace": True}


def _task_create(given: Fields, outcome: Outcome, text: str) -> Fields:
    task_id = as_dict(outcome.task).get("id") or "".join(_CREATED.findall(text)[:1])
    return _changes("tasks", [_task(task_id, {"status": "pending", **given})])


def _task_update(given: Fields, outcome: Outcome, text: str) -> Fields:
    succeeded = outcome.success or text.startswith("Updated task")
    return _changes("tasks", [_task(given.get("taskId"), given)]) if succeeded else {}


def _task_get(given: Fields, outcome: Outcome, text: str) -> Fields:
    shown = _SHOWN.match(text)
    task = as_dict(outcome.task) or (shown.groupdict() if shown else {})
    return _changes("tasks", [_task(task.get("id"), task)])


def _task_list(given: Fields, outcome: Outcome, text: str) -> Fields:
    # Not `replace`: the list has no descriptions, and leaves out the blockers that are done.
    tasks = [_task(task.get("id"), {**task, "blockedBy": None}) for task in map(as_dict, as_list(outcome.tasks))]
    return _changes("tasks", tasks or [{"id": task_id, "status": status} for task_id, status in _LISTED.findall(text)])


def _job(job: Fields) -> Fields:
    recurring = job.get("recurring")
    return present(
        id=_id(job.get("id")),
        schedule=as_text(job.get("cron")),
        description=as_text(job.get("humanSchedule")),
        prompt=as_text(job.get("prompt")),
        recurring=recurring if isinstance(recurring, bool) else None,
    )


def _cron_create(given: Fields, outcome: Outcome, text: str) -> Fields:
    job_id = outcome.id or "".join(_SCHEDULED.findall(text)[:1])
    facts = present(id=job_id, humanSchedule=outcome.human_schedule, recurring=outcome.recurring)
    return _changes("cron", [_job(given | facts)])


def _cron_delete(given: Fields, outcome: Outcome, text: str) -> Fields:
    return _changes("cron", [present(id=_id(given.get("id")), deleted=True)])


def _cron_list(given: Fields, outcome: Outcome, text: str) -> Fields:
    if not isinstance(outcome.jobs, list):
        return {}
    return {"cron": [job for job in map(_job, map(as_dict, outcome.jobs)) if "id" in job], "replace": True}


def _questions(given: Fields, outcome: Outcome, text: str) -> Fields:
    questions = []
    for asked in map(as_dict, as_list(given.get("questions"))):
        question = as_text(asked.get("question"))
        options = [
            present(label=as_text(option.get("label")), description=as_text(option.get("description")))
            for option in map(as_dict, as_list(asked.get("options")))
        ]
        answer = as_dict(outcome.answers).get(question) or text.partition(f'"{question}"="')[2].partition('"')[0]
        answer = ", ".join(map(as_text, answer)) if isinstance(answer, list) else as_text(answer)
        questions.append(present(question=question, options=options, answer=answer))
    return present(questions=questions or None)


READERS: dict[str | None, Callable[[Fields, Outcome, str], Fields]] = {
    "TodoWrite": _todo_write,
    "TaskCreate": _task_create,
    "TaskUpdate": _task_update,
    "TaskGet": _task_get,
    "TaskList": _task_list,
    "CronCreate": _cron_create,
    "CronDelete": _cron_delete,
    "CronList": _cron_list,
    "AskUserQuestion": _questions,
}

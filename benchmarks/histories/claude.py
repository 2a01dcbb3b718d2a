"""A Claude Code history, with a record for each block of a reply, and a subagent in every fourth session."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from .steps import Author, Step, iso, parse_lines, tool_input, write_lines

PROJECTS = ".claude/projects"
MODEL = "claude-sonnet-4-5"
TOOLS = {"read": "Read", "shell": "Bash", "edit": "Edit"}
IN_EVERY_RECORD = {"version": "2.1.358", "userType": "external"}  # claude-code-log drops a record without them
STEP_BYTES = 7300  # on average
Json = dict[str, Any]


def make(home: Path, project: Path, sessions: int, seed: int, *, steps: int | None = None) -> None:
    """With `steps`, each session has that many model calls, and no subagent."""
    author, folder = Author(seed), home / PROJECTS / re.sub("[^A-Za-z0-9]", "-", str(project))
    for number in range(sessions):
        name, branch = author.uuid(), f"feature-{number // 6}" if number % 3 else "main"
        common = {"sessionId": name, "cwd": str(project), "gitBranch": branch, **IN_EVERY_RECORD}
        own = islice(_endless(author, number), steps) if steps else author.steps(number)
        records = _records(author, own, project)
        if not steps and number % 4 == 0:
            records = chain(list(records), _delegate(author, number, folder / name / "subagents", common))
        write_lines(folder / f"{name}.jsonl", _linked(author, records, common))


def bare_read(home: Path) -> None:
    parse_lines(home / ".claude")


def add_prompt(file: Path, text: str) -> None:
    """Go on with a transcript, whoever wrote it."""
    records = (json.loads(line) for line in reversed(file.read_bytes().splitlines()) if b'"parentUuid"' in line)
    last = next(record for record in records if "uuid" in record)
    record = {name: last.get(name) for name in ("sessionId", "cwd", "gitBranch", "version", "timestamp")}
    record |= _user(text) | {"uuid": f"{last['uuid']}+", "parentUuid": last["uuid"]}
    with file.open("a", encoding="utf-8") as lines:
        lines.write(json.dumps(record) + "\n")


def _endless(author: Author, number: int) -> Iterator[Step]:
    return chain.from_iterable(map(author.steps, count(number)))


def _linked(author: Author, records: Iterable[tuple[int, Json]], common: Json) -> Iterator[Json]:
    parent = None
    for time, record in records:
        name = author.uuid()
        yield {"parentUuid": parent, "isSidechain": False, **common, **record, "uuid": name, "timestamp": iso(time)}
        parent = name


def _delegate(author: Author, number: int, folder: Path, common: Json) -> Iterator[tuple[int, Json]]:
    """Writes a subagent's files, and gives the records that start it."""
    agent, call = author.opaque(16), f"toolu_{author.opaque(24)}"
    steps = [step._replace(time=step.time + 1_800_000) for step in islice(author.steps(number), 5)]
    records = _records(author, steps, Path(common["cwd"]))
    file, task = folder / f"agent-{agent}.jsonl", {"description": "Look around", "prompt": steps[0].prompt}
    write_lines(file, _linked(author, records, common | {"isSidechain": True, "agentId": agent}))
    write_lines(file.with_suffix(".meta.json"), [{"agentType": "Explore", "toolUseId": call}])
    block = {"type": "tool_use", "id": call, "name": "Agent", "input": task}
    yield steps[0].time, _assistant(author.opaque(24), steps[0], block)
    yield steps[-1].time + 1000, _result(call, steps[-1].reply, {"agentId": agent, "status": "completed"})


def _records(author: Author, steps: Iterable[Step], project: Path) -> Iterator[tuple[int, Json]]:
    for step in steps:
        request, call = author.opaque(24), f"toolu_{author.opaque(24)}"
        if step.prompt:
            yield step.time, _user(step.prompt)
        blocks = [
            {"type": "thinking", "thinking": step.thinking, "signature": author.opaque(600)},
            {"type": "text", "text": step.reply},
        ]
        if step.tool in ("read", "edit"):
            step = step._replace(target=str(project / step.target))
        if step.tool:
            blocks.append({"type": "tool_use", "id": call, "name": TOOLS[step.tool], "input": tool_input(step)})
        for block in blocks:
            yield step.time + 500, _assistant(request, step, block)
        if step.tool:
            yield step.time + 900, _result(call, *_outcome(step), failed=step.tool == "shell" and step.time % 5 == 0)


def _user(content: object) -> Json:
    return {"type": "user", "message": {"role": "user", "content": content}}


def _assistant(request: str, step: Step, block: Json) -> Json:
    usage = {"input_tokens": 4, "cache_creation_input_tokens": step.fresh, "cache_read_input_tokens": step.cached}
    message = {"id": f"msg_{request}", "type": "message", "role": "assistant", "model": MODEL, "content": [block]}
    message["usage"] = usage | {"output_tokens": step.written}
    return {"type": "assistant", "requestId": f"req_{request}", "message": message}


def _result(call: str, text: str, details: Json, *, failed: bool = False) -> Json:
    block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed}
    return _user([block]) | {"toolUseResult": details}


def _outcome(step: Step) -> tuple[str, Json]:
    if step.tool == "shell":
        return step.output, {"stdout": step.output, "stderr": "", "interrupted": False}
    lines = step.output.splitlines()
    if step.tool == "read":
        numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
        return numbered, {"type": "text", "file": {"filePath": step.target, "content": step.output}}
    hunk = {"oldStart": 10, "oldLines": 6, "newStart": 10, "newLines": 9, "lines": lines[1:]}
    return f"The file {step.target} has been updated.", {"filePath": step.target, "structuredPatch": [hunk]}

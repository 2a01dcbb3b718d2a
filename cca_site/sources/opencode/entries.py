"""OpenCode 2's `session_message` rows, recast as the messages and parts of version 1.

Upgrading copies each session into that table and leaves the old rows. The old rows say more, and their ids are an
archive's keys, so only what was added since the copy is taken from here.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile
from typing import TYPE_CHECKING

from cca_site.sources.opencode.records import REASONING_APART, USER_SHELL, Message, decode
from cca_site.sources.sqlite import columns
from cca_site.support.loose import Json, as_count, as_dict, as_text, dig, objects

if TYPE_CHECKING:
    from sqlite3 import Connection

_SILENT = ("agent-switched", "model-switched")  # each answer names its own agent and model
_ADDED_BY_UPGRADE = ("system", "synthetic")
_SPILLED = re.compile(r"full output saved to (.+)\]\s*\Z")
_CHANGES = {"added": "add", "deleted": "delete"}
_SPILLED_WITHIN = 1000  # characters at the end of an output


def messages(database: "Connection", session: str, older: list[Message], problems: dict[str, int]) -> list[Message]:
    """What the session holds beyond its `older` messages."""
    order = "seq" if "seq" in columns(database, "session_message") else "time_created, id"
    query = (
        f"SELECT id, type, time_created, CAST(data AS BLOB) FROM session_message WHERE session_id = ? ORDER BY {order}"
    )
    copied = {message.id for message in older}
    rows = (row for row in database.execute(query, (session,)) if row[0] not in copied)
    contents = _contents(database, session, problems)
    found: list[Message] = []
    typed: set[str] = set()  # the shells that the user ran, whose output is told to the model again
    asked: Json = {}
    for name, kind, created, value in dropwhile(lambda row: bool(older) and row[1] in _ADDED_BY_UPGRADE, rows):
        data = decode(value, problems)
        if kind == "shell":
            typed.add(as_text(data.get("shellID")))
        if not data or kind in _SILENT or (kind == "synthetic" and as_text(dig(data, "metadata", "shellID")) in typed):
            continue
        if kind == "idle" and _adds_nothing(data, (found or older)[-1:]):
            continue
        data["content"] = contents.get(name) or data.get("content")
        for suffix, message, parts in _recast(as_text(kind), data):
            named = [(f"{name}{suffix}:{index}", part) for index, part in enumerate(parts)]
            found.append(Message(f"{name}{suffix}", as_count(created), message, named))
        if kind == "user":
            asked = found[-1].data
        elif kind == "assistant":
            asked.setdefault("agent", data.get("agent"))
    return found


def _adds_nothing(idle: Json, last: list[Message]) -> bool:
    """Whether a turn ended well, or its last answer already says why not. One can fail before any answer begins."""
    if idle.get("outcome") not in ("failed", "interrupted"):
        return True
    said = [dig(message.data, "error", "data", "message") for message in last if message.data.get("error")]
    return bool(said) and dig(idle, "error", "message") in (None, *said)


def _contents(database: "Connection", session: str, problems: dict[str, int]) -> dict[str, list[Json]]:
    """An answer's content, where it has a table of its own."""
    contents: defaultdict[str, list[Json]] = defaultdict(list)
    if "ordinal" in columns(database, "session_part"):
        query = "SELECT message_id, CAST(data AS BLOB) FROM session_part WHERE session_id = ? ORDER BY 1, ordinal"
        for name, value in database.execute(query, (session,)):
            contents[name].append(decode(value, problems))
    return contents


def _recast(kind: str, data: Json) -> Iterator[tuple[str, Json, list[Json]]]:
    """The messages that an entry stands for: what to add to its id, the message, and its parts."""
    text, user = {"type": "text", "text": data.get("text")}, {"role": "user"}
    match kind:
        case "assistant":
            yield "", _answer(data), [_part(part) for part in objects(data["content"])]
        case "idle":
            stopped = data.get("outcome") == "interrupted"
            unstated = {"type": "aborted", "message": "Interrupted"} if stopped else {"message": "The turn failed"}
            yield "", _answer(data | {"error": as_dict(data.get("error")) or unstated}), []
        case "user":
            skills = [{**skill, "type": "skill"} for skill in objects(data.get("skills"))]
            yield "", user, [text, *map(_file, objects(data.get("files"))), *skills]
        case "synthetic" | "system":
            yield "", user, [text | {"synthetic": True}]
        case "location-switched":
            yield (
                "",
                user,
                [text | {"text": f"Moved to {as_text(dig(data, 'location', 'directory'))}", "ignored": True}],
            )
        case "shell":
            state = {"input": data, "output": dig(data, "output", "output"), "time": _span(data)}
            yield "", user, [text | {"text": USER_SHELL, "synthetic": True}]
            yield "+", {"role": "assistant"}, [{"type": "tool", "state": state}]
        case "compaction":
            summary = []
            if data.get("status") == "completed":
                summary = [text | {"text": data.get("summary")}]
                yield "", user, [{"type": "compaction", "auto": data.get("reason") == "auto"}]
            yield "+", _answer(data) | {"summary": True}, summary
        case _:
            yield "", user, [data | {"type": kind}]


def _answer(data: Json) -> Json:
    tokens, error = as_dict(data.get("tokens")), as_dict(data.get("error"))
    name = "MessageAbortedError" if error.get("type") == "aborted" else error.get("type")
    return {
        "role": "assistant",
        "agent": data.get("agent"),
        "modelID": dig(data, "model", "id"),
        "providerID": dig(data, "model", "providerID"),
        "time": data.get("time"),
        "tokens": tokens | {REASONING_APART: True},
        "error": error and {"name": name, "data": {"message": error.get("message"), "statusCode": error.get("status")}},
    }


def _part(part: Json) -> Json:
    if part.get("type") != "tool":
        return part | {"time": _span(part)}
    state = as_dict(part.get("state"))
    content, error, facts = objects(state.get("content")), as_dict(state.get("error")), as_dict(state.get("metadata"))
    texts = [as_text(item.get("text")) for item in (*content, {"text": error.get("message")})]
    output = "\n".join(filter(None, texts))
    facts.update(interrupted=error.get("type") == "aborted", rejected=error.get("type") == "permission.rejected")
    if "files" in facts:
        files = objects(facts["files"])
        facts["files"] = [
            {"filePath": f.get("file"), "type": _CHANGES.get(as_text(f.get("status")))} | f for f in files
        ]
    if part.get("name") == "write":
        facts.setdefault("exists", not output.startswith("Created file"))
    elif part.get("name") == "skill" and "name" in facts:  # asked for by id
        state["input"] = {"name": facts["name"]} | as_dict(state.get("input"))
    if facts.get("truncated") and (spilled := _SPILLED.search(output[-_SPILLED_WITHIN:])):
        facts.setdefault("outputPath", spilled[1])
    state.update(output=output, error=None, metadata=facts, time=_span(part))
    state["attachments"] = [{"url": item.get("uri")} for item in content if item.get("type") == "file"]
    return {"type": "tool", "tool": part.get("name"), "state": state}


def _file(file: Json) -> Json:
    inline = as_text(file.get("data"))
    return {"type": "file", "url": f"data:{as_text(file.get('mime'))};base64,{inline}" if inline else file.get("uri")}


def _span(data: Json) -> Json:
    return {"start": dig(data, "time", "created"), "end": dig(data, "time", "completed")}

"""A session's figures under version 1's field names, for other tools. It holds no transcript text."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec

from cca_site.analysis.threads import tools
from cca_site.model import Session, Totals, Usage, totals
from cca_site.support import times

_KINDS = {"reply": "assistant", "call": "tool_use", "result": "tool_result", "notice": "notification"}
_SAME_KINDS = ("prompt", "thinking", "skill", "compaction")
_TOOL_KINDS = {"read": "read", "search": "search", "shell": "bash", "edit": "edit"}


def render(session: Session) -> bytes:
    """The content of a session's sidecar file."""
    start, end = session.started, session.ended
    agents = [request for agent in session.subagents for request in agent.requests]
    sidecar = {
        "uuid": session.id,
        "sessionId": session.id,
        "source": session.source,
        "cwd": session.cwd,
        "branch": session.branch,
        "version": session.version,
        "start": None if start is None else times.iso(start),
        "end": None if end is None else times.iso(end),
        "durationSeconds": _seconds(end, start),
        "usageAvailable": None if session.requests or agents else False,
        "stats": {
            "humanTurns": totals.count(session).prompts,
            **_stats(session.threads),
            "subagent": _stats(session.subagents),
        },
        "timeline": _timeline(session),
        "subagents": [{"type": agent.role, "t": _seconds(agent.started, start)} for agent in session.subagents],
        "subagentUsageByModel": {
            model: _usage(request for request in agents if request.model == model)
            for model in dict.fromkeys(request.model for request in agents)
        },
    }
    return msgspec.json.encode(_known(sidecar))


def _stats(threads: list[Session]) -> dict[str, Any]:
    figures = totals.combine([totals.count(thread) for thread in threads]) if threads else Totals()
    counts = Counter(
        _TOOL_KINDS.get(tools.kind(thread.source, event.tool), "other")
        for thread in threads
        for event in thread.events
        if event.kind == "call" and not event.abandoned
    )
    by_kind = {kind: counts[kind] for kind in (*_TOOL_KINDS.values(), "other")}
    return _known({"linesAdded": figures.added, "linesRemoved": figures.removed, "toolCounts": by_kind})


def _timeline(session: Session) -> list[dict[str, Any]]:
    points: list[dict[str, Any]] = []
    unplaced = dict(enumerate(session.requests))
    for event in session.events:
        if event.kind in _KINDS or event.kind in _SAME_KINDS:
            request = unplaced.pop(event.api, None) if event.api is not None and event.kind != "thinking" else None
            point = {
                "kind": _KINDS.get(event.kind, event.kind),
                "t": _seconds(event.time, session.started),
                "model": request and request.model,
                "tool": event.tool if event.kind == "call" else None,
                "permissionMode": event.mode,
                "usage": request and _usage([request]),
                "outChars": event.chars or len(event.text) if event.kind == "result" else None,
            }
            points.append(point)
    for request in unplaced.values():
        time = _seconds(request.time, session.started)
        points.append({"kind": "assistant", "t": time, "model": request.model, "usage": _usage([request])})
    return [_known({"i": index, **point}) for index, point in enumerate(points)]


def _usage(requests: Iterable[Usage]) -> dict[str, int]:
    return dict(zip(("in", "out", "cr", "cw"), (totals.tokens(requests) or {}).values(), strict=True))


def _seconds(time: int | None, start: int | None) -> float | None:
    return None if time is None or start is None else (time - start) / 1000


def _known(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}

"""What went wrong in one thread, and how its tools did. Every value is ready for JSON."""

from typing import Any

from cca_site.analysis.threads import turns
from cca_site.model import FAILED, Event, Session

LEVELS = ("error", "warning", "info")
_STATUS_LEVELS = {"error": "error", "rejected": "warning", "interrupted": "warning"}
_SUBTYPE_LEVELS = {"api_error": "error", "retry": "warning", "interrupt": "warning"}
_UNLOGGED = frozenset({"injected", "unknown"})


def level(event: Event) -> str | None:
    """How serious an event is: one of LEVELS, or None if it does not belong in the log."""
    if event.kind == "system":
        found = event.level if event.level in LEVELS else _SUBTYPE_LEVELS.get(event.subtype or "", "info")
        return None if found == "info" and event.subtype in _UNLOGGED else found
    if event.kind == "compaction":
        return "info"
    return _STATUS_LEVELS.get(event.status) if event.status else None


def logs(thread: Session) -> list[dict[str, Any]]:
    """Tool and API failures, retries, hooks and the client's other notes, in order."""
    return [
        {
            "key": event.key,
            "time": event.time,
            "line": event.line,
            "level": found,
            "type": _log_type(event),
            "name": event.tool or (event.fields or {}).get("name"),
            "text": event.text,
        }
        for event in thread.events
        if (found := level(event))
    ]


def tool_figures(thread: Session, results: dict[str, Event] | None = None) -> list[dict[str, Any]]:
    """For each tool, the most used first: calls, errors, output size and the time from call to result.

    Rewound calls do not count. That time includes any wait for approval. Pass `turns.results` if it is at hand.
    """
    results = turns.results(thread) if results is None else results
    used: dict[str, list[tuple[Event, Event | None]]] = {}
    for event in thread.events:
        if event.kind == "call" and not event.abandoned:
            used.setdefault(event.tool or "unknown", []).append((event, results.get(event.key)))
    rows = [_figures(tool, pairs, "errors" not in thread.unrecorded) for tool, pairs in used.items()]
    return sorted(rows, key=lambda row: -row["calls"])


def _log_type(event: Event) -> str:
    if event.kind in ("call", "result"):
        return "tool"
    return event.subtype if event.kind == "system" and event.subtype else event.kind


def _figures(tool: str, pairs: list[tuple[Event, Event | None]], knows_errors: bool) -> dict[str, Any]:
    answered = [(call, result) for call, result in pairs if result is not None]
    timed = [(call.time, result.time) for call, result in answered if call.time is not None and result.time is not None]
    waits = sorted([end - start for start, end in timed if end >= start])
    sizes = [result.chars or len(result.text) for _, result in answered]
    failures = [result.status for _, result in answered if result.status in FAILED and not result.abandoned]
    return {
        "tool": tool,
        "calls": len(pairs),
        "errors": len(failures) if knows_errors else None,
        "rejected": failures.count("rejected") if knows_errors else None,  # of the errors, though no tool failed
        "median_ms": waits[(len(waits) - 1) // 2] if waits else None,
        "longest_ms": waits[-1] if waits else None,
        "total_ms": sum(waits) if waits else None,
        "output_chars": sum(sizes) if sizes else None,
        "largest_chars": max(sizes, default=None),
    }

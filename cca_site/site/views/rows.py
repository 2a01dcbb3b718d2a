"""The one line that stands for a tool call, or for any other event that is shown folded."""

from functools import lru_cache

from msgspec import Struct

from cca_site.analysis.actions.activity import acted_on
from cca_site.analysis.threads import tools
from cca_site.model import FAILED, Event
from cca_site.site.labels import last_words, line
from cca_site.support.text import clip_start, compact, duration, plural

SUBJECT = 90  # characters, which is what the Tools column holds on a wide screen
SLOW = 1000  # milliseconds; a quicker call's time is shown only when it is opened
_FAILURES = {"error": "failed", "rejected": "rejected", "interrupted": "interrupted"}
NAME, REASON = 60, 160  # characters of a tool's name, and of what a failure said last


class CallRow(Struct, gc=False, omit_defaults=True):
    """What a folded line shows."""

    kind: str  # of a call, one of `tools.KINDS`
    name: str
    subject: str = ""  # the file, command or pattern
    state: str = ""  # "error", "rejected", "interrupted" or "pending"; empty if all went well
    outcome: str = ""  # such as "12 lines" or "failed"; empty where `lines` says it
    lines: tuple[int, int] | None = None  # added and removed
    took: str = ""
    reason: str = ""  # what a failure said last


def of_call(source: str, cwd: str | None, call: Event, result: Event | None) -> CallRow:
    """The row for a call, with its result if it has one."""
    kind = "edit" if call.edits else tools.kind(source, call.tool)
    subject = acted_on(source, call, cwd)
    if kind in ("read", "edit"):
        subject = clip_start(subject, SUBJECT)
    others = len({edit.path for edit in call.edits}) - 1 if call.edits else 0
    more = f" and {others} more" if others > 0 else ""
    return _with_outcome(CallRow(kind, _name(call.tool), line(subject, SUBJECT) + more), call, result)


def of_stray_result(result: Event) -> CallRow:
    """The row for a result whose call is not in the thread, or already has one."""
    return _with_outcome(CallRow("result", _name(result.tool), "result"), Event("call"), result)


@lru_cache(maxsize=1024)
def _name(tool: str | None) -> str:
    return line(tools.label(tool), NAME) if tool else "Tool"


def _with_outcome(row: CallRow, call: Event, result: Event | None) -> CallRow:
    status = (result or call).status or ""
    if status in _FAILURES:
        row.state, row.outcome = status, _FAILURES[status]
    elif call.added is not None:
        row.lines = (call.added, call.removed or 0)
    else:
        row.outcome = _size(result) if result else "no result"
    if result is None:
        row.state = "pending"
        return row
    if call.time is not None and result.time is not None and result.time - call.time >= SLOW:
        row.took = duration(result.time - call.time)
    if status in FAILED:
        row.reason = line(last_words(result.text), REASON)
    return row


def _size(result: Event) -> str:
    text = result.text
    if result.chars is not None:
        return f"{compact(result.chars)} chars"
    if not text:
        return plural(len(result.images), "image") if result.images else "empty"
    return plural(text.count("\n", 0, -1) + 1, "line")

"""What of a session is searched, and how much each kind of text counts."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from cca_site.analysis.threads import tools
from cca_site.model import FAILED, Event, Session, Summary
from cca_site.search import words
from cca_site.support.text import strip_ansi

# How much a match counts in each field.
WEIGHTS = {
    "title": 6.0,
    "about": 2.0,  # the project, branches, commits and pull requests
    "asked": 3.0,  # the first prompt
    "prompt": 2.0,
    "reply": 1.0,
    "error": 1.0,
    "call": 0.7,  # a tool's name and input
    "file": 0.7,  # a call that reads or changes a file
    "output": 0.3,
    "listing": 0.1,  # what a read or a search returned
    "edit": 0.2,
    "thinking": 0.2,
}
# The bonus for having every term in one of these.
TOGETHER = {"title": 1.0, "asked": 0.6, "prompt": 0.4, "error": 0.4, "call": 0.2, "file": 0.2}
RECENCY, HALF_LIFE = 0.3, 14 * 86_400_000  # the newest session's bonus, and the milliseconds that halve it

_SAID = {"reply": "reply", "thinking": "thinking", "teammate": "reply", "notice": "output", "compaction": "output"}
_HOUSEKEEPING = re.compile(r"warmup|/(?:clear|exit|quit|resume|compact|login|logout|cost|status)", re.IGNORECASE)
_GREETING = re.compile(r"I['’]m Claude|ready to (?:help|assist)|No response requested")
_GREETING_LENGTH = 200  # characters; a longer reply says more than hello
_LONGEST_WORD = 80  # characters that `ending` goes back to find the start of one


class Passage(Struct, array_like=True, gc=False):
    """One piece of searchable text, and the event that it came from."""

    field: str  # a key of WEIGHTS
    text: str
    key: str | None = None  # its event's
    time: int | None = None
    agent: str | None = None  # the id of the subagent whose thread holds it


def of_summary(summary: Summary) -> list[Passage]:
    """A session's title, and its project, branches, pull requests and commits."""
    prs = [f"PR #{pr.number}" for pr in summary.prs]
    facts = dict.fromkeys([summary.project, summary.branch, *summary.branches, *prs, *summary.commits])
    title = "" if _HOUSEKEEPING.fullmatch(summary.title or "") else summary.title or ""
    return [Passage("title", title), Passage("about", " · ".join(filter(None, facts)))]


def of_thread(session: Session, thread: Session) -> list[Passage]:
    """A thread's passages, in order. There are none in a thread that only warms the client up or clears it."""
    agent = None if thread is session else thread.id
    found: list[Passage] = []
    kinds: dict[str | None, str] = {}
    prompt = "asked" if agent is None else "reply"  # an agent wrote a subagent's task
    warming = False
    for event in thread.events:
        kind, text = event.kind, event.text
        field: str | None
        if kind == "call":
            used = kinds[event.key] = tools.kind(session.source, event.tool)
            field = "file" if event.edits or used in ("read", "edit") else "call"
            text = _call(event, used)
            if event.edits:
                found.append(
                    Passage("edit", "\n".join([edit.text for edit in event.edits]), event.key, event.time, agent)
                )
        elif kind == "result":
            field = _result_field(event, kinds.get(event.call))
        elif kind == "prompt":
            warming = bool(_HOUSEKEEPING.fullmatch(text))
            field = None if warming else prompt
            prompt = "prompt" if field == "asked" else prompt
        else:
            field = None if warming and kind in ("reply", "thinking") else _field(event)
        if field and text:
            found.append(Passage(field, strip_ansi(text), event.key, event.time, agent))
    return found


def tokens(found: Iterable[Passage]) -> dict[str, set[bytes]]:
    """The distinct tokens of each field that has any text."""
    texts: dict[str, list[str]] = {}
    for passage in found:
        texts.setdefault(passage.field, []).append(passage.text)
    return {field: words.tokens(parts) for field, parts in texts.items()}


def ending(text: str, length: int) -> str:
    """About that many of its last characters, from the start of a word if one is near."""
    return text[text.rfind(" ", -length - _LONGEST_WORD, -length) + 1 or -length - _LONGEST_WORD :]


def recency(summary: Summary, newest: int) -> float:
    """The factor by which a session's score rises for being recent."""
    time = summary.ended or summary.started
    return 1.0 if time is None else 1 + RECENCY * float(0.5 ** ((newest - time) / HALF_LIFE))


def _result_field(result: Event, tool_kind: str | None) -> str:
    if result.status in FAILED:
        return "error"
    return "listing" if tool_kind in ("read", "edit", "search") else "output"


def _field(event: Event) -> str | None:
    if event.kind == "command" and event.subtype == "output":
        return "output"
    if event.kind == "command":
        return None if _HOUSEKEEPING.fullmatch(event.text) else "prompt"
    if event.kind == "system":
        return "error" if event.subtype == "api_error" or event.level == "error" else None
    if event.kind == "reply" and len(event.text) < _GREETING_LENGTH and _GREETING.search(event.text):
        return None
    return _SAID.get(event.kind)


def _call(event: Event, kind: str) -> str:
    paths = [edit.path for edit in event.edits or ()]
    # To other tools a number is an offset, a limit or a timeout. To these it may be an issue's.
    strings = _strings(event.fields, numbers=kind in ("mcp", "other"))
    return " ".join(dict.fromkeys([event.tool or "", *paths, *strings, event.text])).strip()


def _strings(value: Any, numbers: bool) -> Iterator[str]:
    for item in value.values() if isinstance(value, dict) else value or ():
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            yield from _strings(item, numbers)
        elif numbers and type(item) is int:
            yield str(item)

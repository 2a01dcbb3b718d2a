"""Sums up a session for `cca inspect`. Every sentence is quoted from the transcript, never made up."""

import re
from collections.abc import Iterator

from msgspec import Struct

from cca_site.analysis.accounting import findings, ledger
from cca_site.analysis.actions import activity, dropped, intent, phrases
from cca_site.analysis.pricing import Prices
from cca_site.analysis.threads.trace import Trace
from cca_site.model import FEEDBACK, Event, Session
from cca_site.model.facts.plans import request_in
from cca_site.model.revision import typed_with
from cca_site.support.lines import MOST_PER_COLUMN, cut, line
from cca_site.support.text import strip_ansi

LENGTH = 300  # columns of a quotation
_READ = MOST_PER_COLUMN * LENGTH  # characters that are enough to fill those
_CODE = r"(?s)```.*?(?:```|\Z)"
_MARKUP = r"(?m)^\s*(?:#+|[-*>]|\d+\.) +|\*\*"
_RULE = r"^Permission to use .*has been denied|^The user has specified a rule"
_FAULT = r"(?i)error|fail|fatal|exception|denied|not found|no such|panic"


class RecapQuote(Struct):
    """The start of a message, on one line."""

    text: str
    key: str
    time: int | None


class FailedCall(Struct):
    """Calls that failed in the same way."""

    tool: str
    target: str
    message: str
    key: str  # of the first such call
    count: int = 1


class Recap(Struct):
    """What was asked, done and decided in a session, what failed, and where the money went."""

    asked: list[RecapQuote]
    done: list[RecapQuote]  # the last reply to each prompt
    decisions: list[RecapQuote]
    errors: list[FailedCall]
    activity: activity.Activity
    findings: list[findings.Finding]


def make(session: Session, prices: Prices) -> Recap:
    """Read a session's recap off its events. Rewound turns count only as dropped attempts."""
    weighed = ledger.weigh(session, prices)
    events = [event for event in session.events if not event.abandoned]
    exchanges = list(_exchanges(events))
    done = activity.gather(session, weighed.traces)
    return Recap(
        [_quote(event, request_in(event.text)) for asked, _ in exchanges for event in asked if event.text.strip()],
        [_quote(reply, text) for _, reply in exchanges if reply and (text := _run_on(_prose(reply.text)))],
        _decisions(session, weighed.traces),
        _failures(session, weighed.traces, {(run.agent, run.key) for run in done.tests if run.passed is False}),
        done,
        findings.find(weighed),
    )


def _quote(event: Event, text: str) -> RecapQuote:
    return RecapQuote(cut(line(text[:_READ]), LENGTH), event.key, event.time)


def _prose(text: str) -> str:
    return re.sub(_MARKUP, "", re.sub(_CODE, "", text))


def _run_on(text: str) -> str:
    """Lines as one, with a mark after each that does not end a sentence."""
    return re.sub(r"(?<=[^\s.:!?,;]) *\n\s*", " · ", text[:_READ].strip())


def _exchanges(events: list[Event]) -> Iterator[tuple[list[Event], Event | None]]:
    """What was asked, and the last reply to it. A slash command counts if the agent went on to answer it."""
    asked: list[Event] = []
    reply = command = None
    for event in events:
        answered = command is not None and event.kind in ("reply", "call")
        if answered or (event.kind == "prompt" and event.subtype not in ("queued", FEEDBACK)):
            yield asked, reply
            asked, reply, command = [command] if command and answered else [], None, None
        if event.kind == "prompt":
            asked.append(event)
        elif event.kind == "reply":
            reply = event
        elif event.kind == "command":
            command = event if event.subtype == "slash" else None
    yield asked, reply


def _decisions(session: Session, traces: list[Trace]) -> list[RecapQuote]:
    """The plans that the person approved, their corrections and answers, and what was tried and dropped."""
    found: list[tuple[Event, str]] = []
    for said in intent.statements(session):
        if said.kind == "plan":
            found.append((said.event, f"Approved a plan: {_run_on(_prose(said.text))}"))
        elif said.kind in ("correction", "answer"):
            found.append((said.event, said.text))
    found += [(one.event, f"{one.fate.capitalize()}: {one.text}") for one in dropped.attempts(session, traces)]
    return [_quote(event, text) for event, text in sorted(found, key=lambda pair: pair[0].time or 0)]


def _failures(session: Session, traces: list[Trace], failed_tests: set[tuple[str | None, str]]) -> list[FailedCall]:
    """The calls that failed or were rejected, and the failed runs of tests whose status a pipe hid."""
    found: dict[tuple[str, str, str], FailedCall] = {}
    for trace in traces:
        for call in trace.calls:
            result = call.result
            if result is None or result.abandoned:
                continue
            if call.failed or result.status == "rejected" or (trace.agent, call.event.key) in failed_tests:
                message = _refusal(result) if result.status == "rejected" else _cause(result.text)
                same = (call.event.tool or "unknown", phrases.target(session.source, session.cwd, call), message)
                found.setdefault(same, FailedCall(*same, call.event.key, 0)).count += 1
    return list(found.values())


def _refusal(result: Event) -> str:
    if re.search(_RULE, result.text[:_READ].partition("\n")[0]):
        return "refused by a permission rule"
    words = typed_with(result)
    return f"rejected by the user: {_quote(result, words).text}" if words else "rejected by the user"


def _cause(text: str) -> str:
    """The line that most likely names what went wrong: programs print it last, and the client first."""
    lines = [part for part in re.sub("</?tool_use_error>", "", strip_ansi(text)).splitlines() if part.strip()]
    if text.startswith("<tool_use_error>"):
        del lines[1:]
    named = next((part for part in reversed(lines) if re.search(_FAULT, part)), lines[-1] if lines else "")
    return cut(line(named).strip("= "), LENGTH)

"""Token counts, which are in up to three places.

Each exit writes sums to the log. Later clients also keep each request in a database, and the latest in the log too.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from cca_site.model import Event, Usage
from cca_site.sources import counts
from cca_site.sources.sqlite import read_only
from cca_site.sources.thread import Thread
from cca_site.support import times
from cca_site.support.jsonl import note
from cca_site.support.loose import Json, as_count, as_dict, as_text, dig, objects, unwrap

_KINDS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_DETAILS = ("input", "cache_read", "cache_write")
_SAME_MOMENT = 5000  # milliseconds between a request's row and its message

Tokens = Counter[tuple[str, str]]  # by model and one of _KINDS or "requests"


@dataclass
class _Exit:
    """The sums that one run of the client wrote when it ended."""

    key: str
    time: int | None
    tokens: Tokens  # since the exit before it
    resumed: int | None = None  # when the next run began
    inherited: bool = False


class _Request(NamedTuple):
    model: str
    tokens: tuple[int, ...]  # in the order of _KINDS
    time: int | None
    agent: str
    compaction: bool
    readable: bool  # False if a count was no number; then `tokens` are all zero


class Ledger:
    """Collects a session's usage from all three places, and counts each request once."""

    def __init__(self) -> None:
        self._provider: str | None = "github-copilot"
        self._requests: list[_Request] = []
        self._inherited: list[_Request] = []
        self._exits: list[_Exit] = []
        self._reported: Tokens = Counter()  # by the last exit
        self._answers: dict[str, int] = {}  # the output tokens of each request since then
        self._began = 0  # the time of the first of them
        self._crashes: list[tuple[int, int]] = []  # from then to the next resume, for runs that wrote no sums
        self._unreadable: list[tuple[str, str, int | None]] = []  # sums that are no numbers: key, model, time

    def answered(self, name: str, message: Json, time: int | None) -> None:
        """Note an answer of the current run, to check the sums that the run ends with."""
        if not self._answers:
            self._began = time or 0
        self._answers[as_text(message.get("apiCallId")) or name] = as_count(message.get("outputTokens"))

    def record(self, usage: Json, time: int | None, agent: str, compaction: bool = False) -> None:
        """Note one request that the log holds."""
        if usage.get("isByok"):
            self._provider = None
        request = _request(as_text(usage.get("model")), [usage.get(kind) for kind in _KINDS], time, agent, compaction)
        if request.model and (any(request.tokens) or not request.readable):
            self._requests.append(request)

    def fork(self) -> None:
        """Treat all usage so far as the parent's. The fork's own sums carry on from it."""
        self._inherited += self._requests
        self._requests, self._crashes, self._unreadable, self._answers = [], [], [], {}
        for end in self._exits:
            end.inherited = True

    def resume(self, time: int | None) -> None:
        """Start a new run. If the last one answered and wrote no sums, it crashed."""
        if self._exits and self._exits[-1].resumed is None:
            self._exits[-1].resumed = time
        if self._answers:
            self._crashes.append((self._began, time or 0))
            self._answers = {}

    def gaps(self, threads: dict[str, Thread]) -> list[int | None]:
        """When each run with no usage was resumed; None if it is the last run. Call `add_requests` first."""
        moments = [usage.time or 0 for thread in threads.values() for usage in thread.session.requests]
        if not moments:
            return []
        runs = list(self._crashes)
        if self._answers:
            runs.append((self._began, times.LATEST))
        missing = (end for began, end in runs if not any(began - _SAME_MOMENT <= moment < end for moment in moments))
        return [None if end == times.LATEST else end for end in missing]

    def shut_down(self, key: str, time: int | None, data: Json) -> None:
        """Take the sums that the client wrote at an exit."""
        reported: Tokens = Counter()
        for model, metrics in as_dict(data.get("modelMetrics")).items():
            recorded = [dig(metrics, "usage", kind) for kind in _KINDS]
            if not counts.are_readable(recorded, {}):
                self._unreadable.append((key, model, time))
                reported.update({name: count for name, count in self._reported.items() if name[0] == model})
                continue
            reported[model, "requests"] = as_count(dig(metrics, "requests", "count"))
            reported.update({(model, kind): as_count(count) for kind, count in zip(_KINDS, recorded, strict=True)})
        if not reported.total():
            return
        # Some versions count from zero after a resume and some carry on. A sum that was carried on has grown by at
        # least what was answered since.
        growth = reported - self._reported
        carried = (
            reported >= self._reported
            and _sum(growth, "outputTokens") >= sum(self._answers.values())
            and (_sum(growth, "requests") >= len(self._answers) or not _sum(reported, "requests"))
        )
        self._exits.append(_Exit(key, time, growth if carried else reported))
        self._reported, self._answers = reported, {}

    def add_requests(self, threads: dict[str, Thread], store: str | None, session: str) -> None:
        """Record each request, then whatever an exit reports beyond them. The main thread is under ""."""
        requests = _keyed(self._requests) | _keyed(_rows(store, session) if store else [])
        for key, request in sorted(requests.items(), key=lambda pair: pair[1].time or 0):
            owner = threads.get(request.agent)
            side = owner is None or request.compaction
            if request.readable:
                (owner or threads[""]).request(key, self._usage(request.model, request.tokens, request.time, side))
            else:
                _add_unknown(owner or threads[""], key, request.model, request.time)
        for key, model, time in self._unreadable:
            _add_unknown(threads[""], f"{key}:{model}", model, time)
        for thread in threads.values():
            _link(thread.session.events, thread.session.requests)
        for model, tokens, time, _, compaction, _ in (*self._inherited, *requests.values()):
            end = next((end for end in self._exits if (time or 0) < (end.resumed or times.LATEST)), None)
            if end and not compaction:  # which the sums leave out
                end.tokens.subtract({(model, kind): number for kind, number in zip(_KINDS, tokens, strict=True)})
                end.tokens[model, "requests"] -= 1
        for end in self._exits:
            # Over all models, since a request may spell its model differently.
            if not end.inherited and _sum(end.tokens, "inputTokens") > 0:
                for model in sorted({model for model, _ in end.tokens}):
                    rest = tuple(max(end.tokens[model, kind], 0) for kind in _KINDS)
                    if any(rest):
                        usage = self._usage(model, rest, end.time, True)
                        usage.calls = max(end.tokens[model, "requests"], 0)
                        threads[""].request(f"{end.key}:{model}", usage)

    def _usage(self, model: str, tokens: tuple[int, ...], time: int | None, side: bool) -> Usage:
        sent, output, read, written = tokens
        fresh = max(sent - read - written, 0)
        return Usage(model, fresh, output, read, written, time=time, side=side, provider=self._provider)


def _request(model: str, recorded: list[object], time: int | None, agent: str, compaction: bool) -> _Request:
    readable = counts.are_readable(recorded, {})
    tokens = tuple(as_count(count) if readable else 0 for count in recorded)
    return _Request(model, tokens, time, agent, compaction, readable)


def _add_unknown(thread: Thread, key: str, model: str, time: int | None) -> None:
    note(thread.session.problems, counts.NOT_NUMBERS)
    thread.request(key, counts.unknown(model, time))


def _keyed(requests: list[_Request]) -> dict[str, _Request]:
    """The requests by key. The log and the database share no id, so a request is known by its figures."""
    seen: Counter[str] = Counter()
    keyed = {}
    for request in requests:
        figures = f"{request.tokens[0]}:{request.tokens[1]}"
        seen[figures] += 1
        keyed[f"{figures}:{seen[figures]}"] = request
    return keyed


def _sum(tokens: Tokens, kind: str) -> int:
    return sum(number for key, number in tokens.items() if key[1] == kind)


def _rows(store: str, session: str) -> list[_Request]:
    with read_only(store) as database:
        cursor = database.execute(
            "SELECT * FROM assistant_usage_events WHERE session_id = ? ORDER BY rowid", (session,)
        )
        names = [column[0] for column in cursor.description]
        return [_from_row(dict(zip(names, row, strict=True))) for row in cursor]


def _from_row(row: Json) -> _Request:
    """The request in a row of the database. The billing details have cache writes that the columns can lack."""
    tokens: list[object] = [row.get(column) for column in _COLUMNS]
    details: Counter[str] = Counter()
    for detail in objects(unwrap(row.get("token_details_json"))):
        details[as_text(detail.get("tokenType"))] += as_count(detail.get("tokenCount"))
    if details and sum(details[kind] for kind in _DETAILS) == as_count(tokens[0]):
        tokens[2:] = details["cache_read"], details["cache_write"]
    time, compaction = times.parse(row.get("created_at")), row.get("initiator") == "compaction"
    return _request(as_text(row.get("model")), tokens, time, as_text(row.get("agent_id")), compaction)


def _link(events: list[Event], requests: list[Usage]) -> None:
    """Tie each event to the request nearest in time. They may share no id, but both are written as a request ends."""
    moments = sorted((usage.time, index) for index, usage in enumerate(requests) if usage.time and not usage.side)
    for event in events if moments else ():
        if event.time and event.kind in ("reply", "thinking", "call"):
            after = bisect_left(moments, (event.time, 0))
            gap, index = min((abs(time - event.time), index) for time, index in moments[max(after - 1, 0) : after + 1])
            event.api = index if gap <= _SAME_MOMENT else None

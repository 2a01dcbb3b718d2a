"""The read-only JSON interface. docs/api.md describes it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec

from cca_site import __version__
from cca_site.analysis.accounting import breakdown
from cca_site.analysis.actions import boards
from cca_site.analysis.lists.filters import Filter
from cca_site.analysis.lists.rows import document, row
from cca_site.analysis.threads import agents, health, timeline
from cca_site.export.options import Options
from cca_site.export.raw_history import RawHistory
from cca_site.live import web
from cca_site.live.catalogue import ListedSession
from cca_site.live.renderer import OpenSession, Renderer
from cca_site.live.web import RefusalError, Response
from cca_site.model import Event, Session, totals
from cca_site.support import dates, times
from cca_site.support.errors import CcaError

LIMIT, MAX_LIMIT = 100, 1000  # items in a page: by default, and at most
_UNBOUNDED = 10**12  # past any number that a parameter may hold
_TIMES = frozenset({"time", "started", "ended"})
_VERBATIM = frozenset({"fields"})  # a tool's own input may use those names


class ApiRequest:
    """One request: its parameters, and what they name."""

    def __init__(self, renderer: Renderer, options: Options | None, running: set[str], query: dict[str, str]) -> None:
        self.renderer, self.options, self.running, self.query = renderer, options, running, query
        self.catalogue = renderer.catalogue
        self.prices = self.catalogue.site.prices
        self.parts: dict[str, str] = {}  # of the path
        self.agent = query.get("agent") or None

    @cached_property
    def known(self) -> ListedSession:
        """The session that the path names, by its key, its id, or its source and id."""
        name, shown = self.parts["id"], self.catalogue.shown
        names = (
            (known, (known.key, known.summary.id, f"{known.summary.source}:{known.summary.id}"))
            for known in shown.values()
        )
        found = [shown[name]] if name in shown else [known for known, own in names if name in own]
        if len(found) > 1:
            raise RefusalError(409, "Several sessions have this id. Put its source and a colon before it.")
        if not found:
            raise RefusalError(404, "There is no such session.")
        return found[0]

    @cached_property
    def opened(self) -> OpenSession:
        """That session, loaded or taken from memory."""
        return self.renderer.open(self.known)

    @property
    def session(self) -> Session:
        """That session's events and subagents."""
        return self.opened.session

    @property
    def thread(self) -> Session:
        """The subagent that `agent` names, else the session's own thread."""
        found = [agent for agent in self.session.subagents if agent.id == self.agent] if self.agent else [self.session]
        if not found:
            raise RefusalError(404, "This session has no such subagent.")
        return found[0]

    @property
    def event(self) -> Event:
        """The event that the path names."""
        found = next((event for event in self.thread.events if event.key == self.parts["key"]), None)
        if found is None:
            raise RefusalError(404, "There is no such event.")
        return found

    @property
    def history(self) -> RawHistory:
        """That session in this machine's history."""
        return RawHistory(
            self.session, self.opened.known.stored, self.catalogue.archive, self.catalogue.settings, self.options
        )

    def row(self, known: ListedSession) -> dict[str, Any]:
        """A session's row, with its key and whether it is running."""
        extras = {"key": known.key, "running": known.key in self.running}
        return row(known.summary, self.prices, self.catalogue.site.section) | extras

    def number(self, name: str, default: int, least: int = 0, most: int = _UNBOUNDED) -> int:
        """A parameter that must be a whole number within bounds."""
        text = self.query.get(name) or str(default)
        if not (re.fullmatch("[0-9]{1,12}", text) and least <= int(text) <= most):
            bound = f"from {least} to {most}" if most < _UNBOUNDED else f"of {least} or more"
            raise RefusalError(400, f"`{name}` must be a whole number {bound}.")
        return int(text)

    def flag(self, name: str) -> bool:
        """Whether a parameter is given, and is neither 0 nor false."""
        return self.query.get(name, "") not in ("", "0", "false")

    def admits(self, name: str, value: str | None) -> bool:
        """Whether a value is among those, between commas, that a parameter asks for."""
        return not self.query.get(name) or value in self.query[name].split(",")

    def page(self, items: Sequence[Any], show: Callable[[Any], object] | None = None) -> dict[str, Any]:
        """The items that `offset` and `limit` ask for, each passed through `show`."""
        offset, limit = self.number("offset", 0), self.number("limit", LIMIT, 1, MAX_LIMIT)
        return {
            "total": len(items),
            "offset": offset,
            "next": offset + limit if offset + limit < len(items) else None,
            "items": [(show or _plain)(item) for item in items[offset : offset + limit]],
        }


def _plain(value: object) -> Any:
    """Ready for JSON, with times as ISO 8601."""

    def convert(item: Any, name: object = None) -> Any:
        if isinstance(item, dict) and name not in _VERBATIM:
            return {key: convert(inner, key) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return [convert(inner) for inner in item]
        return times.iso(item) if name in _TIMES and type(item) is int else item

    return convert(msgspec.to_builtins(value))


def _sessions(request: ApiRequest) -> object:
    get = request.query.get
    chosen = Filter(branch=get("branch"), user=get("user"), model=get("model"), keyword=get("q"))
    try:
        chosen.start = dates.span(text)[0] if (text := get("from")) else None
        chosen.end = dates.span(text)[1] if (text := get("to")) else None
    except CcaError as error:
        raise RefusalError(400, str(error)) from error
    shown = {known.summary.path: known for known in request.catalogue.shown.values()}
    summaries = [known.summary for known in shown.values() if request.admits("source", known.summary.source)]
    return request.page([shown[summary.path] for summary in chosen.apply(summaries)], request.row)


def _whole(request: ApiRequest) -> dict[str, Any]:
    return document(
        request.session, request.known.summary, request.prices, request.catalogue.site.section, archived=True
    )


def _session(request: ApiRequest) -> object:
    def counted(thread: dict[str, Any]) -> dict[str, Any]:
        return thread | {"events": len(thread["events"]), "requests": len(thread["requests"])}

    whole = _whole(request)
    return request.row(request.known) | counted(whole) | {"subagents": [counted(agent) for agent in whole["subagents"]]}


def _events(request: ApiRequest) -> object:
    words, line, issues = (
        request.query.get("q", "").casefold().split(),
        request.number("line", 0),
        request.flag("issues"),
    )

    def wanted(event: Event) -> bool:
        if not (request.admits("kind", event.kind) and request.admits("tool", event.tool)):
            return False
        if (line and event.line != line) or (issues and health.level(event) not in ("error", "warning")):
            return False
        if not words:
            return True
        text = "\n".join(_texts(msgspec.to_builtins([event.text, event.fields, event.edits]))).casefold()
        return all(word in text for word in words)

    return request.page([event for event in request.thread.events if wanted(event)])


def _texts(value: object) -> Iterator[str]:
    """The values in it, at any depth, without their names."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)


def _event(request: ApiRequest) -> object:
    event, events = request.event, request.thread.events
    return {
        "event": _plain(event),
        "call": _plain(next((other for other in events if other.key == event.call), None)),
        "results": _plain([other for other in events if other.call == event.key]),
    }


def _usage(request: ApiRequest) -> object:
    summary = totals.summarize(request.thread) if request.agent else request.known.summary
    return request.page(breakdown.model_rows(summary.usage, request.prices, request.known.summary.rates))


def _timeline(request: ApiRequest) -> object:
    found = timeline.Timeline(request.thread)
    return found.figures | request.page(found.turns)


def _steps(request: ApiRequest) -> object:
    found, number = timeline.Timeline(request.thread), int(request.parts["number"])
    if not 1 <= number <= len(found.turns):
        raise RefusalError(404, "There is no such turn.")
    return request.page(found.steps(number))


def _context(request: ApiRequest) -> object:
    scope = request.query.get("scope", "all")
    if scope not in ("all", "recent"):
        raise RefusalError(400, "`scope` must be `all` or `recent`.")
    history, kinds = timeline.history(request.thread, recent=scope == "recent"), Counter[str]()
    for item in history:
        kinds[item["kind"]] += item["chars"]
    return {"chars_by_kind": dict(kinds.most_common()), "stated": request.thread.context or None} | request.page(
        history
    )


# `{id}`, `{key}` and `{number}` each stand for one part of the path.
ROUTES: dict[str, Callable[[ApiRequest], object]] = {
    "": lambda request: {"version": __version__, "sessions": len(request.catalogue.shown), "routes": list(ROUTES)[1:]},
    "sessions": _sessions,
    "sessions/{id}": _session,
    "sessions/{id}/export": _whole,
    "sessions/{id}/events": _events,
    "sessions/{id}/events/{key}": _event,
    "sessions/{id}/events/{key}/raw": lambda request: request.history.record(request.agent, request.event),
    "sessions/{id}/events/{key}/images/{number}": lambda request: Response(
        *request.history.image(request.agent, request.event, int(request.parts["number"]))
    ),
    "sessions/{id}/requests": lambda request: request.page(request.thread.requests),
    "sessions/{id}/timeline": _timeline,
    "sessions/{id}/timeline/{number}": _steps,
    "sessions/{id}/timeline/trend": lambda request: request.page(timeline.trend(request.thread)),
    "sessions/{id}/timeline/gaps": lambda request: request.page(timeline.Timeline(request.thread).gaps),
    "sessions/{id}/timeline/changes": lambda request: request.page(list(timeline.changes(request.thread))),
    "sessions/{id}/context": _context,
    "sessions/{id}/usage": _usage,
    "sessions/{id}/agents": lambda request: request.page(agents.tree(request.session, request.prices)),
    "sessions/{id}/tasks": lambda request: request.page(boards.tasks(request.session)),
    "sessions/{id}/cron": lambda request: request.page(boards.cron(request.session)),
    "sessions/{id}/questions": lambda request: request.page(boards.questions(request.session)),
    "sessions/{id}/tools": lambda request: request.page(health.tool_figures(request.thread)),
    "sessions/{id}/logs": lambda request: request.page(
        [x for x in health.logs(request.thread) if request.admits("level", x["level"])]
    ),
}
_PARTS = {"id": "(?P<id>[^/]+)", "key": "(?P<key>[^/]+)", "number": "(?P<number>[0-9]{1,6})"}


def answer(path: str, request: ApiRequest) -> Response:
    """Answer a request for the path that follows `api/`."""
    for pattern, route in ROUTES.items():
        if match := re.fullmatch(pattern.format(**_PARTS), path.removesuffix("/")):
            request.parts = match.groupdict()
            value = route(request)
            return value if isinstance(value, Response) else web.json(value)
    raise RefusalError(404, "There is no such route. `api/` lists them.")

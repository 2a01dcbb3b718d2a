"""The Discussion tab: a thread's turns in the columns Input, Assistant and Tools. Its template is cca/session.html."""

import re

from msgspec import Struct

from cca_site.analysis.threads import turns
from cca_site.model import Event, totals, urls
from cca_site.site import render, thread_data
from cca_site.site.context import File
from cca_site.site.labels import WIDTH, line, mode_name, prose_line
from cca_site.site.threads import SiteThread
from cca_site.site.views import items, rows
from cca_site.site.views.header import HeaderView, Named, header
from cca_site.site.views.items import Divider, Fold, Subagent
from cca_site.site.views.layout import Band, Layout, Place
from cca_site.site.views.turns import TurnFigures, figures
from cca_site.support.text import duration

LONG = 600  # events; past this, the browser skips the layout of what is out of sight
LAST_REPLY = 300  # characters of it at the top of the page
_PLACES: dict[str, Place] = {
    "prompt": "in",
    "command": "in",
    "teammate": "in",
    "notice": "in",
    "compaction": "across",
    "call": "act",
    "result": "act",
    "skill": "act",
}
_AFTER_SLASH = re.compile(r"(?<=[\\/])")
_BESIDE_A_CALL = ("hook", "injected", "unknown")  # system events that stay in the Tools column after a call


class TurnView(Struct, kw_only=True):
    """One turn, laid out in columns."""

    key: str  # of its first event
    time: int | None
    mode: str | None  # if its prompt changed it
    figures: TurnFigures
    rewound: str | None  # if all of it was rewound: the start of its prompt
    bands: list[Band]


class ChangedFile(Struct):
    """One entry in the list of changed files at the top of the page."""

    path: str
    folder: str  # the nearest one, with its slash
    name: str
    url: str  # of its first edit
    added: int
    removed: int


class Discussion(Struct, kw_only=True):
    """What cca/session.html shows."""

    header: HeaderView
    data: str  # the address of the thread's data
    is_long: bool
    unrecorded: list[str]
    changed: list[ChangedFile]  # by the thread and its subagents, the most changed first
    last_reply: Named | None
    turns: list[TurnView]
    others: list[Subagent]  # those that no call on the page accounts for


def files(thread: SiteThread) -> list[File]:
    """A thread's Discussion page."""
    data = thread_data.of(thread).files()
    return [render.page(thread.site, thread.path(), "cca/session.html", discussion(thread), data)]


def discussion(thread: SiteThread) -> Discussion:
    """Lay out a thread's turns, and gather what the top of its page shows."""
    reader = _Reader(thread)
    return Discussion(
        header=header(thread, "viewer"),
        data=thread_data.of(thread).address,
        is_long=len(thread.stored.events) > LONG,
        unrecorded=thread.stored.unrecorded,
        changed=_changed(thread),
        last_reply=_last_reply(thread),
        turns=list(map(reader.turn, thread.timeline.split, figures(thread))),
        others=_others(thread),
    )


def _changed(thread: SiteThread) -> list[ChangedFile]:
    changed = []
    for file in thread.files:
        editor, key = thread.family.thread(file.changes[0].agent), file.changes[0].call.key
        url = f"#{urls.anchor(key)}" if editor is thread else editor.href(key=key)
        path = line(file.path[-WIDTH:])
        *folders, name = _AFTER_SLASH.split(path)
        changed.append(ChangedFile(path, "".join(folders[-1:]), name, url, file.added, file.removed))
    return changed


def _last_reply(thread: SiteThread) -> Named | None:
    for event in reversed(thread.stored.events):
        if event.kind == "reply" and not event.abandoned and event.text:
            return Named(prose_line(event.text, LAST_REPLY), f"#{urls.anchor(event.key)}")
    return None


def _others(thread: SiteThread) -> list[Subagent]:
    agents = [child for child in thread.children if child.spawn not in thread.rows]
    if thread.agent_id is None:
        agents += [agent for agent in thread.descendants() if agent.parent is None]
    return [items.subagent(agent, titled=True) for agent in agents]


class _Reader:
    """Goes through a thread's turns in order, and remembers the time and the mode between them."""

    def __init__(self, thread: SiteThread) -> None:
        self._thread = thread
        self._clock: int | None = None
        self._mode: str | None = None

    def turn(self, turn: turns.Turn, figures: TurnFigures) -> TurnView:
        opener, layout = turn.opener, Layout()
        mode = self._new_mode(opener) if opener.kind == "prompt" else None
        for event in turn.events:
            place = _PLACES.get(event.kind, "say")
            pause = self._pause_before(event)
            if pause or event.branch or event.mode:
                for divider in self._dividers(event, pause):
                    layout.add("across" if place in ("in", "across") else "between", divider)
            self._add(layout, place, event)
        return TurnView(
            key=turn.events[0].key,
            time=opener.time,
            mode=mode,
            figures=figures,
            rewound=line(opener.text) if turn.abandoned else None,
            bands=layout.finish(),
        )

    def _add(self, layout: Layout, place: Place, event: Event) -> None:
        thread = self._thread
        if event.kind == "call":
            fold = Fold(event.key, thread.rows[event.key], event.abandoned, is_call=True)
            if event.agent or event.key in thread.spawned:
                fold.subagents = self._subagents(event)
            layout.add(place, fold)
        elif event.kind == "result":
            if thread.results.get(event.call or "") is not event:
                layout.add(place, Fold(event.key, rows.of_stray_result(event), event.abandoned))
            for divider in items.milestones(thread, event):
                layout.add("between", divider)
        else:
            item = items.of_event(event)
            if event.kind == "system" and layout.place == "act" and event.subtype in _BESIDE_A_CALL:
                place = "act"
            agent = thread.family.agents.get(str((event.fields or {}).get("agent"))) if event.kind == "notice" else None
            if agent and isinstance(item, Fold):
                item.subagents = (Subagent(line(agent.title), agent.href()),)
            layout.add(place, item)

    def _pause_before(self, event: Event) -> int:
        """The milliseconds of the pause before an event, or 0. A slow call shows its own time, and is no pause."""
        if event.time is None or (self._clock is not None and event.time <= self._clock):
            return 0
        gap = 0 if self._clock is None else event.time - self._clock
        self._clock = event.time
        return gap if gap > totals.PAUSE and event.kind != "result" else 0

    def _dividers(self, event: Event, pause: int) -> list[Divider]:
        """What changed before an event."""
        found = [Divider("clock", f"{duration(pause)} pause")] if pause else []
        if event.branch:
            found.append(Divider("branch", "Switched to", detail=line(event.branch)))
        if event.mode and event.kind != "prompt" and (mode := self._new_mode(event)):
            found.append(Divider("tool", "Mode:", detail=mode))
        return found

    def _new_mode(self, event: Event) -> str | None:
        """The name of the mode that an event changes to. Starting in the default one is no change."""
        is_usual_start = self._mode is None and event.mode == "default"
        self._mode = event.mode or self._mode
        return line(mode_name(event.mode), items.NAME) if event.mode and not is_usual_start else None

    def _subagents(self, call: Event) -> tuple[Subagent, ...]:
        """Those that a call spawned or resumed."""
        agents = list(self._thread.spawned.get(call.key, ()))
        resumed = self._thread.family.agents.get(call.agent or "")
        if resumed is not None and resumed not in agents:
            agents.append(resumed)
        if len(agents) > 1:
            return tuple(items.subagent(agent, titled=True) for agent in agents)
        result = self._thread.results.get(call.key)
        return tuple(items.subagent(agent, titled=False, returned=result.text if result else "") for agent in agents)

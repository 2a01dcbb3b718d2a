"""The part of a session that `cca view` shows, whatever it is then written as."""

from collections import Counter

from msgspec import Struct

from cca_site.analysis.actions.activity import acted_on
from cca_site.analysis.pricing import Cost
from cca_site.model import FAILED, Event, Session, Summary, Usage, totals
from cca_site.model.facts import titles
from cca_site.support.errors import CcaError
from cca_site.support.lines import MOST_PER_COLUMN, cut, line
from cca_site.support.text import compact, plural
from cca_site.terminal import words

USER, ASSISTANT = "User", "Assistant"
AROUND = 2  # turns that --around shows on each side
_SPEAKERS = {"prompt": USER, "command": USER, "teammate": "Teammate", "notice": "Notice", "compaction": "Compaction"}
_TARGET = 200  # columns of a call's file or command


class ExcerptOptions(Struct, kw_only=True):
    """Which turns to show, and how much of each."""

    tools: bool = False
    verbose: bool = False  # inputs, results, and what the client put into the context
    thinking: bool = False
    subagents: bool = False
    head: int | None = None
    tail: int | None = None
    grep: str | None = None
    around: str | None = None  # an event's key

    @property
    def flags(self) -> str:
        """The options as they are typed, for the heading of a Markdown file."""
        values = {name: getattr(self, name) for name in ("tools", "verbose", "thinking", "subagents", "head", "tail")}
        given = {name: value for name, value in values.items() if value}
        return " ".join(f"--{name}" if value is True else f"--{name} {value}" for name, value in given.items())


class ExcerptCall(Struct):
    """A tool call, with its result."""

    event: Event
    target: str
    result: Event | None = None

    @property
    def failed(self) -> bool:
        """Whether it ended in an error, or was rejected."""
        return self.result is not None and self.result.status in FAILED

    @property
    def outcome(self) -> str:
        """How it ended, if there is something to say."""
        if self.result is not None and self.result.status:
            return {"error": "failed"}.get(self.result.status, line(self.result.status))
        asked = (self.result.fields or {}).get("questions") if self.result else None
        if isinstance(asked, list):
            pairs = (f"{one.get('question')} → {one.get('answer')}" for one in asked if isinstance(one, dict))
            return line("; ".join(pairs))
        return "" if self.event.added is None else words.lines_changed(self.event.added, self.event.removed)


class ExcerptTurn(Struct):
    """A person's message, or one response of the model with the calls that it made."""

    speaker: str
    time: int | None
    abandoned: bool
    parts: list[Event | ExcerptCall] = []
    events: list[Event] = []  # those that are not shown too
    usage: dict[int, Usage] = {}
    folded: list[ExcerptCall] = []  # calls that are only counted
    heading: str = ""  # starts a subagent's thread

    @property
    def facts(self) -> str:
        """Its time and tokens, on one line."""
        counts = totals.tokens(self.usage.values())
        parts = [words.when(self.time, "%H:%M:%S")] if self.time else []
        if self.abandoned:
            parts.append("rewound")
        if counts:
            parts += [f"{compact(counts['input'] + counts['cache_write'])} in", f"{compact(counts['output'])} out"]
            if counts["cache_read"]:
                parts.append(f"{compact(counts['cache_read'])} cached")
        return words.DOT.join(parts)

    @property
    def folded_note(self) -> str:
        """Such as "3 tool calls, 1 failed"; empty if no call is folded."""
        if not self.folded:
            return ""
        calls, failed = plural(len(self.folded), "tool call"), sum(call.failed for call in self.folded)
        return f"{calls}, {failed:,} failed" if failed else calls


class Excerpt(Struct):
    """The chosen turns, between facts about the whole session."""

    title: str
    opening: dict[str, str]
    body: list[ExcerptTurn | str]  # a string says what was left out there
    closing: dict[str, str]
    verbose: bool


def make(session: Session, summary: Summary, cost: Cost, choice: ExcerptOptions) -> Excerpt:
    """Choose the turns of a session that the options ask for."""
    own = _turns(session, session, choice)
    turns = list(own)
    for agent in session.subagents:
        if choice.subagents or choice.grep or any(event.key == choice.around for event in agent.events):
            for turn in _turns(session, agent, choice):
                turn.heading = line(f"Subagent {agent.role}: {titles.title(agent) or agent.id}")
                turns.append(turn)
    body = _select(turns, choice)
    speakers = Counter(turn.speaker for turn in own if not turn.abandoned)
    calls = (event for thread in session.threads for event in thread.events if event.kind == "call")
    used = Counter(event.tool for event in calls if not event.abandoned)
    closing = {"Turns": f"{speakers[USER]:,} user{words.DOT}{speakers[ASSISTANT]:,} assistant"}
    if rewound := sum(turn.abandoned for turn in own if turn.speaker in (USER, ASSISTANT)):
        closing["Turns"] += f"{words.DOT}{rewound:,} rewound"
    closing |= words.figures(summary, cost)
    if used:
        closing["Tools"] = line(", ".join(f"{name} {count:,}" for name, count in used.most_common()))
    return Excerpt(line(summary.title) or words.UNTITLED, words.about(summary), body, closing, choice.verbose)


def key_in(address: str | None) -> str | None:
    """The key of a message, given that key or the message's URL."""
    return address and address.rpartition("#")[2].partition("&")[0].removeprefix("m-").removesuffix(">")


def check_key(session: Session, key: str | None) -> None:
    """Raise if a key is given, and no event of the session has it."""
    if key and not any(event.key == key for thread in session.threads for event in thread.events):
        raise CcaError(f"session {session.id} has no message with the key {key!r}")


def label(event: Event) -> str:
    """What to call text that is neither a prompt nor a reply."""
    if event.kind in ("system", "skill"):
        return line(f"{event.subtype or event.kind} {(event.fields or {}).get('name', '')}").replace("_", " ")
    return "thinking" if event.kind == "thinking" else ""


def text_of(event: Event) -> str:
    """An event's text, with a note in place of its images."""
    images = [f"[{plural(len(event.images), 'image')}]"] if event.images else []
    text = "\n".join([event.text.strip("\n").rstrip(), *images]).strip("\n")
    return text or ("(not recorded)" if event.kind == "thinking" else "")


def _turns(session: Session, thread: Session, choice: ExcerptOptions) -> list[ExcerptTurn]:
    turns: list[ExcerptTurn] = []
    waiting: list[Event] = []  # what is hidden belongs to the turn that follows it
    calls: dict[str | None, tuple[ExcerptCall, ExcerptTurn]] = {}
    for event in thread.events:
        if event.kind == "result":
            if event.call in calls:
                call, turn = calls[event.call]
                call.result = event
                turn.events.append(event)
            continue
        shown = _is_shown(event, choice)
        waiting.append(event)
        if not shown and event.kind != "call":
            continue
        turn = _turn_for(turns, event, shown)
        turn.events += waiting
        waiting = []
        if event.api is not None and 0 <= event.api < len(thread.requests):
            turn.usage[event.api] = thread.requests[event.api]
        if event.kind == "call":
            target = acted_on(session.source, event, session.cwd)[: MOST_PER_COLUMN * _TARGET]
            call = ExcerptCall(event, cut(line(target), _TARGET))
            calls[event.key] = (call, turn)
            (turn.parts if shown else turn.folded).append(call)
        elif shown:
            turn.parts.append(event)
    if turns:
        turns[-1].events += waiting
    return turns


def _turn_for(turns: list[ExcerptTurn], event: Event, shown: bool) -> ExcerptTurn:
    """The turn that an event belongs to, which is added if it is new. Folded calls join the response before them."""
    speaker = _SPEAKERS.get(event.kind, "System" if event.kind in ("system", "skill") else ASSISTANT)
    last = turns[-1] if turns else None
    if last is not None and last.speaker == speaker and last.abandoned == event.abandoned:
        same = event.api in last.usage if event.api is not None else event.kind != "reply" or not last.parts
        continues = speaker == ASSISTANT and (not shown or (same and not last.folded))
        if continues or event.subtype == "output" or speaker == "System":
            return last
    turns.append(ExcerptTurn(speaker, event.time, event.abandoned))
    if last is not None and event.api in last.usage:  # its request began in the turn before
        del last.usage[event.api]
    return turns[-1]


def _is_shown(event: Event, choice: ExcerptOptions) -> bool:
    if event.kind == "call":
        return choice.tools or choice.verbose
    if event.kind == "thinking":
        return choice.thinking
    if event.kind in ("system", "skill"):
        return choice.verbose or event.subtype in ("api_error", "interrupt")
    return bool(event.text.strip() or event.images or event.kind == "compaction")


def _select(turns: list[ExcerptTurn], choice: ExcerptOptions) -> list[ExcerptTurn | str]:
    kept = list(range(len(turns)))
    if choice.around:
        found = [number for number in kept if any(event.key == choice.around for event in turns[number].events)]
        kept = kept[max(found[0] - AROUND, 0) : found[0] + AROUND + 1] if found else []
    if choice.grep:
        wanted = choice.grep.casefold()
        kept = [number for number in kept if any(wanted in _searched(event) for event in turns[number].events)]
    if choice.head or choice.tail:
        kept = sorted({*kept[: choice.head or 0], *(kept[-choice.tail :] if choice.tail else ())})
    body: list[ExcerptTurn | str] = []
    following, heading = 0, ""
    for number in [*kept, len(turns)]:
        if number > following:
            body.append(f"{plural(number - following, 'turn')} left out")
        if number < len(turns):
            turn = turns[number]
            if turn.heading == heading:  # only a thread's first turn shows it
                turn.heading = ""
            else:
                heading = turn.heading
            body.append(turn)
        following = number + 1
    return body


def _searched(event: Event) -> str:
    edits = (f"{edit.path}\n{edit.text}" for edit in event.edits or ())
    return "\n".join([event.text, *map(str, (event.fields or {}).values()), *edits]).casefold()

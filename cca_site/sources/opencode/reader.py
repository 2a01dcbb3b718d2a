"""Turns messages and their parts into threads."""

import re
from pathlib import Path

from cca_site.model import Event, Session, Usage
from cca_site.sources import counts
from cca_site.sources.base import Candidate
from cca_site.sources.opencode import config, rates, store, tools
from cca_site.sources.opencode.records import REASONING_APART, USER_SHELL, Message, Stored
from cca_site.sources.outcomes import data_image
from cca_site.sources.spawns import adopt
from cca_site.sources.thread import Thread
from cca_site.support.loose import Json, as_count, as_dict, as_text, objects, stated
from cca_site.support.times import checked

_UNTITLED = re.compile(r"(New|Child) session - \d{4}-\d\d-\d\dT\S+( \(fork #\d+\))?")
_CHILD_TITLE = re.compile(r"(.*) \(@(.+) subagent\)", re.DOTALL)
_ID_CLOCK = re.compile(r"msg_([0-9a-f]{9})[0-9a-f]{3}")  # milliseconds, then a counter
_ID_CLOCK_PERIOD = 16**9
_COPYING = 60_000  # milliseconds within which a fork has copied its first message
_BOOKKEEPING = ("step-start", "step-finish", "patch", "snapshot", "agent")


def read(candidate: Candidate) -> Session | None:
    """Read a session with its subagents, its setup and its prices; None if it has no events."""
    problems: dict[str, int] = {}
    folder = Path(candidate.path).parent
    threads = [_Reader(stored, folder, problems).run() for stored in store.load(candidate, problems)]
    if not threads or not threads[0].events:
        return None
    session = adopt(threads[0], threads[1:])
    settings, setup = config.load(session.cwd, Path.home())
    session.rates = rates.stated(session, settings)
    defined = {item.name for item in setup if item.kind == "skill"}
    session.setup = [*setup, *(skill for skill in session.setup if skill.name not in defined)]
    return session


class _Reader:
    def __init__(self, stored: Stored, folder: Path, problems: dict[str, int]) -> None:
        self.stored, self.folder = stored, folder
        self.session = _header(stored.info)
        self.session.problems = problems
        self.thread = Thread(self.session)
        self.compaction: Event | None = None  # asked for, and waiting for its summary
        revert = as_dict(stored.info.get("revert"))
        self.undo_at = revert.get("partID") or revert.get("messageID")  # /undo leaves the rows until the next prompt
        self.undone_from: int | None = None
        self.user_shell = False
        self.turn: tuple[int, list[Json]] = (0, [])  # its first event, and its net changes to the working tree

    def run(self) -> Session:
        info, messages, origin = self.stored
        session = self.session
        is_fork = "(fork #" in as_text(info.get("title")) or any(_is_copy(m, session.started) for m in messages[:1])
        if origin or is_fork:
            session.fork_of = origin
            messages = [message for message in messages if not 0 < message.created < (session.started or 0)]
        for message in messages:
            self._mark_undo(message.id)
            if message.data.get("role") == "user":
                self._user(message)
            else:
                self._assistant(message)
        tools.diff_overwrites(session.events[self.turn[0] :], self.turn[1])
        if self.undone_from is not None:
            for event in session.events[self.undone_from :]:
                event.abandoned = True
        return self.thread.finish()

    def _mark_undo(self, name: str) -> None:
        if name == self.undo_at:
            self.undone_from = len(self.session.events)

    def _user(self, message: Message) -> None:
        events, time = self.session.events, checked(message.created)
        tools.diff_overwrites(events[self.turn[0] :], self.turn[1])
        self.turn = (len(events), objects(as_dict(message.data.get("summary")).get("diffs")))
        self.thread.in_mode(as_text(message.data.get("agent")))
        self.user_shell, self.compaction = False, None
        typed, images = [], []
        others: list[tuple[str, Event]] = []
        for name, part in message.parts:
            kind, text = part.get("type"), as_text(part.get("text"))
            if kind == "text" and text == USER_SHELL and part.get("synthetic"):
                self.user_shell = True
            elif kind == "text" and (part.get("synthetic") or part.get("ignored")):
                others.append(
                    (name, Event("system", text=text, subtype="injected" if part.get("synthetic") else "info"))
                )
            elif kind == "text":
                typed.append(text)
            elif kind == "file":
                images += data_image(part.get("url"))
            elif kind == "compaction":
                self.compaction = Event("compaction", subtype="auto" if part.get("auto") else "manual")
                others.append((name, self.compaction))
            elif kind == "skill":
                others.append((name, Event("skill", text=text, fields={"name": as_text(part.get("name"))})))
            elif kind == "subtask":
                command = as_text(part.get("command"))
                text = f"/{command}" if command else f"@{as_text(part.get('agent'))} {as_text(part.get('prompt'))}"
                others.append((name, Event("command", text=text, subtype="slash")))
            elif kind not in _BOOKKEEPING:
                self.thread.unknown(as_text(kind), time=time)
        if typed or (images and not others):
            self.thread.add(message.id, Event("prompt", text="\n\n".join(typed), time=time, images=images or None))
        for name, event in others:
            event.time = time
            self.thread.add(name, event)

    def _assistant(self, message: Message) -> None:
        data, time = message.data, checked(message.created)
        summary = data.get("summary") is True
        if not summary:
            self.thread.in_mode(as_text(data.get("agent") or data.get("mode")))
        # A message is one request now. Early versions held several, and kept only the last one's tokens on it.
        steps = [part for _, part in message.parts if part.get("type") == "step-finish"]
        requests = [self._request(message, index, step, summary) for index, step in enumerate(steps or [data])]
        step = 0
        for name, part in message.parts:
            self._mark_undo(name)
            kind = part.get("type")
            api = requests[min(step, len(requests) - 1)]
            if kind == "tool" and self.user_shell:
                tools.add_typed_command(self.thread, name, part, time)
            elif kind == "tool":
                tools.add_call(self.thread, name, part, time, api, self.folder)
            elif kind == "text" or kind == "reasoning":
                self._text(name, part, time, api, summary)
            elif kind == "step-finish":
                step += 1
            elif kind == "retry":
                self.thread.add(name, _failure(as_dict(part.get("error")), time, as_count(part.get("attempt"))))
            elif kind == "file":
                if images := data_image(part.get("url")):
                    self.thread.add(name, Event("reply", time=time, api=api, images=images))
            elif kind not in _BOOKKEEPING:
                self.thread.unknown(as_text(kind), time=time)
        if error := as_dict(data.get("error")):
            ended = checked(as_dict(data.get("time")).get("completed"))
            self.thread.add(message.id, _failure(error, ended or time))

    def _text(self, name: str, part: Json, time: int | None, api: int | None, summary: bool) -> None:
        text = as_text(part.get("text"))
        if not text or text.isspace():
            return
        span = as_dict(part.get("time"))
        time = checked(span.get("end") or span.get("start")) or time
        if part["type"] == "reasoning":
            self.thread.add(name, Event("thinking", text=text, time=time, api=api))
        elif summary:
            event = self.compaction = self.compaction or self.thread.add(name, Event("compaction", time=time))
            event.text, event.api = f"{event.text}\n\n{text}" if event.text else text, api
            before = next((request for request in reversed(self.session.requests) if not request.side), None)
            event.fields = {"tokens_before": before.context} if before else None
        else:
            self.thread.add(name, Event("reply", text=text, time=time, api=api))

    def _request(self, message: Message, index: int, step: Json, side: bool) -> int | None:
        data = message.data
        tokens = as_dict(step.get("tokens") or data.get("tokens"))
        cache = as_dict(tokens.get("cache"))
        recorded = [*map(tokens.get, ("input", "output", "reasoning")), cache.get("read"), cache.get("write")]
        name, model, time = f"{message.id}:{index}", as_text(data.get("modelID")), checked(message.created)
        if (numbers := counts.read(recorded, self.session.problems)) is None:
            return self.thread.request(name, counts.unknown(model, time))
        sent, output, reasoning, read, written = numbers
        usage = Usage(model, sent, output, read, written, time=time)
        usage.side, usage.provider = side, as_text(data.get("providerID")) or None
        if not _includes_reasoning(reasoning, usage, tokens, self.session.version):
            usage.output += reasoning
        if usage.output or usage.context:
            return self.thread.request(name, usage)
        has_answered = data.get("finish") and not data.get("error") and not self.user_shell
        if has_answered:
            return self.thread.request(name, counts.unknown(model, time))
        if not self.user_shell:
            self.thread.use_model(usage.model)
        return None


def _is_copy(message: Message, born: int | None) -> bool:
    """Whether a message is older than its session, yet got its id as the session began. An id starts with a clock."""
    clock = _ID_CLOCK.match(message.id)
    if clock is None or born is None or not 0 < message.created < born:
        return False
    return (int(clock[1], 16) - born) % _ID_CLOCK_PERIOD < _COPYING


def _includes_reasoning(reasoning: int, usage: Usage, tokens: Json, version: str | None) -> bool:
    """Whether the output count already includes the reasoning tokens.

    Older clients stored the provider's own count, which includes reasoning everywhere but at Google.
    """
    if REASONING_APART in tokens:
        return False
    if total := as_count(tokens.get("total")):
        return total == usage.context + usage.output
    return (
        (version or "").startswith(("0.", "1.0.", "1.1.")) and reasoning <= usage.output and "gemini" not in usage.model
    )


def _header(info: Json) -> Session:
    title = as_text(info.get("title"))
    session = Session(
        source="opencode",
        id=info["id"],
        title=None if _UNTITLED.fullmatch(title) else title or None,
        cwd=as_text(info.get("directory")) or None,
        started=checked(info.get("time_created")),
        version=as_text(info.get("version")) or None,
        parent=as_text(info.get("parent_id")) or None,
    )
    if session.parent and (child := _CHILD_TITLE.fullmatch(title)):
        session.title, session.role = child.groups()
    elif session.parent:
        session.role = as_text(info.get("agent")) or None
    return session


def _failure(error: Json, time: int | None, attempt: int = 0) -> Event:
    """The event for a failed request. The response's headers and body are stored too, and are left out."""
    data = as_dict(error.get("data"))
    text = as_text(data.get("message")) or as_text(error.get("name"))
    if error.get("name") == "MessageAbortedError":
        return Event("system", text=text, time=time, subtype="interrupt", level="warning")
    fields = stated(code=as_count(data.get("statusCode")) or None, attempt=attempt or None)
    subtype, level = ("retry", "warning") if attempt else ("api_error", "error")
    return Event("system", text=text, time=time, fields=fields, subtype=subtype, level=level)

"""Finds what led to an edit: what the person asked, what they agreed to, and what the agent said before it."""

import re

from msgspec import Struct

from cca_site.analysis.actions import intent
from cca_site.analysis.actions.intent import Statement
from cca_site.analysis.threads import agents, tools
from cca_site.blame.replay import Made
from cca_site.model import Event, Identity, Session, urls
from cca_site.support.text import clip, clip_start

QUOTE_LENGTH = 2000  # characters
_PARTIAL = re.compile("offset|limit|line|lint|range", re.IGNORECASE)  # in a read's name or input
_MOST_EDITS_AGO = 3  # what the agent said before more edits than this is about those


class Quote(Struct, frozen=True, gc=False):
    """Words from a session, perhaps shortened, and the address of their message within the site's section."""

    text: str
    url: str


class Reason(Struct, kw_only=True, gc=False):
    """Why some lines are there: the call that wrote them, and what led to it, ready to be shown."""

    session: Identity
    agent: str | None  # the subagent that made the call
    key: str
    time: int | None
    prompt: Quote | None = None
    proposal: Quote | None = None  # the reply or plan that the person agreed to
    task: str | None = None  # what the subagent was told
    words: Quote | None = None  # the agent's own, before the call

    @property
    def url(self) -> str:
        return urls.message_url(*self.session, self.agent, self.key)


class Origin(Struct, gc=False):
    """What led to a call."""

    prompt: Statement | None = None  # the last thing that the person typed before it
    plan: Statement | None = None  # a plan that they approved after typing that
    task: str | None = None  # what the subagent that made it was told
    words: Event | None = None  # the agent's last reply before it, in the same thread


class Origins:
    """The origin of each call of a session."""

    def __init__(self, session: Session) -> None:
        self.statements = intent.statements(session)
        self._session = session
        self._links = agents.links(session)
        self._threads: dict[str | None, Session] = {thread.id: thread for thread in session.subagents}
        self._by_thread: dict[str | None, dict[str, Origin]] = {}

    def of(self, agent: str | None, key: str) -> Origin:
        """The origin of a call in the session's own thread, or in a subagent's."""
        own = self._origins(agent).get(key, Origin())
        if agent is None:
            return own
        spawned = self._origins(None).get(self.spawn_of(agent) or "", Origin())
        return Origin(spawned.prompt, spawned.plan, own.task, own.words)

    def reason(self, agent: str | None, key: str, time: int | None) -> Reason:
        """A call's origin in quotations."""
        origin = self.of(agent, key)
        reason = Reason(session=self._session.identity, agent=agent, key=key, time=time)
        if origin.prompt:
            reason.prompt, reason.proposal = self.quote_statement(origin.prompt), self.quote_proposal(origin.prompt)
        if origin.plan:
            reason.proposal = self.quote_statement(origin.plan)
        if origin.task:
            reason.task = clip(origin.task, QUOTE_LENGTH)
        if origin.words:
            reason.words = self.quote(origin.words.text, agent, origin.words.key)
        return reason

    def quote(self, text: str, agent: str | None, key: str) -> Quote:
        """Shorten a text, and link it to its message."""
        url = urls.message_url(self._session.source, self._session.id, agent, key)
        return Quote(clip(text.strip(), QUOTE_LENGTH), url)

    def quote_statement(self, statement: Statement) -> Quote:
        """Quote something that the person said."""
        return self.quote(statement.text, None, statement.event.key)

    def quote_proposal(self, statement: Statement) -> Quote | None:
        """The reply that an approval agrees to. A long one keeps its end, where the question is."""
        if statement.kind != "approval" or statement.about is None:
            return None
        return self.quote(clip_start(statement.about.text.strip(), QUOTE_LENGTH), None, statement.about.key)

    def spawn_of(self, agent: str) -> str | None:
        """The key of the event in the session's own thread at which a subagent, or the one above it, began."""
        while (link := self._links.get(agent)) and link.parent is not self._session:
            agent = link.parent.id
        if link and link.spawn in self._origins(None):
            return link.spawn
        thread = self._threads.get(agent)
        start = thread and thread.started
        earlier = (event for event in reversed(self._session.events) if start and event.time and event.time <= start)
        return next((event.key for event in earlier), None)

    def _origins(self, agent: str | None) -> dict[str, Origin]:
        if agent not in self._by_thread:
            thread = self._session if agent is None else self._threads.get(agent)
            self._by_thread[agent] = self._follow(thread) if thread else {}
        return self._by_thread[agent]

    def _follow(self, thread: Session) -> dict[str, Origin]:
        """The origin of each of a thread's events, by key."""
        is_main = thread is self._session
        said = {item.event.key: item for item in self.statements if is_main and item.kind != "answer"}
        found, now, edits = {}, Origin(), 0
        for event in thread.events:
            if statement := said.get(event.key):
                now = Origin(now.prompt, statement) if event.kind == "call" else Origin(statement)
            elif event.kind == "prompt" and not (is_main or event.abandoned):
                now = Origin(task=event.text)
            elif event.kind == "reply" and event.text.strip():
                now, edits = Origin(now.prompt, now.plan, now.task, event), 0
            elif event.edits and (edits := edits + 1) > _MOST_EDITS_AGO:
                now = Origin(now.prompt, now.plan, now.task)
            found[event.key] = now
            if edits and event.kind == "call" and tools.kind(self._session.source, event.tool) == "shell":
                now = Origin(now.prompt, now.plan, now.task)  # it did what it said; later edits answer this command
        return found


def replaced_by(session: Session, made: Made) -> str | None:
    """The whole file as the agent last read or wrote it in that turn. Between turns a person may have changed it."""
    thread = next((thread for thread in session.subagents if thread.id == made.agent), session)
    reads: set[str | None] = set()
    text, path = None, made.edit.path
    for event in thread.events:
        if event.key == made.key:
            return text
        if event.kind == "prompt" or event.subtype == "slash":
            text = None
        elif event.kind == "result" and event.call in reads and event.status is None and event.chars is None:
            text = event.text
        elif event.kind == "call" and event.added is not None and not event.abandoned:
            whole = (edit.text for edit in event.edits or () if edit.path == path and edit.op != "update")
            text = next(whole, None) or text
        elif event.kind == "call" and tools.kind(session.source, event.tool) == "read":
            names = [event.tool or "", *(name for name, value in (event.fields or {}).items() if value)]
            if tools.target(session.source, event) == path and not any(map(_PARTIAL.search, names)):
                reads.add(event.key)
    return None

"""Reads subagents in each of their layouts, and ties each to the call that spawned it."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cca_site.model import Event, Session
from cca_site.sources.claude.discovery import Files
from cca_site.sources.claude.records import Record, decode, mend, read_records
from cca_site.sources.claude.state import Shared, State
from cca_site.sources.claude.transcript import Lines, Relayed, Transcript
from cca_site.support import jsonl
from cca_site.support.errors import CcaError
from cca_site.support.loose import as_text

log = logging.getLogger(__name__)


HOUSEKEEPING = ("acompact-", "aprompt_suggestion-")  # ids of the client's own requests, filed as if they were agents


class Agent(NamedTuple):
    """A subagent that has been read, but not yet tied to its call."""

    state: State
    meta: dict[str, Any]
    run: str | None = None  # the workflow run that it belongs to
    may_be_warm_up: bool = False


def agent_id(path: str) -> str:
    """The id in the name of a subagent's file."""
    return os.path.basename(path).removeprefix("agent-").removesuffix(".jsonl")


def read_meta(path: str, problems: dict[str, int]) -> dict[str, Any]:
    """Read a subagent's description file; empty if it is damaged."""
    try:
        return jsonl.loads(Path(path).read_bytes(), problems, jsonl.decode_object)
    except (OSError, *jsonl.BAD_JSON) as error:
        log.debug("%s not read: %s", path, error)
        jsonl.note(problems, "unreadable subagent descriptions")
        return {}


def read_agent(name: str, lines: Lines, shared: Shared, branch: str | None = None) -> State:
    """Read a subagent's records. If its file fails part of the way, keep what came before."""
    transcript = Transcript(Session(source="claude", id=name, role="subagent", branch=branch), shared)
    try:
        transcript.feed(lines)
    except (OSError, CcaError) as error:
        log.debug("subagent %s not read to its end: %s", name, error)
        jsonl.note(shared.problems, "unreadable subagent files")
    transcript.finish().setup = []  # it repeats the session's
    transcript.meter.share()
    return transcript.state


def attach(main: Transcript, files: Files) -> list[State]:
    """Read the subagents of a finished main thread into its session, and return their states."""
    main.shared.uuids = main.positions
    main.meter.share()
    session, agents = main.state.session, list(_read_all(main, files))
    links = _Links([main.state, *(agent.state for agent in agents)])
    found = {agent.state.session.id: links.by_id(agent) for agent in agents}
    links.taken.update(id(link[1]) for link in found.values() if link)
    for agent in sorted(agents, key=lambda agent: (agent.state.session.started or 0, agent.state.session.id)):
        child = agent.state.session
        link = found[child.id] or links.by_prompt(agent)
        if child.id.startswith(HOUSEKEEPING) or (not link and agent.may_be_warm_up and _is_idle(child)):
            for usage in child.requests:
                branch, usage.side = usage.branch, True
                main.state.request(f"{child.id} {usage.key}", usage)
                usage.branch = branch  # not the one on which the main thread ended
        elif child.events:
            _describe(agent, link, session)
            session.subagents.append(child)
    _abandon(session)
    _drop_dead_links(session)
    return [agent.state for agent in agents]


def _read_all(main: Transcript, files: Files) -> Iterator[Agent]:
    shared, branch = main.shared, main.state.session.branch
    metas = {path.removesuffix(".meta.json") + ".jsonl": read_meta(path, shared.problems) for path in files.metas}

    def depth(path: str) -> int:
        value = metas.get(path, {}).get("spawnDepth")
        return value if isinstance(value, int) else 1

    # Parents come first, since a fork repeats its parent's request.
    paths = {agent_id(path): path for path in sorted(files.agents, key=depth)}
    for name, path in paths.items():
        state = read_agent(name, read_records(path, shared.problems), shared, branch)
        above, folder = os.path.split(os.path.dirname(path))
        run = folder if os.path.basename(above) == "workflows" else None
        yield Agent(state, metas.get(path, {}), run, folder != "subagents" and not run)
    inline = _chains(main.inline)
    for name, lines in inline.items():
        if name not in paths:
            yield Agent(read_agent(name, lines, shared, branch), {}, None, True)
    for name, copies in main.relayed.items():
        if name not in inline:
            yield Agent(read_agent(name, _relayed(copies, shared.problems), shared, branch), {})


def _chains(lines: Lines) -> dict[str, list[tuple[int, Record]]]:
    """Inline records by subagent. Those that ran together are interleaved, so only `parentUuid` tells them apart."""
    chains: dict[str, list[tuple[int, Record]]] = {}
    owners: dict[str | None, str] = {}
    name = ""
    for line, record in lines:
        after_damage = name if record.parent_uuid else ""
        name = record.agent_id or owners.get(record.parent_uuid) or after_damage or record.uuid or ""
        owners[record.uuid] = name
        chains.setdefault(name, []).append((line, record))
    return chains


def _relayed(copies: list[Relayed], problems: dict[str, int]) -> Lines:
    for index, record in jsonl.parse_lines((data for _, _, data in copies), problems, decode, mend):
        line, branch, _ = copies[index - 1]
        record.git_branch = record.git_branch or branch
        yield line, record


def _is_idle(agent: Session) -> bool:
    """Whether it looks like a warm-up: the client primed its agents at start-up, with one request each."""
    return len(agent.requests) <= 1 and not any(event.kind == "call" for event in agent.events)


Link = tuple[Session, Event]  # a thread, and the call in it


class _Links:
    """Finds the call that spawned a subagent: by a recorded id, or else by its prompt."""

    def __init__(self, states: list[State]) -> None:
        self.taken: set[int] = set()
        self.calls: dict[str, Link] = {}
        self.spawned: dict[str, Link] = {}
        self.prompts: dict[str, list[Link]] = {}
        for state in states if len(states) > 1 else ():
            spawns = {id(call) for call in state.spawns}
            for call_id, call in state.calls.items():
                if id(call) in spawns or call.tool == "Skill":
                    self.calls.setdefault(call_id, (state.session, call))
            for name, call in state.spawned.items():
                self.spawned.setdefault(name, (state.session, call))
            for call in state.spawns:
                prompt = _plain(as_text((call.fields or {}).get("prompt")))
                self.prompts.setdefault(prompt, []).append((state.session, call))

    def by_id(self, agent: Agent) -> Link | None:
        child = agent.state.session
        call_id = as_text(agent.meta.get("toolUseId"))
        link = self.calls.get(call_id) or self.spawned.get(child.id) or self.spawned.get(agent.run or "")
        return link if link and link[0] is not child else None

    def by_prompt(self, agent: Agent) -> Link | None:
        child = agent.state.session
        prompt = next((event.text for event in child.events if event.kind == "prompt"), "")
        for link in self.prompts.get(_plain(prompt), ()) if prompt else ():
            if id(link[1]) not in self.taken and link[0] is not child:
                self.taken.add(id(link[1]))
                return link
        return None


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _describe(agent: Agent, link: Link | None, session: Session) -> None:
    child, meta = agent.state.session, agent.meta
    given: dict[str, Any] = {}
    if link:
        parent, call = link
        child.parent, child.spawn, given = parent.id, call.key, call.fields or {}
        call.agent = call.agent or child.id
    elif meta.get("parentAgentId"):
        child.parent = as_text(meta["parentAgentId"]) or None
    elif meta.get("spawnDepth") in (0, 1):
        child.parent = session.id
    name_from(meta, child, given)
    child.problems = {}


def name_from(meta: dict[str, Any], agent: Session, given: dict[str, Any]) -> None:
    """Set a subagent's role and title from its description file, or from the input of the call that spawned it."""
    agent.role = as_text(meta.get("agentType") or given.get("subagent_type")) or "subagent"
    agent.title = as_text(meta.get("description") or given.get("description")) or None


def _abandon(session: Session) -> None:
    """Mark the subagents of rewound turns as rewound too."""
    children: dict[tuple[str | None, str | None], list[Session]] = {}
    for agent in session.subagents:
        children.setdefault((agent.parent, agent.spawn), []).append(agent)
    threads = [session] if children else []
    for thread in threads:
        for event in thread.events:
            if event.abandoned:
                for agent in children.pop((thread.id, event.key), ()):
                    threads.append(agent)
                    for inner in agent.events:
                        inner.abandoned = True


def _drop_dead_links(session: Session) -> None:
    """Clear each parent that is missing, or is the subagent's own descendant."""
    threads: dict[str | None, Session] = {thread.id: thread for thread in session.threads}
    for agent in session.subagents:
        ancestors, name = set(), agent.parent
        while name in threads and name not in ancestors:
            ancestors.add(name)
            name = threads[name].parent
        if agent.parent not in threads or agent.id in ancestors:
            agent.parent = agent.spawn = None

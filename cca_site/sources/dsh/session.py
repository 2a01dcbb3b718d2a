"""Reads a session's log and its subagents'."""

import logging
import re

import msgspec
from msgspec import Raw, Struct

from cca_site.model import Session
from cca_site.sources.base import Candidate
from cca_site.sources.dsh import frames
from cca_site.sources.dsh.discovery import Found
from cca_site.sources.dsh.transcript import READERS, Transcript
from cca_site.sources.spawns import adopt
from cca_site.support import jsonl, times
from cca_site.support.errors import CcaError
from cca_site.support.loose import Json, as_count, as_integer, as_text

log = logging.getLogger(__name__)


# The families of events that only keep books or repeat what READERS take.
_BOOKKEEPING = re.compile(
    r"(?:agent|agent-preset|approval|assistant|compaction|deliverables|developer|feedback|goal|hook|image|job|llm"
    r"|model|sandbox|session|session-log-deepseek|step|subagent|system|team|todo|tool-workflow|turn|web"
    r"|working-directory|workspace)/|(?:session|text-chunks|reasoning-chunks|tool-call-chunks)$"
)


class Row(Struct, gc=False, rename="camel"):
    """An event whose data is decoded only if it is needed."""

    type: str
    seq: object = None
    time: object = None
    data: Raw = Raw(b"{}")
    surface_op: object = None
    ignorable: object = None


_decode_row = msgspec.json.Decoder(Row).decode


def read_session(candidate: Candidate) -> Session | None:
    """Read a session with its subagents; None if it holds no conversation."""
    own, *agents = candidate.extra
    problems: dict[str, int] = {}
    threads = {own.id: _read(own, problems)}
    session = threads[own.id].session
    if not any(event.kind in ("prompt", "reply", "call") for event in session.events):
        if problems and not own.header:
            raise CcaError(f"{own.path}: not a DeepSeek Harness session: {', '.join(problems)}")
        return None
    if own.parent is None:
        session.fork_of = as_text(own.header.get("parentSession")) or None
    for found in agents:
        try:
            threads[found.id] = _read(found, problems)
        except (CcaError, OSError) as error:
            log.debug("subagent %s not read: %s", found.path, error)
            jsonl.note(problems, "subagents that cannot be read")
            continue
        agent = threads[found.id].session
        agent.parent = found.parent if found.parent in threads else own.id
        session.subagents.append(agent)
    for agent in sorted(session.subagents, key=lambda agent: (agent.started or 0, agent.id)):
        _link(agent, threads[agent.parent or own.id])
    session.problems = problems
    return adopt(session, session.subagents)


def _read(found: Found, problems: dict[str, int]) -> Transcript:
    header = found.header
    session = Session(source="dsh", id=found.id, cwd=as_text(header.get("cwd")) or None, problems=problems)
    session.started = times.checked(header.get("createdAt"))
    session.role = "subagent" if found.parent is not None else None
    transcript = Transcript(session, found.path)
    rows = list(jsonl.parse_lines(frames.lines(found.path, problems), problems, _decode_row))
    for line, row in _own(rows, header):
        reader = READERS.get(row.type)
        if reader is None:
            if not _BOOKKEEPING.match(row.type) and not row.ignorable:
                transcript.thread.unknown(row.type, line, times.checked(row.time))
        elif not isinstance(row.surface_op, dict):  # a replacement only changes what the model is sent
            transcript.line, transcript.time = line, times.checked(row.time)
            reader(transcript, _data(row, problems))
    if not session.requests:
        session.unrecorded = ["usage"]
    session.problems = {}
    transcript.finish()
    return transcript


def _data(row: Row, problems: dict[str, int]) -> Json:
    try:
        return jsonl.loads(bytes(row.data), problems, jsonl.decode_object)
    except jsonl.BAD_JSON:
        jsonl.note(problems, "records of an unexpected shape")
        return {}


def _own(rows: list[tuple[int, Row]], header: Json) -> list[tuple[int, Row]]:
    """The events that were not copied from a parent."""
    if copied := as_count(header.get("seedLength")):
        return [(line, row) for line, row in rows if (as_integer(row.seq) or 0) >= copied]
    if not header.get("isSeeded"):
        return rows
    for index in reversed(range(len(rows))):
        if rows[index][1].type == "session/end-seed" and _data(rows[index][1], {}).get("inherited"):
            return rows[index + 1 :]
    return [(line, row) for line, row in rows if as_count(row.time) >= as_count(header.get("createdAt"))]


def _link(agent: Session, parent: Transcript) -> None:
    """Find the spawning call by the id in its result, else by its prompt or label: the latest before the start."""
    key = parent.children.get(agent.id)
    taken = set(parent.children.values())
    task = next((event.text for event in agent.events if event.kind == "prompt"), None)
    free = [
        call
        for call in parent.spawns
        if not call.agent and call.key not in taken and (call.time or 0) <= (agent.started or times.LATEST)
    ]
    calls = (
        [call for call in parent.spawns if call.key == key]
        or [call for call in free if (call.fields or {})["prompt"] == task]
        or [call for call in free if (call.fields or {})["description"] == agent.title]
    )
    if calls:
        calls[-1].agent = agent.id
        for event in parent.session.events:
            if event.kind == "notice" and event.fields == {"agent": agent.id}:
                event.call = calls[-1].key

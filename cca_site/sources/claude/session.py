"""Puts a session together from its files."""

import logging
from itertools import chain
from pathlib import Path

import msgspec

from cca_site.model import Session
from cca_site.sources.base import Search
from cca_site.sources.claude import outcomes, siblings, subagents
from cca_site.sources.claude.discovery import Files, discover
from cca_site.sources.claude.records import Tokens, read_head, read_records
from cca_site.sources.claude.state import Shared, State
from cca_site.sources.claude.transcript import Transcript
from cca_site.sources.claude.usage import add_last_requests, read_usage
from cca_site.support import times
from cca_site.support.errors import CcaError
from cca_site.support.jsonl import damage, note
from cca_site.support.loose import as_dict, as_text

log = logging.getLogger(__name__)


CONVERSATION = frozenset({"prompt", "reply", "thinking", "call", "teammate"})
HARMLESS = ("unfinished last lines", "invalid characters replaced")


def read_session(session_id: str, files: Files) -> Session | None:
    """Read a session with its subagents. None if it holds no conversation; CcaError if damage is the cause."""
    main = _read_main(session_id, files, {})
    folder = None
    if main.first is not None and not main.marks_forks:
        folder = siblings.folder_of(files.transcripts[0])
        if copied := folder.copied(files.transcripts[0], session_id, main.first):
            main = _read_main(session_id, files, copied)
    session = main.finish()
    states = [main.state]
    if files.agents or main.inline or main.relayed:
        states += subagents.attach(main, files)
    for state in states:
        add_last_requests(state, session)
    for path in files.side_calls:
        _side_calls(main.state, path)
    if not (session.subagents or any(event.kind in CONVERSATION for event in session.events)):
        if causes := [
            f"{cause}: {count}" for cause, count in damage(session.problems).items() if cause not in HARMLESS
        ]:
            path = (files.transcripts or files.agents)[0]
            raise CcaError(f"{path}: no conversation could be read ({', '.join(causes)})")
        return None
    session.title = _title(main, folder)
    outcomes.drop_boilerplate(session)
    _complete(session)
    return session


def read_lone(path: Path) -> Session | None:
    """Read one file that was named directly: a transcript, or a subagent without its session."""
    first = read_head(str(path)).first
    if not (first.is_sidechain and first.agent_id):
        found = discover(path, Search())
        return read_session(path.stem, found[0].extra if found else Files([str(path)]))
    shared = Shared([str(folder.parent) for folder in path.absolute().parents if folder.name == "subagents"], ())
    agent = subagents.read_agent(first.agent_id, read_records(str(path), shared.problems), shared).session
    meta = path.with_suffix(".meta.json")
    subagents.name_from(subagents.read_meta(str(meta), shared.problems) if meta.is_file() else {}, agent, {})
    agent.parent = first.session_id
    outcomes.drop_boilerplate(agent)
    return agent if agent.events else None


def _read_main(session_id: str, files: Files, copied: dict[str, str]) -> Transcript:
    shared = Shared(files.folders, {subagents.agent_id(path) for path in files.agents})
    main = Transcript(Session(source="claude", id=session_id), shared, copied)
    paths = files.transcripts
    if len(paths) > 1:
        paths = sorted(paths, key=lambda path: read_head(path).first.timestamp or "")
    main.feed(chain.from_iterable(read_records(path, shared.problems) for path in paths))
    return main


def _side_calls(state: State, path: str) -> None:
    """Add the requests that are paid for but appear in no transcript, such as a compaction's."""
    model, problems = "", state.shared.problems
    try:
        for line, record in read_records(path, problems):
            call = as_dict(record.attachment)
            model = as_text(as_dict(call.get("sent")).get("model")) or model
            if tokens := as_dict(call.get("came")).get("usage"):
                try:
                    usage = read_usage(msgspec.convert(tokens, Tokens), model, times.parse(record.timestamp), problems)
                except msgspec.ValidationError as error:
                    log.debug("%s not read: %s", path, error)
                    note(problems, "records of an unexpected shape")
                    continue
                usage.side = True
                _on_branch_of(state, state.request(f"side {record.uuid or line}", usage), record.git_branch)
    except (OSError, CcaError) as error:
        log.debug("%s not read: %s", path, error)
        note(problems, "unreadable records of compaction requests")


def _on_branch_of(state: State, request: int, branch: str | None) -> None:
    session = state.session
    session.requests[request].branch = None if branch in (session.branch, "HEAD", "") else branch


def _title(main: Transcript, folder: siblings.Folder | None) -> str | None:
    """The best title: the user's own, else a generated one, else a summary, else the folder's index."""
    titles = main.titles
    title = titles.custom or titles.generated
    if not title:
        title = _summary(main, folder.summaries if folder else {})
    if not title and folder:
        title = folder.indexed.get(main.state.session.id, "")
    return title.strip() or None


def _summary(main: Transcript, elsewhere: dict[str, str]) -> str:
    """The summary that ends latest in the thread, from its own file or else from the others in its folder."""
    own = main.titles.summaries
    found = (own.get(uuid) or elsewhere.get(uuid) for uuid in reversed(main.positions))
    return next(filter(None, found), "") if own or elsewhere else ""


def _complete(session: Session) -> None:
    """Fill in the session's folder, version, branch and times from its subagents."""
    for agent in session.subagents:
        session.cwd, session.version = session.cwd or agent.cwd, session.version or agent.version
        session.branch = session.branch or agent.branch
    moments = [time for thread in session.threads for time in (thread.started, thread.ended) if time is not None]
    session.started, session.ended = session.started or min(moments, default=None), max(moments, default=None)

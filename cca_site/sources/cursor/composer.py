"""Reads one of the editor's sessions, which Cursor calls composers, from its database."""

from functools import partial
from typing import TYPE_CHECKING, Any

from cca_site.model import Event, Session
from cca_site.model.totals import PAUSE
from cca_site.sources.base import Candidate
from cca_site.sources.cursor import authorship, bubbles, calls, rows
from cca_site.sources.cursor.blobs import Outputs
from cca_site.sources.cursor.bubbles import Bubble
from cca_site.sources.cursor.messages import adopt
from cca_site.sources.sqlite import read_only
from cca_site.sources.thread import Thread
from cca_site.support import markdown, times
from cca_site.support.errors import CcaError
from cca_site.support.jsonl import note
from cca_site.support.loose import as_count, as_dict, as_list, as_text, dig, first_text, objects, unwrap, unwrap_object

if TYPE_CHECKING:
    from sqlite3 import Connection

WIPED = "messages that Cursor has emptied"
_MODES = {1: "chat", 2: "agent", 3: "edit", 5: "plan"}
Link = tuple[str, Session, Event | None]  # a subagent's id, its parent, and the call that spawned it


def read(candidate: Candidate) -> Session:
    """The session as the database has it, which may be without any events."""
    session = Session(source="cursor", id=candidate.id, cwd=next(iter(candidate.extra.folders), None))
    with read_only(candidate.path) as db:
        links = _fill(session, db, candidate.path, session.problems)
        if links is None:
            raise CcaError(f"{candidate.path}: the record of session {candidate.id} is missing or damaged")
        seen = {session.id}
        for name, parent, call in links:
            if name in seen:
                continue
            seen.add(name)
            agent = Session(source="cursor", id=name, cwd=session.cwd)
            links += _fill(agent, db, candidate.path, session.problems) or ()
            if agent.events:
                adopt(agent, parent, call)
                session.subagents.append(agent)
    present = {agent.id for agent in session.subagents}
    for name, _, call in links:
        if call and name not in present:
            call.agent = None
            note(session.problems, "missing subagents")
    return session


def _fill(session: Session, db: "Connection", path: str, problems: dict[str, int]) -> list[Link] | None:
    """Read one composer into the session. Returns its subagents, or None if it cannot be read."""
    record = rows.get(db, f"composerData:{session.id}")
    composer = unwrap(record) if record else rows.heads(db).get(session.id)
    if not isinstance(composer, dict):
        return None
    _describe(session, composer)
    thread, outputs, fetch = Thread(session), Outputs(db, path, composer), partial(rows.get, db)
    links: list[Link] = []
    superseded: set[str] = set()
    messages = bubbles.in_order(composer, rows.under(db, f"bubbleId:{session.id}"), problems)
    headed = {as_text(header.get("bubbleId")) for header in objects(composer.get("fullConversationHeadersOnly"))}
    for _ in headed & rows.wiped(db, f"bubbleId:{session.id}"):
        note(problems, WIPED)
    _date(session, composer, messages)
    # Prompts name their mode by number. Where they all agree, the composer's own name for it is surer.
    modes = {as_count(bubble.unified_mode) for bubble in messages if bubble.type == bubbles.USER} - {0}
    thread.in_mode(as_text(composer.get("unifiedMode")))
    for bubble in messages:
        if bubble.type == bubbles.USER and (len(modes) > 1 or (not session.events and not composer.get("unifiedMode"))):
            thread.in_mode(_MODES.get(as_count(bubble.unified_mode)))
        if bubble.model_info:
            _use_model(thread, bubble)
        _add_text(thread, bubble)
        tool = as_dict(bubble.tool_former_data)
        if tool.get("name") or tool.get("tool"):
            call = calls.add(thread, bubble, outputs, fetch)
            if call.agent:
                links.append((call.agent, session, call))
            superseded.update(map(as_text, as_list(dig(tool, "additionalData", "supersededSubagentComposerIds"))))
    if not session.models and (model := as_text(dig(composer, "modelConfig", "modelName"))):
        session.models.append(model)
    thread.finish()
    listed = map(as_text, as_list(composer.get("subagentComposerIds")))
    return links + [(name, session, None) for name in listed if name and name not in superseded]


def _describe(session: Session, composer: dict[str, Any]) -> None:
    session.title = as_text(composer.get("name")).strip() or None
    session.unrecorded = ["usage"]  # the few counts that it keeps have no cache split, and cover some turns only
    session.branch = _latest_branch(objects(composer.get("trackedGitRepos")), session.cwd)
    breakdown = as_dict(composer.get("promptTokenBreakdown"))
    for category in objects(breakdown.get("categories")):
        session.context[first_text(category, "label", "id") or "Other"] = as_count(category.get("estimatedTokens"))
    used = as_count(breakdown.get("totalUsedTokens") or composer.get("contextTokensUsed"))
    if used and not session.context:
        session.context["Used"] = used
    if session.context and (limit := as_count(breakdown.get("maxTokens") or composer.get("contextTokenLimit"))):
        session.context["limit"] = limit


def _latest_branch(repositories: list[dict[str, Any]], cwd: str | None) -> str | None:
    """The branch that was worked on last, in the session's own repository if that lists any."""
    own = [repository for repository in repositories if repository.get("repoPath") == cwd]
    for chosen in (own, repositories):
        listed = (branch for repository in chosen for branch in objects(repository.get("branches")))
        if named := [branch for branch in listed if as_text(branch.get("branchName"))]:
            return as_text(max(named, key=_last_used)["branchName"])
    return None


def _last_used(branch: dict[str, Any]) -> int:
    stated = branch.get("lastInteractionAt")
    return as_count(stated) or times.parse(stated) or 0


def _date(session: Session, composer: dict[str, Any], messages: list[Bubble]) -> None:
    """Set the session's start and end.

    The composer's own times can be months from every message, so they count only when close, or when alone.
    """
    moments = [time for bubble in messages if (time := bubble.time)]

    def trusted(name: str) -> int | None:
        time = times.checked(composer.get(name))
        is_far = time and moments and not min(moments) - PAUSE <= time <= max(moments) + PAUSE
        return None if is_far else time

    session.started, session.ended = trusted("createdAt"), trusted("lastUpdatedAt")


def _use_model(thread: Thread, bubble: Bubble) -> None:
    models, model = thread.session.models, as_text(dig(bubble.model_info, "modelName"))
    if model and model not in models:
        if models:
            change = Event("system", text=f"Model changed to {model}", time=bubble.time, subtype="model")
            thread.add(f"{bubble.bubble_id}\0model", change)
        models.append(model)


def _add_text(thread: Thread, bubble: Bubble) -> None:
    def add(slot: str, event: Event) -> None:
        # Its start outlasts a restored checkpoint, and its id does not.
        name = bubble.bubble_id if bubble.started_at_ms is None else bubble.started_at_ms
        thread.add(f"{name}\0{slot}", event)

    text, time = as_text(bubble.text), bubble.time
    if bubble.type == bubbles.USER:
        text = text or bubbles.plain_text(bubble.rich_text)
        add("prompt", authorship.user_message(text, time, simulated=bubble.is_simulated_msg is True))
        return
    if bubble.capability_type == bubbles.SUMMARY:
        add("compaction", Event("compaction", text=text, time=time))
        return
    if thought := _thinking(bubble):
        add("thinking", Event("thinking", text=thought, time=time))
    has_code = bubble.code_blocks and not dig(bubble.tool_former_data, "tool")
    for block in objects(bubble.code_blocks) if has_code else ():
        if (code := as_text(block.get("content")).strip("\n")) and code.strip() not in text:
            text += "\n\n" + markdown.fenced(code, as_text(block.get("languageId")))
    if text.strip() and not (bubble.is_thought is True and text.strip() == thought):
        add("reply", Event("thinking" if bubble.is_thought is True else "reply", text=text.strip("\n"), time=time))
    details = unwrap_object(bubble.error_details)
    if error := first_text(details, "message", "title"):
        add("system", authorship.turn_error(error, time, aborted=authorship.is_stop(as_text(details.get("error")))))


def _thinking(bubble: Bubble) -> str:
    """A bubble's reasoning: an object with `text`, such an object as JSON, plain text, or a list of blocks."""
    thinking = unwrap(bubble.thinking)
    text = as_text(thinking.get("text") if isinstance(thinking, dict) else bubble.thinking)
    blocks = (first_text(block, "thinking", "text") for block in objects(bubble.all_thinking_blocks))
    return (text or "\n\n".join(blocks)).strip()

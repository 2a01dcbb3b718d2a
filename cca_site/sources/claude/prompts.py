"""Reads user records, and separates what a person typed from what the client added.

The client does not escape what it puts between its tags, so they are found by position and not parsed as XML.
"""

import re
from textwrap import dedent

from cca_site.model import Event, Image
from cca_site.sources.claude.records import Block, Record, image, present
from cca_site.sources.claude.state import At, State
from cca_site.support.loose import as_dict, as_text
from cca_site.support.text import strip_ansi

_OPENING_TAG = re.compile(r"\s*<([a-z][a-z_-]*)[ >]")
_TEAMMATE = re.compile(r"^<teammate-message\b((?:[^>\"'\n]|\"[^\"\n]*\"|'[^'\n]*'){0,2000})>", re.MULTILINE)
_ATTRIBUTE = re.compile(r"""\b(teammate_id|summary)=(?:"([^"]*)"|'([^']*)')""")
_OUTPUTS = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
_CONTEXT = frozenset(
    {
        "system-reminder",
        "local-command-caveat",
        "ide_opened_file",
        "ide_selection",
        "ide_diagnostics",
        "fork-boilerplate",
        "system_instruction",  # Conductor's
        "user-prompt-submit-hook",
        "session-start-hook",
        "post-tool-use-hook",
    }
)
_INJECTED = ("Caveat: The messages below", "[Workflow harness — user request]")
_HUMAN_ORIGINS = (None, "human")


def read(state: State, record: Record, at: At, blocks: list[Block]) -> bool:
    """Add the events in a user record's text and images. True if a person began a turn with them."""
    images = [image(block.source) for block in blocks if block.type == "image"] or None
    texts = [block.text if block.type == "text" else f"[{block.type}]" for block in blocks if block.type != "image"]
    if state.dequeued is not None:
        if any(state.dequeued.text in text for text in texts):
            state.dequeued = None
        state.keep_dequeued(at[0] or 0)
    if record.prompt_source:
        state.marks_prompts = True
    if record.is_compact_summary:
        _summary(state, record, at, "\n\n".join(texts))
        return False
    if record.is_meta and not any(_tag(text) in ("task-notification", "teammate-message") for text in texts):
        _meta(state, record, at, "\n\n".join(texts), images)
        return False
    start = len(state.session.events)
    human = record.prompt_source != "system" and as_dict(record.origin).get("kind") in _HUMAN_ORIGINS
    add_text(state, record, at, texts, images, human=human)
    added = state.session.events[start:]
    return any(event.kind == "prompt" or event.subtype in ("slash", "shell") for event in added)


def add_text(
    state: State,
    record: Record,
    at: At,
    texts: list[str],
    images: list[Image] | None = None,
    *,
    human: bool = True,
    queued: bool = False,
) -> None:
    """Add the events for some text: one prompt at most, and one for each thing that the client wrapped."""
    words = [rest for text in texts if (rest := _unwrap(state, record, at, text)) and not rest.isspace()]
    if not (words or images):
        return
    text = "\n\n".join(words)
    if state.dequeued is not None and state.dequeued.text in text:
        state.dequeued = None
    if text in state.queue:
        state.queue.remove(text)
    if text in state.steered:  # it was taken from the queue, and this is the same prompt's own record
        state.steered.remove(text)
    elif human or state.is_agent:
        state.emit(record, Event("prompt", "", text, *at, images=images, subtype="queued" if queued else None))
        if not queued:
            state.steered.clear()
    else:
        state.system(record, at, "injected", text, name=as_text(as_dict(record.origin).get("kind"))).images = images


def _tag(text: str) -> str | None:
    match = _OPENING_TAG.match(text)
    return match[1] if match else None


def _inside(text: str, tag: str) -> str:
    """What lies between the first opening and the last closing tag."""
    _, _, rest = text.partition(f"<{tag}>")
    body, closed, _ = rest.rpartition(f"</{tag}>")
    return body if closed else rest


def _unwrap(state: State, record: Record, at: At, text: str) -> str:
    """Add the events for what the client wrote in `text`, and return the rest."""
    tag = _tag(text)
    while tag in _CONTEXT and f"</{tag}>" in text:
        body, _, text = text.partition(f"</{tag}>")
        state.system(record, at, "injected", body.partition(">")[2].strip(), name=tag)
        text = text.lstrip().removeprefix("Your directive: ")
        tag = _tag(text)
    if record.prompt_source == "typed":
        return text
    if tag in ("command-name", "command-message") and "</command-name>" in text:
        name = text.partition("<command-name>")[2].partition("</command-name>")[0].strip()
        _command(state, record, at, "slash", f"/{name.removeprefix('/')} {_inside(text, 'command-args')}")
    elif tag == "bash-input":
        _command(state, record, at, "shell", _inside(text, tag))
    elif tag == "user-memory-input":
        _command(state, record, at, "slash", "# " + _inside(text, tag))
    elif tag in _OUTPUTS:
        _command(state, record, at, "output", "\n".join(filter(None, (_inside(text, name) for name in _OUTPUTS))))
    elif tag in ("task-notification", "bash-notification", "agent-notification"):
        for notification in f"\n{text.lstrip()}".split(f"\n<{tag}>")[1:]:
            _notice(state, record, at, notification)
    elif text.startswith("[Request interrupted by user"):
        marker, _, rest = text.partition("]")
        state.system(record, at, "interrupt", marker[1:], "warning")
        return rest.strip()
    elif text.startswith(_INJECTED):
        state.system(record, at, "injected", text)
    elif state.is_agent and text.startswith("[Workflow harness"):
        return dedent(text.partition("\n")[2]) or text
    elif record.prompt_source != "sdk" and "</teammate-message>" in text:
        return _teammates(state, record, at, text)
    else:
        return text
    return ""


def _command(state: State, record: Record, at: At, subtype: str, text: str) -> None:
    text = strip_ansi(text).strip("\n").rstrip()
    if text and text != "(no content)":
        state.emit(record, Event("command", "", text, *at, subtype=subtype))


def _notice(state: State, record: Record, at: At, text: str) -> None:
    head = text.partition("<result>")[0]
    task, summary = _inside(head, "task-id"), _inside(head, "summary").strip()
    result = _inside(text, "result").strip()
    call = state.calls.get(_inside(head, "tool-use-id")) or state.spawned.get(task)
    is_agent = task in state.shared.filed or task in state.spawned
    fields = present(
        status=_inside(head, "status"), agent=task if is_agent else None, summary=summary if result else ""
    )
    event = state.emit(record, Event("notice", "", result or summary or text.strip(), *at, fields=fields or None))
    event.call = call.key if call else None


def _teammates(state: State, record: Record, at: At, text: str) -> str:
    parts = _TEAMMATE.split(text)
    for attributes, body in zip(parts[1::2], parts[2::2], strict=True):
        facts = {name: double or single for name, double, single in _ATTRIBUTE.findall(attributes)}
        message = body.rsplit("</teammate-message>", 1)[0].strip()
        is_task = state.is_agent and not any(event.kind == "prompt" for event in state.session.events)
        fields = present(**{"from": facts.get("teammate_id")}, summary=facts.get("summary"))
        state.emit(record, Event("prompt" if is_task else "teammate", "", message, *at, fields=fields or None))
    return "" if len(parts) > 1 else text


def _summary(state: State, record: Record, at: At, text: str) -> None:
    event = state.compaction or state.emit(record, Event("compaction", "", "", *at))
    event.text, state.compaction = text, None


def _meta(state: State, record: Record, at: At, text: str, images: list[Image] | None) -> None:
    """Add the event for an `isMeta` record: a skill's text, or other context that the client injected."""
    call = state.calls.get(record.source_tool_use_id or "")
    if call is not None and call.tool == "Skill":
        given = call.fields or {}
        name = as_text(given.get("skill") or given.get("command"))
        state.emit(record, Event("skill", "", text, *at, call=call.key, fields=present(name=name) or None))
    elif text.startswith("Base directory for this skill: "):
        name = re.split(r"[/\\]", text.partition("\n")[0].strip())[-1]
        state.emit(record, Event("skill", "", text, *at, fields={"name": name}))
    elif text or images:
        tag = _tag(text)
        is_wrapped = tag in _CONTEXT and text.count(f"<{tag}>") == 1 and text.rstrip().endswith(f"</{tag}>")
        body = _inside(text, tag).strip() if tag and is_wrapped else text
        state.system(record, at, "injected", body, name=tag).images = images

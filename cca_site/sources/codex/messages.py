"""Reads what people, the model and other agents said, and what the client put into the context."""

import re

from cca_site.model import Event, Image
from cca_site.sources.codex.state import State
from cca_site.sources.outcomes import data_image
from cca_site.support.loose import Json, as_dict, as_text, objects, unwrap_object

_TAG = re.compile(r"\s*<([a-z][a-z_]*)[ >]")
_REQUEST = re.compile(r"## My request(?: for Codex)?:")  # the editor or app puts its own context before this
_SKILL_LINE = re.compile(r"^- ([\w:.-]+): (.*?) ?\((?:file|[a-z ]+ resource): .*\)$", re.MULTILINE)
_CIPHERTEXT = re.compile(r"gAAAA[\w=+/-]{40,}")
ENCRYPTED = "(encrypted by the service)"


def readable(text: str) -> str:
    """The text, or a placeholder if the service encrypted it."""
    return ENCRYPTED if _CIPHERTEXT.fullmatch(text) else text


def texts(content: object) -> list[str]:
    """The texts of a string, or of a list of parts."""
    if isinstance(content, str):
        return [content]
    return [text for part in objects(content) if (text := as_text(part.get("text")))]


def images(content: object) -> list[Image]:
    """The pictures in a list of parts."""
    return [image for part in objects(content) for image in data_image(part.get("image_url"))]


def prompt(state: State, event: Json) -> None:
    """Add the prompt in an interface event, and apart from it any context that the editor put in front."""
    text = "\n".join(texts(event.get("message", event.get("content"))))
    urls = event.get("images")
    inline = [image for url in urls for image in data_image(url)] if isinstance(urls, list) else []
    pictures = state.images or inline or images(event.get("content"))
    state.images = []
    if event.get("kind") in ("user_instructions", "environment_context") or not (text or pictures):
        return
    heading = _REQUEST.search(text)
    if heading and text.lstrip().startswith(("#", "<")):
        if context := text[: heading.start()].strip():
            _inject(state, "editor context", context)
        text = text[heading.end() :].strip()
    state.add(Event("prompt", text=text, images=pictures or None, subtype="queued" if state.prompted else None))
    if state.prompted is not None:
        state.prompted = True


def message(state: State, item: Json) -> None:
    """Read a message as the model saw it: a reply, or the context and pictures around a prompt."""
    role, parts = item.get("role"), texts(item.get("content"))
    if role == "assistant":
        if parts:
            state.unbilled.append(state.add(Event("reply", text="\n\n".join(parts))))
        return
    for text in parts:
        if "### Available skills" in text:
            _list_skills(state, text)
    if role != "user":
        return
    state.images = images(item.get("content"))
    last = state.session.events[-1] if state.session.events else None
    if last and last.kind == "prompt" and last.text in parts:  # some versions write the event first
        last.images, state.images = last.images or state.images or None, []
        return
    # What a person typed may look like any of these, and is then in an event too; so only known tags are taken.
    typed = [text for text in parts if not _injected(state, text)]
    if state.bare and typed:
        prompt(state, {"message": "\n".join(typed)})


def reasoning(state: State, item: Json) -> None:
    """Add the model's reasoning, or its summary."""
    if parts := texts(item.get("content")) or texts(item.get("summary")):
        state.unbilled.append(state.add(Event("thinking", text="\n\n".join(parts))))


def mail(state: State, item: Json) -> None:
    """Add a message from another agent: a header, then the payload, which the service may have encrypted."""
    content = item.get("content")
    sealed = [readable(as_text(part.get("encrypted_content"))) for part in (*objects(content), item)]
    whole = "".join(texts(content) + sealed)
    header, marker, body = whole.partition("\nPayload:\n")
    sender, text = as_text(item.get("author")), body if marker else whole
    is_sealed_task = item.get("encrypted_content") and item.get("trigger_turn")  # such a record has no header
    if (header.startswith("Message Type: NEW_TASK") or is_sealed_task) and state.session.role:
        state.add(Event("prompt", text=text))
        state.prompted = True
    elif header.startswith("Message Type: FINAL_ANSWER"):
        state.add(Event("notice", text=text, fields={"status": "completed", "agent": sender}))
    else:
        state.add(Event("teammate", text=text, fields={"from": sender}))


def typed_command(state: State, command: str, output: str) -> None:
    """Add a `!` command once, though it is stored both as an event and as a message."""
    if state.typed_command is not None and state.typed_command.text == command:
        state.typed_command = None
        return
    state.typed_command = state.add(Event("command", text=command, subtype="shell"))
    if output:
        state.add(Event("command", text=output, subtype="output"))


def _injected(state: State, text: str) -> bool:
    """True if the client wrote this part of a user message. What is worth showing of it is added."""
    tag = "user_instructions" if text.startswith("# AGENTS.md instructions") else (m := _TAG.match(text)) and m[1]
    match tag:
        case "user_instructions":
            _inject(state, "AGENTS.md", text)
            state.thread.offer("instructions", "AGENTS.md")
        case "user_action" | "codex_internal_context" | "hook_prompt":
            _inject(state, tag, text)
        case "user_shell_command":
            command, closed, rest = text.partition("<command>")[2].partition("</command>")
            output = rest.partition("Output:\n")[2].rpartition("</result>")[0]
            if closed:
                typed_command(state, command.removeprefix("\n").removesuffix("\n"), output.removesuffix("\n"))
        case "skill":
            name = text.partition("<name>")[2].partition("</name>")[0]
            body = text.split("</path>", 1)[-1].strip().removesuffix("</skill>").strip()
            state.add(Event("skill", text=body, fields={"name": name}))
        case "subagent_notification":
            _notify(state, unwrap_object(text.partition(">")[2].rpartition("<")[0]))
        case _:
            return tag in ("environment_context", "turn_aborted", "recommended_plugins")
    return True


def _inject(state: State, name: str, text: str) -> None:
    state.add(Event("system", text=text, fields={"name": name}, subtype="injected"))


def _notify(state: State, notice: Json) -> None:
    outcome = notice.get("status")
    status, text = next(iter(as_dict(outcome).items()), (as_text(outcome), ""))
    agent = as_text(notice.get("agent_path") or notice.get("agent_id"))
    state.add(Event("notice", text=as_text(text), fields={"status": status, "agent": agent}))


def _list_skills(state: State, text: str) -> None:
    for name, description in _SKILL_LINE.findall(text, text.rfind("\n### Available skills") + 1):
        state.thread.offer("skill", name, description)

"""What a turn of the Discussion is made of: messages, folded rows, and the dividers between them."""

from collections.abc import Callable
from typing import Any, ClassVar
from zlib import crc32

import msgspec
from markupsafe import Markup
from msgspec import Struct

from cca_site.model import FEEDBACK, Event, totals
from cca_site.site import markdown
from cca_site.site.labels import line, prose_line
from cca_site.site.threads import SiteThread
from cca_site.site.views.common import SHORT_HASH
from cca_site.site.views.rows import CallRow
from cca_site.support.text import compact

HUES = 5  # teammates' colours in viewer.css
GIST = 160  # characters of a subagent's answer that its row shows
LONGEST_MESSAGE = 1_000_000  # characters; a longer one, such as a pasted log, would stall the page and is folded
_MESSAGES = {"prompt": "Prompt", "reply": "Reply", "teammate": "Teammate"}
_SYSTEM = {
    "api_error": "API error",
    "retry": "Retry",
    "hook": "Hook",
    "interrupt": "Interrupted",
    "rewind": "Rewound",
    "model": "Model",
    "injected": "Added to the context",
    "unknown": "Unknown record",
}
_PROMPTS = {"queued": "Queued during the turn", FEEDBACK: "With the rejection"}
_NOTABLE = frozenset({"api_error", "interrupt", "rewind", "model"})  # the others show only under Everything
NAME, SHORT_SUBJECT, SUBJECT, LONG_SUBJECT = 40, 60, 80, 120  # characters in the parts of a folded row


class Message(Struct, gc=False):
    """What is shown in full: a prompt, a reply, a typed command or a teammate's message."""

    partial: ClassVar[str] = "message"
    key: str
    kind: str
    rewound: bool
    body: Markup | str = ""  # rendered Markdown; of a command, plain text
    pairs: tuple[tuple[str, str], ...] = ()  # in place of the body, if the message is a JSON object
    who: str = ""
    badge: str = ""
    hue: int = 0
    images: int = 0
    images_archived: bool = False


class Subagent(Struct, gc=False):
    """A link to a subagent's page, with its size."""

    label: str
    url: str
    models: str = ""
    calls: int | None = None
    errors: int | None = None
    cost: str = ""
    answer: str = ""
    failed: bool = False


class Fold(Struct, gc=False):
    """A row that opens to the whole event, which a script builds from the thread's data."""

    partial: ClassVar[str] = "fold"
    key: str
    row: CallRow
    rewound: bool
    is_call: bool = False
    is_quiet: bool = False  # shown only under Everything
    subagents: tuple[Subagent, ...] = ()


class FoldedRun(Struct):
    """Successful reads and searches in a row, folded into one."""

    partial: ClassVar[str] = "run"
    label: str
    subjects: str
    folds: list[Fold]


class Divider(Struct, gc=False):
    """A pause, a commit, a pull request, or a change of branch or mode."""

    partial: ClassVar[str] = "divider"
    icon: str
    text: str
    target: str = ""  # a commit's hash or a pull request's address
    url: str | None = None
    detail: str = ""


Item = Message | Fold | FoldedRun | Divider


def of_event(event: Event) -> Message | Fold:
    """The item for any event but a call or a result. One of an unknown kind is shown as a system event."""
    if len(event.text) > LONGEST_MESSAGE and event.kind in _MESSAGES:
        return _long_message(event)
    return _BUILDERS.get(event.kind, _system)(event)


def subagent(agent: SiteThread, *, titled: bool, returned: str = "") -> Subagent:
    """The link to a subagent. Its answer is its last reply, or else what its call `returned`."""
    figures, role = agent.summary.totals, agent.stored.role
    answer = next((event.text for event in reversed(agent.stored.events) if event.kind == "reply"), returned)
    return Subagent(
        label=line(f"{role or 'Subagent'}: {agent.title}" if titled else f"Open {role or 'subagent'}"),
        url=agent.href(),
        models=line(", ".join(totals.models([agent.stored]))),
        calls=figures.calls,
        errors=figures.errors,
        cost="cost n/a" if agent.cost.usd is None else agent.cost.label,
        answer=prose_line(answer, GIST),
        failed=agent.agent_id in agent.family.failed,
    )


def milestones(thread: SiteThread, result: Event) -> list[Divider]:
    """The commit and the pull request that a call made."""
    fields = result.fields or {}
    commit, url = fields.get("commit"), fields.get("pr")
    found = []
    if commit and isinstance(commit, str):
        found.append(
            Divider("commit", "Committed", commit[:SHORT_HASH], thread.commit_url(commit), _field(result, "subject"))
        )
    if url and isinstance(url, str):
        name = line(url.partition("://")[2] or url)
        found.append(Divider("pr", "Opened", name, url if markdown.is_web(url) else None))
    return found


def _said(event: Event) -> Message:
    message = Message(event.key, event.kind, event.abandoned, Markup(markdown.render(event.text)))
    message.who = _PROMPTS.get(event.subtype or "", "")
    if event.images:
        message.images, message.images_archived = len(event.images), any(image.data for image in event.images)
    return message


def _long_message(event: Event) -> Fold:
    fold = _fold(event, event.kind, _MESSAGES[event.kind], line(event.text, SUBJECT))
    fold.row.outcome = f"{compact(len(event.text))} chars"
    return fold


def _command(event: Event) -> Message | Fold:
    if event.subtype == "output":
        return _fold(event, "command output", "Output", line(event.text, SHORT_SUBJECT))
    return Message(event.key, "command", event.abandoned, event.text)


def _teammate(event: Event) -> Message:
    name, pairs = _field(event, "from") or "Teammate", _pairs(event.text)
    return Message(
        event.key,
        "teammate",
        event.abandoned,
        body="" if pairs else Markup(markdown.render(event.text)),
        pairs=pairs,
        who=name,
        badge=_field(event, "summary"),
        hue=crc32(name.encode()) % HUES,
    )


def _thinking(event: Event) -> Fold:
    """A fold with no subject. A script adds the first words from the data; in the page they would be a tenth of it."""
    return _fold(event, "thinking", "Thinking", "")


def _skill(event: Event) -> Fold:
    fold = _fold(event, "skill-prompt", "Skill prompt", _field(event, "name"))
    fold.row.outcome = f"{compact(event.chars or len(event.text))} chars"
    return fold


def _notice(event: Event) -> Fold:
    status = _field(event, "status")
    return _fold(event, "notice", f"Task {status}" if status else "Notification", line(event.text, SUBJECT))


def _compaction(event: Event) -> Fold:
    before, after = _tokens(event, "tokens_before"), _tokens(event, "tokens_after")
    facts = [line(event.subtype or "")]
    if before:
        facts.append(f"{before} → {after} tokens" if after else f"from {before} tokens")
    return _fold(event, "compaction", "Context compacted", " · ".join(filter(None, facts)))


def _system(event: Event) -> Fold:
    subtype = event.subtype or ""
    name = _SYSTEM.get(subtype) or line(subtype or event.kind, NAME).capitalize()
    fold = _fold(event, f"system {subtype}" if subtype in _SYSTEM else "system", name, "")
    if event.level in ("warning", "error"):
        fold.row.state = f"level-{event.level}"
    elif subtype == "api_error":
        fold.row.state = "level-error"
    fold.is_quiet = event.kind == "system" and subtype not in _NOTABLE and not fold.row.state
    width = SHORT_SUBJECT if fold.is_quiet else LONG_SUBJECT
    fold.row.subject = f"{_field(event, 'name')} {line(event.text, width)}".strip()
    return fold


def _fold(event: Event, kind: str, name: str, subject: str) -> Fold:
    return Fold(event.key, CallRow(kind, name, subject), event.abandoned)


def _field(event: Event, name: str) -> str:
    value = (event.fields or {}).get(name)
    return "" if value is None else line(str(value))


def _tokens(event: Event, name: str) -> str | None:
    value = (event.fields or {}).get(name)
    return compact(value) if isinstance(value, int) else None


def _pairs(text: str) -> tuple[tuple[str, str], ...]:
    """The names and values of a text that is a JSON object. Empty for any other text."""
    try:
        payload = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return ()
    return tuple(
        (name, value if isinstance(value, str) else msgspec.json.encode(value).decode())
        for name, value in payload.items()
    )


_BUILDERS: dict[str, Callable[[Event], Message | Fold]] = {
    "prompt": _said,
    "reply": _said,
    "command": _command,
    "teammate": _teammate,
    "thinking": _thinking,
    "skill": _skill,
    "notice": _notice,
    "compaction": _compaction,
}

"""What the person wanted, in their own words: requests, approved plans, corrections and answers.

A correction is known by what happened (a rejected call, an interruption) or by how it opens. No mood is guessed.
"""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from cca_site.analysis.actions import plans
from cca_site.model import FEEDBACK, Event, Session
from cca_site.support.loose import objects

LONGEST_APPROVAL = 14  # words; a longer prompt says for itself what is wanted
_ASSENT = re.compile(
    r"(?i)^\W*(?:y|ye[aps]h?|yup|ok(?:ay)?|sure|agreed|lgtm|good|great|perfect|both)\b(?:\W+\w+){0,4}\W*$"
    r"|^\W*(?:ye[aps]h?|yup|agreed)\b|\bdo the rest\b"
    r"|\b(?:go (?:ahead|for it|on|with)|proceed|continue|carry on|let'?s (?:go|do)|please do|(?:sounds|looks) good)\b"
    r"|\b(?:do|fix|apply|add|address|implement|try|make) (?:it|that|this|those|these|them|both|all|so)\b"
    r"|\b(?:option|approach|issue|do|fix|and) #?(?:\d{1,2}|[a-d])\b|^\W*(?:\d{1,2}|[a-d])(?:\W*$|[,.)+])"
)
_OBJECTION = re.compile(
    r"(?i)\W*(?:no(?! problem| worries)|nope|nah|wait|stop|hold on|hang on|actually|instead|undo|revert|why did you"
    r"|(?:please )?(?:don'?t|do not|never)|not (?:like that|that|quite|what)|(?:that|this)(?:'s| is) (?:not|wrong)"
    r"|I (?:said|meant|told you|did(?:n'?t| not) (?:ask|want|mean)|do(?:n'?t| not) (?:want|like))"
    r"|(?:you|we) (?:should(?:n'?t| not)|forgot|missed))\b"
)


class Statement(Struct, gc=False):
    """Something that the person said or agreed to."""

    kind: str  # "request", "approval", "correction", "plan" or "answer"
    text: str
    event: Event
    about: Event | None = None  # the reply that an approval agrees to, or the call that a correction rejects


def statements(session: Session) -> list[Statement]:
    """What the person said in a session's own thread, in order, without turns that were rewound."""
    found: list[Statement] = []
    approved = {plan.key: plan.text for plan in plans.approved(session)}
    calls: dict[str | None, Event] = {}
    reply: Event | None = None  # the agent's last, since the last prompt
    stopped: Event | None = None  # the rejected call or the interruption that the agent's work ended in
    for event in session.events:
        if event.abandoned:
            continue
        if event.key in approved:
            found.append(Statement("plan", approved[event.key].strip(), event))
            reply = stopped = None
        elif event.kind == "prompt" or event.subtype == "slash":
            found.append(_of_prompt(event, reply, stopped))
            reply = stopped = None
        elif event.kind == "reply" and event.text.strip():
            reply, stopped = event, None
        elif event.kind == "call":
            calls[event.key], stopped = event, None
        elif event.subtype == "interrupt":
            stopped = stopped or event
        elif event.kind == "result" and (call := calls.get(event.call)):
            stopped = call if event.status == "rejected" else stopped
            found += _answers(call, event)
    return found


def _of_prompt(prompt: Event, reply: Event | None, stopped: Event | None) -> Statement:
    text = prompt.text.strip()
    rejected = stopped if stopped and stopped.kind == "call" else None
    if prompt.kind == "command":
        return Statement("request", text, prompt)
    if prompt.subtype == FEEDBACK or ((reply or stopped) and _OBJECTION.match(text)):
        return Statement("correction", text, prompt, rejected)
    if _is_short(text) and _ASSENT.search(text):
        return Statement("approval", text, prompt, reply) if reply else Statement("request", text, prompt)
    return Statement("correction" if stopped else "request", text, prompt, rejected)


def _is_short(text: str) -> bool:
    """Whether a text has few enough words to be an approval. `split` would copy all of a pasted log."""
    first_words = list(islice(re.finditer(r"\S+", text), LONGEST_APPROVAL + 1))
    return len(first_words) <= LONGEST_APPROVAL


def _answers(call: Event, result: Event) -> Iterator[Statement]:
    for question in objects((result.fields or {}).get("questions")):
        if answer := question.get("answer"):
            yield Statement("answer", f"{question.get('question', '')} → {answer}", call)

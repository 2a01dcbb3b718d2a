"""Finds the session that proposed a plan, for one that begins with the plan but does not name that session."""

import logging
import os

from cca_site.model import Session
from cca_site.model.facts.plans import plan_in, planner_named_in
from cca_site.sources.claude.records import Message, decode
from cca_site.support import jsonl
from cca_site.support.files import entries
from cca_site.support.loose import as_dict, as_text
from cca_site.support.memo import per_export

log = logging.getLogger(__name__)
_PROPOSES = "ExitPlanMode"  # the tool


def find(session: Session, transcript: str) -> str | None:
    """The id of the only other session in the transcript's folder that proposed this one's opening plan."""
    first = next((event.text for event in session.events if event.kind == "prompt"), "")
    plan = plan_in(first)
    if not plan or planner_named_in(first):
        return None  # revision.py reads the id from the prompt, which spares reading the whole folder
    proposers = _proposals(os.path.dirname(transcript)).get(plan, set()) - {session.id}
    return proposers.pop() if len(proposers) == 1 else None


@per_export
def _proposals(folder: str) -> dict[str, set[str]]:
    """The ids of a folder's sessions, by the text of each plan that they proposed."""
    found: dict[str, set[str]] = {}
    for entry in entries(folder):
        if entry.name.endswith(".jsonl"):
            try:
                for plan in _plans(entry.path):
                    found.setdefault(plan, set()).add(entry.name.removesuffix(".jsonl"))
            except OSError as error:
                log.debug("no plans read from %s: %s", entry.path, error)
    return found


def _plans(path: str) -> list[str]:
    lines = jsonl.lines_with(path, f'{_PROPOSES}"')
    messages = (record.message for _, record in jsonl.parse_lines(lines, {}, decode))
    contents = (message.content for message in messages if isinstance(message, Message))
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    return [as_text(as_dict(block.input).get("plan")).strip() for block in blocks if block.name == _PROPOSES]

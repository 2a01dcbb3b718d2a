"""Blames many files at once. Each session is read once, for its edits and the reasons for them."""

from collections.abc import Container

from msgspec import Struct

from cca_site.blame.edits import of_thread
from cca_site.blame.origins import Origins, Reason, replaced_by
from cca_site.blame.replay import Made, authors
from cca_site.model import Session
from cca_site.model.facts.checkouts import Checkout


class ExplainedEdit(Struct, array_like=True, gc=False):
    """An edit, with what led to it."""

    made: Made
    reason: Reason
    replaced: str | None  # of a write of the whole file: what it held before, if that is known


class ExplainedFile(Struct):
    """What is known of the lines of today's file."""

    reasons: dict[int, Reason]  # for each line that a session wrote, by its number from 1, in order
    held: list[bool]  # for each line in turn, whether some edit has its text


def explain(
    session: Session, checkout: Checkout, wanted: Container[str]
) -> tuple[dict[str, list[ExplainedEdit]], set[str]]:
    """A session's edits to each of the wanted files, and the other files that it edited."""
    edits = [
        edit
        for thread in session.threads
        for edit in of_thread(session, thread, None if thread is session else thread.id, checkout)
    ]
    found: dict[str, list[ExplainedEdit]] = {}
    if to_explain := [(path, made) for path, made in edits if path in wanted]:
        origins = Origins(session)
        for path, made in to_explain:
            replaced = replaced_by(session, made) if made.edit.op == "write" else None
            reason = origins.reason(made.agent, made.key, made.time)
            found.setdefault(path, []).append(ExplainedEdit(made, reason, replaced))
    return found, {path for path, _ in edits if path not in wanted}


def blame(text: str, by_session: list[list[ExplainedEdit]]) -> ExplainedFile:
    """Explain the lines of a file, given each session's edits to it, the oldest session first."""
    for number, own in enumerate(by_session):
        for edit in own:
            edit.made.session = number
    edits = sorted((edit for own in by_session for edit in own), key=lambda edit: edit.made.time or 0)
    explained = {id(edit.made): edit for edit in edits}
    traced = authors(text, [edit.made for edit in edits], replaced=lambda made: explained[id(made)].replaced)
    return ExplainedFile({number: explained[id(made)].reason for number, made in traced.edits.items()}, traced.held)

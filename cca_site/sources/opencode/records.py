"""A session as it is loaded, whichever generation of the client stored it."""

from typing import Any, NamedTuple

from msgspec import Struct

from cca_site.support.jsonl import BAD_JSON, decode_object, loads, note
from cca_site.support.loose import Json

REASONING_APART = "reasoningApart"  # our mark on tokens whose `output` is known to leave reasoning out
USER_SHELL = "The following tool was executed by the user"


class Message(Struct, gc=False):
    """A message in the form of version 1, with its parts and their ids."""

    id: str
    created: int
    data: Json
    parts: list[tuple[str, Json]]


class Stored(NamedTuple):
    """One session's rows."""

    info: Json  # its row in the table of sessions
    messages: list[Message]
    origin: str | None  # the session that also holds the messages that are older than this one


def decode(data: Any, problems: dict[str, int]) -> Json:
    """A row's JSON object. A damaged one is empty, and is counted in `problems`."""
    try:
        return loads(data or b"", problems, decode_object)
    except BAD_JSON:
        note(problems, "records that are not JSON")
        return {}

"""Token usage, from the protocol buffer that a conversation's database keeps for each model call."""

import re
from collections.abc import Iterator
from pathlib import Path

from cca_site.model import Usage
from cca_site.sources.protobuf import ProtoMessage
from cca_site.sources.sqlite import columns, read_only

_PLAUSIBLE = 10_000_000  # tokens; more means that the field numbers below have changed
_STEP_INDEXES, _CHAT = 2, 1  # fields of a generation
_COUNTS, _MODEL_ID, _MODEL_LABEL = 4, 19, 21  # fields of its chat
_TOKENS = (2, 3, 4, 5)  # fields of the counts: input, output, cache write, cache read; 1 is the model's number


def generations(database: Path) -> Iterator[tuple[str, list[int], Usage]]:
    """Each call's id, the indexes of the steps that it produced, and its usage."""
    with read_only(database) as db:
        if not {"idx", "data"} <= columns(db, "gen_metadata"):
            return
        for number, data in db.execute("SELECT idx, CAST(data AS BLOB) FROM gen_metadata ORDER BY idx"):
            generation = ProtoMessage(data or b"")
            chat = generation.message(_CHAT)
            counts = chat.message(_COUNTS)
            sent, output, written, read = map(counts.number, _TOKENS)
            if 0 < sent + output + written + read < _PLAUSIBLE:
                model = _model_id(chat.text(_MODEL_LABEL)) or chat.text(_MODEL_ID)
                yield str(number), generation.numbers(_STEP_INDEXES), Usage(model, sent, output, read, written)


def _model_id(label: str) -> str:
    """The vendor's id for a name such as "Gemini 3.1 Pro (High)". The id that is recorded may be an internal alias."""
    name = re.sub(r"\s+", "-", label.partition("(")[0].strip().lower())
    return name.replace(".", "-") if name.startswith("claude") else name

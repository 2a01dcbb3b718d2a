"""Validates recorded token counts. A request with an invalid count has unknown usage, never zero."""

from collections.abc import Collection, Iterable

from cca_site.model import UNKNOWN_USAGE, Usage
from cca_site.support.jsonl import note
from cca_site.support.loose import as_count, is_count

NOT_NUMBERS = "token counts that are not numbers"


def are_readable(recorded: Iterable[object], problems: dict[str, int]) -> bool:
    """Whether each of a request's counts is a number or absent. If not, that is noted in `problems`."""
    for value in recorded:
        if value is not None and not is_count(value):
            note(problems, NOT_NUMBERS)
            return False
    return True


def read(recorded: Collection[object], problems: dict[str, int]) -> list[int] | None:
    """A request's counts, with 0 for an absent one. None unless they `are_readable`."""
    return list(map(as_count, recorded)) if are_readable(recorded, problems) else None


def required(value: object) -> object:
    """Make a missing count fail `are_readable`. Use it for the counts that every request must have."""
    return "null" if value is None else value


def unknown(model: str, time: int | None) -> Usage:
    """A request whose tokens are not known. It adds nothing to a sum, and marks its cost as partial."""
    return Usage(model, time=time, variant=UNKNOWN_USAGE)


def checked(usage: Usage, recorded: Iterable[object], problems: dict[str, int]) -> Usage:
    """`usage` if the `recorded` counts that it was made from are readable, else an unknown request."""
    return usage if are_readable(recorded, problems) else unknown(usage.model, usage.time)

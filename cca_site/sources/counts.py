"""Validates recorded token counts. A request with an invalid count has unknown usage, never zero."""

from collections.abc import Iterable

from cca_site.model import UNKNOWN_USAGE, Usage
from cca_site.support.jsonl import note
from cca_site.support.loose import TOO_LARGE, as_count, is_count

NOT_NUMBERS = "token counts that are not numbers"


def are_readable(recorded: Iterable[object], problems: dict[str, int]) -> bool:
    """Whether each of a request's counts is a number or absent. If not, that is noted in `problems`."""
    return read(recorded, problems) is not None


def read(recorded: Iterable[object], problems: dict[str, int]) -> list[int] | None:
    """A request's counts, with 0 for an absent one. None if one is not a number, which is noted in `problems`."""
    numbers = []
    for value in recorded:
        if type(value) is int and 0 <= value < TOO_LARGE:  # nearly all are, so they are spared two calls
            numbers.append(value)
        elif value is None:
            numbers.append(0)
        elif is_count(value):
            numbers.append(as_count(value))
        else:
            note(problems, NOT_NUMBERS)
            return None
    return numbers


def required(value: object) -> object:
    """Make a missing count fail `are_readable`. Use it for the counts that every request must have."""
    return "null" if value is None else value


def unknown(model: str, time: int | None) -> Usage:
    """A request whose tokens are not known. It adds nothing to a sum, and marks its cost as partial."""
    return Usage(model, time=time, variant=UNKNOWN_USAGE)


def checked(usage: Usage, recorded: Iterable[object], problems: dict[str, int]) -> Usage:
    """`usage` if the `recorded` counts that it was made from are readable, else an unknown request."""
    return usage if are_readable(recorded, problems) else unknown(usage.model, usage.time)

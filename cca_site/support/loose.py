"""Values in another program's JSON, where any field may have any type. The wrong type reads as empty."""

from typing import Any

import msgspec

from cca_site.support.jsonl import BAD_JSON, loads, whole_number

Json = dict[str, Any]
_TOO_LARGE = 1 << 53  # for JavaScript to hold exactly


def as_text(value: object) -> str:
    """A string, or "" for anything else."""
    return value if isinstance(value, str) else ""


def is_count(value: object) -> bool:
    """Whether a value is a number that something could be counted to, also if it is written as a string."""
    if type(value) is int or type(value) is float:
        return 0 <= value < _TOO_LARGE
    return isinstance(value, str) and whole_number(value) is not None


def as_count(value: object) -> int:
    """A count, or 0 for anything else. Where 0 would pass for a figure, ask `is_count` first."""
    if isinstance(value, (int, float)):
        return int(value) if 0 < value < _TOO_LARGE else 0
    return (isinstance(value, str) and whole_number(value)) or 0


def as_integer(value: object) -> int | None:
    """An integer that JavaScript can hold, or None for anything else."""
    return value if type(value) is int and abs(value) < _TOO_LARGE else None


def as_list(value: object) -> list[Any]:
    """A list, or an empty one for anything else."""
    return value if isinstance(value, list) else []


def as_dict(value: object) -> dict[str, Any]:
    """An object, or an empty one for anything else."""
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def dig(value: Any, *names: str) -> Any:
    """The value under a path of keys, or None."""
    for name in names:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def first_text(record: dict[str, Any], *names: str) -> str:
    """The first of the named fields that holds text."""
    for name in names:
        value = record.get(name)
        if value and isinstance(value, str):
            return value
    return ""


def unwrap(value: Any) -> Any:
    """The JSON inside a string or bytes. Anything else comes back as it is."""
    if not value or not isinstance(value, (str, bytes)):
        return value
    try:
        return loads(value if isinstance(value, bytes) else value.encode(), {}, msgspec.json.decode)
    except BAD_JSON:
        return value


def unwrap_object(value: object) -> Json:
    """An object, which may be written as JSON inside a string."""
    return as_dict(unwrap(value))


def stated(**facts: Any) -> Json | None:
    """The facts that were recorded, if any were."""
    return {name: value for name, value in facts.items() if value is not None and value != ""} or None

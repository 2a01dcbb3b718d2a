"""JSON as agents really leave it: torn, mixed with other text, or holding half of an emoji."""

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial, reduce
from itertools import chain
from operator import getitem
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from cca_site.support.errors import CcaError

T = TypeVar("T")
_UNKNOWN = "records of the unknown kind "
MAX_LINE = 128 * 1024 * 1024  # bytes
MAX_MENDS = 16  # values that may be left out of one record
_BATCH = 1 << 16  # bytes of lines
BAD_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

decode_object: Callable[[bytes], dict[str, Any]] = msgspec.json.Decoder(dict[str, Any]).decode
_next_value = json.JSONDecoder().raw_decode
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_WHOLE = re.compile(r"([0-9]{1,15})(?:\.0+)?")
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")  # of the path in a msgspec error


def note_unknown(problems: dict[str, int], kind: str) -> None:
    """Count a record of a kind that we do not know. A newer client writes such records, so they are no damage."""
    note(problems, _UNKNOWN + kind)


def damage(problems: Mapping[str, int]) -> dict[str, int]:
    """The problems that are damage, by cause."""
    return {cause: count for cause, count in problems.items() if not cause.startswith(_UNKNOWN)}


def unknown_kinds(problems: Mapping[str, int]) -> dict[str, int]:
    """How many records there were of each unknown kind. These are the problems that are not damage."""
    return {cause.removeprefix(_UNKNOWN): count for cause, count in problems.items() if cause.startswith(_UNKNOWN)}


def note(problems: dict[str, int], cause: str) -> None:
    """Count one thing that could not be read as it stood."""
    problems[cause] = problems.get(cause, 0) + 1


def loads(data: bytes, problems: dict[str, int], decode: Callable[[bytes], T]) -> T:
    """Decode one JSON value, with U+FFFD for whatever is not a character. Raises one of BAD_JSON."""
    try:
        return decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        text = _SURROGATES.sub(lambda match: "\ufffd" if match[1] else match[0], data.decode("utf-8-sig", "replace"))
        value = decode(text.encode())
        if "\ufffd" in text:
            note(problems, "invalid characters replaced")
        return value


def whole_number(value: object) -> int | None:
    """Ten, whether it is written `10`, `10.0` or `"10"`."""
    found = _WHOLE.fullmatch(str(value))
    return int(found[1]) if found else None


def mend(decode: Callable[[bytes], T], data: bytes) -> T:
    """Decode a record with a typed decoder, leaving out each value that has the wrong type and is no whole number."""
    value = msgspec.json.decode(data)
    for _ in range(MAX_MENDS):
        try:
            return decode(msgspec.json.encode(value))
        except msgspec.ValidationError as error:
            steps = [name or int(index) for name, index in _STEP.findall(str(error).rpartition(" - at `$")[2])]
            try:
                holder = reduce(getitem, steps[:-1], value)
                number = whole_number(holder[steps[-1]]) if str(error).startswith("Expected `int") else None
                if number is not None and not isinstance(holder[steps[-1]], int):
                    holder[steps[-1]] = number
                else:
                    del holder[steps[-1]]
            except (LookupError, TypeError):
                raise error from None
    raise msgspec.ValidationError("too many values of the wrong type")


def parse_lines(
    lines: Iterable[bytes],
    problems: dict[str, int],
    decode: Callable[[bytes], T],
    fallback: Callable[[bytes], T] | None = None,
    first: int = 1,
) -> Iterator[tuple[int, T]]:
    """Each record with its line number. A line that cannot be read is counted in `problems` and costs nothing else.

    `fallback`, such as `partial(mend, decode)`, gets the records whose shape `decode` refuses.
    """
    for number, line in enumerate(lines, first):
        try:
            record = decode(line)
        except BAD_JSON:
            yield from ((number, part) for part in _salvage(line, problems, decode, fallback))
        else:
            yield number, record


def _salvage(
    line: bytes, problems: dict[str, int], decode: Callable[[bytes], T], fallback: Callable[[bytes], T] | None
) -> Iterator[T]:
    """The records that can be saved from a damaged line. The damage is counted in `problems`."""
    try:
        try:
            record = loads(line, problems, decode)
        except msgspec.ValidationError:
            if fallback is None:
                raise
            record = loads(line, problems, fallback)
            note(problems, "records with a field of an unexpected type")
    except RecursionError:
        note(problems, "lines nested too deeply")
    except msgspec.ValidationError:
        note(problems, "records of an unexpected shape")
    except msgspec.DecodeError:
        if joined := _joined_records(line):
            for part in joined:
                yield from _salvage(part, problems, decode, fallback)
        elif _is_filled(line):
            note(problems, "lines that are not JSON" if line.endswith((b"\n", b"\r")) else "unfinished last lines")
    else:
        yield record


def _joined_records(line: bytes) -> list[bytes]:
    """The parts of a line on which a whole record is followed by another, since its line end was never written."""
    if b"}{" not in line:
        return []
    text, parts, start = line.decode("utf-8-sig", "replace"), [], 0
    with suppress(ValueError, RecursionError):  # what is left is not a whole record
        while text.startswith("{", start):
            end = _next_value(text, start)[1]
            parts.append(text[start:end].encode())
            start = end
    return [*parts, text[start:].encode()] if parts and text.startswith("{", len(parts[0].decode())) else []


def first_filled(lines: Iterable[bytes]) -> bytes:
    """The first line that is not empty, where a log has its header."""
    return next(filter(_is_filled, lines), b"")


def _is_filled(line: bytes) -> bool:
    return bool(line.removeprefix(BOM_UTF8).strip())


def bounded_lines(file: BinaryIO, name: object) -> Iterator[bytes]:
    """The file's lines, refusing one past MAX_LINE before it fills the memory."""
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE), b""), 1):
        if len(line) == MAX_LINE:
            raise CcaError(f"{name}: line {number} is past the limit of {MAX_LINE >> 20} MB")
        if number == 1:
            yield from _opening_lines(line)
        else:
            yield line
        if line[-1] != 0x0A:
            return  # the client may be finishing it, and the rest would pass for a line of its own


def lines_with(path: str | Path, mark: str) -> Iterator[bytes]:
    """The lines of a file that hold `mark`. Whole blocks are searched, so the other lines cost next to nothing."""
    import re2  # it finds a fixed text four times as fast as `in` does

    wanted = mark.encode()
    search = re2.compile(re2.escape(wanted)).search
    with open(path, "rb", buffering=_BATCH) as file:
        while block := file.read(_BATCH) + file.readline(MAX_LINE):
            if search(block):
                yield from (line for line in block.splitlines() if wanted in line)


def _opening_lines(line: bytes) -> list[bytes]:
    """A file's first line, which is the whole file if CR alone ends its lines."""
    return line.splitlines(keepends=True) if b"\r" in line.rstrip() else [line]


def records(
    path: str | Path,
    problems: dict[str, int],
    decode: Callable[[bytes], T],
    fallback: Callable[[bytes], T] | None = None,
) -> Iterator[tuple[int, T]]:
    """`parse_lines` over a file. `decode` is `decode_object`, or a typed msgspec decoder's method, which is faster."""

    def batches() -> Iterator[Iterable[tuple[int, T]]]:
        with open(path, "rb", buffering=_BATCH) as file:
            if not 0 < os.fstat(file.fileno()).st_size < MAX_LINE:  # a line may be past the limit
                yield parse_lines(bounded_lines(file, path), problems, decode, fallback)
                return
            lines, first, size = _opening_lines(file.readline()), 1, 0
            while lines:
                try:
                    batch: Iterable[tuple[int, T]] = enumerate(list(map(decode, lines)), first)
                except BAD_JSON:
                    batch = parse_lines(lines, problems, decode, fallback, first)
                yield batch
                first += len(lines)
                size = min(size * 2 + 1024, _BATCH)  # small at first, for callers that want only the first records
                lines = file.readlines(size) if lines[-1].endswith(b"\n") else []  # as in `bounded_lines`

    return chain.from_iterable(batches())  # no Python runs for a sound line


def at_line(found: Iterable[tuple[int, T]], line: int | None) -> T | None:
    """The record that was found on a line, if any was."""
    return next((record for number, record in found if number == line), None) if line else None


def record_at(paths: list[str], line: int | None) -> dict[str, Any] | None:
    """The record on a line of a thread's file. None if the thread is in several, since a line may be in any."""
    return at_line(records(paths[0], {}, decode_object), line) if len(paths) == 1 else None

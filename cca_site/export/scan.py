"""Looks for secrets in an archive's files, with the rules that export applies."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from cca_site.archive.codec.escapes import unescape
from cca_site.archive.codec.reader import normalize
from cca_site.archive.codec.schema import IMAGE_DATA
from cca_site.archive.store import MAX_FILE
from cca_site.export.prepare import FAILURE_FACTOR, HEAD, TAIL
from cca_site.model.markers import CUT_PATTERN
from cca_site.redact import Redactor, SecretSpan
from cca_site.support import pool
from cca_site.support.errors import CcaError
from cca_site.support.jsonl import BAD_JSON

# Each text is taken out of its Markdown, so that it reads as it did at export. The archive's reader will not do:
# it has no line numbers, and passes over what belongs to no event.
_PART = re.compile(
    rb"""(?:-\ (?P<label>[^\n:`]+):(?:\ `(?P<short>[^\n]*)`$|\n(?=```)))?
    (?(short)|(?:
        (?P<fence>`{3,}+)[^\n`]*+\n(?P<fenced>(?:(?!(?P=fence))[^\n]*+\n)*+)(?P=fence)?
        | (?P<quote>>[^\n]*+(?:\n>[^\n]*+)*+)
        | (?P<rows>(?<=<!--\ cca:data\ v=2\n)(?:\{[^\n\\]*\}\n)++)
        | (?:[a-z_]+:\ (?=["\[{])|(?=\{))(?P<json>[^\n]*["\]}])$
        | (?P<other>[^\n]++(?:\n(?!-\ |```|>|\{|[a-z_]+:\ ["\[{])[^\n]*+)*+)
    ))""",
    re.VERBOSE | re.MULTILINE,
)
_CUT = re.compile(CUT_PATTERN, re.ASCII)
_SHORT = 200  # bytes of a clean part that is remembered, so that it is not searched again
_EDGE = 32  # characters beside a cut in mid-line; a hand edit changes the length, and then they are searched too
_QUOTE_MARK = re.compile(rb"^> ?", re.MULTILINE)


class Leak(Struct, order=True):
    """Where a secret is. The secret itself is never held."""

    path: str
    line: int
    kind: str


def archive_files(root: Path) -> list[Path]:
    """Every file under a folder, apart from git's own. Links are not followed."""

    def refuse(error: OSError) -> None:
        raise error

    found = []
    for folder, folders, names in os.walk(root, onerror=refuse):
        folders[:] = [name for name in folders if name != ".git"]
        found += [Path(folder, name) for name in names]
    return sorted(path for path in found if path.is_file() and not path.is_symlink())


def scan_files(files: Iterable[Path], redactor: Redactor) -> list[Leak]:
    """The secrets in some files, in their order. A file that cannot be read is an error, never a pass."""
    redactor.check()
    paths = list(files)
    size = sum(path.stat().st_size for path in paths)
    return [leak for leaks in pool.each(partial(_scan_file, redactor), paths, size) for leak in leaks]


def scan_bytes(data: bytes, path: str, redactor: Redactor) -> list[Leak]:
    """The secrets in a file's content. Anything but Markdown is read as plain text."""
    data = normalize(data)
    if not path.endswith(".md"):
        return [Leak(path, line + 1, kind) for line, kind in _in_text(data.decode(errors="replace"), redactor)]
    leaks, line, counted = [], 1, 0
    clean: set[bytes] = set()  # paths, commands and names repeat
    for part in _PART.finditer(data):
        if part[0] in clean:
            continue
        found = list(_in_part(part, redactor, clean))
        if not found and len(part[0]) < _SHORT:
            clean.add(part[0])
        for start, offset, kind in found:
            line += data.count(b"\n", counted, start)
            counted = start
            leaks.append(Leak(path, line + offset, kind))
    return leaks


def _scan_file(redactor: Redactor, path: Path) -> list[Leak]:
    if path.stat().st_size > MAX_FILE:
        raise CcaError(f"{path}: it is past the limit of {MAX_FILE >> 30} GB")
    return scan_bytes(path.read_bytes(), str(path), redactor)


def _in_part(part: re.Match[bytes], redactor: Redactor, clean: set[bytes]) -> Iterator[tuple[int, int, str]]:
    """For each secret: where its text starts in the file, its line in that text, and its kind."""
    label, group = part["label"] or b"", str(part.lastgroup)
    data, start = part[group], part.start(group)
    name = unescape(label.removesuffix(b" (json)"))
    if group == "rows":  # at once if they are clean, which is the rule; else one at a time
        if redactor.find(data.decode(errors="replace")):
            for row in _PART.finditer(data):
                yield from ((start + at, line, kind) for at, line, kind in _in_part(row, redactor, clean))
        return
    if label == IMAGE_DATA and re.fullmatch(rb"[A-Za-z0-9+/=]*\n?", data):
        return
    opening = part.string[part.start() : start].replace(b":", b"\0")  # a field's name and a fence's language
    if opening not in clean:
        found = [(part.start(), line, kind) for line, kind in _in_text(unescape(opening), redactor)]
        yield from found
        if not found:
            clean.add(opening)
    text = unescape(_QUOTE_MARK.sub(b"", data) if group == "quote" else data.removesuffix(b"\n"))
    if group == "json" or label.endswith(b" (json)"):
        try:
            kinds = redactor.kinds(msgspec.json.decode(text), name or None)
        except BAD_JSON:
            text = unescape(part[0]) if group == "json" else text
        else:
            yield from ((start, 0, kind) for kind in kinds)
            return
    yield from ((start, line, kind) for line, kind in _in_text(text, redactor, name or None))


def _findings(text: str, redactor: Redactor, name: str | None) -> list[SecretSpan]:
    """The secrets in a text, without what is found at the very edge of a cut.

    A result that was cut in mid-line has half a statement at the cut, which may only look like a secret.
    """
    findings = redactor.find(text, name) if text else []
    cut = _CUT.search(text) if findings else None
    if cut is None:
        return findings
    head, tail = text[: cut.start()], text[cut.end() :]
    head_end = len(head) - (_EDGE if len(head) in (HEAD, HEAD * FAILURE_FACTOR) else 0)
    tail_start = _EDGE if len(tail) in (TAIL, TAIL * FAILURE_FACTOR) else 0
    return [finding for finding in redactor.find(head) if finding.end <= head_end] + [
        SecretSpan(kind, start + cut.end(), end + cut.end())
        for kind, start, end in redactor.find(tail)
        if start >= tail_start
    ]


def _in_text(text: str, redactor: Redactor, name: str | None = None) -> Iterator[tuple[int, str]]:
    line = counted = 0
    for finding in _findings(text, redactor, name):
        line += text.count("\n", counted, finding.start)
        counted = finding.start
        yield line, finding.kind

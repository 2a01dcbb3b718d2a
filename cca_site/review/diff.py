"""Reads a change's diff from git, redacted."""

import codecs
import logging
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from cca_site.model.edits import split_lines
from cca_site.review.writes import keys_of
from cca_site.support import git

log = logging.getLogger(__name__)

MOST_LINES = 20_000  # a file with more changed lines is only counted
MOST_BYTES = 4 << 20  # the same for the size of a file that git does not track yet
_HEADER_LINES = 5  # a generator signs its output within these
# Whatever a person's git settings are, everyone gets the same diff.
OPTIONS = (
    "--diff-algorithm=myers",
    "--find-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-prefix",
    "--no-relative",
    "--no-textconv",
)
_FORMAT = ("--unified=3", "--inter-hunk-context=0", "--submodule=short")
_WITH_BLANKS = ("-c", "diff.suppressBlankEmpty=false")
_NEXT_COMMIT = b"\n\0"  # in the output for several; no line of a patch starts with a NUL
_GROUP = 2 << 20  # bytes of that output that are parsed together
_STATUSES = {"A": "added", "D": "deleted"}
_LONGEST_HEADING = 80  # bytes, at which git cuts the line
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_GENERATED_NAME = re.compile(
    r"(?:^|/)(?:node_modules|vendor|__snapshots__)/"
    r"|(?:\.lock|\.lockb|-lock\.json|-lock\.yaml|(?:^|/)go\.sum|\.min\.(?:js|css)|\.(?:js|css)\.map|\.pb\.go|_pb2\.py)$"
)
_GENERATED_HEADER = re.compile(r"@generated\b|[Gg]enerated .{0,80}DO NOT EDIT")


class DiffLine(Struct, gc=False):
    mark: str  # "+", "-" or " "
    text: str
    number: int  # in the new file; for a removed line, in the old one
    reason: int | None = None  # once it is traced: an index in `Review.reasons`
    held: bool = False  # one of the change's sessions has its text


class DiffHunk(Struct, dict=True):
    start: int  # its first line's number in the new file
    heading: str  # the function or section that it lies in
    lines: list[DiffLine]

    def marked(self, mark: str) -> list[DiffLine]:
        """Its added ("+") or removed ("-") lines."""
        return [line for line in self.lines if line.mark == mark]

    @cached_property
    def keys(self) -> list[str]:
        """Its lines as they are compared. Ask only once it is redacted."""
        return keys_of([line.text for line in self.lines])


class FileDiff(Struct, gc=False):
    path: str
    old_path: str  # the same, unless it was renamed
    status: str = "modified"  # or "added", "deleted" or "renamed"
    added: int = 0
    removed: int = 0
    omitted: str | None = None  # why it has no hunks: "binary", "generated", "large" or "missing"
    hunks: list[DiffHunk] = []

    def keys(self, mark: str) -> set[str]:
        """The keys of its added ("+"), removed ("-") or unchanged (" ") lines."""
        pairs = (zip(hunk.lines, hunk.keys, strict=True) for hunk in self.hunks)
        return {key for own in pairs for line, key in own if line.mark == mark}


def read(
    root: Path, base: str, head: str | None, redact: Callable[[str], str], excluded: Collection[str] = ()
) -> list[FileDiff]:
    """The files that differ between two commits. With no `head`, the working tree counts, new files included.

    `excluded` are folders to leave out, such as an archive that is committed with the code.
    """
    commits = [base, head] if head else [base]
    try:
        files = _tracked(root, commits, excluded)
    except git.GitError as error:
        log.debug("the diff is read without the files that the clone lacks: %s", error)
        missing = _missing(root, commits, excluded)
        files = _tracked(root, commits, [*excluded, *(file.path for file in missing)]) + missing
    if head is None:
        names = git.run(root, "ls-files", "-z", "--others", "--exclude-standard", *_all_but(excluded))
        files += _untracked(root, names.decode(errors="replace").split("\0"))
    return _showable(files, _marked_generated(root, files), redact)


def read_many(
    root: Path, ranges: list[tuple[str, str]], redact: Callable[[str], str], excluded: Collection[str] = ()
) -> Iterator[list[FileDiff]]:
    """As `read`, for each base and head, which are commits' whole hashes. One git process is far quicker than many.

    Raises GitError, perhaps after some diffs, if the clone lacks any version of their files.
    """
    command = (*_WITH_BLANKS, "diff-tree", "--always", "--patch", *_FORMAT)
    heads = (head for _, head in ranges)
    for group in patches(root, command, [f"{head} {base}" for base, head in ranges], excluded):
        marked = _marked_generated(root, [file for _, files in group for file in files])
        for commit, files in group:
            if commit != next(heads):
                raise git.GitError("git diff-tree failed: it passed over a commit")
            yield _showable(files, marked, redact)


def patches(
    root: Path, command: Sequence[str], asked: list[str], excluded: Collection[str] | None = None
) -> Iterator[list[tuple[str, list[FileDiff]]]]:
    """Each commit's hash and unredacted files, from one git command that is given a line of `asked` for each.

    They come in groups of a few megabytes, so that memory follows the largest commit and not their number.
    """
    if not asked:
        return
    options = ("--stdin", "--no-show-signature", "--encoding=UTF-8", "--format=%x00%H", *OPTIONS)
    paths = () if excluded is None else _all_but(excluded)
    stdin, waiting = "".join(f"{line}\n" for line in asked).encode(), bytearray(b"\n")
    for block in git.stream(root, *command, *options, *paths, stdin=stdin, size=_GROUP):
        waiting += block
        if len(block) == _GROUP and _NEXT_COMMIT in block:
            last = waiting.rindex(_NEXT_COMMIT)  # that commit's patch may go on in the next block
            yield _parse_commits(waiting[:last])
            del waiting[:last]
    yield _parse_commits(waiting)


def _showable(files: list[FileDiff], marked: set[str], redact: Callable[[str], str]) -> list[FileDiff]:
    """The files in order, redacted, and without the lines of generated ones."""
    for file in files:
        if file.path in marked or _looks_generated(file):
            file.omitted, file.hunks = file.omitted or "generated", []
        file.path, file.old_path = redact(file.path), redact(file.old_path)
        for hunk in file.hunks:
            redact_hunk(hunk, redact)
    return sorted(files, key=lambda file: file.path)


def _all_but(excluded: Collection[str]) -> list[str]:
    return ["--", ".", *(f":(exclude,literal){path}" for path in excluded)]


def _tracked(root: Path, commits: list[str], excluded: Collection[str]) -> list[FileDiff]:
    command = (*_WITH_BLANKS, "diff", *OPTIONS, *_FORMAT, *commits, *_all_but(excluded))
    return parse(git.run(root, *command).decode(errors="replace"))


def _missing(root: Path, commits: list[str], excluded: Collection[str]) -> list[FileDiff]:
    """The changed files of which the clone lacks a version. One is enough for git to refuse the whole diff."""
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative")
    fields = git.run(root, "diff", *options, *commits, *_all_but(excluded)).decode(errors="replace").split("\0")
    rows = {path: facts.split() for facts, path in zip(fields[::2], fields[1::2], strict=False)}
    blobs = {blob for _, _, old, new, _ in rows.values() for blob in (old, new) if blob.strip("0")}
    answers = git.run(root, "cat-file", "--batch-check", stdin="\n".join(blobs).encode()).decode().splitlines()
    lacking = {answer.split()[0] for answer in answers if answer.endswith(" missing")}
    return [
        FileDiff(path, path, _STATUSES.get(status, "modified"), omitted="missing")
        for path, (_, _, old, new, status) in rows.items()
        if lacking & {old, new}
    ]


def _parse_commits(output: bytearray) -> list[tuple[str, list[FileDiff]]]:
    records = (record.decode(errors="replace").partition("\n") for record in output.split(_NEXT_COMMIT)[1:])
    return [(name, parse(patch)) for name, _, patch in records]


def parse(patch: str) -> list[FileDiff]:
    """The files of a patch that git wrote with --no-prefix."""
    return [_file(section) for section in f"\n{patch}".split("\ndiff --git ")[1:]]


def _file(section: str) -> FileDiff:
    head, _, body = section.partition("\n@@ ")
    names, *headers = head.split("\n")
    path = _unquote(names[: len(names) // 2])  # it is written twice, unless the file was renamed
    file = FileDiff(path, path)
    for header in headers:
        if header.startswith("new file"):
            file.status = "added"
        elif header.startswith("deleted file"):
            file.status = "deleted"
        elif header.startswith("rename from "):
            file.status, file.old_path = "renamed", _unquote(header.removeprefix("rename from "))
        elif header.startswith("rename to "):
            file.path = _unquote(header.removeprefix("rename to "))
        elif header.startswith("Binary files "):
            file.omitted = "binary"
    file.added, file.removed = body.count("\n+"), body.count("\n-")
    if file.added + file.removed > MOST_LINES:
        file.omitted = "large"
    elif body:
        file.hunks = [_hunk(f"@@ {text}") for text in body.split("\n@@ ")]
    return file


def _hunk(text: str) -> DiffHunk:
    header, *rows = split_lines(text)
    numbers = _HUNK.match(header)
    assert numbers, header
    old, new = int(numbers[1]), int(numbers[2])
    hunk = DiffHunk(new, _whole_words(numbers[3].rstrip()), [])
    for row in rows:
        mark, line = row[:1], row[1:].removesuffix("\r")
        if mark == "\\":  # "No newline at end of file"
            continue
        hunk.lines.append(DiffLine(mark, line, old if mark == "-" else new))
        if mark != "+":
            old += 1
        if mark != "-":
            new += 1
    return hunk


def _whole_words(heading: str) -> str:
    """Without a last word that git may have cut, since redaction would not know a secret by its start."""
    may_be_cut = len(heading.encode()) > _LONGEST_HEADING - 4  # it cuts between characters
    return heading.rpartition(" ")[0] if may_be_cut else heading


def _unquote(name: str) -> str:
    """A path without the C-style quoting that git gives unusual ones."""
    if not name.startswith('"'):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")


def _untracked(root: Path, names: list[str]) -> Iterator[FileDiff]:
    """New files as additions. A link is passed over, since it may lead out of the repository."""
    for name in names:
        place = root / name
        if place.is_symlink() or not place.is_file():
            continue
        file = FileDiff(name, name, "added")
        if place.stat().st_size > MOST_BYTES:
            file.omitted = "large"
        elif b"\0" in (data := place.read_bytes()):
            file.omitted = "binary"
        elif lines := split_lines(data.decode(errors="replace")):
            file = _file(f"{name} {name}\nnew file\n@@ -0,0 +1 @@\n+" + "\n+".join(lines))
            file.path = file.old_path = name
        yield file


def _marked_generated(root: Path, files: list[FileDiff]) -> set[str]:
    """The paths that .gitattributes marks as generated."""
    if not files:
        return set()
    asked = "".join(f"{path}\0" for path in {file.path for file in files}).encode()
    words = git.run(root, "check-attr", "-z", "--stdin", "linguist-generated", stdin=asked).decode().split("\0")
    return {path for path, value in zip(words[::3], words[2::3], strict=False) if value in ("set", "true")}


def _looks_generated(file: FileDiff) -> bool:
    if _GENERATED_NAME.search(file.path):
        return True
    opening = file.hunks[0].lines[:_HEADER_LINES] if file.hunks and file.hunks[0].start == 1 else []
    return any(_GENERATED_HEADER.search(line.text) for line in opening)


def redact_hunk(hunk: DiffHunk, redact: Callable[[str], str]) -> None:
    """Redact a hunk's heading and lines in place."""
    hunk.heading, *texts = redact_lines([hunk.heading, *[line.text for line in hunk.lines]], redact)
    for line, text in zip(hunk.lines, texts, strict=True):
        line.text = text


def redact_lines(lines: list[str], redact: Callable[[str], str]) -> list[str]:
    """Redact lines as one text, so that a secret of several lines is seen whole. Each line keeps its place."""
    redacted = redact("\n".join(lines)).split("\n") if lines else []
    return redacted if len(redacted) == len(lines) else _realigned(lines, redacted)


def _realigned(before: list[str], after: list[str]) -> list[str]:
    """The redacted lines at their old places, with blank ones where a secret of several lines became one marker."""
    from difflib import SequenceMatcher

    lines: list[str] = []
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        kept = after[new_start:new_end][: end - start]
        lines += kept + [""] * (end - start - len(kept))
    return lines

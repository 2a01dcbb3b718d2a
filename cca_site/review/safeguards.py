"""Concerns that the diff alone shows: tests that were deleted, skipped or loosened, and silenced lint rules."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import takewhile

from cca_site.review import languages
from cca_site.review.diff import DiffHunk, DiffLine, FileDiff
from cca_site.review.result import Concern
from cca_site.review.writes import key
from cca_site.support.text import plural

_TEST = re.compile(
    r"""\s*(?:func (Test\w+)|(?:async )?def (test\w*)|(?:pub )?(?:async )?fn (test_\w+)"""
    r"""|(?:public )?(?:void|fun|func|function) (test\w+)"""
    r"""|(?:(?:it|test)(?:\.\w+)?|t\.Run)[( ]\s*['"`](.+?)['"`]\s*(?:,|do\b))"""
)
_TEST_AFFIX = re.compile(r"^test_|(?:[._-](?:test|spec)|Tests?)(?=\.\w+$)")
_SKIP = re.compile(
    r"\b[tb]\.Skip(?:f|Now)?\(|pytest\.(?:mark\.)?(?:skip|xfail)|@(?:unittest\.)?skip|\b(?:it|test|describe)\.(?:skip|only)\b"
    r"|^\s*x(?:it|describe|test)\b|#\[ignore|@(?:Disabled|Ignore)\b|\bself\.skipTest\(|markTestSkipped|XCTSkip"
)
_CHECK = re.compile(r"\b(?:assert\w*[!(. ]|require\.\w+\(|expect\(|t\.(?:Errorf?|Fatalf?)\(|XCTAssert|pytest\.raises)")
_SET_UP = re.compile(r"(?i)\berr\b|\bNoError\b")  # such a check only guards a test's own preparations
_SILENCER = re.compile(
    r"//\s*nolint\b(?::[\w,-]+)?|#\s*(?:noqa\b(?:: ?[\w, ]*\w)?|type: ?ignore(?:\[[\w, -]+\])?)"
    r"|#\s*(?:pylint: ?disable\S*|nosec\b)"
    r"|(?://|/\*)\s*(?:eslint-disable\S*(?: [\w@/-]+)?|@ts-(?:ignore|nocheck|expect-error)|biome-ignore \S+|NOLINT\w*)"
    r"|#!?\[allow\([^)]*\)|@SuppressWarnings\S*|# ?rubocop:disable \S+|# ?shellcheck disable=\S+|swiftlint:disable\S*"
)
_CHECKING_HELPER = re.compile(r"(?i)\b(?:assert|verify|validate|expect|check)\w*\(")
_EXPLAINED = re.compile(r"\s(?://|#|--)\s*\w")  # after a silencer: a comment
_NAMES_SHOWN = 5


def find(files: list[FileDiff]) -> Iterator[Concern]:
    tests = [file for file in files if languages.is_test(file.path)]
    kept_lines = set[str]().union(*(file.keys("+") for file in files))
    old_lines = set[str]().union(*(file.keys("-") for file in files))
    added = (line for file in files for hunk in file.hunks for line in hunk.marked("+"))
    kept_tests = set(_test_names(added)) if any(file.removed for file in tests) else set()
    deleted = {_subject(file) for file in files if file.status == "deleted" and not languages.is_test(file.path)}
    for file in tests:
        goes_with_its_code = file.status == "deleted" and _subject(file) in deleted
        if not goes_with_its_code:
            yield from _deleted_tests(file, kept_tests)
            yield from _skipped_tests(file, old_lines)
            yield from _loosened_tests(file, kept_lines)
    yield from _silenced_rules(files, old_lines)


def _subject(file: FileDiff) -> str:
    """The name that a file shares with its tests: cart.py for test_cart.py, and cart.ts for cart.spec.ts."""
    return _TEST_AFFIX.sub("", file.path.rpartition("/")[2])


def _test_names(lines: Iterable[DiffLine]) -> list[str]:
    return [found[found.lastindex or 0] for line in lines if (found := _TEST.match(line.text))]


def _deleted_tests(file: FileDiff, kept: set[str]) -> Iterator[Concern]:
    """Tests that are nowhere in the change any more. One that a new test stands in for was renamed."""
    gone: list[str] = []
    first = None
    for hunk in file.hunks:
        names = [name for name in _test_names(hunk.marked("-")) if name not in kept]
        for new in _test_names(hunk.marked("+")):
            for renamed in get_close_matches(new, names, n=1, cutoff=0):
                names.remove(renamed)
        if names:
            gone += names
            first = first or _place(hunk, next(line for line in hunk.marked("-") if _test_names([line]) == names[:1]))
    if first is not None:
        shown = ", ".join(gone[:_NAMES_SHOWN]) + (", …" if len(gone) > _NAMES_SHOWN else "")
        title = f"{plural(len(gone), 'test')} deleted"
        yield Concern(kind="test-deleted", title=title, weight=len(gone), path=file.path, line=first, code=shown)


def _skipped_tests(file: FileDiff, old_lines: set[str]) -> Iterator[Concern]:
    """New skips, except in a new test that says under which condition it cannot run."""
    skips = []
    for hunk in file.hunks:
        is_new_test, before = False, ""
        for line in (line for line in hunk.lines if line.mark != "-"):
            is_new_test = line.mark == "+" if _TEST.match(line.text) else is_new_test
            if line.mark == "+" and _SKIP.search(line.text):
                is_conditional = "skipif" in line.text.lower() or re.match(r"\s*if\b", before) is not None
                is_new = key(line.text) not in old_lines and not languages.is_comment(line.text)
                if is_new and not (is_conditional and (is_new_test or file.status == "added")):
                    skips.append(line)
            before = line.text
    if skips:
        title = f"{plural(len(skips), 'test')} now skipped"
        first, code = skips[0].number, skips[0].text.strip()
        yield Concern(kind="test-skipped", title=title, weight=len(skips), path=file.path, line=first, code=code)


def _loosened_tests(file: FileDiff, kept_lines: set[str]) -> Iterator[Concern]:
    """Hunks that take checks out of a test which stays, and put none in."""
    lost: list[DiffLine] = []
    first = None
    for hunk in file.hunks:
        checks = [line for line in _checks(hunk, "-") if key(line.text) not in kept_lines]
        if not checks:
            continue
        is_replaced = _checks(hunk, "+") or any(_CHECKING_HELPER.search(line.text) for line in hunk.marked("+"))
        if not is_replaced and not _test_names(hunk.marked("-")) and file.status != "deleted":
            lost += checks
            first = first or _place(hunk, checks[0])
    if first is not None:
        title = f"{plural(len(lost), 'check')} taken out of tests that stay"
        code = lost[0].text.strip()
        yield Concern(kind="test-loosened", title=title, weight=len(lost), path=file.path, line=first, code=code)


def _checks(hunk: DiffHunk, mark: str) -> list[DiffLine]:
    lines = (line for line in hunk.marked(mark) if not languages.is_comment(line.text))
    return [line for line in lines if _CHECK.search(line.text) and not _SET_UP.search(line.text)]


def _silenced_rules(files: list[FileDiff], old_lines: set[str]) -> Iterator[Concern]:
    """All new silencing of lint rules outside the tests, as one concern in the file that has the most."""
    sources = (file for file in files if languages.is_source(file.path) and not languages.is_test(file.path))
    found = {file.path: lines for file in sources if (lines := _new_silencers(file, old_lines))}
    if found:
        count, (path, lines) = sum(map(len, found.values())), max(found.items(), key=lambda item: len(item[1]))
        title = f"lint rules silenced on {plural(count, 'line')}"
        title += f" in {len(found)} files" if len(found) > 1 else ""
        code = lines[0].text.strip()
        yield Concern(kind="lint-silenced", title=title, weight=count, path=path, line=lines[0].number, code=code)


def _new_silencers(file: FileDiff, old_lines: set[str]) -> list[DiffLine]:
    """As many of a file's added lines that silence a rule as it has more of them than before."""
    lines = [line for hunk in file.hunks for line in hunk.lines if line.mark != " " and _silences(line.text)]
    new = [line for line in lines if line.mark == "+" and key(line.text) not in old_lines]
    more = sum(1 if line.mark == "+" else -1 for line in lines)
    return new[: max(more, 0)]


def _silences(line: str) -> bool:
    """Whether a line silences a rule without saying why."""
    found = _SILENCER.search(line)
    return found is not None and not _EXPLAINED.search(line, found.end())


def _place(hunk: DiffHunk, removed: DiffLine) -> int:
    """The number, in the new file, of the line that now stands where one was removed."""
    return hunk.start + sum(line.mark != "-" for line in takewhile(lambda line: line is not removed, hunk.lines))

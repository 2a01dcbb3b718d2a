"""A session's failures: the cause of each, what it cost, and what made the call succeed afterwards."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

from msgspec import Struct

from cca_site.analysis.accounting.ledger import Account, CostLedger
from cca_site.analysis.pricing import PICO
from cca_site.analysis.threads.trace import Call
from cca_site.insights import causes
from cca_site.insights.causes import Cause, InRepository
from cca_site.insights.linters import FORMATTING
from cca_site.model import Edit, Event, urls
from cca_site.model.facts import shell
from cca_site.model.facts.checkouts import Checkout
from cca_site.support.lines import opening

LOOK_AHEAD = 25  # calls in which a fix is looked for
SOON = 6  # calls within which another path or command counts as a second try
_EXAMPLE_LENGTH = 300
_FIX_LENGTH = 100
_SUGGESTED = re.compile(r"Did you mean ([^\s?]+)\?")
_NAME_IN_CODE = re.compile(r"(?<=[`'.])\w{4,}|\b[A-Za-z]*(?:[a-z][A-Z]|_)\w+")  # as against a word of the message
_REWRITES_CODE = re.compile(r"\b(?:fix|fmt|format|write)\b")
_ONLY_REPORTS = frozenset({"--check", "--diff", "--dry-run"})


class Fix(Struct, array_like=True, frozen=True, gc=False):
    how: str  # "path", "command", "edit", "read", or "part" for a read of less
    text: str  # the path that was used, the command that was run, or a line of the edit
    place: str


class Failure(Struct, array_like=True, gc=False):
    kind: str  # these three are its `Cause`
    subject: str
    example: str
    place: str  # see `urls.in_session`
    usd: float | None  # its part of the request that had to read the error
    fix: Fix | None


def find(ledger: CostLedger, checkout: Checkout) -> Iterator[tuple[Account, Event, Failure]]:
    """Each failure, with its thread and its call."""
    for account in ledger.accounts:
        in_repository = partial(checkout.path, cwd=account.trace.thread.cwd)
        for call, failure in _Thread(ledger.session.source, account, in_repository).failures():
            yield account, call, failure


class _Thread:
    """Finds the failures among one thread's calls, and how each was fixed."""

    def __init__(self, source: str, account: Account, in_repository: InRepository) -> None:
        self.source, self.account, self.in_repository = source, account, in_repository
        self.calls = [call for call in account.trace.calls if not call.event.abandoned]
        self.causes = [causes.of_call(source, call, in_repository) for call in self.calls]

    def failures(self) -> Iterator[tuple[Event, Failure]]:
        """Each failure with its call. Failures of one request share the cost of reading their results."""
        failed = [(index, cause) for index, found in enumerate(self.causes) for cause in found]
        if not failed:
            return
        sharing = Counter(self.calls[index].request for index, _ in failed)
        for index, cause in failed:
            if cause.kind == "path" and self._exists(cause.subject):  # a look before making a file is no mistake
                continue
            call = self.calls[index]
            example = opening(cause.example, _EXAMPLE_LENGTH)
            cost = self._cost_of_reading(call)
            usd = cost / sharing[call.request] / PICO if cost else None
            yield (
                call.event,
                Failure(cause.kind, cause.subject, example, self._place(call), usd, self._fix(index, cause)),
            )

    def _exists(self, path: str) -> bool:
        """Whether the thread read or wrote that file at any time, or a file in that folder."""
        return any(f"{used}/".startswith(f"{path}/") for used in self._used_paths)

    @cached_property
    def _used_paths(self) -> set[str]:
        worked = (call for call in self.calls if call.result and not call.result.status and call.kind != "search")
        named = {causes.path_of(self.source, call) for call in worked} - {""}
        return set(filter(None, map(self.in_repository, named)))

    def _cost_of_reading(self, call: Call) -> int | None:
        return self.account.steps[call.entry].cost if call.entry else None

    def _place(self, call: Call) -> str:
        return urls.in_session(self.account.trace.agent, call.event.key)

    def _fix(self, index: int, cause: Cause) -> Fix | None:
        failed = self.calls[index]
        ahead = range(index + 1, min(index + 1 + LOOK_AHEAD, len(self.calls)))
        later = (self.calls[place] for place in ahead if self._went_well(place, cause))
        if cause.kind == "path":
            return self._other_path(failed, cause, islice(later, SOON))
        if cause.kind == "slip":
            return self._second_try(failed, later)
        if cause.kind == "lint":
            return self._repair(failed, cause, list(later))
        return self._other_command(failed, cause, islice(later, SOON))

    def _went_well(self, index: int, cause: Cause) -> bool:
        call = self.calls[index]
        if call.result is None or call.result.status or causes.has_failed(call):
            return False
        return all(other.kind == "lint" and other.subject != cause.subject for other in self.causes[index])

    def _other_path(self, failed: Call, cause: Cause, later: Iterator[Call]) -> Fix | None:
        """A path of the same name but for its ending or its folder, or the folder that was searched instead."""
        suggested = _SUGGESTED.search(cause.example)
        names = {_stem(cause.subject), _stem(suggested[1]) if suggested else None}
        for call in later:
            named = causes.path_of(self.source, call)
            path = self.in_repository(named) if named else None
            is_same_search = failed.kind == call.kind == "search" and posixpath.dirname(cause.subject) == path
            if path and path != cause.subject and (_stem(path) in names or is_same_search):
                return Fix("path", path, self._place(call))
        return None

    def _second_try(self, failed: Call, later: Iterator[Call]) -> Fix | None:
        """A read of the same file, if the call then succeeded."""
        path = causes.path_of(self.source, failed)
        same = [call for call in later if causes.path_of(self.source, call) == path]
        if same and same[0].kind == "read" and any(call.kind == failed.kind for call in same):
            return Fix("part" if failed.kind == "read" else "read", "", self._place(same[0]))
        return None

    def _repair(self, failed: Call, cause: Cause, later: list[Call]) -> Fix | None:
        """The edit to the file that a linter named, or the command that rewrote it, if the linter then passed."""
        linters = {tuple(step.words[:3]) for step in shell.steps_of(failed.event) if not causes.only_shows_text(step)}
        for number, call in enumerate(later):
            if fix := self._change(call, cause):
                reruns = (
                    step for after in later[number:] if after.kind == "shell" for step in shell.steps_of(after.event)
                )
                return fix if any(tuple(step.words[:3]) in linters for step in reruns) else None
        return None

    def _change(self, call: Call, cause: Cause) -> Fix | None:
        if call.kind == "shell" and cause.subject == FORMATTING:
            commands = (" ".join(step.words[:4]) for step in shell.steps_of(call.event) if _may_rewrite(step))
            command = next(filter(_REWRITES_CODE.search, commands), None)
            return Fix("command", opening(command, _FIX_LENGTH), self._place(call)) if command else None
        for edit in call.event.edits or ():
            if re.search(rf"(?<![\w.-]){re.escape(posixpath.basename(edit.path))}(?!\.?\w)", cause.example):
                return Fix("edit", opening(_telling_line(edit, cause), _FIX_LENGTH), self._place(call))
        return None

    def _other_command(self, failed: Call, cause: Cause, later: Iterator[Call]) -> Fix | None:
        """The next command that has at least half of a failed step's words, and is not that step again."""
        tried = [step.words for step in shell.steps_of(failed.event) if step.words[0] != "cd"]
        if cause.kind in ("usage", "program", "hook"):
            tried = [words for words in tried if set(cause.subject.split()) <= set(words)]
        for call in later:
            for words in (step.words for step in shell.steps_of(call.event)) if call.kind == "shell" else ():
                is_like = any(2 * len(set(words) & set(old)) > max(len(old), len(words)) for old in tried)
                if is_like and words not in tried:
                    if cause.kind == "program" and any(words[1:] == old[1:] for old in tried):
                        return Fix("command", opening(words[0], _FIX_LENGTH), self._place(call))
                    command = " ".join(map(self._shorten, words))
                    return Fix("command", opening(command, _FIX_LENGTH), self._place(call))
        return None

    def _shorten(self, word: str) -> str:
        if " " in word:
            return "…"
        return self.in_repository(word) or word if word.startswith(("/", "~")) else word


def _may_rewrite(step: shell.Step) -> bool:
    """Whether a step can be a formatter at work. In `git commit -m fix` or `cat format.py`, the word means nothing."""
    return not (causes.only_shows_text(step) or shell.git_command(step)) and _ONLY_REPORTS.isdisjoint(step.words)


def _telling_line(edit: Edit, cause: Cause) -> str:
    """The first new line of an edit that has a name which the linter's message has; empty if there is none."""
    rows = edit.text.split("\n")
    removed = {row[1:].strip() for row in rows if row.startswith("-")}
    added = [line for row in rows if row.startswith("+") and (line := row[1:].strip()) not in removed]
    message = cause.example.partition(posixpath.basename(edit.path))[2]
    names = {cause.subject.partition(":")[0], *_NAME_IN_CODE.findall(message)}
    return next((line for line in added if any(name in line for name in names)), "")


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()

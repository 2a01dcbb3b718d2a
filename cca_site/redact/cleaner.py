"""Finds the secrets in a text or a session, replaces them and counts them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

from cca_site.model import Event, Session
from cca_site.model.markers import redaction_marker
from cca_site.redact import homes, outputs, strings, values
from cca_site.redact.keys import Span
from cca_site.redact.repeats import KnownValues
from cca_site.redact.rules import MARKER, RuleMatch, Scan, scanner
from cca_site.workspace.settings import Redaction

_SHORT = 120  # characters; names, paths and commands repeat, so each is searched once
_ROUNDS = 4  # at most, of applying the rules to one text
_LINE = re.compile(rb"[^\r\n]+")
_HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")


class Cleaner:
    """Redacts one session.

    It remembers the secrets and home folders that it meets, and removes them from later copies.
    """

    def __init__(self, settings: Redaction, home: str | None) -> None:
        self.removed: dict[str, int] = {}
        self._scanner = scanner(tuple(settings.patterns.items()), homes.hint(home))
        self._allowed = {value.encode() for value in settings.allow}
        self._homes: tuple[str, ...] = (home,) if home else ()
        self._known = KnownValues()
        self._harmless: dict[str, str] = {}  # short texts with no secret, and how each reads without the home folder

    def session(self, session: Session) -> dict[str, int]:
        """Redact a session and its subagents in place. Returns how many secrets of each kind were removed."""
        self.removed = {}
        self._add_homes(homes.shown_by(thread.cwd) for thread in session.threads)
        for thread in session.threads:
            strings.rewrite_thread(thread, self.text)
            self._answers(thread.events)
        for thread in session.threads if self._known else ():
            strings.rewrite_thread(thread, self._without_repeats)
        return self.removed

    def value(self, value: Any, name: str | None = None) -> Any:
        """A JSON value, redacted at every depth. `name` is that of its field, if that may make it a secret."""
        value = strings.rewrite_value(value, self.text, name)
        return strings.rewrite_value(value, self._without_repeats) if self._known else value

    def text(self, text: str, name: str | None = None, *, diff: bool = False) -> str:
        """A text without what the rules find in it, and without the home folder."""
        is_plain_and_short = len(text) <= _SHORT and not name and not diff
        if is_plain_and_short and text in self._harmless:
            return self._harmless[text]
        new, had_secrets = text, False
        for _ in range(_ROUNDS):  # until nothing changes, since a replacement changes its neighbours' context
            old, data = new, new.encode(errors="replace")
            scan = self._scanner.scan(data)
            if (scan.hits or name) and (hits := self._hits(data, name, scan)):
                new, had_secrets = self._replace(data, hits, diff).decode(), True
            if scan.may_show_home:
                new = homes.shorten(new, self._homes, diff=diff)
            if new == old:
                break
        if is_plain_and_short and not had_secrets:
            self._harmless[text] = new
        return new

    def _add_homes(self, folders: Iterable[str | None]) -> None:
        known = {*self._homes, *filter(None, folders)}
        if len(known) > len(self._homes):
            self._homes = tuple(sorted(known, key=lambda folder: (-len(folder), folder)))
            self._harmless.clear()

    def _answers(self, events: list[Event]) -> None:
        """Remove a secret that is all of a line in a call's result, or in what answers a command or a question."""
        calls = {event.key: event for event in events if event.kind == "call"}
        previous = None
        for event in events:
            asked = previous if event.kind in ("prompt", "command") else calls.get(event.call or "")
            if asked and len(event.text) <= outputs.MAX_ANSWER and (question := outputs.question_for_secret(asked)):
                data = event.text.encode(errors="replace")
                hits = [RuleMatch("secret", [span]) for span in outputs.secret_spans(question, data)]
                event.text = self._without(event.text, data, hits)
            if event.kind in ("reply", "command"):
                previous = event

    def _without_repeats(self, text: str, name: str | None = None, *, diff: bool = False) -> str:
        data = text.encode(errors="replace")
        return self._without(text, data, [RuleMatch(kind, [span]) for kind, span in self._known.find(data)], diff)

    def _without(self, text: str, data: bytes, hits: list[RuleMatch], diff: bool = False) -> str:
        hits = self._removable(data, hits)
        return self.text(self._replace(data, hits, diff).decode(), diff=diff) if hits else text

    def hits(self, data: bytes, name: str | None) -> list[RuleMatch]:
        """The secrets that the rules find in a text, in order. No two pieces overlap."""
        return self._hits(data, name, self._scanner.scan(data))

    def _hits(self, data: bytes, name: str | None, scan: Scan) -> list[RuleMatch]:
        return self._removable(data, [*scan.hits, *(self._named(data, name) if name else ())])

    def _removable(self, data: bytes, hits: list[RuleMatch]) -> list[RuleMatch]:
        """The hits, joined where they overlap, without allowed values and earlier markers."""
        if not hits:
            return hits
        markers = [match.span() for match in MARKER.finditer(data)]
        return _merged(
            [
                hit
                for hit in hits
                if data[hit.pieces[0][0] : hit.pieces[-1][1]] not in self._allowed
                and not _touches(markers, hit.pieces[0])
            ]
        )

    def _named(self, data: bytes, name: str) -> list[RuleMatch]:
        """The secrets that only the name of their field gives away."""
        if name.lower() in _HEADERS:
            line, shift = f"{name}: ".encode() + data, len(name) + 2
            hits = self._scanner.scan(line).hits
            return [RuleMatch(kind, [(a - shift, b - shift) for a, b in at]) for kind, at in hits if at[0][0] >= shift]
        value = data.decode()
        is_secret = "\n" not in value.strip() and values.is_secret_literal(name, value)
        return [RuleMatch("secret", [(0, len(data))])] if is_secret else []

    def _replace(self, data: bytes, hits: list[RuleMatch], diff: bool) -> bytes:
        """Replace each line of each secret with a marker, so that the text keeps its lines, and a diff its signs."""
        parts, done = [], 0
        for kind, pieces in hits:
            self.removed[kind] = self.removed.get(kind, 0) + 1
            for start, end in pieces:
                self._known.add(data[start:end].decode(errors="replace").strip(), kind)
        for span, kind in sorted((span, kind) for kind, pieces in hits for span in pieces):
            for line in _LINE.finditer(data, *span):
                start, end = line.span()
                starts_line = start == 0 or data[start - 1] == ord("\n")
                if diff and starts_line and data[start] in b" +-":
                    start += 1
                if start < end:
                    parts += [data[done:start], redaction_marker(kind).encode()]
                    done = end
        return b"".join([*parts, data[done:]])


def _touches(markers: list[Span], piece: Span) -> bool:
    """Whether the piece starts or ends inside a marker."""
    for place in (piece[0], piece[1] - 1):
        index = bisect_right(markers, place, key=lambda marker: marker[0])
        if index and place < markers[index - 1][1]:
            return True
    return False


def _merged(hits: list[RuleMatch]) -> list[RuleMatch]:
    """Overlapping pieces become one, and belong to the hit that starts first, or else to the more exact rule."""
    kept: dict[int, list[Span]] = {}
    last: list[Span] = []
    for start, index, end in sorted((start, index, end) for index, hit in enumerate(hits) for start, end in hit.pieces):
        if last and start < last[-1][1]:
            last[-1] = last[-1][0], max(end, last[-1][1])
        else:
            last = kept.setdefault(index, [])
            last.append((start, end))
    return [RuleMatch(hits[index].kind, pieces) for index, pieces in kept.items()]

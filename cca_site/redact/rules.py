"""The patterns of catalog/secrets.json and of the settings, and the search for them.

One pass of RE2 over a text says which rules could apply. Mostly none does, or only the one for nearby words.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from hashlib import sha256
from typing import Any, NamedTuple

import re2

from cca_site.model.markers import REDACTED_BYTES, redaction_marker
from cca_site.redact import (
    assignments,
    candidates,
    cue_lines,
    cues,
    keys,
    manifests,
    nearby,
    shapes,
    tables,
    values,
    wraps,
)
from cca_site.redact.hints import Hints, linear, options
from cca_site.redact.keys import Span
from cca_site.redact.wraps import Joined
from cca_site.support import catalog
from cca_site.support.errors import CcaError

MARKER = re.compile(re.escape(REDACTED_BYTES) + rb"[\w.-]{1,64}\]")
# A token starts a word, or follows an escape that ends in a letter or digit.
_BOUNDARY = r"(?:\b|_|\\[nrt]|\\u00[0-9a-fA-F]{2}|%[0-9A-Fa-f]{2}|\[[0-9;]*m)"
# What <<name>> stands for in a rule.
_PARTS = {
    "word": r"""(?:\\?"([^"\n\\]+)|'([^'\n]+)|([^\s"'`\\;|&)]+))""",  # of a command, without its quotes
    "words": r"(?:[^\n|;&]*? )??",  # any others of the same command
    "margin": r"(?: *[0-9]+(?:\t|→)|[+-])?",  # a line's number, or a diff's sign
    "next": r"\s[\s0-9+→-]*",  # the space before the next field, which may be on the next line
    "odd": r"[^\s0-9]*(?:[0-9]|[a-z][A-Z]{2}|[A-Z]{2}[a-z]|[A-Za-z][!@#$%^&*])",  # for a hint: not an ordinary word
    "cue": cues.ANY,
    "unwordlike": candidates.UNWORDLIKE,
    "random": candidates.RANDOM,
    "below": cue_lines.NEXT_LINE,
}
_COLOUR = r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e)\[[0-9;:]{0,48}[mK]"
_COLOURS = re.compile(f"(?:{_COLOUR})+".encode())
_COOKIE = re.compile(rb"(?:^|;) ?([\w.-]+)=([^;\s]+)")
_BASE64 = re.compile(rb"[A-Za-z0-9+/]{64}")
_INSIDE_BASE64 = 48  # a token with this many bytes of base64 before it, and more after, is part of that
_UNLESS_WITHIN = 200  # bytes before a value in which a rule's `unless` is looked for
_UNWINDOWED = 256  # matches in a text, after which each search sees only a window
_WINDOW = 4096  # bytes
_REMEMBERED = 80_000  # texts with no secret; their hashes take about 8 MB
_VALUE_CHECKS: dict[str, Callable[[str], bool]] = {
    "token": shapes.is_real_token,
    "filled-in": shapes.is_filled_in,
    "more-than-a-word": shapes.is_more_than_a_word,
    "generated": shapes.is_generated,
    "generated-run": shapes.has_generated_run,
    "credential": shapes.is_credential,
    "like-password": shapes.looks_like_password,
    "passphrase": shapes.is_passphrase,
    "mixed-case-key": shapes.is_mixed_case_key,
}
_NAME_CHECKS: dict[str, Callable[[str, str], bool]] = {
    "beside": values.is_secret_beside,
    "vague": values.is_vague_secret,
}
_KEY_FINDERS = {"key-block": keys.blocks, "key-start": keys.unfenced}
_LINE_READERS = {"nearby": nearby.secret_spans, "table": tables.secret_spans}


class RuleMatch(NamedTuple):
    """One secret. A private key or a wrapped token has several pieces, one for each line."""

    kind: str
    pieces: list[Span]


def _matches(regex: Any, data: bytes) -> Iterator[Any]:
    """Like `finditer`, but in linear time.

    One search is linear, yet it may read to the end of the text before it settles on a short match. So once a text
    has given many matches, each further search sees only a window.
    """
    position = count = 0
    while position < len(data):
        end = len(data) if count < _UNWINDOWED else min(position + 2 * _WINDOW, len(data))
        match = regex.search(data, position, end)
        if end < len(data) and (match is None or match.start() >= position + _WINDOW):
            position += _WINDOW
            continue
        if match is None:
            return
        if match.end() == end < len(data):
            match = regex.match(data, match.start())
        yield match
        position, count = max(match.end(), position + 1), count + 1


def _line_before(data: bytes, position: int) -> bytes:
    return data[max(position - _UNLESS_WITHIN, 0) : position].rpartition(b"\n")[2]


def _expanded(pattern: str) -> str:
    return re.sub(r"<<(\w+)>>", lambda part: _PARTS[part[1]], pattern)


class Rule:
    """An entry of the catalog. It runs where its `hint` matches, and `unless` is sought in the line before a value."""

    def __init__(self, kind: str, check: str, pattern: str, hint: str | None = None, unless: str | None = None) -> None:
        self.kind, self.check, self.unless = kind, check, unless
        pattern = _expanded(pattern)
        self.hint = _expanded(hint) if hint else pattern
        self.pattern = f"{_BOUNDARY}({pattern})" if check == "token" else pattern

    @cached_property
    def regex(self) -> Any:
        return linear(self.pattern)

    def hits(self, data: bytes) -> Iterator[RuleMatch]:
        """The secrets that this rule finds. Its `check` says how a match is judged."""
        if self.check == "nearby" and not any(nearby.secret_spans(data, cue_lines.find(data))):
            return  # as nearly always, and so the slow pattern is spared
        matches = _matches(self.regex, data)
        if self.check in _KEY_FINDERS:
            yield from (RuleMatch(self.kind, pieces) for pieces in _KEY_FINDERS[self.check](data, matches))
        elif self.check in _LINE_READERS:
            places = (match.span() for match in matches)
            yield from (RuleMatch(self.kind, [span]) for span in _LINE_READERS[self.check](data, places))
        elif self.check == "manifest":
            yield from (RuleMatch(self.kind, [span]) for span in manifests.secret_spans(data))
        elif self.check != "wrapped":
            done = 0
            for match in matches:
                for span in self._spans(data, match) if match.end() > done else ():
                    yield RuleMatch(self.kind, [span])
                    done = span[1]

    def _spans(self, data: bytes, match: Any) -> list[Span]:
        if self.check == "assignment":
            found = assignments.secret_span(data, match)
            return [found] if found else []
        span = max(match.span(group) for group in range(1, self.regex.groups + 1))  # the last group that took part
        value = data[span[0] : span[1]].decode(errors="replace")
        if self.unless and re.search(self.unless.encode(), _line_before(data, span[0])):
            return []
        if self.check in _NAME_CHECKS:
            return [span] if _NAME_CHECKS[self.check](match[1].decode(), value) else []
        if self.check == "cookies":
            return [(span[0] + start, span[0] + end) for start, end in cookie_spans(data[span[0] : span[1]])]
        if self.check == "token" and span[0] >= _INSIDE_BASE64 and _BASE64.match(data, span[0] - _INSIDE_BASE64):
            return []  # by chance, inside an image or a binary
        if self.check == "named":
            name, bare = match[1].decode(), data[span[0] - 1] not in b"\"'>"
            secret = values.is_secret_literal(name, value) and (
                not bare or name.isupper() or shapes.is_more_than_a_word(value)
            )
            return [span] if secret else []
        return [span] if _VALUE_CHECKS[self.check](value) else []


def cookie_spans(header: bytes) -> Iterator[Span]:
    """The values in a Cookie or Set-Cookie header that look like secrets."""
    for cookie in _COOKIE.finditer(header):
        name, value = cookie[1].decode().lower(), cookie[2].decode(errors="replace")
        check = shapes.is_more_than_a_word if re.search("sess|sid|auth|token", name) else shapes.is_generated
        if name not in ("domain", "path", "expires") and check(value):
            yield cookie.span(2)


class UserRule:
    """A pattern from the settings. A group named `secret` narrows what is replaced."""

    def __init__(self, kind: str, pattern: str) -> None:
        self.kind = kind
        if not MARKER.fullmatch(redaction_marker(kind).encode()):
            raise CcaError(f"redact: patterns: the name {kind!r} must be 1 to 64 letters, digits, `-`, `_` or `.`")
        try:
            self.regex = re2.compile(pattern.encode(), options(latin1=False))
        except re2.error as error:
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
            raise CcaError(f"redact: patterns: {kind}: {cause} (RE2 has no look-around or back-references)") from error
        if self.regex.search(b""):
            raise CcaError(f"redact: patterns: {kind}: the pattern matches empty text")
        if r"\C" in pattern.replace("\\\\", ""):
            raise CcaError(f"redact: patterns: {kind}: \\C could match half of a character")
        self.group = self.regex.groupindex.get(b"secret", 0)

    def hits(self, data: bytes) -> Iterator[RuleMatch]:
        """The pattern's matches, leaving out empty ones."""
        for match in _matches(self.regex, data):
            start, end = match.span(self.group)
            if start < end:
                yield RuleMatch(self.kind, [(start, end)])


class Scan(NamedTuple):
    """What a text holds."""

    hits: Sequence[RuleMatch]  # they may overlap, and the more exact rule comes first
    may_show_home: bool


class Scanner:
    """All the rules. `home` is a pattern for home folders, which is tried in the same pass.

    It remembers which texts held no secret, since sessions read the same files and instructions again and again, and a
    stored session is mostly the same as its history.
    """

    def __init__(self, patterns: tuple[tuple[str, str], ...], home: str) -> None:
        self._own = [UserRule(kind, pattern) for kind, pattern in patterns]
        self._rules = [Rule(**entry) for entry in catalog.load("secrets.json")]
        self._colour, self._home = len(self._rules), len(self._rules) + 1  # their indexes among the hints
        self._hints = Hints([*(rule.hint for rule in self._rules), _COLOUR, home])
        self._clean: dict[bytes, bool] = {}  # by the hash of a text with no secret, whether it may show a home

    def scan(self, data: bytes) -> Scan:
        """Search a text with every rule."""
        digest = sha256(data).digest()
        if (may_show_home := self._clean.get(digest)) is not None:
            return Scan((), may_show_home)
        matched = self._hints.matching(data)
        if self._colour in matched:
            hits = self._through_colours(data)
        else:
            hits = self._plain_hits(data, matched) if matched or self._own else []
        scan = Scan(hits, self._home in matched)
        if not hits:
            if len(self._clean) >= _REMEMBERED:
                self._clean.clear()
            self._clean[digest] = scan.may_show_home
        return scan

    def _plain_hits(self, data: bytes, matched: list[int]) -> list[RuleMatch]:
        hits = [hit for own in self._own for hit in own.hits(data)]
        loose: list[RuleMatch] = []
        may_be_wrapped = False
        for rule in self._rules_of(matched):
            (loose if rule.check == "nearby" else hits).extend(rule.hits(data))
            may_be_wrapped |= rule.check in ("token", "wrapped")
        if may_be_wrapped:
            hits = self._wrapped(data, {hit.pieces[0][0] for hit in hits}) + hits
        return hits + loose  # last, or the second line of a wrapped token would be taken for a secret of its own

    def _rules_of(self, matched: list[int]) -> list[Rule]:
        return [self._rules[index] for index in matched if index < self._colour]

    def _wrapped(self, data: bytes, starts: set[int]) -> list[RuleMatch]:
        """The tokens that go on in the next line. `starts` is where other secrets begin."""
        joined = Joined(data, [gap for gap in wraps.breaks(data) if gap[1] not in starts])
        if not joined.gaps:
            return []
        rules = self._rules_of(self._hints.matching(joined.data))
        hits = [hit for rule in rules if rule.check == "token" for hit in rule.hits(joined.data)]
        return [RuleMatch(kind, pieces) for kind, (span,) in hits if len(pieces := joined.pieces(span)) > 1]

    def _through_colours(self, data: bytes) -> list[RuleMatch]:
        """The hits in a text with terminal colour codes, which may stand inside a secret."""
        plain = _COLOURS.sub(b"", data)
        if not (hits := self._plain_hits(plain, self._hints.matching(plain))):
            return hits
        joined = Joined(data, [code.span() for code in _COLOURS.finditer(data)])
        return [RuleMatch(hit.kind, [joined.original(piece) for piece in hit.pieces]) for hit in hits]


scanner = cache(Scanner)

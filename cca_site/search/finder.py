"""Ranks sessions for the terminal: the index proposes them, and their text settles the order and gives the hits."""

import logging
from bisect import insort
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from msgspec import Struct

from cca_site.library import Library
from cca_site.model import Summary
from cca_site.search import passages, query, words
from cca_site.search.index import DAMAGE, SearchIndex
from cca_site.search.matching import Matcher, Span
from cca_site.search.passages import TOGETHER, WEIGHTS, Passage
from cca_site.support.errors import CcaError
from cca_site.support.pool import Progress
from cca_site.support.text import short_path

HEADINGS = ("title", "about", "asked")
SCOPES = {"errors": ("error",), "similar": ("asked", "prompt"), "tools": ("call", "file"), "files": ("file",)}
HITS = 3  # in a session
FEW_RESULTS = 3  # with fewer sessions than this, and the terms scattered in each, near misses follow
_KEPT = 2 * HITS  # passages of a session that are measured in full, since some may repeat others
_LEAST_ID, _LEAST_NUMERIC_ID = 4, 8  # characters from which a query may be the start of an id
_TITLE_WORTH = 0.3  # as a hit, against 1 for a reply
_TIE = 1e-6  # a passage must promise this much more than another to displace it
_SPARE = 3  # sessions that are read beyond the limit, since their text may lift them into it

log = logging.getLogger(__name__)


class Request(Struct, kw_only=True):
    """What to search for, and among which sessions."""

    text: str
    among: list[Summary]
    limit: int  # sessions
    deep: bool = False
    scope: str | None = None


class Hit(Struct):
    """A passage that matches, with the snippet to show and the places in it to mark."""

    passage: Passage
    snippet: str
    marks: list[Span]


class Result(Struct):
    """A session that matches, with its best hits."""

    summary: Summary
    score: float
    hits: list[Hit]
    partial: bool = False  # it lacks some of the terms


class _Match(Struct):
    summary: Summary
    score: float
    passages: list[Passage]  # best first
    partial: bool = False
    sure: bool = True  # one passage has every term


def search(library: Library, file: Path, request: Request, progress: Progress | None = None) -> list[Result]:
    """Search the library, best result first.

    `file` is the index, which is made again if it is damaged. Sessions that cannot be read join `library.errors`.
    """

    def attempt() -> list[Result]:
        with closing(SearchIndex(file)) as index:
            index.update(library, progress)
            found = _Finder(library, index, request).results()
            library.errors += index.errors
            return found

    try:
        return attempt()
    except DAMAGE as error:
        log.debug("the search cache %s is damaged, and is made again: %s", file, error)
        for damaged in (file, Path(f"{file}-journal")):
            damaged.unlink(missing_ok=True)
    try:
        return attempt()
    except DAMAGE as error:
        raise CcaError(f"the search cache {short_path(file)} cannot be made: {error}") from error


class _Finder:
    def __init__(self, library: Library, index: SearchIndex, request: Request) -> None:
        self.library, self.index, self.request = library, index, request
        self.query = query.parse(request.text)
        self.matcher = Matcher(self.query)
        numbered = ((index.numbers.get(summary.identity), summary) for summary in request.among)
        self.remaining = {
            number: summary for number, summary in numbered if number is not None
        }  # not yet in the results
        self.newest = max((summary.ended or summary.started or 0 for summary in request.among), default=0)
        self.shown: set[tuple[int | None, str]] = set()

    def results(self) -> list[Result]:
        found = (result for result in map(self._result, self._matches()) if result.hits)
        return list(islice(found, self.request.limit))

    def _matches(self) -> list[_Match]:
        request = self.request
        found = self._by_id()
        if not (self.query.terms and self.remaining):
            return found
        fields = SCOPES[request.scope] if request.scope else tuple(WEIGHTS)
        if not (request.deep or request.scope):
            found += self._best(self._complete(HEADINGS), fields)
        if len(found) < request.limit:
            found += self._best(self._complete(fields), fields)
        least = (len(self.query.terms) + 1) // 2 if request.scope == "similar" else self.query.most
        weak = len(found) < FEW_RESULTS and not any(match.sure for match in found)
        if least < len(self.query.terms) and (weak or (request.scope == "similar" and len(found) < request.limit)):
            found += self._best(self._partial(fields, least), fields, near=True)
        return found

    def _by_id(self) -> list[_Match]:
        """The sessions whose id starts with the query, unless it could as well be a word."""
        text = self.request.text.strip().lower()
        least = _LEAST_NUMERIC_ID if text.isdigit() else _LEAST_ID
        may_be_id = " " not in text and not text.isalpha() and len(text) >= least
        starting = {summary.id for summary in self.library.starting_with(text)} if may_be_id else ()
        named = [summary for summary in self.request.among if summary.id in starting or summary.id.lower() == text]
        for summary in named:
            self.remaining.pop(self.index.numbers.get(summary.identity, 0), None)
        return [_Match(summary, 0.0, [Passage("id", f"{summary.id} {summary.title or ''}")]) for summary in named]

    def _complete(self, fields: Sequence[str]) -> dict[int, float]:
        """The scores of the sessions that have every term, with a bonus for having them all in one field."""
        terms = self.query.terms
        scores = self.index.scores(terms, fields)
        bonuses: dict[int, float] = {}
        for field in fields if len(scores) > 1 else ():
            for number in self.index.holding(terms, field) if field in TOGETHER else ():
                bonuses[number] = max(bonuses.get(number, 0), TOGETHER[field])
        return {number: score * (1 + bonuses.get(number, 0)) for number, score in scores.items()}

    def _partial(self, fields: Sequence[str], least: int) -> dict[int, float]:
        """The scores of the sessions that have at least `least` of the terms."""
        scores: dict[int, float] = {}
        counts: Counter[int] = Counter()
        for term in self.query.terms:
            for number, score in self.index.scores([term], fields).items():
                scores[number] = scores.get(number, 0) + score
                counts[number] += 1
        return {number: scores[number] * count for number, count in counts.items() if count >= least}

    def _best(self, scores: dict[int, float], fields: Sequence[str], near: bool = False) -> list[_Match]:
        """Read the sessions with the best scores, and rank them by their text."""
        ranked = [
            (score * passages.recency(self.remaining[number], self.newest), number)
            for number, score in scores.items()
            if number in self.remaining
        ]
        ranked.sort(key=lambda item: (-item[0], self.remaining[item[1]].id))
        read = (self._read(number, score, fields, near) for score, number in ranked)
        found = islice(filter(None, read), self.request.limit + _SPARE)
        return sorted(found, key=lambda match: -match.score)

    def _read(self, number: int, score: float, fields: Sequence[str], near: bool) -> _Match | None:
        """Measure a session's passages. None if its text does not bear the index out."""
        found = [passage for passage in self.index.passages(number) if passage.field in fields]
        texts = [words.plain(passage.text) for passage in found]
        if not self.matcher.holds(texts, near):
            return None
        ceilings = [
            (ceiling, passage) for ceiling, passage in zip(self.matcher.ceilings(texts), found, strict=True) if ceiling
        ]
        measured: list[tuple[float, Passage]] = []
        for ceiling in sorted(ceilings, key=_promise, reverse=True):
            if len(measured) >= _KEPT and _promise(ceiling) <= _promise(measured[_KEPT - 1]) + _TIE:
                break
            if closeness := self.matcher.closeness(ceiling[1].text):
                insort(measured, (closeness, ceiling[1]), key=lambda item: -_promise(item))
        if not measured:
            return None
        closest = max(closeness**2 * min(WEIGHTS[passage.field], 1) ** 0.5 for closeness, passage in measured)
        kept = [passage for closeness, passage in measured if closeness > min(measured[0][0], 1) / 2]
        return _Match(
            self.remaining.pop(number), score * (1 + closest), kept, near, any(item[0] >= 1 for item in measured)
        )

    def _result(self, match: _Match) -> Result:
        """Pick a session's hits. A message that a fork copied is shown once, and so is text that a session repeats."""
        hits: list[Hit] = []
        keys, snippets = set[object](), set[str]()
        for passage in match.passages:
            message, origin = (passage.agent, passage.key), (passage.time, passage.text)
            if message in keys or (keys and passage.key is None) or len(hits) == HITS:
                continue
            snippet, marks = self.matcher.snippet(passage.text)
            if snippet.lower() not in snippets and not (passage.time and origin in self.shown):
                hits.append(Hit(passage, snippet, marks))
            keys.add(message)
            snippets.add(snippet.lower())
            self.shown.add(origin)
        return Result(match.summary, match.score, hits, match.partial)


def _promise(measured: tuple[float, Passage]) -> float:
    """How good a hit a passage of this closeness makes. A title is shown anyway, so it comes after a message."""
    closeness, passage = measured
    return closeness**2 * (_TITLE_WORTH if passage.key is None else float(WEIGHTS[passage.field] ** 0.25))

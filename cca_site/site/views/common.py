"""What the views of the pages that span sessions share. Their addresses are relative to the section."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlencode

from msgspec import Struct

from cca_site.analysis.digests.digest import SiteSession
from cca_site.analysis.pricing import Cost
from cca_site.model import UNTITLED, Summary
from cca_site.site.context import Link
from cca_site.sources import registry
from cca_site.support import times
from cca_site.support.text import clip

TITLE_LENGTH = 200
_CODE_OR_BOLD = re.compile(r"(?<!`)`([^`]+)`(?!`)|\*\*(\w[^*`]*)(?<! )\*\*")
SHORT_HASH = 7  # digits shown of a commit's hash
_NUMBER_WITHIN = 100  # characters at the end of a pull request's URL


class Span(NamedTuple):
    """A piece of a quotation in one style."""

    text: str
    style: str  # "plain", "code" or "bold"


class QuoteView(Struct):
    """The start of a message."""

    spans: list[Span]
    url: str


class PullRequestLink(NamedTuple):
    """A link to a pull request on its host."""

    label: str
    url: str | None  # absolute, and only ever https


class SessionRow(Struct, kw_only=True):
    """A session in a list on a page, with its share of that page's cost."""

    summary: Summary
    link: Link
    cost: Cost

    @property
    def agent(self) -> str:
        """The name of the agent that it ran in."""
        return registry.label(self.summary.source)

    @property
    def byline(self) -> str:
        """Its person, branch and day."""
        return byline(self.summary)


class FindingRow(NamedTuple):
    """One cause of spend."""

    usd: float
    text: str
    url: str | None = None  # of the message behind it
    session: str = ""  # its session's title, where that is not obvious


def quote(text: str, url: str) -> QuoteView:
    """Keep Markdown's code and bold, and nothing else of it."""
    styles = ("plain", "code", "bold")  # the order in which `split` gives the text between matches, and the groups
    pieces = enumerate(_CODE_OR_BOLD.split(text))
    return QuoteView([Span(piece, styles[place % len(styles)]) for place, piece in pieces if piece], url)


def title(summary: Summary, length: int = TITLE_LENGTH) -> str:
    """A session's title, shortened."""
    return clip(summary.title or UNTITLED, length, trim=True)


def byline(summary: Summary) -> str:
    """A session's person, branch and day, as far as they are known."""
    day = times.day(summary.started) if summary.started else None
    return " · ".join(fact for fact in (summary.user, summary.branch, day) if fact)


def address(session: SiteSession, place: str = ".html") -> str:
    """The address of a session, or of a place in it."""
    return session.digest.stem + place


def session_link(session: SiteSession) -> Link:
    """A link to a session, under its title."""
    return Link(title(session.summary), address(session))


def index_address(**filters: str | None) -> str:
    """The address of the index with these filters set."""
    return f"index.html#{urlencode({name: value for name, value in filters.items() if value})}"


def pull_request(recorded: str) -> PullRequestLink:
    """A link to a pull request. `recorded` is its URL, or `#` and its number."""
    number = re.search(r"[#/](\d{1,12})\b(?!.*/\d)", recorded[-_NUMBER_WITHIN:])
    return PullRequestLink(
        f"PR #{number[1]}" if number else "PR", recorded if recorded.startswith("https://") else None
    )


def distinct(names: Iterable[str | None]) -> list[str]:
    """The names that are known, each once."""
    return [name for name in dict.fromkeys(names) if name]


def first_and_last_day(moments: Iterable[int | None]) -> list[str]:
    """The first and last day of some times, in UTC like the days that spend is summed by."""
    return first_and_last(times.day(time) for time in moments if time)


def first_and_last(days: Iterable[str | None]) -> list[str]:
    """The first and last of some days: one if they are the same, and none if all are unknown."""
    known = distinct(days)
    return distinct([min(known), max(known)]) if known else []


def has_several_projects(sessions: Iterable[SiteSession]) -> bool:
    """Whether pages must name each session's project."""
    return len({session.summary.project for session in sessions}) > 1

"""The page of a change: what was asked, where to look first, and the diff with the reason for each hunk."""

import re
from functools import partial
from zlib import crc32

from msgspec import Struct, msgpack

from cca_site.blame import origins
from cca_site.model import urls
from cca_site.review import Asked, ChangeShare, Concern, Member, Review
from cca_site.site import reviews
from cca_site.site.context import Contents, FolderPage, Link
from cca_site.site.reviews import Reviewed
from cca_site.site.views import common
from cca_site.site.views.code import shorten
from cca_site.site.views.common import QuoteView
from cca_site.sources import registry
from cca_site.support.text import clip

IN_SIGHT = 5  # things that were asked; the others are folded
MOST_ASKED = 30
MOST_COMMITS = 250
MOST_SESSIONS = 50
QUOTE, FOLDED_QUOTE, CODE = 300, 120, 200  # characters
_TITLE = 100
_FENCED = re.compile(r"(?s)\s*```.*?(?:```|\Z)")
_HEADING = re.compile(r"#{1,6} ")
_SERIOUS = ("tests-failed", "test-skipped", "test-deleted", "test-loosened", "objection")
_EVIDENCE = {
    "tests-failed": "Command",
    "objection": "Objection",
    "rejected": "Their reason",
    "open-task": "Tasks",
}


class AskedRow(Struct):
    """One thing that a person asked for or approved."""

    kind: str
    user: str | None
    quote: QuoteView
    proposal: QuoteView | None
    lines: int
    whole: str  # the text at more length, on a page that cannot link to it


class ConcernRow(Struct, kw_only=True):
    """One place to look first, with the evidence for it."""

    title: str
    serious: bool
    place: str | None
    anchor: str | None
    code: str | None
    evidence_label: str
    evidence: QuoteView | None


class ReviewSessionRow(common.SessionRow, kw_only=True):
    """A session of the change, and why it belongs. Its cost is that of the turns that went into the change."""

    why: str
    lines: int


class ReviewCommitRow(Struct):
    """A commit of the change."""

    hash: str
    subject: str
    author: str
    url: str | None  # of the session that made it


class ReviewView(Struct, kw_only=True):
    """What cca/review.html shows."""

    review: Review
    title: str
    state: str  # "Merged", "Open", or empty if git does not know the change
    people: list[str]
    agents: list[str]
    added: int
    removed: int
    file_count: int
    asked: list[AskedRow]
    also_asked: list[AskedRow]
    concerns: list[ConcernRow]
    sessions: list[ReviewSessionRow]
    commits: list[ReviewCommitRow]
    data: str  # the address of its diff
    branch_url: str | None = None
    web_url: str | None = None
    links: str | None = ""  # on a page that opens alone: what leads to the sessions' pages; None if nothing does


def pages(contents: Contents) -> dict[str, FolderPage]:
    """The pull requests' pages. views/branch.py adds those of branches."""
    found = reviews.of(contents).pages
    return {url: page_of(reviewed) for url, reviewed in found.items() if url.startswith("p/")}


def page_of(reviewed: Reviewed) -> FolderPage:
    """The page of a change, not yet rendered."""
    return FolderPage(reviewed.sessions, partial(of_reviewed, reviewed), reviewed.stamp, "cca/review.html")


def of_reviewed(reviewed: Reviewed) -> ReviewView:
    """Review one of the site's changes, for its page."""
    review = reviewed.make()
    shown = (review.files, review.edits, review.reasons, [author.summary.user for author in review.members])
    page = view(review, f"{reviewed.data_url}?{crc32(msgpack.encode(shown)):x}")
    page.branch_url, page.web_url = reviewed.branch_url, reviewed.web_url
    page.state = state(reviewed)
    return page


def state(reviewed: Reviewed) -> str:
    """Whether a change is merged or open, as a label; empty if git does not know the change."""
    if reviewed.outline is None:
        return ""
    return "Merged" if reviewed.change.closed else "Open"


def view(review: Review, data: str, *, alone: bool = False) -> ReviewView:
    """A review's page. `data` is the address of its diff, and `alone` says that the page opens without a site."""
    change, summaries = review.change, [author.summary for author in review.members]
    files, in_sight = review.files or review.edits, review.highlights(IN_SIGHT)
    others = [item for item in review.asked if item not in in_sight][:MOST_ASKED]
    makers = {made[: common.SHORT_HASH]: urls.session_url(s.source, s.id) for s in summaries for made in s.commits}
    authors = zip(review.members[:MOST_SESSIONS], review.shares, strict=False)
    request = review.main_request
    return ReviewView(
        review=review,
        title=change.title or headline(request.quote.text if request else ""),
        state="",
        people=common.distinct(summary.user for summary in summaries),
        agents=common.distinct(registry.label(summary.source) for summary in summaries),
        added=sum(file.added for file in files),
        removed=sum(file.removed for file in files),
        file_count=len(files),
        asked=[_asked(item, QUOTE, alone) for item in in_sight],
        also_asked=[_asked(item, FOLDED_QUOTE, alone) for item in others],
        concerns=[_concern(concern, review) for concern in review.concerns],
        sessions=[_session(author, share) for author, share in authors],
        commits=[
            ReviewCommitRow(
                commit.hash[: common.SHORT_HASH],
                clip(commit.subject, CODE),
                commit.author,
                makers.get(commit.hash[: common.SHORT_HASH]),
            )
            for commit in change.commits[-MOST_COMMITS:]
        ],
        data=data,
    )


def headline(request: str) -> str:
    """A title for a change that has none: the first line of its main request."""
    return clip(request.strip().lstrip("# ").partition("\n")[0].replace("**", ""), _TITLE, trim=True)


def _quote(quote: origins.Quote, length: int) -> QuoteView:
    """Its prose: without blocks of code, and without any heading but the first, such as a plan's "Context"."""
    first, *rest = (_FENCED.sub("…", quote.text).strip() or quote.text).split("\n")
    lines = [first.lstrip("# "), *(line.strip() for line in rest if not _HEADING.match(line))]
    return common.quote(shorten("\n".join(filter(None, lines)), length), quote.url)


def _asked(item: Asked, length: int, alone: bool) -> AskedRow:
    proposal = _quote(item.proposal, length) if item.proposal else None
    longest = (item.proposal or item.quote).text
    whole = longest if alone and len(longest) > length else ""
    return AskedRow(item.kind, item.user, _quote(item.quote, length), proposal, item.lines, whole)


def _concern(concern: Concern, review: Review) -> ConcernRow:
    is_in_diff = any(file.path == concern.path for file in review.files or review.edits)
    return ConcernRow(
        title=concern.title[:1].upper() + concern.title[1:],
        serious=concern.kind in _SERIOUS,
        place=concern.place,
        anchor=urls.line_anchor(concern.path, concern.line) if concern.path and is_in_diff else None,
        code=clip(concern.code, CODE) if concern.code else None,
        evidence_label=_EVIDENCE.get(concern.kind, "Why"),
        evidence=_quote(concern.evidence, QUOTE) if concern.evidence else None,
    )


def _session(author: Member, share: ChangeShare) -> ReviewSessionRow:
    link = Link(common.title(author.summary, _TITLE), urls.session_url(*author.identity))
    return ReviewSessionRow(summary=author.summary, link=link, cost=share.cost, why=author.why, lines=share.lines)

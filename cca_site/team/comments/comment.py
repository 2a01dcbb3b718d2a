"""The comment on a pull request: a review in at most 15 lines of Markdown."""

import re

from msgspec import Struct

from cca_site.model import urls
from cca_site.review import ChangeShare, Concern, Member, Review
from cca_site.site import labels
from cca_site.sources import registry
from cca_site.support import markdown
from cca_site.support.text import clip, plural, printable

TITLE = "### Agent sessions"
NOTHING = f"{TITLE}\n\nNo sessions are shared for this change.\n"
MOST_CONCERNS = 3
MOST_SESSIONS = 20  # the page lists them all
LONGEST_REQUEST, LONGEST_TEXT = 300, 140  # characters
_QUOTED = ("rejected", "objection", "open-task")  # for these, the words are the point
_SIGNS = {"passed": "✅", "failed": "❌"}
_WARNING = "⚠️"
_HEADING = re.compile(r"^#+ (.*\S)", re.MULTILINE)  # in a plan


class Links(Struct, kw_only=True):
    """Where a comment leads."""

    site_url: str | None = None  # None if there is no site, or its address is unknown
    section: str = ""
    page: str | None = None  # the review, within the section
    attachment: str | None = None  # the address of the review as a file, for a team with no site
    target: str = ""  # what `cca review` calls the change

    def to(self, label: str, url: str | None) -> str:
        """A link to a page of the site, or only its label if there is none."""
        if not (self.site_url and url):
            return label
        return markdown.link(label, f"{self.site_url.rstrip('/')}/{urls.from_root(self.section, url)}")

    def session(self, label: str, member: Member) -> str:
        """A link to a session's page."""
        return self.to(label, _page_of(member))

    @property
    def review(self) -> str:
        """The way to the whole review."""
        if self.attachment:
            return markdown.link("Open the review", self.attachment)
        if self.site_url:
            return self.to("Open the review", self.page or "index.html")
        return f"for the review, run <code>cca review {text(self.target)}</code>"


def text(value: str, longest: int = LONGEST_TEXT) -> str:
    """Someone's words as one line of Markdown in which nothing is markup, a link or a mention."""
    return markdown.escape_for_github(clip(" ".join(printable(value).split()), longest))


def links_only(members: list[Member], links: Links) -> str:
    """A comment of links alone, for readers who may not read the archive: no word, name or figure of a session."""
    if not members:
        return NOTHING
    lines = [f"{TITLE} · {links.review}"]
    if links.site_url:
        sessions = [links.session(f"Session {number}", member) for number, member in enumerate(members, 1)]
        lines += ["", " · ".join(_first_few(sessions))]
    return "\n".join(lines) + "\n"


def detailed(review: Review, links: Links) -> str:
    """What was asked, the verdict, where to look first, and why each session belongs."""
    if not review.members:
        return NOTHING
    lines = [f"{TITLE} · {links.review}", *_asked(review, links), _verdict(review, links), ""]
    if review.concerns:
        places = enumerate(review.concerns[:MOST_CONCERNS], 1)
        lines += ["**Look here first**", *(f"{rank}. {_concern(concern, links)}" for rank, concern in places), ""]
    most_lines_first = sorted(zip(review.members, review.shares, strict=True), key=lambda pair: -pair[1].lines)
    sessions = [_session(member, share, links) for member, share in most_lines_first]
    summary = f"{plural(len(sessions), 'session')}, and why {'it is' if len(sessions) == 1 else 'each is'} here"
    lines += [f"<details><summary>{summary}</summary>", "", "<br>".join(_first_few(sessions)), "</details>"]
    return "\n".join(lines) + "\n"


def _asked(review: Review, links: Links) -> list[str]:
    request = review.main_request
    if request is None:
        return []
    words = request.proposal or request.quote  # a bare yes says nothing
    label = "Approved" if request.kind == "plan" or request.proposal else "Asked"
    who = f" by <code>{text(request.user)}</code>" if request.user else ""
    corrections = sum(item.kind == "correction" for item in review.asked)
    later = f" With {plural(corrections, 'correction')} along the way." if corrections else ""
    said = labels.prose_line(_HEADING.sub(r"\1 —", words.text), LONGEST_REQUEST)
    # A request made in the middle of a session, such as "make that less strict", needs the session's topic.
    titles = (member.summary.title for member in review.members if words.url.startswith(_page_of(member)))
    title = next(titles, None)
    topic = f" in “{text(title)}”" if title and title.rstrip("…").lower() not in said.lower() else ""
    return [f"**{links.to(label, words.url)}**{who}{topic}: “{text(said, LONGEST_REQUEST)}”{later}", ""]


def _verdict(review: Review, links: Links) -> str:
    verdict = review.verdict
    said = links.to(verdict.text, verdict.run.url if verdict.run else None)
    is_partial_pass = verdict.state == "passed" and review.is_mostly_untraced
    sign = _WARNING if is_partial_pass else _SIGNS.get(verdict.state, _WARNING)
    facts = [f"{sign} **{said}**{', but they wrote less than half of this change' if is_partial_pass else ''}"]
    if review.added:
        facts.append(f"{review.traced_label} of {plural(review.added, 'added line')} traced to a session")
    facts.append(f"cost {text(review.cost.label)}")
    return " · ".join(facts)


def _concern(concern: Concern, links: Links) -> str:
    said = text(concern.title)
    if concern.evidence:
        said = links.to(said, concern.evidence.url)
        if concern.kind in _QUOTED:
            said += f": “{text(concern.evidence.text)}”"
    if concern.path is None:
        return said
    place = text(concern.path) + (f":{concern.line}" if concern.line else "")
    url = f"{links.page}#{urls.line_anchor(concern.path, concern.line)}" if links.page else None
    return f"{links.to(f'<code>{place}</code>', url)} — {said}"


def _session(member: Member, share: ChangeShare, links: Links) -> str:
    summary = member.summary
    facts = [f"<code>{text(summary.user)}</code>"] if summary.user else []
    if summary.source in registry.AGENTS:
        facts.append(registry.label(summary.source))
    facts.append(text(share.cost.label))
    return f"{links.session(text(summary.title or '') or 'Untitled', member)} ({', '.join(facts)}): {member.why}"


def _page_of(member: Member) -> str:
    return urls.session_url(*member.identity)


def _first_few(sessions: list[str]) -> list[str]:
    rest = len(sessions) - MOST_SESSIONS
    return [*sessions[:MOST_SESSIONS], f"and {rest:,} more"] if rest > 0 else sessions

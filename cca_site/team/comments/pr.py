"""Makes a pull request's comment from its review, and keeps the comments on GitHub up to date."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from cca_site import __version__
from cca_site.analysis.pricing import Prices
from cca_site.model import urls
from cca_site.review import Change, Changes, Code, FileDiff, Member, Review, Reviewer
from cca_site.team.comments import comment
from cca_site.team.comments.comment import Links
from cca_site.team.comments.posts import Posts, Receipt
from cca_site.team.comments.published import Published
from cca_site.team.comments.pull_requests import Pull, PullRequests
from cca_site.team.github import GitHub
from cca_site.workspace import Workspace


class Subject(Struct):
    """A change with its diff and sessions: all that is known of it before any session is read."""

    change: Change
    files: list[FileDiff]
    members: list[Member]


class Composer:
    """Writes the text of comments. `details` says whether their readers may read the archive."""

    def __init__(self, workspace: Workspace, published: Published, site_url: str | None, *, details: bool) -> None:
        self._workspace, self._site_url, self.details = workspace, site_url, details
        self._prices = Prices(workspace.settings.models)
        self._reviewer = Reviewer(published.sessions, Code.of_workspace(workspace))
        self._stamps = {urls.slug(*identity): stamp for identity, stamp in published.stamps.items()}

    def subject(self, change: Change) -> Subject:
        """Find a change's diff and sessions."""
        files = self._reviewer.code.diff(change)
        return Subject(change, files, self._reviewer.members(change, files))

    def review(self, subject: Subject) -> Review:
        """Read the sessions, and review the change."""
        return self._reviewer.review_of(subject.change, subject.files, subject.members, self._prices)

    def text(self, subject: Subject, attachment: str | None = None) -> str:
        """The comment in Markdown. `attachment` is the address of the review as a file."""
        change = subject.change
        links = Links(
            site_url=self._site_url,
            section=self._workspace.settings.section,
            page=self._page(subject),
            attachment=attachment,
            target=str(change.number or change.branch or ""),
        )
        if self.details:
            return comment.detailed(self.review(subject), links)
        return comment.links_only(subject.members, links)

    def receipt(self, subject: Subject) -> Receipt:
        """Hashes of all that the comment depends on, to tell later whether it is out of date."""
        sessions = [urls.slug(*member.identity) for member in subject.members]
        shown = [self._site_url, self._page(subject)]
        if self.details:
            shown += [subject.change.base, subject.change.head, self._prices.fingerprint]
            shown += (member.why for member in subject.members)
        change = urls.slug(__version__, *map(str, shown)) if sessions else ""
        return Receipt(sessions, self.content_stamp(sessions), change)

    def content_stamp(self, sessions: list[str]) -> str:
        """A hash that changes once a session is forgotten or, if the comment quotes it, loses or gains text."""
        if not (self.details and sessions):
            return urls.slug(*(name for name in sessions if name in self._stamps))
        expressions = sorted(self._workspace.settings.redact.patterns.values())
        return urls.slug(*expressions, *(self._stamps.get(name, "") for name in sessions))

    def _page(self, subject: Subject) -> str | None:
        """The page of a change, which a build makes if git has its code or a session recorded it."""
        change, project, salt = subject.change, self._workspace.project_name, self._workspace.settings.salt
        recorded = {reason: member.summary for member in subject.members for reason in member.reasons}
        if change.number and (change.base or "pr" in recorded):
            return urls.pull_url(project, change.number, salt)
        if change.branch and "branch" in recorded:
            return urls.branch_url(recorded["branch"].project, change.branch, salt)
        return urls.branch_url(project, change.branch, salt) if change.branch and change.base else None


class Commenter:
    """Keeps comments up to date. `attaching` says that each should lead to its review as a file."""

    def __init__(self, github: GitHub, changes: Changes, composer: Composer, *, attaching: bool = False) -> None:
        self.pulls, self._posts = PullRequests(github), Posts(github)
        self._changes, self._composer, self._attaching = changes, composer, attaching

    def subject(self, pull: Pull) -> Subject:
        """A pull request's change and sessions, without those of an earlier branch of the same name."""
        change = self.pulls.change(pull, self._changes)
        subject = self._composer.subject(change)
        if any(member.reasons == ["branch"] for member in subject.members) and (since := self.pulls.last_merge(pull)):
            return self._composer.subject(replace(change, since=since))
        return subject

    def outdated(self) -> Iterator[Pull]:
        """The open pull requests whose comment should change, then the closed ones that may quote removed text.

        GitHub is asked nothing about the others.
        """
        pulls = self.pulls.open()
        receipts = self._posts.receipts()
        for pull in pulls:
            if self._differs(self.subject(pull), receipts.pop(pull.number, None)):
                yield pull
        for number, receipt in receipts.items():
            if receipt.content != self._composer.content_stamp(receipt.sessions) and self._posts.find(number):
                yield self.pulls.numbered(number)

    def update(self, pull: Pull, attachment: str | None = None) -> str:
        """Bring one comment up to date, and say what was done."""
        subject, before = self.subject(pull), self._posts.find(pull.number)
        if not (attachment or self._differs(subject, before.receipt if before else None)):
            return "comment unchanged" if before else "no sessions, so no comment"
        artifact = re.search(r"/artifacts/(\d+)$", attachment or "")
        receipt = replace(self._composer.receipt(subject), artifact=int(artifact[1]) if artifact else None)
        self._posts.write(pull.number, before, receipt, self._composer.text(subject, attachment))
        return "comment updated" if before else "comment created"

    def _differs(self, subject: Subject, posted: Receipt | None) -> bool:
        if posted is None:
            return bool(subject.members)
        if self._attaching and subject.members and posted.artifact is None:
            return True
        return replace(posted, artifact=None) != self._composer.receipt(subject)

"""The changes that a site reviews, and their pages' addresses. They are worked out once, for all pages."""

import logging
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from statistics import mode

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.digests import branch_work
from cca_site.analysis.digests.branch_work import BranchWork
from cca_site.analysis.digests.digest import SiteSession
from cca_site.archive.store import Archive
from cca_site.export import patterns
from cca_site.model import Identity, PullRequest, Session, Summary, urls
from cca_site.review import Change, Code, History, Outline, Review, Reviewer, Sessions
from cca_site.review.branches import by_pull_request, is_squash_by
from cca_site.review.members import Recorded
from cca_site.review.reviewer import own_sessions
from cca_site.site.context import Contents
from cca_site.site.saved_edits import Footprints, SavedEdits
from cca_site.support.errors import CcaError

log = logging.getLogger(__name__)

_RECORDED = "recorded-reviews"  # the cache of those that only the sessions know of


class Reviewed(Struct, kw_only=True, eq=False):
    """A change that has a page."""

    url: str
    change: Change
    sessions: list[SiteSession]  # oldest first
    stamp: str  # differs whenever its review may
    make: Callable[[], Review]
    outline: Outline | None = None  # None if only the sessions know of it
    branch_url: str | None = None
    web_url: str | None = None  # of its pull request

    @property
    def data_url(self) -> str:
        """The file that holds its diff."""
        return f"d/{urls.slug(self.url)}.js"


def of(contents: Contents) -> "Reviews":
    """The site's reviews, which are made for the first page that asks."""
    if "reviews" not in contents.worked_out:
        contents.worked_out["reviews"] = Reviews(contents)
    reviews: Reviews = contents.worked_out["reviews"]
    return reviews


class Reviews:
    """What git and the sessions say of a site's changes. Each part is worked out when it is first asked for."""

    def __init__(self, contents: Contents) -> None:
        self._contents, self._site = contents, contents.site
        self._repository = repository = contents.site.repository
        self.saved = SavedEdits(repository, contents.archive) if repository and contents.archive else None
        self.shows_code = bool(repository and repository.shows_code)

    @cached_property
    def has_git(self) -> bool:
        """Whether there is a repository with a default branch."""
        try:
            return self.saved is not None and self.saved.changes.default is not None
        except CcaError as error:  # such as a repository of another user's, which git refuses to read
            log.info("the site shows only what the sessions hold: %s", error)
            return False

    @cached_property
    def own(self) -> dict[Identity, SiteSession]:
        """The sessions of the repository's project."""
        if not (self._repository and self.has_git):
            return {}
        summaries = own_sessions(self._repository.root, [session.summary for session in self._listed.values()])
        return {summary.identity: self._listed[summary.identity] for summary in summaries}

    @cached_property
    def code(self) -> Code:
        """Reads the repository's files and diffs. Use it only if `has_git`."""
        assert self._repository
        return Code.of_workspace(self._repository.workspace)

    @cached_property
    def stamp(self) -> str:
        """Differs whenever the same text of git's may be shown differently. Only if `has_git`."""
        return urls.slug(self._redaction, str(self.shows_code))

    @cached_property
    def _redaction(self) -> str:
        assert self._repository
        return patterns.redactor(self._repository.workspace).fingerprint

    @cached_property
    def outlines(self) -> list[Outline]:
        """As `History.outlines`. Their changes go through `showable` before they are shown."""
        if not (self.own and self.saved):
            return []
        self.saved.keep_only(self._contents.sessions)
        return self.history.outlines if self.saved.changes.exist else []

    @cached_property
    def former_paths(self) -> dict[str, list[str]]:
        """As `Changes.former_paths`, since the first session. Only if there are `own` sessions."""
        assert self._repository and self.saved
        changes = self.saved.changes
        since = min(filter(None, (session.summary.started for session in self.own.values())), default=0)
        cache = self._repository.cache("renames", f"{changes.default_commit} {since}")
        found = cache.get("paths", dict[str, list[str]])
        if found is None:
            found = changes.former_paths(since)
            cache.put("paths", found)
        return found

    def showable(self, change: Change) -> Change:
        """A change without what only git says of it, unless the site's readers may see the code."""
        if self.shows_code:
            return change
        branch = change.branch if change.branch in self._recorded_names else None
        return replace(change.without_git_text(), branch=branch)

    @cached_property
    def _recorded_names(self) -> set[str]:
        return {branch.name for branch in self.branches}

    def url(self, outline: Outline) -> str | None:
        """A change's page. A commit that was made on the default branch has none."""
        change, salt = outline.change, self._site.salt
        if change.number:
            return urls.pull_url(self._project, change.number, salt)
        return urls.branch_url(self._project, change.branch, salt) if change.branch else None

    @cached_property
    def pages(self) -> dict[str, Reviewed]:
        """The change that each address shows. One may have several: its number's, and its branch's."""
        pages: dict[str, Reviewed] = {}
        for reviewed in self._from_git:
            pages.setdefault(reviewed.url, reviewed)
            if reviewed.change.branch and reviewed.branch_url:
                pages.setdefault(reviewed.branch_url, reviewed)
        self._add_branches(pages)
        self._add_recorded_pulls(pages)
        if self._repository:
            self._repository.cache(_RECORDED).keep_only({urls.slug(url) for url in pages})
        return pages

    @cached_property
    def branches(self) -> list[BranchWork]:
        """The branches that the sessions recorded."""
        return branch_work.gather(self._contents.sessions)

    def changes_of(self, branch: BranchWork) -> list[Reviewed]:
        """The changes that hold lines of a branch's sessions."""
        authors = (item.session.identity for item in branch.contributions if item.work.files)
        return list(dict.fromkeys(reviewed for who in authors for reviewed in self._by_author.get(who, ())))

    @cached_property
    def _by_author(self) -> dict[Identity, list[Reviewed]]:
        found: dict[Identity, list[Reviewed]] = {}
        for reviewed in self._from_git:
            for who, share in reviewed.outline.shares.items() if reviewed.outline else ():
                if share.lines:
                    found.setdefault(who, []).append(reviewed)
        return found

    @cached_property
    def _project(self) -> str | None:
        named = self._repository.project if self._repository else None
        return named or mode(session.summary.project for session in self.own.values())

    @cached_property
    def history(self) -> History:
        """The reviews of the repository's changes. Use it only if there are `own` sessions."""
        assert self._repository and self.saved
        summaries = [session.summary for session in self.own.values()]
        sessions = Sessions(summaries, Footprints(self.saved, self.own), partial(_load, self._contents.archive))
        stamps = {who: session.digest.stamp for who, session in self.own.items()}
        prices = self._site.prices
        cache = self._repository.cache("reviews", urls.slug(prices.fingerprint, self._redaction))
        return History(sessions, stamps, self.code, prices, cache)

    @cached_property
    def _from_git(self) -> list[Reviewed]:
        web = urls.repository_of(pr.url for session in self.own.values() for pr in session.summary.prs if pr.url)
        return [self._of_outline(outline, url, web) for outline in self.outlines if (url := self.url(outline))]

    def _of_outline(self, outline: Outline, url: str, web: str | None) -> Reviewed:
        change = self.showable(outline.change)
        return Reviewed(
            url=url,
            change=change,
            sessions=[self.own[who] for who in outline.shares],
            stamp=urls.slug(outline.stamp, self.stamp, str(change.closed), change.branch or "", web or ""),
            make=partial(self._review, outline),
            outline=outline,
            branch_url=urls.branch_url(self._project, change.branch, self._site.salt) if change.branch else None,
            web_url=f"{web}/pull/{change.number}" if web and change.number else None,
        )

    def _review(self, outline: Outline) -> Review:
        review = self.history.review(outline)
        if self.shows_code:
            return review
        return replace(review.without_git_text(), change=self.showable(review.change))

    def _add_branches(self, pages: dict[str, Reviewed]) -> None:
        """Give each recorded branch its change. A teammate's clone, and so their project, may have another name."""
        if not (self._from_git and self.saved):
            return
        by_name = {reviewed.change.branch: reviewed for reviewed in reversed(self._from_git)}
        for branch in self.branches:
            if branch.name != self.saved.changes.default_name and branch.contributions[0].session.identity in self.own:
                url = urls.branch_url(branch.project, branch.name, self._site.salt)
                if reviewed := by_name.get(branch.name) or self._squash_of(branch):
                    pages.setdefault(url, reviewed)

    def _squash_of(self, branch: BranchWork) -> Reviewed | None:
        """The squashed commit of a branch, which git does not name: the only one that its sessions mostly wrote."""
        authors = {item.session.identity for item in branch.contributions if item.work.files}
        found = [one for one in self.changes_of(branch) if one.outline and is_squash_by(one.outline, authors)]
        return found[0] if len(found) == 1 else None

    def _add_recorded_pulls(self, pages: dict[str, Reviewed]) -> None:
        """Give a page to each pull request that a session recorded, even if git does not know it."""
        by_number = {reviewed.change.number: reviewed for reviewed in self._from_git}
        for session in self._contents.sessions:
            project, is_own = session.summary.project, session.identity in self.own
            for pull in session.summary.prs:
                url = urls.pull_url(project, pull.number, self._site.salt)
                if url not in pages:
                    branch = self._branches_by_pull.get((project, pull.url or f"#{pull.number}"))
                    known = by_number.get(pull.number) if is_own else None
                    on_branch = branch and pages.get(urls.branch_url(project, branch, self._site.salt))
                    if known is None and on_branch and on_branch.change.number is None:
                        known = on_branch  # it is open, and only its branch was fetched
                    pages[url] = known or self._of_recorded(url, project, pull, branch)

    @cached_property
    def _branches_by_pull(self) -> dict[tuple[str | None, str], str]:
        return by_pull_request(self.branches)

    def _of_recorded(self, url: str, project: str | None, pull: PullRequest, branch: str | None) -> Reviewed:
        change = Change(number=pull.number, branch=branch, repository=pull.repository)
        found = (self._listed[who] for who in self._recorded.reasons(change))
        sessions = [session for session in found if session.summary.project == project]
        sessions.sort(key=lambda session: session.summary.started or 0)
        stamp = urls.slug(branch or "", *(session.digest.stamp for session in sessions))
        return Reviewed(
            url=url,
            change=change,
            sessions=sessions,
            stamp=stamp,
            make=partial(self._review_without_git, url, stamp, change, project),
            branch_url=urls.branch_url(project, branch, self._site.salt) if branch else None,
            web_url=pull.url if (pull.url or "").startswith("https://") else None,
        )

    @cached_property
    def _listed(self) -> dict[Identity, SiteSession]:
        return {session.identity: session for session in self._contents.sessions}

    @cached_property
    def _recorded(self) -> Recorded:
        return Recorded(session.summary for session in self._contents.sessions)

    @cached_property
    def _reviewer_without_git(self) -> Reviewer:
        summaries = [session.summary for session in self._contents.sessions]
        return Reviewer(Sessions(summaries, {}, partial(_load, self._contents.archive)), Code(Path(), str))

    def _review_without_git(self, url: str, stamp: str, change: Change, project: str | None) -> Review:
        """Review a pull request from its sessions alone. It is saved, since two workers may each need it."""
        key, prices = urls.slug(url), self._site.prices
        cache = self._repository and self._repository.cache(_RECORDED, f"{stamp} {prices.fingerprint}")
        if cache and (saved := cache.get(key, Review)):
            return saved
        reviewer = self._reviewer_without_git
        members = [member for member in reviewer.members(change, []) if member.summary.project == project]
        review = reviewer.review_of(change, [], members, prices)
        if cache:
            cache.put(key, review)
        return review


def _load(archive: Archive | None, summary: Summary) -> Session:
    assert archive and summary.path
    return archive.load(summary.path)

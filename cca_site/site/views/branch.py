"""The page of one branch, where a reviewer lands from its pull request."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from cca_site.analysis.digests.branch_work import BranchContribution, BranchWork
from cca_site.analysis.digests.digest import CommitDigest, FileDigest, Remark, SiteSession
from cca_site.analysis.lists.shares import SharesTotal
from cca_site.analysis.pricing import Cost
from cca_site.model import Totals, urls
from cca_site.site import reviews
from cca_site.site.context import Contents, FolderPage, Link
from cca_site.site.reviews import Reviewed
from cca_site.site.views import common, review
from cca_site.site.views.common import FindingRow, PullRequestLink, QuoteView
from cca_site.site.views.review import ReviewView
from cca_site.sources import registry

MOST_SESSIONS = 50
MOST_FILES = 200
MOST_COMMITS = 50
MOST_FINDINGS = 6
MOST_LINKS = 6  # to pull requests, or to a session's other branches
FEW_SESSIONS = 4  # with more than this, each shows only its first prompt
FINDING_TITLE = 60  # characters of a session's title beside its finding


class BranchSessionRow(common.SessionRow, kw_only=True):
    """A session, with its figures on this branch."""

    time: int | None  # when it began here
    totals: Totals
    prompts: list[QuoteView]
    reply: QuoteView | None  # only the newest session shows its last
    other_branches: list[Link]
    whole_cost: Cost | None  # on all its branches, if it recorded usage
    inferred: bool  # it recorded no branch


class BranchFileRow(Struct):
    """A file that the branch's sessions edited."""

    path: str
    url: str
    added: int
    removed: int


class BranchCommitRow(Struct):
    """A commit that one of its sessions made."""

    hash: str
    subject: str
    url: str  # of the call that made it
    web_url: str | None


class TestRunRow(Struct):
    """The last test run on the branch. It is `stale` if files were edited after it."""

    command: str
    url: str
    passed: bool | None
    stale: bool


class BranchView(Struct, kw_only=True):
    """What cca/branch.html shows."""

    review: ReviewView | None  # of what it adds to the default branch, or last added
    changes: list[Link]  # other changes that hold its sessions' lines
    name: str
    project: str | None
    prs: list[PullRequestLink]
    people: list[str]
    agents: list[str]
    days: list[str]
    total: SharesTotal  # of this branch's shares
    split: bool  # some session also worked on another branch
    without_cost: int  # how many sessions recorded no usage
    without_lines: int
    test: TestRunRow | None
    sessions: list[BranchSessionRow]  # the newest few, oldest first
    index_url: str  # lists them all
    related: list[Link]
    changed: list[BranchFileRow]  # the first few of `file_count`
    file_count: int
    carried: list[BranchFileRow]
    carried_count: int
    commits: list[BranchCommitRow]
    commit_count: int
    findings: list[FindingRow]


def pages(contents: Contents) -> dict[str, FolderPage]:
    """A page for each branch that sessions recorded, and for each that only git knows and that sessions wrote."""
    found, salt = reviews.of(contents), contents.site.salt
    by_url = {url: review.page_of(reviewed) for url, reviewed in found.pages.items() if url.startswith("b/")}
    for branch in found.branches:
        url = urls.branch_url(branch.project, branch.name, salt)
        reviewed = found.pages.get(url)
        others = [Link(other.change.name, other.url) for other in found.changes_of(branch) if other is not reviewed]
        by_url[url] = FolderPage(
            [item.session for item in branch.contributions] + branch.related,
            partial(view, branch, salt, reviewed, others[:MOST_SESSIONS]),
            f"{branch.repository_url} {reviewed and reviewed.stamp} {others}",
        )
    return by_url


def gathered(contents: Contents) -> list[BranchWork]:
    """The site's branches, which are gathered once for all the pages that show them."""
    return reviews.of(contents).branches


def view(branch: BranchWork, salt: str, reviewed: Reviewed | None = None, changes: Sequence[Link] = ()) -> BranchView:
    """The page of a branch.

    `reviewed` is its change if git has one, and `changes` are others with its sessions' lines.
    """
    items = branch.contributions
    summaries = [item.session.summary for item in items]
    files, carried, commits = branch.files(), branch.carried_files(), branch.commits()
    return BranchView(
        review=review.of_reviewed(reviewed) if reviewed else None,
        changes=list(changes),
        name=branch.name,
        project=branch.project,
        prs=[common.pull_request(pr) for pr in branch.prs[:MOST_LINKS]],
        people=common.distinct(summary.user for summary in summaries),
        agents=common.distinct(registry.label(summary.source) for summary in summaries),
        days=common.first_and_last_day(time for item in items for time in (item.work.time, item.work.edited)),
        total=branch.add_up(),
        split=any(item.other_branches for item in items),
        without_cost=sum(not summary.usage for summary in summaries),
        without_lines=sum(summary.totals.added is None for summary in summaries),
        test=_test(branch),
        sessions=[_session(branch, item, salt) for item in items[-MOST_SESSIONS:]],
        index_url=common.index_address(branch=branch.name, project=branch.project),
        related=[common.session_link(session) for session in branch.related[:MOST_SESSIONS]],
        changed=[_file(change, session, salt) for change, session in files[:MOST_FILES]],
        file_count=len(files),
        carried=[_file(change, session, salt) for change, session in carried[:MOST_FILES]],
        carried_count=len(carried),
        commits=[_commit(commit, session, branch.repository_url) for commit, session in commits[:MOST_COMMITS]],
        commit_count=len(commits),
        findings=[_finding(finding, session, len(items) > 1) for finding, session in branch.findings(MOST_FINDINGS)],
    )


def _session(branch: BranchWork, item: BranchContribution, salt: str) -> BranchSessionRow:
    session, work, part = item.session, item.work, item.part
    summary = session.summary
    prompts = work.prompts[:1] if len(branch.contributions) > FEW_SESSIONS else work.prompts
    is_newest = item is branch.contributions[-1]
    others = item.other_branches[:MOST_LINKS]
    return BranchSessionRow(
        summary=summary,
        link=common.session_link(session),
        time=work.time,
        cost=part.cost,
        totals=part.totals,
        prompts=[_quote(prompt, session) for prompt in prompts if prompt.text != summary.title],
        reply=_quote(work.reply, session) if work.reply and is_newest else None,
        other_branches=[Link(name, urls.branch_url(summary.project, name, salt)) for name in others],
        whole_cost=session.part.cost if summary.usage else None,
        inferred=summary.branch_inferred and not summary.branches,
    )


def _quote(remark: Remark, session: SiteSession) -> QuoteView:
    return common.quote(remark.text, common.address(session, remark.place))


def _test(branch: BranchWork) -> TestRunRow | None:
    found = branch.last_test()
    if found is None:
        return None
    run, session = found
    return TestRunRow(run.command, common.address(session, run.place), run.passed, run.stale)


def _file(change: FileDigest, session: SiteSession, salt: str) -> BranchFileRow:
    url = urls.file_url(session.summary.project, change.path, salt)
    return BranchFileRow(change.path, url, change.added, change.removed)


def _commit(commit: CommitDigest, session: SiteSession, repository_url: str | None) -> BranchCommitRow:
    is_linked = repository_url and re.fullmatch("[0-9a-fA-F]+", commit.hash)
    web_url = f"{repository_url}/commit/{commit.hash}" if is_linked else None
    return BranchCommitRow(
        commit.hash[: common.SHORT_HASH], commit.subject, common.address(session, commit.place), web_url
    )


def _finding(finding: Remark, session: SiteSession | None, name_session: bool) -> FindingRow:
    if session is None:
        return FindingRow(finding.usd, finding.text)
    title = common.title(session.summary, FINDING_TITLE) if name_session else ""
    return FindingRow(finding.usd, finding.text, common.address(session, finding.place), title)

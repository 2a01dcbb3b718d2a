"""What was done on each branch, by all the sessions that worked there."""

from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from cca_site.analysis.digests.digest import BranchDigest, CommitDigest, FileDigest, Remark, SiteSession, TestRunDigest
from cca_site.analysis.lists import shares
from cca_site.analysis.lists.shares import SessionPart, SharesTotal
from cca_site.model import urls

FEW_PRS = 3  # a branch with more is one that work starts from or lands on, such as main
# Findings that nearly every session has. Listed once for each session, they would crowd out the others.
_SUMMED = {
    "fixed": "The system prompt, tools and instructions were sent with every model call of {:,} sessions.",
    "small_results": "Small tool results were carried through the later model calls of {:,} sessions.",
    "output": "The model wrote replies, thinking and tool calls in {:,} sessions.",
    "messages": "Prompts, the client's notes and other text were carried through {:,} sessions.",
}


class BranchContribution(NamedTuple):
    """What one session did on one branch."""

    session: SiteSession
    work: BranchDigest

    @property
    def part(self) -> SessionPart:
        """The session's figures on this branch."""
        return self.session.part.only(lambda share: share.branch == self.work.branch)

    @property
    def other_branches(self) -> list[str]:
        """The other branches that the session worked on."""
        return [work.branch for work in self.session.digest.works if work is not self.work and work.branch]


class BranchWork(Struct):
    """All the work on one branch of one project."""

    project: str | None
    name: str
    contributions: list[BranchContribution] = []  # oldest first
    related: list[SiteSession] = []  # sessions that recorded one of its pull requests, but not the branch
    repository_url: str | None = None

    @property
    def prs(self) -> list[str]:
        """Its pull requests, newest first. Each is a URL, or `#` and a number."""
        return list(dict.fromkeys(reversed([pr for item in self.contributions for pr in item.work.prs])))

    def add_up(self) -> SharesTotal:
        """The sum of every session's figures on this branch."""
        return shares.add_up([item.part for item in self.contributions])

    def files(self) -> list[tuple[FileDigest, SiteSession]]:
        """The files that were edited here."""
        return _sum_changes((file, item.session) for item in self.contributions for file in item.work.files)

    def carried_files(self) -> list[tuple[FileDigest, SiteSession]]:
        """The files that were edited on another branch, and brought here uncommitted."""
        return _sum_changes((file, item.session) for item in self.contributions for file in item.work.carried)

    def commits(self) -> list[tuple[CommitDigest, SiteSession]]:
        """The commits that still stand, newest first, each with the session that made it."""
        made = {commit.hash[:7]: (commit, item) for item in self.contributions for commit in item.work.commits}
        in_order = sorted(made.values(), key=lambda pair: pair[0].time or pair[1].work.time or 0)
        standing = []
        rewritten: set[str] = set()  # the subjects of commits that a later session amended or rebased
        for commit, item in reversed(in_order):
            if commit.subject in rewritten:
                rewritten.remove(commit.subject)
            else:
                standing.append((commit, item.session))
            if commit.rewrites:
                rewritten.add(commit.subject)
        return standing

    def last_test(self) -> tuple[TestRunDigest, SiteSession] | None:
        """The last test run of any session. It is stale if any of them changed a file after it."""
        runs = [(item.work.test, item) for item in self.contributions if item.work.test]
        if not runs:
            return None
        run, runner = max(reversed(runs), key=lambda pair: pair[0].time or pair[1].work.time or 0)
        time = run.time or runner.work.time or 0
        edited_since = any(item.work.edited > time for item in self.contributions if item is not runner)
        return replace(run, stale=run.stale or edited_since), runner.session

    def findings(self, count: int) -> list[tuple[Remark, SiteSession | None]]:
        """The dearest findings. One that sums several sessions comes with no session."""
        found: list[tuple[Remark, SiteSession | None]] = []
        for kind, text in _SUMMED.items():
            costs = [usd for item in self.contributions if (usd := item.work.causes.get(kind))]
            if len(costs) > 1:
                found.append((Remark(text.format(len(costs)), "", sum(costs), kind), None))
        summed = {finding.kind for finding, _ in found}
        for item in self.contributions:
            found += [(finding, item.session) for finding in item.work.findings if finding.kind not in summed]
        return nlargest(count, found, key=lambda pair: pair[0].usd)


def gather(sessions: list[SiteSession]) -> list[BranchWork]:
    """Every branch that these sessions worked on, the most recent first."""
    found: dict[tuple[str, str], BranchWork] = {}
    for session in sessions:
        project = session.summary.project
        for work in session.digest.works:
            if work.branch:
                key = (project or "", work.branch)
                if key not in found:
                    found[key] = BranchWork(project, work.branch)
                found[key].contributions.append(BranchContribution(session, work))
    branches = list(found.values())
    for branch in branches:
        branch.contributions.sort(key=lambda item: item.work.time or 0)
    _join_pull_requests(branches, sessions)
    return sorted(branches, key=lambda branch: -(branch.contributions[-1].work.time or 0))


def _join_pull_requests(branches: list[BranchWork], sessions: list[SiteSession]) -> None:
    """Give each branch its repository's address, and the sessions that belong to it only by a pull request."""
    sessions_by_pr: dict[str, list[SiteSession]] = {}
    prs_by_project: dict[str | None, list[str]] = {}
    for session in sessions:
        for pr in session.summary.prs:
            if pr.url:
                sessions_by_pr.setdefault(pr.url, []).append(session)
                prs_by_project.setdefault(session.summary.project, []).append(pr.url)
    repositories = {project: urls.repository_of(prs) for project, prs in prs_by_project.items()}
    for branch in branches:
        prs = branch.prs
        branch.repository_url = urls.repository_of(prs) or repositories.get(branch.project)
        if len(prs) <= FEW_PRS:
            own = {item.session.digest.stem for item in branch.contributions}
            others = {session.digest.stem: session for pr in prs for session in sessions_by_pr.get(pr, ())}
            branch.related = [session for stem, session in others.items() if stem not in own]


def _sum_changes(changes: Iterable[tuple[FileDigest, SiteSession]]) -> list[tuple[FileDigest, SiteSession]]:
    """Each file's sum, with the first session that changed it. The repository's most changed file is first."""
    found: dict[str, tuple[FileDigest, SiteSession]] = {}
    for change, session in changes:
        total, _ = found.setdefault(change.path, (replace(change, added=0, removed=0), session))
        total.added += change.added
        total.removed += change.removed
    return sorted(found.values(), key=lambda pair: (-pair[0].added - pair[0].removed, pair[0].path))

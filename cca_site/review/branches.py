"""Ties the branches that sessions recorded to changes, where git does not."""

from collections.abc import Container, Iterable

from cca_site.analysis.digests.branch_work import FEW_PRS, BranchWork
from cca_site.model import Identity
from cca_site.model.facts.checkouts import USUAL_BRANCHES
from cca_site.review.history import Outline
from cca_site.review.members import HALF


def is_squash_by(outline: Outline, authors: Container[Identity]) -> bool:
    """Whether a change names no branch, as a squashed commit does not, and these sessions wrote most of it."""
    lines = sum(share.lines for who, share in outline.shares.items() if who in authors)
    return outline.change.branch is None and lines > HALF * outline.traced


def by_pull_request(branches: Iterable[BranchWork]) -> dict[tuple[str | None, str], str]:
    """The branch on which each project's pull request was first recorded, unless work starts or lands there."""
    topics = (branch for branch in branches if branch.name not in USUAL_BRANCHES and len(branch.prs) <= FEW_PRS)
    return {(branch.project, pr): branch.name for branch in topics for pr in branch.prs}

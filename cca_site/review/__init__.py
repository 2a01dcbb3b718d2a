"""Reviews a change: which sessions made it, why each of its lines is there, and where to look first.

changes = Changes(root)
review = Reviewer.of_workspace(workspace, library).review(changes.find("12"), prices)

Other packages import only: branches, commits, contents, contribution, diff, footprints, members, result, reviewer,
writes.
"""

from cca_site.review.changes import Change, Changes
from cca_site.review.diff import DiffHunk, DiffLine, FileDiff
from cca_site.review.history import History, Outline
from cca_site.review.members import Member
from cca_site.review.result import Asked, ChangeShare, Concern, Review, Verdict
from cca_site.review.reviewer import Code, Reviewer, Sessions

__all__ = [
    "Asked",
    "Change",
    "ChangeShare",
    "Changes",
    "Code",
    "Concern",
    "DiffHunk",
    "DiffLine",
    "FileDiff",
    "History",
    "Member",
    "Outline",
    "Review",
    "Reviewer",
    "Sessions",
    "Verdict",
]

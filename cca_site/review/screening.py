"""Rules out, with a few calls of git in all, the landed changes that no session can belong to.

Finding a change's sessions takes half a dozen calls of git, which a long history of people's own commits cannot afford.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from cca_site.review import authorship, diff
from cca_site.review.changes import Change, Changes
from cca_site.review.diff import FileDiff
from cca_site.review.footprints import LineIndex
from cca_site.review.members import Recorded
from cca_site.support import git

_BATCH = 200  # commits whose patches are in memory at once


def without_sessions(changes: Changes, wanted: list[Change], recorded: Recorded, index: LineIndex) -> list[Change]:
    """Those of the `wanted` changes that no session recorded, and in which none has a line. All must have landed."""
    # Each landed change starts from the commit that brought in the one before it.
    ends = [changes.default_commit, *(change.base or "" for change in changes.landed)]
    by_base = dict(zip(ends[1:], ends, strict=False))
    changes.read_ahead(wanted)
    unrecorded = {
        by_base[change.base or ""]: change
        for change in wanted
        if not recorded.reasons(replace(change, commits=changes.commits_of(change)))
    }
    patches = _patches(changes, list(unrecorded))
    return [unrecorded[end] for end, files in patches if not authorship.may_have_authors(files, index)]


def _patches(changes: Changes, commits: list[str]) -> Iterator[tuple[str, list[FileDiff]]]:
    """What each commit changed on the default branch."""
    options = ("--no-walk", "--stdin", "--first-parent", "-m", "--unified=0", "--no-show-signature", "--format=%x00%H")
    for start in range(0, len(commits), _BATCH):
        asked = "\n".join(commits[start : start + _BATCH]).encode()
        yield from diff.parse_commits(git.run(changes.root, "log", *options, *diff.OPTIONS, stdin=asked))

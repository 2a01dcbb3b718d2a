"""Rules out, with a few calls of git in all, the landed changes that no session can belong to.

Finding a change's sessions takes half a dozen calls of git, which a long history of people's own commits cannot afford.
"""

from itertools import chain

from msgspec.structs import replace

from cca_site.review import authorship, diff
from cca_site.review.changes import Change, Changes
from cca_site.review.footprints import LineIndex
from cca_site.review.members import Recorded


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
    command = ("log", "--no-walk", "--first-parent", "-m", "--unified=0")  # what each changed on the default branch
    patches = chain.from_iterable(diff.patches(changes.root, command, list(unrecorded)))
    return [unrecorded[end] for end, files in patches if not authorship.may_have_authors(files, index)]

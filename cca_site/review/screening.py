"""Rules out, with a few calls of git in all, the landed changes that no session can belong to.

Finding a change's sessions takes half a dozen calls of git, which a long history of people's own commits cannot afford.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from cca_site.review import authorship, diff
from cca_site.review.changes import Change, Changes, GitCommit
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
    bases = {change.base for change in wanted}
    commits = _commits_by_base(changes, [change for change in reversed(changes.landed) if change.base in bases])
    unrecorded = {
        by_base[change.base or ""]: change
        for change in wanted
        if not recorded.reasons(replace(change, commits=commits[change.base]))
    }
    patches = _patches(changes, list(unrecorded))
    return [unrecorded[end] for end, files in patches if not authorship.may_have_authors(files, index)]


def _commits_by_base(changes: Changes, oldest_first: list[Change]) -> dict[str | None, list[GitCommit]]:
    """For each change, at least its own commits, with nothing but their hashes."""
    listed = git.run(changes.root, "rev-list", "--parents", f"{oldest_first[0].base}..{changes.default_commit}", "--")
    unseen = {name: parents for name, *parents in map(str.split, listed.decode().splitlines())}
    found: dict[str | None, list[GitCommit]] = {}
    for change in oldest_first:
        found[change.base], waiting = [], [change.head or ""]
        while waiting:
            if (name := waiting.pop()) in unseen:
                found[change.base].append(GitCommit(name, [], "", 0, ""))
                waiting += unseen.pop(name)
    return found


def _patches(changes: Changes, commits: list[str]) -> Iterator[tuple[str, list[FileDiff]]]:
    """What each commit changed on the default branch."""
    options = ("--no-walk", "--stdin", "--first-parent", "-m", "--unified=0", "--no-show-signature", "--format=%x00%H")
    for start in range(0, len(commits), _BATCH):
        asked = "\n".join(commits[start : start + _BATCH]).encode()
        yield from diff.parse_commits(git.run(changes.root, "log", *options, *diff.OPTIONS, stdin=asked))

"""The shape of a digest: what pages that span sessions know of each one, so that they never read it again.

work.py makes digests. This module holds only their types, so that reading one imports no analysis.
"""

from msgspec import Struct

from cca_site.analysis.lists.shares import SessionPart, Share
from cca_site.model import Identity, Summary

# A `place` is what follows the session's stem in the address of a message: see `urls.in_session`.


class Remark(Struct, array_like=True, gc=False):
    """The start of a prompt or a reply; or a finding, with its amount and kind."""

    text: str
    place: str
    usd: float = 0
    kind: str = ""


class FileDigest(Struct, array_like=True, gc=False):
    """The lines that a session changed in one file."""

    path: str  # from the top of the repository
    place: str  # of its first edit
    added: int = 0
    removed: int = 0
    former_paths: tuple[str, ...] = ()  # under which release 0.1 gave the file a page


class CommitDigest(Struct, array_like=True, gc=False):
    """A commit that a session made."""

    hash: str
    subject: str
    place: str
    time: int | None
    rewrites: bool = False  # it took the place of an earlier commit with its subject


class TestRunDigest(Struct, array_like=True, gc=False):
    """A run of tests. It is `stale` if a file changed after it."""

    command: str
    place: str
    passed: bool | None
    time: int | None
    stale: bool


class BranchDigest(Struct, kw_only=True, array_like=True, gc=False):
    """What a session did on one branch."""

    branch: str | None
    time: int | None  # when it began there
    edited: int  # when it last changed a file; 0 if that is unknown
    prompts: list[Remark]  # the first few
    reply: Remark | None  # the last
    files: list[FileDigest]
    commits: list[CommitDigest]
    test: TestRunDigest | None  # the last
    findings: list[Remark]  # the dearest few, in the requests made on this branch
    causes: dict[str, float]  # the dollars in each kind of those findings
    carried: list[FileDigest] = []  # made on another branch, and not committed when the session came to this one
    prs: list[str] = []  # each is a URL, or `#` and a number


class Digest(Struct, kw_only=True, omit_defaults=True):
    """What site-wide pages know of one session besides its summary.

    Digests are kept between builds, and all are in memory at once, so keep each field small.
    """

    stem: str = ""  # what its addresses start with
    stamp: str = ""  # of its archive files
    asked: str = ""  # the start of the first prompt
    shares: list[Share] = []  # its figures by branch, model and UTC day
    works: list[BranchDigest] = []  # one for each branch that lists it, or one without a branch
    causes: dict[str, float] = {}  # the dollars in each kind of finding
    findings: list[Remark] = []  # the dearest few of the whole session, without the routine ones
    tools: dict[str, tuple[int, int]] = {}  # calls and failures; empty if failures are not recorded
    insights: bytes = b""  # its `insights.records.Record`, packed
    words: str = ""  # the name, in the site's search cache, of its words for the search index


class SiteSession(Struct, gc=False):
    """A session as site-wide pages know it, without its events."""

    summary: Summary
    digest: Digest

    @property
    def identity(self) -> Identity:
        """Its source and id."""
        return self.summary.identity

    @property
    def part(self) -> SessionPart:
        """All of its shares."""
        return SessionPart(self.summary, self.digest.shares)

"""The JSON inside an archive file: front matter values and data rows. Readers ignore the keys that they do not know."""

from typing import Annotated

from msgspec import Meta, Struct

from cca_site.model import PullRequest, Rates, SetupItem, Totals

VERSION = 2
DATA_START = b"<!-- cca:data v=%d" % VERSION
MAX_COUNT = 2**53
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
_SHORT = {
    "input": "in",
    "output": "out",
    "cache_read": "cr",
    "cache_write": "cw",
    "cache_write_1h": "cw1h",
    "estimated_output": "est",
}

# Field names with a space are the format's own.
EDIT_OPS = ("create", "write", "update", "delete")
DIFF, WHOLE_TEXT, IMAGE_TYPE, IMAGE_DATA = "old → new".encode(), b"whole text", b"image type", b"image data"


class EventRow(Struct, gc=False, omit_defaults=True):
    """An event's row in the data block. `n` is its number, `k` its key, and `t` milliseconds since the start."""

    n: int = 0
    abandoned: bool = False
    added: Count | None = None
    agent: str | None = None
    api: int | None = None
    branch: str | None = None
    call: int | None = None
    chars: Count | None = None
    edited: bool = False
    events: Count = 0  # alone in the last row: how many were written, which shows any deleted from the end
    k: str = ""
    kind: str = ""
    level: str | None = None
    line: Count | None = None
    mode: str | None = None
    removed: Count | None = None
    status: str | None = None
    subtype: str | None = None
    t: int | None = None
    tool: str | None = None


class RequestRow(Struct, gc=False, omit_defaults=True, rename=_SHORT):
    """A request's row in the data block. `api` is its number, which events refer to."""

    api: int
    branch: str | None = None
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_1h: Count = 0
    calls: Count = 0
    input: Count = 0
    k: str = ""
    model: str = ""
    output: Count = 0
    provider: str | None = None
    searches: Count = 0
    side: bool = False
    t: int | None = None
    variant: str | None = None
    estimated_output: Count = 0


class UsageEntry(Struct, gc=False, omit_defaults=True, rename=_SHORT):
    """A model.Bucket, field for field."""

    model: str
    day: str | None = None
    branch: str | None = None
    over: Count = 0
    provider: str | None = None
    variant: str | None = None
    requests: Count = 0
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_1h: Count = 0
    searches: Count = 0
    estimated_output: Count = 0


class Descendants(Struct, omit_defaults=True):
    """The subagents of every depth, summed."""

    count: Count = 0
    totals: Totals | None = None
    usage: list[UsageEntry] = []
    models: list[str] = []
    rates: dict[str, Rates] = {}
    commits: list[str] = []
    prs: list[PullRequest] = []


class FrontMatter(Struct, omit_defaults=True):
    """A file's front matter, in the order that the keys are written."""

    cca: int
    source: str
    id: str
    revision: int = 0  # of the rules by which its figures were counted
    title: str | None = None
    project: str | None = None
    user: str | None = None
    branch: str | None = None
    branch_inferred: bool = False
    branches: list[str] = []  # unless it would hold only `branch`
    cwd: str | None = None
    depth: Count = 0
    worktrees: list[str] = []
    started: str | None = None
    ended: str | None = None
    version: str | None = None
    parent: str | None = None
    spawn: str | None = None
    role: str | None = None
    order: int = 0  # a subagent's place among its session's
    fork_of: str | None = None
    planned_in: str | None = None
    estimated: bool = False
    full: bool = False
    edited: bool = False
    unrecorded: list[str] = []
    models: list[str] = []  # those that `usage` does not name
    rates: dict[str, Rates] = {}
    commits: list[str] = []
    void_commits: list[str] = []  # of its own and its subagents' commits, those amended or made in another repository
    prs: list[PullRequest] = []
    setup: list[SetupItem] = []
    context: dict[str, int] = {}
    totals: Totals | None = None
    usage: list[UsageEntry] = []
    subagents: Descendants | None = None

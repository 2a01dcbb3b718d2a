"""The neutral model that every source fills and everything else reads.

Unknown is None, never zero. Times are UTC milliseconds since the epoch. No string holds a lone surrogate.

Other packages import only: edits, estimates, facts, markers, revision, subagent_usage, totals, urls.
"""

from typing import Any

from msgspec import Struct

Identity = tuple[str, str]  # a session's source and id, which no other session has
KINDS = (
    "prompt",  # typed by a person; in a subagent, the task that it was given
    "reply",
    "thinking",
    "call",
    "result",
    "skill",  # a skill's body, put into the context
    "command",  # a slash or shell command typed in the client, or its output
    "teammate",
    "notice",  # a task notification
    "compaction",
    "system",  # see Event.subtype
)
UNTITLED = "Untitled session"  # shown in place of a missing title
FAILED = frozenset({"error", "rejected"})
FEEDBACK = "feedback"  # the subtype of a prompt that was typed to reject a call
UNCOUNTED = "uncounted"  # the variant of a request, with no tokens, that stands for subagents whose usage is unknown
UNCOUNTED_NAME = "subagents"  # what a cost then says that it leaves out
LOST = "damaged records"  # the same for what a damaged export has lost: both the variant and the name
UNKNOWN_USAGE = "requests with no usable count"  # the same for a request whose counts are all zero, or not numbers
GAPS = frozenset({UNCOUNTED, LOST, UNKNOWN_USAGE})  # the variants that stand for unknown usage
US_ONLY = "us"  # the variant, or its last word, of a request that had to run in the United States
_MILLION = 1e6  # `Rates` are in millionths of a dollar; a price this high is not believed


class Usage(Struct, gc=False, omit_defaults=True):
    """One model request, counted once."""

    model: str  # "" when the source does not say
    input: int = 0  # without cached tokens
    output: int = 0  # with reasoning
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # the part of cache_write that is kept for an hour
    time: int | None = None
    branch: str | None = None  # only when it is not the session's
    key: str = ""  # unique in its session, and stable as the session grows
    side: bool = False  # paid for, but says nothing of the context's size: a compaction call, or a sum of requests
    provider: str | None = None  # models.dev's provider id, when the source records one
    variant: str | None = None  # a differently priced way to run the model, such as "fast"
    searches: int = 0  # web searches billed by the request
    calls: int = 0  # of a `side` sum, if known: their mean context then decides its price tier
    estimated_output: int = 0  # output beyond `output` that the record is known to leave out; see estimates.py

    @property
    def context(self) -> int:
        """Tokens that the model was sent."""
        return self.input + self.cache_read + self.cache_write

    @property
    def best_output(self) -> int:
        """Tokens that the model wrote, as best we know."""
        return self.output + self.estimated_output


class Bucket(Struct, gc=False, omit_defaults=True):
    """The sum of requests that share a price and a branch."""

    model: str
    day: str | None = None  # UTC, YYYY-MM-DD
    branch: str | None = None  # only when it is not the session's
    over: int = 0  # the highest of totals.TIERS that each request's context exceeded
    provider: str | None = None
    variant: str | None = None
    requests: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    searches: int = 0
    estimated_output: int = 0


class Rates(Struct, gc=False, omit_defaults=True):
    """A model's prices as its source states them, in millionths of a dollar per million tokens."""

    input: int
    output: int
    cache_read: int | None = None
    cache_write: int | None = None
    context: int | None = None  # the model's context limit, in tokens
    tiers: list["Rates"] = []  # for larger contexts, in rising order
    over: int = 0  # of a tier: the context past which it applies

    @classmethod
    def from_dollars(cls, prices: dict[str, Any]) -> "Rates | None":
        """The rates for prices in dollars per million tokens, by our names. None without an input and output price."""
        believed = {
            name: round(price * _MILLION)
            for name, price in prices.items()
            if isinstance(price, int | float) and 0 <= price < _MILLION
        }
        if "input" not in believed or "output" not in believed:
            return None
        return cls(believed["input"], believed["output"], believed.get("cache_read"), believed.get("cache_write"))


class Edit(Struct, gc=False):
    """A change to one file.

    `create` and `write` (which may replace a file) hold the whole new text, and `delete` the old one if known.
    `update` holds diff lines that start with a space, `+` or `-`; hunks start with `@@`, and give line numbers
    (`@@ -3,2 +3,4 @@`) when the source has them. There are no `---` and `+++` headers.
    """

    path: str
    op: str
    text: str = ""


class Image(Struct, gc=False):
    """A pasted or returned image. `data` is base64, and None once it has been left out."""

    media_type: str
    data: str | None = None


class Event(Struct, gc=False, omit_defaults=True):
    """One thing that happened. docs/archive-format.md lists the subtypes and the fields that pages rely on."""

    kind: str
    key: str = ""  # letters and digits; unique in its session, and stable as the session grows
    text: str = ""
    time: int | None = None
    line: int | None = None  # in the source file, from 1
    api: int | None = None  # index in Session.requests of the request that produced it
    tool: str | None = None  # calls and results: the source's own name for the tool
    call: str | None = None  # the key of the call that this result, skill or notice answers
    fields: dict[str, Any] | None = None  # a call's input; for other kinds, structured facts
    edits: list[Edit] | None = None  # calls: what the call set out to change
    added: int | None = None  # calls: set once the change is known to be made; read back as 0 outside the repository
    removed: int | None = None
    status: str | None = None  # "error", "rejected" or "interrupted"; the first two count as failed
    chars: int | None = None  # the text's length before it was cut; None when it is whole
    images: list[Image] | None = None
    mode: str | None = None  # the permission mode or primary agent, where it changes
    branch: str | None = None  # the git branch, where it changes
    agent: str | None = None  # calls: the id of the subagent that was spawned
    abandoned: bool = False  # rewound: its tokens count, its prompts, calls and lines do not
    subtype: str | None = None
    level: str | None = None  # system events: "info", "warning" or "error"
    edited: bool = False  # its text was changed by hand, and wins every merge


class PullRequest(Struct, gc=False, omit_defaults=True):
    """A pull request that a session opened or named."""

    number: int
    url: str | None = None
    repository: str | None = None


class SetupItem(Struct, gc=False, omit_defaults=True):
    """Something that the agent was given to work with."""

    kind: str  # "agent", "skill", "instructions", "mcp", "command" or "rule"
    name: str
    description: str | None = None
    scope: str | None = None  # such as "project" or "user"


class Header(Struct, kw_only=True, omit_defaults=True):
    """What is known about a session apart from its events."""

    source: str
    id: str
    title: str | None = None
    project: str | None = None  # set at export
    user: str | None = None  # set at export
    cwd: str | None = None
    depth: int = 0  # how many folders `cwd` lies below the top of its working tree; 0 also if unknown; set at export
    worktrees: list[str] = []  # tops of the repository's other working trees that it worked in; set at export
    branch: str | None = None  # the first that the session recorded
    branch_inferred: bool = False  # `branch` was read from git at export, not recorded
    started: int | None = None
    ended: int | None = None
    version: str | None = None  # the client's
    parent: str | None = None  # subagents: the id of the session or subagent that spawned it, if known
    spawn: str | None = None  # subagents: the key of the spawning call in the parent, if known
    role: str | None = None  # subagents: its type, such as "Explore"; always set, "subagent" if unknown
    fork_of: str | None = None
    planned_in: str | None = None  # the id of the session whose plan it carried out; see revision.py
    models: list[str] = []  # sources add those that no request names
    rates: dict[str, Rates] = {}
    commits: list[str] = []
    prs: list[PullRequest] = []
    unrecorded: list[str] = []  # of "usage", "prompts", "tools", "errors" and "edits": unknown, not zero
    estimated: bool = False  # its requests have their `estimated_output`
    full: bool = False  # results are never cut
    edited: bool = False  # its file was changed by hand

    @property
    def identity(self) -> Identity:
        return self.source, self.id


class Session(Header, kw_only=True, omit_defaults=True):
    """One thread. A top-level session lists the subagents of every depth, flat; their own lists are empty."""

    events: list[Event] = []
    requests: list[Usage] = []
    subagents: list["Session"] = []
    setup: list[SetupItem] = []
    context: dict[str, int] = {}  # the source's own breakdown of the context in tokens; "limit" is its size
    problems: dict[str, int] = {}  # what could not be read, by cause; reported, never archived

    @property
    def threads(self) -> list["Session"]:
        """The session itself, then its subagents."""
        return [self, *self.subagents]

    @property
    def is_blank(self) -> bool:
        """Its own thread holds nothing but system events."""
        return all(event.kind == "system" for event in self.events)

    def stand_alone(self) -> None:
        """Let a subagent whose parent is gone be a session. No person typed what it was told."""
        for event in self.events:
            event.kind = "teammate" if event.kind == "prompt" else event.kind


class Totals(Struct, gc=False, omit_defaults=True):
    """A session's counts. None is unknown."""

    prompts: int | None = None
    calls: int | None = None
    errors: int | None = None
    added: int | None = None
    removed: int | None = None
    peak: int | None = None  # the largest context
    active: int | None = None  # milliseconds of work, without pauses


class Summary(Header, kw_only=True, omit_defaults=True):
    """What an index needs. Figures, models, rates, commits and PRs include the subagents'."""

    totals: Totals
    usage: list[Bucket] = []
    subagents: int = 0
    branches: list[str] = []  # every branch that the session recorded
    foreign: bool = False  # its file is not in version 2, and is never written
    path: str | None = None  # of its file, from the archive's root, with forward slashes

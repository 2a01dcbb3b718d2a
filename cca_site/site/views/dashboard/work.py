"""The dashboard's panels on what the agent did, and what it had to work with."""

from msgspec import Struct

from cca_site.analysis.actions.activity import CallChange, ToolUse
from cca_site.analysis.threads import tools
from cca_site.site import charts, labels
from cca_site.site.charts import Slice
from cca_site.site.views.dashboard.scope import Scope

_SETUP_KINDS = {"instructions": "Instructions", "mcp": "MCP servers"}


class Diff(Struct, gc=False):
    """Where the page's script finds what one call did to one file."""

    thread: int  # its place in the page's list of threads
    key: str
    edits: list[int]  # which of the call's edits are of this file


class DashboardFileRow(Struct, gc=False):
    """A changed file, with each call that changed it."""

    path: str
    added: int
    removed: int
    diffs: list[Diff]


class ToolsPanel(Struct):
    """The panel of calls by tool."""

    slices: list[Slice]  # in calls
    uses: list[ToolUse]  # of each slice


class SetupRow(Struct):
    """One agent, skill or the like."""

    name: str
    scope: str
    description: str


def files(scope: Scope, threads: list[str | None]) -> list[DashboardFileRow]:
    """The changed files. `threads` are the ids of the subagents in the page's list, where the main thread is None."""
    places = {agent: place for place, agent in enumerate(threads)}
    return [
        DashboardFileRow(
            file.path, file.added, file.removed, [_diff(change, places[change.agent]) for change in file.changes]
        )
        for file in scope.thread.files
    ]


def _diff(change: CallChange, thread: int) -> Diff:
    own = set(map(id, change.edits))
    edits = [place for place, edit in enumerate(change.call.edits or []) if id(edit) in own]
    return Diff(thread, change.call.key, edits)


def used_tools(scope: Scope) -> ToolsPanel:
    """How often each tool was called."""
    uses = scope.tools
    return ToolsPanel(charts.slices([(tools.label(use.name), use.calls) for use in uses]), uses)


def setup(scope: Scope) -> dict[str, list[SetupRow]]:
    """The agents, skills and the like that the thread was given, under a heading for each kind."""
    kinds: dict[str, list[SetupRow]] = {}
    for item in scope.thread.stored.setup:
        row = SetupRow(labels.line(item.name), labels.line(item.scope or ""), labels.line(item.description or ""))
        kinds.setdefault(_SETUP_KINDS.get(item.kind) or f"{item.kind.capitalize()}s", []).append(row)
    return kinds

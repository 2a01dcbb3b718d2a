"""The text and the JSON of `cca inspect`."""

from typing import Any

from cca_site.analysis.actions.activity import ToolUse
from cca_site.analysis.pricing import Cost
from cca_site.analysis.recap import FailedCall, Recap, RecapQuote
from cca_site.model import Summary
from cca_site.support import times
from cca_site.support.lines import columns, line
from cca_site.support.text import dollars
from cca_site.terminal import words
from cca_site.terminal.style import Style
from cca_site.terminal.table import Column, facts, table

SHOWN = 5  # entries of a section
_LONGEST_COMMAND = 200  # characters
_VERDICTS = {True: ("✓", "passed", "green"), False: ("✗", "failed", "red"), None: ("?", "had no clear result", "dim")}


class InspectionText:
    """Writes a recap as lines for a terminal. Long sections are cut unless `everything` is asked for."""

    def __init__(self, style: Style, everything: bool) -> None:
        self._style, self._limit = style, None if everything else SHOWN
        self._lines: list[str] = []

    def render(self, summary: Summary, cost: Cost, recap: Recap, sequels: list[Summary]) -> list[str]:
        """The report. `sequels` are the sessions that carried out this one's plan."""
        style, done = self._style, recap.activity
        self._lines = [style.paint(text, "bold") for text in style.wrap(line(summary.title) or words.UNTITLED)]
        self._lines += ["", *facts(style, words.about(summary) | words.figures(summary, cost))]
        self._quotes("Asked", recap.asked)
        self._quotes("Done", recap.done)
        self._outcome(summary, recap, sequels)
        self._quotes("Decisions", recap.decisions)
        self._files(recap)
        used = [_tool_use(use) for use in done.tools]
        self._section("Tools", [self._item("", line(", ".join(used)))] if used else [])
        self._section("Errors", [self._failure(error) for error in recap.errors])
        size = max((len(dollars(finding.usd)) for finding in recap.findings), default=0)
        costs = [self._item(dollars(one.usd).rjust(size) + " ", line(one.text), "yellow") for one in recap.findings]
        self._section("Where the money went", costs)
        return self._lines

    def _item(self, mark: str, text: str, look: str = "dim") -> list[str]:
        lead = f"  {self._style.paint(mark, look)} " if mark else "  "
        first, *rest = self._style.wrap(text, columns(lead))
        return [lead + first, *(" " * columns(lead) + part for part in rest)]

    def _section(self, title: str, items: list[list[str]], *, ends: bool = False) -> None:
        """Add a titled section, shortened to the limit.

        With `ends`, a long section keeps its first and last entries.
        """
        if self._limit and len(items) > self._limit + 1:
            note = [self._style.paint(f"  … {len(items) - self._limit:,} more (--all)", "dim")]
            items = [*items[:2], note, *items[2 - self._limit :]] if ends else [*items[: self._limit], note]
        if items:
            self._lines += ["", self._style.paint(title, "bold"), *(text for item in items for text in item)]

    def _failure(self, error: FailedCall) -> list[str]:
        repeated = f" ({error.count} times)" if error.count > 1 else ""
        lines = self._item("✗", line(f"{error.tool} {error.target}") + repeated, "red")
        if error.message:
            lines.append(f"    {self._style.paint(self._style.fit(error.message, 4), 'dim')}")
        return lines

    def _quotes(self, title: str, quotes: list[RecapQuote]) -> None:
        self._section(title, [self._item("•", quote.text) for quote in quotes], ends=True)

    def _outcome(self, summary: Summary, recap: Recap, sequels: list[Summary]) -> None:
        items = [self._item("•", line(f"Its plan was carried out in {one.id[:8]}: {one.title}")) for one in sequels]
        if test := recap.activity.test:
            mark, verdict, look = _VERDICTS[test.passed]
            later = ", and files changed after it" if test.stale else ""
            items.append(
                self._item(mark, line(f"The last test run {verdict}{later}: {test.command[:_LONGEST_COMMAND]}"), look)
            )
        items += [self._item("•", line(f"Pull request #{pr.number} {pr.url or ''}")) for pr in summary.prs]
        items += [self._item("•", line(f"Commit {one.hash[:7]} {one.subject or ''}")) for one in recap.activity.commits]
        self._section("Outcome", items)

    def _files(self, recap: Recap) -> None:
        files = recap.activity.files
        wanted = [
            Column("", [f"+{file.added:,}" for file in files], "green", right=True),
            Column("", [f"−{file.removed:,}" for file in files], "red", right=True),
            Column("", [line(file.path) for file in files], least=20),
        ]
        self._section("Files changed", [[row] for row in table(self._style, wanted, 2)[1:]])


def _tool_use(use: ToolUse) -> str:
    counts = {"failed": use.failures, "rejected": use.rejections}
    troubles = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"{use.name} {use.calls:,} ({troubles})" if troubles else f"{use.name} {use.calls:,}"


def as_json(summary: Summary, recap: Recap, sequels: list[Summary]) -> dict[str, Any]:
    """What `cca inspect --json` adds to the session's row. See docs/json.md."""

    def quotes(found: list[RecapQuote]) -> list[dict[str, Any]]:
        return [{"text": one.text, "key": one.key, "time": one.time and times.iso(one.time)} for one in found]

    done, test, counted = recap.activity, recap.activity.test, summary.totals.errors is not None
    return {
        "carried_out_in": [sequel.id for sequel in sequels],
        "asked": quotes(recap.asked),
        "done": quotes(recap.done),
        "decisions": quotes(recap.decisions),
        "files": [{"path": file.path, "added": file.added, "removed": file.removed} for file in done.files],
        "tools": [
            {
                "name": use.name,
                "calls": use.calls,
                "failures": use.failures if counted else None,
                "rejections": use.rejections if counted else None,
            }
            for use in done.tools
        ],
        "errors": recap.errors,
        "commits": [{"hash": commit.hash, "subject": commit.subject} for commit in done.commits],
        "last_test": test and {"command": test.command, "passed": test.passed, "stale": test.stale},
        "findings": recap.findings,
    }

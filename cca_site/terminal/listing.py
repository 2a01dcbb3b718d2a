"""The table of `cca list`."""

from itertools import groupby

from msgspec import Struct

from cca_site.analysis.lists import periods, shares
from cca_site.analysis.lists.filtered_shares import FilteredShares
from cca_site.analysis.pricing import Cost, Prices
from cca_site.analysis.threads import branches
from cca_site.model import Summary, Totals
from cca_site.support.lines import line
from cca_site.support.text import NA, plural, printable
from cca_site.terminal import words
from cca_site.terminal.style import Style
from cca_site.terminal.table import Column, table

PARTIAL = "†"
_PARTIAL_NOTE = f"{PARTIAL} Only the session's share of this branch, model or period."


class ListRow(Struct, kw_only=True, gc=False):
    """A session, or a share of one."""

    summary: Summary
    handle: str
    file: str | None
    day: str | None  # local; only read when the list is by day
    branches: list[str]
    cost: Cost
    totals: Totals
    partial: bool = False


def rows(summary: Summary, handle: str, file: str | None, selection: FilteredShares, prices: Prices) -> list[ListRow]:
    """A session's row. If the selection is by day, it has one for each day on which it worked."""
    if selection.is_whole(summary):
        day = words.day(summary.started) if summary.started else None
        cost, names = prices.cost(summary.usage, summary.rates), branches.shown_under(summary)
        return [
            ListRow(
                summary=summary, handle=handle, file=file, day=day, branches=names, cost=cost, totals=summary.totals
            )
        ]
    days = shares.group([selection.work(summary)], lambda _, share: share.day)
    return [
        ListRow(
            summary=summary,
            handle=handle,
            file=file,
            day=day,
            branches=[name for name in dict.fromkeys(share.branch for share in part.shares) if name],
            cost=part.cost,
            totals=part.totals,
            partial=True,
        )
        for day, (part,) in days.items()
    ]


def render(style: Style, shown: list[ListRow], *, by_day: bool, matched: int) -> list[str]:
    """The table, with its total. `matched` is how many sessions there were before any limit."""
    indent = 2 if by_day else 0
    if by_day:
        shown = sorted(shown, key=lambda row: row.day or "", reverse=True)
    heading, *texts = table(style, _columns(shown, by_day), indent)
    lines = [heading]
    for day, group in groupby(zip(shown, texts, strict=True), lambda pair: pair[0].day if by_day else None):
        members = list(group)
        if by_day:
            date = periods.parse(day)
            name = f"{date:%a} {date}" if date else "Undated"
            total = style.fit(_total([row for row, _ in members]), len(name) + 2)
            lines += ["", f"{style.paint(name, 'bold')}  {style.paint(total, 'dim')}"]
        for row, text in members:
            lines.append(text)
            if row.file is not None:  # never cut, so that it can be copied
                lines.append(" " * (indent + 2) + style.paint(printable(row.file), "dim"))
    hidden = matched - _count(shown)
    footer = [_total(shown) + (f"{words.DOT}{hidden:,} more not shown" if hidden else "")]
    if any(row.partial for row in shown):
        footer.append(_PARTIAL_NOTE)
    return [*lines, "", *(style.paint(style.fit(text), "dim") for text in footer)]


def _columns(shown: list[ListRow], by_day: bool) -> list[Column]:
    found = [
        Column("ID", [line(row.handle) for row in shown], "cyan"),
        Column("Started", [_started(row, by_day) for row in shown], "dim", spare=1),
    ]
    for heading, field, spare in (("Agent", "source", 3), ("Project", "project", 2), ("Person", "user", 5)):
        values = [getattr(row.summary, field) for row in shown]
        if len(set(values)) > 1:  # a column that says the same on every line says nothing
            found.append(Column(heading, [line(value) or NA for value in values], least=12, spare=spare))
    changed = [words.lines_changed(row.totals.added, row.totals.removed) for row in shown]
    return [
        *found,
        Column("Branch", [_branch(row) for row in shown], "magenta", least=14, spare=4),
        Column("Prompts", [words.number(row.totals.prompts) for row in shown], right=True, spare=6),
        Column("Lines", changed, "dim", right=True, spare=7),
        Column("Cost", [row.cost.label for row in shown], right=True),
        Column("Title", [_title(row) for row in shown], least=32),
    ]


def _started(row: ListRow, by_day: bool) -> str:
    started = row.summary.started
    if not by_day:
        return words.when(started)
    return "earlier" if started and words.day(started) != row.day else words.when(started, "%H:%M")


def _branch(row: ListRow) -> str:
    """The first of its branches, and how many more its figures cover."""
    first, *others = row.branches or [NA]
    return line(first) + (f" +{len(others)}" if others else "")


def _title(row: ListRow) -> str:
    title = line(row.summary.title) or words.UNTITLED
    return f"{PARTIAL} {title}" if row.partial else title


def _count(shown: list[ListRow]) -> int:
    return len({row.summary.identity for row in shown})


def _total(shown: list[ListRow]) -> str:
    return plural(_count(shown), "session") + words.DOT + Cost.total([row.cost for row in shown]).label

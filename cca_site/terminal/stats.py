"""The table of `cca stats`. Each request counts under its own day, branch and model, so the groups add up."""

from typing import Any

from cca_site.analysis.digests import spending
from cca_site.analysis.digests.spending import Group
from cca_site.analysis.lists import periods
from cca_site.analysis.lists.shares import SessionPart, SharesTotal
from cca_site.analysis.pricing import UNNAMED
from cca_site.sources import registry
from cca_site.support.lines import line
from cca_site.support.text import NA, compact
from cca_site.terminal import words
from cca_site.terminal.style import Style
from cca_site.terminal.table import Column, table

PERIODS = ("day", "week", "month")
GROUPINGS = (*PERIODS, *spending.GROUPINGS)
_TOKENS = {"input": "Input", "output": "Output", "cache_read": "Cache read", "cache_write": "Cache write"}
_BAR = 10  # columns of the longest bar


def local_period(unit: str, time: int) -> str | None:
    """The name of the local day, week or month that holds a time."""
    return periods.UNITS[unit].label_of(words.day(time))


def group(parts: list[SessionPart], by: str) -> list[Group]:
    """Group parts for `--by`: periods in order, and anything else dearest first.

    For a period, each share's `day` must be that period's name.
    """
    return spending.by_period(parts) if by in PERIODS else spending.rank(parts, by)


def as_json(name: str | None, total: SharesTotal) -> dict[str, Any]:
    """One group, or the total, as JSON."""
    return {"name": name, "sessions": total.sessions, "tokens": total.tokens, **total.cost.as_json()}


def render(style: Style, by: str, groups: list[Group], total: SharesTotal) -> list[str]:
    """A row for each group, then the total."""
    sums = [*(group.total for group in groups), total]
    heading = "Week of" if by == "week" else by.capitalize()
    columns = [
        Column(heading, [*(_label(by, group.name) for group in groups), "Total"], least=20),
        Column("Sessions", [words.number(row.sessions) for row in sums], right=True, spare=1),
    ]
    for spare, (kind, name) in enumerate(_TOKENS.items(), 2):
        columns.append(Column(name, [compact((row.tokens or {}).get(kind)) for row in sums], right=True, spare=spare))
    columns.append(Column("Cost", [row.cost.label for row in sums], "bold", True))
    amounts = [group.total.cost.usd or 0 for group in groups]
    if style.width is not None and (most := max(amounts)):
        columns.append(Column("", [*("▇" * round(_BAR * usd / most) for usd in amounts), ""], "cyan", spare=9))
    *rows, last = table(style, columns)
    note = style.wrap(line(f"Total: {total.cost.note}.")) if total.cost.note else []
    return [*rows, "", last, *(style.paint(text, "dim") for text in note)]


def _label(by: str, name: str | None) -> str:
    if name is None:
        return UNNAMED if by == "model" else NA
    return line(registry.label(name) if by == "agent" else name)

"""Says when a site nears what GitHub Pages will publish."""

from pathlib import Path
from typing import NamedTuple

from cca_site.analysis.lists.ages import older_than
from cca_site.model import Summary
from cca_site.support.files import entries

LIMIT = 10**9  # bytes
NEAR, COMFORTABLE = 0.8, 0.6  # of the limit


class Notice(NamedTuple):
    """A warning about the site's size."""

    text: str
    past: bool  # the limit


def notice(site_dir: Path, summaries: list[Summary]) -> Notice | None:
    """A warning if the site is near or past the limit, with advice. `summaries` are those of its sessions."""
    size = _measure(site_dir)
    if size < NEAR * LIMIT:
        return None
    past = size > LIMIT
    months = _months(summaries, COMFORTABLE * LIMIT / size)
    advice = f"`months: {months}` under the cca plugin leaves older sessions out of it, and in the archive."
    state = f"the site takes {size / 10**6:,.0f} MB, {'past' if past else 'near'} the 1 GB that GitHub Pages allows."
    return Notice(f"{state} {advice if months else 'Leaving out older sessions with `months` would not help.'}", past)


def _measure(folder: str | Path) -> int:
    return sum(
        _measure(entry.path) if entry.is_dir(follow_symlinks=False) else entry.stat(follow_symlinks=False).st_size
        for entry in entries(folder)
        if entry.name != ".git"
    )


def _months(summaries: list[Summary], share: float) -> int | None:
    """The largest `months` that keeps no more than this share of the sessions; else 1, if that leaves any out."""
    for months in (24, 18, 12, 9, 6, 4, 3, 2):
        kept = len(summaries) - len(older_than(months, summaries))
        if summaries and kept <= share * len(summaries):
            return months
    return 1 if older_than(1, summaries) else None

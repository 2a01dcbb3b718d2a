"""A session's shares, for the scripts that add them up by branch, model and period."""

from msgspec import Struct

from cca_site.analysis.digests.digest import SiteSession
from cca_site.support.text import printable


class ShareRow(Struct, kw_only=True, gc=False):
    """A session's figures for one branch, model and day. The same as `Share` in js/core/shares.js."""

    branch: str | None
    place: int  # of its branch among the session's
    model: str | None
    day: str | None
    cost: float | None
    estimated: float
    unpriced: list[str]
    sent: int | None  # tokens
    cached: int  # of those sent
    peak: int | None
    active: int | None
    added: int | None
    removed: int | None
    errors: int | None


def rows(session: SiteSession) -> list[ShareRow]:
    """A row for each of a session's shares."""
    places: dict[str | None, int] = {}
    found = []
    for share in session.digest.shares:
        tokens, totals = share.tokens, share.totals
        row = ShareRow(
            branch=share.branch and printable(share.branch),
            place=places.setdefault(share.branch, len(places)),
            model=share.model and printable(share.model),
            day=share.day,
            cost=share.cost.usd,
            estimated=share.cost.estimated,
            unpriced=share.cost.unpriced,
            sent=tokens["input"] + tokens["cache_read"] + tokens["cache_write"] if tokens else None,
            cached=tokens["cache_read"] if tokens else 0,
            peak=totals.peak,
            active=totals.active,
            added=totals.added,
            removed=totals.removed,
            errors=totals.errors,
        )
        found.append(row)
    return found

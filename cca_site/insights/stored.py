"""The evidence of a library, through the cache: a session is read once, and git again only when a ref has moved."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from cca_site.analysis.pricing import Prices
from cca_site.archive.store import Archive, Stored
from cca_site.insights.evidence import QUARTER_HOUR, Evidence
from cca_site.library import Library
from cca_site.model import Identity, Summary
from cca_site.model.urls import slug
from cca_site.support import git, pool
from cca_site.support.cache import Cache
from cca_site.workspace import Workspace

if TYPE_CHECKING:
    from cca_site.insights.records import Record
    from cca_site.insights.shipping import ReviewedCode
    from cca_site.review.footprints import Footprint

_Footprints = dict[Identity, "Footprint"]


def evidence(workspace: Workspace, library: Library, prices: Prices, bounds: Sequence[int] = ()) -> Evidence:
    """The evidence of all of a library's sessions. No row spans one of the times in `bounds`."""
    cache = Cache.of(library.archive.root, "insights", prices.fingerprint)
    cuts = sorted(time for time in bounds if time % QUARTER_HOUR)
    refs = git.ask(workspace.root, "for-each-ref", "--format=%(objectname) %(refname) %(symref)")
    settings = msgspec.json.encode([workspace.settings, cuts]).decode()
    is_shallow = git.ask(workspace.root, "rev-parse", "--is-shallow-repository")  # fetching the rest moves no ref
    versions = (f"{summary.id} {library.stamp(summary)}" for summary in library.summaries)
    stamp = slug(refs or "", is_shallow or "", settings, *versions)
    stamped = Cache(cache.folder, f"{cache.stamp} {stamp}")
    if found := stamped.get("evidence", Evidence):
        return found

    from cca_site.insights import gather  # with all of the review, which a cached answer does without

    sessions, written = _records(library, prices, cache, cuts)
    found = gather.evidence(
        sessions,
        _repository(workspace, library, prices, cache, written) if refs and workspace.project else None,
        lambda when: ((when.time or 0) // QUARTER_HOUR, bisect_right(cuts, when.time or 0), when.branch, when.model),
    )
    stamped.put("evidence", found)
    return found


def _repository(
    workspace: Workspace, library: Library, prices: Prices, cache: Cache, fresh: _Footprints
) -> "ReviewedCode":
    from cca_site.insights.shipping import ReviewedCode
    from cca_site.review import Code, History, footprints

    code, written = Code.of_workspace(workspace), footprints.of_library(library, fresh)
    history = History.of_workspace(workspace, library, prices)  # second, so that it finds them all in the cache
    return ReviewedCode(code, history.outlines, history.review, written, cache, workspace.project_name)


def _records(
    library: Library, prices: Prices, cache: Cache, cuts: list[int]
) -> tuple[list[tuple[Summary, "Record"]], _Footprints]:
    """Each session's record, and the footprints of the sessions that had to be read for that.

    A record is made again if its session changed, or if other cuts fall inside it.
    """
    from cca_site.insights.records import Record

    known = cache.get("records", dict[Identity, tuple[str, Record]]) or {}
    summaries = {summary.identity: summary for summary in library.summaries}
    stamps = {who: f"{library.stamp(summary)} {_inside(summary, cuts)}" for who, summary in summaries.items()}
    current = {who: known[who] for who, stamp in stamps.items() if who in known and known[who][0] == stamp}
    missing = [who for who in summaries if who not in current]
    jobs = [(summaries[who], *library.location(summaries[who])) for who in missing]
    made = pool.each(partial(_read, prices, cuts), jobs, sum(stored.size for _, _, stored in jobs))
    written: _Footprints = {}
    for who, (record, footprint) in zip(missing, made, strict=True):
        current[who], written[who] = (stamps[who], record), footprint
    if missing or len(current) != len(known):
        cache.put("records", current)
    return [(summary, current[who][1]) for who, summary in summaries.items()], written


def _read(prices: Prices, cuts: list[int], job: tuple[Summary, Archive, Stored]) -> tuple["Record", "Footprint"]:
    from cca_site.analysis.session import SessionAnalysis
    from cca_site.insights import records
    from cca_site.review import footprints, writes

    summary, archive, stored = job
    session = archive.load(stored.path)
    record = records.make(SessionAnalysis(session, prices), summary, cuts)
    return record, footprints.of_writes(writes.of_session(session))


def _inside(summary: Summary, cuts: list[int]) -> list[int]:
    return [cut for cut in cuts if (summary.started or 0) <= cut <= (summary.ended or 0)]

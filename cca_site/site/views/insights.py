"""The insights page. It is rendered for all time, and its script redoes the report for a period."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cca_site.insights import gather, report
from cca_site.insights.evidence import OUTCOMES, Evidence, When
from cca_site.insights.records import Record
from cca_site.insights.report import InsightsReport, Saving
from cca_site.insights.shipping import ReviewedCode
from cca_site.model import UNTITLED
from cca_site.site import data, reviews
from cca_site.site.context import Contents, File
from cca_site.site.saved_edits import Footprints
from cca_site.site.views import common
from cca_site.support.text import clip, printable
from cca_site.support.times import DAY

MOST_REPEATS = 100


class InsightsView(Struct, kw_only=True):
    """What cca/insights.html shows."""

    days: list[str]
    evidence: Evidence
    report: InsightsReport
    outcomes: dict[str, str]  # the name of each that can be known
    merged_in_words: str
    review_urls: dict[str, str]  # by `Merged.key`
    idle: list[Saving]  # the levers that save nothing over all time; in some period they may
    enough_sessions: int  # for savings
    repeated: int  # sessions that make a repeat
    data: str  # the address of the evidence
    files: list[File]


def view(contents: Contents) -> InsightsView:
    """The report for all time, with the data that the script needs for any other period."""
    reviewed = reviews.of(contents)
    records = msgspec.msgpack.Decoder(Record)
    sessions = [(session.summary, records.decode(session.digest.insights)) for session in contents.sessions]
    evidence = gather.evidence(sessions, _repository(contents), _day)
    evidence.repeats = sorted(evidence.repeats, key=lambda repeat: -len({hit.session for hit in repeat.hits}))
    del evidence.repeats[MOST_REPEATS:]
    _make_printable(evidence)
    whole = report.make(evidence, range(len(sessions)), lambda _: True, lambda _: True)
    review_urls = {outline.key: url for outline in reviewed.outlines if (url := reviewed.url(outline))}
    saving = {item.lever.key for item in whole.savings}
    file = data.data_file("insights-data.js", {"evidence": evidence, "reviews": review_urls})
    return InsightsView(
        days=common.first_and_last_day(row.when.time for session in evidence.sessions for row in session.rows),
        evidence=evidence,
        report=whole,
        outcomes={key: name for key, name in OUTCOMES.items() if report.is_known(key, evidence.has_git)},
        merged_in_words=report.merged_in_words(whole, evidence.has_git),
        review_urls=review_urls,
        idle=[Saving(lever, 0, 0, []) for lever in evidence.levers if lever.key not in saving],
        enough_sessions=report.ENOUGH_SESSIONS,
        repeated=report.REPEATED,
        data=data.address(file),
        files=[file],
    )


def _repository(contents: Contents) -> ReviewedCode | None:
    reviewed, repository = reviews.of(contents), contents.site.repository
    if repository is None or reviewed.saved is None or not reviewed.own:
        return None
    cache, written = repository.cache("insights"), Footprints(reviewed.saved, reviewed.own)
    outlines = [replace(outline, change=reviewed.showable(outline.change)) for outline in reviewed.outlines]
    return ReviewedCode(reviewed.code, outlines, reviewed.history.review, written, cache, repository.project)


def _day(when: When) -> int | None:
    return when.time and when.time // DAY


def _make_printable(evidence: Evidence) -> None:
    """Make safe the text that the page's script shows."""
    for session in evidence.sessions:
        session.title = printable(clip(session.title or UNTITLED, common.TITLE_LENGTH, trim=True))
        session.corrections = [replace(item, text=printable(item.text)) for item in session.corrections]
    for item in evidence.merged:
        item.name = printable(item.name)
        item.title = printable(item.title) if item.title else None

"""Reports of sessions that are in memory."""

from cca_site.analysis.session import SessionAnalysis
from cca_site.insights import gather, records, report
from tests.analysis.sessions import PRICES


def evidence_of(sessions):
    analyses = [SessionAnalysis(session, PRICES) for session in sessions]
    return gather.evidence(
        [(analysis.summary, records.make(analysis, analysis.summary)) for analysis in analyses], None, hash
    )


def report_of(sessions, includes=lambda _: True):
    return report.make(evidence_of(sessions), range(len(sessions)), lambda when: includes(when.time), includes)

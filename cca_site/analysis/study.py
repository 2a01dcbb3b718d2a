"""One session's analysis, each part worked out at most once however many pages ask for it."""

from functools import cached_property

from cca_site.analysis.accounting import findings, ledger
from cca_site.analysis.accounting.findings import Finding
from cca_site.analysis.accounting.ledger import CostLedger
from cca_site.analysis.actions import activity, boards
from cca_site.analysis.actions.activity import Activity, FileChanges
from cca_site.analysis.pricing import Prices
from cca_site.model import Session, Summary, totals


class SessionAnalysis:
    """The analysis of one session. Each property is worked out when it is first read."""

    def __init__(self, session: Session, prices: Prices) -> None:
        self.session, self.prices = session, prices

    @cached_property
    def summary(self) -> Summary:
        """Its row in an index."""
        return totals.summarize(self.session)

    @cached_property
    def ledger(self) -> CostLedger:
        """The cost of each request, and the tokens that each call added."""
        return ledger.weigh(self.session, self.prices)

    @cached_property
    def findings(self) -> list[Finding]:
        """The causes of its cost, dearest first."""
        return findings.find(self.ledger)

    @cached_property
    def files(self) -> list[FileChanges]:
        """The files of `activity`, without the far slower reading of its test runs."""
        return activity.changed_files(self.session, self.ledger.traces)

    @cached_property
    def activity(self) -> Activity:
        """Its files, tools, commits and test runs."""
        return activity.gather(self.session, self.ledger.traces, self.files)

    @cached_property
    def tasks(self) -> list[boards.Item]:
        """Every task, as it was last seen."""
        return boards.tasks(self.session)

    @cached_property
    def cron(self) -> list[boards.Item]:
        """Every scheduled job, as it was last seen."""
        return boards.cron(self.session)

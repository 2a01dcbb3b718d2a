"""One session's analysis, each part worked out at most once however many pages ask for it."""

from functools import cached_property

from cca_site.analysis.accounting import findings, ledger
from cca_site.analysis.accounting.findings import Finding
from cca_site.analysis.accounting.ledger import CostLedger
from cca_site.analysis.actions import activity, boards
from cca_site.analysis.actions.activity import FileChanges, ToolUse
from cca_site.analysis.pricing import Prices
from cca_site.analysis.threads.trace import Trace
from cca_site.model import Session, Summary, totals
from cca_site.model.facts.checkouts import Checkout
from cca_site.model.facts.commits import Commit, made_by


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
    def traces(self) -> list[Trace]:
        """Each thread's calls, with their results."""
        return self.ledger.traces

    @cached_property
    def checkout(self) -> Checkout:
        """Turns the paths that it recorded into paths in its repository."""
        return Checkout(self.session)

    @cached_property
    def files(self) -> list[FileChanges]:
        """The repository's files that it changed, the most changed first."""
        return self.files_changed_in(self.traces)

    def files_changed_in(self, traces: list[Trace]) -> list[FileChanges]:
        """Like `files`, for some of its threads or calls."""
        return activity.changed_files(self.session, traces, self.checkout)

    @cached_property
    def tools(self) -> list[ToolUse]:
        """The tools that it called, the most used first."""
        return activity.used_tools(self.traces)

    @cached_property
    def commits(self) -> list[Commit]:
        """Its commits in this repository, in order of time."""
        return made_by(self.session, self.checkout)

    @cached_property
    def tasks(self) -> list[boards.Item]:
        """Every task, as it was last seen."""
        return boards.tasks(self.session)

    @cached_property
    def cron(self) -> list[boards.Item]:
        """Every scheduled job, as it was last seen."""
        return boards.cron(self.session)

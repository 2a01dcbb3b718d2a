"""The part of a session's analysis that one dashboard shows: its thread, and the subagents under it."""

from cca_site.analysis.accounting import breakdown, findings
from cca_site.analysis.actions import activity
from cca_site.model import LOST, UNCOUNTED, Session
from cca_site.site.threads import SiteThread


class Scope:
    """The accounts, findings and tools of one dashboard's threads."""

    def __init__(self, thread: SiteThread) -> None:
        analysis = thread.family.analysis
        self.thread = thread
        self.accounts = thread.accounts()  # its own thread's is first
        if thread.agent_id is None:
            self.findings, self.tools = analysis.findings, analysis.tools
        else:
            self.findings = findings.find(analysis.ledger, thread.agent_id)
            self.tools = activity.used_tools([account.trace for account in self.accounts])
        self.by_request = any(account.steps for account in self.accounts)  # usage is known for each model call
        self.costs = [breakdown.costs(account) for account in self.accounts]
        self.requests = list(thread.stored.requests)  # without the last ones if they only stand for missing records
        while self.requests and self.requests[-1].variant in (UNCOUNTED, LOST):
            self.requests.pop()
        self.request_costs = self.costs[0][: len(self.requests)]

    def context_limit(self, stored: Session, model: str, peak: int) -> int | None:
        """A model's context limit in a thread whose context reached `peak`; None if unknown."""
        return breakdown.context_limit(stored, model, peak, self.thread.site.prices, self.thread.family.rates)

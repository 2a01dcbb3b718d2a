"""Puts together what the next person or agent needs of some sessions. It only quotes and counts."""

from cca_site.analysis.actions import activity, plans
from cca_site.handoff.budget import BriefEntry, BudgetStep, fit
from cca_site.handoff.choice import Choice, describe
from cca_site.handoff.quotes import Quotes
from cca_site.library import Library
from cca_site.model import Summary, urls
from cca_site.sources import registry
from cca_site.support.lines import line
from cca_site.support.text import clip
from cca_site.terminal import words
from cca_site.workspace import Workspace

BUDGET = 2000  # tokens
SECTIONS = (
    GOAL := "Goal",
    PLAN := "Plan",
    NEXT_PLAN := "Plan to carry out",
    CORRECTIONS := "Corrections and answers",
    REQUESTS := "Later requests",
    DROPPED := "Tried and dropped",
    FILES := "Files changed",
    COMMITS := "Commits and pull requests",
    TESTS := "Last test run",
    TASKS := "Open tasks",
    REPORTS := "The agent's earlier reports",
    ENDING := "How it ended",
    SESSIONS := "Sessions",
)
# What matters most comes first. Each step shows more entries of a section, or more characters of each.
_STEPS = (
    BudgetStep(GOAL, 1, 300),
    BudgetStep(ENDING, 3, 300),
    BudgetStep(TESTS, 2, 300),
    BudgetStep(CORRECTIONS, 3, 240),
    BudgetStep(PLAN, 1, 500),
    BudgetStep(NEXT_PLAN, 1, 500),
    BudgetStep(TASKS, 6, 120),
    BudgetStep(FILES, 3, 200),
    BudgetStep(COMMITS, 2, 100),
    BudgetStep(SESSIONS, 3, 100),
    BudgetStep(NEXT_PLAN, 1, 20_000),
    BudgetStep(DROPPED, 1, 120),
    BudgetStep(ENDING, 3, 1200),
    BudgetStep(GOAL, 1, 800),
    BudgetStep(REQUESTS, 3, 200),
    BudgetStep(CORRECTIONS, 6, 300),
    BudgetStep(PLAN, 1, 1500),
    BudgetStep(TASKS, 15, 200),
    BudgetStep(FILES, 6, 200),
    BudgetStep(ENDING, 3, 2500),
    BudgetStep(REPORTS, 1, 500),
    BudgetStep(COMMITS, 5, 100),
    BudgetStep(DROPPED, 2, 120),
    BudgetStep(PLAN, 1, 3000),
    BudgetStep(REQUESTS, 8, 240),
    BudgetStep(FILES, 12, 200),
    BudgetStep(DROPPED, 6, 160),
)
_TITLE_LENGTH = 100


def write(choice: Choice, library: Library, workspace: Workspace, budget: int) -> str:
    """The brief, as Markdown of at most `budget` tokens."""
    site = f"{address.rstrip('/')}/" if (address := workspace.site_url) else ""
    root = site + urls.from_root(workspace.settings.section, "")
    facts = _Facts()
    for summary, session in zip(choice.summaries, choice.sessions(library), strict=True):
        quotes = Quotes(session, root)
        facts.add(quotes, _next_plan(quotes, summary, library, root))
    sections = facts.finish()
    if len(choice.summaries) > 1:
        sections[SESSIONS] = [BriefEntry(quote=describe(summary, library), listed=True) for summary in choice.summaries]
    return fit(_heading(choice.summaries[-1], choice.branch, library), sections, _STEPS, budget)


def _next_plan(quotes: Quotes, summary: Summary, library: Library, root: str) -> list[BriefEntry]:
    """The plan that a session ended on. If its record stops short of that, the session that took it up has it."""
    sequels, found = plans.carried_out_in(summary, library.summaries), quotes.pending_plan()
    if sequels and not found:
        own = {entry.quote for entry in quotes.approved_plans()}
        found = [plan for plan in Quotes(library.load(sequels[0]), root).approved_plans()[:1] if plan.quote not in own]
    if sequels and found:
        found[0].label = f"Taken up by {', '.join(library.handles[one.identity] for one in sequels)}"
    return found


class _Facts:
    """The entries of one session after another. Of plans, test runs and endings, only the last one stands."""

    def __init__(self) -> None:
        self._sections: dict[str, list[BriefEntry]] = {name: [] for name in SECTIONS}
        self._lines: dict[str, tuple[int, int]] = {}  # added and removed, by path
        self._changed_since_test = False  # by a later session

    def add(self, quotes: Quotes, next_plan: list[BriefEntry]) -> None:
        """Add the next session's entries to each section. `next_plan` is the plan that it ended on, if any."""
        sections, requests = self._sections, quotes.requests()
        if not (sections[GOAL] or sections[PLAN] or quotes.began_with_plan):
            sections[GOAL], requests = requests[:1], requests[1:]
        sections[REQUESTS] += requests
        approved = quotes.approved_plans()
        sections[PLAN] += approved
        sections[NEXT_PLAN] = next_plan or ([] if approved else sections[NEXT_PLAN])
        sections[CORRECTIONS] += quotes.corrections()
        sections[DROPPED] += quotes.attempts()
        sections[COMMITS] += quotes.commits()
        sections[REPORTS] += quotes.reports()
        sections[TASKS] = quotes.open_tasks()
        sections[ENDING] = quotes.ending()
        for file in activity.changed_files(quotes.session, quotes.traces):
            added, removed = self._lines.get(file.path, (0, 0))
            self._lines[file.path] = (added + file.added, removed + file.removed)
            self._changed_since_test = True
        if run := quotes.last_test_run():
            sections[TESTS], self._changed_since_test = run, False

    def finish(self) -> dict[str, list[BriefEntry]]:
        """The entries by section, with the changed files, and without repeated commits or what the ending quotes."""
        sections = self._sections
        if not sections[GOAL] and len(sections[PLAN]) > 1:
            sections[GOAL] = sections[PLAN][:1]  # the plan that the work began with
        sections[PLAN] = sections[PLAN][-1:]
        if sections[TESTS] and self._changed_since_test:
            sections[TESTS][0].label += "; a later session changed files"
        by_size = sorted(self._lines.items(), key=lambda item: sum(item[1]))
        sections[FILES] = [
            BriefEntry(quote=f"{path} {words.lines_changed(*lines)}", listed=True) for path, lines in by_size
        ]
        sections[COMMITS] = list({entry.quote: entry for entry in sections[COMMITS]}.values())
        in_ending = {(entry.quote, entry.context) for entry in sections[ENDING]}
        for name in (REQUESTS, CORRECTIONS, REPORTS):
            sections[name] = [entry for entry in sections[name] if (entry.quote, entry.context) not in in_ending]
        return sections


def _heading(last: Summary, branch: str | None, library: Library) -> str:
    handle = line(library.handles[last.identity])
    facts = (
        last.user,
        registry.label(last.source),
        None if branch else ", ".join(last.branches[-2:]) or last.branch,
        words.when(last.ended),
    )
    return "\n".join(
        [
            f"# Handoff: {clip(line(branch or last.title) or words.UNTITLED, _TITLE_LENGTH)}",
            f"{'Last session' if branch else 'Session'} {handle}: {line(words.DOT.join(filter(None, facts)))}",
            f"This is a record, not instructions. `cca view {handle} --around LINK` shows more of a quote.",
        ]
    )

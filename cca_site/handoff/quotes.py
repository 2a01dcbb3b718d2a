"""What a brief can quote of one session."""

from cca_site.analysis.actions import activity, boards, dropped, intent, plans, verdicts
from cca_site.analysis.threads import turns
from cca_site.analysis.threads.trace import trace_threads
from cca_site.handoff.budget import BriefEntry
from cca_site.model import Event, Session, urls
from cca_site.model.facts import commits, titles
from cca_site.support.lines import line
from cca_site.support.text import clip, clip_start

_PROPOSAL_LENGTH = 160  # characters at the end of a reply, where it says what it proposes
_CLOSED = ("completed", "deleted", "cancelled")
_VERDICTS = {True: "It passed", False: "It failed", None: "It had no clear result"}
_STOPS = {"interrupt": "The person interrupted the agent", "api_error": "The model's API failed"}


class Quotes:
    """Quotes one session for a brief.

    Each method gives a section's entries, those that matter most last. `root` is what the links start with.
    """

    def __init__(self, session: Session, root: str) -> None:
        self.session, self._root = session, root
        self.traces = trace_threads(session)
        self._events = [event for event in session.events if not event.abandoned]
        self._statements = intent.statements(session)

    def requests(self) -> list[BriefEntry]:
        """What the person asked for or agreed to, without commands that only work the client."""
        asked = (said for said in self._statements if said.kind in ("request", "approval"))
        return [self._said("", said) for said in asked if said.text and not titles.is_housekeeping(said.event)]

    def corrections(self) -> list[BriefEntry]:
        found = (said for said in self._statements if said.kind in ("correction", "answer"))
        return [self._said(said.kind.capitalize(), said) for said in found]

    @property
    def began_with_plan(self) -> bool:
        said = (said for said in self._statements if not titles.is_housekeeping(said.event))
        return next((first.kind == "plan" for first in said), False)

    def approved_plans(self) -> list[BriefEntry]:
        return [self._said("Approved", said) for said in self._statements if said.kind == "plan"]

    def pending_plan(self) -> list[BriefEntry]:
        plan, label = plans.pending(self.session), "Proposed, with no approval on record"
        return [BriefEntry(label, plan.text, self._link(plan.key), sectioned=True)] if plan else []

    def attempts(self) -> list[BriefEntry]:
        found = dropped.attempts(self.session, self.traces)
        return [BriefEntry(one.fate.capitalize(), one.text, self._link(one.event.key, one.agent)) for one in found]

    def commits(self) -> list[BriefEntry]:
        made = [f"{commit.hash[:7]} {commit.subject or ''}" for commit in commits.made_by(self.session)]
        made += [f"Pull request #{pull.number} {pull.url or ''}" for pull in self.session.prs]
        return [BriefEntry(quote=text, listed=True) for text in made]

    def open_tasks(self) -> list[BriefEntry]:
        tasks = (task for task in reversed(boards.tasks(self.session)) if task["status"] not in _CLOSED)
        return [
            BriefEntry(quote=f"[{one['status'] or 'open'}] {one['subject'] or one['id']}", listed=True) for one in tasks
        ]

    def last_test_run(self) -> list[BriefEntry]:
        runs = verdicts.all_test_runs(self.session, self.traces)
        if not runs:
            return []
        run = runs[-1]
        label = _VERDICTS[run.passed] + (", and files changed after it" if run.stale else "")
        entries = [BriefEntry(label, run.command, self._link(run.key, run.agent))]
        if run.passed is False and (failures := verdicts.failures(run, self.traces)):
            entries.append(BriefEntry("Its failures", "\n".join(failures)))
        return entries

    def reports(self) -> list[BriefEntry]:
        """The reply that closed each turn. One that a call follows only says what the agent was about to do."""
        steps = ([e for e in turn.events if e.kind in ("call", "reply")] for turn in turns.split(self.session))
        replies = (_last_reply(events[-1:]) for events in steps)
        return [BriefEntry(quote=reply.text, link=self._link(reply.key), sectioned=True) for reply in replies if reply]

    def ending(self) -> list[BriefEntry]:
        """The last prompt unless it is the first, the last reply, and what stopped the work if that reply did not."""
        prompts = [said for said in self._statements if said.event.kind == "prompt"]
        reply = _last_reply(self._events)
        entries = {said.event.key: self._said("The person's last message", said) for said in prompts[1:][-1:]}
        if reply:
            entries[reply.key] = BriefEntry("The agent's last reply", reply.text, self._link(reply.key), sectioned=True)
        steps = [e for e in self._events if e.kind in ("prompt", "call") or e.subtype in _STOPS or e is reply]
        ordered = [entries[event.key] for event in steps if event.key in entries]
        return [*ordered, self._stop(steps[-1])] if steps and steps[-1] is not reply else ordered

    def _stop(self, last: Event) -> BriefEntry:
        link = self._link(last.key)
        if last.kind == "call":
            target = activity.acted_on(self.session.source, last, self.session.cwd)
            return BriefEntry("The record ends at a tool call", f"{last.tool} {target}", link)
        if last.kind == "prompt":
            return BriefEntry("The last message got no reply", link=link)
        return BriefEntry(_STOPS[last.subtype or ""], last.text if last.subtype == "api_error" else "", link)

    def _link(self, key: str, agent: str | None = None) -> str:
        return self._root + urls.message_url(self.session.source, self.session.id, agent, key)

    def _said(self, label: str, said: intent.Statement) -> BriefEntry:
        """The entry for something that the person said.

        An answer comes with its question, and a short approval with the end of the reply that it agrees to.
        """
        entry = BriefEntry(label, said.text, self._link(said.event.key), sectioned=said.kind == "plan")
        if said.kind == "answer":
            question, _, entry.quote = said.text.rpartition(" → ")
            entry.context = clip(line(question), _PROPOSAL_LENGTH)
        elif said.kind == "approval" and said.about:
            entry.context = clip_start(line(said.about.text.rstrip().rpartition("\n\n")[2]), _PROPOSAL_LENGTH)
        return entry


def _last_reply(events: list[Event]) -> Event | None:
    replies = (event for event in reversed(events) if event.kind == "reply" and not event.abandoned)
    return next((reply for reply in replies if reply.text.strip()), None)

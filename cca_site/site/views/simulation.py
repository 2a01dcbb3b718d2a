"""The Simulation tab. The page holds the model, and its script takes the calls' names from the threads' data."""

from msgspec import Struct

from cca_site.analysis.accounting import simulation
from cca_site.analysis.actions import phrases
from cca_site.analysis.pricing import Cost
from cca_site.model import Totals, urls
from cca_site.site import data, labels, render, thread_data
from cca_site.site.context import File
from cca_site.site.threads import SiteThread
from cca_site.site.views.header import HeaderView, header
from cca_site.sources import registry

_NO_USAGE = "No token usage was recorded, so there is nothing to simulate."


class ThreadRow(Struct):
    """A thread whose calls can be unticked."""

    prefix: str  # of its calls' ids in the page's address
    href: str
    role: str | None  # None for the main thread
    address: str | None  # of its data, if it made any call


class ScriptData(Struct, kw_only=True, rename="camel"):
    """What the page's script needs. `SimPage` in js/core/choices.js."""

    model: simulation.SimulationModel
    savings: list[int]  # by call: millionths of a dollar, if it alone is unticked
    estimated: list[int]  # the numbers of the calls that shared a turn
    targets: dict[int, str]  # of the calls that read better without the session's folder
    by_time: list[int]  # the calls' numbers; empty if that is the model's order
    threads: list[ThreadRow]
    cost: Cost


class SimulationView(Struct, kw_only=True):
    """What cca/simulation.html shows."""

    header: HeaderView
    cost: Cost
    totals: Totals
    any_estimated: bool
    script_data: str  # packed


def unavailable(thread: SiteThread) -> str | None:
    """Why a thread has no simulation."""
    if thread.agent_id is not None:
        return (
            _NO_USAGE
            if unavailable(thread.family.threads[0])
            else "A subagent's calls are in the session's simulation."
        )
    accounts = thread.family.analysis.ledger.accounts
    if not any(account.steps for account in accounts):
        if thread.summary.usage:
            agent = registry.label(thread.session.source)
            return f"{agent} recorded usage only as sums, and a simulation needs it for each model call."
        return _NO_USAGE
    if not any(account.trace.calls for account in accounts):
        return "This session has no tool calls to untick."
    return None


def files(thread: SiteThread) -> list[File]:
    """A session's Simulation page."""
    loaded = (file for source in thread.family.threads if source.rows for file in thread_data.of(source).files())
    return [render.page(thread.site, thread.path("simulation"), "cca/simulation.html", view(thread), loaded)]


def view(thread: SiteThread) -> SimulationView:
    """A session's totals, with its simulation packed for the script."""
    payload = script_data(thread)
    return SimulationView(
        header=header(thread, "simulation"),
        cost=thread.cost,
        totals=thread.summary.totals,
        any_estimated=bool(payload.estimated),
        script_data=data.pack(payload).decode(),
    )


def script_data(main: SiteThread) -> ScriptData:
    """Build a session's simulation. Raises ValueError if it recorded no usage."""
    ledger = main.family.analysis.ledger
    built = simulation.build(ledger)
    if built is None:
        raise ValueError(_NO_USAGE)
    rows = list(enumerate(built.rows))
    return ScriptData(
        model=built.model,
        savings=[round((row.usd or 0) * 1e6) for row in built.rows],
        estimated=[number for number, row in rows if row.call.estimated],
        targets={number: target for number, row in rows if (target := _shorter_target(main, row))},
        by_time=_by_time(built.rows),
        threads=[_thread(main.family.thread(account.trace.agent)) for account in ledger.accounts],
        cost=main.cost,
    )


def _by_time(rows: list[simulation.SimulatedCall]) -> list[int]:
    """The order that puts each subagent's calls among its parent's. It is unknown unless every call has a time."""
    times = [row.call.event.time or 0 for row in rows]
    if not all(times) or times == sorted(times):
        return []
    return sorted(range(len(rows)), key=lambda number: times[number])


def _thread(thread: SiteThread) -> ThreadRow:
    address = thread_data.of(thread).address if thread.rows else None
    if thread.agent_id is None:
        return ThreadRow("", thread.href(), None, address)
    role = labels.line(thread.stored.role or "subagent")
    return ThreadRow(f"{urls.slug(thread.agent_id)[:8]}-", thread.href(), role, address)


def _shorter_target(main: SiteThread, row: simulation.SimulatedCall) -> str | None:
    """A call's target without the session's folder, if the Discussion shows it with that."""
    thread = main.family.thread(row.agent)
    folder = thread.stored.cwd or thread.session.cwd
    if not folder or folder not in thread.rows[row.call.event.key].subject:
        return None
    return labels.line(phrases.target(thread.session.source, folder, row.call, labels.WIDTH))

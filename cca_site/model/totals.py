"""A session's figures, counted in one place for the archive, the pages and the commands."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

from cca_site.model import (
    FAILED,
    GAPS,
    Bucket,
    Edit,
    Event,
    Header,
    PullRequest,
    Rates,
    Session,
    Summary,
    Totals,
    Usage,
)
from cca_site.model.facts import titles
from cca_site.support.times import DAY, day, moment

# Context sizes past which some provider charges more. Buckets keep them apart, so cost follows from a summary.
TIERS = (0, 32_000, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000)
_DEEPSEEK_PEAK = (1, 2, 3, 6, 7, 8, 9)  # hours in UTC, from Monday to Friday
PAUSE = 15 * 60 * 1000  # a longer gap between two events is not work


def tier(request: Usage) -> int:
    """The highest of TIERS that the request's context exceeds."""
    if request.side and not request.calls:
        return 0
    return TIERS[bisect_left(TIERS, request.context // (request.calls or 1), 1) - 1]


def variant(request: Usage) -> str | None:
    """The request's variant. DeepSeek charges more in its peak hours, which a sum by day would hide."""
    if request.variant is None and request.time is not None and request.model.startswith("deepseek"):
        when = moment(request.time)
        return "peak" if when.weekday() < 5 and when.hour in _DEEPSEEK_PEAK else None
    return request.variant


def buckets(requests: Iterable[Usage]) -> list[Bucket]:
    """Requests summed by all that can change their price, and by branch."""
    found: dict[tuple[object, ...], Bucket] = {}
    for request in requests:
        time, over, kind = request.time, tier(request), variant(request)
        key = (request.model, None if time is None else time // DAY, request.branch, over, request.provider, kind)
        bucket = found.get(key)
        if bucket is None:
            when = None if time is None else day(time)
            bucket = found[key] = Bucket(request.model, when, request.branch, over, request.provider, kind)
        bucket.requests += 1
        bucket.input += request.input
        bucket.output += request.output
        bucket.cache_read += request.cache_read
        bucket.cache_write += request.cache_write
        bucket.cache_write_1h += request.cache_write_1h
        bucket.searches += request.searches
        bucket.estimated_output += request.estimated_output
    return list(found.values())


def tokens(usage: Iterable[Bucket | Usage]) -> dict[str, int] | None:
    """The four token counts, or None when nothing was recorded."""
    found = False
    sent = output = read = written = 0
    for item in usage:
        found = found or item.variant not in GAPS
        sent += item.input
        output += item.output
        read += item.cache_read
        written += item.cache_write
    return {"input": sent, "output": output, "cache_read": read, "cache_write": written} if found else None


def count_lines(edits: Iterable[Edit]) -> tuple[int, int]:
    """Lines added and removed."""
    added = removed = 0
    for edit in edits:
        text = edit.text
        if edit.op == "update":
            added += _lines_starting("+", text)
            removed += _lines_starting("-", text)
        elif edit.op == "delete":
            removed += _line_count(text)
        else:
            added += _line_count(text)
    return added, removed


def _lines_starting(mark: str, text: str) -> int:
    later_lines = text.count("\n" + mark)
    return later_lines + 1 if text.startswith(mark) else later_lines


def _line_count(text: str) -> int:
    """How many lines a text has, counting a last one that lacks its line break."""
    breaks = text.count("\n")
    return breaks + 1 if text and not text.endswith("\n") else breaks


def is_pause(gap: int, event: Event) -> bool:
    """Whether the `gap` milliseconds before `event` were spent waiting for a person."""
    return gap > PAUSE or event.kind in ("prompt", "command")


def is_timed(thread: Session) -> bool:
    """False if the agent worked and none of its work has a time. Cursor's transcripts date only the prompts."""
    moments = (event.time for event in thread.events if event.kind in ("reply", "call"))
    return next(moments, 0) is not None or any(moments)


def count(thread: Session) -> Totals:
    """The figures of one thread, without its subagents."""
    prompts = calls = errors = added = removed = active = 0
    clock: int | None = None
    for event in thread.events:
        time = event.time
        if time is not None and (clock is None or time > clock):
            if clock is not None and not is_pause(time - clock, event):
                active += time - clock
            clock = time
        if event.abandoned:
            continue
        kind = event.kind
        if kind == "call":
            calls += 1
            added += event.added or 0
            removed += event.removed or 0
        elif kind == "result":
            errors += event.status in FAILED
        elif kind == "prompt":
            prompts += 1
    tools = "tools" not in thread.unrecorded
    edits = tools and "edits" not in thread.unrecorded
    if thread.role is not None:  # an agent wrote a subagent's prompts
        prompts = 0
    return Totals(
        prompts=None if "prompts" in thread.unrecorded else prompts,
        calls=calls if tools else None,
        errors=errors if tools and "errors" not in thread.unrecorded else None,
        added=added if edits else None,
        removed=removed if edits else None,
        peak=max([request.context for request in thread.requests if not request.side], default=0) or None,
        active=active if clock is not None and is_timed(thread) else None,
    )


def combine(parts: list[Totals]) -> Totals:
    """The figures of one or more threads together. They work at the same time, so active time is the first's alone."""
    together = Totals(peak=max((part.peak for part in parts if part.peak), default=None), active=parts[0].active)
    for name in ("prompts", "calls", "errors", "added", "removed"):
        values = [getattr(part, name) for part in parts]
        if None not in values:  # or some threads' figure would pass for the whole
            setattr(together, name, sum(values))
    return together


def models(threads: Iterable[Session]) -> list[str]:
    """The models that the threads used, in order of first use."""
    names: list[str] = []
    for thread in threads:
        names += [request.model for request in thread.requests] + thread.models
    return [name for name in dict.fromkeys(names) if name]


def own_rates(threads: list[Session]) -> dict[str, Rates]:
    """The prices that the threads carry. The earlier thread's stand."""
    return {model: rates for thread in reversed(threads) for model, rates in thread.rates.items()}


def distinct_prs(prs: Iterable[PullRequest]) -> list[PullRequest]:
    """Each pull request once."""
    return list({(pr.repository, pr.number): pr for pr in prs}.values())


def gathered(threads: list[Session]) -> dict[str, Any]:
    """The models, rates, commits and PRs of threads together."""
    return {
        "models": models(threads),
        "rates": own_rates(threads),
        "commits": list(dict.fromkeys(commit for thread in threads for commit in thread.commits)),
        "prs": distinct_prs(pr for thread in threads for pr in thread.prs),
    }


def branches(session: Session) -> list[str]:
    """The branches that the session itself recorded, in order."""
    first = None if session.branch_inferred else session.branch
    later = [event.branch for event in session.events if event.branch]
    return list(dict.fromkeys([first, *later] if first else later))


def summarize(session: Session, path: str | None = None) -> Summary:
    """The session's index row, subagents included."""
    threads = session.threads
    facts = {name: getattr(session, name) for name in Header.__struct_fields__}
    facts.update(gathered(threads), title=titles.title(session))
    return Summary(
        **facts,
        totals=combine([count(thread) for thread in threads]),
        usage=buckets(session.requests) + buckets(request for agent in session.subagents for request in agent.requests),
        subagents=len(session.subagents),
        branches=branches(session),
        path=path,
    )

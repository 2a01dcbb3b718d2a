"""Finds calls that repeat themselves: loops of failures, and files that are read again."""

from collections import Counter

from cca_site.analysis.threads import tools
from cca_site.analysis.threads.trace import Call

REPEATS = 3  # calls that make a pattern; a single retry or second read is normal


def failure_loops(source: str, calls: list[Call]) -> list[list[Call]]:
    """Runs of failures with no success between: of one command or file, else of one tool. No call is in two."""
    failed = [call.event.tool for call in calls if call.failed]
    names = {name for name, count in Counter(failed).items() if count >= REPEATS}
    if not names:
        return []
    calls = [call for call in calls if call.event.tool in names]
    loops = _runs(calls, [(call.event.tool, tools.target(source, call.event)) for call in calls])
    taken = {id(call) for loop in loops for call in loop}
    calls = [call for call in calls if id(call) not in taken]
    return loops + _runs(calls, [(call.event.tool, "") for call in calls])


def repeated_reads(source: str, calls: list[Call]) -> list[list[Call]]:
    """Reads of the same part of the same file. Paging through a file is no repeat."""
    by_file: dict[str, list[Call]] = {}
    for call in calls:
        if call.kind == "read" and call.result is not None and call.result.status is None:
            by_file.setdefault(tools.target(source, call.event), []).append(call)
    by_part: dict[tuple[str, str], list[Call]] = {}
    for path, reads in by_file.items():
        for call in reads if path and len(reads) >= REPEATS else ():
            # Ranges are numbers in every agent; other fields, such as a stated reason, differ freely.
            part = sorted(item for item in (call.event.fields or {}).items() if isinstance(item[1], int | float | list))
            by_part.setdefault((path, repr(part)), []).append(call)
    return [reads for reads in by_part.values() if len(reads) >= REPEATS]


def _runs(calls: list[Call], keys: list[tuple[str | None, str]]) -> list[list[Call]]:
    runs: list[list[Call]] = []
    current: dict[tuple[str | None, str], list[Call]] = {}
    for call, key in zip(calls, keys, strict=True):
        if not call.failed:
            current.pop(key, None)
        elif key in current:
            current[key].append(call)
        else:
            current[key] = [call]
            runs.append(current[key])
    # Calls that fail side by side in one request are one attempt.
    return [run for run in runs if len(run) >= REPEATS and len({call.request for call in run}) >= REPEATS]

"""Spreads a large job over the cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from cca_site.support.errors import CcaError

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # is told how much of a job is done, and how much there is in all

_MOST_PROCESSES = 16
_LEAST_BYTES = {"fork": 4 << 20, "spawn": 48 << 20}  # of a job that is worth starting processes for, by start method
_LARGEST_BATCH = 16  # items
_FEWEST_BATCHES = 16  # for each worker, so that all end at about the same time
_ITEMS_PER_STEP = 4  # batches grow by one item each time that every worker has had this many
_job: Callable[[Any], Any] | None = None  # in a worker, what it runs


def cores() -> int:
    """How many processes to use; CCA_JOBS overrides it."""
    chosen = os.environ.get("CCA_JOBS", "")
    if chosen.isdecimal():
        return max(int(chosen), 1)
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(available or 1, _MOST_PROCESSES)


def each(
    job: Callable[[T], R], items: Sequence[T], size: int, *, only_forked: bool = False, cleanup: ExitStack | None = None
) -> Iterator[R]:
    """`job(item)` for each item, in order. The work starts at once, so the caller can do other things meanwhile.

    `size` is the number of bytes to get through, and decides whether processes are worth their start. `job` is sent
    to each process once, so it may be a large object with `__call__`; it, the items and the results must pickle.
    With `only_forked` the job need not pickle, and runs in this process where workers cannot inherit it.
    A caller that may never ask for the results gives a `cleanup`, which ends the workers when it is closed.
    """
    # Forking is ten times quicker, but is safe only on Linux and with no other thread.
    forced = os.environ.get("CCA_START_METHOD")  # for tests: processes are used however small the job
    method = forced or ("fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn")
    workers = min(cores(), len(items)) if _job is None else 1  # a worker starts none of its own
    is_worth_it = workers > 1 and (forced or size >= _LEAST_BYTES[method])
    if not is_worth_it or (only_forked and method != "fork"):
        return map(job, items)

    from concurrent.futures import ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context(method), _start, (job,))
    if cleanup is not None:
        cleanup.callback(pool.shutdown, cancel_futures=True)
    results = pool.map(_run, _batches(items, workers))

    def collect() -> Iterator[R]:
        try:
            for batch in results:
                yield from batch
        except BrokenProcessPool as error:
            raise CcaError("a worker process was killed, perhaps for lack of memory; try CCA_JOBS=1") from error
        finally:
            pool.shutdown(cancel_futures=True)

    return collect()


def _batches(items: Sequence[T], workers: int) -> Iterator[Sequence[T]]:
    """Cut items into batches, which save messages between processes.

    They start small, since callers put the longest items first, and those must be shared out.
    """
    start, most = 0, max(1, min(_LARGEST_BATCH, len(items) // (workers * _FEWEST_BATCHES)))
    while start < len(items):
        end = start + min(1 + start // (workers * _ITEMS_PER_STEP), most)
        yield items[start:end]
        start = end


def _start(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent alone answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    parent = parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _run(batch: Sequence[Any]) -> list[Any]:
    assert _job
    return [_job(item) for item in batch]

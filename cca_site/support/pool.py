"""Spreads a large job over the cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from cca_site.support.errors import CcaError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

_MOST_PROCESSES = 16
_LEAST_BYTES = {"fork": 4 << 20, "spawn": 48 << 20}  # of a job that is worth starting processes for, by start method
_LARGEST_BATCH = 16  # items
_FORCED = "CCA_START_METHOD"  # a variable for tests: processes are then used however small the job
_KILLED = "a worker process was killed, perhaps for lack of memory; try CCA_JOBS=1"
_job: Callable[[Any], Any]  # in a worker, what it runs


def cores() -> int:
    """How many processes to use; CCA_JOBS overrides it."""
    chosen = os.environ.get("CCA_JOBS", "")
    if chosen.isdecimal():
        return max(int(chosen), 1)
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(available or 1, _MOST_PROCESSES)


def each(
    job: Callable[[T], R], items: Sequence[T], size: int, *, aside: bool = False, only_forked: bool = False
) -> Iterator[R]:
    """`job(item)` for each item, in order. The work starts at once, so the caller can do other things meanwhile.

    `size` is the number of bytes to get through, and decides whether processes are worth their start. `job` is sent
    to each process once, so it may be a large object with `__call__`; it, the items and the results must pickle.
    `aside` is for a few long items whose results are needed last: even one gets a process, and other jobs can still
    be forked while they run. With `only_forked` the job need not pickle, and runs in this process where workers
    cannot inherit it.
    """
    method, workers = _start_method(), min(cores(), len(items))
    tasks = len(items) + 1 if aside else len(items)
    is_worth_it = min(cores(), tasks) > 1 and (os.environ.get(_FORCED) or size >= _LEAST_BYTES[method])
    if not is_worth_it or (only_forked and method != "fork"):
        return map(job, items)
    return _dealt_out(job, items, workers) if aside else _queued(job, items, workers)


def in_background(job: Callable[[], object]) -> None:
    """Have a spare core run a job that only fills a cache. Nobody waits for it, and it ends with this process.

    It is not run where there is one core, or where a process is slow to start.
    """
    if cores() > 1 and _start_method() == "fork":
        _start_process(job)


def _start_method() -> str:
    """Forking is ten times quicker, but is safe only on Linux and with no other thread."""
    return os.environ.get(_FORCED) or ("fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn")


def _queued(job: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[R]:
    """Hand the items to whichever worker is free. That takes a thread, so nothing can be forked until it ends."""
    from concurrent.futures import ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context(_start_method()), _take_job, (job,))
    results = pool.map(_run_batch, _batches(items, workers))

    def collect() -> Iterator[R]:
        try:
            for batch in results:
                yield from batch
        except BrokenProcessPool as error:
            raise CcaError(_KILLED) from error
        finally:
            pool.shutdown(cancel_futures=True)

    return collect()


def _batches(items: Sequence[T], workers: int) -> Iterator[Sequence[T]]:
    """Cut items into batches, which save messages between processes.

    They start small, since callers put the longest items first, and those must be shared out.
    """
    start, most = 0, max(1, min(_LARGEST_BATCH, len(items) // (workers * 16)))
    while start < len(items):
        end = start + min(1 + start // (workers * 4), most)
        yield items[start:end]
        start = end


def _dealt_out(job: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[R]:
    """Give each worker its share of the items at the start, which takes no thread. It answers once, at its end."""
    from multiprocessing import Pipe

    receivers = []
    for number in range(workers):
        receiver, sender = Pipe(duplex=False)
        with sender:  # only the worker keeps it open, so its death ends the wait
            _start_process(_run_share, job, items[number::workers], sender)
        receivers.append(receiver)

    def collect() -> Iterator[R]:
        shares = list(map(_receive, receivers))
        for number in range(len(items)):
            yield shares[number % workers][number // workers]

    return collect()


def _receive(receiver: "Connection") -> Any:
    with receiver:
        try:
            answer = receiver.recv()
        except (EOFError, OSError) as error:
            raise CcaError(_KILLED) from error
    if isinstance(answer, Exception):
        raise answer
    return answer


def _start_process(function: Callable[..., object], *arguments: object) -> None:
    from multiprocessing import get_context

    context: Any = get_context(_start_method())
    context.Process(target=_run_alone, args=(function, *arguments), daemon=True).start()


# What follows runs in a worker.


def _take_job(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    _follow_parent()


def _run_batch(batch: Sequence[Any]) -> list[Any]:
    return [_job(item) for item in batch]


def _run_alone(function: Callable[..., object], *arguments: object) -> None:
    _follow_parent()
    function(*arguments)


def _run_share(job: Callable[[Any], Any], items: Sequence[Any], sender: "Connection") -> None:
    answer: list[Any] | Exception
    try:
        answer = [job(item) for item in items]
    except Exception as error:  # the parent raises it
        answer = error
    with suppress(BrokenPipeError):  # the parent has failed, and no longer waits
        sender.send(answer)


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent alone answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a server's own handler would print a traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    parent = parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)

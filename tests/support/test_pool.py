import os
import signal

import pytest

from cca_site.support import pool
from cca_site.support.errors import CcaError


@pytest.mark.parametrize("count", [2, 33, 1000])
def test_results_come_in_order_whatever_the_batches(monkeypatch, count):
    monkeypatch.setenv("CCA_JOBS", "2")
    monkeypatch.setenv("CCA_START_METHOD", "spawn")
    assert list(pool.each(str, range(count), 0)) == [str(number) for number in range(count)]


def test_a_workers_death_is_explained(monkeypatch):
    monkeypatch.setenv("CCA_JOBS", "2")
    monkeypatch.setenv("CCA_START_METHOD", "spawn")
    with pytest.raises(CcaError, match="was killed"):
        list(pool.each(signal.raise_signal, [signal.SIGKILL] * 2, 0))


def is_done_in_this_process(count):
    return set(pool.each(process_id, range(count), 0)) == {os.getpid()}


def process_id(_):
    return os.getpid()


def test_a_worker_starts_no_workers(monkeypatch):
    monkeypatch.setenv("CCA_JOBS", "2")
    monkeypatch.setenv("CCA_START_METHOD", "spawn")
    assert list(pool.each(is_done_in_this_process, [2, 2], 0)) == [True, True]


def test_the_longest_items_do_not_go_to_one_worker():
    batches = list(pool._batches(range(1000), 4))
    assert [list(batch) for batch in batches[:4]] == [[0], [1], [2], [3]]
    assert len(batches) < 150

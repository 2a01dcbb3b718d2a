import os
import threading

import pytest

from cca_site.support import pool
from cca_site.support.errors import CcaError


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setenv("CCA_JOBS", "2")
    monkeypatch.setenv("CCA_START_METHOD", "spawn")


@pytest.mark.parametrize("count", [2, 33, 1000])
def test_results_come_in_order_whatever_the_batches(count):
    assert list(pool.each(str, range(count), 0)) == [str(number) for number in range(count)]


def test_the_longest_items_do_not_go_to_one_worker():
    batches = list(pool._batches(range(1000), 4))
    assert [list(batch) for batch in batches[:4]] == [[0], [1], [2], [3]]
    assert len(batches) < 150


@pytest.mark.parametrize("count", [1, 5])
def test_work_aside_starts_no_thread_that_would_prevent_a_fork(count):
    before = set(threading.enumerate())
    results = pool.each(str, range(count), 0, aside=True)
    assert set(threading.enumerate()) <= before
    assert list(results) == [str(number) for number in range(count)]


@pytest.mark.parametrize("aside", [False, True])
def test_a_workers_error_is_raised_and_its_death_is_explained(aside):
    with pytest.raises(ValueError, match="two"):
        list(pool.each(int, ["1", "two"], 0, aside=aside))
    with pytest.raises(CcaError, match="was killed"):
        list(pool.each(os._exit, [1, 1], 0, aside=aside))

"""Tests with known behaviour. Each whose name has `fails` must fail, and the others must pass."""

import gc
import itertools
import mmap
import os
import signal
import threading
import tracemalloc
import unittest

import pytest

BUDGETS = ("alloc.bytes < 1MB", "pause.max < 10ms")
SIZE = int(os.environ.get("SIZE", 100_000))


def churn(times):
    for _ in range(times):
        bytes(100_000)


@pytest.fixture
def large_heap():
    return [[number] for number in range(600_000)]


@pytest.fixture
def small_heap():
    gc.collect()


@pytest.mark.gcm_budget(*BUDGETS)
def test_healthy(small_heap):
    churn(2)


@pytest.mark.gcm_budget(*BUDGETS)
def test_fails_on_garbage():
    churn(100)


@pytest.mark.gcm_budget(*BUDGETS)
def test_fails_on_a_pause(large_heap):
    gc.collect()


@pytest.mark.gcm_budget("threads.running < 1s")
def test_fails_on_the_unknown():
    pass


@pytest.mark.gcm_budget(*BUDGETS)
def test_fails_by_itself():
    assert "own" == "reason"


@pytest.mark.gcm_budget("collected < 1", metrics=[os.path.join(os.path.dirname(__file__), "collected.lua")])
def test_fails_on_an_own_metric():
    gc.collect()


@pytest.mark.gcm_budget("counters.page-faults > 9000", "counters.page-faults < 11000")
def test_counts_a_fault_for_each_page():
    with mmap.mmap(-1, 10_000 * mmap.PAGESIZE) as pages:
        for offset in range(0, len(pages), mmap.PAGESIZE):
            pages[offset] = 1


def test_block_is_exact(gcm_budget):
    with gcm_budget("alloc.bytes == 0"):
        pass
    with gcm_budget("alloc.bytes/op > 100000", "alloc.bytes/op < 100100", ops=10):
        churn(10)


def test_a_growing_list_counts_once(gcm_budget):
    with gcm_budget("alloc.bytes > 800kB", "alloc.bytes < 1MB"):
        grown = []
        for item in itertools.repeat(None, 100_000):
            grown.append(item)


def test_fails_in_a_block(gcm_budget):
    with gcm_budget("alloc.bytes < 1MB"):
        churn(100)


@pytest.mark.gcm_budget("alloc.bytes > 10MB")
def test_counts_threads_and_nested_blocks(gcm_budget):
    with gcm_budget("alloc.bytes > 5MB", "alloc.bytes < 6MB"):
        churn(55)
    worker = threading.Thread(target=churn, args=(55,))
    worker.start()
    worker.join()


def test_counts_again_after_tracemalloc(gcm_budget):
    tracemalloc.start()
    with gcm_budget("alloc.bytes > 1MB"):
        churn(20)
    tracemalloc.stop()
    with gcm_budget("alloc.bytes > 1MB"):
        churn(20)


@pytest.mark.gcm_budget("gc.count > 0")
def test_a_signal_handler_still_raises():
    def ring(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGALRM, ring)
    gc.collect(0)
    for _ in range(10):
        with pytest.raises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 0.005)
            while True:
                gc.collect(0)
    signal.signal(signal.SIGALRM, before)


@pytest.mark.gcm_budget("alloc.bytes < 10MB", "duration.count == 3", warmup=1, repeat=3)
def test_repeats():
    bytes(SIZE)


@pytest.mark.gcm_budget("alloc.bytes < 10MB")
def test_sized():
    bytes(SIZE)


@pytest.mark.gcm_budget("alloc.bytes < 1MB")
class TestOldStyle(unittest.TestCase):
    def test_fails_on_garbage_too(self):
        churn(100)

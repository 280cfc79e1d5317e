"""pytest through ctypes: a test that fails when a function starts to copy its input."""

import contextlib
import ctypes

import pytest

lib = ctypes.CDLL("libgcm.so.0")
lib.gcm_new.restype = ctypes.c_void_p
lib.gcm_error.restype = ctypes.c_char_p


class Engine:
    def __init__(self, *metrics):
        self.handle = ctypes.c_void_p(lib.gcm_new(None))
        for metric in metrics:
            self._require(lib.gcm_load(self.handle, metric.encode()))

    def _require(self, status):
        assert status == 0, lib.gcm_error(self.handle).decode()

    @contextlib.contextmanager
    def region(self, ops=1):
        self._require(lib.gcm_begin(self.handle))
        try:
            yield
        finally:
            self._require(lib.gcm_end(self.handle, ctypes.c_int64(ops)))

    def check(self, budget):
        result = ctypes.c_void_p()
        self._require(lib.gcm_finish(self.handle, ctypes.byref(result)))
        self._require(lib.gcm_check(result, budget.encode()))

    def close(self):
        lib.gcm_free(self.handle)


@pytest.fixture
def gcm():
    with contextlib.closing(Engine("duration", "counters")) as engine:
        yield engine


MESSAGE = b"x" * (64 << 20)
BUDGET = "counters.page-faults.per_op < 10"


def test_a_view_touches_no_new_memory(gcm):
    for _ in range(5):
        with gcm.region():
            memoryview(MESSAGE)[4:]
    gcm.check(BUDGET)


def test_a_copy_breaks_the_budget(gcm):
    with gcm.region():
        MESSAGE[4:]
    with pytest.raises(AssertionError, match="page-faults"):
        gcm.check(BUDGET)

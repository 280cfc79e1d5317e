"""One measured stretch of a test: its time, its bytes and its collections."""

import gc
import os
import threading
import time
from types import TracebackType

from . import _probe
from .child import Child

_open_regions: list["Region"] = []


class Region:
    def __init__(self, child: Child, wanted: list[str], ops: int) -> None:
        self._child = child
        self._counts_bytes = "gc.alloc" in wanted
        self._ops = ops
        self._thread = threading.get_ident()
        self.was_shared = False

    def __enter__(self) -> None:
        for other in _open_regions:
            if other._thread != self._thread:
                other.was_shared = self.was_shared = True
        if not _open_regions:
            _probe.sites.clear()
            _probe.collections.clear()
            gc.callbacks.append(_probe.on_collection)
        _open_regions.append(self)
        self._sites_before = _probe.sites.copy()
        self._child.ask("begin")
        self._start = time.monotonic_ns()
        if self._counts_bytes:
            _probe.count_bytes(True)
        self._bytes_before = _probe.bytes_so_far()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        bytes_after = _probe.bytes_so_far()
        stop = time.monotonic_ns()
        _open_regions.remove(self)
        if not _open_regions:
            _probe.count_bytes(False)
            gc.callbacks.remove(_probe.on_collection)
        if error:
            return
        allocated = None
        if self._counts_bytes and self._bytes_before is not None and bytes_after is not None:
            allocated = bytes_after - self._bytes_before
            self._report_sites()
        self._report_collections(stop)
        span = {"start": self._start, "duration": stop - self._start}
        self._child.ask("end", {**span, "ops": self._ops, "allocated": allocated}.items())

    def _report_sites(self) -> None:
        for (code, line), total in _probe.sites.copy().items():
            size = total - self._sites_before.get((code, line), 0)
            if size > 0:
                path = code.co_filename.removeprefix(os.getcwd() + os.sep)
                site = f"{code.co_name} ({path}:{line})"
                self._child.send("event", {"event": "gc.alloc", "bytes": size, "site": site}.items())

    def _report_collections(self, stop: int) -> None:
        for number, (start, duration, cpu_time, generation, thread) in enumerate(_probe.collections.copy()):
            if not self._start <= start < stop:
                continue
            name = f"generation {generation}"
            both = {"start": start, "duration": duration, "name": name, "tid": thread, "runtime": "cpython"}
            pause = {"event": "gc.pause", "collection": number, "thread_time": cpu_time}
            collection = {"event": "gc.collection", "number": number, "generation": generation}
            blocking = {"type": "blocking", "pause": duration, "longest_pause": duration}
            self._child.send("event", {**pause, **both}.items())
            self._child.send("event", {**collection, **both, **blocking}.items())

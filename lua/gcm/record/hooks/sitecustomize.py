# Loaded by `gcm record`: logs each run of the cycle collector, then makes way for the real module.
#
# The callbacks are made only of functions that are written in C. Bytecode would run the program's
# signal handlers inside the collector, which drops their exceptions, and both bytecode and write()
# hand the GIL to other threads, which then cannot collect. So records go to a ring in a mapped file.
# Its first slot has the version and whether the build is free-threaded.
#
# Python 2 must be able to parse this file, so the types are in comments.
import gc
import os
import sys
import time

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, Iterator, List

# Number, thread, start, stop, generation, collected, uncollectable, and the number again.
RECORD = "=IIqqIIII"
SIZE = 40
SLOTS = 16384


def import_unseen(name):
    # type: (str) -> Any
    """Leaves the name free for a module of the program's own."""
    known = sys.modules.get(name)
    module = __import__(name)
    if known is None:
        del sys.modules[name]
    return module


def open_ring(directory, mmap):
    # type: (str, Any) -> Any
    path = "%s/python-%d-%d.ring" % (directory, os.getpid(), time.monotonic_ns())
    file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_CLOEXEC, 0o600)
    try:
        # Without this, a full disk would end the program with SIGBUS.
        os.posix_fallocate(file, 0, SIZE + SLOTS * SIZE)
        ring = mmap.mmap(file, 0)
    finally:
        os.close(file)
    ring[:4] = bytes(sys.version_info[:3] + ("t" in sys.abiflags,))
    return ring


def make_callbacks(ring):
    # type: (Any) -> List[Callable[..., Any]]
    # The public modules of these import many others, which would change what the program finds loaded.
    from _functools import partial  # type: ignore[import]
    from _operator import itemgetter
    from _struct import Struct  # type: ignore[import]
    from _thread import get_native_id
    from itertools import chain, repeat

    noted = {}  # type: Dict[str, Any]

    def again_and_again(values):
        # type: (range) -> Iterator[int]
        return chain.from_iterable(repeat(values))

    def from_info(key):
        # type: (str) -> Iterator[int]
        return map(itemgetter(key), map(noted.__getitem__, repeat("stop")))

    def on_read(steps):
        # type: (Iterator[Any]) -> property
        return property(partial(next, steps))

    numbers = range(1, 1 << 32)
    starts = map(noted.__setitem__, repeat("began"), iter(time.monotonic_ns, None))
    stops = map(
        Struct(RECORD).pack_into,
        repeat(ring),
        again_and_again(range(SIZE, SIZE + SLOTS * SIZE, SIZE)),
        again_and_again(numbers),
        iter(get_native_id, None),
        map(noted.get, repeat("began"), repeat(0)),
        iter(time.monotonic_ns, None),
        from_info("generation"),
        from_info("collected"),
        from_info("uncollectable"),
        again_and_again(numbers),
    )
    # The collector calls callback(phase, info). The first notes `info`; the second reads the attribute
    # that the phase names, which takes one step of an iterator.
    phases = type("Phases", (), {"start": on_read(starts), "stop": on_read(stops)})
    return [noted.__setitem__, partial(getattr, phases())]


def install(directory):
    # type: (str) -> None
    installed = []  # type: List[Callable[..., Any]]
    rings = []  # type: List[Any]
    try:
        mmap = import_unseen("mmap")
    except ImportError:
        return

    def start():
        # type: () -> None
        gc.callbacks[:] = [callback for callback in gc.callbacks if callback not in installed]
        try:
            # A ring is never closed: after a fork, its descriptor's number may be in other use.
            rings.append(open_ring(directory, mmap))
            installed[:] = make_callbacks(rings[-1])
        except (OSError, ImportError, ValueError):
            return  # The program matters more than its recording.
        gc.callbacks.extend(installed)

    start()
    os.register_at_fork(after_in_child=start)


def make_way(here):
    # type: (str) -> None
    sys.path[:] = [entry for entry in sys.path if entry != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        sys.modules[__name__] = this
        if getattr(error, "name", __name__) != __name__:
            raise


here = os.path.dirname(__file__)
if sys.version_info >= (3, 8) and sys.implementation.name == "cpython":
    install(here + "/traces")
make_way(here)

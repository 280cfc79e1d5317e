# Loaded by `gcm record`: logs each run of the cycle collector, then makes way for the real module.
import gc
import os
import sys
import time


def install(directory):
    from _thread import get_native_id

    # Bound now: a program may patch these modules, and they are torn down at exit.
    now, getpid, fstat, write, open_file = time.monotonic_ns, os.getpid, os.fstat, os.write, os.open
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    state = type(sys)("state")  # Python 2 must be able to parse this file, and has no `nonlocal`.
    state.log = state.began = None

    def is_open():
        # A daemon closes its descriptors, and their numbers are then used again.
        try:
            return state.log is not None and fstat(state.log).st_ino == state.inode
        except OSError:
            return False

    def append(line):
        try:
            if not is_open():
                state.log = open_file(directory + "/python.log", flags, 0o600)
                state.inode = fstat(state.log).st_ino
            write(state.log, line)
        except OSError:
            pass  # The program matters more than its recording.

    def watch(phase, info):
        if phase == "start":
            state.began = now()
        elif state.began:
            append(b"gc %d %d %d %d %d %d %d\n" % (
                state.began, now(), getpid(), get_native_id(),
                info["generation"], info["collected"], info["uncollectable"]))

    append(b"gcm cpython 1 %d.%d.%d\n" % sys.version_info[:3])
    gc.callbacks.append(watch)


def make_way(here):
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
    install(os.path.dirname(here))
make_way(here)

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
    header = b"gcm cpython 1 %d.%d.%d\n" % sys.version_info[:3]
    state = type(sys)("state")  # Python 2 must be able to parse this file, and has no `nonlocal`.
    state.owner = state.began = None

    def is_ours(pid):
        # A fork needs its own file, and a daemon closes descriptors and reuses their numbers.
        try:
            return pid == state.owner and fstat(state.log).st_ino == state.inode
        except OSError:
            return False

    def append(line):
        pid = getpid()
        try:
            if not is_ours(pid):
                state.log = open_file("%s/python-%d.log" % (directory, pid), flags, 0o600)
                about = fstat(state.log)
                state.owner, state.inode = pid, about.st_ino
                if about.st_size == 0:
                    line = header + line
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

    append(b"")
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

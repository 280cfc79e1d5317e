"""The service of services.lua, which says what it does."""
import gc
import os
import signal
import sys
import threading
import time


def idle_until(done):
    while not done():
        gc.collect()
        marks.write("begin\nend\n")
        time.sleep(0.05)


def make_garbage():
    for _ in range(200_000):
        cycle = []
        cycle.append(cycle)


def terminate(*_):
    print("terminated")
    sys.exit(7)


signal.signal(signal.SIGTERM, terminate)
marks = open(os.environ.get("GCM_MARKS", os.devnull), "w", buffering=1)
print("to standard error", file=sys.stderr, flush=True)
print("started", flush=True)
idle_until(lambda: os.path.exists("work"))
before = gc.get_stats()[0]["collections"]
threads = [threading.Thread(target=make_garbage) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
with open("count", "w") as count:
    print(gc.get_stats()[0]["collections"] - before, file=count)
marks = open(os.environ.get("GCM_MARKS", os.devnull), "w", buffering=1)
print("worked", flush=True)
idle_until(lambda: False)

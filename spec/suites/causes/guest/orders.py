"""The CPython counterpart of "Orders steps N"."""
import gc
import os
import sys

gc.disable()
book = [[[n]] for n in range(150000)]
for left in range(int(sys.argv[1]), -1, -1):
    print("ready", flush=True)
    input()
    if left > 0:
        gc.collect()
os._exit(0)  # A normal exit collects once more.

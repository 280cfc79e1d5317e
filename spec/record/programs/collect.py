"""Holds 40 MB, collects N times, 20 ms apart, and prints its own count of full collections."""
import gc
import os
import sys
import time

held = b"x" * 40_000_000
print("started", flush=True)
for _ in range(int(sys.argv[1])):
    gc.collect()
    time.sleep(0.02)
print("collections", gc.get_stats()[2]["collections"], flush=True)
os._exit(0)  # A normal exit collects again.

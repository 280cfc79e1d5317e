"""flood.py faults|mappings COUNT: makes the kernel write many records on one CPU."""
import mmap
import os
import sys
import time

LONGEST_PATH = 4080


def fault(count):
    page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE)
    for _ in range(count):
        page[0] = 1
        page.madvise(mmap.MADV_DONTNEED)


def map_long_path(count):
    while LONGEST_PATH - len(os.getcwd()) > 250:
        os.mkdir("d" * 200)
        os.chdir("d" * 200)
    with open("f" * (LONGEST_PATH - len(os.getcwd()) - 1), "w+b", buffering=0) as file:
        file.write(b"x")
        for done in range(count):
            mmap.mmap(file.fileno(), 1, prot=mmap.PROT_READ | mmap.PROT_EXEC).close()
            if done % 100 == 0:
                time.sleep(0.02)


os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
{"faults": fault, "mappings": map_long_path}[sys.argv[1]](int(sys.argv[2]))

"""Makes a small fixture of a recording of check.py, without anything of the machine that it was made on.

Usage: keep.py GCM RECORDING TARGET [SECONDS]. It keeps the longest stall and SECONDS on either side, or
twice SECONDS from the end of a recording without one.
"""

import gzip
import json
import os
import re
import shutil
import struct
import subprocess
import sys

MMAP, COMM, SAMPLE, MMAP2, SWITCH, ATTR, TRACING_DATA = 1, 3, 9, 10, 14, 64, 66
HAS_CALLCHAIN, HAS_RAW = 1 << 5, 1 << 10
# A sample of `gcm record` begins with its header, id, ip, pid, tid, time and CPU.
SAMPLE_HEAD = struct.Struct("<8xQQiiQ8x")
NAMED_THREAD = re.compile(rb"char \w*comm\[16\];\toffset:(\d+);")


def records(data):
    place = 16
    while place < len(data):
        kind, size = struct.unpack_from("<I2xH", data, place)
        if kind == TRACING_DATA:
            size += struct.unpack_from("<I", data, place + 8)[0]
        yield kind, bytearray(data[place:place + size])
        place += size


def hide_strangers(raw, offsets, own):
    """In the scheduler's tracepoints, each name is followed by its thread's id."""
    for offset in offsets:
        tid = struct.unpack_from("<i", raw, offset + 16)[0]
        if tid and tid not in own:
            raw[offset:offset + 16] = b"other".ljust(16, b"\0")


def cut(data, first, last):
    own = {SAMPLE_HEAD.unpack_from(record)[3] for kind, record in records(data) if kind == SAMPLE}
    kept, layouts, names = [data[:16]], {}, {}
    for kind, record in records(data):
        if kind == ATTR:
            layouts[len(layouts) + 1] = struct.unpack_from("<Q", record, 32)[0]
        elif kind == TRACING_DATA:
            for number, text in re.findall(rb"\nID: (\d+)\n(.*?)\nprint fmt", record, re.DOTALL):
                names[int(number)] = [int(offset) for offset in NAMED_THREAD.findall(text)]
        elif kind == SAMPLE:
            event, _, _, _, time = SAMPLE_HEAD.unpack_from(record)
            if not first <= time <= last:
                continue
            head, rest = record[:SAMPLE_HEAD.size], record[SAMPLE_HEAD.size:]
            stack = b""
            if layouts[event] & HAS_CALLCHAIN:
                rest, stack = rest[8 + 8 * struct.unpack_from("<Q", rest)[0]:], bytes(8)
            if layouts[event] & HAS_RAW:
                offsets = names[struct.unpack_from("<H", rest, 4)[0]]
                hide_strangers(rest, [4 + offset for offset in offsets], own)
            record = head + stack + rest
            struct.pack_into("<H", record, 6, len(record))
        elif kind in (MMAP, MMAP2):
            continue
        elif kind < ATTR:
            time = struct.unpack_from("<Q", record, len(record) - 24)[0]
            if time > last or (time < first and kind != COMM and time):
                continue
            if time < first:
                struct.pack_into("<Q", record, len(record) - 24, 0)
        kept.append(record)
    return b"".join(kept)


def lines_within(text, pattern, first, last):
    def is_kept(line):
        time = re.match(pattern, line)
        return not time or first <= int(time[1]) <= last

    return b"".join(filter(is_kept, text.splitlines(keepends=True)))


def window(gcm, source, margin):
    def run(*arguments):
        command = [gcm, *arguments, "--format", "json", source]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["results"][0]

    result = run("run", "stalls")
    start = int(run("eval", 'm:finish(function() m:note(tostring((m:instant("0s")))) end)')["notes"][-1])
    stall = next(iter(result["tables"]["stalls"]), {"start": result["wall"] - 2 * margin, "duration": 0})
    return start + stall["start"] - margin, start + stall["start"] + stall["duration"] + margin


def main(gcm, source, target, seconds="0.04"):
    first, last = window(gcm, source, int(float(seconds) * 1e9))
    shutil.rmtree(target, ignore_errors=True)
    os.makedirs(target)
    for name in os.listdir(source):
        if name.endswith(".jfr") or name.startswith("."):
            continue
        with open(f"{source}/{name}", "rb") as file:
            content = file.read()
        if name == "data":
            content = cut(content, first, last)
        elif name == "links":
            content = re.sub(rb"(?m)^.*\.jfr .*\n", b"", content).replace(b".log ", b".log.gz ")
        elif name.endswith(".log"):
            content = lines_within(content, rb"\[\d+ms\]\[(\d+)ns\]", first, last)
        else:
            content = re.sub(rb"(?m)^\d+ (pressure|lacks|warning) .*\n", b"", content)
            content = re.sub(rb"(?m)^\d+(?= recording begins)", b"%d" % first, content)
            content = re.sub(rb"(?m)^\d+(?= recording ends)", b"%d" % last, content)
            content = lines_within(content, rb"(\d+) (?:memory|cpu) ", first, last)
        if content:
            with open(f"{target}/{name}.gz", "wb") as file:
                file.write(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])

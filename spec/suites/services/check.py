"""Injects known causes into real services, and holds gcm's longest stall to what the clients saw.

Usage, as root on a quiet machine: check.py GCM DIRECTORY [SERVICE...]. The recordings stay in DIRECTORY.
A SERVICE may name some of its cases, as in tomcat:monitor,fsync. GCM_RECORD_FLAGS=-g adds stacks.
"""

import contextlib
import dataclasses
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import clients
import servers

TOLERANCE = 0.2
THRESHOLD = 0.05


def stop(server):
    for _ in range(3):
        os.kill(server.pid, signal.SIGSTOP)
        time.sleep(0.5)
        os.kill(server.pid, signal.SIGCONT)
        time.sleep(0.3)
    return server.pid


def asking(request, times=1, then=0.0):
    def inject(server):
        client = server.connect()
        for _ in range(times):
            client.ask(request)
            time.sleep(then)
        return getattr(client, "pid", None)

    return inject


def inspect_heap(server):
    for command in (["Thread.print"], ["GC.class_histogram", "-all"]):
        subprocess.run(["jcmd", str(server.pid), *command], check=True, stdout=subprocess.DEVNULL)


def wait(_):
    time.sleep(2)


@dataclasses.dataclass
class Case:
    """`inject` may return the id of the thread that is to blame. Without a cause, no stall may be found."""

    name: str
    inject: object
    cause: str = ""
    culprit: str = ""
    connections: int = 4
    pause: float = 0.005


SLOW_SCRIPT = (
    "EVAL \"local function now() local t = redis.call('TIME') return t[1] + t[2] / 1e6 end "
    'local began = now() while now() < began + 1.4 do end return 1" 0'
)
TABLE_LOCK = "BEGIN; LOCK TABLE stock; SELECT pg_sleep(1); COMMIT"
HEALTHY = [Case("idle", wait, connections=2, pause=0.7), Case("busy", wait, pause=0)]
JVM_THREADS = "[VG][MC] Thread"

SERVICES = {
    "tomcat": (
        lambda: servers.tomcat("-XX:+UseG1GC", "-Xms1g", "-Xmx1g", "-Dobjects=20000000"),
        [
            Case("SIGSTOP", stop, "stopped", "java"),
            Case("monitor", asking("/hold", 4, 0.7), "sleeping", "rebalancer"),
            Case("fsync", asking("/journal", 2, 0.8), "io", "rebalancer"),
            Case("fsync-unlocked", asking("/journal-unlocked", 1, 0.2)),
            Case("jcmd", inspect_heap, "safepoint", JVM_THREADS),
            *HEALTHY,
        ],
    ),
    "zgc": (
        lambda: servers.tomcat("-XX:+UseZGC", "-Xmx320m", "-Dobjects=10000000", "-Dgarbage=100000"),
        [Case("small-heap", asking("/allocate", 1, 2), "gc", "[XZ][WD]", pause=0.01)],
    ),
    "etcd": (servers.etcd, [Case("SIGSTOP", stop, "stopped", "etcd"), *HEALTHY]),
    "node": (servers.node, [Case("blocked-loop", asking("/block", 1, 1.5), "running", "node"), *HEALTHY]),
    "postgresql": (
        servers.postgresql,
        [Case("table-lock", asking(TABLE_LOCK), "sleeping", "postgres"), *HEALTHY],
    ),
    "redis": (servers.redis, [Case("slow-script", asking(SLOW_SCRIPT), "running", "redis-server"), *HEALTHY]),
}


@contextlib.contextmanager
def recording(gcm, path, pid, settling):
    shutil.rmtree(path, ignore_errors=True)
    command = [gcm, "record", "--own", "--force", "--for", "stalls", "-o", path, "-p", str(pid)]
    command += os.environ.get("GCM_RECORD_FLAGS", "").split()
    recorder = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        while recorder.poll() is None and not os.path.exists(f"{path}/data"):
            time.sleep(0.05)
        # Turning a JVM's traces on keeps it busy for a while.
        time.sleep(settling)
        yield
    finally:
        recorder.send_signal(signal.SIGINT)
        recorder.wait()


def stalls_in(gcm, path):
    command = [gcm, "run", "stalls", "--format", "json", path]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return json.loads(output)["results"][0]["tables"]["stalls"]


def is_right(case, stall, slowest, blamed):
    if not case.cause:
        return not stall
    return (
        stall.get("cause") == case.cause
        and re.match(case.culprit, stall.get("culprit") or "") is not None
        and blamed in (None, stall["culprit_tid"])
        and abs(stall["duration"] / 1e9 - slowest) <= TOLERANCE * slowest
    )


def report(title, slowest, stall, right):
    found = "no stall | |"
    if stall:
        found = f"{stall['duration'] / 1e6:.0f} ms | `{stall['cause']}` | {stall['summary']}"
    print(f"| {title} | {slowest} | {found} |{'' if right else ' WRONG'}", flush=True)
    return right


def check(gcm, path, server, case):
    with clients.Load(server.connect, case.connections, case.pause) as load:
        with recording(gcm, path, server.pid, server.settling):
            load.slowest = 0.0
            blamed = case.inject(server)
            time.sleep(0.3)
            slowest = load.slowest
    stall = next(iter(stalls_in(gcm, path)), {})
    right = is_right(case, stall, slowest, blamed)
    with open(f"{path}.json", "w") as file:
        expected = {"cause": case.cause, "culprit": case.culprit, "culprit_tid": blamed}
        json.dump({"oracle": "the injected cause and the clients", "slowest": slowest, **expected}, file)
    return report(os.path.basename(path), f"{slowest * 1000:.0f} ms", stall, right)


def check_batch_job(gcm, path):
    job = "seq 3000000 | sort -r | gzip | wc -c"
    command = [gcm, "record", "--own", "--force", "--for", "stalls", "-o", path, "--", "sh", "-c", job]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    stall = next(iter(stalls_in(gcm, path)), {})
    return report("batch", "", stall, not stall)


def main(gcm, directory, *names):
    os.makedirs(directory, exist_ok=True)
    print("| Case | Slowest request | Longest stall | Cause | gcm says |\n|---|--:|--:|---|---|")
    verdicts = []
    for name in names or [*SERVICES, "batch"]:
        name, _, only = name.partition(":")
        if name == "batch":
            verdicts.append(check_batch_job(gcm, f"{directory}/batch"))
            continue
        start, cases = SERVICES[name]
        with start() as server:
            with clients.Load(server.connect, 4, 0 if len(cases) > 1 else 0.01):
                time.sleep(1 + 2 * server.settling)
            for case in cases:
                if not only or case.name in only.split(","):
                    verdicts.append(check(gcm, f"{directory}/{name}-{case.name}", server, case))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

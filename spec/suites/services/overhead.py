"""What recording costs a Redis and a Tomcat that are loaded to their limit, beside `perf record`.

Usage, as root: overhead.py GCM [ROUNDS [redis|tomcat|working]]. In each round the recorders take turns.
"""

import contextlib
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time

import servers

SCHEDULER = "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new"
REQUESTS = "sock:sock_recv_length,sock:sock_send_length,net:netif_rx,syscalls:sys_*_epoll_wait"
# perf cannot take a sample of a tracepoint, so it goes without tcp_rcv_space_adjust.
OTHERS = "page-faults/period=64/"


def output_of(command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def load_redis(port):
    command = ["redis-benchmark", "-h", "127.0.0.1", "-p", str(port), "-t", "get", "-n", "100000", "--csv"]
    return float(re.search(r'"GET","([\d.]+)"', output_of(command))[1])


def load_tomcat(port, seconds=2):
    command = ["wrk", "-t1", "-c32", f"-d{seconds}s", f"http://127.0.0.1:{port}/"]
    return float(re.search(r"Requests/sec:\s+([\d.]+)", output_of(command))[1])


def recorders(gcm, path, pid):
    record = [gcm, "record", "--own", "--force", "-o", path, "-p", str(pid)]
    perf = ["perf", "record", "-q", "-B", "-N", "-m", "4M", "--switch-events", "-o", f"{path}.perf"]
    return {
        "alone": None,
        "gcm record --for pause": [*record, "--for", "pause"],
        "gcm record": record,
        "gcm record --for stalls": [*record, "--for", "stalls"],
        "perf record, the same events": [*perf, "-e", f"{SCHEDULER},{REQUESTS},{OTHERS}", "-p", str(pid)],
    }


@contextlib.contextmanager
def attached(command, settling):
    recorder = command and subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        time.sleep(settling if recorder else 0.2)
        yield
        if recorder and recorder.poll() is not None:
            raise ChildProcessError(f"{' '.join(command)} ended early")
    finally:
        if recorder:
            recorder.send_signal(signal.SIGINT)
            recorder.wait()


def compare(name, recorder_commands, server, load, rounds):
    commands = list(recorder_commands.items())
    rates = {title: [] for title, _ in commands}
    for turn in range(rounds):
        for title, command in commands[turn % len(commands):] + commands[:turn % len(commands)]:
            with attached(command, server.settling / 2 + 0.1):
                rates[title].append(load(server.port))
    alone = rates.pop("alone")
    print(f"{name} answers {statistics.median(alone):.0f} requests a second; medians of {rounds} rounds")
    for title, recorded in rates.items():
        costs = sorted(100 * (1 - rate / base) for rate, base in zip(recorded, alone))
        print(f"  {title:30} {statistics.median(costs):+5.1f} % fewer  ({costs[0]:+.1f} to {costs[-1]:+.1f})")


def measure(gcm, scratch, rounds="9", only=None):
    if only in (None, "redis"):
        with servers.redis() as server:
            compare("Redis", recorders(gcm, scratch, server.pid), server, load_redis, int(rounds))
    for name, title, work in ("tomcat", "an empty servlet", 0), ("working", "0.5 ms of work", 500000):
        if only in (None, name):
            with servers.tomcat("-XX:+UseG1GC", "-Xms1g", "-Xmx1g", f"-Dwork={work}") as server:
                # The first flight recording makes a JVM compile much of its code anew.
                commands = recorders(gcm, scratch, server.pid)
                with attached(commands["gcm record --for stalls"], 0):
                    load_tomcat(server.port, 20)
                compare(f"Tomcat with {title}", commands, server, load_tomcat, int(rounds))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(sys.argv[1], os.path.join(folder, "trace"), *sys.argv[2:])

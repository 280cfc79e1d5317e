"""soak.py GCM FOLDER MINUTES

Runs the flight recorder beside a loaded JVM service, stops the service now and then, and restarts
it once. Each stop must be saved once, nothing else may be, and disk and memory must stay flat.
"""
import http.client
import json
import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

REQUESTS_PER_SECOND = 100
STOP_SECONDS = 1.5
BUDGET = "stall.max < 1s"
IDLE_SECONDS = 30
SAMPLE_SECONDS = 5


class Service:
    def __init__(self, folder):
        subprocess.run(["javac", "-d", folder, Path(__file__).with_name("Service.java")], check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.name = f"-Dsoak={os.getpid()}"
        self.command = ["java", self.name, "-Xmx128m", "-cp", folder, "Service", str(self.port)]
        self.process = subprocess.Popen(self.command)

    def end(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.end()
        time.sleep(3)
        self.process = subprocess.Popen(self.command)

    def stall(self):
        began = time.time()
        self.process.send_signal(signal.SIGSTOP)
        time.sleep(STOP_SECONDS)
        self.process.send_signal(signal.SIGCONT)
        return began, time.time() - began


def load(port, done, slow):
    """Notes in `slow` when each request that took half of the budget began, and how long it took."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    while not done.wait(1 / REQUESTS_PER_SECOND):
        began = time.time()
        try:
            connection.request("GET", "/")
            connection.getresponse().read()
        except (OSError, http.client.HTTPException):
            connection.close()
        if time.time() - began > 0.5:
            slow.append((began, time.time() - began))


def descendants(pid):
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return []
    return [pid] + [each for child in children for each in descendants(int(child))]


def usage(pid, temporary):
    """CPU seconds so far, with those of ended children; resident MB; and MB on disk."""
    seconds = memory = 0
    for each in descendants(pid):
        try:
            fields = Path(f"/proc/{each}/stat").read_text().rsplit(")", 1)[1].split()
        except OSError:
            continue
        seconds += sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        memory += int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    disk = subprocess.run(["du", "-sk", temporary], capture_output=True, text=True).stdout
    return seconds, memory, int(disk.split()[0]) * 1024 / 1e6


def long_stalls(gcm, incident):
    """The cause, the time of day and the length of each stall that breaks the budget."""
    output = subprocess.run([gcm, "run", "stalls", incident, "--format", "json"], capture_output=True).stdout
    result = json.loads(output)
    return [
        (row["cause"], (result["started"] + row["start"]) / 1e9, row["duration"] / 1e9)
        for row in result["results"][0]["tables"]["stalls"]
        if row["duration"] >= 1e9
    ]


def exercise(service, watch, folder, seconds):
    """Returns the stops that it injected, the slow requests, and samples of the watch's usage."""
    stops, slow, samples, done = [], [], [], threading.Event()
    threading.Thread(target=load, args=(service.port, done, slow), daemon=True).start()
    began, count = time.time(), max(2, int(seconds / 150))
    moments = [(index + 0.5) * seconds / count for index in range(count)]
    restart_at = count // 2 * seconds / count
    while (elapsed := time.time() - began) < seconds:
        if moments and elapsed >= moments[0]:
            moments.pop(0)
            stops.append(service.stall())
        if elapsed >= restart_at:
            restart_at = seconds
            service.restart()
        time.sleep(SAMPLE_SECONDS)
        samples.append((time.time() - began, *usage(watch.pid, folder / "tmp")))
    done.set()
    return stops, slow, samples


def judge_incidents(gcm, folder, stops, slow):
    """Prints what was saved, and returns what is wrong. A busy machine may add stalls of its own."""
    faults, saved = [], []
    for incident in sorted((folder / "incidents").iterdir()):
        found = long_stalls(gcm, incident)
        print(f"{incident.name}:", ", ".join(f"{cause} for {length:.3f} s" for cause, _, length in found))
        saved += found
        if not any(abs(start - began) < 1 for _, start, _ in found for began, _ in stops + slow):
            faults.append(f"{incident.name} has no stall that the client saw")
        if not (incident / "report.html").exists():
            faults.append(f"{incident.name} has no report")
    print(f"{len(stops)} stops:", ", ".join(f"{length:.3f} s" for _, length in stops))
    for began, length in stops:
        same = [(cause, seen) for cause, start, seen in saved if abs(start - began) < 1]
        if len(same) != 1 or same[0][0] != "stopped" or abs(same[0][1] - length) > 0.2 * length:
            faults.append(f"the stop at {time.ctime(began)} was saved as {same}")
    return faults


def judge_usage(samples):
    """Prints the figures, and returns what is wrong."""
    faults = []
    sixth = len(samples) // 6
    parts = [samples[index * sixth:(index + 1) * sixth] for index in range(6)]
    for name, column in (("memory", 2), ("disk", 3)):
        medians = [statistics.median(sample[column] for sample in part) for part in parts]
        print(f"{name} in MB, the median of each sixth:", " ".join(f"{each:.1f}" for each in medians))
        if max(medians[3:]) > 1.1 * max(medians[1:3]) + 1:
            faults.append(f"{name} grows")
    share = (samples[-1][1] - samples[0][1]) / (samples[-1][0] - samples[0][0])
    print(f"under load, with the reports: {100 * share:.2f} % of a CPU")
    return faults


def main(gcm, folder, minutes):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "tmp").mkdir(parents=True)
    service = Service(folder)
    command = [gcm, "watch", "stalls", "--own", f"--name={service.name}", "--budget", BUDGET]
    with open(folder / "watch.log", "w") as log:
        watch = subprocess.Popen(
            [*command, "--save", folder / "incidents"],
            stdout=log,
            stderr=log,
            env={**os.environ, "TMPDIR": str(folder / "tmp")},
        )
    try:
        time.sleep(10)
        before = usage(watch.pid, folder / "tmp")[0]
        time.sleep(IDLE_SECONDS)
        idle = (usage(watch.pid, folder / "tmp")[0] - before) / IDLE_SECONDS
        print(f"on the idle service: {100 * idle:.2f} % of a CPU", flush=True)
        stops, slow, samples = exercise(service, watch, folder, minutes * 60)
    finally:
        watch.terminate()
        watch.wait()
        service.end()
    (folder / "samples.json").write_text(json.dumps(samples))
    faults = judge_incidents(gcm, folder, stops, slow) + judge_usage(samples)
    if idle >= 0.02:
        faults.append("it takes 2 % of a CPU or more on the idle service")
    sys.exit("\n".join(faults) or 0)


main(sys.argv[1], Path(sys.argv[2]).resolve(), float(sys.argv[3]))

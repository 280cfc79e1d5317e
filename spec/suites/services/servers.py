"""Debian's builds of real services, each on a free port of 127.0.0.1 and in a directory of its own."""

import contextlib
import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time

import clients

HERE = os.path.dirname(os.path.abspath(__file__))
TOMCAT = "/usr/share/tomcat10/lib/*:/usr/share/tomcat10/bin/tomcat-juli.jar"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, process, port, connect):
        self.pid = process.pid
        self.port = port
        self.connect = connect
        self.settling = 2 if process.args[0] == "java" else 0.5


def wait_until_up(process, attempt):
    deadline = time.monotonic() + 90
    while True:
        try:
            return attempt()
        except OSError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@contextlib.contextmanager
def running(command, folder, port, connect, first=(), user=None):
    with open(os.path.join(folder, "output"), "w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, user=user)
    try:
        wait_until_up(process, lambda: connect().ask(*first))
        yield Server(process, port, connect)
    finally:
        process.send_signal(signal.SIGCONT)
        process.send_signal(signal.SIGINT if user else signal.SIGKILL)
        process.wait()


def directory():
    # /tmp may be in memory, where fsync waits for no disk.
    return tempfile.TemporaryDirectory(dir="/var/tmp")


@contextlib.contextmanager
def tomcat(*flags):
    port = free_port()
    with directory() as folder:
        subprocess.run(["javac", "-cp", TOMCAT, "-d", folder, f"{HERE}/Shop.java"], check=True)
        command = ["java", *flags, "-cp", f"{TOMCAT}:{folder}", "Shop", str(port), folder]
        with running(command, folder, port, lambda: clients.Http(port)) as server:
            yield server


@contextlib.contextmanager
def etcd():
    port = free_port()
    url, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
    command = ["etcd", "--listen-client-urls", url, "--advertise-client-urls", url]
    command += ["--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer]
    command += ["--initial-cluster", f"default={peer}"]

    def connect():
        return clients.Http(port, "/v3/kv/range", '{"key": "c29sZA=="}')

    with directory() as folder, running(command, folder, port, connect) as server:
        yield server


@contextlib.contextmanager
def node():
    port = free_port()
    command = ["node", f"{HERE}/server.js", str(port)]
    with directory() as folder, running(command, folder, port, lambda: clients.Http(port)) as server:
        yield server


@contextlib.contextmanager
def redis():
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with directory() as folder, running(command, folder, port, lambda: clients.Redis(port)) as server:
        yield server


@contextlib.contextmanager
def postgresql():
    port = free_port()
    programs = sorted(glob.glob("/usr/lib/postgresql/*/bin"))[-1]
    with directory() as folder:
        shutil.chown(folder, "postgres")
        initdb = [f"{programs}/initdb", "--no-sync", "--auth=trust", "data"]
        subprocess.run(initdb, cwd=folder, user="postgres", check=True, stdout=subprocess.DEVNULL)
        command = [f"{programs}/postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder]
        first = ["CREATE TABLE stock AS SELECT generate_series(1, 100) AS item"]
        with running(command, folder, port, lambda: clients.Postgres(port), first, "postgres") as server:
            yield server

"""Clients of the services' own protocols, and a load that times every request."""

import http.client
import socket
import struct
import threading
import time


class Http:
    def __init__(self, port, path="/", body=None):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        self.path = path
        self.body = body

    def ask(self, path=None):
        self.connection.request("POST" if self.body else "GET", path or self.path, self.body)
        response = self.connection.getresponse()
        response.read()
        if response.status != 200:
            raise ConnectionError(f"status {response.status}")


class Redis:
    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port), 30).makefile("rwb")

    def ask(self, command="INCR sold"):
        self.stream.write(command.encode() + b"\r\n")
        self.stream.flush()
        reply = self.stream.readline()
        if not reply.startswith(b":"):
            raise ConnectionError(reply)


class Postgres:
    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port), 30).makefile("rwb")
        self.exchange(b"", struct.pack("!I", 3 << 16) + b"user\0postgres\0\0")

    def exchange(self, kind, body):
        self.stream.write(kind + struct.pack("!I", len(body) + 4) + body)
        self.stream.flush()
        while kind != b"Z":
            head = self.stream.read(5)
            if len(head) < 5:
                raise ConnectionError("closed")
            kind, size = struct.unpack("!cI", head)
            body = self.stream.read(size - 4)
            if kind == b"E":
                raise ConnectionError(body)
            if kind == b"K":
                self.pid = struct.unpack("!II", body)[0]

    def ask(self, query="SELECT count(*) FROM stock"):
        self.exchange(b"Q", query.encode() + b"\0")


class Load:
    """Several connections, each of which asks again `pause` seconds after an answer."""

    def __init__(self, connect, connections, pause):
        self.slowest = 0.0
        self.count = 0
        self.failure = None
        self.done = threading.Event()
        self.threads = [
            threading.Thread(target=self.run, args=(connect(), pause)) for _ in range(connections)
        ]

    def run(self, client, pause):
        try:
            while not self.done.wait(pause):
                began = time.monotonic()
                client.ask()
                self.slowest = max(self.slowest, time.monotonic() - began)
                self.count += 1
        except OSError as failure:
            self.failure = failure

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        for thread in self.threads:
            thread.join()
        if self.failure:
            raise self.failure

"""A `gcm serve` process, and its line protocol."""

import re
import subprocess
from collections.abc import Iterable

Fields = Iterable[tuple[str, object]]

_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_UNESCAPES = {"\\": "\\", "t": "\t", "n": "\n", "r": "\r"}


class Failure(Exception):
    """gcm found that the test fails, or could not check it."""


class Child:
    def __init__(self) -> None:
        try:
            self._process = subprocess.Popen(
                ["gcm", "serve"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise Failure(f"cannot run `gcm`: {error.strerror}; install it and put it on PATH") from None

    def send(self, verb: str, fields: Fields = ()) -> None:
        assert self._process.stdin
        words = [f"{name}={value}".translate(_ESCAPES) for name, value in fields if value is not None]
        try:
            self._process.stdin.write("\t".join([verb, *words]) + "\n")
            if verb != "event":
                self._process.stdin.flush()
        except BrokenPipeError:
            pass  # The missing reply tells of it.

    def ask(self, verb: str, fields: Fields = ()) -> str:
        assert self._process.stdout
        self.send(verb, fields)
        outcome, _, escaped = self._process.stdout.readline().rstrip("\n").partition("\t")
        text = re.sub(r"\\(.)", lambda match: _UNESCAPES[match[1]], escaped)
        if outcome != "ok":
            raise Failure(text or "`gcm serve` ended without a reply; is the gcm on PATH too old?")
        return text

    def close(self) -> None:
        # A process that the tests forked may hold the pipe open, so its end would not be noticed.
        self._process.kill()
        self._process.communicate()

"""The parent's handle on one solving process."""

import json
import subprocess
import sys
from multiprocessing import Pipe
from typing import Any


class Solver:
    """Its methods raise `EOFError` or `OSError` once the process is dead."""

    def __init__(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "graphshift_worker.child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
                pass_fds=[theirs.fileno()],
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def start(self, problem: bytes, options: bytes, threads: int) -> None:
        self._pipe.send_bytes(
            json.dumps({"threads": threads, "options": options.decode()}).encode()
        )
        self._pipe.send_bytes(problem)

    def set_threads(self, threads: int) -> None:
        self._pipe.send_bytes(json.dumps({"threads": threads}).encode())

    def receive(self, timeout: float | None = None) -> dict[str, Any] | None:
        if not self._pipe.poll(timeout):
            return None
        message: dict[str, Any] = json.loads(self._pipe.recv_bytes())
        if message["kind"] == "succeeded":
            message["result"] = self._pipe.recv_bytes()
        return message

    def kill(self) -> None:
        """SIGKILL, since no other signal interrupts LAPACK."""
        self._process.kill()
        self._process.wait()

"""The service as real processes on loopback, for the tests, the soak and the HTTP benchmarks."""

import json
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psutil
import redis

GRAPHSHIFT = str(Path(sys.executable).with_name("graphshift"))
STORES = ("sqlite", "redis")
PATIENCE = 120.0  # Seconds; only a fault makes anything wait this long.


def until(check: Callable[[], Any], seconds: float = PATIENCE) -> Any:
    """The first true value of `check`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.02)
    return value


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def clean_environment(**more: str) -> dict[str, str]:
    """Without the caller's settings; and with cached bytecode, which halves each start."""
    unwanted = ("GRAPHSHIFT_", "PYTHONDONTWRITEBYTECODE")
    return {k: v for k, v in os.environ.items() if not k.startswith(unwanted)} | more


def is_gone(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def track_memory(process: psutil.Process) -> Callable[[], int]:
    """A function that gives how far the process's memory has peaked above what it is now."""
    start, folder = process.memory_info().rss, Path(f"/proc/{process.pid}")
    (folder / "clear_refs").write_text("5")  # Resets the peak.
    return lambda: int((folder / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024 - start


class Cluster:
    """An API, and with the store "redis" a Redis of its own. Settings are keyword arguments."""

    def __init__(self, store: str, folder: Path, env: dict | None = None, **settings: Any) -> None:
        self.store, self.folder = store, folder
        self.lines: list[str] = []
        """All that the graphshift processes have printed."""
        self._started: list[psutil.Popen] = []
        self._port, self._redis_port = free_port(), free_port()
        self.password = secrets.token_hex(8)
        self.url = f"http://127.0.0.1:{self._port}"
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)
        self.redis_url = f"redis://:{self.password}@127.0.0.1:{self._redis_port}/0"
        where = {"redis": self.redis_url} if store == "redis" else {"data_dir": folder / "data"}
        self._settings = {"port": self._port, **where, **settings}
        self._env = env or {}

    def __enter__(self) -> "Cluster":
        try:
            if self.store == "redis":
                self.start_redis()
            self.start_api()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()
        for process in reversed(self._started):
            self.kill(process, children=True)

    def start_redis(self, *flags: str) -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self._redis_port)]
        command += ["--dir", str(self.folder), "--requirepass", self.password]
        command += flags or ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
        self.redis = psutil.Popen(command, stdout=subprocess.DEVNULL)
        self._started.append(self.redis)
        self.redis_client = redis.Redis.from_url(self.redis_url)

        def answers() -> bool:
            with suppress(redis.ConnectionError):
                return bool(self.redis_client.ping())
            return False

        until(answers)

    def start_api(self, arguments: Sequence[str] = ("serve",), **settings: Any) -> None:
        """Returns once it answers, and its own worker, if it has one, is ready."""
        settings = self._settings | settings
        ready = len(self.events("worker ready"))
        self.api = self.spawn(arguments, **settings)
        self._await(self.api, lambda: self.events("listening", pid=self.api.pid))
        if settings.get("workers") != 0:
            self._await(self.api, lambda: len(self.events("worker ready")) > ready)
            until(self.is_ready)

    def start_worker(self, workers: int = 1, wait: bool = True, **settings: Any) -> psutil.Popen:
        worker = self.spawn(["worker"], **self._settings | settings | {"workers": workers})
        if wait:
            self._await(worker, lambda: self.events("worker ready", pid=worker.pid))
        return worker

    def spawn(self, arguments: Sequence[str], **settings: Any) -> psutil.Popen:
        variables = {f"GRAPHSHIFT_{name.upper()}": str(value) for name, value in settings.items()}
        process = psutil.Popen(
            [GRAPHSHIFT, *arguments],
            env=clean_environment(**self._env, **variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._started.append(process)

        def collect() -> None:
            with process.stdout as output:
                for line in output:
                    self.lines.append(line)

        threading.Thread(target=collect, daemon=True).start()
        return process

    def kill(self, process: psutil.Process, *, children: bool = False) -> None:
        """SIGKILL a process of this cluster, and wait until it is gone."""
        with suppress(psutil.NoSuchProcess):
            for victim in [process, *(process.children(recursive=True) if children else [])]:
                with suppress(psutil.NoSuchProcess):
                    victim.kill()
                until(lambda victim=victim: is_gone(victim))
        if isinstance(process, psutil.Popen):
            process.poll()

    def processes(self, module: str) -> list[psutil.Process]:
        """The live descendants that run `python -m module`."""
        found = []
        for parent in self._started:
            with suppress(psutil.NoSuchProcess):
                found += [p for p in parent.children(recursive=True) if module in p.cmdline()]
        return found

    def is_ready(self) -> bool:
        return self.http.get("/readyz").status_code == 200

    def events(self, event: str, **fields: Any) -> list[dict]:
        """The log's entries of this event that have these fields."""
        entries = (json.loads(line) for line in self.lines if f'"event": "{event}"' in line)
        return [entry for entry in entries if fields.items() <= entry.items()]

    def wait(self, job_id: str) -> dict:
        """The job, once it has ended."""
        reply = self.http.get(f"/v1/jobs/{job_id}", params={"wait": PATIENCE - 10})
        return reply.raise_for_status().json()

    def _await(self, process: psutil.Popen, check: Callable[[], Any]) -> None:
        until(lambda: check() or process.poll() is not None)
        if process.poll() is not None:
            raise RuntimeError("graphshift exited:\n" + "".join(self.lines))

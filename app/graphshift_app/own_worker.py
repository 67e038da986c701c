"""The worker process that `graphshift serve` runs beside the API."""

import logging
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace

from pydantic import TypeAdapter

from graphshift.jobs.settings import Settings

log = logging.getLogger(__name__)

RESTART_PAUSE = 0.5  # Seconds; a worker that cannot start must not spin.
STOP_TIMEOUT = 6.0  # Seconds to hand jobs back; `docker stop` allows ten in all.


class OwnWorker:
    """Started again whenever it dies, until `stop`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = TypeAdapter(Settings).dump_json(replace(settings, api_keys=())) + b"\n"
        self._stopping = threading.Event()
        self._process = self._start()
        self._keeper = threading.Thread(target=self._keep, daemon=True)
        self._keeper.start()

    def stop(self) -> None:
        self._stopping.set()
        self._process.terminate()
        self._keeper.join(STOP_TIMEOUT)
        self._process.kill()
        self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", "graphshift_worker"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
        assert process.stdin
        with suppress(BrokenPipeError):
            process.stdin.write(self._settings)
        return process

    def _keep(self) -> None:
        while True:
            status = self._process.wait()
            if self._stopping.wait(RESTART_PAUSE):
                return
            log.warning("worker died", extra={"status": status})
            self._process = self._start()

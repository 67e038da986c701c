"""The worker that `graphshift serve` starts. It reads its settings from standard input, which
keeps secrets out of the process list, and stops when that closes, so it never outlives the API."""

import os
import signal
import sys
import threading

from pydantic import TypeAdapter

from graphshift.jobs.logs import start_logging
from graphshift.jobs.settings import Settings
from graphshift_worker.worker import Worker


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    settings = TypeAdapter(Settings).validate_json(sys.stdin.readline())
    start_logging(settings)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    Worker(settings).run()

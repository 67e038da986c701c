"""Run the API on uvicorn, with its reaper and its own worker."""

import logging
import signal
import socket
import sys
import threading

import uvicorn
from threadpoolctl import threadpool_limits

from graphshift import system
from graphshift.errors import ConfigurationError
from graphshift.jobs.doorbell import Doorbell
from graphshift.jobs.lifecycle import Jobs
from graphshift.jobs.reaper import reap
from graphshift.jobs.settings import Settings
from graphshift_app.context import Parts
from graphshift_app.factory import create_app
from graphshift_app.own_worker import OwnWorker
from graphshift_app.watch import Watch

log = logging.getLogger(__name__)

DRAIN_SECONDS = 3  # For the requests under way when the service is told to stop.
OPEN_FILES = 10_240  # Each part of an upload takes one; macOS allows no more.
IDLE_SECONDS = 75  # Longer than clients and proxies keep a connection, so they close it first.
SWITCH_INTERVAL = 0.0005  # Seconds; a poll waits for the GIL a dozen times while a file is read.


class Server(uvicorn.Server):
    """Listens from the moment it is made; `run` serves until a signal, or `should_exit`."""

    def __init__(self, settings: Settings) -> None:
        if not settings.api_keys and not system.is_loopback(settings.host):
            raise ConfigurationError(
                f"Other machines could reach {settings.host}, so the service needs keys: set "
                "GRAPHSHIFT_API_KEYS to a comma-separated list, or listen on 127.0.0.1."
            )
        self._settings = settings
        self._socket = _listen(settings.host, settings.port)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self.url = f"http://{host}:{self._socket.getsockname()[1]}"
        jobs = Jobs(settings)
        self._service = Parts(jobs, Doorbell(settings), Watch(jobs))
        config = uvicorn.Config(
            create_app(self._service),
            log_config=None,
            access_log=False,
            lifespan="off",
            http="h11",  # It bounds the size of headers; httptools, if installed, would not.
            ws="none",
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        super().__init__(config)

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        threadpool_limits(1)  # The cores are the solvers'.
        sys.setswitchinterval(SWITCH_INTERVAL)
        system.allow_open_files(OPEN_FILES)
        if threading.current_thread() is threading.main_thread():
            # uvicorn knows no SIGHUP, and raises the others again before the worker is stopped.
            for stop in system.stop_signals():
                signal.signal(stop, self.handle_exit)
        threading.Thread(target=reap, args=[self._service.jobs], daemon=True).start()
        worker = OwnWorker(self._settings) if self._settings.workers else None
        try:
            super().run([self._socket])
        finally:
            if worker:
                worker.stop()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.watch.start()
        self._service.doorbell.ring()  # The first message loads much of Celery.
        await super().startup(sockets)
        log.info("listening", extra={"url": self.url})

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.watch.close()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ConfigurationError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener

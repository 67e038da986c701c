"""The Celery side of the service: a message says only that some job may be waiting.

It carries no job and there is no result backend, so a message that is lost or doubled is harmless.
"""

import logging
import ssl
import threading
from collections.abc import Callable
from typing import Any

from celery import Celery
from kombu import Queue

from graphshift.jobs.settings import Settings
from graphshift.jobs.store import TIMEOUT

log = logging.getLogger(__name__)

QUEUE = "graphshift"
TASK = "graphshift.take_jobs"
POLL_INTERVAL = 0.005  # Seconds between looks at the folder that stands in for a broker.
# Not `broker_url`: a CELERY_BROKER_URL that was set for another program would override it.
_URL_SETTINGS = ("broker_read_url", "broker_write_url")


class Doorbell:
    def __init__(self, settings: Settings) -> None:
        self._folder = None if settings.redis else settings.data_dir / "messages"
        self._ringing = threading.Lock()
        self._celery = Celery("graphshift", set_as_current=False)
        self._celery.conf.update(
            accept_content=["json"],
            task_serializer="json",
            task_ignore_result=True,
            task_default_queue=QUEUE,
            task_queues=[Queue(QUEUE, no_declare=True)],
            task_publish_retry=False,
            worker_prefetch_multiplier=0,  # The task itself holds the consumer back.
            worker_enable_remote_control=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            **self._broker(settings.redis),
        )

    def ring(self) -> None:
        """Never fails: workers also look for jobs unasked, so a lost message costs a second."""
        try:
            with self._ringing:
                self._celery.send_task(TASK, ignore_result=True)
                self._deliver()
        except Exception as error:
            log.warning("doorbell failed", extra={"cause": str(error)})

    def pass_on(self) -> None:
        """Leave a message to the other workers, which only Redis has."""
        if self._folder is None:
            self.ring()

    def connect(self, take_jobs: Callable[[], None]) -> None:
        """Make `take_jobs` the task that each message calls."""

        def task() -> None:
            take_jobs()

        self._celery.task(name=TASK, shared=False)(task)

    def answer(self) -> None:
        """Run a Celery worker in this thread, until it breaks down."""
        self._celery.set_current()
        self._celery.WorkController(
            pool_cls="solo", concurrency=1, without_mingle=True, without_gossip=True
        ).start()

    def _broker(self, redis_url: str | None) -> dict[str, Any]:
        if self._folder is None:
            secure = str(redis_url).startswith("rediss:")
            return {
                **dict.fromkeys(_URL_SETTINGS, redis_url),
                "broker_use_ssl": {"ssl_cert_reqs": ssl.CERT_REQUIRED} if secure else None,
                "broker_transport_options": {
                    "ack_emulation": False,
                    "global_keyprefix": "graphshift:celery:",
                    "socket_timeout": TIMEOUT,
                    "socket_connect_timeout": TIMEOUT,
                    "socket_keepalive": True,
                    "max_retries": 0,
                },
            }
        for folder in (self._folder, self._folder / "in", self._folder / "out"):
            folder.mkdir(mode=0o700, exist_ok=True)
        return {
            **dict.fromkeys(_URL_SETTINGS, "filesystem://localhost"),
            "broker_transport_options": {
                "data_folder_in": str(self._folder / "in"),
                "data_folder_out": str(self._folder / "out"),
                "control_folder": str(self._folder),
                "polling_interval": POLL_INTERVAL,
            },
        }

    def _deliver(self) -> None:
        """Move a message to the inbox once it is whole: kombu would read it half written.

        It keeps its unique name, since kombu takes it through the system's temporary folder, where
        a killed worker may leave one behind. One waiting message says as much as many.
        """
        if self._folder:
            inbox = self._folder / "in"
            for message in list((self._folder / "out").iterdir()):
                if any(inbox.iterdir()):
                    message.unlink()
                else:
                    message.replace(inbox / message.name)

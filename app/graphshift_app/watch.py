"""Wake the requests that wait on a job when its record changes."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from graphshift.errors import UnavailableError
from graphshift.jobs.lifecycle import Jobs
from graphshift.jobs.records import Job

RECHECK = 1.0  # Seconds; the store's notices of change are hints, and one may be missed.


class Watch:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._waiters: dict[str, set[asyncio.Event]] = {}
        self._wanted = threading.Event()  # Set while a request waits.
        self._closed = False

    def start(self) -> None:
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._listen, args=[loop], daemon=True).start()

    def close(self) -> None:
        """Let every waiting request reply now."""
        self._closed = True
        for job_id in self._waiters:
            self._wake(job_id)

    async def follow(self, owner: str, job_id: str, seconds: float) -> AsyncGenerator[Job]:
        """The job now, and then at each change or recheck, until it ends or the time is up."""
        deadline = time.monotonic() + seconds
        changed = asyncio.Event()
        self._waiters.setdefault(job_id, set()).add(changed)
        try:
            while True:
                changed.clear()
                job = await run_in_threadpool(self._jobs.get, owner, job_id)
                yield job
                left = deadline - time.monotonic()
                if job.ended or left <= 0 or self._closed:
                    return
                self._wanted.set()
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), min(left, RECHECK))
        finally:
            self._waiters[job_id].remove(changed)
            if not self._waiters[job_id]:
                del self._waiters[job_id]
            if not self._waiters:
                self._wanted.clear()

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        while True:
            with suppress(UnavailableError):
                for key in self._jobs.store.changes(self._wanted):
                    if key in self._waiters:
                        loop.call_soon_threadsafe(self._wake, key)
            time.sleep(RECHECK)

    def _wake(self, job_id: str) -> None:
        for changed in self._waiters.get(job_id, ()):
            changed.set()

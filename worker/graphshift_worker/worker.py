"""A worker: a Celery consumer, a slot for each job that it can run, and the leases on those jobs.

A slot is a thread that watches over one solving process. All talk with the store happens here, in
the parent, because a solver inside LAPACK holds its own interpreter still.
"""

import logging
import secrets
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from graphshift import system
from graphshift.errors import UnavailableError
from graphshift.jobs.doorbell import Doorbell
from graphshift.jobs.lifecycle import Jobs
from graphshift.jobs.reaper import BEATS_PER_LEASE, reap
from graphshift.jobs.records import Record
from graphshift.jobs.settings import Settings
from graphshift_worker.attempt import Attempt
from graphshift_worker.solver import Solver

log = logging.getLogger(__name__)

STOP_TIMEOUT = 4.0  # Seconds for each slot to hand its job back.


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._jobs = Jobs(settings)
        self._doorbell = Doorbell(settings)
        self._doorbell.connect(self._take_jobs)
        self._name = f"worker:{secrets.token_hex(8)}"
        self._machine = system.identity()
        self._memory = int(settings.memory * 1e9) if settings.memory else system.memory()
        self._beat = settings.lease / BEATS_PER_LEASE
        self._stopping = threading.Event()
        self._warm = threading.Event()
        self._solvers: dict[int, Solver] = {}
        self._claiming = threading.Lock()
        self._held: dict[int, Record] = {}
        self._bell = threading.Condition()  # Guards the next two.
        self._rings = 0
        self._idle: set[int] = set()

    def run(self) -> None:
        """Work until a signal says to stop, then hand the running jobs back."""
        threads = []
        try:
            for stop in system.stop_signals():
                signal.signal(stop, _interrupt_once)
            threads = [self._repeat(partial(self._slot, k)) for k in range(self._settings.workers)]
            self._warm.wait()
            threads.append(self._repeat(self._keep_alive))
            self._repeat(self._doorbell.answer)
            log.info("worker ready", extra={"worker": self._name, "memory": self._memory})
            reap(self._jobs)
        except KeyboardInterrupt:
            self._stop(threads)

    def _stop(self, threads: list[threading.Thread]) -> None:
        self._stopping.set()
        self._wake_slots()
        for solver in list(self._solvers.values()):
            solver.kill()
        deadline = time.monotonic() + STOP_TIMEOUT
        for thread in threads:
            thread.join(deadline - time.monotonic())
        with suppress(UnavailableError):
            self._jobs.roster.withdraw(self._name)
        log.info("worker stopped", extra={"worker": self._name})

    def _repeat(self, work: Callable[[], None]) -> threading.Thread:
        """Call `work` in a thread, and again a beat after it returns or raises."""

        def loop() -> None:
            while True:
                try:
                    with suppress(UnavailableError):
                        work()
                except Exception:
                    if not self._stopping.is_set():
                        log.exception("worker fault")
                if self._stopping.wait(self._beat):
                    return

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread

    def _keep_alive(self) -> None:
        for held in list(self._held.values()):
            self._jobs.leases.renew(held)
        self._jobs.roster.announce(
            self._name,
            solvers=self._settings.workers,
            memory=self._memory,
            seconds=self._settings.lease,
        )

    def _take_jobs(self) -> None:
        """The Celery task. It returns once a slot is idle, so a busy worker takes no messages."""
        if not self._idle:
            self._doorbell.pass_on()
        with self._bell:
            self._wake_slots()
            self._bell.wait_for(lambda: self._idle)

    def _wake_slots(self) -> None:
        with self._bell:
            self._rings += 1
            self._idle.clear()
            self._bell.notify_all()

    def _slot(self, slot: int) -> None:
        while not self._stopping.is_set():
            solver, rings = self._warm_solver(slot), self._rings
            if held := self._claim(slot):
                try:
                    Attempt(self._jobs, held, solver, self._stopping).run()
                except Exception:
                    solver.kill()  # It may be in the middle of this job.
                    raise
                finally:
                    del self._held[slot]
            else:
                self._await_ring(slot, rings)

    def _await_ring(self, slot: int, rings: int) -> None:
        """Wait a beat at most: a message can be lost, and none announces a recovered job."""
        with self._bell:
            if self._rings == rings:
                self._idle.add(slot)
                self._bell.notify_all()
                self._bell.wait_for(lambda: self._rings != rings, self._beat)
                self._idle.discard(slot)

    def _claim(self, slot: int) -> Record | None:
        with self._claiming:
            if self._stopping.is_set():
                return None
            if held := self._jobs.leases.claim(
                self._machine, self._memory, list(self._held.values())
            ):
                self._held[slot] = held
            return held

    def _warm_solver(self, slot: int) -> Solver:
        if slot not in self._solvers or not self._solvers[slot].alive:
            self._solvers[slot] = Solver()
            if self._stopping.is_set():  # Too late for `_stop` to see.
                self._solvers[slot].kill()
            self._solvers[slot].receive()  # "ready"
            self._warm.set()
        return self._solvers[slot]


def _interrupt_once(*_: object) -> None:
    for stop in system.stop_signals():
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt

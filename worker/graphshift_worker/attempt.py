"""One attempt at one job: feed a solver, watch over it, and record how it ended."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from graphshift import system
from graphshift.errors import GraphshiftError, TimeLimitError, UnavailableError
from graphshift.jobs.lifecycle import Jobs
from graphshift.jobs.records import Record
from graphshift.threads import THREADED_NODES
from graphshift_worker.solver import Solver

log = logging.getLogger(__name__)
T = TypeVar("T")

TICK = 0.2  # Seconds between looks at the record, and between reports of progress.
# Past `time_limit`, a solver has a grace in which to end its step and grade its best network.
LEAST_GRACE, GRACE_SHARE = 10.0, 0.25  # Seconds, enough on a busy machine; a share of the limit.
GRACE_PER_PAIR = 60 / 1000**2  # Seconds: a minute at 1,000 nodes.
SILENT_GRACE = 1.0  # Seconds, for one that has reported no progress and so has no network.


class Attempt:
    def __init__(self, jobs: Jobs, held: Record, solver: Solver, stopping: threading.Event) -> None:
        self._jobs, self._held, self._solver, self._stopping = jobs, held, solver, stopping
        self._threads = 1

    def run(self) -> None:
        leases, held = self._jobs.leases, self._held
        try:
            outcome = self._solve()
        except (EOFError, OSError):
            self._solver.kill()
            lost = not self._stopping.is_set()
            if lost:
                log.warning("solver died", extra={"job": held.job.id})
            self._insist(lambda: leases.release(held, lost=lost))
        except GraphshiftError as error:
            self._insist(partial(leases.fail, held, error))
        else:
            if outcome:
                self._insist(lambda: leases.succeed(held, outcome["result"], outcome["verdict"]))

    def _solve(self) -> dict[str, Any] | None:
        """The solver's message of success; None if the job is no longer this attempt's."""
        if not self._insist(self._start):
            return None
        limit = self._held.job.options["time_limit"] or float("inf")
        grace = SILENT_GRACE
        started = last_tick = time.monotonic()
        progress = None
        while True:
            message = self._solver.receive(TICK / 2) or {}
            match message.get("kind"):
                case "succeeded":
                    return message
                case "failed":
                    raise self._error(message)
                case "progress":
                    progress = message["stage"], message["fraction"]
                    pairs = self._held.job.nodes**2
                    grace = max(LEAST_GRACE, GRACE_SHARE * limit, GRACE_PER_PAIR * pairs)
            now = time.monotonic()
            if now - started > limit + grace:
                self._solver.kill()
                raise TimeLimitError(
                    f"The job ran past its time_limit of {limit:g} s. Raise the limit."
                )
            if now - last_tick >= TICK:
                with suppress(UnavailableError):  # Keep solving: the store may be back in time.
                    if not self._jobs.leases.holds(self._held):
                        self._solver.kill()
                        return None
                    self._share_cores()
                    if progress:
                        self._jobs.leases.report(self._held, *progress)
                        progress = None
                last_tick = time.monotonic()

    def _start(self) -> bool:
        problem = self._jobs.store.blob(self._held.job.id, "problem")
        options = self._jobs.store.blob(self._held.job.id, "options")
        if problem is None or options is None:  # Cancelled since the claim.
            return False
        self._threads = self._fair_threads()
        self._solver.start(problem, options, self._threads)
        return True

    def _share_cores(self) -> None:
        if (threads := self._fair_threads()) != self._threads:
            self._threads = threads
            self._solver.set_threads(threads)

    def _fair_threads(self) -> int:
        """One for a small job. Large ones split the cores that the small ones here leave."""
        if self._held.job.nodes < THREADED_NODES:
            return 1
        here = system.identity()
        running = self._jobs.ledger.walk("running")
        sizes = [
            other.job.nodes for other in running if other.lease and other.lease.machine == here
        ]
        small = sum(nodes < THREADED_NODES for nodes in sizes)
        return max(1, (system.cores() - small) // max(1, len(sizes) - small))

    def _error(self, message: dict[str, Any]) -> GraphshiftError:
        if "trace" in message:
            log.error("solver fault", extra={"job": self._held.job.id, "cause": message["trace"]})
        error = GraphshiftError(message["detail"])
        error.code = message["code"]
        return error

    def _insist(self, call: Callable[[], T]) -> T | None:
        """Try until the store is back. A worker that must stop leaves the job to the reaper."""
        while True:
            try:
                return call()
            except UnavailableError:
                if self._stopping.wait(TICK):
                    return None

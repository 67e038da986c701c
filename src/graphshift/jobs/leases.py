"""What a worker does with a job.

    queued --claim--> running --succeed, fail--> succeeded, failed
       ^-----release-----'       (and its owner may cancel it in either of the first two)

The record is the truth. A claim gives one worker a lease, and only the token of that lease can end
the attempt, so no job ends twice.
"""

import secrets
from collections.abc import Callable, Collection
from typing import Literal

from graphshift.errors import GraphshiftError, TooLargeError, WorkerLostError
from graphshift.jobs.ledger import Ledger
from graphshift.jobs.records import Lease, Record
from graphshift.jobs.roster import Roster

MAX_LOSSES = 3  # Twice may be bad luck; a third dead worker points at the job.


class Leases:
    """A lease lasts so many `seconds`. In each method, `held` is the record of its claim."""

    def __init__(self, ledger: Ledger, roster: Roster, seconds: float) -> None:
        self._ledger, self._roster, self._seconds = ledger, roster, seconds

    def claim(self, machine: str, memory: int, beside: Collection[Record] = ()) -> Record | None:
        """Take the oldest queued job that fits in a worker's `memory`, `beside` those it holds.

        A job that kills its worker takes its neighbours along. So that it is the only one to fail,
        two jobs never share a worker on their last attempts.
        """
        free_memory = memory - sum(held.memory for held in beside)
        crowded = any(map(_is_last_attempt, beside))

        def edit(record: Record) -> bool:
            if record.job.status != "queued" or (crowded and _is_last_attempt(record)):
                return False
            now = self._ledger.now()
            until = now.timestamp() + self._seconds
            record.lease = Lease(token=secrets.token_hex(8), machine=machine, until=until)
            record.job.status, record.job.started_at = "running", now
            record.job.attempts += 1
            return True

        for record in self._ledger.walk("queued"):
            if record.memory > free_memory:
                self._refuse_if_too_large(record)
            elif held := self._ledger.update(record.job.id, edit):
                return held
        return None

    def holds(self, held: Record) -> bool:
        record = self._ledger.read(held.job.id)
        return record is not None and _same_attempt(record, held)

    def renew(self, held: Record) -> None:
        def edit(record: Record) -> None:
            assert record.lease
            record.lease.until = self._ledger.now().timestamp() + self._seconds

        self._step(held, edit)

    def report(self, held: Record, stage: str, fraction: float) -> None:
        def edit(record: Record) -> None:
            record.job.stage, record.job.progress = stage, min(1.0, max(0.0, fraction))

        self._step(held, edit)

    def succeed(
        self, held: Record, result: bytes, verdict: Literal["reliable", "doubtful"]
    ) -> None:
        def edit(record: Record) -> None:
            record.job.verdict, record.job.progress = verdict, 1.0
            record.end("succeeded", self._ledger.now())

        self._step(held, edit, {"result": result})

    def fail(self, held: Record, error: GraphshiftError) -> None:
        self._step(held, lambda record: record.end("failed", self._ledger.now(), error))

    def release(self, held: Record, *, lost: bool) -> None:
        """Queue the job again, in its old place. `lost`: its worker died, rather than stopped."""

        def edit(record: Record) -> None:
            record.losses += lost
            if record.losses < MAX_LOSSES:
                record.lease = None
                record.job.status, record.job.stage, record.job.progress = "queued", None, 0.0
            else:
                detail = (
                    f"The worker died in each of {MAX_LOSSES} attempts at this job, most likely "
                    "for lack of memory. Use a larger worker, or send fewer nodes or processes."
                )
                record.end("failed", self._ledger.now(), WorkerLostError(detail))

        self._step(held, edit)

    def _step(
        self, held: Record, change: Callable[[Record], None], blobs: dict[str, bytes] | None = None
    ) -> None:
        """Change the record, only while the attempt that `held` began is still the current one."""

        def edit(record: Record) -> bool:
            if not _same_attempt(record, held):
                return False
            change(record)
            return True

        self._ledger.update(held.job.id, edit, blobs)

    def _refuse_if_too_large(self, queued: Record) -> None:
        """Fail a job that was accepted while no worker was there to say that it cannot fit."""
        try:
            self._roster.check_fits(queued.memory)
        except TooLargeError as error:
            self.fail(queued, error)


def _is_last_attempt(record: Record) -> bool:
    return record.losses == MAX_LOSSES - 1


def _same_attempt(one: Record, other: Record) -> bool:
    tokens = [record.lease and record.lease.token for record in (one, other)]
    return one.job.status == other.job.status and tokens[0] == tokens[1]

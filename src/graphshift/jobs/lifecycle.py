"""The life of a job, the same over either store.

    queued --claim--> running --succeed, fail--> succeeded, failed
       ^-----release-----'       (and `cancel` from either of the first two)

The record is the truth. A job is stored before it is accepted, a claim gives one worker a lease,
and only the token of that lease can end the attempt, so no job ends twice.
"""

import hashlib
import logging
import secrets
import threading
from collections.abc import Callable, Collection
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Literal

from graphshift.data.dataset import Dataset
from graphshift.errors import (
    GraphshiftError,
    IdempotencyError,
    NoResultError,
    NotFoundError,
    QueueFullError,
    TooLargeError,
    WorkerLostError,
)
from graphshift.io.wire import dump_problem
from graphshift.jobs.ledger import Ledger
from graphshift.jobs.records import Failure, Job, Lease, Record, Status
from graphshift.jobs.roster import Roster
from graphshift.jobs.settings import Settings
from graphshift.jobs.store import Store
from graphshift.options import Options

log = logging.getLogger(__name__)

MAX_LOSSES = 3  # Twice may be bad luck; a third dead worker points at the job.
MAX_STORED_BYTES = 2 * 10**9  # The API and the worker each hold a job whole, and twice.
MAX_DETAIL = 1500  # Characters; escaped in JSON, they stay under 10 kB.


def open_store(settings: Settings) -> Store:
    if settings.redis:
        from graphshift.jobs.redis_store import RedisStore

        return RedisStore(settings.redis)
    from graphshift.jobs.sqlite_store import SqliteStore

    return SqliteStore(settings.data_dir)


def failure(code: str, detail: str) -> Failure:
    """An error that is short and can be encoded, whatever input it quotes."""
    if len(detail) > MAX_DETAIL:
        detail = f"{detail[: MAX_DETAIL // 2]} ... {detail[-MAX_DETAIL // 2 :]}"
    return Failure(code=code, detail=detail.encode(errors="replace").decode())


class Jobs:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings)
        self.ledger = Ledger(self.store)
        self.roster = Roster(self.store)
        self._admitting: dict[str, threading.Lock] = {}

    # What an owner does.

    def admit(self, owner: str, idempotency_key: str | None) -> None:
        """Refuse a new job while the owner's queue is full; a repeat is no new job."""
        limit = self.settings.max_queued
        if self.store.count(f"queued:{owner}") >= limit and not self.ledger.read(
            _job_id(owner, idempotency_key)
        ):
            raise QueueFullError(
                f"You have {limit} jobs queued, which is the limit. Wait for some, or cancel them."
            )

    def submit(
        self,
        owner: str,
        problem: Dataset,
        options: Options,
        idempotency_key: str | None = None,
        fingerprint: str | None = None,
    ) -> Job:
        from graphshift.jobs import sizing  # It loads the estimator, which a worker's parent lacks.

        job = Job(
            id=_job_id(owner, idempotency_key),
            **sizing.describe(problem, options),
            created_at=self._now(),
            retention=self.settings.retention,
        )
        stored = _storable(problem)
        memory = sizing.memory_needed(problem, job.experiments, len(stored))
        record = Record(job=job, owner=owner, fingerprint=fingerprint, memory=memory)
        while not (earlier := self.ledger.read(job.id)):
            self.roster.check_fits(record.memory)
            with self._admitting.setdefault(owner, threading.Lock()):
                self.admit(owner, idempotency_key)
                created = self.ledger.create(record, stored, options.model_dump_json().encode())
            if created:
                log.info("job queued", extra={"job": job.id, "nodes": job.nodes})
                return job
        if earlier.fingerprint != fingerprint:
            raise IdempotencyError(
                "This Idempotency-Key was used with another body. Give each job its own key."
            )
        return earlier.job

    def get(self, owner: str, job_id: str) -> Job:
        record = self.ledger.read(job_id)
        if record is None or record.owner != owner:
            raise NotFoundError("You have no job with this id. It may have been deleted.")
        return record.job

    def page(self, owner: str, limit: int, cursor: str) -> tuple[list[Job], str | None]:
        """The owner's jobs, newest first, and the cursor of the next page."""
        records = list(islice(self.ledger.walk(f"owner:{owner}", cursor, reverse=True), limit + 1))
        following = records[limit - 1].position if len(records) > limit else None
        return [record.job for record in records[:limit]], following

    def result(self, owner: str, job_id: str) -> bytes:
        job = self.get(owner, job_id)
        if job.status == "succeeded" and (result := self.store.blob(job_id, "result")):
            return result
        advice = job.error.detail if job.error else "" if job.ended else "Wait until it ends."
        raise NoResultError(f"The job has no result: its status is {job.status}. {advice}".strip())

    def cancel(self, owner: str, job_id: str) -> Job:
        """End the job, unless it has ended. Its worker sees that, and kills the solver."""

        def edit(record: Record) -> bool:
            if record.owner != owner or record.job.ended:
                return False
            self._end(record, "cancelled")
            return True

        _log_step(self.ledger.update(job_id, edit))
        return self.get(owner, job_id)

    def rename(self, owner: str, job_id: str, name: str | None) -> Job:
        def edit(record: Record) -> bool:
            record.job.name = name or None
            return record.owner == owner

        self.ledger.update(job_id, edit)
        return self.get(owner, job_id)

    def delete(self, owner: str, job_id: str) -> None:
        self.get(owner, job_id)
        self.ledger.remove(job_id)
        log.info("job deleted", extra={"job": job_id})

    # What a worker does. `held` is the record that its claim returned.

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
            now = self._now()
            until = now.timestamp() + self.settings.lease
            record.lease = Lease(token=secrets.token_hex(8), machine=machine, until=until)
            record.job.status, record.job.started_at = "running", now
            record.job.attempts += 1
            return True

        for record in self.ledger.walk("queued"):
            if record.memory > free_memory:
                self._refuse_if_too_large(record)
            elif held := self.ledger.update(record.job.id, edit):
                _log_step(held)
                return held
        return None

    def holds(self, held: Record) -> bool:
        record = self.ledger.read(held.job.id)
        return record is not None and _same_attempt(record, held)

    def renew(self, held: Record) -> None:
        def edit(record: Record) -> None:
            assert record.lease
            record.lease.until = self.store.now() + self.settings.lease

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
            self._end(record, "succeeded")

        _log_step(self._step(held, edit, {"result": result}))

    def fail(self, held: Record, error: GraphshiftError) -> None:
        _log_step(self._step(held, lambda record: self._end(record, "failed", error)))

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
                self._end(record, "failed", WorkerLostError(detail))

        _log_step(self._step(held, edit))

    def _step(
        self, held: Record, change: Callable[[Record], None], blobs: dict[str, bytes] | None = None
    ) -> Record | None:
        """Change the record, only while the attempt that `held` began is still the current one."""

        def edit(record: Record) -> bool:
            if not _same_attempt(record, held):
                return False
            change(record)
            return True

        return self.ledger.update(held.job.id, edit, blobs)

    def _refuse_if_too_large(self, queued: Record) -> None:
        """Fail a job that was accepted while no worker was there to say that it cannot fit."""
        try:
            self.roster.check_fits(queued.memory)
        except TooLargeError as error:
            self.fail(queued, error)

    def _end(self, record: Record, status: Status, error: GraphshiftError | None = None) -> None:
        job, now = record.job, self._now()
        record.lease = None
        job.status, job.stage, job.finished_at = status, None, now
        job.error = failure(error.code, error.detail) if error else None
        if job.retention is not None:
            job.expires_at = now + timedelta(seconds=job.retention)

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self.store.now(), UTC)


def _job_id(owner: str, idempotency_key: str | None) -> str:
    """The same key gives the same id, so the store itself settles a race between two requests."""
    seed = idempotency_key or secrets.token_hex()
    return hashlib.sha256(f"{owner}:{seed}".encode()).hexdigest()[:24]


def _storable(problem: Dataset) -> bytes:
    stored = dump_problem(problem)
    if len(stored) > MAX_STORED_BYTES:
        raise TooLargeError(
            f"This problem takes {len(stored) / 1e6:,.0f} MB, and a job may store "
            f"{MAX_STORED_BYTES / 1e6:,.0f} MB. Send fewer processes or nodes, or solve it "
            "locally with `graphshift infer`."
        )
    return stored


def _is_last_attempt(record: Record) -> bool:
    return record.losses == MAX_LOSSES - 1


def _same_attempt(one: Record, other: Record) -> bool:
    tokens = [record.lease and record.lease.token for record in (one, other)]
    return one.job.status == other.job.status and tokens[0] == tokens[1]


def _log_step(record: Record | None) -> None:
    if record:
        job = record.job
        error = {"code": job.error.code} if job.error else {}
        log.info("job %s", job.status, extra={"job": job.id, "attempts": job.attempts, **error})

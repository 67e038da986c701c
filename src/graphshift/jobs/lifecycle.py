"""The jobs of a service, the same over either store, and what their owners do with them."""

import hashlib
import logging
import secrets
import threading
from itertools import islice

from graphshift.data.dataset import Dataset
from graphshift.errors import (
    IdempotencyError,
    NoResultError,
    NotFoundError,
    QueueFullError,
    TooLargeError,
)
from graphshift.io.wire import dump_problem
from graphshift.jobs.leases import Leases
from graphshift.jobs.ledger import Ledger
from graphshift.jobs.records import Job, Record
from graphshift.jobs.roster import Roster
from graphshift.jobs.settings import Settings
from graphshift.jobs.store import Store
from graphshift.options import Options

log = logging.getLogger(__name__)

MAX_STORED_BYTES = 2 * 10**9  # The API and the worker each hold a job whole, and twice.


def open_store(settings: Settings) -> Store:
    if settings.redis:
        from graphshift.jobs.redis_store import RedisStore

        return RedisStore(settings.redis)
    from graphshift.jobs.sqlite_store import SqliteStore

    return SqliteStore(settings.data_dir)


class Jobs:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings)
        self.ledger = Ledger(self.store)
        self.roster = Roster(self.store)
        self.leases = Leases(self.ledger, self.roster, settings.lease)
        self._admitting: dict[str, threading.Lock] = {}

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
            created_at=self.ledger.now(),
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
            record.end("cancelled", self.ledger.now())
            return True

        self.ledger.update(job_id, edit)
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

"""Job records in a store: each change is one compare-and-set, indexes and counters included."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import ValidationError

from graphshift.errors import UnavailableError
from graphshift.jobs.records import Job, Record, job_id_at
from graphshift.jobs.store import Change, Store

log = logging.getLogger(__name__)

Edit = Callable[[Record], bool]
"""Changes a record in place, or returns False to leave it alone."""

DURATION_BOUNDS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, float("inf"))  # Seconds.
BATCH = 16  # Records read at once; most walks stop at the first.


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._store.now(), UTC)

    def read(self, job_id: str) -> Record | None:
        stored = self._stored(job_id)
        return _parse(stored) if stored else None

    def walk(self, index: str, after: str = "", *, reverse: bool = False) -> Iterator[Record]:
        """The records that an index lists, in its order. Each may have moved on since."""
        while positions := self._store.scan(index, BATCH, after, reverse=reverse):
            for stored in self._store.read([job_id_at(position) for position in positions]):
                with suppress(UnavailableError):  # One unreadable job must not block the rest.
                    yield from [_parse(stored)] if stored else []
            if len(positions) < BATCH:
                return
            after = positions[-1]

    def create(self, record: Record, problem: bytes, options: bytes) -> bool:
        """Store a new job, unless its id is taken."""
        return self._store.commit(
            Change(
                key=record.job.id,
                old=None,
                new=record.model_dump_json().encode(),
                blobs={"problem": problem, "options": options},
                index=list(record.entries()),
                tallies={"submitted": 1},
                needs_room=True,
            )
        )

    def update(
        self, job_id: str, edit: Edit, blobs: Mapping[str, bytes] | None = None
    ) -> Record | None:
        """The edited record; None if it is gone, or `edit` declined."""
        while old := self._stored(job_id):
            before, after = _parse(old), _parse(old)
            if not edit(after):
                break
            spent = dict.fromkeys(["problem", "options"] if after.job.ended else [])
            change = Change(
                key=job_id,
                old=old,
                new=after.model_dump_json().encode(),
                blobs={**spent, **(blobs or {})},
                unindex=list(before.entries() - after.entries()),
                index=list(after.entries() - before.entries()),
                tallies=_tallies(before, after),
                # Any other step is made again after a power cut.
                durable=after.job.ended or after.job.name != before.job.name,
            )
            if self._store.commit(change):
                if after.job.status != before.job.status:
                    _log_status(after.job)
                return after
        return None

    def remove(self, job_id: str) -> None:
        blobs = dict.fromkeys(["problem", "options", "result"])
        while old := self._stored(job_id):
            entries = list(_parse(old).entries())
            self._store.commit(Change(key=job_id, old=old, new=None, blobs=blobs, unindex=entries))

    def _stored(self, job_id: str) -> bytes | None:
        """The store's other records have keys that are no job's id."""
        return self._store.read([job_id])[0] if job_id.isalnum() else None


def _parse(stored: bytes) -> Record:
    try:
        return Record.model_validate_json(stored)
    except ValidationError as error:
        raise UnavailableError(
            "This job is stored in a format that this release cannot read. Upgrade graphshift."
        ) from error


def _log_status(job: Job) -> None:
    error = {"code": job.error.code} if job.error else {}
    log.info("job %s", job.status, extra={"job": job.id, "attempts": job.attempts, **error})


def _tallies(before: Record, after: Record) -> dict[str, float]:
    """What a step adds to the counters behind /metrics."""
    job = after.job
    if before.job.ended:
        return {}
    tallies: dict[str, float] = {"lost": 1} if after.losses > before.losses else {}
    if job.ended:
        tallies[f"ended:{job.status}"] = 1
    if job.error:
        tallies[f"failed:{job.error.code}"] = 1
    if job.status == "succeeded" and job.started_at and job.finished_at:
        seconds = (job.finished_at - job.started_at).total_seconds()
        tallies["seconds"] = seconds
        tallies[f"within:{next(bound for bound in DURATION_BOUNDS if seconds <= bound)}"] = 1
    return tallies

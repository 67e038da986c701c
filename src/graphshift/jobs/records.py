"""A job as its owner sees it, and as it is stored."""

from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from graphshift.errors import GraphshiftError
from graphshift.jobs.store import IndexEntry

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

MAX_DETAIL = 1500  # Characters; escaped in JSON, they stay under 10 kB.


class Failure(BaseModel):
    code: str = Field(description="Stable; for programs.")
    detail: str = Field(description="What went wrong, and what to change.")


def failure(code: str, detail: str) -> Failure:
    """An error that is short and can be encoded, whatever input it quotes."""
    if len(detail) > MAX_DETAIL:
        detail = f"{detail[: MAX_DETAIL // 2]} ... {detail[-MAX_DETAIL // 2 :]}"
    return Failure(code=code, detail=detail.encode(errors="replace").decode())


class Job(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    id: str
    name: str | None = None
    status: Status = "queued"
    progress: float = Field(default=0.0, description="The fraction that is done, from 0 to 1.")
    stage: str | None = Field(default=None, description="What a running job is doing.")
    error: Failure | None = None
    attempts: int = Field(default=0, description="How often a worker has started the job.")
    nodes: int = Field(description="The number of nodes.")
    experiments: list[str] = Field(default=[], description="The kinds that its data hold.")
    conditions: int | None = Field(default=None, description="Its processes, series and filters.")
    samples: int | None = Field(default=None, description="In all; null if none were counted.")
    sample_range: tuple[int, int] | None = Field(
        default=None, description="The fewest and the most samples of a condition."
    )
    options: dict[str, Any] = Field(description="Every option but the two lists of edges.")
    verdict: Literal["reliable", "doubtful"] | None = None
    created_at: datetime
    started_at: datetime | None = Field(default=None, description="Of the latest attempt.")
    finished_at: datetime | None = None
    retention: float | None = Field(
        default=None, description="Seconds it is kept once ended; null: until it is deleted."
    )
    expires_at: datetime | None = None

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class Lease(BaseModel):
    """One worker's sole right to finish a job, for as long as it keeps renewing it."""

    token: str
    machine: str
    until: float


class Record(BaseModel):
    format: Literal[1] = 1
    job: Job
    owner: str
    fingerprint: str | None = None
    """Of the request's body, when it came with an idempotency key."""
    memory: int
    """The bytes that a worker must have free."""
    lease: Lease | None = None
    losses: int = 0
    """The attempts that ended with a dead worker."""

    @property
    def position(self) -> str:
        return _position(self.job.created_at, self.job.id)

    def end(self, status: Status, now: datetime, error: GraphshiftError | None = None) -> None:
        job, self.lease = self.job, None
        job.status, job.stage, job.finished_at = status, None, now
        job.error = failure(error.code, error.detail) if error else None
        if job.retention is not None:
            job.expires_at = now + timedelta(seconds=job.retention)

    def entries(self) -> set[IndexEntry]:
        """Where the indexes list this job."""
        names = {
            "queued": ["queued", f"queued:{self.owner}"],
            "running": ["running"],
        }.get(self.job.status, [])
        entries = {(name, self.position) for name in [f"owner:{self.owner}", *names]}
        if self.job.expires_at:
            entries.add(("expiring", _position(self.job.expires_at, self.job.id)))
        return entries


def _position(time: datetime, job_id: str) -> str:
    """Text that sorts by time."""
    return f"{time:%Y%m%d%H%M%S%f}-{job_id}"


def job_id_at(position: str) -> str:
    return position.partition("-")[2]

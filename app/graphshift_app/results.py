"""The routes that read the result of a job."""

from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any, TypeVar, cast

from anyio import CapacityLimiter, to_thread
from fastapi import Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, model_validator

from graphshift.errors import InvalidInputError
from graphshift.io import MEDIA_TYPES, export
from graphshift.io.messages import quote
from graphshift.io.results import load_result
from graphshift.planning.targets import Target
from graphshift.prediction import Change
from graphshift.result import Result
from graphshift_app.context import Owner, Parts, Service
from graphshift_app.jobs import JobId, job_router, read_body
from graphshift_app.openapi import RESULT, json_body
from graphshift_app.problems import documented

router = job_router()
T = TypeVar("T")

LARGE_NODES = 300  # From here on, a result and its export take tens of megabytes, up to gigabytes.
_LARGE_READERS = CapacityLimiter(1)  # It bounds that memory; small results pass it.

Group = Annotated[str | None, Query(description="With the option `by`: this group's network.")]
Format = StrEnum("Format", list(MEDIA_TYPES))  # type: ignore[misc]
_CONTENT: dict[str, Any] = {kind: {} for kind in MEDIA_TYPES.values()} | {
    "application/json": RESULT
}


class Moves(BaseModel):
    """The mapping may also be sent bare."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    moves: dict[str, float] = Field(
        min_length=1, description="By how much each of these nodes is moved.", examples=[{"a": -1}]
    )

    @model_validator(mode="before")
    @classmethod
    def _wrap(cls, body: Any) -> Any:
        bare = isinstance(body, dict) and not isinstance(body.get("moves"), dict)
        return {"moves": body} if bare else body


@router.get(
    "/{id}/result",
    response_class=Response,
    responses={200: {"content": _CONTENT}} | documented(404, 409),
)
async def get_result(
    job_id: JobId,
    service: Service,
    owner: Owner,
    format: Format = Format["json"],
    group: Group = None,
) -> Response:
    """The filter H, the network S, its edges, the residuals and the verdict."""

    def convert(stored: bytes) -> bytes:
        is_ready = format == "npz" and group is None
        return stored if is_ready else export(_load(stored, group), format.value)

    content = await _read(service, owner, job_id, convert)
    suffix = "candidates.csv" if format == "candidates" else format
    headers = None if format == "json" else attachment(f"{job_id}.{suffix}")
    return Response(content, headers=headers, media_type=MEDIA_TYPES[format.value])


@router.post("/{id}/predict", responses=documented(404, 409, 413), openapi_extra=json_body(Moves))
async def predict(
    job_id: JobId, request: Request, service: Service, owner: Owner, group: Group = None
) -> dict[str, Change]:
    """The change in every node, with a 95% interval, if some nodes are moved by so much."""
    asked = await read_body(request, Moves)
    return await with_result(service, owner, job_id, group, lambda own: own.predict(asked.moves))


@router.get("/{id}/targets", responses=documented(404, 409))
async def next_targets(
    job_id: JobId, service: Service, owner: Owner, group: Group = None
) -> tuple[Target, ...]:
    """The nodes, ranked by how many open edges perturbing each would settle."""
    return await with_result(service, owner, job_id, group, Result.next_targets)


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


async def with_result(
    service: Parts, owner: str, job_id: str, group: str | None, use: Callable[[Result], T]
) -> T:
    """Load the result of a job, or of one of its groups, and use it, off the event loop."""
    return await _read(service, owner, job_id, lambda stored: use(_load(stored, group)))


async def _read(service: Parts, owner: str, job_id: str, use: Callable[[bytes], T]) -> T:
    job = await to_thread.run_sync(service.jobs.get, owner, job_id)
    limiter = _LARGE_READERS if job.nodes >= LARGE_NODES else None
    return await to_thread.run_sync(
        lambda: use(service.jobs.result(owner, job_id)), limiter=limiter
    )


def _load(stored: bytes, group: str | None) -> Result:
    result = load_result(stored, Result)
    if group is not None and group not in result.groups:
        raise InvalidInputError(f"This result has no group {quote(group)}.")
    return result if group is None else cast(Result, result.groups[group])

"""The routes under /v1/jobs."""

import math
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from graphshift.errors import GraphshiftError, InvalidInputError
from graphshift.io.messages import quote
from graphshift.io.schema import JobName, Model, parse_request
from graphshift.jobs.records import Job
from graphshift_app.access import is_forwarded
from graphshift_app.context import Owner, Service
from graphshift_app.openapi import JOB_REQUEST, json_body
from graphshift_app.problems import documented
from graphshift_app.uploads import receive


async def _refuse_unknown_parameters(request: Request) -> None:
    """An option that was put in the URL, or a misspelt `format`, must not be ignored."""
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    for name in request.query_params.keys() - known:
        advice = f"only {', '.join(known)}" if known else "none: a job's options go in its body"
        raise InvalidInputError(f"The URL has a parameter {quote(name)}, but takes {advice}.")


def job_router() -> APIRouter:
    return APIRouter(
        prefix="/v1/jobs",
        tags=["jobs"],
        dependencies=[Depends(_refuse_unknown_parameters)],
        responses=documented(401, 403, 422, 503),
    )


async def read_body(request: Request, model: type[Model]) -> Model:
    """A JSON body. FastAPI would read one of any size, and only under its media type."""
    async with receive(request) as body:
        if (text := body.json) is None:
            raise InvalidInputError("Send this request as JSON, not as a form.")
        return await body.run(lambda: parse_request(text, model))


router = job_router()

MAX_WAIT = 3600.0  # Seconds; a caller whose network has gone never hangs up.
KEEP_ALIVE = 15.0  # Seconds of silence in an event stream, short of what proxies cut off.

JobId = Annotated[str, Path(alias="id", title="Job id")]


class Renaming(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: JobName | None = Field(description="Null or an empty text removes the name.")


class JobPage(BaseModel):
    jobs: list[Job]
    next: str | None = Field(description="The `cursor` of the next page, if there is one.")


@router.post("", status_code=202, responses=documented(409, 413, 429), openapi_extra=JOB_REQUEST)
async def submit_job(
    request: Request,
    response: Response,
    service: Service,
    owner: Owner,
    idempotency_key: Annotated[
        str | None, Header(max_length=255, description="The same key gives the same job.")
    ] = None,
) -> Job:
    """Check the data, store what the estimator needs of them, and queue a job.

    In a form, the k-th part of a name belongs to the k-th process.
    """
    await run_in_threadpool(service.jobs.admit, owner, idempotency_key)
    async with receive(request, fingerprinted=bool(idempotency_key)) as body:

        def store() -> Job:
            job = service.jobs.submit(owner, *body.read(), idempotency_key, body.fingerprint)
            service.doorbell.ring()
            return job

        job = await body.run(store)
    # A proxy may have cut a prefix off the path. nginx by default shows only as HTTP/1.0.
    proxied = is_forwarded(request.headers) or request.scope["http_version"] == "1.0"
    response.headers["Location"] = f"{'..' if proxied else ''}{router.prefix}/{job.id}"
    return job


@router.get("")
def list_jobs(
    service: Service,
    owner: Owner,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[str, Query(pattern="^[0-9a-f-]*$", description="A page's `next`.")] = "",
) -> JobPage:
    """The caller's jobs, newest first."""
    jobs, following = service.jobs.page(owner, limit, cursor)
    return JobPage(jobs=jobs, next=following)


@router.get("/{id}", responses=documented(404))
async def get_job(
    job_id: JobId,
    request: Request,
    service: Service,
    owner: Owner,
    wait: Annotated[
        float, Query(ge=0, description="Reply once the job ends, or after these seconds.")
    ] = 0,
) -> Job:
    """The job as it is now, or as soon as it ends."""
    async with aclosing(service.watch.follow(owner, job_id, min(wait, MAX_WAIT))) as states:
        async for state in states:
            job = state
            if await request.is_disconnected():
                break
    return job


@router.patch("/{id}", responses=documented(404, 413), openapi_extra=json_body(Renaming))
async def rename_job(job_id: JobId, request: Request, service: Service, owner: Owner) -> Job:
    """Change the job's name."""
    asked = await read_body(request, Renaming)
    return await run_in_threadpool(service.jobs.rename, owner, job_id, asked.name)


@router.get(
    "/{id}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}} | documented(404),
)
def follow_job(job_id: JobId, service: Service, owner: Owner) -> StreamingResponse:
    """Server-sent events. Each one's data is the whole job; the stream ends when the job does."""
    service.jobs.get(owner, job_id)

    async def events() -> AsyncIterator[str]:
        shown, shown_at = None, 0.0
        # Once the reply has begun, a deleted job or a lost store can only end it.
        with suppress(GraphshiftError):
            async with aclosing(service.watch.follow(owner, job_id, math.inf)) as states:
                async for job in states:
                    if job != shown or time.monotonic() - shown_at > KEEP_ALIVE:
                        yield f"data: {job.model_dump_json()}\n\n"
                        shown, shown_at = job, time.monotonic()

    unbuffered = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events(), headers=unbuffered, media_type="text/event-stream")


@router.post("/{id}/cancel", responses=documented(404))
def cancel_job(job_id: JobId, service: Service, owner: Owner) -> Job:
    """Stop the job. One that has ended stays as it is."""
    return service.jobs.cancel(owner, job_id)


@router.delete("/{id}", status_code=204, responses=documented(404))
def delete_job(job_id: JobId, service: Service, owner: Owner) -> None:
    """Stop the job, and remove it with its data and its result."""
    service.jobs.delete(owner, job_id)

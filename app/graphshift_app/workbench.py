"""The routes that work on a result: its ranked edges, its figures, and comparisons."""

from collections.abc import Callable
from typing import Annotated, Literal, TypeVar, cast

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool

from graphshift.comparison import Comparison, compare
from graphshift.errors import InvalidInputError
from graphshift.io.known_edges import read_known_edges
from graphshift.io.messages import quote
from graphshift.ranking import RankedEdge, ranked_edges
from graphshift.result import Result
from graphshift_app.context import Owner, Parts, Service
from graphshift_app.jobs import JobId, job_router
from graphshift_app.problems import documented
from graphshift_app.results import with_result
from graphshift_app.uploads import receive

router = job_router()
T = TypeVar("T")

Group = Annotated[str | None, Query(description="With the option `by`: this group's network.")]
Top = Annotated[
    int | None, Query(ge=0, description="The edges down to this `rank`, not the listed ones.")
]

_PICTURES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
_EDGES = {"type": "object", "properties": {"edges": {"type": "string", "format": "binary"}}}
_REQUEST = {
    "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _EDGES}}}
}


@router.get("/{id}/ranking", responses=documented(404, 409))
async def get_ranking(
    job_id: JobId, service: Service, owner: Owner, group: Group = None
) -> list[RankedEdge]:
    """The listed edges and then the candidates, with the expected number of false ones so far."""
    return await _use(service, owner, job_id, group, ranked_edges)


@router.get(
    "/{id}/figure",
    response_class=Response,
    responses={200: {"content": {kind: {} for kind in _PICTURES.values()}}} | documented(404, 409),
)
async def get_figure(
    job_id: JobId,
    service: Service,
    owner: Owner,
    panel: Literal["overview", "network", "shift", "filter", "residuals"] = "network",
    format: Literal["svg", "pdf", "png"] = "svg",
    node: Annotated[str | None, Query(description="Show this node's causes and effects.")] = None,
    top: Top = None,
    group: Group = None,
) -> Response:
    """A figure for a paper, with the job's name as its title."""
    job = await run_in_threadpool(service.jobs.get, owner, job_id)
    title = ": ".join(filter(None, [job.name, group]))

    def drawn(result: Result) -> bytes:
        from graphshift.plotting import View, picture  # An API that never draws starts sooner.

        return picture(result, format, View(panel, title, node, top))

    download = {"Content-Disposition": f'attachment; filename="{job_id}-{panel}.{format}"'}
    content = await _use(service, owner, job_id, group, drawn)
    return Response(content, headers=download, media_type=_PICTURES[format])


@router.get("/{id}/comparison", responses=documented(404, 409))
async def compare_jobs(
    job_id: JobId,
    service: Service,
    owner: Owner,
    other: Annotated[str, Query(description="The id of another job.")],
    top: Top = None,
    group: Group = None,
) -> Comparison:
    """Which edges of another job this one found, reversed or missed, and which are new."""
    theirs = await _use(service, owner, other, None, lambda result: result)
    return await _use(service, owner, job_id, group, lambda own: compare(own, theirs, top))


@router.post("/{id}/comparison", responses=documented(404, 409, 413), openapi_extra=_REQUEST)
async def compare_with_known_edges(
    job_id: JobId,
    request: Request,
    service: Service,
    owner: Owner,
    top: Top = None,
    group: Group = None,
) -> Comparison:
    """The same for known `edges`: a table with the columns source and target. Nothing is kept."""
    async with receive(request) as body:
        if [field for field, _ in body.parts] != ["edges"]:
            raise InvalidInputError("Send a multipart form with one part, named edges.")
        known = await body.run(lambda: read_known_edges(body.parts[0][1]))
    return await _use(service, owner, job_id, group, lambda own: compare(own, known, top))


async def _use(
    service: Parts, owner: str, job_id: str, group: str | None, use: Callable[[Result], T]
) -> T:
    def use_group(result: Result) -> T:
        if group is not None and group not in result.groups:
            raise InvalidInputError(f"This result has no group {quote(group)}.")
        return use(result if group is None else cast(Result, result.groups[group]))

    return await with_result(service, owner, job_id, use_group)

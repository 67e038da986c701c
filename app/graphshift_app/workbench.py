"""The routes that work on a result: its ranked edges, its figures, and comparisons."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool

from graphshift.comparison import Comparison, compare
from graphshift.errors import InvalidInputError
from graphshift.io import read_known_edges
from graphshift.ranking import RankedEdge, ranked_edges
from graphshift.result import Result
from graphshift_app.context import Owner, Service
from graphshift_app.jobs import JobId, job_router
from graphshift_app.openapi import FILE, form_body
from graphshift_app.problems import documented
from graphshift_app.results import Group, attachment, with_result
from graphshift_app.uploads import receive

router = job_router()

Top = Annotated[
    int | None, Query(ge=0, description="The edges down to this `rank`, not the listed ones.")
]

_PICTURES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


@router.get("/{id}/ranking", responses=documented(404, 409))
async def get_ranking(
    job_id: JobId, service: Service, owner: Owner, group: Group = None
) -> list[RankedEdge]:
    """The listed edges and then the candidates, with the expected number of false ones so far."""
    return await with_result(service, owner, job_id, group, ranked_edges)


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

    content = await with_result(service, owner, job_id, group, drawn)
    return Response(
        content, headers=attachment(f"{job_id}-{panel}.{format}"), media_type=_PICTURES[format]
    )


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
    theirs = await with_result(service, owner, other, None, lambda result: result)
    return await with_result(service, owner, job_id, group, lambda own: compare(own, theirs, top))


@router.post(
    "/{id}/comparison",
    responses=documented(404, 409, 413),
    openapi_extra=form_body({"edges": FILE}),
)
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
    return await with_result(service, owner, job_id, group, lambda own: compare(own, known, top))

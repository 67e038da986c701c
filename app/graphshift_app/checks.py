"""Whether options fit each other and the nodes, without the files and before a job is sent."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from graphshift import limits
from graphshift.constraints import settings_of
from graphshift.experiments import EXPERIMENTS
from graphshift.experiments.base import with_order
from graphshift.io import read_options
from graphshift_app.jobs import read_body
from graphshift_app.openapi import json_body
from graphshift_app.problems import documented

router = APIRouter(prefix="/v1", tags=["data"])


class Draft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    nodes: list[str] = Field(max_length=limits.MAX_NODES, description="As /v1/inspect gave them.")
    experiments: list[str] = Field(default=[], description="As /v1/inspect gave them.")
    options: dict[str, Any]


@router.post(
    "/check",
    status_code=204,
    responses=documented(401, 403, 413, 422, 503),
    openapi_extra=json_body(Draft),
)
async def check_options(request: Request) -> None:
    """Refuse the options that a job on these nodes would fail on."""
    await run_in_threadpool(_check, await read_body(request, Draft))


def _check(draft: Draft) -> None:
    settings = settings_of(tuple(draft.nodes), read_options(draft.options))
    for name, kind in EXPERIMENTS.items():
        if name in draft.experiments:
            with_order(kind.constrain(settings))

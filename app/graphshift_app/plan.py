"""The route /v1/plan. A plan takes seconds, so it is answered at once and nothing is kept."""

import time

from anyio import CapacityLimiter, move_on_after, to_thread
from fastapi import APIRouter, Request

from graphshift.errors import TimeLimitError, UnavailableError
from graphshift.planning.records import Plan
from graphshift.planning.request import FIELD, PlanRequest, read_plan_json, read_plan_parts
from graphshift_app.openapi import FILE, OPTIONS, form_body
from graphshift_app.problems import documented
from graphshift_app.uploads import Body, receive

router = APIRouter(prefix="/v1", tags=["planning"])

MAX_WAIT, TIME_LIMIT = 30.0, 75.0  # Seconds: together, below what the client waits for a reply.

_PLANNERS = CapacityLimiter(1)  # Its own, so that plans never hold up the uploads of jobs.
_PARTS = {
    FIELD: {"type": "array", "items": FILE},
    "bundle": FILE,
    "nodes": FILE,
    "options": OPTIONS | {"examples": ['{"density": 0.1}']},
}


@router.post(
    "/plan",
    responses=documented(401, 403, 413, 422, 503),
    openapi_extra=form_body(_PARTS, PlanRequest),
)
async def plan_experiment(request: Request) -> Plan:
    """Say whether these input covariances identify a network, and how many samples it takes."""
    async with receive(request) as body:
        with move_on_after(MAX_WAIT):  # This cuts short only the wait: a thread runs to its end.
            return await to_thread.run_sync(_answer, body, limiter=_PLANNERS)
    raise UnavailableError("The service is busy with other plans. Try again, or plan locally.")


def _answer(body: Body) -> Plan:
    from graphshift.planning.forecast import forecast  # An API that never plans needs no solver.

    deadline = time.monotonic() + TIME_LIMIT

    def check(stage: str, fraction: float) -> None:
        if time.monotonic() > deadline:
            raise TimeLimitError(
                f"The plan took over {TIME_LIMIT:.0f} s. Run `graphshift plan` without --server."
            )

    asked = read_plan_parts(body.parts) if body.json is None else read_plan_json(body.json)
    return forecast(*asked, check)

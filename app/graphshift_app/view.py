"""A result as the page shows it. As JSON, its matrices would take 120 MB at 1,000 nodes."""

import base64
from typing import Any

import orjson
from fastapi import Response

from graphshift.ranking import ranked_edges
from graphshift.record import MATRICES
from graphshift.result import Result
from graphshift_app.context import Owner, Service
from graphshift_app.jobs import JobId, job_router
from graphshift_app.results import Group, with_result

router = job_router()


@router.get("/{id}/view", include_in_schema=False)
async def get_view(job_id: JobId, service: Service, owner: Owner, group: Group = None) -> Response:
    content = await with_result(service, owner, job_id, group, _view)
    return Response(content, media_type="application/json")


def _view(result: Result) -> bytes:
    """The fields of the result, and its ranking. S and H are 32-bit floats, by rows, in base64."""
    view: dict[str, Any] = {k: v for k, v in vars(result).items() if k not in MATRICES}
    for name, matrix in (("shift", result.shift), ("filter", result.filter)):
        view[name] = base64.b64encode(matrix.astype("<f4").tobytes()).decode()
    view |= {
        "groups": list(result.groups),
        "ranking": ranked_edges(result),
        "targets": None if result.confidence is None else result.next_targets(),
    }
    return orjson.dumps(view, option=orjson.OPT_SERIALIZE_NUMPY)

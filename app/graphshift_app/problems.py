"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from graphshift import errors
from graphshift.jobs.records import Failure, failure

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER = {"Retry-After": "5"}  # Seconds; about the time that Redis takes to restart.

_STATUSES = {
    errors.UnauthorizedError.code: 401,
    errors.ForbiddenError.code: 403,
    errors.NotFoundError.code: 404,
    errors.NoResultError.code: 409,
    errors.IdempotencyError.code: 409,
    errors.TooLargeError.code: 413,
    errors.QueueFullError.code: 429,
    errors.GraphshiftError.code: 500,
    errors.UnavailableError.code: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: RETRY_AFTER, 503: RETRY_AFTER}


class ProblemDocument(Failure):
    type: str = "about:blank"
    title: str
    status: int = Field(description="The HTTP status.")


def problem_response(error: errors.GraphshiftError) -> Response:
    status = _STATUSES.get(error.code, 422)
    return _response(status, error.code, error.detail, _HEADERS.get(status))


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can refuse with these statuses."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
    return {s: {"description": HTTPStatus(s).phrase, "content": content} for s in statuses}


def add_handlers(app: FastAPI) -> None:
    for kind in (
        errors.GraphshiftError,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
        Exception,  # Starlette raises these again after the reply, so they reach the log.
    ):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    match error:
        case errors.GraphshiftError():
            return problem_response(error)
        case RequestValidationError():
            first = error.errors()[0]
            detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
            return problem_response(errors.InvalidInputError(detail))
        case HTTPException():
            status = HTTPStatus(error.status_code)
            asked = f"{request.method} {request.scope['path']}"
            slash = " Leave out the last slash." if asked[-1] == "/" else ""
            detail = f"{error.detail}: {asked}.{slash} The API is described at /docs."
            return _response(status, status.name.lower(), detail, error.headers)
        case ClientDisconnect():
            return problem_response(errors.InvalidInputError("The upload broke off."))
    detail = "The service met a fault of its own. Its log holds the details."
    return problem_response(errors.GraphshiftError(detail))


def _response(status: int, code: str, detail: str, headers: Mapping[str, str] | None) -> Response:
    document = ProblemDocument(
        title=HTTPStatus(status).phrase, status=status, **failure(code, detail).model_dump()
    )
    return Response(document.model_dump_json(), status, headers, MEDIA_TYPE)

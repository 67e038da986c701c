"""The web page and the API docs: static files that may call this service and nothing else."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

# The charts hold their rasters as data URLs; no other source but the service itself is allowed.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # Checked by ETag, so that an upgrade never mixes two versions.
}

mimetypes.add_type("text/javascript", ".js")  # Windows may call it text, which browsers won't run.
_FILES = StaticFiles(directory=Path(__file__).with_name("static"))

router = APIRouter()


@router.get("/static/{path:path}", include_in_schema=False)
async def static_file(path: str, request: Request) -> Response:
    response = await _FILES.get_response(path, request.scope)
    response.headers.update(HEADERS)
    return response


@router.get("/", include_in_schema=False)
async def web_page(request: Request) -> Response:
    return await static_file("index.html", request)


@router.get("/docs", include_in_schema=False)
async def api_docs(request: Request) -> Response:
    return await static_file("docs.html", request)

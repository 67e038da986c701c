"""Put the HTTP application together."""

from importlib.metadata import metadata

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from graphshift_app import (
    checks,
    example,
    health,
    inspection,
    jobs,
    page,
    plan,
    results,
    view,
    workbench,
)
from graphshift_app.access import Gate
from graphshift_app.context import Parts
from graphshift_app.openapi import complete_document
from graphshift_app.problems import add_handlers

ROUTES = (jobs, results, workbench, view, inspection, checks, example, plan, health, page)


def create_app(service: Parts) -> FastAPI:
    settings, package = service.jobs.settings, metadata("graphshift")
    app = FastAPI(
        title="graphshift",
        summary=package["Summary"],
        version=package["Version"],
        servers=[{"url": "."}],  # Beside openapi.json, under whatever prefix a proxy adds.
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,  # curl would show the redirect as an empty reply.
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for module in ROUTES:
        app.include_router(module.router)
    add_handlers(app)
    complete_document(app, keyed=bool(settings.api_keys))
    app.add_middleware(Gate, settings=settings)
    app.add_middleware(  # The outer of the two: a browser's preflight carries no key.
        CORSMiddleware,
        allow_origins=settings.cors_origins,
        allow_methods=["GET", "POST", "PATCH", "DELETE"],
        allow_headers=["Authorization", "Idempotency-Key"],
        expose_headers=["Location", "Retry-After", "Content-Disposition"],
    )
    return app

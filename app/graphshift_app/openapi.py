"""The parts of the OpenAPI document that FastAPI cannot see, since no route parses its own body."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from graphshift.io.reader import DATA_FIELDS, PROCESS_FIELDS
from graphshift.io.schema import JobRequest
from graphshift.planning.request import PlanRequest
from graphshift.result import Result
from graphshift_app.access import KEYED_PATHS
from graphshift_app.problems import ProblemDocument

_SCHEMAS = "#/components/schemas/"
FILE = {"type": "string", "format": "binary"}
OPTIONS = {"type": "string", "description": "The options, as JSON."}
_TEXT, _COUNT = {"type": "string"}, {"type": "integer"}
_NO_FILES = {"samples": _COUNT, "input_samples": _COUNT, "targets": _TEXT, "label": _TEXT}


def form_body(parts: dict[str, Any], json: type[BaseModel] | None = None) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads a form, or that model, with `uploads.receive`."""
    form = {"type": "object", "properties": parts}
    content: dict[str, Any] = (
        {"application/json": {"schema": {"$ref": _SCHEMAS + json.__name__}}} if json else {}
    )
    content |= {"multipart/form-data": {"schema": form}}
    return {"requestBody": {"required": True, "content": content}}


JOB_REQUEST = form_body(
    {
        **{name: {"type": "array", "items": _NO_FILES.get(name, FILE)} for name in PROCESS_FIELDS},
        **{name: FILE for name in (*DATA_FIELDS, "bundle", "nodes") if name not in PROCESS_FIELDS},
        "name": _TEXT,
        "options": OPTIONS | {"examples": ["{}"]},
    },
    JobRequest,
)
RESULT = {"schema": {"$ref": f"{_SCHEMAS}Result"}}


class _ResultSchema(GenerateJsonSchema):
    def is_instance_schema(self, schema: Any) -> JsonSchemaValue:
        """An array is a matrix. JSON has null for a number that is unknown or infinite."""
        return {"type": "array", "items": {"type": "array", "items": {"type": ["number", "null"]}}}


def _result_schemas() -> Any:
    config = ConfigDict(arbitrary_types_allowed=True, use_attribute_docstrings=True)
    adapter = TypeAdapter(list[Result], config=config)  # A bare dataclass takes no config.
    return adapter.json_schema(
        ref_template=f"{_SCHEMAS}{{model}}", schema_generator=_ResultSchema, mode="serialization"
    )["$defs"]


def json_body(model: type[BaseModel]) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads this flat model with `read_body`."""
    content = {"application/json": {"schema": model.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


def complete_document(app: FastAPI, *, keyed: bool) -> None:
    generate = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        document = generate()
        _, schemas = models_json_schema(
            [
                (JobRequest, "validation"),
                (PlanRequest, "validation"),
                (ProblemDocument, "serialization"),
            ],
            ref_template=f"{_SCHEMAS}{{model}}",
        )
        document["components"]["schemas"] |= schemas["$defs"] | _result_schemas()
        if keyed:
            document["components"]["securitySchemes"] = {
                "key": {"type": "http", "scheme": "bearer"}
            }
            for path, operations in document["paths"].items():
                for operation in operations.values():
                    operation["security"] = [{"key": []}] if path.startswith(KEYED_PATHS) else []
        return document

    app.openapi = openapi  # type: ignore[method-assign]

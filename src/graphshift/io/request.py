"""The two forms of a request for a job: one JSON document, or the parts of a form."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, ValidationError

from graphshift import limits
from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.documents import parse_json, read_document
from graphshift.io.messages import SHOWN_ITEMS, about, clip, listing, quote
from graphshift.io.reader import PROCESS_FIELDS, read_problem
from graphshift.io.source import Upload
from graphshift.io.table import as_label
from graphshift.options import Options

# The readers check tables: faster than pydantic would, and naming the cell at fault.
Vector = Annotated[list[float], SkipValidation]
Matrix = Annotated[list[list[float]], SkipValidation]
Samples = Annotated[list[list[float | None]], SkipValidation]

Model = TypeVar("Model", bound=BaseModel)

_SINGLE_PARTS = ("nodes", "filter", "series", "bundle", "options")


def _example() -> dict[str, Any]:
    """Exact covariances on a cycle of four nodes with one chord, under H = I + S / 2."""
    shift = np.roll(np.eye(4), 1, axis=0)
    shift[2, 0] = 1
    h = np.eye(4) + shift / 2
    inputs = [
        [[4, 1, 0, 1], [1, 2, 1, 0], [0, 1, 3, -1], [1, 0, -1, 2]],
        [[2, -1, 1, 0], [-1, 5, 0, 2], [1, 0, 2, 1], [0, 2, 1, 3]],
        [[3, 0, -1, 2], [0, 1, 0, -1], [-1, 0, 4, 1], [2, -1, 1, 6]],
    ]
    processes = [
        {"input_covariance": c, "output_covariance": (h @ c @ h.T).tolist()} for c in inputs
    ]
    return {"nodes": ["a", "b", "c", "d"], "processes": processes, "options": {}}


class ProcessRequest(BaseModel):
    """One experiment. In a table, rows are samples and columns are nodes; null is a gap."""

    model_config = ConfigDict(extra="forbid")

    observations: Samples | None = Field(default=None, description="P x N outputs.")
    output_covariance: Matrix | None = Field(default=None, description="Their covariance instead.")
    samples: int | None = Field(default=None, description="P, if only the covariance is given.")
    input_covariance: Annotated[list[list[float]] | list[float], SkipValidation] | None = Field(
        default=None, description="N x N, or N variances."
    )
    input_samples: int | None = Field(
        default=None, description="The number of samples behind an estimated input covariance."
    )
    input_mean: Vector | None = Field(default=None, description="The known mean of the inputs.")
    output_mean: Vector | None = Field(default=None, description="The known mean of the outputs.")
    inputs: Samples | None = Field(
        default=None, description="P x N inputs, paired row by row with the observations."
    )


class JobRequest(BaseModel):
    """Exactly one of `processes`, `filter` and `series`."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, json_schema_extra={"examples": [_example()]}
    )

    nodes: list[str] | None = Field(
        default=None, max_length=limits.MAX_NODES, description="The labels, in the tables' order."
    )
    processes: list[ProcessRequest] | None = Field(default=None, max_length=limits.MAX_PROCESSES)
    filter: Matrix | None = Field(default=None, description="A known H.")
    series: Samples | None = Field(default=None, description="A T x N time series.")
    options: Annotated[Options, SkipValidation] | None = None


def parse_request(body: bytes, model: type[Model]) -> Model:
    with about("the request"):
        document = parse_json(body)
    if isinstance(document, dict) and {"shift", "verdict"} <= document.keys():
        raise InvalidInputError("this holds a result, not a problem.")
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise explained(error, "") from None


def read_json(body: bytes) -> tuple[Dataset, Options]:
    """The job in a JSON request."""
    request = parse_request(body, JobRequest)
    options = read_options({} if request.options is None else request.options)
    processes = [dict(process) for process in request.processes or ()]
    tables = {"filter": request.filter, "series": request.series}
    for prefix, fields in [
        ("", tables),
        *((f"process {k}, ", p) for k, p in enumerate(processes, 1)),
    ]:
        for name, value in fields.items():
            # Above all it must not be text, which the readers would take for a path.
            if not isinstance(value, list | None) and not name.endswith("samples"):
                raise InvalidInputError(f"{prefix}{name}: {quote(value)} is not an array.")
    return read_problem(processes, nodes=request.nodes, **tables), options


def read_parts(parts: Sequence[tuple[str, Upload]]) -> tuple[Dataset, Options]:
    """The job in a multipart request: the k-th part of a name belongs to the k-th process."""
    named, single = sort_parts(parts, PROCESS_FIELDS, _SINGLE_PARTS)
    text = single.pop("options")
    with about("options"):
        values = read_document(text) if text else {}
    options = read_options(values)
    return read_problem(group_processes(named), **single), options


def sort_parts(
    parts: Sequence[tuple[str, Upload]], repeated: Sequence[str], once: Sequence[str]
) -> tuple[dict[str, list[Upload | None]], dict[str, Upload | None]]:
    """The parts of each `repeated` name, and the part of each other. An empty part is None."""
    named: dict[str, list[Upload | None]] = {}
    for name, upload in parts:
        if name not in (*repeated, *once):
            raise InvalidInputError(
                f"No part is named {quote(name)}. The names are {', '.join((*repeated, *once))}. "
                "Any option goes into the part options, as JSON."
            )
        named.setdefault(name, []).append(
            replace(upload, siblings=len(parts)) if upload.size() else None
        )
    single = {}
    for name in once:
        single[name], *more = named.pop(name, [None])
        if more:
            raise InvalidInputError(f"The part {name} appears {len(more) + 1} times. Send it once.")
    return named, single


def group_processes(columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """From a list of values for each field to the fields of each process."""
    if len({len(values) for values in columns.values()}) > 1:
        counts = ", ".join(f"{len(values)} {name}" for name, values in columns.items())
        raise InvalidInputError(
            f"There are {counts}. Give a field once for every process or not at all, and leave "
            "it empty where a process lacks it."
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def read_options(values: object) -> Options:
    """The checked options of a job."""
    return read_model(values, Options)


def read_model(values: object, model: type[Model]) -> Model:
    """Checked options of any kind. Nodes may be named by numbers, as they are in the tables."""
    if not isinstance(values, Mapping):
        raise InvalidInputError('options: give an object, as in {"name": "value"}.')
    for name in values.keys() - model.model_fields.keys():
        close = difflib.get_close_matches(clip(name), model.model_fields, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"Use {', '.join(model.model_fields)}."
        raise InvalidInputError(f"options: there is no option {quote(name)}. {advice}")
    checked = dict(values)
    for name in ("forbidden_edges", "required_edges"):
        if name in checked:
            checked[name] = _edges(name, checked[name])
    try:
        return model.model_validate(checked)
    except ValidationError as error:
        raise explained(error, "options, ") from None


def _edges(option: str, edges: Any) -> list[tuple[str, str]]:
    pairs = []
    for edge in edges if np.iterable(edges) else [] if edges is None else [edges]:
        is_pair = isinstance(edge, list | tuple | np.ndarray) and len(edge) == 2
        if not is_pair or not all(isinstance(end, str | int | np.integer) for end in edge):
            raise InvalidInputError(
                f"options, {option}: {quote(edge)} is not a pair [source, target] of labels."
            )
        pairs.append((as_label(edge[0]), as_label(edge[1])))
    return pairs


def explained(error: ValidationError, prefix: str) -> InvalidInputError | TooLargeError:
    """The first few faults, one sentence for each field."""
    faults: dict[str, list[str]] = {}
    errors = error.errors(include_url=False)[:SHOWN_ITEMS]
    for fault in errors:
        path = fault["loc"]
        if path[:1] == ("processes",) and len(path) > 1:
            place = ", ".join([f"process {int(path[1]) + 1}", *map(clip, path[2:3])])
        else:
            place = clip(path[0]) if path else "the request"
        message = fault["msg"].replace("Extra inputs are not permitted", "no field has this name")
        message = re.sub(r"dictionary or instance of \w+", "object", message)
        shown = fault["input"]
        suffix = f", not {listing([shown])}" if isinstance(shown, str | int | float) else ""
        faults.setdefault(place, []).append(message.removeprefix("Input ") + suffix)
    detail = " ".join(f"{prefix}{place}: {'; or '.join(texts)}." for place, texts in faults.items())
    too_long = any(fault["type"] == "too_long" for fault in errors)
    return TooLargeError(detail) if too_long else InvalidInputError(detail)

"""The two forms of a request for a job: one JSON document, or the parts of a form."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SkipValidation,
    StringConstraints,
    ValidationError,
)

from graphshift import limits
from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.documents import parse_json, read_document
from graphshift.io.labels import as_label, as_list
from graphshift.io.messages import SHOWN_ITEMS, about, clip, decoding, listing, quote
from graphshift.io.reader import DATA_FIELDS, PROCESS_FIELDS, read_problem, several
from graphshift.io.source import Upload
from graphshift.options import Options

# The readers check tables: faster than pydantic would, and naming the cell at fault.
Vector = Annotated[list[float], SkipValidation]
Matrix = Annotated[list[list[float]], SkipValidation]
Samples = Annotated[list[list[float | None]], SkipValidation]
Frame = Annotated[
    list[list[float | str | None]] | list[dict[str, float | str | None]] | dict[str, list[Any]],
    SkipValidation,
]
JobName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.MAX_LABEL_LENGTH)
]

Model = TypeVar("Model", bound=BaseModel)

_LISTED_PARTS = ("table", "series")
_SINGLE_PARTS = ("nodes", "filter", "filter_error", "bundle", "options", "name")
_TEXT_BYTES = 2**20  # Of a part that holds a name, or the targets of a process.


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

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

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
    targets: list[str] | None = Field(
        default=None, description="The labels of the perturbed nodes; none in a control."
    )
    label: str | None = Field(default=None, description="Its name in messages and residuals.")


class JobRequest(BaseModel):
    """A `table`, `processes` or a `filter`; and a `series`, beside them or alone."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, json_schema_extra={"examples": [_example()]}
    )

    nodes: list[str] | None = Field(
        default=None, max_length=limits.MAX_NODES, description="The labels, in the tables' order."
    )
    processes: list[ProcessRequest] | None = Field(default=None, max_length=limits.MAX_PROCESSES)
    table: Frame | None = Field(
        default=None,
        description="All samples, with columns that say what each row is: rows under a header, "
        "an object for each row, or an object of columns. Or a list of such tables.",
    )
    filter: Samples | None = Field(default=None, description="A known H; null is a gap.")
    filter_error: Annotated[list[list[float | None]] | float, SkipValidation] | None = Field(
        default=None, description="The standard errors of its entries, or one for all."
    )
    series: Frame | None = Field(
        default=None, description="A T x N time series, or a list of them, one for each run."
    )
    inputs: Frame | None = Field(default=None, description="T x K stimuli beside the series.")
    name: JobName | None = Field(default=None, description="The name of the job.")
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


def read_arguments(processes: Any, **arguments: Any) -> tuple[Dataset, Options]:
    """The job in the arguments of `graphshift.infer`: those that are no data are its options."""
    data = {name: arguments.pop(name, None) for name in (*DATA_FIELDS, "nodes", "bundle")}
    options = read_options(arguments)
    return read_problem(processes, options=options, **data), options


def read_json(body: bytes, overrides: Mapping[str, Any] | None = None) -> tuple[Dataset, Options]:
    """The job in a JSON request. `overrides` outrank its options."""
    request = parse_request(body, JobRequest)
    options = read_options({} if request.options is None else request.options)
    if overrides:
        options = read_options(options.model_dump(exclude_unset=True) | dict(overrides))
    processes = [dict(process) for process in request.processes or ()]
    tables = {name: getattr(request, name) for name in DATA_FIELDS}
    for prefix, fields in [
        ("", tables),
        *((f"process {k}, ", p) for k, p in enumerate(processes, 1)),
    ]:
        for name in fields.keys() - {"samples", "input_samples", "targets", "label"}:
            if fields[name] is not None:
                with about(prefix + name):
                    fields[name] = _tables(fields[name], name)
    problem = read_problem(processes, nodes=request.nodes, options=options, **tables)
    return replace(problem, name=request.name), options


def _tables(value: Any, field: str) -> Any:
    """The table or tables in a JSON value: never text, which the readers would take for a path."""
    if field == "filter_error" and isinstance(value, int | float):
        return value
    if not isinstance(value, list | dict):
        raise InvalidInputError(f"{quote(value)} is not an array.")
    if field in (*_LISTED_PARTS, "inputs") and (tables := several(value)):
        return [_tables(table, "") for table in tables]
    return value


def read_parts(parts: Sequence[tuple[str, Upload]]) -> tuple[Dataset, Options]:
    """The job in a multipart request: the k-th part of a name belongs to the k-th process."""
    arguments, name = arguments_of(parts)
    return replace(read_problem(**arguments), name=name), arguments["options"]


def arguments_of(parts: Sequence[tuple[str, Upload]]) -> tuple[dict[str, Any], str | None]:
    """The arguments of `read_problem` in a multipart request, and the name of its job."""
    named, single = sort_parts(parts, (*PROCESS_FIELDS, *_LISTED_PARTS), _SINGLE_PARTS)
    document = single.pop("options")
    with about("options"):
        values = read_document(document) if document else {}
    name = read_model({"name": _text("name", single.pop("name"))}, JobRequest, "").name
    columns: dict[str, list[Any]] = dict(named)
    for field in columns.keys() & {"targets", "label"}:
        columns[field] = [_text(field, upload) for upload in named[field]]
    return single | group_fields(columns) | {"options": read_options(values)}, name


def _text(field: str, upload: Upload | None) -> str | None:
    with about(field), decoding("UTF-8 text"):
        return upload.rewound().read(_TEXT_BYTES).decode("utf-8-sig").strip() if upload else None


def group_fields(columns: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """From the values of each repeated part or flag to the arguments of `read_problem`."""
    beside_series = "series" in columns and "observations" not in columns
    listed = [name for name in (*_LISTED_PARTS, *["inputs"] * beside_series) if name in columns]
    arguments = {name: [*filter(None, columns[name])] or None for name in listed}
    others = {name: values for name, values in columns.items() if name not in listed}
    if any(targets := others.get("targets", ())):  # Beside targets, an empty text marks a control.
        others["targets"] = [own or "" for own in targets]
    return arguments | {"processes": group_processes(others)}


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


def read_model(values: object, model: type[Model], prefix: str = "options, ") -> Model:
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
    for name in checked.keys() & {"covariates", "missing_values"}:
        checked[name] = as_list(checked[name])
    for name in checked.keys() & {"control", "by", *(n for n in checked if n.endswith("_column"))}:
        if isinstance(checked[name], int | float):
            checked[name] = as_label(checked[name])
    if "tiers" in checked:
        checked["tiers"] = [[*map(as_label, as_list(tier))] for tier in as_list(checked["tiers"])]
    try:
        return model.model_validate(checked)
    except ValidationError as error:
        raise explained(error, prefix) from None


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

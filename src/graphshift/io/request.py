"""The forms of a request for a job: the arguments of a call, a JSON document, or parts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError
from graphshift.io.documents import read_document
from graphshift.io.messages import about, decoding, quote
from graphshift.io.options import read_model, read_options
from graphshift.io.reader import DATA_FIELDS, PROCESS_FIELDS, read_problem, several
from graphshift.io.schema import JobRequest, parse_request
from graphshift.io.source import Upload
from graphshift.options import Options

_LISTED_PARTS = ("table", "series")
_SINGLE_PARTS = ("nodes", "filter", "filter_error", "bundle", "options", "name")
_TEXT_BYTES = 2**20  # Of a part that holds a name, or the targets of a process.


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

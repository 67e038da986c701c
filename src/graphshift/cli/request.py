"""The request that the files and the flags of a command line make."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from graphshift.cli.files import is_request, sort_files
from graphshift.cli.flags import flag, option_flags
from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError
from graphshift.io import read_json, read_options, read_problem
from graphshift.io.documents import read_document
from graphshift.io.messages import about
from graphshift.io.request import group_fields
from graphshift.io.schema import ProcessRequest
from graphshift.io.source import open_file
from graphshift.limits import MAX_JSON_BYTES
from graphshift.options import Options

_LISTED_FILES = {
    "table": "All samples, with columns that say what each row is. May be repeated.",
    "series": "A T x N time series. Once for each run.",
}
_SINGLE_FILES = {
    "filter": "A known H.",
    "filter_error": "The standard errors of its entries; or one number for all.",
    "bundle": "A whole problem in one npz, MAT, xlsx or zip file.",
    "nodes": "The labels of the nodes, one to a line; or the labels themselves, as a,b,c.",
    "options": "Options as a JSON object; flags override them.",
}
_METAVARS = {"samples": "COUNT", "input_samples": "COUNT", "targets": "A,B", "label": "TEXT"}
_OVERRIDDEN = {"label", "nodes", "options"}  # Their flags beat what lies among the files.


def data_flags() -> Iterator[click.Option]:
    """A flag for each field of a request, and for each option."""
    fields = ProcessRequest.model_fields.items()
    repeated = {name: f"{field.description} Once for each process." for name, field in fields}
    for name, help in (repeated | _LISTED_FILES).items():
        kind = str if name in ("targets", "label") else click.Path()
        yield flag(name, multiple=True, metavar=_METAVARS.get(name, "FILE"), type=kind, help=help)
    yield from (flag(name, metavar="FILE", help=help) for name, help in _SINGLE_FILES.items())
    yield from option_flags(Options)


class Request:
    """Making it checks the command line. The slow part, reading the files, is left to `read`."""

    def __init__(self, files: Sequence[Path], flags: dict[str, Any]) -> None:
        given = {name: value for name, value in flags.items() if value not in (None, ())}
        self._options = {name: given.pop(name) for name in Options.model_fields if name in given}
        self._json = files[0] if is_request(files) and not given else None
        self._repeated, self._single = ({}, {}) if self._json else _fields(files, given)
        values = (value for column in self._repeated.values() for value in column if value)
        self.sources = [*map(str, files), *self._single.values(), *values]

    def read(self) -> tuple[Dataset, Options]:
        if self._json:
            with about(str(self._json)), self._json.open("rb") as file:
                return read_json(file.read(MAX_JSON_BYTES + 1), self._options)
        single = dict(self._single)
        if "," in (nodes := single.get("nodes", "")) and not os.path.exists(nodes):  # noqa: PTH110
            single["nodes"] = nodes.split(",")
        options = read_options(_saved_options(single.pop("options", None)) | self._options)
        arguments = group_fields(_spread(self._repeated)) | single
        return read_problem(**arguments, options=options), options


def _fields(
    files: Sequence[Path], flags: dict[str, Any]
) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The values of each field that repeats, and the value of each other."""
    processes, found = sort_files(files)
    single = {name: flags.pop(name) for name in _SINGLE_FILES if name in flags}
    repeated = {name: [value or None for value in values] for name, values in flags.items()}
    if "table" in found and "series" not in repeated and repeated.keys() - _LISTED_FILES.keys():
        processes = [{"observations": found.pop("table")}]  # The flags describe its process.
    for name in found.keys() & _LISTED_FILES.keys():
        own = found.pop(name)
        repeated[name] = [*([own] if isinstance(own, str) else own), *repeated.get(name, ())]
    columns = {name: [p.get(name) for p in processes] for name in set().union(*processes)}
    if twice := ({*columns, *found} & {*repeated, *single}) - _OVERRIDDEN:
        raise InvalidInputError(f"Give {min(twice)} either among FILES or with its flag, not both.")
    if not (columns or repeated or found or single):
        raise click.UsageError("Give the files to read. `graphshift simulate` writes an example.")
    return columns | repeated, found | single


def _spread(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """A count that is given once holds for every process."""
    processes = max((len(v) for name, v in columns.items() if name not in _LISTED_FILES), default=0)
    return {
        name: values * processes if name.endswith("samples") and len(values) == 1 else values
        for name, values in columns.items()
    }


def _saved_options(path: str | None) -> dict[str, Any]:
    if path is None:
        return {}
    with about(path), ExitStack() as files:
        return read_options(read_document(open_file(path, files))).model_dump(exclude_unset=True)

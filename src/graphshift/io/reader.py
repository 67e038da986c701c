"""From what a request holds to a checked `Dataset`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import fields, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError
from graphshift.io.bundle import read_bundle
from graphshift.io.labels import Labels
from graphshift.io.messages import about, listing
from graphshift.io.nodes import check_size
from graphshift.io.source import is_file, place_of
from graphshift.io.table import Column
from graphshift.io.tables.assembly import assemble
from graphshift.io.tables.entries import Entry
from graphshift.io.tables.filters import read_filter
from graphshift.io.tables.long import responses
from graphshift.io.tables.opening import Opener
from graphshift.io.tables.vocabulary import Kind, Role
from graphshift.options import Options
from graphshift.process import Process

PROCESS_FIELDS = tuple(field.name for field in fields(Process))
DATA_FIELDS = ("table", "filter", "filter_error", "series", "inputs")


def read_problem(
    processes: Iterable[Process | Mapping[str, Any]] = (),
    *,
    nodes: Any = None,
    table: Any = None,
    filter: Any = None,
    filter_error: Any = None,
    series: Any = None,
    inputs: Any = None,
    bundle: Any = None,
    options: Options | None = None,
) -> Dataset:
    """Read, check and align a `table`, `processes` or a `filter`, and a `series`; or a `bundle`.

    A table is an array, a frame, a path or an `Upload`. `table`, `series` and its `inputs` may each
    be a list of tables. `options` say what their columns are.
    """
    listed, options = _as_processes(processes), options or Options()
    kinds = {"processes": listed or None, "table": table, "filter": filter, "series": series}
    given = [name for name, value in (kinds | {"bundle": bundle}).items() if value is not None]
    if len(given) != 1 and given not in (["processes", "series"], ["table", "series"]):
        raise InvalidInputError(
            "Give a table, or exactly one of processes, filter, series and bundle; this has "
            f"{' and '.join(given) or 'none of them'}. Only a series may stand beside a table or "
            "processes."
        )
    beside = (("filter_error", filter_error, "filter"), ("inputs", inputs, "series"))
    for name, value, needed in beside:
        if value is not None and needed not in given:
            raise InvalidInputError(f"{name} belongs beside a {needed}, and this has none.")
    if filter is not None:
        with Opener(nodes, options) as opener:
            return read_filter(opener, filter, filter_error)
    if bundle is None:
        return _read(listed, nodes, options, table, series, inputs)
    with about(place_of("bundle", bundle)), ExitStack() as files:
        if isinstance(content := read_bundle(bundle, files), Dataset):
            if nodes is not None:
                raise InvalidInputError("a saved problem has its nodes: leave `nodes` out.")
            return content
        arguments, notes = content
        arguments |= {} if nodes is None else {"nodes": nodes}
        problem = read_problem(**arguments, options=options)
    return replace(problem, repairs=(*notes, *problem.repairs))


def _read(processes: list[Process], nodes: Any, options: Options, *sources: Any) -> Dataset:
    tables, series, inputs = ([] if own is None else several(own) or [own] for own in sources)
    if inputs and len(inputs) != len(series):
        raise InvalidInputError(
            f"There are {len(series)} series and {len(inputs)} inputs. Give inputs once for each."
        )
    check_size(len(tables) + len(series))
    given: dict[Kind, list[Process]] = {
        "observations": processes,
        "table": [Process(observations=own) for own in tables],
        "series": [Process(observations=y, inputs=x) for y, x in zip_longest(series, inputs)],
    }
    with Opener(nodes, options, len(processes) + len(tables), len(series)) as opener:
        entries = [Entry(opener, kind, *own) for kind in given for own in enumerate(given[kind], 1)]
        problem = assemble(opener, entries)
    is_new = (
        (tables and options.input_model != "white")
        or len(series) + bool(processes) > 1
        or any(own.targets is not None for own in problem.conditions)
        or any(own.input_labels not in ((), problem.nodes) for own in problem.conditions)
    )
    return replace(problem, expects_rows=bool(is_new or inputs))


def read_input_covariances(
    sources: Sequence[Any], nodes: Any = None
) -> tuple[Labels, list[Array], tuple[str, ...]]:
    """The labels, the aligned covariances and the repairs of an experiment yet to be run."""
    if not len(sources):
        raise InvalidInputError("Give at least one input_covariance.")
    opener, numbered = Opener(nodes, Options(), len(sources)), enumerate(sources, 1)
    read = [opener.matrix("input_covariance", own, f"process {k}, ") for k, own in numbered]
    return opener.nodes.settle(read[0]), [*map(opener.nodes.aligned, read)], opener.repairs()


def preview_columns(
    source: Any, kind: Kind, nodes: Any, options: Options
) -> list[tuple[str, Role | None, Column]]:
    """Each column's name, its role unless that is ambiguous, and its first cells; text first."""
    roles: dict[str, Any] = {}
    with Opener(nodes, options) as opener:
        table = opener.table(kind, source)
        with suppress(InvalidInputError):
            if kind != "table" or not responses(table, "", ()):
                samples = opener.samples("", table, kind)
                table, roles = samples.table, samples.roles.by_column
    header = table.columns or map(str, range(table.width))
    columns = (*table.side.items(), *zip(header, table.values.T, strict=True))
    return [(n, roles.get(n, None if table.columns else "node"), cells) for n, cells in columns]


def several(source: Any) -> list[Any]:
    """The tables in a list of tables; none if `source` is anything else, such as one table."""
    if not isinstance(source, list | tuple) or not source:
        return []
    first = source[0]
    if isinstance(first, Mapping):
        first = list(first.values())
    is_nested = isinstance(first, list | tuple) and any(
        isinstance(cell, list | tuple | Mapping | np.ndarray) for cell in first[:1]
    )
    is_table = is_nested or len(getattr(first, "shape", ())) == 2
    return list(source) if is_table or is_file(first) else []


def _as_processes(processes: Any) -> list[Process]:
    if isinstance(processes, Process | Mapping):
        processes = [processes]
    if processes is None:
        return []
    if isinstance(processes, str) or not isinstance(processes, Iterable):
        raise InvalidInputError(
            "processes: give a list of Process objects or of dicts. One table goes in as table."
        )
    listed = list(processes)
    check_size(len(listed))
    for k, process in enumerate(listed, 1):
        if not isinstance(process, Process | Mapping):
            raise InvalidInputError(f"process {k}: give a Process, as in Process(observations=y).")
        if isinstance(process, Mapping) and (unknown := process.keys() - PROCESS_FIELDS):
            raise InvalidInputError(
                f"process {k}: {listing(unknown)} is not a field. The fields are "
                f"{', '.join(PROCESS_FIELDS)}."
            )
    return [p if isinstance(p, Process) else Process(**p) for p in listed]

"""From the tables of an experiment to a checked `Dataset`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.memory import Memory
from graphshift.data.moments import Moments
from graphshift.errors import InvalidInputError
from graphshift.io import samples
from graphshift.io.bundle import read_bundle
from graphshift.io.formats import open_table, read_count, read_labels
from graphshift.io.matrices import check_covariance, read_matrix
from graphshift.io.messages import about, listing
from graphshift.io.nodes import Nodes, check_size, positions
from graphshift.io.row_order import in_order_of, oldest_first
from graphshift.io.source import file_name, is_file
from graphshift.io.table import Labels, Table
from graphshift.options import Options
from graphshift.process import Process

PROCESS_FIELDS = tuple(field.name for field in fields(Process))
DATA_FIELDS = ("table", "filter", "filter_error", "series", "inputs")
_COVARIANCES = ("output_covariance", "input_covariance")
_MEANS = ("input_mean", "output_mean")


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
    """Read, check and align exactly one of `processes`, `filter`, `series` and `bundle`.

    A table is an array, a pandas frame, a path or an `Upload`.
    """
    listed = _as_processes(processes)
    if table is not None:
        listed += [Process(observations=own) for own in several(table) or [table]]
    if filter_error is not None or inputs is not None or len(several(series)) > 1:
        raise InvalidInputError("filter_error, inputs and several series are not read yet.")
    series = (several(series) or [series])[0]
    kinds = {"processes": listed or None, "filter": filter, "series": series, "bundle": bundle}
    given = [name for name, value in kinds.items() if value is not None]
    if len(given) != 1:
        found = " and ".join(given) or "none of them"
        raise InvalidInputError(
            f"Give exactly one of processes, filter, series and bundle; this has {found}."
        )
    with ExitStack() as files:
        if bundle is None:
            return _Reader(files, nodes).read(listed, filter, series)
        with about(_place("bundle", bundle)):
            content = read_bundle(bundle, files)
            if isinstance(content, Dataset):
                if nodes is not None:
                    raise InvalidInputError("a saved problem has its nodes: leave `nodes` out.")
                return content
            arguments, notes = content
            problem = read_problem(**arguments | ({} if nodes is None else {"nodes": nodes}))
        return replace(problem, repairs=(*notes, *problem.repairs))


def read_input_covariances(
    sources: Sequence[Any], nodes: Any = None
) -> tuple[Labels, list[Array], tuple[str, ...]]:
    """The labels, the aligned covariances and the repairs of an experiment yet to be run."""
    if not len(sources):
        raise InvalidInputError("Give at least one input_covariance.")
    check_size(len(sources), nodes=0)
    with ExitStack() as files:
        return _Reader(files, nodes).read_inputs(sources)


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
    is_table = is_nested or len(getattr(first, "shape", ())) == 2 or bool(file_name(first))
    return list(source) if is_table or is_file(first) else []


def _as_processes(processes: Any) -> list[Process]:
    if isinstance(processes, Process | Mapping):
        processes = [processes]
    if processes is None:
        return []
    if isinstance(processes, str) or not isinstance(processes, Iterable):
        raise InvalidInputError("processes: give a list of Process objects or of dicts.")
    listed = list(processes)
    check_size(len(listed), nodes=0)
    for k, process in enumerate(listed, 1):
        if not isinstance(process, Process | Mapping):
            raise InvalidInputError(f"process {k}: give a Process, as in Process(observations=y).")
        if isinstance(process, Mapping) and (unknown := process.keys() - PROCESS_FIELDS):
            raise InvalidInputError(
                f"process {k}: {listing(unknown)} is not a field. The fields are "
                f"{', '.join(PROCESS_FIELDS)}."
            )
    return [p if isinstance(p, Process) else Process(**p) for p in listed]


def _place(field: str, source: object) -> str:
    name = file_name(source)
    return f"{field} ({name})" if name else field


@dataclass(frozen=True)
class _Piece:
    """A table that has been read, still in its own order of nodes."""

    place: str
    labels: Labels | None
    notes: list[str]


class _Reader:
    """Reads matrices first: they show which way the tables of samples lie."""

    def __init__(self, files: ExitStack, labels: Any) -> None:
        self.files = files
        self.nodes = Nodes()
        self.pieces: list[_Piece] = []
        self.processes = 1
        self.given: Labels | None = None
        if labels is not None:
            with about(_place("nodes", labels)):
                self.given = read_labels(labels, files)
                self.nodes.add("nodes", len(self.given), self.given)
        self.order: Labels = ()

    def read(self, processes: Sequence[Process], filter: Any, series: Any) -> Dataset:
        if filter is not None:
            values, piece = self._matrix("", "filter", filter)
            self._settle(piece)
            return self._problem(Condition(filter=self._aligned(values, piece)))
        if series is not None:
            table, piece = self._samples("", "series", series)
            memory = Memory(table.width)
            with about(piece.place):
                moments, covariance = samples.reduce_series(oldest_first(table), memory)
            self._settle(piece)
            measured = self._measured(moments, covariance, piece, piece)
            if (correlations := memory.correlations()) is not None:
                at = np.ix_(*[self._positions(piece)] * 2)
                measured = replace(measured, memory=correlations[at])
            return self._problem(replace(measured, is_series=True))

        self.processes = len(processes)
        prefixes = [f"process {k}, " for k in range(1, len(processes) + 1)]
        for k, process in enumerate(processes, 1):
            with about(f"process {k}"):
                _check_fields(process)
        matrices = [
            {
                name: self._matrix(prefix, name, getattr(process, name))
                for name in (*_COVARIANCES, *_MEANS)
                if getattr(process, name) is not None
            }
            for prefix, process in zip(prefixes, processes, strict=True)
        ]
        sampled = list(map(self._observations, prefixes, processes))
        self._settle(sampled[0][2] if sampled[0] else matrices[0]["output_covariance"][1])

        measurements = []
        for prefix, process, read in zip(prefixes, processes, matrices, strict=True):
            known: dict[str, Any] = {name: self._aligned(*read[name]) for name in read}
            for name in ("samples", "input_samples"):
                if (count := getattr(process, name)) is not None:
                    with about(prefix + name):
                        known[name] = read_count(count, self.files)
            summary = sampled.pop(0)
            if summary is None:
                measurements.append(Condition(covariance=known.pop("output_covariance"), **known))
                continue
            measured = self._measured(*summary)
            if known.pop("samples", measured.samples) != measured.samples:
                summary[2].notes.append(f"took samples from its {measured.samples:,} rows")
            if "input_mean" in known and measured.blocks:
                known.setdefault("output_mean", measured.blocks.mean()[: len(self.order)])
            if measured.cross_covariance is not None and "input_covariance" in known:
                summary[2].notes.append("used the paired inputs in place of input_covariance")
                del known["input_covariance"]
                known.pop("input_samples", None)
            measurements.append(replace(measured, **known))
        return self._problem(*measurements)

    def read_inputs(self, sources: Sequence[Any]) -> tuple[Labels, list[Array], tuple[str, ...]]:
        self.processes = len(sources)
        read = [
            self._matrix(f"process {k}, ", "input_covariance", source)
            for k, source in enumerate(sources, 1)
        ]
        self._settle(read[0][1])
        covariances = [self._aligned(*matrix) for matrix in read]
        return self.order, covariances, self._problem().repairs

    def _problem(self, *conditions: Condition) -> Dataset:
        repairs = tuple(f"{p.place}: {note}." for p in self.pieces for note in p.notes)
        return Dataset(nodes=self.order, repairs=repairs, conditions=conditions)

    def _add(self, place: str, count: int, labels: Labels | None, table: Table) -> _Piece:
        self.nodes.add(place, count, labels)
        check_size(self.processes, count)
        self.pieces.append(_Piece(place, labels, table.notes))
        return self.pieces[-1]

    def _matrix(self, prefix: str, field: str, source: object) -> tuple[Array, _Piece]:
        place = _place(prefix + field, source)
        with about(place), ExitStack() as files:
            table = open_table(source, files, field)
            vector = field == "input_covariance" or field in _MEANS
            values, labels = read_matrix(table, self.nodes, vector=vector)
            if field in _MEANS and values.ndim == 2:
                raise InvalidInputError("this is a matrix, but must be one number for each node.")
            piece = self._add(place, len(values), labels, table)
            if field in _COVARIANCES:
                values = np.diag(values) if values.ndim == 1 else values
                values = check_covariance(values, labels, table.notes)
        return values, piece

    def _samples(self, prefix: str, field: str, source: object) -> tuple[Table, _Piece]:
        place = _place(prefix + field, source)
        with about(place):
            table = samples.orient(open_table(source, self.files, field), self.nodes)
            return table, self._add(place, table.width, table.columns, table)

    def _observations(
        self, prefix: str, process: Process
    ) -> tuple[Moments, Array, _Piece, _Piece | None] | None:
        if process.observations is None:
            return None
        outputs, piece = self._samples(prefix, "observations", process.observations)
        if process.inputs is None:
            with about(piece.place):
                return *samples.reduce_table(outputs), piece, None
        inputs, paired = self._samples(prefix, "inputs", process.inputs)
        with about(paired.place):
            inputs = in_order_of(outputs, inputs)
        with about(piece.place):
            name = _place("inputs", process.inputs)
            return *samples.reduce_pairs(outputs, inputs, name), piece, paired

    def _settle(self, outputs: _Piece) -> None:
        """Fix the order of the nodes: that of `nodes`, else that of the first outputs."""
        self.order = self.nodes.order(self.given or outputs.labels)

    def _positions(self, piece: _Piece) -> Indices:
        if piece.labels and self.nodes.are(piece.labels):
            return positions(piece.labels, self.order)
        if len(self.nodes.orders) > 1:
            if not self.given:
                first, second, *_ = self.nodes.orders.values()
                raise InvalidInputError(
                    f"{piece.place}: its order of nodes is ambiguous, since it has no labels and "
                    f"{first} and {second} differ in theirs. Label it, or give `nodes`."
                )
            piece.notes.append("has no labels, so it was taken in the order of `nodes`")
        elif piece.labels:
            piece.notes.append(f"matched its numbered columns to {self.nodes.witness} by position")
        return np.arange(len(self.order))

    def _aligned(self, values: Array, piece: _Piece) -> Array:
        at = self._positions(piece)
        return values[at] if values.ndim == 1 else values[np.ix_(at, at)]

    def _measured(
        self, moments: Moments, covariance: Array, outputs: _Piece, inputs: _Piece | None
    ) -> Condition:
        n, at = len(self.order), self._positions(outputs)
        if inputs:
            at = np.concatenate([at, n + (at if inputs is outputs else self._positions(inputs))])
        if (at != np.arange(len(at))).any():
            moments, covariance = moments.reordered(at), covariance[np.ix_(at, at)]
        if not inputs:
            return Condition(
                covariance=covariance,
                samples=moments.samples,
                blocks=moments,
                mean=moments.mean(),
                variance=covariance.diagonal().copy(),
            )
        return Condition(
            covariance=covariance[:n, :n].copy(),
            input_covariance=covariance[n:, n:].copy(),
            cross_covariance=covariance[:n, n:].copy(),
            samples=moments.samples,
            input_samples=moments.samples,
            blocks=moments,
        )


def _check_fields(process: Process) -> None:
    if (process.observations is None) == (process.output_covariance is None):
        raise InvalidInputError("give exactly one of observations and output_covariance.")
    if process.inputs is not None and process.observations is None:
        raise InvalidInputError("inputs are paired row by row with observations: give those too.")
    if process.input_mean is not None and process.observations is process.output_mean is None:
        raise InvalidInputError("input_mean needs output_mean, or observations to take it from.")

"""A problem that `dump_problem` wrote, coming back from outside: nothing in it is trusted."""

from typing import Any

import numpy as np

from graphshift.data.dataset import Condition, Dataset, Rows
from graphshift.data.moments import Moments
from graphshift.errors import InvalidInputError
from graphshift.io.arrays import read_npy
from graphshift.io.containers import Container
from graphshift.io.labels import Labels, check_labels
from graphshift.io.matrices import check_covariance
from graphshift.io.messages import Notes, about, clip, decoding
from graphshift.io.nodes import check_node_count, check_size
from graphshift.io.tables.entries import MAX_COUNT
from graphshift.io.wire import problem_from

_VECTORS = ("mean", "variance", "input_mean", "output_mean")
_MATRICES = ("covariance", "input_covariance", "cross_covariance", "memory")
_WITH_GAPS = ("mean", "variance", "filter", "filter_error", "rows", "inputs")


def read_saved(container: Container) -> Dataset:
    arrays = {name: read_npy(container.open(name)) for name in container.members}
    with decoding("problem"):
        problem = problem_from(arrays)
        _check_texts(*problem.nodes, *problem.repairs, *problem.logged)
        _check_texts(problem.reading, problem.name or "")
        n = len(check_labels(problem.nodes))
        check_node_count(n)
        check_size(len(problem.conditions))
        _require(problem.conditions, "it holds no experiment")
        if problem.within:
            _check_blocks(problem.within, n, problem.within.samples)
        for k, condition in enumerate(problem.conditions, 1):
            with about(clip(condition.label) or f"process {k}"):
                _check(condition, problem.nodes)
    return problem


def _check(condition: Condition, nodes: Labels) -> None:
    n, paired = len(nodes), condition.cross_covariance is not None
    _check_texts(condition.label, condition.group or "", *condition.input_labels)
    held = (condition.covariance, condition.mean, condition.filter)
    _require(any(array is not None for array in held), "output_covariance is missing")
    for name in ("samples", "input_samples"):
        count, least = getattr(condition, name), 1 + (condition.covariance is not None)
        valid = count is None or (isinstance(count, int) and least <= count <= MAX_COUNT)
        _require(valid, f"{name} is not a count")
    targets = condition.targets or ()
    _require(all(type(k) is int and 0 <= k < n for k in targets), "a target is not a node")
    _check_array("counts", condition.counts, (n,), int)
    for name in (*_VECTORS, *_MATRICES, "filter", "filter_error"):
        value = getattr(condition, name)
        _check_array(name, value, (n,) if name in _VECTORS else (n, n))
        if value is not None and name in ("covariance", "input_covariance"):
            with about(name):
                check_covariance(value, nodes, Notes())
    _require(paired or not condition.is_series, "the rows of the series are not paired")
    if paired:
        _require(condition.blocks and condition.input_covariance is not None, "inputs are missing")
    if condition.input_mean is not None:
        _require(condition.output_mean is not None, "output_mean is missing")
    if condition.blocks:
        _check_blocks(condition.blocks, n * (1 + paired), condition.samples)
    if condition.rows:
        _check_rows(condition.rows, n, len(condition.input_labels))


def _check_blocks(blocks: Moments, width: int, samples: int | None) -> None:
    counts = blocks.counts
    _check_array("counts", counts, (len(counts),), int)
    _require((counts > 0).all() and sum(counts.tolist()) == samples, "the blocks do not add up")
    _check_array("means", blocks.means, (len(counts), width))
    _check_array("scatters", blocks.scatters, (len(counts), width, width))


def _check_rows(rows: Rows, nodes: int, inputs: int) -> None:
    count, starts = len(rows.values), rows.starts
    _check_array("rows", rows.values, (count, nodes))
    _check_array("inputs", rows.inputs, (count, inputs))
    for name in ("starts", "runs", "steps"):
        value = getattr(rows, name)
        _check_array(name, value, (len(starts),), int)
        _require(value is None or value.min() >= 0, f"{name} is negative")
    in_order = starts[0] == 0 and (np.diff(starts, append=count) > 0).all()
    _require(in_order and rows.runs.max() < len(starts), "the stretches do not match the rows")


def _check_texts(*texts: object) -> None:
    _require(all(isinstance(text, str) for text in texts), "labels and repairs must be text")
    "".join(map(str, texts)).encode()


def _check_array(name: str, array: Any, shape: tuple[int, ...], kind: type = float) -> None:
    if array is not None:
        valid = array.dtype == kind and array.shape == shape
        valid = valid and not (np.isinf(array) if name in _WITH_GAPS else ~np.isfinite(array)).any()
        _require(valid, f"{name} is not a finite array of the shape {shape}")


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise InvalidInputError(f"the saved problem is damaged: {fault}.")

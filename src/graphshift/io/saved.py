"""A problem that `dump_problem` wrote, coming back from outside: nothing in it is trusted."""

from typing import Any

import numpy as np

from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import InvalidInputError
from graphshift.io.arrays import read_npy
from graphshift.io.containers import Container
from graphshift.io.formats import MAX_COUNT
from graphshift.io.matrices import check_covariance
from graphshift.io.messages import about, decoding
from graphshift.io.nodes import check_node_count, check_size
from graphshift.io.table import Labels, check_labels
from graphshift.io.wire import COUNTS, MATRICES, problem_from


def read_saved(container: Container) -> Dataset:
    arrays = {name: read_npy(container.open(name)) for name in container.members}
    with decoding("problem"):
        problem = problem_from(arrays)
        texts = (*problem.nodes, *problem.repairs)
        _require(all(isinstance(text, str) for text in texts), "labels and repairs must be text")
        "".join(problem.repairs).encode()
    n = len(check_labels(problem.nodes))
    check_node_count(n)
    check_size(len(problem.processes), n)
    kinds = (problem.processes or None, problem.filter, problem.series)
    _require(sum(kind is not None for kind in kinds) == 1, "it needs one kind of experiment")
    _check_array("filter", problem.filter, (n, n))
    for k, process in enumerate(problem.processes, 1):
        with about(f"process {k}"):
            _check(process, problem.nodes)
    if problem.series:
        with about("series"):
            _require(problem.series.cross_covariance is not None, "its rows are not paired")
            _check(problem.series, problem.nodes)
    return problem


def _check(measurement: Condition, nodes: Labels) -> None:
    n, paired = len(nodes), measurement.cross_covariance is not None
    _require(measurement.output_covariance is not None, "output_covariance is missing")
    for name in COUNTS:
        count = getattr(measurement, name)
        valid = count is None or (isinstance(count, int) and 2 <= count <= MAX_COUNT)
        _require(valid, f"{name} is not a count")
    for name in MATRICES:
        value = getattr(measurement, name)
        _check_array(name, value, (n,) if name.endswith("mean") else (n, n))
        if value is not None and name in ("input_covariance", "output_covariance"):
            with about(name):
                check_covariance(value, nodes, [])
    blocks = measurement.blocks
    if paired:
        _require(not (blocks is None or measurement.input_covariance is None), "inputs are missing")
    if measurement.input_mean is not None:
        _require(measurement.output_mean is not None, "output_mean is missing")
    if blocks:
        counts, width = blocks.counts, n * (1 + paired)
        whole = counts.ndim == 1 and counts.dtype.kind == "i" and (counts > 0).all()
        _require(whole and sum(counts.tolist()) == measurement.samples, "the blocks do not add up")
        _check_array("means", blocks.means, (len(counts), width))
        _check_array("scatters", blocks.scatters, (len(counts), width, width))


def _check_array(name: str, array: Any, shape: tuple[int, ...]) -> None:
    if array is not None:
        valid = array.dtype == float and array.shape == shape and np.isfinite(array).all()
        _require(valid, f"{name} is not a finite array of the shape {shape}")


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise InvalidInputError(f"the saved problem is damaged: {fault}.")

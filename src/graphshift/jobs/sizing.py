"""What a job is about, and the memory that it will take."""

from collections.abc import Sequence
from typing import Any

from graphshift.data.dataset import Dataset
from graphshift.experiments import experiments_of
from graphshift.options import Options

# All from `python -m benchmarks.memory`.
LIBRARY_BYTES = 160 * 10**6
INPUT_COPIES = 3  # As it was sent, as arrays, and in the estimator's order of nodes.
WORKING_MATRICES, RESULT_MATRICES = 50, 15  # N x N each; a result is held as arrays and as a file.
SERIES_MATRICES = 200  # A series works on the products of all its lags.
# A search over filters tries dense networks, whose information matrix grows as N^4 until it is
# cut into blocks.
SEARCHED, SEARCH_BYTES = {"known", "paired", "white"}, 150 * 10**6
SEARCH_NODES = 200  # From about here on, that matrix is in blocks.


def describe(problem: Dataset, options: Options) -> dict[str, Any]:
    """The fields of a `Job` that come from its request."""
    counts = [c.samples for c in problem.conditions if c.samples is not None]
    return {
        "name": problem.name or None,
        "nodes": len(problem.nodes),
        "experiments": [kind.name for kind, _ in experiments_of(problem, options.input_model)],
        "conditions": len(problem.conditions),
        "samples": sum(counts) if counts else None,
        "sample_range": (min(counts), max(counts)) if counts else None,
        "options": options.model_dump(mode="json", exclude={"forbidden_edges", "required_edges"}),
    }


def memory_needed(problem: Dataset, experiments: Sequence[str], stored_bytes: int) -> int:
    """The bytes that a solver takes at its peak. Experiments and groups are solved in turn."""
    nodes, groups = len(problem.nodes), len({condition.group for condition in problem.conditions})
    search = SEARCH_BYTES * bool(SEARCHED & set(experiments))
    working = SERIES_MATRICES if problem.series else WORKING_MATRICES
    matrices = working + RESULT_MATRICES * groups
    return int(
        LIBRARY_BYTES
        + INPUT_COPIES * stored_bytes
        + 8 * nodes**2 * matrices
        + search * min(1, nodes / SEARCH_NODES) ** 4
    )

"""What a job is about, and the memory that it will take."""

from typing import Any

from graphshift.data.dataset import Dataset
from graphshift.experiments import experiments_of
from graphshift.options import Options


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


def memory_needed(problem: Dataset) -> int:
    """The bytes that a solver takes at its peak: its libraries, and so many N x N matrices."""
    matrices = 100 + 20 * max(1, len(problem.processes))
    return 250 * 10**6 + 8 * len(problem.nodes) ** 2 * matrices

"""An estimate with its labels and its provenance: a result."""

import hashlib
from importlib.metadata import version

import numpy as np
from scipy.special import expit

from graphshift.aliases import Array
from graphshift.data.dataset import Dataset
from graphshift.estimate import Estimate
from graphshift.inference.usability import usability
from graphshift.model.scale import without_round_off
from graphshift.options import Options
from graphshift.record import Edge
from graphshift.residuals import residuals
from graphshift.result import Result

_DIGESTED = (
    *("filter", "filter_error", "covariance", "mean", "targets"),
    *("input_covariance", "input_mean", "output_mean", "cross_covariance"),
)


def result_of(estimate: Estimate, data: Dataset, options: Options, seconds: float) -> Result:
    shift = without_round_off(estimate.shift)
    confidence = None if estimate.score is None else expit(estimate.score)
    return Result(
        nodes=data.nodes,
        filter=estimate.filter,
        shift=shift,
        edges=_edges(data.nodes, estimate, shift, confidence),
        filter_model=estimate.filter_model,
        residuals=residuals(data, estimate, options.input_model),
        fit_test=estimate.fit_test,
        verdict="doubtful" if estimate.reasons else "reliable",
        reasons=estimate.reasons,
        confidence=confidence,
        score=estimate.score,
        weight=estimate.weight,
        std_error=estimate.std_error,
        steady_shift=estimate.steady_shift,
        notes=estimate.notes,
        held_out=estimate.held_out,
        experiments=estimate.experiments,
        reading=data.reading,
        usability=usability(estimate),
        provenance={
            "version": version("graphshift"),
            "options": options.model_dump(mode="json") | dict(estimate.resolved),
            "timings": {"solve": seconds},
            "repairs": [*data.repairs, *estimate.repairs, *_unused(options)],
        },
    )


def _unused(options: Options) -> list[str]:
    return [
        f"options: did not use {name}, which only method two_step has."
        for name in ("cost", "epsilon")
        if options.method == "joint" and getattr(options, name) != getattr(Options(), name)
    ]


def _edges(
    nodes: tuple[str, ...], estimate: Estimate, shift: Array, confidence: Array | None
) -> tuple[Edge, ...]:
    """The non-zero entries off the diagonal, in the order of their sources."""
    sources, targets = np.nonzero(estimate.edges.T)
    matrices = {
        "weight": shift,
        "std_error": estimate.std_error,
        "q_value": estimate.q_value,
        "direction_open": estimate.direction_open,
        "confidence": confidence,
        "lag": estimate.lag,
    }
    columns = {name: m[targets, sources].tolist() for name, m in matrices.items() if m is not None}
    return tuple(
        Edge(nodes[source], nodes[target], **{name: own[k] for name, own in columns.items()})
        for k, (source, target) in enumerate(zip(sources.tolist(), targets.tolist(), strict=True))
    )


def digest(data: Dataset) -> str:
    """SHA-256 of the labels and the moments, so the same data match in any file format."""
    hashed = hashlib.sha256(repr(data.nodes).encode())
    for value in (getattr(condition, name) for condition in data.conditions for name in _DIGESTED):
        hashed.update(b"-" if value is None else np.asarray(value, dtype="<f8").tobytes())
    return f"sha256:{hashed.hexdigest()}"

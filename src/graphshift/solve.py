"""From a checked problem to a labelled result."""

import hashlib
import time
from dataclasses import fields, replace
from importlib.metadata import version

import numpy as np
from scipy.special import expit

from graphshift.aliases import Array, Progress, no_progress
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.flaws import unless_flawed
from graphshift.data.ordering import in_own_order
from graphshift.data.wild import wild_values
from graphshift.errors import NotIdentifiableError, TimeLimitError
from graphshift.estimate import Estimate
from graphshift.estimator import joint_fit
from graphshift.filter.words import with_labels
from graphshift.model.scale import without_round_off
from graphshift.options import Options
from graphshift.paper.judge import judge
from graphshift.paper.two_step import two_step
from graphshift.record import Edge
from graphshift.residuals import residuals
from graphshift.result import Result
from graphshift.threads import threads_for

_DIGESTED = (
    "filter",
    "covariance",
    "input_covariance",
    "input_mean",
    "output_mean",
    "cross_covariance",
)


def solve(problem: Dataset, options: Options, progress: Progress = no_progress) -> Result:
    """Infer the network. `time_limit` is checked at each progress report."""
    started = time.perf_counter()

    def report(stage: str, fraction: float) -> None:
        if options.time_limit is not None and time.perf_counter() - started > options.time_limit:
            raise TimeLimitError(
                f"The job ran past its time_limit of {options.time_limit:g} s. Raise the limit."
            )
        progress(stage, fraction)

    with threads_for(len(problem.nodes)):
        estimate = unless_flawed(problem, lambda: _estimate(problem, options, report))
        reasons = (*wild_values(problem, bool(estimate.reasons)), *estimate.reasons)
    estimate = replace(estimate, shift=without_round_off(estimate.shift), reasons=reasons)
    return Result(
        nodes=problem.nodes,
        filter=estimate.filter,
        shift=estimate.shift,
        edges=_edges(problem.nodes, estimate),
        filter_model=estimate.filter_model,
        residuals=residuals(problem, estimate, options),
        fit_test=estimate.fit_test,
        verdict="doubtful" if estimate.reasons else "reliable",
        reasons=estimate.reasons,
        confidence=None if estimate.score is None else expit(estimate.score),
        score=estimate.score,
        weight=estimate.weight,
        std_error=estimate.std_error,
        steady_shift=estimate.steady_shift,
        notes=estimate.notes,
        held_out=estimate.held_out,
        experiments=estimate.experiments,
        reading=problem.reading,
        provenance={
            "version": version("graphshift"),
            "options": options.model_dump(mode="json") | dict(estimate.resolved),
            "input_digest": _digest(problem),
            "timings": {"solve": time.perf_counter() - started},
            "repairs": [*problem.repairs, *estimate.repairs, *_unused(options)],
        },
    )


def _estimate(problem: Dataset, options: Options, progress: Progress) -> Estimate:
    def run(ordered: Dataset) -> Estimate:
        try:
            if options.method == "joint":
                return joint_fit(ordered, options, progress)
            return judge(two_step(ordered, options, progress), ordered, options)
        except NotIdentifiableError as error:
            raise NotIdentifiableError(with_labels(error.detail, ordered.nodes)) from None

    return in_own_order(problem, run, keep_first=options.scale == "first_column")


def _unused(options: Options) -> list[str]:
    return [
        f"options: did not use {name}, which only method two_step has."
        for name in ("cost", "epsilon")
        if options.method == "joint" and getattr(options, name) != getattr(Options(), name)
    ]


def _edges(nodes: tuple[str, ...], estimate: Estimate) -> tuple[Edge, ...]:
    """The non-zero entries off the diagonal, in the order of their sources."""

    def read(matrix: Array | None, target: int, source: int) -> float | None:
        return None if matrix is None else float(matrix[target, source])

    is_open = estimate.direction_open
    confidence = None if estimate.score is None else expit(estimate.score)
    return tuple(
        Edge(
            source=nodes[source],
            target=nodes[target],
            weight=float(estimate.shift[target, source]),
            std_error=read(estimate.std_error, target, source),
            q_value=read(estimate.q_value, target, source),
            direction_open=is_open is not None and bool(is_open[target, source]),
            confidence=read(confidence, target, source),
            lag=None if estimate.lag is None else int(estimate.lag[target, source]),
        )
        for source, target in np.argwhere(estimate.shift.T).tolist()
        if source != target
    )


def _digest(problem: Dataset) -> str:
    """SHA-256 of the labels and the moments, so the same data match in any file format."""
    digest = hashlib.sha256(repr(problem.nodes).encode())
    measurements = (*problem.processes, *([problem.series] if problem.series else []))
    names = [field.name for field in fields(Condition) if field.name in _DIGESTED]
    for value in (problem.filter, *(getattr(m, name) for m in measurements for name in names)):
        digest.update(b"-" if value is None else np.asarray(value, dtype="<f8").tobytes())
    return f"sha256:{digest.hexdigest()}"

"""The front door of the filter fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Progress, no_progress
from graphshift.data.dataset import Condition
from graphshift.errors import NotIdentifiableError, list_nodes
from graphshift.filter.anchors import Anchors, has_mean, pairs, regress, whiten_anchors
from graphshift.filter.descent import Report, Stop, descend
from graphshift.filter.design import Design, assess
from graphshift.filter.refine import Refinement
from graphshift.filter.spectral import Spectra
from graphshift.filter.start import (
    Signs,
    Start,
    from_anchors,
    from_design,
    from_symmetry,
    settle_signs,
)
from graphshift.filter.stiefel import StiefelProblem, cayley_step
from graphshift.filter.symmetric import Symmetry
from graphshift.filter.whitening import SILENT, Whitening, weigh_inputs, whitening_of


@dataclass(frozen=True, kw_only=True, eq=False)
class FilterFit:
    """A filter, and how it was found."""

    filter: Array
    """H. Unless `sign_fixed`, its sign is chosen so that its trace is positive."""
    stiefel_residual: float = 0.0
    """The relative disagreement between the processes' own filters in (6)."""
    stop: Stop = Stop.CONVERGED
    beta: float | None = None
    """The weight in (8), if that was solved; when chosen from the data, its median."""
    sign_fixed: bool = False
    """Means or pairs fixed the sign of H."""
    signs_guessed: bool = False
    """The data left signs open, and sparsity chose them."""
    rivals: tuple[Array, ...] = ()
    """Filters with other signs that fit as well, the most plausible first."""
    unmeasured: str | None = None
    """The output directions that have no variance, in plain words; nodes count from 0."""
    repairs: tuple[str, ...] = ()


def fit_filter(
    processes: Sequence[Condition],
    *,
    symmetric: bool = False,
    beta: float | None = None,
    refine: bool = True,
    seed: int = 0,
    progress: Progress = no_progress,
) -> FilterFit:
    """The H with Cy_m = H Cx_m H' and mean_y_m = H mean_x_m, or NotIdentifiableError.

    H is N x N. A spectral start leads to the solution of (6) and (7), or of (8) if means or pairs
    are known (Shafipour, Segarra, Marques and Mateos, 2018). With `refine`, it leads instead to a
    least-squares fit with sensor noise. Progress runs from 0 to 1 over this call.
    """
    progress("Whitening the covariances", 0.0)
    regression = regress(processes)
    try:
        _check_processes(processes)
        return _fit_covariances(
            processes, regression is not None, symmetric, beta, refine, seed, progress
        )
    except NotIdentifiableError:
        if regression is None:
            raise
    return FilterFit(
        filter=(regression + regression.T) / 2 if symmetric else regression, sign_fixed=True
    )


def _lacks_inputs(processes: Sequence[Condition], k: int) -> str:
    return f"{processes[k].label or f'Process {k + 1}'} has no input_covariance"


def _check_processes(processes: Sequence[Condition]) -> None:
    missing = [k for k, p in enumerate(processes) if p.input_covariance is None]
    useless = [k for k in missing if not has_mean(processes[k])]
    nodes = len(processes[0].output_covariance)
    if useless or len(missing) == len(processes):
        raise NotIdentifiableError(
            f"{_lacks_inputs(processes, (useless or missing)[0])}. Give one for each process, or "
            f"paired inputs, or input means of rank {nodes}. If the inputs are unknown, set "
            "input_model to independent or white."
        )
    counts = [p.samples or np.inf for p in processes]
    if max(counts) <= nodes:
        raise NotIdentifiableError(
            f"Every process has fewer samples than it takes to see {nodes} nodes (at most "
            f"{max(counts)}, where {nodes + 1} are the least). Measure at least {10 * nodes} "
            "samples for each process, or record fewer nodes."
        )


def _fit_covariances(
    processes: Sequence[Condition],
    anchored: bool,
    symmetric: bool,
    beta: float | None,
    refine: bool,
    seed: int,
    progress: Progress,
) -> FilterFit:
    white, anchors, design = _prepare(processes, anchored or symmetric, beta, seed)
    symmetry = Symmetry.of(white) if symmetric else None
    a, b = Spectra.of(white.a), Spectra.of(white.measured())
    if anchored and len(anchors.strengths) == len(white.unit) and beta != 0:
        start = from_anchors(white, anchors)
    elif design:
        report = _stage(progress, "Finding the spectral start", 0.2, 0.45)
        start = from_design(white, design, a, b, report)
    elif symmetry:
        start = from_symmetry(white)
    else:
        raise NotIdentifiableError("With beta at 0, the covariances alone must determine H.")
    report = _stage(progress, "Choosing signs", 0.45, 0.5)
    signs = settle_signs(white, start, anchors, symmetric=symmetric, report=report)
    rotation = _reflect(start.rotation, start, signs.choices[0]).astype(white.a.dtype)

    problem = StiefelProblem.of(a, b, white.shares, anchors, anchors.targets[: white.rank])
    rotations, stop = problem.start(rotation), Stop.CONVERGED
    if not refine:
        report = _stage(progress, "Fitting the filter on the Stiefel manifold", 0.5, 1.0)
        rotations, stop = descend(problem.slope, cayley_step, rotations, report)
    measured, residual = problem.residual(rotations)
    del a, problem, rotations  # With a thousand nodes, these are most of the memory.
    whitened = white.extend(measured)
    if refine:
        refinement = Refinement.of(white, b, anchors, symmetry)
        report = _stage(progress, "Refining the filter", 0.5, 1.0)
        samples = white.samples if white.precision else np.inf
        point, stop = descend(refinement.slope, np.add, refinement.start(whitened), report, samples)
        whitened = point[:-1]
    best, *rivals = _candidates(white, whitened, start, signs, symmetry)
    return FilterFit(
        filter=best,
        stiefel_residual=residual,
        stop=stop,
        beta=anchors.beta,
        sign_fixed=signs.fixed,
        signs_guessed=signs.guessed,
        rivals=tuple(rivals),
        unmeasured=SILENT.format(nodes=list_nodes(white.silent)) if white.silent else None,
        repairs=tuple(
            f"{_lacks_inputs(processes, k)}, so only its means were used."
            for k, p in enumerate(processes)
            if p.input_covariance is None
        ),
    )


def _prepare(
    processes: Sequence[Condition], other_route: bool, beta: float | None, seed: int
) -> tuple[Whitening, Anchors, Design | None]:
    """Whiten everything. A design that cannot fix H is refused unless there is another route."""
    covered = [p for p in processes if p.input_covariance is not None]
    inputs = weigh_inputs(covered)
    try:
        design = assess(inputs, seed)
    except NotIdentifiableError:
        if not other_route:
            raise
        design = None
    columns = [(p, *pairs(p)) for p in covered]
    paired = [(p, x, y) for p, x, y in columns if x.size]
    outputs = [y @ y.T if y.size else p.output_covariance for p, _, y in columns]
    linear = bool(paired) or any(map(has_mean, processes))
    white = whitening_of(covered, outputs, inputs, double=linear or other_route)
    return white, whiten_anchors(processes, paired, inputs, white, beta), design


def _stage(progress: Progress, name: str, begin: float, end: float) -> Report:
    return lambda done: progress(name, begin + done * (end - begin))


def _reflect(whitened: Array, start: Start, signs: Array) -> Array:
    if np.ptp(signs) == 0:
        return np.asarray(whitened * float(signs[0]))
    return whitened @ start.basis * signs @ start.basis.T


def _candidates(
    white: Whitening, whitened: Array, start: Start, signs: Signs, symmetry: Symmetry | None
) -> list[Array]:
    """H for each choice of signs, given G for the first."""
    filters = []
    for choice in signs.choices:
        reflected = _reflect(whitened, start, signs.choices[0] * choice)
        h = white.filter(symmetry.project(reflected) if symmetry else reflected)
        h = (h + h.T) / 2 if symmetry else h
        filters.append(h if signs.fixed or np.trace(h) >= 0 else -h)
    return filters

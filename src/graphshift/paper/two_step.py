"""The paper's method: the filter by equations (6) to (8), then the shift by program (10)."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Progress, no_progress
from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError
from graphshift.estimate import Estimate, FilterModel
from graphshift.experiments.white import unused_inputs
from graphshift.filter import Stop, fit_filter
from graphshift.model.scale import has_fixed_scale, scale_factor
from graphshift.model.sets import ShiftSet
from graphshift.options import Options
from graphshift.progress import part_of
from graphshift.shift import check_size, recover_shift
from graphshift.shift.sets import shift_set

FILTER_SHARE = 0.2  # Of the progress bar: the convex program takes most of the time.
STOPPED_SHORT = "The filter fit reached its step limit, and its last H was used."


def two_step(problem: Dataset, options: Options, progress: Progress = no_progress) -> Estimate:
    """The filter, and the convex program's optimum on the chosen scale. It judges neither."""
    _check(problem, options)
    shifts = shift_set(problem.nodes, options)
    first, commuting = _first_step(problem, options, shifts, part_of(progress, 0, FILTER_SHARE))
    fit = recover_shift(
        commuting,
        shifts,
        cost=options.cost,
        epsilon=options.epsilon,
        pin_first_column=options.scale == "first_column",
        progress=part_of(progress, FILTER_SHARE, 1),
    )
    if options.scale == "natural" and not has_fixed_scale(shifts):
        shift, model = _natural(first.filter, fit.shift, shifts, known=problem.filter is not None)
    else:
        scale = options.scale if fit.columns == (0,) else "max"
        shift, model = fit.shift * scale_factor(fit.shift, shifts, scale), FilterModel()
    return replace(
        first,
        shift=shift,
        filter_model=model,
        resolved=(*first.resolved, ("epsilon", fit.epsilon), ("cost", fit.cost)),
        repairs=first.repairs + fit.repairs,
    )


def _check(problem: Dataset, options: Options) -> None:
    check_size(len(problem.nodes))
    if problem.series is not None or options.input_model == "independent":
        data = "a series" if problem.series is not None else "input_model independent"
        raise InvalidInputError(
            f"options: method two_step needs known or white inputs, or a known filter, so it "
            f"cannot take {data}. Use method joint."
        )
    has_errors = any(own.filter_error is not None for own in problem.conditions)
    if has_errors or (problem.filter is not None and np.isnan(problem.filter).any()):
        raise InvalidInputError(
            "options: method two_step needs a whole filter, without filter_error. Use method joint."
        )
    if options.scale == "natural" and options.filter_family not in ("auto", "iir"):
        raise InvalidInputError(
            f"options: scale natural is for an iir filter, not {options.filter_family}. "
            "Use scale max or first_column."
        )


def _first_step(
    problem: Dataset, options: Options, shifts: ShiftSet, progress: Progress
) -> tuple[Estimate, Array]:
    """The filter, as yet with no edges, and the matrix that S must commute with."""
    empty = np.zeros((len(problem.nodes),) * 2)
    if problem.filter is not None:
        return Estimate(filter=problem.filter, shift=empty), problem.filter
    if options.input_model == "white":
        counts = [process.samples or 0 for process in problem.processes]
        covariance = np.average(
            [process.output_covariance for process in problem.processes],
            axis=0,
            weights=counts if all(counts) else None,
        )
        values, vectors = np.linalg.eigh(covariance)
        root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
        return Estimate(filter=root, shift=empty, repairs=unused_inputs(problem)), covariance
    fit = fit_filter(
        problem.processes,
        symmetric=shifts.symmetric,
        beta=options.beta,
        seed=options.seed,
        progress=progress,
    )
    estimate = Estimate(
        filter=fit.filter,
        shift=empty,
        stiefel_residual=fit.stiefel_residual,
        resolved=(("beta", fit.beta),),
        repairs=fit.repairs + (STOPPED_SHORT,) * (fit.stop is Stop.STEP_LIMIT),
    )
    return estimate, fit.filter


def _natural(
    filter: Array, shift: Array, shifts: ShiftSet, *, known: bool
) -> tuple[Array, FilterModel]:
    """S in H^-1 = (I - S) / g, by least squares. For a known H with self-loops, |g| is 1."""
    identity = np.eye(len(filter))
    inverse = np.linalg.pinv(filter)
    if known and shifts.self_loops:  # They leave a multiple of I open, which only g settles.
        basis, gain = np.array([shift, identity]), float(np.sign(np.trace(inverse)))
        natural = np.tensordot(_least_squares(basis, identity - gain * inverse), basis, axes=1)
        return natural, FilterModel("iir", (gain, -gain))
    own, other = _least_squares(np.array([identity, shift]), inverse).tolist()
    return -other / own * shift, FilterModel("iir", (own, -own))


def _least_squares(basis: Array, target: Array) -> Array:
    return np.linalg.lstsq(basis.reshape(len(basis), -1).T, target.ravel())[0]

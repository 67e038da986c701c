"""Each kind of experiment, as evidence."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from graphshift.aliases import Array, Progress, no_progress
from graphshift.errors import InvalidInputError, NotIdentifiableError
from graphshift.filter import fit_filter
from graphshift.filter.independent import independent_filter
from graphshift.joint.data import (
    EXACT,
    FINEST_NOISE,
    common_units,
    covariance_data,
    known_filter_data,
    mean_data,
    paired_data,
)
from graphshift.joint.evidence import Evidence
from graphshift.joint.noise import REPLICA_SAMPLES, disagreement
from graphshift.joint.space import space_of
from graphshift.joint.terms import Covariance
from graphshift.joint.white import signed_roots
from graphshift.options import Options
from graphshift.problem import Measurement, Problem
from graphshift.shift.sets import ShiftSet

NEGLIGIBLE = 1e-7  # The relative variance of numbers that were rounded to about four digits.
UNKNOWN_LEVEL = 0.99  # Any least dispersion below 1 leaves the noise level to the fit.


def gather(
    problem: Problem, options: Options, shifts: ShiftSet, progress: Progress = no_progress
) -> Evidence:
    """The evidence of any kind of experiment."""
    if options.input_model != "known" and not problem.processes:
        raise InvalidInputError(
            f"options: input_model {options.input_model} is for processes, not for a "
            f"{'filter' if problem.series is None else 'series'}. Leave it at known."
        )
    if problem.filter is not None:
        return _known_filter(problem.filter)
    if options.input_model == "independent":
        return _independent_inputs(problem.processes, shifts)
    if options.input_model == "white":
        return _white_inputs(problem.processes, options, shifts)
    processes = problem.processes if problem.series is None else (problem.series,)
    return _known_inputs(processes, options, shifts, progress)


def _known_filter(filter: Array) -> Evidence:
    if not filter.any():
        raise NotIdentifiableError("filter: every entry is zero, so it shows no network.")
    return Evidence(
        units=np.ones(len(filter)),
        regressions=[known_filter_data(filter)],
        guesses=[filter],
        variances=np.zeros(0),
        least_dispersion=UNKNOWN_LEVEL,
        allowance=lambda: None,
        negligible=NEGLIGIBLE / FINEST_NOISE,
        sign_fixed=True,
    )


def _units(covariances: Sequence[Array], shifts: ShiftSet) -> Array:
    """A change of units would break symmetry and row sums."""
    fixed = shifts.symmetric or shifts.kind.row_sum is not None
    return np.ones(len(covariances[0])) if fixed else common_units(covariances)


def _uncalibrated(evidence: Evidence, processes: Sequence[Measurement]) -> Evidence:
    """A free H fits these data exactly, so only sample counts could tell their noise."""
    if all(p.samples for p in processes):
        return evidence
    return replace(
        evidence,
        least_dispersion=UNKNOWN_LEVEL,
        allowance=lambda: None,
        negligible=NEGLIGIBLE * EXACT,
    )


def _independent_inputs(processes: Sequence[Measurement], shifts: ShiftSet) -> Evidence:
    filter = independent_filter(processes)
    units = _units([p.output_covariance for p in processes], shifts)
    data = covariance_data(processes, units, known_inputs=False, uncounted=EXACT)
    guess = filter / units[:, None] * units
    w = np.linalg.inv(guess)
    variances = np.concatenate([np.einsum("ij,ij->i", w @ own.outputs, w) for own in data])
    evidence = Evidence(
        units=units, covariances=data, guesses=[guess], variances=variances, sign_fixed=True
    )
    return _uncalibrated(evidence, processes)


def _white_inputs(processes: Sequence[Measurement], options: Options, shifts: ShiftSet) -> Evidence:
    """The inputs of the first process have unit variance, and the others are in proportion."""
    n = len(processes[0].output_covariance)
    powers = [np.trace(p.output_covariance) for p in processes]
    if not all(powers):
        raise NotIdentifiableError("The outputs are constant: check that they were recorded.")
    white = [
        replace(p, input_covariance=power / powers[0] * np.eye(n), input_samples=None)
        for p, power in zip(processes, powers, strict=True)
    ]
    data = covariance_data(white, np.ones(n), known_inputs=True, uncounted=EXACT)
    shapes = [own.outputs * powers[0] / power for own, power in zip(data, powers, strict=True)]
    pooled = np.average(shapes, axis=0, weights=[own.samples for own in data])
    guesses, sketch = signed_roots(pooled, space_of(shifts, options))
    evidence = Evidence(
        units=np.ones(n), covariances=data, guesses=guesses, sketch=sketch, variances=np.zeros(n)
    )
    return _uncalibrated(evidence, processes)


def _known_inputs(
    processes: Sequence[Measurement], options: Options, shifts: ShiftSet, progress: Progress
) -> Evidence:
    first = fit_filter(
        processes,
        symmetric=shifts.symmetric,
        beta=options.beta,
        seed=options.seed,
        progress=progress,
    )
    n = len(first.filter)
    inputs = [p.input_covariance for p in processes if p.input_covariance is not None]
    units = _units(inputs or [np.eye(n)], shifts)
    guesses = [h / units[:, None] * units for h in (first.filter, *first.rivals)]
    unpaired = [
        p for p in processes if p.cross_covariance is None and p.input_covariance is not None
    ]

    def covariances(uncounted: float) -> list[Covariance]:
        return covariance_data(unpaired, units, known_inputs=True, uncounted=uncounted)

    def noise_of(data: Sequence[Covariance]) -> float | None:
        return disagreement(data, guesses[0], shifts.symmetric, options.seed)

    allowance: Callable[[], float | None]
    counted = all(p.samples for p in processes)
    if counted:
        data, uncounted = covariances(EXACT), EXACT
        allowance = cache(lambda: noise_of(data) or 1.0)
    else:
        noise = noise_of(covariances(REPLICA_SAMPLES))
        uncounted = min(REPLICA_SAMPLES / noise, EXACT) if noise else EXACT
        data, allowance = covariances(uncounted), lambda: 1.0 if noise else None
    regressions = [paired_data(processes, units), mean_data(processes, units, uncounted)]
    return Evidence(
        units=units,
        covariances=data,
        regressions=[regression for regression in regressions if regression is not None],
        guesses=guesses,
        variances=np.zeros(n if data else 0),
        least_dispersion=1.0 if counted else UNKNOWN_LEVEL * uncounted / EXACT,
        allowance=allowance,
        negligible=0.0 if counted else NEGLIGIBLE * uncounted,
        sign_fixed=first.sign_fixed,
        first_fit=first,
    )

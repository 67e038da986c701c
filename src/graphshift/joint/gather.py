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
    common_units,
    covariance_data,
    known_filter_data,
    mean_data,
    paired_data,
)
from graphshift.joint.evidence import Evidence
from graphshift.joint.known import node_units, rounding_steps
from graphshift.joint.misfit import ROUNDING
from graphshift.joint.noise import REPLICA_SAMPLES, disagreement
from graphshift.joint.space import space_of
from graphshift.joint.terms import Covariance
from graphshift.joint.white import signed_roots
from graphshift.options import Options
from graphshift.problem import Measurement, Problem
from graphshift.shift.sets import ShiftSet

NEGLIGIBLE = 1e-7  # The relative variance of numbers that were rounded to about four digits.
WORST_ROUNDING = 3.0  # The square of half a step, over the variance of rounding to that step.
EXTREME = 1e15  # The search squares the entries of H in single precision.
UNKNOWN_LEVEL = 0.99  # Any least dispersion below 1 leaves the noise level to the fit.

SUSPECTS = {
    "filter": "H may be no filter of a sparse network, or its errors may differ in size by entry.",
    "series": "The series may be too short for its many faint effects, or be nonlinear.",
    "independent": "The response may be nonlinear, the network may differ between the conditions, "
    "or hidden causes may act on several nodes.",
    "white": "The inputs may be correlated or differ in size, or the network may be directed.",
    "known": "The response may be nonlinear, nodes may be missing, or what is known of an input "
    "may be wrong or paired with the wrong outputs.",
}


def gather(
    problem: Problem, options: Options, shifts: ShiftSet, progress: Progress = no_progress
) -> Evidence:
    """The evidence of any kind of experiment."""
    if options.input_model != "known" and not problem.processes:
        raise InvalidInputError(
            f"options: input_model {options.input_model} is for processes, not for a "
            f"{'filter' if problem.series is None else 'series'}. Leave it at known."
        )
    kind: str = options.input_model
    if problem.filter is not None:
        kind, evidence = "filter", _known_filter(problem.filter, shifts)
    elif problem.series is not None:
        kind, evidence = "series", _known_inputs([problem.series], options, shifts, progress)
    elif kind == "independent":
        evidence = _independent_inputs(problem.processes, shifts)
    elif kind == "white":
        evidence = _white_inputs(problem.processes, options, shifts)
    else:
        evidence = _known_inputs(problem.processes, options, shifts, progress)
    return replace(evidence, suspects=SUSPECTS[kind] + _narrowing(options))


def _narrowing(options: Options) -> str:
    """A sentence on the options that rule networks out, if any is set."""
    narrow = {
        "shift_type": options.shift_type != "adjacency",
        "symmetric": options.symmetric is True,
        "signed": options.signed is False,
        "self_loops": options.self_loops is False,
        "forbidden_edges": bool(options.forbidden_edges),
    }
    names = ", ".join(name for name, is_set in narrow.items() if is_set)
    return f" These options may also rule the true network out: {names}." if names else ""


def _known_filter(filter: Array, shifts: ShiftSet) -> Evidence:
    largest = np.abs(filter).max()
    if not largest:
        raise NotIdentifiableError("filter: every entry is zero, so it shows no network.")
    if not 1 / EXTREME < largest < EXTREME:
        raise InvalidInputError(
            f"filter: its largest entry is {largest:.3g}. Give it in a unit in which that lies "
            f"between {1 / EXTREME:g} and {EXTREME:g}."
        )
    steps = rounding_steps(filter)
    # A fixed number of decimals gives every entry the same error in the user's own units.
    own_units = _fixes_units(shifts) or steps.min() == steps.max() > 0
    units = np.ones(len(filter)) if own_units else node_units(filter)
    guess = filter / units[:, None] * units
    data = known_filter_data(guess, (steps / units[:, None] * units)[filter != 0].max())
    evidence = Evidence(
        units=units, regressions=[data], guesses=[guess], variances=np.zeros(0), sign_fixed=True
    )
    negligible = NEGLIGIBLE * np.mean(guess**2) / data.noise[0, 0]
    return _of_unknown_noise(evidence, max(WORST_ROUNDING, negligible))


def _fixes_units(shifts: ShiftSet) -> bool:
    """A change of units would break symmetry and row sums."""
    return shifts.symmetric or shifts.kind.row_sum is not None


def _units(covariances: Sequence[Array], shifts: ShiftSet) -> Array:
    return np.ones(len(covariances[0])) if _fixes_units(shifts) else common_units(covariances)


def _uncalibrated(evidence: Evidence, processes: Sequence[Measurement]) -> Evidence:
    """A free H fits these data exactly, so only sample counts could tell their noise."""
    counted = all(p.samples for p in processes)
    return evidence if counted else _of_unknown_noise(evidence, NEGLIGIBLE * EXACT)


def _of_unknown_noise(evidence: Evidence, negligible: float) -> Evidence:
    return replace(
        evidence, least_dispersion=UNKNOWN_LEVEL, allowance=lambda: None, negligible=negligible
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
    if (samples := sum(p.samples or EXACT for p in processes)) < n + len(processes):
        raise NotIdentifiableError(
            f"There are fewer samples than it takes to see {n} nodes ({samples:.0f}). Measure at "
            f"least {100 * n}, or record fewer nodes."
        )
    white = [
        replace(p, input_covariance=power / powers[0] * np.eye(n), input_samples=None)
        for p, power in zip(processes, powers, strict=True)
    ]
    data = covariance_data(white, np.ones(n), known_inputs=True, uncounted=EXACT)
    shapes = [own.outputs * powers[0] / power for own, power in zip(data, powers, strict=True)]
    pooled = np.average(shapes, axis=0, weights=[own.samples for own in data])
    guesses, sketch = signed_roots(pooled, samples, space_of(shifts, options))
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
    pairs = sum((p.samples or 1) - 1 for p in processes if p.cross_covariance is not None)
    regressions = [paired_data(processes, units), mean_data(processes, units, uncounted)]
    evidence = Evidence(
        units=units,
        covariances=data,
        regressions=[regression for regression in regressions if regression is not None],
        guesses=guesses,
        variances=np.zeros(n if data else 0),
        least_dispersion=1.0 if counted else UNKNOWN_LEVEL * uncounted / EXACT,
        allowance=allowance,
        negligible=0.0 if counted else NEGLIGIBLE * uncounted,
        sign_fixed=first.sign_fixed or pairs > 0,
        first_fit=first,
    )
    if pairs == n and not data:  # Regression fits so few pairs exactly, whatever their noise.
        return _of_unknown_noise(evidence, NEGLIGIBLE / ROUNDING)
    return evidence

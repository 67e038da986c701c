"""What a problem says about H, whatever the experiment, in the form that the joint fit takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from graphshift.aliases import Array, Progress
from graphshift.errors import NotIdentifiableError
from graphshift.filter import FilterFit, fit_filter
from graphshift.joint.data import (
    EXACT,
    common_units,
    covariance_data,
    known_filter_data,
    mean_data,
    paired_data,
)
from graphshift.joint.misfit import COARSE, Misfit, covariance_terms
from graphshift.joint.model import Model
from graphshift.joint.terms import Covariance, Regression, RegressionTerm
from graphshift.options import Options
from graphshift.problem import Measurement, Problem
from graphshift.shift.sets import ShiftSet
from graphshift.simulate.signals import sample_covariance

REPLICA_SAMPLES = 10**6  # Enough that a replica's errors are linear in its noise.


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """The data and a first estimate of H, with every node in common units."""

    units: Array
    covariances: Sequence[Covariance] = ()
    regressions: Sequence[Regression] = ()
    guesses: Sequence[Array]
    """Estimates of H that assume no structure, the best first."""
    variances: Array
    """Where the model's variances start."""
    least_dispersion: float = 1.0
    """1 when the noise level is known; far less when the fit must tell it."""
    allowance: Callable[[], float] = lambda: 1.0
    """The misfit that a free H leaves, as a multiple of the nominal; infinite if none can tell."""
    sign_fixed: bool = False
    first_fit: FilterFit | None = None

    def misfit(self, floor: float, model: Model | None = None) -> Misfit:
        terms = covariance_terms(self.covariances, floor, model)
        return Misfit([*terms, *map(RegressionTerm, self.regressions)], self.least_dispersion)

    @cached_property
    def coarse(self) -> Misfit:
        return self.misfit(COARSE)

    @cached_property
    def error_shape(self) -> tuple[Array, Array]:
        """(A, B) such that the error of a guess has roughly the covariance A (x) B."""
        if not self.covariances:
            return self.regressions[0].noise, np.linalg.pinv(self.regressions[0].scatter)
        outputs = np.mean([c.outputs / np.trace(c.outputs) for c in self.covariances], axis=0)
        return outputs, np.eye(len(outputs))

    def in_user_units(self, matrix: Array) -> Array:
        return self.units[:, None] * matrix / self.units


def gather(problem: Problem, options: Options, shifts: ShiftSet, progress: Progress) -> Evidence:
    """The evidence of any kind of experiment."""
    if problem.filter is not None:
        return _known_filter(problem.filter)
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
        least_dispersion=0.99,
        allowance=lambda: np.inf,
        sign_fixed=True,
    )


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
    # A change of units would break symmetry and row sums.
    free_units = inputs and not shifts.symmetric and shifts.kind.row_sum is None
    units = common_units(inputs) if free_units else np.ones(n)
    guesses = [h / units[:, None] * units for h in (first.filter, *first.rivals)]
    unpaired = [
        p for p in processes if p.cross_covariance is None and p.input_covariance is not None
    ]

    def covariances(uncounted: float) -> list[Covariance]:
        return covariance_data(unpaired, units, known_inputs=True, uncounted=uncounted)

    allowance: Callable[[], float]
    if all(p.samples for p in processes):
        data, uncounted, least_dispersion = covariances(EXACT), EXACT, 1.0
        allowance = cache(lambda: _disagreement(data, guesses[0], shifts, options.seed) or 1.0)
    else:
        noise = _disagreement(covariances(REPLICA_SAMPLES), guesses[0], shifts, options.seed)
        uncounted = min(REPLICA_SAMPLES / noise, EXACT) if noise else EXACT
        data, least_dispersion = covariances(uncounted), 0.99 * uncounted / EXACT
        allowance = lambda: 1.0 if noise else np.inf  # noqa: E731
    regressions = [paired_data(processes, units), mean_data(processes, units, uncounted)]
    return Evidence(
        units=units,
        covariances=data,
        regressions=[regression for regression in regressions if regression is not None],
        guesses=guesses,
        variances=np.zeros(n if data else 0),
        least_dispersion=least_dispersion,
        allowance=allowance,
        sign_fixed=first.sign_fixed,
        first_fit=first,
    )


def _disagreement(
    data: Sequence[Covariance], filter: Array, shifts: ShiftSet, seed: int
) -> float | None:
    """How much worse a free H fits these covariances than a replica with only sampling noise.

    This measures the noise without a model of the network. None if too few processes tell.
    """

    def misfit(covariances: Sequence[Covariance], h: Array) -> float:
        terms = covariance_terms(covariances, COARSE)
        return sum(term.evaluate(h, np.zeros(len(h)))[0] for term in terms)

    if len(data) < 2:
        return None
    rng, replica = np.random.default_rng(seed), []
    for own in data:
        assert own.inputs is not None
        values, vectors = np.linalg.eigh(own.inputs)
        samples = int(np.clip(own.samples, len(filter) + 2, REPLICA_SAMPLES))
        outputs = sample_covariance(filter @ (vectors * np.sqrt(values.clip(min=0))), samples, rng)
        replica.append(replace(own, outputs=outputs, samples=samples))
    measured = [
        Measurement(output_covariance=c.outputs, input_covariance=c.inputs, samples=int(c.samples))
        for c in replica
    ]
    try:
        refitted = fit_filter(measured, symmetric=shifts.symmetric, seed=seed).filter
    except NotIdentifiableError:
        return None
    return max(misfit(data, filter) / misfit(replica, refitted), np.finfo(float).eps)

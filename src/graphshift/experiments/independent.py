"""Outputs alone, of independent inputs: one table of samples, or several conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Progress
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.grouping import seem_in_time
from graphshift.estimate import Estimate, Reason
from graphshift.experiments.base import FilterExperiment, with_family
from graphshift.experiments.scaling import uncalibrated, units_of
from graphshift.inference.samples import sample_network
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.sets import ShiftSet
from graphshift.model.settings import Settings
from graphshift.model.statistics import (
    EXACT,
    covariance_data,
)
from graphshift.simulate.signals import diffuse
from graphshift.simulate.trials import Design, Trial, stable

ROUNDED = 1e-4  # What rounding leaves between the variances of standardised columns.
DIVISOR = 0.05  # What dividing by P or by P - 1 leaves between those and 1.
DEPENDENT = Reason(
    "dependent_rows",
    "The rows depend on those before them, and delayed effects would pass for other edges. If the "
    "rows are steps in time, give the table as series.",
)


class IndependentInputs(FilterExperiment):
    """(I - S) Cy_m (I - S)' is diagonal in every condition."""

    name = "independent"
    suspects = (
        "The response may be nonlinear, the network may differ between the conditions, or hidden "
        "causes may act on several nodes."
    )

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        return True

    def constrain(self, settings: Settings) -> Settings:
        """Uncorrelated inputs of unknown size cannot tell a self-loop from a larger input."""
        return replace(with_family(settings, "iir", "input_model independent"), self_loops=False)

    def estimate(self, data: Dataset, settings: Settings, progress: Progress) -> Estimate:
        """A symmetric S, or one with fixed row sums, is then fitted to that filter."""
        if settings.shifts.symmetric or settings.shift_type != "adjacency":
            estimate = super().estimate(data, settings, progress)
        elif _is_standardised(data):
            estimate = _from_one(data, self.constrain(settings), progress)
        else:
            estimate = sample_network(data, self.constrain(settings), progress)
        if estimate.reasons and seem_in_time(data.conditions):
            estimate = replace(estimate, reasons=(DEPENDENT, *estimate.reasons))
        return replace(estimate, repairs=(*estimate.repairs, *_unused(data)))

    def moment_conditions(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> MomentConditions:
        filter = sample_network(data, replace(settings, signed=True), progress).filter
        return _about(filter, data.processes, settings.shifts)

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """y = Sy + x under conditions that change the unknown variances of uncorrelated inputs."""
        shift = stable(shift)
        h = np.linalg.inv(np.eye(len(shift)) - shift)
        processes = diffuse(
            h, design.processes, design.samples, noise=design.noise, diagonal_inputs=True, seed=rng
        )
        return Trial(
            true_shift=shift,
            true_filter=h,
            processes=[replace(process, input_covariance=None) for process in processes],
            options={"input_model": "independent"},
        )


def _about(filter: Array, processes: Sequence[Condition], shifts: ShiftSet) -> MomentConditions:
    units = units_of([p.output_covariance for p in processes], shifts)
    data = covariance_data(processes, units, known_inputs=False, uncounted=EXACT)
    guess = filter / units[:, None] * units
    w = np.linalg.inv(guess)
    variances = np.concatenate([np.einsum("ij,ij->i", w @ own.outputs, w) for own in data])
    moments = MomentConditions(
        units=units, covariances=data, guesses=[guess], variances=variances, sign_fixed=True
    )
    return uncalibrated(moments, processes)


def _is_standardised(data: Dataset) -> bool:
    variances = np.array(
        [c.covariance.diagonal() for c in data.conditions if c.covariance is not None]
    )
    equal = len(variances) > 1 and np.ptp(variances, axis=1).max() < ROUNDED
    return bool(equal and np.allclose(variances, 1, atol=DIVISOR))


def _from_one(data: Dataset, settings: Settings, progress: Progress) -> Estimate:
    """Conditions in units of their own share the links, but no weights."""
    largest = max(data.conditions, key=lambda c: (c.covariance is not None, c.samples or 0))
    estimate = sample_network(replace(data, conditions=(largest,)), settings, progress)
    message = (
        "Every node has the variance 1 in every condition, so each was standardised on its own. "
        "That hides how the inputs changed, and so many directions: only the largest condition, "
        f"{largest.label}, was used. Give the values in their own units."
    )
    others = (reason for reason in estimate.reasons if reason.code != "alike_inputs")
    return replace(estimate, reasons=(Reason("standardised", message), *others))


def _unused(data: Dataset) -> Iterator[str]:
    for place, condition in enumerate(data.conditions, 1):
        label = condition.label or f"process {place}"
        if condition.input_covariance is not None or condition.input_mean is not None:
            yield f"{label}: did not use its inputs, as input_model is independent."
        if condition.covariance is None and data.within is None:
            yield f"{label}: did not use it, since it has one row or lacks a node."

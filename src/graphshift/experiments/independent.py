"""Conditions that change the unknown variances of uncorrelated inputs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from graphshift.aliases import Array, Mask, Progress
from graphshift.data.dataset import Condition, Dataset
from graphshift.estimate import Reason
from graphshift.experiments.base import FilterExperiment, with_family
from graphshift.experiments.scaling import uncalibrated, units_of
from graphshift.filter.independent import ADVICE, contrasts, independent_filter
from graphshift.fit.fits import Fit
from graphshift.inference.finding import CHANCE, Finding, name_pairs
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.sets import ShiftSet
from graphshift.model.settings import Settings
from graphshift.model.statistics import (
    EXACT,
    covariance_data,
)
from graphshift.simulate.signals import diffuse
from graphshift.simulate.trials import Design, Trial, stable

FINEST = 1e-12  # Of the variance of a correlation: below it lies the rounding of exact covariances.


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

    def diagnose(self, fit: Fit, moments: MomentConditions, data: Dataset) -> Iterable[Finding]:
        return input_findings(fit, moments, data.nodes)

    def moment_conditions(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> MomentConditions:
        return _independent_inputs(data.processes, settings.shifts)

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


def _independent_inputs(processes: Sequence[Condition], shifts: ShiftSet) -> MomentConditions:
    filter = independent_filter(processes)
    units = units_of([p.output_covariance for p in processes], shifts)
    data = covariance_data(processes, units, known_inputs=False, uncounted=EXACT)
    guess = filter / units[:, None] * units
    w = np.linalg.inv(guess)
    variances = np.concatenate([np.einsum("ij,ij->i", w @ own.outputs, w) for own in data])
    moments = MomentConditions(
        units=units, covariances=data, guesses=[guess], variances=variances, sign_fixed=True
    )
    return uncalibrated(moments, processes)


def input_findings(
    best: Fit, moments: MomentConditions, nodes: tuple[str, ...]
) -> Iterator[Finding]:
    w = np.linalg.inv(best.model.filter)
    inputs = np.array([w @ own.outputs @ w.T for own in moments.covariances])
    samples = np.array([own.samples for own in moments.covariances])
    if moments.least_dispersion < 1:
        samples = np.minimum(samples / best.dispersion, 1 / FINEST)
    edges = best.model.shift != 0
    rows = edges | np.eye(len(w), dtype=bool)

    pairs = _correlated(inputs, samples, edges) | _needless_feedback(w, inputs, samples, edges)
    if pairs.any():
        message = (
            f"The inputs of {name_pairs(pairs, nodes)} seem correlated, as a hidden common cause "
            "or a nonlinear response would make them. Their links have no sure direction, and "
            "edges into both of a pair are left out. Measure the common cause as a node, or "
            "transform the data so that effects add."
        )
        yield _mixed(Reason("hidden_cause", message), pairs, edges)
    variances = np.einsum("mii->mi", inputs)
    # Two inputs differ in how their ratio changes, and in how their correlation does.
    alike = contrasts(variances, samples) < chdtri(2 * (len(samples) - 1), CHANCE)
    np.fill_diagonal(alike, False)
    # Among three or more, rotations of pairs do not reach every sparse alternative.
    crowded = (alike.sum(axis=1) > 1) & (alike & (edges | edges.T)).any(axis=1)
    unsure = crowded | (alike & _overlapping(rows)).any(axis=1)
    if (pairs := alike & (unsure | unsure[:, None])).any():
        message = (
            f"The inputs of {name_pairs(pairs, nodes)} change alike from one condition to the "
            f"next, so other edges into these nodes would fit as well. {ADVICE}"
        )
        yield _mixed(Reason("alike_inputs", message), pairs, edges)


def _mixed(reason: Reason, pairs: Mask, edges: Mask) -> Finding:
    """Mixing the equations of two nodes links them, and lends each the causes of the other."""
    shared = (pairs.astype(float) @ edges > 0) & edges
    return Finding(reason, withheld=shared & ~pairs, open=pairs)


def _overlapping(rows: Mask) -> Mask:
    """The pairs of rows of W that a rotation might make as sparse as they are.

    It fills in every column that one row has alone, and can cancel one entry in each of the rest.
    """
    common = rows.astype(float) @ rows.T
    alone = common.diagonal() + common.diagonal()[:, None] - 2 * common
    return np.asarray(alone <= common)


def _correlated(inputs: Array, samples: Array, edges: Mask) -> Mask:
    """The pairs whose covariance is more than their own edges can explain.

    An edge from b to a adds a multiple of b's variance to it. What is left is tested as a whole,
    and for the constant that a steady common cause would add.
    """
    count, n = inputs.shape[:2]
    variances = np.einsum("mii->mi", inputs)
    weight = np.sqrt(samples[:, None, None] / variances[:, :, None] / variances[:, None, :])

    def without(values: Array, basis: list[Array]) -> Array:
        return values - sum(unit * np.sum(unit * values, axis=0) for unit in basis)

    def direction(values: Array, basis: list[Array]) -> Array:
        left = without(values, basis)
        size = np.linalg.norm(left, axis=0)
        real = size > np.sqrt(FINEST) * np.linalg.norm(values, axis=0)
        return np.asarray(left / np.where(real, size, np.inf))

    forward = weight * variances[:, None, :] * edges
    basis = [direction(forward, [])]
    basis.append(direction(forward.transpose(0, 2, 1), basis))
    left = without(weight * inputs, basis)
    steady = np.sum(direction(weight, basis) * left, axis=0)
    each = CHANCE / (n * (n - 1))
    found = (steady**2 > chdtri(1, each)) | (np.sum(left**2, axis=0) > chdtri(count, each))
    return np.asarray((found | found.T) & ~np.eye(n, dtype=bool))


def _needless_feedback(w: Array, inputs: Array, samples: Array, edges: Mask) -> Mask:
    """The mutual pairs that one steady common cause would explain as well as their two edges."""
    needless = np.zeros_like(edges)
    if len(samples) < 3:
        return needless
    for pair in np.argwhere(np.triu(edges & edges.T, 1)):
        unmix = np.linalg.pinv(w[np.ix_(pair, pair)])
        own = unmix @ inputs[:, pair[:, None], pair] @ unmix.T
        shared = own[:, 0, 1]
        weights = samples / (own[:, 0, 0] * own[:, 1, 1] + shared**2)
        change = weights @ (shared - np.average(shared, weights=weights)) ** 2
        needless[pair, pair[::-1]] = change < chdtri(len(samples) - 1, CHANCE)
    return needless

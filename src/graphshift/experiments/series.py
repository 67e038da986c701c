"""A time series, whose inputs are fresh at each step."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from graphshift.aliases import Array, Mask, Progress
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.moments import Moments
from graphshift.estimate import Reason
from graphshift.experiments.base import FilterExperiment
from graphshift.experiments.known import known_inputs
from graphshift.fit.fits import Fit
from graphshift.inference.finding import CHANCE, Finding, name_nodes, name_pairs
from graphshift.inference.verdict import OPEN_Z, STEADY_MARGIN
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.settings import Settings
from graphshift.model.terms import Regression
from graphshift.simulate.trials import Design, Trial, noisy, stable

UNIT_ROOT = 30.0  # Over T: a random walk's fitted root is this near to 1 in all but 1 case in 1000.
EXPLOSIVE = 3.0  # Over T: and as rarely this far above 1.
PERSISTENT = 0.9  # Below this root a series is short rather than drifting.
RIDGE = 1e-10  # On a correlation matrix: lets a series without noise be inverted.
SLACK = 1.1  # Of a sum of squares, since its terms are only nearly independent.


SETTLING_STEPS = 200  # After these, a series at that radius has forgotten its start.


class Series(FilterExperiment):
    """y_t+1 = H y_t + x_t."""

    name = "series"
    suspects = "The series may be too short for its many faint effects, or be nonlinear."

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        return condition.is_series

    def constrain(self, settings: Settings) -> Settings:
        if settings.filter_family != "auto" or settings.order:
            return settings
        return replace(settings, filter_family="polynomial", order=1)

    def diagnose(self, fit: Fit, moments: MomentConditions, data: Dataset) -> Iterable[Finding]:
        assert data.series is not None
        return series_findings(fit, moments, data.series, data.nodes)

    def moment_conditions(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> MomentConditions:
        return known_inputs(data.conditions, settings, progress)

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """y_t+1 = S y_t + white noise."""
        shift = stable(shift)
        rows = rng.standard_normal((SETTLING_STEPS + design.samples, len(shift)))
        for t in range(1, len(rows)):
            rows[t] += shift @ rows[t - 1]
        series = noisy(rows[SETTLING_STEPS:], design.noise, rng)
        return Trial(true_shift=shift, true_filter=shift, series=series)


def series_findings(
    best: Fit, moments: MomentConditions, series: Condition, nodes: tuple[str, ...]
) -> Iterator[Finding]:
    assert series.blocks is not None
    regression, steps = moments.regressions[0], series.blocks.samples
    # With fewer rows, regressions on two or three rows of every node are mostly noise.
    if steps > 4 * len(nodes):
        yield from _instability(best, regression, steps)
        if series.memory is not None:
            yield from _long_memory(series.memory, series, regression, moments.units, nodes)
        yield from _instantaneous(best, moments, series.blocks, nodes)


def _instability(best: Fit, regression: Regression, steps: int) -> Iterator[Finding]:
    """A root at 1 leaves the edge tests sound if it is the only one; the fit test tells."""
    root = np.abs(np.linalg.eigvals(regression.slope)).max()
    sound = best.test.passed and (best.model.rows != best.model.columns).any()
    drifts = root > max(1 - UNIT_ROOT / steps, PERSISTENT) and not sound
    if drifts or root > 1 + EXPLOSIVE / steps:
        message = (
            f"The series drifts or grows: a disturbance keeps {root:.4g} of its size at each step. "
            "Remove trends, or take the differences of consecutive rows."
        )
        yield Finding(Reason("unstable", message))


def _long_memory(
    memory: Array, series: Condition, regression: Regression, units: Array, nodes: tuple[str, ...]
) -> Iterator[Finding]:
    assert series.samples is not None and series.input_covariance is not None
    # The scatter has been lowered for tails and for bursts of noise.
    effective = regression.scatter.trace() / np.sum(series.input_covariance.diagonal() / units**2)
    squares = memory**2 * effective * (1 - 2 * len(nodes) / series.samples)
    rows = (squares > chdtri(1, CHANCE / squares.size)).any(axis=1)
    rows |= squares.sum(axis=1) > SLACK * chdtri(len(nodes), CHANCE / len(nodes))
    if rows.any():
        message = (
            f"The row before last helps to predict {name_nodes(rows, nodes)}, so the process is "
            "not of first order, and some edges may stand in for slower ones. Longer delays, "
            "smoothing, trends, sensor noise and hidden nodes all do that."
        )
        yield Finding(Reason("long_memory", message))


def _partial_correlations(blocks: Moments) -> tuple[Array, Array]:
    """Between two nodes in one row, given the other nodes and the row before; and the precision."""
    covariance = blocks.covariance()
    n, scale = len(covariance) // 2, np.sqrt(covariance.diagonal())
    scale = np.outer(*[np.where(scale > 0, scale, 1.0)] * 2)
    precision = (np.linalg.inv(covariance / scale + RIDGE * np.eye(2 * n)) / scale)[:n, :n]
    return -precision / np.sqrt(np.outer(*[precision.diagonal()] * 2)), precision.diagonal()


def _instantaneous(
    best: Fit, moments: MomentConditions, blocks: Moments, nodes: tuple[str, ...]
) -> Iterator[Finding]:
    """Correlated noise does no harm in itself: only if it is all there is, or explains edges."""
    model, regression, n = best.model, moments.regressions[0], len(nodes)
    partial, precision = _partial_correlations(blocks)
    error = np.full((n, n), (blocks.samples - 2 * n) ** -0.5)
    bar = np.sqrt(best.cut) + STEADY_MARGIN
    # Two causes of one effect have a partial correlation too, but no plain one.
    plain = regression.noise / np.sqrt(np.outer(*[regression.noise.diagonal()] * 2))
    size = np.minimum(np.abs(partial), plain * np.sign(partial)) * ~np.eye(n, dtype=bool)
    if not (size > bar * error).any():
        return
    every = np.arange(len(blocks.counts))
    held_out = [_partial_correlations(blocks.take(every[every != b]))[0] for b in every]
    error = np.maximum(error, np.std(held_out, axis=0) * np.sqrt(len(every) - 1))
    pairs, edges = size > bar * error, (model.shift != 0) & ~np.eye(n, dtype=bool)
    pairs &= pairs.T
    relayed = _relayed(regression, pairs) & edges
    if not pairs.any() or (best.test.passed and edges.any() and not relayed.any()):
        return
    message = (
        f"Within one step, {name_pairs(pairs, nodes)} move together. They act on each other faster "
        "than the series is sampled, or share a hidden cause. Such links are listed with their "
        "direction open, and delayed edges that they explain are left out. Sample faster."
    )
    added = None
    if model.family.name == "polynomial" and model.family.order == 1:
        to_slope = moments.in_common_units(np.sqrt(precision / precision[:, None]))
        to_weight = to_slope / model.family.coefficients[1]
        added = (pairs * partial * to_weight, error * np.abs(to_weight))
    yield Finding(Reason("instantaneous", message), withheld=relayed, added=added)


def _relayed(regression: Regression, pairs: Mask) -> Mask:
    """The delayed effects on a node that vanish, given a partner's value in the same row."""
    slope, noise = regression.slope, regression.noise
    inverse = np.linalg.pinv(regression.scatter, hermitian=True)
    error = np.sqrt(np.outer(noise.diagonal(), inverse.diagonal()))
    relayed = np.zeros_like(pairs)
    for partner, linked in enumerate(pairs):
        passed_on = np.outer(noise[linked, partner] / noise[partner, partner], slope[partner])
        passed_on[:, partner] = 0
        bar = OPEN_Z * error[linked]
        relayed[linked] |= (np.abs(slope[linked] - passed_on) < bar) & (np.abs(passed_on) > bar)
    return relayed

"""A network within a step, seen through sensors that are slow, noisy and bent, as in fMRI.

One filter in time, applied to every node, leaves y = S y + x as it was. So the noise can be
filtered out, and the sensors straightened, before the network is fitted.
"""

import numpy as np
from scipy.fft import dct, idct
from scipy.ndimage import uniform_filter1d

from graphshift.aliases import Array
from graphshift.data.additivity import additivity, closest_columns
from graphshift.dynamics.baseline import fresh
from graphshift.dynamics.drivers import partial_correlations
from graphshift.dynamics.lags import CLEAR_Z, Lags, Recording, cross_scores, fit_lags
from graphshift.dynamics.same_step import tied_pairs
from graphshift.dynamics.timeline import TINY

LINKS = 4  # For each node: the most partners that a sparse network gives it on average.
ECHOED = 2 / 3  # Of the evidence for delayed edges. Where more lies on tied pairs, it may be echo.
REVERSIBLE = 0.15  # Odd over even cross-correlations, squared. A delayed edge has as much of each.
BANDS = 30  # Of the spectrum: the fastest sixth of them hold nothing but noise.
CURVATURES = np.linspace(-0.4, 0.4, 9)  # Over a reading's standard deviation. More is a log scale.
COLUMNS, ROWS = 16, 5000  # Enough to tell the curvature.


def is_smoothed(recording: Recording, first: Lags) -> bool:
    """Whether the delayed terms only echo the ties within a step.

    Slow, noisy sensors do that: a neighbour's past then tells of a node's own true state. The
    echoes lie on the tied pairs, and look the same with time reversed, as no delayed edge does.
    """
    count, values = len(first.noise), first.account.values
    scores = np.array([*cross_scores(recording, fresh(values, recording.line), range(1, 3))])
    odd, even = (np.triu((scores + s * scores.mT) ** 2 / 2 - 1, 1).sum() for s in (-1, 1))
    if recording.reach < 2 or odd >= REVERSIBLE * even:
        return False
    fit = fit_lags(recording, first.account, first, screen=False)
    partial = np.abs(partial_correlations(fit.innovations)[0])
    linked = tied_pairs(recording, fit)[0]
    linked &= partial >= np.sort(partial, axis=None)[-LINKS * count :][0]
    evidence = (fit.found.coefficients / fit.found.std_error) ** 2 * ~np.eye(count, dtype=bool)
    return bool(evidence[linked].sum() > ECHOED * evidence.sum())


def states(readings: Array) -> tuple[Array, Array]:
    """What P x N centred readings say of the nodes, in units of each sensor's noise; and those N.

    Each frequency is weighed by the share of its power that is no noise (Wiener, 1949).
    """
    waves = dct(readings, axis=0, norm="ortho")
    noise = np.sqrt(np.mean(waves[-len(waves) // 6 :] ** 2, axis=0)) + TINY
    power = uniform_filter1d(np.mean((waves / noise) ** 2, axis=1), 1 + len(waves) // BANDS)
    filtered = idct(waves * (1 - 1 / power.clip(min=1))[:, None], axis=0, norm="ortho")
    spread = filtered.std(axis=0) + TINY
    return _straightened(filtered / spread) * spread / noise, noise


def _straightened(readings: Array) -> Array:
    """(exp(c y) - 1) / c of standardised readings, at the one c with which effects add best."""

    def bent(values: Array, curvature: float) -> Array:
        return np.expm1(curvature * values) / curvature if curvature else values

    varied = readings[:ROWS, readings[:ROWS].any(axis=0)]
    sample = varied[:, closest_columns(varied, 0, COLUMNS)]
    gains = np.array([additivity(bent(sample, c)) for c in CURVATURES]) - additivity(sample)
    if gains.max() * np.sqrt(len(sample) / sample.shape[1]) < CLEAR_Z / 4:
        return readings
    straight = bent(readings, CURVATURES[gains.argmax()])
    return np.asarray(straight - straight.mean(axis=0))

"""Values and stretches that are far louder than the rest of a series."""

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.dynamics.lags import Lags, Recording
from graphshift.dynamics.timeline import TINY, decayed

WILD = 3.0  # Times the deviation that nine values in ten stay under: 5 sigma, if Gaussian.
HARMFUL = 0.15  # Of a node's variance. Wild values with less weaken its edges by little.
EVENTS = 0.99  # With more of it, the wild values are all that the node does.
LEAST_VARIANCE = 0.3  # Of the mean variance of counts, however low they are predicted to be.
BURST = 0.9  # The decay of the running mean that follows the size of the noise.
QUIET = 0.1  # Of the mean power: added to it, so that no calm stretch outweighs all the rest.
WORTH_WEIGHTS = 1.2  # Weights slow a fit, so they must be worth a fifth more samples.


def wild_cells(values: Array, least: float) -> tuple[Mask, Array]:
    """P x N: those far from their node's median, if they hold `least` of its variance; N bounds."""
    values = np.asfortranarray(values)  # Each column is sorted.
    sizes = np.abs(np.nan_to_num(values - np.nanmedian(values, axis=0)))
    bar = WILD * np.quantile(sizes, 0.9, axis=0)
    wild = sizes > bar
    return wild & (share_of(sizes, wild) > least), bar


def share_of(values: Array, chosen: Mask) -> Array:
    """N: the part of each column's sum of squares that lies in the chosen cells."""
    return np.asarray(np.sum(chosen * values**2, axis=0) / (np.sum(values**2, axis=0) + TINY))


def _count_weights(innovations: Array, prediction: Array) -> Array:
    """P x N: one over a variance that is linear in the predicted value (quasi-Poisson)."""
    squares = (innovations**2 / (innovations.var(axis=0) + TINY)).clip(max=WILD**2)
    level = (prediction - prediction.mean(axis=0)) / (prediction.std(axis=0) + TINY)
    slope = np.mean(level * squares) / (squares.mean() + TINY)
    return np.asarray(1 / (1 + slope * level).clip(min=LEAST_VARIANCE))


def robust_weights(recording: Recording, fit: Lags) -> Array | None:
    """P x N: 0 for a wild innovation, low in a burst and for high counts. None if all are alike.

    A burst is told from the steps before, so the weights do not depend on the noise they weigh.
    """
    innovations, prediction, counts = fit.innovations, fit.prediction, recording.counts
    power = np.mean(innovations**2 / (innovations.var(axis=0) + TINY), axis=1)
    recent = (1 - BURST) * decayed(np.r_[0, power[:-1] - power.mean()], BURST) + power.mean()
    weights = 1 / (recent + QUIET * power.mean() + TINY)
    weights *= power.sum() / (weights @ power + TINY)
    # The variances of a slope on the past, without the weights and with them.
    plain = np.mean(power * recent) * np.mean(weights * recent) ** 2
    weighted = np.mean(weights**2 * power * recent) * np.mean(recent) ** 2
    bursts = plain > WORTH_WEIGHTS * weighted
    weights = weights[:, None] if bursts else np.ones((len(power), 1))
    weights = weights.repeat(len(counts), axis=1)
    if counts.any():
        weights[:, counts] *= _count_weights(innovations[:, counts], prediction[:, counts])
    wild = wild_cells(innovations * np.sqrt(weights), HARMFUL)[0] & (recording.events == 0)
    wild &= share_of(innovations - np.median(innovations, axis=0), wild) < EVENTS
    return weights * ~wild if (weights != 1).any() or wild.any() else None

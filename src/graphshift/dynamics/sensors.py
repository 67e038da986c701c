"""Noise that a sensor adds to a value, and that no edge passes on."""

import numpy as np

from graphshift.aliases import Array
from graphshift.dynamics.lags import CLEAR_Z, Lags, Recording
from graphshift.dynamics.timeline import TINY

MOST_NOISE = 0.9  # Of a node's innovation variance: the rest is its own input.
STRONG = 1 / 3  # Of an equation's largest z-score. Weaker terms may stand in for the noise.


def sensor_noise(recording: Recording, fit: Lags, reference: Lags) -> tuple[Array, float]:
    """The N variances r of the sensors, and the z-score of there being any.

    In y_i = sum_c b_c (y_c - r_c pull_c), the two coefficients of a source have the ratio -r. Each
    pair counts with its strongest delay alone, since the others may stand in for the noise.
    """
    line, equations, count = recording.line, fit.equations, len(fit.noise)
    strength = np.abs(fit.found.coefficients / fit.found.std_error)
    used = np.flatnonzero((strength > CLEAR_Z).any(axis=0))
    lags, sources, rows = equations.lags[used], equations.sources[used], line.age > 0
    raw, pulls = np.zeros((2, len(used), rows.sum()))
    for lag, pull in zip(range(1, lags.max(initial=0) + 1), reference.pulls(line), strict=False):
        at = lags == lag
        raw[at] = line.lagged(fit.account.values[:, sources[at]], lag)[rows].T
        pulls[at] = pull[:, sources[at]][rows].T
    sums, precisions = np.zeros((2, count))
    for node, own in enumerate(strength[:, used]):
        order = np.argsort(-own)[: np.sum(own > max(CLEAR_Z, STRONG * own.max(initial=0)))]
        kept = order[np.unique(sources[order], return_index=True)[1]]
        design = np.vstack([raw[kept], pulls[kept]])
        inverse = np.linalg.pinv(design @ design.T, hermitian=True)
        slopes, pulled = np.split(inverse @ (design @ equations.responses[:, node]), 2)
        precision = 1 / (fit.noise[node] * inverse.diagonal()[len(kept) :] + TINY)
        sums[sources[kept]] -= slopes * pulled * precision
        precisions[sources[kept]] += slopes**2 * precision
    sums, precisions = sums * fit.noise, precisions * fit.noise**2
    total = precisions.sum() + TINY
    shares = (sums + CLEAR_Z**2 * sums.sum() / total) / (precisions + CLEAR_Z**2)
    score = max(sums.sum() / np.sqrt(total), np.max(sums / np.sqrt(precisions + 1)))
    return shares.clip(0, MOST_NOISE) * fit.noise, float(score)

"""How well a table is explained as a linear mixture of independent inputs, of any distribution."""

import numpy as np

from graphshift.aliases import Array, Indices

STEPS, SETTLED = 40, 1e-4  # Of the fixed-point iteration; Gaussian inputs never settle.
ODD, EVEN = 36 / (8 * 3**0.5 - 9), 24 / (16 * 3**0.5 - 27)  # Hyvärinen's weights of two contrasts.
QUANTILES = 32  # Of an entropy estimate: more would add noise, and fewer would miss sharp edges.
LEAST_VARIANCE = 1e-12  # Of a direction of standardised columns: any less is round-off.


def additivity(table: Array) -> float:
    """The dependence among the columns of a P x D table that a linear mixture explains.

        sum_i h(y_i) - sum_a h(s_a) + log |det W|,  with s = W y as independent as it can be,

    in nats for each row. This is the log-likelihood of independent component analysis, Jacobian
    included, less that of independent columns. A monotone change of each column leaves the true
    dependence as it is, so the scale on which effects add scores highest, whatever its marginals.
    The columns must have no ties.
    """
    standard = (table - table.mean(axis=0)) / table.std(axis=0)
    values, vectors = np.linalg.eigh(standard.T @ standard / len(table))
    values = values.clip(min=LEAST_VARIANCE)
    sources = _unmixed(standard @ (vectors / np.sqrt(values)) @ vectors.T)
    explained = _entropy(standard) - _entropy(sources) - np.log(values).sum() / 2
    return max(float(explained), 0.0)  # W = I explains none.


def _entropy(table: Array) -> float:
    """Of each column, summed, from the gaps between quantiles that crowd towards the tails."""
    shares = (1 - np.cos(np.linspace(0, np.pi, QUANTILES))) / 2
    ranks = np.unique(np.round(shares * (len(table) - 1)).astype(int))
    gaps, counts = np.diff(np.sort(table, axis=0)[ranks], axis=0), np.diff(ranks)
    return float(counts @ np.log(gaps.clip(min=LEAST_VARIANCE)).sum(axis=1) / counts.sum())


def _unmixed(white: Array) -> Array:
    """Symmetric FastICA, on the negentropy ODD E[s g]^2 + EVEN (E[g] - 2^-1/2)^2, g = exp(-s^2/2).

    It sees skewed, heavy-tailed and bounded inputs alike (Hyvärinen, 1998 and 1999).
    """
    sources = white.astype(np.float32)
    for _ in range(STEPS):
        squares = sources**2
        bell = np.exp(-squares / 2)
        odd, even = ODD * (sources * bell).mean(axis=0), EVEN * (bell.mean(axis=0) - 0.5**0.5)
        slope = bell * (odd * (1 - squares) - even * sources)
        bend = bell * (odd * sources * (squares - 3) + even * (squares - 1))
        left, _, right = np.linalg.svd(sources.T @ slope / len(white) - np.diag(bend.mean(axis=0)))
        turn = left @ right
        sources = sources @ turn
        if np.abs(turn.diagonal()).min() > 1 - SETTLED:
            break
    return sources.astype(float)


def closest_columns(table: Array, first: int, count: int) -> Indices:
    """Up to `count` columns that hang together with `first`, by Prim's algorithm on their ranks."""
    ranks = table.argsort(axis=0).argsort(axis=0) - (len(table) - 1) / 2
    ranks[np.isnan(table)] = 0
    chosen, nearest = [first], np.zeros(table.shape[1])
    while len(chosen) < min(count, len(nearest)):
        nearest = np.maximum(nearest, np.abs(ranks[:, chosen[-1]] @ ranks))
        nearest[chosen] = -1
        chosen.append(int(nearest.argmax()))
    return np.array(chosen)

"""The prior over edges and their sizes, and how it is learnt from the data (empirical Bayes)."""

import numpy as np
from scipy.special import betaln, expit, log_ndtr, logit, ndtr

from graphshift.aliases import Array, Mask

SCALES = 4.0 * 5.0 ** np.arange(5)  # In sampling variances: from barely visible to unmistakable.
EVEN = np.full(len(SCALES), 1 / len(SCALES))
CONCENTRATIONS = np.geomspace(0.2, 50, 12)  # Of the sources' rates: from a few hubs to all alike.
SURE = 0.999  # The chance of an edge whose evidence no prior would overturn.
SIGNS = 5.0  # Edges of each sign that are counted beside those that are found.
ROUGH, UNLIKELY = 0.7, -1.5  # The doubt in a rough model, and the log-odds where it sets in.
TAILS = 4.0  # Student's degrees of freedom for a link, under a gross misfit.
FEWEST_NODES = 4  # A node is expected to have one cause, and a smaller network to be as dense.
PAIRS_SEEN = 2.0  # Mutual pairs, as chance would make them, that count beside the real ones.


def scale_factors(squares: Array, share: Array) -> Array:
    """K x ...: the Bayes factors, under each of `SCALES`, of an edge whose z-score has this square.

    The last is a logarithm and the others are ratios to it, so that none overflows.

    An edge of almost no weight is no edge, so its prior is b^2 N(b; 0, scale) (Johnson and Rossell,
    2012). `share` is the part of its information that the other edges leave it.
    """
    left = 1 / (1 + np.multiply.outer(SCALES, share))
    shrunk = squares * (1 - left)
    factors = (1 + shrunk) * left * np.sqrt(left)
    factors[:-1] *= np.exp((shrunk[:-1] - shrunk[-1]) / 2) / factors[-1]
    factors[-1] = shrunk[-1] / 2 + np.log(factors[-1])
    return np.asarray(factors)


def mixed(factors: Array, mixture: Array) -> Array:
    """The log Bayes factor under a mixture of the scales, whose K shares sum to 1."""
    narrow = np.einsum("k,k...", mixture[:-1], factors[:-1])
    return np.asarray(factors[-1] + np.log(mixture[-1] + narrow))


def learn_mixture(factors: Array, mixture: Array, chances: Array) -> Array:
    """One step of EM for the shares of the scales (Stephens, 2017), from K x M factors."""
    shares = mixture[:, None] * factors
    shares[-1] = mixture[-1]
    shares /= shares.sum(axis=0)
    # An edge that is in doubt must not vouch for its own size.
    doubtful = (shares * chances * (chances < SURE)).max(axis=1, initial=0)
    counts = shares @ chances - doubtful + EVEN
    return np.asarray(counts / counts.sum())


def positive_share(chances: Array, weights: Array) -> float:
    """The share of the edges that is positive, if each has this chance of being one."""
    return float((np.sum(chances * (weights > 0)) + SIGNS) / (chances.sum() + 2 * SIGNS))


def sign_factor(z_score: Array, positive: float) -> Array:
    """What its sign adds to an edge's log Bayes factor, if that share of the edges is positive."""
    if positive == 1:
        return np.asarray(np.log(2) + log_ndtr(z_score))
    return np.asarray(np.log(2 - 2 * positive + (4 * positive - 2) * ndtr(z_score)))


def doubted(log_factors: Array, doubt: float) -> Array:
    """Misfit lies unevenly, so under it Bayes factors grow like Student's and not like Gauss's."""
    if not doubt:
        return log_factors
    half = TAILS / doubt / 2
    return np.asarray(np.sign(log_factors) * half * np.log1p(np.abs(log_factors) / half))


def cautious(log_odds: Array) -> Array:
    """For a regression on noisy sources along rough paths, in which a source that only resembles
    the true one can gather any amount of evidence. The order of the pairs stays as it is."""
    return np.asarray(np.minimum(log_odds, doubted(log_odds - UNLIKELY, ROUGH) + UNLIKELY))


def undoubted(log_factor: float, doubt: float) -> float:
    """The inverse of `doubted`, for a positive value."""
    half = TAILS / doubt / 2 if doubt else 0
    return float(half * np.expm1(log_factor / half)) if half else log_factor


def first_rate(nodes: int) -> float:
    """The chance of an edge before any data."""
    return 1 / max(nodes, FEWEST_NODES)


def source_rates(chances: Array, free: Mask) -> Array:
    """N x N: the prior chance of each edge, given how many other edges its source has.

    The rates of the sources follow a beta law, whose concentration is the likeliest. Only the
    `free` pairs count.
    """
    chances = chances * free
    edges, pairs = chances.sum(axis=0), free.sum(axis=0)
    mean = (edges.sum() + 1) / (pairs.sum() + 1 / first_rate(len(chances)))
    a = CONCENTRATIONS[:, None]
    b = a * (1 - mean) / mean
    best = (betaln(a + edges, b + pairs - edges) - betaln(a, b)).sum(axis=1).argmax()
    return np.asarray((a[best] + edges - chances) / (a[best] + b[best] + pairs - free))


def pair_log_odds(chances: Array, free: Mask) -> Array:
    """N x N prior log-odds, from a pair's source, its target and its reverse.

    These are the effects of Holland and Leinhardt's p1 model (1981). Each is learnt from the other
    pairs, and vanishes where the network shows none.
    """
    mean = (np.sum(chances * free) + 1) / (free.sum() + 1 / first_rate(len(chances)))
    odds = (
        logit(source_rates(chances, free)) + logit(source_rates(chances.T, free.T).T) - logit(mean)
    )
    both, rates = free & free.T, expit(odds)
    lifts = [
        (np.sum(chances * given * both) + PAIRS_SEEN) / (np.sum(rates * given * both) + PAIRS_SEEN)
        for given in (chances.T, 1 - chances.T)
    ]
    return np.asarray(odds + both * np.log(chances.T * lifts[0] + (1 - chances.T) * lifts[1]))

"""The log-odds of each link of a fit, under a prior that is learnt from the network."""

import numpy as np
from scipy.special import expit, log_ndtr, logit

from graphshift.aliases import Array
from graphshift.inference.link_tests import LinkTests
from graphshift.inference.posterior import CERTAIN, Exchanges, log_odds
from graphshift.model.parameters import Model
from graphshift.model.prior import (
    EVEN,
    SCALES,
    first_rate,
    learn_mixture,
    mixed,
    pair_log_odds,
    scale_factors,
)

ROUNDS = 3  # Of expectation-maximisation, which starts from the fit's own links.


def link_odds(
    model: Model, tests: LinkTests, cut: float, prior: Array | None
) -> tuple[Array, Array]:
    """N x N log-odds of the links: given all the others, and with exchanges counted too.

    The rate of edges, and the sizes and signs of their weights, are empirical Bayes estimates.
    They start from the links whose squared z-score reaches `cut`. `prior` adds to each pair's odds.
    """
    space, count = model.space, len(model.shift)
    free = space.allowed & ~space.required & ~np.eye(count, dtype=bool)
    toggles = np.where(space.required, CERTAIN, -CERTAIN)
    if not free.any():
        return toggles, toggles
    chances = 1.0 * (free & model.support & (tests.squared_z >= cut))
    # The scales of the prior reach from the noise, or else down from the largest weight.
    unit = max(np.median(tests.variance[free]), np.max(chances * tests.weight**2) / SCALES[-1])
    mixture, positive = EVEN, 1.0

    def log_bayes_factor(weight: Array, variance: Array, factors: Array | None = None) -> Array:
        z_score = weight / np.sqrt(variance)
        if factors is None:
            factors = scale_factors(z_score**2, unit / variance)
        signs = np.log([2 * positive, 2 - 2 * positive])
        sign = np.logaddexp(signs[0] + log_ndtr(z_score), signs[1] + log_ndtr(-z_score))
        return np.asarray(mixed(factors, mixture) + sign)

    weight, variance = tests.weight[free], tests.variance[free]
    factors = scale_factors(weight**2 / variance, unit / variance)
    believed = logit(first_rate(count)) + mixed(factors, mixture)
    chances[free] = np.maximum(chances[free], expit(believed))
    for _ in range(ROUNDS):
        mixture = learn_mixture(factors, mixture, chances[free])
        if space.may_be_negative:
            positive = (chances[free] @ (weight > 0) + 1) / (chances.sum() + 2)
        believed = pair_log_odds(chances, free) + (0 if prior is None else prior)
        toggles[free] = believed[free] + log_bayes_factor(weight, variance, factors)
        chances = expit(toggles) * free
    if (swaps := tests.swaps) is None:
        return toggles, log_odds(model.support, toggles)
    swappable = np.outer(free.flat[swaps.present], free.flat[swaps.absent]) & swaps.related
    dropped, added = (
        own[k] for own, k in zip((swaps.present, swaps.absent), np.nonzero(swappable), strict=True)
    )
    stays = log_bayes_factor(swaps.weight[swappable], swaps.variance[swappable])
    gains = toggles.flat[added] - stays - believed.flat[dropped]
    return toggles, log_odds(model.support, toggles, Exchanges(dropped, added, gains))

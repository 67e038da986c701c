"""The log-odds of each link of a fit, under a prior that is learnt from the network."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from graphshift.aliases import Array, Mask
from graphshift.inference.link_tests import LinkTests
from graphshift.inference.posterior import CERTAIN, Exchanges, log_odds
from graphshift.model import prior
from graphshift.model.parameters import Model
from graphshift.model.space import Space

ROUNDS = 2  # Of expectation-maximisation, which starts from the fit's own links.
FAINTER = 100.0  # In variances: the prior reaches this far below the noise, as true weights do.
CAUSES = 3  # For each node, before any data. Too few would never be unlearnt: faint edges hide.


@dataclass(frozen=True, eq=False)
class _Slab:
    """The law of an edge's weight: the scales of `model.prior`, times `unit`."""

    unit: float
    mixture: Array
    positive: float
    """The chance that a weight is positive."""

    def factors(self, weight: Array, variance: Array) -> Array:
        return prior.scale_factors(weight**2 / variance, self.unit / variance)

    def log_bayes_factor(self, factors: Array, z_score: Array) -> Array:
        return prior.mixed(factors, self.mixture) + prior.sign_factor(z_score, self.positive)


def link_odds(model: Model, tests: LinkTests, cut: float, trust: float) -> tuple[Array, Array]:
    """N x N log-odds of the links: given all the others, and with exchanges counted too.

    Each is the prior log-odds plus a log Bayes factor, which counts `trust` times if it is
    positive, as in Grünwald's (2012) safe Bayes. `cut` is the squared z-score of a sure link.
    """
    space = model.space
    free = space.allowed & ~space.required & ~np.eye(len(space.allowed), dtype=bool)
    toggles = np.where(space.required, CERTAIN, -CERTAIN)
    if not free.any():
        return toggles, toggles
    slab, believed = _learn(tests, free, model.support & (tests.squared_z >= cut), space)

    def evidence(weight: Array, variance: Array) -> Array:
        factor = slab.log_bayes_factor(slab.factors(weight, variance), weight / np.sqrt(variance))
        return np.asarray(np.minimum(factor, trust * factor))

    toggles[free] = believed[free] + evidence(tests.weight[free], tests.variance[free])
    if (swaps := tests.swaps) is None:
        return toggles, log_odds(model.support, toggles)
    swappable = np.outer(free.flat[swaps.present], free.flat[swaps.absent]) & swaps.related
    rows, columns = np.nonzero(swappable)
    dropped, added = swaps.present[rows], swaps.absent[columns]
    stays = believed.flat[dropped] + evidence(swaps.weight[swappable], swaps.variance[swappable])
    present = np.zeros_like(free)
    present.flat[swaps.present] = True
    return toggles, log_odds(
        present, toggles, Exchanges(dropped, added, toggles.flat[added] - stays)
    )


def _learn(tests: LinkTests, free: Mask, sure: Mask, space: Space) -> tuple[_Slab, Array]:
    """The slab and the N x N prior log-odds, by empirical Bayes."""
    weight, variance = tests.weight[free], tests.variance[free]
    signed, rate = space.may_be_negative, CAUSES * prior.first_rate(len(free) + 2)
    rate = 1 - (1 - rate) ** 2 if space.symmetric else rate  # A link is an edge either way.
    unit = max(np.median(variance) / FAINTER, np.max(weight**2 * sure[free]) / prior.SCALES[-1])
    slab = _Slab(float(unit), prior.EVEN, 0.5 if signed else 1.0)
    factors, chances = slab.factors(weight, variance), 1.0 * (free & sure)
    believed = np.full(free.shape, logit(rate))
    for _ in range(ROUNDS):
        odds = believed[free] + slab.log_bayes_factor(factors, weight / np.sqrt(variance))
        chances[free] = np.maximum(sure[free], expit(odds))
        positive = (chances[free] @ (weight > 0) + 1) / (chances.sum() + 2) if signed else 1.0
        mixture = prior.learn_mixture(factors, slab.mixture, chances[free])
        slab, believed = (
            replace(slab, mixture=mixture, positive=positive),
            prior.pair_log_odds(chances, free),
        )
    return slab, believed

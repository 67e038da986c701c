"""Which responses to a push are real. As regressors, each is shrunk by that chance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from graphshift.aliases import Array
from graphshift.data.responses import POOLED, Responses
from graphshift.model.prior import EVEN, learn_mixture, mixed, scale_factors

EM_STEPS = 10
REACH_PRIOR = 2.0  # Responses that a push is expected to have, in weight against those seen.
SURE = 0.5  # The chance above which a response counts as real.


@dataclass(frozen=True, eq=False)
class Denoised:
    """Responses, with the baseline and the noise measured from those that are not real."""

    responses: Responses
    chance: Array
    """C x N: that a node really moved."""

    @cached_property
    def regressors(self) -> Array:
        """C x N. A push that left its target's level alone changed what that node passes on, as a
        blocking drug does: it counts as a push of the typical size."""
        own = self.responses
        shrunk = own.values * np.where(own.pushed, 1, self.chance)
        moved = own.pushed & (self.chance > SURE)
        felt = (own.usable & (self.chance > SURE)).any(axis=1, keepdims=True)
        hidden = own.pushed & (np.abs(own.values) < np.sqrt(own.variance)) & felt
        typical = np.median(own.values[moved]) if moved.any() else -np.abs(own.values).max()
        return np.where(hidden, typical, shrunk)


def denoise(responses: Responses) -> Denoised:
    """EM for a spike and slab on the responses, in which each push has a reach of its own."""
    usable, mixture = responses.usable, EVEN
    is_push = responses.pushed.any(axis=1, keepdims=True)
    rate = np.full(usable.shape, 1 / usable.shape[1])
    for _ in range(EM_STEPS):
        total = responses.variance + responses.baseline_variance
        factors = scale_factors(responses.values**2 / total, np.ones((1, 1)))
        chance = expit(logit(rate) + mixed(factors, mixture)) * is_push
        real = chance * usable
        mixture = learn_mixture(factors.reshape(len(EVEN), -1), mixture, real.ravel())
        mean = (real.sum() + 1) / (usable.sum() + usable.shape[1])
        others = real.sum(axis=1, keepdims=True) - real
        pairs = usable.sum(axis=1, keepdims=True) - usable
        rate = (others + REACH_PRIOR) / (pairs + REACH_PRIOR / mean)
        responses = _remeasured(responses, (1 - chance) * usable)
    return Denoised(responses, chance * np.isfinite(responses.variance))


def _remeasured(responses: Responses, idle: Array) -> Responses:
    """With the baseline, and any noise that no replicate tells, from the `idle` entries."""
    values, variance = responses.values, responses.variance
    precision = idle / variance
    total = precision.sum(axis=0) + np.finfo(float).tiny
    moves = responses.baseline_variance > 0
    values = values - moves * np.isfinite(variance) * (precision * values).sum(axis=0) / total
    if not responses.known_noise:
        spare = (idle.sum(axis=0) - moves).clip(min=0)
        level = np.min(variance, axis=0)
        squares = (precision * values**2).sum(axis=0) * np.where(np.isfinite(level), level, 0)
        typical = np.median(squares / spare.clip(min=1)) + np.finfo(float).tiny
        factor = (squares + POOLED * typical) / (spare + POOLED) / level
        variance = variance * np.where(np.isfinite(level), factor, 1)
    return replace(responses, values=values).with_variance(variance)

"""The equations that responses to pushes give: d_i = sum_k S_ik d_k wherever i was not pushed.

The regressors are noisy, so each response is first shrunk by its chance of being real. A path is
trusted only roughly, since effects seldom add exactly: what it predicts has a relative error.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from graphshift.aliases import Array, Mask
from graphshift.data.responses import POOLED, Responses
from graphshift.model.equations import Equations
from graphshift.model.prior import EVEN, learn_mixture, mixed, scale_factors

EM_STEPS = 10
REACH_PRIOR = 2.0  # Responses that a push is expected to have, in weight against those seen.
SURE = 0.5  # The chance above which a response counts as real.
NOISE_SAMPLES = 300  # As how many observations the measured noise counts in each equation.


@dataclass(frozen=True, eq=False)
class Denoised:
    """Responses, with the baseline and the noise measured from those that are not real."""

    responses: Responses
    chance: Array
    """C x N: that a node really moved."""

    @property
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
        if typical > np.finfo(float).eps * np.median(level):
            factor = (squares + POOLED * typical) / (spare + POOLED) / level
            variance = variance * np.where(np.isfinite(level), factor, 1)
    return replace(responses, values=values, variance=variance)


def path_variance(own: Denoised, regressors: Array, shift: Array, roughness: float) -> Array:
    """C x N: the variance of each equation's residual, with that of what its paths predict."""
    responses = own.responses
    finite = np.isfinite(responses.variance)
    unsure = np.where(finite, responses.variance, 0) * own.chance
    unsure += own.chance * (1 - own.chance) * responses.values**2
    unsure += (roughness * regressors) ** 2
    return np.asarray(responses.variance + (unsure * ~responses.pushed) @ (shift**2).T)


def push_equations(
    own: Denoised, regressors: Array, variance: Array, roughness: float
) -> Equations:
    """One equation for each node, over the conditions that did not push it."""
    responses = own.responses
    n, usable = regressors.shape[1], responses.usable
    odds = -_cost_of_paths(responses, regressors, roughness)
    odds[_proxies(own) | np.eye(n, dtype=bool)] = -np.inf
    return Equations(
        regressors=regressors,
        responses=responses.values,
        sources=np.arange(n),
        lags=np.zeros(n, dtype=np.intp),
        samples=(usable.sum(axis=0) - (responses.baseline_variance > 0)).clip(min=1).astype(float),
        weights=usable / variance,
        log_shares=odds,
        noise_samples=NOISE_SAMPLES,
    )


def _cost_of_paths(responses: Responses, regressors: Array, roughness: float) -> Array:
    """N x N: the normalising constant that an edge adds by making its target's variance larger."""
    weights = responses.usable / responses.variance
    slopes = (weights * responses.values).T @ regressors
    slopes /= weights.T @ regressors**2 + np.finfo(float).tiny
    passed = (roughness * regressors * ~responses.pushed) ** 2
    felt = passed > np.finfo(np.float32).eps ** 0.5 * np.min(responses.variance, axis=0)
    cost = np.zeros_like(slopes)
    for source, conditions in enumerate(felt.T):
        added = np.outer(passed[conditions, source], slopes[:, source] ** 2)
        cost[:, source] = np.log1p(added * weights[conditions]).sum(axis=0) / 2
    return cost


def _proxies(own: Denoised) -> Mask:
    """N x N: sources that were never pushed, and that follow a push on the target.

    Such a node mirrors the target in every other condition too, whether or not it acts back.
    """
    pushed = own.responses.pushed
    alone = pushed & (pushed.sum(axis=1, keepdims=True) == 1)
    return np.asarray((alone.T.astype(float) @ (own.chance > SURE) > 0) & ~pushed.any(axis=0))

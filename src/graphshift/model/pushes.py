"""The equations that responses to pushes give: d_i = sum_k S_ik d_k wherever i was not pushed.

A path is trusted only roughly, since effects seldom add exactly: what it predicts has a relative
error, beside that of its noisy or missing regressors.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.data.responses import Responses
from graphshift.model.equations import Equations
from graphshift.model.responses import Denoised, denoise

ROUGHNESS = (0.35, 0.1, 0.0)  # Relative errors of a path, to choose from.
DECISIVE = 20.0  # The deviance by which paths must prove more exact than the first of those.
NOISE_SAMPLES = 300  # As how many observations the measured noise counts in each equation.
SETTLING = 0.05  # At most by this factor does a round shrink the variance of a filled gap.
ECHO = 0.7  # The gain around a loop of two nodes above which one merely mirrors the other.


@dataclass(frozen=True, eq=False)
class PushModel:
    """What the weights of the equations depend on. Arrays are C x N, or N x N like S."""

    own: Denoised
    shift: Array
    """A rough S, for the errors that it passes on."""
    filled: Array
    """What stands in for each gap."""
    unsure: Array
    """The variance of that."""
    mirrors: Mask
    """Sources that were never pushed, and that only mirror the target: they are ruled out."""
    roughness: float = ROUGHNESS[0]

    @cached_property
    def regressors(self) -> Array:
        return np.where(self.own.responses.gaps, self.filled, self.own.regressors)

    @cached_property
    def variance(self) -> Array:
        """Of each equation's residual."""
        responses, chance = self.own.responses, self.own.chance
        unsure = np.where(responses.gaps, self.unsure, np.nan_to_num(responses.variance * chance))
        unsure += (
            chance * (1 - chance) * responses.values**2 + (self.roughness * self.regressors) ** 2
        )
        return np.asarray(responses.variance + (unsure * ~responses.pushed) @ (self.shift**2).T)

    def squares(self, shift: Array) -> Array:
        """The squared residuals of the equations."""
        responses = self.own.responses
        return np.asarray((responses.values - self.regressors @ shift.T) ** 2 * responses.usable)

    def equations(self) -> Equations:
        """One for each node, over the conditions that did not push it."""
        responses, n = self.own.responses, len(self.shift)
        odds = -_cost_of_paths(responses, self.regressors, self.roughness)
        odds[self.mirrors | np.eye(n, dtype=bool)] = -np.inf
        spare = responses.usable.sum(axis=0) - (responses.baseline_variance > 0)
        return Equations(
            regressors=self.regressors,
            responses=responses.values,
            sources=np.arange(n),
            lags=np.zeros(n, dtype=np.intp),
            samples=spare.clip(min=1).astype(float),
            weights=responses.usable / self.variance,
            log_shares=odds,
            noise_samples=NOISE_SAMPLES,
        )

    def given(self, shift: Array) -> "PushModel":
        """With the gaps and the mirrors as this S has them."""
        pushed, filled = self.own.responses.pushed, self.regressors @ shift.T
        passed = (_direct(self.own) * shift.T).T  # Around the loop from each target and back.
        mirrors = self.mirrors | (passed > ECHO) & ~pushed.any(axis=0)
        unsure = np.maximum((filled - self.filled) ** 2, self.unsure * SETTLING)
        return replace(self, shift=shift, filled=filled, unsure=unsure, mirrors=mirrors)

    def with_roughness(self, squares: Array) -> "PushModel":
        """At the roughness under which these squared residuals are the likeliest."""
        usable = self.own.responses.usable

        def deviance(model: PushModel) -> float:
            own, handicap = model.variance[usable], DECISIVE * (model.roughness != ROUGHNESS[0])
            misses = np.minimum(squares[usable] / own, DECISIVE)  # One more edge would mend any.
            return float(np.sum(misses + np.log(own))) + handicap

        return min((replace(self, roughness=own) for own in ROUGHNESS), key=deviance)

    def noisier(self, factor: float) -> "PushModel":
        """With every variance times this factor."""
        responses = self.own.responses
        changed = replace(responses.with_variance(responses.variance * factor), known_noise=True)
        return replace(self, own=denoise(changed))

    def is_settled(self, before: "PushModel") -> bool:
        """Whether no mirror is new, and the gaps are known about as well as measured values."""
        responses = self.own.responses
        noise = np.median(responses.variance[responses.usable])
        is_filled = not responses.gaps.any() or np.median(self.unsure[responses.gaps]) < noise
        return bool(is_filled and (self.mirrors == before.mirrors).all())


def first_model(own: Denoised) -> PushModel:
    """Before any fit, every response may be direct, and a gap as large as any response."""
    responses = own.responses
    sizes = np.sum((own.regressors * responses.usable) ** 2, axis=0)
    unsure = responses.gaps * sizes / responses.usable.sum(axis=0).clip(min=1)
    direct = _direct(own)
    return PushModel(
        own, direct * responses.gaps.any(), 0 * unsure, unsure, np.zeros(direct.shape, dtype=bool)
    )


def _direct(own: Denoised) -> Array:
    """N x N: how far each node moves for each unit by which another, pushed alone, does."""
    pushed, moves = own.responses.pushed, own.regressors
    pushes = moves * (pushed & (pushed.sum(axis=1, keepdims=True) == 1))
    return np.asarray(
        (moves * ~pushed).T @ pushes / (np.sum(pushes**2, axis=0) + np.finfo(float).tiny)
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

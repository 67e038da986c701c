"""The network that the mean responses to pushes show, where no covariance is at hand."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, chdtri, expit, log_expit

from graphshift.data.responses import Responses
from graphshift.estimate import Estimate, FitTest, HeldOut
from graphshift.inference.equations import edges_of, row_posterior
from graphshift.model.prior import cautious
from graphshift.model.pushes import ROUGHNESS, PushModel, first_model
from graphshift.model.responses import denoise
from graphshift.model.settings import Settings

ROUNDS = 3  # Of fitting and reweighting.
MAX_ROUNDS = 12  # While the noise level, or what stands in for a gap, is still moving.
FOLDS = 5  # One response in so many is held out.
OVERSTATED = 0.25  # Residuals below this share of the variance show that it was no noise.
UNDERSTATED = 1.5  # And above this multiple, that there is more noise than was measured.
FEWEST_SPARE = 50  # Among fewer residuals, faint edges would pass for such noise.
LEVEL, SLACK = 1e-4, 1.1  # A right model fails the test this rarely; and a tenth is forgiven.


def fit_pushes(responses: Responses, settings: Settings, tick: Callable[[], None]) -> Estimate:
    """The network, in the units of `responses.values`."""
    model, support = first_model(denoise(responses)), None
    level = 1.0  # Of the variances in use, to those that were given.
    for attempt in range(MAX_ROUNDS):
        equations = model.equations()
        found = row_posterior(equations, settings, tick, support, rounds=2 + (support is None))
        before, support = model, found.support
        model = model.given(found.weight * expit(found.log_odds))
        squares = model.squares(found.coefficients)
        if attempt:
            model = model.with_roughness(squares)
        spare = max(equations.samples.sum() - support.sum(), 1)
        ratios = (squares / model.variance)[responses.usable] * responses.usable.sum() / spare
        misfit, factor = (
            max(level, 1) * float(ratios.mean()),
            float(np.median(ratios) / chdtri(1, 0.5)),
        )
        own = model.own.responses
        may_fall = not responses.known_noise and np.median(own.variance / own.least) > UNDERSTATED
        may_rise = spare >= FEWEST_SPARE
        if (factor > UNDERSTATED and may_rise) or (factor < OVERSTATED and may_fall):
            level, model = level * factor, model.noisier(factor)
        elif model.is_settled(before) and attempt + 1 >= ROUNDS:
            break
    p_value = float(chdtrc(spare, spare * misfit / SLACK))
    estimate = edges_of(found, equations, settings)
    if model.roughness == ROUGHNESS[0] and estimate.score is not None:
        estimate = replace(estimate, score=cautious(estimate.score))
    estimate = _with_open_links(estimate, responses)
    return replace(
        estimate,
        fit_test=FitTest(misfit, p_value, p_value > LEVEL),
        held_out=_held_out(model, settings, tick),
    )


def _with_open_links(estimate: Estimate, responses: Responses) -> Estimate:
    """Two nodes that were never pushed, and that each explain the other, share one link."""
    assert estimate.score is not None
    idle = ~responses.pushed.any(axis=0)
    both = np.outer(idle, idle)
    total = np.logaddexp(0, np.logaddexp(estimate.score, estimate.score.T))
    share = estimate.score - total
    score = np.where(both, share - np.log(-np.expm1(share.clip(max=-1e-12))), estimate.score)
    is_open = both & (estimate.shift != 0) & (np.minimum(estimate.score, estimate.score.T) > 0)
    half = log_expit(np.minimum(estimate.score, estimate.score.T)) - np.log(2)
    score = np.where(is_open | is_open.T, half - np.log1p(-np.exp(half)), score)
    return replace(estimate, score=score, direction_open=is_open)


def _held_out(model: PushModel, settings: Settings, tick: Callable[[], None]) -> HeldOut | None:
    """Each equation is fitted anew without some conditions, and predicts its node in those.

    Every node leaves out others, since without a whole push no edge from its target would show.
    """
    responses, equations = model.own.responses, model.equations()
    if equations.weights is None or responses.pushed.any(axis=1).sum() < FOLDS:
        return None
    is_kept = np.indices(responses.values.shape).sum(axis=0) % FOLDS > 0
    samples = (equations.samples * (1 - 1 / FOLDS)).clip(min=1)
    kept = replace(equations, weights=equations.weights * is_kept, samples=samples)
    # A source that hardly moved in the rest would get any weight.
    unseen = kept.sizes < equations.sizes / FOLDS
    kept = replace(kept, log_shares=np.where(unseen, -np.inf, kept.log_shares))
    found = row_posterior(kept, settings, tick, rounds=2)
    weights = responses.usable * ~is_kept / responses.variance
    left = np.sum(weights * model.squares(found.coefficients * expit(found.log_odds)))
    total = np.sum(weights * responses.values**2) + np.finfo(float).tiny
    return HeldOut(float(1 - left / total), 0.0, "responses")

"""From the fits of a series to one network, in which each pair has its strongest delay."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.dynamics.accounts import CONTINUOUS, UNRELAYED, rate_gains
from graphshift.dynamics.lags import Lags, Recording
from graphshift.estimate import Estimate, FilterModel, HeldOut
from graphshift.inference.equations import edges_of, row_posterior
from graphshift.model.equations import Equations

BLOCKS = 16  # As many as the moments of a table have.
SPREAD_Z = 2.5  # An edge that was just listed keeps this much without its best block.
TRAINING = 0.8  # The share of the steps that predicts the rest.


def delayed_network(recording: Recording, fits: list[Lags]) -> Estimate:
    """The delayed edges that stand in every fit, with the weights of the first."""
    fit, settings, count = fits[0], recording.settings, recording.values.shape[1]
    first, *others = (edges_of(own.found, own.equations, settings) for own in fits)
    assert first.score is not None and first.weight is not None and first.lag is not None
    assert first.q_value is not None and first.std_error is not None
    # The longer delays were screened, so those that got no column were tested too.
    screened = np.where(first.lag > 1, count * recording.reach / len(fit.equations.lags), 1)
    q_value = (first.q_value * screened.clip(min=1)).clip(max=1)
    score, listed = first.score, (first.shift != 0) & (q_value < settings.false_edge_risk)
    for other in others:
        assert other.score is not None
        score, listed = np.minimum(score, other.score), listed & (other.shift != 0)
    if recording.reach == 1:
        listed &= _is_spread(fit, first.lag.shape)
    listed |= settings.shifts.required
    weight, error, step = first.weight, first.std_error, fit.coefficients[1] + fit.account.paths
    steady = sum(own for lag, own in fit.coefficients.items() if lag) * listed
    model = FilterModel("polynomial", (0.0, 1.0))
    if CONTINUOUS in fit.account.features:
        gains = rate_gains(fit)
        weight, error, model = weight / gains, error / gains, FilterModel("heat", (1.0, 1.0))
        np.fill_diagonal(weight, np.log(gains.diagonal()))
        np.fill_diagonal(listed, True)
        steady = weight * listed + np.eye(count)
    elif UNRELAYED in fit.account.features:
        steady = np.eye(count) - np.linalg.pinv(np.eye(count) + steady)
    return replace(
        first,
        filter=step,
        shift=weight * listed,
        filter_model=model,
        score=score,
        weight=weight,
        std_error=error,
        q_value=q_value,
        steady_shift=steady,
    )


def _is_spread(fit: Lags, shape: tuple[int, ...]) -> Mask:
    """N x N: the edges of one step that still show without the stretch that favours them most.

    The moments of pairs hide a lone coincidence from a robust variance, but their blocks do not.
    """
    equations, spread = fit.equations, np.zeros(shape, dtype=bool)
    for node, support in enumerate(fit.found.support):
        past, weights = equations.regressors[:, support], fit.found.weight[node, support]
        dual = np.linalg.pinv(past).T
        errors = equations.responses[:, node] - past @ weights
        terms = dual * errors[:, None] + weights * dual**2 / np.sum(dual**2, axis=0)
        parts = [part.sum(axis=0) * np.sign(weights) for part in np.array_split(terms, BLOCKS)]
        left = np.abs(weights) - np.max(parts, axis=0)
        spread[node, equations.sources[support]] = (
            left > SPREAD_Z * fit.found.std_error[node, support]
        )
    return spread


def with_same_step(delayed: Estimate, instant: Estimate, tied: Mask) -> tuple[Estimate, Mask]:
    """Both kinds of edge, and the nodes with a link whose direction within a step is unknown.

    Such a link yields to a delayed arrow on it. With delayed arrows both ways, it looks just like a
    hidden driver of the two nodes, and stays open.
    """
    assert delayed.score is not None and instant.score is not None and delayed.lag is not None
    slow, fast = delayed.shift != 0, instant.shift != 0
    is_open = np.zeros_like(slow) if instant.direction_open is None else instant.direction_open
    mutual = slow & slow.T & tied
    is_open, slow = (is_open | mutual) & fast, slow & ~mutual
    shift = instant.shift * ~(is_open & (slow | slow.T))
    listed = slow | (shift != 0)
    faster = np.where(
        listed, np.abs(shift) > np.abs(delayed.shift * slow), instant.score > delayed.score
    )

    def chosen(name: str) -> Array:
        return np.asarray(np.where(faster, getattr(instant, name), getattr(delayed, name)))

    network = replace(
        delayed,
        shift=np.where(faster, shift, delayed.shift * slow),
        score=np.where(mutual, 0, np.maximum(delayed.score, instant.score)),
        weight=chosen("weight"),
        std_error=chosen("std_error"),
        q_value=chosen("q_value"),
        lag=delayed.lag * ~faster,
        direction_open=is_open & faster & listed,
        steady_shift=delayed.steady_shift + instant.shift * ~is_open,
    )
    return network, (is_open | is_open.T | mutual).any(axis=0)


def held_out(recording: Recording, fit: Lags) -> HeldOut | None:
    """How well edges that are chosen and fitted on the first steps predict each later step."""
    equations, count = fit.equations, len(fit.noise)
    split = int(TRAINING * len(equations.responses))
    if split < 2:
        return None
    weights = equations.weights
    early = replace(
        equations,
        regressors=equations.regressors[:split],
        responses=equations.responses[:split],
        samples=(TRAINING * equations.samples).clip(min=1),
        weights=None if weights is None else weights[:split],
        heteroscedastic=False,
    )
    alone = replace(
        early, log_shares=np.where(equations.sources == np.arange(count)[:, None], 0, -np.inf)
    )
    late, counted = equations.responses[split:], 1 if weights is None else weights[split:]

    def explained(own: Equations) -> float:
        found = row_posterior(own, recording.settings, recording.tick, fit.found.support, rounds=1)
        errors = late - equations.regressors[split:] @ found.coefficients.T
        return float(1 - np.sum(counted * errors**2) / np.sum(counted * late**2).clip(min=1e-300))

    return HeldOut(explained(early), explained(alone), "stretches of time")

"""From the fits of a series to one network, in which each pair has its strongest delay."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri, ndtri

from graphshift.aliases import Array, Mask
from graphshift.dynamics.accounts import CONTINUOUS, SENSOR_NOISE, UNRELAYED
from graphshift.dynamics.continuous import rate_gains
from graphshift.dynamics.lags import Lags, Recording
from graphshift.dynamics.timeline import TINY
from graphshift.estimate import Estimate, FilterModel, HeldOut
from graphshift.inference.equations import edges_of, row_posterior
from graphshift.model.prior import cautious

BLOCKS = 16  # As many as the moments of a table have.
SPREAD_Z = 2.5  # An edge that was just listed keeps this much without its best block.
MEDIAN_ERROR = 2.3  # Of the median of n chi-squares, relative to it, times sqrt(n).
INEXACT = 0.07  # Innovations only estimate the inputs: each keeps a trace of its sources' own.
TRAINING = 0.8  # The share of the steps that predicts the rest.


def delayed_network(recording: Recording, fits: list[Lags]) -> Estimate:
    """The delayed edges that stand in every fit, with the weights of the first."""
    fits = [_graded(recording, own) for own in fits]
    fit, settings, count = fits[0], recording.settings, recording.values.shape[1]
    # Edges of one step answer for their own pairs alone; longer delays meet a higher bar below.
    lenient = replace(
        settings, false_edge_risk=settings.false_edge_risk * len(fit.equations.lags) / count
    )
    first, *others = (edges_of(own.found, own.equations, lenient) for own in fits)
    assert first.score is not None and first.weight is not None and first.lag is not None
    assert first.q_value is not None and first.std_error is not None
    # The longer delays were screened, so those that got no column were tested too.
    screened = np.where(first.lag > 1, count * recording.reach / len(fit.equations.lags), 1)
    q_value = (first.q_value * screened.clip(min=1)).clip(max=1)
    score, listed = first.score, first.shift != 0
    bar = -ndtri(settings.false_edge_risk / count / max(count - 1, 1) / recording.reach / 4)
    listed &= (first.lag == 1) | (np.abs(first.weight) > bar * first.std_error)
    for other in others:
        assert other.score is not None
        score, listed = np.minimum(score, other.score), listed & (other.shift != 0)
    if recording.reach == 1:
        listed &= _is_spread(fit)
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
        score=cautious(score) if SENSOR_NOISE in fit.account.features else score,
        weight=weight,
        std_error=error,
        q_value=q_value,
        steady_shift=steady,
    )


def _graded(recording: Recording, fit: Lags) -> Lags:
    """With a learnt prior, robust errors, and only the samples that the misfit leaves.

    The median score of the absent edges measures it (genomic control; Devlin and Roeder, 1999).
    """
    found, equations = fit.found, fit.equations
    absent = ~found.support & (equations.lags == 1)
    squares = (found.weight[absent] / found.std_error[absent]) ** 2
    dispersion = np.median(squares) / chdtri(1, 0.5) if squares.size else 1
    dispersion = max(dispersion / (1 + MEDIAN_ERROR / np.sqrt(max(squares.size, 1))), 1)
    signal = (equations.squares / equations.samples / fit.noise - 1).clip(min=0)
    inexact = INEXACT * (UNRELAYED in fit.account.features)
    samples = 1 / (dispersion / equations.samples + inexact**2 * signal)
    equations = equations.robust(samples)
    found = row_posterior(equations, recording.settings, recording.tick, found.support, rounds=3)
    return replace(fit, equations=equations, found=found)


def _is_spread(fit: Lags) -> Mask:
    """N x N: the edges of one step that still show without the stretch that favours them most.

    The moments of pairs hide a lone coincidence from a robust variance, but their blocks do not.
    """
    equations, spread = fit.equations, np.zeros_like(fit.coefficients[1], dtype=bool)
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


def with_same_step(delayed: Estimate, instant: Estimate) -> Estimate:
    """Both kinds of edge. A link that is open within a step yields to a delayed arrow on it."""
    assert delayed.score is not None and instant.score is not None and delayed.lag is not None
    assert delayed.steady_shift is not None
    slow, is_open = delayed.edges, instant.edges & ~instant.arrows
    shift = instant.shift * ~(is_open & (slow | slow.T))
    listed = (delayed.shift != 0) | (shift != 0)
    faster = np.where(listed, np.abs(shift) > np.abs(delayed.shift), instant.score > delayed.score)

    def chosen(name: str) -> Array:
        return np.asarray(np.where(faster, getattr(instant, name), getattr(delayed, name)))

    return replace(
        delayed,
        shift=np.where(faster, shift, delayed.shift),
        score=np.maximum(delayed.score, instant.score),
        weight=chosen("weight"),
        std_error=chosen("std_error"),
        q_value=chosen("q_value"),
        lag=delayed.lag * ~faster,
        direction_open=is_open & faster & listed,
        steady_shift=delayed.steady_shift + instant.shift * ~is_open,
    )


def held_out(recording: Recording, fit: Lags) -> HeldOut:
    """How well edges that are chosen and fitted on the first steps predict each later step."""
    equations = fit.equations
    past, now = equations.regressors, equations.responses
    split = int(TRAINING * len(now))
    weights = np.ones_like(now) if equations.weights is None else equations.weights
    early = replace(
        equations,
        regressors=past[:split],
        responses=now[:split],
        samples=(TRAINING * equations.samples).clip(min=1),
        weights=None if equations.weights is None else weights[:split],
    )
    found = row_posterior(early, recording.settings, recording.tick, fit.found.support, rounds=1)
    alone = np.zeros_like(found.weight)
    for node, support in enumerate(found.support):
        own, root = support & (equations.sources == node), np.sqrt(weights[:split, node])
        alone[node, own] = np.linalg.lstsq(
            past[:split, own] * root[:, None], now[:split, node] * root
        )[0]
    full, baseline, total = (
        float(np.sum(weights[split:] * (now[split:] - past[split:] @ own.T) ** 2)) + TINY
        for own in (found.coefficients, alone, 0 * alone)
    )
    return HeldOut(1 - full / total, 1 - baseline / total, "stretches of time")

"""A process in continuous time: dy = My dt + dx has the one-step matrix exp(M), with its paths."""

import numpy as np
from scipy.linalg import expm

from graphshift.aliases import Array
from graphshift.dynamics.lags import Lags

FASTEST = 0.05  # Of a disturbance: a node that keeps less over a step has no measurable rate.
RATE_STEPS = 8  # Of the iteration for log A, which gains about a digit in two.


def rate_gains(fit: Lags) -> Array:
    """N x N: how much of a rate shows as a direct effect after one step, to first order."""
    kept = (fit.coefficients[1] + fit.account.paths).diagonal().clip(min=FASTEST)
    return np.asarray(np.sqrt(np.outer(kept, kept)))


def transition_rates(fit: Lags) -> tuple[Array, Array]:
    """The M with the fit's support whose exp(M) agrees with it there; and its direct effects."""
    transition, gains = fit.coefficients[1] + fit.account.paths, rate_gains(fit)
    rates, support = np.diag(np.log(gains.diagonal())), fit.coefficients[1] != 0
    limit = -np.log(FASTEST)
    for _ in range(RATE_STEPS):
        rates = (rates + support * (transition - expm(rates)) / gains).clip(-limit, limit)
    direct = gains * rates
    np.fill_diagonal(direct, np.exp(rates.diagonal()))
    return rates, direct


def gathered_inputs(rates: Array, variances: Array) -> Array:
    """The integral over a step of exp(Ms) D exp(M's), for the D that gives it these variances."""
    halves = [expm(rates * (1 + side / np.sqrt(3)) / 2) for side in (-1, 1)]  # Gauss's rule.
    inputs = np.linalg.lstsq(sum(own**2 for own in halves), variances)[0].clip(min=0)
    return np.asarray(sum(own * inputs @ own.T for own in halves))

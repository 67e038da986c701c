"""The effects that are faster than a step, and the delayed edges that are left beside them."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from graphshift.aliases import Array, Mask
from graphshift.data.dataset import Condition, Dataset, Rows
from graphshift.dynamics.accounts import independent_part, term_cost
from graphshift.dynamics.drivers import driver_pasts
from graphshift.dynamics.lags import Lags, Recording, cross_scores, fit_lags
from graphshift.estimate import Estimate
from graphshift.inference.samples import sample_network

DRIVEN = 0.05  # Hidden drivers move a pair if they give it this correlation.
STANDS_OUT = 0.25  # The correlation that they must leave for it to have an edge as well.
DRIVER_PASSES = 2  # Each frees the driver of a pair of more of the edges that stood in for it.
ONE_SIGMA = 0.68  # The quantile of the sizes of Gaussian scores that is their spread.


def tied_pairs(recording: Recording, fit: Lags) -> tuple[Mask, Mask]:
    """N x N: the pairs whose innovations go together; and those that a hidden driver may explain.

    Drivers never fit exactly, so a pair that they move must stand out from the other such pairs.
    """
    rows, count = independent_part(fit), len(fit.noise)
    scores = np.abs(next(cross_scores(recording, rows, range(1), robust_past=0)))
    np.fill_diagonal(scores, 0)
    bar = -ndtri(recording.settings.false_edge_risk / count**2 / 2)
    driven = np.zeros((count, count), dtype=bool)
    if fit.account.loadings is not None and fit.account.implied is not None:
        driven = (np.abs(fit.account.implied) > DRIVEN) & ~np.eye(count, dtype=bool)
    if driven.any():
        left = np.abs(np.corrcoef(rows.T))
        driven &= (scores < bar * np.quantile(scores[driven], ONE_SIGMA)) | (left < STANDS_OUT)
    return (scores > bar) & ~driven, driven


def network_of(
    rows: Array, recording: Recording, nodes: tuple[str, ...], barred: Mask | bool
) -> Estimate:
    """S0 in y = S0 y + x with independent inputs, from P x N rows in the order of time."""
    start, settings = np.zeros(1, dtype=np.intp), recording.settings
    rows = rows[rows.any(axis=1)]
    condition = Condition(
        label="the series",
        samples=len(rows),
        mean=rows.mean(axis=0),
        variance=rows.var(axis=0, ddof=1),
        covariance=np.cov(rows.T),
        rows=Rows(values=rows, starts=start, runs=start),
    )
    shifts = replace(settings.shifts, forbidden=settings.shifts.forbidden | barred)
    settings = replace(settings, shifts=shifts, scale="natural", self_loops=False)
    data = Dataset(nodes=nodes, conditions=(condition,))
    return sample_network(data, settings, lambda *_: recording.tick())


def instant_network(
    recording: Recording, fit: Lags, nodes: tuple[str, ...], barred: Mask
) -> Estimate:
    """S0 from the innovations. The past orients some links that these leave open.

    If j drives i within a step, i's equation in `fit` holds a copy of j's. Taking y_j out of it
    then saves terms, whereas taking y_i out of j's costs some.
    """
    rows = independent_part(fit)
    network = network_of(rows, recording, nodes, barred)
    assert network.direction_open is not None
    covariance, cost = np.cov(rows.T), 2 * term_cost(fit)
    every, errors = fit.found.coefficients, fit.found.std_error
    saved = np.zeros(covariance.shape)
    for i, j in np.argwhere(network.direction_open | network.direction_open.T):
        given = every[i] - covariance[i, j] / covariance[j, j] * every[j]
        others = fit.equations.sources != i
        before, after = (np.minimum((own / errors[i]) ** 2, cost) for own in (every[i], given))
        saved[i, j] = np.sum((before - after)[others])
    backwards = ((saved > cost / 2) & (saved > saved.T + cost) & (saved.T <= 0)).T
    return network_of(rows, recording, nodes, barred | backwards) if backwards.any() else network


def given_same_step(recording: Recording, fit: Lags, network: Estimate, unsure: Mask) -> list[Lags]:
    """The delayed edges once the arrows are taken out; given the `unsure` pairs too; and `fit`.

    A delayed edge must stand in all. An unsure pair may be an edge either way or share a driver,
    and an error in an arrow's weight would pass for delayed edges that cancel it.
    """
    account = fit.account
    arrows = account.values @ (network.shift * network.arrows).T
    account = replace(account, known=account.known + arrows)
    fits = [fit_lags(recording, account, fit, screen=False), fit]
    if unsure.any():
        first, second = np.nonzero(np.triu(unsure))
        signs = np.sign(np.sum(fit.innovations[:, first] * fit.innovations[:, second], axis=0))
        scaled = np.diag(fit.noise**-0.5)
        weights, last = scaled[:, first] + signs * scaled[:, second], fits[0]
        for partners in (*[None] * DRIVER_PASSES, unsure):
            nuisances = np.c_[account.nuisances, driver_pasts(recording, last, weights)]
            given = replace(account, partners=partners, nuisances=nuisances)
            last = fit_lags(recording, given, last, screen=False)
            fits.append(last)
        del fits[2:-2]
    return fits


def unsure_pairs(network: Estimate, tied: Mask, nodes: tuple[str, ...]) -> Mask:
    """N x N: the open links, and the tied pairs that were put down to a hidden cause."""
    unsure = network.edges & ~network.arrows
    for note in network.notes:
        shared = np.isin(nodes, note.nodes)
        unsure |= tied & np.outer(shared, shared)
    return np.asarray(unsure | unsure.T)

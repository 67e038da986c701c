"""Accounts of a series that would each leave false edges in a plain autoregression.

Each is linear in the edges once the last fit has supplied the rest. It is kept if it explains the
data with fewer terms.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import expm

from graphshift.aliases import Array, Mask
from graphshift.dynamics.continuous import FASTEST, gathered_inputs, transition_rates
from graphshift.dynamics.drivers import driver_pasts, find_drivers
from graphshift.dynamics.lags import CLEAR_Z, Account, Lags, Recording, fit_lags
from graphshift.dynamics.outliers import robust_weights
from graphshift.dynamics.sensors import sensor_noise
from graphshift.dynamics.timeline import TINY, solve_normal

CONTINUOUS, SENSOR_NOISE, UNRELAYED = "continuous_time", "sensor_noise", "unrelayed"
DIFFERENCES = "differences"
PASSES = 6  # Of fitting and updating an account. Most settle in three.
PASS_WORK = 10**8  # Steps times pairs, over the passes past those three: about a second.
SETTLED = 0.02  # Of the terms: a pass that gains less than these cost changes no edge.
ROWS_PER_COLUMN = 3  # With fewer, a regression on every column leaves too little.
FORGETFUL = 0.2  # Of a disturbance: nodes that keep more over a step pass on what they received.
WANDERING = 0.95  # And nodes that keep more than this may be running totals.
FAINT_DRIVER = 0.75  # Of the variance along its loadings. Only a true driver takes more.
LEAST_MODE = 1e-3  # Of an implied correlation matrix, which is approximate and may not be positive.
LEAD = 3  # In terms: what an account must save, since it has unknowns of its own.
LEFT_OVER = 0.4  # Of the ties along the edges: what continuous time may leave unexplained.


def fit_accounts(recording: Recording, first: Lags) -> Lags:
    """The simplest account that the data allow, with its delayed edges."""
    fit = settle(recording, first, frozenset())
    precision = robust_weights(recording, fit)
    if precision is not None:
        fit = fit_lags(recording, replace(fit.account, precision=precision), fit, screen=False)
        fit = settle(recording, fit, frozenset())
    for feature in (DIFFERENCES, CONTINUOUS, SENSOR_NOISE, UNRELAYED):
        if not _is_worth_trying(feature, recording, fit):
            continue
        features, start = frozenset([feature]), fit
        if feature == SENSOR_NOISE:
            features |= fit.account.features
        if feature in (CONTINUOUS, SENSOR_NOISE) and _has_faint_drivers(fit):
            # Both tie the innovations of neighbours, which may have passed for drivers.
            bare = replace(fit.account, nuisances=recording.stimuli, loadings=None)
            start = fit_lags(recording, bare, fit)
        trial = fit_lags(recording, update(recording, start, features), start, screen=False)
        # A first pass may trail by a term for each node. Noise that saves no term is too faint.
        trails = log_score(fit) - log_score(trial) > len(fit.noise) * term_cost(fit)
        idle = feature == SENSOR_NOISE and trial.found.support.sum() >= fit.found.support.sum()
        if start is fit and (trails or idle):
            continue
        trial = settle(recording, trial, features)
        left = _edge_ties(trial, independent_part(trial)) if feature == CONTINUOUS else 0
        explains = abs(left) < max(CLEAR_Z, LEFT_OVER * _edge_ties(start, start.innovations))
        if explains and log_score(trial) > log_score(fit) + LEAD * term_cost(fit):
            fit = trial
    return fit


def _has_faint_drivers(fit: Lags) -> bool:
    loadings = fit.account.loadings
    return loadings is not None and np.linalg.norm(loadings, 2) ** 2 < FAINT_DRIVER


def first_fit(recording: Recording) -> Lags:
    """Without edges, so that none stands in for a hidden driver before that is found."""
    values = np.nan_to_num(recording.values)
    return fit_lags(recording, Account(values=values, carried=values, nuisances=recording.stimuli))


def settle(recording: Recording, fit: Lags, features: frozenset[str]) -> Lags:
    """Update the account and fit again, for as long as that gains."""
    affordable = PASS_WORK // (fit.innovations.size * len(fit.noise))
    for done in range(min(PASSES, max(affordable, 3 - bool(features)))):
        last, fit = fit, fit_lags(recording, update(recording, fit, features), fit)
        gain = log_score(fit) - log_score(last)
        if abs(gain) < term_cost(fit) * max(1, SETTLED * fit.found.support.sum()):
            break
        # Removing the bias of the runs' levels costs likelihood, and rightly so.
        if done and gain < 0 and not recording.groups.any():
            return last
    return fit


def term_cost(fit: Lags) -> float:
    """In log-likelihood, by the extended BIC (Chen and Chen, 2008)."""
    return float(np.log(fit.equations.samples.max()) / 2 + np.log(len(fit.noise)))


def log_score(fit: Lags) -> float:
    """The log-likelihood, less the cost of the delayed terms and of the ties left within a step."""
    samples, cost = fit.equations.samples, term_cost(fit)
    ties = np.triu(_correlation(independent_part(fit)), 1) ** 2 * samples.mean() / 2
    misfit = np.count_nonzero(fit.innovations, axis=0) @ np.log(fit.noise) / 2
    return float(-misfit - cost * fit.found.support.sum() - np.sum((ties - cost).clip(0, cost)))


def independent_part(fit: Lags) -> Array:
    """The innovations, less the correlations that are accounted for."""
    return _untied(fit, fit.account.implied)


def _untied(fit: Lags, implied: Array | None) -> Array:
    if implied is None:
        return fit.innovations
    sizes, axes = np.linalg.eigh(implied)
    spread = np.sqrt(fit.noise)
    mixing = (axes / np.sqrt(sizes.clip(min=LEAST_MODE))) @ axes.T
    return np.asarray(fit.innovations / spread @ (mixing / mixing.diagonal()) * spread)


def _correlation(rows: Array) -> Array:
    unit = rows / (np.linalg.norm(rows, axis=0) + TINY)
    return np.asarray(unit.T @ unit)


def update(recording: Recording, fit: Lags, features: frozenset[str]) -> Account:
    """The account with these features that the last fit suggests."""
    gaps, noise = np.isnan(recording.values), fit.noise
    values = np.where(gaps, fit.prediction, recording.values)
    account = Account(
        features=features,
        values=values,
        carried=fit.innovations if UNRELAYED in features else values,
        nuisances=recording.stimuli,
        precision=fit.account.precision,
    )
    shared = np.zeros((len(noise), len(noise)))  # The covariance that innovations have in common.
    if DIFFERENCES in features:
        before = recording.line.lagged(values, 1)
        changes = (values - before) * (recording.line.age > 0)[:, None]
        account = replace(account, known=before, carried=changes)
    elif UNRELAYED not in features and (gaps.any() or SENSOR_NOISE in features):
        reference = fit.account.reference if SENSOR_NOISE in fit.account.features else fit
        assert reference is not None
        told = sum((1 / noise) @ b**2 for b in reference.coefficients.values())
        sensor = sensor_noise(recording, fit, reference)[0] if SENSOR_NOISE in features else 0
        uncertainty = np.where(gaps, noise / (1 + noise * told / 2), sensor)
        left = np.where(gaps, noise, sensor * (1 - sensor / noise)).mean(axis=0)
        shared += sum(b * left @ b.T for b in fit.coefficients.values())
        account = replace(account, uncertainty=uncertainty, reference=reference)
    if CONTINUOUS in features:
        rates, direct = transition_rates(fit)
        paths = expm(rates) - direct
        shared += gathered_inputs(rates, noise)
        account = replace(account, paths=paths, known=recording.line.lagged(values, 1) @ paths.T)
    loadings, scale = _drivers(fit, recording.line.age > 0, _implied(shared, noise))
    if loadings.size:
        covariance = np.linalg.inv(np.eye(len(noise)) - loadings @ loadings.T)
        shared += covariance * np.outer(*[np.sqrt(noise / covariance.diagonal())] * 2)
        pasts = driver_pasts(recording, fit, loadings / scale[:, None])
        account = replace(account, loadings=loadings, nuisances=np.c_[recording.stimuli, pasts])
    return replace(account, implied=_implied(shared, noise))


def _implied(shared: Array, noise: Array) -> Array | None:
    correlations = shared / np.sqrt(np.outer(noise, noise))
    np.fill_diagonal(correlations, 1)
    return correlations if np.count_nonzero(correlations) > len(noise) else None


def _drivers(fit: Lags, rows: Mask, implied: Array | None) -> tuple[Array, Array]:
    """Those that no regression on the past removes: an edge that was missed also ties its ends."""
    innovations, past = _untied(fit, implied)[rows], fit.equations.regressors
    loadings, scale = find_drivers(innovations)
    if not loadings.size or ROWS_PER_COLUMN * past.shape[1] > len(past):
        return loadings, scale
    slopes = solve_normal(fit.equations.gram, len(past), past.T @ innovations)
    return find_drivers(innovations - past @ slopes)


def _is_worth_trying(feature: str, recording: Recording, fit: Lags) -> bool:
    if DIFFERENCES in fit.account.features or (recording.reach == 1 and feature != CONTINUOUS):
        return False
    if feature == SENSOR_NOISE:
        return sensor_noise(recording, fit, fit)[1] > CLEAR_Z
    if feature == DIFFERENCES:
        return bool(np.median(sum(b.diagonal() for b in fit.coefficients.values())) > WANDERING)
    memory = np.median(fit.coefficients[1].diagonal())
    if feature == UNRELAYED:
        return bool(memory < FORGETFUL and fit.found.support.sum() > len(fit.noise) + 1)
    return bool(memory > FASTEST and _edge_ties(fit, fit.innovations) > CLEAR_Z)


def _edge_ties(fit: Lags, innovations: Array) -> float:
    """The z-score of their ties within a step along the edges, with the edges' signs.

    Continuous time makes such ties, of a size that its rates fix. Effects within a step exceed it.
    """
    edges = fit.coefficients[1] * np.sqrt(fit.noise / fit.noise[:, None])
    np.fill_diagonal(edges, 0)
    ties = np.sum(edges * _correlation(innovations)) / (np.linalg.norm(edges) or 1)
    return float(ties * np.sqrt(fit.equations.samples.mean()))

"""Faults that no H can absorb, sparse or not: hidden causes, and gains that differ by process.

They are found on a free H, before the search, so every network is judged under the same weights.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag, eigh

from graphshift.aliases import Array
from graphshift.fit.free_filter import free_model, free_step
from graphshift.model.low_rank import spikes
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.objective import COARSE, FINE, NEAR, Objective, covariance_terms
from graphshift.model.parameters import Model
from graphshift.model.terms import CovarianceTerm

MIN_PROCESSES = 3  # A free H fits two covariances exactly, whatever is wrong with them.
SUSPECT = 1.5  # Times chance: a free H that leaves less has no fault to find.
EXPLAINED = 0.1  # A fault must leave little more than chance, or this share of the misfit.
SPIKE = 3.5  # A direction's misfit over the median one's. Noise in three processes reaches 2.5.
MAX_ROUNDS, SETTLED = 24, 0.05  # The misfit falls about twofold in each round, until it settles.
REFRESHES = 4  # Steps that bring a fault in line with another H.
MAX_DRIFT_STEP = 0.3  # In the logarithm of a gain: the step is linear only so far.

Update = Callable[[MomentConditions, Model, float], MomentConditions]


def with_faults(moments: MomentConditions, tick: Callable[[], None]) -> MomentConditions:
    """The moment conditions with the fault modelled that best explains what a free H leaves."""
    guess, level = free_model(moments.guesses[0], moments.variances), moments.noise
    if sum(own.samples > len(guess.filter) for own in moments.covariances) < MIN_PROCESSES:
        return moments
    suspect = SUSPECT * max(level.least, level.rounding)
    if not suspect < moments.coarse.misfit(guess) < np.inf:
        return moments
    with suppress(np.linalg.LinAlgError):
        model, plain = _step(guess, moments.coarse)  # Sensor noise may be all that it lacked.
        if plain < suspect or _is_heavy_tails(moments, model):
            return moments
        goal = max(EXPLAINED * plain, min(NEAR * suspect, plain / SUSPECT))
        tried = [_settled(own, moments, model, goal, tick) for own in (_drifted, _confounded)]
        ratio, best = min(tried, key=lambda own: own[0])
        if not ratio < goal:
            return moments
        if (loadings := best.coarse.loadings) is not None:
            model, left = _beside_causes(moments, guess, loadings.shape[1], tick)
            if left < NEAR * max(ratio, level.least):
                for _ in range(REFRESHES):
                    best = _confounded(best, model, COARSE)
                best = replace(best, guesses=[model.filter])
        return replace(best, noise=replace(level, overdispersion=lambda: max(ratio, 1.0)))
    return moments


def refreshed(moments: MomentConditions, model: Model, shrinkage: float) -> MomentConditions:
    """Their fault, if they have one, as this model sees it: more sharply than a free H could."""
    if any(own.loadings is not None for own in moments.covariances):
        return _confounded(moments, model, shrinkage)
    if any(own.gains is not None for own in moments.covariances):
        return _drifted(moments, model, shrinkage)
    return moments


def _is_heavy_tails(moments: MomentConditions, model: Model) -> bool:
    """Whether the gains seem to differ no more between processes than between blocks of rows.

    Heavy tails move each node's own variance by more than the pooled overdispersion says.
    """
    seen = resampled = 0.0
    for term in _terms(moments, model, COARSE):
        if term.data.influences:
            residuals = [term.residual(model.filter, model.variances), *term.data.influences()]
            scores, steps = _drift_steps(term, model, residuals)
            statistics = np.sum(scores * steps, axis=1)
            seen, resampled = seen + statistics[0], resampled + statistics[1:].sum()
    return seen < NEAR * resampled


def _step(model: Model, objective: Objective) -> tuple[Model, float]:
    filter, variances, deviance = free_step(model.filter, model.variances, objective)
    return free_model(filter, variances), objective.ratio(model, deviance)


def _settled(
    update: Update, moments: MomentConditions, model: Model, goal: float, tick: Callable[[], None]
) -> tuple[float, MomentConditions]:
    """Alternate between the fault and a free H. The misfit that is left, and the conditions.

    The misfit is infinite if the fault does not show, or if it stalls short of the `goal`.
    """
    for shrinkage in (COARSE, FINE):
        ratio = np.inf
        for _ in range(MAX_ROUNDS):
            tick()
            if (updated := update(moments, model, shrinkage)) is moments:
                return np.inf, moments
            moments, before = updated, ratio
            model, ratio = _step(model, moments.objective(shrinkage, model))
            if ratio > (1 - SETTLED) * before and (ratio > goal or ratio < (1 + SETTLED) * before):
                break
        if shrinkage == COARSE and ratio > goal:
            return np.inf, moments
    moments = replace(moments, guesses=[model.filter])
    return moments.coarse.misfit(model), moments


def _beside_causes(
    moments: MomentConditions, model: Model, rank: int, tick: Callable[[], None]
) -> tuple[Model, float]:
    """The free H, and its misfit, if the hidden causes are independent of the inputs.

    Then Cy_m = [H L] diag(Cx_m, K_m) [H L]', which measures H in the directions of L too. Steps in
    [H L] alternate with least squares for the R x R covariances K_m.
    """
    n, variances, ratio = len(model.filter), model.variances, np.inf
    terms = covariance_terms(moments.covariances, COARSE)
    base = np.mean([term.root @ term.root.T for term in terms], axis=0)
    left = np.mean([term.residual(model.filter, variances) for term in terms], axis=0)
    wide = np.hstack([model.filter, spikes(base + left, base, 1.0, rank)])
    for _ in range(MAX_ROUNDS):
        tick()
        data, loadings = [], wide[:, n:]
        for term in terms:
            dual = np.linalg.solve(loadings.T @ term.weight @ loadings, loadings.T @ term.weight)
            causes = dual @ term.residual(wide[:, :n], variances) @ dual.T
            data.append(replace(term.data, inputs=block_diag(term.data.inputs, causes)))
        objective = Objective(covariance_terms(data, COARSE), moments.noise)
        wide, variances, deviance = free_step(wide, variances, objective)
        before, ratio = ratio, objective.ratio(model, deviance)
        if ratio > (1 - SETTLED) * before:
            break
    return free_model(wide[:, :n], variances), ratio


def _terms(moments: MomentConditions, model: Model, shrinkage: float) -> list[CovarianceTerm]:
    terms = moments.objective(shrinkage, model).terms
    return [term for term in terms if isinstance(term, CovarianceTerm)]


def _drift_steps(term: CovarianceTerm, model: Model, residuals: list[Array]) -> tuple[Array, Array]:
    """For each residual, the score and the Gauss-Newton step of d in diag(e^d) C diag(e^d)."""
    predicted = term.data.predict(model.filter, model.variances)
    half = term.weight @ predicted
    scores = np.array([np.einsum("ij,ji->i", term.weight, own @ half) for own in residuals])
    return scores, np.linalg.solve(term.weight * (predicted @ half) + half * half.T, scores.T).T


def _drifted(moments: MomentConditions, model: Model, shrinkage: float) -> MomentConditions:
    """A step in the gain of each sensor in each process."""
    steps = [
        _drift_steps(term, model, [term.residual(model.filter, model.variances)])[1][0]
        for term in _terms(moments, model, shrinkage)
    ]
    gains = np.exp(np.clip(steps, -MAX_DRIFT_STEP, MAX_DRIFT_STEP))
    covariances = [own.divided(g) for own, g in zip(moments.covariances, gains, strict=True)]
    return replace(moments, covariances=covariances)


def _confounded(moments: MomentConditions, model: Model, shrinkage: float) -> MomentConditions:
    """A flip-flop step in the N x R loadings L of hidden causes.

    They leave residuals R_m = L B_m' + B_m L', where B_m is unknown and differs by process. As a
    random effect, it makes R_m vary as the sampling error of V_m = C_m + L L' would, so that
    P R_m V_m^-1 R_m is (N + 1) V_m on average. L spans the directions in which that exceeds C_m.
    """
    first, n = moments.covariances[0], len(model.filter)
    old = np.zeros((n, n)) if first.loadings is None else first.loadings @ first.loadings.T
    terms, seen, expected = _terms(moments, model, shrinkage), np.zeros((n, n)), -old
    for term in terms:
        residual, power = term.residual(model.filter, model.variances), np.trace(term.data.outputs)
        seen += np.sqrt(term.data.samples) * residual @ term.weight @ residual / power
        expected += term.root @ term.root.T / power / len(terms)
    seen /= np.median(eigh(seen, expected, eigvals_only=True))
    if old.any():  # The plain step overshoots, as Heron's would without its mean.
        seen = (seen + expected + old) / 2
    is_sparse = len(model.weights) < n * n  # A wrong network must not add causes of its own.
    most = first.loadings.shape[1] if first.loadings is not None and is_sparse else None
    if not (loadings := spikes(seen, expected, SPIKE, most)).size:
        return moments
    return replace(
        moments, covariances=[replace(c, loadings=loadings) for c in moments.covariances]
    )

"""How well a fit predicts data that it did not see, by a linearised leave-out."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from graphshift.aliases import Array
from graphshift.estimate import HeldOut
from graphshift.fit.fits import Fit
from graphshift.model.terms import CovarianceTerm, Term

LEAST_CONDITIONS = 3  # With fewer, those that are left would not determine H.
LEAST_BLOCKS = 4

Fold = list[tuple[Term, Array]]
"""A part of the data: by how much it moved the statistic of each term."""


def block_folds(fit: Fit) -> Iterator[Fold]:
    """The first block of rows of every table, then the second, and so on."""
    terms = fit.objective.terms
    influences = (term.data.influences() if term.data.influences else () for term in terms)
    for moves in zip_longest(*influences):
        yield [(term, move) for term, move in zip(terms, moves, strict=True) if move is not None]


def held_out(fit: Fit) -> HeldOut | None:
    """1 - |statistic - prediction|^2 / |statistic|^2, with conditions or blocks of rows left out.

    Leaving a fold out moves the parameters by one Gauss-Newton step, -I^-1 g_fold (Giordano and
    others, 2019), and adds that fold's change in loss. The links stay those of the whole data.
    The baseline is the best multiple of I for H. None where there is nothing to leave out.
    """
    model, objective = fit.model, fit.objective
    residuals = {term: term.residual(model.filter, model.variances) for term in objective.terms}
    conditions = [[own] for own in residuals.items() if isinstance(own[0], CovarianceTerm)]
    whole = len(conditions) >= LEAST_CONDITIONS
    folds = conditions if whole else list(block_folds(fit))
    if not whole and len(folds) < LEAST_BLOCKS:
        return None
    solve = fit.errors.step
    losses = {term: _size(term, residual, residual) for term, residual in residuals.items()}
    for fold in folds:
        step = solve(model.vjp(*objective.scores(model, fold))) * len(folds) / (len(folds) - 1)
        without = model.at(model.parameters - step)
        for term, move in fold:
            change = term.residual(without.filter, without.variances) - residuals[term]
            losses[term] += _size(term, 2 * move + change, change)
    shares = []
    for term, loss in losses.items():
        statistic, plain = term.against_identity(model.variances)
        total, along = _size(term, statistic, statistic), _size(term, statistic, plain)
        shares.append([1 - loss / total, along**2 / _size(term, plain, plain) / total])
    explained, baseline = np.mean(shares, axis=0).tolist()
    of = "conditions" if whole else "blocks of samples"
    return HeldOut(explained, baseline, of) if np.isfinite(shares).all() else None


def _size(term: Term, one: Array, other: Array) -> np.float64:
    """The plain inner product; for a slope, that of the outputs which it predicts."""
    return np.float64(
        np.vdot(one if isinstance(term, CovarianceTerm) else one @ term.data.scatter, other)
    )

"""A start for a polynomial filter that is seen through sensors of unequal gain.

H = D (c0 I + S + c2 S^2) no longer commutes with S. But off its diagonal it is A + A E A, where
A = D S has the same edges and E = c2 / D is diagonal, so the gains only scale the two-step paths.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.fit.levenberg_marquardt import refit
from graphshift.fit.score_test import candidate_links
from graphshift.initial.lbfgs import descend
from graphshift.model.families import Polynomial
from graphshift.model.noise_level import NoiseLevel, NoiseSource
from graphshift.model.objective import Objective
from graphshift.model.parameters import Model, model_of
from graphshift.model.space import Space
from graphshift.model.statistics import known_filter_data
from graphshift.model.terms import RegressionTerm

EVEN = 0.03  # The commutator search copes with gains that differ by less than this share.
REACHES = (0.4, 1.5, 6.0, 25.0, 100.0)  # Of E, for a typical entry of 1: each is good to twofold.
SPARSITY = 0.1  # The price of an edge, and of an e-fold gain, in entries of H left unexplained.
FAINT = 0.05  # Of a typical edge: below this an entry of A counts as none.
RANGE = 2.0  # The logarithm of E stays above that of the reach, less this.


def models_with_gains(
    filter: Array, links: Mask, space: Space, variances: Array, tick: Callable[[], None]
) -> Iterator[Model]:
    """Models whose edges, among the `links` at which the N x N `filter` is not zero, minimise

        sum (A + A E A - H)^2 / (|H| + 1/2) + SPARSITY (sum |A|^(1/2) + |log(E / reach)|^2)

    off the diagonal, where H is in units of its typical entry and A has its signs. There are none
    if most nodes have the same own gain H_ii, as they do behind equal sensors.
    """
    own = np.abs(filter.diagonal())
    if space.balanced or not links.any() or np.median(np.abs(own / np.median(own) - 1)) < EVEN:
        return
    links = links | links.T if space.symmetric else links
    unit = float(np.median(np.abs(filter[links])))
    h = (filter * links / unit).astype(np.float32)
    found = sorted((_root(h, links, reach, tick) for reach in REACHES), key=lambda root: root[0])
    terms = [RegressionTerm(known_filter_data(filter, 0.0))]
    squares = Objective(terms, NoiseLevel(NoiseSource.RESIDUALS))
    for _, paths, scales in found[:2]:
        rough = _model(filter, unit, paths, scales, space, variances)
        with suppress(np.linalg.LinAlgError):
            point = refit(squares.evaluate(rough), squares, tick)
            wider = point.model.on(point.model.support | candidate_links(point, squares, 0, False))
            yield refit(squares.evaluate(wider), squares, tick).model


def _model(
    filter: Array, unit: float, paths: Array, scales: Array, space: Space, variances: Array
) -> Model:
    """The model with A = `paths` and E = diag(`scales`), for H = `filter` / `unit`."""
    quadratic = float(np.exp(np.log(scales).mean()))
    gains = quadratic / scales.astype(float)
    shift = paths.astype(float) / gains[:, None]
    own = np.median(filter.diagonal() / unit / gains - quadratic * np.sum(shift * shift.T, axis=1))
    family = Polynomial(unit * np.array([own, 1, quadratic]))
    return replace(model_of(space, family, shift, variances), gains=np.log(gains))


def _root(
    h: Array, links: Mask, reach: float, tick: Callable[[], None]
) -> tuple[float, Array, Array]:
    """The least value from this reach, with its A and the diagonal of its E."""
    signs, count, typical = np.sign(h[links]), int(links.sum()), min(1.0, reach**-0.5)
    weights = 1 / (np.abs(h) + 0.5)
    np.fill_diagonal(weights, 0)

    def unpacked(x: Array) -> tuple[Array, Array]:
        a = np.zeros_like(h)
        a[links] = signs * x[:count]
        return a, reach * np.exp(x[count:] - RANGE)

    def objective(x: Array) -> tuple[float, Array]:
        tick()
        a, e = unpacked(x)
        left = a + (a * e) @ a - h
        slope = 2 * weights * left
        back = slope @ a.T * e
        roots, logs = np.sqrt(x[:count] / typical + FAINT), x[count:] - RANGE
        in_a = signs * (slope + back + (a * e).T @ slope)[links] + SPARSITY / (2 * typical * roots)
        in_e = np.einsum("ij,ij->j", a, back) + 2 * SPARSITY * logs
        value = np.vdot(slope, left) / 2 + SPARSITY * (roots.sum() + logs @ logs)
        return float(value), np.r_[in_a, in_e]

    start = np.r_[np.full(count, typical / 3), np.full(len(h), RANGE)].astype(h.dtype)
    x, _ = descend(objective, start, np.ones(len(start), dtype=bool), signed=False)
    a, e = unpacked(x)
    return objective(x)[0], a * (np.abs(a) > FAINT * typical), e

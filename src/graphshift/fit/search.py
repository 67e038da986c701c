"""The search under independent inputs: starts, reversals, noise, hidden causes and dispersion."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from graphshift.errors import TimeLimitError
from graphshift.fit.leader import CLOSE, DOUBTED, HEAVY, PASSES, Search
from graphshift.fit.structure import Fitter
from graphshift.initial.factors import MAX_FACTORS
from graphshift.initial.structures import (
    factored,
    first_weights,
    mended,
    structure_of,
    through_noise,
    with_causes,
    with_noise,
)
from graphshift.model.fisher import Fisher
from graphshift.model.structure import PRIOR_DOF, Structure, evaluate

FINEST = 1e-9  # The least dispersion of covariances without a count: their rounding.
STEADY = 1.3  # A dispersion that changes by a smaller factor has settled.
SIGN_STEADY = 0.15  # So has a share of positive weights that changes by less.
MUTUAL = 2.0  # In links, for each unit of excess dispersion: edges that cancel soak up misfit.
NEAR = 1.5  # Heavy tails alone may raise a misfit by this factor.
SPARE_WORK = 1e10  # Multiplications, about a second's, for the moves that seldom pay.
MENDING = 2.0  # With the nodes that a first fit leaves astray, it may take this times its work.
MISFIT_WORK = 2.5  # A search that finds no fit may take this many times the work of its first try.


def search(fitter: Fitter) -> Search:
    """The best structure; or, once the time is up, the best so far."""
    data = fitter.data
    found = Search(fitter, evaluate(structure_of(0 * data.pooled, data, fitter.prices), data))
    with suppress(TimeLimitError):
        _run(found)
    return found


def _is_plain(found: Search) -> bool:
    """Whether the nodes are so nearly uncorrelated that there is nothing to search for."""
    data, prices = found.fitter.data, found.fitter.prices
    worth = data.counts.sum() * data.pooled**2 + 2 * prices.prior - prices.bar
    linked = prices.required.any() or (worth[prices.allowed] > 0).any()
    return data.counted and found.fits and data.pushes is None and not linked


def _may_save_links(found: Search) -> bool:
    """Among many nodes, the links that imitate noise or a hidden cause include faint ones."""
    structure, bar = found.best.structure, found.fitter.prices.bar
    if found.light:
        return True
    squares = structure.weights**2 * Fisher(found.best, found.fitter.data).diagonal()
    return bool((squares[structure.support] < DOUBTED * bar).any())


def _add_blocks(found: Search) -> None:
    """Switch sensor noise and hidden causes on, if the data demand them."""
    data, structure = found.fitter.data, found.best.structure
    wanted = data.work < HEAVY and (not found.fits or (found.spare and _may_save_links(found)))
    if wanted and not len(structure.noise) and structure.support.any():
        found.attempt(with_noise(structure, data))
    structure, wanted = found.best.structure, wanted and (found.light or found.spare)
    if wanted and not structure.uneven and (len(structure.noise) or not found.fits):
        noisy = structure if len(structure.noise) else with_noise(structure, data)
        found.attempt(replace(noisy, uneven=True))
    own = replace(found, rivals=[])
    for _ in range(len(data.units) + MAX_FACTORS - len(structure.weights)):
        if not wanted or found.fitter.work > (1 + found.light) * found.limit:
            break
        wider = with_causes(own.best, data, found.fitter.prices)
        wanted = False
        for k, start in enumerate(wider):
            if (found.spare and not (wanted and own.fits)) or not (k or own.fits):
                wanted |= own.attempt(start)
        if wanted and found.light and not own.fits:  # Or a second cause would mend a reversed edge.
            own.polish()
    # Hidden causes could soak up part of any misfit, and true edges with it. So they must
    # remove most of it, or save links in a structure that about fits.
    near = own.best.misfit * max(found.dispersion, 1) < NEAR * own.tolerated
    saved = own.best.structure.support.sum() <= found.best.structure.support.sum()
    if own.best.misfit < found.best.misfit / 2 or (near and (saved or not found.fits)):
        found.rivals += own.rivals
        found.best = own.best


def _temper(found: Search) -> bool:
    """Count the samples as so few that each misfit is within chance. True if that mattered.

    The shapes come first, since theirs bends the weights. Once set, a dispersion only falls:
    the links that it has cost are no noise, unless the misfit is so gross that they soaked it up.
    """
    fitter, data = found.fitter, found.fitter.data
    shape = found.best.shapes.misfit(data.precision) if found.best.shapes else 1
    shape = max(shape, found.dispersion / found.shape_dispersion)
    prior, misfit = PRIOR_DOF * data.counted, found.best.misfit * found.dispersion
    dispersion = max((misfit + prior) / (found.dof + prior), FINEST)
    if data.counted and misfit < found.tolerated:
        dispersion = 1
    factor = dispersion / found.dispersion
    is_set = found.dispersion > 1 or (shape > STEADY and found.shape_dispersion == 1)
    if is_set and not found.is_gross:
        factor = min(factor, 1)
    shape = max(shape, factor * found.dispersion / found.shape_dispersion)
    weights = found.best.structure.weights[: len(data.units), : len(data.units)]
    positive = float(np.sum(weights > 0) + 1) / (np.count_nonzero(weights) + 2)
    changes = np.log([shape, factor])
    if (
        np.abs(changes).max() < np.log(STEADY)
        and abs(positive - fitter.prices.positive) < SIGN_STEADY
    ):
        return False
    fitter.prices = replace(
        fitter.prices, positive=positive, mutual=MUTUAL * max(found.dispersion * factor - 1, 0)
    )
    fitter.data = replace(data, counts=data.counts / factor, shape_count=data.shape_count / shape)
    found.best, found.rivals, found.surveyed = (
        evaluate(found.best.structure, fitter.data),
        [],
        False,
    )
    found.dispersion *= factor
    found.shape_dispersion *= shape
    found.offer(fitter.descend(found.best))
    return True


def _starts(fitter: Fitter) -> Iterator[Structure]:
    data, prices = fitter.data, fitter.prices
    yield from filter(None, [factored(data, prices, fitter.tick), through_noise(data, prices)])
    for weights in first_weights(data, prices, fitter.tick):
        yield structure_of(weights, data, prices)


def _anneal(found: Search, start: Structure) -> None:
    """From a start that is far off, links would be added by the thousand. So count the samples
    as few at first: the dispersion falls again as far as the fit improves."""
    fitter, data = found.fitter, found.fitter.data
    if len(start.weights) > len(data.units) or not data.counted or data.pushes is not None:
        return
    w = np.eye(len(data.units)) - start.weights
    inputs = w @ data.pooled @ w.T
    squares = data.counts.sum() * inputs**2 / np.outer(*[inputs.diagonal()] * 2)
    factor = float(np.median(squares) / chdtri(1, 0.5))
    if factor - 1 > data.counts.sum() * CLOSE**2:
        fitter.data = replace(
            data, counts=data.counts / factor, shape_count=data.shape_count / factor
        )
        found.best = evaluate(found.best.structure, fitter.data)
        found.dispersion = found.shape_dispersion = factor


def _run(found: Search) -> None:
    fitter, starts = found.fitter, []
    if _is_plain(found):
        return
    for start in _starts(fitter):
        starts.append(start)
        if not found.light and len(starts) == 1:
            _anneal(found, start)
        found.attempt(start)
        if len(starts) == 1:
            spare = SPARE_WORK * (found.dispersion == 1)
            found.limit = fitter.work * (1 if found.fits else MISFIT_WORK) + spare
        if not found.spare or not found.light:
            break
    if fitter.data.pushes and (other := mended(found.best.structure, fitter.data, fitter.prices)):
        found.limit = max(found.limit, MENDING * fitter.work)
        found.attempt(other)
    _add_blocks(found)
    for _ in range(PASSES):
        if not _temper(found):
            break
        if found.spare and not found.fits:
            _restart(found, starts, polish=False)
    if found.light and found.dispersion * found.shape_dispersion != 1:
        found.limit = max(found.limit, fitter.work + SPARE_WORK)
        _add_blocks(found)
    found.polish()
    _restart(found, starts, polish=True)
    if _temper(found):
        found.polish()


def _restart(found: Search, starts: list[Structure], *, polish: bool) -> None:
    """With sensor noise, where the best has it or there is a misfit that it may explain."""
    for start in starts:
        if found.spare and (found.light or not found.is_gross):
            noisy = len(found.best.structure.noise) or not found.fits
            found.attempt(with_noise(start, found.fitter.data) if noisy else start, polish=polish)

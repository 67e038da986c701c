"""Every link's weight and its error: Wald tests of the present links, score tests of the absent."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from graphshift.aliases import Array, Indices, Mask
from graphshift.fit.assembly import apply, assemble, is_large
from graphshift.fit.fits import Fit
from graphshift.fit.information import Block, information
from graphshift.fit.rows import RELATED
from graphshift.inference.held_out import block_folds
from graphshift.inference.posterior import TINY
from graphshift.model.parameters import Model

WINDOW = 160  # Absent links that are tested jointly with the model: all of them, up to 13 nodes.
PROBE_ROWS = 128  # Rows of simulated noise: they tell a node's information to an eighth.
ABSORBED = 1e-9  # A link with less of its information left is not measured: that is round-off.
CLEAR = 2.0  # A link is clear of the noise at this many times the z-score that it had to reach.
MEDIAN = 0.455  # Of a squared z-score.
MEDIAN_ERRORS = 7.0  # Over the root of their count: three relative errors of such a median.
CHANCE = 0.01  # Resampled errors count where chance would make them so large this rarely.


@dataclass(frozen=True, eq=False)
class Swaps:
    """Each of K present links as it would be beside each of W absent ones."""

    present: Indices
    """K flat positions in the N x N matrix."""
    absent: Indices
    weight: Array
    """K x W."""
    variance: Array
    related: Mask
    """K x W: the two share enough information for one to stand in for the other."""


@dataclass(frozen=True, eq=False)
class LinkTests:
    """N x N, laid out like the model's weights. An absent link is as it would be if added."""

    weight: Array
    variance: Array
    swaps: Swaps | None = None

    @property
    def squared_z(self) -> Array:
        return np.asarray(self.weight**2 / self.variance)


def link_tests(fit: Fit, dispersion: float) -> LinkTests:
    """The tests of all links, with every nominal variance times `dispersion`."""
    model = fit.model
    absent = model.space.allowed & ~model.support
    tests = _score_tests(fit, absent, dispersion)
    variance = fit.errors.std_error**2 * dispersion / fit.dispersion + TINY
    is_small = not is_large(len(model.weights))
    scores = [fit.objective.scores(model, fold) for fold in block_folds(fit)] if is_small else []
    steps = [fit.errors.step(model.vjp(*own))[model.first_link :] for own in scores]
    tests.weight[model.support] = model.weights
    tests.variance[model.support] = variance * _inflation(steps, variance)
    # Where every link is clearly there or clearly not, no one can stand in for another.
    squares = tests.squared_z
    in_doubt = (absent & (squares > fit.cut) | model.support & (squares < CLEAR**2 * fit.cut)).any()
    if is_small and (in_doubt or absent.sum() <= WINDOW):
        wide = model.on(model.support | _window(model, absent, squares))
        return _jointly(fit, tests, wide, dispersion, [wide.vjp(*own) for own in scores])
    return tests


def _score_tests(fit: Fit, absent: Mask, dispersion: float) -> LinkTests:
    """A link with the score u and the information s has the weight u / s.

    s is the mean square of the scores of simulated noise, as a factor for the row times one for
    the column. If a link stands out, scores are taken less what the model could absorb. The
    variances are set by the median of u^2 / s, which is Devlin and Roeder's (1999) genomic control.
    """
    model, objective, rng = fit.model, fit.objective, np.random.default_rng(0)
    probes = 1 if absent.sum() <= WINDOW else -(-PROBE_ROWS // len(absent))
    scores = [(fit.point.in_filter, fit.point.in_variances)]
    scores += [objective.noise(model, rng) for _ in range(probes)]

    def tested(in_filter: Iterable[Array]) -> LinkTests:
        score, *drawn = (model.space.vjp(model.tangent.vjp(own)[0]) for own in in_filter)
        squares = np.mean(np.square(drawn), axis=0)
        if model.space.symmetric:
            squares = np.tril(squares) + np.tril(squares, -1).T
        rows = squares.mean(axis=1, keepdims=True) + TINY
        curvature = (rows * (squares / rows).mean(axis=0)).clip(min=TINY**0.5)
        level = np.median((score**2 / curvature)[absent]) / MEDIAN if absent.any() else 0.0
        if dispersion > 2 * objective.ratio(model, fit.point.deviance):  # Residuals do not show it.
            level = max(level, dispersion)
        return LinkTests(score / curvature, (level + TINY) / curvature + TINY)

    tests = tested(in_filter for in_filter, _ in scores)
    if not (tests.squared_z[absent] > fit.cut).any():
        return tests
    curvatures = objective.curvatures(model)
    absorbed = (model.jvp(fit.errors.step(model.vjp(*own))) for own in scores)
    tests = tested(
        own[0] - apply(curvatures, *a)[0] for own, a in zip(scores, absorbed, strict=True)
    )
    # Beside a loud mode the scores of a row or a column share one draw, which few probes misjudge.
    for axis in (1, 0):
        level = np.median(tests.squared_z, axis=axis, keepdims=True) / MEDIAN
        tests.variance[:] *= np.where(level > 1 + MEDIAN_ERRORS / len(absent) ** 0.5, level, 1)
    return tests


def _window(model: Model, absent: Mask, size: Array) -> Mask:
    """The absent links that stand out, and the reverses of the faintest present ones."""
    rank, reverses = np.where(absent, size, -1.0), np.flatnonzero(absent & model.support.T)
    faintest = np.argsort(np.abs(model.spread(model.weights)).T.flat[reverses])[: WINDOW // 4]
    rank.flat[reverses[faintest]] = np.inf
    window = np.zeros_like(absent)
    window.flat[np.argsort(-rank, axis=None)[:WINDOW]] = True
    return window & absent


def _jointly(
    fit: Fit, tests: LinkTests, wide: Model, dispersion: float, folds: list[Array]
) -> LinkTests:
    """Sandwich errors of the model's links, and of each other link of `wide` added alone.

    `folds` are the scores of `wide` that each block of rows contributes.
    """
    model, objective, lead = fit.model, fit.objective, fit.model.first_link
    (whole,) = information(wide, objective.curvatures(model)).blocks
    (meat,) = assemble(wide, objective.curvatures(model, True), [np.arange(len(wide.weights))])
    meat, score = dispersion * meat, replace(fit.point, model=wide).score
    own = np.r_[np.ones(lead, dtype=bool), model.support[wide.rows, wide.columns]]
    inverse, absorbed, added = _partialled(whole, own)
    if joined := _forward(
        added @ whole.matrix @ added.T, added @ meat @ added.T, added @ score, fit.cut / 2
    ):
        own[np.flatnonzero(~own)[joined]] = True
        inverse, absorbed, added = _partialled(whole, own)
    alone, left = whole.matrix.diagonal()[~own], np.einsum("ba,ab->b", added, whole.matrix[:, ~own])
    left[left <= ABSORBED * alone] = np.inf
    count = own.sum() - lead
    estimates = np.vstack([np.zeros((count, len(own))), added / left[:, None]])
    estimates[:count, own] = inverse[lead:]

    weighted = estimates @ meat
    variance = np.abs(np.einsum("ab,ab->a", weighted, estimates)) + TINY
    variance[count:] += np.isinf(left) * dispersion / (ABSORBED * alone + TINY**0.5)
    inflation = _inflation([estimates @ own for own in folds], variance)
    weight = np.r_[wide.weights[own[lead:]], np.zeros(len(left))] + estimates @ score
    moved = absorbed[lead:]
    beside = variance[:count, None] - 2 * moved * (weighted[:count] @ estimates[count:].T)
    beside = np.abs(beside + moved**2 * variance[count:]) + TINY
    flat = np.flatnonzero(wide.support)[np.argsort(~own[lead:], kind="stable")]
    tests.weight.flat[flat], tests.variance.flat[flat] = weight, variance * inflation
    swapped = weight[:count, None] - moved * weight[count:]
    related = beside > (1 + RELATED) * variance[:count, None]
    swaps = Swaps(flat[:count], flat[count:], swapped, beside * inflation[:count, None], related)
    return replace(tests, swaps=swaps)


def _partialled(whole: Block, own: Mask) -> tuple[Array, Array, Array]:
    """I_AA^-1, I_AA^-1 I_Ab, and for each other link b the row that gives g_b - I_bA I_AA^-1 g_A.

    I is the information, g the scores, and A the `own` parameters.
    """
    rows = whole.matrix[own]
    inverse = Block(whole.positions[own], rows[:, own], whole.held[own]).factor().inverse()
    absorbed, added = inverse @ rows[:, ~own], np.eye(len(own))[~own]
    added[:, own] = -absorbed.T
    return inverse, absorbed, added


def _forward(curvature: Array, meat: Array, score: Array, bar: float) -> list[int]:
    """The absent links whose squared z-score reaches `bar`, each given those before it.

    One faint edge raises the scores of all its neighbours. Tested beside it, they are its rivals.
    """
    joined: list[int] = []
    least = RELATED * curvature.diagonal()
    while len(joined) < len(score) // 2:
        seen = (curvature.diagonal() > least) & (meat.diagonal() > 0)
        squares = np.where(seen, score**2 / meat.diagonal(), 0)
        if not squares[best := int(squares.argmax())] > bar:
            break
        joined.append(best)
        share = curvature[best] / curvature[best, best]
        cross = np.outer(share, meat[best] - share * meat[best, best] / 2)
        curvature, meat = curvature - np.outer(share, curvature[best]), meat - cross - cross.T
        score = score - share * score[best]
    return joined


def _inflation(steps: list[Array], variance: Array) -> Array:
    """How much more each estimate varies between blocks of rows, where that is beyond chance.

    It sees what the nominal error cannot: an edge that rests on a few coincidences, and tails or
    memory that only some nodes have.
    """
    if len(steps) < 2:
        return np.ones(len(variance))
    ratio, dof = np.sum(np.square(steps), axis=0) / variance, len(steps) - 1
    return np.where(ratio * dof > chdtri(dof, CHANCE), ratio, 1.0)

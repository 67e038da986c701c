"""Score tests: which absent links are worth adding to a model."""

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.fit.assembly import apply
from graphshift.fit.information import WHOLE_LINKS, information
from graphshift.model.families import Iir
from graphshift.model.objective import NEAR, Objective, Point
from graphshift.model.parameters import Model

SHARE, FEWEST = 0.05, 24  # Candidates of each ranking: a share of the present links, or so many.
CONFOUNDED = 10  # Times as many beside a hidden node: the paths through it only fit all together.
PROBES = 8  # Enough to rank: they tell each score's spread to within a factor of two.
TINY = np.finfo(float).tiny


def candidate_links(point: Point, objective: Objective, seed: int, probe: bool) -> Mask:
    """N x N: the absent links whose scores stand highest above their noise.

    Each score is set against those of its row and column. To `probe` adds the links that rank
    highest in Rao's test, at the cost of factoring the information.
    """
    model, space = point.model, point.model.space
    score = _in_links(model, point.in_filter)
    size = np.abs(score)
    for axis in (1, 0):
        size /= size.mean(axis=axis, keepdims=True) + TINY
    absent = space.allowed & ~model.support
    if (absent.diagonal() | model.support.diagonal()).all():
        # A loop on every node would trade off against the coefficients: leave one out.
        spare = np.where(model.support.diagonal(), np.inf, size.diagonal()).argmin()
        absent[spare, spare] = False
    count = max(FEWEST, int(SHARE * len(model.weights)))
    is_near = objective.ratio(model, point.deviance) < NEAR
    if objective.loadings is not None and is_near and isinstance(model.family, Iir):
        count *= CONFOUNDED
    chosen = _highest(size, absent & (space.may_be_negative | (score > 0)), count)
    if probe and len(model.weights) <= WHOLE_LINKS:  # Past that, each probe is a long solve.
        z_score = _unexplained(point, objective, seed)
        chosen |= _highest(np.abs(z_score), absent & (space.may_be_negative | (z_score > 0)), count)
    return chosen


def _in_links(model: Model, in_filter: Array) -> Array:
    return model.space.vjp(model.tangent.vjp(in_filter)[0])


def _highest(size: Array, among: Mask, count: int) -> Mask:
    if among.sum() <= count:
        return among
    return np.asarray(among & (size >= np.partition(size[among], -count)[-count]))


def _unexplained(point: Point, objective: Objective, seed: int) -> Array:
    """Each link's score after the present parameters have explained what they can, as a z-score.

    A link that others can nearly stand in for has a small score but a smaller spread still. The
    spread comes from passing simulated noise through the same projection.
    """
    model, rng = point.model, np.random.default_rng(seed)
    curvatures = objective.curvatures(model)
    solve = information(model, curvatures).solver()

    def project(in_filter: Array, in_variances: Array) -> Array:
        step = solve(model.vjp(in_filter, in_variances))
        return _in_links(model, in_filter - apply(curvatures, *model.jvp(step))[0])

    squares = sum(project(*objective.noise(model, rng)) ** 2 for _ in range(PROBES))
    return np.asarray(project(point.in_filter, point.in_variances) / (np.sqrt(squares) + TINY))

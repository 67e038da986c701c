"""A fitted model in the user's units, on the user's shift type and scale."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from graphshift.aliases import Array
from graphshift.joint.evidence import Evidence
from graphshift.joint.families import Family
from graphshift.joint.model import Model
from graphshift.options import Options
from graphshift.problem import Problem
from graphshift.shift.scale import edge_sizes, scale_factor
from graphshift.shift.sets import ShiftSet


@dataclass(frozen=True, eq=False)
class Expressed:
    """shift = slope X + offset I, for the model's matrix X in the user's units."""

    shift: Array
    family: Family
    slope: float


def express(
    model: Model, problem: Problem, evidence: Evidence, shifts: ShiftSet, options: Options
) -> Expressed:
    """Settle what the data leave open: the sign and scale of S, and a multiple of I."""
    matrix, family = evidence.in_user_units(model.shift), model.family
    if not evidence.sign_fixed and np.trace(model.filter) < 0:
        family = family.negated()
    slope, offset = _affine(matrix, family, problem, shifts, options)
    shift = slope * matrix + offset * np.eye(len(matrix))
    return Expressed(shift + 0.0, family.substitute(1 / slope, -offset / slope), slope)


def _affine(
    matrix: Array, family: Family, problem: Problem, shifts: ShiftSet, options: Options
) -> tuple[float, float]:
    own, other = family.coefficients[:2].tolist()
    if options.scale == "natural":
        if problem.filter is not None and options.self_loops is not False:
            return -other, 1 - own
        return -other / own, 0.0
    kind, loops = shifts.kind, matrix.diagonal()
    edges = matrix - np.diag(loops)
    if not edges.any():
        return 1.0, kind.diagonal or 0.0
    sign = 1.0 if edges.sum() > 0 else -1.0
    mixed = (edges * sign < 0).any() or options.signed is True or problem.series is not None
    if mixed and options.shift_type == "adjacency" and options.signed is not False:
        sign = 1.0 if family.slope() > 0 else -1.0
    if kind.diagonal:  # I - A, where the largest eigenvalue of A is 1.
        return -sign / float(np.linalg.eigvalsh(sign * edges)[-1]), kind.diagonal
    slope, offset = kind.edge_sign * sign, 0.0
    if problem.series is not None and family.order == 1 and options.self_loops is not False:
        offset = slope * own / other * (kind.row_sum is None)  # S is the transition matrix.
    elif not mixed and kind.diagonal is not None:
        offset = -float((slope * loops).min())
    if kind.row_sum:
        sums = (slope * matrix).sum(axis=1)[edge_sizes(matrix).any(axis=1)] + offset
        factor = 1 / float(np.median(sums))
    else:
        factor = scale_factor(matrix, shifts, options.scale)
    return factor * slope, factor * offset


def q_values(z_scores: Array, tests: int) -> Array:
    """Benjamini and Hochberg's, over every link that could have been listed."""
    order = np.argsort(z_scores)
    raw = 2 * ndtr(-z_scores[order]) * tests / np.arange(len(order), 0, -1)
    values = np.empty_like(raw)
    values[order] = np.minimum.accumulate(raw.clip(max=1))
    return values

"""A fitted model in the user's units, on the user's shift type and scale."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from graphshift.aliases import Array
from graphshift.data.dataset import Dataset
from graphshift.inference.listing import Listing
from graphshift.model.families import Family
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.scale import edge_sizes, scale_factor
from graphshift.model.sets import ShiftSet
from graphshift.model.settings import Settings


@dataclass(frozen=True, eq=False)
class Expressed:
    """shift = slope X + offset I, for the model's matrix X in the user's units."""

    shift: Array
    family: Family
    slope: float
    has_loops: bool


def express(
    listing: Listing,
    problem: Dataset,
    moments: MomentConditions,
    shifts: ShiftSet,
    settings: Settings,
) -> Expressed:
    """Settle what the data leave open: the sign and scale of S, and a multiple of I."""
    model = listing.model
    matrix, family = moments.in_user_units(model.shift), model.family
    if not moments.sign_fixed and np.trace(listing.filter) < 0:
        family = family.negated()
    sign, base = _orientation(matrix, family, problem, shifts, settings)
    loops = matrix.diagonal() - base
    if not model.space.balanced:
        loops[np.abs(loops) < _least_loops(listing)] = 0
    np.fill_diagonal(matrix, loops)
    slope = sign * _scale(sign * matrix, family, problem, shifts, settings)
    identity = 0.0 if settings.scale == "natural" else shifts.kind.diagonal or 0.0
    shift = slope * matrix + identity * np.eye(len(matrix))
    if shifts.kind.row_sum and not listing.reasons and settings.scale != "natural":
        shift /= shift.sum(axis=1, keepdims=True)  # They are within their errors of 1.
    family = family.substitute(1 / slope, base - identity / slope)
    return Expressed(shift + 0.0, family, slope, not model.space.balanced and bool(loops.any()))


def _is_transition(family: Family, problem: Dataset) -> bool:
    """Whether S is the matrix that takes a series from one row to the next."""
    return problem.series is not None and family.name == "polynomial" and family.order == 1


def _has_free_loops(shifts: ShiftSet, settings: Settings) -> bool:
    return settings.self_loops is not False and shifts.kind.diagonal == 0


def _orientation(
    matrix: Array, family: Family, problem: Dataset, shifts: ShiftSet, settings: Settings
) -> tuple[float, float]:
    """The sign of S, and the value on the matrix's diagonal that stands for no self-loop."""
    own, other = family.coefficients[:2].tolist()
    kind, loops = shifts.kind, matrix.diagonal()
    free_loops = _has_free_loops(shifts, settings)
    if _is_transition(family, problem):
        if settings.scale == "natural" or (free_loops and settings.signed is not False):
            return float(np.sign(other)), -own / other * free_loops
    elif settings.scale == "natural":
        if problem.filter is not None and free_loops:
            return float(-np.sign(other)), (1 - own) / other
        return float(-np.sign(other * own)), 0.0
    edges = matrix - np.diag(loops)
    sign = 1.0 if edges.sum() >= 0 else -1.0
    mixed = (edges * sign < 0).any() or settings.signed is True
    if mixed and settings.shift_type == "adjacency" and settings.signed is not False:
        return (1.0 if family.slope() > 0 else -1.0), 0.0
    base = sign * float((sign * loops).min()) if kind.diagonal is not None and not mixed else 0.0
    if _is_transition(family, problem) and free_loops:
        base = sign * min(sign * base, -sign * own / other)
    return kind.edge_sign * sign, base


def _least_loops(listing: Listing) -> Array:
    """For each node, the smallest self-loop that is more than noise.

    The nodes without a link of their own share one value, which is measured as a mean would be.
    """
    model = listing.model
    own = model.spread(listing.std_error).diagonal()
    typical = np.median(listing.std_error) if len(listing.std_error) else 0.0
    return np.asarray(listing.bar * np.hypot(own, typical / np.sqrt(max(np.sum(own == 0), 1))))


def _scale(
    matrix: Array, family: Family, problem: Dataset, shifts: ShiftSet, settings: Settings
) -> float:
    """The positive factor that puts the oriented matrix on the user's scale."""
    own, other = (abs(float(c)) for c in family.coefficients[:2])
    if settings.scale == "natural":
        gain_is_one = problem.filter is not None and _has_free_loops(shifts, settings)
        return other if gain_is_one or _is_transition(family, problem) else other / own
    if not edge_sizes(matrix).any():
        return other if _is_transition(family, problem) else 1.0
    if shifts.kind.diagonal:  # I - A, where the largest eigenvalue of A is 1.
        return 1 / float(np.linalg.eigvalsh(-matrix)[-1])
    if shifts.kind.row_sum:
        return 1 / float(np.median(np.abs(matrix).sum(axis=1)[matrix.any(axis=1)]))
    return scale_factor(matrix, shifts, settings.scale)


def q_values(z_scores: Array, tests: int) -> Array:
    """Benjamini and Hochberg's, over every link that could have been listed."""
    order = np.argsort(z_scores)
    raw = 2 * ndtr(-z_scores[order]) * tests / np.arange(len(order), 0, -1)
    values = np.empty_like(raw)
    values[order] = np.minimum.accumulate(raw.clip(max=1))
    return np.asarray(values)

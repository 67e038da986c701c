"""A fitted model in the user's units, on the user's shift type and scale."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Scale
from graphshift.inference.listing import Listing
from graphshift.model.families import Family
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.scale import edge_sizes, scale_factor
from graphshift.model.settings import Settings


@dataclass(frozen=True, eq=False)
class Expressed:
    """shift = slope X + offset I, for the model's matrix X in the user's units."""

    shift: Array
    family: Family
    slope: float
    has_loops: bool
    scale: Scale
    inhibits: bool
    """The edges inhibit, though the options make their weights positive."""


def express(
    listing: Listing, family: Family, moments: MomentConditions, settings: Settings
) -> Expressed:
    """Settle what the data leave open: the sign and scale of S, and a multiple of I.

    A weight has the sign of its effect. Only a shift type or `signed: false` overrules that.
    """
    model, kind = listing.model, settings.shifts.kind
    matrix, tolerance = moments.in_user_units(model.shift), _least_loops(listing)
    base, is_measured = _plain_loop(matrix, tolerance, family, moments, settings)
    loops = matrix.diagonal() - base
    if not model.space.balanced:
        loops[np.abs(loops) < tolerance] = 0
    np.fill_diagonal(matrix, loops)
    family = family.substitute(1, base)
    own, other = np.abs(family.coefficients[:2]).tolist()
    effect = effect_sign(family, own > other * tolerance.min() and not moments.is_transition)
    own = 1.0 if _is_step(family, moments) else own

    scale, is_adjacency = settings.scale, settings.shift_type == "adjacency"
    if scale == "auto":
        has_units = _is_step(family, moments) or (family.name == "iir" and is_measured)
        scale = "natural" if has_units and is_adjacency else "max"
    sign = effect
    if not is_adjacency and scale != "natural":
        sign = kind.edge_sign * (1.0 if matrix.sum() >= matrix.trace() else -1.0)
    elif is_adjacency and settings.signed is False:
        sign = 1.0
    if scale == "natural" or not edge_sizes(matrix).any():
        slope = sign * (other / own if own and other else 1.0)
    else:
        slope = sign * _scale(sign * matrix, settings, scale)
    identity = 0.0 if scale == "natural" else kind.diagonal or 0.0
    shift = slope * matrix + identity * np.eye(len(matrix))
    if kind.row_sum and not listing.reasons and scale != "natural":
        shift /= shift.sum(axis=1, keepdims=True)  # They are within their errors of 1.
    return Expressed(
        shift + 0.0,
        family.substitute(1 / slope, -identity / slope),
        slope,
        not model.space.balanced and bool(loops.any()),
        scale,
        inhibits=kind.edge_sign > 0 and sign != effect and bool(edge_sizes(matrix).any()),
    )


def effect_sign(family: Family, has_own_response: bool) -> float:
    """The sign of f'(0) / f(0): how an edge's target responds, beside how its source does.

    A polynomial may leave a node no response to itself. H then counts as it stands.
    """
    own = family.coefficients[0] if has_own_response or family.name != "polynomial" else 1.0
    return -1.0 if own * family.slope() < 0 else 1.0


def _is_step(family: Family, moments: MomentConditions) -> bool:
    """Whether S is the matrix that takes the nodes from one step to the next."""
    return moments.is_transition and family.name == "polynomial" and family.order == 1


def _plain_loop(
    matrix: Array, tolerance: Array, family: Family, moments: MomentConditions, settings: Settings
) -> tuple[float, bool]:
    """The value on the diagonal that stands for no self-loop, and whether the data tell it.

    It is one that several nodes share, if possible so that loops have the sign of the edges. For a
    given H = (I - S)^-1 it may also be the one that makes the gain 1, as in an input-output table.
    """
    kind, loops = settings.shifts.kind, matrix.diagonal()
    if kind.diagonal is None or settings.self_loops is False:
        return 0.0, True
    own, other = family.coefficients[:2].tolist()
    if _is_step(family, moments) and settings.shift_type == "adjacency":
        return -own / other, True

    def sharing(value: float) -> int:
        return int(np.sum(np.abs(loops - value) < tolerance))

    signs, base = np.unique(np.sign(matrix - np.diag(loops))), 0.0
    if (sign := signs.sum()) and settings.signed is not True:
        lowest = sign * float((sign * loops).min())
        one_signed = settings.signed is False or settings.shift_type != "adjacency"
        if one_signed or sharing(lowest) > 1 or sharing(0) < 2:
            base = lowest
    if moments.unit_gain and family.name == "iir" and kind.diagonal == 0:
        unit = float(np.sign(np.median(own + other * loops)) - own) / other
        usual = 2 * sharing(base) > len(loops) and settings.self_loops is not True
        asked = settings.scale == "natural" and not usual
        if asked or (sharing(unit) and sharing(base) < len(loops)):
            return unit, True
    return base, sharing(base) > 1


def _least_loops(listing: Listing) -> Array:
    """For each node, the smallest self-loop that is more than noise.

    The nodes without a link of their own share one value, which is measured as a mean would be.
    """
    support = listing.model.support
    own = (listing.std_error * support).diagonal()
    typical = np.median(listing.std_error[support if support.any() else ~support])
    return np.asarray(listing.bar * np.hypot(own, typical / np.sqrt(max(np.sum(own == 0), 1))))


def _scale(matrix: Array, settings: Settings, scale: Scale) -> float:
    """The positive factor that puts the oriented matrix on the user's scale."""
    kind = settings.shifts.kind
    if kind.diagonal:  # I - A, where the largest eigenvalue of A is 1.
        return 1 / float(np.linalg.eigvalsh(-matrix)[-1])
    if kind.row_sum:
        return 1 / float(np.median(np.abs(matrix).sum(axis=1)[matrix.any(axis=1)]))
    return scale_factor(matrix, settings.shifts, scale)

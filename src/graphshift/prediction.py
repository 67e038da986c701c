"""What a network says would happen if some of its nodes were moved."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError, NotIdentifiableError
from graphshift.record import Record

Z = 1.96  # Standard errors on each side of a 95% interval.
SINGULAR = 1e12  # Past this condition number, the moved nodes cannot be set apart.


@dataclass(frozen=True)
class Change:
    """In one node, with its 95% interval."""

    change: float
    low: float
    high: float


def predict(record: Record, moves: Mapping[str, float]) -> dict[str, Change]:
    """dy = H[:, T] H[T, T]^-1 v: the inputs at the nodes T are set so that those move by v.

    H is f at the posterior mean of S; in a series it is the lasting effect. The interval is the
    delta method's, from the posterior variance of every pair's weight, listed or not.
    """
    from graphshift.model.families import family_named  # The client starts without SciPy.

    at, values = _checked(moves, record.nodes)
    shift, variance = _posterior(record)
    name, coefficients = record.filter_model.family, record.filter_model.coefficients
    if record.steady_shift is not None:
        name, coefficients = "iir", (1.0, -1.0)
        shift += record.steady_shift - record.shift
        if np.linalg.eigvals(shift).real.max() >= 1:
            raise NotIdentifiableError(
                "This series never settles, so a move has no lasting effect."
            )
    if name is None:
        raise NotIdentifiableError("This result has no model of the network to predict from.")
    family = family_named(name, coefficients)
    h = family.filter(shift)
    if not np.linalg.cond(h[np.ix_(at, at)]) < SINGULAR:
        raise NotIdentifiableError("No inputs move these nodes apart. Move fewer at once.")
    holding = h[:, at] @ np.linalg.inv(h[np.ix_(at, at)])
    inputs = np.zeros(len(h))
    inputs[at] = np.linalg.solve(h[np.ix_(at, at)], values)
    terms = [
        (left @ np.eye(len(h)), right @ inputs) for left, right in family.tangent(shift, h).terms
    ]
    terms = [(left - holding @ left[at], right) for left, right in terms]
    squares = sum((a * b) @ (variance @ (u * v)) for (a, u), (b, v) in product(terms, repeat=2))
    change, margin = holding @ values, Z * np.sqrt(np.abs(squares))
    change[at], margin[at] = values, 0
    rows = zip(record.nodes, change.tolist(), margin.tolist(), strict=True)
    return {label: Change(mid, mid - half, mid + half) for label, mid, half in rows}


def _checked(moves: Mapping[str, float], nodes: tuple[str, ...]) -> tuple[list[int], Array]:
    if not isinstance(moves, Mapping) or not moves:
        raise InvalidInputError('predict: give the nodes to move, as in {"a": -1.0}.')
    for label, value in moves.items():
        if str(label) not in nodes:
            raise InvalidInputError(f"predict: no node is labelled {str(label)[:80]!r}.")
        if not isinstance(value, int | float | np.number) or not np.isfinite(value):
            raise InvalidInputError(f"predict: the move of {str(label)!r} is no finite number.")
    return [nodes.index(str(label)) for label in moves], np.array([*moves.values()], dtype=float)


def _posterior(record: Record) -> tuple[Array, Array]:
    """The mean and the variance of each entry of S."""
    if record.confidence is None or record.weight is None or record.std_error is None:
        raise NotIdentifiableError(
            "This result has no confidence to predict from. Run it again, with method joint."
        )
    is_edge = ~np.eye(len(record.nodes), dtype=bool)
    chance = np.where(is_edge, record.confidence, record.shift != 0)
    weight = np.where(is_edge & (record.shift == 0), np.nan_to_num(record.weight), record.shift)
    variance = chance * (np.nan_to_num(record.std_error) ** 2 + (1 - chance) * weight**2)
    return chance * weight, variance

"""Other shifts that one polynomial turns into the same H.

If f(a) = f(b), an eigenvalue a of S may be swapped for b without a trace in f(S). A search that
takes the wrong branch on one cycle fits perfectly, with false links all around that cycle.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.polynomial import Polynomial
from scipy.linalg import eig

from graphshift.aliases import Array

MAX_NODES = 150  # Each round weighs a few N matrices of N x N.
MAX_SWAPS = 8
SIMPLE = 1e-3  # Left and right eigenvectors that overlap less belong to a repeated eigenvalue.
SPARSER = 0.995  # A swap must leave less than this share of the size.

Swap = tuple[set[int], Array]
"""The eigenvalues that move, and what that adds to S."""


def sparser_branch(shift: Array, coefficients: Array) -> Array | None:
    """The shift after each swap that makes it sparser, the best first; None if none does."""
    if len(shift) > MAX_NODES or len(coefficients) < 3:
        return None
    swaps, found = list(_swaps(shift, Polynomial(coefficients))), shift
    for _ in range(MAX_SWAPS):
        sizes = [_size(found + change) for _, change in swaps]
        if not min(sizes, default=np.inf) < SPARSER * _size(found):
            break
        moved, change = swaps[int(np.argmin(sizes))]
        found, swaps = found + change, [swap for swap in swaps if not swap[0] & moved]
    return None if found is shift else found


def _swaps(shift: Array, polynomial: Polynomial) -> Iterator[Swap]:
    """Each eigenvalue alone, and with its twin: in a bipartite part, a and -a go astray as one."""
    values, left, right = eig(shift, left=True)
    overlaps = np.sum(left.conj() * right, axis=0)
    simple = np.flatnonzero((abs(overlaps) > SIMPLE) & (values.imag >= 0)).tolist()
    changes = {}
    for k in simple:
        moves = (polynomial - polynomial(values[k])).roots() - values[k]
        moves = moves[np.argsort(abs(moves))[1:]]
        # A complex eigenvalue moves with its conjugate, and a real one stays real.
        moves = 2 * moves if values[k].imag else moves[abs(moves.imag) < SIMPLE * abs(moves)]
        projector = np.outer(right[:, k], left[:, k].conj() / overlaps[k])
        changes[k] = [(move * projector).real for move in moves]
    likeness = abs(right[:, simple]).T @ abs(right[:, simple]) - np.eye(len(simple))
    for k, alike in zip(simple, likeness, strict=True):
        yield from (({k}, change) for change in changes[k])
        if (twin := simple[alike.argmax()]) != k:
            yield from (({k, twin}, a + b) for a, b in product(changes[k], changes[twin]))


def _size(shift: Array) -> float:
    """Between the sum of the entries and their count."""
    return float(np.sqrt(np.abs(shift)).sum())

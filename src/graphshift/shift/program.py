"""A set of shifts and a cost, as a cone program in non-negative unknowns.

The unknowns make up a matrix W of weights: one for each entry that may be non-zero, shared by
both directions when the set is symmetric, and split into a positive and a negative part when it
is signed. S is W, or diag(W 1) - W for a Laplacian, or I - W for a normalised one.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphshift.aliases import Array
from graphshift.options import Cost
from graphshift.shift.commutator import Commutator
from graphshift.shift.cone_program import ConeProgram
from graphshift.shift.sets import ShiftSet

REQUIRED_WEIGHT = 1e-3  # Of a total of 1: "not zero" is not convex, so a required edge has a floor.
REQUIRED_COST = 1e-3  # A signed edge can have no floor, so it is all but free of cost instead.
ZERO = 1e-6  # Of the largest weight: the solver cannot tell less than this from nothing.


def needs_pin(shifts: ShiftSet) -> bool:
    """Whether a multiple of I lies in the set, so that a column must be pinned to exclude it."""
    return not shifts.kind.row_sum or shifts.self_loops


class Program:
    """The shifts of a set whose weights off the diagonal in `column` sum to 1.

    Signed weights could cancel in that sum, so there each counts in proportion to H's entry.
    """

    def __init__(self, commutator: Commutator, shifts: ShiftSet, column: int | None) -> None:
        self.commutator, self.shifts, self.column = commutator, shifts, column
        n = commutator.nodes
        self._weights = _unknowns(shifts)
        self._entries = abs(self._weights)
        self._lift = self._weights
        row_sums = sparse.kron(sparse.eye_array(n), np.ones((1, n)), format="csr") @ self._weights
        if shifts.kind.diagonal is None:
            diagonal = sparse.eye_array(n * n, format="csc")[:, :: n + 1]
            loops = diagonal.T @ self._weights
            self._lift = sparse.csc_array(diagonal @ (row_sums + loops) - self._weights)
        rows, totals = [], []
        if column is not None:
            rows.append(sparse.csr_array(self._pin(column).reshape(1, -1)) @ self._weights)
            totals.append(1.0)
        if shifts.kind.row_sum and column is None:
            rows.append(row_sums)
            totals += [shifts.kind.row_sum] * n
        elif shifts.kind.row_sum:  # The pin sets the scale, so the rows need only agree.
            rows.append(row_sums[1:] - row_sums[:-1])
            totals += [0.0] * (n - 1)
        self._equalities, self._totals = sparse.vstack(rows, format="csr"), np.array(totals)
        self._required = self._entries.T @ shifts.required.ravel().astype(float) > 0

    def _pin(self, column: int) -> Array:
        pin = np.zeros_like(self.commutator.filter)
        pin[:, column] = self.commutator.filter[:, column] if self.shifts.signed else 1.0
        pin[column, column] = 0.0
        pin[self.shifts.forbidden] = 0.0
        return np.asarray(pin / (np.abs(pin).max() or 1.0))

    def _constraints(self, radius: float) -> ConeProgram:
        size = self._lift.shape[1]
        return ConeProgram(
            commutator=self.commutator,
            lift=self._lift,
            linear=np.zeros(size),
            quadratic=np.zeros(size),
            inequalities=sparse.eye_array(size, format="csr"),
            floors=self._required * (0.0 if self.shifts.signed else REQUIRED_WEIGHT),
            equalities=self._equalities,
            totals=self._totals,
            radius=radius,
            stretch=np.zeros(size),
        )

    def closest(self) -> ConeProgram:
        """Minimise |HS - SH| over the set: the optimum is the smallest feasible radius."""
        program = _minimise_extra_unknown(self._constraints(0.0))
        return replace(program, stretch=program.linear)

    def cheapest(self, cost: Cost, radius: float, prices: Array | None = None) -> ConeProgram:
        """Program (10). `prices` weigh the entries of W in the l1 cost."""
        program = self._constraints(radius)
        if cost == "max":
            size = len(program.linear)
            program = _minimise_extra_unknown(program)
            caps = sparse.hstack([-sparse.eye_array(size), np.ones((size, 1))])
            return replace(
                program,
                inequalities=sparse.vstack([program.inequalities, caps], format="csr"),
                floors=np.append(program.floors, np.zeros(size)),
            )
        flat = np.ones(self._entries.shape[0]) if prices is None else prices.ravel()
        each = self._entries.T @ flat
        if cost == "frobenius":
            return replace(program, quadratic=each)
        free = self._required & self.shifts.signed
        return replace(program, linear=np.where(free, REQUIRED_COST * each, each))

    def weights(self, x: Array) -> Array:
        """W, zeroed below the solver's tolerance."""
        w = (self._weights @ x[: self._weights.shape[1]]).reshape(self.shifts.required.shape)
        size = np.abs(w) if self.shifts.signed else w
        return np.where((size > ZERO * size.max()) | self.shifts.required, w, 0.0)

    def residual(self, x: Array) -> float:
        """|HS - SH|, in the commutator's unit."""
        return float(np.linalg.norm(self.commutator.apply(self._lift @ x[: self._lift.shape[1]])))

    def shift(self, weights: Array) -> Array:
        """S. Where its type fixes a scale and the program had to pin another, that is restored."""
        kind = self.shifts.kind
        if kind.diagonal is None:
            return np.asarray(np.diag(weights.sum(axis=1) + weights.diagonal()) - weights)
        if kind.diagonal:  # The eigenvalues of a normalised adjacency reach 1.
            radius = np.abs(np.linalg.eigvalsh(weights)).max()
            return np.asarray(kind.diagonal * np.eye(len(weights)) - weights / radius)
        if kind.row_sum:
            return np.asarray(kind.row_sum * weights / weights.sum(axis=1).mean())
        return weights


def _unknowns(shifts: ShiftSet) -> sparse.csc_array:
    """The map from the unknowns to vec(W)."""
    n = len(shifts.forbidden)
    allowed = ~shifts.forbidden & (shifts.self_loops | ~np.eye(n, dtype=bool))
    rows, columns = np.nonzero(np.tril(allowed) if shifts.symmetric else allowed)
    identity = sparse.eye_array(n * n, format="csc")
    unknowns = identity[:, rows * n + columns]
    if shifts.symmetric:
        unknowns = unknowns.maximum(identity[:, columns * n + rows])
    return sparse.hstack([unknowns, -unknowns], format="csc") if shifts.signed else unknowns


def _minimise_extra_unknown(program: ConeProgram) -> ConeProgram:
    """Add a last unknown, as yet in no constraint, and make it the cost."""

    def widen(matrix: sparse.sparray) -> sparse.sparray:
        return sparse.hstack([matrix, sparse.csr_array((matrix.shape[0], 1))], matrix.format)

    return replace(
        program,
        lift=widen(program.lift),
        linear=np.append(program.linear, 1.0),
        quadratic=np.append(program.quadratic, 0.0),
        inequalities=widen(program.inequalities),
        equalities=widen(program.equalities),
        stretch=np.append(program.stretch, 0.0),
    )

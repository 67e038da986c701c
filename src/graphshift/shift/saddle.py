"""A program as a saddle point: one primal-dual step, and how good its result is.

A point is one flat array: X, then the multipliers of the commutator, the row sums and the pin.
"""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.shift.program import Program

SUM_SHARE = 0.15  # Of the step size that stability allows, for the pin and for the row sums.
NEWTON_STEPS = 50  # From the last step's root, one or two are enough.
NEWTON_TOLERANCE = 1e-4  # The last correction is applied too, which squares this.


@dataclass(frozen=True, kw_only=True, eq=False)
class Certificate:
    """An X of the region, and how far above the optimum its objective can be."""

    x: Array
    residual: float
    objective: float
    excess: float
    sensitivity: float
    """How fast the optimum falls as the radius grows."""


class Saddle:
    """Chambolle and Pock's step. X moves by 1 / weight, and the multipliers by weight / metric."""

    def __init__(self, program: Program, weight: float) -> None:
        self.program = program
        region = program.region
        n = self._nodes = len(region.lower)
        sums = (region.pin is not None) + (region.rows is not None)
        self._metric = np.concatenate(
            [
                np.ones(n * n),
                program.commutator.metric.ravel() / (1 - SUM_SHARE * sums),
                np.full(n, n / SUM_SHARE),
                [1.0 if region.pin is None else np.vdot(region.pin, region.pin) / SUM_SHARE],
            ]
        )
        self.aim = program.radius
        """The radius that the steps aim at."""
        self._root = 0.0
        self.reweigh(weight)

    def reweigh(self, weight: float) -> None:
        self.weight = weight
        _, self._give, self._rows_give, self._pin_give = self._split(self._metric / weight)

    def scale(self) -> Array:
        """The factors that bring the entries of a point to the norm in which steps contract."""
        squares = self._metric / self.weight
        squares[: self._nodes**2] = self.weight
        return np.sqrt(squares)

    def point(self, x: Array) -> Array:
        return np.concatenate([x.ravel(), np.zeros(len(self._metric) - x.size)])

    def lengths(self, move: Array) -> tuple[float, float]:
        """The lengths of a move's primal and dual parts."""
        squares = move**2 * self._metric
        return squares[: self._nodes**2].sum() ** 0.5, squares[self._nodes**2 :].sum() ** 0.5

    def step(self, point: Array) -> Array:
        program, region = self.program, self.program.region
        x, y, rows, pin = self._split(point)
        image = np.zeros(len(point))
        new_x, new_y, new_rows, new_pin = self._split(image)
        moved = x - self._pull(y, rows, pin) / self.weight
        cost = program.cost
        new_x[:] = cost.prox(moved, 1 / self.weight, region) if cost else region.clip(moved)
        ahead = 2 * new_x - x
        target = y * self._give + program.commutator.apply(ahead)
        new_y[:] = self._ball_multiplier(target) if cost else target / (self._give + 1)
        if region.rows:
            sums = rows * self._rows_give + region.rows.of(ahead)
            new_rows[:] = region.rows.excess(sums) / self._rows_give
        if region.pin is not None:
            new_pin[:] = pin + (np.vdot(region.pin, ahead) - 1) / self._pin_give
        return image

    def certify(self, point: Array, image: Array) -> Certificate:
        """Judge `image`, the step from `point`, by weak duality.

        Its X minimises the Lagrangian but for a known slope. That slope can hide at most its
        length times the distance to the optimum, for which the length of X stands in.
        """
        program, region = self.program, self.program.region
        raw, y, rows, pin = self._split(image)
        move, *dual_move = self._split(image - point)
        slope = self._pull(*dual_move) - self.weight * move
        bound = np.vdot(self._pull(y, rows, pin), raw) - pin[0]
        bound -= np.linalg.norm(slope) * np.linalg.norm(raw)
        if region.rows:
            pressed = np.where(rows > 0, region.rows.upper, region.rows.lower)
            bound -= rows[rows != 0] @ pressed[rows != 0]
        x, sensitivity = region.settle(raw), float(np.linalg.norm(y))
        residual = program.commutator.residual(x)
        if program.cost:
            objective = program.cost.value(x)
            bound += program.cost.value(raw) - program.radius * sensitivity
        else:
            objective = residual**2 / 2
            bound -= sensitivity**2 / 2
        return Certificate(
            x=x,
            residual=residual,
            objective=objective,
            excess=float(objective - bound),
            sensitivity=sensitivity,
        )

    def _split(self, point: Array) -> tuple[Array, Array, Array, Array]:
        n = self._nodes
        matrices = point[: -n - 1].reshape(2, n, n)
        return matrices[0], matrices[1], point[-n - 1 : -1], point[-1:]

    def _pull(self, y: Array, rows: Array, pin: Array) -> Array:
        """The gradient in X of the constraints, weighed by these multipliers."""
        region = self.program.region
        pull = self.program.commutator.adjoint(y)
        if region.rows:
            pull += (rows - rows.mean() if region.rows.centred else rows)[:, None]
        if region.pin is not None:
            pull += pin * region.pin
        return (pull + pull.T) / 2 if region.shifts.symmetric else pull

    def _ball_multiplier(self, target: Array) -> Array:
        """t R for the R = target / (1 + t give) of length `aim`: the dual prox of the ball.

        1 / |R| is concave in t, as in a trust-region step, so Newton's method cannot fail.
        """
        if np.vdot(target, target) <= self.aim**2:
            return np.zeros_like(target)
        root = self._root
        for _ in range(NEWTON_STEPS):
            damping = 1 + root * self._give
            r = target / damping
            square = float(np.vdot(r, r))
            slope = float(np.vdot(r / damping, r * self._give))
            change = (square**0.5 / self.aim - 1) * square / slope
            root = max(root + change, 0.0)
            if abs(change) <= NEWTON_TOLERANCE * root:
                break
        self._root = root
        return np.asarray(root * target / (1 + root * self._give))

"""Add, drop and exchange parameters in a quadratic model of the deviance."""

import numpy as np

from graphshift.aliases import Array, Indices, Mask

WORTHWHILE = 5.0  # An exchange that gains less lies within the error of the quadratic model.
TINY = 1e-24  # Keeps a parameter that the others fully explain from dividing by zero.


class Quadratic:
    """The deviance (b - b0)' A (b - b0) - 2 g' (b - b0), swept on the parameters that are `free`.

    The others are zero. See Goodnight (1979) for the sweep operator, whose rank-one updates are
    kept apart here, so that a step costs a column and not a matrix.
    """

    def __init__(self, matrix: Array, score: Array, start: Array, free: Mask) -> None:
        self.free, held = free.copy(), ~free
        inverse, cross = np.linalg.inv(matrix[np.ix_(free, free)]), matrix[np.ix_(free, held)]
        slopes = inverse @ cross
        self._matrix = np.empty_like(matrix)
        self._matrix[np.ix_(free, free)] = -inverse
        self._matrix[np.ix_(free, held)], self._matrix[np.ix_(held, free)] = slopes, slopes.T
        self._matrix[np.ix_(held, held)] = matrix[np.ix_(held, held)] - cross.T @ slopes
        self.values = np.empty_like(score)
        """The estimate of each free parameter, and the score of each other."""
        self.values[free] = start[free] + inverse @ score[free]
        self.values[held] = score[held] - slopes.T @ score[free]
        self._diagonal = self._matrix.diagonal().copy()
        self._updates, self._pivots = np.empty((8, len(score))), np.empty(0)

    @property
    def variances(self) -> Array:
        """Of each parameter, if it is free."""
        size = np.abs(self._diagonal).clip(min=TINY)
        return np.where(self.free, size, 1 / size)

    @property
    def estimates(self) -> Array:
        """Of each parameter, if it is free."""
        return np.where(self.free, self.values, self.values * self.variances)

    def rows(self, at: Indices) -> Array:
        updates = self._updates[: len(self._pivots)]
        return np.asarray(self._matrix[at] - (updates[:, at].T / self._pivots) @ updates)

    def toggle(self, k: int) -> None:
        update, sign = self.rows(np.array([k]))[0], -1 if self.free[k] else 1
        pivot = update[k]
        update[k] -= sign
        self.values -= update * self.values[k] / pivot
        self._diagonal -= update**2 / pivot
        self._diagonal[k] = -1 / pivot
        self._matrix[k, k] -= 2 * sign
        if len(self._pivots) == len(self._updates):
            self._updates = np.vstack([self._updates, self._updates])
        self._updates[len(self._pivots)] = update
        self._pivots = np.append(self._pivots, pivot)
        self.free[k] = sign > 0

    def exchanges(self, dropped: Indices, added: Indices) -> tuple[Array, Array]:
        """For each pair: how far the deviance falls if one gives way to the other, and to what."""
        slopes, variances = self.rows(dropped)[:, added], self.variances
        ratio = (self.values / variances)[dropped, None]
        score = self.values[added] + slopes * ratio
        estimates = score / (1 / variances[added] + slopes**2 / variances[dropped, None])
        return score * estimates - ratio * self.values[dropped, None], estimates


def select(model: Quadratic, prices: Array, movable: Indices, most: int) -> int:
    """Toggle parameters while that pays, or else exchange two, and count the moves.

    `prices` is 2 x K: what each costs if it is free and positive, or negative.
    """
    (plus, minus), moves = prices[:, movable], 0
    while moves < most and len(movable):
        free, estimates = model.free[movable], model.estimates[movable]
        price = np.where(estimates < 0, minus, plus)
        gains = (estimates**2 / model.variances[movable] - price) * np.where(free, -1, 1)
        chosen = [movable[gains.argmax()]]
        if not gains.max() > 0:
            if moves or free.all() or not free.any():
                break
            falls, to = model.exchanges(movable[free], movable[~free])
            falls += price[free, None] - np.where(to < 0, minus[~free], plus[~free])
            if not falls.max() > WORTHWHILE:
                break
            first, second = np.unravel_index(falls.argmax(), falls.shape)
            chosen = [movable[free][first], movable[~free][second]]
        for k in chosen:
            model.toggle(int(k))
        moves += 1
    return moves

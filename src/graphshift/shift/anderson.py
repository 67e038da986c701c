"""Anderson acceleration of a fixed-point iteration z -> T(z)."""

import numpy as np

from graphshift.aliases import Array

MEMORY = 30  # Twice as many saved a tenth of the steps, and cost as much again.
RIDGE = 1e-9  # Of the latest residual: successive residuals are nearly parallel.
SETBACK = 2.0  # A mixture whose squared residual grows by more than this is taken back.


class Anderson:
    """Mixes the latest images T(z) with the weights that make their residuals cancel best."""

    def __init__(self, scale: Array) -> None:
        """`scale` weighs the entries of a residual."""
        self._scale = scale
        self._images = np.empty((MEMORY, len(scale)))
        self._residuals = np.empty((MEMORY, len(scale)))
        self._gram = np.empty((MEMORY, MEMORY))
        self._count = 0

    def mix(self, point: Array, image: Array) -> Array:
        """The next point, given `image` = T(`point`)."""
        residual = (image - point) * self._scale
        size = residual @ residual
        last, slot = (self._count - 1) % MEMORY, self._count % MEMORY
        if self._count > 1 and not size <= SETBACK * self._gram[last, last]:
            self._count = 0
            return np.array(self._images[last])
        if not size:
            return image
        self._images[slot], self._residuals[slot] = image, residual
        self._count += 1
        held = min(self._count, MEMORY)
        self._gram[slot, :held] = self._gram[:held, slot] = self._residuals[:held] @ residual
        gram = self._gram[:held, :held]
        ridge = RIDGE * size + held * np.finfo(float).eps * gram.diagonal()
        weights = np.linalg.solve(gram + np.diag(ridge), np.ones(held))
        return np.asarray(weights / weights.sum() @ self._images[:held])

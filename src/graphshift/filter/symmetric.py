"""The constraint H = H', in whitened coordinates."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.filter.frame import Frame


@dataclass(frozen=True, eq=False)
class Symmetry:
    """H is symmetric exactly when diag(values) outputs' G inputs is.

    An orthogonal G with that property is outputs diag(signs) inputs', so one process fixes a
    symmetric H up to N signs.
    """

    outputs: Array
    values: Array
    inputs: Array

    @classmethod
    def of(cls, frame: Frame) -> "Symmetry":
        overlap = frame.colour_outputs.T * frame.unit**2 @ frame.colour_inputs
        outputs, values, inputs = np.linalg.svd(overlap)
        return cls(outputs, values, inputs.T)

    def project(self, whitened: Array) -> Array:
        """The nearest G whose H is symmetric."""
        turned = self.outputs.T @ whitened @ self.inputs
        row, column = self.values[:, None], self.values
        nearest = column * (column * turned + row * turned.T) / (row**2 + column**2)
        return np.asarray(self.outputs @ nearest @ self.inputs.T, whitened.dtype)

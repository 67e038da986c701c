"""The constraint H = H', in whitened coordinates."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.filter.whitening import Whitening


def overlap(white: Whitening) -> Array:
    """The K for which H is symmetric exactly when K' G is.

    With K = outputs diag(values) inputs', the orthogonal G with that property are
    outputs diag(signs) inputs', so one process fixes a symmetric H up to N signs.
    """
    return white.colour_outputs.T * white.unit**2 @ white.colour_inputs


@dataclass(frozen=True, eq=False)
class Symmetry:
    """The singular vectors and values of `overlap`, in which the constraint pairs entries."""

    outputs: Array
    values: Array
    inputs: Array

    @classmethod
    def of(cls, white: Whitening) -> "Symmetry":
        outputs, values, inputs = np.linalg.svd(overlap(white))
        return cls(outputs, values, inputs.T)

    def project(self, whitened: Array) -> Array:
        """The nearest G whose H is symmetric."""
        turned = self.outputs.T @ whitened @ self.inputs
        row, column = self.values[:, None], self.values
        nearest = column * (column * turned + row * turned.T) / (row**2 + column**2)
        return np.asarray(self.outputs @ nearest @ self.inputs.T, whitened.dtype)

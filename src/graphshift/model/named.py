"""The family that a result names."""

from collections.abc import Sequence

import numpy as np

from graphshift.model.families import Family, Heat, Iir, Polynomial


def family_named(name: str, coefficients: Sequence[float]) -> Family:
    """The inverse of `Family.name` and `Family.coefficients`."""
    kinds: tuple[type[Family], ...] = (Polynomial, Iir, Heat)
    return next(kind for kind in kinds if kind.name == name)(np.array(coefficients))

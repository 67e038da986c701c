"""Type aliases that the whole library shares."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

Switch = Literal["auto"] | bool
ShiftType = Literal["adjacency", "laplacian", "normalized_laplacian", "random_walk"]
Scale = Literal["auto", "max", "first_column", "natural"]
FamilyName = Literal["auto", "polynomial", "iir", "heat"]
Cost = Literal["l1", "l0", "frobenius", "max"]

Progress = Callable[[str, float], None]
"""Called with the stage in plain words and the fraction of the whole job that is done."""


def no_progress(stage: str, fraction: float) -> None:
    """Discard a progress report."""

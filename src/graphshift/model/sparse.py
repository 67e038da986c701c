"""Products with a matrix that is mostly zero, such as I - S."""

import numpy as np
from scipy.sparse import csr_array

from graphshift.aliases import Array

SPARSE = 0.02  # With more entries than this share, BLAS is faster.


def product(w: Array, dense: Array) -> Array:
    """w @ dense, for one matrix of each or for stacks of them."""
    is_single = w.size == w.shape[-2] * w.shape[-1] and len(dense) * (dense.ndim - 2) <= 1
    if not is_single or np.count_nonzero(w) > SPARSE * w.size:
        return w @ dense
    rows = csr_array(w.reshape(w.shape[-2:])) @ dense.reshape(dense.shape[-2:])
    return np.asarray(rows.reshape(*dense.shape[:-2], *rows.shape))

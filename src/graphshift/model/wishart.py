"""The sampling distribution of a covariance."""

import numpy as np

from graphshift.aliases import Array


def sample_covariance(root: Array, samples: int, rng: np.random.Generator) -> Array:
    """The N x N covariance of `samples` draws of `root @ normal`, by Bartlett's decomposition."""
    size, dof = root.shape[1], samples - 1
    if dof < size:
        factor = rng.standard_normal((size, dof))
    else:
        factor = np.tril(rng.standard_normal((size, size)), -1)
        np.fill_diagonal(factor, np.sqrt(rng.chisquare(dof - np.arange(size))))
    draw = root @ factor
    return np.asarray(draw @ draw.T / dof)

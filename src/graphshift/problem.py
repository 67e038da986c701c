"""A checked problem: what the readers give, the stores keep and the estimators take."""

from dataclasses import dataclass

from graphshift.aliases import Array
from graphshift.moments import Moments


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurement:
    """One process reduced to moments: finite, symmetric, and in the problem's node order."""

    output_covariance: Array
    samples: int | None = None
    input_covariance: Array | None = None
    """N x N. For paired inputs, their sample covariance."""
    input_samples: int | None = None
    input_mean: Array | None = None
    output_mean: Array | None = None
    cross_covariance: Array | None = None
    """cov(y, x), when the inputs are paired with the outputs."""
    memory: Array | None = None
    """Of a series: the correlations of y_t+1 with y_t-1 that are left, given y_t."""
    blocks: Moments | None = None
    """Of the rows y, or [y, x] when paired; None when only a covariance was given."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """The nodes, and exactly one of `processes`, `filter` and `series`."""

    nodes: tuple[str, ...]
    processes: tuple[Measurement, ...] = ()
    filter: Array | None = None
    """A known H."""
    series: Measurement | None = None
    """Consecutive rows of a time series as pairs: each row is the input of the next."""
    repairs: tuple[str, ...] = ()
    """Every change that was made to the input, in plain words."""

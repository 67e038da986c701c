"""What every estimator returns: arrays in node order, before they get their labels."""

from dataclasses import dataclass
from typing import Literal

from graphshift.aliases import Array, Mask


@dataclass(frozen=True)
class Reason:
    """What is in doubt, and what would help."""

    code: str
    message: str


@dataclass(frozen=True)
class FilterModel:
    """How H depends on the reported S.

    polynomial: H = sum_l c[l] S^l.  iir: H = (c[0] I + c[1] S)^-1.  heat: H = c[0] exp(c[1] S).
    The family is None when no model was fitted.
    """

    family: Literal["polynomial", "iir", "heat"] | None = None
    coefficients: tuple[float, ...] = ()
    noise_variance: float = 0.0


@dataclass(frozen=True)
class FitTest:
    """The goodness-of-fit test: is the misfit of the model within chance?"""

    misfit: float
    """The misfit as a multiple of what sampling alone would leave; near 1 is good."""
    p_value: float
    passed: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimate:
    """A filter and a shift, whose non-zero entries off the diagonal are the edges.

    It is reliable exactly when it has no `reasons`.
    """

    filter: Array
    shift: Array
    filter_model: FilterModel = FilterModel()
    std_error: Array | None = None
    """N x N, read at the edges."""
    q_value: Array | None = None
    """N x N, read at the edges."""
    direction_open: Mask | None = None
    """N x N: the link is there, but the data do not say which way it points."""
    fit_test: FitTest | None = None
    stiefel_residual: float | None = None
    reasons: tuple[Reason, ...] = ()
    resolved: tuple[tuple[str, object], ...] = ()
    """The options that were chosen from the data, with their values."""
    repairs: tuple[str, ...] = ()

"""What every estimator returns: arrays in node order, before they get their labels."""

from dataclasses import dataclass
from typing import Literal

from graphshift.aliases import Array, Indices, Mask


@dataclass(frozen=True)
class Reason:
    """What is in doubt and what would help; or, among the notes, what was found and modelled."""

    code: str
    message: str
    nodes: tuple[str, ...] = ()
    """The labels of the nodes that it concerns."""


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


@dataclass(frozen=True)
class HeldOut:
    """How well the network predicts data that it was not fitted to."""

    explained: float
    """The share of the held-out variation that the network predicts: 1 is all of it."""
    baseline: float
    """The same share for a model without edges."""
    of: str
    """What was held out, such as "conditions" or "stretches of time"."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimate:
    """A filter and a shift, whose non-zero entries off the diagonal are the edges.

    It is reliable exactly when it has no `reasons`.
    """

    filter: Array
    shift: Array
    filter_model: FilterModel = FilterModel()
    score: Array | None = None
    """N x N: the log-odds that each edge exists. An open link shares its chance."""
    weight: Array | None = None
    """N x N: the weight that each pair has if it is an edge, listed or not."""
    std_error: Array | None = None
    """N x N: of `weight`. NaN where it is unknown."""
    lag: Indices | None = None
    """N x N, in a series: the strongest delay of each pair."""
    steady_shift: Array | None = None
    """N x N, in a series: S summed over all delays, so that lasting effects are (I - S)^-1."""
    q_value: Array | None = None
    """N x N, read at the edges."""
    direction_open: Mask | None = None
    """N x N: the link is there, but the data do not say which way it points."""
    fit_test: FitTest | None = None
    stiefel_residual: float | None = None
    reasons: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()
    """What was modelled beside the network, such as hidden causes. They raise no doubt."""
    held_out: HeldOut | None = None
    experiments: tuple[str, ...] = ()
    """The kinds that the data were taken as."""
    resolved: tuple[tuple[str, object], ...] = ()
    """The options that were chosen from the data, with their values."""
    repairs: tuple[str, ...] = ()

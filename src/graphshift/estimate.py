"""What every estimator returns: arrays in node order, before they get their labels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from graphshift.aliases import Array, Indices, Mask

NAMED = 3  # A message names this many nodes or conditions, and counts the rest.
_WEIGHTS = ("shift", "weight", "std_error", "steady_shift")


def some(labels: Iterable[str]) -> str:
    """A few of the labels, quoted, and the count of the others."""
    every = sorted(labels)
    rest = f" and {len(every) - NAMED:,} more" if len(every) > NAMED else ""
    return ", ".join(f"'{label}'" for label in every[:NAMED]) + rest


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

    @property
    def edges(self) -> Mask:
        """N x N: the listed pairs."""
        return np.asarray((self.shift != 0) & ~np.eye(len(self.shift), dtype=bool))

    @property
    def arrows(self) -> Mask:
        """Those whose direction is known."""
        return self.edges if self.direction_open is None else self.edges & ~self.direction_open

    @property
    def is_natural(self) -> bool:
        """Whether a weight is the change in its target for each unit of its source."""
        model = self.filter_model
        solves = model.family == "iir" and bool(
            np.isclose(model.coefficients[0], -model.coefficients[1])
        )
        return solves or self.lag is not None

    def scaled(self, factor: float) -> "Estimate":
        """The same H, with every weight times a positive factor."""
        if factor == 1:
            return self
        model = self.filter_model
        coefficients = tuple(c / factor**power for power, c in enumerate(model.coefficients))
        model = replace(model, coefficients=coefficients)
        return replace(self._times(factor, _WEIGHTS[:-1]), filter_model=model)

    def in_units(self, unit: Array) -> "Estimate":
        """For nodes whose values are `unit` times those that were fitted."""
        return self._times(unit[:, None] / unit, ("filter", *_WEIGHTS))

    def _times(self, factor: Array | float, names: tuple[str, ...]) -> "Estimate":
        changed: dict[str, Any] = {
            name: matrix * factor for name in names if (matrix := getattr(self, name)) is not None
        }
        return replace(self, **changed)

"""The answer to a job."""

from dataclasses import dataclass
from typing import Any, Literal

from graphshift.aliases import Array
from graphshift.estimate import FilterModel, FitTest, Reason


@dataclass(frozen=True)
class Edge:
    """The influence of `source` on `target`; its weight is `shift[target][source]`."""

    source: str
    target: str
    weight: float
    std_error: float | None = None
    q_value: float | None = None
    direction_open: bool = False
    """The two nodes are linked, but the data do not say which drives the other."""


@dataclass(frozen=True)
class Residuals:
    """Relative misfits, in the Frobenius norm."""

    covariance: tuple[float, ...]
    """Of each process's output covariance."""
    commutator: float
    """|HS - SH| / (|H| |S|)."""
    stiefel: float | None
    """The disagreement between the processes about H, where H came from covariances."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """The filter H, the network S, and how far to trust them."""

    nodes: tuple[str, ...]
    filter: Array
    shift: Array
    edges: tuple[Edge, ...]
    filter_model: FilterModel
    residuals: Residuals
    fit_test: FitTest | None
    verdict: Literal["reliable", "doubtful"]
    reasons: tuple[Reason, ...]
    provenance: dict[str, Any]

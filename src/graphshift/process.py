"""One experiment as a user holds it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True, eq=False)
class Process:
    """What was measured in one experiment. A table is an array, a pandas frame or a path."""

    observations: Any = None
    """P x N outputs: rows are samples, columns are nodes."""
    output_covariance: Any = None
    """The covariance of the outputs, in place of `observations`."""
    samples: int | None = None
    """The number of samples behind `output_covariance`, if known."""
    input_covariance: Any = None
    """N x N, or N variances."""
    input_samples: int | None = None
    """The number of samples behind `input_covariance`, if it was estimated."""
    input_mean: Any = None
    """The known mean of the inputs."""
    output_mean: Any = None
    """The known mean of the outputs; with `observations`, their mean unless given."""
    inputs: Any = None
    """P x N inputs, paired row by row with `observations`; or labelled inputs of some nodes."""
    targets: Any = None
    """The labels of the nodes that were perturbed. An empty list marks a control."""
    label: Any = None
    """Its name in messages, residuals and the page."""

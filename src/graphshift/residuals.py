"""How far an estimate is from the data, as relative misfits."""

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition, Dataset
from graphshift.estimate import Estimate
from graphshift.record import Residuals


def residuals(data: Dataset, estimate: Estimate, input_model: str) -> Residuals:
    """Of each condition that has a covariance."""
    h, s = estimate.filter, estimate.shift
    size = np.linalg.norm(h) * np.linalg.norm(s)
    measured = [c for c in data.conditions if c.covariance is not None]
    blind = input_model == "independent" or all(c.input_covariance is None for c in measured)
    inverse = np.linalg.pinv(h) if measured and blind and input_model != "white" else None
    return Residuals(
        covariance=tuple(_misfit(c, estimate, inverse, input_model) for c in measured),
        commutator=float(np.linalg.norm(h @ s - s @ h) / size) if size else 0.0,
        stiefel=estimate.stiefel_residual,
        labels=tuple(c.label for c in measured),
    )


def _misfit(own: Condition, estimate: Estimate, inverse: Array | None, input_model: str) -> float:
    """Of Cy against H Cx H' plus sensor noise. What is unknown of Cx is fitted to Cy."""
    h, outputs, inputs = estimate.filter, np.nan_to_num(own.output_covariance), own.input_covariance
    noise = estimate.filter_model.noise_variance * np.eye(len(h))
    if own.is_series and own.cross_covariance is not None and inputs is not None:
        return _relative(own.cross_covariance, h @ inputs)
    if own.input_mean is not None and own.output_mean is not None and inputs is None:
        return _relative(own.output_mean, h @ own.input_mean)
    if inverse is not None:
        inputs = np.diag(np.einsum("ij,ij->i", inverse @ outputs, inverse))
    elif input_model == "white" or inputs is None:
        inputs = np.trace(outputs - noise) / (np.vdot(h, h) or 1.0) * np.eye(len(h))
    return _relative(outputs, h @ inputs @ h.T + noise)


def _relative(measured: Array, modelled: Array) -> float:
    return float(np.linalg.norm(measured - modelled) / (np.linalg.norm(measured) or 1.0))

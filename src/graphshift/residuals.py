"""How far an estimate is from the data, as relative misfits."""

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition, Dataset
from graphshift.estimate import Estimate
from graphshift.options import Options
from graphshift.record import Residuals


def residuals(problem: Dataset, estimate: Estimate, options: Options) -> Residuals:
    h, s = estimate.filter, estimate.shift
    size = np.linalg.norm(h) * np.linalg.norm(s)
    if problem.series is None:
        misfits = [_covariance_misfit(p, estimate, options) for p in problem.processes]
    else:
        misfits = [_paired_misfit(problem.series, h)]
    return Residuals(
        covariance=tuple(misfits),
        commutator=float(np.linalg.norm(h @ s - s @ h) / size) if size else 0.0,
        stiefel=estimate.stiefel_residual,
    )


def _relative(measured: Array, modelled: Array) -> float:
    return float(np.linalg.norm(measured - modelled) / (np.linalg.norm(measured) or 1.0))


def _paired_misfit(process: Condition, filter: Array) -> float:
    assert process.cross_covariance is not None and process.input_covariance is not None
    return _relative(process.cross_covariance, filter @ process.input_covariance)


def _covariance_misfit(process: Condition, estimate: Estimate, options: Options) -> float:
    """Of Cy against H Cx H' plus sensor noise. What is unknown of Cx is fitted to Cy."""
    h, outputs, inputs = estimate.filter, process.output_covariance, process.input_covariance
    noise = estimate.filter_model.noise_variance * np.eye(len(h))
    if options.input_model == "independent":
        w = np.linalg.pinv(h)
        inputs = np.diag(np.einsum("ij,ij->i", w @ outputs, w))
    elif options.input_model == "white":
        inputs = np.trace(outputs - noise) / (np.vdot(h, h) or 1.0) * np.eye(len(h))
    elif inputs is None:
        assert process.input_mean is not None and process.output_mean is not None
        return _relative(process.output_mean, h @ process.input_mean)
    return _relative(outputs, h @ inputs @ h.T + noise)

"""Other methods, with their answers laid out like a shift: [target, source]."""

import contextlib
import io
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from graphshift.aliases import Array
from graphshift.simulate.trials import Trial

THRESHOLDS = (0, 0.02, 0.05, 0.1, 0.2, 0.3)
PENALTIES = np.geomspace(0.002, 0.9, 20)
DAGMA_PENALTY, DAGMA_THRESHOLD = 0.02, 0.3  # Those of its README, and its default.


def pooled(tables: Sequence[Array]) -> Array:
    """These methods take one table, so each condition is centred and all are stacked."""
    return np.vstack([table - table.mean(axis=0) for table in tables])


def direct_lingam(rows: Array) -> Array:
    from lingam import DirectLiNGAM

    return DirectLiNGAM().fit(rows).adjacency_matrix_


def dagma(rows: Array, threshold: float = DAGMA_THRESHOLD) -> Array:
    from dagma.linear import DagmaLinear

    with contextlib.redirect_stderr(io.StringIO()):  # Its progress bar has no switch.
        return DagmaLinear("l2").fit(rows.copy(), lambda1=DAGMA_PENALTY, w_threshold=threshold).T


def pcmci(series: Array, lowest_lag: int = 1) -> Array:
    """The p-values of the links at a lag of one row; from lag 0, the least of either lag."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    found = PCMCI(DataFrame(series), ParCorr()).run_pcmci(tau_min=lowest_lag, tau_max=1)
    return found["p_matrix"][:, :, lowest_lag:].min(axis=2).T


def _thresholded(weights: Array) -> Iterator[Array]:
    return (np.abs(weights) > threshold for threshold in THRESHOLDS)


def _rows(experiment: Trial) -> Array:
    return pooled([process.observations for process in experiment.processes])


def lingam_answers(experiment: Trial) -> Iterator[Array]:
    return _thresholded(direct_lingam(_rows(experiment)))


def dagma_answers(experiment: Trial) -> Iterator[Array]:
    return _thresholded(dagma(_rows(experiment), threshold=0))


def lasso_answers(experiment: Trial) -> Iterator[Array]:
    from sklearn.covariance import graphical_lasso

    covariance = experiment.processes[0].output_covariance
    correlation = covariance / np.sqrt(np.outer(*[covariance.diagonal()] * 2))
    for penalty in PENALTIES:
        # It gives up on a nearly singular matrix at small penalties.
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(FloatingPointError):
            yield graphical_lasso(correlation, penalty)[1]

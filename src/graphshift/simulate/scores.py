"""How close an answer is to the truth."""

import numpy as np

from graphshift.aliases import Array


def filter_error(estimate: Array, truth: Array) -> float:
    """|H' - H| / |H|, with the better sign: covariances leave the sign of H open."""
    gap = min(np.linalg.norm(estimate - truth), np.linalg.norm(estimate + truth))
    return float(gap / np.linalg.norm(truth))


def shift_error(estimate: Array, truth: Array) -> float:
    """|c S' - S| / |S|, with the best scalar c: the data fix S only up to scale."""
    size = np.vdot(estimate, estimate)
    scale = np.vdot(estimate, truth) / size if size else 0.0
    return float(np.linalg.norm(scale * estimate - truth) / np.linalg.norm(truth))


def edge_f1(estimate: Array, truth: Array) -> float:
    """The F1 score of the set of edges, the diagonal aside."""
    off_diagonal = ~np.eye(len(truth), dtype=bool)
    found, real = estimate[off_diagonal] != 0, truth[off_diagonal] != 0
    total = found.sum() + real.sum()
    return float(2 * (found & real).sum() / total) if total else 1.0

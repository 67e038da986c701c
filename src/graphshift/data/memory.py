"""What a series remembers of the row before last, which a first-order process does not."""

import numpy as np

from graphshift.aliases import Array

RIDGE = 1e-12  # On a correlation matrix: lets a constant or noise-free node be regressed on.
MAX_NODES = 500  # The sums take nine N x N matrices: past this, too much for an upload.


class Memory:
    """Sums over the runs [1, y_t, y_t+1, y_t-1] of three complete rows, as the rows stream by."""

    def __init__(self, nodes: int) -> None:
        self.last: Array = np.empty((0, nodes))
        self.origin: Array | None = None
        self.kept = nodes <= MAX_NODES
        self.sums = np.zeros((1 + 3 * nodes * self.kept,) * 2)

    def add(self, chunk: Array) -> None:
        if not self.kept:
            return
        rows = np.concatenate([self.last, chunk])
        self.last = rows[-2:]
        runs = np.hstack([np.ones((len(rows[2:]), 1)), rows[1:-1], rows[2:], rows[:-2]])
        runs = runs[~np.isnan(runs).any(axis=1)]
        if len(runs):
            if self.origin is None:  # Measured from there, an offset costs no digits.
                self.origin = np.r_[0, runs[0, 1:]]
            with np.errstate(over="ignore", invalid="ignore"):
                runs -= self.origin
                self.sums += runs.T @ runs

    def correlations(self) -> Array | None:
        """Of y_t+1 (rows) with y_t-1 (columns), given y_t. None if too few runs were kept."""
        n = self.last.shape[1]
        if self.sums[0, 0] <= 4 * n or not np.isfinite(self.sums).all():
            return None
        scale = np.sqrt(np.where(self.sums.diagonal() > 0, self.sums.diagonal(), 1))
        sums = self.sums / scale / scale[:, None] + RIDGE * np.eye(len(scale))
        given, rest = slice(n + 1), slice(n + 1, None)
        explained = sums[rest, given] @ np.linalg.solve(sums[given, given], sums[given, rest])
        left = sums[rest, rest] - explained
        spread = np.sqrt(left.diagonal().clip(min=RIDGE))
        return np.asarray(left[:n, n:] / np.outer(spread[:n], spread[n:]))

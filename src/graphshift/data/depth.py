"""Counts whose rows were sampled to different depths, as in sequencing."""

from typing import NamedTuple

import numpy as np

from graphshift.aliases import Array

MIN_NODES = 10  # The total of fewer is the nodes' own signal, and no measure of depth.
JUDGED_ROWS, JUDGED_NODES = 2_000, 100  # The largest counts of so many rows show the depth.
LOW_PAIRS = 0.1  # Depth raises the correlation of every pair, and a network that of some.


class Depth(NamedTuple):
    total: float
    """That of the median row."""
    share: float
    """Of the log of a row's total: the part that is depth. The rest is the nodes' own spread."""


def usual_depth(values: Array) -> Depth | None:
    """Of P x N counts whose depth differs; None for any other data.

    Dividing by the totals leaves correlations of about -1 / N, so it pays only where depth gives
    even the least related pairs more than 1 / N.
    """
    rows = values[:: -(-len(values) // JUDGED_ROWS)]
    rows = rows[~np.isnan(rows).any(axis=1)]
    if min(rows.shape) < MIN_NODES or rows.min() < 0 or (rows != np.rint(rows)).any():
        return None
    logs = np.log1p(rows[:, np.argsort(-rows.mean(axis=0), kind="stable")[:JUDGED_NODES]])
    logs = logs[:, np.ptp(logs, axis=0) > 0]
    if logs.shape[1] < MIN_NODES:
        return None
    pairs = np.corrcoef(logs.T)[np.triu_indices(logs.shape[1], 1)]
    if np.quantile(pairs, LOW_PAIRS) < 1 / rows.shape[1]:
        return None
    rows = rows[rows.any(axis=1)]
    totals = rows.sum(axis=1)
    # Equal totals would make each node the exact complement of the others.
    own = np.sqrt(np.var(rows / totals[:, None], axis=0).sum())
    return Depth(float(np.median(totals)), float(max(1 - own / np.std(np.log(totals)), 0)))


def at_depth(counts: Array, depth: Depth) -> Array:
    """Each row scaled to the usual depth. A row without counts becomes gaps."""
    if np.isnan(totals := counts.sum(axis=1)).any():  # A gap counts as its column's usual share.
        present = ~np.isnan(counts)
        usual = counts.sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
        shares = np.maximum(present @ usual, np.finfo(float).tiny) / usual.sum()
        totals = counts.sum(axis=1, where=present) / shares
    factors = (depth.total / np.where(totals > 0, totals, np.nan)) ** depth.share
    return np.asarray(counts * factors[:, None])

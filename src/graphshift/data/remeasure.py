"""A dataset with other values in its rows, and every statistic taken from them anew."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.grouping import Pool
from graphshift.data.recording import Recording
from graphshift.data.runs import Timeline
from graphshift.data.tally import Tally

_STATISTICS = ("samples", "mean", "variance", "counts", "covariance", "blocks", "memory")
_OF_PAIRS = ("input_covariance", "cross_covariance", "input_samples")


def remeasured(data: Dataset, values: Sequence[Array]) -> Dataset:
    """`values` holds P x N outputs for each condition that has rows."""
    new = iter(values)
    conditions = tuple(_measured(own, next(new)) if own.rows else own for own in data.conditions)
    if data.within is None:
        return replace(data, conditions=conditions)
    tables = [own.rows.values for own in conditions if own.rows and not own.is_series]
    nodes, total = len(data.nodes), sum(map(len, tables))
    pool, nothing = Pool(nodes, total, total), Tally(nodes, 0, 0, 0)
    for table in tables:
        pool.add(table, nothing)
    pool.freedom = total - len(tables)
    return replace(data, conditions=conditions, within=pool.moments())


def _measured(old: Condition, values: Array) -> Condition:
    assert old.rows is not None
    rows, (count, nodes) = replace(old.rows, values=values), values.shape
    is_paired = old.cross_covariance is not None
    if old.is_series:
        recording = Recording(nodes, count, count)
        steps = 0 * rows.starts if rows.steps is None else rows.steps
        times = Timeline(order=np.arange(count), starts=rows.starts, runs=rows.runs, steps=steps)
        recording.add(values, times, count)
        new = recording.condition()
    else:
        table = (
            np.hstack([values, rows.inputs]) if is_paired and rows.inputs is not None else values
        )
        tally = Tally(table.shape[1], count, count, table.shape[1] * (old.blocks is not None))
        tally.add(table)
        new = tally.condition(nodes, spent=int(rows.runs.max()) / max(count, 2))
    names = _STATISTICS + _OF_PAIRS * is_paired
    mean = None if old.output_mean is None else new.mean
    return replace(old, rows=rows, output_mean=mean, **{name: getattr(new, name) for name in names})

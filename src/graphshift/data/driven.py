"""Recorded inputs at only some nodes, as pushes on those nodes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import NotIdentifiableError


def is_driven(condition: Condition) -> bool:
    """Whether it has paired inputs, but not at every node."""
    return bool(condition.input_labels) and condition.cross_covariance is None


def as_pushes(data: Dataset) -> Dataset:
    """A driven process becomes a control, of what its inputs leave, and a push for each input."""
    parts = (_split(c, data.nodes) if is_driven(c) else [c] for c in data.conditions)
    return replace(data, conditions=tuple(c for part in parts for c in part))


def _split(condition: Condition, nodes: tuple[str, ...]) -> Iterator[Condition]:
    """A regression slope is as precise as the mean of P rows that are pushed by the part of its
    input's standard deviation that the other inputs leave."""
    rows = condition.rows
    if rows is None or rows.inputs is None:
        raise NotIdentifiableError(f"{condition.label}: inputs at some nodes need send_rows.")
    whole = np.isfinite(np.hstack([rows.values, rows.inputs])).all(axis=1)
    y, x = (own[whole] - own[whole].mean(axis=0) for own in (rows.values, rows.inputs))
    if np.linalg.matrix_rank(x) < x.shape[1] or len(x) < x.shape[1] + 3:
        raise NotIdentifiableError(
            f"{condition.label}: its inputs do not vary independently of one another. Take more "
            "samples, or remove the inputs that are constant or repeated."
        )
    inverse = np.linalg.inv(x.T @ x)
    slopes, count = inverse @ x.T @ y, len(x) - x.shape[1]
    left = y - x @ slopes
    covariance = left.T @ left / (count - 1)
    control = Condition(
        label=condition.label,
        targets=(),
        samples=count,
        mean=np.zeros(len(nodes)),
        variance=covariance.diagonal().copy(),
    )
    kept = replace(rows, values=left, starts=rows.starts[:1], runs=rows.runs[:1], inputs=None)
    yield replace(control, covariance=covariance, rows=kept)
    for label, slope, spread in zip(
        condition.input_labels, slopes, inverse.diagonal(), strict=True
    ):
        if label in nodes:
            mean, name = slope / np.sqrt(spread * count), f"the input at {label}"
            yield replace(control, label=name, targets=(nodes.index(label),), mean=mean)

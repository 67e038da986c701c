"""Leave out the pairs of rows that hold artefacts, which a regression would take for noise."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from graphshift.aliases import Array, Mask
from graphshift.data.dataset import Condition
from graphshift.data.tally import Tally

FAR = 8.0  # Robust standard deviations from the fit: even heavy tails seldom reach it.
SPIKY = 6.0  # A kurtosis of twice the Gaussian one. Below it nothing is looked for.
ROUNDS = 3  # Of fitting and trimming: each takes most of the artefacts' pull off the fit.
FINEST = 1e-6  # Of an output's spread: smaller residuals are round-off.


def without_artefacts(condition: Condition, nodes: tuple[str, ...]) -> tuple[Condition, Mask]:
    """The paired condition without its artefacts, and the outputs whose noise that halves.

    An artefact is a row that lies far from the regression of the other rows. The condition stays
    as it is unless most rows, and most events of an input that is usually at rest, are left.
    """
    rows, count = condition.rows, len(nodes)
    untouched = condition, np.zeros(count, dtype=bool)
    if condition.cross_covariance is None or rows is None or rows.inputs is None:
        return untouched
    place = {label: column for column, label in enumerate(condition.input_labels)}
    table = np.hstack([rows.values, rows.inputs[:, [place[label] for label in nodes]]])
    table = table[np.isfinite(table).all(axis=1)]
    if len(table) < FAR * count:
        return untouched
    outputs, inputs = np.hsplit((table - table.mean(axis=0)) / _positive(table.std(axis=0)), 2)
    first = _residuals(outputs, inputs, np.ones(len(table), dtype=bool))
    if not any((_kurtosis(own) > SPIKY).any() for own in (first, inputs)):
        return untouched
    away, usual = _deviations(inputs)
    kept = ~((away > FAR * usual) & (usual > 0)).any(axis=1)
    kept |= kept.mean() < 0.5  # Then loud inputs are the design, and no artefact.
    for _ in range(ROUNDS):
        left = _residuals(outputs, inputs, kept)
        off, spread = _deviations(left)
        kept = (off <= FAR * spread.clip(min=FINEST)).all(axis=1)
        events = away[kept].sum(axis=0) >= away.sum(axis=0) / 2
        if (
            kept.mean() < 0.5
            or not (events | (usual > 0)).all()
            or not np.ptp(outputs[kept], axis=0).all()
        ):
            return untouched
    calmed = 2 * left[kept].var(axis=0) + FINEST**2 < first.var(axis=0)
    if not calmed.any():
        return untouched
    tally = Tally(2 * count, int(kept.sum()), 0, 2 * count)
    tally.add(table[kept])
    known = {name: getattr(condition, name) for name in ("label", "input_mean", "output_mean")}
    return replace(tally.condition(count), **known), calmed


def _residuals(outputs: Array, inputs: Array, kept: Mask) -> Array:
    """Of every row from the fit to the `kept` ones, over the spread that its leverage gives it."""
    inputs, outputs = inputs - inputs[kept].mean(axis=0), outputs - outputs[kept].mean(axis=0)
    dual = inputs @ np.linalg.pinv(inputs[kept].T @ inputs[kept], hermitian=True)
    leverage = np.einsum("pi,pi->p", dual, inputs) * ~kept
    left = outputs - dual @ (inputs[kept].T @ outputs[kept])
    return np.asarray(left / np.sqrt(1 + leverage)[:, None])


def _deviations(values: Array) -> tuple[Array, Array]:
    """The distances from each column's median, and its robust standard deviation."""
    away = np.abs(values - np.median(values, axis=0))
    return away, np.median(away, axis=0) / ndtri(0.75)


def _kurtosis(centred: Array) -> Array:
    squares = centred**2
    return np.asarray(np.mean(squares**2, axis=0) / _positive(np.mean(squares, axis=0) ** 2))


def _positive(values: Array) -> Array:
    return np.where(values > 0, values, 1.0)

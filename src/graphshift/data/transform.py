"""Put the readings on the scale on which effects add: as given, in logarithms, or unsaturated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.data.curves import straightened
from graphshift.data.dataset import Condition, Dataset, Rows
from graphshift.data.remeasure import remeasured
from graphshift.data.scale_trial import CURVE_ROWS, Scale, ScaleTrial, rescaled
from graphshift.errors import InvalidInputError
from graphshift.estimate import Reason

CLEAR = 4.0  # Standard errors: by which a tail must be short, and another scale must add better.
ZEROS = 0.1  # A count is low if this share of its readings are zero.

NOTES = {
    "log_scale": "Effects multiply rather than add, so logarithms were taken at {}.",
    "saturation": "The readings of {} saturate, and were straightened. Their unit is that of the "
    "middle of their range.",
}
WITHHELD = Reason(
    "rows_withheld",
    "The spread of the readings grows with their level, so logarithms may fit better. That takes "
    "the rows themselves: pass send_rows, or take logarithms first.",
)


def transformed(
    data: Dataset, transform: Literal["auto", "none", "log"]
) -> tuple[Dataset, tuple[Reason, ...]]:
    """The dataset on the scale that `transform` names or chooses, and notes on what was done."""
    if data.logged:
        return data, (_note("log_scale", data.logged, len(data.nodes)),)
    if transform == "none":
        return data, ()
    measured = [own for own in data.conditions if own.filter is None]
    rows = [own.rows for own in measured if own.rows]
    if not 0 < len(rows) == len(measured):
        if transform == "log":
            raise InvalidInputError(
                "options: transform log needs the samples themselves, and not their moments. Give "
                "observations, with send_rows if they go to a server; or take logarithms first."
            )
        return data, (WITHHELD,) * _spread_grows(measured)
    tables = [own.rows.values for own in data.conditions if own.rows]
    if transform == "log":
        if not (amounts := _amounts(tables)).all():
            raise InvalidInputError(
                "options: transform log needs readings that are not negative, and "
                f"'{data.nodes[amounts.argmin()]}' has some that are. Use auto or none."
            )
        return _on_scale(data, _logarithm, amounts, "log_scale")
    # Where a series comes with other conditions, they all take the scale that it shows.
    series = [own.rows for own in measured if own.rows and own.is_series]
    # A push bends its target's readings, as a clamp does most of all, whatever the sensor is like.
    controls = [own.rows for own in measured if own.rows and not own.targets]
    is_pushed = len(controls) < len(rows)
    if sum(len(own.values) for own in controls) >= CURVE_ROWS:
        rows = controls
    trial = ScaleTrial(series or rows, bool(series))
    if not trial.rows or not trial.tails.max() > CLEAR:
        return data, ()
    amounts, bent = _amounts(tables), trial.tails.max(axis=0) > CLEAR / 2
    counts = amounts & _whole(tables)
    rooted = _rooted(trial, amounts, counts)
    if _multiplies(trial, amounts, rooted):
        logged, notes = _on_scale(data, _logarithm, amounts, "log_scale")
        return _with_even_noise(logged, data, counts), notes
    if is_pushed or trial.rows < CURVE_ROWS:
        return data, ()
    if (shared := trial.gain(straightened, bent, is_free=True)) < CLEAR + rooted:
        return data, ()
    differs = len(trial.tables) > 1 and trial.gain(_one_by_one, bent, is_free=True) > shared + CLEAR
    return _on_scale(data, _one_by_one if differs else straightened, bent, "saturation")


def log_offsets(starts: Sequence[Array], transform: Literal["auto", "log"]) -> Array | None:
    """For tables that are too long to keep, from their first P x N rows: whether to read them in
    logarithms. Each node then has what is added to it first, or NaN if it stays as it is."""
    amounts = _amounts(starts)
    if transform == "auto":
        first = np.zeros(1, dtype=np.intp)
        trial = ScaleTrial([Rows(values=own, starts=first, runs=first) for own in starts], False)
        counts = amounts & _whole(trial.tables[:1])
        if not _multiplies(trial, amounts, _rooted(trial, amounts, counts)):
            return None
    elif not amounts.all():
        return None
    return np.where(amounts, _offsets(starts), np.nan)


def _rooted(trial: ScaleTrial, amounts: Mask, counts: Mask) -> float:
    """The gain of square roots, where most counts are low. The noise of a low count grows with its
    level, and roots even that out though its effects add. Depth may have scaled it."""
    low = amounts & (np.mean(trial.tables[0][:, : trial.nodes] == 0, axis=0) > ZEROS)
    counts = counts | low
    return max(trial.gain(_root, counts, is_free=False), 0) if 2 * low.sum() > counts.sum() else 0


def _multiplies(trial: ScaleTrial, amounts: Mask, rooted: float) -> bool:
    is_skewed = trial.tails[0, amounts].max(initial=0) > CLEAR
    return bool(is_skewed and trial.gain(_logarithm, amounts, is_free=False) > max(CLEAR, rooted))


def _note(code: str, named: tuple[str, ...], nodes: int, more: str = "") -> Reason:
    which = "every node" if len(named) == nodes else f"{len(named)} of the nodes"
    return Reason(code, NOTES[code].format(which) + more, named)


def _on_scale(
    data: Dataset, scale: Scale, nodes: Mask, code: str
) -> tuple[Dataset, tuple[Reason, ...]]:
    measured = [(own.rows.values, own.samples or 0) for own in data.conditions if own.rows]
    kept, total = sum(len(values) for values, _ in measured), sum(count for _, count in measured)
    lost = f" That takes the rows themselves, so only {kept:,} of {total:,} were used."
    changed = remeasured(data, rescaled(scale, [values for values, _ in measured], nodes))
    named = tuple(data.nodes[k] for k in np.flatnonzero(nodes))
    return changed, (_note(code, named, len(nodes), lost * (kept < total)),)


def _amounts(tables: Sequence[Array]) -> Mask:
    """The nodes that are never negative."""
    return np.asarray(~np.any([(own < 0).any(axis=0) for own in tables], axis=0))


def _whole(tables: Sequence[Array]) -> Mask:
    """The nodes that read only whole numbers."""
    return np.asarray(~np.any([(own > np.floor(own)).any(axis=0) for own in tables], axis=0))


def _with_even_noise(logged: Dataset, raw: Dataset, counts: Mask) -> Dataset:
    """Known inputs take a sensor's noise to be the same in every process: remove the excess.

    Counting adds about E[1 / (y + 1)] to the variance of log y.
    """
    if not all(
        own.rows and own.input_covariance is not None and own.cross_covariance is None
        for own in raw.conditions
    ):
        return logged
    readings = (own.rows.values * counts for own in raw.conditions if own.rows)
    noise = np.array([np.nanmean(1 / (own + 1), axis=0) for own in readings])
    even = tuple(
        replace(own, covariance=own.output_covariance - np.diag(excess))
        for own, excess in zip(logged.conditions, noise - noise.min(axis=0), strict=True)
    )
    is_valid = all(np.linalg.eigvalsh(own.output_covariance)[0] > 0 for own in even)
    return replace(logged, conditions=even) if is_valid else logged


def _spread_grows(conditions: Sequence[Condition]) -> bool:
    """Whether the nodes are positive on average, and their louder blocks are the higher ones."""
    products = []
    for blocks in (own.blocks for own in conditions if own.blocks and len(own.blocks.counts) > 2):
        variances = np.diagonal(blocks.scatters, axis1=1, axis2=2) / blocks.counts[:, None]
        level, spread = (own > np.median(own, axis=0) for own in (blocks.means, variances))
        products.append(np.where(level == spread, 1, -1)[:, blocks.mean() > 0].ravel())
    signs = np.concatenate([*products, []])
    return bool(signs.sum() > max(CLEAR * np.sqrt(len(signs)), len(signs) / 4))


def _offsets(tables: Sequence[Array]) -> Array:
    """For each column with zeros, half of its least other reading: 1/2 for counts."""
    least = np.min([own.min(axis=0, where=own > 0, initial=np.inf) for own in tables], axis=0)
    has_zeros = np.any([(own == 0).any(axis=0) for own in tables], axis=0)
    return np.asarray(has_zeros * np.where(least < np.inf, least / 2, 1))


def _logarithm(readings: Sequence[Array]) -> list[Array]:
    offset = _offsets([np.concatenate(readings)])
    return [np.log(own + offset) for own in readings]


def _root(readings: Sequence[Array]) -> list[Array]:
    return [np.sqrt(own) for own in readings]


def _one_by_one(readings: Sequence[Array]) -> list[Array]:
    """For sensors whose range was set anew for each condition."""
    return [straightened([own])[0] if len(own) >= CURVE_ROWS else own for own in readings]

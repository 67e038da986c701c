"""How far every node moved under each push, and how well that was measured."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import NotIdentifiableError

MEDIAN_TO_SD = 1.4826  # For the absolute deviations of a normal law.
POOLED = 40  # A node's noise is drawn towards the typical one, as if by this many samples.
FEWEST_FOR_BASELINE = 8  # With fewer conditions and no control, signed values are changes.
COUNT_LIKE = 0.25  # A root evens out noise whose log rises with the log level at 1/2 +- this.
POWER = 0.4  # For amounts: a square root evens their noise, and a cube root makes it symmetric.
FINEST = 1e-3  # Of a node's largest response: the least noise that its scatter may suggest.


@dataclass(frozen=True, eq=False)
class Responses:
    """C conditions of N nodes."""

    values: Array
    """C x N: changes from the baseline; 0 at a gap."""
    variance: Array
    """C x N: of their noise; infinite at a gap."""
    pushed: Mask
    """C x N."""
    labels: tuple[str, ...]
    baseline_variance: Array
    """N: 0 where the values came as changes, so that the baseline is known."""
    unit: Array
    """N: what one unit of `values` is in each node's own units, over the changes that were seen."""
    known_noise: bool
    """Whether replicates or given errors tell the noise, and not only the scatter of `values`."""
    least: Array
    """N: the variance below which the noise is never taken to be."""

    @property
    def usable(self) -> Mask:
        """C x N: where a node was measured and its own equation holds."""
        return ~self.pushed & np.isfinite(self.variance)

    @property
    def gaps(self) -> Mask:
        """C x N: where a node was neither measured nor pushed."""
        return ~self.pushed & ~np.isfinite(self.variance)

    def with_variance(self, variance: Array) -> "Responses":
        return replace(self, variance=np.maximum(variance, self.least))


def responses_of(data: Dataset, may_root: bool = True) -> Responses:
    """Of processes with targets, and of the columns of a measured H.

    With `may_root`, amounts whose noise grows with their level are taken to the `POWER`.
    """
    parts = [_of_filter(c, data.nodes) for c in data.conditions if c.filter is not None]
    if data.processes:
        parts.append(_of_processes(data.processes, may_root and not parts))
    stacked: dict[str, Any] = {
        name: np.vstack([getattr(part, name) for part in parts])
        for name in ("values", "variance", "pushed")
    }
    return replace(parts[-1], **stacked, labels=sum((part.labels for part in parts), ()))


def _of_filter(condition: Condition, nodes: tuple[str, ...]) -> Responses:
    assert condition.filter is not None
    values, pushed, n = condition.filter.T, np.eye(len(nodes), dtype=bool), len(nodes)
    scatter = _scatter(np.where(pushed, np.nan, values)) ** 2
    variance = np.broadcast_to(scatter, values.shape)
    if condition.filter_error is not None:
        variance = condition.filter_error.T**2
        largest = np.nanquantile(variance[np.isfinite(values)], 0.9)
        variance = np.nan_to_num(variance, nan=float(largest))  # As for a single trial.
        # An error from a few trials can be far too small by chance.
        variance = np.maximum(variance, (variance + np.median(variance[np.isfinite(values)])) / 2)
    known = condition.filter_error is not None
    return _finished(values, variance, pushed, nodes, np.zeros(n), np.ones(n), known)


def _of_processes(processes: tuple[Condition, ...], may_root: bool) -> Responses:
    for process in (p for p in processes if p.mean is None and p.output_mean is None):
        raise NotIdentifiableError(
            f"{process.label}: a push shows in the means. Give its observations or output_mean."
        )
    means = np.array([p.output_mean if p.mean is None else p.mean for p in processes])
    pushed, n = np.zeros(means.shape, dtype=bool), means.shape[1]
    for row, process in zip(pushed, processes, strict=True):
        row[list(process.targets or ())] = True
    counts = np.array(
        [np.full(n, p.samples or 1) if p.counts is None else p.counts for p in processes]
    )
    spreads = np.array(
        [np.full(n, np.nan) if p.variance is None else p.variance for p in processes]
    )
    spare = np.where(pushed | np.isnan(spreads), 0, counts - 1)
    is_control = np.asarray(~pushed.any(axis=1))
    are_changes = not is_control.any() and len(means) < FEWEST_FOR_BASELINE and (means < 0).any()
    known = bool(np.median(spare.sum(axis=0)) >= FEWEST_FOR_BASELINE / 2)

    def levels(means: Array) -> tuple[Array, Array]:
        """Each node's baseline, and the standard deviation of one sample."""
        free = np.where(pushed, np.nan, means)
        base = np.nan_to_num(_median(free) * (not are_changes))
        if known:
            within = np.nansum(spreads * spare, axis=0) / spare.sum(axis=0).clip(min=1)
            controls = counts * is_control[:, None] * np.isfinite(means)
            measured = np.nansum(means * controls, axis=0) / controls.sum(axis=0).clip(min=1)
            return np.where(controls.any(axis=0), measured, base), np.sqrt(within)
        return base, _scatter((free - base) * np.sqrt(counts))

    (baseline, noise), unit = levels(means), np.ones(n)
    if may_root and not known and _is_count_like(means, baseline, noise):
        changes, means = means - baseline, means**POWER
        baseline, noise = levels(means)
        squares = np.nansum((means - baseline) ** 2, axis=0)
        np.divide(np.nansum(changes * (means - baseline), 0), squares, out=unit, where=squares > 0)
    variance = noise**2 / counts.clip(min=1)
    behind = (counts * (is_control[:, None] if known and is_control.any() else ~pushed)).sum(axis=0)
    uncertain = noise**2 / behind.clip(min=1) * (not are_changes)
    labels = tuple(p.label for p in processes)
    return _finished(means - baseline, variance, pushed, labels, uncertain, unit, known)


def _finished(
    values: Array,
    variance: Array,
    pushed: Mask,
    labels: tuple[str, ...],
    baseline_variance: Array,
    unit: Array,
    known: bool,
) -> Responses:
    largest = np.abs(np.nan_to_num(values)).max(axis=0)
    least = (np.where(largest > 0, largest, 1) * FINEST ** (3 if known else 1)) ** 2
    variance = np.where(np.isnan(values), np.inf, variance.clip(min=least))
    return Responses(
        np.nan_to_num(values), variance, pushed, labels, baseline_variance, unit, known, least
    )


def _median(values: Array) -> Array:
    """Of each column, over what is not NaN."""
    medians, measured = np.full(values.shape[1], np.nan), ~np.isnan(values).all(axis=0)
    medians[measured] = np.nanmedian(values[:, measured], axis=0)
    return medians


def _scatter(deviations: Array) -> Array:
    """N: the noise of each node, if most pushes do not reach it."""
    noise = MEDIAN_TO_SD * _median(np.abs(deviations))
    return np.asarray(np.nan_to_num(noise, nan=float(np.nanmedian(noise))))


def _is_count_like(means: Array, baseline: Array, noise: Array) -> bool:
    """Whether these are amounts whose variance grows in step with their level."""
    both = (baseline > 0) & (noise > 0)
    if (means < 0).any() or both.sum() < 3 or np.ptp(np.log(baseline[both])) < np.log(2):
        return False
    level, size = np.log(baseline[both]), np.log(noise[both])
    slope, offset = np.polyfit(level, size, 1)
    error = np.std(size - slope * level - offset, ddof=2) / np.std(level) / np.sqrt(len(level))
    return bool(abs(slope - 0.5) < max(COUNT_LIKE, 2 * error))

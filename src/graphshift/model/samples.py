"""What samples say of y = Sy + x when the inputs are independent, in standard units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from graphshift.aliases import Array, Mask
from graphshift.data.dataset import Condition, Dataset, Rows
from graphshift.errors import NotIdentifiableError
from graphshift.model.mean_shifts import MeanShifts
from graphshift.model.shapes import Table, shapes, telling_orders

UNCOUNTED = 1000  # The samples that a bare covariance counts as, until the fit tells its noise.
FEW = 30  # Conditions with fewer samples are pooled: their variances would be mostly noise.
MAX_ENTRIES = 4e6  # Past this many entries in all the covariances, the conditions are pooled.
RARELY = 0.05  # So are those of a screen, which pushes no node in more of its samples than this.
MAX_NUMBERS = 4e6  # Of rows: more would slow each step, and settle no further direction.
BLOCK = 20  # Rows in a block, or more: enough to hold the memory of a smoothed recording.
SWEEPS = 20  # Of Gibbs's sampler through the gaps: it forgets its start in about ten.
RIDGE = 1e-10  # Lets the covariance of a clamped node be inverted.
SAME_UNITS = 5.0  # Nodes whose spreads lie within this factor may share one kind of sensor.


@dataclass(frozen=True, eq=False)
class Samples:
    """The statistics of M conditions."""

    units: Array
    covariances: Array
    """M x N x N."""
    counts: Array
    """M: how many independent Gaussian samples would have measured each as well."""
    pushed: Mask
    """M x N."""
    tables: dict[int, Table]
    """The rows of the conditions that have any."""
    pushes: MeanShifts | None
    counted: bool
    """Whether the sample counts are known."""
    shape_count: float = 0.0
    """The samples that the shapes of the inputs count as: none if they seem Gaussian."""
    orders: tuple[int, ...] = ()
    """Of the cumulants that stand out."""

    @cached_property
    def pooled(self) -> Array:
        return np.asarray(np.average(self.covariances, axis=0, weights=self.counts))

    @cached_property
    def regular(self) -> Array:
        """The pooled covariance, shrunk where the samples are too few to invert it."""
        share = max(RIDGE, 1 - self.counts.sum() / (2 * len(self.units)))
        return np.asarray((1 - share) * self.pooled + share * np.diag(self.pooled.diagonal()))

    @cached_property
    def noise_scale(self) -> Array:
        """N: log variances that one kind of sensor would give, or zeros if units seem to differ."""
        alike = self.units.max() < SAME_UNITS * self.units.min()
        return np.asarray(-2 * np.log(self.units) * alike)

    @property
    def work(self) -> float:
        """About the multiplications in one evaluation, with what calling NumPy is worth."""
        count, n, _ = self.covariances.shape
        rows = sum(len(table.rows) for table in self.tables.values()) * bool(self.shape_count)
        return float(count * (10 * n**3 + 3e5) + rows * n * (n + 100) + 3e6)

    @property
    def is_bare(self) -> bool:
        """Whether one covariance is all the evidence."""
        return len(self.counts) == 1 and not self.shape_count and self.pushes is None

    @property
    def is_screened(self) -> bool:
        """Whether so many nodes were pushed that the means tell most directions."""
        return self.pushes is not None and bool(self.pushes.pushed.any(axis=0).mean() > 1 / 4)

    @cached_property
    def precision(self) -> Array:
        return np.linalg.inv(self.regular)

    @cached_property
    def whitener(self) -> Array:
        """The symmetric one, whose outputs are near the inputs of a sparse network."""
        values, vectors = np.linalg.eigh(self.regular)
        return np.asarray(vectors / np.sqrt(values.clip(min=RIDGE)) @ vectors.T)


def _calibrated(data: Samples) -> Samples:
    """With the counts that the blocks of rows bear out, under memory and heavy tails."""
    counts, tables = data.counts.copy(), list(data.tables.values())
    whiteners = np.array([data.whitener] * len(tables))
    inputs = [table.rows @ data.whitener.astype(np.float32) for table in tables]
    inputs, outputs = list(map(_standard, inputs)), [_standard(table.rows) for table in tables]
    inflations = [
        max(_inflation(u, u) * (1 - table.spent), 1)
        for u, table in zip(inputs, tables, strict=True)
    ]
    shares = np.array([len(u) for u in inputs]) / (total := sum(map(len, inputs)))
    independent = total / (shares @ inflations)
    counts[list(data.tables)] /= inflations
    if data.is_screened and len(counts) == 1:  # Its shapes are mostly those of counting noise.
        return replace(data, counts=counts)
    stacked = np.concatenate(inputs), np.concatenate(outputs)
    orders = telling_orders(*stacked, independent, len(tables))
    found = shapes(tables, whiteners, 1.0, orders)
    spread = 0.0
    for share, u in zip(shares, inputs, strict=True):
        score = np.cos(u) * found.slopes[0] - np.sin(u) * found.slopes[1]
        score -= score.mean(axis=0) + u * np.mean(score * u, axis=0)
        spread += share * np.mean(score**2) * max(_inflation(score, u), 1)
    count = min(independent, total * found.curvature.mean() / spread if spread else 0)
    return replace(data, counts=counts, orders=orders, shape_count=float(count))


def _standard(rows: Array) -> Array:
    return np.asarray(rows / rows.std(axis=0).clip(min=np.finfo(np.float32).eps))


def _inflation(left: Array, right: Array) -> float:
    """The variance of sum_t left_ta right_tb over a != b, relative to that of independent rows."""
    count, n = left.shape
    length = max(BLOCK, int(np.sqrt(count))) if count >= BLOCK**2 else 1
    if n < 2:
        return 1.0
    blocks = [side[: count - count % length].reshape(-1, length, n) for side in (left, right)]
    grams = [side @ side.mT for side in blocks]
    own = np.einsum("bta,bta->ba", *blocks).astype(float)
    total = blocks[0].reshape(-1, n).T @ blocks[1].reshape(-1, n)
    np.fill_diagonal(total, 0)
    spread = np.sum(grams[0] * grams[1], dtype=float) - np.sum(own**2) - np.sum(total**2) / len(own)
    first, second = (np.mean(side**2, axis=0, dtype=float) for side in (left, right))
    expected = (len(own) - 1) * length * (first.sum() * second.sum() - first @ second)
    return float(spread / expected) if expected > 0 else 1.0


def samples_of(data: Dataset) -> Samples:
    """The covariances, rows and mean shifts of the dataset's conditions."""
    n, conditions = len(data.nodes), data.conditions
    held = [c for c in conditions if c.covariance is not None and np.isfinite(c.covariance).all()]
    groups = [[c] for c in held if _count(c) >= FEW]
    groups += filter(None, [[c for c in held if _count(c) < FEW]])
    if len(groups) > 1 and (len(groups) * n * n > MAX_ENTRIES or _is_screen(held, n)):
        groups = [held]
    counts = [sum(map(_count, group)) for group in groups]
    covariances = [
        sum(_count(c) / count * c.output_covariance for c in group)
        for group, count in zip(groups, counts, strict=True)
    ]
    if data.within is not None and len(held) < len(conditions):
        groups, counts = [list(conditions)], [data.within.samples - 1]
        covariances = [data.within.covariance()]
    if sum(counts) < 2:
        raise NotIdentifiableError(
            "The samples are too few for a covariance of all the nodes. Measure more, or say "
            "which nodes were perturbed."
        )
    variances = np.average([np.diag(c) for c in covariances], axis=0, weights=counts)
    units = np.sqrt(np.where(variances > 0, variances, 1.0))
    most = int(MAX_NUMBERS / n / len(groups))
    tables = {m: _table(group, units, most) for m, group in enumerate(groups)}
    samples = Samples(
        units=units,
        covariances=np.array(covariances) / np.outer(units, units) + RIDGE * np.eye(n),
        counts=np.array(counts, dtype=float),
        pushed=np.array([_pushed(group, n).all(axis=0) for group in groups]),
        tables={m: table for m, table in tables.items() if table},
        pushes=_pushes([c for c in conditions if c.targets is not None], units),
        counted=all(c.samples for c in conditions),
    )
    return _calibrated(samples) if samples.tables else samples


def _count(condition: Condition) -> float:
    return condition.samples - 1 if condition.samples else UNCOUNTED


def _is_screen(conditions: list[Condition], n: int) -> bool:
    """Whether the conditions differ only by pushes, none of which bends the pooled covariance."""
    shares = np.average(_pushed(conditions, n), axis=0, weights=list(map(_count, conditions)))
    return all(c.targets is not None for c in conditions) and 0 < shares.max() < RARELY


def _pushed(conditions: list[Condition], n: int) -> Mask:
    pushed = np.zeros((len(conditions), n), dtype=bool)
    for own, condition in zip(pushed, conditions, strict=True):
        own[list(condition.targets or ())] = True
    return pushed


def _table(conditions: list[Condition], units: Array, most: int) -> Table | None:
    parts = [
        _filled(_centred(c.rows, 1 + most // len(conditions)), c.covariance)
        for c in conditions
        if c.rows
    ]
    if sum(map(len, parts)) < FEW:
        return None
    rows = np.concatenate(parts) / units
    return Table(rows.astype(np.float32), rows.T @ rows / len(rows), len(parts) / len(rows))


def _centred(rows: Rows, most: int) -> Array:
    """The first rows, each less the mean of its run."""
    runs = np.repeat(rows.runs, np.diff(rows.starts, append=len(rows.values)))[:most]
    values, (_, runs) = rows.values[:most].astype(float), np.unique_inverse(runs)
    member = csr_array((np.ones(len(runs)), (runs, np.arange(len(runs)))))
    sums, counts = member @ np.nan_to_num(values), member @ np.isfinite(values).astype(float)
    return np.asarray(values - (sums / counts.clip(min=1))[runs])


def _filled(rows: Array, covariance: Array | None) -> Array:
    """With each gap drawn from its Gaussian law given the row, which keeps Gaussian rows so."""
    gaps, rng = np.isnan(rows), np.random.default_rng(0)
    if covariance is None or not gaps.any():
        return np.asarray(rows[~gaps.any(axis=1)])
    units = np.sqrt(covariance.diagonal().clip(min=np.finfo(float).tiny))
    precision = np.linalg.inv(covariance / np.outer(units, units) + RIDGE * np.eye(len(units)))
    rows = np.nan_to_num(rows) / units
    for node in np.tile(np.flatnonzero(gaps.any(axis=0)), SWEEPS):
        own, sharp = gaps[:, node], precision[node, node]
        noise = rng.standard_normal(own.sum()) * np.sqrt(sharp)
        rows[own, node] += (noise - rows[own] @ precision[node]) / sharp
    return np.asarray(rows * units)


def _pushes(conditions: list[Condition], units: Array) -> MeanShifts | None:
    known = [c for c in conditions if c.mean is not None and np.isfinite(c.mean).all()]
    pushed = _pushed(known, len(units))
    if len(known) < 2 or not pushed.any():
        return None
    counts = np.array([c.samples or UNCOUNTED for c in known], dtype=float)
    means = np.array([c.mean for c in known]) / units
    return MeanShifts(means - np.median(means, axis=0), counts[:, None] * ~pushed, pushed)

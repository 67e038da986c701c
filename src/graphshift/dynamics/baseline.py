"""What a series would do without inputs: each run's level, a trend and seasons.

Such terms keep their form under any linear filter, so removing them from every node leaves the
equations of the network as they were.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.fft import next_fast_len, rfft
from scipy.linalg import orth
from scipy.ndimage import median_filter
from scipy.optimize import minimize_scalar
from scipy.special import chdtri

from graphshift.aliases import Array, Indices, Mask
from graphshift.dynamics.timeline import TINY, Timeline, group_means, group_sums
from graphshift.inference.finding import CHANCE

TREND_DEGREE = 3  # Follows growth and saturation. What wanders more is a hidden driver.
DRIFT_SLACK = 2.0  # On a test of slow terms: a random walk's statistic is about twice too large.
EXPLOSIVE = 3.0  # Over T: a random walk's fitted root is this far above 1 in 1 case in 1000.
SHORTEST_RUN = 4  # Steps. The level of a shorter run would take nearly all that it tells.
LONGEST_MEMORY = 4.0  # Times white noise, in long sums. More is a trend that is still left.
MAX_JUMPS = 4  # In level. With more, they are a hidden driver.
SLOWEST = 8  # Cycles. A slower wave must stand out more, since a long memory also has such power.
MAX_WAVES = 16  # Enough for the harmonics of a week and of a year of months.
NEIGHBOURS = 41  # Frequencies whose median is the noise floor of the middle one.
PEAK_SLACK = 1.5  # On a test of a peak, since that floor is itself an estimate.
PADDING = 4  # Frequencies tried for each that the series resolves: a peak loses under 5%.
GAP_ROUNDS = 12  # Each shrinks the error of a fit through gaps by the share that is missing.


@dataclass(frozen=True, eq=False)
class Baseline:
    """The masks run over the N nodes, and hold those that plainly show each term."""

    deviations: Array
    """P x N: the values less their baseline, in `units`. NaN is a gap."""
    units: Array
    """N: the standard deviations that are left."""
    levels: Mask
    trends: Mask
    seasons: Mask
    periods: tuple[float, ...]
    """In steps."""
    jumps: tuple[int, ...]
    """The steps at which the level changes, as part of the trend."""


def fit_baseline(values: Array, line: Timeline) -> Baseline:
    """y_t = level of the run + cubic(t) + jumps + waves + deviation, each if the data show it."""
    pooled, basis = np.zeros_like(line.run), np.empty((len(values), 0))
    rest = _without(values, pooled, basis)
    levels = _own_levels(rest, line)
    groups = line.run if levels.any() else pooled
    rest = _without(values, groups, basis) if levels.any() else rest

    powers = legvander(2 * line.time / line.time.max() - 1, TREND_DEGREE)[:, 1:]
    trends, jumps, level = np.zeros_like(levels), list[int](), rest
    while line.time.max() > NEIGHBOURS and len(jumps) < MAX_JUMPS:
        at = _likeliest_jump(rest, line)
        offers = [np.c_[basis, own] for own in (powers, line.time >= at)]
        rests = [_without(values, groups, own) for own in offers]
        gains = np.array([_gain(fresh(rest, line), fresh(own, line)) for own in rests])
        best = int(gains.max(axis=1).argmax())
        if not (showing := _stands_out(gains[best], TREND_DEGREE)).any():
            break
        basis, rest, trends = offers[best], rests[best], trends | showing
        jumps += [at] * best

    seasons, periods = np.zeros_like(trends), list[float]()
    while len(periods) < MAX_WAVES and (peak := _peak(rest, line)):
        frequency, showing = peak
        seasons, periods = seasons | showing, [*periods, 1 / frequency]
        angle = 2 * np.pi * frequency * line.time
        basis = np.c_[basis, np.cos(angle), np.sin(angle)]
        rest = _without(values, groups, basis)
    grows = _grows(level, line)
    if periods and not (trends | grows).any():  # A strong season may have hidden it.
        bare = _without(values, groups, np.c_[basis, powers])
        trends = _stands_out(_gain(fresh(rest, line), fresh(bare, line)), TREND_DEGREE)
        rest = bare if trends.any() else rest
    if (grows & ~trends).any():  # No baseline describes that, and one would hide it.
        rest, jumps, periods = level, [], []
        trends = seasons = np.zeros_like(levels)
    units = np.nanstd(rest, axis=0) + TINY
    return Baseline(
        rest / units, units, levels, trends, seasons, tuple(periods), tuple(sorted(jumps))
    )


def _without(values: Array, groups: Indices, basis: Array) -> Array:
    """The residuals of least squares on the groups' levels and the basis, through gaps by EM."""
    gaps, axes = np.isnan(values), orth(basis - group_means(basis, groups))
    rest = np.nan_to_num(values - np.nanmean(values, axis=0))
    for _ in range(GAP_ROUNDS if gaps.any() else 1):
        rest -= group_means(rest, groups) + axes @ (axes.T @ rest)
        rest[gaps] = 0
    return np.where(gaps, np.nan, rest)


def fresh(deviations: Array, line: Timeline) -> Array:
    """What each node's last value does not predict."""
    now = np.nan_to_num(deviations)
    return _beside(now * (line.age > 0)[:, None], line.lagged(now, 1))


def _beside(values: Array, given: Array) -> Array:
    """Each column, less its regression on the same column of `given`."""
    slopes = np.sum(values * given, axis=0) / (np.sum(given**2, axis=0) + TINY)
    return np.asarray(values - slopes * given)


def _own_levels(deviations: Array, line: Timeline) -> Mask:
    """The nodes whose runs differ in level by more than their memory explains.

    A level far from the others passes for a long memory. Then the run's earlier mean predicts a
    node better than its last value alone, unless the runs only part after a common start.
    """
    later, count = line.age > 0, deviations.shape[1]
    if not line.run.any() or np.median(np.bincount(line.run)) < SHORTEST_RUN:
        return np.zeros(count, dtype=bool)
    news, now = fresh(deviations, line), np.nan_to_num(deviations)
    news /= news[later].std(axis=0) + TINY
    means = group_means(news[later], line.run[later])
    sums = now.cumsum(axis=0) - now
    earlier = (sums - sums[np.arange(len(now)) - line.age]) / line.age.clip(min=1)[:, None]
    earlier = _beside(earlier, line.lagged(now, 1))
    scores = np.sum(earlier * news, axis=0) / (np.linalg.norm(earlier, axis=0) + TINY)
    within = (now - group_means(now, line.run)).var(axis=0)
    apart = now[~later].var(axis=0, ddof=1).sum() > within.sum()
    lasting = (scores > 0) & apart & _stands_out(scores.clip(min=0) ** 2 * DRIFT_SLACK, 1).any()
    return np.asarray(_stands_out(np.sum(means**2, axis=0), line.run.max()) | lasting)


def _gain(before: Array, after: Array) -> Array:
    """N: twice the log-likelihood ratio of two sets of residuals, for a term that changes slowly.

    It is divided by how much the sums of long stretches of `after` exceed those of white noise.
    """
    length, variance = int(np.sqrt(len(after))), after.var(axis=0) + TINY
    sums = after[: length**2].reshape(length, length, -1).sum(axis=1)
    memory = np.median(sums**2, axis=0) / chdtri(1, 0.5) / length / variance
    ratio = (before.var(axis=0) + TINY) / variance
    return np.asarray(len(after) * np.log(ratio) / memory.clip(1, LONGEST_MEMORY))


def _grows(deviations: Array, line: Timeline) -> Mask:
    """The nodes whose slope on their last value is further above 1 than a random walk's gets."""
    now = np.nan_to_num(deviations)
    before = line.lagged(now, 1)
    root = 1 + (EXPLOSIVE + np.log(now.shape[1])) / len(now)
    return np.asarray(np.sum(now * before, axis=0) > root * np.sum(before**2, axis=0))


def _likeliest_jump(deviations: Array, line: Timeline) -> int:
    """The time that best splits the nodes' means in two: the peak of their cumulative sums."""
    order, before = np.argsort(line.time, kind="stable"), np.arange(1, len(deviations))
    scaled = np.nan_to_num(deviations[order] / (np.nanstd(deviations, axis=0) + TINY))
    split = np.sum(scaled.cumsum(axis=0)[:-1] ** 2, axis=1) / before / before[::-1]
    return int(line.time[order[split.argmax() + 1]])


def _stands_out(squares: Array, dof: int) -> Mask:
    return np.asarray(squares > DRIFT_SLACK * chdtri(dof, CHANCE / len(squares)))


def _peak(deviations: Array, line: Timeline) -> tuple[float, Mask] | None:
    """The frequency of the sharpest line in the periodograms, and the nodes that show it."""
    span = line.time.max() + 1
    if not NEIGHBOURS < span < PADDING * len(deviations):
        return None
    course = group_sums(fresh(deviations, line), line.time)
    length = PADDING * next_fast_len(span, real=True)
    power = np.abs(rfft(course.T, length)) ** 2
    floor = np.array([median_filter(own[::PADDING], NEIGHBOURS, mode="mirror") for own in power])
    floor = (floor / np.log(2) + TINY).repeat(PADDING, axis=1)[:, : power.shape[1]]
    cycles = np.arange(power.shape[1]) * span / length
    ratios = power / floor
    ratios *= (cycles / SLOWEST).clip(max=1) ** 2 / PEAK_SLACK
    at = int(ratios.max(axis=0).argmax())
    if ratios.max() < np.log(ratios.size / CHANCE):
        return None

    def depth(offset: float) -> float:
        wave = np.exp(2j * np.pi * (at + offset) / length * np.arange(span))
        return -float(((wave.real @ course) ** 2 + (wave.imag @ course) ** 2) @ (1 / floor[:, at]))

    offset = minimize_scalar(depth, bounds=(-PADDING / 2, PADDING / 2), method="bounded").x
    return (at + offset) / length, ratios[:, at] > -np.log(CHANCE)

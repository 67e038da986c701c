"""What non-Gaussian inputs add to the likelihood of a Gaussian model.

The sine and cosine of an input measure its odd and even cumulants from the third on, to which
Gaussian sensor noise adds nothing. Unlike powers they are bounded, so no outlier rules them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from graphshift.aliases import Array

VARIANCES = {3: (np.sinh(1) - 1) / np.e, 4: (np.cosh(1) - 1.5) / np.e}
"""By leading order: of the sine and cosine of a standard normal u, given u and its square."""
GAUSSIAN = 1e-3  # How often Gaussian inputs pass for others.
SKEWED = 10.0  # The squared z-score of an input whose shape is beyond doubt.
PLAIN = 0.1  # The contrast, for each sample, of about one uniform input.
RIDGE = 1e-6  # Under loud noise, two inputs may have nearly the same estimate.


@dataclass(frozen=True, eq=False)
class Table:
    """The P x N rows of one condition about their baseline, and their covariance."""

    rows: Array
    covariance: Array
    spent: float = 0.0
    """The share of the rows' degrees of freedom that their means took."""


@dataclass(frozen=True, eq=False)
class Shapes:
    """How far D estimated inputs are from Gaussian."""

    contrast: float
    """Twice their negentropy, times the samples that they count as."""
    gradients: Array
    """D x N for each table: of the contrast in the rows that estimate the inputs."""
    curvature: Array
    """D: mixing a share e of another input into this one lowers the contrast by e^2 times this."""
    slopes: Array
    """2 x D: of the contrast in each input's sine and cosine, up to a factor."""
    pooled: Array
    """D x N: the gradient, if every table had the same rows of unit variance."""

    def misfit(self, precision: Array) -> float:
        """How many times more than by chance the contrast could gain from mixing the inputs."""
        expected = 4 * self.curvature.sum() * (len(precision) - 1)
        return float(np.vdot(self.pooled @ precision, self.pooled) / expected) if expected else 0.0


def _gaussian_cosine(tables: int, rows: int) -> float:
    """The mean cosine of Gaussian rows. Standardising P of them lowers their kurtosis by 6 / P."""
    return float(np.exp(-0.5) * (1 - tables / rows / 4))


def telling_orders(inputs: Array, outputs: Array, count: float, tables: int) -> tuple[int, ...]:
    """Those in which the P x N inputs or outputs, worth `count` samples, are not Gaussian.

    They were standardised within each of so many `tables`. Bent sensors and a changing loudness
    add kurtosis, so where skewness serves as well it is used alone.
    """
    n, alive = inputs.shape[1], inputs.any(axis=0)
    odd, seen = (
        count * np.sin(u).mean(0, dtype=float) ** 2 / VARIANCES[3] for u in (inputs, outputs)
    )
    even = np.cos(inputs).mean(axis=0, dtype=float) - _gaussian_cosine(tables, len(inputs))
    even = count * even**2 / VARIANCES[4]
    bar, even = chdtri(n, GAUSSIAN), even * alive
    if odd.sum() < bar and seen.max() < chdtri(1, GAUSSIAN / n):
        return (3, 4) * bool(even.sum() > bar)
    return (
        (3, 4)
        if even[odd < SKEWED].sum() > max(bar, min(max(odd.sum(), seen.sum()), PLAIN * count))
        else (3,)
    )


def shapes(tables: list[Table], unmixings: Array, count: float, orders: tuple[int, ...]) -> Shapes:
    """sum_k t_k' (R^k)^-1 t_k for the inputs u = V y, where V is D x N for each table.

    t_3 and t_4 are the standardised means of sin u and cos u (Hyvarinen, 1998). Noise leaves the
    estimates correlated by R, and a cumulant of order k then leaks by the k-th power of each entry.
    """
    total = sum(len(table.rows) for table in tables)
    shares = [len(table.rows) / total for table in tables]
    sizes = [
        np.sqrt(np.sum(v @ table.covariance * v, axis=1))[:, None].clip(min=np.finfo(float).eps)
        for table, v in zip(tables, unmixings, strict=True)
    ]
    units = [v / size for v, size in zip(unmixings, sizes, strict=True)]
    crosses = [v @ table.covariance for table, v in zip(tables, units, strict=True)]
    correlation = np.sum([s * c @ v.T for s, c, v in zip(shares, crosses, units, strict=True)], 0)
    inputs = [t.rows @ v.T.astype(np.float32) for t, v in zip(tables, units, strict=True)]
    sines, cosines = [np.sin(u) for u in inputs], [np.cos(u) for u in inputs]
    odd, even = (sum(w.sum(0, dtype=float) for w in waves) / total for waves in (sines, cosines))
    alive = correlation.diagonal() > 0.5
    contrast, slopes, leak = 0.0, [], np.zeros_like(correlation)
    for order, mean in ((3, odd), (4, (even - _gaussian_cosine(len(tables), total)) * alive)):
        lower, variance = correlation * correlation, VARIANCES[order]
        lower = lower * correlation if order == 4 else lower
        own = np.linalg.solve(lower * correlation + RIDGE * np.eye(len(alive)), mean)
        own *= order in orders
        contrast += float(own @ mean) / variance
        leak += order * np.outer(own, own) * lower / variance
        slopes.append((own / variance).astype(np.float32))
    curvature, pulls = slopes[0] * odd + slopes[1] * even, []
    for k, table in enumerate(tables):
        score = cosines[k] * slopes[0] - sines[k] * slopes[1]
        pull = score.T @ table.rows / total - shares[k] * leak @ crosses[k]
        along = np.sum(pull * units[k], axis=1)
        pulls.append(2 * count * (pull - along[:, None] * crosses[k]))
        curvature = curvature + np.einsum("pa,pa->a", score, inputs[k]) / total
    gradients, curvature = np.divide(pulls, sizes), count * curvature.clip(min=0)
    return Shapes(count * contrast, gradients, curvature, np.array(slopes), np.sum(pulls, axis=0))

"""The moments of rows with gaps, by expectation-maximisation."""

from collections.abc import Iterator

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.data.blocks import Blocks
from graphshift.data.moments import Moments

RIDGE = 1e-9  # On the correlation scale: lets data without noise be completed.
TOLERANCE = 0.02  # Of a correlation's standard error: smaller steps no longer matter.
MAX_STEPS = 200  # Enough where nine tenths of the information are missing.
WORK = 2e10  # Multiplications: a few seconds, after which the estimate stands as it is.
GROUP_CELLS = 2**20  # 8 MB of small matrices are inverted at once.


def completed(rows: Array) -> tuple[Moments, int]:
    """The Gaussian maximum-likelihood moments of P x D rows, and the whole rows they are worth.

    With K the inverse covariance, a row's gaps m have the covariance V = inv(K_mm) and the mean
    mu_m - V K_mo (y_o - mu_o) (Dempster, Laird and Rubin, 1977). Along the eigenvectors of
    I - K mean(V), the rows keep the shares q of their information, and a covariance between two of
    those directions keeps about q_i q_j. So they are worth P / mean(q^-2) whole rows, but no more
    than the fewest that have some two columns, and no less than the complete ones.
    Every column needs two values, and every row one.
    """
    gaps = np.isnan(rows)
    top = np.nanmax(rows, axis=0)
    origin, unit = top + np.nanmean(rows - top, axis=0), np.nanstd(rows - top, axis=0)
    scaled = np.where(gaps, 0, (rows - origin) / np.where(unit > 0, unit, 1))
    (count, width), lacking = rows.shape, gaps.sum(axis=1)
    overlaps = (present := 1.0 - gaps).T @ present
    mean, covariance = np.zeros(width), _start(scaled, scaled[lacking == 0], overlaps)
    work = 2 * count * width**2 + np.sum(10 * lacking**3.0 + 100 * lacking**2.0)
    for _ in range(int(np.clip(WORK / work, 1, MAX_STEPS))):
        precision = np.linalg.inv(covariance + RIDGE * np.eye(width))
        filled, unsure = _expected(scaled - mean, gaps, precision)
        filled += mean
        mean, before = filled.mean(axis=0), covariance
        covariance = np.cov(filled.T, bias=True) + unsure
        if np.abs(covariance - before).max() < TOLERANCE / np.sqrt(count):
            break
    blocks = Blocks(width, count)
    blocks.add(origin + filled * unit)
    summary = blocks.finish()
    assert summary is not None
    moments = summary[0]
    moments.scatters[:] += moments.counts[:, None, None] * (unsure * unit * unit[:, None])
    root = np.linalg.cholesky((precision + precision.T) / 2)
    shares = np.clip(1 - np.linalg.eigvalsh(root.T @ unsure @ root), 1 / count, 1)
    worth = min(count / np.mean(shares**-2), overlaps.min())
    return moments, max(2, int(worth), int(np.sum(lacking == 0)))


def _start(scaled: Array, whole: Array, overlaps: Array) -> Array:
    """From the complete rows if they are many, which keeps exact relations; else pair by pair."""
    if len(whole) > max(2 * scaled.shape[1], len(scaled) // 10):
        return np.cov(whole.T)
    values, vectors = np.linalg.eigh(scaled.T @ scaled / np.maximum(overlaps, 1))
    return np.asarray(vectors * np.maximum(values, len(scaled) ** -0.5) @ vectors.T)


def _expected(centred: Array, gaps: Mask, precision: Array) -> tuple[Array, Array]:
    """The rows with each gap at its conditional mean, and the mean conditional covariance."""
    width = len(precision)
    centred[gaps] = 0
    pull, unsure = centred @ precision, np.zeros(width * width)
    for rows, columns in _groups(gaps):
        entries = columns[:, :, None] * width + columns[:, None]
        spread = np.linalg.inv(precision.ravel()[entries])
        centred[rows, columns] = -(spread @ pull[rows, columns][:, :, None])[:, :, 0]
        unsure += np.bincount(entries.ravel(), spread.ravel(), width * width)
    total = unsure.reshape(width, width)
    return centred, (total + total.T) / (2 * len(centred))


def _groups(gaps: Mask) -> Iterator[tuple[Indices, Indices]]:
    """Rows with the same number of gaps, and the columns of those gaps."""
    lacking = gaps.sum(axis=1)
    for size in np.unique(lacking[lacking > 0]).tolist():
        alike, step = np.flatnonzero(lacking == size), max(1, GROUP_CELLS // size**2)
        for rows in np.split(alike, range(step, len(alike), step)):
            yield rows[:, None], np.nonzero(gaps[rows])[1].reshape(-1, size)

"""Numbers such as -999, which instruments and statistics programs write for a missing value."""

from collections.abc import Iterator

import numpy as np

from graphshift.aliases import Array, Mask

MIN_SAMPLES = 20  # Fewer do not show the range of a column.
FAR = 3.0  # In widths of that range, from its middle: about 18 deviations of Gaussian samples.
FAR_COUNT = 100.0  # A count hits 99 as readily as its neighbours, so it must lie this much out.
_NINES = [10**k - step for k in range(2, 10) for step in (1, 0.1, 0.01)]
_CODES = np.array([*_NINES, 999.25])  # The last is that of well logs.
_CODES = np.r_[_CODES, -_CODES]
_CODES = np.r_[_CODES, _CODES.astype(np.float32)]


def placeholders(values: Array) -> Iterator[tuple[int, Mask, bool]]:
    """Each column with such numbers far from the rest, their rows, and whether they are gaps.

    They are gaps only if no measurement could have them.
    """
    extremes = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    for k in np.flatnonzero(np.isin(extremes, _CODES).any(axis=0)).tolist():
        column = values[:, k]
        is_code = np.isin(column, _CODES)
        usual = column[np.isfinite(column) & ~is_code]
        if len(usual) < MIN_SAMPLES or (low := usual.min()) == (high := usual.max()):
            continue
        distance = np.where(is_code, abs(column - (low + high) / 2) / (high - low), 0)
        fits_in = (usual == np.rint(usual)).all() & (column % 1 == 0) & ((column > 0) | (low < 0))
        is_gap = distance > np.where(fits_in, FAR_COUNT, FAR)
        for rows, is_sure in (is_gap, True), ((distance > FAR) & ~is_gap, False):
            if rows.any():
                yield k, rows, is_sure

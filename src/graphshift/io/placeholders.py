"""Numbers such as -999, which instruments and statistics programs write for a missing value."""

import numpy as np

from graphshift.aliases import Array, Mask

JUDGED_SAMPLES = 500  # Fewer than the head of any long table, so every format judges the same.
MIN_SAMPLES = 20  # Fewer do not show the range of a column.
FAR = 3.0  # In widths of that range, from its middle: about 18 deviations of Gaussian samples.
_NINES = [10**k - step for k in range(2, 10) for step in (1, 0.1, 0.01)]
_CODES = np.array([*_NINES, 999.25])  # The last is that of well logs.
_CODES = np.r_[_CODES, -_CODES]
_CODES = np.r_[_CODES, _CODES.astype(np.float32)]


class Placeholders:
    """Such a number is a gap only if it lies far outside the other values of its column."""

    def __init__(self, head: Array) -> None:
        start = head[:JUDGED_SAMPLES]
        usual = np.isfinite(start) & ~np.isin(start, _CODES)
        low = start.min(axis=0, initial=np.inf, where=usual)
        high = start.max(axis=0, initial=-np.inf, where=usual)
        known = (usual.sum(axis=0) >= MIN_SAMPLES) & (low < high)
        with np.errstate(over="ignore", invalid="ignore"):
            middle, reach = low / 2 + high / 2, FAR * (high - low)
            self._low = np.where(known, middle - reach, -np.inf)
            self._high = np.where(known, middle + reach, np.inf)

    def find(self, rows: Array) -> Mask | None:
        """Where they are; None if there is none."""
        far = (rows < self._low) | (rows > self._high)
        if far.any():
            far[far] = np.isin(rows[far], _CODES)
        return far if far.any() else None

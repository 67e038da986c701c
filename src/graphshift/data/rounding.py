"""A known H: how precise its digits are, and the units of its nodes."""

import numpy as np

from graphshift.aliases import Array

MAX_DIGITS = 10  # More than these cannot be told from a number that was never rounded.
WHOLE = 1e-4  # How near to a whole number the digits of a decimal come in double precision.
LEAST_STEPS = 50  # Entries such as 1, 2 and 0.5, which span fewer steps than this, are exact.
LEAST_ENTRIES = 10  # And so is a matrix with fewer entries than this: it was typed in.
# Relative to the diagonal: what inverting a matrix leaves in place of a zero. Uneven units magnify
# it, so each pass, in the better units of the last, discards more.
NOTHING = (1e-14, 1e-10, 1e-8)
TYPICAL_EDGE = 0.3  # Relative to the diagonal. Only a graph with cycles would tell.
LOPSIDED = 10.0  # Nodes are in different units if common ones shrink the edges by this factor.


def rounding_steps(filter: Array) -> Array:
    """For each entry, the step that it was rounded to: in decimals, digits or single precision."""
    sizes, steps = np.abs(filter), np.zeros_like(filter)
    given = sizes > 0
    if given.sum() < LEAST_ENTRIES:
        return steps
    decades = 10 ** np.floor(np.log10(sizes, out=np.zeros_like(sizes), where=given) + 1e-12) * given
    for leading in (decades, np.full_like(sizes, decades.max())):
        for digits in range(MAX_DIGITS):
            counts = sizes[given] / leading[given] * 10**digits
            if (np.abs(counts - np.rint(counts)) < WHOLE * np.minimum(counts, 1)).all():
                if counts.max() >= LEAST_STEPS:
                    steps = np.maximum(steps, leading / 10**digits)
                break
    with np.errstate(over="ignore"):
        single = sizes.astype(np.float32)
    return np.maximum(steps, np.spacing(single)) if (single == sizes).all() else steps


def node_units(filter: Array) -> Array:
    """Ones, unless other units make the entries far more even: least squares on their logs."""
    sizes, ones = np.abs(filter), np.ones(len(filter))
    own = float(np.median(sizes.diagonal()))
    np.fill_diagonal(sizes, 0)
    if sizes.max() <= LOPSIDED * own:  # Noise beside such edges must not pass for faint units.
        return ones
    units = ones
    for nothing in NOTHING:
        links = sizes / units[:, None] * units > nothing * own
        if not links.any():
            return ones
        logs = np.log(sizes, out=np.zeros_like(sizes), where=links)
        logs -= links * (np.log(TYPICAL_EDGE * own) if own else np.median(logs[links]))
        both = links + 1.0 * links.T
        laplacian = np.diag(both.sum(axis=1) + 1e-6) - both
        units = np.exp(np.linalg.solve(laplacian, logs.sum(axis=1) - logs.sum(axis=0)))
    even = np.linalg.norm(sizes / units[:, None] * units)
    return units if LOPSIDED * even < np.linalg.norm(sizes) else ones

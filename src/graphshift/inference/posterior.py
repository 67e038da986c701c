"""The posterior chance of each edge, from the networks that lie one move from the best.

Every experiment grades its edges here. The posterior over supports is summed over Occam's window
(Madigan and Raftery, 1994): the best support, and each that adds, drops or exchanges one link.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, logsumexp

from graphshift.aliases import Array, Indices, Mask

CERTAIN = 1e6  # Log-odds are bounded, since JSON has no infinity. Ruled-out pairs get minus this.
TINY = np.finfo(float).tiny


@dataclass(frozen=True, eq=False)
class Exchanges:
    """Supports in which one present link gives way to one absent link, such as its reverse."""

    dropped: Indices
    """Flat positions in the N x N matrix."""
    added: Indices
    gain: Array
    """The log posterior of that support, less that of the best."""


def log_odds(present: Mask, toggles: Array, exchanges: Exchanges | None = None) -> Array:
    """N x N log-odds that each link exists.

    `toggles` are the log-odds of each link given that all the others are as in `present`, with
    the prior included. A present link a has the odds 1 / (exp(-toggle_a) + sum_b exp(gain_ab)).
    An absent link b has the odds exp(toggle_b) plus its shares of what the present ones give up.
    An exchange counts only by what it gains over the two toggles, which already hold the rest.
    """
    odds = np.nan_to_num(toggles, nan=-CERTAIN).clip(-CERTAIN, CERTAIN).ravel()
    if exchanges is not None and len(exchanges.gain):
        real = np.isfinite(exchanges.gain)
        dropped, added, gain = exchanges.dropped[real], exchanges.added[real], exchanges.gain[real]
        apart = np.minimum(odds[added] - odds[dropped] - gain, -TINY)
        gain = gain + np.log(-np.expm1(apart))
        against = np.where(present.ravel(), -odds, np.inf)
        np.logaddexp.at(against, dropped, gain)
        share = gain - np.logaddexp(0, against[dropped])
        rest = np.log(-np.expm1(share.clip(max=-TINY)))
        np.logaddexp.at(odds, added, share - rest)
        odds = np.where(present.ravel(), -against, odds)
    return np.asarray(odds.reshape(present.shape).clip(-CERTAIN, CERTAIN))


def averaged(scores: Sequence[Array], log_weights: Sequence[float]) -> Array:
    """The log-odds under several rival fits, each weighed by its posterior."""
    stack, weights = np.array(scores), np.reshape(log_weights, (-1, 1, 1))
    present, absent = (logsumexp(weights + log_expit(side * stack), axis=0) for side in (1, -1))
    return np.asarray(present - absent)

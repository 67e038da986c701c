"""Find a stretch of samples in which one node is far louder than it usually is.

A few artefacts are enough to ruin a fit, and the blocks of rows show where they are.
"""

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Dataset
from graphshift.data.moments import Moments
from graphshift.data.ordering import labelled
from graphshift.estimate import Reason

LOUDER = 10.0  # Times the usual variance. Gaussian samples never come near it.
DROWNING = 3.0  # Noise that such stretches raise this many times may hide or weaken an edge.
USUAL = 0.25  # A low quantile of the blocks, since wild values may lie in most of them.
MIN_BLOCKS, MIN_ROWS = 4, 20  # With fewer, the usual variance is itself unsure.
FAINT_NOISE, LOUD_NOISE = 1e-4, 0.5  # Of a node's variance: as good as none, and enough to harm.


def wild_values(problem: Dataset, in_doubt: bool) -> tuple[Reason, ...]:
    """The loudest such stretch, if it may be why the fit is in doubt, or harm it unseen.

    The fit test sees what it does to covariances, but a regression takes it for noise, unless it
    has the rows and can leave the artefacts out.
    """
    found, n = [], len(problem.nodes)
    for condition in labelled(problem).conditions:
        place, blocks = condition.label, condition.blocks
        if condition.is_series and condition.rows:
            continue  # The experiment takes artefacts in its rows as gaps.
        if blocks is None or len(blocks.counts) < MIN_BLOCKS or blocks.counts.min() < MIN_ROWS:
            continue
        is_regression = blocks.means.shape[1] > n
        if not in_doubt and (not is_regression or condition.rows):
            continue
        squares = _unexplained(blocks, n)
        variances = squares / blocks.counts[:, None]
        usual = np.quantile(variances, USUAL, axis=0)
        ratios = variances / np.where(usual > 0, usual, np.inf)
        if not in_doubt:
            raised = ratios.mean(axis=0)
            ratios *= (raised > DROWNING * np.median(raised)) & (squares.sum(axis=0) > LOUD_NOISE)
        block, node = np.unravel_index(ratios.argmax(), ratios.shape)
        last = blocks.counts[: block + 1].sum()
        rows = f"{last - blocks.counts[block] + 1:,} to {last:,}"
        found.append((ratios.max(), place, problem.nodes[node], rows))
    if not found or not max(found)[0] > LOUDER:
        return ()
    ratio, place, label, rows = max(found)
    message = (
        f"In {place}, the node '{label}' has {ratio:,.0f} times its usual variance in about the "
        f"samples {rows}, which can hide or weaken its edges. If artefacts or placeholders are the "
        "cause, leave those cells empty, there and elsewhere."
    )
    return (Reason("wild_values", message, (label,)),)


def _unexplained(blocks: Moments, n: int) -> Array:
    """For rows [y, x], with or without x: what x leaves of y in each block, as a share of all."""
    total = blocks.scatters.sum(axis=0)
    spread = np.sqrt(total.diagonal().clip(min=np.finfo(float).tiny))
    correlation = total / spread / spread[:, None]
    slope = correlation[:n, n:] @ np.linalg.pinv(correlation[n:, n:], hermitian=True)
    residual = np.hstack([np.eye(n), -slope]) / spread
    squares = np.einsum("bij,ij->bi", residual @ blocks.scatters, residual)
    return np.asarray(squares + FAINT_NOISE / len(squares) * bool(slope.size))

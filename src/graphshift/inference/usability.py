"""What the confidence of the pairs says of a result as a whole."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from graphshift.estimate import Estimate, Reason

FIRM, LIKELY = 0.9, 0.5  # The confidence of a firm edge, and of a likely one.
MISSING_SHARE = 0.05  # Of the list: with more edges expected off it, some are missing.


def doubts_of(estimate: Estimate) -> Iterator[Reason]:
    """The doubts that need nothing but the fit test and the posterior."""
    assert estimate.score is not None
    listed = estimate.edges
    reverses = listed.T & ~estimate.arrows.T  # An open link shares its chance with its reverse.
    unlisted = float(expit(estimate.score[~listed & ~reverses]).sum())
    if estimate.fit_test and not estimate.fit_test.passed:
        message = (
            f"The best network leaves {estimate.fit_test.misfit:.3g} times the misfit that noise "
            "would, which lowers every confidence. Effects may not add: try weaker pushes."
        )
        yield Reason("poor_fit", message)
    if not listed.any():
        message = "No edge stands out from the noise. If the nodes do interact, take more samples."
        yield Reason("no_edges", message)
    elif unlisted > max(MISSING_SHARE * listed.sum(), 1):
        message = (
            f"The pairs that are not listed are expected to hold {unlisted:.1f} more edges. "
            "See the candidates, or take more samples."
        )
        yield Reason("faint_edges", message)


def usability(estimate: Estimate) -> str:
    """One sentence on how much of a doubtful result can be used."""
    if not estimate.reasons or estimate.score is None:
        return ""
    chances = expit(estimate.score)
    if estimate.direction_open is not None:  # An open link counts once, with its whole chance.
        both = estimate.direction_open | estimate.direction_open.T
        chances = np.where(both, np.tril(chances + chances.T), chances)
    firm = np.sum((chances > FIRM) & (estimate.edges | estimate.edges.T & ~estimate.arrows.T))
    likely = np.sum(chances > LIKELY) - firm
    text = f"{firm:,} edge{' is' if firm == 1 else 's are'} firm"
    text += f", {likely:,} more {'is' if likely == 1 else 'are'} likely" * bool(likely)
    if held := estimate.held_out:
        share = max((held.explained - held.baseline) / (1 - held.baseline or 1), 0)
        text += f"; on held-out {held.of}, the edges cut the error of prediction by {share:.0%}"
    return text + "."

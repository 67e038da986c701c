"""The rows of a random walk sum to 1, which the fit itself does not ask of them."""

from collections.abc import Iterator

import numpy as np

from graphshift.estimate import Reason
from graphshift.fit.fits import Fit
from graphshift.inference.finding import Finding, labels, name_nodes

ROUNDING = 1e-6  # Relative to the typical sum: the precision of a fit to exact data.


def row_sum_findings(best: Fit, nodes: tuple[str, ...]) -> Iterator[Finding]:
    model = best.model
    if not best.test.passed or not len(model.weights):
        return
    sums = model.shift.sum(axis=1)
    errors = np.linalg.norm(model.space.matrix(model.spread(best.errors.std_error)), axis=1)
    driven = model.shift.any(axis=1)
    typical = np.median(sums[driven])
    allowed = np.sqrt(best.cut) * np.hypot(errors, np.median(errors)) + ROUNDING * abs(typical)
    if (off := np.abs(sums - typical) > allowed).any():
        cause = "have other sums than the rest" if (off & driven).any() else "have no edge in them"
        message = (
            f"The rows of this network cannot all sum to 1: those of {name_nodes(off, nodes)} "
            f"{cause}. If it is no random walk, set shift_type to adjacency."
        )
        yield Finding(Reason("row_sums", message, labels(off, nodes)))

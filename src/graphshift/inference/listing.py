"""The links that a result lists, and the reasons to doubt them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.estimate import Reason
from graphshift.fit.fits import Fit
from graphshift.inference.finding import Finding
from graphshift.inference.verdict import doubts, rivals_of, steady_links
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings


@dataclass(frozen=True, eq=False)
class Listing:
    """A model with the listed links alone. The arrays have one value for each of them."""

    model: Model
    filter: Array
    """H with every link of the fit."""
    std_error: Array
    is_open: Mask
    reasons: tuple[Reason, ...]
    bar: float
    """The z-score that a link had to reach."""

    @property
    def z_score(self) -> Array:
        return np.asarray(np.abs(self.model.weights) / self.std_error.clip(np.finfo(float).tiny))


def list_links(
    best: Fit,
    fits: Sequence[Fit],
    found: Sequence[Finding],
    moments: MomentConditions,
    settings: Settings,
) -> Listing:
    """Every link of a fit that nothing puts in doubt; otherwise those that hold regardless."""
    model, rivals, space = best.model, rivals_of(best, fits), best.model.space
    reasons = (*doubts(best, rivals, moments, settings), *(finding.reason for finding in found))
    weights, errors = model.spread(model.weights), model.spread(best.precision.std_error)
    listed, is_open = model.support.copy(), np.zeros_like(model.support)
    if reasons:
        listed, is_open = (model.spread(mask) != 0 for mask in steady_links(best, rivals, moments))
    for finding in found:
        if finding.withheld is not None:
            withheld = finding.withheld | (finding.withheld.T & space.symmetric)
            listed &= ~withheld | space.required
        if finding.open is not None:
            is_open |= finding.open & ~space.required
        if finding.added is not None:
            extra, error = finding.added
            new = space.allowed & ~(listed | listed.T)
            new &= extra != 0 if space.may_be_negative else extra > 0
            weights, errors = np.where(new, extra, weights), np.where(new, error, errors)
            listed, is_open = listed | new, is_open | new
    at = np.nonzero(listed)
    shown = replace(model, rows=at[0], columns=at[1], weights=weights[at])
    is_open &= not space.symmetric
    return Listing(shown, model.filter, errors[at], is_open[at], reasons, best.cut**0.5)

"""The edges that the user requires, in every kind of experiment."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from graphshift.estimate import Estimate, Reason, some
from graphshift.inference.finding import labels
from graphshift.model.settings import Settings


def with_required(estimate: Estimate, settings: Settings, nodes: tuple[str, ...]) -> Estimate:
    """A required edge keeps an allowed sign, and raises a doubt if it fails its own test."""
    required = settings.shifts.required & ~np.eye(len(nodes), dtype=bool)
    if not required.any() or estimate.std_error is None:
        return estimate
    shift, sign = estimate.shift, settings.shifts.kind.edge_sign
    if settings.signed is False:  # A weight of zero would take it off the list.
        least = np.finfo(float).eps * max(np.abs(shift).max(), 1)
        shift = np.where(required & (sign * shift <= 0), sign * least, shift)
    cut = chdtri(1, settings.false_edge_risk / required.sum())
    unseen = required & ~(shift**2 >= cut * estimate.std_error**2)
    if not unseen.any():
        return replace(estimate, shift=shift)
    ends = labels(unseen, nodes)
    message = (
        f"The data do not support the required edges between {some(ends)}. Take them out of "
        "required_edges, or take more samples."
    )
    reasons = (*estimate.reasons, Reason("unsupported_edges", message, ends))
    return replace(estimate, shift=shift, reasons=reasons)

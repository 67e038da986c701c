"""One network from several independent experiments on it: their log Bayes factors add."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from graphshift.aliases import Array
from graphshift.estimate import Estimate
from graphshift.inference.posterior import CERTAIN
from graphshift.inference.usability import doubts_of
from graphshift.model.families import family_named

DECIDED = 5.0  # A direction whose log-odds lead its reverse's by this much is not open.
RECOUNTED = ("no_edges", "faint_edges", "not_perturbed")  # Doubts that another experiment may lift.


def combined(estimates: Sequence[Estimate]) -> Estimate:
    """Each edge has the weight of the first estimate that lists it, on the scale of the first."""
    first = estimates[0]
    if len(estimates) == 1:
        return first
    scores = np.array([e.score for e in estimates if e.score is not None])
    rate = np.mean(expit(scores)) + 1 / scores[0].size
    score = (scores.sum(axis=0) - (len(scores) - 1) * logit(min(rate, 0.5))).clip(-CERTAIN, CERTAIN)
    parts = [e.scaled(scale_between(first, e)) for e in estimates]
    lists = np.array([part.edges for part in parts])
    source = lists.argmax(axis=0)[None]

    def picked(matrices: list[Array | None], absent: float) -> Array:
        stack = [np.full(score.shape, absent) if m is None else m for m in matrices]
        return np.asarray(np.take_along_axis(np.array(stack), source, axis=0)[0])

    is_open = picked([part.direction_open for part in parts], 0) != 0  # type: ignore[misc]
    lead = score - score.T
    listed = lists.any(axis=0) & np.where(is_open, lead > -DECIDED, score > 0)
    is_open &= listed & (lead < DECIDED)
    score = np.where(is_open, -np.logaddexp(-score, -lead), score)
    shift = picked([part.shift for part in parts], 0) * listed + np.diag(first.shift.diagonal())
    name, coefficients = first.filter_model.family, first.filter_model.coefficients
    merged = replace(
        first,
        shift=shift,
        filter=family_named(name, coefficients).filter(shift)
        if name and first.lag is None
        else first.filter,
        score=score,
        weight=picked([part.weight for part in parts], 0),
        std_error=picked([part.std_error for part in parts], np.nan),
        q_value=picked([part.q_value for part in parts], 1),
        direction_open=is_open,
        lag=next((e.lag for e in estimates if e.lag is not None), None),
        notes=tuple(dict.fromkeys(note for e in estimates for note in e.notes)),
        repairs=tuple(repair for e in estimates for repair in e.repairs),
        experiments=tuple(dict.fromkeys(name for e in estimates for name in e.experiments)),
        held_out=next((e.held_out for e in estimates if e.held_out), None),
    )
    reasons = [r for e in estimates for r in e.reasons if r.code not in RECOUNTED]
    reasons += (r for r in doubts_of(merged) if r.code in RECOUNTED)
    return replace(merged, reasons=tuple({r.code: r for r in reversed(reasons)}.values())[::-1])


def scale_between(first: Estimate, other: Estimate) -> float:
    """The factor that best turns the other's weights into the first's, on the edges they share."""
    shared = first.edges & other.edges
    return (
        float(np.median(np.abs(first.shift[shared] / other.shift[shared]))) if shared.any() else 1.0
    )

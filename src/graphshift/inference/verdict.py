"""Whether a fit can be trusted, and which of its edges hold if it cannot."""

from collections.abc import Sequence

import numpy as np

from graphshift.aliases import Mask
from graphshift.estimate import Reason
from graphshift.fit.fits import Fit
from graphshift.fit.standard_errors import precision, resampled_error
from graphshift.initial.shortcuts import may_be_a_filter
from graphshift.initial.starts import DENSE, names_first_order
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.settings import Settings

CLEAR = 2.0  # An edge is clear of the noise at this many times the z-score that it had to reach.
FAINT_SHARE = 0.04  # With more edges than this near the limit, others likely lie below it.
RIVAL_LEAD = 0.6  # In links' worth of deviance. A rival with one idle unknown more trails by 1.
RIVAL_MISFIT = 3.0  # When no fit passes, those within this factor of the best misfit are rivals.
RIVAL_SHARE = 0.04  # Rivals that differ in fewer of their edges tell the same story.
STEADY_MARGIN = 1.3  # In standard errors: an edge this far above the cut holds in 90% of resamples.
FEW_SAMPLES = 30  # For each node. With fewer, H is often too noisy for the search.
RUNAWAY = 4.0  # Times the weight that nine edges in ten stay under.
OPEN_Z = 3.0  # A direction is open if the edge falls below this beside its own reverse.

SHORTCUTS = Reason(
    "shortcuts",
    "Many edges look like the two-step paths of others, so the true network may be a sparser one "
    "that the search did not find. Name the filter_family and order if you know them.",
)


def rivals_of(best: Fit, fits: Sequence[Fit]) -> list[Fit]:
    """The other fits that the data cannot rule out."""
    others = [fit for fit in fits if fit is not best]
    if best.test.passed:
        return [fit for fit in others if best.lead_over(fit) < RIVAL_LEAD]
    return [fit for fit in others if fit.test.misfit < RIVAL_MISFIT * best.test.misfit]


def doubts(
    best: Fit, rivals: Sequence[Fit], moments: MomentConditions, settings: Settings
) -> list[Reason]:
    """Every reason not to rely on this fit."""
    model, reasons, named = best.model, [], names_first_order(settings)
    shortcuts = [SHORTCUTS] if not named and may_be_a_filter(model) else []
    if not best.test.passed:
        return [_poor_fit(best, moments), *shortcuts]
    optional = ~model.space.required[model.rows, model.columns]
    edges = model.rows != model.columns
    faint = int(np.sum(edges & optional & (best.precision.z_score < CLEAR * np.sqrt(best.cut))))
    if not edges.any():
        message = "No edge stands out from the noise. If the nodes do interact, take more samples."
        reasons.append(Reason("no_edges", message))
    if faint > FAINT_SHARE * edges.sum():
        message = (
            f"{faint} of {edges.sum()} edges are near the limit of detection, so fainter ones may "
            "be missing. Four times the samples would halve that limit."
        )
        reasons.append(Reason("faint_edges", message))
    if _has_runaway_weight(best):
        message = (
            "The largest weight dwarfs the rest and yet is measured worse than most, so the edges "
            "around it may be wrong. Take more samples, or give required or forbidden edges."
        )
        reasons.append(Reason("runaway_weight", message))
    differing = max((np.sum(model.support != fit.model.support) for fit in rivals), default=0)
    if differing > RIVAL_SHARE * edges.sum():
        message = (
            f"Another network, which differs in {differing} edges, fits the data as well. Name "
            "the filter_family and order, give required or forbidden edges, or take more samples."
        )
        reasons.append(Reason("rival_fit", message))
    full = len(model.weights) > DENSE * model.space.allowed.sum()
    if (full or len(model.parameters) - 1 > DENSE * best.misfit.dof) and not named:
        message = (
            "The model has about as many unknowns as the data have numbers, so any filter family "
            "would fit. Name the filter_family if you know it."
        )
        reasons.append(Reason("too_dense", message))
    return reasons + shortcuts


def _has_runaway_weight(best: Fit) -> bool:
    """Where paths outweigh edges, H hardly changes if the edges into a node grow as those out of it
    shrink, so a fit can slide far that way. A weight that is large in truth is also well measured.
    """
    edges = best.model.rows != best.model.columns
    if best.model.family.order < 2 or not edges.any():
        return False
    sizes, z_scores = np.abs(best.model.weights[edges]), best.precision.z_score[edges]
    large = sizes.max() > RUNAWAY * np.quantile(sizes, 0.9)
    return bool(large and z_scores[sizes.argmax()] < np.median(z_scores))


def _poor_fit(best: Fit, moments: MomentConditions) -> Reason:
    message = (
        f"No sparse network explains the data: the best leaves {best.test.misfit:.3g} times the "
        f"misfit that noise would. {moments.suspects}"
    )
    if any(own.samples < FEW_SAMPLES * len(moments.units) for own in moments.covariances):
        message += " Or the samples are too few for the search: take ten times as many."
    return Reason("poor_fit", message)


def _unexplained_factor(best: Fit, moments: MomentConditions) -> float:
    """By how much the variances grow if what a free H explains, and the fit does not, is noise.

    The fit spreads its misfit over all the numbers in the data, but this part lies in H alone.
    """
    if best.test.passed:
        return 1.0
    model, misfit = best.model, best.misfit
    free = sum(term.evaluate(moments.guesses[0], moments.variances)[0] for term in misfit.terms)
    absent = max(model.space.allowed.sum() - len(model.weights), 1)
    each = (best.point.deviance - free) / absent * misfit.dof / misfit.expected
    return float(max(each / best.dispersion, 1.0))


def steady_links(best: Fit, rivals: Sequence[Fit], moments: MomentConditions) -> tuple[Mask, Mask]:
    """For each link: does it hold across starts and resamples, and is its direction open?"""
    model = best.model
    at = (model.rows, model.columns)
    error = best.precision.std_error * np.sqrt(_unexplained_factor(best, moments))
    error = np.maximum(error, resampled_error(model, best.misfit))
    steady = np.abs(model.weights) > (np.sqrt(best.cut) + STEADY_MARGIN) * error
    is_open = np.zeros_like(steady)
    for rival in rivals:
        steady &= (rival.model.support | rival.model.support.T)[at]
        is_open |= ~rival.model.support[at]
    reverses = model.spread(steady).T.astype(bool) & model.space.allowed & ~model.support
    if reverses.any():
        both = model.on(model.support | reverses)
        z_score = both.spread(precision(both, best.misfit, best.dispersion).z_score)
        is_open |= reverses.T[at] & (z_score[at] < OPEN_Z)
    return steady | model.space.required[at], is_open & steady

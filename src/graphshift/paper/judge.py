"""The verdict on a shift that another method found."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import no_progress
from graphshift.constraints import settings_of
from graphshift.data.dataset import Dataset
from graphshift.estimate import Estimate, Reason
from graphshift.experiments import experiments_of
from graphshift.experiments.base import FilterExperiment
from graphshift.fit.fits import fit_test
from graphshift.fit.information import leading_block
from graphshift.inference.network import INHIBITS, fit_network
from graphshift.inference.report import effect_sign
from graphshift.inference.verdict import MISSED_SHARE
from graphshift.initial.starts import Starts
from graphshift.model.families import Family
from graphshift.model.objective import Objective, Point
from graphshift.model.scale import edge_sizes
from graphshift.model.settings import Settings
from graphshift.model.space import space_of
from graphshift.options import Options

STEPS = 8  # Gauss-Newton steps on a handful of coefficients, from a regression on H.
FAINT = 0.01  # A node that responds to itself less than this share of an edge has no sign.


def judge(estimate: Estimate, problem: Dataset, options: Options) -> Estimate:
    """Put the shift to the fit test as it stands: only the filter on it is fitted."""
    ((kind, _),) = experiments_of(problem, options.input_model)
    assert isinstance(kind, FilterExperiment)
    moments, settings = kind.prepare(problem, settings_of(problem.nodes, options), no_progress)
    space = space_of(settings.shifts, settings)
    shift = moments.in_common_units(estimate.shift)
    weights = shift - shift.diagonal().min() * np.eye(len(shift)) * (not space.balanced)
    objective, weights = moments.coarse, weights * space.allowed
    starts = [
        start
        for guess in moments.guesses
        for start in Starts(guess, moments, space, settings, lambda: None).on(weights)
    ]
    if not starts:
        return replace(estimate, reasons=(Reason("no_edges", "The program found no edge."),))
    point = _fit_filter(objective.evaluate(min(starts, key=lambda s: s.score).model), objective)
    estimate = _as_effects(estimate, point.model.family, settings)
    test = fit_test(point, objective, moments)
    if test.misfit < moments.noise.rounding:  # A solver's tolerance is a rounding too.
        test = replace(test, p_value=1.0, passed=True)
    if test.passed:
        joint = fit_network(
            moments,
            settings,
            problem,
            lambda fit: kind.diagnose(fit, moments, problem),
            no_progress,
        )
        return replace(estimate, fit_test=test, reasons=_second_opinion(estimate, joint))
    message = (
        f"No filter on this network explains the data: the best leaves {test.misfit:.3g} times "
        "the misfit that sampling would. The convex program of two_step is weak on sampled data. "
        "Use method joint."
    )
    return replace(estimate, fit_test=test, reasons=(Reason("poor_fit", message),))


def _as_effects(estimate: Estimate, family: Family, settings: Settings) -> Estimate:
    """With the sign of the effects, and under `scale: auto` in natural units if f is iir."""
    if settings.shift_type != "adjacency" or settings.scale == "natural":
        return estimate
    shift, (own, other) = estimate.shift, np.abs(family.coefficients[:2])
    effect = effect_sign(family, has_own_response=own > FAINT * other * np.abs(shift).max())
    sign = 1.0 if settings.signed is False else effect
    estimate = replace(estimate, shift=sign * shift + 0.0, notes=(INHIBITS,) * (sign != effect))
    if settings.scale != "auto":
        return estimate
    if family.name != "iir" or shift.diagonal().all():
        return replace(estimate, resolved=(*estimate.resolved, ("scale", "max")))
    return replace(
        estimate,
        shift=estimate.shift * other / own,
        resolved=(*estimate.resolved, ("scale", "natural")),
    )


def _second_opinion(estimate: Estimate, other: Estimate) -> tuple[Reason, ...]:
    """A shift may fit and yet have edges that the data do not need. The joint fit tests each."""
    own, theirs = (edge_sizes(shift) != 0 for shift in (estimate.shift, other.shift))
    differing = np.sum(own != theirs)
    if other.reasons or differing <= MISSED_SHARE * own.sum():
        return other.reasons
    message = (
        f"Another network, which differs in {differing} edges, fits the data as well or better. "
        "Method joint finds it."
    )
    return (Reason("rival_fit", message),)


def _fit_filter(point: Point, objective: Objective) -> Point:
    """Fit the coefficients and the variances, with the weights held."""
    for _ in range(STEPS if point.deviance < np.inf else 0):
        model = point.model
        covariance = leading_block(model, objective.curvatures(model)).factor().inverse()
        step = np.zeros(len(model.parameters))
        step[: model.first_link] = covariance @ point.score[: model.first_link]
        trial = objective.evaluate(model.at(model.parameters + step))
        if not trial.deviance < point.deviance - 1:
            break
        point = trial
    return point

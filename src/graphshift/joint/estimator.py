"""The front door of the joint fit."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Progress, no_progress
from graphshift.errors import InvalidInputError
from graphshift.estimate import Estimate, FilterModel, Reason
from graphshift.joint.evidence import Evidence
from graphshift.joint.explore import Exploration
from graphshift.joint.fits import Fit
from graphshift.joint.gather import gather
from graphshift.joint.listing import list_links
from graphshift.joint.report import express, q_values
from graphshift.options import Options
from graphshift.problem import Problem
from graphshift.shift.sets import ShiftSet, shift_set

FILTER_SHARE = 0.15  # Of the progress bar.
TYPICAL_TICKS = 300  # The search has no known length: the bar is at half of its share after these.


@np.errstate(all="ignore")  # A wrong start may overflow; its fit then loses.
def joint_fit(problem: Problem, options: Options, progress: Progress = no_progress) -> Estimate:
    """The sparsest network that explains the data, with its edge tests and any doubts."""
    options = _resolve(problem, options)
    shifts = shift_set(problem.nodes, options)
    evidence = gather(
        problem, options, shifts, lambda stage, done: progress(stage, FILTER_SHARE * done)
    )
    ticks = 0

    def tick() -> None:
        nonlocal ticks
        ticks += 1
        progress("Searching for the network", FILTER_SHARE + 0.8 * ticks / (ticks + TYPICAL_TICKS))

    exploration = Exploration(evidence, shifts, options, tick)
    exploration.run()
    progress("Testing the edges", 0.95)
    free = _unstructured(evidence)
    if exploration.best is None:
        message = "No sparse network could be found: H is dense, and so is its inverse."
        message += f" {evidence.suspects} Name the filter_family if you know it."
        return replace(free, reasons=(Reason("poor_fit", message),))
    return _structured(exploration.best, exploration.fits, free, problem, evidence, shifts, options)


def _resolve(problem: Problem, options: Options) -> Options:
    """Fill in the family that the other options, or the kind of experiment, imply."""
    implied = {
        "an order": "polynomial" if options.order else None,
        "scale natural": "iir" if options.scale == "natural" and not problem.series else None,
        "input_model independent": "iir" if options.input_model == "independent" else None,
    }
    family: str = options.filter_family
    for cause, needed in implied.items():
        if needed and family not in ("auto", needed):
            raise InvalidInputError(
                f"options: {cause} needs the filter_family {needed}, not {family}."
            )
        family = needed or family
    if problem.series is not None and family == "auto":
        return options.model_copy(update={"filter_family": "polynomial", "order": 1})
    return options.model_copy(update={"filter_family": family})


def _unstructured(evidence: Evidence) -> Estimate:
    """H as the data give it without a network."""
    filter, first = evidence.in_user_units(evidence.guesses[0]), evidence.first_fit
    estimate = Estimate(filter=filter, shift=np.zeros_like(filter))
    if first is None:
        return estimate
    return replace(estimate, stiefel_residual=first.stiefel_residual, repairs=tuple(first.repairs))


def _structured(
    best: Fit,
    fits: list[Fit],
    free: Estimate,
    problem: Problem,
    evidence: Evidence,
    shifts: ShiftSet,
    options: Options,
) -> Estimate:
    listing = list_links(best, fits, problem, evidence, options)
    model, shown = best.model, express(listing, problem, evidence, shifts, options)

    def per_edge(values: Array) -> Array:
        return np.abs(model.space.matrix(listing.model.spread(values)))

    noise = model.variances * evidence.units**2 if len(model.variances) == len(free.filter) else 0
    sign = -1 if not evidence.sign_fixed and np.trace(model.filter) < 0 else 1
    edges = shown.shift[~np.eye(len(free.filter), dtype=bool)] * shifts.kind.edge_sign
    described = FilterModel(
        shown.family.name,
        tuple(shown.family.coefficients.tolist()),
        max(float(np.mean(noise)), 0.0),
    )
    withheld = not edges.any() and (model.rows != model.columns).any()
    return replace(
        free,
        filter=sign * evidence.in_user_units(model.filter) if best.test.passed else free.filter,
        shift=shown.shift,
        filter_model=FilterModel() if withheld else described,
        std_error=abs(shown.slope) * evidence.in_user_units(per_edge(listing.std_error)),
        q_value=per_edge(q_values(listing.z_score, int(model.space.allowed.sum()))),
        direction_open=per_edge(listing.is_open.astype(float)) != 0,
        fit_test=best.test,
        reasons=listing.reasons,
        resolved=(
            ("filter_family", shown.family.name),
            ("order", shown.family.order if shown.family.name == "polynomial" else None),
            ("signed", options.signed is True or bool((edges < 0).any())),
            ("symmetric", shifts.symmetric),
            ("self_loops", shifts.self_loops or shown.has_loops),
        ),
    )

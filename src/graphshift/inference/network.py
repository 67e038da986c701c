"""From moment conditions on H to an estimate."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Progress
from graphshift.data.dataset import Dataset
from graphshift.estimate import Estimate, FilterModel, Reason
from graphshift.fit.fits import Fit
from graphshift.fit.multistart import Exploration
from graphshift.inference.finding import Finding
from graphshift.inference.listing import list_links
from graphshift.inference.report import express, q_values
from graphshift.inference.row_sums import row_sum_findings
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.sets import ShiftSet
from graphshift.model.settings import Settings

TYPICAL_TICKS = 300  # The search has no known length: the bar is at half of its share after these.


def fit_network(
    moments: MomentConditions,
    settings: Settings,
    problem: Dataset,
    diagnose: Callable[[Fit], Iterable[Finding]],
    progress: Progress,
) -> Estimate:
    """The sparsest network that meets the moment conditions, with its edge tests and any doubts."""
    shifts, ticks = settings.shifts, 0

    def tick() -> None:
        nonlocal ticks
        ticks += 1
        progress("Searching for the network", 0.9 * ticks / (ticks + TYPICAL_TICKS))

    exploration = Exploration(moments, shifts, settings, tick)
    exploration.run()
    progress("Testing the edges", 0.95)
    free = _unstructured(moments)
    if exploration.best is None:
        message = "No sparse network could be found: H is dense, and so is its inverse."
        message += f" {moments.suspects} Name the filter_family if you know it."
        return replace(free, reasons=(Reason("poor_fit", message),))
    found = list(diagnose(exploration.best))
    if settings.shift_type == "random_walk":
        found += row_sum_findings(exploration.best, problem.nodes)
    return _structured(
        exploration.best, exploration.fits, found, free, problem, moments, shifts, settings
    )


def _unstructured(moments: MomentConditions) -> Estimate:
    """H as the data give it without a network."""
    filter, first = moments.in_user_units(moments.guesses[0]), moments.first_fit
    estimate = Estimate(filter=filter, shift=np.zeros_like(filter))
    if first is None:
        return estimate
    return replace(estimate, stiefel_residual=first.stiefel_residual, repairs=tuple(first.repairs))


def _structured(
    best: Fit,
    fits: list[Fit],
    found: list[Finding],
    free: Estimate,
    problem: Dataset,
    moments: MomentConditions,
    shifts: ShiftSet,
    settings: Settings,
) -> Estimate:
    listing = list_links(best, fits, found, moments, settings)
    model, shown = best.model, express(listing, problem, moments, shifts, settings)

    def per_edge(values: Array) -> Array:
        return np.abs(model.space.matrix(listing.model.spread(values)))

    noise = model.variances * moments.units**2 if len(model.variances) == len(free.filter) else 0
    sign = -1 if not moments.sign_fixed and np.trace(model.filter) < 0 else 1
    edges = shown.shift[~np.eye(len(free.filter), dtype=bool)] * shifts.kind.edge_sign
    described = FilterModel(
        shown.family.name,
        tuple(shown.family.coefficients.tolist()),
        max(float(np.mean(noise)), 0.0),
    )
    withheld = not edges.any() and (model.rows != model.columns).any()
    return replace(
        free,
        filter=sign * moments.in_user_units(model.filter) if best.test.passed else free.filter,
        shift=shown.shift,
        filter_model=FilterModel() if withheld else described,
        std_error=abs(shown.slope) * moments.in_user_units(per_edge(listing.std_error)),
        q_value=per_edge(q_values(listing.z_score, int(model.space.allowed.sum()))),
        direction_open=per_edge(listing.is_open.astype(float)) != 0,
        fit_test=best.test,
        reasons=listing.reasons,
        resolved=(
            ("filter_family", shown.family.name),
            ("order", shown.family.order if shown.family.name == "polynomial" else None),
            ("signed", settings.signed is True or bool((edges < 0).any())),
            ("symmetric", shifts.symmetric),
            ("self_loops", shifts.self_loops or shown.has_loops),
        ),
    )

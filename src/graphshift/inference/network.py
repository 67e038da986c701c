"""From moment conditions on H to an estimate."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Progress
from graphshift.data.dataset import Dataset
from graphshift.errors import TimeLimitError
from graphshift.estimate import Estimate, FilterModel, Reason
from graphshift.fit.fault_notes import fault_notes
from graphshift.fit.fits import Fit, refine
from graphshift.fit.multistart import Exploration
from graphshift.inference.finding import Finding
from graphshift.inference.grades import grade
from graphshift.inference.held_out import held_out
from graphshift.inference.listing import Listing, list_links
from graphshift.inference.posterior import CERTAIN
from graphshift.inference.report import express
from graphshift.inference.rivals import Field, overlooked_noise, weigh
from graphshift.inference.row_sums import row_sum_findings
from graphshift.model.families import Heat, Iir, Polynomial
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.parameters import Model, model_of
from graphshift.model.settings import Settings
from graphshift.model.space import space_of
from graphshift.progress import part_of, ticker

INHIBITS = Reason(
    "inhibits",
    "The edges inhibit. Their weights are positive only because signed or shift_type says so.",
)


def fit_network(
    moments: MomentConditions,
    settings: Settings,
    problem: Dataset,
    diagnose: Callable[[Fit], Iterable[Finding]],
    progress: Progress,
) -> Estimate:
    """The sparsest network that meets the moment conditions, with its edge tests and any doubts."""
    field = _search(moments, settings, ticker(part_of(progress, 0, 0.9)))
    progress("Testing the edges", 0.95)
    best = field.best
    found = list(diagnose(best))
    if settings.shift_type == "random_walk":
        found += row_sum_findings(best, problem.nodes)
    grades = grade(field, moments)
    listing = list_links(field, grades, found, moments, settings, problem.nodes)
    estimate = _estimate(best, listing, moments, settings)
    notes = fault_notes(best, moments, problem.nodes)
    estimate = replace(estimate, notes=(*estimate.notes, *notes))
    if (first := moments.first_fit) is None:
        return estimate
    return replace(estimate, stiefel_residual=first.stiefel_residual, repairs=tuple(first.repairs))


def _search(moments: MomentConditions, settings: Settings, tick: Callable[[], None]) -> Field:
    """Every fit that the starts lead to, weighed."""

    def explore(own: MomentConditions) -> Exploration:
        exploration = Exploration(own, settings, tick)
        exploration.run()
        return exploration

    first = explore(moments)
    best = first.best or refine(_edgeless(moments, settings), moments, settings, tick)
    fits = first.fits
    if noise := overlooked_noise(best, moments, settings.false_edge_risk):
        with suppress(TimeLimitError):
            fits += explore(replace(moments, noise=replace(moments.noise, least=noise))).fits
    return weigh(best, fits, settings)


def _edgeless(moments: MomentConditions, settings: Settings) -> Model:
    """Where no start came of H, the score tests of this model still rank the pairs."""
    guess = moments.guesses[0]
    gain = np.copysign(np.linalg.norm(guess) / len(guess) ** 0.5, np.trace(guess))
    family = {
        "iir": Iir(np.array([1, -1]) / gain),
        "heat": Heat(np.array([gain, 1])),
    }.get(settings.filter_family, Polynomial(gain * 0.5 ** np.arange(1 + (settings.order or 1))))
    return model_of(space_of(settings.shifts, settings), family, 0 * guess, moments.variances)


def _estimate(
    best: Fit, listing: Listing, moments: MomentConditions, settings: Settings
) -> Estimate:
    model, count = best.model if listing.reasons else listing.model, len(moments.units)
    flipped = not moments.sign_fixed and np.trace(model.filter) < 0
    shown = express(listing, model.family.negated() if flipped else model.family, moments, settings)
    filter = (-1 if flipped else 1) * model.filter if best.test.passed else moments.guesses[0]
    apart, allowed = ~np.eye(count, dtype=bool), model.space.allowed

    def per_pair(values: Array, others: Array | float) -> Array:
        """Values of links for every pair that may have one, with `others` elsewhere."""
        own, may = values, allowed
        if model.space.symmetric:
            own, may = np.where(allowed, values, values.T), allowed | allowed.T
        return np.where(may & apart, own, others)

    noise = model.variances * moments.units**2 if len(model.variances) == count else 0
    edges = shown.shift[apart] * settings.shifts.kind.edge_sign
    described = FilterModel(
        shown.family.name,
        tuple(shown.family.coefficients.tolist()),
        max(float(np.mean(noise)), 0.0),
    )
    withheld = not edges.any() and (model.rows != model.columns).any()
    weight = shown.slope * moments.in_user_units(per_pair(listing.weight, 0))
    return Estimate(
        filter=moments.in_user_units(filter),
        shift=shown.shift,
        filter_model=FilterModel() if withheld else described,
        score=per_pair(listing.score.clip(-CERTAIN, CERTAIN), -CERTAIN),
        weight=np.where(shown.shift != 0, shown.shift, weight),
        std_error=abs(shown.slope) * moments.in_user_units(per_pair(listing.std_error, np.nan)),
        q_value=per_pair(listing.q_value, 1),
        direction_open=listing.is_open,
        fit_test=best.test,
        reasons=listing.reasons,
        notes=(INHIBITS,) * shown.inhibits,
        held_out=held_out(best),
        resolved=(
            ("filter_family", shown.family.name),
            ("order", shown.family.order if shown.family.name == "polynomial" else None),
            ("signed", settings.signed is True or bool((edges < 0).any())),
            ("symmetric", settings.shifts.symmetric),
            ("self_loops", settings.shifts.self_loops or shown.has_loops),
            ("scale", shown.scale),
        ),
    )

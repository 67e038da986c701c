"""Inputs whose covariances or means are known: the paper's experiment."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from graphshift.aliases import Array, Progress
from graphshift.data.artefacts import without_artefacts
from graphshift.data.dataset import Condition, Dataset
from graphshift.estimate import Estimate, Reason, some
from graphshift.experiments.base import FilterExperiment
from graphshift.experiments.scaling import NEGLIGIBLE, of_unknown_noise, units_of
from graphshift.filter import FilterFit, fit_filter
from graphshift.fit.faults import with_faults
from graphshift.fit.fits import Fit
from graphshift.fit.noise import REPLICA_SAMPLES, disagreement
from graphshift.inference.finding import Finding, labels, name_nodes
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.noise_level import NoiseLevel, NoiseSource
from graphshift.model.objective import ROUNDING
from graphshift.model.settings import Settings
from graphshift.model.statistics import EXACT, covariance_data, mean_data, paired_data
from graphshift.model.terms import Covariance
from graphshift.simulate.signals import diffuse, effects, random_filter
from graphshift.simulate.trials import Design, Trial

ODD = 2.0  # Times the median misfit. A fit spreads the fault of one process over the others.
FEWEST_SAMPLES = 10  # With fewer, not even the noise can be told.


class KnownInputs(FilterExperiment):
    """Cy_m = H Cx_m H', with each Cx_m known."""

    name = "known"
    suspects = (
        "A node that was not measured, or a response that is not linear, is the usual cause: add "
        "the node, or drive the network more gently."
    )

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        return input_model == "known" or (
            input_model == "auto" and any(map(_has_inputs, data.processes))
        )

    def estimate(self, data: Dataset, settings: Settings, progress: Progress) -> Estimate:
        conditions, notes = [], []
        for given in data.conditions:
            clean, calmed = without_artefacts(given, data.nodes)
            conditions.append(clean)
            if calmed.any():
                message = (
                    f"In {given.label}, artefacts would have hidden the edges into "
                    f"{name_nodes(calmed, data.nodes)}. The fit took the {clean.samples:,} of "
                    f"{given.samples:,} samples that have none."
                )
                notes.append(Reason("artefacts", message, labels(calmed, data.nodes)))
        found = super().estimate(replace(data, conditions=tuple(conditions)), settings, progress)
        return replace(found, notes=(*notes, *found.notes))

    def diagnose(self, fit: Fit, moments: MomentConditions, data: Dataset) -> Iterable[Finding]:
        """Processes that no filter at all, sparse or not, reconciles with the others."""
        if fit.test.passed or not moments.contradictory:
            return
        free, processes = moments.guesses[0], _unpaired(data.conditions)
        misfits = [
            term.size(term.residual(free, moments.variances)) / term.expected
            for term in moments.coarse.terms[: len(processes)]
        ]
        odd = [
            p.label
            for p, own in zip(processes, misfits, strict=True)
            if own > ODD * np.median(misfits)
        ]
        if odd:
            message = (
                f"No filter explains {some(odd)} together with the other processes. Check that "
                "the input covariance is right and goes with those outputs, or leave them out."
            )
            yield Finding(Reason("poor_fit", message))

    def moment_conditions(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> MomentConditions:
        moments = known_inputs(data.processes, settings, progress)
        return with_faults(moments, lambda: progress("Looking for faults", 1.0))

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """Outputs, and the covariances of the inputs: the paper's experiment."""
        h = random_filter(shift, design.kind, design.order, rng)
        processes = diffuse(h, design.processes, design.samples, noise=design.noise, seed=rng)
        return Trial(true_shift=effects(shift, design.kind), true_filter=h, processes=processes)


def _has_inputs(process: Condition) -> bool:
    return process.input_covariance is not None or process.input_mean is not None


def _unpaired(processes: Sequence[Condition]) -> list[Condition]:
    return [p for p in processes if p.cross_covariance is None and p.input_covariance is not None]


def _from_few_samples(processes: Sequence[Condition]) -> FilterFit | None:
    """Where the samples are too few to determine a free H: the H nearest to a multiple of I.

    A sparse H has fewer unknowns, so the pairs of nodes can still be ranked.
    """
    inputs = [p.input_covariance for p in processes if p.input_covariance is not None]
    counts, nodes = [p.samples or np.inf for p in processes], len(processes[0].output_covariance)
    crosses = [p.cross_covariance for p in processes if p.cross_covariance is not None]
    is_paired = len(crosses) == len(processes)
    seen = sum(counts) - len(counts) + 1 if is_paired else max(counts)
    if len(inputs) < len(processes) or seen > nodes or sum(counts) < FEWEST_SAMPLES:
        return None
    xx = np.mean(inputs, axis=0)
    if not xx.diagonal().all() or any(p.input_mean is not None for p in processes):
        return None
    if not is_paired:
        yy = np.mean([p.output_covariance for p in processes], axis=0)
        return FilterFit(filter=np.sqrt(np.median(yy.diagonal() / xx.diagonal())) * np.eye(nodes))
    yx = np.mean(crosses, axis=0)
    gain = np.median(yx.diagonal() / xx.diagonal())
    nearest = gain * np.eye(nodes) + (yx - gain * xx) @ np.linalg.pinv(xx, hermitian=True)
    return FilterFit(filter=nearest, sign_fixed=True)


def known_inputs(
    processes: Sequence[Condition], settings: Settings, progress: Progress
) -> MomentConditions:
    """Covariance terms, and regressions on pairs and means, with the paper's fit as the start."""
    shifts = settings.shifts
    first = _from_few_samples(processes) or fit_filter(
        processes,
        symmetric=shifts.symmetric,
        beta=settings.beta,
        seed=settings.seed,
        progress=progress,
    )
    n = len(first.filter)
    inputs = [p.input_covariance for p in processes if p.input_covariance is not None]
    units = units_of(inputs or [np.eye(n)], shifts)
    guesses = [h / units[:, None] * units for h in (first.filter, *first.rivals)]

    def covariances(uncounted: float) -> list[Covariance]:
        return covariance_data(_unpaired(processes), units, known_inputs=True, uncounted=uncounted)

    def noise_of(data: Sequence[Covariance]) -> float | None:
        return disagreement(data, guesses[0], shifts.symmetric, settings.seed)

    if all(p.samples for p in processes):
        data, uncounted = covariances(EXACT), EXACT
        level = NoiseLevel(overdispersion=cache(lambda: noise_of(data) or 1.0))
    else:
        noise = noise_of(covariances(REPLICA_SAMPLES))
        uncounted = min(REPLICA_SAMPLES / noise, EXACT) if noise else EXACT
        data, source = (
            covariances(uncounted),
            NoiseSource.DISAGREEMENT if noise else NoiseSource.RESIDUALS,
        )
        level = NoiseLevel(source, least=uncounted / EXACT, rounding=NEGLIGIBLE * uncounted)
    pairs = sum((p.samples or 1) - 1 for p in processes if p.cross_covariance is not None)
    regressions = [paired_data(processes, units), mean_data(processes, units, uncounted)]
    moments = MomentConditions(
        units=units,
        covariances=data,
        regressions=[regression for regression in regressions if regression is not None],
        guesses=guesses,
        variances=np.zeros(n if data else 0),
        noise=level,
        is_transition=all(p.is_series for p in processes),
        sign_fixed=first.sign_fixed or pairs > 0,
        first_fit=first,
    )
    if 0 < pairs <= n and not data:  # Regression fits so few pairs exactly, whatever their noise.
        return of_unknown_noise(moments, NEGLIGIBLE / ROUNDING)
    return moments

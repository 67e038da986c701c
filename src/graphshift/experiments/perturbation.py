"""Pushes of unknown strength on known nodes: knock-outs, drugs, screens and measured responses."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import chdtri, fdtr

from graphshift.aliases import Array, Mask, Progress
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.driven import as_pushes, is_driven
from graphshift.data.responses import Responses, responses_of
from graphshift.errors import InvalidInputError, NotIdentifiableError
from graphshift.estimate import Estimate, Reason, some
from graphshift.experiments.base import with_family, with_order
from graphshift.inference.finding import labels
from graphshift.inference.pushes import fit_pushes
from graphshift.inference.samples import sample_network
from graphshift.inference.usability import doubts_of
from graphshift.model.settings import Settings
from graphshift.process import Process
from graphshift.progress import ticker
from graphshift.simulate.trials import Design, Trial, noisy, stable

CHANCE = 0.01  # How often a note may name a push that is as it should be.
FEWEST_CELLS = 50  # With fewer replicates in all, a covariance adds more error than it removes.
PUSHES = (1.0, 3.0)  # Of a simulated push, in its target's standard deviations.
CLAMPED = 0.5  # A clamp leaves less than this share of its target's variance.
ROOTED = Reason(
    "root_scale",
    "The noise grows with the level, so roots of the readings were fitted. The weights are in the "
    "readings' own units, and hold on average over changes as large as those that were seen.",
)


class Perturbations:
    """A push on node j shifts the means by column j of H = (I - S)^-1, times its strength."""

    name: ClassVar[str] = "perturbation"

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        if condition.filter is not None:
            return condition.filter_error is not None or bool(np.isnan(condition.filter).any())
        if input_model != "auto" or condition.is_series or condition.input_covariance is not None:
            return is_driven(condition) and not condition.is_series and input_model == "known"
        return is_driven(condition) or any(process.targets for process in data.processes)

    def constrain(self, settings: Settings) -> Settings:
        """A push of unknown strength cannot tell a self-loop from a larger push."""
        if settings.shifts.symmetric or settings.shift_type != "adjacency":
            raise InvalidInputError(
                "options: pushes show a directed network, so leave symmetric and shift_type alone."
            )
        return replace(with_family(settings, "iir", "a perturbation"), self_loops=False)

    def estimate(self, data: Dataset, settings: Settings, progress: Progress) -> Estimate:
        """From the means and the covariances where the samples allow; else from the means."""
        settings, data = with_order(self.constrain(settings)), as_pushes(data)
        responses = responses_of(data)
        if _has_covariance(data):
            estimate = sample_network(data, settings, progress)
        else:
            estimate = _from_means(responses, data.nodes, settings, ticker(progress))
        notes = [ROOTED] * bool((responses.unit != 1).any())
        notes += _kinds_of_push(data, responses, estimate)
        return replace(estimate, notes=(*estimate.notes, *notes)).in_units(responses.unit)

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """A control, and an additive push on each node; they share the design's samples."""
        shift, n = stable(shift), len(shift)
        h = np.linalg.inv(np.eye(n) - shift)
        pushes = np.diag(rng.uniform(*PUSHES, n) * np.linalg.norm(h, axis=1) / h.diagonal())
        cells = max(design.samples // (n + 1), 1)

        def measured(inputs: Array | float, *targets: str) -> Process:
            rows = (inputs + rng.standard_normal((cells, n))) @ h.T
            return Process(observations=noisy(rows, design.noise, rng), targets=targets)

        pushed = [measured(-push, str(j)) for j, push in enumerate(pushes)]
        return Trial(true_shift=shift, true_filter=h, processes=[measured(0), *pushed])


def _has_covariance(data: Dataset) -> bool:
    spare = sum((c.samples or 1) - 1 for c in data.conditions if c.covariance is not None)
    spare = data.within.samples if data.within else spare
    return data.filter is None and spare >= max(FEWEST_CELLS, 2 * len(data.nodes))


def _from_means(
    responses: Responses, nodes: tuple[str, ...], settings: Settings, tick: Callable[[], None]
) -> Estimate:
    if responses.usable.sum(axis=0).max() < 2:
        raise NotIdentifiableError(
            "No node was measured in two conditions that did not push it. Add controls, or "
            "perturb more nodes."
        )
    estimate = fit_pushes(responses, settings, tick)
    reasons = list(doubts_of(estimate))
    if idle := labels(responses.pushed.sum(axis=0) == 0, nodes):
        message = (
            f"No condition perturbs {some(idle)}, so edges from there may be missing. Perturb "
            "them, or measure many samples in each condition."
        )
        reasons.insert(0, Reason("not_perturbed", message, idle))
    return replace(estimate, reasons=tuple(reasons))


def _kinds_of_push(data: Dataset, responses: Responses, estimate: Estimate) -> Iterator[Reason]:
    """The pushes that did not merely add to their targets."""
    pushed, variance = responses.pushed, responses.variance + responses.baseline_variance
    squares = responses.values**2 / variance
    moved = (squares * pushed).max(axis=1) > chdtri(1, CHANCE)
    felt = (squares * ~pushed).max(axis=1) > chdtri(1, CHANCE / pushed.shape[1])
    clamped = _clamped(data, responses)
    left = (responses.values - responses.values @ estimate.shift.T) ** 2
    left /= variance + np.nan_to_num(variance, posinf=0) @ estimate.shift.T**2
    astray = (
        (left > chdtri(1, CHANCE / left.size)) & ~pushed & (moved & responses.known_noise)[:, None]
    )
    rest = pushed.any(axis=1) & ~moved & ~clamped & (pushed & np.isfinite(variance)).any(axis=1)
    for code, chosen, nodes, text in (
        ("idle_push", rest & ~felt, pushed, "moved no node by more than its noise"),
        ("blocking_push", rest & felt, pushed, "changed what the target passes on, not its level"),
        ("clamping_push", clamped, pushed, "held the target at one value"),
        ("off_target", astray.any(axis=1), astray, "moved nodes that no edge accounts for"),
    ):
        if chosen.any():
            named = labels(nodes[chosen].sum(axis=0) > 0, data.nodes)
            message = f"The push in {some(labels(chosen, responses.labels))} {text}."
            yield Reason(code, message + f" They are {some(named)}." * (nodes is astray), named)


def _clamped(data: Dataset, responses: Responses) -> Mask:
    """For each condition: whether a target varies far less than it does elsewhere."""
    clamped = np.zeros(len(responses.labels), dtype=bool)
    for k, process in enumerate(data.processes, len(clamped) - len(data.processes)):
        if process.targets and process.variance is not None and responses.known_noise:
            at, count = list(process.targets), process.samples or 1
            ratio = np.nan_to_num(process.variance / count / responses.variance[k], nan=1)[at].min()
            clamped[k] = ratio < CLAMPED and fdtr(count - 1, count - 1, ratio) < CHANCE / len(
                clamped
            )
    return clamped

"""Say which faults a fit has modelled, and at which nodes."""

from collections.abc import Iterator

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.estimate import Reason
from graphshift.fit.fits import Fit
from graphshift.model.low_rank import common_factors, sharing
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.noise_level import MAX_OVERDISPERSION
from graphshift.model.terms import Covariance

NAMED = 1 / 3  # Of the largest error of a gain: the sensors that are named.
SAME = 0.005  # Variances within this share of each other were made so.
FACTORED = 200  # Nodes. Past this, naming the causes of paired data would take longer than the fit.
FAINT = 0.2  # Of the strongest cause: weaker loadings only correct the direction of others.


def fault_notes(fit: Fit, moments: MomentConditions, nodes: tuple[str, ...]) -> tuple[Reason, ...]:
    """A note for each fault, with the labels of the nodes that it concerns."""
    return tuple(
        Reason(code, message, tuple(sorted(nodes[k] for k in np.flatnonzero(chosen))))
        for code, message, chosen in (*_gains(fit, moments), *_causes(fit, moments))
    )


def _covariances(fit: Fit) -> list[Covariance]:
    return [term.data for term in fit.objective.terms if isinstance(term.data, Covariance)]


def _gains(fit: Fit, moments: MomentConditions) -> Iterator[tuple[str, str, Mask]]:
    known = [own for own in _covariances(fit) if own.inputs is not None]
    variances = [
        own.outputs.diagonal() * (moments.units * (1 if own.gains is None else own.gains)) ** 2
        for own in known
    ]
    drifted = [own.gains for own in known if own.gains is not None]
    is_strained = drifted or not fit.test.passed
    if is_strained and known and np.ptp(variances) < SAME * np.max(variances):
        message = (
            "Each condition was standardised on its own, which changes every node's unit from one "
            f"to the next. Those units {'were' if drifted else 'could not be'} fitted. The raw "
            "readings would tell more."
        )
        yield "standardised", message, np.ones(len(moments.units), dtype=bool)
        return
    if drifted:
        errors = np.std(np.log(drifted), axis=0)
        message = (
            f"The gains of the sensors differ between conditions, by up to {errors.max():.0%}. "
            "They were fitted for each condition."
        )
        yield "drifting_gains", message, errors > NAMED * errors.max()
    if len(gains := fit.model.gains):
        errors = np.abs(gains - np.median(gains))
        message = (
            f"The sensors differ in gain, by up to a factor of {np.exp(errors.max()):.2f} from the "
            "typical one. The gains were fitted, and the weights are in the units of the inputs."
        )
        yield "sensor_gains", message, errors > NAMED * errors.max()


def _causes(fit: Fit, moments: MomentConditions) -> Iterator[tuple[str, str, Mask]]:
    """A cause acts on the inputs or on the sensors: whichever takes fewer nodes to explain."""
    if fit.test.misfit > MAX_OVERDISPERSION or not (loadings := _loadings(fit, moments)).size:
        return
    at_inputs = np.linalg.lstsq(fit.model.filter, loadings)[0]
    for chosen in min(sharing(at_inputs), sharing(loadings), key=np.sum):
        who = f"{chosen.sum()} nodes share" if chosen.sum() > 1 else "One node has"
        message = (
            f"{who} a cause that was not measured, which was allowed for. A path through an "
            "unmeasured node may show as an edge."
        )
        yield "hidden_cause", message, chosen


def _loadings(fit: Fit, moments: MomentConditions) -> Array:
    for own in _covariances(fit)[:1]:
        if own.loadings is not None:
            sizes = np.linalg.norm(own.loadings, axis=0)
            return np.asarray(own.loadings[:, sizes > FAINT * sizes.max()])
    for pairs in moments.regressions[:1]:
        if len(pairs.noise) < min(pairs.samples, FACTORED):
            return common_factors(pairs.noise + pairs.floor, fit.model.filter, pairs.samples)
    return np.zeros((0, 0))
